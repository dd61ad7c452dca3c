import { HA, specOf, STATE } from '../flink/specs.js';
import type { Dice } from './dice.js';
import type { World } from './world.js';

/** The checks before an upgrade find the first three. The others show only when the spec runs, or in its trial. */
export type Defect = 'invalid' | 'image' | 'account' | 'throws' | 'poison' | 'crashes' | 'unfit';

export const isFoundBeforehand = (defect?: Defect) => ['invalid', 'image', 'account'].includes(defect);

/** The reasons that a status may give for each. */
export const STALLS_BY_DEFECT = {
  invalid: /^ValidationError$/,
  image: /Image/,
  account: /ServiceAccount|FailedCreate/,
  throws: /^(JobFailed|RestartLoop|SubmissionFailed|TrialFailed)$/,
  unfit: /^(JobFailed|RestartLoop|TrialFailed)$/,
  poison: /^RestartLoop$/,
  crashes: /^CrashLoopBackOff$/,
};

/** Where state is written. With `savepoints-in-pod`, only the checkpoint directory outlives the pods. */
export type Directories = 'durable' | 'savepoints-in-pod' | 'in-pod';

export const areDurable = (directories?: Directories) => !!directories && directories !== 'in-pod';

/** What a manifest or the operator's defaults say about state. Each is `undefined` where they say nothing. */
export interface StateSettings {
  ha?: boolean;
  directories?: Directories;
}

export interface ClusterWish extends StateSettings {
  mode: 'native' | 'standalone';
  version: '1.20' | '2.1';
  defect?: Defect;
  restartNonce?: number;
}

export interface JobWish {
  upgradeMode?: 'stateless' | 'savepoint' | 'last-state';
  directories?: Directories;
  /** Goes into the job's arguments, so that Flink's record tells which spec a run is of. */
  revision: number;
  parallelism: number;
  suspended?: boolean;
  defect?: Defect;
  restartNonce?: number;
  redeploy?: { nonce?: number; path: string };
  warm?: boolean;
  savepointNonce?: number;
  snapshots?: { periodic: boolean; asResources: boolean };
  /** Operator options that are turned on. */
  options: string[];
}

export const PERIOD_MS = 4000;
export const HISTORY_LENGTH = 1;
export const ROLLBACK = 'deployment.rollback.enabled';
/** Stands for that option set to `false`. */
export const NO_ROLLBACK = 'no rollback';
export const TRIAL = 'job.upgrade.trial.enabled';
export const RESTART_FAILED = 'job.restart.failed';
export const SAVEPOINT_ON_DELETION = 'job.savepoint-on-deletion';
export const UPGRADE_MODES = [
  'savepoint',
  'savepoint',
  'last-state',
  'last-state',
  'stateless',
  undefined,
  undefined,
] as const;
export const HA_SETTINGS = [true, true, false, undefined];
/** Where the savepoints are that users name. */
export const CHOSEN = 's3://lake/chosen';
const POD = 'file:/tmp';

export const isInPod = (path?: string) => !!path?.startsWith(POD);

export const stateConfigOf = ({ ha, directories }: StateSettings) => ({
  ...(directories && STATE),
  ...(directories?.endsWith('in-pod') && { 'state.savepoints.dir': `${POD}/sp` }),
  ...(directories === 'in-pod' && { 'state.checkpoints.dir': `${POD}/cp` }),
  ...(ha ? HA : ha === false && { 'high-availability.type': 'NONE' }),
});

export const someDirectories = (dice: Dice): Directories =>
  dice.weighted([
    [17, 'durable'],
    [2, 'savepoints-in-pod'],
    [1, 'in-pod'],
  ]);

/** It has directories, of its own or from the operator's defaults. */
export const someCluster = ({ dice, defaults }: World): ClusterWish => ({
  mode: dice.chance(0.6) ? 'native' : 'standalone',
  version: dice.pick(['1.20', '2.1'] as const),
  ha: dice.pick(HA_SETTINGS),
  directories: defaults.directories && dice.chance(0.7) ? undefined : someDirectories(dice),
});

export const someJob = (world: World, options: string[]): JobWish => ({
  upgradeMode: world.dice.pick(UPGRADE_MODES),
  revision: 1,
  parallelism: 1,
  options: options.filter(() => world.dice.chance(0.3)),
  // Many a manifest still names the savepoint of its job's first day.
  redeploy: world.dice.chance(0.2) ? { path: someSavepoint(world).path } : undefined,
});

export const imageOf = ({ version, defect }: ClusterWish) =>
  `flink:${version}${defect === 'image' || defect === 'crashes' ? `-${defect}` : ''}`;

export const argsOf = ({ revision, defect }: JobWish) => [
  `revision-${revision}`,
  ...(defect === 'throws' || defect === 'poison' || defect === 'unfit' ? [defect] : []),
];

/** Makes each defect do what its name says. */
export function layDefects({ cluster: { kubelet, flink } }: World): void {
  kubelet.unpullable.add('flink:1.20-image').add('flink:2.1-image');
  flink.misbehave({ main: 'throw' }, ({ args }) => args?.includes('throws'));
  flink.misbehave({ restartLoop: true }, ({ args }) => args?.includes('poison'));
  // It starts from nothing, and leaves state that any other release can restore.
  flink.misbehave({ operators: [] }, ({ args }) => args?.includes('unfit'));
  flink.misbehave({ jobManager: 'crash' }, ({ image }) => image.endsWith('crashes'));
}

const CHECKPOINTING = {
  'execution.checkpointing.interval': '1500 ms',
  'execution.checkpointing.timeout': '4 s',
};

export const operatorOptions = (settings: object) =>
  Object.fromEntries(Object.entries(settings).map(([key, value]) => [`kubernetes.operator.${key}`, String(value)]));

export const optionsOf = ({ options, defect, snapshots, warm }: JobWish) =>
  operatorOptions({
    ...Object.fromEntries(options.map((name) => (name === NO_ROLLBACK ? [ROLLBACK, false] : [name, true]))),
    ...(warm && { 'job.upgrade.strategy': 'warm' }),
    ...(snapshots && {
      'snapshot.resource.enabled': snapshots.asResources,
      'periodic.savepoint.interval': `${snapshots.periodic ? PERIOD_MS : 0} ms`,
      'savepoint.history.max.count': HISTORY_LENGTH,
      'savepoint.dispose-on-delete': true,
    }),
    ...(defect === 'invalid' && { 'job.require-state': 'perhaps' }),
  });

export const jobSpecOf = (wish: JobWish) => ({
  upgradeMode: wish.upgradeMode,
  state: wish.suspended ? 'suspended' : 'running',
  parallelism: wish.parallelism,
  args: argsOf(wish),
  savepointTriggerNonce: wish.savepointNonce,
  savepointRedeployNonce: wish.redeploy?.nonce,
  initialSavepointPath: wish.redeploy?.path,
});

export const clusterSpecOf = (wish: ClusterWish, config: object, job: object | null) =>
  specOf({
    mode: wish.mode,
    image: imageOf(wish),
    flinkVersion: `v${wish.version.replace('.', '_')}`,
    serviceAccount: wish.defect === 'account' ? 'nobody' : 'flink',
    restartNonce: wish.restartNonce,
    config: {
      ...CHECKPOINTING,
      ...stateConfigOf(wish),
      'taskmanager.numberOfTaskSlots': wish.defect === 'invalid' ? '0' : '4',
      ...config,
    },
    job,
  });

/** A savepoint for the user to start a job from, with the nonce that asks for it. */
export function someSavepoint({ storage, now }: World): JobWish['redeploy'] {
  const nonce = storage.list(CHOSEN).length + 1;
  const path = `${CHOSEN}/savepoint-${nonce}`;
  storage.put({ id: 7, jobId: 'chosen', count: 100, at: now, isSavepoint: true, path });
  return { nonce, path };
}
