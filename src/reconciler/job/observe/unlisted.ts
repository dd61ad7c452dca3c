// From Flink 2.3 a cluster runs an application, and knows of a job only once that application's main() has named it.
import type { JobOverview } from '../../../flink/rest/rest.js';
import { hasApplications } from '../../../flink/version.js';
import type { Pass } from '../pass.js';
import type { JobView } from '../situation.js';

const RENAMED =
  'main() has started another job in its place. Flink recovers a job only if main() gives it the same name';

/** What it means that a JobManager has left the job out of its list. */
export async function viewUnlistedJob({ flink, stored, jobKind }: Pass, listed: JobOverview[]): Promise<JobView> {
  const { run } = stored.record;
  const isApplication = !jobKind.sessionCluster && !stored.isSessionCluster;
  if (!isApplication || !run || !stored.deployed || !hasApplications(stored.deployed.version))
    return { reach: 'unlisted' };

  const applications = await flink.applications();
  if (!applications) return { reach: 'unlisted' };
  if (applications.some(({ hasEnded }) => !hasEnded)) {
    // An older Flink lists a job that it recovers through HA from the start, so there its absence means that it has ended.
    if (run.ranSince === undefined || run.setup.ha.type === 'none') return { reach: 'unlisted' };
    const why = listed.length > 0 ? RENAMED : "the job's main() has yet to recover it";
    return { reach: 'unreachable', why };
  }
  // The job may have come and gone since the list was made.
  const found = (await flink.jobs()).find(({ id }) => id === stored.job.jobId);
  return found ? { reach: 'listed', ...found } : { reach: 'unlisted', forGood: true };
}
