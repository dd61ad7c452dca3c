import type { Situation } from '../situation.js';

/** How often to ask Flink about a stop that is under way. The job is down meanwhile. */
export const STOP_POLL_MS = 100;

export const QUICK_MS = 250;
const QUICK_FOR_MS = 2 * 60_000;
const BRISK_MS = 800;
const BRISK_FOR_MS = 15 * 60_000;
/** Often enough to vouch that a JobManager which is down ran no job in between. */
const VIGIL_MS = 2000;
const LASTING_RUN_MS = 10 * 60_000;

/** When to look again at a job that is in motion. Pods wake a pass by themselves; Flink has to be asked. */
export function paceOf({ now, stored, seen, options }: Situation): number {
  const slow = options['observer.progress-check.interval'];
  const { cluster } = seen;
  if (!cluster.ready) return Math.min(slow, seen.untouched && !cluster.neverStarted ? VIGIL_MS : slow);
  if (seen.restartLoop) return slow;
  const quietFor = now - Math.max(stored.since, cluster.changedAt, Number(stored.job.updateTime ?? 0));
  return Math.min(slow, quietFor < QUICK_FOR_MS ? QUICK_MS : quietFor < BRISK_FOR_MS ? BRISK_MS : slow);
}

/** The first checkpoint may be minutes away, so the job is asked for it less and less often. */
export const firstCheckpointPace = ({ now, stored, options }: Situation): number =>
  Math.min(
    options['observer.progress-check.interval'],
    Math.max(QUICK_MS, (now - Number(stored.job.updateTime ?? 0)) / 4),
  );

/** A job that has run this long with no failure is taken to work, unless it has a checkpoint to show that. */
export const SETTLED_MS = 10_000;

/** TaskManagers are counted once none has come for this long, so that many cost one write. */
export const TASK_MANAGERS_SETTLE_MS = 5000;

/** This many failures of a job, each followed by Flink's own restart, are a loop. */
export const FAILURES_IN_A_LOOP = 3;

/** This many restarts by the operator in a row are a loop. */
export const RESTARTS_IN_A_LOOP = 3;

/** How often the operator has restarted the job in a row. A run that lasts clears the count. */
export function recentRestarts({ now, stored, options }: Situation): number {
  const { count = 0, at = 0 } = stored.record.restarts ?? {};
  return now - at < options['job.restart.backoff.max'] + LASTING_RUN_MS ? count : 0;
}

/** Doubles with each attempt, up to a cap. */
export const backOff = (attempts: number, firstMs: number, maxMs: number): number =>
  attempts === 0 ? 0 : Math.min(maxMs, firstMs * 2 ** (attempts - 1));
