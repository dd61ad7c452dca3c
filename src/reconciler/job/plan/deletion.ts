import type { Cause } from '../../reasons.js';
import { stalled, working } from '../../verdict.js';
import { hasRun } from '../lifecycle.js';
import type { Situation } from '../situation.js';
import { finishedOrFailed, hasUsedNonce, isTerminal } from '../state/stored-state.js';
import { isStep, wait, type Step } from '../step.js';
import { paceOf } from './pace.js';
import { restorePointOf } from './restore.js';
import { blockDeletion, DRAIN_PATIENCE_MS } from './session-cluster.js';
import { abandonRun, chooseStop } from './stop-method.js';
import { continueStop, forget, isAbandoning } from './stopping.js';

/** A CRD waits for every one of its resources, so a JobManager that does not answer is given only this long. */
const PATIENCE_MS = 20_000;

/** The plan for a resource that is being deleted. */
export function planDeletion(situation: Situation, deletedAt: number): Step {
  const { lifecycle, placement, desired, stored, seen } = situation;
  const { record, reconciled } = stored;
  const { cluster } = seen;
  // If its CRD goes and comes back, such a job is to be found as it is, and not run again.
  const hasEnded = lifecycle.is === 'running' && finishedOrFailed(stored.job.state);

  if (record.keepState === undefined) {
    const specs = [desired, reconciled].filter((model) => !!model);
    const isStateless = specs.length > 0 && specs.every((model) => model.spec.job && model.upgradeMode === 'stateless');
    if (isStateless && !hasEnded && !hasUsedNonce(stored))
      return { action: 'update-record', changes: { keepState: false } };
    if (seen.crdMayBeGoing === undefined) return { action: 'fetch', at: 'crd' };
    return { action: 'update-record', changes: { keepState: seen.crdMayBeGoing } };
  }
  // It has ended by itself before the cancellation reached it.
  const isCancelling =
    lifecycle.is === 'stopping' && lifecycle.stop.how === 'cancel' && lifecycle.stop.purpose === 'delete';
  if (record.keepState && isCancelling && finishedOrFailed(stored.job.state)) return forget;
  if (hasRun(lifecycle) && stored.isSessionCluster) return stopCluster(situation, deletedAt);
  if (hasRun(lifecycle) && !(hasEnded && record.keepState))
    return record.keepState ? stopKeepingState(situation, deletedAt) : stopForGood(situation);

  if (cluster.jobManager !== 'foreign' && placement.on !== 'session-cluster') {
    if (cluster.remains) return { action: 'delete-cluster' };
    if (!seen.ha) {
      return { action: 'fetch', at: 'ha', settings: record.run?.setup.ha ?? { type: 'none' } };
    }
  }
  if (record.keepState && !record.final && !record.fresh && !hasEnded) {
    const restore = restorePointOf(situation);
    return isStep(restore) ? restore : { action: 'stopped', restore };
  }
  return { action: 'finalize', keep: record.keepState };
}

function stopForGood(situation: Situation): Step {
  const { stored, seen, options } = situation;
  const { stop } = stored.record;
  const { job, cluster } = seen;
  const mayBeLive = job.reach === 'listed' || (job.reach === 'unreachable' && cluster.ready);
  const wantsSavepoint = options['job.savepoint-on-deletion'];

  if (stop && (isAbandoning(stop) || (stop.how === 'savepoint' && wantsSavepoint && mayBeLive))) {
    return continueStop(situation, stop, undefined);
  }
  if (!wantsSavepoint || !mayBeLive || seen.untouched || isTerminal(stored.job.state)) {
    const skips = wantsSavepoint && !seen.untouched && !isTerminal(stored.job.state);
    const why: Cause | undefined = skips
      ? { reason: 'SavepointError', message: 'Deleting without a savepoint, because the job is not running' }
      : undefined;
    return abandonRun(situation, { purpose: 'delete', why }, { from: 'empty' }, true);
  }
  if (stored.job.state === 'RUNNING') return chooseStop(situation, { purpose: 'delete', mode: 'savepoint' });
  const message =
    'The deletion waits for the job to run, to take its savepoint. ' +
    'Turn kubernetes.operator.job.savepoint-on-deletion off to go without.';
  return wait(stalled('SavepointError', message), paceOf(situation));
}

function stopKeepingState(situation: Situation, deletedAt: number): Step {
  const { now, stored, seen, options } = situation;
  const { stop, savepointFailure } = stored.record;
  const mode = options['job.savepoint-on-deletion'] && !savepointFailure ? 'savepoint' : 'last-state';
  const step = stop ? continueStop(situation, stop, undefined) : chooseStop(situation, { purpose: 'delete', mode });
  if (step.action !== 'wait' || seen.savepoint?.state === 'pending') return step;
  // On a shared cluster there is no quicker way than the cancellation.
  if (stop?.how === 'cancel' && situation.placement.on === 'session-cluster') return step;
  const patienceMs = deletedAt + PATIENCE_MS - now;
  if (patienceMs > 0) return { ...step, againInMs: Math.min(step.againInMs, patienceMs) };
  const restore = restorePointOf(situation);
  return isStep(restore) ? restore : abandonRun(situation, { purpose: 'delete' }, restore, stop?.how === 'savepoint');
}

function stopCluster(situation: Situation, deletedAt: number): Step {
  const { now, stored, seen } = situation;
  const { stop, keepState } = stored.record;
  if (stop?.how === 'teardown') return continueStop(situation, stop, undefined);
  const blocked = keepState ? undefined : blockDeletion(situation);
  // The jobs that it had asked to stop, for an upgrade, are to go on until they are deleted.
  if (blocked) return stop && blocked.action === 'wait' ? forget : blocked;
  // One call that fails, or a JobManager that restarts, must not cost the jobs their chance to save their state.
  const mayAnswer = !seen.jobs && seen.cluster.jobManager === 'present' && now - deletedAt < PATIENCE_MS;
  if (keepState && mayAnswer) {
    const waiting = working('WaitingForJobs', 'Waiting for the JobManager to list its jobs');
    return wait(waiting, Math.min(paceOf(situation), deletedAt + PATIENCE_MS - now));
  }
  const request = { purpose: 'delete', mode: 'last-state' } as const;
  const step = chooseStop(situation, request);
  const hasWaited = now - Math.max(deletedAt, stop?.at ?? 0) >= DRAIN_PATIENCE_MS;
  // Planning as if the cluster did not answer gives the teardown, with its HA metadata kept where that is wanted.
  return step.action === 'wait' && hasWaited
    ? chooseStop({ ...situation, seen: { ...seen, jobs: undefined } }, request)
    : step;
}
