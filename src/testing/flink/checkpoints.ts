import { allowsNonRestoredState, refusalOf, stateOf, type Operator, type OperatorState } from './graph.js';
import type { HaStore, Retained } from './ha-store.js';
import type { Settings } from './settings.js';
import { canonicalPath, type Snapshot, type StateStore } from './state-store.js';

/** One checkpoint or savepoint, as the REST API reports it. */
export interface Attempt {
  id: number;
  isSavepoint: boolean;
  triggeredAt: number;
  status: 'IN_PROGRESS' | 'COMPLETED' | 'FAILED';
  snapshot?: Snapshot;
  discarded?: boolean;
  failure?: string;
}

const HISTORY_LENGTH = 10;

const notFound = (path: string) =>
  `java.io.FileNotFoundException: Cannot find checkpoint or savepoint file/directory '${path}' on file system`;

/** Which snapshots one job has taken and keeps: in memory, in storage and in HA metadata. */
export class Checkpoints {
  /** Newest first. */
  readonly history: Attempt[] = [];
  readonly latest: { completed?: Attempt; savepoint?: Attempt; failed?: Attempt } = {};
  readonly counts = { restored: 0, total: 0, in_progress: 0, completed: 0, failed: 0 };
  restored: { snapshot: Snapshot; at: number } | undefined;
  #retained: Retained[] = [];
  #nextId = 1;
  #state: OperatorState[] = [];

  constructor(
    private readonly jobId: string,
    private readonly settings: Settings,
    private readonly storage: StateStore,
    private readonly ha: HaStore | undefined,
  ) {}

  /** What a failover goes back to. A savepoint that the job took while running on is not among them. */
  get newest(): Snapshot | undefined {
    return this.#retained.at(-1);
  }

  /** HA metadata wins, and then the savepoint path is not even opened. Gives the exception, if the restore fails. */
  recover(operators: Operator[], parallelism: number): { fromHa: boolean; failure?: string } {
    const { settings, ha, jobId } = this;
    this.#retained = ha?.checkpoints(jobId) ?? [];
    this.#nextId = ha?.nextCheckpointId(jobId) ?? 1;
    const fromHa = !!this.newest;
    const path = fromHa
      ? this.newest?.path
      : settings.text('execution.state-recovery.path', 'execution.savepoint.path');
    const stored = path ? this.storage.get(path) : undefined;
    if (path && !stored) return { fromHa, failure: notFound(path) };

    const { operators: state = [] } = this.newest ?? stored ?? {};
    const allowNonRestoredState = allowsNonRestoredState(settings);
    const refusal = refusalOf({ path, fromHa, state, operators, parallelism, allowNonRestoredState });
    if (refusal) return { fromHa, failure: `java.lang.IllegalStateException: ${refusal}` };
    this.#state = stateOf(operators, parallelism, state);

    if (!fromHa && stored) {
      const mode = settings.text('execution.state-recovery.claim-mode', 'execution.savepoint-restore-mode');
      this.#nextId = stored.id + 1;
      this.#retained = [{ ...stored, owned: mode?.toUpperCase() === 'CLAIM' }];
      ha?.point(jobId, this.#retained, this.#nextId);
    }
    // The counter goes on as long as any operator takes its state.
    const isDropped = state.length > 0 && !state.some(({ uid }) => operators.some((each) => each.uid === uid));
    if (isDropped) this.#retained = this.#retained.map((snapshot) => ({ ...snapshot, count: 0 }));
    return { fromHa };
  }

  noteRestore(at: number): void {
    if (!this.newest) return;
    this.restored = { snapshot: this.newest, at };
    this.counts.restored++;
  }

  begin(isSavepoint: boolean, triggeredAt: number): Attempt {
    const attempt: Attempt = { id: this.#nextId++, isSavepoint, triggeredAt, status: 'IN_PROGRESS' };
    this.history.unshift(attempt);
    this.history.splice(HISTORY_LENGTH);
    this.counts.total++;
    this.counts.in_progress++;
    return attempt;
  }

  fail(attempt: Attempt, failure: string): void {
    this.latest.failed = Object.assign(attempt, { status: 'FAILED', failure });
    this.counts.in_progress--;
    this.counts.failed++;
  }

  completeSavepoint(attempt: Attempt, count: number, at: number, path: string): void {
    const snapshot = { id: attempt.id, jobId: this.jobId, count, at, isSavepoint: true, path: canonicalPath(path) };
    this.latest.savepoint = this.#complete(attempt, { ...snapshot, operators: this.#state });
  }

  /** Subsumes the oldest that is retained. False when the checkpoint could not be entered in HA metadata. */
  completeCheckpoint(attempt: Attempt, count: number, at: number): boolean {
    const { settings, jobId } = this;
    const directory = settings.text(
      'execution.checkpointing.dir',
      'state.checkpoints.dir',
      'state.backend.fs.checkpointdir',
    );
    const path = directory && `${canonicalPath(directory)}/${jobId}/chk-${attempt.id}`;
    const snapshot = { id: attempt.id, jobId, count, at, isSavepoint: false, path, operators: this.#state };
    const retained = [...this.#retained, { ...snapshot, owned: true }];
    const keep = settings.number('execution.checkpointing.num-retained', 'state.checkpoints.num-retained') || 1;
    const subsumed = retained.splice(0, retained.length - keep);
    if (this.ha && !this.ha.point(jobId, retained, this.#nextId)) return false;
    this.#retained = retained;
    this.latest.completed = this.#complete(attempt, snapshot);
    this.#discard(subsumed);
    return true;
  }

  /** A finished job never keeps its checkpoints. */
  shutDown(outcome: 'FINISHED' | 'CANCELED' | 'FAILED'): void {
    const retention = this.settings.text('execution.checkpointing.externalized-checkpoint-retention')?.toUpperCase();
    const keptAfter = { RETAIN_ON_CANCELLATION: ['CANCELED', 'FAILED'], DELETE_ON_CANCELLATION: ['FAILED'] }[
      retention ?? ''
    ];
    if (!keptAfter?.includes(outcome)) this.#discard(this.#retained);
  }

  #complete(attempt: Attempt, snapshot: Snapshot): Attempt {
    this.storage.put(snapshot);
    this.counts.in_progress--;
    this.counts.completed++;
    return Object.assign(attempt, { status: 'COMPLETED', snapshot });
  }

  #discard(snapshots: Retained[]): void {
    for (const { id, path } of snapshots.filter(({ owned }) => owned)) {
      if (path) this.storage.delete(path);
      for (const attempt of [...this.history, this.latest.completed]) if (attempt?.id === id) attempt.discarded = true;
    }
  }
}
