import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { flinkDeployments } from '../../src/flink/kinds.js';
import { customResourceDefinitions, pods } from '../../src/kube/kinds.js';
import { WatchCache } from '../../src/kube/watch-cache.js';
import { FLINK_SELECTOR } from '../../src/service/cluster-objects.js';
import { kube, prerequisite } from '../../test/e2e/support/cluster.js';
import { deleteCrds, installCrds } from '../../test/e2e/support/crds.js';
import type { WitnessOptions } from '../../test/e2e/support/manifest.js';
import { createNamespace, deleteLeftovers, deleteNamespace } from '../../test/e2e/support/namespace.js';
import { RealJob, type Workload } from '../../test/e2e/support/real-job.js';
import { until } from '../../test/e2e/support/wait.js';
import { Witness } from '../../test/e2e/support/witness.js';
import { handOvers } from '../../test/lab/journal.js';
import { Running, type Contender } from '../contenders.js';
import type { Measured, Recorder } from '../results.js';
import { BLUE_GREEN } from '../world/control-plane.js';
import { silent } from '../world/workloads.js';

interface JobKind extends Pick<WitnessOptions, 'mode' | 'version'> {
  workload: Workload | 'witness';
}

export interface UpgradeOptions {
  workloads: JobKind['workload'][];
  modes: WitnessOptions['mode'][];
  versions: WitnessOptions['version'][];
  upgradeMode: 'savepoint' | 'last-state';
  upgrades: number;
  ballastMb: number;
  ha: boolean;
  names: string[];
  contender(name: string, settings: Record<string, string>): Contender;
  record: Recorder;
}

const PATIENCE_SECONDS = 400;
/** Uncompressed, 200 MB of this job's operator state take Flink 1.20 a minute and a half to restore from a local file. */
const FOR_BALLAST = {
  'execution.checkpointing.min-pause': '10 s',
  'execution.checkpointing.snapshot-compression': 'true',
};

/** Upgrades of the lab's jobs. One run that fails does not cost the others. */
export async function measureUpgrades(options: UpgradeOptions): Promise<void> {
  const { ballastMb, ha, upgradeMode } = options;
  const traits = [ballastMb && `${ballastMb} MB`, !ha && 'no HA', upgradeMode !== 'savepoint' && upgradeMode];
  const failed = [];
  await deleteLeftovers();
  await deleteCrds('');
  await installCrds();
  await kube().create(customResourceDefinitions, BLUE_GREEN);
  const kinds = options.workloads.flatMap((workload) =>
    options.modes.flatMap((mode) => options.versions.map((version) => ({ workload, mode, version }))),
  );
  for (const kind of kinds) {
    const job = kind.workload !== 'witness' && `${kind.workload} job`;
    const variant = [job, kind.mode, `Flink ${kind.version}`, ...traits].filter(Boolean).join(', ');
    for (const name of options.names) {
      try {
        options.record({ part: 'upgrade', contender: name, variant, ...(await run(name, kind, options)) });
      } catch (error) {
        console.error(`${name}, ${variant}: ${(error as Error).message}`);
        failed.push(`${name} (${variant})`);
      }
    }
  }
  await deleteCrds('');
  if (failed.length > 0) throw new Error(`no result for ${failed.join(', ')}`);
}

function jobOf(namespace: string, { workload, ...kind }: JobKind, contender: Contender, options: UpgradeOptions) {
  const settings = {
    ...kind,
    ha: options.ha,
    upgradeMode: options.upgradeMode,
    // The suites' settings for a quick start are taken out: Flink and its JVMs run as they come.
    container: { env: undefined },
    configuration: options.ballastMb ? FOR_BALLAST : {},
  };
  const job =
    workload === 'witness'
      ? new Witness(namespace, { ...settings, args: ['--ballast-mb', String(options.ballastMb)] })
      : new RealJob(namespace, workload, settings);
  // The state is on the heap, and a checkpoint copies it.
  job.manifest.spec.taskManager.resource = { cpu: 0.1, memory: `${1024 + 10 * options.ballastMb}m` };
  const given = Object.entries(job.manifest.spec.flinkConfiguration);
  const ordinary = given.filter(([key]) => !/leader-election|error-delay/.test(key));
  Object.assign(job.manifest.spec, {
    flinkConfiguration: { ...Object.fromEntries(ordinary), ...contender.configuration },
  });
  return job;
}

async function run(name: string, kind: JobKind, options: UpgradeOptions): Promise<Measured> {
  const namespace = `bench-${randomBytes(3).toString('hex')}`;
  const contender = options.contender(name, { 'watched.namespaces': namespace, 'health.probe.port': '0' });
  const job = jobOf(namespace, kind, contender, options);
  await createNamespace(namespace);
  const log = join(job.folder, 'operator.log');
  const operator = new Running(contender, prerequisite('KUBECONFIG'), log);
  const timeline = new Timeline(namespace);
  const figures = { downtimeMs: [], totalMs: [], shareMs: [], statusLagMs: [] } as Record<string, number[]>;
  const settled = async (generation: number, oldPods: Timeline['pods'] = []) => {
    const wait = (what: string, holds: () => boolean) =>
      until(`${what} (see ${log})`, () => (operator.assertAlive(), holds()), PATIENCE_SECONDS);
    await wait('a checkpoint', () => job.runs.slice(generation - 1).some((run) => run.committed > run.startCount));
    await wait(`generation ${generation} to be stable`, () => timeline.stableAt.has(generation));
    await wait('the old pods to go', () => oldPods.every(({ goneAt }) => goneAt));
  };
  try {
    await job.create();
    await settled(1);
    for (let generation = 2; generation <= options.upgrades + 1; generation++) {
      // Lets the JVMs finish compiling.
      await sleep(3000);
      const [editedAt, oldPods] = [Date.now(), timeline.livePods];
      await job.restart(options.upgradeMode);
      await settled(generation, oldPods);
      const { runs } = job;
      const handOver = handOvers(runs).at(-1)!;
      if (runs.length !== generation || handOver.stateLost || handOver.overlapped)
        throw new Error(`the upgrade went wrong, after ${runs.length} runs: ${JSON.stringify(handOver)}`);

      const [stableAt, { firstTick }] = [timeline.stableAt.get(generation)!, runs.at(-1)!];
      const newPods = timeline.pods.filter(({ createdAt }) => createdAt > editedAt);
      const waits: Span[] = [
        ...oldPods.map(({ leavingAt = 0, goneAt = 0 }): Span => [leavingAt, goneAt]),
        [Math.min(...newPods.map(({ createdAt }) => createdAt)), firstTick],
      ];
      figures.downtimeMs!.push(handOver.downtimeMs);
      figures.totalMs!.push(stableAt - editedAt);
      // In a warm upgrade the operator's steps fall between the new pods' start and the job's.
      const isCold = newPods.every(({ createdAt }) => createdAt > runs.at(-2)!.lastTick);
      if (isCold) figures.shareMs!.push(uncovered([editedAt, stableAt], waits));
      figures.statusLagMs!.push(stableAt - firstTick);
    }
    if (job instanceof RealJob) await job.kafka?.expectExactlyOnce();
    return { figures };
  } finally {
    await operator.stop();
    await timeline.stop();
    await deleteNamespace(namespace);
  }
}

type Span = [from: number, to: number];

/** How much of a span none of the others covers. */
function uncovered([from, to]: Span, spans: Span[]): number {
  let [reached, total] = [from, 0];
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    total += Math.max(0, Math.min(start, to) - reached);
    reached = Math.max(reached, end);
  }
  return total + Math.max(0, to - reached);
}

/** When things happened in a namespace, as a watcher saw them. */
class Timeline {
  /** By generation. */
  readonly stableAt = new Map<number | undefined, number>();
  readonly #pods = new Map<string | undefined, { createdAt: number; leavingAt?: number; goneAt?: number }>();
  readonly #caches;

  constructor(namespace: string) {
    const common = { kube: kube(), logger: silent };
    const resources = new WatchCache({ ...common, kind: flinkDeployments });
    const flinkPods = new WatchCache({ ...common, kind: pods, labelSelector: FLINK_SELECTOR });
    const left = new Set<number | undefined>();
    resources.onChange((_, resource) => {
      const { lifecycleState, jobStatus } = resource?.status ?? {};
      const generation = resource?.metadata.generation;
      // Until the operator reacts to an edit, the status is that of the job before.
      if (lifecycleState !== 'STABLE' || jobStatus?.state !== 'RUNNING') {
        left.add(generation);
        this.stableAt.delete(generation);
      } else if (left.delete(generation)) {
        this.stableAt.set(generation, Date.now());
      }
    });
    flinkPods.onChange((before, after) => {
      const { uid, deletionTimestamp } = (after ?? before)!.metadata;
      const pod = this.#pods.get(uid) ?? { createdAt: Date.now() };
      this.#pods.set(uid, pod);
      if (deletionTimestamp || !after) pod.leavingAt ??= Date.now();
      if (!after) pod.goneAt = Date.now();
    });
    this.#caches = [resources, flinkPods];
    for (const cache of this.#caches) cache.watch([namespace]);
  }

  get pods() {
    return [...this.#pods.values()];
  }

  get livePods() {
    return this.pods.filter(({ goneAt }) => !goneAt);
  }

  async stop(): Promise<void> {
    await Promise.all(this.#caches.map((cache) => cache.stop()));
  }
}
