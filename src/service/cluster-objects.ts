import { keyOf, type Deployment, type KubeObject, type Pod } from '../api/kubernetes.js';
import { GENERATION_ANNOTATION, labelsOf, taskManagerName } from '../flink/names.js';
import type { KubeClient } from '../kube/client.js';
import { configMaps, deployments, pods } from '../kube/kinds.js';

export interface ClusterRef {
  namespace: string;
  clusterId: string;
}

/** What exists of one Flink cluster. */
export interface ClusterParts {
  jobManager?: Deployment;
  taskManager?: Deployment;
  pods: readonly Pod[];
}

export type Component = 'jobmanager' | 'taskmanager';

/** Selects the Deployments and pods of every Flink cluster, in either mode. */
export const FLINK_SELECTOR = `type in (${labelsOf('native', '').type},${labelsOf('standalone', '').type})`;

/** Marks a Deployment that was created paused and has not been released. */
export const HELD_ANNOTATION = 'flink-lifecycle-operator/held';

/**
 * Marks the ConfigMaps that a cluster mounts. From Flink 2 on, no other label tells them from those of Kubernetes HA,
 * which every JobManager writes every few seconds.
 */
export const MOUNTED_LABEL = 'flink-lifecycle-operator/mounted';

/** A cluster's ConfigMap, with the label that it is watched by. Any other object stays as it is. */
export const asLabelled = (object: KubeObject): KubeObject =>
  object.kind === configMaps.kind
    ? { ...object, metadata: { ...object.metadata, labels: { ...object.metadata.labels, [MOUNTED_LABEL]: 'true' } } }
    : object;

export const isHeld = (deployment: Deployment | undefined): boolean =>
  deployment?.metadata.annotations?.[HELD_ANNOTATION] !== undefined;

export const isOwnedBy = ({ metadata }: KubeObject, kind: string, name: string): boolean =>
  metadata.ownerReferences?.some((owner) => owner.kind === kind && owner.name === name) ?? false;

/** Whether a JobManager's Deployment is this FlinkDeployment's, or was until `--cascade=orphan` or a restore took its owner off. */
export const isJobManagerOf = (deployment: Deployment, name: string): boolean =>
  deployment.metadata.ownerReferences?.length
    ? isOwnedBy(deployment, 'FlinkDeployment', name)
    : deployment.metadata.annotations?.[GENERATION_ANNOTATION] !== undefined &&
      componentLabelOf(deployment) === 'jobmanager';

const MADE_FOR_A_CLUSTER = ['flink-config', 'pod-template', 'hadoop-config', 'kerberos-krb5conf', 'kerberos-keytab'];

/** Whether a ConfigMap or Secret that a cluster mounts came with it, and is not its user's. */
export const isMadeFor = (clusterId: string, name: string | undefined): boolean =>
  MADE_FOR_A_CLUSTER.some((prefix) => name === `${prefix}-${clusterId}`);

export const componentLabelOf = ({ metadata }: KubeObject): string | undefined => metadata.labels?.component;

/** The key of the cluster that a Deployment or pod is part of. */
export function clusterKeyOf({ metadata: { namespace, labels } }: KubeObject): string | undefined {
  return labels?.app && keyOf({ namespace, name: labels.app });
}

export function listPods(
  kube: KubeClient,
  { namespace, clusterId }: ClusterRef,
  component?: Component,
): Promise<Pod[]> {
  const labelSelector = `app=${clusterId},${FLINK_SELECTOR}${component ? `,component=${component}` : ''}`;
  return kube.list(pods, { namespace, labelSelector });
}

/** Asks the API server, so that what is missing from the answer is really gone. */
export async function readCluster(kube: KubeClient, cluster: ClusterRef): Promise<ClusterParts> {
  const { namespace, clusterId } = cluster;
  const [jobManager, taskManager] = await Promise.all(
    [clusterId, taskManagerName(clusterId)].map((name) => kube.get(deployments, { namespace, name })),
  );
  // Pods last: one that a Deployment made just before it went is then in the list.
  const found = await listPods(kube, cluster);
  return { jobManager, taskManager: ownTaskManager(taskManager, clusterId), pods: found };
}

/** A Deployment of that name may be anything, even the JobManager of another resource. */
export function ownTaskManager(deployment: Deployment | undefined, clusterId: string): Deployment | undefined {
  const { app, type } = deployment?.metadata.labels ?? {};
  return app === clusterId && type === labelsOf('standalone', clusterId).type ? deployment : undefined;
}

/** An object has the name that one of ours needs. It is neither adopted nor deleted. */
export class NameTakenError extends Error {
  override readonly name = 'NameTakenError';

  constructor(kind: string, name: string) {
    super(`${kind} ${name} already exists and does not belong to this resource; remove or rename it`);
  }
}
