// The parts of specs and situations that rows are written in. Combine the former with `both`, the latter with `given`.
import type { JobState } from '../../../../src/api/job.js';
import type { RestorePoint, Run, Stop } from '../../../../src/api/record.js';
import type { CheckpointStats, JobOverview } from '../../../../src/flink/rest/rest.js';
import type { SharedCluster } from '../../../../src/reconciler/job/placement.js';
import type { SessionJobSummary } from '../../../../src/reconciler/job/situation.js';
import { aSituation, aSpec, summaryOf, type SituationChanges as Changes } from '../../../../src/testing/situation.js';
import { exactly, given, JOB_ID, MINUTE, NOW } from './table.js';

export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const { stored, seen } = aSituation();

/** When the job of `aSituation` was deployed. */
export const SINCE = stored.since;
export const RUN = stored.record.run!;
export const CLUSTER_UP = seen.cluster;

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
  record: { run: { setup: summary(spec).setup, ranSince: SINCE, ...run } },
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

export function aJob(id: string, state: JobState = 'RUNNING', fields: Partial<JobOverview> = {}): JobOverview {
  return { id, name: 'orders', state, startTime: SINCE, modifiedAt: SINCE, ...fields };
}

export function aSessionJob(name: string, fields: Partial<SessionJobSummary> = {}): SessionJobSummary {
  const flags = { deleting: false, submitting: false, running: true, losesDirectories: false };
  return { name, jobId: `${name}-id`, since: SINCE, ...flags, ...fields };
}

/** The status has had the job in this state for `forMs`. */
export const statusIs = (state: JobState, forMs = HOUR): Changes => ({
  stored: { job: { jobId: JOB_ID, state, updateTime: String(NOW - forMs) } },
});
/** Flink lists the job in this state. */
export function listedAs(state: JobState, startTime = SINCE): Changes {
  const job = aJob(JOB_ID, state, { startTime, modifiedAt: startTime });
  return { seen: { job: { reach: 'listed', ...job }, jobs: [job] } };
}
export const jobIs = (state: JobState, forMs = HOUR) => given(statusIs(state, forMs), listedAs(state));

// What is seen in this pass, whatever the status says.
export const noJobs: Changes = { seen: { job: { reach: 'unlisted' }, jobs: [] } };
export const noAnswer: Changes = {
  seen: { job: { reach: 'unreachable', why: 'connection refused' }, jobs: undefined },
};
export const notStarted = given(noAnswer, { cluster: { ready: false, started: false } });
export const noCluster = given(notStarted, { cluster: { jobManager: 'absent', remains: false } });
export const untouched: Changes = { seen: { untouched: true } };

// The status, too, has lost sight of the job.
export const unlisted = given(statusIs('RECONCILING'), noJobs);
export const silentFor = (ms: number) => given(statusIs('RECONCILING', ms), noAnswer);
export const silent = silentFor(HOUR);
export const notReady = given(silent, { cluster: { ready: false } });
export const crashing = given(notReady, {
  cluster: { trouble: { reason: 'CrashLoopBackOff', message: 'exit code 1' } },
});
export const leaving = given(notReady, { cluster: { jobManager: 'leaving' } });
export const gone = given(silent, noCluster);

export const onSessionCluster = (cluster: Partial<SharedCluster> = {}): Changes => ({
  placement: {
    on: 'session-cluster',
    cluster: { name: 'shared', state: 'up', deleting: false, ha: summary().setup.ha, mounts: [[], []], ...cluster },
  },
});
export const onWarmCluster: Changes = { record: { cluster: 'orders-b' } };
export const withSpare: Changes = {
  record: {
    spare: {
      id: 'orders-b',
      role: 'held',
      generation: 2,
      ha: { type: 'none' },
      at: NOW,
      deploymentUid: 'deployment-2',
    },
  },
};

/** The intent to stop for the second revision was stored `agoMs` ago. */
export const stoppingBy = (how: Stop['how'], agoMs = 0, fields: Partial<Stop> = {}): Changes => ({
  record: { stop: { how, purpose: 'upgrade', generation: 2, at: NOW - agoMs, ...fields } as Stop },
});

export const EMPTY: RestorePoint = exactly({ from: 'empty' });
export const fromPath = (path: string): RestorePoint => ({ from: 'path', path });
export const FROM_SAVEPOINT = fromPath(SAVEPOINT);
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
