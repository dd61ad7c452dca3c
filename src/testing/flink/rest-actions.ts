import { valueAt } from '../server/documents.js';
import type { SnapshotRequest, SnapshotResult } from './job.js';
import { isAtLeast } from './launch.js';
import {
  bodyOf,
  failureCause,
  HEX_ID,
  jobNotFound,
  jobOf,
  ok,
  RestError,
  type Call,
  type Routes,
} from './rest-call.js';
import { MAX_PARALLELISM, VERTEX_ID } from './rest-reads.js';

type Operation = 'savepoint' | 'checkpoint' | 'disposal';

/** Starts an operation, unless one with that trigger id is under way or still remembered. */
function trigger(
  call: Call,
  kind: Operation,
  given: string | undefined,
  work: (done: (result: object) => void) => void,
) {
  const { operations, clock, launch, world } = call.jobManager;
  const triggerId = given ?? world.registry.random.hex(32);
  if (!HEX_ID.test(triggerId)) throw new RestError(400, 'Request did not match expected format.');
  const key = `${kind}/${call.jobId}/${triggerId}`;
  if (!operations.has(key)) {
    operations.set(key, undefined);
    work((result) => {
      operations.set(key, result);
      clock.after(launch.settings.milliseconds('rest.async.store-duration') ?? 300_000, () => operations.delete(key));
    });
  }
  return ok({ 'request-id': triggerId }, kind === 'disposal' ? 200 : 202);
}

const poll =
  (kind: Operation) =>
  ({ jobManager: { operations }, jobId, id }: Call) => {
    const key = `${kind}/${jobId}/${id}`;
    if (!operations.has(key)) throw new RestError(404, `There is no ${kind} operation with triggerId=${id}.`);
    const operation = operations.get(key) ?? null;
    return ok({ status: { id: operation ? 'COMPLETED' : 'IN_PROGRESS' }, operation });
  };

/** A job that is unknown or has ended shows only when the result is polled. */
function snapshot({ jobManager, jobId }: Call, request: SnapshotRequest, done: (result: SnapshotResult) => void): void {
  const job = jobManager.jobs.get(jobId);
  if (!job || job.hasEnded) done({ failure: jobNotFound(jobId) });
  else job.takeSnapshot(request, jobManager.world.timings.snapshotMs, done);
}

function savepoint(call: Call, triggerId: string | undefined, { directory, thenEnd }: SnapshotRequest) {
  const keys = ['execution.checkpointing.savepoint-dir', 'state.savepoints.dir', 'savepoints.state.backend.fs.dir'];
  const { settings, version } = call.jobManager.launch;
  directory ??= settings.text(...keys.slice(isAtLeast(version, '1.20') ? 0 : 1));
  if (!directory) throw new RestError(400, `Config key [${keys[1]}] is not set. A target directory must be provided.`);
  return trigger(call, 'savepoint', triggerId, (done) =>
    snapshot(call, { directory, thenEnd }, (result) =>
      done(
        result.failure === undefined
          ? { location: result.attempt.snapshot?.path }
          : { 'failure-cause': failureCause(result.failure) },
      ),
    ),
  );
}

function adaptiveJobOf(call: Call) {
  const job = jobOf(call);
  if (job.isAdaptive) return job;
  throw new RestError(
    500,
    'java.lang.UnsupportedOperationException: The DefaultScheduler does not support changing the parallelism without a job restart.',
  );
}

export const actions: Routes = {
  'POST /jobs/:jobId/savepoints': (call) => {
    const body = bodyOf(call, ['target-directory', 'cancel-job', 'formatType', 'triggerId']);
    const thenEnd = body['cancel-job'] ? 'CANCELED' : undefined;
    return savepoint(call, body.triggerId, { directory: body['target-directory'], thenEnd });
  },
  'POST /jobs/:jobId/stop': (call) => {
    const body = bodyOf(call, ['targetDirectory', 'drain', 'formatType', 'triggerId']);
    return savepoint(call, body.triggerId, { directory: body.targetDirectory, thenEnd: 'FINISHED' });
  },
  'GET /jobs/:jobId/savepoints/:id': poll('savepoint'),

  'POST /jobs/:jobId/checkpoints': (call) => {
    const { checkpointType, triggerId } = bodyOf(call, ['checkpointType', 'triggerId']);
    if (checkpointType === 'INCREMENTAL' && isAtLeast(call.jobManager.launch.version, '1.19')) {
      throw new RestError(
        500,
        'java.lang.IllegalStateException: Flink does not support triggering incremental checkpoint explicitly.',
      );
    }
    return trigger(call, 'checkpoint', triggerId, (done) =>
      snapshot(call, {}, (result) =>
        done(
          result.failure === undefined
            ? { checkpointId: result.attempt.id }
            : { failureCause: failureCause(result.failure) },
        ),
      ),
    );
  },
  'GET /jobs/:jobId/checkpoints/:id': poll('checkpoint'),

  'POST /savepoint-disposal': (call) => {
    const { 'savepoint-path': path } = bodyOf(call, ['savepoint-path']);
    if (!path) throw new RestError(400, 'Field savepoint-path should not be omitted or be null.');
    const { clock, world, subject } = call.jobManager;
    const dispose = () => {
      if (world.misbehaviourOf(subject).disposal) return `java.io.IOException: Could not delete ${path}`;
      if (world.storage.delete(path)) return undefined;
      return `java.io.FileNotFoundException: Cannot find checkpoint or savepoint file/directory '${path}' on file system`;
    };
    return trigger(call, 'disposal', undefined, (done) =>
      clock.after(world.timings.snapshotMs, () => {
        const failure = dispose();
        done({ 'failure-cause': failure && failureCause(failure) });
      }),
    );
  },
  'GET /savepoint-disposal/:id': poll('disposal'),

  'PATCH /jobs/:jobId': (call) => {
    const job = jobOf(call);
    if (job.hasEnded && job.state !== 'CANCELED') {
      throw new RestError(
        409,
        `Job cancellation failed because the job has already reached another terminal state (${job.state}).`,
      );
    }
    job.cancel();
    return ok({}, 202);
  },

  'GET /jobs/:jobId/resource-requirements': (call) => {
    const { lowerBound, run } = adaptiveJobOf(call);
    return ok({ [VERTEX_ID]: { parallelism: { lowerBound, upperBound: run.parallelism } } });
  },
  'PUT /jobs/:jobId/resource-requirements': (call) => {
    const job = adaptiveJobOf(call);
    const bound = (name: string) => Number(valueAt(call.request.body, [VERTEX_ID, 'parallelism', name]));
    const [lower, upper] = [bound('lowerBound'), bound('upperBound')];
    if (!(lower >= 1 && lower <= upper && upper <= MAX_PARALLELISM)) {
      throw new RestError(400, `The request is incomplete or invalid for job vertex [${VERTEX_ID}].`);
    }
    job.lowerBound = lower;
    job.rescale(upper);
    return ok({});
  },

  'DELETE /cluster': ({ jobManager }) => {
    jobManager.shutDown();
    return ok({});
  },
};
