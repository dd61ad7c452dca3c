import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import type { KubeObject, ObjectRef } from '../api/kubernetes.js';
import { parseJson } from '../api/text/json.js';
import { sleep, systemClock, withDeadline, type Clock } from './clock.js';
import { pathOf, pods, type Kind } from './kinds.js';
import { readBody, unlessAborted, type Transport } from './transport.js';

/** The API server answered, and said no. */
export class KubeApiError extends Error {
  override readonly name = 'KubeApiError';
  /** Such as `AlreadyExists` or `Conflict`. */
  readonly reason: string | undefined;
  /** The server's own words. */
  readonly detail: string;

  constructor(
    operation: string,
    readonly status: number,
    body: string,
  ) {
    const { reason, message = body.slice(0, 200).trim() } = readStatus(body);
    super(`${operation}: ${status} ${message}`);
    this.reason = reason;
    this.detail = message;
  }
}

function readStatus(body: string): { reason?: string; message?: string } {
  try {
    return { ...(JSON.parse(body) as object) };
  } catch {
    return {};
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): error is KubeApiError =>
  error instanceof KubeApiError && statuses.includes(error.status);

/** For `.catch`: turns the given answers into `undefined`, and lets every other failure through. */
export const tolerate =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!hasStatus(error, ...statuses)) throw error;
    return undefined;
  };

export interface Selection {
  /** Absent for all namespaces. */
  namespace?: string;
  labelSelector?: string;
  fieldSelector?: string;
}

export interface Page<T> {
  items: T[];
  metadata: { resourceVersion: string; continue?: string };
}

export type WatchEvent<T> = { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: T };

export type JsonPatch = { op: 'test' | 'add' | 'replace' | 'remove'; path: string; value?: unknown }[];

/** The statuses with which the API server, or its admission, refuses an object. */
export const REJECTIONS = [400, 403, 413, 422];

type Query = Record<string, string | number | undefined>;

type RequestOptions = { body?: unknown; query?: Query; contentType?: string };

export interface KubeClientOptions {
  clock?: Clock;
  /** Aborts every request of this client. */
  signal?: AbortSignal;
  /** The deadline of one request. */
  timeoutMs?: number;
  /** Lets a bounded number of requests be in flight. Watches and slow requests do not count. */
  limit?: <T>(request: () => Promise<T>) => Promise<T>;
}

/** A page is in memory three times over while it is read. */
const PAGE_SIZE = 100;
const WATCH_SECONDS = 75;
/** A quiet watch need not carry bookmarks, but the server always ends it in time, so a longer silence is a dead connection. */
const WATCH_SILENCE_MS = 90_000;
const THROTTLED_ATTEMPTS = 3;
/** A request that takes longer is waiting for something, such as a webhook, and makes way for the next. */
const PROMPT_MS = 1000;

/** Plain JSON to and from the API server. It drops no field that it does not know. */
export class KubeClient {
  readonly clock: Clock;
  readonly signal: AbortSignal | undefined;
  readonly #timeoutMs: number;
  readonly #limit: NonNullable<KubeClientOptions['limit']>;

  constructor(
    readonly transport: Transport,
    { clock = systemClock, signal, timeoutMs = 30_000, limit = pLimit(50) }: KubeClientOptions = {},
  ) {
    // Each request in flight listens to it, and at eleven listeners Node warns of a leak.
    if (signal) setMaxListeners(0, signal);
    this.clock = clock;
    this.signal = signal;
    this.#timeoutMs = timeoutMs;
    this.#limit = limit;
  }

  /** The same client, with its requests aborted by `signal`. */
  withSignal(signal: AbortSignal): KubeClient {
    return new KubeClient(this.transport, {
      clock: this.clock,
      signal,
      timeoutMs: this.#timeoutMs,
      limit: this.#limit,
    });
  }

  /** Resolves to `undefined` only when the server says that the object does not exist. */
  get<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Promise<T | undefined> {
    return this.request<T>('GET', pathOf(kind, ref)).catch(tolerate(404));
  }

  async *pages<T extends KubeObject>(kind: Kind<T>, { namespace, ...selectors }: Selection): AsyncGenerator<Page<T>> {
    let next: string | undefined;
    do {
      const query = { ...selectors, limit: PAGE_SIZE, continue: next };
      const page = await this.request<Page<T>>('GET', pathOf(kind, { namespace }), { query });
      if (!Array.isArray(page.items)) throw new Error(`list ${kind.plural}: the reply is not a list`);
      yield page;
      next = page.metadata.continue;
    } while (next);
  }

  /** Every page, or an error: never a part of the list. */
  async list<T extends KubeObject>(kind: Kind<T>, selection: Selection = {}): Promise<T[]> {
    const items: T[] = [];
    for await (const page of this.pages(kind, selection)) items.push(...page.items);
    return items;
  }

  create<T extends KubeObject>(kind: Kind<T>, object: T, { dryRun = false } = {}): Promise<T> {
    return this.request('POST', pathOf(kind, { namespace: object.metadata.namespace }), {
      body: { apiVersion: kind.apiVersion, kind: kind.kind, ...object },
      query: { dryRun: dryRun ? 'All' : undefined },
    });
  }

  /** Fails with 409 unless the object still has the `resourceVersion` that it carries. */
  replace<T extends KubeObject>(kind: Kind<T>, object: T, subresource?: 'status'): Promise<T> {
    return this.request('PUT', pathOf(kind, object.metadata) + (subresource ? `/${subresource}` : ''), {
      body: { apiVersion: kind.apiVersion, kind: kind.kind, ...object },
    });
  }

  /** An array is a JSON Patch, whose failed `test` gives 422. An object is a merge patch. */
  patch<T extends KubeObject>(
    kind: Kind<T>,
    ref: ObjectRef,
    patch: JsonPatch | object,
    subresource?: 'status' | 'scale',
  ): Promise<T> {
    return this.request('PATCH', pathOf(kind, ref) + (subresource ? `/${subresource}` : ''), {
      body: patch,
      contentType: Array.isArray(patch) ? 'application/json-patch+json' : 'application/merge-patch+json',
    });
  }

  /**
   * Asks for an object's deletion, without waiting for it. With a `uid`, a successor of the same name is safe.
   * An object that is already gone or replaced counts as deleted.
   */
  async delete(
    kind: Kind,
    ref: ObjectRef & { uid?: string },
    options: { propagationPolicy?: 'Foreground' | 'Background'; gracePeriodSeconds?: number } = {},
  ): Promise<void> {
    const body = { apiVersion: 'v1', kind: 'DeleteOptions', ...options, preconditions: { uid: ref.uid } };
    await this.request('DELETE', pathOf(kind, ref), { body }).catch((error: unknown) => {
      const replaced = hasStatus(error, 409) && /\bUID\b/.test(error.detail);
      if (!replaced) tolerate(404)(error);
    });
  }

  /**
   * Resolves when the server ends the watch. Rejects on a broken or silent connection, and with 410 when too old.
   * One that `isOpenEnded` lasts as long as the server likes, so its silence may only mean that nothing has happened.
   */
  watch<T extends KubeObject>(
    kind: Kind<T>,
    { namespace, ...selectors }: Selection,
    resourceVersion: string,
    onEvent: (event: WatchEvent<T>) => void,
    { isOpenEnded = false } = {},
  ): Promise<void> {
    const what = `watch ${kind.plural}`;
    const query = { ...selectors, watch: 'true', allowWatchBookmarks: 'true', resourceVersion };
    const path = withQuery(
      pathOf(kind, { namespace }),
      isOpenEnded ? query : { ...query, timeoutSeconds: WATCH_SECONDS },
    );
    const deadline = { clock: this.clock, ms: WATCH_SILENCE_MS, what, signal: this.signal };
    return withDeadline(deadline, async (signal, extend) => {
      const response = await this.transport.send({ method: 'GET', path, signal });
      if (response.status !== 200) throw new KubeApiError(what, response.status, await readBody(response));
      let unfinished = '';
      for await (const chunk of response.body) {
        extend();
        const lines = (unfinished + chunk).split('\n');
        unfinished = lines.pop() ?? '';
        for (const line of lines.filter(Boolean)) {
          const event = parseReply(what, line) as WatchEvent<T> | { type: 'ERROR'; object: { code: number } };
          if (event.type === 'ERROR') throw new KubeApiError(what, event.object.code, JSON.stringify(event.object));
          onEvent(event);
        }
      }
    });
  }

  podLog(pod: ObjectRef, query: Query): Promise<string> {
    return this.#send('GET', `${pathOf(pods, pod)}/log`, { query });
  }

  async request<T>(method: string, path: string, options: RequestOptions = {}): Promise<T> {
    return parseReply(`${method} ${path}`, await this.#send(method, path, options)) as T;
  }

  async #send(
    method: string,
    path: string,
    { body, query, contentType = 'application/json' }: RequestOptions,
  ): Promise<string> {
    const what = `${method} ${path}`;
    const request = {
      method,
      path: withQuery(path, query),
      headers: { accept: 'application/json', 'content-type': contentType },
      body: JSON.stringify(body) as string | undefined,
    };
    const deadline = { clock: this.clock, ms: this.#timeoutMs, what, signal: this.signal };
    for (let attempt = 1; ; attempt++) {
      if (this.transport.signIn) await unlessAborted(this.transport.signIn(), this.signal);
      const { status, headers, text } = await this.#inTurn(() =>
        withDeadline(deadline, async (signal) => {
          const response = await this.transport.send({ ...request, signal });
          return { status: response.status, headers: response.headers, text: await readBody(response) };
        }),
      );
      if (status >= 200 && status < 300) return text;
      if (status !== 429 || attempt === THROTTLED_ATTEMPTS) throw new KubeApiError(what, status, text);
      await sleep(this.clock, Math.min(Number(headers['retry-after']) || 1, 10) * 1000, this.signal);
    }
  }

  #inTurn<T>(send: () => Promise<T>): Promise<T> {
    return new Promise((resolve) => {
      void this.#limit(() => {
        const reply = send();
        resolve(reply);
        return sleep(this.clock, PROMPT_MS, undefined, (wake) => (void reply.then(wake, wake), () => undefined));
      });
    });
  }
}

function parseReply(what: string, text: string): unknown {
  try {
    return parseJson(text);
  } catch {
    // The parser's own message quotes the reply, which may be a Secret.
    throw new Error(`${what}: the reply is not JSON`);
  }
}

function withQuery(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== '');
  if (given.length === 0) return path;
  return `${path}?${given.map(([key, value]) => `${key}=${encodeURIComponent(String(value))}`).join('&')}`;
}
