import { flinkStateSnapshots } from '../../src/flink/kinds.js';
import type { Snapshot } from '../../src/testing/flink/state-store.js';
import type { ApiRequest } from '../../src/testing/server/requests.js';
import { isLive, type JobStory } from './job-story.js';
import { HISTORY_LENGTH, PERIOD_MS } from './manifests.js';
import { isServed, type Subject } from './resource.js';
import type { World } from './world.js';

export const BY_HAND = 's3://lake/by-hand';

const isByHand = ({ metadata }) => metadata.name.includes('-by-hand-');

/** Judges the snapshots of one job by what is written to storage and deleted from it. */
export class SnapshotOracle implements Subject {
  readonly name: string;

  readonly #world: World;
  readonly #began: number;
  /** Each FlinkStateSnapshot of the user's has a directory of its own. These have been written to, by which run. */
  readonly #written = new Set<string>();
  #takenUnasked = 0;
  /** Triggers that were repeated to a JobManager that has taken the job and its id over from the one that knew them. */
  #strayTriggers = 0;
  /** The time of the last periodic savepoint goes with a status, so the next is due at once. */
  #lostStatuses = 0;
  #troubledAt = -Infinity;
  #hasBeenGone = false;

  constructor(private readonly job: JobStory) {
    const { world } = job.resource;
    this.name = `the snapshots of ${job.name}`;
    this.#world = world;
    this.#began = world.now;
    const isOurs = ({ jobId, isSavepoint }: Snapshot) => isSavepoint && job.runs.some((run) => run.jobId === jobId);
    // Only after the write does Flink's record tell whether the job stopped with it.
    world.storage.onPut.push((snapshot) => isOurs(snapshot) && queueMicrotask(() => this.#onSavepoint(snapshot)));
    world.storage.onDelete.push((snapshot) => isOurs(snapshot) && this.#onDisposal(snapshot));
    const askedOf = new Map<string, unknown>();
    const onTrigger = ({ proxyPath, body }: ApiRequest) => {
      const run = job.runs.at(-1);
      if (!run || !proxyPath?.endsWith(`${run.jobId}/savepoints`)) return;
      const request = JSON.stringify(body);
      if (askedOf.has(request) && askedOf.get(request) !== run && !run.restartedByFlink) this.#strayTriggers++;
      askedOf.set(request, run);
    };
    world.onRequest.push(onTrigger);
    world.onLateRequest.push(onTrigger);
    job.resource.onRecordsLost.push(() => this.#lostStatuses++);
    job.resource.onChange(({ event, before }) => {
      const wasReady = before?.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
      if (!wasReady || job.resource.says.state !== 'Ready') this.#troubledAt = world.now;
      if (event === 'DELETED') this.#hasBeenGone = true;
    });
    world.api.onChange(flinkStateSnapshots, (change) => {
      if (change.object.spec.jobReference.name === job.name) this.#onChange(change);
    });
  }

  get resources() {
    if (!isServed(this.#world, flinkStateSnapshots)) return [];
    return this.#world.api.list(flinkStateSnapshots).filter(({ spec }) => spec.jobReference.name === this.job.name);
  }

  judge() {
    const { says, object, wish } = this.job.resource;
    const { resources } = this;
    const wrong = resources.map((resource) => this.#faultOf(resource)).find(Boolean);
    if (wrong) return { wrong };
    if (says.state === 'Ready') {
      const { savepointInfo } = object.status.jobStatus;
      const automatic = resources.filter((one) => !isByHand(one) && !one.metadata.name.includes('-manual-'));
      const kept = automatic.filter(
        ({ metadata, status }) => status?.state === 'COMPLETED' && !metadata.deletionTimestamp,
      );
      // Beyond the limit there may be the one that the job started from, and the one that has just been taken.
      if (Math.max(kept.length, savepointInfo?.savepointHistory?.length ?? 0) > HISTORY_LENGTH + 2)
        return { wrong: 'are not cleaned up' };
      const { spec } = JSON.parse(object.status.reconciliationStatus.lastReconciledSpec);
      if (wish.savepointNonce && spec.job.savepointTriggerNonce !== wish.savepointNonce)
        return { wrong: 'lack the one that a nonce asked for' };
    }
    const states = resources
      .filter(isByHand)
      .map(({ metadata, status }) => (metadata.deletionTimestamp ? 'held' : status.state));
    return { rest: `FlinkStateSnapshot ${states.at(-1) ?? 'none by hand'}` };
  }

  #faultOf({ metadata, spec, status = {} }): string | undefined {
    const { resource } = this.job;
    const { name, creationTimestamp, deletionTimestamp } = metadata;
    const { state, path, error } = status;
    // Periodic ones come and go without end, so they are given time.
    const age = this.#world.now - Date.parse(deletionTimestamp ?? creationTimestamp);
    if (name.includes('-periodic-') && age < 2 * PERIOD_MS) return undefined;
    if (deletionTimestamp) {
      const mustWait = resource.says.state !== 'Ready' || (path && (this.#isNeeded(path) || this.#maySeemNeeded(path)));
      return error && mustWait ? undefined : `include ${name}, whose deletion does not end: ${error}`;
    }
    if (state === 'COMPLETED') {
      return spec.savepoint && !this.#world.storage.get(path) && !spec.savepoint.alreadyExists
        ? `include ${name}, whose files are gone`
        : undefined;
    }
    // A JobManager whose HA metadata was deleted under it completes no more checkpoints.
    if (spec.checkpoint && /Failure to finalize/.test(error) && this.job.mishaps.has('traceless')) return undefined;
    if (/savepoints\.dir\] is not set/.test(error) && resource.says.reason === 'ValidationError') return undefined;
    return state === 'ABANDONED' ? undefined : `include ${name}, which stays ${state}: ${error}`;
  }

  /** Whether the job may yet have to read a savepoint, which is so while it has no newer state. */
  #isNeeded(path: string): boolean {
    const { resource, runs, ground, asks } = this.job;
    const last = runs.findLast(({ intervals }) => intervals.length > 0);
    const snapshot = this.#world.storage.get(path);
    if (last?.restoredFrom === path && isLive(last) && ground.reruns?.()) return true;
    const isAbout = resource.object || resource.wasForced;
    if (!isAbout || !last || asks.mayDiscardState || snapshot?.count !== last.committedCount) return false;
    // A job that was cancelled may resume from a savepoint that is ahead of all that it committed.
    const isAhead = ({ jobId, count }: Snapshot) => jobId === last.jobId && count > snapshot.count;
    if (last.outcome === 'CANCELED' && this.#world.storage.list('s3://lake').some(isAhead)) return false;
    return last.restoredFrom === path || (snapshot.jobId === last.jobId && last.outcome === 'FINISHED');
  }

  /** Nothing newer has been committed, or it was the last state of a finished job that Flink has run again since. */
  #maySeemNeeded(path: string): boolean {
    const [before, last] = [this.job.runs.at(-2), this.job.runs.at(-1)];
    const { count, jobId, at } = this.#world.storage.get(path) ?? {};
    const isRerun = last.restartedByFlink && before?.outcome === 'FINISHED' && at <= before.intervals.at(-1).to;
    return jobId === last.jobId && (count >= last.committedCount || isRerun);
  }

  #onSavepoint({ path, count, jobId }: Snapshot): void {
    const { runs, resource } = this.job;
    const index = runs.findLastIndex((run) => run.jobId === jobId);
    if (runs[index].outcome && runs[index].committedCount === count) return;
    this.#world.note(`  Flink: ${this.job.name} writes ${path}`);
    // A JobManager that is lost takes along what it knew of a trigger, so its successor may be asked again.
    if (path.startsWith(BY_HAND)) {
      const key = `${path.replace(/[^/]+$/, '')} ${index}`;
      if (this.#written.has(key)) this.#world.fail('fired twice', `${path} is the second savepoint of one request`);
      this.#written.add(key);
      return;
    }
    const periods = resource.wish.snapshots.periodic
      ? Math.ceil((this.#world.now - this.#began) / PERIOD_MS) + this.#lostStatuses
      : 0;
    // A backup's status may be from before its nonce was acted on.
    const repeats =
      resource.oldStatuses + this.#strayTriggers + runs.filter(({ restartedByFlink }) => restartedByFlink).length;
    // A nonce that is removed and put back asks for nothing.
    const nonces = resource.past.map(({ savepointNonce }) => savepointNonce).filter(Boolean);
    const due = nonces.filter((nonce, at) => nonce !== nonces[at - 1]).length + periods + repeats;
    if (++this.#takenUnasked > due)
      this.#world.fail('fired twice', `${this.#takenUnasked} savepoints were taken for ${due} triggers`);
  }

  #onDisposal({ path }: Snapshot): void {
    this.#world.note(`  Flink: disposes of ${path}`);
    if (this.#isNeeded(path)) this.#world.fail('disposed of needed state', `${this.job.name} may have to read ${path}`);
  }

  #onChange({ event, object: { metadata, status = {} }, before }): void {
    const world = this.#world;
    const { name, deletionTimestamp } = metadata;
    const { state, path, error } = status;
    if (event === 'DELETED' || (state !== before?.status?.state && (world.verbose || state !== 'IN_PROGRESS'))) {
      world.note(`  ${name} is ${event === 'DELETED' ? 'gone' : state}${error ? `: ${error.slice(0, 120)}` : ''}`);
    }
    if (state === 'ABANDONED' && before?.status?.state !== state && !deletionTimestamp) {
      const wasWell = this.#troubledAt < Date.parse(metadata.creationTimestamp);
      if (wasWell && this.job.resource.says.state === 'Ready') world.fail('needless abandonment', `${name}: ${error}`);
    }
    // Only a JobManager can delete files, and the loss of a CRD is no wish to lose them.
    const mayStay = this.#hasBeenGone || world.deletedCrds.has(flinkStateSnapshots) || !deletionTimestamp;
    if (
      event === 'DELETED' &&
      state === 'COMPLETED' &&
      !mayStay &&
      /savepoint-/.test(path) &&
      world.storage.get(path)
    ) {
      if (!this.resources.some((other) => other.status?.path === path))
        world.fail('files left', `${name} went, and left ${path}`);
    }
  }
}
