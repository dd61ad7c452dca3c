import { statsCacheMs } from '../../../flink/config/stats-cache.js';
import type { CheckpointStats } from '../../../flink/rest/rest.js';
import { sleep } from '../../../kube/clock.js';
import type { Job } from '../job.js';
import { isTerminal } from '../state/stored-state.js';

/** Waits until whatever Flink says of the job's checkpoints is sure to date from after `since`. */
export async function outlastStatsCache({ jobKind, stored, kube, now }: Job, since: number): Promise<void> {
  const { sessionCluster } = jobKind;
  const cluster = sessionCluster?.model ?? stored.deployed;
  if (!cluster || (sessionCluster ? sessionCluster.freshStats : stored.record.run?.freshStats)) return;
  const waitMs = since + statsCacheMs(cluster) - now;
  if (waitMs > 0) await sleep(kube.clock, waitMs, kube.signal);
}

/** The checkpoints of a job that has ended. The next run restores the newest, so an outdated answer would lose state. */
export async function finalCheckpoints(pass: Job, jobId: string): Promise<CheckpointStats> {
  const { job, record } = pass.stored;
  const { stop } = record;
  // By our own clock, which cannot be earlier than the end itself.
  const endedAt = (isTerminal(job.state) && Number(job.updateTime)) || pass.now;
  if (stop?.how === 'cancel' && stop.restore) return pass.flink.checkpoints(jobId);
  if (stop?.how === 'savepoint') {
    const stats = await pass.flink.checkpoints(jobId);
    const outcome = await pass.flink.savepointOutcome(jobId, stop.triggerId).catch(() => undefined);
    if (outcome?.state === 'completed' && outcome.path === stats.latest?.path) return stats;
  }
  await outlastStatsCache(pass, endedAt);
  return pass.flink.checkpoints(jobId);
}
