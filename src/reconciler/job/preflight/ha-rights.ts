import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { hasStatus } from '../../../kube/client.js';
import { fromWallTime, sleep } from '../../../kube/clock.js';
import { localSubjectAccessReviews, serviceAccounts } from '../../../kube/kinds.js';
import { objectsFor } from '../act/cluster.js';
import type { Pass } from '../pass.js';
import { podGroupsOf } from '../../../service/preflight/pods.js';

/** What Flink's Kubernetes HA does with ConfigMaps. */
const VERBS = ['get', 'list', 'watch', 'create', 'update', 'patch', 'delete'];
/** A role may come just after the resource, in the same `kubectl apply`. */
const APPLY_MS = 3000;
const RETRY_MS = 500;

/** Whether a cluster's pods may use Kubernetes HA. A Warning says why not. */
export async function mayUseHa(pass: Pass, model: ResolvedSpec): Promise<boolean> {
  const { kube, resource, memory, record } = pass;
  const ageMs = pass.now - fromWallTime(pass.kube.clock, Date.parse(resource.metadata.creationTimestamp ?? ''));
  let obstacle;
  try {
    for (let leftMs = APPLY_MS - Math.max(ageMs, 0); (obstacle = await findObstacle(pass, model)); leftMs -= RETRY_MS) {
      if (!(leftMs > 0)) break;
      await sleep(kube.clock, RETRY_MS, kube.signal);
    }
  } catch (error) {
    if (!hasStatus(error, 403, 404)) throw error;
    if (record.run?.setup.impliedHa) return true;
    obstacle = 'the operator may not create LocalSubjectAccessReviews, to ask whether its account may use ConfigMaps';
  }
  if (obstacle && !memory.warnedOfHa) {
    memory.warnedOfHa = true;
    const message = `A JobManager crash will lose the job's progress: it gets no high availability, because ${obstacle}`;
    pass.notify('Warning', 'NoHighAvailability', `${message}. Allow that, or set high-availability.type yourself`);
  }
  return !obstacle;
}

async function findObstacle(pass: Pass, model: ResolvedSpec): Promise<string | undefined> {
  const { kube } = pass;
  const { namespace } = pass.ref;
  const pods = podGroupsOf(model, objectsFor(pass, model)).map(({ pod }) => pod.spec);
  for (const name of new Set(pods.map((pod) => pod?.serviceAccountName ?? 'default'))) {
    const user = `system:serviceaccount:${namespace}:${name}`;
    const groups = ['system:serviceaccounts', `system:serviceaccounts:${namespace}`, 'system:authenticated'];
    const review = (verb: string) =>
      kube.create(localSubjectAccessReviews, {
        metadata: { namespace, name: '' },
        spec: { user, groups, resourceAttributes: { namespace, verb, resource: 'configmaps' } },
      });
    const [account, ...reviews] = await Promise.all([
      kube.get(serviceAccounts, { namespace, name }),
      ...VERBS.map(review),
    ]);
    const denied = VERBS.filter((_, at) => !reviews[at]?.status?.allowed);
    if (denied.length > 0) return `service account ${name} may not ${denied.join(', ')} ConfigMaps`;
    const { automountServiceAccountToken: byDefault = true } = (account ?? {}) as {
      automountServiceAccountToken?: boolean;
    };
    if (pods.some((pod) => pod?.serviceAccountName === name && !(pod.automountServiceAccountToken ?? byDefault)))
      return `the token of service account ${name} is not mounted in its pods`;
  }
  return undefined;
}
