import type { KindName } from '../api/specs.js';
import { flinkDeployments, flinkSessionJobs, flinkStateSnapshots } from '../flink/kinds.js';
import type { Kind } from '../kube/kinds.js';
import { ApplicationReconciler } from './application-reconciler.js';
import type { ReconcilerOptions } from './environment.js';
import { SessionJobReconciler } from './session-job-reconciler.js';
import { SnapshotReconciler } from './snapshot/snapshot-reconciler.js';

/**
 * Every kind that the operator manages. A new one begins with its schema in `api/specs.ts`. The compiler then asks for
 * its row here, its loop, and its case in each command.
 */
export const KINDS = {
  FlinkDeployment: { kind: flinkDeployments, Reconciler: ApplicationReconciler },
  FlinkSessionJob: { kind: flinkSessionJobs, Reconciler: SessionJobReconciler },
  FlinkStateSnapshot: { kind: flinkStateSnapshots, Reconciler: SnapshotReconciler },
} satisfies Record<KindName, { kind: Kind; Reconciler: new (options: ReconcilerOptions) => unknown }>;
