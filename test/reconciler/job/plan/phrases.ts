// The words that rows are written in: first for situations, to be combined with `given`, then for steps.
import type { JobState } from '../../../../src/api/job.js';
import type { RestorePoint, Run, Stop } from '../../../../src/api/record.js';
import type { CheckpointStats } from '../../../../src/flink/rest/rest.js';
import type { SharedCluster } from '../../../../src/reconciler/job/placement.js';
import { aSpec, summaryOf, type SituationChanges as Changes } from '../../../../src/testing/situation.js';
import { exactly, given, JOB_ID, MINUTE, NOW } from './table.js';

export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

type Spec = NonNullable<Parameters<typeof aSpec>[0]>;

/** Lays parts of a spec over each other. */
export const both = (...parts: Spec[]): Spec =>
  parts.reduce((base, part) => ({
    ...base,
    ...part,
    job: base.job === null || part.job === null ? null : { ...base.job, ...part.job },
    flinkConfiguration: { ...base.flinkConfiguration, ...part.flinkConfiguration },
  }));
export const setting = (key: string, value?: string): Spec => ({ flinkConfiguration: { [key]: value! } });
export const summary = (...parts: Spec[]) => summaryOf(aSpec(both({}, ...parts)));

export const SAVEPOINT = 's3://lake/sp/savepoint-012345-abcdef';
export const NAMED_PATH = 's3://lake/sp/savepoint-999999-fedcba';
export const checkpoint = (id: number) => `s3://lake/cp/${JOB_ID}/chk-${id}`;

export const OLD_IMAGE = { image: 'flink:1.20' };
export const NEW_IMAGE = { image: 'orders:2' };
export const STATELESS: Spec = { job: { upgradeMode: 'stateless' } };
export const LAST_STATE: Spec = { job: { upgradeMode: 'last-state' } };
export const SUSPENDED: Spec = { job: { state: 'suspended' } };
export const FROM_NAMED_PATH: Spec = { job: { initialSavepointPath: NAMED_PATH } };
export const REDEPLOY = both(FROM_NAMED_PATH, { job: { savepointRedeployNonce: 1 } });
export const SESSION_CLUSTER: Spec = { job: null };
export const NO_RESTART = setting('kubernetes.operator.savepoint.format.type', 'NATIVE');
export const NO_HA = setting('high-availability.type', 'NONE');
export const HA_UNSAID = both(setting('high-availability.type'), setting('high-availability.storageDir'));
export const NO_RETENTION = setting(
  'execution.checkpointing.externalized-checkpoint-retention',
  'DELETE_ON_CANCELLATION',
);
export const SAVEPOINTS_IN_POD = setting('execution.checkpointing.savepoint-dir', 'file:///tmp/sp');
export const CHECKPOINTS_IN_POD = setting('execution.checkpointing.dir', 'file:///tmp/cp');

/** The recorded spec and its run. */
export const runOf = (spec: Spec, run: Partial<Run> = {}): Changes => ({
  spec: aSpec(spec),
  record: { run: { setup: summary(spec).setup, ranSince: NOW - HOUR, ...run } },
});

/** The user has made `change` to `spec`. */
export const edited = (change: Spec, spec: Spec = {}): Changes => ({
  spec: aSpec(spec),
  edit: aSpec(both(spec, change)),
});
export const checked: Changes = { seen: { checks: { at: NOW } } };
/** A new image for `spec`, with any further `change`, that has passed its checks. */
export const upgradeOf = (spec: Spec = {}, change: Spec = {}) => given(edited(both(NEW_IMAGE, change), spec), checked);
export const invalidEdit: Changes = { desired: undefined, revision: 2 };
/** The new image never became stable, and the old one runs again. */
export const rolledBack: Changes = {
  desired: summary(NEW_IMAGE),
  stored: { phase: 'ROLLED_BACK', reconciled: summary(NEW_IMAGE), isStable: false },
};

export const statusIs = (state: JobState, forMs = HOUR): Changes => ({
  stored: { job: { jobId: JOB_ID, state, updateTime: String(NOW - forMs) } },
});
export const listedAs = (state: JobState, startTime = NOW - HOUR): Changes => ({
  seen: { job: { reach: 'listed', id: JOB_ID, name: 'orders', state, startTime, modifiedAt: startTime } },
});
export const jobIs = (state: JobState, forMs = HOUR) => given(statusIs(state, forMs), listedAs(state));
export const unlisted = given(statusIs('RECONCILING'), { seen: { job: { reach: 'unlisted' }, jobs: [] } });
export const silentFor = (ms: number) =>
  given(statusIs('RECONCILING', ms), {
    seen: { job: { reach: 'unreachable', why: 'connection refused' }, jobs: undefined },
  });
export const silent = silentFor(HOUR);
export const notReady = given(silent, { cluster: { ready: false } });
export const crashing = given(notReady, {
  cluster: { trouble: { reason: 'CrashLoopBackOff', message: 'exit code 1' } },
});
export const leaving = given(notReady, { cluster: { jobManager: 'leaving' } });
export const gone = given(notReady, { cluster: { jobManager: 'absent', remains: false } });
export const untouched: Changes = { seen: { untouched: true } };

export const onSessionCluster = (cluster: Partial<SharedCluster> = {}): Changes => ({
  placement: {
    on: 'session-cluster',
    cluster: { name: 'shared', state: 'up', deleting: false, ha: summary().setup.ha, mounts: [[], []], ...cluster },
  },
});
export const onWarmCluster: Changes = { record: { cluster: 'orders-b' } };
export const withSpare: Changes = {
  record: { spare: { id: 'orders-b', generation: 2, ha: { type: 'none' }, at: NOW, deploymentUid: 'deployment-2' } },
};

/** The intent to stop for the second revision was stored `agoMs` ago. */
export const stoppingBy = (how: Stop['how'], agoMs = 0, fields: Partial<Stop> = {}): Changes => ({
  record: { stop: { how, purpose: 'upgrade', generation: 2, at: NOW - agoMs, ...fields } as Stop },
});

export const EMPTY: RestorePoint = exactly({ from: 'empty' });
export const fromPath = (path: string): RestorePoint => ({ from: 'path', path });
export const fromHa = (id: number): RestorePoint => ({ from: 'ha', path: checkpoint(id) });
export const startedFrom = (restore: RestorePoint): Changes => ({ record: { restore } });
/** The run was seen to leave this state. */
export const left = (restore: RestorePoint): Changes => ({ record: { restore, final: true } });

export const haHolds = (id: number): Changes => ({
  seen: { ha: { checkpoints: { [JOB_ID]: id }, recoverable: [JOB_ID] } },
});
export const haIsEmpty: Changes = { seen: { ha: { checkpoints: {}, recoverable: [] } } };
export const storeHolds = (path?: string): Changes => ({ seen: { inStorage: { path } } });
/** Flink's statistics: by default, checkpoint 7 has just completed. */
export const checkpoints = (stats: Partial<CheckpointStats> = {}): Changes => ({
  seen: { checkpoints: { completed: 7, latest: { id: 7, path: checkpoint(7), at: NOW }, ...stats } as CheckpointStats },
});

export const fetches = (at: string, fields = {}) => ({ action: 'fetch', at, ...fields });
export const waits = (state: string, reason: string, message = /./, againInMs?: number) => ({
  action: 'wait',
  verdict: { state, reason, message },
  ...(againInMs !== undefined && { againInMs }),
});
/** A stall that tools which read `status.error` see as a failed upgrade. */
export const failsUpgrade = (reason: string, message: RegExp, againInMs: number) => ({
  action: 'wait',
  verdict: { state: 'stalled', reason, message, errorType: /\.UpgradeFailureException$/ },
  againInMs,
});
export const runsOn = waits('ready', 'Running');
export const stops = (how: Stop['how'], purpose = 'upgrade', fields = {}) => ({
  action: 'stop',
  stop: { how, purpose, ...fields },
});
export const stoppedAt = (restore: unknown, fields = {}) => ({ action: 'stopped', restore, ...fields });
export const submits = (restore: unknown, fields = {}) => ({ action: 'submit', restore, ...fields });
export const forgetsStop = { action: 'update-record', changes: exactly({ stop: undefined }) };
