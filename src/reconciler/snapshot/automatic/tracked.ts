// The older form: a snapshot that the job's own status tracks, in `savepointInfo` or `checkpointInfo`.
import type { Nonce } from '../../../api/fields.js';
import type { JobStatus, Savepoint } from '../../../api/job.js';
import type { DueSnapshot } from '../../../api/record.js';
import type { SnapshotType } from '../../../flink/rest/snapshots.js';
import type { Pass } from '../../job/pass.js';
import { recordTriggerNonce } from '../../job/state/transitions.js';
import { follow, pollAfter, savepointDirOf } from '../attempt.js';
import { isSameSnapshot } from '../paths.js';

const RETRY_MS = 10_000;
const NO_TRIGGER = { triggerId: undefined, triggerTimestamp: undefined, triggerType: undefined, formatType: undefined };

type Info = NonNullable<JobStatus['savepointInfo']> | NonNullable<JobStatus['checkpointInfo']>;

export const infoOf = ({ ledger }: Pass, type: SnapshotType): Info => ledger.status.jobStatus[`${type}Info`] ?? {};

export function changeInfo(pass: Pass, type: SnapshotType, changes: Info): void {
  Object.assign(pass.ledger.status.jobStatus, { [`${type}Info`]: { ...infoOf(pass, type), ...changes } });
}

const formatOf = ({ options }: Pass, type: SnapshotType) =>
  type === 'savepoint' ? options['savepoint.format.type'] : options['checkpoint.type'];

/** Enters a snapshot that is due in the ledger: as taken if it has a path, and else as triggered. */
export function track(pass: Pass, { type, trigger: triggerType, at, path, nonce }: DueSnapshot): void {
  if (path !== undefined) {
    const formatType = pass.options['savepoint.format.type'];
    return addToHistory(pass, { timeStamp: at, location: path, triggerType, formatType });
  }
  const { record } = pass.ledger;
  const triggerId = pass.environment.newId();
  changeInfo(pass, type, { triggerId, triggerTimestamp: pass.now, triggerType, formatType: formatOf(pass, type) });
  if (nonce === undefined) return;
  const earlier = record[`${type}Request`];
  record[`${type}Request`] = { nonce, since: earlier?.nonce === nonce ? earlier.since : pass.now };
}

function addToHistory(pass: Pass, savepoint: Savepoint & { location: string }): void {
  const { savepointHistory = [] } = pass.ledger.status.jobStatus.savepointInfo ?? {};
  const others = savepointHistory.filter(({ location = '' }) => !isSameSnapshot(savepoint.location, location));
  changeInfo(pass, 'savepoint', { lastSavepoint: savepoint, savepointHistory: [...others, savepoint] });
}

/** Follows the stored trigger, and enters its result in the ledger. Gives the time until the next pass. */
export async function followTracked(pass: Pass, type: SnapshotType): Promise<number> {
  const { ledger, options } = pass;
  const { triggerId = '', triggerTimestamp: at = 0, triggerType, formatType } = infoOf(pass, type);
  const format = formatType ?? formatOf(pass, type);
  const progress = await follow(
    pass,
    { type, triggerId, at, format, directory: savepointDirOf(pass) },
    { maySend: true },
  );
  if (progress.state === 'pending') return pollAfter(pass.now - at, options['observer.progress-check.interval']);

  // The Apache operator does not store which nonce it was acting on.
  const request = ledger.record[`${type}Request`];
  const nonce: Nonce | undefined =
    triggerType === 'MANUAL' ? (request?.nonce ?? pass.desired?.spec.job?.[`${type}TriggerNonce`]) : undefined;
  changeInfo(pass, type, NO_TRIGGER);
  if (progress.state === 'completed') {
    const taken = { timeStamp: at, triggerType, triggerNonce: nonce, formatType };
    if (type === 'savepoint')
      addToHistory(pass, { ...taken, location: progress.path } as Savepoint & { location: string });
    else changeInfo(pass, type, { lastCheckpoint: taken } as Info);
  } else {
    const reason = type === 'savepoint' ? 'SavepointError' : 'CheckpointError';
    pass.notify('Warning', reason, `The ${type} was not taken: ${progress.cause}`);
  }
  if (nonce === undefined) return 0;

  const since = request?.since ?? at;
  if (progress.state === 'failed' && pass.now - since < options[`${type}.trigger.grace-period`]) {
    ledger.record[`${type}Request`] = { nonce, since, retryAt: pass.now + RETRY_MS };
  } else {
    ledger.record[`${type}Request`] = undefined;
    recordTriggerNonce(ledger, type, nonce);
  }
  return 0;
}
