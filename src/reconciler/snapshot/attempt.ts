import { FlinkApiError } from '../../flink/rest/rest.js';
import { latestSnapshots, sendTrigger, triggerOutcome, type Trigger } from '../../flink/rest/snapshots.js';
import { describeError } from '../../kube/errors.js';
import type { Job } from '../job/job.js';
import { isRunning } from './jobs.js';
import { liesIn } from '../../flink/storage/snapshot-paths.js';

/** One try at a snapshot. It is stored before it is sent, so that whoever comes next can find out what came of it. */
export interface Attempt extends Trigger {
  at: number;
}

export type Progress =
  { state: 'pending' } | { state: 'completed'; path: string } | { state: 'failed' | 'abandoned'; cause: string };

/** Added to Flink's own timeout for a snapshot, after which its result must be known. */
const RESULT_GRACE_MS = 60_000;
const DEFAULT_RESULT_LIFE_MS = 5 * 60_000;
const CLOCK_SKEW_MS = 1000;
const QUICKEST_POLL_MS = 200;
const PENDING: Progress = { state: 'pending' };

/** Often while something is young, so that a small job's result shows at once, and less so as it drags on. */
export const pollAfter = (ageMs: number, slowestMs: number): number =>
  Math.round(Math.min(slowestMs, Math.max(QUICKEST_POLL_MS, ageMs / 5)));

export const snapshotDirOf = ({ desired, record }: Job): string | undefined =>
  desired.resolved?.savepointDir ?? record.run?.setup.savepointDir;

export const describeIdle = ({ jobKind, ref, stored, moment }: Job): string =>
  `${jobKind.kind.kind} ${ref.name} ` +
  (stored.isSessionCluster
    ? 'is a session cluster, not a job'
    : moment.deleting || (stored.hasRun && stored.record.stop)
      ? 'is being stopped'
      : 'is not running');

/** Takes an attempt one step on. With `maySend`, a request that never reached Flink is sent. */
export async function follow(job: Job, attempt: Attempt, { maySend }: { maySend: boolean }): Promise<Progress> {
  const { hasRun, deployed } = job.stored;
  let trouble = 'Flink did not report a result in time';
  try {
    const progress = hasRun ? await ask(job, attempt, maySend && isRunning(job)) : undefined;
    if (!progress) return { state: 'abandoned', cause: isRunning(job) ? 'it was never begun' : describeIdle(job) };
    if (progress.state === 'failed') return { state: 'failed', cause: job.excerpt(progress.cause) };
    if (progress.state !== 'pending') return progress;
  } catch (error) {
    job.kube.signal?.throwIfAborted();
    trouble = `${trouble}: ${describeError(error)}`;
  }
  const isOverdue = job.now - attempt.at > (deployed?.checkpointTimeoutMs ?? 0) + RESULT_GRACE_MS;
  return isOverdue ? { state: 'failed', cause: job.excerpt(trouble) } : PENDING;
}

/** Gives `undefined` when Flink knows nothing of the attempt and is not to be told. */
async function ask(job: Job, attempt: Attempt, maySend: boolean): Promise<Progress | undefined> {
  const { flink, stored, jobKind } = job;
  const { jobId = '' } = stored.job;
  const outcome = await triggerOutcome(flink, jobId, attempt);
  if (outcome.state !== 'unknown') return outcome;

  // Once Flink may have forgotten a result, the same id would take a second snapshot.
  const cluster = jobKind.sessionCluster?.model ?? stored.deployed;
  const lifeMs = cluster?.config.duration('rest.async.store-duration') ?? DEFAULT_RESULT_LIFE_MS;
  if (job.now - attempt.at >= lifeMs) {
    const { savepoint } = attempt.type === 'savepoint' ? await latestSnapshots(flink, jobId) : {};
    const delay = (savepoint?.triggeredAt ?? Infinity) - attempt.at;
    const isInTime = delay >= -CLOCK_SKEW_MS && delay < lifeMs;
    if (savepoint && isInTime && (!attempt.directory || liesIn(attempt.directory, savepoint.path)))
      return { state: 'completed', path: savepoint.path };
    return { state: 'failed', cause: 'its result was lost' };
  }
  if (!maySend) return undefined;
  try {
    await sendTrigger(flink, jobId, attempt);
  } catch (error) {
    if (!(error instanceof FlinkApiError) || error.status === 503) throw error;
    // Flink may fail a request that it has acted on.
    if ((await triggerOutcome(flink, jobId, attempt)).state === 'unknown')
      return { state: 'failed', cause: error.message };
  }
  return PENDING;
}
