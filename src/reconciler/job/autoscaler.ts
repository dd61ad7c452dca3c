// There is no autoscaler here, but a job taken over from the Apache operator runs as that one last sized it, and only
// `lastReconciledSpec` says so. `record.autoscaled` says which parts of that spec are not its user's.
import type { DeploymentSpec } from '../../api/flink-deployment.js';
import { VERTEX_OVERRIDES } from '../../flink/config/keys.js';
import { specDigest } from '../../flink/model/diff.js';
import type { ResolvedSpec } from '../../flink/model/resolved-spec.js';
import {
  findSizing,
  isOnlyTuned,
  isSwitchedOff,
  mayBeAutoscaled,
  MEMORY,
  memoryOf,
  overridesOf,
  unscaledDigest,
  withPart,
} from '../../flink/model/sizing.js';
import type { Draft } from './state/draft.js';
import type { Resolve } from './state/stored-state.js';

/** Takes a generation as recorded if the Apache operator has applied it, whatever its autoscaler made of it. */
function adoptGeneration({ status, record }: Draft, stored: DeploymentSpec, spec: DeploymentSpec, generation: number) {
  const { state } = status.reconciliationStatus;
  const wasApplied = status.observedGeneration === generation && (state === 'DEPLOYED' || state === 'ROLLED_BACK');
  const sameState = (stored.job?.state ?? 'running') === (spec.job?.state ?? 'running');
  if (record.generation === undefined && wasApplied && sameState && isOnlyTuned(stored, spec))
    record.generation = generation;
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
