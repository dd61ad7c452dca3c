import type { Deployment, KubeObject, OwnerReference } from '../api/kubernetes.js';
import { GENERATION_ANNOTATION } from '../flink/names.js';
import type { ClusterObjects } from '../flink/objects/objects.js';
import { hasStatus, tolerate, type KubeClient } from '../kube/client.js';
import { configMaps, deployments, secrets, services, type Kind } from '../kube/kinds.js';
import { asLabelled, HELD_ANNOTATION, isHeld, isOwnedBy, NameTakenError, ownTaskManager } from './cluster-objects.js';
import type { FlinkService, ObservedCluster } from './flink-service.js';

export function kindOfDependent(object: KubeObject): Kind {
  const kind = [services, configMaps, secrets].find(({ kind }) => kind === object.kind);
  if (!kind) throw new Error(`a cluster has no objects of kind ${object.kind}`);
  return kind;
}

export const asHeld = ({ metadata, spec }: Deployment): Deployment => ({
  metadata: { ...metadata, annotations: { ...metadata.annotations, [HELD_ANNOTATION]: 'true' } },
  spec: spec && { ...spec, paused: true },
});

/** The object, owned by a JobManager's Deployment. */
export function asDependentOf({ name, uid = '' }: { name: string; uid?: string }, object: KubeObject): KubeObject {
  const owner = { apiVersion: 'apps/v1', kind: 'Deployment', name, uid, controller: true, blockOwnerDeletion: true };
  const { metadata } = asLabelled(object);
  return { ...object, metadata: { ...metadata, ownerReferences: [owner] } };
}

/**
 * A create has no precondition, so a deposed operator could make one at any time. Paused, its Deployment is inert:
 * only the one whose uid reached the status is released. It also lets the ConfigMaps exist before the first pod.
 */
export async function submitHeld(kube: KubeClient, objects: ClusterObjects): ReturnType<FlinkService['submit']> {
  const createHeld = (deployment: Deployment) => kube.create(deployments, asHeld(deployment));
  const jobManager = await createHeld(objects.jobManager);
  await Promise.all(objects.dependents.map((dependent) => createDependent(kube, dependent, jobManager)));
  if (!objects.taskManager) return { jobManager };
  const { metadata } = objects.taskManager;
  const taskManager = await createHeld(objects.taskManager).catch(async (error: unknown) => {
    const existing = hasStatus(error, 409) ? await kube.get(deployments, metadata) : undefined;
    throw existing && !ownTaskManager(existing, jobManager.metadata.name)
      ? new NameTakenError('Deployment', metadata.name)
      : error;
  });
  return { jobManager, taskManager };
}

async function createDependent(kube: KubeClient, dependent: KubeObject, owner: Deployment): Promise<void> {
  const kind = kindOfDependent(dependent);
  const { name, uid } = owner.metadata;
  const owned = asDependentOf(owner.metadata, dependent);
  if (await kube.create(kind, owned).catch(tolerate(409))) return;

  const leftover = await kube.get(kind, owned.metadata);
  if (leftover) {
    const orphaned = !leftover.metadata.ownerReferences && hasLabels(leftover, dependent);
    if (!orphaned && !isOwnedBy(leftover, 'Deployment', name) && !isOwnedBy(leftover, 'FlinkDeployment', name))
      throw new NameTakenError(kind.kind, owned.metadata.name);
    const live = await kube.get(deployments, owner.metadata);
    if (live?.metadata.uid !== uid) throw new Error(`Deployment ${name} was replaced while it was being set up`);
    await kube.delete(kind, leftover.metadata);
  }
  await kube.create(kind, owned);
}

function hasLabels(object: KubeObject, { metadata: { labels } }: KubeObject): boolean {
  return !!labels?.app && object.metadata.labels?.app === labels.app && object.metadata.labels.type === labels.type;
}

const annotationPath = (key: string) => `/metadata/annotations/${key.replace('/', '~1')}`;

export async function releaseHeld(kube: KubeClient, { jobManager, taskManager }: ObservedCluster): Promise<void> {
  // The JobManager last: while it is held, the release counts as unfinished.
  for (const deployment of [taskManager, jobManager]) {
    if (!deployment || !isHeld(deployment)) continue;
    await kube.patch(deployments, deployment.metadata, [
      { op: 'test', path: '/metadata/uid', value: deployment.metadata.uid },
      { op: 'remove', path: annotationPath(HELD_ANNOTATION) },
      { op: 'add', path: '/spec/paused', value: false },
    ]);
  }
}

async function setFields(
  kube: KubeClient,
  kind: Kind,
  { metadata }: KubeObject,
  fields: Record<string, unknown>,
): Promise<void> {
  await kube.patch(kind, metadata, [
    { op: 'test', path: '/metadata/uid', value: metadata.uid },
    ...Object.entries(fields).map(([path, value]) => ({ op: 'add' as const, path, value })),
  ]);
}

export const setReplicas = (kube: KubeClient, deployment: Deployment, replicas: number): Promise<void> =>
  setFields(kube, deployments, deployment, { '/spec/replicas': replicas });

/** A generation that the object names is its last owner's, and must not pass for one of the new owner's. */
export const setOwner = (kube: KubeClient, kind: Kind, object: KubeObject, owner: OwnerReference): Promise<void> =>
  setFields(kube, kind, object, {
    '/metadata/ownerReferences': [owner],
    ...(object.metadata.annotations?.[GENERATION_ANNOTATION] && { [annotationPath(GENERATION_ANNOTATION)]: '0' }),
  });
