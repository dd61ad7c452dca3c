import type { CustomResourceDefinition } from '../../../api/kubernetes.js';
import { customResourceDefinitions as crds } from '../../../kube/kinds.js';
import { timestamp } from '../../timer-scope.js';
import { CRD_CLEANUP, type Registry } from '../registry.js';
import { forbidden } from '../status.js';

const has = (crd: CustomResourceDefinition, condition: string) =>
  crd.status?.conditions?.some(({ type }) => type === condition);

/** Serves a CRD's kind once it is established. A deleted CRD stays until its instances have gone. */
export function manageCrds(registry: Registry, timings: { establishMs: number; garbageCollectionMs: number }): void {
  const { store, catalog, clock } = registry;
  const current = ({ metadata }: CustomResourceDefinition) =>
    store.withUid(metadata.uid)?.object as CustomResourceDefinition | undefined;

  function addConditions(crd: CustomResourceDefinition | undefined, reasons: Record<string, string>): void {
    if (!crd) return;
    const lastTransitionTime = timestamp(clock);
    const added = Object.entries(reasons).map(([type, reason]) => ({
      type,
      status: 'True',
      reason,
      lastTransitionTime,
    }));
    registry.setStatus(crds, crd, {
      acceptedNames: crd.spec.names,
      storedVersions: crd.spec.versions.filter(({ storage }) => storage).map(({ name }) => name),
      conditions: [...(crd.status?.conditions ?? []), ...added],
    });
  }

  function releaseIfEmpty(name: string): void {
    if (store.isEmpty(name)) registry.removeFinalizer(crds, { name }, CRD_CLEANUP);
  }

  function deleteInstances({ metadata: { name } }: CustomResourceDefinition): void {
    for (const instance of store.list(name)) {
      const slot = store.withUid(instance.metadata.uid);
      if (slot) registry.delete(slot.type, instance.metadata);
    }
    releaseIfEmpty(name);
  }

  registry.admission.push((type, { metadata }) => {
    if (type.custom?.terminating) {
      throw forbidden(type, metadata.name, 'create not allowed while custom resource definition is terminating');
    }
  });

  registry.onChange(crds, ({ event, object: crd, before }) => {
    if (event === 'DELETED') return catalog.withdraw(crd.metadata.name);
    if (has(crd, 'Established')) catalog.serve(crd);
    if (event === 'ADDED') {
      const establish = () =>
        addConditions(current(crd), { NamesAccepted: 'NoConflicts', Established: 'InitialNamesAccepted' });
      if (timings.establishMs > 0) clock.after(timings.establishMs, establish);
      else establish();
    } else if (crd.metadata.deletionTimestamp && !before?.metadata.deletionTimestamp) {
      addConditions(crd, { Terminating: 'InstanceDeletionInProgress' });
      clock.after(timings.garbageCollectionMs, () => current(crd) && deleteInstances(crd));
    }
  });

  store.subscribe(({ event, type }) => {
    if (event === 'DELETED' && type.custom) releaseIfEmpty(type.resource);
  });
}
