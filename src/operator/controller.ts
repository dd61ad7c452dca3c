import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { LifecycleState } from '../api/job.js';
import { keyOf, type KubeObject } from '../api/kubernetes.js';
import type { Options } from '../api/options.js';
import { isCanary } from '../flink/names.js';
import type { KubeClient } from '../kube/client.js';
import { DeletionTimeoutError } from '../kube/delete-blocking.js';
import type { Logger } from '../kube/logger.js';
import type { WatchCache } from '../kube/watch-cache.js';
import { OutdatedError, type Reconciler } from '../reconciler/reconciler.js';
import { WorkQueue, type Priority } from './work-queue.js';

export type Resource = KubeObject & { status?: { observedGeneration?: number; lifecycleState?: LifecycleState } };

export interface PassReport {
  kind: string;
  waitedMs: number;
  tookMs: number;
  error?: unknown;
}

export interface ControllerOptions<T extends Resource> {
  reconciler: Reconciler<T>;
  cache: WatchCache<T>;
  /** The cache that passes read. Until it covers a namespace, each pass there has to ask the API server. */
  dependents?: Pick<WatchCache<KubeObject>, 'covers' | 'onCovered'>;
  /** Its signal ends every pass. */
  kube: KubeClient;
  logger: Logger;
  options(): Options;
  onPass?: (report: PassReport) => void;
}

/** A pass that asks to run again this soon is following something in motion. */
const IN_MOTION_MS = 2000;
/** How long a resource at rest waits for the cache of its dependents, which may never fill. */
const CACHE_PATIENCE_MS = 120_000;
/** More passes than this at once are a burst. */
const BURST = 8;

/** The loop for one kind: the one place that logs a failed pass and decides when the next one runs. */
export class Controller<T extends Resource> {
  readonly queue: WorkQueue;
  readonly #options: ControllerOptions<T>;
  readonly #failing = new Map<string, { count: number; awaitsRemoval: boolean }>();
  readonly #running = new Map<string, { superseded: AbortController; wake?: 'changed' | 'removed' }>();
  /** Resources at rest whose first pass waits for the cache of their dependents. */
  readonly #deferred = new Set<string>();

  constructor(options: ControllerOptions<T>) {
    const { kube, cache } = options;
    const parallelism = options.options()['reconcile.parallelism'];
    this.#options = options;
    this.queue = new WorkQueue({
      clock: kube.clock,
      parallelism: parallelism > 0 ? parallelism : Infinity,
      work: (key, waitedMs) => this.#work(key, waitedMs),
    });
    kube.signal?.addEventListener('abort', () => this.#running.forEach(({ superseded }) => superseded.abort()));
    cache.onChange((before, after) => this.#onResource(before, after));
    options.dependents?.onCovered(() => this.#admitDeferred());
    for (const resource of cache.values()) this.#onResource(undefined, resource);
  }

  /** Something that a resource depends on has changed or gone. */
  wake(key: string, removed = false): void {
    // The cache reports every object of its first list as a change.
    if (this.#deferred.has(key) && !removed && !this.#isCovered(key)) return;
    const running = this.#running.get(key);
    if (running) {
      if (running.wake !== 'removed') running.wake = removed ? 'removed' : 'changed';
      return;
    }
    // A failing pass changes objects too, and must not wake itself out of its back-off.
    const failing = this.#failing.get(key);
    if (this.#options.cache.get(key) && (!failing || (removed && failing.awaitsRemoval))) this.queue.add(key, 'urgent');
  }

  #onResource(before: T | undefined, after: T | undefined): void {
    const key = keyOf((after ?? before)!.metadata);
    if (before && before.metadata.uid !== after?.metadata.uid) this.#options.reconciler.forget(before);
    if (before && after && !isEdited(before, after)) return;
    this.#failing.delete(key);
    this.#deferred.delete(key);
    this.#running.get(key)?.superseded.abort();
    if (!after) return this.queue.remove(key);
    const isKnown = after.status?.observedGeneration === after.metadata.generation && !after.metadata.deletionTimestamp;
    if (before || !isKnown) return this.queue.add(key, 'urgent');
    if (after.status?.lifecycleState !== 'STABLE' || this.#isCovered(key)) return this.queue.add(key, 'routine');
    this.#deferred.add(key);
    this.queue.addAfter(key, CACHE_PATIENCE_MS, 'routine');
  }

  #isCovered(key: string): boolean {
    const { cache, dependents } = this.#options;
    return dependents?.covers(cache.get(key)?.metadata.namespace ?? '') ?? true;
  }

  #admitDeferred(): void {
    for (const key of this.#deferred) if (this.#isCovered(key)) this.queue.add(key, 'routine');
  }

  async #work(key: string, waitedMs: number): Promise<void> {
    const { reconciler, cache, kube, onPass } = this.#options;
    const resource = cache.get(key);
    this.#deferred.delete(key);
    if (!resource || isCanary(resource)) return;
    const began = kube.clock.now();
    const running: { superseded: AbortController; wake?: 'changed' | 'removed' } = {
      superseded: new AbortController(),
    };
    this.#running.set(key, running);
    let failure: unknown;
    try {
      const { requeueAfterMs } = await reconciler.reconcile(resource, {
        signal: kube.signal,
        superseded: running.superseded.signal,
      });
      this.#failing.delete(key);
      if (requeueAfterMs !== undefined) this.#comeBack(key, requeueAfterMs);
    } catch (error) {
      if (kube.signal?.aborted) return;
      failure = error instanceof OutdatedError ? await this.#catchUp(key, resource) : error;
      if (failure !== undefined) await this.#fail(key, resource, failure);
    } finally {
      this.#running.delete(key);
      if (cache.get(key)?.metadata.uid !== resource.metadata.uid) reconciler.forget(resource);
    }
    onPass?.({ kind: reconciler.kind.kind, waitedMs, tookMs: kube.clock.now() - began, error: failure });
    if (running.wake) this.wake(key, running.wake === 'removed');
  }

  /** Checks that came in a burst, as after a start, would stay one. Each moves to a moment of its own in the interval. */
  #comeBack(key: string, delayMs: number): void {
    if (delayMs <= IN_MOTION_MS) return this.#requeue(key, delayMs, 'urgent');
    const isBurst = this.#running.size > BURST;
    const earlierMs = isBurst ? (this.#options.kube.clock.now() + hashOf(key)) % delayMs : 0;
    this.#requeue(key, delayMs - earlierMs, 'routine');
  }

  #requeue(key: string, delayMs: number, priority: Priority): void {
    if (this.#options.cache.get(key)) this.queue.addAfter(key, delayMs, priority);
  }

  /** Fetches the newer resource rather than wait for a watch that may lag. Gives the error, if that fails. */
  async #catchUp(key: string, { metadata }: T): Promise<unknown> {
    const { kube, cache, reconciler } = this.#options;
    try {
      const current = await kube.get(reconciler.kind, metadata);
      if (current) cache.absorb(current);
      const isNewer = cache.get(key)?.metadata.resourceVersion !== metadata.resourceVersion;
      this.#requeue(key, isNewer ? 0 : IN_MOTION_MS, 'urgent');
      return undefined;
    } catch (error) {
      return error;
    }
  }

  async #fail(key: string, resource: T, error: unknown): Promise<void> {
    const { reconciler, cache, kube, logger } = this.#options;
    const options = this.#options.options();
    const latest = cache.get(key);
    if (latest?.metadata.uid !== resource.metadata.uid || !latest || kube.signal?.aborted) return;
    const count = (this.#failing.get(key)?.count ?? 0) + 1;
    this.#failing.set(key, { count, awaitsRemoval: error instanceof DeletionTimeoutError });
    const growth = options['retry.interval.multiplier'] ** (count - 1);
    const retryInMs = Math.round(Math.min(options['retry.max.interval'], options['retry.initial.interval'] * growth));
    const cause = await reconciler
      .recordFailure(latest, error, { signal: kube.signal })
      .catch(() => 'its cause could not be recorded');
    logger.error(`Reconcile failed: ${cause}`, { resource: key, kind: reconciler.kind.kind, retryInMs });
    this.#requeue(key, retryInMs, 'urgent');
  }
}

const hashOf = (key: string): number => createHash('sha256').update(key).digest().readUInt32BE();

/** Not a change of status alone, which is mostly the operator's own writing coming back. */
function isEdited({ metadata: before, status: had }: Resource, { metadata: after, status: has }: Resource): boolean {
  return (
    // No operator takes these back: the status was wiped, or an older one put in its place.
    (!!had?.lifecycleState && !has?.lifecycleState) ||
    (has?.observedGeneration ?? Infinity) < (had?.observedGeneration ?? 0) ||
    before.uid !== after.uid ||
    before.generation !== after.generation ||
    before.deletionTimestamp !== after.deletionTimestamp ||
    !isDeepStrictEqual(before.labels, after.labels)
  );
}
