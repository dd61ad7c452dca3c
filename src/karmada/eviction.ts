import { copyOn, purgeModeOf, targetsOf, type Binding, type EvictionTask } from './objects.js';

/** The default of Karmada's `--graceful-eviction-timeout`. */
export const DEFAULT_GRACEFUL_EVICTION_TIMEOUT_MS = 600_000;

export interface EvictionVerdict {
  ends: boolean;
  reason:
    | 'DeletionSuppressed'
    | 'DeletionConfirmed'
    | 'NotStarted'
    | 'TimedOut'
    | 'WaitingForScheduler'
    | 'WaitingForHealth'
    | 'TargetsHealthy'
    | 'NoTargets';
  message: string;
  /** When the task ends whatever the targets' health, in milliseconds since the epoch. Absent if no clock runs. */
  deadline?: number;
  /** Whether Karmada leaves the old copy in place for now. */
  keepsOldCopy: boolean;
}

/** A task ends when every target is healthy or its grace period has run out. Unknown health is not health. */
export function evictionVerdict(
  binding: Binding,
  task: EvictionTask,
  { now, timeoutMs = DEFAULT_GRACEFUL_EVICTION_TIMEOUT_MS }: { now: number; timeoutMs?: number },
): EvictionVerdict {
  const { creationTimestamp, gracePeriodSeconds, suppressDeletion } = task;
  const graceMs = gracePeriodSeconds === undefined ? timeoutMs : gracePeriodSeconds * 1000;
  const deadline =
    creationTimestamp && suppressDeletion === undefined ? Date.parse(creationTimestamp) + graceMs : undefined;
  const verdict = (ends: boolean, reason: EvictionVerdict['reason'], message: string): EvictionVerdict => ({
    ends,
    reason,
    message,
    deadline,
    keepsOldCopy: !ends && purgeModeOf(task) !== 'Directly',
  });

  if (suppressDeletion) return verdict(false, 'DeletionSuppressed', 'waits for someone to set suppressDeletion: false');
  if (suppressDeletion === false) return verdict(true, 'DeletionConfirmed', 'ends, as suppressDeletion is false');
  if (deadline === undefined) return verdict(false, 'NotStarted', 'waits for Karmada to start its grace period');
  if (now >= deadline) return verdict(true, 'TimedOut', 'ends, as its grace period has run out');
  if (binding.status?.schedulerObservedGeneration !== binding.metadata.generation) {
    return verdict(false, 'WaitingForScheduler', 'waits for the scheduler to find a new cluster');
  }
  const targets = targetsOf(binding);
  if (targets.length === 0) return verdict(true, 'NoTargets', 'ends with no replacement, as no target is left');
  const waitingFor = targets.flatMap((name) => {
    const health = copyOn(binding, name)?.health ?? 'Unknown';
    return health === 'Healthy' ? [] : [`${name} (${health})`];
  });
  return waitingFor.length > 0
    ? verdict(false, 'WaitingForHealth', `waits for a healthy copy on ${waitingFor.join(', ')}`)
    : verdict(true, 'TargetsHealthy', 'ends, as every target is healthy');
}
