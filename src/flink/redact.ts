import { unescape } from 'node:querystring';
import { MAX_SPEC_DEPTH } from '../api/parse.js';
import { parseMap } from '../api/text/structured.js';
import { isFlinkKey } from './config/keys.js';

const HIDDEN = '***';
const CONFIGURATION = 'spec.flinkConfiguration.';

const SENSITIVE_NAME =
  /passw(or)?d|pass(phrase|code)|pwd?$|(db|sql|user|admin|root|store|key)pass$|(^|[^a-z])(pass|psw|pin|sas|sig|key|auth|dsn|cookie)$|secret|token|credential|jaas|signature|authorization|basic.?auth|auth-params|http[.-]header|(^|[^a-z])headers(\.|$)|(api|access|account|private|service|license).?key/i;
/** These look sensitive, but name things that error messages have to name too. */
const REFERENCE =
  /^(kubernetes\.(secrets|env\.secretKeyRef|container\.image\.pull-secrets)|s3\.entropy\.key|security\.delegation\.)/;
const POD_LITERAL = /\.(env|httpHeaders)\[\d+\]\.value$|\.(args|command)(\[\d+\])?$/;
/** Free maps that a volume hands to its driver. */
const DRIVER_SETTING = /\.(?:csi\.volumeAttributes|flexVolume\.options)\.(?!secretProviderClass$)(.+)$/;
const ARGUMENT = /\.(args|command)\[\d+\]$/;

/** Values that tell nothing, and would garble ordinary messages if hidden. */
const TRIVIAL = /^(true|false|null|none|-?\d{1,5}(\.\d+)?\s*[a-z]{0,3})$/i;
const ORDINARY =
  /^(--?[a-z][a-z.-]*|default|enabled|disabled|running|failed|latest|earliest|timeout|cluster|namespace|kubernetes|standalone|native|(check|save)points?|(job|task)manager)$/i;

/** A password may hold a slash, as the secret keys of AWS do, unless what comes before that reads as a port. */
const URL_PASSWORD =
  /(?<=:\/\/[^\s/:@]{0,256}:)(?:[^\s/]{1,1024}|(?!\d{0,5}\/)[^\s@"']{1,256})(?=@)|(?<=https?:\/\/)[^\s/:@]{1,1024}(?=@)/g;
const ASSIGNED_NAME = /(?<![\w.-])([\w.-]{1,200})['"]?\s*[=:]\s*/g;
const ASSIGNED_VALUE = /^(?:"([^"]+)|'([^']+)|(?:(?:Bearer|Basic) )?([^\s"',;&]+))/;
const QUERY_PARAMETER = /(?<=[?&])([\w.-]{1,200})=([^\s"'&#]+)/g;

/** `dbPw` is as sensitive as `db.pw`. */
const isSensitiveName = (name: string) =>
  SENSITIVE_NAME.test(name) || SENSITIVE_NAME.test(name.replace(/(?<=[a-z])(?=[A-Z])/g, '-'));
const isSensitiveKey = (key: string) => (key === '-p' || isSensitiveName(key)) && !REFERENCE.test(key);

/** A word, a word in camel case, a number with its unit, or a short name such as `s3` or `p99`. */
const PLAIN_WORD =
  /^([A-Z]?[a-z]{1,16}([A-Z][a-z]{2,16}){0,4}|[A-Z]{1,12}|\d{1,13}[a-zTZ]{0,3}|[a-z]{1,2}\d{1,3}[a-z]?)$/;
/** A host with a port may well end in a number, as does many a password. */
const HOST_AND_PORT = /\b[a-z]{1,20}\d{1,3}(?=[\w.-]{0,253}:\d{2,5}\b)/g;

/** Whether text reads as names, numbers, paths and addresses. What is generated, or chosen as a password, rarely does. */
const isPlain = (text: string) =>
  text
    .replace(HOST_AND_PORT, '')
    .split(/[\s.,:;/=_*()'"-]+/)
    .every((word) => !word || PLAIN_WORD.test(word));

/** `label` is the word before the argument. A flag alone tells nothing. */
const isHarmlessArgument = (text: string, label: string) =>
  !isSensitiveKey(label) &&
  isPlain(text) &&
  (/^--?[a-z][\w.-]*$/i.test(text) || !text.split(/[\s=:'"]+/).some(isSensitiveKey));

function holdsOpaqueValue(field: string): boolean {
  if (!field.startsWith(CONFIGURATION))
    return POD_LITERAL.test(field) || isSensitiveName(DRIVER_SETTING.exec(field)?.[1] ?? '');
  const key = field.slice(CONFIGURATION.length);
  return isSensitiveKey(key) || !isFlinkKey(key);
}

/**
 * Whether a diff must leave out the values of a field, given as `spec.…`.
 * Those of other fields may still hold a URL with credentials, so pass them through a redactor.
 */
export function isSecretField(field: string): boolean {
  const path = field.startsWith('spec.') ? field : `spec.${field}`;
  return (
    holdsOpaqueValue(path) || /^spec\.(logConfiguration|flinkConfiguration\.env\.java\.)|\.annotations(\.|$)/.test(path)
  );
}

/** As `isSecretField`, but an argument that is harmless wherever these specs have it may be shown. */
export function isSecretValue(field: string, value: unknown, specs: unknown[]): boolean {
  if (!ARGUMENT.test(field)) return isSecretField(field);
  const uses = scalarsOf(specs).filter(([place, , text]) => ARGUMENT.test(place) && text === String(value));
  return uses.length === 0 || !uses.every(([, label, text]) => isHarmlessArgument(text, label));
}

/** Every scalar of a raw spec, with the name that says what it is: a variable's name, or the word before an argument. */
function* scalars(
  value: unknown,
  field: string,
  label: string,
  seen: Set<unknown>,
  depth = 0,
): Iterable<[field: string, label: string, text: string]> {
  if (typeof value === 'string' || typeof value === 'number') yield [field, label, String(value)];
  if (typeof value !== 'object' || value === null || seen.has(value) || depth > 2 * MAX_SPEC_DEPTH) return;
  seen.add(value);
  const items = value as Record<string, unknown>;
  for (const [key, item] of Object.entries(items)) {
    const neighbour = Array.isArray(value) ? items[+key - 1] : items.name;
    const named =
      typeof neighbour === 'string' && (Array.isArray(value) ? /^(-[^=]*|[\w.-]+)$/.test(neighbour) : key === 'value');
    const path = Array.isArray(value) ? `${field}[${key}]` : `${field}.${key}`;
    yield* scalars(item, path, named ? neighbour : '', seen, depth + 1);
  }
}

const scalarsOf = (specs: unknown[]) => specs.flatMap((spec) => [...scalars(spec, 'spec', '', new Set())]);

/** The values given to sensitive names inside JVM options, JAAS lines, query strings and SQL. */
function* assignedSecrets(text: string): Iterable<string> {
  let end = 0;
  for (const { 0: assignment, 1: name, index } of text.matchAll(ASSIGNED_NAME)) {
    if (index < end || !isSensitiveName(name!.replace(/^-D/, ''))) continue;
    const start = index + assignment.length;
    const value = ASSIGNED_VALUE.exec(text.slice(start))?.slice(1).find(Boolean) ?? '';
    end = start + value.length;
    yield value;
  }
}

const headerValue = (header: string) => header.replace(/^[^=:]*[=:]\s*((Bearer|Basic)( |%20))?/i, '').trim();

/** The texts to hide. A value whose name marks it as secret is hidden even when short or also used openly. */
function secretsOf(specs: unknown[]): string[] {
  const [certain, possible, open] = [new Set<string>(), new Set<string>(), new Set<string>()];
  for (const [field, label, raw] of scalarsOf(specs)) {
    const text = raw.trim();
    const key = field.startsWith(CONFIGURATION) ? field.slice(CONFIGURATION.length) : '';
    for (const [password] of text.matchAll(URL_PASSWORD)) certain.add(password);
    if (!REFERENCE.test(key)) for (const value of assignedSecrets(text)) certain.add(value);
    if (isSensitiveKey(key) || isSensitiveKey(label))
      certain.add(text).add(text.replace(/^(.*:)?\s*(Bearer|Basic) /i, ''));
    // A signed URL may call its signature anything.
    for (const [, name, value = ''] of text.matchAll(QUERY_PARAMETER)) {
      if (name === 'code') certain.add(value);
      else if (!isPlain(value)) possible.add(value);
    }
    if (/headers?$/i.test(key)) for (const header of text.split(',')) possible.add(headerValue(header));
    if (key === 'pipeline.global-job-parameters')
      for (const value of Object.values(parseMap(text) ?? {})) possible.add(value);
    if (!holdsOpaqueValue(field)) open.add(text);
    else if (!ARGUMENT.test(field) || !isHarmlessArgument(text, label))
      for (const part of [text, text.replace(/^-[\w.-]+=/, ''), ...text.split('\n').filter((line) => line.length > 20)])
        possible.add(part.trim());
  }
  const secrets = [
    ...[...certain].filter((text) => text.length >= 4 && !/^(true|false|null|none)$/i.test(text)),
    ...[...possible].filter(
      (text) => text.length >= 6 && !open.has(text) && !TRIVIAL.test(text) && !ORDINARY.test(text),
    ),
  ];
  // As they come back from JSON, from Flink's lists, from a URL's parser, and from a container's arguments.
  const spellings = (text: string) => [
    text,
    JSON.stringify(text).slice(1, -1),
    text.replaceAll("'", "''"),
    unescape(text),
    text.split('$').join('$$'),
  ];
  return [...new Set(secrets.flatMap(spellings))].sort((a, b) => b.length - a.length);
}

function hide(text: string, secret: string): string {
  if (!text.includes(secret)) return text;
  if (secret.length >= 8) return text.replaceAll(secret, HIDDEN);
  // A short one may well be part of an innocent word.
  const escaped = secret.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
  return text.replace(new RegExp(`(?<![A-Za-z\\d])${escaped}(?![A-Za-z\\d])`, 'g'), HIDDEN);
}

/** Hides, in any text, the values of these specs that may be secret. The specs may be raw and invalid. */
export function redactor(...specs: unknown[]): (text: string) => string {
  let secrets: string[] | undefined;
  return (text) => (secrets ??= secretsOf(specs)).reduce(hide, text).replace(URL_PASSWORD, HIDDEN);
}
