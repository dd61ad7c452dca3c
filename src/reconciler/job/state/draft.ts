// The stored state changes only through transitions. Each is a function that edits a draft, with no I/O and no clock.
import type { Options } from '../../../api/options.js';
import type { EventReason } from '../../reasons.js';
import type { Report } from '../../resource-writer.js';
import type { StoredState, WritableState } from './stored-state.js';

/** All that a transition knows besides its arguments. */
export interface Moment {
  now: number;
  uid?: string;
  generation: number;
  revision: number;
  deleting: boolean;
  isSessionJob: boolean;
  options: Options;
  newId: () => string;
}

/** `gap` is how long an upgrade kept the job down. */
export type JobNotice = Report & { gap?: { strategy: 'cold' | 'warm'; ms: number } };
export type Notify = (type: Report['type'], reason: EventReason, message: string, more?: Partial<JobNotice>) => void;

export interface Draft extends WritableState {
  moment: Moment;
  notify: Notify;
}

/** Gives the next state and the Events that tell of it, and leaves `state` as it is. */
export function applyTransition<Args extends unknown[], Result>(
  state: StoredState,
  moment: Moment,
  transition: (draft: Draft, ...args: Args) => Result,
  ...args: Args
): { state: StoredState; notices: JobNotice[]; result: Result } {
  const { jobStatus, reconciliationStatus } = state.status;
  const { run, spare, stop, autoscaled } = state.record;
  const notices: JobNotice[] = [];
  // Whatever lies deeper is replaced as a whole.
  const copy = <T extends object>(part: T | undefined) => part && { ...part };
  const draft: Draft = {
    status: { ...state.status, jobStatus: { ...jobStatus }, reconciliationStatus: { ...reconciliationStatus } },
    record: { ...state.record, run: copy(run), spare: copy(spare), stop: copy(stop), autoscaled: copy(autoscaled) },
    lastReconciled: state.lastReconciled,
    moment,
    notify: (type, reason, message, more) => void notices.push({ type, reason, message, ...more }),
  };
  const result = transition(draft, ...args);
  const { status, record, lastReconciled } = draft;
  return { state: { status, record, lastReconciled }, notices, result };
}
