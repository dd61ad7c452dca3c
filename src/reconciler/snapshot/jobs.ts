import type { DeploymentSpec } from '../../api/flink-deployment.js';
import type { SnapshotSpec } from '../../api/snapshot.js';
import type { KubeClient } from '../../kube/client.js';
import type { Environment } from '../environment.js';
import { Job } from '../job/job.js';
import type { JobResource } from '../job/job-kind.js';
import { JOB_KINDS, type JobKindEntry } from '../job/job-kinds.js';
import type { JobFacts } from './disposal/needs.js';

export interface Access {
  environment: Environment;
  kube: KubeClient;
}

/** A job's status and REST API, to read. */
export async function openJob(
  { environment, kube }: Access,
  { open }: JobKindEntry,
  resource: JobResource,
): Promise<Job> {
  const job = new Job(environment, kube, await open(environment, kube, resource), { resource });
  job.refresh();
  return job;
}

/** From the API server: a snapshot is given up for good if its job is missing. */
export async function readJob(
  access: Access,
  namespace: string | undefined,
  reference: SnapshotSpec['jobReference'],
): Promise<Job | undefined> {
  const entry = reference?.kind && JOB_KINDS[reference.kind];
  const job = entry && reference.name && (await access.kube.get(entry.kind, { namespace, name: reference.name }));
  return job ? openJob(access, entry, job) : undefined;
}

export const isRunning = ({ stored: { hasRun, job, record }, moment }: Job): boolean =>
  hasRun && job.state === 'RUNNING' && !record.stop && !moment.deleting;

export function factsOf({ stored, desired, resource, jobKind }: Job): JobFacts {
  const models = [desired.resolved, stored.reconciled, stored.stable];
  const named = [
    (resource.spec as DeploymentSpec | undefined)?.job?.initialSavepointPath,
    ...models.flatMap((model) => [
      model?.spec.job?.initialSavepointPath,
      model?.config.get('execution.state-recovery.path'),
    ]),
  ];
  return { stored, named: named.filter((path) => typeof path === 'string'), isSessionJob: !!jobKind.sessionCluster };
}
