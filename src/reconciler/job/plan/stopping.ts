import type { RestorePoint, Stop } from '../../../api/record.js';
import { stalled, working } from '../../verdict.js';
import type { Situation } from '../situation.js';
import { isTerminal } from '../state/stored-state.js';
import { isStep, wait, type Step, type Target } from '../step.js';
import { paceOf, STOP_POLL_MS } from './pace.js';
import { redeploy, restorePointOf } from './restore.js';
import { abandonRun } from './stop-method.js';

/** Added to Flink's own timeout for a savepoint, after which its result must be known. */
const RESULT_GRACE_MS = 60_000;
const QUICK_POLL_FOR_MS = 10_000;
const SLOW_POLL_MS = 1000;

export const forget: Step = { action: 'update-record', changes: { stop: undefined } };

/** Whether an intent already leaves the job's state aside, so that no later wish can make it quicker. */
export const isAbandoning = (stop: Stop): boolean =>
  stop.how === 'teardown' || (stop.how === 'cancel' && !!stop.restore);

/** Follows a stored intent to its end, whoever stored it and however far they got. */
export function continueStop(situation: Situation, stop: Stop, target: Target | undefined): Step {
  const { now, stored, seen, options } = situation;
  const { cluster, job } = seen;
  const isShared = situation.placement.on === 'session-cluster';
  const stopped = (known?: RestorePoint): Step => {
    // Asked for since the stop began. Recording the spec uses up its nonce, so this is the moment to honour it.
    if (target?.change === 'redeploy') return redeploy(target);
    const restore = known ?? restorePointOf(situation);
    return isStep(restore) ? restore : { action: 'stopped', target, restore };
  };
  const age = now - stop.at;
  const pollMs = age < QUICK_POLL_FOR_MS ? STOP_POLL_MS : SLOW_POLL_MS;

  switch (stop.how) {
    case 'drain':
      // Only a session cluster drains, and it decides afresh at each pass whether it still has to.
      return forget;

    case 'teardown':
      // Nothing was done yet, and the job may have moved on since: decide again.
      if (cluster.jobManager === 'present') {
        // The delete may be on its way all the same, so a session cluster's jobs must not come back meanwhile.
        const { purpose, generation, at } = stop;
        return stored.isSessionCluster && purpose !== 'delete'
          ? { action: 'update-record', changes: { stop: { how: 'drain', purpose, generation, at } } }
          : forget;
      }
      // Only with the JobManager gone is its HA metadata final.
      return cluster.remains && cluster.jobManager !== 'foreign' ? { action: 'repeat-stop' } : stopped(stop.restore);

    case 'cancel':
      if (job.reach !== 'listed' && !isTerminal(stored.job.state)) return forget;
      if (isTerminal(stored.job.state)) return stopped(stop.restore);
      if (stored.job.state !== 'CANCELLING') return { action: 'repeat-stop' };
      if (age < options['flink.client.cancel.timeout']) return wait(working('Stopping', 'Cancelling the job'), pollMs);
      return wait(stalled('CancelTimeout', 'The job is taking too long to cancel', 'UpgradeFailure'), pollMs);

    case 'savepoint': {
      if (job.reach !== 'unreachable' && !seen.savepoint) return { action: 'fetch', at: 'savepoint' };
      const outcome = seen.savepoint;

      const overdue = age > (stored.deployed?.checkpointTimeoutMs ?? 0) + RESULT_GRACE_MS;
      const taking = wait(working('Stopping', 'Stopping the job with a savepoint'), pollMs);
      if (outcome?.state === 'completed') {
        // A job whose cluster is not removed before the next run has to be seen to end.
        const lingers =
          (isShared || (stored.record.spare && !overdue)) && job.reach === 'listed' && !isTerminal(job.state);
        return lingers ? taking : stopped({ from: 'path', path: outcome.path });
      }
      if (outcome?.state === 'failed') return savepointFailed(situation, outcome.cause);
      if (outcome?.state === 'pending' && !overdue) return taking;
      if (isTerminal(stored.job.state)) return stopped();
      if (job.reach === 'listed') {
        if (overdue || job.state !== 'RUNNING')
          return savepointFailed(situation, 'its result was lost or did not come in time');
        // The same trigger id again: if the first request did arrive, this one starts nothing.
        return { action: 'repeat-stop' };
      }
      // The savepoint may have completed, and then only this JobManager or its successor can say so.
      const mayReturn = cluster.jobManager === 'present' && !overdue;
      if (mayReturn)
        return wait(working('Stopping', 'Waiting for the JobManager to report on a savepoint'), paceOf(situation));
      const restore = restorePointOf(situation);
      if (isStep(restore)) return restore;
      return isShared && cluster.jobManager === 'absent'
        ? stopped(restore)
        : abandonRun(situation, { purpose: stop.purpose, target }, restore, true);
    }
  }
}

export function savepointFailed(
  { now, revision, stored }: Situation,
  cause: string,
): Step & { action: 'update-record' } {
  const earlier = stored.record.savepointFailure;
  const count = earlier?.generation === revision ? earlier.count + 1 : 1;
  return {
    action: 'update-record',
    changes: { stop: undefined, savepointFailure: { generation: revision, at: now, count, cause } },
  };
}
