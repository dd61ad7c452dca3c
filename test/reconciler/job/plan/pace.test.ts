import { recentRestarts } from '../../../../src/reconciler/job/plan/pace.js';
import { jobIs, notReady, untouched } from './situations.js';
import { given, MINUTE, NOW, SECOND, table } from './table.js';

describe('the next look at a job in motion', () => {
  const starting = jobIs('CREATED');
  const deployed = (agoMs: number) => given(starting, { stored: { since: NOW - agoMs } });
  const after = (againInMs: number) => ({ action: 'wait', againInMs });
  const interval = (ms: number) => ({ options: { 'observer.progress-check.interval': ms } });
  // prettier-ignore
  table([
    ['comes four times a second for two minutes after a deployment', deployed(2 * MINUTE - 1), after(250)],
    ['comes within a second after that', deployed(2 * MINUTE), after(800)],
    ['comes within a second for fifteen minutes', deployed(15 * MINUTE - 1), after(800)],
    ['comes at the progress interval after that', deployed(15 * MINUTE), after(10 * SECOND)],
    ['is quick again after a pod has changed', given(starting, { cluster: { changedAt: NOW } }), after(250)],
    ["is quick again after the job's state has changed", jobIs('RESTARTING', 0), after(250)],
    ['is never later than the progress interval', given(deployed(0), interval(100)), after(100)],
    ['is slow for a job that keeps restarting', given(deployed(0), { seen: { restartLoop: 'boom' } }), after(10 * SECOND)],
    ['is slow while no JobManager is ready, as its pod wakes the operator', given(deployed(0), notReady), after(10 * SECOND)],
    ['comes every two seconds while it must vouch that a restarting JobManager ran nothing', given(notReady, untouched), after(2 * SECOND)],
    ['is slow if no JobManager has ever started', given(notReady, untouched, { cluster: { neverStarted: true } }), after(10 * SECOND)],
  ]);
});

describe('the count of restarts in a row', () => {
  const restarted = (agoMs: number) => ({ record: { restarts: { count: 4, at: NOW - agoMs } } });
  // prettier-ignore
  table([
    ['is zero for a job that was never restarted', {}, 0],
    ['stands for ten minutes beyond the longest back-off', restarted(15 * MINUTE - 1), 4],
    ['is cleared by a run that lasts that long', restarted(15 * MINUTE), 0],
  ], recentRestarts);
});
