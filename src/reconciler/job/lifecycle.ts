import type { OperatorRecord, Stop } from '../../api/record.js';

/** Where a job, or a session cluster, is in its life. */
export type Lifecycle =
  /** Nothing has ever been started for this resource. */
  | { is: 'new' }
  /** The job was sent to its session cluster, and no answer has been recorded. */
  | { is: 'submitting'; submission: NonNullable<OperatorRecord['submitting']> }
  /** It was started and has not been asked to stop. It may still be coming up, or have ended by itself. */
  | { is: 'running' }
  /** The intent to end the run is stored. */
  | { is: 'stopping'; stop: Stop }
  /** No job runs: it is suspended, or between two runs. The record says what the next one restores. */
  | { is: 'stopped' };

/** `hasRun` is what Apache's fields say: whether a run was submitted and has not been recorded as stopped. */
export function lifecycleOf({ stop, submitting, fresh }: OperatorRecord, hasRun: boolean): Lifecycle {
  if (hasRun) return stop ? { is: 'stopping', stop } : { is: 'running' };
  if (submitting) return { is: 'submitting', submission: submitting };
  return { is: fresh ? 'new' : 'stopped' };
}

export const hasRun = ({ is }: Lifecycle): boolean => is === 'running' || is === 'stopping';
