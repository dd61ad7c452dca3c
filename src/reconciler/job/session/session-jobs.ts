import { flinkSessionJobs } from '../../../flink/kinds.js';
import { tolerate } from '../../../kube/client.js';
import type { Pass } from '../pass.js';
import type { Tenant } from '../situation.js';
import { lacksDirectories } from '../state/directories.js';
import { historyOf, isTerminal, openLedger } from '../state/stored-state.js';
import { hostNameOf, sessionJobSubject } from './session-cluster.js';

/** The FlinkSessionJobs of a session cluster, from the API server: one missed here could lose its state. */
export async function readTenants({ kube, ref, history, subject, wanted, blank }: Pass): Promise<Tenant[]> {
  const jobs = (await kube.list(flinkSessionJobs, { namespace: ref.namespace }).catch(tolerate(404))) ?? [];
  const host = subject.host ?? ({ state: 'up', deleting: false, model: history.deployed ?? blank } as const);
  return jobs
    .filter((job) => hostNameOf(job) === host.model.name)
    .map((resource) => {
      const theirs = sessionJobSubject(resource, host);
      const { hasRun, job, record, since, reconciled } = historyOf(openLedger(resource, theirs), theirs.describe);
      const lacksOn = (model = host.model) => {
        const { describe, parse } = sessionJobSubject(resource, { ...host, model });
        const parsed = parse(resource.spec);
        const spec = 'spec' in parsed ? parsed.spec : reconciled?.spec;
        return !!spec && lacksDirectories(describe(spec), record, describe);
      };
      return {
        name: resource.metadata.name,
        jobId: job.jobId,
        since,
        deleting: resource.metadata.deletionTimestamp !== undefined,
        submitting: !!record.submitting,
        running: hasRun && (!!record.stop || !isTerminal(job.state)),
        losesDirectories: hasRun && !subject.host && lacksOn(wanted) && !lacksOn(),
        stalledBy: resource.status?.conditions?.find(({ type, status }) => type === 'Stalled' && status === 'True')
          ?.reason,
      };
    });
}
