import type { Gate } from '../../../../src/flink/gate/gate.js';
// prettier-ignore
import {
  checkpoint, checkpoints, DAY, fromHa, fromPath, gone, haHolds, haIsEmpty, HOUR, jobIs, leaving, left,
  NO_HA, onSessionCluster, runOf, silent, statusIs, unlisted,
  untouched,
} from './situations.js';
import { fetches, runsOn, settled, stalled, stops, working } from './steps.js';
import { given, MINUTE, NOW, SECOND, table } from './table.js';

const knowsState = given(checkpoints(), haHolds(7));
const restarts = (reason: string, message: RegExp) => ({ ...stops('teardown', 'restart'), why: { reason, message } });
/** A job that has ended, or whose session cluster is gone, has nothing to be stopped. */
const startsAgain = (reason: string, message: RegExp) => ({
  action: 'stopped',
  purpose: 'restart',
  why: { reason, message },
});
const restarted = (count: number, agoMs: number) => ({ record: { restarts: { count, at: NOW - agoMs } } });

describe('a repair', () => {
  const leftCheckpoint = left(fromPath(checkpoint(7)));
  const cancelled = (agoMs = HOUR) => given(jobIs('CANCELED', agoMs), leftCheckpoint);
  const failed = given(jobIs('FAILED'), leftCheckpoint);
  const staysFailed = stalled('JobFailed');

  describe('of a job that has ended', () => {
    const restartFailed = { options: { 'job.restart.failed': true } };
    const missedState = runOf(
      {},
      { failure: { type: 'IOException', message: 'Cannot find checkpoint or savepoint file/directory' } },
    );
    const failedOnHa = given(jobIs('FAILED'), left(fromHa(7)));
    // prettier-ignore
    table([
      ['restarts one that was cancelled from outside, with its state', cancelled(0), { ...startsAgain('RestartCancelledJob', /cancelled/), restore: fromPath(checkpoint(7)) }],
      ['leaves a failed one down', failed, staysFailed],
      ['leaves it down without a look at HA if it was not started from there', jobIs('FAILED'), staysFailed],
      ['restarts it when told to', given(failed, restartFailed), startsAgain('RestartFailedJob', /failed job/)],
      ['does not restart it to look for a missing path again', given(failed, restartFailed, missedState), stalled('RestoreFailed')],
      ['does not restart a finished one', given(jobIs('FINISHED'), restartFailed), settled('Finished')],
      ['looks at the HA metadata that a failed job was to restore', failedOnHa, fetches('ha')],
      ['looks there during a back-off too, since no restart may be due', given(failedOnHa, restarted(1, 0)), fetches('ha')],
      ['restarts it from the checkpoint if that metadata is missing', given(failedOnHa, haIsEmpty), { ...startsAgain('RecoverDeployment', /without its HA metadata/), restore: fromPath(checkpoint(7)) }],
      ['leaves it down if the metadata is there', given(failedOnHa, haHolds(7)), staysFailed],
      ["does nothing while the name is another's", given(cancelled(), { cluster: { jobManager: 'foreign' } }), stalled('NameTaken')],
      ['does not hold up a session cluster that drains', given(cancelled(), onSessionCluster({ state: 'draining' })), { action: 'wait' }],
    ]);
  });

  describe('that follows others', () => {
    const waitsAnother = (againInMs: number) => ({ action: 'wait', againInMs });
    // prettier-ignore
    table([
      ['waits 5 s from the end of the job', given(cancelled(SECOND), restarted(1, MINUTE)), waitsAnother(4 * SECOND)],
      ['waits 5 s from the last restart if that is later', given(cancelled(), restarted(1, 2 * SECOND)), waitsAnother(3 * SECOND)],
      ['goes ahead then', given(cancelled(5 * SECOND), restarted(1, MINUTE)), { action: 'stopped' }],
      ['waits twice as long each time', given(cancelled(0), restarted(4, MINUTE)), waitsAnother(40 * SECOND)],
      ['waits five minutes at most', given(cancelled(0), restarted(20, MINUTE)), waitsAnother(5 * MINUTE)],
      ['is immediate again after a run that lasted', given(cancelled(0), restarted(20, HOUR)), { action: 'stopped' }],
    ]);
  });

  describe('of the JobManager of a finished job', () => {
    const removes = { action: 'delete-cluster' };
    const leavesIt = settled('Finished');
    // prettier-ignore
    table([
      ['keeps it for a day', jobIs('FINISHED', DAY - 1), leavesIt],
      ['removes it then', jobIs('FINISHED', DAY), removes],
      ['removes it at once without HA, as it would run the job again if it restarted', given(runOf(NO_HA), jobIs('FINISHED', 0)), removes],
      ['keeps a warm one without HA, which would not', given(runOf(NO_HA, { process: 'pod-1' }), jobIs('FINISHED', 0)), leavesIt],
      ['finishes a removal that has begun', given(leaving, statusIs('FINISHED', 0)), removes],
      ['does not bring it back once it is gone', given(gone, statusIs('FINISHED', DAY)), leavesIt],
    ]);
  });

  describe('of a cluster', () => {
    const recovers = restarts('RecoverDeployment', /Deployment is missing/);
    const recoveryOff = { options: { 'jm-deployment-recovery.enabled': false } };
    const standalone = given(runOf({ mode: 'standalone' }), knowsState);
    // prettier-ignore
    table([
      ['recovers a missing JobManager Deployment', given(gone, knowsState), recovers],
      ['only reports it when recovery is off', given(gone, knowsState, recoveryOff), stalled('Missing')],
      ['recovers an inherited job even so', given(gone, knowsState, recoveryOff, { record: { inherited: true } }), recovers],
      ['recovers the missing TaskManager Deployment of a standalone cluster', standalone, recovers],
      ['leaves a whole standalone cluster alone', given(standalone, { cluster: { parts: { pods: [], taskManager: { metadata: { name: 'orders-taskmanager' } } } } }), runsOn],
      ["leaves a session cluster's TaskManagers to that cluster", given(standalone, onSessionCluster()), runsOn],
      ['restarts an unhealthy job, and says what ails it', given(knowsState, { seen: { unhealthy: 'no checkpoints' } }), restarts('RestartUnhealthyJob', /unhealthy job: no checkpoints/)],
      ['starts a session job again whose cluster is gone', given(gone, knowsState, onSessionCluster()), startsAgain('Missing', /session cluster no longer has the job/)],
    ]);
  });

  describe('of a job that its JobManager does not list', () => {
    const missing = (run = {}, spec = {}) => given(runOf(spec, { process: 'pod-1', ...run }), unlisted, knowsState);
    const replaced = { cluster: { firstProcess: false } };
    const hasEnded = { action: 'update-record', changes: { run: { process: 'pod-1', vanished: true } } };
    const runsAgain = restarts('Missing', /JobManager no longer has the job/);
    const neverRan = { ranSince: undefined };
    const notFound = stalled('JobNotFound');
    const unsent = (gate?: Gate) => given(missing({ ...neverRan, unsent: true }), { seen: { gate } });
    // prettier-ignore
    table([
      ['takes it to have ended if the JobManager is the one that ran it', missing({}, NO_HA), hasEnded],
      ['takes it to have ended if a new JobManager would have recovered it', given(missing(), replaced), hasEnded],
      ["goes by its session cluster's HA for that", given(missing({}, NO_HA), replaced, onSessionCluster()), hasEnded],
      ['does not run it again after that', missing({ vanished: true }), notFound],
      ['restarts it if a JobManager without HA was replaced', given(missing({}, NO_HA), replaced, untouched), runsAgain],
      ['restarts it if the cluster is newer than the job', given(missing(), replaced, { cluster: { createdAt: NOW } }), runsAgain],
      ['restarts it if it ended on a request of the operator', missing({ stopSent: true }), runsAgain],
      ['restarts it if it never ran', missing(neverRan), runsAgain],
      ['asks a warm cluster that has yet to start it whether it holds it', unsent(), { action: 'fetch', at: 'gate' }],
      ['releases it if so', unsent({ state: 'held', operators: [] }), { action: 'release-job' }],
      ['waits for a release that is under way', unsent({ state: 'released' }), working('Starting')],
      ['does not release it on a JobManager that was replaced', given(unsent({ state: 'held', operators: [] }), replaced), runsAgain],
      ['starts it cold if Flink would not take it', unsent({ state: 'failed', error: 'no' }), runsAgain],
      ['starts it cold if its cluster has no gate, as an earlier release left it', unsent({ state: 'unsupported', why: 'none' }), runsAgain],
      ['gives a session cluster time to list a job that never ran', given(missing(neverRan), onSessionCluster()), working('Starting')],
      ["only reports an application cluster's job, which may have finished", missing({ process: undefined }), notFound],
      ['restarts that one if it ended on a request of the operator', missing({ process: undefined, stopSent: true }), runsAgain],
      ['first gives a new JobManager a minute to recover it', given(missing({ process: undefined, stopSent: true }), { cluster: { changedAt: NOW } }), working('Recovering')],
      ['does not take silence for absence', given(missing(), silent), working('Recovering')],
      ['does not restart a session job whose cluster is still going away', given(missing({ stopSent: true }), leaving, onSessionCluster()), working('WaitingForCluster')],
    ]);
  });
});
