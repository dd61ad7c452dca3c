// The keys of Flink's configuration that the operator acts on. All of Flink's are in ../options.

export const CHECKPOINT_DIR = 'execution.checkpointing.dir';
export const CHECKPOINT_INTERVAL = 'execution.checkpointing.interval';
export const SAVEPOINT_DIR = 'execution.checkpointing.savepoint-dir';
export const SAVEPOINT_PATH = 'execution.state-recovery.path';
export const RUNTIME_MODE = 'execution.runtime-mode';
export const HA_TYPE = 'high-availability.type';
export const HA_STORAGE_DIR = 'high-availability.storageDir';
export const JOB_ID = '$internal.pipeline.job-id';
export const SLOTS = 'taskmanager.numberOfTaskSlots';
export const VERTEX_OVERRIDES = 'pipeline.jobvertex-parallelism-overrides';

/** Keys that steer the operator and never reach Flink. */
export const isOperatorKey = (key: string): boolean => /^(kubernetes\.operator|job\.autoscaler)\./.test(key);

export const isMemoryKey = (key: string): boolean => /^(job|task)manager\.memory\..*[.-](size|min|max)$/.test(key);

/** Not taken from the table of options: stored digests rest on this list, and so does which values are shown. */
const FLINK_GROUPS = new Set(
  `akka blob classloader client cluster env execution fs gs heartbeat high-availability io job-result-store jobmanager
  jobstore kubernetes metrics parallelism pekko pipeline process python recovery resourcemanager rest restart-strategy
  s3 savepoints scheduler-mode security slot slotmanager state table task taskmanager user web`.split(/\s+/),
);

/** Any other key is the application's, which may read its text in any way and may keep anything in it. */
export const isFlinkKey = (key: string): boolean =>
  (FLINK_GROUPS.has(key.split('.', 1)[0]!) || key.startsWith('job.autoscaler.') || key === JOB_ID) &&
  !key.startsWith('pipeline.global-job-parameters');
