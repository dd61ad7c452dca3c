import { isLive, type JobStory } from './job-story.js';
import { isFoundBeforehand, NO_ROLLBACK, RESTART_FAILED, STALLS_BY_DEFECT, TRIAL, type JobWish } from './manifests.js';

/** The Flink version on which the status says to resume the job. */
export const advisedVersion = ({ resource }: JobStory): string | undefined =>
  /Resume the job on v(\d+_\d+)/.exec(resource.object.status?.error ?? '')?.[1].replace('_', '.');

const hasTrial = ({ warm, options }: JobWish) => !!warm || options.includes(TRIAL);

export function mustRollBack(job: JobStory): boolean {
  const { options, defect, suspended } = job.resource.wish;
  // The last stable spec is lost with the status.
  const isOnlyEdit = job.wasLeftAlone && job.wasStable && !job.forgot && job.asks.wishes.length === 2;
  const fails = defect === 'poison' || ((defect === 'throws' || defect === 'crashes') && !hasTrial(job.resource.wish));
  return isOnlyEdit && !options.includes(NO_ROLLBACK) && fails && !suspended && !job.hasLackedDirectories;
}

/** Whether the spec needs directories that nothing gives it. */
export function missesDirectories(job: JobStory, wish: JobWish = job.resource.wish): boolean {
  const { upgradeMode, snapshots, savepointNonce } = wish;
  if (!upgradeMode && (job.runs.length > 0 || job.mishaps.has('traceless') || wish.redeploy?.path))
    return job.lacksDirectories(wish);
  const needsSome = (upgradeMode && upgradeMode !== 'stateless') || snapshots?.periodic || savepointNonce;
  return !!needsSome && job.ground.directories(wish).includes(undefined);
}

/** Why the schedule does not justify a job's stall. These are all the excuses that there are. */
export function faultOfStall(job: JobStory, reason: string): string | false {
  const { wish, world } = job.resource;
  const run = world.flink.processing(job.name);
  const last = job.runs.at(-1);
  const [healthy, ...edits] = job.asks.wishes;
  const isStoppedByTrial = (edit: JobWish) =>
    hasTrial(edit) && !!edit.defect && edit.defect !== 'poison' && edit.redeploy === healthy.redeploy;
  const isRefused = (edit: JobWish) =>
    !edit.suspended &&
    (isFoundBeforehand(edit.defect) ||
      isStoppedByTrial(edit) ||
      (job.bareEdits.has(edit) && missesDirectories(job, edit)));
  if (job.wasLeftAlone && edits.length > 0 && edits.every(isRefused) && !isLive(run))
    return 'and a bad edit has stopped the job';
  if (mustRollBack(job)) {
    return reason === 'RolledBack' && isLive(run) ? job.differenceOf(run, healthy) : 'but should have been rolled back';
  }

  if (reason === 'ValidationError' && (missesDirectories(job) || job.ground.isInvalid?.())) return false;
  if (wish.defect === 'invalid') return reason !== 'ValidationError' && 'but its spec is invalid';
  const advised = advisedVersion(job);
  if (reason === 'ValidationError' && advised) {
    const hadHa = job.asks.wishes.some(({ ha, version }) => ha !== false && version === advised);
    return (!hadHa || isLive(run)) && 'but its state is not only in HA metadata';
  }
  // It runs without directories, and the one savepoint directory that it has been given since is inside its pods.
  const hasNowhereToSave =
    job.hasLackedDirectories &&
    !job.hasHadState &&
    isLive(run) &&
    job.ground.directories(wish).includes('savepoints-in-pod');
  if (reason === 'StateWouldBeLost' && (job.hasBeenInPod || hasNowhereToSave))
    return wish.upgradeMode === 'stateless' && 'but it is stateless';
  if (wish.suspended) return 'but nothing stands in the way of a suspend';
  // Each rollback is judged when it happens.
  if (reason === 'RolledBack') return !isLive(run) && 'but no job runs';
  if (reason === 'TrialFailed' && !hasTrial(wish)) return 'but it asks for no trial';
  if (STALLS_BY_DEFECT[wish.defect]?.test(reason)) return false;
  if (reason === 'JobNotFound' && job.mishaps.has('traceless')) return false;
  // It ran without directories, and its user has since asked for its state to be kept.
  const ranWithoutState = job.hasLackedDirectories && !job.hasHadState && last?.committedCount > 0;
  if (reason === 'RestoreFailed' && (job.mishaps.has('traceless') || ranWithoutState || job.seemsToHavePast))
    return wish.upgradeMode === 'stateless' && 'but it is stateless';
  if (reason === 'RestoreFailed' && job.mistaken)
    return !job.resource.says.message.includes(job.mistaken) && 'and does not name the savepoint that has its state';
  const wasFailed = last?.outcome === 'FAILED' && job.ended.has(last) && !wish.options.includes(RESTART_FAILED);
  if (reason === 'JobFailed' && wasFailed) return false;
  return 'which nothing in the schedule justifies';
}
