import { flinkDeployments } from '../flink/kinds.js';
import { environmentOf, type ReconcilerOptions } from './environment.js';
import { deploymentKind } from './job/job-kind.js';
import { JobReconciler } from './job/job-reconciler.js';

/**
 * Runs, upgrades and deletes FlinkDeployments. When the old cluster does not go in time, `reconcile` rejects with
 * `DeletionTimeoutError`, having submitted nothing; the caller is to record that and try again.
 */
export class ApplicationReconciler extends JobReconciler {
  constructor(options: ReconcilerOptions) {
    const environment = environmentOf(options);
    super(flinkDeployments, environment, (resource) => deploymentKind(resource, environment.defaults()));
  }
}
