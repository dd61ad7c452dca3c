import { createHash } from 'node:crypto';
import type { Clock } from '../../kube/clock.js';
import { deployments } from '../../kube/kinds.js';
import type { Host } from '../workloads/kubelet.js';
import { Gate, isGated } from './gate/gate.js';
import { buildOperators } from './graph.js';
import { HaStore, usesKubernetesHa, type JobGraph } from './ha-store.js';
import { Job, type JobHost } from './job.js';
import { isAtLeast, type Launch } from './launch.js';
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
  /** From Flink 2.3, the state of each application by its id. A session job's has the id of the job. */
  readonly applications: Map<string, 'RUNNING' | 'FINISHED' | 'FAILED' | 'CANCELED'> | undefined;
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
    this.applications = isAtLeast(launch.version, '2.3') ? new Map() : undefined;
    this.#taskManagerPods = launch.native ? new TaskManagerPods(world.registry, host.clock, launch, pool) : undefined;
  }

  start(): void {
    const rebalance = () => this.rebalance();
    this.pool.listeners.add(rebalance);
    this.host.onStop(() => this.pool.listeners.delete(rebalance));
    this.ha?.takeLeadership();
    const isApplication = this.launch.role === 'application';
    for (const graph of this.ha?.graphs() ?? []) {
      if (this.#hasResult(graph.jobId)) this.#cleanUp(graph.jobId);
      else if (!isApplication || !this.applications) this.#run(graph, this.isSuccessor);
    }
    if (isApplication && this.applications) {
      const hasEnded = this.ha && this.world.storage.applicationResults.delete(this.#applicationResultPath);
      this.applications.set(this.#derivedId, hasEnded ? 'FINISHED' : 'RUNNING');
      if (hasEnded) return;
    }
    if (isGated(this.launch)) this.gate = new Gate(this.launch, (jobId) => this.#knows(jobId));
    if (isApplication && this.gate?.now.state !== 'released')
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

  jobEnded({ id, run: { failure, outcome } }: Job): void {
    const { settings, role } = this.launch;
    const state = outcome === 'FINISHED' || outcome === 'CANCELED' ? outcome : 'FAILED';
    if (role === 'session') this.applications?.set(id, state);
    else this.#endApplication(state);
    if (this.ha) {
      this.world.storage.jobResults.add(this.#resultPath(id));
      this.clock.after(this.world.timings.haCleanupMs, () => this.#cleanUp(id));
    }
    this.rebalance();
    if (role === 'session') {
      this.#expire(id);
    } else if (this.ha && !this.gate && failure?.includes('JobInitializationException')) {
      this.clock.after(FATAL_AFTER_MS, () => this.host.exit(2, failure));
    } else if (!settings.is('execution.shutdown-on-application-finish', 'false')) this.shutDown();
  }

  /** A session job's submission has failed in the dispatcher. */
  failSubmission(jobId: string): void {
    this.applications?.set(jobId, 'FAILED');
    this.#expire(jobId);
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

  #expire(jobId: string): void {
    this.clock.after((this.launch.settings.number('jobstore.expiration-time') ?? 3600) * 1000, () => {
      this.jobs.delete(jobId);
      this.applications?.delete(jobId);
    });
  }

  #endApplication(state: 'FINISHED' | 'FAILED' | 'CANCELED'): void {
    this.applications?.set(this.#derivedId, state);
    if (!this.applications || !this.ha) return;
    const { storage, timings } = this.world;
    storage.applicationResults.add(this.#applicationResultPath);
    this.clock.after(timings.haCleanupMs, () => storage.applicationResults.delete(this.#applicationResultPath));
  }

  #run(graph: JobGraph, restartedByFlink: boolean): Job {
    if (this.launch.role === 'session') this.applications?.set(graph.jobId, 'RUNNING');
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
    // From Flink 2.3, a job in the HA metadata is recovered only now, and given up if main() fails.
    const stored = this.applications && this.ha?.graphs().find(({ jobId }) => jobId === graph.jobId);
    if (!main && this.submit(stored ?? graph, this.isSuccessor)) return;
    this.#endApplication(main ? 'FAILED' : 'FINISHED');
    if (!main) return;
    if (stored) this.ha?.forget(graph.jobId);
    if (!settings.is('execution.submit-failed-job-on-application-error', 'true'))
      return this.applications ? undefined : this.host.exit(1, MAIN_FAILURE);
    if (this.jobs.has(graph.jobId)) return;
    // It is only listed: it never had HA data of its own, so none is cleaned up.
    const listed: JobHost = { ...this, ha: undefined, isTerminating: () => false, rebalance() {}, jobEnded() {} };
    const failed = new Job(listed, graph, this.isSuccessor);
    failed.name = '(application driver)';
    failed.end('FAILED', MAIN_FAILURE);
    this.jobs.set(failed.id, failed);
  }

  #applicationJobId(settings: Settings): string {
    return (
      settings.text('$internal.pipeline.job-id') ?? (this.ha ? this.#derivedId : this.world.registry.random.hex(32))
    );
  }

  get #derivedId(): string {
    return createHash('sha256').update(this.launch.clusterId).digest('hex').slice(0, 32);
  }

  get #applicationResultPath(): string {
    return this.#resultPath(this.#derivedId, 'application-result-store');
  }

  #resultPath(id: string, store = 'job-result-store'): string {
    const { settings, clusterId } = this.launch;
    const usual = `${settings.text('high-availability.storageDir')}/${store}/${clusterId}`;
    return `${settings.text(`${store}.storage-path`) ?? usual}/${id}.json`;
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
