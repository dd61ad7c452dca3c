import type { RestorePoint } from '../../../api/record.js';
import { outlivesPods } from '../../../flink/model/durability.js';
import type { SpecSummary } from '../../../flink/model/summary.js';
import type { Checkpoint } from '../../../flink/rest/rest.js';
import { hasRun } from '../lifecycle.js';
import { sharedClusterOf } from '../placement.js';
import { chooseRestorePoint, isSettled, sharesHa } from '../restore/restore-point.js';
import type { Situation } from '../situation.js';
import type { Fetch, Step, Target } from '../step.js';

/** Whether what the newest run writes under `uri` is still there once its pods are gone. */
export function outlivesRun({ placement, stored }: Situation, uri: string): boolean {
  const pods = sharedClusterOf(placement) ?? stored.deployed;
  return !pods || outlivesPods(uri, pods);
}

/** The job's newest state. A savepoint that it took into its pod, and then ran on from, gives way to its last checkpoint. */
export function newestSnapshotOf(situation: Situation): Checkpoint | undefined {
  const { job, checkpoints: { latest, latestCheckpoint } = {} } = situation.seen;
  const isInPod = latest?.isSavepoint && !!latest.path && !outlivesRun(situation, latest.path);
  const stoppedWithIt = job.reach === 'listed' && job.state === 'FINISHED';
  return (isInPod && !stoppedWithIt && latestCheckpoint) || latest;
}

/**
 * Where to stop the job with a savepoint; never inside its pods. The new spec's directory first: changing it is how a
 * user gets round one that cannot be written.
 */
export function savepointDirOf(situation: Situation, next?: SpecSummary): string | undefined {
  const { desired, stored } = situation;
  const setup = stored.record.run?.setup;
  const directories = [(desired ?? next)?.setup.savepointDir, setup?.savepointDir, setup?.checkpointDir];
  return directories.find((uri) => uri && outlivesRun(situation, uri));
}

/** Whether the HA metadata of the newest run could serve a run of `next`. */
export function canUseHa(situation: Situation, next: SpecSummary | undefined): boolean {
  const { record, job } = situation.stored;
  const setup = record.run?.setup;
  // Flink files checkpoints under the job id.
  const keepsId = !next?.fixedJobId || next.fixedJobId === job.jobId;
  // Metadata inside a pod goes with it.
  const storageDir = setup && 'storageDir' in setup.ha ? setup.ha.storageDir : undefined;
  return (
    !!setup &&
    keepsId &&
    (!storageDir || outlivesRun(situation, storageDir)) &&
    sharesHa(setup, next ? next.setup : setup)
  );
}

/** The state that the newest run leaves for a run of `next`, or what must be looked at to tell. */
export function restorePointOf(situation: Situation, next?: SpecSummary): RestorePoint | Fetch {
  const { lifecycle, placement, stored, seen } = situation;
  const stop = lifecycle.is === 'stopping' ? lifecycle.stop : undefined;
  const { restore: recorded, final: isFinal = false, run } = stored.record;
  const { jobId = '' } = stored.job;
  const usesHa = !isSettled(recorded, isFinal) && canUseHa(situation, next);
  if (usesHa && run && !seen.ha) return { action: 'fetch', at: 'ha', settings: run.setup.ha };
  const givenUp = sharedClusterOf(placement)?.lastCheckpoints?.[jobId];
  const inHa = givenUp ?? (usesHa ? seen.ha?.checkpoints[jobId] : undefined);
  const point = chooseRestorePoint({
    recorded,
    isFinal,
    untouched: seen.untouched || (stop?.how === 'teardown' && !!stop.untouched),
    savepointInDoubt: stop?.how === 'savepoint',
    ha: inHa === undefined ? undefined : { checkpointId: inHa || undefined, isGone: givenUp !== undefined },
    haDiffers: !!run && !!next && !sharesHa(run.setup, next.setup),
    // While the old run may live, what the store holds is not yet its last word.
    stored: hasRun(lifecycle) ? undefined : seen.inStorage?.path,
    jobId,
    run,
  });
  return point.from === 'unknown' && point.search && !seen.inStorage ? { action: 'fetch', at: 'storage' } : point;
}

/** The restore point that a spec names for a first deployment or a redeployment. */
export function initialRestorePoint({ spec }: SpecSummary): RestorePoint {
  const path = spec.job?.initialSavepointPath?.trim();
  return path ? { from: 'path', path } : { from: 'empty' };
}

/** Records that the next run starts from the path that its spec names. */
export function redeploy(target: Target): Step {
  return { action: 'stopped', target, restore: initialRestorePoint(target.model), purpose: 'redeploy' };
}
