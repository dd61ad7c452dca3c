// The older form: a snapshot that the job's own status tracks, in `savepointInfo` or `checkpointInfo`.
import type { Nonce } from '../../../api/fields.js';
import type { JobStatus, Savepoint } from '../../../api/job.js';
import type { Options } from '../../../api/options.js';
import type { DueSnapshot } from '../../../api/record.js';
import type { SnapshotType } from '../../../flink/rest/snapshots.js';
import type { Pass } from '../../job/pass.js';
import type { Draft } from '../../job/state/draft.js';
import type { StoredState } from '../../job/state/stored-state.js';
import { recordTriggerNonce } from '../../job/state/transitions.js';
import { follow, pollAfter, snapshotDirOf, type Progress } from '../attempt.js';
import { isSameSnapshot } from '../../../flink/storage/snapshot-paths.js';

const RETRY_MS = 10_000;
const NO_TRIGGER = { triggerId: undefined, triggerTimestamp: undefined, triggerType: undefined, formatType: undefined };

type Info = NonNullable<JobStatus['savepointInfo']> | NonNullable<JobStatus['checkpointInfo']>;

export const infoOf = ({ status }: StoredState, type: SnapshotType): Info => status.jobStatus[`${type}Info`] ?? {};

export function changeInfo(draft: Draft, type: SnapshotType, changes: Info): void {
  Object.assign(draft.status.jobStatus, { [`${type}Info`]: { ...infoOf(draft, type), ...changes } });
}

const formatOf = (options: Options, type: SnapshotType) =>
  type === 'savepoint' ? options['savepoint.format.type'] : options['checkpoint.type'];

/** Enters a snapshot that is due: as taken if it has a path, and else as triggered. */
export function track(draft: Draft, { type, trigger: triggerType, at, path, nonce }: DueSnapshot): void {
  const { record, moment } = draft;
  const { now, options } = moment;
  if (path !== undefined) {
    const formatType = options['savepoint.format.type'];
    return addToHistory(draft, { timeStamp: at, location: path, triggerType, formatType });
  }
  const triggerId = moment.newId();
  changeInfo(draft, type, { triggerId, triggerTimestamp: now, triggerType, formatType: formatOf(options, type) });
  if (nonce === undefined) return;
  const earlier = record[`${type}Request`];
  record[`${type}Request`] = { nonce, since: earlier?.nonce === nonce ? earlier.since : now };
}

function addToHistory(draft: Draft, savepoint: Savepoint & { location: string }): void {
  const { savepointHistory = [] } = draft.status.jobStatus.savepointInfo ?? {};
  const others = savepointHistory.filter(({ location = '' }) => !isSameSnapshot(savepoint.location, location));
  changeInfo(draft, 'savepoint', { lastSavepoint: savepoint, savepointHistory: [...others, savepoint] });
}

/** Follows the stored trigger, and records its result. Gives the time until the next pass. */
export async function followTracked(pass: Pass, type: SnapshotType): Promise<number> {
  const { options, desired } = pass;
  const {
    triggerId = '',
    triggerTimestamp: at = 0,
    formatType: format = formatOf(options, type),
  } = infoOf(pass.state, type);
  const progress = await follow(
    pass,
    { type, triggerId, at, format, directory: snapshotDirOf(pass) },
    { maySend: true },
  );
  if (progress.state === 'pending') return pollAfter(pass.now - at, options['observer.progress-check.interval']);
  pass.apply(recordResult, type, progress, desired.resolved?.spec.job?.[`${type}TriggerNonce`]);
  return 0;
}

function recordResult(
  draft: Draft,
  type: SnapshotType,
  result: Exclude<Progress, { state: 'pending' }>,
  inSpec?: Nonce,
): void {
  const { record, moment } = draft;
  const { triggerTimestamp: at = 0, triggerType, formatType } = infoOf(draft, type);
  // The Apache operator does not store which nonce it was acting on.
  const request = record[`${type}Request`];
  const nonce = triggerType === 'MANUAL' ? (request?.nonce ?? inSpec) : undefined;
  changeInfo(draft, type, NO_TRIGGER);
  if (result.state === 'completed') {
    const taken = { timeStamp: at, triggerType, triggerNonce: nonce, formatType };
    if (type === 'savepoint')
      addToHistory(draft, { ...taken, location: result.path } as Savepoint & { location: string });
    else changeInfo(draft, type, { lastCheckpoint: taken } as Info);
  } else {
    const reason = type === 'savepoint' ? 'SavepointError' : 'CheckpointError';
    draft.notify('Warning', reason, `The ${type} was not taken: ${result.cause}`);
  }
  if (nonce === undefined) return;

  const since = request?.since ?? at;
  const isRetried = result.state === 'failed' && moment.now - since < moment.options[`${type}.trigger.grace-period`];
  record[`${type}Request`] = isRetried ? { nonce, since, retryAt: moment.now + RETRY_MS } : undefined;
  if (!isRetried) recordTriggerNonce(draft, type, nonce);
}
