import type { DeploymentSpec } from '../../api/flink-deployment.js';
import { overlayOptions } from '../../api/options.js';
import type { Problem } from '../../api/problem.js';
import { parseSessionJobSpec, type SessionJobSpec } from '../../api/session-job.js';
import { flatten } from '../config/config.js';
import { CHECKPOINT_DIR, isOperatorKey, JOB_ID, SAVEPOINT_DIR, SAVEPOINT_PATH } from '../config/keys.js';
import { checkJarUri } from '../jars/jar.js';
import { checkChange, RECREATE, RESOURCE_NAME } from '../validation/check-cluster.js';
import { checkConfiguration, configField } from '../validation/check-config.js';
import { checkJob } from '../validation/check-job.js';
import { checkEditedValues, optionWarnings } from '../validation/check-options.js';
import type { Validation } from '../validation/validate.js';
import { warningsAbout, type Warning } from '../validation/warnings.js';
import { atLeast } from '../version.js';
import { outlivesPods } from './durability.js';
import { withImpliedHa } from './implied-ha.js';
import { resolveJob, type ResolvedSpec } from './resolved-spec.js';
import { claimsSavepoint } from './summary.js';

/** Before this version a job can only run with its cluster's configuration. */
const takesConfiguration = ({ version }: ResolvedSpec) => atLeast(version, 1, 17);

const isKnown = (sessionCluster: ResolvedSpec) => sessionCluster.spec.flinkVersion !== undefined;

/** What a FlinkSessionJob means on its session cluster, `host`. The model's `spec` is the job's own. */
export function resolveSessionJob(name: string, spec: SessionJobSpec, sessionCluster: ResolvedSpec): ResolvedSpec {
  const own = flatten(spec.flinkConfiguration);
  const { options } = overlayOptions(sessionCluster.options, own, 'resource');
  const given = sessionCluster.config
    .with([...own].filter(([key]) => !isOperatorKey(key)))
    .with([['parallelism.default', spec.job?.parallelism || undefined]])
    // A cluster accepts a job id only once, so each run needs a new one.
    .without((key) => key === JOB_ID);
  const job = resolveJob(name, spec.job ?? {}, given, options, (uri) => outlivesPods(uri, sessionCluster));
  // Its directories may be its cluster's, so until that is known, the job may have state.
  if (!isKnown(sessionCluster) && job.upgradeModeInferred && job.upgradeMode === 'stateless' && !job.batch)
    job.upgradeMode = 'last-state';
  const asTheCluster = !takesConfiguration(sessionCluster) && {
    retainsCheckpoints: sessionCluster.retainsCheckpoints,
    checkpointIntervalMs: sessionCluster.checkpointIntervalMs,
  };
  // The HA metadata is the cluster's: it restores this job after a crash, but can never carry it into a new run.
  return { ...sessionCluster, ...job, ...asTheCluster, name, spec, ha: { type: 'other' } };
}

/**
 * Everything that is wrong with a FlinkSessionJob, or with changing to it from `previous`. While its cluster is not
 * known, the rules that depend on the cluster's configuration are left out.
 */
export function validateSessionJob(
  name: string,
  rawSpec: unknown,
  sessionCluster: ResolvedSpec,
  previous?: SessionJobSpec,
): Validation {
  const parsed = parseSessionJobSpec(rawSpec);
  if ('problems' in parsed) return { problems: parsed.problems, warnings: [] };
  const { spec } = parsed;
  const model = resolveSessionJob(name, spec, sessionCluster);
  const isClusterKnown = isKnown(sessionCluster);
  const problems = [
    ...checkPlacement(spec, sessionCluster, previous),
    ...checkChange({ ...model, mode: 'native' }, spec.job && previous),
    // A job's settings travel as JSON, which has none of the limits of an old configuration file.
    ...checkConfiguration({ ...model, version: { major: 2, minor: 0 } }),
    ...(isClusterKnown ? checkEditedValues(model, previous) : []),
    ...checkJarUri(model, spec.job?.jarURI),
    ...(spec.job && isClusterKnown ? checkJob(model, spec.job) : []),
  ];
  const warnings = [
    ...(isClusterKnown
      ? sessionJobWarnings(model, sessionCluster)
      : optionWarnings(flatten(spec.flinkConfiguration), undefined)),
  ];
  return problems.length > 0 ? { problems, warnings } : { model, problems, warnings };
}

function* checkPlacement(
  spec: SessionJobSpec,
  sessionCluster: ResolvedSpec,
  previous?: SessionJobSpec,
): Iterable<Problem> {
  const { deploymentName = '', job } = spec;
  const field = 'spec.deploymentName';
  if (!RESOURCE_NAME.test(deploymentName)) {
    yield { field, message: 'must be the name of a FlinkDeployment in the same namespace' };
  } else if (previous && previous.deploymentName !== deploymentName) {
    yield { field, message: 'cannot change once deployed', fix: RECREATE };
  } else if (sessionCluster.spec.job) {
    yield { field, message: 'names an application cluster', fix: 'Name a FlinkDeployment that has no job' };
  }
  if (!job) yield { field: 'spec.job', message: 'is required' };
  else if ((job.parallelism ?? 0) < 0) yield { field: 'spec.job.parallelism', message: 'must be at least 1' };
  if (
    !takesConfiguration(sessionCluster) &&
    [...flatten(spec.flinkConfiguration).keys()].some((key) => !isOperatorKey(key))
  ) {
    const message = 'cannot hold Flink settings, which a cluster before 1.17 does not take from a job';
    yield { field: 'spec.flinkConfiguration', message, fix: "Move them to the cluster's spec" };
  }
}

function* sessionJobWarnings(model: ResolvedSpec, sessionCluster: ResolvedSpec): Iterable<Warning> {
  const { flinkVersion, podTemplate, jobManager, taskManager } = sessionCluster.spec;
  const volumes = {
    flinkVersion,
    podTemplate,
    jobManager: { podTemplate: jobManager?.podTemplate },
    taskManager: { podTemplate: taskManager?.podTemplate },
  } satisfies DeploymentSpec;
  for (const warning of warningsAbout({
    ...model,
    mode: 'native',
    ha: withImpliedHa(sessionCluster).ha,
    spec: { ...model.spec, ...volumes },
  })) {
    if (warning.reason === 'NoHighAvailability') {
      const message = 'names a cluster without high availability, so after a JobManager crash the job stays down';
      yield { ...warning, field: 'spec.deploymentName', message, fix: `${warning.fix}, in that cluster's spec` };
    } else if (!warning.field.includes('podTemplate')) {
      yield warning;
    }
  }
  if (claimsSavepoint(model)) {
    const field = configField(model.config, 'execution.state-recovery.claim-mode');
    yield { reason: 'IgnoredSetting', field, message: 'is overridden with NO_CLAIM for a session job' };
  }
  if (flatten(model.spec.flinkConfiguration).has(JOB_ID)) {
    const message = 'is ignored, since a session cluster accepts a job id only once';
    yield { reason: 'IgnoredSetting', field: `spec.flinkConfiguration.${JOB_ID}`, message };
  }
}

/** The body of the request that runs an uploaded jar. */
export function runRequest(
  model: ResolvedSpec,
  sessionCluster: ResolvedSpec,
  jobId: string,
  savepointPath?: string,
): object {
  const { entryClass, args, allowNonRestoredState } = model.spec.job ?? {};
  // The cluster lays these over its own. The directories always go along, since the operator relies on them.
  const own = model.config.without(
    (key) =>
      key === SAVEPOINT_PATH ||
      (key !== CHECKPOINT_DIR && key !== SAVEPOINT_DIR && model.config.get(key) === sessionCluster.config.get(key)),
  );
  return {
    jobId,
    savepointPath,
    allowNonRestoredState,
    entryClass: entryClass || undefined,
    programArgsList: args,
    // This beats the configuration, so it has to be what the spec comes to, with `taskManager.replicas` counted.
    parallelism: model.parallelism,
    flinkConfiguration: takesConfiguration(sessionCluster)
      ? Object.fromEntries(own.entriesFor(sessionCluster.version, { over: true }))
      : undefined,
  };
}
