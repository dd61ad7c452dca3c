import { isDeepStrictEqual } from 'node:util';
import type { RestorePoint, Run, RunSetup } from '../../../api/record.js';

/** All that is known about a run which has ended, or is about to be ended. */
export interface Evidence {
  /** What the run started from or, if `isFinal`, the state that it was seen to leave. */
  recorded: RestorePoint;
  isFinal: boolean;
  /** The run is known not to have completed a checkpoint. */
  untouched: boolean;
  /** A stop with a savepoint was sent and its outcome is not known, so a savepoint may be newer than any checkpoint. */
  savepointInDoubt: boolean;
  /** The job's own HA metadata, if the next run can use it. With `isGone`, what it said before it was deleted. */
  ha?: { checkpointId?: number; isGone?: boolean };
  /** The next run would have another Flink version or other HA settings, and so cannot use that metadata. */
  haDiffers?: boolean;
  /** The newest state in the job's directories, found after the run had ended. */
  stored?: string;
  jobId?: string;
  run?: Run;
}

/**
 * The one place that decides where a stateful job restarts from, for every kind of resource and every reason.
 * It answers `unknown` rather than name state that may be older than what the job has committed.
 */
export function chooseRestorePoint(evidence: Evidence): RestorePoint {
  const point = fromFlink(evidence);
  return point.from === 'unknown' && point.search && evidence.stored ? { from: 'path', path: evidence.stored } : point;
}

const HA_DIFFERS =
  " to a run with another Flink version or other HA settings; put the earlier ones back, in the spec or the operator's " +
  'defaults, where HA that is on by default follows the checkpoint directory';

function fromFlink(evidence: Evidence): RestorePoint {
  const { recorded, isFinal, untouched, ha, jobId = '', run } = evidence;
  // Before HA: a starved JobManager can leave its metadata behind long after the job's last savepoint.
  if (isSettled(recorded, isFinal)) return recorded;
  // Without retention the newest checkpoint may have been deleted, and an older savepoint would pass for the newest state.
  const search = run?.setup.retainsCheckpoints || undefined;
  if (evidence.savepointInDoubt) {
    const dir = run?.setup.savepointDir ?? 'the savepoint directory';
    const why = `the JobManager was lost during a stop with a savepoint; if that completed, it is ${dir}/savepoint-${jobId.slice(0, 6)}-*`;
    return { from: 'unknown', why, search };
  }
  if (ha?.checkpointId !== undefined) {
    const path = checkpointPath(ha.checkpointId, evidence);
    if (!ha.isGone) return { from: 'ha', path };
    if (path) return { from: 'path', path };
  } else if (recorded.from === 'ha') {
    if (recorded.path && (isFinal || untouched)) return { from: 'path', path: recorded.path };
  } else if (untouched || ha) {
    return recorded;
  }
  const hadHa = run?.setup.ha.type === 'kubernetes' || run?.setup.ha.type === 'zookeeper';
  const toWhom = evidence.haDiffers ? HA_DIFFERS : '';
  const lost = hadHa ? `HA metadata is not available${toWhom}` : 'the JobManager that knew it is gone';
  const where = run?.setup.checkpointDir ? `; look for the newest chk-* in ${run.setup.checkpointDir}/${jobId}` : '';
  const start = recorded.from === 'path' ? `; if there is none, it is still ${recorded.path}` : '';
  return { from: 'unknown', why: `the newest checkpoint is not known, because ${lost}${where}${start}`, search };
}

/** Whether a restore point stands whatever the HA metadata says. */
export const isSettled = (recorded: RestorePoint, isFinal = false): boolean => isFinal && recorded.from !== 'ha';

/** Whether the HA metadata of one run can carry state into the next. Flink may not read another version's. */
export function sharesHa(before: RunSetup, after: RunSetup): boolean {
  const readable = before.ha.type === 'kubernetes' || before.ha.type === 'zookeeper';
  const plain = (setup: RunSetup): unknown => JSON.parse(JSON.stringify(setup.ha));
  return readable && before.version === after.version && isDeepStrictEqual(plain(before), plain(after));
}

/** A wrong guess names a folder that does not exist, so the job fails to start; it never starts from older state. */
function checkpointPath(id: number, { run, jobId, recorded }: Evidence): string | undefined {
  // Ids go on from the restored checkpoint's, which lies under the id of the job that took it.
  if (recorded.from === 'path' && recorded.path.endsWith(`/chk-${id}`)) return recorded.path;
  const known = run?.lastCheckpoint;
  if (known?.id === id) return known.path;
  if (known && jobId && known.path.includes(jobId) && /\/chk-\d+$/.test(known.path)) {
    return known.path.replace(/\d+$/, String(id));
  }
  const dir = run?.setup.checkpointDir?.replace(/\/+$/, '');
  return dir && `${dir}/${jobId}/chk-${id}`;
}

export function describeRestorePoint(point: RestorePoint): string {
  switch (point.from) {
    case 'empty':
      return 'empty state';
    case 'path':
      return point.path;
    case 'ha':
      return `the newest checkpoint in its HA metadata${point.path ? ` (${point.path})` : ''}`;
    case 'unknown':
      return `an unknown place: ${point.why}`;
  }
}
