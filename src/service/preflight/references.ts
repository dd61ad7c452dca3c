import type { KubeObject, PodSpec } from '../../api/kubernetes.js';
import type { KubeClient } from '../../kube/client.js';
import { configMaps, defineKind, secrets, serviceAccounts, type Kind } from '../../kube/kinds.js';
import type { PodGroup } from './quota.js';

const claims = defineKind('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims');

export interface MissingReference {
  reason: `${'ServiceAccount' | 'Secret' | 'ConfigMap' | 'PersistentVolumeClaim'}NotFound`;
  message: string;
}

interface Reference {
  kind: Kind;
  name: string;
  keys: string[];
}

type Source = { name?: string; optional?: boolean; key?: string; items?: { key: string }[] } | undefined;

/** What a pod cannot start without. The API server admits it all the same, and the kubelet then waits for ever. */
function referencesOf({ serviceAccountName, volumes = [], containers, initContainers = [] }: PodSpec): Reference[] {
  const all = [...initContainers, ...containers];
  const variables = all.flatMap(({ env = [] }) => env.map(({ valueFrom }) => valueFrom));
  const bulk = all.flatMap(({ envFrom = [] }) => envFrom);
  const projected = volumes.flatMap(({ projected }) => projected?.sources ?? []);
  const of = (kind: Kind, sources: Source[]) =>
    sources.flatMap((source) => {
      if (!source?.name || source.optional) return [];
      return { kind, name: source.name, keys: source.key ? [source.key] : (source.items ?? []).map(({ key }) => key) };
    });
  return [
    ...of(serviceAccounts, [{ name: serviceAccountName }]),
    ...of(secrets, [
      ...variables.map((source) => source?.secretKeyRef),
      ...bulk.map(({ secretRef }) => secretRef),
      ...volumes.map(({ secret }) => secret && { ...secret, name: secret.secretName }),
      ...projected.map(({ secret }) => secret),
    ]),
    ...of(configMaps, [
      ...variables.map((source) => source?.configMapKeyRef),
      ...bulk.map(({ configMapRef }) => configMapRef),
      ...[...volumes, ...projected].map(({ configMap }) => configMap),
    ]),
    ...of(
      claims,
      volumes.map(({ persistentVolumeClaim }) => ({ name: persistentVolumeClaim?.claimName })),
    ),
  ];
}

/** `created` are the objects that come with the cluster itself. */
export async function checkReferences(
  kube: KubeClient,
  groups: PodGroup[],
  created: KubeObject[],
): Promise<MissingReference | undefined> {
  const needed = new Map<string, Reference>();
  for (const reference of groups.flatMap(({ pod }) => (pod.spec ? referencesOf(pod.spec) : []))) {
    const label = `${reference.kind.kind} ${reference.name}`;
    needed.set(label, { ...reference, keys: [...(needed.get(label)?.keys ?? []), ...reference.keys] });
  }
  for (const { kind, metadata } of created) needed.delete(`${kind} ${metadata.name}`);

  const namespace = groups[0]?.pod.metadata.namespace;
  const results = await Promise.allSettled(
    [...needed].map(async ([label, { kind, name, keys }]): Promise<MissingReference | undefined> => {
      const found = (await kube.get(kind, { namespace, name })) as { data?: object; binaryData?: object } | undefined;
      const reason = `${kind.kind}NotFound` as MissingReference['reason'];
      if (!found) return { reason, message: `${label} does not exist` };
      const missing = keys.find((key) => !Object.hasOwn({ ...found.data, ...found.binaryData }, key));
      return missing === undefined ? undefined : { reason, message: `${label} has no key ${missing}` };
    }),
  );
  // One that may not be read must not hide another that is missing.
  for (const result of results) if (result.status === 'fulfilled' && result.value) return result.value;
  for (const result of results) if (result.status === 'rejected') throw result.reason;
  return undefined;
}
