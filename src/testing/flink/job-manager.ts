import { createHash } from 'node:crypto';
import type { Clock } from '../../kube/clock.js';
import { deployments } from '../../kube/kinds.js';
import type { Host } from '../workloads/kubelet.js';
import { Gate, isGated } from './gate/gate.js';
import { buildOperators } from './graph.js';
import { HaStore, usesKubernetesHa, type JobGraph } from './ha-store.js';
import { Job, type JobHost } from './job.js';
import type { Launch } from './launch.js';
import type { Settings } from './settings.js';
import type { SlotPool } from './slot-pool.js';
import { TaskManagerPods } from './task-manager-pods.js';
import { MAIN_FAILURE, type Subject, type World } from './world.js';

/** With HA, an application's JobManager does not outlive a job that failed in initialisation for long. */
const FATAL_AFTER_MS = 2000;

/** The leading JobManager process of one cluster. All that it holds is lost with it. */
export class JobManager implements JobHost {
  readonly clock: Clock;
  readonly ha: HaStore | undefined;
  readonly jobs = new Map<string, Job>();
  /** Uploaded jars by id, with the names they were given. */
  readonly jars = new Map<string, string>();
  /** The results of asynchronous operations; `undefined` while one is in progress. */
  readonly operations = new Map<string, object | undefined>();
  /** Set by `start`, where the entry class is the gate. */
  gate: Gate | undefined;
  readonly #taskManagerPods: TaskManagerPods | undefined;

  constructor(
    readonly world: World,
    readonly launch: Launch,
    readonly host: Host,
    readonly pool: SlotPool,
    readonly subject: Subject,
    /** An earlier JobManager of the same Deployment had jobs. */
    private readonly isSuccessor: boolean,
  ) {
    this.clock = host.clock;
    this.ha = usesKubernetesHa(launch) ? new HaStore(world.registry, launch) : undefined;
    this.#taskManagerPods = launch.native ? new TaskManagerPods(world.registry, host.clock, launch, pool) : undefined;
  }

  start(): void {
    const rebalance = () => this.rebalance();
    this.pool.listeners.add(rebalance);
    this.host.onStop(() => this.pool.listeners.delete(rebalance));
    this.ha?.takeLeadership();
    for (const graph of this.ha?.graphs() ?? []) {
      if (this.#hasResult(graph.jobId)) this.#cleanUp(graph.jobId);
      else this.#run(graph, this.isSuccessor);
    }
    if (isGated(this.launch)) this.gate = new Gate(this.launch, (jobId) => this.#knows(jobId));
    if (this.launch.role === 'application' && this.gate?.now.state !== 'released')
      this.clock.after(this.world.timings.mainMs, () => this.#runApplication());
    this.rebalance();
  }

  isTerminating(): boolean {
    return this.host.isTerminating();
  }

  /** Gives nothing if a job of that id is known, running or ended. */
  submit(graph: JobGraph, restartedByFlink = false): Job | undefined {
    return this.#knows(graph.jobId) ? undefined : this.#run(graph, restartedByFlink);
  }

  rebalance(): void {
    // Later, because this is called in the middle of a pod's or a job's change of state.
    this.clock.after(0, () => {
      const active = [...this.jobs.values()].filter((job) => !job.hasEnded);
      for (const job of active) job.claimSlots();
      if (!this.isTerminating())
        this.#taskManagerPods?.provide(active.reduce((sum, { run }) => sum + run.parallelism, 0));
    });
  }

  jobEnded({ id, run: { failure } }: Job): void {
    const { settings, role } = this.launch;
    if (this.ha) {
      this.world.storage.jobResults.add(this.#resultPath(id));
      this.clock.after(this.world.timings.haCleanupMs, () => this.#cleanUp(id));
    }
    this.rebalance();
    if (role === 'session') {
      this.clock.after((settings.number('jobstore.expiration-time') ?? 3600) * 1000, () => this.jobs.delete(id));
    } else if (this.ha && !this.gate && failure?.includes('JobInitializationException')) {
      this.clock.after(FATAL_AFTER_MS, () => this.host.exit(2, failure));
    } else if (!settings.is('execution.shutdown-on-application-finish', 'false')) this.shutDown();
  }

  /** A native cluster takes its Deployment with it. */
  shutDown(): void {
    const { registry, timings } = this.world;
    const ref = { namespace: this.launch.namespace, name: this.launch.clusterId };
    this.clock.after(timings.haCleanupMs, () => {
      if (this.launch.native && registry.get(deployments, ref)) registry.delete(deployments, ref);
      this.host.exit(0);
    });
  }

  #run(graph: JobGraph, restartedByFlink: boolean): Job {
    const job = new Job(this, graph, restartedByFlink);
    this.jobs.set(job.id, job);
    this.ha?.register(graph);
    job.start();
    return job;
  }

  #runApplication(): void {
    const { settings } = this.launch;
    const { resource, jar } = this.subject;
    const misbehaviour = this.world.misbehaviourOf(this.subject);
    const { main, operators: declared } = misbehaviour;
    if (main === 'hang') return void this.clock.after(1000, () => this.#runApplication());
    if (this.gate) return this.gate.endMain(misbehaviour);
    const operators = buildOperators(declared, settings);
    const graph = { jobId: this.#applicationJobId(settings), resource, jar, operators, settings: settings.values };
    if (!main) return void this.submit(graph, this.isSuccessor);
    if (!settings.is('execution.submit-failed-job-on-application-error', 'true'))
      return this.host.exit(1, MAIN_FAILURE);
    if (this.jobs.has(graph.jobId)) return;
    // It is only listed: it never had HA data of its own, so none is cleaned up.
    const listed: JobHost = { ...this, ha: undefined, isTerminating: () => false, rebalance() {}, jobEnded() {} };
    const failed = new Job(listed, graph, this.isSuccessor);
    failed.name = '(application driver)';
    failed.end('FAILED', MAIN_FAILURE);
    this.jobs.set(failed.id, failed);
  }

  #applicationJobId(settings: Settings): string {
    const derived = () => createHash('sha256').update(this.launch.clusterId).digest('hex').slice(0, 32);
    return settings.text('$internal.pipeline.job-id') ?? (this.ha ? derived() : this.world.registry.random.hex(32));
  }

  #resultPath(jobId: string): string {
    const { settings, clusterId } = this.launch;
    const usual = `${settings.text('high-availability.storageDir')}/job-result-store/${clusterId}`;
    return `${settings.text('job-result-store.storage-path') ?? usual}/${jobId}.json`;
  }

  #knows(jobId: string): boolean {
    return this.jobs.has(jobId) || this.#hasResult(jobId);
  }

  /** Without HA the results are only in memory, so a restarted JobManager runs a finished job again. */
  #hasResult(jobId: string): boolean {
    return this.ha !== undefined && this.world.storage.jobResults.has(this.#resultPath(jobId));
  }

  #cleanUp(jobId: string): void {
    this.ha?.forget(jobId);
    if (!this.launch.settings.is('job-result-store.delete-on-commit', 'false')) {
      this.world.storage.jobResults.delete(this.#resultPath(jobId));
    }
  }
}
