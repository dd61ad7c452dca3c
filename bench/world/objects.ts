// What Kubernetes' own controllers would add to a Deployment: its status and its pods.
import type { Deployment, KubeObject, Pod } from '../../src/api/kubernetes.js';
import { isRecord } from '../../src/api/text/structured.js';
import { ADDRESS } from './network.js';

export const isJobManager = ({ metadata }: KubeObject): boolean => metadata.labels?.component === 'jobmanager';

export function statusOf({ metadata, spec }: Deployment, time: string): Deployment['status'] {
  const replicas = spec?.replicas;
  const condition = (type: string, reason: string) => ({ type, reason, status: 'True', lastTransitionTime: time });
  return {
    observedGeneration: metadata.generation,
    ...{ replicas, updatedReplicas: replicas, readyReplicas: replicas, availableReplicas: replicas },
    conditions: [
      condition('Available', 'MinimumReplicasAvailable'),
      condition('Progressing', 'NewReplicaSetAvailable'),
    ],
  } as Deployment['status'];
}

/** One pod, and for a native JobManager also the TaskManager that it would create. */
export function podNamesOf(deployment: Deployment): string[] {
  const { name, uid = '', labels } = deployment.metadata;
  const own = `${name}-${uid.slice(0, 8)}`;
  return labels?.type === 'flink-native-kubernetes' ? [own, `${own}-taskmanager`] : [own];
}

export function podsOf(deployment: Deployment, time: string): Pod[] {
  const { namespace, name: owner, uid } = deployment.metadata;
  const { metadata, spec } = deployment.spec!.template;
  const conditions = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];
  return podNamesOf(deployment).map((name, index) => ({
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: {
      ...metadata,
      namespace,
      name,
      labels: { ...metadata?.labels, ...(index > 0 && { component: 'taskmanager' }) },
      ownerReferences: [{ apiVersion: 'apps/v1', kind: 'Deployment', name: owner, uid }],
    },
    spec,
    status: {
      phase: 'Running',
      podIP: ADDRESS,
      startTime: time,
      conditions: conditions.map((type) => ({ type, status: 'True', lastTransitionTime: time })),
      containerStatuses: spec?.containers?.map(({ name, image }) => ({
        ...{ name, image, imageID: `${image}@sha256:${'0'.repeat(64)}`, containerID: `containerd://${uid}` },
        ...{ ready: true, started: true, restartCount: 0, state: { running: { startedAt: time } } },
      })),
    },
  })) as Pod[];
}

/** The API server keeps this list of fields with every object, and it is much of what a watcher has to read. */
export function withManagedFields<T extends KubeObject & { spec?: unknown; status?: unknown }>(object: T): T {
  const isCustom = object.kind === 'FlinkDeployment';
  const fieldsOf = (value: unknown): object => {
    if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([k, v]) => [`f:${k}`, fieldsOf(v)]));
    if (isCustom || !Array.isArray(value)) return {};
    return Object.fromEntries(
      value.filter(isRecord).flatMap((item) => {
        const key = ['mountPath', 'containerPort', 'name', 'type'].find((name) => name in item);
        return key ? [[`k:${JSON.stringify({ [key]: item[key] })}`, { '.': {}, ...fieldsOf(item) }]] : [];
      }),
    );
  };
  const { apiVersion, metadata, spec, status } = object;
  const entry = { manager: 'fleet', operation: 'Update', apiVersion, fieldsType: 'FieldsV1' };
  const managedFields = [
    { ...entry, fieldsV1: fieldsOf({ spec }) },
    { ...entry, subresource: 'status', fieldsV1: fieldsOf({ status }) },
  ];
  return { ...object, metadata: { ...metadata, managedFields } };
}
