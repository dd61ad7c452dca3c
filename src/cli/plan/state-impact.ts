import { hasRun } from '../../reconciler/job/lifecycle.js';
import { targetOf } from '../../reconciler/job/plan/target.js';
import type { Prediction } from './preview.js';
import type { SessionJobSummary, Situation } from '../../reconciler/job/situation.js';
import { isTerminal } from '../../reconciler/job/state/stored-state.js';

export interface StateImpact {
  /** `none`: there is no state yet. `unknown`: it may exist, but the operator could not say where. */
  state: 'kept' | 'discarded' | 'unknown' | 'none';
  why?: string;
}

export interface Surroundings {
  /** A session cluster's FlinkSessionJobs. */
  sessionJobs?: SessionJobSummary[];
  /** The ConfigMap in which an earlier resource of this name left its restore point. */
  keptIn?: string;
}

/** What becomes of a job's state. An edit that is held back is judged by what it does once it goes ahead. */
export function stateImpactOf(
  before: Situation,
  { action, stop, restore, inherits, verdict }: Prediction,
  { sessionJobs = [], keptIn }: Surroundings,
): StateImpact {
  const { lifecycle, stored, seen } = before;
  const { record } = stored;
  const target = targetOf(before);
  if (stored.isSessionCluster) {
    if (!stop || restore?.from === 'ha') return { state: 'kept' };
    if (!seen.jobs)
      return seen.cluster.started ? { state: 'unknown', why: 'the cluster cannot list its jobs' } : { state: 'kept' };
    const managed = new Set(sessionJobs.map(({ jobId }) => jobId));
    const lost = seen.jobs.filter(({ id, state }) => !isTerminal(state) && !managed.has(id)).map(({ name }) => name);
    const why = `jobs that no FlinkSessionJob manages would not come back: ${lost.join(', ')}`;
    return lost.length > 0 ? { state: 'discarded', why } : { state: 'kept' };
  }
  if (restore?.from === 'unknown') return { state: 'unknown', why: restore.why };
  if (verdict?.reason === 'RestoreFailed') return { state: 'unknown', why: 'the operator cannot tell where it is' };
  if (verdict?.reason === 'StateWouldBeLost') return { state: 'kept' };
  const startsEmpty = !restore || restore.from === 'empty';
  if (keptIn && action === 'start' && !inherits) {
    return { state: 'discarded', why: `the restore point that ConfigMap ${keptIn} keeps would not be used` };
  }
  if (record.fresh) return { state: startsEmpty ? 'none' : 'kept' };
  if (record.restore.from === 'empty' && (!hasRun(lifecycle) || seen.untouched)) return { state: 'none' };

  if (target?.change === 'redeploy') {
    return {
      state: 'discarded',
      why: 'savepointRedeployNonce has changed, so all progress since initialSavepointPath is dropped',
    };
  }
  const staysAsItIs = action === 'scale' || (action === 'nothing' && !restore);
  if (staysAsItIs) return { state: 'kept' };
  if (startsEmpty && target?.recorded.upgradeMode === 'stateless') {
    const inferred = !target.recorded.spec.job?.upgradeMode;
    return {
      state: 'discarded',
      why: `upgradeMode is ${inferred ? 'omitted, and no state directory outlives the pods' : 'stateless'}`,
    };
  }
  return restore?.from === 'empty' ? { state: 'none', why: 'the job has completed no checkpoint' } : { state: 'kept' };
}
