import type { KubeObject, ObjectMeta, ObjectRef, Pod } from '../../api/kubernetes.js';
import type { Selection } from '../../kube/client.js';
import type { Clock } from '../../kube/clock.js';
import type { Kind } from '../../kube/kinds.js';
import type { Random } from '../random.js';
import { timestamp } from '../timer-scope.js';
import { problemsOf, withDefaults } from './built-in-rules.js';
import { Catalog, resourceOf, type ResourceType } from './catalog.js';
import { sameJson } from './documents.js';
import { enforce, type Policy } from './policies.js';
import { conform } from './schema.js';
import { compileFilter } from './selectors.js';
import { alreadyExists, conflict, invalid, notFound, Refusal } from './status.js';
import { Store, type Change } from './store.js';

type WithStatus = KubeObject & { status?: unknown };

export interface DeleteOptions {
  propagationPolicy?: 'Foreground' | 'Background' | 'Orphan';
  gracePeriodSeconds?: number;
  preconditions?: { uid?: string; resourceVersion?: string };
  dryRun?: boolean;
}

export const FOREGROUND = 'foregroundDeletion';
export const ORPHAN = 'orphan';
export const CRD_CLEANUP = 'customresourcecleanup.apiextensions.k8s.io';
export const NAMESPACE_CLEANUP = 'kubernetes';

/** The kinds that hold other objects stay until those have gone. */
const CLEANUP_FINALIZERS: Record<string, string[]> = {
  'customresourcedefinitions.apiextensions.k8s.io': [CRD_CLEANUP],
  namespaces: [NAMESPACE_CLEANUP],
};

const FIRST_STATUS: Record<string, object> = { pods: { phase: 'Pending' }, namespaces: { phase: 'Active' } };

/** The rules of creating, updating and deleting. Clients and the mock's own controllers both write through it. */
export class Registry {
  readonly store = new Store();
  readonly catalog = new Catalog();
  /** Each may refuse a creation by throwing. */
  readonly admission: ((type: ResourceType, object: KubeObject) => void)[] = [];
  readonly policies = new Set<Policy>();

  constructor(
    readonly clock: Clock,
    readonly random: Random,
  ) {}

  typeOf(kind: Kind): ResourceType {
    const type = this.catalog.find(kind);
    if (!type) throw new Refusal(404, `the server does not serve ${resourceOf(kind)}`);
    return type;
  }

  get<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): T | undefined {
    return this.store.get(resourceOf(kind), ref) as T | undefined;
  }

  require<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): T {
    const object = this.get(kind, ref);
    if (!object) throw notFound(this.typeOf(kind), ref.name);
    return object;
  }

  list<T extends KubeObject>(kind: Kind<T>, selection: Selection = {}): T[] {
    const resource = resourceOf(kind);
    return this.store.list(resource, compileFilter(resource, selection)) as T[];
  }

  onChange<T extends KubeObject>(kind: Kind<T>, listener: (change: Change<T>) => void): () => void {
    const resource = resourceOf(kind);
    return this.store.subscribe((change) => change.type.resource === resource && listener(change as Change<T>));
  }

  create<T extends KubeObject>(kind: Kind<T>, given: T, { dryRun = false } = {}): T {
    const type = this.typeOf(kind);
    const { generateName, resourceVersion } = given.metadata;
    const generated = () =>
      generateName && generateName.slice(0, 58) + this.random.text(5, 'bcdfghjklmnpqrstvwxz2456789');
    const metadata: ObjectMeta = {
      ...given.metadata,
      deletionTimestamp: undefined,
      deletionGracePeriodSeconds: undefined,
      name: given.metadata.name || (generated() ?? ''),
      namespace: type.namespaced ? (given.metadata.namespace ?? 'default') : undefined,
      uid: this.random.uuid(),
      creationTimestamp: timestamp(this.clock),
      generation: type.hasGeneration ? 1 : undefined,
    };
    const status = type.custom ? undefined : (FIRST_STATUS[type.resource] ?? {});
    const candidate = { ...given, metadata, ...(type.hasStatus && { status }) };
    for (const admit of this.admission) admit(type, candidate);
    const object = this.#checked(type, candidate);
    enforce(this.policies, type, object, true);
    if (resourceVersion) throw new Refusal(500, 'resourceVersion should not be set on objects to be created', '');
    const existing = this.store.get(type.resource, metadata);
    if (existing) throw alreadyExists(type, metadata.name, !!existing.metadata.deletionTimestamp);
    return (dryRun ? object : this.store.commit(type, fitForEtcd(object))) as T;
  }

  /** `part` is what the write may change; the rest stays as it is stored. */
  update<T extends KubeObject>(kind: Kind<T>, given: T, part: 'main' | 'status' | 'all' = 'all', dryRun = false): T {
    const type = this.typeOf(kind);
    const before: WithStatus = this.require(kind, given.metadata);
    const { name, resourceVersion } = given.metadata;
    if (resourceVersion && resourceVersion !== before.metadata.resourceVersion) {
      const why = 'the object has been modified; please apply your changes to the latest version and try again';
      throw conflict(type, name, why);
    }
    const { uid, creationTimestamp, generation, deletionTimestamp, deletionGracePeriodSeconds } = before.metadata;
    const owned = { uid, creationTimestamp, generation, deletionTimestamp, deletionGracePeriodSeconds };
    let next: WithStatus = {
      ...given,
      metadata: { ...given.metadata, ...owned, resourceVersion: before.metadata.resourceVersion },
    };
    if (part === 'status') next = { ...before, status: next.status };
    else if ((given.metadata.uid ?? uid) !== uid) {
      throw invalid(type, name, [`metadata.uid: Invalid value: "${given.metadata.uid}": field is immutable`]);
    } else if (part === 'main' && type.hasStatus) next.status = before.status;
    if (part !== 'status' || type.custom) next = this.#checked(type, next, before);
    if (part === 'main') enforce(this.policies, type, next, false);

    if (sameJson(next, before)) return before as T;
    if (generation && !sameJson(intentOf(type, next), intentOf(type, before))) {
      next = { ...next, metadata: { ...next.metadata, generation: generation + 1 } };
    }
    if (dryRun) return next as T;
    if (!isReleased(next)) return this.store.commit(type, fitForEtcd(next)) as T;
    // Watchers never see the write that removed the last finalizer, only the object going.
    this.store.commit(type, before, true);
    return next as T;
  }

  /** Writes the status over whatever is stored, if the object still exists. */
  setStatus<T extends WithStatus>(kind: Kind<T>, object: T, status: T['status']): void {
    const current = this.store.withUid(object.metadata.uid)?.object;
    if (current) this.update(kind, { ...(current as T), status }, 'status');
  }

  removeFinalizer(kind: Kind, ref: ObjectRef, finalizer: string): void {
    const object = this.get(kind, ref);
    if (!object?.metadata.finalizers?.includes(finalizer)) return;
    const finalizers = object.metadata.finalizers.filter((other) => other !== finalizer);
    this.update(kind, { ...object, metadata: { ...object.metadata, finalizers } });
  }

  delete(kind: Kind, ref: ObjectRef, options: DeleteOptions = {}): { object: KubeObject; gone: boolean } {
    const type = this.typeOf(kind);
    const before = this.require(kind, ref);
    this.checkPreconditions(type, before, options.preconditions);
    const { deletionTimestamp, deletionGracePeriodSeconds = Infinity, generation } = before.metadata;

    const finalizers = new Set(before.metadata.finalizers);
    if (!deletionTimestamp) for (const cleanup of CLEANUP_FINALIZERS[type.resource] ?? []) finalizers.add(cleanup);
    for (const [policy, finalizer] of Object.entries({ Foreground: FOREGROUND, Orphan: ORPHAN })) {
      if (options.propagationPolicy === policy) finalizers.add(finalizer);
      else if (options.propagationPolicy) finalizers.delete(finalizer);
    }
    const grace = Math.min(deletionGracePeriodSeconds, type.resource === 'pods' ? graceOf(before, options) : 0);
    const metadata = {
      ...before.metadata,
      finalizers: finalizers.size > 0 ? [...finalizers] : undefined,
      deletionTimestamp: grace < deletionGracePeriodSeconds ? timestamp(this.clock, grace * 1000) : deletionTimestamp,
      deletionGracePeriodSeconds: grace,
      generation: generation && generation + Number(!deletionTimestamp),
    };
    const next = { ...before, metadata };
    const gone = isReleased(next);
    if (options.dryRun || sameJson(next, before)) return { object: next, gone };
    return { object: this.store.commit(type, gone ? before : next, gone), gone };
  }

  checkPreconditions(type: ResourceType, { metadata }: KubeObject, wanted: DeleteOptions['preconditions']): void {
    for (const [field, label] of [['uid', 'UID'] as const, ['resourceVersion', 'ResourceVersion'] as const]) {
      if (!wanted?.[field] || wanted[field] === metadata[field]) continue;
      const why = `${label} in precondition: ${wanted[field]}, ${label} in object meta: ${metadata[field]}`;
      throw conflict(type, metadata.name, `Precondition failed: ${why}`);
    }
  }

  #checked(type: ResourceType, given: KubeObject, before?: KubeObject): KubeObject {
    const schema = type.custom?.schema;
    const defaulted = withDefaults(type, given);
    const { object, problems } = schema ? conform(defaulted, schema) : { object: defaulted, problems: [] };
    // What was stored under a laxer schema may stay as it is.
    const excused = schema && before && problems.length > 0 ? conform(before, schema).problems : [];
    const all = [...problemsOf(type, object, before), ...problems.filter((problem) => !excused.includes(problem))];
    if (all.length > 0) throw invalid(type, object.metadata.name, all);
    return object;
  }
}

/** etcd's default `--max-request-bytes`. A dry run never gets that far. */
const ETCD_LIMIT_BYTES = 1.5 * 2 ** 20;

function fitForEtcd(object: KubeObject): KubeObject {
  const json = JSON.stringify(object);
  // Go writes each of these as a six-byte escape.
  const isTooLarge =
    json.length * 6 > ETCD_LIMIT_BYTES && Buffer.byteLength(json.replace(/[<>&]/g, '\\u0000')) > ETCD_LIMIT_BYTES;
  if (isTooLarge) throw new Refusal(500, 'etcdserver: request is too large', '');
  return object;
}

const isReleased = ({ metadata }: KubeObject) => metadata.deletionGracePeriodSeconds === 0 && !metadata.finalizers;

/** The part whose change raises the generation. For a Deployment that includes its annotations. */
function intentOf(type: ResourceType, { metadata, status, apiVersion, ...rest }: WithStatus): unknown[] {
  return [rest, !type.hasStatus && status, type.resource === 'deployments.apps' && metadata.annotations];
}

/** Only a pod that may be running has anything to wait for. */
function graceOf({ spec, status }: Pod, { gracePeriodSeconds }: DeleteOptions): number {
  if (!spec?.nodeName || status?.phase === 'Succeeded' || status?.phase === 'Failed') return 0;
  return gracePeriodSeconds ?? spec.terminationGracePeriodSeconds ?? 0;
}
