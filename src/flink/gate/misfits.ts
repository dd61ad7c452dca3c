// Flink's own reasons to refuse a restore, as far as they show without reading any state.
import type { HeldGraph, SnapshotOperator } from './gate.js';

function describe({ id, name, uid, bytes }: SnapshotOperator): string {
  const known = [name && `"${name}"`, uid ? `with uid "${uid}"` : `with id ${id}`].filter(Boolean).join(' ');
  return `the operator ${known} (${bytes} bytes)`;
}

/** One sentence for each reason why Flink would not start `graph` from `snapshot`. In doubt it gives none. */
export function misfits(
  graph: HeldGraph,
  snapshot: SnapshotOperator[],
  { allowNonRestoredState }: { allowNonRestoredState?: boolean },
): string[] {
  const takers = new Map(graph.operators.flatMap((operator) => operator.ids.map((id) => [id, operator] as const)));
  const mayDrop = graph.allowNonRestoredState ?? allowNonRestoredState;
  const found = snapshot.flatMap((state) => {
    const taker = takers.get(state.id);
    if (!taker) return state.hasState && !mayDrop ? `No operator takes the state of ${describe(state)}` : [];
    const { name, parallelism, maxParallelism = state.maxParallelism } = taker;
    // Reactive mode raises a maximum to that of the state.
    if (maxParallelism > state.maxParallelism || (maxParallelism < state.maxParallelism && !graph.elastic))
      return `"${name}" sets a maximum parallelism of ${maxParallelism}, but its state has ${state.maxParallelism}`;
    if (state.hasState && !graph.elastic && parallelism > maxParallelism)
      return `"${name}" has a parallelism of ${parallelism}, but its state has a maximum parallelism of ${maxParallelism}`;
    return [];
  });
  return [...new Set(found)];
}
