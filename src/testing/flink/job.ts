import { wallTime, type Clock } from '../../kube/clock.js';
import { TimerScope } from '../timer-scope.js';
import { Checkpoints, type Attempt } from './checkpoints.js';
import type { Operator } from './graph.js';
import type { HaStore, JobGraph } from './ha-store.js';
import type { Run } from './journal.js';
import type { Launch } from './launch.js';
import { Settings } from './settings.js';
import type { SlotPool, SlotUser } from './slot-pool.js';
import type { World } from './world.js';

export type Outcome = 'FINISHED' | 'CANCELED' | 'FAILED';

/** What a job needs from its JobManager. */
export interface JobHost {
  world: World;
  launch: Launch;
  clock: Clock;
  pool: SlotPool;
  ha: HaStore | undefined;
  isTerminating(): boolean;
  /** A job now needs more or fewer slots. */
  rebalance(): void;
  jobEnded(job: Job): void;
}

export interface SnapshotRequest {
  /** Present for a savepoint. */
  directory?: string;
  /** How the job ends once the savepoint is written. */
  thenEnd?: 'FINISHED' | 'CANCELED';
}

export type SnapshotResult = { attempt: Attempt; failure?: undefined } | { failure: string };

const CHECKPOINT_EXCEPTION = 'org.apache.flink.runtime.checkpoint.CheckpointException';
const CRASH_AFTER_MS = 100;

/** One job in one JobManager. It has a timer only for its next step or checkpoint. */
export class Job implements SlotUser {
  readonly id: string;
  readonly settings: Settings;
  readonly run: Run;
  readonly checkpoints: Checkpoints;
  readonly startedAt: number;
  /** Newest first. */
  readonly exceptions: { stacktrace: string; timestamp: number }[] = [];
  name: string;
  state: 'INITIALIZING' | 'CREATED' | 'RUNNING' | 'RESTARTING' | 'CANCELLING' | Outcome = 'INITIALIZING';
  modifiedAt: number;
  restarts = 0;
  lowerBound = 1;

  readonly #operators: Operator[];
  /** They end when the tasks do. */
  readonly #timers: TimerScope;
  readonly #pending = new Set<(failure: string) => void>();
  #tasks: 'none' | 'waiting' | 'deploying' | 'processing' = 'none';
  #resumed = { count: 0, at: 0 };
  #stopping = false;

  constructor(
    private readonly host: JobHost,
    { jobId, resource, jar, operators, settings }: JobGraph,
    restartedByFlink: boolean,
  ) {
    this.id = jobId;
    this.#operators = operators;
    this.settings = new Settings(settings);
    this.name = this.settings.text('pipeline.name') ?? 'Flink Streaming Job';
    this.startedAt = this.modifiedAt = wallTime(host.clock);
    this.#timers = new TimerScope(host.clock);
    this.checkpoints = new Checkpoints(jobId, this.settings, host.world.storage, host.ha);
    this.run = {
      resource,
      clusterId: host.launch.clusterId,
      jobId,
      image: host.launch.image,
      jar,
      entryClass: this.settings.text('$internal.application.main'),
      args: this.settings.list('$internal.application.program-args'),
      parallelism: this.settings.number('parallelism.default') ?? 1,
      restartedByFlink,
      restoredFrom: undefined,
      restoredFromHa: false,
      startCount: 0,
      committedCount: 0,
      intervals: [],
    };
    host.world.journal.open(this.run);
  }

  get hasEnded(): boolean {
    return this.run.outcome !== undefined;
  }

  get isProcessing(): boolean {
    return this.#tasks === 'processing';
  }

  get isReactive(): boolean {
    return this.settings.is('scheduler-mode', 'reactive');
  }

  get isAdaptive(): boolean {
    return this.isReactive || this.settings.is('jobmanager.scheduler', 'adaptive');
  }

  start(): void {
    const { fromHa, failure } = this.checkpoints.recover(this.#operators, this.run.parallelism);
    if (failure) {
      return this.end(
        'FAILED',
        `org.apache.flink.runtime.client.JobInitializationException: Could not start the JobMaster.\nCaused by: ${failure}`,
      );
    }
    const { path, count = 0 } = this.checkpoints.newest ?? {};
    Object.assign(this.run, { restoredFrom: path, restoredFromHa: fromHa, startCount: count, committedCount: count });
    this.#awaitSlots();
  }

  /** Called whenever slots may have come or gone. */
  claimSlots(): void {
    const { pool, world } = this.host;
    if (this.isReactive && this.isProcessing && pool.free > 0) return this.rescale(pool.total);
    if (this.#tasks !== 'waiting') return;
    if (this.isReactive) this.run.parallelism = Math.max(1, pool.free);
    if (!pool.take(this, this.run.parallelism)) return;
    this.#tasks = 'deploying';
    this.#enter('RUNNING');
    this.#timers.after(world.timings.restoreMs, () => this.#process());
  }

  loseSlots(): void {
    // Without a JobManager, nothing tells the remaining tasks to stop.
    if (this.run.outcome === 'SUSPENDED' && !this.host.pool.serves(this)) this.stopTasks();
    else this.failOver('org.apache.flink.util.FlinkException: The TaskExecutor is no longer reachable.');
  }

  /** Goes back to the newest checkpoint, or fails for good if the job has no restart strategy. */
  failOver(stacktrace: string): void {
    if (this.hasEnded || this.#tasks === 'none') return;
    if (this.state === 'CANCELLING') return this.end('CANCELED');
    const strategy = this.settings.text('restart-strategy.type', 'restart-strategy');
    const restarts = strategy ? !/^(none|off|disable)$/i.test(strategy) : this.#intervalMs > 0 || this.isAdaptive;
    if (!restarts && !this.host.isTerminating() && !this.#misbehaviour.restartLoop) {
      return this.end(
        'FAILED',
        `org.apache.flink.runtime.JobException: Recovery is suppressed by NoRestartBackoffTimeStrategy\nCaused by: ${stacktrace}`,
      );
    }
    this.#noteException(stacktrace);
    this.#restart(this.host.world.timings.restartDelayMs);
  }

  rescale(parallelism: number): void {
    if (parallelism === this.run.parallelism || this.hasEnded || this.state === 'CANCELLING') return;
    this.run.parallelism = parallelism;
    this.#restart(0);
  }

  /** Lets a change of misbehaviour take effect on a job that is under way. */
  reconsider(): void {
    if (this.state === 'CANCELLING') this.cancel();
    else if (this.isProcessing && this.#misbehaviour.restartLoop) {
      this.#timers.after(CRASH_AFTER_MS, () => {
        if (this.#misbehaviour.restartLoop) this.failOver('java.lang.RuntimeException: simulated task failure');
      });
    }
  }

  cancel(): void {
    if (this.hasEnded) return;
    this.#timers.clear();
    if (!this.isProcessing) this.#tasks = 'deploying';
    this.#enter('CANCELLING');
    for (const abort of this.#pending) abort('The job is being cancelled.');
    if (!this.#misbehaviour.cancel) this.#timers.after(this.host.world.timings.cancelMs, () => this.end('CANCELED'));
  }

  end(outcome: Outcome, failure?: string): void {
    if (this.hasEnded) return;
    Object.assign(this.run, { outcome, failure });
    if (failure) this.#noteException(failure);
    this.#enter(outcome);
    this.stopTasks();
    this.checkpoints.shutDown(outcome);
    this.host.jobEnded(this);
  }

  /** The JobManager has gone. The tasks process on, with no checkpoints, until `stopTasks`. */
  suspend(): void {
    this.run.outcome ??= 'SUSPENDED';
    if (!this.isProcessing) this.stopTasks();
  }

  stopTasks(): void {
    this.#timers.clear();
    this.#tasks = 'none';
    this.host.pool.release(this);
    this.host.world.journal.stopProcessing(this.run, this.host.clock.now());
    for (const abort of this.#pending) abort('Checkpoint Coordinator is suspending.');
  }

  takeSnapshot(request: SnapshotRequest, durationMs: number, done: (result: SnapshotResult) => void): void {
    if (!this.isProcessing || this.state !== 'RUNNING') {
      return done({ failure: `${CHECKPOINT_EXCEPTION}: Not all required tasks are currently running.` });
    }
    if (this.#stopping) return done({ failure: `${CHECKPOINT_EXCEPTION}: The job is already being stopped.` });
    const isSavepoint = request.directory !== undefined;
    const trouble = this.#misbehaviour[isSavepoint ? 'savepoints' : 'checkpoints'];
    const attempt = this.checkpoints.begin(isSavepoint, wallTime(this.host.clock));
    this.#stopping = request.thenEnd !== undefined;

    const settle = () => {
      cancelTimer?.();
      this.#pending.delete(abort);
      if (request.thenEnd) this.#stopping = false;
    };
    const abort = (why: string) => {
      settle();
      this.checkpoints.fail(attempt, why);
      done({ failure: `${CHECKPOINT_EXCEPTION}: ${why}` });
    };
    const finish = () => {
      if (trouble === 'hang') return abort('Checkpoint expired before completing.');
      if (trouble === 'fail')
        return abort('An Exception occurred while triggering the checkpoint. IO-problem detected.');
      if (!this.#write(attempt, request)) return abort('Failure to finalize checkpoint.');
      settle();
      done(this.#afterSnapshot(attempt, request, trouble === 'fail-after-writing'));
    };
    const waitMs =
      trouble === 'hang' ? (this.settings.milliseconds('execution.checkpointing.timeout') ?? 600_000) : durationMs;
    const cancelTimer = waitMs > 0 ? this.#timers.after(waitMs, finish) : undefined;
    this.#pending.add(abort);
    if (!cancelTimer) finish();
  }

  #write(attempt: Attempt, { directory, thenEnd }: SnapshotRequest): boolean {
    const { clock, world } = this.host;
    const now = clock.now();
    const count = this.#resumed.count + now - this.#resumed.at;
    if (directory !== undefined) {
      const name = `savepoint-${this.id.slice(0, 6)}-${world.registry.random.hex(12)}`;
      this.checkpoints.completeSavepoint(attempt, count, now, `${directory.replace(/\/$/, '')}/${name}`);
    } else if (!this.checkpoints.completeCheckpoint(attempt, count, now)) return false;
    // A savepoint commits nothing to the sinks unless the job ends with it.
    if (directory === undefined || thenEnd) world.journal.commit(this.run, count);
    return true;
  }

  #afterSnapshot(attempt: Attempt, { thenEnd }: SnapshotRequest, failsToStop: boolean): SnapshotResult {
    if (thenEnd && failsToStop) {
      const failure =
        'org.apache.flink.runtime.scheduler.stopwithsavepoint.StopWithSavepointStoppingException: A savepoint has been ' +
        `created at: ${attempt.snapshot?.path}, but the corresponding job ${this.id} failed during stopping.`;
      this.end('FAILED', failure);
      return { failure };
    }
    if (thenEnd) this.end(thenEnd);
    return { attempt };
  }

  get #misbehaviour() {
    return this.host.world.misbehaviourOf(this.run);
  }

  get #intervalMs(): number {
    return this.settings.milliseconds('execution.checkpointing.interval') ?? 0;
  }

  #awaitSlots(): void {
    this.#tasks = 'waiting';
    this.checkpoints.noteRestore(wallTime(this.host.clock));
    this.#enter(this.isAdaptive ? 'CREATED' : 'RUNNING');
    this.host.rebalance();
  }

  #restart(delayMs: number): void {
    this.stopTasks();
    this.restarts++;
    this.#enter('RESTARTING');
    this.#timers.after(delayMs, () => this.#awaitSlots());
  }

  #process(): void {
    const at = this.host.clock.now();
    this.#tasks = 'processing';
    this.#resumed = { count: this.checkpoints.newest?.count ?? 0, at };
    this.host.world.journal.startProcessing(this.run, at);
    const intervalMs = this.#intervalMs;
    const tick = () => {
      this.#timers.after(intervalMs, tick);
      if (this.#pending.size === 0) this.takeSnapshot({}, 0, () => undefined);
    };
    if (intervalMs > 0) this.#timers.after(intervalMs, tick);
    this.reconsider();
  }

  #noteException(stacktrace: string): void {
    this.exceptions.unshift({ stacktrace, timestamp: wallTime(this.host.clock) });
    this.exceptions.splice(16);
  }

  #enter(state: Job['state']): void {
    if (state !== this.state) this.modifiedAt = wallTime(this.host.clock);
    this.state = state;
  }
}
