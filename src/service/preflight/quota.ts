import type { Container, Pod, ResourceQuota } from '../../api/kubernetes.js';
import { parseQuantity } from '../../api/text/quantity.js';
import type { KubeClient } from '../../kube/client.js';
import { resourceQuotas } from '../../kube/kinds.js';
import { listPods, type ClusterRef } from '../cluster-objects.js';
import type { PodGroup } from './pods.js';

/** Sums of thousandths of a CPU are not exact in floating point. */
const ROUNDING = 1e-6;

/** Whether the new pods fit every quota once those of `cluster` have gone. A dry run counts both at once. */
export async function checkQuota(
  kube: KubeClient,
  cluster: ClusterRef,
  groups: PodGroup[],
): Promise<{ reason: 'QuotaExceeded'; message: string } | undefined> {
  const quotas = await kube.list(resourceQuotas, { namespace: cluster.namespace });
  if (quotas.length === 0) return undefined;
  const old = (await listPods(kube, cluster))
    .filter(({ status }) => status?.phase !== 'Succeeded' && status?.phase !== 'Failed')
    .map((pod) => ({ pod, count: 1 }));

  for (const quota of quotas) {
    const total = (pods: PodGroup[], resource: string) =>
      pods.reduce((sum, { pod, count }) => sum + (covers(quota, pod) ? count * usage(pod, resource) : 0), 0);
    for (const [resource, limit] of Object.entries(quota.spec?.hard ?? {})) {
      const needed = total(groups, resource);
      const usedByOthers = Math.max(0, amount(quota.status?.used?.[resource]) - total(old, resource));
      const free = amount(limit) - usedByOthers;
      if (needed > 0 && needed > free + ROUNDING) {
        const show = (value: number) =>
          /memory|storage/.test(resource) ? `${Math.round(value / 2 ** 20)}Mi` : +value.toFixed(3);
        const message = `it needs ${show(needed)} of ${resource}, and ResourceQuota ${quota.metadata.name} (${limit}) leaves ${show(Math.max(0, free))}`;
        return { reason: 'QuotaExceeded', message };
      }
    }
  }
  return undefined;
}

const amount = (quantity: string | undefined): number => parseQuantity(quantity ?? 0) ?? 0;

function usage({ spec }: Pod, resource: string): number {
  if (resource === 'pods' || resource === 'count/pods') return 1;
  const name = resource.replace(/^(requests|limits)\./, '');
  const of = ({ resources }: Container) =>
    amount(
      resource.startsWith('limits.')
        ? resources?.limits?.[name]
        : (resources?.requests?.[name] ?? resources?.limits?.[name]),
    );
  const { containers = [], initContainers = [] } = spec ?? {};
  const lasting = [...containers, ...initContainers.filter(({ restartPolicy }) => restartPolicy === 'Always')];
  return Math.max(
    lasting.reduce((sum, container) => sum + of(container), 0),
    ...initContainers.map(of),
  );
}

function covers({ spec }: ResourceQuota, pod: Pod): boolean {
  const scopes = [
    ...(spec?.scopes ?? []).map((scopeName) => ({ scopeName, operator: 'Exists', values: undefined })),
    ...(spec?.scopeSelector?.matchExpressions ?? []),
  ];
  const { priorityClassName, activeDeadlineSeconds } = pod.spec ?? {};
  return scopes.every(({ scopeName, operator, values }) => {
    if (scopeName === 'PriorityClass') {
      const matches = values ? values.includes(priorityClassName ?? '') : !!priorityClassName;
      return matches === (operator === 'In' || operator === 'Exists');
    }
    // Flink's pods always ask for resources.
    return scopeName === 'NotBestEffort' || scopeName === (activeDeadlineSeconds ? 'Terminating' : 'NotTerminating');
  });
}
