import { setMaxListeners } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import { keyOf, type KubeObject } from '../api/kubernetes.js';
import { hasStatus, type KubeClient, type WatchEvent } from './client.js';
import { DeadlineError, sleep } from './clock.js';
import { describeError } from './errors.js';
import type { Kind } from './kinds.js';
import type { Logger } from './logger.js';

export interface WatchCacheOptions<T extends KubeObject> {
  kube: KubeClient;
  kind: Kind<T>;
  logger: Logger;
  labelSelector?: string;
  /** Reduces an object to what is needed of it, before it is kept. */
  slim?: (object: T) => T;
  /** Groups objects for `group`. */
  groupBy?: (object: T) => string | undefined;
  /** Its user can do without it. Where listing or watching is forbidden it covers nothing, and seldom tries again. */
  isOptional?: boolean;
}

/** `before` is absent for an object that is new to the cache, and `after` for one that has left it. */
export type ChangeListener<T> = (before: T | undefined, after: T | undefined) => void;

interface Feed {
  stop: AbortController;
  done: Promise<void>;
  listed: boolean;
}

const ALL_NAMESPACES = '';
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 15_000;
/** An absent CRD is an ordinary state, and its return should be noticed soon. */
const ABSENT_RETRY_MS = 2000;
const FORBIDDEN_RETRY_MS = 5 * 60_000;

/**
 * The objects of one kind, kept current by list and watch. It may lag, so absence from it proves nothing.
 * A list that fails part-way removes nothing.
 */
export class WatchCache<T extends KubeObject> {
  readonly #options: WatchCacheOptions<T>;
  readonly #objects = new Map<string, T>();
  readonly #groups = new Map<string, T[]>();
  /** Keys whose entry came from a reply, and so may be newer than the watch. */
  readonly #ahead = new Set<string>();
  readonly #feeds = new Map<string, Feed>();
  readonly #listeners = new Set<ChangeListener<T>>();
  readonly #coverListeners = new Set<() => void>();

  constructor(options: WatchCacheOptions<T>) {
    this.#options = options;
  }

  /** Whether every watched namespace has been listed once. */
  get filled(): boolean {
    return [...this.#feeds.values()].every((feed) => feed.listed);
  }

  /** Whether this namespace has been listed once. */
  covers(namespace: string): boolean {
    return (this.#feeds.get(ALL_NAMESPACES) ?? this.#feeds.get(namespace))?.listed ?? false;
  }

  get(key: string): T | undefined {
    return this.#objects.get(key);
  }

  group(name: string): readonly T[] {
    return this.#groups.get(name) ?? [];
  }

  values(): IterableIterator<T> {
    return this.#objects.values();
  }

  onChange(listener: ChangeListener<T>): void {
    this.#listeners.add(listener);
  }

  /** Calls back whenever it has come to cover more namespaces. */
  onCovered(listener: () => void): void {
    this.#coverListeners.add(listener);
  }

  /** Takes in the server's reply about a cached object, so that the next reader need not wait for the watch. */
  absorb(object: T): void {
    const key = keyOf(object.metadata);
    const cached = this.#objects.get(key);
    if (cached?.metadata.uid !== object.metadata.uid || !cached || versionOf(cached) >= versionOf(object)) return;
    // With other labels it may have left the selection, and only the watch can tell.
    if (this.#options.labelSelector && !isDeepStrictEqual(cached.metadata.labels, object.metadata.labels)) return;
    this.#put(key, object);
    this.#ahead.add(key);
  }

  /** Sets the namespaces to watch; `undefined` means all of them. */
  watch(namespaces: readonly string[] | undefined): void {
    const wanted = new Set(namespaces ?? [ALL_NAMESPACES]);
    for (const [namespace, feed] of this.#feeds) {
      if (wanted.has(namespace)) continue;
      feed.stop.abort();
      this.#feeds.delete(namespace);
    }
    if (namespaces) this.#removeWhere((object) => !wanted.has(object.metadata.namespace ?? ''));
    for (const namespace of wanted) {
      if (this.#feeds.has(namespace)) continue;
      const feed: Feed = { stop: new AbortController(), done: Promise.resolve(), listed: false };
      setMaxListeners(0, feed.stop.signal);
      this.#feeds.set(namespace, feed);
      feed.done = this.#follow(namespace, feed);
    }
  }

  async stop(): Promise<void> {
    const feeds = [...this.#feeds.values()];
    for (const feed of feeds) feed.stop.abort();
    await Promise.all(feeds.map((feed) => feed.done));
  }

  async #follow(namespace: string, feed: Feed): Promise<void> {
    const { kind, labelSelector, logger, isOptional } = this.#options;
    const { signal } = feed.stop;
    const kube = this.#options.kube.withSignal(signal);
    let version: string | undefined;
    let retryMs = FIRST_RETRY_MS;
    let absent = false;
    let wasForbidden = false;
    // Most servers send a bookmark each minute, and their watches need no renewing. After a watch that brought nothing,
    // only one that the server must end in time can tell a quiet connection from a dead one.
    let hasHeard = true;
    const onEvent = (event: WatchEvent<T>) => {
      version = event.object.metadata.resourceVersion;
      retryMs = FIRST_RETRY_MS;
      hasHeard = true;
      if (!signal.aborted) this.#apply(event);
    };
    while (!signal.aborted) {
      const began = kube.clock.now();
      try {
        version ??= await this.#list(kube, namespace);
        this.#markListed(feed);
        absent = false;
        const isOpenEnded = hasHeard;
        hasHeard = false;
        await kube
          .watch(kind, { namespace, labelSelector }, version, onEvent, { isOpenEnded })
          .catch((error: unknown) => {
            if (!isOpenEnded || !(error instanceof DeadlineError)) throw error;
          });
      } catch (error) {
        if (signal.aborted) return;
        if (isOptional && hasStatus(error, 403)) {
          const fields = { kind: kind.kind, labelSelector, error: describeError(error) };
          if (!wasForbidden) logger.warn('Watch is forbidden; going on without it', fields);
          wasForbidden = true;
          // A list that no watch follows would vouch for its objects for ever.
          feed.listed = false;
          version = undefined;
          await sleep(kube.clock, FORBIDDEN_RETRY_MS, signal).catch(() => undefined);
          continue;
        }
        if (hasStatus(error, 404) && version === undefined) {
          if (!absent) logger.info('Waiting for the CRD to be installed', { kind: kind.kind });
          absent = true;
          this.#markListed(feed);
          this.#removeWhere((object) => isIn(namespace, object));
        } else if (!hasStatus(error, 404, 410)) {
          logger.warn('Watch failed; retrying', { kind: kind.kind, error: describeError(error) });
        }
        // A broken connection can resume where it was. A refusal may be about that very version.
        if (hasStatus(error, 400, 404, 410, 500, 504)) version = undefined;
      }
      if (kube.clock.now() - began > LAST_RETRY_MS) {
        // Until the next watch begins, an edit goes unseen.
        retryMs = FIRST_RETRY_MS;
        continue;
      }
      // Also after a clean end, or a server that closes every watch at once would make this spin.
      await sleep(kube.clock, absent ? Math.min(retryMs, ABSENT_RETRY_MS) : retryMs, signal).catch(() => undefined);
      retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
    }
  }

  #markListed(feed: Feed): void {
    if (feed.listed) return;
    feed.listed = true;
    for (const listener of this.#coverListeners) listener();
  }

  async #list(kube: KubeClient, namespace: string): Promise<string> {
    const { kind, labelSelector } = this.#options;
    const listed = new Set<string>();
    let version = '';
    for await (const page of kube.pages(kind, { namespace, labelSelector })) {
      kube.signal?.throwIfAborted();
      version = page.metadata.resourceVersion;
      for (const object of page.items) {
        const key = keyOf(object.metadata);
        listed.add(key);
        this.#ahead.delete(key);
        if (this.#objects.get(key)?.metadata.resourceVersion !== object.metadata.resourceVersion)
          this.#put(key, object);
      }
    }
    this.#removeWhere((object) => isIn(namespace, object) && !listed.has(keyOf(object.metadata)));
    return version;
  }

  #apply({ type, object }: WatchEvent<T>): void {
    if (type === 'BOOKMARK') return;
    const key = keyOf(object.metadata);
    const cached = this.#objects.get(key);
    if (cached && this.#ahead.has(key) && versionOf(object) < versionOf(cached)) return;
    this.#ahead.delete(key);
    this.#put(key, type === 'DELETED' ? undefined : object);
  }

  #removeWhere(isGone: (object: T) => boolean): void {
    for (const [key, object] of this.#objects) if (isGone(object)) this.#put(key, undefined);
  }

  #put(key: string, received: T | undefined): void {
    const { slim, groupBy, logger, kind } = this.#options;
    delete received?.metadata.managedFields;
    const before = this.#objects.get(key);
    const after = received && slim ? slim(received) : received;
    if (after) this.#objects.set(key, after);
    else if (this.#objects.delete(key)) this.#ahead.delete(key);
    else return;

    const left = before && groupBy?.(before);
    if (left) {
      const others = this.group(left).filter((member) => member !== before);
      if (others.length > 0) this.#groups.set(left, others);
      else this.#groups.delete(left);
    }
    const joined = after && groupBy?.(after);
    if (joined) this.#groups.set(joined, [...this.group(joined), after]);

    for (const listener of this.#listeners) {
      try {
        listener(before, after);
      } catch (error) {
        logger.error('A change could not be handled', { kind: kind.kind, resource: key, error: describeError(error) });
      }
    }
  }
}

const versionOf = (object: KubeObject): number => Number(object.metadata.resourceVersion);

const isIn = (namespace: string, object: KubeObject): boolean =>
  namespace === ALL_NAMESPACES || object.metadata.namespace === namespace;
