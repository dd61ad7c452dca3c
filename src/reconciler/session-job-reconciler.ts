import { NativeFlinkService } from '../service/native.js';
import type { ReconcilerOptions } from './environment.js';
import { checkJar, submitJob } from './job/act/submit-job.js';
import { JOB_KINDS } from './job/job-kinds.js';
import { JobReconciler } from './job/job-reconciler.js';
import type { JobRuntime } from './job/pass.js';

const sessionCluster: JobRuntime = {
  preflight: checkJar,
  submit: submitJob,
  // The cluster is not the job's, so all that is asked of this is to scale the job, which Flink's REST API does.
  service: ({ kube, environment: { logger } }) => new NativeFlinkService({ kube, logger }),
};

/** Runs, upgrades and deletes FlinkSessionJobs, with the same planner as FlinkDeployments. */
export class SessionJobReconciler extends JobReconciler {
  constructor(options: ReconcilerOptions) {
    super(options, JOB_KINDS.FlinkSessionJob, sessionCluster);
  }
}
