import type { DeploymentSpec } from '../../../api/flink-deployment.js';
import type { RestorePoint } from '../../../api/record.js';
import { restoreRecordName } from '../../../api/restore-record.js';
import { specDigest } from '../../../flink/model/diff.js';
import type { SpecSummary } from '../../../flink/model/summary.js';
import { hasRun } from '../lifecycle.js';
import type { Trace } from '../observe/traces.js';
import { initialRestorePoint } from '../plan/restore.js';
import type { Situation } from '../situation.js';
import type { FoundRun, StepOf } from '../step.js';
import type { Draft } from './draft.js';
import { forgetGenerations, isTerminal, takeEditedPath } from './stored-state.js';
import { recordFound, storeSpec, useNonce } from './transitions.js';

/** The spec that a run is taken to have, in place of the one that went with the status. */
const standIn = ({ spec }: SpecSummary, isSessionCluster = false): DeploymentSpec => ({
  ...spec,
  job: isSessionCluster ? undefined : (spec.job ?? {}),
});

/** Puts the restore record in place of a status that is missing or older. */
export function recordLoaded(draft: Draft, { model, saved }: StepOf<'load-record'>, { lifecycle }: Situation): void {
  const { jobStatus, reconciliationStatus } = draft.status;
  const { uid, jobId, reconciledAt, keepState, ...known } = structuredClone(saved.record);
  const isThisResource = uid === draft.moment.uid;
  const { unverified, fence } = draft.record;
  const record = (draft.record = {
    ...known,
    fence: Math.max(fence, known.fence),
    unverified: unverified === 'new' ? ('lost' as const) : unverified,
    inherited: known.inherited || (!isThisResource && !known.fresh) || undefined,
  });
  // Even this resource's spec may have changed unseen.
  forgetGenerations(record);
  if (keepState !== undefined && !isThisResource) {
    // What a deletion gave up stays given up, and the new resource starts as any other does.
    const anew = (point: RestorePoint) => (point.from === 'empty' ? initialRestorePoint(model) : point);
    if (record.final) record.restore = anew(record.restore);
    if (record.stop?.purpose === 'delete') record.stop.purpose = 'upgrade';
    if (record.stop && 'restore' in record.stop) record.stop.restore &&= anew(record.stop.restore);
  }

  const isSameStep = jobStatus.jobId === jobId && reconciliationStatus.reconciliationTimestamp === reconciledAt;
  const missedItsEnd = isTerminal(saved.jobState) && saved.jobState !== jobStatus.state;
  if (draft.lastReconciled && isSameStep && !missedItsEnd && hasRun(lifecycle) === saved.hasRun) {
    takeEditedPath(draft);
  } else {
    // A job that may still run stays where it is, and validation then refuses a spec that would move it.
    const { mode = model.spec.mode && 'native', deploymentName } = saved;
    const place = (saved.hasRun || record.submitting) && (deploymentName ? { deploymentName } : { mode });
    const spec = { ...standIn(model, saved.isSessionCluster), ...place };
    const isCurrent = specDigest(spec) === saved.specDigest;
    if (record.run && !isCurrent) record.run = { specDigest: saved.specDigest, ...record.run, outdated: true };
    // A nonce with no path beside it asks for nothing.
    const savepointRedeployNonce = spec.job?.initialSavepointPath
      ? saved.savepointRedeployNonce
      : (spec.job?.savepointRedeployNonce ?? saved.savepointRedeployNonce);
    if (savepointRedeployNonce !== saved.savepointRedeployNonce) useNonce(draft, saved.savepointRedeployNonce);
    recordFound(draft, {
      spec: { ...spec, restartNonce: saved.restartNonce, job: spec.job && { ...spec.job, savepointRedeployNonce } },
      hasRun: saved.hasRun,
      phase: saved.phase === 'ROLLED_BACK' && !isCurrent ? 'DEPLOYED' : (saved.phase ?? 'UPGRADING'),
      since: reconciledAt,
      jobId,
      jobState: saved.jobState,
    });
    if (!record.fresh)
      draft.notify(
        'Normal',
        'Resuming',
        `Found earlier state through ConfigMap ${restoreRecordName(model.name, draft.moment.isSessionJob)}`,
      );
  }
}

/** Makes the record agree with what was found. It changes nothing else. */
export function recordAdopted(draft: Draft, { model, found, place }: StepOf<'adopt'>, { now, seen }: Situation): void {
  if (found) takeFound(draft, model, found);
  const { record } = draft;
  if (typeof seen.saved === 'object') {
    record.fence = Math.max(record.fence, seen.saved.record.fence);
    record.usedNonces ??= seen.saved.record.usedNonces;
  } else if (found) {
    // The count is lost, and a status that comes back from a backup must not pass for newer.
    record.fence = now;
  }
  if (place) record.cluster = place.id === model.name ? undefined : place.id;
  const own = seen.traces?.find(({ id }) => id === (record.cluster ?? model.name));
  if (record.run && own?.cluster.jobManager === 'present' && !own.isRecorded) {
    record.run.deploymentUid = own.cluster.parts.jobManager?.metadata.uid;
    // Any text will do for a JobManager that is down: its successor is another process.
    if (record.cluster) record.run.process = own.cluster.process ?? 'unknown';
  }
  if (record.retired?.id === own?.id) record.retired = undefined;
  if (record.spare?.id === own?.id) record.spare = undefined;
  const isLeftOver = ({ id, cluster }: Trace) =>
    cluster.remains && cluster.jobManager !== 'foreign' && id !== own?.id && id !== record.spare?.id;
  const leftOver = seen.traces?.find(isLeftOver);
  record.retired ??= leftOver && { id: leftOver.id, at: now };
  record.unverified = undefined;
}

function takeFound(draft: Draft, model: SpecSummary, found: FoundRun): void {
  const { job, jobId, restore, run, isRunning = false, mode } = found;
  const { fence, usedNonces } = draft.record;
  draft.record = {
    version: 1,
    fence,
    usedNonces,
    upgradeMode: model.spec.job?.upgradeMode,
    inherited: true,
    restore,
    final: (!isRunning && !jobId) || undefined,
    // A job that has ended with a savepoint was stopped for an upgrade, or to be suspended.
    run: {
      ...run,
      ranSince: job && job.state !== 'INITIALIZING' ? job.startTime : undefined,
      stopSent: isTerminal(job?.state) || undefined,
    },
  };
  const spec = standIn(model, found.isSessionCluster);
  recordFound(draft, {
    spec: mode && mode !== model.mode ? { ...spec, mode } : spec,
    hasRun: isRunning,
    phase: isRunning ? 'DEPLOYED' : 'UPGRADING',
    jobId,
    jobState: isRunning ? 'RECONCILING' : 'FINISHED',
  });
  const what = jobId ? `job ${jobId}` : 'the session cluster';
  if (!isRunning) {
    if (jobId || found.isSessionCluster)
      draft.notify('Normal', 'Resuming', `Found earlier state through what ${what} left`);
  } else if (found.isUncompared) {
    const advice = 'If the spec was edited meanwhile, change spec.restartNonce';
    draft.notify('Warning', 'Adopted', `Adopted ${what}, which could not be compared with the spec. ${advice}`);
  } else {
    draft.notify('Normal', 'Adopted', `Adopted ${what}, which the status did not know of`);
  }
}

/** Takes the user's spec in place of a stand-in, once it is again the one that runs. That needs no restart. */
export function recordRecognized(draft: Draft, spec: DeploymentSpec): void {
  const { record, lastReconciled, status } = draft;
  const { run } = record;
  if (!run?.specDigest || !lastReconciled || run.specDigest !== specDigest(spec)) return;
  const { restartNonce, job } = lastReconciled.spec;
  const { state, upgradeMode, savepointRedeployNonce } = job ?? {};
  storeSpec(
    draft,
    { ...spec, restartNonce, job: spec.job && { ...spec.job, savepointRedeployNonce } },
    { state, upgradeMode },
  );
  run.outdated = run.specDigest = undefined;
  if (status.reconciliationStatus.state === 'ROLLED_BACK') status.reconciliationStatus.state = 'DEPLOYED';
}
