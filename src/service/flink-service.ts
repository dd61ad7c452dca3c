import type { Deployment } from '../api/kubernetes.js';
import type { ResolvedSpec } from '../flink/model/resolved-spec.js';
import type { ClusterObjects } from '../flink/objects/objects.js';
import type { FlinkRest } from '../flink/rest/rest.js';
import type { KubeClient } from '../kube/client.js';
import type { Logger } from '../kube/logger.js';
import type { ClusterCache } from './cluster-cache.js';
import type { ClusterParts, ClusterRef } from './cluster-objects.js';

export interface ServiceContext {
  /** Its clock and its signal also govern the waits. */
  kube: KubeClient;
  logger: Pick<Logger, 'warn'>;
  /** With a cache, a deletion is noticed by watch instead of by polling. */
  cache?: Pick<ClusterCache, 'onRemoval' | 'read'>;
}

/** A cluster, with its Deployments as they were observed. Only those are touched, never a successor. */
export type ObservedCluster = ClusterRef & Pick<ClusterParts, 'jobManager' | 'taskManager'>;

export interface TeardownOptions {
  /** One budget for all steps. */
  timeoutMs: number;
  propagation?: 'Foreground' | 'Background';
}

export interface ScaleRequest {
  cluster: ObservedCluster;
  from: ResolvedSpec;
  to: ResolvedSpec;
  rest: FlinkRest;
  jobId?: string;
}

/** Makes, scales and removes Flink clusters of one mode. */
export interface FlinkService {
  /** Creates a cluster's objects with its Deployments paused, so that nothing runs until `release`. */
  submit(objects: ClusterObjects): Promise<Pick<ClusterParts, 'taskManager'> & { jobManager: Deployment }>;
  release(cluster: ObservedCluster): Promise<void>;
  /** Changes parallelism without a restart. Resolves to false when this cluster turns out not to allow it. */
  scale(request: ScaleRequest): Promise<boolean>;
  /** Resolves only when the Deployments and all pods are gone, and otherwise throws. It leaves HA metadata alone. */
  deleteCluster(cluster: ObservedCluster, options: TeardownOptions): Promise<void>;
}
