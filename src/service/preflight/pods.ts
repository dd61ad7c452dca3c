import type { ObjectMeta, Pod, PodTemplate } from '../../api/kubernetes.js';
import type { ResolvedSpec } from '../../flink/model/resolved-spec.js';
import { taskManagerName } from '../../flink/names.js';
import type { ClusterObjects } from '../../flink/objects/objects.js';

export interface PodGroup {
  pod: Pod;
  count: number;
}

/** Stands for the uid of an owner that does not exist yet. Admission does not look it up. */
export const FUTURE_UID = '00000000-0000-4000-8000-000000000000';
/** No real hash has a vowel, so no real pod has the name. */
const TEMPLATE_HASH = 'dryrun';

/** Not `blockOwnerDeletion`, which takes a right that only the pods' real creators need. */
const controlledBy = (kind: string, name: string) => [
  { apiVersion: 'apps/v1', kind, name, uid: FUTURE_UID, controller: true },
];

/** The pods that a cluster will have, as a ReplicaSet or a native JobManager will send them. */
export function podGroupsOf({ namespace, taskManagers }: ResolvedSpec, objects: ClusterObjects): PodGroup[] {
  const asPod = ({ metadata, spec }: PodTemplate, more: ObjectMeta): Pod => ({
    metadata: { ...metadata, ...more, namespace, labels: { ...metadata?.labels, ...more.labels } },
    spec,
  });
  const ofDeployment = (deployment: string, template: PodTemplate) => {
    const replicaSet = `${deployment}-${TEMPLATE_HASH}`;
    return asPod(template, {
      generateName: `${replicaSet}-`,
      name: `${replicaSet}-check`,
      labels: { 'pod-template-hash': TEMPLATE_HASH },
      ownerReferences: controlledBy('ReplicaSet', replicaSet),
    });
  };
  const { jobManager, taskManager, taskManagerPod } = objects;
  const { name: clusterId } = jobManager.metadata;
  const { template = {}, replicas = 1 } = jobManager.spec ?? {};
  // Flink counts its pods from 1.
  const ofFlink = { name: `${taskManagerName(clusterId)}-1-0`, ownerReferences: controlledBy('Deployment', clusterId) };
  return [
    { pod: ofDeployment(clusterId, template), count: replicas },
    {
      pod: taskManager ? ofDeployment(taskManager.metadata.name, taskManagerPod) : asPod(taskManagerPod, ofFlink),
      count: taskManagers,
    },
  ];
}
