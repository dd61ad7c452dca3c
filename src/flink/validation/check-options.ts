// Checks a spec's own Flink settings against the options that its version of Flink has.
import type { DeploymentSpec } from '../../api/flink-deployment.js';
import { lacksPrefix, OPTION_PREFIX } from '../../api/options.js';
import { oneOf } from '../../api/options/types.js';
import type { Problem } from '../../api/problem.js';
import { editDistance, nearest } from '../../api/text/nearest.js';
import { flatten } from '../config/config.js';
import { readsYaml } from '../config/config-file.js';
import { isOperatorKey } from '../config/keys.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { intendedNames, isOpenKey } from '../options/misspelling.js';
import { allNames, type FlinkOption, formIn, mapNameOf, optionNamed } from '../options/options.js';
import { typeOf, valueFor, wordsFor } from '../options/values.js';
import { atLeast, compareVersions, parseVersion, type Version } from '../version.js';
import { strictTypeOf } from './check-config.js';
import type { Warning } from './warnings.js';

/** A spec may hold thousands of the application's keys. */
const MAX_SEARCHES = 200;
/** The operator builds these objects itself, so their options work whatever the version. */
const OPERATORS_OWN = /^kubernetes\.(jobmanager|rest-service|internal-service)\./;
/** Something that runs before Flink may fill these in. */
const PLACEHOLDER = /\$[({A-Z_]|\{\{/;

/** A spec's own `flinkConfiguration`, flattened. */
type Settings = Map<string, string>;
type Finding = Omit<Problem, 'field'>;

const fieldOf = (key: string) => `spec.flinkConfiguration.${key}`;
const named = ({ major, minor }: Version) => `${major}.${minor}`;

/** No message quotes the value, which may be secret. */
function faultOfValue(option: FlinkOption, value: string, version: Version | undefined): Finding | undefined {
  const [key = '', text] = [option.names[0], value.trim()];
  // `checkConfiguration` has the last word on what the operator reads itself.
  if (!text || PLACEHOLDER.test(text) || strictTypeOf(key)) return undefined;
  const forms = version ? [formIn(option, version)].filter((form) => !!form) : option.forms;
  const faults = forms.flatMap((form) =>
    (version ? [version] : [form.to, form.from]).map((each) => {
      const words = wordsFor(key, each);
      const type = words ? oneOf(...words) : typeOf(form);
      if (type.parse(text) !== undefined || (words && text.includes('.'))) return undefined;
      const values = words ?? (Array.isArray(form.type) && !form.isList ? form.type : []);
      const lower = values.map((word) => word.toLowerCase());
      const best = nearest(text.toLowerCase(), lower);
      const isNear = best && editDistance(text.toLowerCase().slice(0, 100), best) <= best.length / 2;
      const message = `must be ${type.expects}${version ? ` for Flink ${named(version)}` : ''}`;
      return { message, ...(isNear && { fix: `Did you mean ${values[lower.indexOf(best)]}?` }) };
    }),
  );
  return faults.includes(undefined) ? undefined : faults[0];
}

/** Flink has split several options by adding a word, as `security.ssl.enabled` into `security.ssl.rest.enabled` and more. */
function successorsOf(key: string, version: Version): string[] {
  const cut = key.lastIndexOf('.');
  const [start, end] = [key.slice(0, cut + 1), key.slice(cut)];
  const isSplit = (name: string) =>
    name.startsWith(start) && name.endsWith(end) && /^[^.]+$/.test(name.slice(start.length, -end.length));
  return allNames().filter((name) => isSplit(name) && formIn(optionNamed(name), version)?.names[0] === name);
}

function faultOfVersion(key: string, option: FlinkOption, value: string, version: Version): Finding | undefined {
  const [form, flink] = [formIn(option, version), `Flink ${named(version)}`];
  const isPast = ({ to }: { to: Version }) => compareVersions(to, version) < 0;
  if (!form) {
    if (isOpenKey(key) || OPERATORS_OWN.test(key)) return undefined;
    const next = option.forms.findLast((each) => !isPast(each));
    if (next) return { message: `is ignored by ${flink}`, fix: `It needs Flink ${named(next.from)} or later` };
    const successors = successorsOf(key, version);
    const fix = successors.length > 0 ? `Set ${successors.join(' and ')} as needed` : 'Remove it';
    return { message: `is ignored by ${flink}, since it was removed after ${named(option.forms[0]!.to)}`, fix };
  }
  if (option.forms.every((each) => !each.names.includes(key) || isPast(each)))
    return {
      message: `is a name that ${flink} has dropped, so the operator renames it`,
      fix: `Write ${form.names[0]}`,
    };
  // Flink 1.19 and 1.20 know YAML's lists and maps, and it is only the operator's choice of file that needs them packed.
  if ((form.type === 'duration' || !readsYaml(version)) && valueFor(version, form, value) !== value) {
    const fix = `Write it as ${typeOf(form).expects}`;
    return { message: `is in a form that ${flink} cannot read, so the operator rewrites it`, fix };
  }
  return undefined;
}

function faultOfKey(key: string, version: Version | undefined): Finding | undefined {
  const shortened = key.replace(/(?<=[.-])(directory|path|location|folder)$/, 'dir');
  const name = [...(optionNamed(shortened) ? [shortened] : []), ...intendedNames(key)].find(
    (each) => !version || !!formIn(optionNamed(each), version),
  );
  if (name) return { message: 'is not an option of Flink, which ignores it', fix: `Did you mean ${name}?` };
  if (editDistance(key.slice(0, OPTION_PREFIX.length), OPTION_PREFIX) <= 2 && key.startsWith('kub'))
    return { message: 'is taken as a Flink setting', fix: `The operator's options start with ${OPTION_PREFIX}` };
  // A name of two parts is as likely to be the application's.
  if (lacksPrefix(key) && key.split('.').length > 2)
    return { message: 'is taken as a Flink setting', fix: `The option is ${OPTION_PREFIX}${key}` };
  return undefined;
}

/** With no `version`, as for a session job whose cluster is not known, only what every version would object to. */
export function* optionWarnings(own: Settings, version: Version | undefined): Iterable<Warning> {
  let searches = 0;
  for (const [key, value] of own) {
    const [option, field] = [optionNamed(key), fieldOf(key)];
    if (option) {
      const invalid = faultOfValue(option, value, version);
      const unsupported = !invalid && version && faultOfVersion(key, option, value, version);
      if (invalid) yield { reason: 'InvalidSetting', field, ...invalid };
      if (unsupported) yield { reason: 'UnsupportedSetting', field, ...unsupported };
    } else if (!isOperatorKey(key) && !isOpenKey(key) && !mapNameOf(key) && searches++ < MAX_SEARCHES) {
      const fault = faultOfKey(key, version);
      if (fault) yield { reason: 'UnknownSetting', field, ...fault };
    }
  }
}

/**
 * Flink throws on a bad value only if it reads that option, so one that is deployed already may be harmless, and is only
 * warned of. An edit that brings one in is refused, since the job would be stopped for a cluster that may not start.
 */
export function* checkEditedValues(
  { spec, version, options }: ResolvedSpec,
  previous: DeploymentSpec | undefined,
): Iterable<Problem> {
  if (!previous || !options['job.upgrade.checks.enabled']) return;
  const [before, earlier] = [
    flatten(previous.flinkConfiguration),
    parseVersion(previous.flinkVersion ?? '') ?? version,
  ];
  for (const [key, value] of flatten(spec.flinkConfiguration)) {
    const option = optionNamed(key);
    const fault = option && faultOfValue(option, value, version);
    if (fault && !(before.get(key) === value && faultOfValue(option, value, earlier)))
      yield { field: fieldOf(key), ...fault };
  }
}

/** Settings that are each sound, but that Flink cannot follow together or in this version. */
export function* featureWarnings(
  { spec, config, options, version, parallelism, scheduler }: ResolvedSpec,
  own: Settings,
): Iterable<Warning> {
  const limit = config.number('pipeline.max-parallelism') ?? -1;
  if (spec.job && limit > 0 && parallelism > limit && scheduler !== 'reactive') {
    yield {
      reason: 'ConflictingSettings',
      field: fieldOf('pipeline.max-parallelism'),
      message: `is below the job's parallelism of ${parallelism}, so Flink refuses the job unless its code sets either`,
      fix: 'Lower the parallelism. The maximum can be raised only for a job that starts empty',
    };
  }
  const [periodic, type] = [`${OPTION_PREFIX}periodic.checkpoint.interval`, `${OPTION_PREFIX}checkpoint.type`];
  if (!atLeast(version, 1, 17)) {
    const fields = [
      own.has(periodic) && !/^(0\D*)?$/.test(options['periodic.checkpoint.interval']) && fieldOf(periodic),
      own.has(type) && fieldOf(type),
      spec.job?.checkpointTriggerNonce !== undefined && 'spec.job.checkpointTriggerNonce',
    ];
    const message = `has no effect on Flink ${named(version)}, which cannot be asked for a checkpoint`;
    for (const field of fields.filter((field) => field !== false))
      yield { reason: 'UnsupportedSetting', field, message, fix: 'Use savepoints, or Flink 1.17 or later' };
  } else if (
    own.has(type) &&
    options['checkpoint.type'] === 'INCREMENTAL' &&
    !config.flag('execution.checkpointing.incremental')
  ) {
    yield {
      reason: 'UnsupportedSetting',
      field: fieldOf(type),
      message: "gives a checkpoint of the job's configured type, since Flink cannot be asked for an incremental one",
      fix: 'Set execution.checkpointing.incremental',
    };
  }
}
