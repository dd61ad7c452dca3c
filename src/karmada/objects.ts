import type { KubeObject } from '../api/kubernetes.js';
import type { ApiGroupVersion } from '../kube/discovery.js';
import { defineKind } from '../kube/kinds.js';

// Karmada's objects, as far as we read them.

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
}

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export interface Toleration extends Partial<Taint> {
  operator?: string;
  tolerationSeconds?: number;
}

export interface Cluster extends KubeObject {
  spec?: { taints?: Taint[]; provider?: string; region?: string; zones?: string[] };
  status?: { apiEnablements?: ApiGroupVersion[]; conditions?: Condition[] };
}

export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

export interface ClusterAffinity {
  clusterNames?: string[];
  exclude?: string[];
  labelSelector?: { matchLabels?: Record<string, string>; matchExpressions?: Requirement[] };
  fieldSelector?: { matchExpressions?: Requirement[] };
}

export interface Placement {
  clusterAffinity?: ClusterAffinity;
  clusterAffinities?: (ClusterAffinity & { affinityName: string; overflowAffinities?: ClusterAffinity[] })[];
  clusterTolerations?: Toleration[];
  spreadConstraints?: { spreadByField?: string; spreadByLabel?: string; minGroups?: number; maxGroups?: number }[];
  replicaScheduling?: {
    replicaSchedulingType?: 'Duplicated' | 'Divided';
    replicaDivisionPreference?: 'Aggregated' | 'Weighted';
    weightPreference?: { staticWeightList?: unknown[]; dynamicWeight?: string };
  };
}

/** Karmada took the last two, the old names of the first two, until v1.19. */
export type PurgeMode = 'Directly' | 'Gracefully' | 'Never' | 'Immediately' | 'Graciously';

/** What a purge mode means, by today's names. */
export function purgeModeOf({ purgeMode = 'Gracefully' }: { purgeMode?: PurgeMode }) {
  return purgeMode === 'Immediately' ? 'Directly' : purgeMode === 'Graciously' ? 'Gracefully' : purgeMode;
}

export interface FailoverBehavior {
  purgeMode?: PurgeMode;
  statePreservation?: { rules: { aliasLabelName: string; jsonPath: string }[] };
}

/** What a policy hands on to the bindings of the objects that it selects. */
export interface Propagation {
  placement?: Placement;
  propagateDeps?: boolean;
  failover?: { cluster?: FailoverBehavior; application?: FailoverBehavior };
}

export interface Policy extends KubeObject {
  spec: Propagation & { resourceSelectors: { apiVersion: string; kind: string; name?: string }[] };
}

export interface EvictionTask {
  fromCluster: string;
  purgeMode?: PurgeMode;
  reason?: string;
  producer?: string;
  gracePeriodSeconds?: number;
  suppressDeletion?: boolean;
  preservedLabelState?: Record<string, string>;
  /** Absent until Karmada's eviction controller has seen the task. */
  creationTimestamp?: string;
}

export type Health = 'Healthy' | 'Unhealthy' | 'Unknown';

/** What Karmada last saw of the copy on one member. */
export interface CopyStatus {
  clusterName: string;
  applied?: boolean;
  appliedMessage?: string;
  health?: Health;
  status?: { jobStatus?: { state?: string }; error?: string; conditions?: Condition[] };
}

/** A ResourceBinding or a ClusterResourceBinding. */
export interface Binding extends KubeObject {
  spec: Propagation & {
    resource: { apiVersion: string; kind: string; namespace?: string; name: string; uid?: string };
    clusters?: { name: string }[];
    gracefulEvictionTasks?: EvictionTask[];
  };
  status?: {
    schedulerObservedGeneration?: number;
    schedulerObservingAffinityName?: string;
    conditions?: Condition[];
    aggregatedStatus?: CopyStatus[];
  };
}

export interface InterpreterCustomization extends KubeObject {
  spec: { target: { apiVersion: string; kind: string }; customizations: Record<string, { luaScript: string }> };
}

/** A FlinkDeployment on the control plane. */
export interface Template extends KubeObject {
  status?: CopyStatus['status'];
}

const WORK = 'work.karmada.io/v1alpha2';
const POLICY = 'policy.karmada.io/v1alpha1';

export const clusters = defineKind<Cluster>('cluster.karmada.io/v1alpha1', 'Cluster', 'clusters');
export const resourceBindings = defineKind<Binding>(WORK, 'ResourceBinding', 'resourcebindings');
export const clusterResourceBindings = defineKind<Binding>(WORK, 'ClusterResourceBinding', 'clusterresourcebindings');
export const propagationPolicies = defineKind<Policy>(POLICY, 'PropagationPolicy', 'propagationpolicies');
export const clusterPropagationPolicies = defineKind<Policy>(
  POLICY,
  'ClusterPropagationPolicy',
  'clusterpropagationpolicies',
);
export const interpreterCustomizations = defineKind<InterpreterCustomization>(
  'config.karmada.io/v1alpha1',
  'ResourceInterpreterCustomization',
  'resourceinterpretercustomizations',
);
export const templates = defineKind<Template>('flink.apache.org/v1beta1', 'FlinkDeployment', 'flinkdeployments');

export const FLINK_DEPLOYMENT_CRD = 'flinkdeployments.flink.apache.org';

export const bindingName = (kind: string, name: string): string => `${name}-${kind}`.toLowerCase();

export const targetsOf = (binding: Binding | undefined): string[] =>
  binding?.spec.clusters?.map(({ name }) => name) ?? [];

export const copyOn = (binding: Binding, cluster: string): CopyStatus | undefined =>
  binding.status?.aggregatedStatus?.find(({ clusterName }) => clusterName === cluster);

export const conditionOf = (
  object: { status?: { conditions?: Condition[] } } | undefined,
  type: string,
): Condition | undefined => object?.status?.conditions?.find((condition) => condition.type === type);

export const isReady = (cluster: Cluster): boolean => conditionOf(cluster, 'Ready')?.status === 'True';
