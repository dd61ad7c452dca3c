import type { RestorePoint } from '../../../../src/api/record.js';
import type { Trouble } from '../../../../src/service/cluster-view.js';
import { aSpec, type SituationChanges } from '../../../../src/testing/situation.js';
// prettier-ignore
import {
  DAY, EMPTY, FROM_SAVEPOINT, HOUR, jobIs, NEW_IMAGE, noAnswer, noCluster, noJobs, notStarted, onSessionCluster, RUN,
  SAVEPOINT, SESSION_CLUSTER, statusIs, summary,
} from './situations.js';
import { ready, ROUTINE, settled, SLOW, stalled, working } from './steps.js';
import { given, MINUTE, NOW, SECOND, table } from './table.js';

const READINESS_TIMEOUT = 5 * MINUTE;

/** A spec that was deployed this long ago, and has not been seen to work. */
const deployedAgo = (ms: number): SituationChanges => ({ stored: { since: NOW - ms, isStable: false } });
const runningFor = (ms: number) =>
  given(deployedAgo(ms), jobIs('RUNNING', ms), { stored: { stable: summary(NEW_IMAGE) } });
const NEVER_RAN = { record: { run: { ...RUN, ranSince: undefined } } };
const NO_RUN = { record: { run: undefined } };

describe('what is said of a run that needs nothing done', () => {
  describe('while it runs', () => {
    // prettier-ignore
    table([
      ['a running job is ready', {}, ready('Running', /^The job is running/, ROUTINE)],
      ['a session cluster that lists its jobs is ready', { spec: aSpec(SESSION_CLUSTER) }, ready('Running', /session cluster is running/, ROUTINE)],
      ['a job on a session cluster is ready', onSessionCluster(), ready('Running', /job is running/, ROUTINE)],
      ['a job is ready though the record has no run', NO_RUN, ready('Running', /running/)],
      ['a session cluster that does not answer is not ready', given({ spec: aSpec(SESSION_CLUSTER) }, noAnswer), working('Recovering', /Waiting for the JobManager: connection refused/)],
      ['a new spec that may yet be rolled back is watched closely, and is not ready', runningFor(SECOND), working('WaitingForCheckpoint', /yet to complete a checkpoint/, 250)],
      ['it is ready after ten seconds with no failure, and is asked less often', runningFor(10 * SECOND), { verdict: { state: 'ready' }, againInMs: 2500 }],
      ['it is not, if its user demands the checkpoint', given(runningFor(HOUR), { options: { 'deployment.readiness.require-checkpoint': true } }), working('WaitingForCheckpoint', /yet to complete/, SLOW)],
      ['nor if it has failed once', given(runningFor(HOUR), { seen: { failures: { count: 1, at: NOW - HOUR, cause: 'bad record' } } }), working('Recovering', /has failed since it was started: bad record/)],
      ['a session cluster that is not stable has no job to time its next look by', { spec: aSpec(SESSION_CLUSTER), stored: { isStable: false, job: {} } }, { againInMs: SLOW }],
      ['a first spec is ready at once', given(runningFor(0), { stored: { stable: undefined } }), { verdict: { state: 'ready' }, againInMs: 250 }],
      ['a job that was rolled back is stalled, although it runs', { stored: { phase: 'ROLLED_BACK' }, record: { specFailure: 'bad record' } }, stalled('RolledBack', /last stable spec runs.*: bad record$/, ROUTINE)],
      ['a job that keeps restarting is stalled with the cause, also while it runs', { seen: { restartLoop: 'OutOfMemoryError' } }, stalled('RestartLoop', /keeps restarting: OutOfMemoryError/, SLOW)],
    ]);
  });

  describe('the time of the next look', () => {
    // prettier-ignore
    table([
      ['is no later than the readiness timeout', deployedAgo(READINESS_TIMEOUT - 300), { againInMs: 300 }],
      ['is the usual one once that timeout is reached', deployedAgo(READINESS_TIMEOUT), { againInMs: SLOW }],
      ['takes no account of that timeout for a stable spec', given(deployedAgo(READINESS_TIMEOUT - 300), { stored: { isStable: true } }), { againInMs: ROUTINE }],
      ['is no later than the removal of an ended job’s JobManager', jobIs('FINISHED', DAY - 5 * SECOND), { againInMs: 5 * SECOND }],
      ['is the routine one once that removal is due', given(statusIs('FINISHED', DAY), noCluster), { againInMs: ROUTINE }],
      ['counts from now for an end of unknown time', { stored: { job: { state: 'FINISHED' } }, options: { 'jm-deployment.shutdown-ttl': 5 * SECOND } }, { againInMs: 5 * SECOND }],
    ]);
  });

  describe('once it has ended', () => {
    const failedWith = (message: string, restore: RestorePoint = FROM_SAVEPOINT) =>
      given(jobIs('FAILED'), {
        record: { restore, run: { ...RUN, failure: { type: 'java.io.IOException', message } } },
      });
    const restarted = (count: number) => given(jobIs('FAILED'), { record: { restarts: { count, at: NOW - MINUTE } } });
    const MISSING = "Cannot find checkpoint or savepoint file/directory 's3://lake/cp/chk-7'.";
    const from = (path: string) => ({ record: { origin: { path } } });

    // prettier-ignore
    table([
      ['a finished job is settled', jobIs('FINISHED'), settled('Finished', /has finished/, ROUTINE)],
      ['a failed job is stalled with its own exception', failedWith('Disk full'), { verdict: { state: 'stalled', reason: 'JobFailed', message: 'Disk full', errorType: 'java.io.IOException' }, againInMs: ROUTINE }],
      ['a failure of unknown cause is a failed deployment', given(jobIs('FAILED'), { record: { restore: FROM_SAVEPOINT } }), stalled('JobFailed', /The job failed/, ROUTINE, 'DeploymentFailed')],
      ['so is one with no recorded run', given(jobIs('FAILED'), NO_RUN, { record: { restore: FROM_SAVEPOINT } }), stalled('JobFailed', /The job failed/)],
      ['two restarts in a row are not yet a loop', restarted(2), stalled('JobFailed', /failed/)],
      ['three restarts in a row are a loop', restarted(3), stalled('RestartLoop', /failed/)],
      ['a job that missed its savepoint needs a manual restore', failedWith(MISSING), { verdict: { state: 'stalled', reason: 'RestoreFailed', message: /chk-7'\. Manual restore required/, errorType: 'java.io.IOException' } }],
      ['so does one that missed the metadata file', failedWith("Cannot find meta data file '_metadata' in s3://a.b/c"), stalled('RestoreFailed', /in s3:\/\/a\.b\/c\. Manual restore/)],
      ['the advice names the savepoint that its state descends from', given(failedWith(MISSING), from(SAVEPOINT)), stalled('RestoreFailed', /chk-7'; before any checkpoint, its state was s3:\/\/lake\/sp\/savepoint-012345-abcdef\./)],
      ['the advice leaves that savepoint out if it is the missing one', given(failedWith(MISSING), from('s3://lake/cp/chk-7')), stalled('RestoreFailed', /chk-7'\. Manual restore/)],
      ['a job that was given no path has not missed its state', failedWith(MISSING, EMPTY), stalled('JobFailed', /Cannot find/)],
    ]);
  });

  describe('when something is missing', () => {
    const FOREIGN = {
      jobManager: 'foreign',
      parts: { jobManager: { metadata: { name: 'orders' } }, pods: [] },
    } as const;
    const lostFor = (ms: number) => given(statusIs('RECONCILING', ms), noJobs);

    // prettier-ignore
    table([
      ['a Deployment of someone else’s is named', { cluster: FOREIGN }, stalled('NameTaken', /^Deployment orders already exists.*remove or rename/, ROUTINE)],
      ['a missing Deployment is stalled if recovery is off', given(noCluster, { options: { 'jm-deployment-recovery.enabled': false } }), stalled('Missing', /Deployment is missing/, ROUTINE, 'MissingJobManager')],
      ['a job that has vanished needs a restartNonce', { record: { run: { ...RUN, vanished: true } } }, stalled('JobNotFound', /^Job Not Found.*change spec.restartNonce/, ROUTINE)],
      ['a job is not found once its draining session cluster has gone', given(onSessionCluster({ state: 'draining' }), noCluster), stalled('JobNotFound', /no longer lists it/, ROUTINE)],
      ['a JobManager gets a minute to recover its job', lostFor(MINUTE), working('Recovering', /Waiting for the JobManager to start the job/, 250)],
      ['after that minute the job is not found', lostFor(MINUTE + 1), stalled('JobNotFound', /no longer lists it/, 250)],
      ['a change among the pods begins that minute afresh', given(lostFor(10 * MINUTE), { cluster: { changedAt: NOW - SECOND } }), working('Recovering', /start the job/)],
      ['a job that has never run is not lost, only starting', given(lostFor(2 * MINUTE), NEVER_RAN), working('Starting', /start the job/)],
      ['but a later JobManager that never lists it may have found it ended', given(lostFor(2 * MINUTE), NEVER_RAN, { cluster: { firstProcess: false } }), stalled('JobNotFound', /no longer lists it/)],
      ['so may one that no longer lists a job which was waiting for slots', given(lostFor(2 * MINUTE), NEVER_RAN, { stored: { job: { state: 'RECONCILING', startTime: String(NOW - 3 * MINUTE) } } }), stalled('JobNotFound', /no longer lists it/)],
      ['a job with no recorded run is starting', given(lostFor(2 * MINUTE), NO_RUN), working('Starting', /start the job/)],
      ['a job whose JobManager does not answer is not lost', given(statusIs('RECONCILING'), noAnswer), working('Recovering', /Waiting for the JobManager: connection refused/, SLOW)],
      ['a session job waits for a cluster that does not answer', given(onSessionCluster(), statusIs('RECONCILING'), noAnswer), working('WaitingForCluster', /shared: connection refused/)],
      ['a session job that Flink lists speaks for itself, whatever its cluster’s status', given(onSessionCluster({ state: 'down' }), jobIs('RESTARTING')), working('Recovering', /The job is RESTARTING/)],
    ]);
  });

  describe('while it comes up', () => {
    const starting = (ms: number) => given(deployedAgo(ms), NEVER_RAN, jobIs('CREATED'));
    const troubled = (reason: Trouble['reason'], ms: number) =>
      given(starting(ms), notStarted, { cluster: { trouble: { reason, message: 'what Kubernetes says' } } });

    // prettier-ignore
    table([
      ['a job is starting until the readiness timeout', starting(READINESS_TIMEOUT - 1), working('Starting', /^The job is CREATED/)],
      ['from then on it is stalled', starting(READINESS_TIMEOUT), stalled('NotReadyInTime', /readiness timeout\. The job is CREATED/, 800)],
      ['a spec that has been stable has no such timeout', jobIs('RESTARTING'), working('Recovering', /The job is RESTARTING/, SLOW)],
      ['nor has the spec that a rollback brought back', given(starting(READINESS_TIMEOUT), { stored: { phase: 'ROLLED_BACK' } }), working('Starting', /CREATED/)],
      ['a pod that cannot start stalls it at once, with Kubernetes’ reason', troubled('ImagePullBackOff', SECOND), stalled('ImagePullBackOff', /what Kubernetes says/, SLOW, 'DeploymentFailed')],
      ['a pod may wait for a node until the readiness timeout', troubled('Unschedulable', SECOND), working('Unschedulable', /what Kubernetes says/, SLOW)],
      ['a pod with no node by then stalls it', troubled('Unschedulable', READINESS_TIMEOUT), stalled('Unschedulable', /what Kubernetes says/, SLOW, 'DeploymentFailed')],
    ]);
  });
});
