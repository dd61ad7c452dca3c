import type { Draft } from './draft.js';

export function recordTrialPassed({ record, moment, notify }: Draft, { proof }: { proof: string }): void {
  record.trial = { generation: moment.revision };
  notify('Normal', 'TrialPassed', `The new spec has passed its trial: ${proof}`);
}

/** The stall that follows makes the Event. */
export function recordTrialFailed({ record, moment }: Draft, { failure }: { failure: string }): void {
  record.trial = { generation: moment.revision, failure };
}

export function recordTrialSkipped({ record, moment, notify }: Draft, { why }: { why: string }): void {
  record.trial = { generation: moment.revision };
  notify('Warning', 'TrialSkipped', `The trial is passed over, because ${why}`);
}
