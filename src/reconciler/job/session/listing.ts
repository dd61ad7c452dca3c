import type { Deployment } from '../../../api/kubernetes.js';
import type { JobOverview } from '../../../flink/rest/rest.js';
import type { ClusterView } from '../../../service/cluster-view.js';
import type { Pass } from '../pass.js';

const SHARED_MS = 1000;

/** By the cache's own object: a listing goes when that does, and a cluster that was read live has none. */
const listings = new WeakMap<Deployment, { askedAt: number; jobs: JobOverview[] }>();

/**
 * The jobs of a session cluster. If each of them asked for the whole list, the cost would be the square of their number.
 * So one that is at rest takes another's recent answer, but only where that says what its status says already.
 */
export async function listSharedJobs(
  { flink, stored, kube, desired }: Pass,
  { parts }: ClusterView,
): Promise<JobOverview[]> {
  const askedAt = kube.clock.now();
  const recent = parts.jobManager && listings.get(parts.jobManager);
  const { isStable, job, record } = stored;
  const isAtRest = isStable && job.state === 'RUNNING' && !record.stop && record.generation === desired.revision;
  if (isAtRest && recent && Math.abs(askedAt - recent.askedAt) < SHARED_MS) {
    if (recent.jobs.some(({ id, state }) => id === job.jobId && state === 'RUNNING')) return recent.jobs;
  }
  const jobs = await flink.jobs();
  if (parts.jobManager) listings.set(parts.jobManager, { askedAt, jobs });
  return jobs;
}
