import { crds } from '../../src/api/crds.js';
import { flinkSessionJobs } from '../../src/flink/kinds.js';
import { configMaps, customResourceDefinitions, pods, type Kind } from '../../src/kube/kinds.js';
import { CLEANUP_TIMEOUT_MS } from './operators.js';
import type { World } from './world.js';

const REAPPLY_MS = 300;

type Verdict = { rest: string } | { wrong: string };

/** What the schedule's end asks of everything in it. */
export interface Subject {
  name: string;
  /** Where it has come to rest, if that is a right place, or else what is wrong. */
  judge(): Verdict;
  /** Does what a stalled status advises. Returns whether there was anything to do. */
  remedy?(): boolean;
}

/** With `backup` the resource comes back with its finalizer. With `everything` its restore record goes too. */
export type Loss = 'status' | 'backup' | 'everything';

interface Backup<Wish> {
  wish: Wish;
  finalizers: string[];
  status?: object;
}

const crdNameOf = ({ plural }: Kind) => `${plural}.flink.apache.org`;
const crdOf = ({ api }: World, kind: Kind) => api.get(customResourceDefinitions, { name: crdNameOf(kind) });

export const isServed = (world: World, kind: Kind) => !!crdOf(world, kind);
export const acceptsNew = (world: World, kind: Kind) =>
  isServed(world, kind) && !crdOf(world, kind).metadata.deletionTimestamp;

/** One manifest in the hands of its user, who applies it again whenever it goes without being asked to. */
export class Resource<Wish> {
  /** The user wants it to exist. */
  wanted = false;
  /** The wish of each generation of the object that exists. */
  readonly generations = new Map<number, Wish>();
  /** Every wish that it has had. */
  readonly past: Wish[] = [];
  /** The wishes that it may run: the last that was Ready, and all since. */
  recent: Wish[] = [];
  /** It last went past its finalizer, so that whatever it ran may be left. */
  wasForced = false;
  /** How often a backup has brought back an earlier status. */
  oldStatuses = 0;
  /** Told when the operator loses its status. */
  readonly onRecordsLost: ((what: Loss) => void)[] = [];
  /** The status that someone other than the operator has written, as JSON. */
  #foreignStatus: string | undefined;
  /** After a forced deletion, when it is to come back, and with what of a backup. */
  #comeback: { afterMs: number; backup?: Backup<Wish> } | undefined;
  /** Its last deletion may rightly have left a restore record and HA metadata. */
  #mayKeepState = false;
  #cancelAlarm: (() => void) | undefined;

  constructor(
    readonly world: World,
    readonly kind: Kind,
    readonly name: string,
    public wish: Wish,
    private readonly specOf: (wish: Wish) => object,
  ) {
    const reapply = () =>
      world.lasting(this.#comeback?.afterMs ?? REAPPLY_MS, () => this.wanted && !this.object && this.#write());
    let told = '';
    // One removal may follow another, each with a timeout of its own.
    world.api.onChange(pods, ({ event }) => {
      if (event !== 'DELETED' || !this.#cancelAlarm) return;
      this.#timeRemoval(undefined);
      this.#timeRemoval(this.says.reason);
    });
    // An operator that cannot tell whether the CRD is going has to keep the state.
    world.onRequest.push(({ verb, plural, query }) => {
      if (verb === 'create' && plural === kind.plural && query.dryRun) this.#mayKeepState = true;
    });
    world.api.onChange(customResourceDefinitions, ({ event }) => event === 'ADDED' && reapply());
    this.onChange(({ event }) => {
      if (event !== 'DELETED' && !this.hasOwnStatus) return this.#timeRemoval(undefined);
      const { state, reason, message } = this.says;
      const news = event === 'DELETED' ? 'is gone' : reason && `says ${state} ${reason}`;
      if (news && news !== told && (world.verbose || state !== 'Reconciling'))
        world.note(`  ${name} ${news}${state === 'Stalled' ? `: ${message.slice(0, 160)}` : ''}`);
      told = news ?? told;
      this.#timeRemoval(reason);
      if (state === 'Ready') {
        this.#mayKeepState = this.wasForced = false;
        this.recent = [this.wish];
      }
      if (event === 'DELETED') {
        this.#mayKeepState ||= !acceptsNew(world, kind);
        reapply();
      }
    });
  }

  get object() {
    return this.world.api.get(this.kind, { name: this.name });
  }

  /** The name of the ConfigMap that holds its restore record. */
  get restoreRecord(): string {
    return `${this.name}${this.kind === flinkSessionJobs ? '.job' : ''}-restore-record`;
  }

  get hasOwnStatus(): boolean {
    const { status } = this.object ?? {};
    return (
      !!status?.conditions &&
      !this.#comeback &&
      (!this.#foreignStatus || JSON.stringify(status) !== this.#foreignStatus)
    );
  }

  /** Whether the backup that it is being created from has a status. */
  get cameWithStatus(): boolean {
    return !!this.#foreignStatus;
  }

  /** It has been forced away, and the operator has yet to speak of it again. */
  get isAway(): boolean {
    return this.wasForced && !this.hasOwnStatus;
  }

  /** Until the operator has put its finalizer back, a deletion would be one more forced one. */
  get canBeDeleted(): boolean {
    const { metadata } = this.object ?? {};
    return !!metadata && !this.#comeback && (!this.wasForced || !!metadata.finalizers);
  }

  /** What the conditions say of the current generation. */
  get says(): { state?: string; reason?: string; message?: string } {
    const { metadata, status } = this.object ?? {};
    const current = (status?.conditions ?? []).filter(
      ({ type, observedGeneration }) =>
        observedGeneration === metadata.generation && ['Ready', 'Reconciling', 'Stalled'].includes(type),
    );
    const holds = current.find((condition) => condition.status === 'True');
    const { reason, message } = holds ?? current[0] ?? {};
    return { state: holds?.type ?? (reason && 'Settled'), reason, message };
  }

  /** Its status as a resting place, unless something is wrong with that. */
  verdict(wrong: string | false | undefined): Verdict {
    const { state, reason } = this.says;
    // A pod that cannot pull its image goes back and forth between two reasons.
    const place = `${state} ${reason}`.replace('ErrImagePull', 'ImagePullBackOff');
    return wrong ? { wrong: `says ${place}, ${wrong}` } : { rest: `${this.kind.kind} ${place}` };
  }

  verdictOnAbsence(leftovers: string[]): Verdict {
    const records = this.world.api.list(configMaps).filter(({ metadata }) => metadata.name.startsWith(this.name));
    const left = [...new Set([...leftovers, ...records.map(({ metadata }) => `ConfigMap ${metadata.name}`)])].filter(
      (what) => !(this.#mayKeepState && /-(restore-record|config-map)$/.test(what)),
    );
    // A CRD that is being deleted waits for each of its resources, and those are judged themselves.
    const isHeldUp =
      crdOf(this.world, this.kind)?.metadata.deletionTimestamp && this.world.api.list(this.kind).length > 0;
    if (this.wanted)
      return isHeldUp ? { rest: `${this.kind.kind} waiting for its CRD` } : { wrong: 'could not be applied again' };
    return left.length > 0 ? { wrong: `is gone, but left ${left.join(', ')}` } : { rest: `${this.kind.kind} gone` };
  }

  onChange(listener: (change) => void): void {
    this.world.api.onChange(this.kind, (change) => change.object.metadata.name === this.name && listener(change));
  }

  apply(changes: Partial<Wish> = {}): void {
    this.#wishFor(changes);
    this.#write();
  }

  replaceStatus(status: object | undefined, lost: Loss = 'status'): void {
    this.#foreignStatus = JSON.stringify(status);
    for (const listener of this.onRecordsLost) listener(lost);
    this.world.api.edit(this.kind, { name: this.name }, (draft) => (draft.status = status));
  }

  /** Deletes it past its finalizer. After a while the same manifest is applied again, or the backup. */
  force(propagationPolicy: 'Background' | 'Foreground' | 'Orphan', afterMs: number, backup?: Backup<Wish>): void {
    const { world, kind, name } = this;
    world.note(`user forces the deletion of ${name} (${propagationPolicy}), for ${afterMs} ms`);
    if (backup) this.#wishFor(backup.wish);
    this.wanted = this.wasForced = true;
    this.#comeback = { afterMs, backup };
    for (const listener of this.onRecordsLost) listener(backup ? 'backup' : 'status');
    world.api.edit(kind, { name }, { metadata: { finalizers: null } });
    world.api.delete(kind, { name }, { propagationPolicy });
  }

  delete(): void {
    this.wanted = false;
    this.world.note(`user deletes ${this.name}`);
    if (this.object) this.world.api.delete(this.kind, { name: this.name });
  }

  #wishFor(changes: Partial<Wish>): void {
    const [before, isNew] = [this.wish, this.past.length === 0];
    this.wish = { ...before, ...changes };
    this.wanted = true;
    this.past.push(this.wish);
    this.recent.push(this.wish);
    const news = Object.entries(this.wish).filter(([key, value]) =>
      isNew ? value !== undefined : value !== before[key],
    );
    this.world.note(`user applies ${this.name} ${JSON.stringify(Object.fromEntries(news), (_, v) => v ?? null)}`);
  }

  /** Only faults in the operator's own requests can keep it from saying that a deletion has timed out. */
  #timeRemoval(reason: string | undefined): void {
    const { world } = this;
    if (reason === 'RemovingCluster' && this.#cancelAlarm) return;
    this.#cancelAlarm?.();
    this.#cancelAlarm = undefined;
    if (reason !== 'RemovingCluster') return;
    const began = world.now;
    this.#cancelAlarm = world.clock.after(CLEANUP_TIMEOUT_MS + 1000, () => {
      if (world.requestsFailUntil < began) world.fail('silent timeout', `${this.name} does not say that its pods stay`);
    });
  }

  #write(): void {
    const { api } = this.world;
    const { kind, name, wish } = this;
    const spec = this.specOf(wish);
    if (this.object) {
      this.generations.set(api.edit(kind, { name }, (draft) => (draft.spec = spec)).metadata.generation, wish);
    } else if (acceptsNew(this.world, kind)) {
      const { finalizers, status } = this.#comeback?.backup ?? {};
      if (this.#comeback) this.world.note(`${name} is back`);
      this.#comeback = undefined;
      this.#foreignStatus = JSON.stringify(status);
      api.create(kind, { metadata: { namespace: 'default', name, finalizers }, spec, status });
      this.generations.clear();
      this.generations.set(1, wish);
    }
  }
}

/** The changes that turn one wish into another as a whole. */
export const revertTo = <Wish>(earlier: Wish, present: Wish): Wish => ({
  ...Object.fromEntries(Object.keys(present).map((key) => [key, undefined])),
  ...earlier,
});

let definitions;

/** Deletes a CRD, and installs it again a while after it has gone. */
export function reinstallCrd(world: World, kind: Kind, afterMs: number): void {
  const name = crdNameOf(kind);
  if (!acceptsNew(world, kind)) return;
  world.deletedCrds.add(kind);
  world.note(`user deletes the CRD of ${kind.plural}`);
  const stop = world.api.onChange(customResourceDefinitions, ({ event, object }) => {
    if (event !== 'DELETED' || object.metadata.name !== name) return;
    stop();
    world.lasting(afterMs, () => {
      world.note(`user installs the CRD of ${kind.plural}`);
      const definition = (definitions ??= crds()).find(({ metadata }) => metadata.name === name);
      world.api.create(customResourceDefinitions, definition);
    });
  });
  world.api.delete(customResourceDefinitions, { name });
}
