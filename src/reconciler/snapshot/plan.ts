import type { SnapshotSpec, SnapshotStatus } from '../../api/snapshot.js';
import { backOff } from '../job/plan/pace.js';
import type { Progress } from './attempt.js';

const FIRST_RETRY_MS = 10_000;
const LAST_RETRY_MS = 10 * 60_000;

export type SnapshotStep =
  | { action: 'record'; path: string }
  | { action: 'wait'; ms: number }
  | { action: 'trigger' | 'follow' | 'rest' | 'dispose' | 'release' };

export interface SnapshotSituation {
  now: number;
  spec: SnapshotSpec;
  status: SnapshotStatus;
  /** Set once it is deleted: whether its files are to go too. */
  deletion?: { disposes: boolean };
}

/** The next step for a FlinkStateSnapshot. Pure. */
export function planSnapshot({ now, spec, status, deletion }: SnapshotSituation): SnapshotStep {
  const { state = 'TRIGGER_PENDING', failures = 0, resultTimestamp = '' } = status;
  if (deletion) {
    // A savepoint that is being written has to be waited for, or its files would stay.
    if (deletion.disposes && state === 'IN_PROGRESS') return { action: 'follow' };
    return { action: deletion.disposes && state === 'COMPLETED' && status.path ? 'dispose' : 'release' };
  }
  if (state === 'IN_PROGRESS') return { action: 'follow' };
  if (state !== 'TRIGGER_PENDING') return { action: 'rest' };
  if (spec.savepoint?.alreadyExists) return { action: 'record', path: spec.savepoint.path?.trim() ?? '' };
  const ms = Date.parse(resultTimestamp) + backOff(failures, FIRST_RETRY_MS, LAST_RETRY_MS) - now;
  return ms > 0 ? { action: 'wait', ms } : { action: 'trigger' };
}

/** The status once an attempt has ended. */
export function conclude(
  { now, spec, status }: SnapshotSituation,
  result: Exclude<Progress, { state: 'pending' }>,
): SnapshotStatus {
  const ended = { ...status, resultTimestamp: new Date(now).toISOString() };
  if (result.state === 'completed') return { ...ended, state: 'COMPLETED', path: result.path, error: undefined };
  if (result.state === 'abandoned') return { ...ended, state: 'ABANDONED', error: result.cause };
  const failures = (status.failures ?? 0) + 1;
  const { backoffLimit = -1 } = spec;
  const state = backoffLimit >= 0 && failures > backoffLimit ? 'FAILED' : 'TRIGGER_PENDING';
  return { ...ended, state, failures, error: result.cause };
}
