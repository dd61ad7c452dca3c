import type { DeploymentSpec, DeploymentStatus } from '../../../api/flink-deployment.js';
import type { JobState, JobStatus, ReconciliationStatus, UpgradeMode } from '../../../api/job.js';
import { parseRecord, RECORD_KEY, type OperatorRecord, type RestorePoint, type RunSetup } from '../../../api/record.js';
import { finalizerOf } from '../../../flink/kinds.js';
import { withInterpretedArguments } from '../../../flink/model/arguments.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { setupOf } from '../../../flink/model/summary.js';
import { LAST_STATE_MARKER } from '../../../flink/names.js';
import type { JobKind, JobResource } from '../job-kind.js';
import { withDirectories } from './directories.js';
import { parseReconciledSpec, type ReconciledSpec } from '../../../api/reconciled-spec.js';

export interface WritableState {
  status: DeploymentStatus & { jobStatus: JobStatus; reconciliationStatus: ReconciliationStatus };
  record: OperatorRecord;
  /** `lastReconciledSpec`, parsed. */
  lastReconciled?: ReconciledSpec;
}

type Frozen<T> = T extends unknown[] ? T : T extends object ? { readonly [Key in keyof T]: Frozen<T[Key]> } : T;

/** Everything that is stored about a resource: Apache's fields, and our record. */
export type StoredState = Frozen<WritableState>;

export type Phase = NonNullable<ReconciliationStatus['state']>;

/** What the stored state means, with Apache's conventions worked out. */
export interface StateView<Spec = ResolvedSpec> {
  record: StoredState['record'];
  job: Readonly<JobStatus>;
  phase: Phase;
  /** When the phase began. */
  since: number;
  isStable: boolean;
  isSessionCluster: boolean;
  /** The spec last acted on, as its user wrote it. */
  reconciled?: Spec;
  /** The last spec that was seen to work. */
  stable?: Spec;
  /** The spec of the newest run: the stable one after a rollback. */
  deployed?: Spec;
  /** The generation that the Apache operator may have submitted without recording it. */
  unconfirmedGeneration?: number;
}

/** `hasRun`: a job was submitted and has not been recorded as stopped. The planner has `Lifecycle` for that. */
export type FullView = StateView & { hasRun: boolean };

export type Resolve = (spec: DeploymentSpec) => ResolvedSpec;

export const finishedOrFailed = (state: JobState | undefined): boolean => state === 'FINISHED' || state === 'FAILED';
export const isTerminal = (state: JobState | undefined): boolean => finishedOrFailed(state) || state === 'CANCELED';

export const isSuspended = ({ job }: Pick<DeploymentSpec, 'job'>): boolean => job?.state === 'suspended';

/** Whether an application cluster's JobManager, if it restarts, runs a job again that has ended. */
export const mayRerun = (setup: RunSetup | undefined): boolean => setup?.ha.type === 'none' || !!setup?.forgetsEnd;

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
  const lastReconciled = lastReconciledSpec ? parseReconciledSpec(lastReconciledSpec, parse) : undefined;
  const record = parseRecord(status.clusterInfo?.[RECORD_KEY]);
  const isCurrent =
    record && record.jobId === status.jobStatus.jobId && record.reconciledAt === reconciliationTimestamp;
  if (isCurrent && (lastReconciled || record.fresh)) {
    // An earlier release left the uid out, but no status is older than its own resource.
    const isAnothers = record.uid
      ? record.uid !== metadata.uid
      : (reconciliationTimestamp ?? Infinity) < Date.parse(metadata.creationTimestamp ?? '');
    if (isAnothers) forgetGenerations(record);
    if (record.uid !== metadata.uid) record.unverified ??= isAnothers ? 'lost' : 'foreign';
    const stored = { status, lastReconciled, record };
    takeEditedPath(stored);
    return stored;
  }

  // The spec's mode is the only clue to the user's choice in a status that is not ours.
  const stored = fromApacheFields(
    { status, lastReconciled },
    jobKind,
    (spec as DeploymentSpec | undefined)?.job?.upgradeMode,
  );
  // Every operator writes a status soon after its finalizer. A backup has the finalizer too.
  const wasManaged = metadata.finalizers?.includes(finalizerOf(jobKind.kind)) && !found.lifecycleState;
  stored.record.unverified = lastReconciled ? 'foreign' : wasManaged || status.jobStatus.jobId ? 'lost' : 'new';
  return stored;
}

/** Generations start again with each resource, so those of another say nothing of this one's spec. */
export function forgetGenerations(record: OperatorRecord): void {
  record.generation = record.coldGeneration = record.trial = record.refusal = record.savepointFailure = undefined;
  for (const intent of [record.spare, record.stop]) if (intent) intent.generation = -1;
}

/** The Apache operator updates `upgradeSavepointPath` when a job ends, and people edit it to repair one. */
export function takeEditedPath({ status, record }: WritableState): void {
  const { upgradeSavepointPath: path, state } = status.jobStatus;
  const isNews = path && path !== LAST_STATE_MARKER && (record.restore.from !== 'path' || record.restore.path !== path);
  if (isNews && (record.final || isTerminal(state)))
    Object.assign(record, { restore: { from: 'path', path }, final: true });
}

/** Works out a record from Apache's fields alone. */
function fromApacheFields(
  found: Omit<WritableState, 'record'>,
  { parse, resolve, sessionCluster }: JobKind,
  upgradeMode?: UpgradeMode,
): WritableState {
  const { status, lastReconciled } = found;
  const { jobStatus: job, reconciliationStatus: reconciliation } = status;
  const record: OperatorRecord = { version: 1, fence: 0, upgradeMode, restore: { from: 'empty' } };
  const stored = { ...found, record };
  const stopped = !hasRun(stored);
  record.fresh =
    !lastReconciled ||
    (stopped && lastReconciled.firstDeployment && !job.startTime && !isTerminal(job.state)) ||
    undefined;
  if (!lastReconciled) return stored;

  const mode = lastReconciled.spec.job?.upgradeMode ?? 'stateless';
  const path = job.upgradeSavepointPath ?? job.savepointInfo?.lastSavepoint?.location;
  const named: RestorePoint =
    path === LAST_STATE_MARKER ? { from: 'ha' } : path ? { from: 'path', path } : { from: 'empty' };
  // Apache also writes FINISHED when it deletes a cluster; only an end that it saw in Flink brought the path up to date.
  const sawItEnd = job.state === 'CANCELED' || (isTerminal(job.state) && status.jobManagerDeploymentStatus === 'READY');
  if (!lastReconciled.spec.job) {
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
  const { deployed } = viewOf(stored, parse, resolve);
  const ran =
    !stopped && (job.state !== 'RECONCILING' || reconciliation.lastStableSpec === reconciliation.lastReconciledSpec);
  const setup = deployed && setupOf(withInterpretedArguments(deployed));
  record.run = setup && { setup, ranSince: ran ? Number(job.startTime ?? 0) : undefined };
  return stored;
}

/** A session cluster's spec has no `job.state`, so there the phase alone tells. */
function hasRun({ lastReconciled, status: { reconciliationStatus } }: StoredState): boolean {
  if (!lastReconciled) return false;
  const { state } = reconciliationStatus;
  return lastReconciled.spec.job ? !isSuspended(lastReconciled.spec) : state === 'DEPLOYED' || state === 'ROLLED_BACK';
}

export function viewOf(stored: StoredState, parse: JobKind['parse'], resolve: Resolve): FullView {
  const { status, lastReconciled, record } = stored;
  const {
    state: phase = 'UPGRADING',
    lastReconciledSpec,
    lastStableSpec,
    ...reconciliation
  } = status.reconciliationStatus;

  // A redeployment is never undone, so the stable spec has the newest nonce too.
  const { savepointRedeployNonce } = lastReconciled?.spec.job ?? {};
  const { upgradeMode } = record;
  const asWritten = (spec: DeploymentSpec, state: 'running' | 'suspended') => {
    const job = spec.job && { ...spec.job, state, upgradeMode, savepointRedeployNonce };
    return withDirectories(resolve({ ...spec, job }), record, resolve);
  };
  const reconciled =
    lastReconciled && asWritten(lastReconciled.spec, hasRun(stored) || phase !== 'DEPLOYED' ? 'running' : 'suspended');
  const isStable = !!lastReconciledSpec && lastReconciledSpec === lastStableSpec;
  const stableSpec = isStable ? lastReconciled?.spec : parseStableSpec(lastStableSpec, parse);
  const stable = stableSpec && asWritten(stableSpec, stableSpec.job?.state ?? 'running');
  const maybeSubmitted =
    (record.fence === 0 || record.unverified === 'foreign') &&
    phase !== 'DEPLOYED' &&
    status.jobManagerDeploymentStatus === 'MISSING';
  return {
    record,
    job: status.jobStatus,
    phase,
    since: reconciliation.reconciliationTimestamp ?? 0,
    hasRun: hasRun(stored),
    isSessionCluster: !!lastReconciled && !lastReconciled.spec.job,
    isStable,
    reconciled,
    stable,
    deployed: phase === 'ROLLED_BACK' ? (stable ?? reconciled) : reconciled,
    unconfirmedGeneration: maybeSubmitted ? status.observedGeneration : undefined,
  };
}

function parseStableSpec(text: string | undefined, parse: JobKind['parse']): DeploymentSpec | undefined {
  try {
    return text ? parseReconciledSpec(text, parse).spec : undefined;
  } catch {
    // All that is lost is a rollback, until the next spec is stable.
    return undefined;
  }
}

/** Even a job that has no state to keep must not act on such a nonce again. */
export const hasUsedNonce = ({ record, reconciled }: StateView<{ spec: DeploymentSpec }>): boolean =>
  !!record.usedNonces || reconciled?.spec.job?.savepointRedeployNonce !== undefined;
