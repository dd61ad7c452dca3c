import type { Purpose, RestorePoint } from '../../../api/record.js';
import { SAVEPOINT_DIR } from '../../../flink/config/keys.js';
import { startOf } from '../../../flink/rest/rest.js';
import { isSameSnapshot } from '../../../flink/storage/snapshot-paths.js';
import { restorePointUnknown, stalled, stateRequired, working } from '../../verdict.js';
import { sharesHa } from '../restore/restore-point.js';
import type { Situation } from '../situation.js';
import { isTerminal } from '../state/stored-state.js';
import { isStep, wait, type Step, type StopRequest, type Target } from '../step.js';
import { backOff, paceOf } from './pace.js';
import {
  canUseHa,
  initialRestorePoint,
  newestSnapshotOf,
  outlivesRun,
  restorePointOf,
  savepointDirOf,
} from './restore.js';
import { stopSessionCluster } from './session-cluster.js';

/** One failed call to a healthy pod is no reason to give up on a savepoint. */
const UNREACHABLE_GRACE_MS = 10_000;
const FIRST_SAVEPOINT_RETRY_MS = 5000;
const LAST_SAVEPOINT_RETRY_MS = 60_000;

/** How to end the run so that the next one has its state. It is decided from what runs, not from the new spec. */
export function chooseStop(situation: Situation, request: StopRequest): Step {
  const { stored, seen } = situation;
  if (stored.isSessionCluster) return stopSessionCluster(situation, request);
  const { purpose, mode, target } = request;
  const next = target?.model;
  const ended = isTerminal(stored.job.state);
  const abandon = (restore: RestorePoint, decided: boolean) => abandonRun(situation, request, restore, decided);

  if (purpose === 'redeploy' && next) return abandon(initialRestorePoint(next), true);
  // Even a stateless job keeps its checkpoints through a repair, as it does when Flink restarts it.
  const mayKeepState = purpose === 'restart' && !ended && canUseHa(situation, next);
  if (mode === 'stateless' && !mayKeepState) return abandon({ from: 'empty' }, true);

  if (mode !== 'stateless' && !ended) {
    const step = askFlink(situation, request);
    if (step) return step;
  }

  const restore = restorePointOf(situation, next);
  if (isStep(restore)) return restore;
  const diesWithPods =
    mode !== 'stateless' &&
    seen.cluster.jobManager === 'present' &&
    'path' in restore &&
    isEphemeral(situation, restore.path);
  if (diesWithPods) return holdBack(situation, purpose);
  if (restore.from !== 'unknown') return abandon(restore, false);
  if (mode === 'stateless') return abandon({ from: 'empty' }, true);

  const { cluster, job } = seen;
  const mayStillTell =
    !ended &&
    cluster.jobManager === 'present' &&
    (situation.placement.on === 'session-cluster' || (!cluster.trouble && job.reach !== 'unlisted'));
  if (mayStillTell) {
    const awaited = job.reach === 'unreachable' ? `the JobManager to answer (${job.why})` : 'the job to run';
    return wait(
      working('WaitingForJob', `Waiting for ${awaited}: stopping it now would lose state`),
      paceOf(situation),
    );
  }
  // Nothing more will be learnt, so a suspend can finish. It is the next start that has to wait.
  if (!startsAnother(purpose)) return abandon(restore, true);
  // An inherited job may have run on another Kubernetes cluster since, which is asked once it has stopped here.
  return seen.inStorage?.path || stored.record.inherited
    ? abandon(restore, false)
    : stall(situation, restorePointUnknown(restore.why));
}

/** The operator's own restarts keep state whenever the user's upgrades do. */
export const restartModeOf = ({ recorded }: Target) =>
  recorded.upgradeMode === 'stateless' ? 'stateless' : 'last-state';

export const startsAnother = (purpose: Purpose) => purpose !== 'suspend' && purpose !== 'delete';

/** Ends the run without asking Flink for its state. Unless `decided`, the restore point is chosen again afterwards. */
export function abandonRun(
  situation: Situation,
  request: Omit<StopRequest, 'mode'>,
  restore: RestorePoint,
  decided: boolean,
): Step {
  const { stored, seen, options } = situation;
  const { purpose, target, why } = request;
  if (startsAnother(purpose) && restore.from === 'empty' && options['job.require-state'])
    return stall(situation, stateRequired);
  const isShared = situation.placement.on === 'session-cluster';
  const isOver = isTerminal(stored.job.state) || (isShared && seen.cluster.jobManager === 'absent');
  if (isOver) return { action: 'stopped', target, restore, purpose, why };
  if (!isShared) {
    const evidence = decided ? { restore } : { untouched: seen.untouched || undefined };
    return { action: 'stop', stop: { how: 'teardown', purpose, ...evidence }, why };
  }
  // The cluster is shared, so only Flink can end the job.
  if (seen.job.reach === 'listed')
    return { action: 'stop', stop: { how: 'cancel', purpose, restore: decided ? restore : undefined }, why };
  return wait(
    working('WaitingForCluster', 'Waiting for the session cluster to tell whether the job still runs'),
    paceOf(situation),
  );
}

const stall = (situation: Situation, verdict: Parameters<typeof wait>[0]) =>
  wait(verdict, situation.options['observer.progress-check.interval']);

/** The path that a spec names may be in its image, and so in the next pod too. */
const isEphemeral = (situation: Situation, path: string | undefined): boolean =>
  !!path &&
  !outlivesRun(situation, path) &&
  !isSameSnapshot(path, situation.stored.deployed?.spec.job?.initialSavepointPath ?? '');

function holdBack(situation: Situation, purpose: Purpose): Step {
  const discard =
    purpose === 'delete'
      ? 'turn kubernetes.operator.job.savepoint-on-deletion off'
      : 'set spec.job.upgradeMode to stateless';
  const message =
    'The job is left as it is, because its state would be inside a pod that goes. While it runs, set ' +
    `${SAVEPOINT_DIR} in this resource's flinkConfiguration to an object store, or to a persistent volume that its pods already mount. To discard the state, ${discard}.`;
  return stall(situation, stalled('StateWouldBeLost', message, 'UpgradeFailure'));
}

/** The ways of stopping that go through the JobManager. Gives `undefined` when the cluster is better simply removed. */
function askFlink(situation: Situation, request: StopRequest): Step | undefined {
  const { now, stored, seen, options } = situation;
  const { purpose, mode, target, why } = request;
  const { job, cluster } = seen;
  const setup = stored.record.run?.setup;
  const next = target && target.model.setup;
  const running = job.reach === 'listed' && job.state === 'RUNNING';
  const pending = (message: string) => wait(working('WaitingForJob', message), paceOf(situation));

  if (job.reach === 'listed' && job.state === 'CANCELLING') return pending('Waiting for the job to finish cancelling');
  const savepointDir = savepointDirOf(situation, target?.model);
  if (mode === 'savepoint' && running)
    return savepointDir ? bySavepoint(situation, request) : holdBack(situation, purpose);
  const justLost = now - Number(stored.job.updateTime ?? 0) < UNREACHABLE_GRACE_MS;
  if (job.reach === 'unreachable' && cluster.ready && justLost) return pending('Waiting for the JobManager to answer');
  const mustSavepoint = mode === 'savepoint' && !options['job.upgrade.last-state-fallback.enabled'];
  if (mustSavepoint && !seen.untouched && (!next || next.version === setup?.version)) {
    return pending('Waiting for the job to run, to take a savepoint; the last-state fallback is turned off');
  }
  if (job.reach !== 'listed' || !setup) return undefined;

  if (!seen.checkpoints) return { action: 'fetch', at: 'checkpoints' };
  const { inProgressSince } = seen.checkpoints;
  const latest = newestSnapshotOf(situation);
  const sameHa = canUseHa(situation, target?.model);
  if (sameHa && !seen.ha) return { action: 'fetch', at: 'ha', settings: setup.ha };
  const hasHa = sameHa && seen.ha?.checkpoints[job.id] !== undefined;
  // A job that is only being repaired or deleted should not be held up by the savepoints that fail.
  const hurried = purpose !== 'upgrade' && purpose !== 'suspend' && !!stored.record.savepointFailure;
  // What a spec that failed has made of the state is not to be kept.
  const isUnproven = purpose === 'rollback' && seen.checkpoints.completed === 0;
  const canSavepoint = running && !hurried && !isUnproven && !!savepointDir;
  const written = [latest?.path, running ? setup.checkpointDir : undefined];
  if (written.some((path) => isEphemeral(situation, path)))
    return running && savepointDir ? bySavepoint(situation, request) : holdBack(situation, purpose);

  const maxAge = options['job.upgrade.last-state.max.allowed.checkpoint.age'];
  const isYoung = (at = 0) => maxAge === undefined || now - at <= maxAge;
  if (canSavepoint && purpose !== 'restart' && !isYoung(startOf(job)) && !isYoung(latest?.at)) {
    return isYoung(inProgressSince) ? pending('Waiting for a checkpoint in progress') : bySavepoint(situation, request);
  }

  // Without retention, cancelling deletes the very checkpoint that would be restored.
  const canCancel = isUnproven || (setup.retainsCheckpoints ? !latest || !!latest.path : !setup.checkpointIntervalMs);
  const cancel: Step = { action: 'stop', stop: { how: 'cancel', purpose }, why };
  // HA metadata would tie the next run to a warm cluster's id, and a cold upgrade is to bring the resource's own back.
  // Nor would the Apache operator look for metadata that the spec says nothing of.
  if (hasHa && situation.placement.on !== 'warm-cluster' && !setup.impliedHa)
    return canCancel && options['job.upgrade.last-state.job-cancel.enabled'] ? cancel : undefined;

  const setupChanges = !!next && (next.version !== setup.version || (sharesHa(next, next) && !sameHa));
  const hasCheckpoint = seen.checkpoints.completed > 0;
  if (canSavepoint && (setupChanges || !canCancel || !hasCheckpoint)) return bySavepoint(situation, request);
  return canCancel ? cancel : undefined;
}

function bySavepoint({ now, revision, stored }: Situation, { purpose, why }: StopRequest): Step {
  const failure = stored.record.savepointFailure;
  if (failure?.generation === revision) {
    const due = failure.at + backOff(failure.count, FIRST_SAVEPOINT_RETRY_MS, LAST_SAVEPOINT_RETRY_MS);
    const escape = purpose === 'delete' ? ' Turn kubernetes.operator.job.savepoint-on-deletion off to go without.' : '';
    const message = `The job keeps running, because its savepoint failed and will be retried: ${failure.cause}.${escape}`;
    if (now < due) return wait(stalled('SavepointError', message, 'UpgradeFailure'), due - now);
  }
  return { action: 'stop', stop: { how: 'savepoint', purpose }, why };
}
