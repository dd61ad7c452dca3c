import type { DeploymentSpec } from '../../api/flink-deployment.js';
import type { SnapshotSpec } from '../../api/snapshot.js';
import { flinkDeployments, flinkSessionJobs } from '../../flink/kinds.js';
import type { KubeClient } from '../../kube/client.js';
import type { Kind } from '../../kube/kinds.js';
import type { Environment } from '../environment.js';
import { deploymentKind, type JobResource } from '../job/job-kind.js';
import { Pass } from '../job/pass.js';
import { readSessionCluster, sessionJobKind } from '../job/session/session-cluster.js';
import type { JobFacts } from './disposal/needs.js';

export interface Access {
  environment: Environment;
  kube: KubeClient;
}

export const JOB_KINDS: Kind<JobResource>[] = [flinkDeployments, flinkSessionJobs];

/** A job's status and REST API, to read. It shares no memory with the job's own passes, which may be running. */
export async function openJob({ environment, kube }: Access, kind: Kind<JobResource>, job: JobResource): Promise<Pass> {
  const jobKind =
    kind === flinkSessionJobs
      ? sessionJobKind(job, await readSessionCluster(environment, kube, job))
      : deploymentKind(job, environment.defaults());
  return new Pass(
    { environment, kube, jobKind, memory: { generation: job.metadata.generation ?? 0 }, signals: {} },
    job,
  );
}

/** From the API server: a snapshot is given up for good if its job is missing. */
export async function readJob(
  access: Access,
  namespace: string | undefined,
  reference: SnapshotSpec['jobReference'],
): Promise<Pass | undefined> {
  const kind = JOB_KINDS.find(({ kind }) => kind === reference?.kind);
  const job = kind && reference?.name && (await access.kube.get(kind, { namespace, name: reference.name }));
  return job ? openJob(access, kind, job) : undefined;
}

export const isRunning = ({ history: { hasRun, job, record }, moment }: Pass): boolean =>
  hasRun && job.state === 'RUNNING' && !record.stop && !moment.deleting;

export function factsOf({ history, desired, resource, jobKind }: Pass): JobFacts {
  const models = [desired, history.reconciled, history.stable()];
  const named = [
    (resource.spec as DeploymentSpec | undefined)?.job?.initialSavepointPath,
    ...models.flatMap((model) => [
      model?.spec.job?.initialSavepointPath,
      model?.config.get('execution.state-recovery.path'),
    ]),
  ];
  return { history, named: named.filter((path) => typeof path === 'string'), isSessionJob: !!jobKind.sessionCluster };
}
