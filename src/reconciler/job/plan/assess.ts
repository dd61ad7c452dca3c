import { NameTakenError } from '../../../service/cluster-objects.js';
import { JOB_NOT_FOUND } from '../../reasons.js';
import { errorType, restorePointUnknown, stalled, working, type Verdict } from '../../verdict.js';
import type { Situation } from '../situation.js';
import { wait, type Wait } from '../step.js';
import { firstCheckpointPace, paceOf, recentRestarts, RESTARTS_IN_A_LOOP, SETTLED_MS } from './pace.js';
import { fallbackOf } from './rollback.js';
import { waitForSessionCluster } from './session-job.js';

/** A JobManager that has just taken over needs a moment to recover its job. */
const RECOVERY_GRACE_MS = 60_000;

const NOT_FOUND = stalled(
  'JobNotFound',
  `${JOB_NOT_FOUND}: its JobManager no longer lists it, so it may have ended. To run it again, change spec.restartNonce`,
);

/** Whether the job failed because the path that it was to restore does not exist. A restart would look there again. */
export const missedItsState = ({ record: { restore, run } }: Situation['stored']): boolean =>
  restore.from === 'path' && /Cannot find (checkpoint or savepoint|meta data) file/.test(run?.failure?.message ?? '');

export const nameTaken = (name: string): Verdict =>
  stalled('NameTaken', new NameTakenError('Deployment', name).message);

/** Why a job that runs, and whose spec is not yet stable, is not ready. */
function doubtOf(situation: Situation): Verdict | undefined {
  const { now, stored, seen, options } = situation;
  if (seen.failures) return working('Recovering', `The job has failed since it was started: ${seen.failures.cause}`);
  const mayBeRolledBack = now - Number(stored.job.updateTime) < SETTLED_MS && fallbackOf(situation);
  return mayBeRolledBack || options['deployment.readiness.require-checkpoint']
    ? working('WaitingForCheckpoint', 'The job has yet to complete a checkpoint')
    : undefined;
}

/** What to say about a run that needs nothing done, and when to look at it again. */
export function assess(situation: Situation): Wait {
  const { now, stored, seen, options } = situation;
  const { job, record, phase, since } = stored;
  const { cluster } = seen;
  const readyBy = since + options['deployment.readiness.timeout'];
  const until = (ms: number) => (stored.isStable || readyBy <= now ? ms : Math.min(ms, readyBy - now));
  const routine = (verdict: Verdict) => wait(verdict, until(options['reconcile.interval']));
  const inMotion = (verdict: Verdict) => wait(verdict, until(paceOf(situation)));
  const ended = (verdict: Verdict) => {
    const retireIn = Number(job.updateTime ?? now) + options['jm-deployment.shutdown-ttl'] - now;
    return wait(verdict, until(Math.min(options['reconcile.interval'], retireIn > 0 ? retireIn : Infinity)));
  };

  if (cluster.jobManager === 'foreign') return routine(nameTaken(cluster.parts.jobManager?.metadata.name ?? ''));
  if (job.state === 'FINISHED') return ended({ state: 'settled', reason: 'Finished', message: 'The job has finished' });
  if (job.state === 'FAILED') {
    const { type = errorType('DeploymentFailed'), message = 'The job failed' } = record.run?.failure ?? {};
    // HA metadata gives only an id, which may be that of the savepoint that a run had restored.
    const { origin } = record;
    const earlier =
      origin && !message.includes(origin.path) ? `; before any checkpoint, its state was ${origin.path}` : '';
    if (missedItsState(stored))
      return ended({ ...restorePointUnknown(message.replace(/\.$/, '') + earlier), errorType: type });
    const reason = recentRestarts(situation) >= RESTARTS_IN_A_LOOP ? 'RestartLoop' : 'JobFailed';
    const before =
      phase === 'ROLLED_BACK' ? 'The new spec was rolled back, and the last stable one has failed too: ' : '';
    return ended({ state: 'stalled', reason, message: before + message, errorType: type });
  }
  if (record.run?.vanished || (situation.placement.on === 'session-cluster' && cluster.jobManager !== 'present'))
    return routine(NOT_FOUND);
  if (cluster.jobManager !== 'present')
    return routine(stalled('Missing', 'The JobManager Deployment is missing', 'MissingJobManager'));
  if (seen.restartLoop) return inMotion(stalled('RestartLoop', `The job keeps restarting: ${seen.restartLoop}`));

  if (job.state === 'RUNNING' || (stored.isSessionCluster && seen.jobs)) {
    if (phase === 'ROLLED_BACK') {
      const cause = record.specFailure ? `: ${record.specFailure}` : '';
      return routine(stalled('RolledBack', `The last stable spec runs, because the new one failed${cause}`));
    }
    const message = `The ${stored.isSessionCluster ? 'session cluster' : 'job'} is running`;
    const ready: Verdict = { state: 'ready', reason: 'Running', message };
    return stored.isStable ? routine(ready) : wait(doubtOf(situation) ?? ready, until(firstCheckpointPace(situation)));
  }

  const waiting = seen.job.reach === 'unreachable' && waitForSessionCluster(situation);
  if (waiting) return waiting;

  const isLate = now >= readyBy;
  if (cluster.trouble) {
    const { reason, message } = cluster.trouble;
    // A node may be on its way.
    if (reason === 'Unschedulable' && !isLate) return inMotion(working(reason, message));
    return inMotion(stalled(reason, message, 'DeploymentFailed'));
  }
  if (seen.crash?.wasRefused) return inMotion(stalled('JobFailed', seen.crash.cause, 'DeploymentFailed'));
  const lostFor = now - Math.max(cluster.changedAt, Number(job.updateTime ?? 0));
  // An earlier JobManager may have run the job to its end, unseen.
  const wasListed = record.run?.ranSince !== undefined || Number(job.startTime) >= since;
  const mayHaveRun = wasListed || (isLate && !cluster.firstProcess);
  if (seen.job.reach === 'unlisted' && mayHaveRun && lostFor > RECOVERY_GRACE_MS) return inMotion(NOT_FOUND);
  const doing =
    seen.job.reach === 'listed'
      ? `The job is ${seen.job.state}`
      : seen.job.reach === 'unlisted'
        ? 'Waiting for the JobManager to start the job'
        : `Waiting for the JobManager: ${seen.job.why}`;
  if (isLate && !stored.isStable && phase === 'DEPLOYED') {
    return inMotion(stalled('NotReadyInTime', `The job did not run within the readiness timeout. ${doing}`));
  }
  return inMotion(working(record.run?.ranSince === undefined ? 'Starting' : 'Recovering', doing));
}
