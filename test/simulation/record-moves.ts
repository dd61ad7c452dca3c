import { RECORD_KEY } from '../../src/api/record.js';
import { configMaps } from '../../src/kube/kinds.js';
import type { Dice, Move } from './dice.js';
import type { FlinkCluster } from './flink-cluster.js';
import { acceptsNew, revertTo, type Resource } from './resource.js';

const DAMAGE = {
  unreadable: () => '{"version":1,"fence":"?"}',
  'of a later version': (record: string) => JSON.stringify({ ...JSON.parse(record), version: 99 }),
};

/** Rewrites the record where each kind keeps it. Returns whether there was one. */
function damageRecord({ status }, damage: (record: string) => string): boolean {
  const { clusterInfo, reconciliationStatus: reconciliation } = status ?? {};
  if (clusterInfo?.[RECORD_KEY]) return !!(clusterInfo[RECORD_KEY] = damage(clusterInfo[RECORD_KEY]));
  const stored = JSON.parse(reconciliation?.lastReconciledSpec ?? '{}');
  if (!stored[RECORD_KEY]) return false;
  stored[RECORD_KEY] = JSON.parse(damage(JSON.stringify(stored[RECORD_KEY])));
  if (reconciliation.lastStableSpec === reconciliation.lastReconciledSpec)
    reconciliation.lastStableSpec = JSON.stringify(stored);
  return !!(reconciliation.lastReconciledSpec = JSON.stringify(stored));
}

/**
 * How people take from the operator what it knows of a resource. `clusters` are those that go with the resource,
 * and `edit` tells its judges of a wish that `write` brings back.
 */
export function recordMoves<Wish>(
  resource: Resource<Wish>,
  clusters: FlinkCluster[],
  edit: (wish: Wish, write: () => void) => void,
): Move[] {
  const { world, kind, name } = resource;
  const { api } = world;
  const isThere = () => acceptsNew(world, kind) && resource.object && !resource.object.metadata.deletionTimestamp;

  let backups: { wish: Wish; copy }[] = [];
  resource.onChange(({ object }) => {
    // What an ordinary deletion has given up is no longer this resource's past.
    if (!resource.wanted) backups = [];
    else if (isThere() && object.metadata.finalizers && resource.hasOwnStatus)
      backups.push({ wish: resource.wish, copy: object });
  });

  const wipeStatus = (dice: Dice) => {
    if (!isThere() || !resource.object.status) return;
    // With both gone, nothing could tell of a submission that a frozen or dead operator still has on its way.
    const isAll = dice.chance(0.3) && world.requestsFailUntil < world.now;
    world.note(`user wipes the status of ${name}${isAll ? ', and deletes its restore record' : ''}`);
    if (isAll) api.delete(configMaps, { name: resource.restoreRecord });
    resource.replaceStatus(undefined, isAll ? 'everything' : 'status');
  };

  const damageStatus = (dice: Dice) => {
    const [how, damage] = dice.pick(Object.entries(DAMAGE));
    const draft = structuredClone(resource.object);
    if (!isThere() || !damageRecord(draft, damage)) return;
    world.note(`the record in the status of ${name} is ${how}`);
    resource.replaceStatus(draft.status);
  };

  const force = (dice: Dice, copy?) => {
    const propagation = dice.pick(['Background', 'Background', 'Foreground', 'Orphan'] as const);
    if (propagation !== 'Orphan') for (const cluster of clusters) cluster.loseOwner();
    resource.force(propagation, dice.chance(0.4) ? 0 : dice.span(20, 10_000), copy);
  };

  const restoreBackup = (dice: Dice) => {
    if (!isThere() || backups.length === 0) return;
    const { wish: earlier, copy } = dice.pick(backups);
    const wish = revertTo(earlier, resource.wish);
    const status = dice.chance(0.6) ? copy.status : undefined;
    const said = status?.conditions?.find(({ type }) => type === 'Ready')?.reason;
    world.note(`user restores a backup of ${name}, ${status ? `whose status says ${said}` : 'without its status'}`);
    if (status) resource.oldStatuses++;
    edit(wish, () => {
      if (dice.chance(0.3)) {
        resource.replaceStatus(status);
        resource.apply(wish);
      } else {
        force(dice, { wish, finalizers: copy.metadata.finalizers, status });
      }
    });
  };

  return [
    [3, wipeStatus],
    [1.5, damageStatus],
    [3, (dice) => acceptsNew(world, kind) && resource.object && force(dice)],
    [2.5, restoreBackup],
  ];
}
