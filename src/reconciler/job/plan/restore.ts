import type { RestorePoint } from '../../../api/record.js';
import { outlivesPods } from '../../../flink/model/durability.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { chooseRestorePoint, isSettled, sharesHa } from '../restore/restore-point.js';
import type { Fetch, Situation, Step, Target } from '../situation.js';
import { setupOf } from '../state/stored-state.js';

/** Whether what the newest run writes under `uri` is still there once its pods are gone. */
export function outlivesRun({ history, seen }: Situation, uri: string): boolean {
  const pods = seen.sessionCluster?.model ?? history.deployed;
  return !pods || outlivesPods(uri, pods);
}

/** Whether the HA metadata of the newest run could serve a run of `next`. */
export function canUseHa(situation: Situation, next: ResolvedSpec | undefined): boolean {
  const { record, job } = situation.history;
  const setup = record.run?.setup;
  // Flink files checkpoints under the job id.
  const keepsId = !next?.fixedJobId || next.fixedJobId === job.jobId;
  // Metadata inside a pod goes with it.
  const storageDir = setup && 'storageDir' in setup.ha ? setup.ha.storageDir : undefined;
  return (
    !!setup &&
    keepsId &&
    (!storageDir || outlivesRun(situation, storageDir)) &&
    sharesHa(setup, next ? setupOf(next) : setup)
  );
}

/** The state that the newest run leaves for a run of `next`, or what must be looked at to tell. */
export function restorePointOf(situation: Situation, next?: ResolvedSpec): RestorePoint | Fetch {
  const { history, seen } = situation;
  const { restore: recorded, final: isFinal = false, run, stop } = history.record;
  const { jobId = '' } = history.job;
  const usesHa = !isSettled(recorded, isFinal) && canUseHa(situation, next);
  if (usesHa && run && !seen.ha) return { action: 'fetch', at: 'ha', settings: run.setup.ha };
  const givenUp = seen.sessionCluster?.lastCheckpoints?.[jobId];
  const ha = usesHa && seen.ha?.jobs.has(jobId) ? { checkpointId: seen.ha.jobs.get(jobId) } : undefined;
  const point = chooseRestorePoint({
    recorded,
    isFinal,
    untouched: seen.untouched || (history.hasRun && stop?.how === 'teardown' && !!stop.untouched),
    savepointInDoubt: history.hasRun && stop?.how === 'savepoint',
    ha: givenUp === undefined ? ha : { checkpointId: givenUp || undefined, isGone: true },
    // While the old run may live, what the store holds is not yet its last word.
    stored: history.hasRun ? undefined : seen.stored?.path,
    jobId,
    run,
  });
  return point.from === 'unknown' && point.search && !seen.stored ? { action: 'fetch', at: 'storage' } : point;
}

/** The restore point that a spec names for a first deployment or a redeployment. */
export function initialRestorePoint({ spec }: ResolvedSpec): RestorePoint {
  const path = spec.job?.initialSavepointPath?.trim();
  return path ? { from: 'path', path } : { from: 'empty' };
}

/** Records that the next run starts from the path that its spec names. */
export function redeploy(target: Target): Step {
  return { action: 'stopped', target, restore: initialRestorePoint(target.model), purpose: 'redeploy' };
}
