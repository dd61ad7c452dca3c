import type { EventReason } from '../../reasons.js';
import { sharedClusterOf } from '../placement.js';
import type { Situation } from '../situation.js';
import { isTerminal, mayRerun } from '../state/stored-state.js';
import { isStep, wait, type Step, type Target } from '../step.js';
import { assess, missedItsState } from './assess.js';
import { backOff, recentRestarts } from './pace.js';
import { restorePointOf } from './restore.js';
import { chooseStop, restartModeOf } from './stop-method.js';
import { planRelease } from './warm.js';

/** Restarts a job that is down or unhealthy, and retires the JobManager of one that has ended. */
export function planRepair(situation: Situation, target: Target): Step | undefined {
  const { now, placement, stored, seen, options } = situation;
  const shared = sharedClusterOf(placement);
  const { job, record } = stored;
  const { cluster } = seen;
  const restart = (reason: EventReason, message: string): Step => {
    const delay = backOff(
      recentRestarts(situation),
      options['job.restart.backoff.initial'],
      options['job.restart.backoff.max'],
    );
    const due = Math.max(record.restarts?.at ?? 0, Number(job.updateTime ?? 0)) + delay;
    if (now < due) return wait(assess(situation).verdict, due - now);
    return chooseStop(situation, { purpose: 'restart', mode: restartModeOf(target), target, why: { reason, message } });
  };

  // A job that is started again now would only hold its cluster up.
  if (cluster.jobManager === 'foreign' || shared?.state === 'draining') return undefined;
  if (job.state === 'CANCELED')
    return restart('RestartCancelledJob', 'The job was cancelled while its spec says running');
  if (job.state === 'FAILED') {
    if (options['job.restart.failed'] && !missedItsState(situation.stored))
      return restart('RestartFailedJob', 'Restarting the failed job');
    if (record.restore.from === 'ha') {
      // It never got as far as restoring. If that is because its HA metadata went missing, the checkpoint has not.
      const restore = restorePointOf(situation);
      if (isStep(restore)) return restore;
      if (restore.from !== 'ha') return restart('RecoverDeployment', 'The job failed to start without its HA metadata');
    }
  }
  if (isTerminal(job.state)) {
    const expired = now - Number(job.updateTime ?? now) >= options['jm-deployment.shutdown-ttl'];
    const wouldRerun = mayRerun(record.run?.setup) && !record.run?.process;
    return cluster.remains && (expired || wouldRerun || cluster.jobManager !== 'present')
      ? { action: 'delete-cluster' }
      : undefined;
  }
  if (record.run?.vanished) return undefined;
  if (record.run && hasVanished(situation))
    return { action: 'update-record', changes: { run: { ...record.run, vanished: true } } };

  if (record.run?.process && !shared && seen.job.reach === 'unlisted')
    return planRelease(situation) ?? restart('Missing', 'The JobManager no longer has the job');
  // Flink found the result of an earlier run, or main() ended without a job. It stays up, and will not try again.
  if (seen.job.reach === 'unlisted' && seen.job.forGood && seen.untouched)
    return restart('Missing', 'The JobManager has ended its application without starting the job');
  // It ended on our request, and its JobManager was replaced before that was seen.
  if (record.run?.stopSent && seen.job.reach === 'unlisted' && assess(situation).verdict.reason === 'JobNotFound') {
    return restart('Missing', 'The JobManager no longer has the job');
  }
  if (shared && cluster.jobManager === 'absent') return restart('Missing', 'The session cluster no longer has the job');
  const lostTaskManagers = !shared && target.model.mode === 'standalone' && !cluster.parts.taskManager;
  if (cluster.jobManager !== 'present' || lostTaskManagers) {
    if (!options['jm-deployment-recovery.enabled'] && !record.inherited) return undefined;
    return restart('RecoverDeployment', 'Recovering a cluster whose Deployment is missing');
  }
  return seen.unhealthy ? restart('RestartUnhealthyJob', `Restarting an unhealthy job: ${seen.unhealthy}`) : undefined;
}

/** Whether a job is missing from a JobManager that would still have it, had it not ended. */
function hasVanished({ placement, stored, seen: { job, cluster } }: Situation): boolean {
  const {
    record: { run },
    since,
    isSessionCluster,
  } = stored;
  if (job.reach !== 'unlisted' || run?.ranSince === undefined || run.stopSent) return false;
  const wouldRecover = (sharedClusterOf(placement) ?? run.setup).ha.type !== 'none' && cluster.createdAt <= since;
  // On its own cluster, only a successor's silence counts: the first JobManager is not asked twice.
  return run.process
    ? cluster.firstProcess || wouldRecover
    : !cluster.firstProcess && wouldRecover && !isSessionCluster;
}
