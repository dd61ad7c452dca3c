// The objects that the checks really create. `record.probing` says that one may exist.
import { deleteBlocking } from '../../../kube/delete-blocking.js';
import { deployments, pods, type Kind } from '../../../kube/kinds.js';
import { isOwnedBy } from '../../../service/cluster-objects.js';
import { probeDeploymentRef, probeRef } from '../../../service/preflight/probe-pod.js';
import type { ObjectRef } from '../../../api/kubernetes.js';
import type { Pass } from '../pass.js';

const REMOVAL_MS = 30_000;

export const probeOwnerOf = ({ ref, owner, environment }: Pass) => ({
  ref,
  reference: owner,
  newId: environment.newId,
});

export async function removeProbe(pass: Pass, { wait = false } = {}): Promise<void> {
  const { kube } = pass;
  const removeOne = async (kind: Kind, ref: ObjectRef, options: Parameters<typeof kube.delete>[2]) => {
    const found = await kube.get(kind, ref);
    if (!found || !isOwnedBy(found, pass.jobKind.kind.kind, pass.ref.name)) return;
    const remove = async () => {
      await kube.delete(kind, found.metadata, options);
      return { remaining: async () => (wait && (await kube.get(kind, ref)) ? [`${kind.kind} ${ref.name}`] : []) };
    };
    await deleteBlocking(`the deletion of ${ref.name}`, remove, REMOVAL_MS, kube);
  };
  await Promise.all([
    removeOne(pods, probeRef(pass.ref), { gracePeriodSeconds: 0 }),
    removeOne(deployments, probeDeploymentRef(pass.ref), { propagationPolicy: 'Foreground' }),
  ]);
}
