import type { DeploymentStatus } from '../../../api/flink-deployment.js';
import type { Condition, LifecycleState } from '../../../api/job.js';
import type { Options } from '../../../api/options.js';
import { describeProblem } from '../../../api/problem.js';
import { RECORD_KEY } from '../../../api/record.js';
import { stableJson } from '../../../api/text/json.js';
import { JOB_NOT_FOUND, type Reason } from '../../reasons.js';
import { blockedDeletion, DELETION_PATIENCE_MS, errorType, stalled, type Verdict } from '../../verdict.js';
import type { Job } from '../job.js';
import type { Moment } from '../state/draft.js';
import { isSuspended, type StoredState } from '../state/stored-state.js';

/** What ties a record to its resource, and to the status around it, and how new it is. */
export const stampOf = ({ status, record }: StoredState, { uid }: Pick<Moment, 'uid'>) => ({
  uid,
  fence: record.fence,
  jobId: status.jobStatus.jobId,
  reconciledAt: status.reconciliationStatus.reconciliationTimestamp,
});

/** What is said in place of a verdict while the spec is invalid, or a deletion has been blocked for long. */
export function shownVerdict(
  verdict: Verdict,
  { desired: { problems }, deletedAt, now }: Job,
  isFailure: boolean,
): Verdict {
  const invalid = problems.map(describeProblem).join('; ');
  if (deletedAt !== undefined) {
    if (verdict.state !== 'stalled' && now < deletedAt + DELETION_PATIENCE_MS) return verdict;
    const blocked = blockedDeletion(verdict);
    return invalid
      ? { ...blocked, message: `Edits do not apply until the spec is valid: ${invalid}. Besides: ${blocked.message}` }
      : blocked;
  }
  if (problems.length === 0) return verdict;
  const besides = isFailure || verdict.state === 'stalled' ? `. Besides: ${verdict.message}` : '';
  const reason = problems.every((problem) => problem.isUnsupportedVersion)
    ? 'UnsupportedFlinkVersion'
    : 'ValidationError';
  return stalled(reason, invalid + besides, 'Validation');
}

/** The status to store for a state. */
export function renderStatus(stored: StoredState, verdict: Verdict, moment: Moment): DeploymentStatus {
  const { status, record, lastReconciled } = stored;
  const state = status.jobStatus.state;
  const facts: Fact[] = [];
  if (lastReconciled && !lastReconciled.spec.job) {
    const jobManager = status.jobManagerDeploymentStatus ?? 'MISSING';
    facts.push(['Running', jobManager === 'READY', SESSION_REASONS[jobManager], `JobManager status ${jobManager}`]);
  } else if (lastReconciled) {
    const reason = state ? state.charAt(0) + state.slice(1).toLowerCase() : 'NotStarted';
    facts.push([
      'Running',
      state === 'RUNNING',
      reason,
      state ? `Job status ${state}` : 'The job has not been started',
    ]);
  }
  if (record.run?.rewoundAt) {
    const when = new Date(record.run.rewoundAt).toISOString();
    facts.push(['StateRewound', true, 'NoHighAvailability', `At ${when}: ${REWOUND}`]);
  }
  const told = withVerdict(status, verdict, moment, facts);
  const stuck = record.retired?.error;
  return {
    ...told,
    // A cluster that will not go is an error, but says nothing of the job that runs on another.
    error: told.error ?? (stuck && errorJson(errorType('Reconciliation'), 'DeletionTimeout', stuck, moment.options)),
    clusterInfo: { ...status.clusterInfo, [RECORD_KEY]: stableJson({ ...record, ...stampOf(stored, moment) }) },
    lifecycleState: moment.deleting ? 'DELETING' : lifecycleStateOf(stored, verdict),
  };
}

const SESSION_REASONS = {
  READY: 'JobManagerReady',
  DEPLOYED_NOT_READY: 'DeployedNotReady',
  DEPLOYING: 'JobManagerIsDeploying',
  MISSING: 'JobManagerDeploymentMissing',
  ERROR: 'Error',
};

export const REWOUND =
  'the JobManager was replaced and, with no high availability, ran the job again from its starting point';

type Fact = [type: string, holds: boolean, reason: string, message: string];

export function withVerdict<T extends DeploymentStatus>(
  status: T,
  verdict: Verdict,
  moment: Pick<Moment, 'now' | 'generation' | 'options'>,
  facts: Fact[] = [],
): T {
  const { state, reason, errorType: type } = verdict;
  const message = verdict.message.slice(0, moment.options['exception.field.max.length']);
  const all: Fact[] = [
    ...facts,
    // `Ready=True` would claim a running job, and Flux reads `Ready=False` as "still in progress".
    ...(state === 'settled' ? [] : [['Ready', state === 'ready', reason, message] satisfies Fact]),
    ['Reconciling', state === 'working', reason, state === 'working' ? message : ''],
    ['Stalled', state === 'stalled', reason, state === 'stalled' ? message : ''],
  ];
  const conditions = all.map(([type, holds, reason, message]): Condition => {
    const value = holds ? 'True' : 'False';
    const unchanged = status.conditions?.find((earlier) => earlier.type === type && earlier.status === value);
    const lastTransitionTime = unchanged?.lastTransitionTime ?? new Date(moment.now).toISOString().replace(/\.\d+/, '');
    return { type, status: value, reason, message, observedGeneration: moment.generation, lastTransitionTime };
  });
  return { ...status, conditions, error: type && errorJson(type, reason, message, moment.options) };
}

function errorJson(type: string, reason: Reason, message: string, options: Options): string {
  if (reason === 'JobNotFound') return JOB_NOT_FOUND;
  return JSON.stringify({
    type,
    message,
    additionalMetadata: { reason, labels: labelsFor(message, options) },
    throwableList: [],
  });
}

function labelsFor(message: string, options: Options): string[] | undefined {
  const labels = Object.entries(options['exception.label.mapper']).flatMap(([pattern, label]) => {
    try {
      return new RegExp(pattern).test(message) ? [label] : [];
    } catch {
      // Java has constructs that JavaScript lacks, and a label is no reason to lose the error itself.
      return [];
    }
  });
  return labels.length > 0 ? labels : undefined;
}

function lifecycleStateOf(
  { status, record, lastReconciled }: StoredState,
  verdict: Verdict,
): LifecycleState | undefined {
  const { state: phase, lastReconciledSpec, lastStableSpec } = status.reconciliationStatus;
  // Its absence is the sign of a lost status, and a FlinkSessionJob with no recorded spec has room for no other.
  if (!lastReconciled && record.unverified === 'lost') return undefined;
  if (!lastReconciled) return verdict.errorType ? 'FAILED' : 'CREATED';
  if (phase === 'UPGRADING' || phase === 'ROLLING_BACK') return phase;
  if (isSuspended(lastReconciled.spec)) return 'SUSPENDED';
  if (record.spare && !verdict.errorType) return 'UPGRADING';
  if (record.stop) return record.stop.purpose === 'rollback' ? 'ROLLING_BACK' : 'UPGRADING';
  if (status.jobStatus.state === 'FAILED' || verdict.reason === 'RestoreFailed') return 'FAILED';
  if (phase === 'ROLLED_BACK') return 'ROLLED_BACK';
  return lastReconciledSpec === lastStableSpec ? 'STABLE' : 'DEPLOYED';
}
