import { continueStop } from '../../../../src/reconciler/job/plan/stopping.js';
// prettier-ignore
import {
  checkpoint, EMPTY, fromHa, fromPath, gone, haHolds, HOUR, jobIs, LAST_STATE, leaving, left, NAMED_PATH, NEW_IMAGE,
  onSessionCluster, REDEPLOY, SAVEPOINT, SESSION_CLUSTER, silent, statusIs, stoppingBy, storeHolds, unlisted, upgradeOf,
  withSpare,
} from './situations.js';
import { failsUpgrade, fetches, forgetsStop, stoppedAt, stops, working } from './steps.js';
import { exactly, given, MINUTE, NOW, SECOND, table } from './table.js';

const repeats = { action: 'repeat-stop' };

describe('the plan for a job that is stopping', () => {
  describe('with a savepoint', () => {
    /** Flink's default timeout of ten minutes, and one more for its result to arrive. */
    const DEADLINE = 11 * MINUTE;
    const sent = (agoMs = 0) => given(upgradeOf(), stoppingBy('savepoint', agoMs));
    const outcome = (state: string, fields = {}) => ({ seen: { savepoint: { state, ...fields } } });
    const completed = outcome('completed', { path: SAVEPOINT });
    const failed = outcome('failed', { cause: 'access denied' });
    const taking = (againInMs?: number) => working('Stopping', /with a savepoint/, againInMs);
    const done = stoppedAt(fromPath(SAVEPOINT), { target: { model: { spec: NEW_IMAGE } } });
    const failure = (fields: object) => ({ action: 'update-record', changes: { savepointFailure: fields } });
    const lost = failure({ cause: /lost or did not come in time/ });
    const failedBefore = (generation: number) => ({
      record: { savepointFailure: { generation, at: NOW - MINUTE, count: 2, cause: 'earlier' } },
    });
    const inDoubt = { from: 'unknown', why: /lost during a stop with a savepoint/ };
    const searched = given(haHolds(7), storeHolds());
    // prettier-ignore
    table([
      ['asks Flink for the result', sent(), fetches('savepoint')],
      ['asks ten times a second at first, since the job is down meanwhile', given(sent(10 * SECOND - 1), outcome('pending')), taking(100)],
      ['asks once a second after ten seconds', given(sent(10 * SECOND), outcome('pending')), taking(SECOND)],
      ['waits until a minute after Flink would time out', given(sent(DEADLINE), outcome('pending')), taking()],
      ['counts the savepoint as failed after that', given(sent(DEADLINE + 1), outcome('pending')), lost],

      ['records a completed savepoint at once if the cluster is to be removed', given(sent(), completed), done],
      ['on a session cluster, waits until Flink lists the job as ended', given(sent(), completed, onSessionCluster()), taking()],
      ['on a session cluster, waits for that however long it takes', given(sent(HOUR), completed, onSessionCluster()), taking()],
      ['on a session cluster, records the savepoint once the job has ended', given(sent(), completed, onSessionCluster(), jobIs('FINISHED')), done],
      ['on a session cluster, records it once the job is no longer listed', given(sent(), completed, onSessionCluster(), unlisted), done],
      ['with a spare cluster, waits until Flink lists the job as ended', given(sent(), completed, withSpare), taking()],
      ['with a spare cluster, records the savepoint once the job has ended', given(sent(), completed, withSpare, jobIs('FINISHED')), done],
      ['with a spare cluster, gives up waiting at the deadline, as the old one can be removed', given(sent(DEADLINE + 1), completed, withSpare), done],

      ['drops the intent and records why a savepoint failed', given(sent(), failed), { action: 'update-record', changes: exactly({ stop: undefined, savepointFailure: { generation: 2, at: NOW, count: 1, cause: 'access denied' } }) }],
      ['counts the failures of one revision', given(sent(), failed, failedBefore(2)), failure({ count: 3 })],
      ['counts afresh for a new revision', given(sent(), failed, failedBefore(1)), failure({ count: 1 })],

      ['sends the request again if Flink does not know it', given(sent(), outcome('unknown')), repeats],
      ['does not send it again after the deadline', given(sent(DEADLINE + 1), outcome('unknown')), lost],
      ['does not send it again to a job that is restarting', given(sent(), outcome('unknown'), jobIs('RESTARTING')), lost],
      ['takes the state that the job was seen to leave when the result is lost', given(sent(), outcome('unknown'), jobIs('FINISHED'), left(fromPath(SAVEPOINT))), done],

      ['waits for a silent JobManager, which may know the result', given(sent(), silent), working('Stopping', /JobManager to report/, 10 * SECOND)],
      ['removes it at the deadline, and trusts no older checkpoint', given(sent(DEADLINE + 1), silent, searched), stops('teardown', 'upgrade', { restore: inDoubt })],
      ['gathers what is known once the JobManager is gone', given(sent(), gone), fetches('ha')],
      ['does not wait for a JobManager that is gone', given(sent(), gone, searched), stops('teardown', 'upgrade', { restore: inDoubt })],
      ['records a session job as stopped when its cluster is gone', given(sent(), gone, searched, onSessionCluster()), stoppedAt(inDoubt, { purpose: undefined })],
      ['never gives up a session job that may still run', given(sent(DEADLINE + 1), silent, searched, onSessionCluster()), working('WaitingForCluster')],
    ]);
  });

  describe('by cancellation', () => {
    const sent = (agoMs = 0, fields = {}) => given(upgradeOf(LAST_STATE), stoppingBy('cancel', agoMs, fields));
    const makingWay = given(onSessionCluster({ state: 'draining' }), stoppingBy('cancel', 0, { restore: EMPTY }));
    // prettier-ignore
    table([
      ['cancels again while the job still runs', sent(), repeats],
      ['leaves a job finished that was only making way for its cluster', given(makingWay, jobIs('FINISHED')), forgetsStop],
      ['leaves it failed likewise', given(makingWay, jobIs('FAILED')), forgetsStop],
      ['records it as stopped once it is cancelled', given(makingWay, jobIs('CANCELED')), stoppedAt(EMPTY)],
      ['carries out an edit although the job failed first', given(sent(0, { restore: EMPTY }), jobIs('FAILED')), stoppedAt(EMPTY)],
      ['carries out a repair although the job failed first', given(makingWay, stoppingBy('cancel', 0, { purpose: 'restart', restore: EMPTY }), jobIs('FAILED')), stoppedAt(EMPTY)],
      ['waits while it is cancelling', given(sent(), jobIs('CANCELLING')), working('Stopping', /Cancelling/, 100)],
      ['stalls once that has taken the whole timeout', given(sent(MINUTE), jobIs('CANCELLING')), failsUpgrade('CancelTimeout', /too long to cancel/, SECOND)],
      ['records the checkpoint that it left', given(sent(), jobIs('CANCELED'), left(fromPath(checkpoint(7)))), stoppedAt(fromPath(checkpoint(7)))],
      ['records that although the JobManager has since gone', given(sent(), gone, statusIs('CANCELED'), left(fromPath(checkpoint(7)))), stoppedAt(fromPath(checkpoint(7)))],
      ['keeps to a restore point that was decided beforehand', given(sent(0, { restore: EMPTY }), jobIs('CANCELED'), left(fromPath(checkpoint(7)))), stoppedAt(EMPTY)],
      ['decides again if the job is lost from sight before it has ended', given(sent(), silent), forgetsStop],
    ]);
  });

  describe('by the removal of its cluster', () => {
    const sent = (fields = {}) => given(upgradeOf(LAST_STATE), stoppingBy('teardown', 0, fields));
    const sessionCluster = given(upgradeOf(SESSION_CLUSTER), stoppingBy('teardown', SECOND));
    // prettier-ignore
    table([
      ['decides again if nothing has been deleted yet', sent(), forgetsStop],
      ["keeps a session cluster's jobs down while it decides again", sessionCluster, { action: 'update-record', changes: { stop: { how: 'drain', purpose: 'upgrade', generation: 2, at: NOW - SECOND } } }],
      ['decides afresh for a session cluster that is being deleted', given(sessionCluster, stoppingBy('teardown', 0, { purpose: 'delete' }), { deletedAt: NOW, record: { keepState: false } }), forgetsStop],
      ['goes on deleting while any pod remains', given(sent(), leaving, haHolds(7)), repeats],
      ['reads the HA metadata once all are gone', given(sent(), gone), fetches('ha')],
      ['records its newest checkpoint', given(sent(), gone, haHolds(7)), stoppedAt(fromHa(7))],
      ["does not delete another's Deployment of the same name", given(sent(), silent, haHolds(7), { cluster: { jobManager: 'foreign' } }), stoppedAt(fromHa(7))],
      ['keeps to a restore point that was decided beforehand', given(sent({ restore: EMPTY }), gone, haHolds(7)), stoppedAt(EMPTY)],
      ['honours a redeployment that was asked for meanwhile', given(sent(), upgradeOf(LAST_STATE, REDEPLOY), gone, haHolds(7)), stoppedAt(fromPath(NAMED_PATH), { purpose: 'redeploy' })],
      ['ends with nothing to run next for a deleted resource', given(sent({ restore: EMPTY }), gone, { deletedAt: NOW, record: { keepState: false } }), stoppedAt(EMPTY, { target: undefined })],
    ]);
  });

  table(
    [['drops an intent to drain, which only a session cluster can act on', stoppingBy('drain'), forgetsStop]],
    (situation) => continueStop(situation, situation.stored.record.stop!, undefined),
  );
});
