import type { Summary } from './summary.js';

const EDIT = 'Correct the spec as the message says, and apply it again';
const FOLLOW = 'Do as the message says; the operator then goes on by itself';

/** By the reason of the resource's condition. `logs` and `pods` are commands to look further. */
const advice = (logs: string, pods: string): [reason: RegExp, next: string][] => [
  [/^NotSeen$/, 'If this lasts, check that the operator is running and watches this namespace'],
  [/^Suspended$/, 'To resume the job, set spec.job.state to running'],
  [/^Finished$/, 'To run the job again, change spec.restartNonce'],
  [/^(ValidationError|UnsupportedFlinkVersion)$/, `${EDIT}; flink-operator validate gives the lines`],
  [/^(Rejected|SubmissionFailed)$/, EDIT],
  [/Image/, 'Correct the image, or give the pods a pull secret for it'],
  [/^JarUnavailable$/, 'Correct spec.job.jarURI, or let the operator reach it'],
  [/^ClusterNotFound$/, 'Create the session cluster, or correct spec.deploymentName'],
  [
    /^(JobNotFound|Missing)$/,
    'If the job has not ended and is to run again, change spec.restartNonce; flink-operator plan shows from which state',
  ],
  [/NotFound$|^(FailedMount|CreateContainerConfigError)$/, 'Create what is missing, or correct its name in the spec'],
  [/^(QuotaExceeded|Unschedulable|FailedCreate)$/, 'Make room for the pods, or ask for fewer resources'],
  [/^(JobFailed|RestartLoop|CrashLoopBackOff|NotReadyInTime)$/, `Find the cause in the Events and in: ${logs}`],
  [
    /^WarmClusterNotReady$/,
    'Repair the new cluster, revert the edit, or set kubernetes.operator.job.upgrade.strategy to cold',
  ],
  [
    /^TrialNotReady$/,
    'Repair the trial cluster, revert the edit, or set kubernetes.operator.job.upgrade.trial.enabled to false',
  ],
  [/^RolledBack$/, 'Apply a corrected spec, or revert the edit, which restarts nothing'],
  [
    /^SavepointError$/,
    'Make the savepoint directory writable or name another, or set spec.job.upgradeMode to last-state',
  ],
  [/^(DeletionTimeout|CancelTimeout)$/, `Nothing new starts until the old job has gone. See what holds it: ${pods}`],
  [/^Retrying$/, 'The operator tries again by itself. If this lasts, remove the cause that the message names'],
  [/^SnapshotFailed$/, 'Remove the cause, then create a FlinkStateSnapshot with a new name'],
];

export function whatNext({ health, reason, lifecycle, jobState, namespace }: Summary, clusterId: string): string {
  const kubectl = (verb: string, more = '') => `kubectl ${verb} -n ${namespace} -l app=${clusterId}${more}`;
  const known = advice(kubectl('logs', ',component=jobmanager --tail=200'), kubectl('describe pods'));
  const [, next] = known.find(([pattern]) => pattern.test(reason)) ?? [];
  const spared =
    health === 'Stalled' && jobState === 'RUNNING' && reason !== 'RestartLoop'
      ? '. The job keeps running meanwhile'
      : '';
  // A deletion's message has its own way out.
  if (next && lifecycle !== 'DELETING') return next + spared;
  if (health === 'Stalled') return FOLLOW + spared;
  return health === 'Working' ? 'Wait: the operator goes on by itself' : 'Nothing';
}
