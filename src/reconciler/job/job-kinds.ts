import { flinkDeployments, flinkSessionJobs } from '../../flink/kinds.js';
import type { KubeClient } from '../../kube/client.js';
import type { Kind } from '../../kube/kinds.js';
import type { Environment } from '../environment.js';
import { deploymentKind, type JobKind, type JobResource } from './job-kind.js';
import { readSessionCluster, sessionJobKind } from './session/session-cluster.js';

export interface JobKindEntry {
  kind: Kind<JobResource>;
  open: (environment: Environment, kube: KubeClient, resource: JobResource) => Promise<JobKind> | JobKind;
}

/** The kinds that run a job or a cluster, and so share the planner. */
export const JOB_KINDS = {
  FlinkDeployment: {
    kind: flinkDeployments,
    open: ({ defaults }, _, resource) => deploymentKind(resource, defaults()),
  },
  FlinkSessionJob: {
    kind: flinkSessionJobs,
    open: async (environment, kube, job) => sessionJobKind(job, await readSessionCluster(environment, kube, job)),
  },
} satisfies Record<string, JobKindEntry>;
