import { DeploymentSpec } from './flink-deployment.js';
import { SessionJobSpec } from './session-job.js';
import { SnapshotSpec } from './snapshot.js';

/** The schema of each kind's spec. */
export const SPECS = {
  FlinkDeployment: DeploymentSpec,
  FlinkSessionJob: SessionJobSpec,
  FlinkStateSnapshot: SnapshotSpec,
};

export type KindName = keyof typeof SPECS;

export const SHORT_NAMES: Record<KindName, string> = {
  FlinkDeployment: 'flinkdep',
  FlinkSessionJob: 'sessionjob',
  FlinkStateSnapshot: 'flinksnp',
};
