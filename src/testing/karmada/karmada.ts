import { isDeepStrictEqual } from 'node:util';
import { keyOf, type CustomResourceDefinition, type KubeObject, type ObjectRef } from '../../api/kubernetes.js';
import type { Fleet } from '../../karmada/fleet.js';
import * as karmada from '../../karmada/objects.js';
import type { Binding, Cluster, Condition, Taint } from '../../karmada/objects.js';
import { systemClock, type Clock } from '../../kube/clock.js';
import type { Kind } from '../../kube/kinds.js';
import { MockApiServer } from '../server/api-server.js';
import type { Change } from '../server/store.js';
import { TimerScope } from '../timer-scope.js';
import { MockMember, type KarmadaLag } from './member.js';
import { Propagation, type PropagationContext } from './propagation.js';
import { trackBlindness } from './watches.js';

export type { KarmadaLag, MockMember };

export interface MockKarmadaOptions {
  /** The members' API servers by name (a `MockCluster`'s is its `api`), on the same clock. They close with the control plane. */
  members: Record<string, MockApiServer>;
  clock?: Clock;
  seed?: number;
  /** Each member starts with a copy of this. */
  lag?: Partial<KarmadaLag>;
  gracefulEvictionTimeoutMs?: number;
  /** Stands in for the health interpreter. */
  isHealthy?: (copy: KubeObject) => boolean;
}

const NAMESPACED: Kind[] = [karmada.resourceBindings, karmada.propagationPolicies];
const CLUSTER_WIDE: Kind[] = [
  karmada.clusters,
  karmada.clusterResourceBindings,
  karmada.clusterPropagationPolicies,
  karmada.interpreterCustomizations,
];

/** A Karmada control plane in memory: it binds, schedules, copies, collects APIs and health, and evicts on taints. */
export class MockKarmada {
  readonly controlPlane: MockApiServer;
  /** For the barriers and `explain`. */
  readonly fleet: Fleet;

  readonly #timers: TimerScope;
  readonly #members = new Map<string, MockMember>();
  readonly #propagations = new Map<string, Propagation>();
  readonly #context: PropagationContext;

  constructor({ members, clock = systemClock, seed = 1000, lag, ...options }: MockKarmadaOptions) {
    this.#timers = new TimerScope(clock);
    this.controlPlane = new MockApiServer({ clock, seed, crds: [...NAMESPACED, ...CLUSTER_WIDE].map(definitionOf) });
    this.#context = {
      controlPlane: this.controlPlane,
      blindMs: trackBlindness(this.controlPlane),
      members: this.#members,
      clock: this.#timers,
      gracefulEvictionTimeoutMs: options.gracefulEvictionTimeoutMs,
      isHealthy: options.isHealthy ?? isHealthy,
    };
    for (const [name, server] of Object.entries(members)) {
      const ownLag = { dispatchMs: 500, reflectMs: 100, statusPeriodMs: 10_000, ...lag };
      this.#members.set(name, new MockMember(name, server, ownLag, this.controlPlane, this.#timers));
      const blindMs = trackBlindness(server);
      server.registry.store.subscribe(({ type, object }) => {
        const lagMs = ownLag.reflectMs + blindMs(type.kind);
        this.#propagations.get(idOf(type, object.metadata))?.works.get(name)?.syncAfter(lagMs);
      });
    }
    this.controlPlane.registry.store.subscribe((change) => this.#onChange(change));
    this.fleet = {
      controlPlane: this.controlPlane.client(),
      members: Object.fromEntries(Array.from(this.#members, ([name, { client }]) => [name, client])),
    };
  }

  member(name: string): MockMember {
    const member = this.#members.get(name);
    if (!member) throw new Error(`there is no member named ${name}`);
    return member;
  }

  /** The binding of a template. */
  binding(kind: Kind, { namespace, name }: ObjectRef): Binding | undefined {
    const bindings = namespace ? karmada.resourceBindings : karmada.clusterResourceBindings;
    return this.controlPlane.get(bindings, { namespace, name: karmada.bindingName(kind.kind, name) });
  }

  /** Replaces a member's taints. One with `NoExecute` evicts whatever does not tolerate it. */
  setTaints(name: string, taints: Taint[]): void {
    this.controlPlane.edit(karmada.clusters, { name }, { spec: { taints } });
  }

  async close(): Promise<void> {
    this.#timers.close();
    await Promise.all([
      this.controlPlane.close(),
      ...Array.from(this.#members.values(), ({ server }) => server.close()),
    ]);
  }

  #onChange({ type, object, before }: Change): void {
    const wakeAll = (reschedule: boolean) => this.#propagations.forEach((each) => each.wake({ reschedule }));
    if (type.kind === karmada.clusters.kind) {
      // As in Karmada, a change of status wakes nothing: an API that turns up late does not place a waiting resource.
      const watched = (cluster?: Cluster) => [cluster?.metadata.labels, cluster?.spec];
      if (!isDeepStrictEqual(watched(object), watched(before))) wakeAll(true);
    } else if (type.kind.endsWith('PropagationPolicy')) {
      wakeAll(false);
    } else if (type.kind.endsWith('ResourceBinding')) {
      const { resource } = (object as Binding).spec;
      this.#propagations.get(idOf(resource, resource))?.wake();
    } else {
      const id = idOf(type, object.metadata);
      if (!this.#propagations.has(id))
        this.#propagations.set(id, new Propagation(this.#context, type, object.metadata));
      this.#propagations.get(id)?.wake();
    }
  }
}

const idOf = ({ kind }: { kind: string }, ref: ObjectRef) => `${kind} ${keyOf(ref)}`;

/** What `examples/karmada/interpreter.yaml` says of this operator's status. Other kinds are healthy once seen. */
function isHealthy(copy: KubeObject & { status?: { conditions?: Condition[] } }): boolean {
  if (copy.kind !== karmada.templates.kind) return true;
  const current = (type: string) => {
    const condition = karmada.conditionOf(copy, type);
    return condition?.observedGeneration === copy.metadata.generation ? condition?.status : undefined;
  };
  if (current('Ready')) return current('Ready') === 'True';
  return current('Reconciling') === 'False' && current('Stalled') === 'False';
}

function definitionOf(kind: Kind): CustomResourceDefinition {
  const [group = '', version = ''] = kind.apiVersion.split('/');
  const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  return {
    metadata: { name: `${kind.plural}.${group}` },
    spec: {
      group,
      scope: NAMESPACED.includes(kind) ? 'Namespaced' : 'Cluster',
      names: { kind: kind.kind, plural: kind.plural },
      versions: [
        { name: version, served: true, storage: true, schema: { openAPIV3Schema }, subresources: { status: {} } },
      ],
    },
  };
}
