import type { DueSnapshot, RestorePoint } from '../../../api/record.js';
import { flinkStateSnapshots } from '../../../flink/kinds.js';
import type { SnapshotType } from '../../../flink/rest/snapshots.js';
import { tolerate, type KubeClient } from '../../../kube/client.js';
import { fromWallTime } from '../../../kube/clock.js';
import type { Pass } from '../../job/pass.js';
import type { Situation } from '../../job/situation.js';
import type { Draft } from '../../job/state/draft.js';
import { recordTriggerNonce, updateRecord } from '../../job/state/transitions.js';
import { takerOf } from '../../../flink/storage/snapshot-paths.js';
import { createdAt, isFinal, snapshotFor, snapshotsOf, triggerOf, typeOf } from '../resource.js';
import { nextDue } from '../../../api/options/schedule.js';
import { changeInfo, track } from './tracked.js';

/** Keeps the record small while resources cannot be created. */
const MAX_DUE = 20;

/** The snapshot of this type that a running job should take now, or else the time until it may have to. */
export function findDue(pass: Pass, type: SnapshotType): DueSnapshot | number {
  const { now, options } = pass;
  const { record, lastReconciled, status } = pass.state;
  if (record.snapshotsDue?.some((due) => due.type === type && due.path === undefined)) return Infinity;

  const nonce = pass.desired.resolved?.spec.job?.[`${type}TriggerNonce`];
  if (nonce !== undefined && String(nonce) !== String(lastReconciled?.spec.job?.[`${type}TriggerNonce`])) {
    const request = record[`${type}Request`];
    const waitMs = request?.nonce === nonce ? (request.retryAt ?? 0) - now : 0;
    return waitMs > 0 ? waitMs : { type, trigger: 'MANUAL', at: now, nonce };
  }

  const schedule = options[`periodic.${type}.interval`];
  if (!schedule) return Infinity;
  const periodic = snapshotsOf(pass).filter((each) => typeOf(each) === type && triggerOf(each) === 'PERIODIC');
  const { savepointInfo, checkpointInfo } = status.jobStatus;
  const recorded =
    type === 'savepoint'
      ? savepointInfo?.lastPeriodicSavepointTimestamp
      : checkpointInfo?.lastPeriodicCheckpointTimestamp;
  const created = [Date.parse(pass.resource.metadata.creationTimestamp ?? ''), ...periodic.map(createdAt)];
  const since = created.reduce((last, time) => Math.max(last, fromWallTime(pass.kube.clock, time)), recorded ?? 0);
  const dueAt = nextDue(schedule, since);
  if (dueAt === undefined) return pass.apply(warnOfSchedule, type);
  // One that is slow, or being retried, must not have others pile up behind it. Its end wakes the job.
  if (!periodic.every(isFinal)) return Infinity;
  return dueAt > now ? dueAt - now : { type, trigger: 'PERIODIC', at: now };
}

function warnOfSchedule({ record, moment: { revision }, notify }: Draft, type: SnapshotType): number {
  if (record.scheduleWarnings?.[type] !== revision) {
    const message = `kubernetes.operator.periodic.${type}.interval is no cron expression that this operator can read`;
    notify('Warning', 'InvalidSchedule', `No periodic ${type}s are taken: ${message}`);
    record.scheduleWarnings = { ...record.scheduleWarnings, [type]: revision };
  }
  return Infinity;
}

/** A snapshot that is due has to be stored before anything is done about it. */
export function recordDue(draft: Draft, due: DueSnapshot): void {
  const { record, moment } = draft;
  if (due.trigger === 'PERIODIC') {
    const field = due.type === 'savepoint' ? 'lastPeriodicSavepointTimestamp' : 'lastPeriodicCheckpointTimestamp';
    changeInfo(draft, due.type, { [field]: due.at });
  }
  if (!moment.options['snapshot.resource.enabled']) return track(draft, due);
  record.snapshotsDue = [...(record.snapshotsDue ?? []), due].slice(-MAX_DUE);
}

/** Notes the savepoint that a job was stopped with. It rides in the write that records the stop, and so costs no time. */
export function recordUpgradeSavepoint(
  draft: Draft,
  { now, stored: { record, job }, seen }: Situation,
  restore: RestorePoint,
): void {
  if (!record.run?.stopSent) return;
  const isOwn = restore.from === 'path' && job.state === 'FINISHED' && takerOf(restore.path) === job.jobId?.slice(0, 6);
  const path = seen.savepoint?.state === 'completed' ? seen.savepoint.path : isOwn ? restore.path : undefined;
  if (path) recordDue(draft, { type: 'savepoint', trigger: 'UPGRADE', at: now, path });
}

/** Creates the resources that the stored record says are due, and strikes them from it. */
export async function createDue(pass: Pass, kube: KubeClient): Promise<void> {
  for (const due of pass.record.snapshotsDue ?? []) {
    const hasCrd = await kube
      .create(flinkStateSnapshots, snapshotFor(pass, due))
      .catch(tolerate(409))
      .then(() => true, tolerate(404));
    if (!hasCrd) pass.apply(track, due);
    else if (due.nonce !== undefined) pass.apply(recordTriggerNonce, due.type, due.nonce);
    const left = pass.record.snapshotsDue?.slice(1);
    pass.apply(updateRecord, { snapshotsDue: left?.length ? left : undefined });
  }
}
