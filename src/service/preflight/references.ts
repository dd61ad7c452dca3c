import type { KubeObject, PodSpec } from '../../api/kubernetes.js';
import { tolerate, type KubeClient } from '../../kube/client.js';
import { configMaps, defineKind, secrets, serviceAccounts, type Kind } from '../../kube/kinds.js';
import { CannotCheckError } from './cannot-check.js';
import type { PodGroup } from './pods.js';

const claims = defineKind('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims');

const SECRETS_STORE = 'secrets-store.csi.k8s.io';
const secretProviderClasses = defineKind<KubeObject & { spec?: { secretObjects?: { secretName?: string }[] } }>(
  'secrets-store.csi.x-k8s.io/v1',
  'SecretProviderClass',
  'secretproviderclasses',
);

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

const containersOf = ({ containers, initContainers = [] }: PodSpec) => [...initContainers, ...containers];

/** The kubelet sets up no other. */
function mountedVolumes(spec: PodSpec): NonNullable<PodSpec['volumes']> {
  const mounts = containersOf(spec).flatMap(({ volumeMounts = [] }) => volumeMounts);
  return (spec.volumes ?? []).filter((volume) => mounts.some(({ name }) => name === volume.name));
}

/** What a pod cannot start without. The API server admits it all the same, and the kubelet then waits for ever. */
function referencesOf(spec: PodSpec): Reference[] {
  const { serviceAccountName, volumes: declared = [] } = spec;
  const [all, volumes] = [containersOf(spec), mountedVolumes(spec)];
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
      declared.map(({ persistentVolumeClaim }) => ({ name: persistentVolumeClaim?.claimName })),
    ),
  ];
}

/** Whether the Secrets Store CSI driver makes this Secret, which it does only once a pod mounts its volume. */
async function isMadeAtMount(kube: KubeClient, namespace: string | undefined, specs: PodSpec[], secret: string) {
  const names = specs
    .flatMap(mountedVolumes)
    .flatMap(({ csi }) => (csi?.driver === SECRETS_STORE && csi.volumeAttributes?.secretProviderClass) || []);
  let unread;
  for (const name of new Set(names)) {
    const found = await kube.get(secretProviderClasses, { namespace, name }).catch(tolerate(403));
    if (found?.spec?.secretObjects?.some(({ secretName }) => secretName === secret)) return true;
    if (!found) unread = name;
  }
  if (unread)
    throw new CannotCheckError(`SecretProviderClass ${unread} cannot be read, and may provide Secret ${secret}`);
  return false;
}

/** `created` are the objects that come with the cluster itself. */
export async function checkReferences(
  kube: KubeClient,
  groups: PodGroup[],
  created: KubeObject[],
): Promise<MissingReference | undefined> {
  const needed = new Map<string, Reference>();
  const specs = groups.flatMap(({ pod }) => pod.spec ?? []);
  for (const reference of specs.flatMap(referencesOf)) {
    const label = `${reference.kind.kind} ${reference.name}`;
    needed.set(label, { ...reference, keys: [...(needed.get(label)?.keys ?? []), ...reference.keys] });
  }
  for (const { kind, metadata } of created) needed.delete(`${kind} ${metadata.name}`);

  const namespace = groups[0]?.pod.metadata.namespace;
  const results = await Promise.allSettled(
    [...needed].map(async ([label, { kind, name, keys }]): Promise<MissingReference | undefined> => {
      const found = (await kube.get(kind, { namespace, name })) as { data?: object; binaryData?: object } | undefined;
      const missing = keys.find((key) => !Object.hasOwn({ ...found?.data, ...found?.binaryData }, key));
      if (found && missing === undefined) return undefined;
      if (kind === secrets && (await isMadeAtMount(kube, namespace, specs, name))) return undefined;
      const reason = `${kind.kind}NotFound` as MissingReference['reason'];
      return { reason, message: `${label} ${found ? `has no key ${missing}` : 'does not exist'}` };
    }),
  );
  // One that may not be read must not hide another that is missing.
  for (const result of results) if (result.status === 'fulfilled' && result.value) return result.value;
  for (const result of results) if (result.status === 'rejected') throw result.reason;
  return undefined;
}
