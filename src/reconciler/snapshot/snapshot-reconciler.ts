import { describeProblem } from '../../api/problem.js';
import type { FlinkStateSnapshot } from '../../api/snapshot.js';
import { flinkStateSnapshots } from '../../flink/kinds.js';
import { describeError } from '../../kube/errors.js';
import { environmentOf, type Environment, type ReconcilerOptions } from '../environment.js';
import type { Job } from '../job/job.js';
import type { PassSignals, Reconciler } from '../reconciler.js';
import { describeIdle, follow, pollAfter, snapshotDirOf, type Progress } from './attempt.js';
import { dispose, isSweptAway, type Disposal } from './disposal/disposal.js';
import { isRunning, readJob } from './jobs.js';
import { conclude, planSnapshot, type SnapshotSituation } from './plan.js';
import { disposes, typeOf } from './resource.js';
import { FINALIZER, SnapshotPass } from './snapshot-pass.js';
import { validateSnapshot } from '../../flink/validation/validate-snapshot.js';

/** Takes the savepoint or checkpoint that a FlinkStateSnapshot asks for, and disposes of it with the resource. */
export class SnapshotReconciler implements Reconciler<FlinkStateSnapshot> {
  readonly kind = flinkStateSnapshots;
  readonly #environment: Environment;
  readonly #disposals = new Map<string | undefined, Disposal>();

  constructor(options: ReconcilerOptions) {
    this.#environment = environmentOf(options);
  }

  async reconcile(resource: FlinkStateSnapshot, signals: PassSignals = {}): Promise<{ requeueAfterMs?: number }> {
    const { deletionTimestamp, finalizers, uid } = resource.metadata;
    if (deletionTimestamp && !finalizers?.includes(FINALIZER)) return {};
    const pass = this.#begin(resource, signals);
    const { spec, problems } = validateSnapshot(resource.spec);
    if (!spec) {
      await (deletionTimestamp
        ? pass.release()
        : pass.report('ValidationError', problems.map(describeProblem).join('; ')));
      return {};
    }
    const deletion = deletionTimestamp ? { disposes: disposes(resource) && !(await isSweptAway(pass)) } : undefined;

    for (;;) {
      await pass.mark();
      const situation = { now: pass.now, spec, status: pass.status, deletion };
      const step = planSnapshot(situation);
      switch (step.action) {
        case 'rest':
          // All that can have been wrong with a completed snapshot is its spec, or a write.
          if (pass.status.state === 'COMPLETED' && pass.status.error)
            await pass.write({ ...pass.status, error: undefined });
          return {};
        case 'wait':
          return { requeueAfterMs: step.ms };
        case 'record':
          await settle(pass, situation, { state: 'completed', path: step.path });
          break;
        case 'trigger':
        case 'follow': {
          const requeueAfterMs = await take(pass, situation);
          if (requeueAfterMs !== undefined) return { requeueAfterMs };
          break;
        }
        case 'dispose': {
          const { disposal, againInMs } = await dispose(pass, this.#disposals.get(uid));
          if (disposal) this.#disposals.set(uid, disposal);
          else this.#disposals.delete(uid);
          return { requeueAfterMs: againInMs };
        }
        case 'release':
          await pass.release();
          return {};
      }
    }
  }

  async recordFailure(resource: FlinkStateSnapshot, error: unknown, signals: PassSignals = {}): Promise<string> {
    const pass = this.#begin(resource, signals);
    const cause = pass.excerpt(describeError(error));
    // If the write fails too, the caller's log line still has the cause.
    await pass.report('Error', cause).catch(() => undefined);
    return cause;
  }

  forget({ metadata }: FlinkStateSnapshot): void {
    this.#disposals.delete(metadata.uid);
  }

  #begin(resource: FlinkStateSnapshot, { signal }: PassSignals): SnapshotPass {
    const { kube } = this.#environment;
    return new SnapshotPass(this.#environment, signal ? kube.withSignal(signal) : kube, resource);
  }
}

/** Begins an attempt or follows the one that is stored. Gives the time until the next look, unless it has ended. */
async function take(pass: SnapshotPass, situation: SnapshotSituation): Promise<number | undefined> {
  const { jobReference } = situation.spec;
  const job = await readJob(pass, pass.namespace, jobReference);
  const isNew = pass.status.state !== 'IN_PROGRESS';
  if (!job || (isNew && !isRunning(job))) {
    const cause = job ? describeIdle(job) : `${jobReference?.kind} ${jobReference?.name} does not exist`;
    return settle(pass, situation, { state: 'abandoned', cause });
  }
  if (isNew) {
    const { failures, error } = pass.status;
    const trigger = { triggerId: pass.environment.newId(), triggerTimestamp: new Date(pass.now).toISOString() };
    await pass.write({ state: 'IN_PROGRESS', ...trigger, failures, error: failures ? error : undefined });
  }
  const attempt = attemptOf(pass, situation, job);
  const progress = await follow(job, attempt, { maySend: !situation.deletion });
  if (progress.state !== 'pending') return settle(pass, situation, progress);
  await pass.mark();
  return pollAfter(pass.now - attempt.at, pass.options['observer.progress-check.interval']);
}

function attemptOf({ resource, status }: SnapshotPass, { spec: { savepoint } }: SnapshotSituation, job: Job) {
  return {
    type: typeOf(resource),
    triggerId: status.triggerId ?? '',
    at: Date.parse(status.triggerTimestamp ?? '') || 0,
    format: savepoint ? (savepoint.formatType ?? 'CANONICAL') : 'FULL',
    directory: savepoint?.path?.trim() || snapshotDirOf(job),
  };
}

async function settle(
  pass: SnapshotPass,
  { spec }: SnapshotSituation,
  result: Exclude<Progress, { state: 'pending' }>,
): Promise<undefined> {
  await pass.write(conclude({ now: pass.now, spec, status: pass.status }, result));
  const type = typeOf(pass.resource);
  if (result.state === 'abandoned') {
    pass.notify('Warning', 'SnapshotAbandoned', `The ${type} was given up: ${result.cause}`);
  } else if (result.state !== 'completed') {
    pass.notify(
      'Warning',
      spec.savepoint ? 'SavepointError' : 'CheckpointError',
      `The ${type} failed: ${result.cause}`,
    );
  } else if (!result.path) {
    pass.notify('Warning', 'CheckpointError', 'The checkpoint is complete, but Flink names no path for it');
  }
  return undefined;
}
