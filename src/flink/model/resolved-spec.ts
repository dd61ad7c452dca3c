import type { DeploymentSpec } from '../../api/flink-deployment.js';
import type { JobSpec, UpgradeMode } from '../../api/job.js';
import { type Options, overlayOptions } from '../../api/options.js';
import { type FlinkConfig, flatten, type Layer } from '../config/config.js';
import { baselineFor, type Defaults } from '../config/defaults.js';
import {
  CHECKPOINT_DIR,
  CHECKPOINT_INTERVAL,
  HA_STORAGE_DIR,
  HA_TYPE,
  isOperatorKey,
  JOB_ID,
  RUNTIME_MODE,
  SAVEPOINT_DIR,
  SLOTS,
  VERTEX_OVERRIDES,
} from '../config/keys.js';
import type { Mode, Role } from '../names.js';
import { parseVersion, type Version } from '../version.js';
import { interpretsArguments } from './arguments.js';
import { outlivesPods } from './durability.js';
import { podResources, type PodResources, resourceSettings } from './resources.js';

export type { Defaults, FlinkConfig };

export type HighAvailability =
  | { type: 'none' }
  | { type: 'kubernetes'; storageDir?: string }
  | {
      type: 'zookeeper';
      storageDir?: string;
      quorum: string;
      /** A cluster's node is `<root>/<cluster id>`. */
      root: string;
      /** Where job graphs are kept, below the cluster's node. Each starts with a slash. */
      graphPaths: string[];
    }
  | { type: 'other' };

/** What a job's spec and effective configuration mean, on either kind of cluster. */
export interface ResolvedJob {
  config: FlinkConfig;
  options: Options;
  checkpointDir?: string;
  savepointDir?: string;
  /** One of the two directories outlives the pods. */
  durable: boolean;
  /** It runs in Flink's batch mode, which takes neither checkpoints nor savepoints. */
  batch: boolean;
  /** Absent if the configuration does not turn checkpoints on; the job's code still may. */
  checkpointIntervalMs?: number;
  checkpointTimeoutMs: number;
  tolerableCheckpointFailures: number;
  /** Whether checkpoints survive a cancellation. */
  retainsCheckpoints: boolean;
  upgradeMode: UpgradeMode;
  /** The spec names no mode, so `upgradeMode` follows from whether and where state is written. */
  upgradeModeInferred: boolean;
  fixedJobId?: string;
  parallelism: number;
  scheduler: 'default' | 'adaptive' | 'reactive';
  vertexOverrides: Record<string, number>;
}

export interface ResolvedSpec extends ResolvedJob {
  namespace: string;
  name: string;
  spec: DeploymentSpec;
  defaults: Defaults;
  mode: Mode;
  version: Version;
  ha: HighAvailability;
  /** The spec says nothing of HA, and `withImpliedHa` has turned it on. */
  impliedHa?: boolean;
  /** Flink and the kubelet read its arguments before the job does, as under the Apache operator. */
  interpretsArguments?: boolean;
  /** Computed, not observed. A native session cluster starts with none. */
  taskManagers: number;
  rest: { port: number; tls: boolean };
  resources: Record<Role, PodResources>;
}

const RETENTION = 'execution.checkpointing.externalized-checkpoint-retention';

const withFallbacks = (config: FlinkConfig, layer: Layer) =>
  config.with([...layer].filter(([key]) => !config.get(key)));

const vertexOverridesOf = (config: FlinkConfig) =>
  Object.fromEntries(
    Object.entries(config.map(VERTEX_OVERRIDES)).map(([vertex, parallelism]) => [vertex, Number(parallelism)]),
  );

/** `given` is the cluster's configuration with the job's own on top; `isDurable` judges a state directory. */
export function resolveJob(
  name: string,
  job: JobSpec | undefined,
  given: FlinkConfig,
  options: Options,
  isDurable: (uri: string) => boolean,
): ResolvedJob {
  const config = !job
    ? given
    : withFallbacks(given, [
        ['pipeline.name', name],
        [RETENTION, 'RETAIN_ON_CANCELLATION'],
        [CHECKPOINT_INTERVAL, job.upgradeMode === 'last-state' ? '5 min' : undefined],
      ]).with([['execution.savepoint.ignore-unclaimed-state', job.allowNonRestoredState]]);
  const [checkpointDir, savepointDir] = [config.get(CHECKPOINT_DIR), config.get(SAVEPOINT_DIR)];
  const lasts = (uri?: string) => job !== undefined && uri !== undefined && isDurable(uri);
  const isSet = (key: string, value: string) => config.get(key)?.toLowerCase() === value;
  const batch = job !== undefined && isSet(RUNTIME_MODE, 'batch');
  const implied = lasts(savepointDir) ? 'savepoint' : lasts(checkpointDir) ? 'last-state' : 'stateless';
  const adaptive = isSet('jobmanager.scheduler', 'adaptive');
  return {
    config,
    options,
    checkpointDir,
    savepointDir,
    durable: lasts(savepointDir) || lasts(checkpointDir),
    batch,
    checkpointIntervalMs: config.duration(CHECKPOINT_INTERVAL) || undefined,
    checkpointTimeoutMs: config.duration('execution.checkpointing.timeout') ?? 600_000,
    tolerableCheckpointFailures: config.number('execution.checkpointing.tolerable-failed-checkpoints') ?? 0,
    retainsCheckpoints: isSet(RETENTION, 'retain_on_cancellation'),
    upgradeMode: job?.upgradeMode ?? (batch ? 'stateless' : implied),
    upgradeModeInferred: job !== undefined && job.upgradeMode === undefined,
    fixedJobId: config.get(JOB_ID)?.toLowerCase(),
    parallelism: config.number('parallelism.default') ?? 1,
    scheduler: isSet('scheduler-mode', 'reactive') ? 'reactive' : adaptive ? 'adaptive' : 'default',
    vertexOverrides: vertexOverridesOf(config),
  };
}

export function haTypeOf(setting = 'none'): HighAvailability['type'] {
  const type = setting.trim().toLowerCase();
  if (type === 'none' || type === 'standalone') return 'none';
  if (type === 'org.apache.flink.kubernetes.highavailability.kuberneteshaservicesfactory') return 'kubernetes';
  return type === 'kubernetes' || type === 'zookeeper' ? type : 'other';
}

function highAvailabilityOf(config: FlinkConfig, version: Version): HighAvailability {
  const [type, storageDir] = [haTypeOf(config.get(HA_TYPE)), config.get(HA_STORAGE_DIR)];
  if (type !== 'zookeeper') return type === 'kubernetes' ? { type, storageDir } : { type };
  const setting = (name: string) => config.get(`high-availability.zookeeper.${name}`);
  const node = (path: string) => `/${path.split('/').filter(Boolean).join('/')}`;
  const graphs = setting('path.execution-plans') ?? (version.major < 2 ? 'jobgraphs' : 'execution-plans');
  return {
    type,
    storageDir,
    quorum: setting('quorum') ?? '',
    root: node(setting('path.root') ?? 'flink'),
    graphPaths: [node(graphs)],
  };
}

const slotsOf = (config: FlinkConfig) => Math.max(config.number(SLOTS) ?? 1, 1);

function parallelismOf({ job, taskManager, mode }: DeploymentSpec, config: FlinkConfig): number | undefined {
  if (!job) return undefined;
  if (taskManager?.replicas) return taskManager.replicas * slotsOf(config);
  // No one adds TaskManagers to a standalone cluster, so it has to fit its widest vertex from the start.
  const overrides = mode === 'standalone' ? Object.values(vertexOverridesOf(config)) : [];
  return overrides.reduce((widest, parallelism) => Math.max(widest, parallelism), 0) || job.parallelism || undefined;
}

/** The settings that fields of the spec stand for. They beat `flinkConfiguration`. */
export const specSettings = (spec: DeploymentSpec): Layer => [
  ['kubernetes.container.image.ref', spec.image?.trim() || undefined],
  ['kubernetes.container.image.pull-policy', spec.imagePullPolicy?.trim() || undefined],
  ['kubernetes.service-account', spec.serviceAccount],
  ['kubernetes.jobmanager.replicas', spec.jobManager?.replicas],
  ...resourceSettings(spec.jobManager, 'jobManager'),
  ...resourceSettings(spec.taskManager, 'taskManager'),
];

/** What a spec means under the operator's defaults. It never throws: bad settings are for `validateDeployment` to report. */
export function resolveCluster(
  ref: { namespace: string; name: string },
  spec: DeploymentSpec,
  defaults: Defaults,
): ResolvedSpec {
  const { namespace, name } = ref;
  const version = parseVersion(spec.flinkVersion ?? '') ?? { major: 1, minor: 20 };
  const mode = spec.mode ?? 'native';
  const baseline = baselineFor(defaults, namespace, version);
  const own = flatten(spec.flinkConfiguration);
  const { options } = overlayOptions(baseline.options, own, 'resource');
  const given = baseline.config.with([...own].filter(([key]) => !isOperatorKey(key)));
  const typed = given.with([...specSettings(spec), ['parallelism.default', parallelismOf(spec, given)]]);
  const job = resolveJob(name, spec.job, typed, options, (uri) => outlivesPods(uri, { spec, config: typed, options }));
  const { config } = job;
  const configured = mode === 'standalone' ? config.number('kubernetes.internal.taskmanager.replicas') : undefined;
  const needed = spec.job ? Math.ceil(job.parallelism / slotsOf(config)) : Number(mode === 'standalone');
  return {
    ...job,
    namespace,
    name,
    spec,
    defaults,
    mode,
    version,
    ha: highAvailabilityOf(config, version),
    interpretsArguments: interpretsArguments({ spec, mode, options, config }),
    taskManagers: spec.taskManager?.replicas ?? configured ?? needed,
    rest: {
      port: config.number('rest.port') || 8081,
      tls:
        config.flag('security.ssl.rest.enabled') ?? (version.major < 2 && config.flag('security.ssl.enabled') === true),
    },
    resources: { jobManager: podResources(config, 'jobManager'), taskManager: podResources(config, 'taskManager') },
  };
}
