import { readSnapshot } from '../../../flink/gate/gate.js';
import { misfits } from '../../../flink/gate/misfits.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { describeError } from '../../../kube/errors.js';
import type { Pass } from '../pass.js';
import type { Fit } from '../situation.js';

/** Has the spare cluster, which holds a job of `model`, read the running job's newest snapshot. */
export async function observeFit(pass: Pass, model: ResolvedSpec): Promise<Fit> {
  const { job, record, deployed } = pass.stored;
  const { spare, restore } = record;
  const gate = pass.seen.spare?.gate;
  if (!spare || gate?.state !== 'held') throw new Error('no job is held for a trial');
  try {
    const { latest, completed } = await pass.flink.checkpoints(job.jobId ?? '');
    const path = latest?.path ?? ('path' in restore ? restore.path : undefined);
    if (!path) return { snapshot: 'none' };
    const snapshot = await readSnapshot(pass.restOf(model, spare.id), path);
    // What the running job restored may hold state that it has dropped already.
    const hasDropped = (completed === 0 || !latest?.path) && deployed?.spec.job?.allowNonRestoredState;
    const graph = hasDropped ? { ...gate, allowNonRestoredState: true } : gate;
    const found = misfits(graph, snapshot, { allowNonRestoredState: model.spec.job?.allowNonRestoredState });
    return { snapshot: 'read', path, misfits: found.map((misfit) => pass.excerpt(misfit)) };
  } catch (error) {
    pass.kube.signal?.throwIfAborted();
    return { snapshot: 'unread', why: describeError(error), since: (pass.memory.unreadSince ??= pass.now) };
  }
}
