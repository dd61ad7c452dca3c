import type { KubeObject } from '../../../api/kubernetes.js';
import { serviceAccounts } from '../../../kube/kinds.js';
import { namespaces } from '../catalog.js';
import { NAMESPACE_CLEANUP, type Registry } from '../registry.js';
import { forbidden, notFound } from '../status.js';

/** A namespace appears when something is first created in it. Once deleted, it must be created like a real one. */
export function manageNamespaces(registry: Registry, timings: { garbageCollectionMs: number }): void {
  const { store, catalog, clock } = registry;
  const deleted = new Set<string>();

  function releaseIfEmpty(name: string): void {
    if (!registry.get(namespaces, { name })?.metadata.deletionTimestamp) return;
    if (catalog.all().every(({ resource }) => store.isEmpty(resource, name))) {
      registry.removeFinalizer(namespaces, { name }, NAMESPACE_CLEANUP);
    }
  }

  function deleteContents(namespace: string): void {
    for (const type of catalog.all()) {
      for (const { metadata } of registry.list(type, { namespace })) {
        if (store.withUid(metadata.uid)) registry.delete(type, metadata, { propagationPolicy: 'Background' });
      }
    }
    releaseIfEmpty(namespace);
  }

  registry.admission.push((type, { metadata: { namespace: name, name: objectName } }) => {
    if (!name) return;
    const namespace = registry.get(namespaces, { name });
    if (namespace?.metadata.deletionTimestamp) {
      throw forbidden(
        type,
        objectName,
        `unable to create new content in namespace ${name} because it is being terminated`,
      );
    }
    if (namespace) return;
    if (deleted.has(name)) throw notFound(registry.typeOf(namespaces), name);
    registry.create(namespaces, { metadata: { name } });
  });

  registry.onChange(namespaces, ({ event, object, before }) => {
    const { name, deletionTimestamp } = object.metadata;
    if (event === 'ADDED') registry.create(serviceAccounts, { metadata: { namespace: name, name: 'default' } });
    else if (event === 'DELETED') deleted.add(name);
    else if (deletionTimestamp && !before?.metadata.deletionTimestamp) {
      registry.setStatus<KubeObject & { status?: object }>(namespaces, object, { phase: 'Terminating' });
      clock.after(timings.garbageCollectionMs, () => store.withUid(object.metadata.uid) && deleteContents(name));
    }
  });

  store.subscribe(({ event, object: { metadata } }) => {
    if (event === 'DELETED' && metadata.namespace) releaseIfEmpty(metadata.namespace);
  });

  registry.create(namespaces, { metadata: { name: 'default' } });
}
