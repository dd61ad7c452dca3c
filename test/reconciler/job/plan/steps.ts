// The steps that rows expect.
import type { Purpose, Stop } from '../../../../src/api/record.js';
import { exactly, MINUTE, SECOND } from './table.js';

/** The defaults of `reconcile.interval` and `observer.progress-check.interval`. */
export const [ROUTINE, SLOW] = [MINUTE, 10 * SECOND];

const waits =
  (state: string) =>
  (reason: string, message = /./, againInMs?: number, error?: string) => ({
    action: 'wait',
    verdict: { state, reason, message, ...(error && { errorType: new RegExp(`\\.${error}Exception$`) }) },
    ...(againInMs !== undefined && { againInMs }),
  });
export const ready = waits('ready');
export const settled = waits('settled');
export const working = waits('working');
export const stalled = waits('stalled');
export const runsOn = ready('Running');
/** A stall that tools which read `status.error` see as a failed upgrade. */
export const failsUpgrade = (reason: string, message: RegExp, againInMs: number) =>
  stalled(reason, message, againInMs, 'UpgradeFailure');

export const does = (action: string, fields: object = {}) => ({ action, ...fields });
export const fetches = (at: string, fields: object = {}) => does('fetch', { at, ...fields });
export const stops = (how: Stop['how'], purpose: Purpose = 'upgrade', fields: object = {}) =>
  does('stop', { stop: { how, purpose, ...fields } });
export const stoppedAt = (restore: unknown, fields: object = {}) => does('stopped', { restore, ...fields });
export const submits = (restore: unknown, fields: object = {}) => does('submit', { restore, ...fields });
export const forgetsStop = does('update-record', { changes: exactly({ stop: undefined }) });
