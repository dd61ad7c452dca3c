import type * as api from '../../api/kubernetes.js';
import type { ResourceType } from './catalog.js';
import { sameJson } from './documents.js';
import { Refusal } from './status.js';

const DNS_LABEL = /^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/;
const DNS_SUBDOMAIN = /^(?=.{1,253}$)[a-z\d]([-a-z\d]*[a-z\d])?(\.[a-z\d]([-a-z\d]*[a-z\d])?)*$/;
const QUALIFIED_NAME = /^([a-z\d]([-a-z\d.]{0,251}[a-z\d])?\/)?[A-Za-z\d]([-\w.]{0,61}[A-Za-z\d])?$/;
const LABEL_VALUE = /^([A-Za-z\d]([-\w.]{0,61}[A-Za-z\d])?)?$/;
const NAMES: Record<string, RegExp> = { namespaces: DNS_LABEL, services: /^[a-z]([-a-z\d]{0,61}[a-z\d])?$/ };
const CONFIG_MAP_BYTES = 1_048_576;
const ANNOTATIONS_BYTES = 262_144;

/** Go leaves an empty map or list out of its JSON. */
const unlessEmpty = <T extends object>(value: T | undefined) =>
  value && Object.keys(value).length > 0 ? value : undefined;

/** The object as the real server would store it, as far as a client could trip over the difference. */
export function withDefaults(type: ResourceType, given: api.KubeObject): api.KubeObject {
  const { labels, annotations, finalizers, ownerReferences } = given.metadata;
  const metadata = {
    ...given.metadata,
    labels: unlessEmpty(labels),
    annotations: unlessEmpty(annotations),
    finalizers: unlessEmpty(finalizers),
    ownerReferences: unlessEmpty(ownerReferences),
  };
  const object = { ...given, apiVersion: type.apiVersion, kind: type.kind, metadata };
  return { ...object, ...defaultedFields(type.resource, object) };
}

function defaultedFields(resource: string, object: api.KubeObject): object | undefined {
  switch (resource) {
    case 'configmaps':
      return { data: unlessEmpty((object as api.ConfigMap).data) };
    case 'secrets': {
      const { type = 'Opaque', data, stringData = {} } = object as api.Secret;
      const encoded = Object.entries(stringData).map(([key, text]) => [key, Buffer.from(text).toString('base64')]);
      return { type, data: unlessEmpty({ ...data, ...Object.fromEntries(encoded) }) as object, stringData: undefined };
    }
    case 'services':
      return { spec: { type: 'ClusterIP', ...(object as api.Service).spec } };
    case 'pods': {
      const { spec } = object as api.Pod;
      const serviceAccountName = spec?.serviceAccountName ?? spec?.serviceAccount ?? 'default';
      return { spec: { restartPolicy: 'Always', terminationGracePeriodSeconds: 30, ...spec, serviceAccountName } };
    }
    case 'deployments.apps': {
      const { spec } = object as api.Deployment;
      return { spec: { replicas: 1, ...spec, paused: spec?.paused || undefined } };
    }
    default:
      return undefined;
  }
}

const bad = (path: string, value: unknown, why: string) => `${path}: Invalid value: ${JSON.stringify(value)}: ${why}`;

/** Why the real server would answer 422. */
export function* problemsOf(type: ResourceType, object: api.KubeObject, before?: api.KubeObject): Generator<string> {
  const { name, ownerReferences = [], finalizers = [] } = object.metadata;
  const pattern = NAMES[type.resource] ?? DNS_SUBDOMAIN;
  if (!name) yield 'metadata.name: Required value: name or generateName is required';
  else if (!pattern.test(name)) yield bad('metadata.name', name, `must match ${pattern.source}`);
  yield* metadataProblems('metadata', object.metadata);
  if (ownerReferences.some((owner) => !owner.uid)) yield bad('metadata.ownerReferences.uid', '', 'must not be empty');
  if (before?.metadata.deletionTimestamp && finalizers.some((one) => !before.metadata.finalizers?.includes(one))) {
    yield 'metadata.finalizers: Forbidden: no new finalizers can be added if the object is being deleted';
  }

  if (type.resource === 'configmaps') {
    const { data = {} } = object as api.ConfigMap;
    requireText('data', data);
    if (Buffer.byteLength(Object.values(data).join('')) > CONFIG_MAP_BYTES)
      yield `[]: Too long: may not be more than ${CONFIG_MAP_BYTES} bytes`;
  }
  if (type.resource === 'pods') yield* podProblems('spec', (object as api.Pod).spec);
  if (type.resource === 'deployments.apps') yield* deploymentProblems(object, before);
  if (type.kind === 'CustomResourceDefinition') {
    const { spec } = object as Partial<api.CustomResourceDefinition>;
    if (!spec?.versions?.length) yield 'spec.versions: Required value';
    else if (name !== `${spec.names?.plural}.${spec.group}`) {
      yield bad('metadata.name', name, 'must be spec.names.plural+"."+spec.group');
    }
  }
}

function requireText(path: string, map: Record<string, unknown> = {}): void {
  const other = Object.values(map).find((value) => typeof value !== 'string');
  if (other !== undefined) throw new Refusal(400, `json: cannot unmarshal ${typeof other} into ${path} of type string`);
}

function* metadataProblems(path: string, { labels = {}, annotations = {} }: Partial<api.ObjectMeta> = {}) {
  requireText(`${path}.labels`, labels);
  requireText(`${path}.annotations`, annotations);
  for (const [key, value] of Object.entries(labels)) {
    if (!QUALIFIED_NAME.test(key)) yield bad(`${path}.labels`, key, 'must be a qualified name');
    if (!LABEL_VALUE.test(value)) yield bad(`${path}.labels`, value, `must match ${LABEL_VALUE.source}`);
  }
  let bytes = 0;
  for (const [key, value] of Object.entries(annotations)) {
    if (!QUALIFIED_NAME.test(key.toLowerCase())) yield bad(`${path}.annotations`, key, 'must be a qualified name');
    bytes += Buffer.byteLength(key + value);
  }
  if (bytes > ANNOTATIONS_BYTES) yield `${path}.annotations: Too long: may not be more than ${ANNOTATIONS_BYTES} bytes`;
}

function* deploymentProblems({ spec }: api.Deployment, before: api.Deployment | undefined): Generator<string> {
  if (!spec?.selector || !spec.template) {
    yield 'spec: Required value: a selector and a template';
    return;
  }
  const { replicas = 1, selector, template } = spec;
  if (replicas < 0) yield bad('spec.replicas', replicas, 'must be greater than or equal to 0');
  if (before && !sameJson(selector, before.spec?.selector)) yield bad('spec.selector', selector, 'field is immutable');
  const labels = template.metadata?.labels;
  if (Object.entries(selector.matchLabels ?? {}).some(([key, value]) => labels?.[key] !== value)) {
    yield bad('spec.template.metadata.labels', labels, '`selector` does not match template `labels`');
  }
  const { restartPolicy = 'Always' } = template.spec ?? {};
  if (restartPolicy !== 'Always') {
    yield `spec.template.spec.restartPolicy: Unsupported value: "${restartPolicy}": supported values: "Always"`;
  }
  yield* metadataProblems('spec.template', template.metadata);
  yield* podProblems('spec.template.spec', template.spec);
}

function* podProblems(path: string, spec: api.PodSpec | undefined): Generator<string> {
  if (!spec?.containers?.length) {
    yield `${path}.containers: Required value`;
    return;
  }
  const volumes = (spec.volumes ?? []).map(({ name }) => name);
  const containers = spec.containers.map(({ name }) => name);
  for (const [list, names] of Object.entries({ volumes, containers })) {
    for (const [index, name] of names.entries()) {
      const at = `${path}.${list}[${index}].name`;
      if (!DNS_LABEL.test(name ?? '')) yield bad(at, name, `must match ${DNS_LABEL.source}`);
      if (names.indexOf(name) < index) yield `${at}: Duplicate value: "${name}"`;
    }
  }
  for (const [index, { image, volumeMounts = [] }] of spec.containers.entries()) {
    if (!image) yield `${path}.containers[${index}].image: Required value`;
    for (const [position, { name, mountPath }] of volumeMounts.entries()) {
      const at = `${path}.containers[${index}].volumeMounts[${position}]`;
      if (!volumes.includes(name)) yield `${at}.name: Not found: "${name}"`;
      if (volumeMounts.findIndex((mount) => mount.mountPath === mountPath) < position) {
        yield bad(`${at}.mountPath`, mountPath, 'must be unique');
      }
    }
  }
}
