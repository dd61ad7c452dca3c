import type { DeploymentSpec, DeploymentStatus } from '../../../api/flink-deployment.js';
import type { JobState, JobStatus, ReconciliationStatus, UpgradeMode } from '../../../api/job.js';
import { parseRecord, RECORD_KEY, type OperatorRecord, type RestorePoint, type RunSetup } from '../../../api/record.js';
import { finalizerOf } from '../../../flink/kinds.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { LAST_STATE_MARKER } from '../../../flink/names.js';
import type { JobResource, JobKind } from '../job-kind.js';
import { withDirectories } from './directories.js';
import { parseReconciledSpec, type ReconciledSpec } from './reconciled-spec.js';

/** Everything that is stored about a resource: Apache's fields, and our record. A pass edits a copy of it. */
export interface StoredState {
  status: DeploymentStatus & { jobStatus: JobStatus; reconciliationStatus: ReconciliationStatus };
  record: OperatorRecord;
  /** `lastReconciledSpec`, parsed. */
  stored?: ReconciledSpec;
  parse: JobKind['parse'];
}

export type Phase = NonNullable<ReconciliationStatus['state']>;

/** What the ledger means. */
export interface StateView {
  record: OperatorRecord;
  job: JobStatus;
  phase: Phase;
  /** When the phase began. */
  since: number;
  /** A job was submitted and has not been recorded as stopped. */
  hasRun: boolean;
  isStable: boolean;
  isSessionCluster: boolean;
  /** The spec last acted on, as its user wrote it. */
  reconciled?: ResolvedSpec;
  /** The last spec that was seen to work. */
  stable(): ResolvedSpec | undefined;
  /** The spec of the newest run: the stable one after a rollback. */
  deployed?: ResolvedSpec;
  /** The generation that the Apache operator may have submitted without recording it. */
  unconfirmedGeneration?: number;
}

export type Resolve = (spec: DeploymentSpec) => ResolvedSpec;

export const isTerminal = (state: JobState | undefined): boolean =>
  state === 'FINISHED' || state === 'FAILED' || state === 'CANCELED';

export const isSuspended = ({ job }: Pick<DeploymentSpec, 'job'>): boolean => job?.state === 'suspended';

/** Whether an application cluster's JobManager, if it restarts, runs a job again that has ended. */
export const mayRerun = (setup: RunSetup | undefined): boolean => setup?.ha.type === 'none' || !!setup?.forgetsEnd;

export function setupOf(model: ResolvedSpec): RunSetup {
  const { ha, impliedHa, checkpointDir, savepointDir, durable, checkpointIntervalMs, retainsCheckpoints } = model;
  const version = `${model.version.major}.${model.version.minor}`;
  const forgetsEnd = model.config.flag('job-result-store.delete-on-commit') || undefined;
  const directories = { checkpointDir, savepointDir, durable };
  return { version, ha, impliedHa, ...directories, checkpointIntervalMs, retainsCheckpoints, forgetsEnd };
}

export function readStoredState({ metadata, spec, status: given }: JobResource, jobKind: JobKind): StoredState {
  const { parse } = jobKind;
  const found = jobKind.unpack(given ?? {});
  const status = {
    ...found,
    // The CRD's default of -1 keeps Flux from passing a resource that no operator has seen.
    observedGeneration: found.observedGeneration === -1 ? undefined : found.observedGeneration,
    jobManagerDeploymentStatus: found.jobManagerDeploymentStatus ?? 'MISSING',
    jobStatus: { ...found.jobStatus },
    reconciliationStatus: { state: 'UPGRADING' as const, ...found.reconciliationStatus },
  };
  const { lastReconciledSpec, reconciliationTimestamp } = status.reconciliationStatus;
  const stored = lastReconciledSpec ? parseReconciledSpec(lastReconciledSpec, parse) : undefined;
  const record = parseRecord(status.clusterInfo?.[RECORD_KEY]);
  const isCurrent =
    record && record.jobId === status.jobStatus.jobId && record.reconciledAt === reconciliationTimestamp;
  if (isCurrent && (stored || record.fresh)) {
    // An earlier release left the uid out, but no status is older than its own resource.
    const isAnothers = record.uid
      ? record.uid !== metadata.uid
      : (reconciliationTimestamp ?? Infinity) < Date.parse(metadata.creationTimestamp ?? '');
    if (isAnothers) forgetGenerations(record);
    if (record.uid !== metadata.uid) record.unverified ??= isAnothers ? 'lost' : 'foreign';
    const ledger = { status, stored, parse, record };
    takeEditedPath(ledger);
    return ledger;
  }

  // The spec's mode is the only clue to the user's choice in a status that is not ours.
  const ledger = adopt({ status, stored, parse }, jobKind, (spec as DeploymentSpec | undefined)?.job?.upgradeMode);
  // Every operator writes a status soon after its finalizer. A backup has the finalizer too.
  const wasManaged = metadata.finalizers?.includes(finalizerOf(jobKind.kind)) && !found.lifecycleState;
  ledger.record.unverified = stored ? 'foreign' : wasManaged || status.jobStatus.jobId ? 'lost' : 'new';
  return ledger;
}

/** Generations start again with each resource, so those of another say nothing of this one's spec. */
export function forgetGenerations(record: OperatorRecord): void {
  record.generation = record.coldGeneration = record.refusal = record.savepointFailure = undefined;
  for (const intent of [record.spare, record.stop]) if (intent) intent.generation = -1;
}

/** The Apache operator updates `upgradeSavepointPath` when a job ends, and people edit it to repair one. */
export function takeEditedPath({ status, record }: StoredState): void {
  const { upgradeSavepointPath: path, state } = status.jobStatus;
  const isNews = path && path !== LAST_STATE_MARKER && (record.restore.from !== 'path' || record.restore.path !== path);
  if (isNews && (record.final || isTerminal(state)))
    Object.assign(record, { restore: { from: 'path', path }, final: true });
}

/** Works out a record from Apache's fields alone. */
function adopt(
  found: Omit<StoredState, 'record'>,
  { resolve, sessionCluster }: JobKind,
  upgradeMode?: UpgradeMode,
): StoredState {
  const { status, stored } = found;
  const { jobStatus: job, reconciliationStatus: reconciliation } = status;
  const record: OperatorRecord = { version: 1, fence: 0, upgradeMode, restore: { from: 'empty' } };
  const ledger = { ...found, record };
  const stopped = !hasRun(ledger);
  record.fresh =
    !stored || (stopped && stored.firstDeployment && !job.startTime && !isTerminal(job.state)) || undefined;
  if (!stored) return ledger;

  const mode = stored.spec.job?.upgradeMode ?? 'stateless';
  const path = job.upgradeSavepointPath ?? job.savepointInfo?.lastSavepoint?.location;
  const named: RestorePoint =
    path === LAST_STATE_MARKER ? { from: 'ha' } : path ? { from: 'path', path } : { from: 'empty' };
  // Apache also writes FINISHED when it deletes a cluster; only an end that it saw in Flink brought the path up to date.
  const sawItEnd = job.state === 'CANCELED' || (isTerminal(job.state) && status.jobManagerDeploymentStatus === 'READY');
  if (!stored.spec.job) {
    record.restore = { from: 'ha' };
  } else if (stopped) {
    if (sessionCluster && job.state === 'RECONCILING' && job.jobId)
      record.submitting = { at: reconciliation.reconciliationTimestamp ?? 0 };
    record.restore = mode === 'stateless' && job.state !== 'CANCELED' ? { from: 'empty' } : named;
    record.final = mode !== 'last-state' || named.from === 'ha';
  } else {
    record.restore = mode === 'stateless' && !sawItEnd ? { from: 'empty' } : named;
    record.final = sawItEnd;
  }
  if (record.restore.from === 'empty') job.upgradeSavepointPath = undefined;
  const { deployed } = viewOf(ledger, resolve);
  const ran =
    !stopped && (job.state !== 'RECONCILING' || reconciliation.lastStableSpec === reconciliation.lastReconciledSpec);
  record.run = deployed && { setup: setupOf(deployed), ranSince: ran ? Number(job.startTime ?? 0) : undefined };
  return ledger;
}

/** Records a restore point, also where the Apache operator looks for it. */
export function setRestorePoint(
  { status, stored, record }: StoredState,
  restore: RestorePoint,
  isFinal: boolean,
): void {
  record.restore = restore;
  record.final = isFinal || undefined;
  if (!stored?.spec.job) return;
  // The marker is a path that does not exist: whoever uses it without HA metadata fails instead of starting empty.
  status.jobStatus.upgradeSavepointPath =
    restore.from === 'path' ? restore.path : restore.from === 'empty' ? undefined : LAST_STATE_MARKER;
}

/** A session cluster's spec has no `job.state`, so there the phase alone tells. */
function hasRun({ stored, status: { reconciliationStatus } }: StoredState): boolean {
  if (!stored) return false;
  const { state } = reconciliationStatus;
  return stored.spec.job ? !isSuspended(stored.spec) : state === 'DEPLOYED' || state === 'ROLLED_BACK';
}

export function viewOf(ledger: StoredState, resolve: Resolve): StateView {
  const { status, stored, record, parse } = ledger;
  const {
    state: phase = 'UPGRADING',
    lastReconciledSpec,
    lastStableSpec,
    ...reconciliation
  } = status.reconciliationStatus;

  // A redeployment is never undone, so the stable spec has the newest nonce too.
  const { savepointRedeployNonce } = stored?.spec.job ?? {};
  const { upgradeMode } = record;
  const asWritten = (spec: DeploymentSpec, state: 'running' | 'suspended') => {
    const job = spec.job && { ...spec.job, state, upgradeMode, savepointRedeployNonce };
    return withDirectories(resolve({ ...spec, job }), record, resolve);
  };
  const reconciled = stored && asWritten(stored.spec, hasRun(ledger) || phase !== 'DEPLOYED' ? 'running' : 'suspended');
  const stable = () => {
    try {
      const spec = lastStableSpec ? parseReconciledSpec(lastStableSpec, parse).spec : undefined;
      return spec && asWritten(spec, spec.job?.state ?? 'running');
    } catch {
      // All that is lost is a rollback, until the next spec is stable.
      return undefined;
    }
  };
  const maybeSubmitted =
    (record.fence === 0 || record.unverified === 'foreign') &&
    phase !== 'DEPLOYED' &&
    status.jobManagerDeploymentStatus === 'MISSING';
  return {
    record,
    job: status.jobStatus,
    phase,
    since: reconciliation.reconciliationTimestamp ?? 0,
    hasRun: hasRun(ledger),
    isSessionCluster: !!stored && !stored.spec.job,
    isStable: !!lastReconciledSpec && lastReconciledSpec === lastStableSpec,
    reconciled,
    stable,
    deployed: phase === 'ROLLED_BACK' ? (stable() ?? reconciled) : reconciled,
    unconfirmedGeneration: maybeSubmitted ? status.observedGeneration : undefined,
  };
}
