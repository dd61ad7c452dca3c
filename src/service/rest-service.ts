import type { Service } from '../api/kubernetes.js';
import type { RestServiceKeys } from '../api/record.js';
import { restServiceName } from '../flink/names.js';
import { warmClusterIds } from '../flink/warm/cluster.js';
import { tolerate, type KubeClient } from '../kube/client.js';
import { services } from '../kube/kinds.js';
import { isOwnedBy, NameTakenError } from './cluster-objects.js';

/** `--cascade=orphan` and a restore from a backup take the owner off. */
const isOurs = (service: Service, name: string): boolean =>
  service.metadata.ownerReferences?.length
    ? isOwnedBy(service, 'FlinkDeployment', name)
    : warmClusterIds(name).includes(service.metadata.labels?.app ?? '');

/**
 * Points `<name>-rest` at a cluster that has another id. The Service passes from the first cluster's Deployment to the
 * resource, so it outlives each cluster and keeps its address. Of its labels and annotations, only those that
 * an `earlier` spec gave it are taken off.
 */
export async function applyRestService(
  kube: KubeClient,
  name: string,
  restService: Service,
  earlier?: RestServiceKeys,
): Promise<void> {
  const existing = await kube.get(services, restService.metadata);
  if (existing) {
    if (!isOurs(existing, name) && !isOwnedBy(existing, 'Deployment', name))
      throw new NameTakenError('Service', restService.metadata.name);
    const { resourceVersion } = existing.metadata;
    const [labels, annotations] = (['labels', 'annotations'] as const).map((field) => ({
      ...Object.fromEntries(earlier?.[field].map((key) => [key, null]) ?? []),
      ...restService.metadata[field],
    }));
    const patch = {
      metadata: { ...restService.metadata, labels, annotations, resourceVersion },
      spec: restService.spec,
    };
    if (await kube.patch(services, restService.metadata, patch).catch(tolerate(422))) return;
    // A Service cannot become headless, or stop being so. But 422 is also how a policy refuses, and would again.
    await kube.create(services, restService, { dryRun: true }).catch(tolerate(409));
    await kube.delete(services, existing.metadata);
  }
  await kube.create(services, restService);
}

export async function readRestService(
  kube: KubeClient,
  { namespace, name }: { namespace: string; name: string },
): Promise<Service | undefined> {
  const found = await kube.get(services, { namespace, name: restServiceName(name) });
  return found && isOurs(found, name) ? found : undefined;
}
