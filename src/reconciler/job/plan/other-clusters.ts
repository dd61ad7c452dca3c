// A warm upgrade or a trial leaves a resource with a second cluster for a while. These steps bring it back to one.
import { hasRun } from '../lifecycle.js';
import type { Situation } from '../situation.js';
import type { Step } from '../step.js';
import { needs } from '../step-rules.js';
import { trialOf } from './trial.js';

/** The old cluster's shutdown takes CPU from the new job's start, so it waits for that, but no longer than this. */
const RETIRE_AFTER_MS = 10_000;

/** Keeps track of the resource's other clusters, before anything else is planned. */
export function planOtherClusters(situation: Situation): Step | undefined {
  const { lifecycle, placement, stored, seen } = situation;
  const { record } = stored;
  const { spare, retired } = record;
  if (seen.stray && !retired) return { action: 'update-record', changes: { retired: { id: seen.stray, at: seen.at } } };
  if (spare && !isSpareWanted(situation)) return { action: 'discard-spare' };
  // Unless the next run needs the HA metadata that is filed under this cluster's id, it takes the resource's own name again.
  const isDone = lifecycle.is === 'stopped' && record.final && record.restore.from !== 'ha' && !spare;
  return placement.on === 'warm-cluster' && isDone && !seen.cluster.remains ? { action: 'switch-cluster' } : undefined;
}

function isSpareWanted(situation: Situation): boolean {
  const { lifecycle, revision, deletedAt, stored } = situation;
  const { spare, stop, generation, coldGeneration } = stored.record;
  if (spare?.generation !== revision || !spare.deploymentUid || deletedAt !== undefined) return false;
  // The edit may have been carried out in place after all.
  if (hasRun(lifecycle) && generation === revision) return false;
  const trial = trialOf(situation);
  if (spare.role === 'trial') return lifecycle.is === 'running' && !trial;
  return (
    spare.role === 'held' && coldGeneration !== revision && !trial?.failure && (!stop || stop.purpose === 'upgrade')
  );
}

/** Puts the removal of a retired cluster before the steps that need it gone, and into the time when nothing else is due. */
export function withRetirement(situation: Situation, step: Step): Step {
  const { now, lifecycle, stored, seen } = situation;
  const { record, job, since } = stored;
  if (!record.retired || step.action === 'fetch') return step;
  if (step.action !== 'wait') return needs('needsOldClusterGone', situation, step) ? { action: 'retire' } : step;
  if (!hasRun(lifecycle)) return { action: 'retire' };
  const isStarting = job.state !== 'RUNNING' && seen.cluster.ready && now - since < RETIRE_AFTER_MS;
  return isStarting || lifecycle.is === 'stopping' ? step : { action: 'retire', meanwhile: step };
}
