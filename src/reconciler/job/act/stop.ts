import { FlinkApiError } from '../../../flink/rest/rest.js';
import { sleep } from '../../../kube/clock.js';
import { DELETION_PATIENCE_MS, working } from '../../verdict.js';
import type { Pass } from '../pass.js';
import { STOP_POLL_MS } from '../plan/pace.js';
import { savepointDirOf } from '../plan/restore.js';
import { savepointFailed } from '../plan/stopping.js';
import type { Situation } from '../situation.js';
import { recordLeaving } from '../state/stopping.js';
import { isSuspended, isTerminal } from '../state/stored-state.js';
import { raiseFence, setJobState, updateRecord } from '../state/transitions.js';
import type { Next, StepOf } from '../step.js';
import { observed } from './cluster.js';

const EAGER_POLL_MS = 15;
const EAGER_FOR_MS = 2000;
const CANCELLING = working('Stopping', 'Cancelling the job');
const REMOVING = working('RemovingCluster', 'Waiting for the old cluster and its pods to go');

/** Acts on the stored intent to stop. Each way is safe to repeat. */
export async function sendStop(pass: Pass, situation: Situation): Promise<Next> {
  const { options, stored, seen } = situation;
  const { jobId = '' } = stored.job;
  const { stop } = pass.record;
  if (!stop) return 'plan';
  switch (stop.how) {
    case 'drain':
      await pass.commit(working('WaitingForJobs', 'Waiting for the jobs on the cluster to stop'));
      // A job stores its intent and then reads this one, so only a list made from now on is sure to show it.
      return 'observe';
    case 'teardown':
      // With no state to keep, cancelling first lets sinks close and Flink tidy its files. It is only a courtesy.
      if (stop.restore && seen.job.reach === 'listed' && !isTerminal(seen.job.state)) {
        await pass.commit(REMOVING);
        await pass.flink.cancel(jobId).catch(() => undefined);
      }
      return tearDown(pass, situation);
    case 'cancel':
      await pass.commit(CANCELLING);
      await pass.flink.cancel(jobId);
      // Flink is usually done before the next look. With a spare cluster waiting, a write would add to the downtime.
      if (stored.record.spare || seen.job.reach !== 'listed' || isTerminal(seen.job.state)) break;
      pass.apply(setJobState, 'CANCELLING');
      await pass.commit(CANCELLING);
      break;
    case 'savepoint':
      await pass.commit(working('Stopping', 'Stopping the job with a savepoint'));
      try {
        await pass.flink.stopWithSavepoint(jobId, {
          triggerId: stop.triggerId,
          targetDirectory: savepointDirOf(situation),
          // Draining fires every timer and ends every window, which is wrong for a job that is to go on.
          drain: stop.purpose === 'delete' && !stored.record.keepState && options['job.drain-on-savepoint-deletion'],
          formatType: options['savepoint.format.type'],
        });
      } catch (error) {
        // After any other failure the request may have arrived, and the next pass finds out.
        if (!(error instanceof FlinkApiError) || error.status >= 500) throw error;
        pass.apply(updateRecord, savepointFailed(situation, pass.excerpt(error.message)).changes);
        return 'plan';
      }
  }
  if (stored.record.spare && (await endsSoon(pass, jobId))) return { requeueAfterMs: 0 };
  // Each repeat is a write, so they come further and further apart.
  return { requeueAfterMs: Math.min(STOP_POLL_MS + pass.now - stop.at, options['observer.progress-check.interval']) };
}

/** With the next cluster standing ready, every millisecond from the job's end until it is noticed is downtime. */
async function endsSoon({ flink, kube }: Pass, jobId: string): Promise<boolean> {
  for (const began = kube.clock.now(); kube.clock.now() - began < EAGER_FOR_MS;) {
    await sleep(kube.clock, EAGER_POLL_MS, kube.signal);
    const jobs = await flink.jobs().catch(() => undefined);
    if (!jobs) return false;
    if (isTerminal(jobs.find(({ id }) => id === jobId)?.state)) return true;
  }
  return false;
}

/** A timeout goes up from here untouched: nothing is submitted, no HA data is deleted and the finalizer stays. */
export async function tearDown(pass: Pass, situation: Situation): Promise<Next> {
  const { options, seen } = situation;
  if (pass.apply(recordLeaving, pass.stored.hasRun)) pass.fenced = false;
  if (!pass.fenced) await pass.commit(REMOVING);
  // A deletion that is blocked says so sooner than this wait ends.
  let telling: Promise<void> | undefined;
  const tell = () =>
    void (telling = pass.save(pass.memory.failure ?? REMOVING, { statusOnly: true }).catch(() => undefined));
  const patienceMs = (pass.deletedAt ?? -Infinity) + DELETION_PATIENCE_MS - pass.now;
  const cancel = patienceMs > 0 ? pass.kube.clock.after(patienceMs, tell) : undefined;
  try {
    await pass.runtime.service(pass, seen.cluster.mode).deleteCluster(observed(pass, situation), {
      timeoutMs: options['resource.cleanup.timeout'],
      propagation: options['resource.deletion.propagation'],
    });
  } finally {
    cancel?.();
    await telling;
  }
  pass.memory.failure = undefined;
  return 'observe';
}

export async function storeStopped(pass: Pass, { seen }: Situation, { target }: StepOf<'stopped'>): Promise<Next> {
  const isDone = target && isSuspended(target.model.spec) && !seen.cluster.remains;
  // A hand-over stores this together with its own intent: the job is down, and each write would add to that.
  if (isDone || pass.record.spare) pass.apply(raiseFence);
  else await pass.commit(seen.cluster.remains ? REMOVING : working('Stopped', 'The job has stopped'));
  return 'plan';
}
