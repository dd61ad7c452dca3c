import { flinkSessionJobs } from '../../../flink/kinds.js';
import { tolerate } from '../../../kube/client.js';
import type { Pass } from '../pass.js';
import type { SessionJobSummary } from '../situation.js';
import { lacksDirectories } from '../state/directories.js';
import { viewOf, isTerminal, readStoredState } from '../state/stored-state.js';
import { clusterNameOf, sessionJobKind } from './session-cluster.js';

/** The FlinkSessionJobs of a session cluster, from the API server: one missed here could lose its state. */
export async function readSessionJobs({
  kube,
  ref,
  stored,
  jobKind,
  desired,
  blank,
}: Pass): Promise<SessionJobSummary[]> {
  const jobs = (await kube.list(flinkSessionJobs, { namespace: ref.namespace }).catch(tolerate(404))) ?? [];
  const sessionCluster =
    jobKind.sessionCluster ?? ({ state: 'up', deleting: false, model: stored.deployed ?? blank } as const);
  return jobs
    .filter((job) => clusterNameOf(job) === sessionCluster.model.name)
    .map((resource) => {
      const theirs = sessionJobKind(resource, sessionCluster);
      const { hasRun, job, record, since, reconciled } = viewOf(
        readStoredState(resource, theirs),
        theirs.parse,
        theirs.resolve,
      );
      const lacksOn = (model = sessionCluster.model) => {
        const { resolve, parse } = sessionJobKind(resource, { ...sessionCluster, model });
        const parsed = parse(resource.spec);
        const spec = 'spec' in parsed ? parsed.spec : reconciled?.spec;
        return !!spec && lacksDirectories(resolve(spec), record, resolve, reconciled?.spec);
      };
      return {
        name: resource.metadata.name,
        jobId: job.jobId,
        since,
        deleting: resource.metadata.deletionTimestamp !== undefined,
        isUnread: record.unverified === 'lost' || record.unverified === 'new',
        submitting: !!record.submitting,
        running: hasRun && (!!record.stop || !isTerminal(job.state)),
        losesDirectories: hasRun && !jobKind.sessionCluster && lacksOn(desired.resolved) && !lacksOn(),
        stalledBy: resource.status?.conditions?.find(({ type, status }) => type === 'Stalled' && status === 'True')
          ?.reason,
      };
    });
}
