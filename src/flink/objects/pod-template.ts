import type { DeploymentSpec } from '../../api/flink-deployment.js';
import type { Container, PodTemplate } from '../../api/kubernetes.js';
import type { Options } from '../../api/options.js';
import { isRecord } from '../../api/text/structured.js';
import { MAIN_CONTAINER, type Role } from '../names.js';

type Item = Record<string, unknown>;
type Identify = (item: Item, index: number) => unknown;

const byName: Identify = (item) => item.name;
const byPosition: Identify = (_, index) => index;
const byContent: Identify = (item) => JSON.stringify(Object.entries(item).sort());

/** What identifies an item of each list in a pod. Kubernetes gives the last two no key, but both only ever add. */
const MERGE_KEYS = new Map<string, Identify>([
  ...[
    'containers',
    'initContainers',
    'volumes',
    'env',
    'imagePullSecrets',
    'resourceClaims',
    'claims',
    'schedulingGates',
  ].map((list) => [list, byName] as const),
  ['volumeMounts', (item) => item.mountPath],
  ['volumeDevices', (item) => item.devicePath],
  ['hostAliases', (item) => item.ip],
  ['ports', (item) => JSON.stringify([item.containerPort, item.protocol ?? 'TCP'])],
  ['topologySpreadConstraints', (item) => JSON.stringify([item.topologyKey, item.whenUnsatisfiable])],
  ['tolerations', byContent],
  ['envFrom', byContent],
]);

/** Fields of which an object may have only one, so that the overlay's choice displaces the base's. */
const isAlternative = (parent: string, field: string) =>
  parent === 'env' || parent === 'volumes'
    ? field !== 'name'
    : /Probe$|^postStart$|^preStop$/.test(parent) && ['exec', 'httpGet', 'tcpSocket', 'grpc', 'sleep'].includes(field);

function merge(base: unknown, overlay: unknown, field: string, mergeByName: boolean | undefined): unknown {
  if (Array.isArray(base) && Array.isArray(overlay)) {
    const items = [...(base as unknown[]), ...(overlay as unknown[])];
    if (!items.every(isRecord)) return overlay;
    const named = mergeByName && items.every((item) => item.name !== undefined);
    const identify = mergeByName === undefined ? MERGE_KEYS.get(field) : named ? byName : byPosition;
    if (!identify) return overlay;
    const merged: unknown[] = [...(base as Item[])];
    const places = new Map((base as Item[]).map((item, index) => [identify(item, index), index]));
    (overlay as Item[]).forEach((item, index) => {
      const place = places.get(identify(item, index)) ?? merged.length;
      merged[place] = merge(merged[place], item, field, mergeByName);
    });
    return merged;
  }
  if (!isRecord(base) || !isRecord(overlay)) return overlay;
  const chosen = Object.keys(overlay).some((key) => isAlternative(field, key));
  const kept = Object.entries(base).filter(
    ([key]) => !chosen || !isAlternative(field, key) || (key in overlay && key !== 'valueFrom'),
  );
  const merged = new Map(kept);
  for (const [key, value] of Object.entries(overlay)) merged.set(key, merge(merged.get(key), value, key, mergeByName));
  return Object.fromEntries(merged);
}

/** The role's template laid over the common one. It shares parts with the spec, so never change it. */
export function specTemplate(spec: DeploymentSpec, role: Role, options: Options): PodTemplate | undefined {
  const [common, own] = [spec.podTemplate, spec[role]?.podTemplate];
  return common && own
    ? (merge(common, own, '', options['pod-template.merge-arrays-by-name']) as PodTemplate)
    : (own ?? common);
}

export const mainContainerOf = (template: PodTemplate | undefined): Container =>
  template?.spec?.containers?.find((container) => container.name === MAIN_CONTAINER) ?? { name: MAIN_CONTAINER };
