import type { Service } from '../api/kubernetes.js';
import type { RestServiceKeys } from '../api/record.js';
import { restServiceName } from '../flink/names.js';
import { tolerate, type KubeClient } from '../kube/client.js';
import { services } from '../kube/kinds.js';
import { isOwnedBy, NameTakenError } from './cluster-objects.js';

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
    const isOrphan =
      !existing.metadata.ownerReferences && existing.metadata.labels?.type === restService.metadata.labels?.type;
    const isOurs = isOwnedBy(existing, 'FlinkDeployment', name) || isOwnedBy(existing, 'Deployment', name);
    if (!isOurs && !isOrphan) throw new NameTakenError('Service', restService.metadata.name);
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
    // A Service cannot become headless, or stop being so.
    await kube.delete(services, existing.metadata);
  }
  await kube.create(services, restService);
}

export async function readRestService(
  kube: KubeClient,
  { namespace, name }: { namespace: string; name: string },
): Promise<Service | undefined> {
  const found = await kube.get(services, { namespace, name: restServiceName(name) });
  return found && isOwnedBy(found, 'FlinkDeployment', name) ? found : undefined;
}
