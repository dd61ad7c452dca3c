import type { ConfigMap, Deployment, Ingress, PodTemplate, Secret, Service } from '../../api/kubernetes.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { labelsOf, restServiceName, type Role, selectorOf, taskManagerName } from '../names.js';
import { buildIngress } from './ingress.js';
import { hasInternalService, type Launch, portsOf } from './launch.js';
import { gateMounts, podTemplateMount, scratchMounts, sharedMounts } from './mounts.js';
import { mainContainerOf } from './pod-template.js';
import { basePod, buildPod, roleMetadata, spelledAs } from './pods.js';

export type { Launch };

export interface ClusterObjects {
  jobManager: Deployment;
  /** Standalone only. */
  taskManager?: Deployment;
  /** To be owned by the JobManager's Deployment, once that has a uid. */
  dependents: (Service | ConfigMap | Secret)[];
  /** In native mode, a prediction of the pods that Flink will create. */
  taskManagerPod: PodTemplate;
  ingress?: Ingress;
}

const EXPOSED_TYPES = ['ClusterIP', 'NodePort', 'LoadBalancer', 'Headless_ClusterIP'];

function buildDeployment(model: ResolvedSpec, launch: Launch, role: Role, template: PodTemplate): Deployment {
  const isJobManager = role === 'jobManager';
  return {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: {
      name: isJobManager ? launch.clusterId : taskManagerName(launch.clusterId),
      namespace: model.namespace,
      ...roleMetadata(model, launch, role),
      ownerReferences: [{ ...launch.owner, controller: false, blockOwnerDeletion: true }],
    },
    spec: {
      replicas: isJobManager ? (model.config.number('kubernetes.jobmanager.replicas') ?? 1) : model.taskManagers,
      selector: { matchLabels: selectorOf(model.mode, launch.clusterId, role) },
      // With no leader election, `kubectl rollout restart` would otherwise run the job twice for a while.
      strategy: isJobManager && model.ha.type === 'none' ? { type: 'Recreate' } : undefined,
      template,
    },
  };
}

function buildService(
  model: ResolvedSpec,
  clusterId: string,
  name: string,
  settings: string,
  spec: Service['spec'],
): Service {
  const { config, mode, namespace } = model;
  return {
    apiVersion: 'v1',
    kind: 'Service',
    metadata: {
      name,
      namespace,
      labels: { ...config.map(`${settings}.labels`), ...labelsOf(mode, clusterId) },
      annotations: config.map(`${settings}.annotations`),
    },
    spec: { ...spec, selector: selectorOf(mode, clusterId, 'jobManager') },
  };
}

/** `<name>-rest`, exposed as the user asked, in front of the cluster with this id. */
export function buildRestService(model: ResolvedSpec, clusterId: string): Service {
  const exposed = spelledAs(EXPOSED_TYPES, model.config.get('kubernetes.rest-service.exposed.type')) ?? 'ClusterIP';
  return buildService(model, clusterId, restServiceName(model.name), 'kubernetes.rest-service', {
    ...(exposed === 'Headless_ClusterIP' ? { type: 'ClusterIP', clusterIP: 'None' } : { type: exposed }),
    ports: [{ name: 'rest', port: model.rest.port, targetPort: portsOf(model).rest }],
  });
}

function buildServices(model: ResolvedSpec, { clusterId }: Launch): Service[] {
  const ports = portsOf(model);
  const restService = buildRestService(model, clusterId);
  // A cluster under another id has a Service only for the operator's sake, and that needs no load balancer.
  const rest: Service =
    clusterId === model.name
      ? restService
      : {
          ...restService,
          metadata: { ...restService.metadata, name: restServiceName(clusterId), annotations: undefined },
          spec: { ...restService.spec, type: 'ClusterIP' },
        };
  const internal = buildService(model, clusterId, clusterId, 'kubernetes.internal-service', {
    clusterIP: 'None',
    // A TaskManager that looks the name up before the JobManager is ready would cache the failure.
    publishNotReadyAddresses: true,
    ports: [
      { name: 'jobmanager-rpc', port: ports.rpc },
      { name: 'blobserver', port: ports.blob },
    ],
  });
  return hasInternalService(model) ? [internal, rest] : [rest];
}

/**
 * Every Kubernetes object of a cluster; the same input gives the same objects.
 * Throws `OperatorFileError` if the configuration names a file that is not, or no longer, allowed and readable.
 */
export function buildCluster(model: ResolvedSpec, launch: Launch): ClusterObjects {
  const isNative = model.mode === 'native';
  const [jobManagerBase, taskManagerBase] = [basePod(model, 'jobManager'), basePod(model, 'taskManager')];
  const shared = sharedMounts(model, launch);
  const mounts = [
    ...scratchMounts(model, mainContainerOf(jobManagerBase)),
    ...shared,
    ...gateMounts(launch),
    ...(isNative ? [podTemplateMount(model, launch, taskManagerBase)] : []),
  ];
  const taskManagerPod = buildPod(model, launch, 'taskManager', taskManagerBase, shared);
  const objects: ClusterObjects = {
    jobManager: buildDeployment(
      model,
      launch,
      'jobManager',
      buildPod(model, launch, 'jobManager', jobManagerBase, mounts),
    ),
    taskManager: isNative ? undefined : buildDeployment(model, launch, 'taskManager', taskManagerPod),
    dependents: [...mounts.flatMap(({ object }) => object ?? []), ...buildServices(model, launch)],
    taskManagerPod,
    ingress: buildIngress(model, launch),
  };
  // The copy has no undefined fields and shares nothing with the spec, so the caller may change it.
  return JSON.parse(JSON.stringify(objects)) as ClusterObjects;
}
