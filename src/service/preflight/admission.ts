import type { KubeObject } from '../../api/kubernetes.js';
import type { ClusterObjects } from '../../flink/objects/objects.js';
import { hasStatus, REJECTIONS, type KubeClient } from '../../kube/client.js';
import { deployments, pods, type Kind } from '../../kube/kinds.js';
import { NameTakenError } from '../cluster-objects.js';
import { asDependentOf, asHeld, kindOfDependent } from '../submission.js';
import { CannotCheckError } from './cannot-check.js';
import { FUTURE_UID, type PodGroup } from './pods.js';

/** One write of a real step. It is given a client that makes dry runs. */
export interface Write {
  kind: Kind;
  send(kube: KubeClient): Promise<unknown>;
}

/** What starting a cluster sends. */
export function writesOf({ jobManager, taskManager, dependents }: ClusterObjects, groups: PodGroup[]): Write[] {
  const creation = (kind: Kind, object: KubeObject): Write => ({ kind, send: (kube) => kube.create(kind, object) });
  const owner = { name: jobManager.metadata.name, uid: FUTURE_UID };
  return [
    ...[jobManager, taskManager].flatMap((deployment) => (deployment ? creation(deployments, asHeld(deployment)) : [])),
    ...dependents.map((dependent) => creation(kindOfDependent(dependent), asDependentOf(owner, dependent))),
    ...groups.map((group): Write => ({
      kind: pods,
      // Admission may add sidecars and default resources, which count against a quota.
      send: async (kube) => (group.pod = await kube.create(pods, group.pod)),
    })),
  ];
}

/** These speak of who asks, or of the dry run itself, and not of the object. */
const ABOUT_THE_CHECK =
  /cannot (get|create|update|patch) resource|cannot set (blockOwnerDeletion|an ownerRef)|does not support dry run/;

/** The quota is the last to be asked, so all other admission has let the object through. */
export const isOverQuota = (refusal: string): boolean => refusal.includes('exceeded quota');

/** Why the API server would refuse a write, if it would. `dryRuns` is a `DryRunClient`. */
export async function objectionTo(write: Write, dryRuns: KubeClient): Promise<string | undefined> {
  try {
    await write.send(dryRuns);
    return undefined;
  } catch (error) {
    // Both come after validation and admission, and both are due to the cluster that is about to be removed.
    if (hasStatus(error, 409) || (hasStatus(error, 403) && isOverQuota(error.detail))) return undefined;
    if (error instanceof NameTakenError) return undefined;
    if (!hasStatus(error, ...REJECTIONS)) throw error;
    if (ABOUT_THE_CHECK.test(error.detail)) throw new CannotCheckError(error.detail);
    return `the API server refuses its ${write.kind.kind}: ${error.detail}`;
  }
}
