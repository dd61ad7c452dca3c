import { keyOf } from '../api/kubernetes.js';
import type { Logger } from '../kube/logger.js';
import { NativeFlinkService } from '../service/native.js';
import { StandaloneFlinkService } from '../service/standalone.js';
import type { ReconcilerOptions } from './environment.js';
import { submitCluster } from './job/act/submit.js';
import { JOB_KINDS } from './job/job-kinds.js';
import { JobReconciler } from './job/job-reconciler.js';
import type { JobRuntime } from './job/pass.js';
import { checkCluster } from './job/preflight/check-spec.js';

/** `spec.mode` says who makes the TaskManagers: the JobManager itself, or a second Deployment. */
const SERVICES = { native: NativeFlinkService, standalone: StandaloneFlinkService };

const ownCluster: JobRuntime = {
  preflight: checkCluster,
  submit: submitCluster,

  // A cluster is created in the mode of its spec, and deleted in the mode that its objects show.
  service(pass, mode, kube = pass.kube) {
    const { logger, cache } = pass.environment;
    // The API server's refusals can quote a pod template.
    const warn: Logger['warn'] = (message, fields) =>
      logger.warn(message, { ...fields, resource: keyOf(pass.ref), error: pass.redact(String(fields?.error)) });
    return new SERVICES[mode]({ kube, logger: { warn }, cache });
  },
};

/**
 * Runs, upgrades and deletes FlinkDeployments. Each pass observes, asks `plan` for a step, and carries it out, until
 * the plan says to wait. A savepoint upgrade takes these steps, and an operator that is killed goes on from any of them:
 *
 * 1. `check`: while the old job runs, find out whether the new spec can start.
 * 2. `stop`: store the intent, then ask Flink to stop the job with a savepoint.
 * 3. `stopped`: store the savepoint as the restore point.
 * 4. `delete-cluster`: `tearDown` (job/act/stop.ts) calls the service's `deleteCluster`, which calls `deleteBlocking`
 *    for each Deployment (service/teardown.ts) and returns only when its pods are gone too.
 * 5. `submit`: store the new job id, create the Deployments paused, store their uid, and release them.
 *
 * If the old cluster does not go in time, step 4 throws `DeletionTimeoutError`. Nothing here catches or logs it, so
 * `reconcile` rejects having submitted nothing, and the caller is to record that and try again.
 */
export class ApplicationReconciler extends JobReconciler {
  constructor(options: ReconcilerOptions) {
    super(options, JOB_KINDS.FlinkDeployment, ownCluster);
  }
}
