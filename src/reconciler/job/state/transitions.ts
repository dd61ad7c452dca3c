import type { Nonce } from '../../../api/fields.js';
import type { DeploymentSpec } from '../../../api/flink-deployment.js';
import type { JobSpec, JobState, UpgradeMode } from '../../../api/job.js';
import type { Purpose, RestorePoint, Run } from '../../../api/record.js';
import { skipsStatsCache } from '../../../flink/config/stats-cache.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { originAfter } from '../../snapshot/disposal/needs.js';
import type { JobKind } from '../job-kind.js';
import type { Target } from '../situation.js';
import { setJobState } from './observed.js';
import { serializeReconciledSpec } from './reconciled-spec.js';
import { isSuspended, isTerminal, setRestorePoint, setupOf, type StoredState, type Phase } from './stored-state.js';

/** How each step is recorded. Apache's fields keep Apache's meanings, so that its operator can take over at any point. */
interface Context {
  ledger: StoredState;
  now: number;
  generation: number;
  jobKind: Pick<JobKind, 'sessionCluster'>;
}

const MODES: Record<RestorePoint['from'], UpgradeMode> = {
  empty: 'stateless',
  path: 'savepoint',
  ha: 'last-state',
  unknown: 'last-state',
};

/** Keeps the record small. */
const MAX_USED_NONCES = 500;

function useNonce({ record }: StoredState, nonce: Nonce | undefined): void {
  if (nonce === undefined) return;
  record.usedNonces = [...new Set([...(record.usedNonces ?? []), String(nonce)])].slice(-MAX_USED_NONCES);
}

function storeSpec(ledger: StoredState, spec: DeploymentSpec, job: Partial<JobSpec>, firstDeployment?: boolean): void {
  const earlier = ledger.stored;
  // These two record the last nonce acted on, so an upgrade must not use a new one up.
  const { savepointTriggerNonce, checkpointTriggerNonce } = (earlier?.spec ?? spec).job ?? {};
  // A nonce that is taken out and put back, as by two commits, has not changed.
  const restartNonce = spec.restartNonce ?? earlier?.spec.restartNonce;
  const replaced = earlier?.spec.job?.savepointRedeployNonce;
  const savepointRedeployNonce = job.savepointRedeployNonce ?? spec.job?.savepointRedeployNonce ?? replaced;
  if (savepointRedeployNonce !== replaced) useNonce(ledger, replaced);
  const nonces = { savepointTriggerNonce, checkpointTriggerNonce, savepointRedeployNonce };
  ledger.stored = {
    spec: { ...spec, restartNonce, job: spec.job && { ...spec.job, ...nonces, ...job } },
    firstDeployment: firstDeployment ?? earlier?.firstDeployment ?? true,
  };
  ledger.status.reconciliationStatus.lastReconciledSpec = serializeReconciledSpec(ledger.stored);
}

/** Records a redeploy nonce that is back, as after a revert, so that it no longer looks new. Says whether it was. */
export function recordUsedNonce(ledger: StoredState, nonce: Nonce | undefined): boolean {
  const { stored, record } = ledger;
  const isBack =
    !!record.usedNonces?.includes(String(nonce)) && String(nonce) !== String(stored?.spec.job?.savepointRedeployNonce);
  if (isBack) amendJob(ledger, { savepointRedeployNonce: nonce });
  return isBack;
}

/** Writes Apache's fields anew, for a record that did not come from them. */
export function recordFound(
  { ledger, now }: Context,
  found: { spec: DeploymentSpec; hasRun: boolean; phase: Phase; since?: number; jobId?: string; jobState?: JobState },
): void {
  const { status, record } = ledger;
  const { spec, hasRun, phase, since = now, jobId, jobState } = found;
  ledger.stored = status.observedGeneration = undefined;
  status.reconciliationStatus = { state: phase, reconciliationTimestamp: since };
  status.jobStatus = { jobId, savepointInfo: status.jobStatus.savepointInfo };
  const upgradeMode = MODES[record.restore.from];
  storeSpec(ledger, spec, { state: hasRun ? 'running' : 'suspended', upgradeMode }, !!record.fresh);
  setRestorePoint(ledger, record.restore, !!record.final);
  if (jobState) setJobState(ledger, jobState, now);
}

function enter({ ledger, now }: Context, state: Phase): void {
  Object.assign(ledger.status.reconciliationStatus, { state, reconciliationTimestamp: now });
}

function takeGeneration({ ledger: { status, record }, generation }: Context, target: Target): void {
  if (record.stop?.purpose === 'rollback' && !target.rollback) record.stop.purpose = 'upgrade';
  if (!target.isCurrent) return;
  status.observedGeneration = record.generation = generation;
  record.upgradeMode = target.recorded.spec.job?.upgradeMode;
  record.refusal = record.savepointFailure = undefined;
}

function markStable({ status: { reconciliationStatus } }: StoredState): void {
  reconciliationStatus.lastStableSpec = reconciliationStatus.lastReconciledSpec;
}

function setTaskManagers({ status, record }: StoredState, model: ResolvedSpec | undefined): void {
  status.taskManager = model
    ? { labelSelector: `component=taskmanager,app=${record.cluster ?? model.name}`, replicas: model.taskManagers }
    : { labelSelector: '', replicas: 0 };
}

/** A spec that the running job already satisfies. */
export function recordAccepted(context: Context, target: Target, phase: Phase): void {
  const { ledger } = context;
  const { reconciliationStatus: before } = ledger.status;
  const isStable =
    before.state === 'ROLLED_BACK' ? phase === 'DEPLOYED' : before.lastStableSpec === before.lastReconciledSpec;
  storeSpec(ledger, target.recorded.spec, { state: 'running', upgradeMode: ledger.stored?.spec.job?.upgradeMode });
  if (!ledger.status.taskManager) setTaskManagers(ledger, target.model);
  takeGeneration(context, target);
  before.state = phase;
  if (isStable) markStable(ledger);
}

/** The Apache operator restarts a cancelled job by the recorded mode, which for a first run is `stateless`. */
export function recordCancelling(ledger: StoredState): void {
  amendJob(ledger, { upgradeMode: 'savepoint' });
}

export function recordTriggerNonce(ledger: StoredState, type: 'savepoint' | 'checkpoint', nonce: Nonce): void {
  amendJob(ledger, { [`${type}TriggerNonce`]: nonce });
}

/** Changes the recorded spec, which stays stable if it was. */
function amendJob(ledger: StoredState, job: Partial<JobSpec>): void {
  const { lastReconciledSpec, lastStableSpec } = ledger.status.reconciliationStatus;
  storeSpec(ledger, ledger.stored?.spec ?? {}, job);
  if (lastReconciledSpec === lastStableSpec) markStable(ledger);
}

export function recordScaled(context: Context, target: Target): void {
  const { ledger } = context;
  storeSpec(ledger, target.recorded.spec, { state: 'running', upgradeMode: ledger.stored?.spec.job?.upgradeMode });
  takeGeneration(context, target);
  enter(context, target.rollback ? 'ROLLED_BACK' : 'DEPLOYED');
  setTaskManagers(ledger, target.model);
  ledger.record.scaling = undefined;
}

/** No job runs, and the next one starts from `restore`. */
export function recordStopped(
  context: Context,
  target: Target | undefined,
  restore: RestorePoint,
  purpose?: Purpose,
): void {
  const { ledger, now, generation } = context;
  const { status, record } = ledger;
  const suspends = !!target && isSuspended(target.model.spec);
  const spec = target?.recorded.spec ?? ledger.stored?.spec ?? {};
  // The spec that asked for a redeployment may have been replaced by an invalid one. Its nonce is used up all the same.
  const savepointRedeployNonce = target?.isCurrent ? undefined : record.stop?.redeployNonce;
  const used = savepointRedeployNonce !== undefined && { savepointRedeployNonce };
  storeSpec(ledger, spec, { state: 'suspended', upgradeMode: MODES[restore.from], ...used }, !!record.fresh);
  useNonce(ledger, record.stop?.redeployNonce);
  setRestorePoint(ledger, restore, true);
  if (purpose) record.stop = { how: 'teardown', purpose, generation, at: now };
  if (target) takeGeneration(context, target);
  enter(context, suspends ? 'DEPLOYED' : target?.rollback ? 'ROLLING_BACK' : 'UPGRADING');
  if (!record.fresh && !isTerminal(status.jobStatus.state)) setJobState(ledger, 'FINISHED', now);
  setTaskManagers(ledger, undefined);
  record.scaling = undefined;
  if (suspends) {
    record.stop = undefined;
    markStable(ledger);
  }
}

/** The intent to start a run: its job id and its restore point, stored before any object is touched. */
export function recordSubmitting(context: Context, target: Target, restore: RestorePoint, jobId?: string): void {
  const { ledger } = context;
  const { status, record } = ledger;
  storeSpec(ledger, target.recorded.spec, { state: 'suspended', upgradeMode: MODES[restore.from] });
  setRestorePoint(ledger, restore, true);
  takeGeneration(context, target);
  enter(context, target.rollback ? 'ROLLING_BACK' : 'UPGRADING');
  // A stop sent to the last run can still reach this one if they share a job id.
  const inherited = jobId === status.jobStatus.jobId ? record.run : undefined;
  // Until its own first checkpoint, the new run's HA metadata points at what it restored, under that one's id.
  const known = record.run?.lastCheckpoint;
  const restored = restore.from === 'path' && known?.path === restore.path ? known : undefined;
  record.run = {
    setup: setupOf(target.model),
    freshStats: (!context.jobKind.sessionCluster && skipsStatsCache(target.model)) || undefined,
    stopSent: inherited?.stopSent,
    lastCheckpoint: restored ?? inherited?.lastCheckpoint,
  };
  record.origin = originAfter(record.origin, restore, target.model);
  status.jobStatus.jobId = jobId;
  status.jobManagerDeploymentStatus = 'MISSING';
  // For a session job, this is how either operator knows that the id is still to be used.
  if (context.jobKind.sessionCluster) setJobState(ledger, 'RECONCILING', context.now);
}

/** The run exists. `where` says in which Deployment, or on which JobManager process. */
export function recordSubmitted(
  context: Context,
  target: Target,
  where: Pick<Run, 'deploymentUid' | 'process' | 'outdated' | 'unsent'>,
  restarts: number,
): void {
  const { ledger, now } = context;
  const { status, record } = ledger;
  const purpose = record.stop?.purpose;
  storeSpec(ledger, ledger.stored?.spec ?? target.recorded.spec, { state: 'running' });
  enter(context, target.rollback ? 'ROLLED_BACK' : 'DEPLOYED');
  setJobState(ledger, 'RECONCILING', now);
  setTaskManagers(ledger, target.model);
  status.jobManagerDeploymentStatus = 'DEPLOYING';
  const { 'flink-version': version, ClusterHealthInfo, ...lasting } = status.clusterInfo ?? {};
  status.clusterInfo = lasting;
  const downSince = purpose === 'upgrade' && target.model.spec.job ? record.stop?.at : undefined;
  record.run = { ...record.run, setup: setupOf(target.model), downSince, ...where };
  record.restarts = purpose === 'restart' ? { count: restarts + 1, at: now } : undefined;
  record.stop = record.final = record.fresh = record.inherited = record.submitting = undefined;
  // Rolling back from state that the user chose would undo that choice.
  if (purpose === 'redeploy') markStable(ledger);
}
