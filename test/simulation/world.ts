import { serviceAccounts, type Kind } from '../../src/kube/kinds.js';
import { Journal, type Run } from '../../src/testing/flink/journal.js';
import { StateStore, type Snapshot } from '../../src/testing/flink/state-store.js';
import { MockCluster } from '../../src/testing/mock-cluster.js';
import type { Fault } from '../../src/testing/server/faults.js';
import type { ApiRequest } from '../../src/testing/server/requests.js';
import { VirtualClock } from '../../src/testing/virtual-clock.js';
import type { Dice } from './dice.js';
import type { StateSettings } from './manifests.js';

const MOST_REQUESTS = 20_000;
const REQUEST_TIMEOUT_MS = 30_000;

export interface Finding {
  rule: string;
  message: string;
}

/** The next request that a filter accepts, after `skip` others. */
export interface Moment {
  which(request: ApiRequest): boolean;
  skip: number;
}

/** Flink's record, which also tells of each run as it is submitted and as it begins to process. */
class Witness extends Journal {
  readonly onOpen: ((run: Run) => void)[] = [];
  readonly onStart: ((run: Run) => void)[] = [];

  override open(run: Run) {
    super.open(run);
    for (const listener of this.onOpen) listener(run);
  }

  override startProcessing(run: Run, at: number) {
    super.startProcessing(run, at);
    if (run.intervals.length === 1) for (const listener of this.onStart) listener(run);
  }
}

class WatchedStore extends StateStore {
  readonly onPut: ((snapshot: Snapshot) => void)[] = [];
  readonly onDelete: ((snapshot: Snapshot) => void)[] = [];

  override put(snapshot: Snapshot) {
    super.put(snapshot);
    for (const listener of this.onPut) listener(snapshot);
  }

  override delete(path: string) {
    const snapshot = this.get(path);
    if (snapshot) for (const listener of this.onDelete) listener(snapshot);
    return super.delete(path);
  }
}

export const describeRequest = ({ client, method, verb, plural, name, subresource, proxyPath }: ApiRequest) =>
  `${client} ${proxyPath ? `${method} ${proxyPath}` : [verb, plural, name, subresource].filter(Boolean).join(' ')}`.replace(
    /([\da-f]{6})[\da-f]{26}/g,
    '$1',
  );

/** The cluster of one schedule, with the faults that are under way and the story so far. */
export class World {
  readonly clock = new VirtualClock();
  readonly journal = new Witness();
  readonly storage = new WatchedStore();
  readonly deletedCrds = new Set<Kind>();
  readonly cluster: MockCluster;
  readonly trace: string[] = [];
  /** The first rule that was broken. */
  finding: Finding | undefined;
  /** When the last fault so far ends. */
  faultsEndAt = 0;
  /** The same, of those faults that befall the operator or its requests. */
  requestsFailUntil = 0;
  /** What the operator is started with. */
  defaults: StateSettings;
  readonly onDefaults: (() => void)[] = [];
  readonly onRequest: ((request: ApiRequest) => void)[] = [];
  /** Told of each request that reaches the server later than its sender meant it to. */
  readonly onLateRequest: ((request: ApiRequest) => void)[] = [];

  readonly #began = this.clock.now();
  readonly #tripwires = new Set<Moment & { trip(request: ApiRequest): Fault | void }>();
  readonly #spoilers = new Set<(request: ApiRequest) => Fault | undefined>();

  constructor(
    readonly dice: Dice,
    readonly verbose = false,
  ) {
    this.defaults = { directories: dice.chance(0.35) ? 'durable' : undefined, ha: dice.chance(0.1) || undefined };
    const timings = {
      podStopMs: dice.span(20, 1500),
      jobManagerStartMs: dice.span(100, 1000),
      snapshotMs: dice.span(20, 600),
      cancelMs: dice.span(10, 300),
      haCleanupMs: dice.span(5, 500),
      garbageCollectionMs: dice.span(2, 200),
      restartDelayMs: 300,
    };
    const { clock, journal, storage } = this;
    this.cluster = new MockCluster({ clock, journal, storage, timings, seed: dice.below(2 ** 31), logRequests: false });
    this.api.create(serviceAccounts, { metadata: { namespace: 'default', name: 'flink' } });
    // With no latency a pass is over in an instant, and nothing can happen between its requests by chance.
    const latency = dice.chance(0.3) ? { delayMs: dice.span(2, 25) } : undefined;
    let requests = 0;
    this.api.intercept((request) => {
      if (++requests > MOST_REQUESTS) this.fail('busy loop', `over ${MOST_REQUESTS} requests`);
      if (this.finding) return { hang: 'before' };
      for (const listener of this.onRequest) listener(request);
      const fault = this.#faultFor(request);
      const changes = request.method !== 'GET' && !request.query.dryRun && request.plural !== 'events';
      if (verbose && changes) this.note(`    ${describeRequest(request)}`);
      return fault ?? latency;
    });
  }

  get api() {
    return this.cluster.api;
  }

  get flink() {
    return this.cluster.flink;
  }

  get now(): number {
    return this.clock.now();
  }

  note(text: string): void {
    if (!this.finding) this.trace.push(`${((this.now - this.#began) / 1000).toFixed(3).padStart(8)} ${text}`);
  }

  fail(rule: string, message: string): void {
    this.finding ??= { rule, message };
  }

  /** Advances until the predicate holds or a rule is broken, for at most this long. */
  async run(ms: number, isDone = () => false): Promise<void> {
    let isOver = false;
    const cancel = this.clock.after(ms, () => (isOver = true));
    await this.clock.until(() => isOver || this.finding || isDone(), ms);
    cancel();
  }

  /** A fault that lasts this long. */
  lasting(ms: number, mend: () => void = () => undefined): void {
    this.faultsEndAt = Math.max(this.faultsEndAt, this.now + ms);
    this.clock.after(ms, mend);
  }

  /** A fault of the operator or its requests that lasts this long. */
  upset(ms: number): void {
    this.lasting(ms);
    this.requestsFailUntil = Math.max(this.requestsFailUntil, this.now + ms);
  }

  /** Acts once, just before the server sees a request. What `trip` returns befalls that request. */
  at(moment: Moment, trip: (request: ApiRequest) => Fault | void): () => void {
    const tripwire = { ...moment, trip };
    this.#tripwires.add(tripwire);
    return () => this.#tripwires.delete(tripwire);
  }

  /** Lets `spoil` decide the fate of every request for a while. */
  spoil(ms: number, spoil: (request: ApiRequest) => Fault | undefined): void {
    this.#spoilers.add(spoil);
    this.lasting(ms, () => this.#spoilers.delete(spoil));
  }

  /** Lets the faults run out. */
  async calm(): Promise<void> {
    // Those that wait for a request get their chance with whatever the last move set off.
    await this.run(2000, () => this.#tripwires.size === 0);
    this.#tripwires.clear();
    while (!this.finding && this.now < this.faultsEndAt) await this.run(this.faultsEndAt - this.now);
    this.note('faults have ceased');
  }

  #faultFor(request: ApiRequest): Fault | undefined {
    let fault: Fault | undefined;
    for (const tripwire of [...this.#tripwires]) {
      if (fault || !tripwire.which(request) || tripwire.skip-- > 0) continue;
      this.#tripwires.delete(tripwire);
      fault = tripwire.trip(request) || undefined;
    }
    for (const spoil of this.#spoilers) fault ??= spoil(request);
    if (fault) this.upset((fault.delayMs ?? 0) + (fault.replyDelayMs ?? 0));
    if (fault?.hang) this.requestsFailUntil = Math.max(this.requestsFailUntil, this.now + REQUEST_TIMEOUT_MS);
    if (fault?.delayMs) {
      this.clock.after(fault.delayMs, () => {
        this.note(`late arrival: ${describeRequest(request)}`);
        for (const listener of this.onLateRequest) listener(request);
      });
    }
    return fault;
  }
}
