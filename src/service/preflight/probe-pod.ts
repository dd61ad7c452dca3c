import type { Container, Deployment, ObjectRef, OwnerReference, Pod } from '../../api/kubernetes.js';
import { MAIN_CONTAINER } from '../../flink/names.js';

interface Owner {
  ref: ObjectRef;
  reference: OwnerReference;
  newId: () => string;
}

export const probeRef = ({ namespace, name }: ObjectRef) => ({ namespace, name: `${name}-image-check` });

export const probeDeploymentRef = ({ namespace, name }: ObjectRef) => ({ namespace, name: `${name}-admission-check` });

const TINY = { cpu: '10m', memory: '16Mi' };
/** It would name a container that the pod does not have. */
const PER_CONTAINER = /^container\.(apparmor|seccomp)\.security\./;

/**
 * Pods that pull the images of some containers of `real`, in the order in which to offer them to admission. They have
 * what policies commonly demand of `real`. The first asks for little room and no sidecars; the second has the real
 * resources and annotations too; the third leaves resources to a LimitRange.
 */
export function probePods(owner: Owner, real: Pod, containers: Container[]): Pod[] {
  const main = real.spec?.containers.find(({ name }) => name === MAIN_CONTAINER);
  const annotations = Object.entries(real.metadata.annotations ?? {}).filter(([key]) => !PER_CONTAINER.test(key));
  const shaped = (resourcesOf: (container: Container) => Container['resources']) =>
    containers.map((container) => ({
      ...probesOf(container, main),
      ...pullOf(container),
      resources: resourcesOf(container),
    }));
  const tiny = shaped(() => ({ requests: TINY, limits: TINY }));
  const asReal = shaped(({ resources }) => ({ requests: resources?.requests, limits: resources?.limits }));
  const unsized = shaped(() => undefined);
  return [
    probePod(owner, real, tiny),
    probePod(owner, real, asReal, Object.fromEntries(annotations)),
    probePod(owner, real, unsized),
  ];
}

const pullOf = ({ name, image, imagePullPolicy, securityContext }: Container) => ({
  name,
  image,
  imagePullPolicy,
  securityContext,
});

/** An init container has none, and is an ordinary container here. */
const probesOf = (container: Container, main: Container | undefined) => ({
  livenessProbe: container.livenessProbe ?? main?.livenessProbe,
  readinessProbe: container.readinessProbe ?? main?.readinessProbe,
  startupProbe: container.startupProbe ?? main?.startupProbe,
});

/**
 * The kubelet pulls an image before it works out the container's environment. That step is made to fail, so no
 * container is ever created and nothing in the image runs.
 */
const neverStarting = (owner: Owner, container: Container): Container => ({
  ...container,
  command: ['/no-such-program'],
  envFrom: [{ configMapRef: { name: `absent-on-purpose-${owner.newId()}` } }],
});

function probePod(owner: Owner, real: Pod, containers: Container[], annotations?: Record<string, string>): Pod {
  const { serviceAccountName, imagePullSecrets, nodeSelector, tolerations, affinity } = real.spec ?? {};
  const { securityContext, runtimeClassName, priorityClassName, hostUsers } = real.spec ?? {};
  // With these, Flink and the operator would take it for a part of the cluster.
  const { type, component, 'pod-template-hash': hash, ...labels } = real.metadata.labels ?? {};
  const ref = probeRef(owner.ref);
  return {
    metadata: {
      ...ref,
      ownerReferences: [{ ...owner.reference, controller: true }],
      labels: {
        ...labels,
        app: ref.name,
        'flink-lifecycle-operator/image-check': owner.ref.name,
        'sidecar.istio.io/inject': 'false',
      },
      annotations: { ...annotations, 'linkerd.io/inject': 'disabled' },
    },
    spec: {
      ...{ serviceAccountName, imagePullSecrets, nodeSelector, tolerations },
      ...{ securityContext, runtimeClassName, priorityClassName, hostUsers },
      affinity: affinity?.nodeAffinity && { nodeAffinity: affinity.nodeAffinity },
      restartPolicy: 'Never',
      automountServiceAccountToken: false,
      terminationGracePeriodSeconds: 0,
      containers: containers.map((container) => neverStarting(owner, container)),
    },
  };
}

/** Has a ReplicaSet offer a copy of `real` to admission. The copy belongs to no cluster, gets no node and cannot start. */
export function probeDeployment(owner: Owner, { metadata, spec }: Pod): Deployment {
  const ref = probeDeploymentRef(owner.ref);
  const { 'pod-template-hash': hash, ...given } = metadata.labels ?? {};
  const labels = { ...given, app: ref.name };
  const inert = (containers?: Container[]) => containers?.map((container) => neverStarting(owner, container));
  return {
    metadata: { ...ref, labels, ownerReferences: [owner.reference] },
    spec: {
      replicas: 1,
      selector: { matchLabels: { app: ref.name } },
      template: {
        metadata: { labels, annotations: metadata.annotations },
        spec: {
          ...spec,
          containers: inert(spec?.containers) ?? [],
          initContainers: inert(spec?.initContainers),
          restartPolicy: undefined,
          activeDeadlineSeconds: undefined,
          nodeName: undefined,
          schedulingGates: [{ name: 'flink-lifecycle-operator/admission-check' }],
        },
      },
    },
  };
}
