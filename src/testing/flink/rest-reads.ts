import type { Attempt, Checkpoints } from './checkpoints.js';
import type { Job } from './job.js';
import { isAtLeast } from './launch.js';
import { failureCause, jobOf, ok, RestError, type Call, type Routes } from './rest-call.js';
import { freeSlotsOf } from './slot-pool.js';
import type { Snapshot } from './state-store.js';

/** Every simulated job has one vertex. */
export const VERTEX_ID = 'cbc357ccb763df2852fee8c4fc7d55f2';
export const MAX_PARALLELISM = 128;
const STATE_BYTES = 1024;

function summary({ jobManager: { clock } }: Call, job: Job) {
  const total = job.run.parallelism;
  const share = (applies: boolean) => (applies ? total : 0);
  return {
    jid: job.id,
    name: job.name,
    state: job.state,
    'start-time': job.startedAt,
    'end-time': job.hasEnded ? job.modifiedAt : -1,
    duration: (job.hasEnded ? job.modifiedAt : clock.now()) - job.startedAt,
    'last-modification': job.modifiedAt,
    tasks: {
      total,
      scheduled: share(!job.isProcessing && !job.hasEnded),
      running: share(job.isProcessing),
      finished: share(job.state === 'FINISHED'),
      canceled: share(job.state === 'CANCELED'),
      failed: share(job.state === 'FAILED'),
    },
  };
}

const externalPath = ({ path }: Snapshot) => path ?? '<checkpoint-not-externally-addressable>';

function statistics({ id, status, isSavepoint, triggeredAt, snapshot, discarded = false, failure }: Attempt) {
  const completed = snapshot && { external_path: externalPath(snapshot), discarded, latest_ack_timestamp: snapshot.at };
  return {
    id,
    status,
    is_savepoint: isSavepoint,
    checkpoint_type: isSavepoint ? 'SAVEPOINT' : 'CHECKPOINT',
    trigger_timestamp: triggeredAt,
    state_size: snapshot ? STATE_BYTES : 0,
    failure_message: failure,
    ...completed,
  };
}

type Stats = Pick<Checkpoints, 'counts' | 'latest' | 'restored' | 'history'>;
const cachedStats = new WeakMap<Checkpoints, Stats & { until: number }>();

/** Flink answers from a cache. A job that failed before it was built has no checkpoint coordinator. */
function checkpointsOf(call: Call): Stats {
  const { run, checkpoints } = jobOf(call);
  if (/^[\w.]+\.(JobInitialization|ProgramInvocation)Exception/.test(run.failure ?? '')) {
    throw new RestError(404, 'Checkpointing has not been enabled.');
  }
  const { clock, launch } = call.jobManager;
  const cached = cachedStats.get(checkpoints);
  if (cached && clock.now() < cached.until) return cached;
  const lifeMs = launch.settings.milliseconds('rest.cache.checkpoint-statistics.timeout') ?? 3000;
  const { counts, latest, restored, history } = checkpoints;
  const stats = { counts: { ...counts }, latest: { ...latest }, restored, history: [...history] };
  // Real requests are more than a millisecond apart, even where simulated ones are not.
  cachedStats.set(checkpoints, { ...stats, until: clock.now() + lifeMs - 1 });
  return stats;
}

export const reads: Routes = {
  'GET /applications/overview': ({ jobManager: { applications } }) => {
    if (!applications) throw new RestError(404, 'Not found: /applications/overview');
    return ok({ applications: Array.from(applications, ([id, status]) => ({ id, status })) });
  },

  'GET /config': ({ jobManager: { launch } }) =>
    ok({
      'flink-version': `${launch.version}.1`,
      'flink-revision': 'simulated @ 2030-01-01T00:00:00Z',
      features: { 'web-submit': launch.role === 'session' },
    }),

  'GET /overview': ({ jobManager: { pool, jobs, launch } }) => {
    const count = (outcome?: string) => [...jobs.values()].filter(({ run }) => run.outcome === outcome).length;
    return ok({
      taskmanagers: pool.taskManagers.size,
      'slots-total': pool.total,
      'slots-available': pool.free,
      'jobs-running': count(undefined),
      'jobs-finished': count('FINISHED'),
      'jobs-cancelled': count('CANCELED'),
      'jobs-failed': count('FAILED'),
      'flink-version': `${launch.version}.1`,
      'flink-commit': 'simulated',
    });
  },

  'GET /taskmanagers': ({ jobManager: { pool } }) =>
    ok({
      taskmanagers: [...pool.taskManagers].map((one) => ({
        id: one.podName,
        slotsNumber: one.slots,
        freeSlots: freeSlotsOf(one),
      })),
    }),

  'GET /jobs/overview': (call) => ok({ jobs: [...call.jobManager.jobs.values()].map((job) => summary(call, job)) }),

  'GET /jobs/:jobId': (call) => {
    const job = jobOf(call);
    const { tasks, ...rest } = summary(call, job);
    const vertex = { id: VERTEX_ID, parallelism: tasks.total };
    return ok({
      ...rest,
      now: call.jobManager.clock.now(),
      timestamps: { INITIALIZING: job.startedAt, [job.state]: job.modifiedAt },
      plan: { jid: job.id, name: job.name, nodes: [vertex] },
      vertices: [
        {
          ...vertex,
          name: 'Count',
          maxParallelism: MAX_PARALLELISM,
          status: job.isProcessing || job.hasEnded ? job.state : 'CREATED',
          metrics: {},
        },
      ],
    });
  },

  'GET /jobs/:jobId/execution-result': (call) => {
    const { id, state, hasEnded, startedAt, modifiedAt, run } = jobOf(call);
    if (!hasEnded) return ok({ status: { id: 'IN_PROGRESS' } });
    return ok({
      status: { id: 'COMPLETED' },
      'job-execution-result': {
        id,
        'application-status': state === 'FINISHED' ? 'SUCCEEDED' : state,
        'net-runtime': modifiedAt - startedAt,
        'failure-cause': run.failure && failureCause(run.failure),
      },
    });
  },

  'GET /jobs/:jobId/exceptions': (call) => {
    const { exceptions } = jobOf(call);
    const limit = Number(call.request.query.maxExceptions ?? 20);
    const entries = exceptions.slice(0, limit).map((entry) => ({
      ...entry,
      exceptionName: entry.stacktrace.split(':')[0],
      failureLabels: {},
      concurrentExceptions: [],
    }));
    const legacy = { 'root-exception': exceptions[0]?.stacktrace, 'all-exceptions': [] };
    const exceptionHistory = { entries, truncated: exceptions.length > limit };
    return ok({ ...(!isAtLeast(call.jobManager.launch.version, '2.0') && legacy), exceptionHistory });
  },

  'GET /jobs/:jobId/checkpoints': (call) => {
    const { counts, latest, restored, history } = checkpointsOf(call);
    const orNull = (attempt?: Attempt) => (attempt ? statistics(attempt) : null);
    const restore = restored && {
      id: restored.snapshot.id,
      restore_timestamp: restored.at,
      is_savepoint: restored.snapshot.isSavepoint,
      external_path: externalPath(restored.snapshot),
    };
    return ok({
      counts,
      latest: {
        completed: orNull(latest.completed),
        savepoint: orNull(latest.savepoint),
        failed: orNull(latest.failed),
        restored: restore ?? null,
      },
      history: history.map(statistics),
    });
  },

  'GET /jobs/:jobId/checkpoints/config': (call) =>
    ok({ interval: jobOf(call).settings.milliseconds('execution.checkpointing.interval') || 2 ** 63 }),

  'GET /jobs/:jobId/checkpoints/details/:id': (call) => {
    const attempt = checkpointsOf(call).history.find(({ id }) => String(id) === call.id);
    if (!attempt) throw new RestError(404, `Could not find checkpointing statistics for checkpoint ${call.id}.`);
    return ok(statistics(attempt));
  },

  'GET /jobs/:jobId/metrics': ({ jobManager, jobId, request }) => {
    const job = jobManager.jobs.get(jobId);
    if (!job) return ok([]);
    const { completed, failed, in_progress } = job.checkpoints.counts;
    const metrics = Object.entries({
      numRestarts: job.restarts,
      numberOfCompletedCheckpoints: completed,
      numberOfFailedCheckpoints: failed,
      numberOfInProgressCheckpoints: in_progress,
      ...(!isAtLeast(jobManager.launch.version, '2.0') && { fullRestarts: job.restarts }),
    });
    const wanted = request.query.get?.split(',');
    const known = metrics.filter(([id]) => wanted?.includes(id) ?? true);
    return ok(known.map(([id, value]) => ({ id, value: wanted && String(value) })));
  },
};
