import { keyOf, type Deployment, type KubeObject, type ObjectMeta, type Pod } from '../api/kubernetes.js';
import { taskManagerName } from '../flink/names.js';
import type { KubeClient } from '../kube/client.js';
import { deployments, pods } from '../kube/kinds.js';
import type { Logger } from '../kube/logger.js';
import { WatchCache } from '../kube/watch-cache.js';
import {
  clusterKeyOf,
  FLINK_SELECTOR,
  isMadeFor,
  ownTaskManager,
  type ClusterParts,
  type ClusterRef,
} from './cluster-objects.js';

/** The Deployments and pods of all Flink clusters, cut down to what tells their state. */
export class ClusterCache {
  readonly #deployments: WatchCache<Deployment>;
  readonly #pods: WatchCache<Pod>;
  readonly #awaitingRemoval = new Map<string, Set<() => void>>();

  constructor(kube: KubeClient, logger: Logger) {
    const common = { kube, logger, labelSelector: FLINK_SELECTOR };
    this.#deployments = new WatchCache({ ...common, kind: deployments, slim: slimDeployment });
    this.#pods = new WatchCache({ ...common, kind: pods, slim: slimPod, groupBy: clusterKeyOf });
    this.#follow((_, key, removed) => removed && this.#awaitingRemoval.get(key)?.forEach((wake) => wake()));
  }

  get filled(): boolean {
    return this.#deployments.filled && this.#pods.filled;
  }

  covers(namespace: string): boolean {
    return this.#deployments.covers(namespace) && this.#pods.covers(namespace);
  }

  onCovered(listener: () => void): void {
    this.#deployments.onCovered(listener);
    this.#pods.onCovered(listener);
  }

  watch(namespaces: readonly string[] | undefined): void {
    this.#deployments.watch(namespaces);
    this.#pods.watch(namespaces);
  }

  async stop(): Promise<void> {
    await Promise.all([this.#deployments.stop(), this.#pods.stop()]);
  }

  /** Gives `undefined` until the namespace has been listed. */
  read({ namespace, clusterId }: ClusterRef): ClusterParts | undefined {
    if (!this.covers(namespace)) return undefined;
    const key = keyOf({ namespace, name: clusterId });
    const taskManager = this.#deployments.get(keyOf({ namespace, name: taskManagerName(clusterId) }));
    return {
      jobManager: this.#deployments.get(key),
      taskManager: ownTaskManager(taskManager, clusterId),
      pods: this.#pods.group(key),
    };
  }

  /** Tells of every change to any cluster, by the key of the resource that it belongs to. */
  onChange(listener: (key: string, removed: boolean) => void): void {
    this.#follow((object, key, removed) => listener(ownerKeyOf(object) ?? this.resourceKeyOf(key), removed));
  }

  /** The key of the resource that a cluster belongs to. */
  resourceKeyOf(clusterKey: string): string {
    return ownerKeyOf(this.#deployments.get(clusterKey)) ?? clusterKey;
  }

  #follow(listener: (object: KubeObject, clusterKey: string, removed: boolean) => void): void {
    const tell = (before?: KubeObject, after?: KubeObject) => {
      const object = (after ?? before) as KubeObject;
      const key = clusterKeyOf(object);
      if (key) listener(object, key, !after);
    };
    this.#deployments.onChange(tell);
    this.#pods.onChange(tell);
  }

  /** Calls back whenever a part of one cluster goes. Returns the function that unsubscribes. */
  onRemoval({ namespace, clusterId }: ClusterRef, wake: () => void): () => void {
    const key = keyOf({ namespace, name: clusterId });
    const waiting = this.#awaitingRemoval.get(key) ?? new Set();
    this.#awaitingRemoval.set(key, waiting.add(wake));
    return () => waiting.delete(wake) && waiting.size === 0 && this.#awaitingRemoval.delete(key);
  }
}

/** A warm cluster's id is not its resource's name. */
function ownerKeyOf(object: KubeObject | undefined): string | undefined {
  const name = object?.metadata.ownerReferences?.find(({ kind }) => kind === 'FlinkDeployment')?.name;
  return name && keyOf({ namespace: object?.metadata.namespace, name });
}

function slimMetadata(metadata: ObjectMeta): ObjectMeta {
  const { name, namespace, uid, resourceVersion, creationTimestamp, deletionTimestamp, labels = {} } = metadata;
  const { app = '', component = '', type = '' } = labels;
  return {
    name,
    namespace,
    uid,
    resourceVersion,
    creationTimestamp,
    deletionTimestamp,
    labels: { app, component, type },
  };
}

function slimDeployment({ metadata, spec, status }: Deployment): Deployment {
  const annotations = Object.entries(metadata.annotations ?? {}).filter(([key]) => key.startsWith('flink'));
  const volumes = (spec?.template?.spec?.volumes ?? []).flatMap(({ configMap, secret }): object[] => {
    if (!isMadeFor(metadata.name, configMap?.name ?? secret?.secretName)) return [];
    return [configMap ? { configMap: { name: configMap.name } } : { secret: { secretName: secret?.secretName } }];
  });
  return {
    metadata: {
      ...slimMetadata(metadata),
      annotations: Object.fromEntries(annotations),
      ownerReferences: metadata.ownerReferences,
    },
    spec: {
      replicas: spec?.replicas,
      template: volumes.length > 0 ? { spec: { volumes } } : undefined,
    } as Deployment['spec'],
    status: {
      conditions: status?.conditions?.map(({ type, status, reason, message, lastTransitionTime }) => ({
        type,
        status,
        reason,
        lastTransitionTime,
        message: type === 'ReplicaFailure' ? message : undefined,
      })),
    },
  };
}

function slimPod({ metadata, status = {} }: Pod): Pod {
  type Statuses = typeof status.containerStatuses;
  const slim = (containers: Statuses) =>
    containers?.map(({ name, ready, started, restartCount, state, lastState, image }) => ({
      name,
      ready,
      started,
      restartCount,
      ...((!ready || restartCount > 0) && { state, lastState, image }),
    })) as Statuses;
  return {
    metadata: slimMetadata(metadata),
    status: {
      phase: status.phase,
      conditions: status.conditions?.filter(
        ({ type, status }) => type === 'Ready' || (type === 'PodScheduled' && status === 'False'),
      ),
      containerStatuses: slim(status.containerStatuses),
      initContainerStatuses: slim(status.initContainerStatuses?.filter(({ ready }) => !ready)),
    },
  };
}
