import type { CustomResourceDefinition, KubeObject, ObjectRef, Pod } from '../../api/kubernetes.js';
import { KubeClient, type Selection } from '../../kube/client.js';
import { systemClock, type Clock } from '../../kube/clock.js';
import { customResourceDefinitions, pods, type Kind } from '../../kube/kinds.js';
import type { HttpRequest, HttpResponse, Transport } from '../../kube/transport.js';
import { Random } from '../random.js';
import { TimerScope } from '../timer-scope.js';
import { isAccessReview, reviewAccess, type Denial } from './access-reviews.js';
import { manageCrds } from './controllers/crd-lifecycle.js';
import { collectGarbage } from './controllers/garbage-collector.js';
import { manageNamespaces } from './controllers/namespace-lifecycle.js';
import { discover, UNAVAILABLE } from './discovery.js';
import { copy, mergePatch } from './documents.js';
import type { Endpoint } from './endpoint.js';
import { withFault, type Fault, type Interceptor } from './faults.js';
import { serveOnLoopback, type Loopback } from './loopback.js';
import { admitPods } from './pod-admission.js';
import type { Policy } from './policies.js';
import { Registry, type DeleteOptions } from './registry.js';
import { LARGEST_BODY_BYTES, NO_SUCH_PATH, parseRequest, receive, refuse, tooLarge } from './requests.js';
import type { ApiRequest, Reply } from './requests.js';
import { Resources } from './resources.js';
import { proxy, type PodServer } from './service-proxy.js';
import { Refusal } from './status.js';
import type { Change } from './store.js';
import { connectionReset, Watch, type WatchFault } from './watch.js';

export interface ApiTimings {
  /** From a CRD's creation until its kind is served. With 0 it is served at once. */
  establishMs: number;
  /** Each step of deleting an owner's dependents, a CRD's instances or a namespace's contents. */
  garbageCollectionMs: number;
}

export interface MockApiServerOptions {
  clock?: Clock;
  /** Decides uids and generated names. Give each of several servers its own. */
  seed?: number;
  timings?: Partial<ApiTimings>;
  /** Served from the start. */
  crds?: CustomResourceDefinition[];
  logRequests?: boolean;
}

/** A Kubernetes API server in memory. It runs no pods: `MockCluster` adds those. */
export class MockApiServer {
  readonly clock: Clock;
  /** May be changed at any time. */
  readonly timings: ApiTimings = { establishMs: 0, garbageCollectionMs: 10 };
  /** Every request of a client, oldest first. The synchronous helpers are not requests. */
  readonly requests: ApiRequest[] = [];
  logRequests: boolean;
  /** For controllers that run inside the mock. Timers set on its clock end when the server closes. */
  readonly registry: Registry;
  /** Answers the requests that the service proxy hands to a pod. */
  podServer: PodServer = () => undefined;
  /** The log of a pod's container, or of the one before it. */
  podLog: (pod: Pod, previous: boolean) => string | undefined = () => undefined;

  readonly #timers: TimerScope;
  readonly #resources: Resources;
  readonly #interceptors = new Set<Interceptor>();
  readonly #denials = new Set<Denial>();
  readonly #watches = new Set<Watch>();
  readonly #waiting = new Set<(error: Error) => void>();
  readonly #brokenGroups = new Set<string>();
  #loopback: Promise<Loopback> | undefined;
  #closed = false;

  constructor({ clock = systemClock, seed = 1, timings, crds = [], logRequests = true }: MockApiServerOptions = {}) {
    this.clock = clock;
    this.logRequests = logRequests;
    this.#timers = new TimerScope(clock);
    this.registry = new Registry(this.#timers, new Random(seed));
    this.#resources = new Resources(this.registry);
    manageNamespaces(this.registry, this.timings);
    manageCrds(this.registry, this.timings);
    admitPods(this.registry);
    collectGarbage(this.registry, this.timings);
    for (const crd of crds) this.registry.create(customResourceDefinitions, crd);
    Object.assign(this.timings, timings);
  }

  /** Reaches the server with no socket and no timer. The name shows in the log and to interceptors. */
  transport(client = 'client'): Transport {
    return { send: (request) => this.#send(client, request), close: () => undefined };
  }

  client(name?: string): KubeClient {
    return new KubeClient(this.transport(name), { clock: this.clock });
  }

  /** Serves HTTP on loopback. Later calls share the port, and give credentials for their own client name. */
  async listen(client = 'client'): Promise<Endpoint> {
    if (this.#closed) throw new Error('the mock API server is closed');
    this.#loopback ??= serveOnLoopback((name) => this.transport(name));
    // The client library is slow to load, and most users of the mock do without it.
    const [{ url }, { endpointFor }] = await Promise.all([this.#loopback, import('./endpoint.js')]);
    return endpointFor(url, client);
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    this.#timers.close();
    this.disturbWatches('drop');
    for (const fail of this.#waiting) fail(connectionReset());
    await (await this.#loopback)?.close();
  }

  /** The stored object itself, frozen. A reference with no namespace finds it in `default`. */
  get<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): T | undefined {
    return this.registry.get(kind, this.#locate(kind, ref));
  }

  list<T extends KubeObject>(kind: Kind<T>, selection?: Selection): T[] {
    return this.registry.list(kind, selection);
  }

  /** Follows the same rules as a client's request, except that a given status is kept. */
  create<T extends KubeObject>(kind: Kind<T>, object: T): T {
    const given: T & { status?: unknown } = copy(object);
    const created = this.registry.create(kind, given);
    if (given.status === undefined) return created;
    this.registry.setStatus<KubeObject & { status?: unknown }>(kind, created, given.status);
    return this.get(kind, created.metadata) ?? created;
  }

  /** Changes any part of an object, status included, by a merge patch or by a function that edits a copy. */
  edit<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef, change: ((draft: T) => unknown) | object): T {
    let draft = copy(this.registry.require(kind, this.#locate(kind, ref)));
    if (typeof change === 'function') (change as (draft: T) => unknown)(draft);
    else draft = mergePatch(draft, copy(change)) as T;
    return this.registry.update(kind, copy(draft));
  }

  /** Does nothing if the object does not exist. */
  delete(kind: Kind, ref: ObjectRef, options?: DeleteOptions): void {
    if (this.get(kind, ref)) this.registry.delete(kind, this.#locate(kind, ref), options);
  }

  /** Calls back synchronously after each write to that kind. Returns the function that stops it. */
  onChange<T extends KubeObject>(kind: Kind<T>, listener: (change: Change<T>) => void): () => void {
    return this.registry.onChange(kind, listener);
  }

  /** The first interceptor to return a fault decides. Returns the function that removes this one. */
  intercept(interceptor: Interceptor): () => void {
    this.#interceptors.add(interceptor);
    return () => this.#interceptors.delete(interceptor);
  }

  /**
   * Judges every creation, also by the mock's own controllers and in dry runs, and each client's update. Returns the
   * function that removes the policy.
   */
  admit(policy: Policy): () => void {
    this.registry.policies.add(policy);
    return () => this.registry.policies.delete(policy);
  }

  /** Answers the access reviews that match with "not allowed"; it refuses no request. Returns the function that undoes it. */
  deny(denial: Denial): () => void {
    this.#denials.add(denial);
    return () => this.#denials.delete(denial);
  }

  /** The requests of the watches that are open. */
  get watches(): ApiRequest[] {
    return Array.from(this.#watches, ({ request }) => request);
  }

  /** Applies a fault to watches that are already open. */
  disturbWatches(fault: WatchFault, which: (request: ApiRequest) => boolean = () => true): void {
    for (const watch of [...this.#watches]) if (which(watch.request)) watch.disturb(fault);
  }

  /** Forgets the past: a watch from before now, and a list that is half read, get 410. */
  compact(): void {
    this.registry.store.forgetHistory();
    this.#resources.expireLists();
  }

  /** Lists a group-version but answers 503 for it, as with a broken APIService. Returns the function that mends it. */
  breakGroup(groupVersion: string): () => void {
    this.#brokenGroups.add(groupVersion);
    return () => this.#brokenGroups.delete(groupVersion);
  }

  #locate(kind: Kind, { namespace = 'default', name }: ObjectRef): ObjectRef {
    return { name, namespace: this.registry.catalog.find(kind)?.namespaced ? namespace : undefined };
  }

  async #send(client: string, http: HttpRequest): Promise<HttpResponse> {
    const { signal, body = '' } = http;
    signal.throwIfAborted();
    if (this.#closed) throw Object.assign(new Error('connect ECONNREFUSED'), { code: 'ECONNREFUSED' });
    const text = typeof body === 'string' ? body : await receive(body, http.headers);
    const request = parseRequest(client, this.clock.now(), http, text);
    if (this.logRequests) this.requests.push(request);

    let fault: Fault | undefined;
    for (const interceptor of this.#interceptors) fault ||= interceptor(request) ?? undefined;
    const record = (reply: Reply) => {
      request.status = reply.status;
      return reply;
    };
    const act = () => {
      const reply = text.length > LARGEST_BODY_BYTES ? refuse(tooLarge()) : this.#answer(request, signal, fault?.watch);
      return reply instanceof Promise ? reply.then(record) : record(reply);
    };
    const pending = fault ? withFault(this.#timers, fault, act).then(record) : act();
    const reply = pending instanceof Promise ? await this.#await(pending, signal) : pending;
    signal.throwIfAborted();
    return {
      status: reply.status,
      headers: { 'content-type': 'application/json', ...reply.headers },
      body: reply.body instanceof Watch ? reply.body : chunksOf(reply.body),
    };
  }

  /** Waits for a reply for as long as the client and the server are both there. */
  #await(reply: Promise<Reply>, signal: AbortSignal): Promise<Reply> {
    return new Promise((resolve, reject) => {
      const release = () => {
        signal.removeEventListener('abort', abort);
        this.#waiting.delete(fail);
      };
      const fail = (error: Error) => {
        release();
        reject(error);
      };
      const abort = () => fail(signal.reason as Error);
      signal.addEventListener('abort', abort);
      this.#waiting.add(fail);
      reply.then(resolve).then(release, fail);
      if (signal.aborted) abort();
    });
  }

  #logOf({ namespace, name = '', query }: ApiRequest): Reply {
    const log = this.podLog(this.registry.require(pods, { namespace, name }), query.previous === 'true');
    if (log === undefined) throw new Refusal(400, `no such container has run in pod "${name}"`);
    return { status: 200, headers: { 'content-type': 'text/plain' }, body: log };
  }

  #answer(request: ApiRequest, signal: AbortSignal, watchFault?: WatchFault): Reply | Promise<Reply> {
    const { verb, apiVersion = '', plural = '' } = request;
    try {
      if (verb === 'discover') return discover(this.registry.catalog, this.#brokenGroups, request.path);
      if (this.#brokenGroups.has(apiVersion)) return UNAVAILABLE;
      if (verb === 'proxy' && plural === 'services') return proxy(this.registry, this.podServer, request);
      if (plural === 'pods' && request.subresource === 'log') return this.#logOf(request);
      if (isAccessReview(request)) return reviewAccess(request, this.#denials);
      const type = this.registry.catalog.find({ apiVersion, plural });
      if (!type) return NO_SUCH_PATH;
      if (verb !== 'watch') return this.#resources.serve(type, request);
      const watch = new Watch(this.registry, type, request);
      this.#watches.add(watch);
      watch.start(signal, () => this.#watches.delete(watch), watchFault);
      return { status: 200, body: watch };
    } catch (error) {
      if (error instanceof Refusal) return refuse(error);
      throw error;
    }
  }
}

// eslint-disable-next-line @typescript-eslint/require-await -- a body is asynchronous even when it is all there
async function* chunksOf(body: unknown): AsyncGenerator<string> {
  yield typeof body === 'string' ? body : JSON.stringify(body);
}
