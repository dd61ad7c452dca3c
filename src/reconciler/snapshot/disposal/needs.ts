import type { OperatorRecord, RestorePoint } from '../../../api/record.js';
import type { HaData } from '../../../flink/ha/ha.js';
import { claimsSavepoint } from '../../../flink/model/summary.js';
import type { LatestSnapshots } from '../../../flink/rest/snapshots.js';
import type { FullView } from '../../job/state/stored-state.js';
import { isCheckpointPath, isSameSnapshot, takerOf } from '../../../flink/storage/snapshot-paths.js';

type Origin = OperatorRecord['origin'];

/** The savepoint that state descends from, once a run has started from `restore`. Checkpoints may refer to its files. */
export function originAfter(before: Origin, restore: RestorePoint, claims = false): Origin {
  if (restore.from === 'empty') return undefined;
  if (restore.from !== 'path' || isCheckpointPath(restore.path)) return before;
  return { path: restore.path, claimed: claims || undefined };
}

export interface JobFacts {
  stored: FullView;
  /** The restore paths that its specs name, valid or not. */
  named: string[];
  isSessionJob: boolean;
  /** What its JobManager says, if that has been asked. */
  latest?: LatestSnapshots;
  /** Its cluster's HA metadata, if that has been read. `opaque` is a kind of HA that the operator cannot read. */
  ha?: Pick<HaData, 'jobs' | 'recoverable'> | 'opaque';
}

/** `why` continues a sentence that begins with the job's name. */
export type Need = { needed: false } | { needed: true; why: string } | { needed: 'ask-flink' | 'ask-ha' };

/** Whether a job could still have to read the savepoint at `path`. */
export function needOf(path: string, { stored, named, isSessionJob, latest, ha }: JobFacts): Need {
  const { record, hasRun, deployed, job } = stored;
  const { restore, stop, run } = record;
  const is = (other: string | undefined) => other !== undefined && isSameSnapshot(path, other);
  const isIn = (point: RestorePoint | undefined) => !!point && 'path' in point && is(point.path);
  const because = (why: string): Need => ({ needed: true, why });
  const isLive = hasRun && !record.final;

  if (named.some(is)) return because('names it in its spec as the state to start from');
  if ((!isLive && isIn(restore)) || (stop && 'restore' in stop && isIn(stop.restore)))
    return because('is to be restored from it');

  // A run that the Apache operator began has no recorded origin, and a run's own mode may differ from the spec's.
  const isRecorded =
    isLive && restore.from === 'path' && !!record.origin && isSameSnapshot(restore.path, record.origin.path);
  const origin = isRecorded
    ? record.origin
    : originAfter(record.origin, restore, deployed && claimsSavepoint(deployed));
  if (is(origin?.path) && origin?.claimed) return because('has claimed it, so its checkpoints may refer to its files');
  const startsFromIt = isIn(restore) || (restore.from !== 'path' && is(origin?.path));
  if (startsFromIt) {
    if (!isLive) return because('may have no newer state to be restored from');
    if (!stored.isStable || stop) return because('started from it, and may have to go back to it');
    if (!isSessionJob && run?.setup.ha.type === 'none')
      return because('started from it and, with no high availability, reads it again if its JobManager restarts');
    if (!latest) return { needed: 'ask-flink' };
    if (latest.checkpointId === undefined) return because('started from it and has yet to complete a checkpoint');
    // Being set up for HA is not enough: a JobManager that finds no checkpoint there goes back to where the job began.
    if (!ha) return { needed: 'ask-ha' };
    const { jobId = '' } = job;
    if (ha !== 'opaque' && ha.jobs.get(jobId) === undefined && (!isSessionJob || ha.recoverable.has(jobId)))
      return because(
        'started from it and, with no checkpoint in its HA metadata, reads it again if its JobManager restarts',
      );
  }

  // A job that fails or is cancelled goes on from the newest thing that it wrote, which may be a savepoint.
  const keepsState = deployed?.upgradeMode !== 'stateless' || !!run?.setup.checkpointIntervalMs;
  if (isLive && keepsState && takerOf(path) && takerOf(path) === job.jobId?.slice(0, 6)) {
    if (!latest) return { needed: 'ask-flink' };
    const { savepoint, checkpointId = -1 } = latest;
    if (savepoint && is(savepoint.path) && savepoint.id > checkpointId)
      return because('has no newer checkpoint or savepoint');
  }
  return { needed: false };
}
