import {
  canUseHa,
  initialRestorePoint,
  restorePointOf,
  savepointDirOf,
} from '../../../../src/reconciler/job/plan/restore.js';
// prettier-ignore
import {
  both, checkpoint, CHECKPOINTS_IN_POD, edited, EMPTY, fromHa, fromPath, haHolds, haIsEmpty, invalidEdit, left,
  NAMED_PATH, NEW_IMAGE, NO_HA, NO_RETENTION, onSessionCluster, runOf, SAVEPOINT, SAVEPOINTS_IN_POD, SESSION_CLUSTER,
  setting, startedFrom, stoppingBy, storeHolds, untouched,
} from './situations.js';
import { fetches } from './steps.js';
import { given, JOB_ID, table } from './table.js';

describe('the state that a run leaves', () => {
  const stopped = { hasRun: false };
  const unknown = { from: 'unknown' };
  const fromSavepoint = startedFrom(fromPath(SAVEPOINT));
  const givenUp = (id: number) => onSessionCluster({ lastCheckpoints: { [JOB_ID]: id } });
  // prettier-ignore
  table([
    ['is known without a look at HA once it is settled', left(fromPath(SAVEPOINT)), fromPath(SAVEPOINT)],
    ["is otherwise looked up in the old run's HA metadata", fromSavepoint, fetches('ha', { settings: { storageDir: 's3://lake/ha' } })],
    ['is the newest checkpoint there', given(fromSavepoint, haHolds(7)), fromHa(7)],
    ['is where it started if the metadata has no checkpoint', given(fromSavepoint, haHolds(0)), fromPath(SAVEPOINT)],
    ['is not taken from metadata that the next run cannot use', given(edited({ flinkVersion: 'v2_0' }), haHolds(7), storeHolds()), unknown],
    ['is the checkpoint that its session cluster noted before giving up the metadata', given(givenUp(7), haIsEmpty), fromPath(checkpoint(7))],
    ['is where it started if that cluster noted that there was none', given(fromSavepoint, givenUp(0), haIsEmpty), fromPath(SAVEPOINT)],
    ['is in the metadata if its session cluster noted nothing', given(onSessionCluster(), haHolds(7)), fromHa(7)],
    ['is where it started if it is seen never to have begun', given(fromSavepoint, haIsEmpty, untouched), fromPath(SAVEPOINT)],
    ['is where it started if it had not begun when its cluster was removed', given(fromSavepoint, haIsEmpty, stoppingBy('teardown', 0, { untouched: true })), fromPath(SAVEPOINT)],
    ['is not where it started if it may have begun by then', given(fromSavepoint, haIsEmpty, storeHolds(), stoppingBy('teardown')), unknown],
    ['is in doubt during a stop with a savepoint', given(haHolds(7), storeHolds(), stoppingBy('savepoint')), { from: 'unknown', why: /savepoint-012345-/ }],
    ['is not put in doubt by an intent left from a run that has stopped', given(stopped, haHolds(7), stoppingBy('savepoint')), fromHa(7)],
    ['is searched for in the store when nothing else knows it', given(stopped, haIsEmpty), fetches('storage')],
    ['is not searched for if checkpoints were not retained', given(stopped, runOf(NO_RETENTION), haIsEmpty), unknown],
    ['is what the store holds once the run has stopped', given(stopped, haIsEmpty, storeHolds(checkpoint(9))), fromPath(checkpoint(9))],
    ['is not what the store holds while the run may live', given(haIsEmpty, storeHolds(checkpoint(9))), unknown],
    ['is not what the store holds while the run is being stopped', given(haIsEmpty, storeHolds(checkpoint(9)), stoppingBy('teardown')), unknown],
    ['is unknown if the store holds nothing', given(stopped, haIsEmpty, storeHolds()), unknown],
  ], (situation) => restorePointOf(situation, situation.desired));
});

describe('the HA metadata of a run', () => {
  const jobId = (id: string) => setting('$internal.pipeline.job-id', id);
  // prettier-ignore
  table([
    ['serves a new image', edited(NEW_IMAGE), true],
    ['serves the same setup when nothing is to follow', invalidEdit, true],
    ['serves a spec that fixes the job id that it has', edited(jobId(JOB_ID)), true],
    ['does not serve a spec that fixes another', edited(jobId('f'.repeat(32))), false],
    ['does not serve another Flink version', edited({ flinkVersion: 'v2_0' }), false],
    ['does not serve if it lies inside a pod', runOf(setting('high-availability.storageDir', 'file:///tmp/ha')), false],
    ['does not exist without HA', runOf(NO_HA), false],
    ['does not exist without a run', { record: { run: undefined } }, false],
  ], (situation) => canUseHa(situation, situation.desired));
});

describe('the directory for the savepoint of a stop', () => {
  const directory = (uri?: string) => setting('execution.checkpointing.savepoint-dir', uri);
  const mounted = onSessionCluster({ mounts: [[{ path: '/tmp', lasts: true }], []] });
  // prettier-ignore
  table([
    ["is the new spec's, which gets round one that cannot be written", edited(directory('s3://other/sp')), 's3://other/sp'],
    ["is the run's if the new spec has none", edited(directory()), 's3://lake/sp'],
    ["is the run's if the new one is inside the pod", edited(SAVEPOINTS_IN_POD), 's3://lake/sp'],
    ["is the run's while the spec is invalid", invalidEdit, 's3://lake/sp'],
    ["is the spec's if no run is recorded", { record: { run: undefined } }, 's3://lake/sp'],
    ['is the checkpoint directory if the savepoint directory is inside the pod', runOf(SAVEPOINTS_IN_POD), 's3://lake/cp'],
    ['is none if both are', runOf(both(SAVEPOINTS_IN_POD, CHECKPOINTS_IN_POD)), undefined],
    ['may be on a volume that the session cluster mounts', given(runOf(SAVEPOINTS_IN_POD), mounted), 'file:///tmp/sp'],
    ['is trusted when nothing is known of the pods', given(runOf(SAVEPOINTS_IN_POD), { stored: { deployed: undefined } }), 'file:///tmp/sp'],
  ], (situation) => savepointDirOf(situation));
});

describe('the restore point that a spec names', () => {
  const naming = (initialSavepointPath: string) => runOf({ job: { initialSavepointPath } });
  // prettier-ignore
  table([
    ['is its initialSavepointPath, without the space around it', naming(` ${NAMED_PATH}\n`), fromPath(NAMED_PATH)],
    ['is empty for a blank path', naming(' '), EMPTY],
    ['is empty with no path', {}, EMPTY],
    ['is empty for a session cluster', runOf(SESSION_CLUSTER), EMPTY],
  ], ({ desired }) => initialRestorePoint(desired!));
});
