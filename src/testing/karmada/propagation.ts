import { isDeepStrictEqual } from 'node:util';
import type { ObjectRef } from '../../api/kubernetes.js';
import * as karmada from '../../karmada/objects.js';
import { purgeModeOf, targetsOf, type Binding, type Policy } from '../../karmada/objects.js';
import type { Clock } from '../../kube/clock.js';
import type { Kind } from '../../kube/kinds.js';
import type { MockApiServer } from '../server/api-server.js';
import type { MockMember } from './member.js';
import { endEvictions, evictTainted, schedule } from './scheduler.js';
import { Work, type Manifest } from './work.js';

export interface PropagationContext {
  controlPlane: MockApiServer;
  /** How long the control plane's watch of a kind is still down. */
  blindMs: (kind: string) => number;
  members: Map<string, MockMember>;
  clock: Clock;
  gracefulEvictionTimeoutMs: number | undefined;
  isHealthy: (copy: Manifest) => boolean;
}

/** Everything that Karmada does for one template: its binding, its schedule, its evictions and its copies. */
export class Propagation {
  readonly works = new Map<string, Work>();

  readonly #context: PropagationContext;
  readonly #kind: Kind<Manifest>;
  readonly #ref: ObjectRef;
  readonly #bindings: Kind<Binding>;
  readonly #bindingRef: ObjectRef;
  #queued = false;
  /** The generation of the binding that the scheduler last tried, whatever came of it. */
  #tried: number | undefined;
  #cancelDeadline: (() => void) | undefined;

  constructor(context: PropagationContext, kind: Kind<Manifest>, { namespace, name }: ObjectRef) {
    this.#context = context;
    this.#kind = kind;
    this.#ref = { namespace, name };
    this.#bindings = namespace ? karmada.resourceBindings : karmada.clusterResourceBindings;
    this.#bindingRef = { namespace, name: karmada.bindingName(kind.kind, name) };
  }

  /** The scheduler runs only when asked, or when the binding's spec has changed. */
  wake({ reschedule = false } = {}): void {
    if (reschedule) this.#tried = undefined;
    if (this.#queued) return;
    this.#queued = true;
    this.#context.clock.after(this.#context.blindMs(this.#kind.kind), () => {
      this.#queued = false;
      this.#sync();
    });
  }

  #sync(): void {
    const { controlPlane } = this.#context;
    this.#cancelDeadline?.();
    for (const [member, work] of this.works) if (work.finished) this.works.delete(member);
    const template = controlPlane.get(this.#kind, this.#ref);
    const bound = controlPlane.get(this.#bindings, this.#bindingRef);
    if (bound && bound.spec.resource.uid !== template?.metadata.uid)
      controlPlane.delete(this.#bindings, this.#bindingRef);
    const binding = template && this.#bind(template);
    if (!template || !binding) return this.#dispatch([], []);

    const tasks = binding.spec.gracefulEvictionTasks ?? [];
    const kept = tasks.filter((task) => purgeModeOf(task) !== 'Directly').map(({ fromCluster }) => fromCluster);
    const held = tasks.some((task) => purgeModeOf(task) === 'Directly' && this.works.has(task.fromCluster));
    this.#dispatch(held ? [] : targetsOf(binding), [...kept, ...targetsOf(binding)], template);
    this.#aggregate(template, binding);
  }

  #bind(template: Manifest): Binding | undefined {
    const { controlPlane, clock, gracefulEvictionTimeoutMs: timeoutMs } = this.#context;
    const edit = (change: (draft: Binding) => unknown) => controlPlane.edit(this.#bindings, this.#bindingRef, change);
    const policy = this.#policy();
    if (!controlPlane.get(this.#bindings, this.#bindingRef)) {
      if (!policy || template.metadata.deletionTimestamp) return undefined;
      const resource = {
        apiVersion: this.#kind.apiVersion,
        kind: this.#kind.kind,
        ...this.#ref,
        uid: template.metadata.uid,
      };
      controlPlane.create(this.#bindings, { metadata: this.#bindingRef, spec: { resource } });
      this.#tried = undefined;
    }
    const clusters = controlPlane.list(karmada.clusters);
    let binding = edit((draft) => {
      // A binding outlives its policy, as it was.
      const { placement, failover, propagateDeps } = policy?.spec ?? draft.spec;
      Object.assign(draft.spec, { placement, failover, propagateDeps });
      evictTainted(draft, clusters, clock);
      draft.status = { ...draft.status, aggregatedStatus: Array.from(this.works.values(), ({ status }) => status) };
    });
    if (this.#tried !== binding.metadata.generation) {
      binding = edit((draft) => schedule(draft, clusters));
      this.#tried = binding.metadata.generation;
      // Only a success counts as observed, so an eviction with nowhere to go lasts until its timeout.
      if (targetsOf(binding).length > 0) edit((draft) => (draft.status!.schedulerObservedGeneration = this.#tried));
    }
    let deadline = Infinity;
    binding = edit((draft) => (deadline = endEvictions(draft, { now: clock.now(), timeoutMs })));
    if (deadline < Infinity) this.#cancelDeadline = clock.after(deadline - clock.now(), () => this.wake());
    return binding;
  }

  #policy(): Policy | undefined {
    const { controlPlane } = this.#context;
    const { namespace } = this.#ref;
    const local = namespace ? controlPlane.list(karmada.propagationPolicies, { namespace }) : [];
    return [...local, ...controlPlane.list(karmada.clusterPropagationPolicies)].find(({ spec }) =>
      spec.resourceSelectors.some(
        ({ apiVersion, kind, name = this.#ref.name }) =>
          apiVersion === this.#kind.apiVersion && kind === this.#kind.kind && name === this.#ref.name,
      ),
    );
  }

  #dispatch(sendTo: string[], keepOn: string[], template?: Manifest): void {
    const { members, clock, isHealthy } = this.#context;
    for (const [member, { lag, client }] of members) {
      const work = this.works.get(member);
      if (!keepOn.includes(member)) work?.withdraw(lag.dispatchMs);
      if (!template || !sendTo.includes(member)) continue;
      if (work) work.send(template, lag.dispatchMs);
      else {
        const context = { member, client, clock, kind: this.#kind, isHealthy, report: () => this.wake() };
        this.works.set(member, new Work(context, template, lag.dispatchMs));
      }
    }
  }

  #aggregate(template: Manifest, binding: Binding): void {
    if (this.#kind.kind !== karmada.templates.kind) return;
    const reports = binding.status?.aggregatedStatus?.filter(({ status }) => status) ?? [];
    const { status } = reports.find(({ health }) => health === 'Healthy') ?? reports[0] ?? {};
    if (isDeepStrictEqual(status, template.status)) return;
    this.#context.controlPlane.edit(this.#kind, this.#ref, (draft: Manifest) => (draft.status = status));
  }
}
