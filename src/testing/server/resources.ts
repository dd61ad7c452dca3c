import type { KubeObject, ObjectRef } from '../../api/kubernetes.js';
import type { JsonPatch } from '../../kube/client.js';
import type { ResourceType } from './catalog.js';
import { isFields, jsonPatch, mergePatch, valueAt } from './documents.js';
import type { DeleteOptions, Registry } from './registry.js';
import { NO_SUCH_PATH, type ApiRequest, type Reply } from './requests.js';
import { invalid, methodNotAllowed, Refusal } from './status.js';

/** How many paged lists can be under way before the oldest one's token expires. */
const OPEN_LISTS = 100;

/** Serves objects and lists of them over the registry. */
export class Resources {
  readonly #registry: Registry;
  /** Every page of a list comes from the moment of its first. */
  readonly #snapshots = new Map<string, { items: KubeObject[]; resourceVersion: string }>();
  #listsPaged = 0;

  constructor(registry: Registry) {
    this.#registry = registry;
  }

  expireLists(): void {
    this.#snapshots.clear();
  }

  serve(type: ResourceType, request: ApiRequest): Reply {
    const { verb, namespace, name, subresource } = request;
    const served =
      !subresource || (subresource === 'status' && type.hasStatus) || (subresource === 'scale' && type.scale);
    if (!served || (type.namespaced ? !namespace && verb !== 'list' : namespace)) return NO_SUCH_PATH;
    if (name) {
      const ref = { namespace, name };
      if (verb === 'get') return { status: 200, body: view(type, this.#registry.require(type, ref), subresource) };
      if (verb === 'update' || verb === 'patch') return { status: 200, body: this.#write(type, ref, request) };
      if (verb === 'delete' && !subresource) return this.#delete(type, ref, request);
    } else if (verb === 'create') {
      const object = objectIn(request.body, type, { namespace });
      return { status: 201, body: this.#registry.create(type, object, { dryRun: 'dryRun' in request.query }) };
    } else if (verb === 'list' || verb === 'delete') {
      const list = this.#list(type, request);
      if (verb === 'delete') for (const { metadata } of list.items) this.#delete(type, metadata, request);
      return { status: 200, body: list };
    }
    throw methodNotAllowed();
  }

  #list(type: ResourceType, { namespace, query }: ApiRequest) {
    const { labelSelector, fieldSelector } = query;
    const [id = String(++this.#listsPaged), offset = 0] = query.continue ? query.continue.split('.') : [];
    const snapshot = query.continue
      ? this.#snapshots.get(id)
      : {
          items: this.#registry.list(type, { namespace, labelSelector, fieldSelector }),
          resourceVersion: String(this.#registry.store.revision),
        };
    if (!snapshot)
      throw new Refusal(410, 'The provided continue parameter is too old to display a consistent list result.');
    const end = Number(offset) + (Number(query.limit) || Infinity);
    const hasMore = end < snapshot.items.length;
    if (hasMore) this.#snapshots.set(id, snapshot);
    if (this.#snapshots.size > OPEN_LISTS) this.#snapshots.delete(this.#snapshots.keys().next().value!);
    // The items of a built-in kind do not repeat what the list says they are.
    const named = type.custom ? { apiVersion: type.apiVersion } : { apiVersion: undefined, kind: undefined };
    return {
      apiVersion: type.apiVersion,
      kind: `${type.kind}List`,
      metadata: { resourceVersion: snapshot.resourceVersion, continue: hasMore ? `${id}.${end}` : undefined },
      items: snapshot.items.slice(Number(offset), end).map((item) => ({ ...item, ...named })),
    };
  }

  #write(type: ResourceType, ref: ObjectRef, request: ApiRequest): object {
    const { verb, subresource, body, query } = request;
    const stored = this.#registry.require(type, ref);
    const written = verb === 'patch' ? patched(view(type, stored, subresource), request) : body;
    let object = objectIn(written, subresource === 'scale' ? SCALE : type, ref);
    const { uid, resourceVersion } = object.metadata;
    if (verb === 'update') {
      this.#registry.checkPreconditions(type, stored, { uid });
      if (type.custom && !resourceVersion) {
        throw invalid(type, ref.name, ['metadata.resourceVersion: Invalid value: 0: must be specified for an update']);
      }
    }
    if (subresource === 'scale') {
      this.#registry.checkPreconditions(type, stored, { uid });
      const replicas = valueAt(object, ['spec', 'replicas']) ?? 0;
      const change = fieldsOf(type.scale?.specReplicasPath).reduceRight((value, key) => ({ [key]: value }), replicas);
      object = mergePatch(stored, { ...change, metadata: { resourceVersion } }) as KubeObject;
    }
    const part = subresource === 'status' ? 'status' : 'main';
    return view(type, this.#registry.update(type, object, part, 'dryRun' in query), subresource);
  }

  #delete(type: ResourceType, ref: ObjectRef, { body, query }: ApiRequest): Reply {
    const { propagationPolicy, gracePeriodSeconds, dryRun } = query;
    const fromQuery = {
      propagationPolicy,
      gracePeriodSeconds: gracePeriodSeconds && Number(gracePeriodSeconds),
      dryRun,
    };
    const options = (isFields(body) ? body : fromQuery) as DeleteOptions;
    const { object, gone } = this.#registry.delete(type, ref, options);
    if (!gone || type.resource === 'pods') return { status: 200, body: object };
    const details = { name: ref.name, group: type.group || undefined, kind: type.plural, uid: object.metadata.uid };
    return { status: 200, body: { kind: 'Status', apiVersion: 'v1', metadata: {}, status: 'Success', details } };
  }
}

const SCALE = { apiVersion: 'autoscaling/v1', kind: 'Scale' };

const fieldsOf = (jsonPath = '') => jsonPath.split('.').slice(1);

function view(type: ResourceType, object: KubeObject, subresource: string | undefined): object {
  if (subresource !== 'scale') return { ...object, apiVersion: type.apiVersion };
  const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
  return {
    ...SCALE,
    metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
    spec: { replicas: valueAt(object, fieldsOf(type.scale?.specReplicasPath)) || undefined },
    status: { replicas: valueAt(object, fieldsOf(type.scale?.statusReplicasPath)) ?? 0 },
  };
}

function patched(object: object, { contentType, body }: ApiRequest): unknown {
  if (contentType.startsWith('application/merge-patch+json')) return mergePatch(object, body);
  if (!contentType.startsWith('application/json-patch+json')) {
    throw new Refusal(415, 'accepted media types include: application/json-patch+json, application/merge-patch+json');
  }
  if (!Array.isArray(body)) throw new Refusal(400, 'a JSON Patch must be an array');
  return jsonPatch(object, body as JsonPatch);
}

/** The object in a request's body, which must agree with the request's path. */
export function objectIn(body: unknown, type: typeof SCALE, { namespace, name }: Partial<ObjectRef>): KubeObject {
  if (!isFields(body)) throw new Refusal(400, 'the body of the request is not a JSON object');
  const { apiVersion, kind, metadata } = body as Partial<KubeObject>;
  const claims = [
    ['API version', apiVersion, type.apiVersion],
    ['kind', kind, type.kind],
    ['namespace', metadata?.namespace, namespace],
    ['name', metadata?.name ?? '(none)', name],
  ];
  for (const [what, given, expected] of claims) {
    if (given && expected && given !== expected) {
      throw new Refusal(
        400,
        `the ${what} of the object (${given}) does not match the ${what} on the URL (${expected})`,
      );
    }
  }
  return { ...body, metadata: { name: '', ...metadata, namespace } };
}
