import type { KubeObject, OwnerReference } from '../../../api/kubernetes.js';
import { FOREGROUND, ORPHAN, type Registry } from '../registry.js';
import type { Slot } from '../store.js';

const waitsOn = (finalizer: string, { metadata }: KubeObject) =>
  !!metadata.deletionTimestamp && !!metadata.finalizers?.includes(finalizer);

/** Deletes objects whose owners have gone or are waiting for them, a little later, as Kubernetes does. */
export function collectGarbage(registry: Registry, timings: { garbageCollectionMs: number }): void {
  const { store, clock } = registry;
  const due = new Set<string>();

  function examineSoon(uid = ''): void {
    if (due.size === 0) clock.after(timings.garbageCollectionMs, examineAll);
    due.add(uid);
  }

  function examineAll(): void {
    const uids = [...due];
    due.clear();
    for (const uid of uids) {
      const slot = store.withUid(uid);
      if (!slot) continue;
      if (slot.object.metadata.deletionTimestamp) finishDeleting(slot);
      else checkOwners(slot);
    }
  }

  function ownerOf(dependent: KubeObject, { uid }: OwnerReference): KubeObject | undefined {
    const owner = store.withUid(uid)?.object;
    const { namespace = dependent.metadata.namespace } = owner?.metadata ?? {};
    return namespace === dependent.metadata.namespace ? owner : undefined;
  }

  function isHeldBy(dependent: KubeObject, reference: OwnerReference): boolean {
    const owner = ownerOf(dependent, reference);
    return owner !== undefined && !waitsOn(FOREGROUND, owner);
  }

  function keepOwners({ type, object }: Slot, keep: (reference: OwnerReference) => boolean): void {
    const ownerReferences = object.metadata.ownerReferences?.filter(keep);
    registry.update(type, { ...object, metadata: { ...object.metadata, ownerReferences } });
  }

  function checkOwners(slot: Slot): void {
    const { type, object } = slot;
    const references = object.metadata.ownerReferences;
    if (!references) return;
    const holds = (reference: OwnerReference) => isHeldBy(object, reference);
    if (references.some(holds)) return keepOwners(slot, holds);
    const awaited = references.some((reference) => ownerOf(object, reference));
    const inForeground = awaited && store.dependentsOf(object).length > 0;
    registry.delete(type, object.metadata, { propagationPolicy: inForeground ? 'Foreground' : 'Background' });
  }

  function finishDeleting({ type, object }: Slot): void {
    const { uid } = object.metadata;
    if (waitsOn(ORPHAN, object)) {
      for (const dependent of store.dependentsOf(object)) keepOwners(dependent, (owner) => owner.uid !== uid);
      registry.removeFinalizer(type, object.metadata, ORPHAN);
    } else if (waitsOn(FOREGROUND, object)) {
      for (const dependent of store.dependentsOf(object)) {
        if (!dependent.object.metadata.deletionTimestamp) checkOwners(dependent);
      }
      const blocks = ({ object: { metadata } }: Slot) =>
        metadata.ownerReferences?.some((owner) => owner.uid === uid && owner.blockOwnerDeletion);
      if (!store.dependentsOf(object).some(blocks)) registry.removeFinalizer(type, object.metadata, FOREGROUND);
    }
  }

  store.subscribe(({ event, object, before }) => {
    const { uid, ownerReferences = [] } = object.metadata;
    if (event === 'DELETED') {
      for (const dependent of store.dependentsOf(object)) examineSoon(dependent.object.metadata.uid);
    } else if (waitsOn(FOREGROUND, object) || waitsOn(ORPHAN, object)) examineSoon(uid);
    else if (!ownerReferences.every((reference) => isHeldBy(object, reference))) examineSoon(uid);

    for (const reference of before?.metadata.ownerReferences ?? []) {
      const owner = ownerOf(object, reference);
      if (owner && waitsOn(FOREGROUND, owner)) examineSoon(reference.uid);
    }
  });
}
