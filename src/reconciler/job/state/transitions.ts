// How each step is recorded. Apache's fields keep Apache's meanings, so that its operator can take over at any point.
import type { Nonce } from '../../../api/fields.js';
import type { DeploymentSpec, DeploymentStatus } from '../../../api/flink-deployment.js';
import type { JobSpec, JobState, UpgradeMode } from '../../../api/job.js';
import type { OperatorRecord, Purpose, RestorePoint, Run } from '../../../api/record.js';
import type { SpecSummary } from '../../../flink/model/summary.js';
import { LAST_STATE_MARKER } from '../../../flink/names.js';
import { originAfter } from '../../snapshot/disposal/needs.js';
import type { Verdict } from '../../verdict.js';
import { recentRestarts } from '../plan/pace.js';
import { describeRestorePoint } from '../restore/restore-point.js';
import type { Situation } from '../situation.js';
import type { StepOf, Target } from '../step.js';
import type { Draft } from './draft.js';
import { serializeReconciledSpec } from '../../../api/reconciled-spec.js';
import { isSuspended, isTerminal, type Phase } from './stored-state.js';

const MODES: Record<RestorePoint['from'], UpgradeMode> = {
  empty: 'stateless',
  path: 'savepoint',
  ha: 'last-state',
  unknown: 'last-state',
};

export function updateRecord(draft: Draft, changes: Partial<OperatorRecord>): void {
  Object.assign(draft.record, changes);
  // A path that stayed in Apache's field would pass for one that a person has put there.
  if (changes.restore) setRestorePoint(draft, changes.restore, !!draft.record.final);
}

export function raiseFence({ record }: Draft): void {
  record.fence++;
}

/** Takes in the conditions that have just been written, and reports a stall that is news. */
export function recordConditions(
  { status, moment, notify }: Draft,
  { conditions, error }: DeploymentStatus,
  shown?: Verdict,
): void {
  const before = status.conditions?.find(({ type }) => type === 'Stalled');
  const isKnown =
    before?.status === 'True' && before.reason === shown?.reason && before.observedGeneration === moment.generation;
  if (shown?.state === 'stalled' && !isKnown) notify('Warning', shown.reason, shown.message);
  Object.assign(status, { conditions, error });
}

export function setJobState({ status: { jobStatus }, lastReconciled, moment }: Draft, state: JobState): void {
  if (lastReconciled?.spec.job && jobStatus.state !== state)
    Object.assign(jobStatus, { state, updateTime: String(moment.now) });
}

/** Records a restore point, also where the Apache operator looks for it. */
export function setRestorePoint(
  { status, lastReconciled, record }: Draft,
  restore: RestorePoint,
  isFinal: boolean,
): void {
  record.restore = restore;
  record.final = isFinal || undefined;
  if (!lastReconciled?.spec.job) return;
  // The marker is a path that does not exist: whoever uses it without HA metadata fails instead of starting empty.
  status.jobStatus.upgradeSavepointPath =
    restore.from === 'path' ? restore.path : restore.from === 'empty' ? undefined : LAST_STATE_MARKER;
}

/** These keep the record small. */
const MAX_USED_NONCES = 500;
const MAX_EARLIER_JOBS = 200;

export function useNonce({ record }: Draft, nonce: Nonce | undefined): void {
  if (nonce === undefined) return;
  record.usedNonces = [...new Set([...(record.usedNonces ?? []), String(nonce)])].slice(-MAX_USED_NONCES);
}

export function storeSpec(draft: Draft, spec: DeploymentSpec, job: Partial<JobSpec>, firstDeployment?: boolean): void {
  const earlier = draft.lastReconciled;
  // These two record the last nonce acted on, so an upgrade must not use a new one up.
  const { savepointTriggerNonce, checkpointTriggerNonce } = (earlier?.spec ?? spec).job ?? {};
  // A nonce that is taken out and put back, as by two commits, has not changed.
  const restartNonce = spec.restartNonce ?? draft.record.stop?.restartNonce ?? earlier?.spec.restartNonce;
  const replaced = earlier?.spec.job?.savepointRedeployNonce;
  const savepointRedeployNonce = job.savepointRedeployNonce ?? spec.job?.savepointRedeployNonce ?? replaced;
  if (savepointRedeployNonce !== replaced) useNonce(draft, replaced);
  const nonces = { savepointTriggerNonce, checkpointTriggerNonce, savepointRedeployNonce };
  draft.lastReconciled = {
    spec: { ...spec, restartNonce, job: spec.job && { ...spec.job, ...nonces, ...job } },
    firstDeployment: firstDeployment ?? earlier?.firstDeployment ?? true,
  };
  draft.status.reconciliationStatus.lastReconciledSpec = serializeReconciledSpec(draft.lastReconciled);
}

/** Records a redeploy nonce that is back, as after a revert, so that it no longer looks new. */
export function recordUsedNonce(draft: Draft, nonce: Nonce | undefined): void {
  const { lastReconciled, record } = draft;
  const isBack =
    !!record.usedNonces?.includes(String(nonce)) &&
    String(nonce) !== String(lastReconciled?.spec.job?.savepointRedeployNonce);
  if (!isBack) return;
  amendJob(draft, { savepointRedeployNonce: nonce });
  const message = `savepointRedeployNonce ${nonce} has been used before, so the job keeps its state`;
  draft.notify('Warning', 'NonceAlreadyUsed', `${message}. To redeploy, give it a value that it has never had`);
}

/** Writes Apache's fields anew, for a record that did not come from them. */
export function recordFound(
  draft: Draft,
  found: { spec: DeploymentSpec; hasRun: boolean; phase: Phase; since?: number; jobId?: string; jobState?: JobState },
): void {
  const { status, record } = draft;
  const { spec, hasRun, phase, since = draft.moment.now, jobId, jobState } = found;
  draft.lastReconciled = status.observedGeneration = undefined;
  status.reconciliationStatus = { state: phase, reconciliationTimestamp: since };
  status.jobStatus = { jobId, savepointInfo: status.jobStatus.savepointInfo };
  const upgradeMode = MODES[record.restore.from];
  storeSpec(draft, spec, { state: hasRun ? 'running' : 'suspended', upgradeMode }, !!record.fresh);
  setRestorePoint(draft, record.restore, !!record.final);
  if (jobState) setJobState(draft, jobState);
}

function enter({ status, moment }: Draft, state: Phase): void {
  Object.assign(status.reconciliationStatus, { state, reconciliationTimestamp: moment.now });
}

function takeGeneration({ status, record, moment }: Draft, target: Target): void {
  if (record.stop?.purpose === 'rollback' && !target.rollback) record.stop.purpose = 'upgrade';
  if (!target.isCurrent) return;
  status.observedGeneration = moment.generation;
  record.generation = moment.revision;
  record.upgradeMode = target.recorded.spec.job?.upgradeMode;
  record.refusal = record.trial = record.savepointFailure = undefined;
  if (!target.rollback) record.specFailure = undefined;
}

export function markStable({ status: { reconciliationStatus }, record }: Draft): void {
  reconciliationStatus.lastStableSpec = reconciliationStatus.lastReconciledSpec;
  record.noRollback = undefined;
}

function setTaskManagers({ status, record }: Draft, model: SpecSummary | undefined): void {
  status.taskManager = model
    ? { labelSelector: `component=taskmanager,app=${record.cluster ?? model.name}`, replicas: model.taskManagers }
    : { labelSelector: '', replicas: 0 };
}

function storeRunningSpec(draft: Draft, { recorded }: Target): void {
  storeSpec(draft, recorded.spec, { state: 'running', upgradeMode: draft.lastReconciled?.spec.job?.upgradeMode });
}

/** A spec that the running job already satisfies. */
export function recordAccepted(draft: Draft, { target, phase }: StepOf<'accept'>): void {
  const { reconciliationStatus: before } = draft.status;
  const isStable =
    before.state === 'ROLLED_BACK' ? phase === 'DEPLOYED' : before.lastStableSpec === before.lastReconciledSpec;
  storeRunningSpec(draft, target);
  if (!draft.status.taskManager) setTaskManagers(draft, target.model);
  takeGeneration(draft, target);
  before.state = phase;
  if (isStable) markStable(draft);
}

/** The Apache operator restarts a cancelled job by the recorded mode, which for a first run is `stateless`. */
export function recordCancelling(draft: Draft): void {
  amendJob(draft, { upgradeMode: 'savepoint' });
}

export function recordTriggerNonce(draft: Draft, type: 'savepoint' | 'checkpoint', nonce: Nonce): void {
  amendJob(draft, { [`${type}TriggerNonce`]: nonce });
}

/** Changes the recorded spec, which stays stable if it was. */
function amendJob(draft: Draft, job: Partial<JobSpec>): void {
  const { lastReconciledSpec, lastStableSpec } = draft.status.reconciliationStatus;
  storeSpec(draft, draft.lastReconciled?.spec ?? {}, job);
  if (lastReconciledSpec === lastStableSpec) markStable(draft);
}

export function recordScaled(draft: Draft, target: Target): void {
  storeRunningSpec(draft, target);
  takeGeneration(draft, target);
  enter(draft, target.rollback ? 'ROLLED_BACK' : 'DEPLOYED');
  setTaskManagers(draft, target.model);
  draft.record.scaling = undefined;
  if (draft.record.run) draft.record.run.specDigest = undefined;
}

/** No job runs, and the next one starts from `restore`. */
export function recordStopped(
  draft: Draft,
  target: Target | undefined,
  restore: RestorePoint,
  purpose?: Purpose,
): void {
  const { now, revision } = draft.moment;
  const { status, record } = draft;
  const suspends = !!target && isSuspended(target.model.spec);
  const spec = target?.recorded.spec ?? draft.lastReconciled?.spec ?? {};
  // The spec that asked for a redeployment may have been replaced by an invalid one. Its nonce is used up all the same.
  const savepointRedeployNonce = target?.isCurrent ? undefined : record.stop?.redeployNonce;
  const used = savepointRedeployNonce !== undefined && { savepointRedeployNonce };
  storeSpec(draft, spec, { state: 'suspended', upgradeMode: MODES[restore.from], ...used }, !!record.fresh);
  useNonce(draft, record.stop?.redeployNonce);
  setRestorePoint(draft, restore, true);
  if (purpose) record.stop = { how: 'teardown', purpose, generation: revision, at: now };
  // Rolling back from state that the user chose would undo that choice.
  if (record.stop?.purpose === 'redeploy') record.noRollback = true;
  if (target) takeGeneration(draft, target);
  enter(draft, suspends ? 'DEPLOYED' : target?.rollback ? 'ROLLING_BACK' : 'UPGRADING');
  if (!record.fresh && !isTerminal(status.jobStatus.state)) setJobState(draft, 'FINISHED');
  setTaskManagers(draft, undefined);
  record.scaling = undefined;
  if (suspends) {
    record.stop = undefined;
    markStable(draft);
  }
}

/** The intent to start a run: its job id and its restore point, stored before any object is touched. */
export function recordSubmitting(
  draft: Draft,
  { target, restore, inherited }: Omit<StepOf<'submit'>, 'action'>,
  jobId?: string,
): void {
  const { status, record } = draft;
  if (inherited) {
    record.fresh = undefined;
    draft.notify('Normal', 'Resuming', "Found earlier state through the job's earlier runs in shared storage");
  }
  storeSpec(draft, target.recorded.spec, { state: 'suspended', upgradeMode: MODES[restore.from] });
  setRestorePoint(draft, restore, true);
  takeGeneration(draft, target);
  enter(draft, target.rollback ? 'ROLLING_BACK' : 'UPGRADING');
  // A stop sent to the last run can still reach this one if they share a job id.
  const sameJob = jobId === status.jobStatus.jobId ? record.run : undefined;
  // Until its own first checkpoint, the new run's HA metadata points at what it restored, under that one's id.
  const known = record.run?.lastCheckpoint;
  const restored = restore.from === 'path' && known?.path === restore.path ? known : undefined;
  record.run = {
    setup: target.model.setup,
    freshStats: (!draft.moment.isSessionJob && target.model.freshStats) || undefined,
    stopSent: sameJob?.stopSent,
    downSince: downSinceOf(record),
    // An earlier attempt under this id may be the one that arrives.
    outdated: record.submitting && sameJob?.outdated,
    lastCheckpoint: restored ?? sameJob?.lastCheckpoint,
  };
  record.origin = originAfter(record.origin, restore, target.model.claims);
  status.jobStatus.jobId = jobId;
  status.jobManagerDeploymentStatus = 'MISSING';
  // For a session job, this is how either operator knows that the id is still to be used.
  if (draft.moment.isSessionJob) setJobState(draft, 'RECONCILING');
}

/** An upgrade's downtime runs from its first stop, through every run that did not stay. A suspend ends it. */
const downSinceOf = ({ stop, run }: OperatorRecord) =>
  stop && (run?.downSince ?? (stop.purpose === 'upgrade' ? stop.at : undefined));

/** A session cluster's jobs go on from their checkpoints, even if the HA metadata that points at them cannot be kept. */
export function recordLastCheckpoints({ record }: Draft, found: Record<string, number> = {}): void {
  const earlier = Object.entries(record.lastCheckpoints ?? {}).slice(0, MAX_EARLIER_JOBS);
  if (Object.keys(found).length > 0) record.lastCheckpoints = { ...Object.fromEntries(earlier), ...found };
}

/** The run exists. `where` says in which Deployment, or on which JobManager process. */
export function recordSubmitted(
  draft: Draft,
  target: Target,
  where: Pick<Run, 'deploymentUid' | 'runId' | 'process' | 'outdated' | 'unsent'>,
  restarts: number,
): void {
  const { now } = draft.moment;
  const { status, record } = draft;
  const purpose = record.stop?.purpose;
  storeSpec(draft, draft.lastReconciled?.spec ?? target.recorded.spec, { state: 'running' });
  enter(draft, target.rollback ? 'ROLLED_BACK' : 'DEPLOYED');
  setJobState(draft, 'RECONCILING');
  setTaskManagers(draft, target.model);
  status.jobManagerDeploymentStatus = 'DEPLOYING';
  const { 'flink-version': version, ClusterHealthInfo, ...lasting } = status.clusterInfo ?? {};
  status.clusterInfo = lasting;
  const downSince = target.model.spec.job && downSinceOf(record);
  record.run = { ...record.run, setup: target.model.setup, downSince, ...where };
  record.restarts = purpose === 'restart' ? { count: restarts + 1, at: now } : undefined;
  record.stop = record.final = record.fresh = record.inherited = record.submitting = undefined;
  const what = target.model.spec.job ? `the job from ${describeRestorePoint(record.restore)}` : 'the session cluster';
  const component = draft.moment.isSessionJob ? 'Job' : 'JobManagerDeployment';
  if (!where.outdated) draft.notify('Normal', 'Submit', `Starting ${what}`, { component });
}

/** Records a run that turns out to exist: its submitter never got to say so. */
export function recordConfirmed(draft: Draft, { target, outdated }: StepOf<'confirm'>, situation: Situation): void {
  const deploymentUid = situation.seen.cluster.parts.jobManager?.metadata.uid;
  recordSubmitted(
    draft,
    target,
    { deploymentUid, process: draft.record.submitting?.process, ...(outdated && { outdated }) },
    recentRestarts(situation),
  );
  // The spec may say suspended, and has to be compared with what runs once more.
  if (outdated) draft.record.generation = undefined;
}
