import type { DeploymentSpec } from '../../../api/flink-deployment.js';
import type { RestorePoint } from '../../../api/record.js';
import { specDigest } from '../../../flink/model/diff.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { tolerate } from '../../../kube/client.js';
import { setOwner } from '../../../service/submission.js';
import type { Trace } from '../observe/traces.js';
import type { Pass } from '../pass.js';
import { initialRestorePoint } from '../plan/restore.js';
import { restoreRecordRef } from '../restore/restore-record.js';
import type { FoundRun, Next, Situation, StepOf } from '../situation.js';
import { forgetGenerations, isTerminal, takeEditedPath } from '../state/stored-state.js';
import { recordFound } from '../state/transitions.js';

/** The spec that a run is taken to have, in place of the one that went with the status. */
const standIn = ({ spec }: ResolvedSpec, isSessionCluster = false): DeploymentSpec => ({
  ...spec,
  job: isSessionCluster ? undefined : (spec.job ?? {}),
});

/** Puts the restore record in place of a status that is missing or older. */
export function loadRecord(pass: Pass, { model, saved }: StepOf<'load-record'>): Next {
  const { ledger, resource } = pass;
  const { jobStatus, reconciliationStatus } = ledger.status;
  const { uid, jobId, reconciledAt, keepState, ...known } = structuredClone(saved.record);
  const isThisResource = uid === resource.metadata.uid;
  const { unverified, fence } = ledger.record;
  const record = (ledger.record = {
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
  if (ledger.stored && isSameStep && pass.history.hasRun === saved.hasRun) {
    takeEditedPath(ledger);
  } else {
    const spec = standIn(model, saved.isSessionCluster);
    const isCurrent = specDigest(spec) === saved.specDigest;
    if (record.run && !isCurrent) record.run.outdated = true;
    // A nonce with no path beside it asks for nothing.
    const savepointRedeployNonce = spec.job?.initialSavepointPath
      ? saved.savepointRedeployNonce
      : (spec.job?.savepointRedeployNonce ?? saved.savepointRedeployNonce);
    recordFound(pass, {
      spec: { ...spec, restartNonce: saved.restartNonce, job: spec.job && { ...spec.job, savepointRedeployNonce } },
      hasRun: saved.hasRun,
      phase: saved.phase === 'ROLLED_BACK' && !isCurrent ? 'DEPLOYED' : (saved.phase ?? 'UPGRADING'),
      since: reconciledAt,
      jobId,
      jobState: saved.jobState,
    });
    if (!record.fresh)
      pass.notify('Normal', 'Resuming', `Found earlier state through ConfigMap ${restoreRecordRef(pass).name}`);
  }
  pass.reload();
  return 'observe';
}

/** Makes the record agree with what was found. It changes nothing else. */
export function recordAdoption(pass: Pass, { seen }: Situation, { model, found, place }: StepOf<'adopt'>): Next {
  const { ledger, now } = pass;
  const earlier = pass.cluster.clusterId;
  if (found) takeFound(pass, model, found);
  const { record } = ledger;
  if (typeof seen.saved === 'object') {
    record.fence = Math.max(record.fence, seen.saved.record.fence);
    record.usedNonces ??= seen.saved.record.usedNonces;
  }
  if (place) record.cluster = place.id === model.name ? undefined : place.id;
  const own = seen.traces?.find(({ id }) => id === pass.cluster.clusterId);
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
  pass.verified = true;
  pass.reload();
  return found || pass.cluster.clusterId !== earlier ? 'observe' : 'plan';
}

function takeFound(pass: Pass, model: ResolvedSpec, found: FoundRun): void {
  const { ledger } = pass;
  const { job, jobId, restore, run, isRunning = false, mode } = found;
  const { fence, usedNonces } = ledger.record;
  ledger.record = {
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
  recordFound(pass, {
    spec: mode && mode !== model.mode ? { ...spec, mode } : spec,
    hasRun: isRunning,
    phase: isRunning ? 'DEPLOYED' : 'UPGRADING',
    jobId,
    jobState: isRunning ? 'RECONCILING' : 'FINISHED',
  });
  const what = jobId ? `job ${jobId}` : 'the session cluster';
  if (!isRunning) {
    if (jobId || found.isSessionCluster)
      pass.notify('Normal', 'Resuming', `Found earlier state through what ${what} left`);
  } else if (found.isUncompared) {
    const advice = 'If the spec was edited meanwhile, change spec.restartNonce';
    pass.notify('Warning', 'Adopted', `Adopted ${what}, which could not be compared with the spec. ${advice}`);
  } else {
    pass.notify('Normal', 'Adopted', `Adopted ${what}, which the status did not know of`);
  }
}

export async function adopt(pass: Pass, situation: Situation, step: StepOf<'adopt'>): Promise<Next> {
  const next = recordAdoption(pass, situation, step);
  const { kube, owner, ledger } = pass;
  const own = situation.seen.traces?.find(({ id }) => id === pass.cluster.clusterId)?.cluster;
  if (own?.jobManager !== 'present') return next;
  // The garbage collector would take the cluster of a resource that has gone, and may have done so already.
  for (const deployment of [own.parts.jobManager, own.parts.taskManager]) {
    if (!deployment || deployment.metadata.ownerReferences?.some(({ uid }) => uid === owner.uid)) continue;
    await setOwner(kube, deployment, owner).catch(tolerate(404, 422));
    ledger.record.ingressDue = true;
  }
  return next;
}
