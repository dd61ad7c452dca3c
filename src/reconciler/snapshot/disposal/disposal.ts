import { flinkStateSnapshots } from '../../../flink/kinds.js';
import { disposalOutcome, sendDisposal, type DisposalOutcome } from '../../../flink/rest/snapshots.js';
import { fromWallTime } from '../../../kube/clock.js';
import { isCrdTerminating, isNamespaceTerminating } from '../../../kube/crd-deletion.js';
import { describeError } from '../../../kube/errors.js';
import type { Job } from '../../job/job.js';
import type { EventReason } from '../../reasons.js';
import { pollAfter } from '../attempt.js';
import { readJob } from '../jobs.js';
import { isCheckpointPath } from '../../../flink/storage/snapshot-paths.js';
import { jobReferenceOf } from '../resource.js';
import type { SnapshotPass } from '../snapshot-pass.js';
import { findDependent, findKeeper } from './dependents.js';

/** A disposal that Flink has accepted. Forgetting it costs a second request, which finds the files gone. */
export interface Disposal {
  triggerId: string;
  at: number;
}

const DISPOSAL_TIMEOUT_MS = 10 * 60_000;
const WAY_OUT = 'Set spec.savepoint.disposeOnDelete to false to keep the files and let this resource go.';

export async function followDisposal(job: Job, { triggerId, at }: Disposal): Promise<DisposalOutcome> {
  const outcome = await disposalOutcome(job.flink, triggerId).catch((error: unknown) => failureOf(job, error));
  if (outcome.state === 'failed') return { state: 'failed', cause: job.excerpt(outcome.cause) };
  const isOverdue = outcome.state === 'pending' && job.now - at > DISPOSAL_TIMEOUT_MS;
  if (!isOverdue && outcome.state !== 'unknown') return outcome;
  return { state: 'failed', cause: 'Flink did not report a result' };
}

function failureOf(job: Job, error: unknown) {
  job.kube.signal?.throwIfAborted();
  return { state: 'failed', cause: job.excerpt(describeError(error)) } as const;
}

/** Whether the snapshot goes only because its namespace or its CRD does, which is no wish to lose its files. */
export async function isSweptAway({ kube, resource }: SnapshotPass): Promise<boolean> {
  const crdGoes = await isCrdTerminating(kube, flinkStateSnapshots, resource);
  if (crdGoes === undefined) throw new Error('It cannot be told whether the CRD is being deleted');
  if (crdGoes) return true;
  // The operator may not be allowed to read namespaces, but one that is going refuses new objects.
  const { namespace, name } = resource.metadata;
  const probe = { apiVersion: resource.apiVersion, kind: resource.kind, metadata: { namespace, name } };
  return kube.create(flinkStateSnapshots, probe, { dryRun: true }).then(() => false, isNamespaceTerminating);
}

/** Takes the disposal of a deleted snapshot one step on. With no `againInMs`, the resource has been let go. */
export async function dispose(
  pass: SnapshotPass,
  underWay: Disposal | undefined,
): Promise<{ disposal?: Disposal; againInMs?: number }> {
  const { namespace, resource, options } = pass;
  const { path = '' } = pass.status;
  const reference = jobReferenceOf(resource);
  const leave = async (type: 'Normal' | 'Warning', why: string) => {
    await pass.release();
    pass.notify(type, 'SavepointKept', `The files at ${path} stay: ${why}`);
    return {};
  };
  const hold = async (reason: EventReason, why: string) => {
    await pass.report(reason, `The savepoint has not been disposed of: ${why}. ${WAY_OUT}`);
    const ageMs = pass.now - fromWallTime(pass.kube.clock, Date.parse(resource.metadata.deletionTimestamp ?? ''));
    return { againInMs: pollAfter(Math.max(ageMs, 5000), options['reconcile.interval']) };
  };

  if (isCheckpointPath(path)) return leave('Normal', 'they are a checkpoint, whose files others may share');
  const job = await readJob(pass, namespace, reference);
  if (!job)
    return leave('Warning', `${reference.kind} ${reference.name} is gone, and only its JobManager could delete them`);

  if (underWay) {
    const outcome = await followDisposal(job, underWay);
    if (outcome.state === 'failed') return hold('CleanupFailed', outcome.cause);
    if (outcome.state !== 'gone') {
      const againInMs = pollAfter(pass.now - underWay.at, options['observer.progress-check.interval']);
      return { disposal: underWay, againInMs };
    }
    await pass.release();
    pass.notify(
      'Normal',
      'SavepointDisposed',
      `The savepoint at ${path} is gone: its FlinkStateSnapshot was deleted with spec.savepoint.disposeOnDelete on`,
    );
    return {};
  }

  const keeper = await findKeeper(pass, namespace, path);
  if (keeper) return leave('Normal', `FlinkStateSnapshot ${keeper} also stands for them`);
  const dependent = await findDependent(pass, namespace, path);
  if (dependent) return hold('SavepointInUse', dependent);
  const { sessionCluster } = job.jobKind;
  if (sessionCluster ? sessionCluster.state !== 'up' : job.state.status.jobManagerDeploymentStatus !== 'READY')
    return hold('CleanupFailed', `${reference.kind} ${reference.name} has no JobManager to do it`);

  // This write fails if the user has changed their mind, or another operator has moved on, since the pass began.
  await pass.write(pass.status);
  const sent = await sendDisposal(job.flink, path).catch((error: unknown) => failureOf(job, error));
  if (typeof sent !== 'string') return hold('CleanupFailed', sent.cause);
  return { disposal: { triggerId: sent, at: pass.now }, againInMs: pollAfter(0, Infinity) };
}
