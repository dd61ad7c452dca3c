// Every reason that a condition or an Event can carry. docs/status.md explains those that need a person.
import type { Warning } from '../flink/validation/warnings.js';
import type { Trouble } from '../service/cluster-view.js';
import type { MissingReference } from '../service/preflight/references.js';

/** The operator will get there unaided. */
type Progress =
  | 'Pending'
  | 'Checking'
  | 'WarmingUp'
  | 'Trying'
  | 'Rehearsing'
  | 'Scaling'
  | 'Stopping'
  | 'Stopped'
  | 'RemovingCluster'
  | 'Submitting'
  | 'Starting'
  | 'Recovering'
  | 'Deleting'
  | 'DeletionTimeout'
  | 'Retrying'
  | `WaitingFor${'Checkpoint' | 'Cluster' | 'Job' | 'Jobs' | 'Predecessor' | 'Savepoint'}`;

/** A new spec cannot start. */
export type Refusal =
  | 'Rejected'
  | 'ImagePullFailed'
  | 'QuotaExceeded'
  | 'JarUnavailable'
  | 'HaRefused'
  | 'HaUnreachable'
  | 'TrialFailed'
  | MissingReference['reason'];

type SpecFault = 'ValidationError' | 'UnsupportedFlinkVersion' | 'ClusterNotFound' | 'NameTaken' | 'RolledBack';
type JobFault = 'JobFailed' | 'RestartLoop' | 'NotReadyInTime' | 'SubmissionFailed' | 'Missing' | 'JobNotFound';
type StopFault =
  'SavepointError' | 'CancelTimeout' | 'WarmClusterNotReady' | 'TrialNotReady' | 'UnmanagedJobs' | 'CleanupFailed';
type StateFault = 'RestoreFailed' | 'StateRequired' | 'StateWouldBeLost' | 'EarlierStateUnknown';
type Unknown = 'JobUnknown' | 'JobsUnknown' | 'UnreadableStatus';

/** The reason of a condition. */
export type Reason =
  | 'Running'
  | 'Suspended'
  | 'Finished'
  | Progress
  | Refusal
  | Trouble['reason']
  | SpecFault
  | JobFault
  | StopFault
  | StateFault
  | Unknown;

export type EventReason =
  | Reason
  | Warning['reason']
  | ('SpecChanged' | 'Submit' | 'Upgraded' | 'Rollback' | 'Cleanup' | 'Error' | 'JobStatusChanged' | 'JobException')
  | (
      | 'CheckSkipped'
      | 'ColdUpgrade'
      | `Trial${'Passed' | 'Skipped'}`
      | 'RehearsalFailed'
      | 'RecoverDeployment'
      | `${'' | 'Not'}Recreated`
      | `Restart${'Cancelled' | 'Failed' | 'Unhealthy'}Job`
    )
  | ('Adopted' | 'Resuming' | 'NonceAlreadyUsed' | 'NoRestoreRecord' | 'StateRewound' | 'FailoverNeedsLabel')
  | ('SnapshotError' | 'SnapshotAbandoned' | 'CheckpointError' | 'CheckpointNotFound' | 'InvalidSchedule')
  | ('SavepointInUse' | 'SavepointKept' | 'DisposingSavepoint' | 'SavepointDisposed');

export interface Cause<Why extends EventReason = EventReason> {
  reason: Why;
  message: string;
}

/** Tools that know the Apache operator test `status.error` for this exact text. */
export const JOB_NOT_FOUND = 'Job Not Found';
