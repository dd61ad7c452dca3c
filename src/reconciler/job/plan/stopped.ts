import type { RestorePoint } from '../../../api/record.js';
import { GENERATION_ANNOTATION } from '../../../flink/names.js';
import { restorePointUnknown, stateRequired, SUSPENDED, working } from '../../verdict.js';
import { isSettled } from '../restore/restore-point.js';
import type { Situation } from '../situation.js';
import { isSuspended, mayRerun } from '../state/stored-state.js';
import { isStep, wait, type Step, type Target } from '../step.js';
import { nameTaken } from './assess.js';
import { initialRestorePoint, redeploy, restorePointOf } from './restore.js';
import { planRollbackOfRefused } from './rollback.js';
import { sessionRestorePoint } from './session-cluster.js';
import { waitForSessionCluster } from './session-job.js';
import { hasOnlyStandIn, needsAction, submittedTarget, targetOf } from './target.js';
import { planHandOver } from './warm.js';

export const waitForValidSpec = ({ options }: Situation): Step =>
  wait(working('Pending', 'Waiting for a valid spec'), options['reconcile.interval']);

/** The plan for a resource with no job: new, suspended, or between the two halves of an upgrade. */
export function planStart(situation: Situation): Step {
  const { revision, stored, seen, options } = situation;
  const { record, phase } = stored;
  const { cluster } = seen;
  const routineMs = options['reconcile.interval'];
  const target = targetOf(situation);
  if (!target || hasOnlyStandIn(situation)) return waitForValidSpec(situation);
  const suspended = isSuspended(target.model.spec);

  if (wasSubmittedByApache(situation) && stored.reconciled)
    return { action: 'confirm', target: submittedTarget(stored, stored.reconciled) };
  const handOver = planHandOver(situation, target);
  if (handOver) return handOver;
  if (cluster.jobManager === 'foreign') {
    if (!suspended) return wait(nameTaken(target.model.name), options['observer.progress-check.interval']);
  } else if (cluster.remains && !(suspended && mayLinger(situation))) {
    return { action: 'delete-cluster' };
  }

  if (target.change === 'redeploy' && !record.fresh) return redeploy(target);
  if (suspended) {
    if (phase !== 'DEPLOYED' || (target.isCurrent && record.generation !== revision)) {
      const restore = record.fresh
        ? initialRestorePoint(target.model)
        : record.final
          ? record.restore
          : restorePointOf(situation);
      return isStep(restore) ? restore : { action: 'stopped', target, restore };
    }
    return wait(SUSPENDED, routineMs);
  }
  const first = planRollbackOfRefused(situation, target) ?? waitForSessionCluster(situation);
  if (first) return first;
  return (
    (record.fresh || record.inherited ? planFirstStart(situation, target) : undefined) ?? planRestart(situation, target)
  );
}

export function wasSubmittedByApache({ stored, seen: { cluster } }: Situation): boolean {
  const submitted = cluster.parts.jobManager?.metadata.annotations?.[GENERATION_ANNOTATION];
  return cluster.jobManager === 'present' && Number(submitted) === stored.unconfirmedGeneration;
}

/**
 * The JobManager of a suspended job may stay for its web UI, but only with HA: without the record that HA keeps of
 * ended jobs, a restarted JobManager would run the job again.
 */
function mayLinger({ now, placement, stored: { record, job }, seen: { cluster }, options }: Situation): boolean {
  return (
    cluster.jobManager === 'present' &&
    cluster.mode === 'native' &&
    !mayRerun(record.run?.setup) &&
    record.restore.from === 'path' &&
    isSettled(record.restore, record.final) &&
    !record.fresh &&
    placement.on !== 'warm-cluster' &&
    now - Number(job.updateTime ?? 0) < options['jm-deployment.shutdown-ttl']
  );
}

function planRestart(situation: Situation, target: Target): Step {
  if (situation.stored.isSessionCluster) {
    const restore = sessionRestorePoint(situation, target);
    return isStep(restore) ? restore : start(situation, target, restore);
  }
  const purpose = situation.stored.record.stop?.purpose;
  const isStateless = target.recorded.upgradeMode === 'stateless';
  const keepsState = purpose === 'redeploy' || (purpose === 'restart' && !needsAction(target.change));
  if (isStateless && !keepsState) return start(situation, target, { from: 'empty' });
  const restore = restorePointOf(situation, target.model);
  if (isStep(restore)) return restore;
  return start(situation, target, isStateless && restore.from === 'unknown' ? { from: 'empty' } : restore);
}

/** A resource's first start. Gives `undefined` where it goes on from what an earlier resource of its name left here. */
function planFirstStart(situation: Situation, target: Target): Step | undefined {
  const { model } = target;
  const { priorState } = situation.seen;
  const asSpecified = () => start(situation, target, initialRestorePoint(model));
  if (model.spec.job) {
    if (model.upgradeMode === 'stateless') return asSpecified();
    // What was left here is stale if the job has run on another Kubernetes cluster since.
    if (!priorState) return { action: 'fetch', at: 'prior-state', model };
    if (priorState.found === 'not-yet') return wait(priorState.verdict, priorState.againInMs);
    if (priorState.found === 'state') {
      const step = start(situation, target, priorState.restore);
      return step.action === 'submit' ? { ...step, inherited: { jobId: priorState.jobId } } : step;
    }
  }
  return situation.stored.record.fresh || !situation.options['job.restore-record.enabled'] ? asSpecified() : undefined;
}

function start({ placement, stored, seen, options }: Situation, target: Target, restore: RestorePoint): Step {
  const routineMs = options['reconcile.interval'];
  if (restore.from === 'unknown') return wait(restorePointUnknown(restore.why, stored.record), routineMs);
  if (restore.from === 'empty' && target.model.spec.job && options['job.require-state'])
    return wait(stateRequired, routineMs);
  // Read before the intent is stored, so that a deposed operator can only ever delete what was there then.
  if (!seen.ha && placement.on !== 'session-cluster')
    return { action: 'fetch', at: 'ha', settings: target.model.setup.ha };
  return { action: 'submit', target, restore };
}
