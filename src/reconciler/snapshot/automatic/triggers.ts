import type { DueSnapshot } from '../../../api/record.js';
import { flinkStateSnapshots } from '../../../flink/kinds.js';
import type { SnapshotType } from '../../../flink/rest/snapshots.js';
import { hasStatus, type KubeClient } from '../../../kube/client.js';
import type { Pass } from '../../job/pass.js';
import type { Situation, StepOf } from '../../job/situation.js';
import { recordTriggerNonce } from '../../job/state/transitions.js';
import { takerOf } from '../paths.js';
import { createdAt, isFinal, snapshotFor, snapshotsOf, triggerOf, typeOf } from '../resource.js';
import { nextDue } from './schedule.js';
import { changeInfo, track } from './tracked.js';

/** Keeps the record small while resources cannot be created. */
const MAX_DUE = 20;

/** The snapshot of this type that a running job should take now, or else the time until it may have to. */
export function findDue(pass: Pass, type: SnapshotType): DueSnapshot | number {
  const { ledger, now, options } = pass;
  const { record, stored } = ledger;
  if (record.snapshotsDue?.some((due) => due.type === type && due.path === undefined)) return Infinity;

  const nonce = pass.desired?.spec.job?.[`${type}TriggerNonce`];
  if (nonce !== undefined && String(nonce) !== String(stored?.spec.job?.[`${type}TriggerNonce`])) {
    const request = record[`${type}Request`];
    const waitMs = request?.nonce === nonce ? (request.retryAt ?? 0) - now : 0;
    return waitMs > 0 ? waitMs : { type, trigger: 'MANUAL', at: now, nonce };
  }

  const schedule = options[`periodic.${type}.interval`];
  if (!schedule) return Infinity;
  const periodic = snapshotsOf(pass).filter((each) => typeOf(each) === type && triggerOf(each) === 'PERIODIC');
  const { savepointInfo, checkpointInfo } = ledger.status.jobStatus;
  const recorded =
    type === 'savepoint'
      ? savepointInfo?.lastPeriodicSavepointTimestamp
      : checkpointInfo?.lastPeriodicCheckpointTimestamp;
  const since = Math.max(recorded ?? 0, Date.parse(pass.resource.metadata.creationTimestamp ?? ''));
  const dueAt = nextDue(
    schedule,
    periodic.map(createdAt).reduce((a, b) => Math.max(a, b), since),
  );
  if (dueAt === undefined) return warnOfSchedule(pass, type);
  // One that is slow, or being retried, must not have others pile up behind it. Its end wakes the job.
  if (!periodic.every(isFinal)) return Infinity;
  return dueAt > now ? dueAt - now : { type, trigger: 'PERIODIC', at: now };
}

function warnOfSchedule(pass: Pass, type: SnapshotType): number {
  const { ledger, generation } = pass;
  const warned = ledger.record.scheduleWarnings ?? {};
  if (warned[type] !== generation) {
    const message = `kubernetes.operator.periodic.${type}.interval is no cron expression that this operator can read`;
    pass.notify('Warning', 'InvalidSchedule', `No periodic ${type}s are taken: ${message}`);
    ledger.record.scheduleWarnings = { ...warned, [type]: generation };
  }
  return Infinity;
}

/** Enters a snapshot in the ledger, which has to be stored before anything is done about it. */
export function intend(pass: Pass, due: DueSnapshot): void {
  const { record } = pass.ledger;
  if (due.trigger === 'PERIODIC') {
    const field = due.type === 'savepoint' ? 'lastPeriodicSavepointTimestamp' : 'lastPeriodicCheckpointTimestamp';
    changeInfo(pass, due.type, { [field]: due.at });
  }
  if (!pass.options['snapshot.resource.enabled']) return track(pass, due);
  record.snapshotsDue = [...(record.snapshotsDue ?? []), due].slice(-MAX_DUE);
}

/** Notes the savepoint that a job was stopped with. It rides in the write that records the stop, and so costs no time. */
export function noteUpgradeSavepoint(pass: Pass, { history, seen }: Situation, { restore }: StepOf<'stopped'>): void {
  const { record, job, hasRun } = history;
  if (!hasRun || !record.run?.stopSent) return;
  const isOwn = restore.from === 'path' && job.state === 'FINISHED' && takerOf(restore.path) === job.jobId?.slice(0, 6);
  const path = seen.savepoint?.state === 'completed' ? seen.savepoint.path : isOwn ? restore.path : undefined;
  if (path) intend(pass, { type: 'savepoint', trigger: 'UPGRADE', at: pass.now, path });
}

/** Creates the resources that the stored record says are due, and strikes them from the ledger. */
export async function createDue(pass: Pass, kube: KubeClient): Promise<void> {
  const { ledger } = pass;
  for (const due of ledger.record.snapshotsDue ?? []) {
    try {
      await kube.create(flinkStateSnapshots, snapshotFor(pass, due)).catch((error: unknown) => {
        if (!hasStatus(error, 409)) throw error;
      });
      if (due.nonce !== undefined) recordTriggerNonce(ledger, due.type, due.nonce);
    } catch (error) {
      // The CRD is not installed.
      if (!hasStatus(error, 404)) throw error;
      track(pass, due);
    }
    const left = ledger.record.snapshotsDue?.slice(1);
    ledger.record.snapshotsDue = left?.length ? left : undefined;
  }
}
