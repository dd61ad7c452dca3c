import { isDeepStrictEqual } from 'node:util';
import { evictionVerdict } from '../../karmada/eviction.js';
import { targetsOf, type Binding, type Cluster } from '../../karmada/objects.js';
import { mostCopies, placementVerdict, untoleratedTaints } from '../../karmada/placement.js';
import type { Clock } from '../../kube/clock.js';
import { timestamp } from '../timer-scope.js';

// Each of these edits a draft of a binding as one of Karmada's controllers would.

/** Turns each target with a `NoExecute` taint that the policy does not tolerate into an eviction task. */
export function evictTainted({ spec }: Binding, clusters: Cluster[], clock: Clock): void {
  for (const cluster of clusters) {
    const fromCluster = cluster.metadata.name;
    if (!spec.clusters?.some(({ name }) => name === fromCluster)) continue;
    if (!untoleratedTaints(spec.placement, cluster).some(({ effect }) => effect === 'NoExecute')) continue;
    spec.clusters = spec.clusters.filter(({ name }) => name !== fromCluster);
    (spec.gracefulEvictionTasks ??= []).push({
      fromCluster,
      purgeMode: spec.failover?.cluster?.purgeMode ?? 'Gracefully',
      producer: 'TaintManager',
      reason: 'TaintUntolerated',
      creationTimestamp: timestamp(clock),
    });
  }
}

/** Chooses among the clusters that fit: those that hold the resource first, then by name. It knows no capacity. */
export function schedule(binding: Binding, clusters: Cluster[]): void {
  const held = new Set(targetsOf(binding));
  const chosen = clusters
    .filter((cluster) => placementVerdict(binding, cluster).fits)
    .map(({ metadata: { name } }) => ({ name }))
    .sort((a, b) => Number(held.has(b.name)) - Number(held.has(a.name)))
    .slice(0, mostCopies(binding.spec.placement));
  if (!isDeepStrictEqual(new Set(chosen.map(({ name }) => name)), held)) binding.spec.clusters = chosen;
  const outcome =
    chosen.length > 0
      ? { status: 'True', reason: 'Success', message: 'scheduled' }
      : { status: 'False', reason: 'NoClusterFit', message: `0/${clusters.length} clusters are available` };
  binding.status = { ...binding.status, conditions: [{ type: 'Scheduled', ...outcome }] };
}

/** Removes the eviction tasks that have ended, and returns the next deadline among the rest. */
export function endEvictions(binding: Binding, time: { now: number; timeoutMs?: number }): number {
  const open = (binding.spec.gracefulEvictionTasks ?? [])
    .map((task) => ({ task, ...evictionVerdict(binding, task, time) }))
    .filter(({ ends }) => !ends);
  if (open.length > 0) binding.spec.gracefulEvictionTasks = open.map(({ task }) => task);
  else delete binding.spec.gracefulEvictionTasks;
  return Math.min(...open.map(({ deadline }) => deadline ?? Infinity));
}
