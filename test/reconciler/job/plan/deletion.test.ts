import { aSpec } from '../../../../src/testing/situation.js';
// prettier-ignore
import {
  aJob, aSessionJob, EMPTY, FROM_SAVEPOINT, fromHa, haHolds, jobIs, noAnswer, noCluster, noJobs, notStarted,
  onSessionCluster, RUN, SESSION_CLUSTER, STATELESS, statusIs, stoppingBy, untouched,
} from './situations.js';
import { does, fetches, forgetsStop, SLOW, stalled, stoppedAt, stops, working } from './steps.js';
import { given, MINUTE, NOW, SECOND, table } from './table.js';

const DELETED = { deletedAt: NOW };
const FOR_GOOD = { ...DELETED, record: { keepState: false } };
const KEEPING_STATE = { ...DELETED, record: { keepState: true } };
const ago = (ms: number) => ({ deletedAt: NOW - ms });

const WANTS_SAVEPOINT = { options: { 'job.savepoint-on-deletion': true } };
const TAKING_SAVEPOINT = stoppingBy('savepoint', SECOND, { purpose: 'delete', generation: 1, triggerId: 'trigger' });

describe('a deleted resource', () => {
  describe('first settles whether its state outlives it', () => {
    const keeps = (keepState: boolean) => does('update-record', { changes: { keepState } });
    const STATELESS_JOB = given(DELETED, { spec: aSpec(STATELESS) });

    // prettier-ignore
    table([
      ['asks whether the CRD of a stateful job is going', DELETED, fetches('crd')],
      ['keeps the state if it may be', given(DELETED, { seen: { crdMayBeGoing: true } }), keeps(true)],
      ['discards the state in an ordinary deletion', given(DELETED, { seen: { crdMayBeGoing: false } }), keeps(false)],
      ['need not ask for a stateless job', STATELESS_JOB, keeps(false)],
      ['need not ask for a stateless job whose new spec is invalid', given(STATELESS_JOB, { desired: undefined }), keeps(false)],
      ['need not ask for a stateless job that was stopped', given(STATELESS_JOB, { hasRun: false }), keeps(false)],
      ['asks for a stateless job that has been redeployed, so that its nonce stays used', given(DELETED, { spec: aSpec({ job: { upgradeMode: 'stateless', savepointRedeployNonce: 1 } }) }), fetches('crd')],
      ['asks for a stateless job with earlier nonces', given(STATELESS_JOB, { record: { usedNonces: ['1'] } }), fetches('crd')],
      ['asks if only an edit that was not carried out says stateless', given(DELETED, { edit: aSpec(STATELESS) }), fetches('crd')],
      ['asks if there is no spec to go by', given(DELETED, { desired: undefined, stored: { reconciled: undefined } }), fetches('crd')],
      ['asks for a session cluster, whose jobs may have state', given(DELETED, { spec: aSpec({ job: null, flinkConfiguration: { 'execution.checkpointing.dir': undefined, 'execution.checkpointing.savepoint-dir': undefined } }) }), fetches('crd')],
      ['asks for a stateless job that has finished, so as not to run it again', given(STATELESS_JOB, jobIs('FINISHED')), fetches('crd')],
      ['asks for a stateless job that has failed', given(STATELESS_JOB, jobIs('FAILED')), fetches('crd')],
    ]);
  });

  describe('in an ordinary deletion', () => {
    const SAVING = given(FOR_GOOD, WANTS_SAVEPOINT);
    const TORN_DOWN = { ...stops('teardown', 'delete', { restore: EMPTY }), why: undefined };
    const WARNED = { ...TORN_DOWN, why: { reason: 'SavepointError', message: /without a savepoint.*not running/ } };

    // prettier-ignore
    table([
      ['has its cluster torn down', FOR_GOOD, TORN_DOWN],
      ['has its job cancelled on a session cluster', given(FOR_GOOD, onSessionCluster()), stops('cancel', 'delete', { restore: EMPTY })],
      ['records a finished job as stopped, with no state', given(FOR_GOOD, jobIs('FINISHED')), does('stopped', { purpose: 'delete', restore: EMPTY })],
      ['goes on with a teardown that has begun', given(FOR_GOOD, stoppingBy('teardown', SECOND, { purpose: 'delete', generation: 1, restore: EMPTY }), noCluster), stoppedAt(EMPTY)],
      ['does not wait for the savepoint of an upgrade', given(FOR_GOOD, stoppingBy('savepoint', SECOND, { generation: 1, triggerId: 'trigger' })), TORN_DOWN],
      ['takes a savepoint if that is asked for', SAVING, stops('savepoint', 'delete')],
      ['follows that savepoint', given(SAVING, TAKING_SAVEPOINT), fetches('savepoint')],
      ['follows it through a failed call to a ready JobManager', given(SAVING, TAKING_SAVEPOINT, noAnswer), working('Stopping', /report on a savepoint/)],
      ['gives it up, with a warning, once the JobManager is down', given(SAVING, TAKING_SAVEPOINT, notStarted), WARNED],
      ['takes it in place of a cancel that an upgrade had meant to send', given(SAVING, stoppingBy('cancel', SECOND, { generation: 1 })), stops('savepoint', 'delete')],
      ['waits for a restarting job to take it, and tells how to go without', given(SAVING, jobIs('RESTARTING')), stalled('SavepointError', /waits for the job to run.*savepoint-on-deletion off/, SLOW)],
      ['goes without it, with a warning, if the JobManager has no such job', given(SAVING, noJobs), WARNED],
      ['needs none of a job that has made no progress', given(SAVING, untouched), TORN_DOWN],
      ['needs none of a job that has ended', given(SAVING, jobIs('FAILED')), does('stopped', { restore: EMPTY, why: undefined })],
    ]);
  });

  describe('when its state is to be kept', () => {
    const CHECKPOINTED = given(haHolds(7), { seen: { checkpoints: { completed: 7 } } });
    const SAVEPOINT_FAILED = { record: { savepointFailure: { generation: 1, at: NOW, count: 1, cause: 'denied' } } };
    const CANCELLING = given(KEEPING_STATE, jobIs('CANCELLING'));
    const UNANSWERED = given(KEEPING_STATE, TAKING_SAVEPOINT, noAnswer);
    const UNDECIDED = stops('teardown', 'delete', { restore: undefined });

    // prettier-ignore
    table([
      ['leaves the job’s state in its HA metadata', given(KEEPING_STATE, CHECKPOINTED), UNDECIDED],
      ['takes a savepoint if that is asked for', given(KEEPING_STATE, WANTS_SAVEPOINT), stops('savepoint', 'delete')],
      ['does not try a failed savepoint again', given(KEEPING_STATE, WANTS_SAVEPOINT, SAVEPOINT_FAILED, CHECKPOINTED), UNDECIDED],
      ['goes on with a stop that works, however late', given(KEEPING_STATE, ago(MINUTE), TAKING_SAVEPOINT), fetches('savepoint')],
      ['waits for a savepoint that Flink is taking, however long', given(KEEPING_STATE, ago(MINUTE), TAKING_SAVEPOINT, { seen: { savepoint: { state: 'pending' } } }), working('Stopping', /with a savepoint/, 100)],
      ['waits for anything else at the usual pace', CANCELLING, working('WaitingForJob', /cancelling/, SLOW)],
      ['waits no longer than 20 s in all', given(CANCELLING, ago(19 * SECOND)), working('WaitingForJob', /cancelling/, SECOND)],
      ['then reads the HA metadata', given(CANCELLING, ago(20 * SECOND)), fetches('ha')],
      ['and tears the cluster down, to choose the restore point afterwards', given(CANCELLING, ago(20 * SECOND), haHolds(7)), UNDECIDED],
      ['records the doubt if a savepoint got no answer by then', given(UNANSWERED, ago(20 * SECOND), haHolds(7), { seen: { inStorage: {} } }), stops('teardown', 'delete', { restore: { from: 'unknown', why: /during a stop with a savepoint/ } })],
      ['keeps a job ended that finished before its cancel arrived', given(KEEPING_STATE, jobIs('FINISHED'), stoppingBy('cancel', SECOND, { purpose: 'delete' })), forgetsStop],
      ['does not cancel a session job again that is being cancelled', given(CANCELLING, onSessionCluster(), stoppingBy('cancel', SECOND, { purpose: 'delete' }), ago(MINUTE)), working('Stopping', /Cancelling/)],
      ['has no such doubt after a cancel', given(CANCELLING, stoppingBy('cancel', SECOND, { purpose: 'delete', generation: 1 }), ago(20 * SECOND), haHolds(7)), UNDECIDED],
      ['leaves a finished job recorded as finished', given(KEEPING_STATE, statusIs('FINISHED'), noCluster, haHolds(7)), does('finalize', { keep: true })],
      ['removes the cluster of such a job first', given(KEEPING_STATE, jobIs('FINISHED')), does('delete-cluster')],
    ]);
  });

  describe('once no job runs', () => {
    const STOPPED = given(FOR_GOOD, { hasRun: false });

    // prettier-ignore
    table([
      ['has what remains of its cluster removed', given(STOPPED, { cluster: { remains: true } }), does('delete-cluster')],
      ['reads the HA metadata that its run had', STOPPED, fetches('ha', { settings: RUN.setup.ha })],
      ['has no HA to read if it never ran', given(STOPPED, { record: { run: undefined } }), fetches('ha', { settings: { type: 'none' } })],
      ['then goes, with its state', given(STOPPED, haHolds(7)), does('finalize', { keep: false })],
      ['leaves someone else’s Deployment of its name alone', given(STOPPED, { cluster: { jobManager: 'foreign', remains: true } }), does('finalize')],
      ['leaves its session cluster alone', given(STOPPED, onSessionCluster(), { cluster: { jobManager: 'present', remains: true } }), does('finalize')],
      ['records the restore point that is to be kept', given(STOPPED, KEEPING_STATE, haHolds(7)), stoppedAt(fromHa(7))],
      ['reads what that takes first', given(STOPPED, KEEPING_STATE, onSessionCluster()), fetches('ha')],
      ['goes once that restore point is final', given(STOPPED, KEEPING_STATE, haHolds(7), { record: { final: true, restore: FROM_SAVEPOINT } }), does('finalize', { keep: true })],
      ['has none to record if it never started', given(STOPPED, KEEPING_STATE, haHolds(7), { record: { fresh: true } }), does('finalize', { keep: true })],
    ]);
  });

  describe('that is a session cluster', () => {
    const WITH_JOB = { spec: aSpec(SESSION_CLUSTER), seen: { sessionJobs: [aSessionJob('a')], jobs: [aJob('a-id')] } };
    const KEEPING = given(KEEPING_STATE, WITH_JOB);
    const drainingFor = (ms: number) => stoppingBy('drain', ms, { purpose: 'delete', generation: 1 });
    const UPGRADING = stoppingBy('drain', SECOND, { generation: 1 });
    const AWAITS_JOB = working('WaitingForJobs', /stop with their state: a$/);
    const KEEPS_HA = stops('teardown', 'delete', { restore: { from: 'ha' } });

    // prettier-ignore
    table([
      ['waits for its FlinkSessionJobs to be deleted', given(FOR_GOOD, WITH_JOB), stalled('CleanupFailed', /to be deleted: a/)],
      ['calls off an upgrade meanwhile, so that they run again', given(FOR_GOOD, WITH_JOB, UPGRADING), does('update-record', { changes: { stop: undefined } })],
      ['does not call it off before it has looked at them', given(FOR_GOOD, { spec: aSpec(SESSION_CLUSTER) }, UPGRADING), fetches('session-jobs')],
      ['goes on with a teardown that has begun', given(FOR_GOOD, WITH_JOB, stoppingBy('teardown', SECOND, { purpose: 'delete', generation: 1 }), { cluster: { jobManager: 'leaving' } }), does('repeat-stop')],
      ['does not wait for a JobManager whose jobs may be given up', given(FOR_GOOD, WITH_JOB, noAnswer, { options: { 'session.deletion.block-on-session-jobs': false } }), stops('drain', 'delete')],
      ['asks its jobs to stop if their state is to be kept', KEEPING, stops('drain', 'delete')],
      ['asks them however late it is', given(KEEPING, ago(10 * MINUTE)), stops('drain', 'delete')],
      ['waits for a JobManager that does not list them', given(KEEPING, notStarted), working('WaitingForJobs', /to list its jobs/, SLOW)],
      ['waits for it no longer than 20 s', given(KEEPING, notStarted, ago(19 * SECOND)), working('WaitingForJobs', /to list its jobs/, SECOND)],
      ['then goes, and keeps its HA metadata', given(KEEPING, notStarted, ago(20 * SECOND)), KEEPS_HA],
      ['does not wait for a JobManager that has gone', given(KEEPING, noCluster), KEEPS_HA],
      ['gives its jobs two minutes from when they were asked', given(KEEPING, ago(10 * MINUTE), drainingFor(2 * MINUTE - 1), { seen: { sessionJobs: [aSessionJob('a'), aSessionJob('lost')] } }), AWAITS_JOB],
      ['gives them two minutes from the deletion if they were asked before', given(KEEPING, ago(MINUTE), drainingFor(10 * MINUTE)), AWAITS_JOB],
      ['goes after those two minutes, and keeps its HA metadata', given(KEEPING, ago(2 * MINUTE), drainingFor(2 * MINUTE)), KEEPS_HA],
      ['keeps no HA metadata if by then every job has ended', given(KEEPING, ago(2 * MINUTE), drainingFor(2 * MINUTE), { seen: { jobs: [] } }), stops('teardown', 'delete', { restore: EMPTY })],
    ]);
  });
});
