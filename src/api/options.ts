import { OLD_NAMES, type Option, type OptionName, OPTIONS, type Scope, UNSUPPORTED } from './options/table.js';
import { map } from './options/types.js';
import { describeProblem, type Problem } from './problem.js';
import { nearest } from './text/nearest.js';

export const OPTION_PREFIX = 'kubernetes.operator.';

/** Keyed by name without the prefix. Durations are in milliseconds. */
export type Options = {
  readonly [Name in OptionName]: (typeof OPTIONS)[Name] extends Option<infer Value, infer Default>
    ? Value | (Default extends string ? never : undefined)
    : never;
};

const TABLE = new Map<string, Option>(Object.entries(OPTIONS));
const NAMES = [...TABLE.keys()];
const MAP_NAMES = NAMES.filter((name) => TABLE.get(name)?.type === map);
const SCOPES: Scope[] = ['resource', 'namespace', 'operator'];
/** Finding the nearest name is slow, and a spec may hold thousands of unknown keys. */
const MAX_SUGGESTIONS = 20;

export const DEFAULT_OPTIONS = Object.fromEntries(
  [...TABLE].map(([name, option]) => [
    name,
    option.default === undefined ? undefined : option.type.parse(option.default),
  ]),
) as Options;

export interface OptionsReading {
  options: Options;
  /** Bad values, which left the option as it was. Their `field` is the key as written. */
  problems: Problem[];
  /** Keys that are unknown, unsupported or of a wider scope. `explainIgnored` says which. */
  ignored: string[];
}

/** Lays the `kubernetes.operator.*` entries found at one scope over `base`. Other keys are passed over. */
export function overlayOptions(
  base: Options,
  entries: Iterable<[key: string, value: string]>,
  scope: Scope,
): OptionsReading {
  const [problems, ignored] = [[] as Problem[], [] as string[]];
  const [values, underOldNames] = [new Map<string, unknown>(), new Map<string, unknown>()];
  const mapEntries = new Map<string, [string, string][]>(MAP_NAMES.map((name) => [name, []]));
  for (const [key, text] of entries) {
    if (!key.startsWith(OPTION_PREFIX)) continue;
    const written = key.slice(OPTION_PREFIX.length);
    const name = nameOf(written);
    const option = TABLE.get(name);
    if (!option || SCOPES.indexOf(option.scope) > SCOPES.indexOf(scope)) {
      ignored.push(key);
    } else if (written.startsWith(`${name}.`)) {
      mapEntries.get(name)?.push([written.slice(name.length + 1), text]);
    } else {
      const value = option.type.parse(text.trim());
      const fix = Object.entries(option.type.refusals ?? {}).find(
        ([refused]) => refused === text.trim().toLowerCase(),
      )?.[1];
      if (value === undefined)
        problems.push({ field: key, message: `must be ${option.type.expects}`, ...(fix && { fix }) });
      else (name === written ? values : underOldNames).set(name, value);
    }
  }
  for (const [name, pairs] of mapEntries) {
    if (pairs.length > 0 && !values.has(name)) values.set(name, Object.fromEntries(pairs));
  }
  const changes = [...underOldNames, ...values];
  return { options: changes.length > 0 ? { ...base, ...Object.fromEntries(changes) } : base, problems, ignored };
}

/** A map may also be written as one key per entry. */
const nameOf = (written: string): string =>
  Object.hasOwn(OLD_NAMES, written)
    ? OLD_NAMES[written]!
    : (MAP_NAMES.find((name) => written.startsWith(`${name}.`)) ?? written);

/** Whether a key is an option's bare name, which would otherwise pass for a Flink setting. */
export const lacksPrefix = (key: string): boolean => TABLE.has(nameOf(key)) || !!scopedDefault(OPTION_PREFIX + key);

/** Says why each of a reading's `ignored` keys has no effect. */
export function explainIgnored(keys: string[]): Problem[] {
  return keys.map((field, index) => {
    const name = nameOf(field.slice(OPTION_PREFIX.length));
    if (TABLE.has(name)) {
      return {
        field,
        message: 'is ignored, since it cannot be set here',
        fix: "Set it in the operator's configuration",
      };
    }
    const matches = (pattern: string) =>
      pattern.endsWith('*') ? name.startsWith(pattern.slice(0, -1)) : name === pattern;
    const reason = UNSUPPORTED.find(([names]) => names.some(matches))?.[1];
    if (reason) return { field, message: `has no effect: ${reason}` };
    if (index >= MAX_SUGGESTIONS) return { field, message: 'is not a known option' };
    return { field, message: 'is not a known option', fix: `The nearest is ${OPTION_PREFIX}${nearest(name, NAMES)}` };
  });
}

const SCOPED_DEFAULT = /^kubernetes\.operator\.default-configuration\.(namespace|flink-version)\.([^.]+)\.(.+)$/s;

/** Splits a key that holds a default for one namespace or Flink version. */
export function scopedDefault(key: string): { by: string; value: string; key: string } | undefined {
  const [, by, value, inner] = SCOPED_DEFAULT.exec(key) ?? [];
  return by && value && inner ? { by, value, key: inner } : undefined;
}

/** Reads the operator's own configuration, checking its per-namespace and per-version defaults too. */
function readAll(flat: Readonly<Record<string, string>>): {
  options: Options;
  problems: Problem[];
  warnings: Problem[];
} {
  const entries = Object.entries(flat);
  const { options, problems, ignored } = overlayOptions(
    DEFAULT_OPTIONS,
    entries.filter(([key]) => !scopedDefault(key)),
    'operator',
  );
  const warnings = explainIgnored(ignored);
  for (const [field, text] of entries) {
    const scoped = scopedDefault(field);
    const key = scoped?.key ?? field;
    if (lacksPrefix(key))
      warnings.push({ field, message: 'is taken as a Flink setting', fix: `The option is ${OPTION_PREFIX}${key}` });
    if (!scoped) continue;
    if (scoped.by === 'flink-version' && !/^v\d+_\d+\+?$/.test(scoped.value))
      warnings.push({ field, message: 'names no Flink version', fix: 'Write it as v1_20 or v1_19+' });
    const reading = overlayOptions(options, [[scoped.key, text]], 'namespace');
    problems.push(...reading.problems.map((problem) => ({ ...problem, field })));
    warnings.push(...explainIgnored(reading.ignored).map((warning) => ({ ...warning, field })));
  }
  return { options, problems: problems.length > 0 ? problems : electionProblems(options), warnings };
}

function electionProblems(options: Options): Problem[] {
  if (!options['leader-election.enabled']) return [];
  const problem = (name: string, message: string) => [{ field: `${OPTION_PREFIX}leader-election.${name}`, message }];
  if (!options['leader-election.lease-name']) return problem('lease-name', 'is required with leader election');
  if (options['leader-election.renew-deadline'] >= options['leader-election.lease-duration'])
    return problem('renew-deadline', 'must be shorter than lease-duration, or two replicas could act at once');
  if (options['leader-election.retry-period'] >= options['leader-election.renew-deadline'])
    return problem('retry-period', 'must be shorter than renew-deadline');
  return [];
}

/** The options in the operator's flat configuration, whose keys carry the prefix. Throws on a bad value, naming its key. */
export function readOptions(flat: Readonly<Record<string, string>>): Options {
  const { options, problems } = readAll(flat);
  if (problems.length > 0) throw new Error(problems.map(describeProblem).join('; '));
  return options;
}

/** The unknown, unsupported and misplaced keys in the operator's flat configuration. */
export const optionWarnings = (flat: Readonly<Record<string, string>>): Problem[] => readAll(flat).warnings;
