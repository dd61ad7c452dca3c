// There is no autoscaler here, but a job taken over from the Apache operator runs as that one last sized it, and only
// `lastReconciledSpec` says so. `record.autoscaled` says which parts of that spec are not its user's.
import { isDeepStrictEqual } from 'node:util';
import type { DeploymentSpec } from '../../api/flink-deployment.js';
import type { OperatorRecord } from '../../api/record.js';
import { flatten } from '../../flink/config/config.js';
import { VERTEX_OVERRIDES } from '../../flink/config/keys.js';
import { diffSpecs, specDigest } from '../../flink/model/diff.js';
import type { ResolvedSpec } from '../../flink/model/resolved-spec.js';
import type { Draft } from './state/draft.js';
import type { Resolve } from './state/stored-state.js';

type Autoscaled = NonNullable<OperatorRecord['autoscaled']>;

const SWITCHES = ['job.autoscaler.enabled', 'kubernetes.operator.job.autoscaler.enabled'];
const MEMORY = 'taskmanager.memory.';
/** What the Apache operator changes in a spec before it records it. */
const TUNED =
  /jobvertex-parallelism-overrides|taskmanager\.memory\.|taskManager\.resources?\b|job\.(state|upgradeMode)$/;

const settingsOf = (spec: DeploymentSpec, which: (key: string) => boolean) =>
  Object.fromEntries([...flatten(spec.flinkConfiguration)].filter(([key]) => which(key)));

const overridesOf = (spec: DeploymentSpec): DeploymentSpec => ({
  flinkConfiguration: settingsOf(spec, (key) => key.startsWith(VERTEX_OVERRIDES)),
});

const memoryOf = (spec: DeploymentSpec): DeploymentSpec => ({
  flinkConfiguration: settingsOf(spec, (key) => key.startsWith(MEMORY)),
  taskManager: { resource: spec.taskManager?.resource, resources: spec.taskManager?.resources },
});

/** Replaces the settings under `prefix`, and any fields of the TaskManager, with those of `part`. */
const withPart = (spec: DeploymentSpec, prefix: string, part: DeploymentSpec): DeploymentSpec => ({
  ...spec,
  flinkConfiguration: { ...settingsOf(spec, (key) => !key.startsWith(prefix)), ...part.flinkConfiguration },
  ...((spec.taskManager ?? part.taskManager?.resource ?? part.taskManager?.resources) && {
    taskManager: { ...spec.taskManager, ...part.taskManager },
  }),
});

/** The first test spares nearly every pass the cost of the second. */
const differ = (a: DeploymentSpec, b: DeploymentSpec) => !isDeepStrictEqual(a, b) && specDigest(a) !== specDigest(b);

/** Leaves out what can be scaled in place, which a change of memory would turn into a restart. */
function unscaledDigest(spec: DeploymentSpec): string {
  const rest = withPart(spec, VERTEX_OVERRIDES, {});
  if (spec.mode !== 'standalone') return specDigest(rest);
  const job = rest.job && { ...rest.job, parallelism: undefined };
  return specDigest({ ...rest, job, taskManager: { ...rest.taskManager, replicas: undefined } });
}

/** Only the spec's own word counts: a default of `false` would turn removing the switch into turning it off. */
function isSwitchedOff(spec: DeploymentSpec): boolean {
  const own = flatten(spec.flinkConfiguration);
  return SWITCHES.map((key) => own.get(key)?.trim().toLowerCase()).find(Boolean) === 'false';
}

function mayBeAutoscaled(spec: DeploymentSpec, { defaults }: ResolvedSpec): boolean {
  if (isSwitchedOff(spec)) return false;
  const isOnByDefault = SWITCHES.some((key) => defaults.config[key]?.trim().toLowerCase() === 'true');
  return isOnByDefault || [...flatten(spec.flinkConfiguration).keys()].some((key) => key.includes('job.autoscaler.'));
}

/** Whether two specs differ in nothing that needs a restart, apart from what the Apache operator changes. */
const isOnlyTuned = (stored: DeploymentSpec, desired: DeploymentSpec): boolean =>
  diffSpecs(stored, desired).changes.every(({ field, kind }) => kind === 'ignore' || TUNED.test(field));

/** Takes a generation as recorded if the Apache operator has applied it, whatever its autoscaler made of it. */
function adoptGeneration({ status, record }: Draft, stored: DeploymentSpec, spec: DeploymentSpec, generation: number) {
  const { state } = status.reconciliationStatus;
  const wasApplied = status.observedGeneration === generation && (state === 'DEPLOYED' || state === 'ROLLED_BACK');
  const sameState = (stored.job?.state ?? 'running') === (spec.job?.state ?? 'running');
  if (record.generation === undefined && wasApplied && sameState && isOnlyTuned(stored, spec))
    record.generation = generation;
}

/** What in the stored spec is the autoscaler's. With `isSameGeneration`, that is whatever the user's spec lacks. */
function findSizing(stored: DeploymentSpec, desired: ResolvedSpec, isSameGeneration: boolean): Autoscaled | undefined {
  const { spec } = desired;
  let hasOverrides = differ(overridesOf(stored), overridesOf(spec));
  let hasMemory = differ(memoryOf(stored), memoryOf(spec));
  if (!isSameGeneration) {
    // The spec was edited before this operator first saw it, so a difference may also be that edit.
    if (!mayBeAutoscaled(stored, desired)) return undefined;
    hasOverrides &&= !differ(overridesOf(spec), {});
    // Tuning always adds settings of its own.
    const own = flatten(spec.flinkConfiguration);
    hasMemory &&= differ(
      { flinkConfiguration: settingsOf(stored, (key) => key.startsWith(MEMORY) && !own.has(key)) },
      {},
    );
    hasMemory &&= isOnlyTuned(stored, spec);
  }
  if (!hasOverrides && !hasMemory) return undefined;
  return {
    resetNonce: stored.job?.autoscalerResetNonce,
    ...(hasOverrides && { overridesDigest: specDigest(overridesOf(spec)) }),
    ...(hasMemory && { specDigest: unscaledDigest(spec), tunedDigest: unscaledDigest(stored) }),
  };
}

/**
 * The user's spec with the sizing that the autoscaler gave its job. Vertex parallelism lasts until the user takes it
 * over, and tuned memory until they change what the cluster starts with.
 */
export function keepAutoscaling(draft: Draft, desired: ResolvedSpec, resolve: Resolve): ResolvedSpec {
  const { record } = draft;
  const { generation } = draft.moment;
  const stored = draft.lastReconciled?.spec;
  let { spec } = desired;
  if (stored) {
    adoptGeneration(draft, stored, spec, generation);
    record.autoscaled ??= findSizing(stored, desired, record.generation === generation);
  }
  // Finding nothing is recorded too, or overrides that the user adds and removes later would pass for the autoscaler's.
  if (!record.autoscaled && mayBeAutoscaled(spec, desired)) record.autoscaled = {};
  const { autoscaled } = record;
  if (!stored || !autoscaled) return desired;

  const resetNonce = spec.job?.autoscalerResetNonce;
  if (isSwitchedOff(spec) || (resetNonce !== undefined && String(resetNonce) !== String(autoscaled.resetNonce))) {
    record.autoscaled = {};
    return desired;
  }
  if (autoscaled.overridesDigest && autoscaled.overridesDigest !== specDigest(overridesOf(spec)))
    autoscaled.overridesDigest = undefined;

  // After an upgrade the stored memory is the user's, and a revert to the adopted spec must not keep that.
  const isTuned = !!autoscaled.tunedDigest && autoscaled.tunedDigest === unscaledDigest(stored);
  if (isTuned && autoscaled.specDigest === unscaledDigest(spec)) spec = withPart(spec, MEMORY, memoryOf(stored));
  if (autoscaled.overridesDigest) spec = withPart(spec, VERTEX_OVERRIDES, overridesOf(stored));
  return spec === desired.spec ? desired : resolve(spec);
}
