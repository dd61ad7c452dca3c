// prettier-ignore
import {
  both, checkpoint, checkpoints, CHECKPOINTS_IN_POD, crashing, edited, EMPTY, fromPath, gone, haHolds, haIsEmpty, HOUR,
  jobIs, LAST_STATE, left, listedAs, NAMED_PATH, NEW_IMAGE, NO_HA, NO_RETENTION, onSessionCluster, onWarmCluster,
  REDEPLOY, runOf, SAVEPOINT, SAVEPOINTS_IN_POD, SESSION_CLUSTER, setting, silent, silentFor, startedFrom, STATELESS,
  statusIs, storeHolds, summary, SUSPENDED, unlisted, untouched, upgradeOf,
} from './situations.js';
import { failsUpgrade, fetches, stalled, stoppedAt, stops, working } from './steps.js';
import { given, MINUTE, NOW, SECOND, table } from './table.js';

const bySavepoint = stops('savepoint');
const byCancelling = stops('cancel', 'upgrade', { restore: undefined });
/** With no restore point in the intent, so that it is chosen from what the run has left once it is gone. */
const byTeardown = stops('teardown', 'upgrade', { restore: undefined });
const waitsFor = (message: RegExp) => working('WaitingForJob', message);
const heldBack = stalled('StateWouldBeLost');

const knowsState = given(checkpoints(), haHolds(7));
const nothingFound = given(haIsEmpty, storeHolds());
const lastState = (spec = {}, change = {}) => given(upgradeOf(both(LAST_STATE, spec), change), knowsState);
const repairOf = (spec = {}) => given(runOf(spec), knowsState, { seen: { unhealthy: 'no checkpoints' } });
const savepointFailed = (count: number, agoMs: number, generation = 2) => ({
  record: { savepointFailure: { generation, at: NOW - agoMs, count, cause: 'access denied' } },
});
const deletedWithSavepoint = {
  deletedAt: NOW,
  record: { keepState: false },
  options: { 'job.savepoint-on-deletion': true },
};
const ALL_IN_POD = both(SAVEPOINTS_IN_POD, CHECKPOINTS_IN_POD);

describe('the way a job is stopped', () => {
  describe('when its state is to be discarded', () => {
    const required = { options: { 'job.require-state': true } };
    // prettier-ignore
    table([
      ['removes the cluster of a stateless job', upgradeOf(STATELESS), stops('teardown', 'upgrade', { restore: EMPTY })],
      ['removes the cluster for a redeployment from the named path', upgradeOf({}, REDEPLOY), stops('teardown', 'redeploy', { restore: fromPath(NAMED_PATH) })],
      ['cancels a session job, whose cluster is shared', given(upgradeOf(STATELESS), onSessionCluster()), stops('cancel', 'upgrade', { restore: EMPTY })],
      ['waits for a session cluster that does not answer', given(upgradeOf(STATELESS), onSessionCluster(), silent), working('WaitingForCluster', /whether the job still runs/, 10 * SECOND)],
      ['has nothing to stop when the session cluster is gone', given(upgradeOf(STATELESS), onSessionCluster(), gone), stoppedAt(EMPTY, { purpose: 'upgrade' })],
      ['still removes what is left of its own cluster', given(upgradeOf(STATELESS), gone), stops('teardown')],
      ['leaves the job running if an empty start is forbidden', given(upgradeOf(STATELESS), required), failsUpgrade('StateRequired', /require-state/, 10 * SECOND)],
      ['redeploys from a path although an empty start is forbidden', given(upgradeOf({}, REDEPLOY), required), stops('teardown', 'redeploy')],
      ['suspends although an empty start is forbidden', given(edited(SUSPENDED, STATELESS), required), stops('teardown', 'suspend')],
      ['deletes although an empty start is forbidden', given(required, { deletedAt: NOW, record: { keepState: false } }), stops('teardown', 'delete')],
    ]);
  });

  describe('for the repair of a stateless job', () => {
    const startsEmpty = stops('teardown', 'restart', { restore: EMPTY });
    const keepsState = stops('teardown', 'restart', { restore: undefined });
    // prettier-ignore
    table([
      ['keeps the checkpoints in its HA metadata, without asking Flink', given(repairOf(STATELESS), { seen: { checkpoints: undefined } }), keepsState],
      ['is not held back by checkpoints inside its pods', repairOf(both(STATELESS, ALL_IN_POD)), keepsState],
      ['starts empty without HA', given(repairOf(both(STATELESS, NO_HA)), startedFrom(fromPath(SAVEPOINT))), startsEmpty],
      ['starts empty when the HA metadata is lost', given(repairOf(STATELESS), nothingFound), startsEmpty],
      ['starts empty once the job has ended', given(repairOf(STATELESS), jobIs('CANCELED')), stoppedAt(EMPTY)],
    ]);
  });

  describe('in savepoint mode', () => {
    const noFallback = { options: { 'job.upgrade.last-state-fallback.enabled': false } };
    const restarting = given(jobIs('RESTARTING'), knowsState);
    // prettier-ignore
    table([
      ['takes a savepoint of a running job', upgradeOf(), bySavepoint],
      ['asks nothing of a job that has ended, and restores what it left', given(upgradeOf(), jobIs('FINISHED'), left(fromPath(SAVEPOINT))), stoppedAt(fromPath(SAVEPOINT), { purpose: 'upgrade', target: { model: { spec: NEW_IMAGE } } })],
      ['lets a cancellation finish', given(upgradeOf(), jobIs('CANCELLING')), waitsFor(/finish cancelling/)],
      ['falls back to the last state of a job that does not run', given(upgradeOf(), restarting), byTeardown],
      ['waits for it to run if the fallback is off', given(upgradeOf(), restarting, noFallback), waitsFor(/fallback is turned off/)],
      ['does not wait for a job that never began', given(upgradeOf(), restarting, noFallback, untouched), stops('teardown', 'upgrade', { untouched: true })],
      ['does not wait when the Flink version changes, and cancels', given(upgradeOf({}, { flinkVersion: 'v2_0' }), restarting, noFallback), byCancelling],
      ['waits for it to run before a deletion that keeps its state, if the fallback is off', given(deletedWithSavepoint, { record: { keepState: true } }, restarting, noFallback), waitsFor(/fallback is turned off/)],
      ['has no need of the fallback in last-state mode', given(lastState(), restarting, noFallback), byTeardown],
    ]);
  });

  describe('after a savepoint has failed', () => {
    const retriesIn = (ms: number) => failsUpgrade('SavepointError', /keeps running.*retried: access denied\.$/, ms);
    // prettier-ignore
    table([
      ['leaves the job running for 5 s', given(upgradeOf(), savepointFailed(1, SECOND)), retriesIn(4 * SECOND)],
      ['tries again then', given(upgradeOf(), savepointFailed(1, 5 * SECOND)), bySavepoint],
      ['doubles the delay with each failure', given(upgradeOf(), savepointFailed(3, 0)), retriesIn(20 * SECOND)],
      ['waits a minute at most', given(upgradeOf(), savepointFailed(9, 0)), retriesIn(MINUTE)],
      ['tries at once for a new edit', given(upgradeOf(), savepointFailed(9, 0, 1)), bySavepoint],
      ['says how to release a deletion', given(deletedWithSavepoint, savepointFailed(1, 0, 1)), stalled('SavepointError', /savepoint-on-deletion off/)],
    ]);
  });

  describe('in last-state mode with HA', () => {
    const cancelOn = { options: { 'job.upgrade.last-state.job-cancel.enabled': true } };
    // prettier-ignore
    table([
      ['first asks for the checkpoints', upgradeOf(LAST_STATE), fetches('checkpoints')],
      ['then reads the HA metadata', given(upgradeOf(LAST_STATE), checkpoints()), fetches('ha', { settings: { type: 'kubernetes' } })],
      ['removes the cluster and leaves the metadata', lastState(), stops('teardown', 'upgrade', { restore: undefined, untouched: undefined })],
      ['cancels instead when told to', given(lastState(), cancelOn), byCancelling],
      ['does not cancel if that would delete the checkpoint', given(lastState(NO_RETENTION), cancelOn), byTeardown],
      ['cancels if the metadata does not hold the job', given(lastState(), haIsEmpty), byCancelling],
      ['cancels on a warm cluster, whose id the metadata is tied to', given(lastState(), onWarmCluster), byCancelling],
      ['cancels if the spec says nothing of HA', given(lastState(), { record: { run: { setup: { ...summary().setup, impliedHa: true } } } }), byCancelling],
      ['cancels a session job, and chooses its restore point afterwards', given(lastState(), onSessionCluster()), byCancelling],
      ['takes a savepoint when the Flink version changes', lastState({}, { flinkVersion: 'v2_0' }), bySavepoint],
      ['takes a savepoint when the HA settings change', lastState({}, setting('high-availability.storageDir', 's3://other/ha')), bySavepoint],
      ['cancels when HA is turned off', lastState({}, NO_HA), byCancelling],
      ['removes the cluster of a deleted resource that keeps its state', given(knowsState, { deletedAt: NOW, record: { keepState: true } }), stops('teardown', 'delete')],
    ]);
  });

  describe('in last-state mode without HA', () => {
    const noCheckpoint = checkpoints({ completed: 0, latest: undefined });
    const NO_CHECKPOINTING = setting('execution.checkpointing.interval');
    const restarting = jobIs('RESTARTING');
    // prettier-ignore
    table([
      ['cancels, and reads no HA metadata', given(upgradeOf(both(LAST_STATE, NO_HA)), checkpoints()), byCancelling],
      ['takes a savepoint when HA is turned on', lastState(NO_HA, setting('high-availability.type', 'kubernetes')), bySavepoint],
      ['takes a savepoint when the Flink version changes', lastState(NO_HA, { flinkVersion: 'v2_0' }), bySavepoint],
      ['takes a savepoint of a job with no checkpoint yet', given(lastState(NO_HA), noCheckpoint), bySavepoint],
      ['takes a savepoint if checkpoints are not retained', lastState(both(NO_HA, NO_RETENTION)), bySavepoint],
      ['takes a savepoint if the newest checkpoint has no path', given(lastState(NO_HA), checkpoints({ latest: { id: 7, at: NOW } })), bySavepoint],
      ['cancels a job with no checkpoint that does not run', given(lastState(NO_HA), noCheckpoint, restarting), byCancelling],
      ['cancels a job that does not run and takes no checkpoints', given(upgradeOf(both(NO_HA, NO_RETENTION, NO_CHECKPOINTING)), noCheckpoint, restarting), byCancelling],
      ['waits for a job to run whose checkpoint a cancellation would delete', given(lastState(both(NO_HA, NO_RETENTION)), restarting), waitsFor(/for the job to run: stopping it now would lose state/)],
      ['still waits for the savepoint of an upgrade after one has failed', given(lastState(NO_HA), noCheckpoint, savepointFailed(1, 0)), stalled('SavepointError')],
      ['still waits for the savepoint of a suspend after one has failed', given(lastState(NO_HA, SUSPENDED), noCheckpoint, savepointFailed(1, 0)), stalled('SavepointError')],
      ['takes a savepoint for a repair, and says why', given(repairOf(NO_HA), noCheckpoint), { ...stops('savepoint', 'restart'), why: { reason: 'RestartUnhealthyJob' } }],
      ['does not hold a repair up with savepoints that fail', given(repairOf(NO_HA), noCheckpoint, savepointFailed(1, 0, 1)), { ...stops('cancel', 'restart'), why: { reason: 'RestartUnhealthyJob' } }],
      ['cancels the job of a deleted resource that keeps its state', given(runOf(NO_HA), knowsState, { deletedAt: NOW, record: { keepState: true } }), stops('cancel', 'delete')],
    ]);
  });

  describe('with a limit on the age of the checkpoint', () => {
    const limit = { options: { 'job.upgrade.last-state.max.allowed.checkpoint.age': MINUTE } };
    const aged = (ms: number, stats = {}) =>
      given(limit, checkpoints({ latest: { id: 7, path: checkpoint(7), at: NOW - ms }, ...stats }));
    // prettier-ignore
    table([
      ['uses a checkpoint that is just young enough', given(lastState(), aged(MINUTE)), byTeardown],
      ['takes a savepoint if it is older', given(lastState(), aged(MINUTE + 1)), bySavepoint],
      ['takes a savepoint if there is none', given(lastState(), aged(0, { latest: undefined })), bySavepoint],
      ['waits for a young checkpoint in progress', given(lastState(), aged(HOUR, { inProgressSince: NOW - SECOND })), waitsFor(/checkpoint in progress/)],
      ['does not wait for one that is itself too old', given(lastState(), aged(HOUR, { inProgressSince: NOW - 2 * MINUTE })), bySavepoint],
      ['uses an old checkpoint if the job has only just started', given(lastState(), aged(HOUR), listedAs('RUNNING', NOW - SECOND)), byTeardown],
      ['uses an old checkpoint if the job does not run', given(lastState(), aged(HOUR), jobIs('RESTARTING')), byTeardown],
      ['uses an old checkpoint for a repair', given(repairOf(), aged(HOUR)), stops('teardown', 'restart')],
    ]);
  });

  describe('with directories inside the pod', () => {
    const IN_POD = 'file:///tmp/cp/job/chk-7';
    const newestInPod = checkpoints({ latest: { id: 7, path: IN_POD, at: NOW } });
    const endedInPod = given(jobIs('FAILED'), left(fromPath(IN_POD)));
    // prettier-ignore
    table([
      ['takes a savepoint if only the savepoint directory is', upgradeOf(SAVEPOINTS_IN_POD), bySavepoint],
      ['takes a savepoint in last-state mode too if the checkpoint directory is', lastState(CHECKPOINTS_IN_POD), bySavepoint],
      ['takes a savepoint if the newest checkpoint is, whatever the spec says', given(lastState(), newestInPod), bySavepoint],
      ['holds the edit back if both are, and gives both ways out', upgradeOf(ALL_IN_POD), failsUpgrade('StateWouldBeLost', /inside a pod.*savepoint-dir.*object store.*upgradeMode to stateless/, 10 * SECOND)],
      ['holds it back in last-state mode too', lastState(ALL_IN_POD), heldBack],
      ['holds a deletion back, and names the option that releases it', given(runOf(ALL_IN_POD), deletedWithSavepoint), stalled('StateWouldBeLost', /discard the state, turn \S+savepoint-on-deletion off/)],
      ['holds it back while a job with a checkpoint there does not run', given(lastState(CHECKPOINTS_IN_POD), newestInPod, jobIs('RESTARTING')), heldBack],
      ['cancels a job that does not run and has written nothing there', given(lastState(both(CHECKPOINTS_IN_POD, NO_HA)), checkpoints({ completed: 0, latest: undefined }), jobIs('RESTARTING')), byCancelling],
      ['keeps the pod that holds the state of a job that has ended', given(upgradeOf(ALL_IN_POD), endedInPod), heldBack],
      ['goes on once that pod is gone', given(upgradeOf(ALL_IN_POD), gone, endedInPod), stoppedAt(fromPath(IN_POD))],
      ['goes on if the path is the one that the spec names, which may be in the image', given(upgradeOf({ job: { initialSavepointPath: IN_POD } }), endedInPod), stoppedAt(fromPath(IN_POD))],
    ]);
  });

  describe('when its JobManager cannot tell', () => {
    const unknown = given(upgradeOf(), nothingFound);
    const staysDown = failsUpgrade(
      'RestoreFailed',
      /HA metadata is not available.*Manual restore required/,
      10 * SECOND,
    );
    // prettier-ignore
    table([
      ['gives a ready JobManager ten seconds to answer', given(upgradeOf(), haHolds(7), silentFor(10 * SECOND - 1)), waitsFor(/JobManager to answer$/)],
      ['relies on the HA metadata after that', given(upgradeOf(), haHolds(7), silentFor(10 * SECOND)), byTeardown],
      ['relies on it at once if no JobManager is ready', given(upgradeOf(), haHolds(7), silentFor(0), { cluster: { ready: false } }), byTeardown],
      ['relies on it at once if the JobManager answers without the job', given(upgradeOf(), haHolds(7), unlisted, statusIs('RECONCILING', 0)), byTeardown],
      ['waits for the JobManager when nothing else knows the state', given(unknown, silent), working('WaitingForJob', /to answer \(connection refused\).*would lose state/, 10 * SECOND)],
      ['waits for a session cluster even if that is in trouble', given(unknown, crashing, onSessionCluster()), waitsFor(/to answer/)],
      ['stalls if the JobManager keeps crashing', given(unknown, crashing), staysDown],
      ['stalls if the JobManager has forgotten the job', given(unknown, unlisted), staysDown],
      ['stalls if the JobManager is gone', given(unknown, gone), staysDown],
      ['stalls if the job has ended with its state unknown', given(unknown, jobIs('FAILED')), staysDown],
      ['lets a suspend finish, and records that the state is unknown', given(edited(SUSPENDED), nothingFound, gone), stops('teardown', 'suspend', { restore: { from: 'unknown' } })],
      ['goes on if the store has state, to look there again afterwards', given(unknown, gone, storeHolds(checkpoint(7))), byTeardown],
      ['goes on with an inherited job, which may have left state elsewhere', given(unknown, gone, { record: { inherited: true } }), byTeardown],
      ['stalls without a search if checkpoints were not retained', given(upgradeOf(NO_RETENTION), haIsEmpty, gone), staysDown],
    ]);
  });

  table([
    [
      'is to drain first, for a session cluster',
      given(upgradeOf(SESSION_CLUSTER), { seen: { sessionJobs: [] } }),
      stops('drain'),
    ],
  ]);
});
