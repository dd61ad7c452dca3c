// A warm upgrade leaves a resource with a second cluster for a while. These steps bring it back to one.
import type { Situation, Step } from '../situation.js';

/** The old cluster's shutdown takes CPU from the new job's start, so it waits for that, but no longer than this. */
const RETIRE_AFTER_MS = 10_000;
const NEED_IT_GONE = new Set<Step['action']>([
  'prepare',
  'discard-spare',
  'switch-cluster',
  'hand-over',
  'submit-warm-job',
  'submit',
  'finalize',
]);

/** Keeps track of the resource's other clusters, before anything else is planned. */
export function planClusters({ generation, deletedAt, history, seen }: Situation): Step | undefined {
  const { record, hasRun } = history;
  const { spare, retired, stop } = record;
  if (seen.stray && !retired) return { action: 'update-record', changes: { retired: { id: seen.stray, at: seen.at } } };
  // The edit may have been carried out in place after all.
  const isNeedless = record.coldGeneration === generation || (hasRun && record.generation === generation);
  const isWanted = spare?.generation === generation && spare.deploymentUid && !isNeedless;
  if (spare && (!isWanted || deletedAt !== undefined || (stop && stop.purpose !== 'upgrade')))
    return { action: 'discard-spare' };
  // Unless the next run needs the HA metadata that is filed under this cluster's id, it takes the resource's own name again.
  const isDone = !hasRun && !record.fresh && record.final && record.restore.from !== 'ha' && !spare;
  return record.cluster && isDone && !seen.cluster.remains ? { action: 'switch-cluster' } : undefined;
}

/** Puts the removal of a retired cluster before the steps that need it gone, and into the time when nothing else is due. */
export function withRetirement({ now, history, seen }: Situation, step: Step): Step {
  const { record, hasRun, job, since } = history;
  if (!record.retired) return step;
  if (step.action !== 'wait') {
    // A job that works is not stopped for a start that would then have to wait.
    const isElective = step.action === 'stop' && step.stop.purpose === 'upgrade' && job.state === 'RUNNING';
    return isElective || NEED_IT_GONE.has(step.action) ? { action: 'retire' } : step;
  }
  if (!hasRun) return { action: 'retire' };
  const isStarting = job.state !== 'RUNNING' && seen.cluster.ready && now - since < RETIRE_AFTER_MS;
  return isStarting || record.stop ? step : { action: 'retire', meanwhile: step };
}
