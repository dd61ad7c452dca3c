import type { Container, ObjectRef, OwnerReference, Pod, PodSpec } from '../../api/kubernetes.js';

interface Owner {
  ref: ObjectRef;
  reference: OwnerReference;
  newId: () => string;
}

export const probeRef = ({ namespace, name }: ObjectRef) => ({ namespace, name: `${name}-image-check` });

/**
 * The kubelet pulls an image before it works out the container's environment. That step is made to fail, so no
 * container is ever created and nothing in the image runs.
 */
export function probePod(
  owner: Owner,
  spec: PodSpec,
  containers: Container[],
  resources?: Container['resources'],
): Pod {
  const {
    serviceAccountName,
    imagePullSecrets,
    nodeSelector,
    tolerations,
    affinity,
    securityContext,
    runtimeClassName,
  } = spec;
  return {
    metadata: {
      ...probeRef(owner.ref),
      ownerReferences: [owner.reference],
      labels: { 'flink-lifecycle-operator/image-check': owner.ref.name, 'sidecar.istio.io/inject': 'false' },
      annotations: { 'linkerd.io/inject': 'disabled' },
    },
    spec: {
      ...{ serviceAccountName, imagePullSecrets, nodeSelector, tolerations, securityContext, runtimeClassName },
      affinity: affinity?.nodeAffinity && { nodeAffinity: affinity.nodeAffinity },
      restartPolicy: 'Never',
      automountServiceAccountToken: false,
      terminationGracePeriodSeconds: 0,
      containers: containers.map(({ image, imagePullPolicy, securityContext }, index) => ({
        ...{ name: `image-${index}`, image, imagePullPolicy, securityContext, resources },
        command: ['/no-such-program'],
        envFrom: [{ configMapRef: { name: `absent-on-purpose-${owner.newId()}` } }],
      })),
    },
  };
}
