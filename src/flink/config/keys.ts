// What the operator knows about Flink's configuration keys.
import type { Version } from '../version.js';

export interface Renaming {
  /** The current name first, then older ones in the order in which Flink tries them. */
  names: [current: string, previous: string, ...older: string[]];
  /** The first Flink version that knows the current name. */
  since: Version;
}

const renamed = (minor: number, ...names: Renaming['names']): Renaming => ({ names, since: { major: 1, minor } });

const RENAMINGS = new Map(
  [
    renamed(20, 'execution.state-recovery.path', 'execution.savepoint.path'),
    renamed(20, 'execution.state-recovery.ignore-unclaimed-state', 'execution.savepoint.ignore-unclaimed-state'),
    renamed(20, 'execution.state-recovery.claim-mode', 'execution.savepoint-restore-mode'),
    renamed(20, 'execution.checkpointing.savepoint-dir', 'state.savepoints.dir', 'savepoints.state.backend.fs.dir'),
    renamed(20, 'execution.checkpointing.dir', 'state.checkpoints.dir', 'state.backend.fs.checkpointdir'),
    renamed(20, 'execution.checkpointing.num-retained', 'state.checkpoints.num-retained'),
    renamed(20, 'execution.checkpointing.incremental', 'state.backend.incremental'),
    renamed(20, 'execution.checkpointing.storage', 'state.checkpoint-storage'),
    renamed(17, 'high-availability.type', 'high-availability', 'recovery.mode'),
    renamed(17, 'state.backend.type', 'state.backend'),
    renamed(17, 'restart-strategy.type', 'restart-strategy'),
    renamed(17, 'env.java.opts.all', 'env.java.opts'),
    renamed(17, 'kubernetes.container.image.ref', 'kubernetes.container.image'),
    renamed(17, 'kubernetes.jobmanager.cpu.amount', 'kubernetes.jobmanager.cpu'),
    renamed(17, 'kubernetes.taskmanager.cpu.amount', 'kubernetes.taskmanager.cpu'),
    renamed(17, 'kubernetes.pod-template-file.default', 'kubernetes.pod-template-file'),
    renamed(0, 'high-availability.zookeeper.quorum', 'recovery.zookeeper.quorum'),
    renamed(0, 'high-availability.zookeeper.path.root', 'recovery.zookeeper.path.root'),
    renamed(
      0,
      'high-availability.storageDir',
      'high-availability.zookeeper.storageDir',
      'recovery.zookeeper.storageDir',
    ),
  ].flatMap((renaming) => renaming.names.map((name) => [name, renaming] as const)),
);

export const renamingOf = (key: string): Renaming | undefined => RENAMINGS.get(key);

export const currentName = (key: string): string => renamingOf(key)?.names[0] ?? key;

export const CHECKPOINT_DIR = 'execution.checkpointing.dir';
export const CHECKPOINT_INTERVAL = 'execution.checkpointing.interval';
export const SAVEPOINT_DIR = 'execution.checkpointing.savepoint-dir';
export const SAVEPOINT_PATH = 'execution.state-recovery.path';
export const HA_TYPE = 'high-availability.type';
export const HA_STORAGE_DIR = 'high-availability.storageDir';
export const JOB_ID = '$internal.pipeline.job-id';
export const SLOTS = 'taskmanager.numberOfTaskSlots';
export const VERTEX_OVERRIDES = 'pipeline.jobvertex-parallelism-overrides';

/** Keys that steer the operator and never reach Flink. */
export const isOperatorKey = (key: string): boolean => /^(kubernetes\.operator|job\.autoscaler)\./.test(key);

export const isMemoryKey = (key: string): boolean => /^(job|task)manager\.memory\..*[.-](size|min|max)$/.test(key);

export const MAP_KEYS = [
  VERTEX_OVERRIDES,
  'pipeline.global-job-parameters',
  'kubernetes.secrets',
  ...['jobmanager', 'taskmanager'].flatMap((role) =>
    ['labels', 'annotations', 'node-selector'].map((name) => `kubernetes.${role}.${name}`),
  ),
  ...['rest-service', 'internal-service'].flatMap((service) =>
    ['labels', 'annotations'].map((name) => `kubernetes.${service}.${name}`),
  ),
];

export const MAP_LIST_KEYS = [
  'kubernetes.env.secretKeyRef',
  'kubernetes.jobmanager.tolerations',
  'kubernetes.taskmanager.tolerations',
];

const FLINK_GROUPS = new Set(
  `akka blob classloader client cluster env execution fs gs heartbeat high-availability io job-result-store jobmanager
  jobstore kubernetes metrics parallelism pekko pipeline process python recovery resourcemanager rest restart-strategy
  s3 savepoints scheduler-mode security slot slotmanager state table task taskmanager user web`.split(/\s+/),
);

/** Any other key is the application's, which may read its text in any way and may keep anything in it. */
export const isFlinkKey = (key: string): boolean =>
  (FLINK_GROUPS.has(key.split('.', 1)[0]!) || key.startsWith('job.autoscaler.') || key === JOB_ID) &&
  !key.startsWith('pipeline.global-job-parameters');
