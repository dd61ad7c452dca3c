import type { Reason, Refusal } from './reasons.js';

/** What status should say about a resource. */
export interface Verdict {
  /**
   * `ready`: the current spec runs. `settled`: it is as its spec asks, with nothing running.
   * `working`: it will get there unaided. `stalled`: it needs someone, or something outside, to change.
   */
  state: 'ready' | 'settled' | 'working' | 'stalled';
  reason: Reason;
  message: string;
  /** The `type` for `status.error`. A verdict without one clears the error. */
  errorType?: string;
}

const APACHE_ERRORS = 'org.apache.flink.kubernetes.operator.exception.';

type ErrorKind = 'Validation' | 'Reconciliation' | 'DeploymentFailed' | 'UpgradeFailure' | 'MissingJobManager';

/** Tools that read `status.error` know the Apache operator's class names. */
export const errorType = (kind: ErrorKind): string => `${APACHE_ERRORS}${kind}Exception`;

export const working = (reason: Reason, message: string): Verdict => ({ state: 'working', reason, message });

export const stalled = (reason: Reason, message: string, kind: ErrorKind = 'Reconciliation'): Verdict => ({
  state: 'stalled',
  reason,
  message,
  errorType: errorType(kind),
});

export const AS_NEW = 'If it is meant to be a new job, set kubernetes.operator.job.restore-record.enabled to false.';

export const restorePointUnknown = (why: string, { inherited }: { inherited?: boolean } = {}): Verdict =>
  stalled(
    'RestoreFailed',
    `The job stays down: ${why}. Manual restore required. Put its newest checkpoint or savepoint in ` +
      'spec.job.initialSavepointPath and give spec.job.savepointRedeployNonce a value that it has never had, or set ' +
      `spec.job.upgradeMode to stateless to start empty.${inherited ? ` ${AS_NEW}` : ''}`,
    'UpgradeFailure',
  );

export const refused = ({ reason, message }: { reason: string; message: string }): Verdict =>
  // The record keeps the reason as text.
  stalled(reason as Refusal, `The new spec cannot start, so the job was left as it is: ${message}`, 'UpgradeFailure');

export const stateRequired = stalled(
  'StateRequired',
  'The job would start with empty state, which kubernetes.operator.job.require-state forbids. Name its state in ' +
    'spec.job.initialSavepointPath (for a job that has run, also change spec.job.savepointRedeployNonce), or turn the option off.',
  'UpgradeFailure',
);

/** How long a deletion may be at work before someone is told. Left in the dark, people remove the finalizer. */
export const DELETION_PATIENCE_MS = 2 * 60_000;

const HELD_PODS =
  'See what holds the pods: a finalizer of theirs, or a node that does not answer. Once such a node is known to be off, delete its Node';
const SILENT_CLUSTER = "Let the operator reach the session cluster's JobManager, or delete its pod";
const WAYS_OUT: Partial<Record<Reason, string>> = {
  RemovingCluster: HELD_PODS,
  DeletionTimeout: HELD_PODS,
  WaitingForCluster: SILENT_CLUSTER,
  Submitting: SILENT_CLUSTER,
  WaitingForJobs: 'See the status of those FlinkSessionJobs',
  Stopping: "Find the task that blocks, in the JobManager's log",
};

export function blockedDeletion(verdict: Verdict): Verdict {
  const { state, reason, message } = verdict;
  const advice = WAYS_OUT[reason] ?? 'Remove the cause';
  const warning = 'Do not remove the finalizer: the job could go on running with nobody to manage it';
  if (state === 'stalled') return { ...verdict, message: `${message.replace(/\.$/, '')}. ${warning}.` };
  return stalled(reason, `${message}. ${advice}, and the deletion goes on by itself. ${warning}.`);
}

export const SUSPENDED: Verdict = { state: 'settled', reason: 'Suspended', message: 'The job is suspended' };
