// Parts of situations, and of expected steps, that several tables share.
import type { JobState } from '../../../../src/api/job.js';
import type { Stop } from '../../../../src/api/record.js';
import type { JobOverview } from '../../../../src/flink/rest/rest.js';
import type { SharedCluster } from '../../../../src/reconciler/job/placement.js';
import type { SessionJobSummary } from '../../../../src/reconciler/job/situation.js';
import type { NewStop } from '../../../../src/reconciler/job/step.js';
import { aSituation, aSpec, type SituationChanges } from '../../../../src/testing/situation.js';
import { given, JOB_ID, MINUTE, NOW, SECOND } from './table.js';

const { stored, seen } = aSituation();

/** When the job of `aSituation` was deployed. */
export const SINCE = stored.since;
export const RUN = stored.record.run!;
export const CLUSTER_UP = seen.cluster;
/** The defaults of `reconcile.interval` and `observer.progress-check.interval`. */
export const [ROUTINE, SLOW] = [MINUTE, 10 * SECOND];

export const SAVEPOINT = { from: 'path', path: 's3://lake/sp/savepoint-1' } as const;
export const EMPTY = { from: 'empty' } as const;
export const NO_HA = { 'high-availability.type': 'NONE' };
export const STATELESS = aSpec({ job: { upgradeMode: 'stateless' } });
export const SUSPENDED = aSpec({ job: { state: 'suspended' } });
export const SESSION_CLUSTER = aSpec({ job: null });

export function aJob(id: string, state: JobState = 'RUNNING', fields: Partial<JobOverview> = {}): JobOverview {
  return { id, name: 'orders', state, startTime: SINCE, modifiedAt: SINCE, ...fields };
}

export function aSessionJob(name: string, fields: Partial<SessionJobSummary> = {}): SessionJobSummary {
  const flags = { deleting: false, submitting: false, running: true, losesDirectories: false };
  return { name, jobId: `${name}-id`, since: SINCE, ...flags, ...fields };
}

/** The status has the job in this state. */
export const recordedAs = (state: JobState, at = SINCE): SituationChanges => ({
  stored: { job: { jobId: JOB_ID, state, updateTime: String(at) } },
});

/** Flink lists the job in this state. */
export const listedAs = (state: JobState): SituationChanges => ({
  seen: { job: { reach: 'listed', ...aJob(JOB_ID, state) }, jobs: [aJob(JOB_ID, state)] },
});

export const jobIs = (state: JobState, at = SINCE) => given(recordedAs(state, at), listedAs(state));

export const UNLISTED: SituationChanges = { seen: { job: { reach: 'unlisted' }, jobs: [] } };
export const SILENT: SituationChanges = { seen: { job: { reach: 'unreachable', why: 'timed out' }, jobs: undefined } };
export const NOT_STARTED = given(SILENT, { cluster: { ready: false, started: false } });
export const GONE = given(NOT_STARTED, { cluster: { jobManager: 'absent', remains: false } });

export const onSessionCluster = (state: SharedCluster['state'] = 'up'): SituationChanges => ({
  placement: {
    on: 'session-cluster',
    cluster: { name: 'shared', state, deleting: false, ha: { type: 'kubernetes' }, mounts: [[], []] },
  },
});

export const stopping = (stop: NewStop, at = NOW - SECOND): SituationChanges => ({
  record: { stop: { ...stop, ...(stop.how === 'savepoint' && { triggerId: 'trigger' }), generation: 1, at } as Stop },
});

const waits = (state: string) => (reason: string, message: RegExp, againInMs?: number, error?: string) => ({
  action: 'wait',
  verdict: { state, reason, message, ...(error && { errorType: new RegExp(`\\.${error}Exception$`) }) },
  ...(againInMs !== undefined && { againInMs }),
});
export const ready = waits('ready');
export const settled = waits('settled');
export const working = waits('working');
export const stalled = waits('stalled');

export const does = (action: string, fields: object = {}) => ({ action, ...fields });
export const fetches = (at: string, fields: object = {}) => does('fetch', { at, ...fields });
export const stops = (how: Stop['how'], purpose: Stop['purpose'], fields: object = {}) =>
  does('stop', { stop: { how, purpose, ...fields } });
