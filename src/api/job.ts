// What FlinkDeployment and FlinkSessionJob have in common.
import * as z from 'zod';
import { Int64, Nonce } from './fields.js';

export const UpgradeMode = z.enum(['stateless', 'savepoint', 'last-state']);
export type UpgradeMode = z.infer<typeof UpgradeMode>;

export const JobSpec = z
  .object({
    jarURI: z.string().describe("The job's jar, such as local:///opt/flink/usrlib/job.jar."),
    parallelism: z.int().describe('Default parallelism. Disregarded when taskManager.replicas is set.'),
    entryClass: z.string().describe("Main class, if not the one in the jar's manifest."),
    args: z.array(z.string()).describe('Arguments, passed to main unchanged.'),
    state: z.enum(['running', 'suspended']).describe('Desired state; running if omitted.'),
    savepointTriggerNonce: Nonce.describe('A new value triggers a savepoint.'),
    initialSavepointPath: z.string().describe('State for the first deployment and for savepointRedeployNonce.'),
    checkpointTriggerNonce: Nonce.describe('A new value triggers a checkpoint.'),
    upgradeMode: UpgradeMode.describe('How state passes through a restart. If omitted, durable state is kept.'),
    allowNonRestoredState: z.boolean().describe('Restore even if some state belongs to no operator of the job.'),
    savepointRedeployNonce: Nonce.describe(
      'A value that was never used discards current state and restarts from initialSavepointPath.',
    ),
    autoscalerResetNonce: Nonce.describe("A new value drops the sizing that the Apache operator's autoscaler left."),
  })
  .partial();
export type JobSpec = z.infer<typeof JobSpec>;

export const JobState = z.enum([
  'INITIALIZING',
  'CREATED',
  'RUNNING',
  'FAILING',
  'FAILED',
  'CANCELLING',
  'CANCELED',
  'FINISHED',
  'RESTARTING',
  'SUSPENDED',
  'RECONCILING',
]);
export type JobState = z.infer<typeof JobState>;

export const SavepointFormat = z.enum(['CANONICAL', 'NATIVE', 'UNKNOWN']);
export type SavepointFormat = z.infer<typeof SavepointFormat>;

const CheckpointFormat = z.enum(['FULL', 'INCREMENTAL', 'UNKNOWN']);
const TriggerType = z.enum(['MANUAL', 'PERIODIC', 'UPGRADE', 'UNKNOWN']);
const taken = { timeStamp: Int64, triggerType: TriggerType, triggerNonce: Nonce };
const pending = { triggerId: z.string(), triggerTimestamp: Int64, triggerType: TriggerType };

export const Savepoint = z.object({ ...taken, location: z.string(), formatType: SavepointFormat }).partial();
export type Savepoint = z.infer<typeof Savepoint>;

export const JobStatus = z
  .object({
    jobName: z.string(),
    jobId: z.string(),
    state: JobState,
    startTime: z.string().describe('Epoch milliseconds.'),
    updateTime: z.string().describe('When the state last changed, in epoch milliseconds.'),
    upgradeSavepointPath: z.string().describe('The savepoint or checkpoint that the job restores, or last restored.'),
    savepointInfo: z
      .object({
        ...pending,
        formatType: SavepointFormat,
        lastSavepoint: Savepoint,
        savepointHistory: z.array(Savepoint),
        lastPeriodicSavepointTimestamp: Int64,
      })
      .partial(),
    checkpointInfo: z
      .object({
        ...pending,
        formatType: CheckpointFormat,
        lastCheckpoint: z.object({ ...taken, formatType: CheckpointFormat }).partial(),
        lastPeriodicCheckpointTimestamp: Int64,
      })
      .partial(),
  })
  .partial();
export type JobStatus = z.infer<typeof JobStatus>;

export const ReconciliationStatus = z
  .object({
    state: z.enum(['DEPLOYED', 'UPGRADING', 'ROLLING_BACK', 'ROLLED_BACK']),
    reconciliationTimestamp: Int64,
    lastReconciledSpec: z.string().describe('The spec last acted on, as JSON.'),
    lastStableSpec: z.string().describe('The spec last seen to work, as JSON.'),
  })
  .partial();
export type ReconciliationStatus = z.infer<typeof ReconciliationStatus>;

export const LifecycleState = z.enum([
  'CREATED',
  'SUSPENDED',
  'UPGRADING',
  'DEPLOYED',
  'STABLE',
  'ROLLING_BACK',
  'ROLLED_BACK',
  'FAILED',
  'DELETING',
  'DELETED',
]);
export type LifecycleState = z.infer<typeof LifecycleState>;

export const Condition = z
  .object({
    type: z.string(),
    status: z.string(),
    reason: z.string(),
    message: z.string(),
    observedGeneration: Int64,
    lastTransitionTime: z.string(),
  })
  .partial();
export type Condition = z.infer<typeof Condition>;

export const CommonStatus = z
  .object({
    jobStatus: JobStatus,
    error: z.string(),
    observedGeneration: Int64,
    lifecycleState: LifecycleState,
    reconciliationStatus: ReconciliationStatus,
    conditions: z.array(Condition),
  })
  .partial();
export type CommonStatus = z.infer<typeof CommonStatus>;
