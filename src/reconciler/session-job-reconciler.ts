import { flinkSessionJobs } from '../flink/kinds.js';
import { environmentOf, type ReconcilerOptions } from './environment.js';
import { JobReconciler } from './job/job-reconciler.js';
import { readSessionCluster, sessionJobKind } from './job/session/session-cluster.js';

/** Runs, upgrades and deletes FlinkSessionJobs, with the same planner as FlinkDeployments. */
export class SessionJobReconciler extends JobReconciler {
  constructor(options: ReconcilerOptions) {
    const environment = environmentOf(options);
    super(flinkSessionJobs, environment, async (job, kube) =>
      sessionJobKind(job, await readSessionCluster(environment, kube, job)),
    );
  }
}
