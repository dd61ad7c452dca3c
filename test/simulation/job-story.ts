import { configMaps } from '../../src/kube/kinds.js';
import type { Run } from '../../src/testing/flink/journal.js';
import { Asks, startsAlike } from './asks.js';
import { areDurable, argsOf, isInPod, type Directories, type JobWish } from './manifests.js';
import { ROUTINE_MS } from './operators.js';
import type { Loss, Resource } from './resource.js';

/**
 * What was done to a job from outside. `traceless` is the loss of the only thing that knew its newest state:
 * its HA metadata, or a JobManager whose knowledge was not in any.
 */
export type Mishap = 'disturbed' | 'traceless';

/** What the judges need to know of the cluster that a job runs on. */
export interface Ground {
  /** Whether the run's JobManager could count on HA metadata. */
  hasHa(): boolean;
  /** The directories that the job gets, given its wish. Several, while its cluster may run any of several specs. */
  directories(wish): (Directories | undefined)[];
  /** The image that the job should run on, given its wish. */
  image?(wish): string;
  /** The objects that a deletion should have removed. */
  leftovers?(): string[];
  /** Whether the job has to wait for a cluster that its user keeps down. */
  isDown?(): boolean;
  /** Whether the only spec of its cluster that the operator still knows is invalid. */
  isInvalid?(): boolean;
  /** Whether the removal of the job's own cluster has begun. */
  isLeaving?(): boolean;
  /** Whether a JobManager that restarts would run the job again from where it began. */
  reruns?(): boolean;
  /** Whether the job was handed to a running cluster, so that no Deployment tells what it was started with. */
  wasSubmitted(): boolean;
}

/** The operator learns of a job's end in its next routine pass, and then needs a moment to act. */
const NOTICE_MS = ROUTINE_MS + 1000;

export const isLive = (run?: Run) => !!run && !run.outcome;

/** All that the judges know of one job: what its user asked for, what the faults did, and Flink's record. */
export class JobStory {
  readonly name: string;
  readonly asks = new Asks();
  /** How many runs the operator may start: one for each thing that called for a start. */
  causes = 0;
  /** The edits that called for a start, since the one that the job was last seen to run. */
  askedAt: number[];
  /** Runs that were ended for good from outside, and when. */
  readonly ended = new WeakMap<Run, number>();
  /** Runs whose JobManager was lost, without HA, or on its way out, before the operator could have seen them end. */
  readonly lostUnseen = new WeakSet<Run>();
  readonly openedAt = new WeakMap<Run, number>();
  readonly mishaps = new Map<Mishap, number>();
  /** The operator has lost its status since the job was last seen to run. */
  forgot = false;
  /** It came from a backup, finalizer and all, before it had any state. Nothing tells that from a lost past. */
  seemsToHavePast = false;
  /** The savepoint that HA metadata named by its id alone, and that was taken for a checkpoint of that id. */
  mistaken: string | undefined;
  /** All that is left of it is the status in a backup, which its next start has to go by. */
  hasOnlyBackup = false;
  /** At some time, nothing gave the job durable directories. */
  hasLackedDirectories = false;
  /** At some time, both its directories were inside its pods. */
  hasBeenInPod = false;
  /** The edits that were made with no durable directories, to a job that had state. */
  readonly bareEdits = new WeakSet<JobWish>();
  /** It has had checkpoints in durable storage, and its user has not given that up since. */
  hasHadState = false;

  /** The spec that was last seen to run has since become the stable one. */
  wasStable = false;

  #wasHealthy = false;
  #newSince = 0;
  #isGivenUp = false;
  /** The run that Flink was last told to cancel. */
  #cancelled: Run | undefined;
  /** By job id, the wishes that an operator with no record had to take such a job for. */
  readonly #takenFor = new Map<string, JobWish[]>();
  /** The job that an operator with no record has yet to find. */
  #unfound: string | undefined;

  constructor(
    readonly resource: Resource<JobWish>,
    readonly ground: Ground,
  ) {
    const { world, name } = resource;
    this.name = name;
    this.askedAt = [world.now];
    // A session cluster may still have directories that its defaults have lost. Nobody has asked for those.
    let hasDirectories = false;
    this.onOpen((run) => {
      this.openedAt.set(run, world.now);
      if (!run.restartedByFlink) hasDirectories = !this.lacksDirectories();
    });
    world.onDefaults.push(() => this.noteDirectories());
    world.storage.onPut.push(({ jobId, path, isSavepoint }) => {
      const isDurable = hasDirectories && path && !isSavepoint && !isInPod(path);
      if (isDurable && this.runs.at(-1)?.jobId === jobId) this.hasHadState = true;
    });
    world.onRequest.push(({ method, proxyPath }) => {
      const run = method === 'PATCH' && proxyPath && this.runs.at(-1);
      if (run && proxyPath.includes(run.jobId)) this.#cancelled = run;
    });
    world.onLateRequest.push(({ method, proxyPath }) => {
      // Nobody can take back a stop that is on its way, and a run that resumes through HA keeps its job id.
      if (method !== 'GET' && this.runs.at(-1) && proxyPath?.includes(this.runs.at(-1).jobId))
        this.befell('disturbed', 1);
    });
    resource.onChange(({ event, object, before }) => {
      if (event === 'DELETED') {
        this.#wasHealthy = false;
        // A run that began during an ordinary deletion is no past of the next resource's.
        if (this.#isGivenUp) this.#newSince = world.now;
        this.#isGivenUp = false;
      }
      const beginsToGo = object.metadata.deletionTimestamp && before && !before.metadata.deletionTimestamp;
      const isStateless = resource.wish.upgradeMode === 'stateless' || this.isStatelessByDefault;
      // Nothing is kept of a stateless job that still ran when its deletion began, even if it ends meanwhile.
      if (beginsToGo && isStateless && isLive(this.runs.at(-1))) this.askedAt.push(world.now);
      if (event !== 'ADDED') return;
      if (resource.wasForced && this.#hasLeftNoTrace) {
        if (!object.metadata.finalizers) this.#beginAnew();
        this.hasOnlyBackup = resource.cameWithStatus;
      }
      // A job that has outlived its resource needs no start.
      if (!resource.wasForced || !isLive(this.runs.at(-1))) this.causes++;
      // A stateless job inherits nothing, so it starts from the path that its manifest names.
      if (isStateless) this.asks.allowRewind(resource.wish.redeploy?.path);
    });
    resource.onRecordsLost.push((what) => this.#forget(what));
  }

  get runs(): Run[] {
    return this.resource.world.flink.runs(this.name);
  }

  get wasLeftAlone(): boolean {
    return this.#wasHealthy && this.mishaps.size === 0;
  }

  /** It names no mode, and has never had the directories that would make it keep its state. */
  get isStatelessByDefault(): boolean {
    return this.hasLackedDirectories && !this.hasHadState && this.asks.wishes.some(({ upgradeMode }) => !upgradeMode);
  }

  onOpen(listener: (run: Run) => void): void {
    this.resource.world.journal.onOpen.push((run) => run.resource === `default/${this.name}` && listener(run));
  }

  onStart(listener: (run: Run) => void): void {
    this.resource.world.journal.onStart.push((run) => run.resource === `default/${this.name}` && listener(run));
  }

  /** The user changes the spec, by `write` if not by applying it. */
  edit(changes: Partial<JobWish> = {}, write = () => this.resource.apply(changes)): void {
    const { wish: before, world } = this.resource;
    const wish = { ...before, ...changes };
    if (this.isStatelessByDefault) this.asks.owed.redeploy = undefined;
    // After a rollback, any edit is tried.
    const isRetry = /^ROLL/.test(this.resource.object?.status?.lifecycleState) || this.#isRolledBack;
    if (this.asks.add(before, wish, world.now) || isRetry) {
      this.causes++;
      this.askedAt.push(world.now);
    }
    if (this.hasHadState && this.lacksDirectories(wish)) this.bareEdits.add(wish);
    if (this.#unfound) this.#takeFor(wish);
    write();
    this.noteDirectories();
  }

  /** An ordinary deletion gives up the job's state. */
  delete(): void {
    const { resource } = this;
    if (!resource.canBeDeleted) return;
    this.#beginAnew();
    this.#isGivenUp = true;
    this.befell('disturbed');
    resource.delete();
  }

  befell(mishap: Mishap, causes = 0): void {
    this.mishaps.set(mishap, this.resource.world.now);
    this.causes += causes;
  }

  /** A JobManager that had no HA is lost, and with it what it knew of this run. */
  lostJobManager(run: Run): void {
    const { now, requestsFailUntil } = this.resource.world;
    if (now < Math.max(this.ended.get(run) ?? now, requestsFailUntil) + NOTICE_MS) this.lostUnseen.add(run);
  }

  lacksDirectories(wish = this.resource.wish): boolean {
    return !this.ground.directories(wish).every(areDurable);
  }

  noteDirectories(): void {
    this.hasLackedDirectories ||= this.lacksDirectories();
    this.hasBeenInPod ||= this.ground.directories(this.resource.wish).includes('in-pod');
  }

  /** The operator has written a status of its own. */
  wasFound(): void {
    if (this.resource.object.status.jobStatus?.jobId) this.#unfound = undefined;
  }

  /** All is well, so nothing from before this run excuses anything from now on. */
  wasHealthy(run: Run): void {
    this.asks.fulfilled(this.resource.wish);
    this.askedAt = [];
    this.mistaken = undefined;
    this.forgot = this.seemsToHavePast = false;
    this.#wasHealthy = true;
    this.wasStable = this.resource.object.status.lifecycleState === 'STABLE';
    for (const [mishap, at] of this.mishaps) if (at < this.openedAt.get(run)) this.mishaps.delete(mishap);
  }

  /** How a run differs from a wish. */
  differenceOf({ jobId, image, args, parallelism }: Run, wish = this.resource.wish): string | undefined {
    if (this.#takenFor.get(jobId)?.some((taken) => startsAlike(taken, wish))) return undefined;
    const runs = [image, ...args, parallelism].join(' ');
    const wished = [this.ground.image?.(wish) ?? image, ...argsOf(wish), wish.parallelism].join(' ');
    return runs === wished ? undefined : `but it runs ${runs} instead of ${wished}`;
  }

  get #isRolledBack(): boolean {
    return this.resource.object?.status?.reconciliationStatus?.state === 'ROLLED_BACK';
  }

  /** Its user has deleted its restore record and then forced it away, and Flink has nothing of it either. */
  get #hasLeftNoTrace(): boolean {
    const { world } = this.resource;
    if (!this.#unfound || isLive(this.runs.at(-1))) return false;
    // The operator reserves a restore record before it knows what to put there.
    const isTrace = ({ metadata: { name }, data }) =>
      name.includes(this.#unfound) ||
      (name === this.resource.restoreRecord && JSON.stringify(data ?? '').includes('jobId'));
    return !world.api.list(configMaps).some(isTrace);
  }

  #beginAnew(): void {
    const { wish, world } = this.resource;
    this.#newSince = world.now;
    this.asks.beginAnew(wish);
    this.askedAt.push(world.now);
  }

  #forget(what: Loss): void {
    const run = this.runs.at(-1);
    this.forgot = true;
    const hasPast = this.runs.some((one) => this.openedAt.get(one) >= this.#newSince && one.committedCount > 0);
    this.seemsToHavePast ||= what === 'backup' && !hasPast;
    if (what !== 'everything') return;
    this.asks.forgetNonces();
    if (!isLive(run) || run === this.#cancelled) this.befell('traceless');
    this.asks.owed = {};
    if (!run) return;
    this.#unfound = run.jobId;
    this.#takeFor(this.resource.wish);
  }

  #takeFor(wish: JobWish): void {
    // Neither Flink nor a Deployment tells which nonces a job was started with.
    this.asks.owed = {};
    if (!this.ground.wasSubmitted()) return;
    this.#takenFor.set(this.#unfound, [...(this.#takenFor.get(this.#unfound) ?? []), wish]);
  }
}
