import type { JobSpec } from '../../api/job.js';
import type { Problem } from '../../api/problem.js';
import { parseDuration } from '../../api/text/quantity.js';
import { fitsLegacyFile, readsYaml } from '../config/config-file.js';
import { CHECKPOINT_DIR, SAVEPOINT_DIR } from '../config/keys.js';
import type { ResolvedSpec, ResolvedJob } from '../model/resolved-spec.js';
import { schemeOf } from '../paths.js';
import { atLeast } from '../version.js';
import { configField } from './check-config.js';

/** Linux refuses to start a program with a longer argument. */
const MAX_ARGUMENT_BYTES = 128 * 1024 - 1;
const MAX_PARALLELISM = 32768;

/** The rules for a job on either kind of cluster. */
export function* checkJob(
  { config, options, checkpointDir, savepointDir }: ResolvedJob,
  job: JobSpec,
): Iterable<Problem> {
  if (job.upgradeMode && job.upgradeMode !== 'stateless' && !checkpointDir) {
    yield { field: configField(config, CHECKPOINT_DIR), message: `is required with upgradeMode ${job.upgradeMode}` };
  }
  const periodic = options['periodic.savepoint.interval'];
  const users = [
    job.upgradeMode === 'savepoint' && 'upgradeMode savepoint',
    job.savepointTriggerNonce !== undefined && 'savepointTriggerNonce',
    periodic !== '' && parseDuration(periodic) !== 0 && 'periodic savepoints',
    options['job.upgrade.last-state.max.allowed.checkpoint.age'] !== undefined && 'a maximum checkpoint age',
  ].filter(Boolean);
  if (users.length > 0 && !savepointDir) {
    yield { field: configField(config, SAVEPOINT_DIR), message: `is required with ${users.join(' and ')}` };
  }
}

export const isPythonJob = ({ entryClass = '', args = [] }: JobSpec): boolean =>
  entryClass.startsWith('org.apache.flink.client.python.') ||
  args.some((arg) => /^(-py|-pym|--python|--pyModule)$/.test(arg));

function* checkJar({ mode, version, config }: ResolvedSpec, job: JobSpec): Iterable<Problem> {
  const { jarURI } = job;
  const field = 'spec.job.jarURI';
  const fix = 'Put the jar in the image or on a volume, and name it as local:///path';
  const scheme = schemeOf(jarURI ?? '');
  if (mode === 'standalone') {
    if (scheme && !['local', 'file', 'http', 'https'].includes(scheme)) {
      yield { field, message: 'must be a local, file, http or https URI in standalone mode', fix };
    }
  } else if (isPythonJob(job)) {
    return;
  } else if (!jarURI) {
    if (!atLeast(version, 2, 1) && !config.get('pipeline.jars'))
      yield { field, message: 'is required in native mode', fix };
  } else if (scheme !== 'local' && !atLeast(version, 1, 19)) {
    yield { field, message: 'must be a local URI before Flink 1.19', fix };
  }
}

/** Whether an application cluster can start the job just as it is written. */
export function* checkLaunch(model: ResolvedSpec, job: JobSpec): Iterable<Problem> {
  const { spec, mode, version } = model;
  if (spec.taskManager?.replicas === undefined && (job.parallelism ?? 0) < 1) {
    yield { field: 'spec.job.parallelism', message: 'must be at least 1 unless spec.taskManager.replicas is set' };
  } else if (model.parallelism > MAX_PARALLELISM) {
    const field = spec.taskManager?.replicas ? 'spec.taskManager.replicas' : 'spec.job.parallelism';
    yield { field, message: `gives a parallelism above Flink's maximum of ${MAX_PARALLELISM}` };
  }
  yield* checkJar(model, job);

  const args = (job.args ?? []).map((arg, index) => [`args[${index}]`, arg] as const);
  const texts = (['jarURI', 'entryClass', 'initialSavepointPath'] as const).map(
    (name) => [name, job[name] ?? ''] as const,
  );
  for (const [name, text] of [...texts, ...(mode === 'native' ? args : [])]) {
    if (readsYaml(version) || fitsLegacyFile(text)) continue;
    const message = 'contains a # or a line break, where Flink before 1.19 cuts it short';
    yield { field: `spec.job.${name}`, message, fix: 'Remove it, or use Flink 1.19 or later' };
  }
  if (mode === 'native') return;
  for (const [index, [name, text]] of args.entries()) {
    const field = `spec.job.${name}`;
    if (text.includes('\0')) yield { field, message: 'contains a NUL character, which no command line can carry' };
    if (Buffer.byteLength(text) > MAX_ARGUMENT_BYTES) {
      yield { field, message: 'is longer than the 128 KiB that a command line can carry', fix: 'Pass it in a file' };
    }
    // Flink's start script splits all arguments into words and reads these options from them, even after `--`.
    if (index === args.length - 1 && /(^|\s)(-c|--configDir|-D)$/.test(text.trimEnd())) {
      yield {
        field,
        message: "ends in an option for which Flink's start script demands a value",
        fix: 'Do not put it last',
      };
    }
  }
}
