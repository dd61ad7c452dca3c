import { expect } from 'chai';
import type { OperatorRecord } from '../../../../src/api/record.js';
import { GENERATION_ANNOTATION } from '../../../../src/flink/names.js';
import type { JobOverview } from '../../../../src/flink/rest/rest.js';
import type { Launched, Trace } from '../../../../src/reconciler/job/observe/traces.js';
import { plan } from '../../../../src/reconciler/job/plan/plan.js';
import type { ClusterView } from '../../../../src/service/cluster-view.js';
import { aSituation, aSpec, summaryOf, type SituationChanges } from '../../../../src/testing/situation.js';
// prettier-ignore
import {
  aJob, aSessionJob, CLUSTER_UP, FROM_SAVEPOINT, listedAs, noAnswer, noCluster, noJobs, onSessionCluster, RUN,
  SAVEPOINT, SESSION_CLUSTER, SINCE, STATELESS, SUSPENDED,
} from './situations.js';
import { does, failsUpgrade, fetches, ROUTINE, SLOW, stalled, working } from './steps.js';
import { given, JOB_ID, MINUTE, NOW, SECOND, table } from './table.js';

/** A resource with no status, and no sign of a past. */
const NEW: SituationChanges = {
  hasRun: false,
  record: { unverified: 'new', fresh: true, fence: 0, run: undefined },
  stored: { job: {}, since: 0, reconciled: undefined, stable: undefined, deployed: undefined },
  seen: { saved: 'none', traces: [] },
};
/** It has no status either, but came with the operator's finalizer. */
const LOST = given(NEW, { record: { unverified: 'lost' } });
/** Its status, which may be from a backup, says that `JOB_ID` runs. That job is not in sight. */
const OUTDATED = given(noJobs, { record: { unverified: 'lost' }, seen: { saved: 'none', traces: [] } });

const DELETED = { deletedAt: NOW };
const NO_RECORDS = { options: { 'job.restore-record.enabled': false } };
const NO_DIRECTORIES = {
  spec: aSpec({
    job: { upgradeMode: undefined },
    flinkConfiguration: {
      ...{ 'execution.checkpointing.dir': undefined, 'execution.checkpointing.savepoint-dir': undefined },
      ...{ 'high-availability.type': undefined, 'high-availability.storageDir': undefined },
    },
  }),
};

const AS_RECORDED = does('adopt', { model: { name: 'orders' }, found: undefined, place: undefined });
const UNKNOWN_START = { from: 'unknown', why: /started from was lost with its status/ };
const adopts = (found: object, id?: string) => does('adopt', { found, ...(id && { place: { id } }) });

describe('a resource whose record is not yet trusted', () => {
  describe('and its restore record', () => {
    const saved = (fields: Partial<OperatorRecord>): SituationChanges => {
      const record = { version: 1, fence: 1, restore: FROM_SAVEPOINT, jobId: JOB_ID, reconciledAt: SINCE } as const;
      return { uid: 'mine', seen: { saved: { version: 2, hasRun: true, record: { ...record, ...fields } } } };
    };
    const LOADS = does('load-record', { model: { name: 'orders' }, saved: { record: { restore: FROM_SAVEPOINT } } });

    // prettier-ignore
    table([
      ['reads the restore record first', given(NEW, { seen: { saved: undefined } }), fetches('restore-record')],
      ['takes it in place of a status that knows of no run', given(NEW, saved({ fence: 0, reconciledAt: undefined })), LOADS],
      ['does not take one that knows of no run either', given(NEW, saved({ fence: 0, reconciledAt: undefined, fresh: true })), AS_RECORDED],
      ['takes one that was written later, whatever its fence', given(OUTDATED, saved({ fence: 0, reconciledAt: SINCE + 1 })), LOADS],
      ['takes one of the same time with a higher fence', given(OUTDATED, saved({ fence: 2 })), LOADS],
      ['keeps a status that is as new as it', given(OUTDATED, saved({})), AS_RECORDED],
      ['keeps a status that another operator has moved on', given(OUTDATED, saved({ fence: 2, reconciledAt: SINCE - 1 })), AS_RECORDED],
      ['declines an earlier resource’s if told to start as new', given(NEW, NO_RECORDS, saved({ uid: 'earlier' })), AS_RECORDED],
      ['takes its own all the same', given(NEW, NO_RECORDS, saved({ uid: 'mine' })), LOADS],
    ]);
  });

  describe('and whose spec is invalid', () => {
    const INVALID = { desired: undefined, invalid: summaryOf(aSpec({ image: 'invalid' })) };

    // prettier-ignore
    table([
      ['waits for a valid one', given(NEW, INVALID), working('Pending', /valid spec/, ROUTINE)],
      ['can be deleted all the same', given(NEW, INVALID, DELETED), does('adopt', { model: { spec: { image: 'invalid' } } })],
      ['goes by the recorded spec if there is one', given(OUTDATED, INVALID), does('adopt', { model: { spec: { image: 'flink:1.20' } } })],
    ]);

    it('cannot be planned with no spec at all', () => {
      expect(() => plan(aSituation(given(NEW, { desired: undefined })))).to.throw('no spec');
    });
  });

  describe('and that has left no run to find', () => {
    const UNREADABLE = given(NEW, { seen: { saved: 'unreadable' } });

    // prettier-ignore
    table([
      ['is new if nothing says otherwise', NEW, AS_RECORDED],
      ['has unknown state if it came with the finalizer', given(LOST, { stored: { job: { jobId: 'old' } } }), adopts({ jobId: 'old', restore: { from: 'unknown', why: /it is not new, since it came with the operator's finalizer/ }, run: { setup: RUN.setup } })],
      ['is new if its restore record says that it never started', given(LOST, { seen: { saved: 'never-started' } }), AS_RECORDED],
      ['is new if told so', given(LOST, NO_RECORDS), AS_RECORDED],
      ['has no state to miss if it is stateless', given(LOST, { spec: aSpec(STATELESS) }), AS_RECORDED],
      ['is not held up in its deletion', given(LOST, DELETED), AS_RECORDED],
      ['stays down if it is stateless only for want of directories', given(LOST, NO_DIRECTORIES), failsUpgrade('RestoreFailed', /stays down.*finalizer.*put its directories back.*upgradeMode to stateless.*restore-record.enabled to false/, ROUTINE)],
      ['is simply suspended for as long as it need not start', given(LOST, { spec: aSpec({ job: { upgradeMode: undefined, state: 'suspended' }, flinkConfiguration: { 'execution.checkpointing.dir': undefined, 'execution.checkpointing.savepoint-dir': undefined } }) }), { action: 'wait', verdict: { reason: 'Suspended' } }],
      ['stays down while its restore record cannot be read', UNREADABLE, stalled('RestoreFailed', /ConfigMap orders-restore-record .*cannot be read\. Repair it.*kubernetes.operator.job.restore-record.enabled to false/, SLOW)],
      ['names the restore record of a session job', given(UNREADABLE, onSessionCluster(), noJobs), stalled('RestoreFailed', /ConfigMap orders\.job-restore-record /)],
      ['has no state to miss as a stateless session job', given(LOST, onSessionCluster(), noJobs, { spec: aSpec(STATELESS) }), AS_RECORDED],
      ['is new as a session job if told so', given(LOST, onSessionCluster(), noJobs, NO_RECORDS), AS_RECORDED],
    ]);
  });

  describe('on a cluster of its own', () => {
    const [OWN, WARM_A, WARM_B] = ['orders', 'orders-a', 'orders-b'];
    const setup = { ...RUN.setup, checkpointDir: 's3://lake/as-launched' };
    const launch = (fields: Partial<Launched> = {}) => ({
      launched: { setup, isSession: false, isCurrent: true, restore: FROM_SAVEPOINT, ...fields },
    });
    /** A cluster that is up, and that the record does not know. */
    const trace = (id: string, fields: Partial<Trace> = {}, cluster: Partial<ClusterView> = {}): Trace => ({
      ...{ id, isRecorded: false, haJobs: [], ...fields },
      cluster: { ...CLUSTER_UP, ...cluster },
    });
    const running = (id: string, ...jobs: JobOverview[]) => trace(id, { jobs });
    const finding = (...traces: Trace[]): SituationChanges => ({ seen: { traces } });
    const at = (startTime: number) => ({ startTime });

    describe('with a job', () => {
      const ENDED_HERE = running(OWN, aJob('old', 'FINISHED'));
      const RESTARTED = trace(WARM_A, { jobs: [] }, { firstProcess: false });
      const BY_APACHE: SituationChanges = {
        stored: { unconfirmedGeneration: 2 },
        cluster: {
          parts: { pods: [], jobManager: { metadata: { name: OWN, annotations: { [GENERATION_ANNOTATION]: '2' } } } },
        },
      };
      const inPlace = (id: string) => does('adopt', { found: undefined, place: { id } });
      const createdAt = (time: number) => finding(trace(OWN, launch({ jobId: 'x' }), { createdAt: time }));

      // prettier-ignore
      table([
        ['looks under each id that its cluster can have had', given(NEW, { seen: { traces: undefined } }), fetches('traces', { model: { name: OWN } })],
        ['adopts a running job with what it was launched with', given(NEW, finding(trace(OWN, { jobs: [aJob('x')], ...launch() }, { mode: 'standalone' }))), adopts({ jobId: 'x', job: { id: 'x' }, restore: FROM_SAVEPOINT, run: { setup, outdated: undefined }, isRunning: true, isUncompared: false, isSessionCluster: false, mode: 'standalone' }, OWN)],
        ['marks it for an upgrade if the spec differs', given(NEW, finding(trace(OWN, { jobs: [aJob('x')], ...launch({ isCurrent: false }) }))), adopts({ run: { outdated: true } })],
        ['assumes nothing of a launch that cannot be read', given(NEW, finding(running(OWN, aJob('x')))), adopts({ restore: UNKNOWN_START, run: { setup: RUN.setup, outdated: true } })],
        ['cannot tell what a warm cluster’s job was started with', given(NEW, finding(trace(WARM_A, { jobs: [aJob('x')], ...launch({ isSession: true }) }))), adopts({ jobId: 'x', restore: UNKNOWN_START, isUncompared: true, isSessionCluster: false }, WARM_A)],
        ['adopts a session cluster, and none of its jobs', given(NEW, { spec: aSpec(SESSION_CLUSTER) }, finding(trace(OWN, { jobs: [aJob('x')], haJobs: ['x'], ...launch({ isSession: true }) }))), adopts({ job: undefined, jobId: undefined, isSessionCluster: true, isRunning: true }, OWN)],
        ['knows the job of a silent cluster from its launch', given(NEW, finding(trace(OWN, { haJobs: ['y'], ...launch({ jobId: 'x' }) }))), adopts({ jobId: 'x', job: undefined, isRunning: true }, OWN)],
        ['or else from its HA metadata', given(NEW, finding(trace(WARM_A, { haJobs: ['y'] }))), adopts({ jobId: 'y', isRunning: true }, WARM_A)],
        ['prefers a cluster’s running job to a newer one that has ended', given(NEW, finding(running(WARM_A, aJob('a', 'FAILED', at(NOW)), aJob('b'), aJob('c', 'FAILED', at(NOW))))), adopts({ jobId: 'b' })],
        ['prefers the newest of its ended jobs', given(NEW, finding(running(WARM_A, aJob('a', 'FAILED', at(1)), aJob('b', 'FAILED', at(3)), aJob('c', 'FAILED', at(2))))), adopts({ jobId: 'b' })],
        ['prefers the cluster whose job runs', given(NEW, finding(running(OWN, aJob('old', 'FINISHED', at(NOW))), running(WARM_A, aJob('x')), trace(WARM_B, { haJobs: ['y'] }))), adopts({ jobId: 'x' }, WARM_A)],
        ['prefers a job that may run to one that has ended', given(NEW, finding(ENDED_HERE, trace(WARM_A, { haJobs: ['y'] }))), adopts({ jobId: 'y' }, WARM_A)],
        ['prefers the cluster whose ended job is the newest', given(NEW, finding(ENDED_HERE, running(WARM_A, aJob('x', 'FINISHED', at(NOW))), running(WARM_B, aJob('y', 'FINISHED', at(1))))), adopts({ jobId: 'x' }, WARM_A)],
        ['trusts an ended job beside a spare that has never had one', given(NEW, finding(trace(OWN, { jobs: [aJob('old', 'FINISHED')] }, { firstProcess: false }), running(WARM_A))), adopts({ jobId: 'old' }, OWN)],
        ['doubts it beside a cluster that may have forgotten its successor', given(NEW, finding(ENDED_HERE, RESTARTED)), adopts({ jobId: undefined, restore: { from: 'unknown', why: /gone on to run on cluster orders-a/ }, run: { setup: RUN.setup } }, OWN)],
        ['does not doubt a running job beside such a cluster', given(NEW, finding(running(OWN, aJob('x')), RESTARTED)), adopts({ jobId: 'x' }, OWN)],
        ['adopts a job that began with its status or later', given(OUTDATED, finding(running(WARM_A, aJob('x')))), adopts({ jobId: 'x' }, WARM_A)],
        ['does not adopt one that began before', given(OUTDATED, finding(running(WARM_A, aJob('x', 'RUNNING', at(SINCE - 1))))), AS_RECORDED],
        ['adopts one of any age if its status knows of no run', given(NEW, { stored: { since: NOW } }, finding(running(OWN, aJob('x')))), adopts({ jobId: 'x' })],
        ['allows for a Deployment’s time being cut to the second', given(OUTDATED, createdAt(SINCE - SECOND)), adopts({ jobId: 'x' })],
        ['allows no more than that second', given(OUTDATED, createdAt(SINCE - SECOND - 1)), AS_RECORDED],
        ['only notes where the recorded job is', given(OUTDATED, finding(running(WARM_A, aJob(JOB_ID)))), inPlace(WARM_A)],
        ['does the same for a stopped job that has ended there', given(OUTDATED, { hasRun: false }, finding(running(WARM_A, aJob(JOB_ID, 'FINISHED')))), inPlace(WARM_A)],
        ['adopts a job anew that runs though it is recorded as stopped', given(OUTDATED, { hasRun: false }, listedAs('RUNNING'), finding(running(OWN, aJob(JOB_ID)))), adopts({ jobId: JOB_ID, isRunning: true }, OWN)],
        ['only notes a cluster that the Apache operator had just submitted', given(OUTDATED, BY_APACHE, finding(running(OWN, aJob('x')))), inPlace(OWN)],
        ['keeps to a job that runs as recorded', given(OUTDATED, listedAs('RUNNING'), finding(running(WARM_A, aJob('x', 'FINISHED', at(NOW))))), AS_RECORDED],
        ['follows on from a recorded job that has ended', given(OUTDATED, listedAs('FINISHED'), finding(running(WARM_A, aJob('x')))), adopts({ jobId: 'x' }, WARM_A)],
        ['has nothing to adopt on the recorded cluster', given(OUTDATED, finding(trace(OWN, { isRecorded: true, jobs: [aJob('x')] }))), AS_RECORDED],
        ['has nothing to adopt on an idle cluster', given(OUTDATED, finding(running(WARM_A))), AS_RECORDED],
        ['never adopts someone else’s cluster, or its HA metadata', given(NEW, finding(trace(OWN, { jobs: [aJob('x')], haJobs: ['x'] }, { jobManager: 'foreign' }))), AS_RECORDED],
      ]);
    });

    describe('where it cannot tell which job is its own', () => {
      const TWO = finding(running(OWN, aJob('x')), running(WARM_A, aJob('y')));
      const silentFor = (ms: number) => trace(WARM_A, {}, { changedAt: NOW - ms });

      // prettier-ignore
      table([
        ['touches neither of two running jobs', given(NEW, TWO), stalled('JobUnknown', /Nothing is started or stopped.*both orders and orders-a\. Delete the Deployment/, SLOW)],
        ['counts the recorded job as one of them', given(OUTDATED, listedAs('RUNNING'), finding(running(WARM_A, aJob('y')))), stalled('JobUnknown', /both orders-a and orders\./)],
        ['names the warm cluster that the recorded job is on', given(OUTDATED, listedAs('RUNNING'), { record: { cluster: WARM_B } }, finding(running(WARM_A, aJob('y')))), stalled('JobUnknown', /both orders-a and orders-b\./)],
        ['does not count one cluster twice', given(OUTDATED, listedAs('RUNNING'), finding(running(OWN, aJob(JOB_ID)))), AS_RECORDED],
        ['can be deleted all the same', given(NEW, TWO, DELETED), does('adopt')],
        ['waits for a cluster that has started and does not answer', given(NEW, finding(silentFor(2 * MINUTE - 1))), working('JobUnknown', /Waiting, because cluster orders-a may be running the job/, SECOND)],
        ['is stalled after two minutes of that', given(NEW, finding(silentFor(2 * MINUTE))), stalled('JobUnknown', /orders-a may be running the job.*Let the operator reach it/, SLOW)],
        ['does not wait for it if the job runs elsewhere', given(NEW, finding(silentFor(SECOND), running(OWN, aJob('x')))), adopts({ jobId: 'x' }, OWN)],
        ['does not wait for one that has never started', given(NEW, finding(trace(WARM_A, {}, { started: false, neverStarted: true }))), AS_RECORDED],
      ]);
    });

    describe('with only remains', () => {
      const inHa = (id: string, ...haJobs: string[]) => trace(id, { haJobs }, { jobManager: 'absent', remains: false });
      const leaving = (fields: Partial<Trace> = {}) => trace(OWN, fields, { jobManager: 'leaving' });
      const IMPLIED_HA = { spec: aSpec({ flinkConfiguration: { 'high-availability.type': undefined } }) };
      const spare = { id: WARM_B, generation: 1, ha: RUN.setup.ha, at: NOW };
      const doubts = (ids: string) =>
        adopts({
          jobId: undefined,
          restore: { from: 'unknown', why: new RegExp(`may be the newest: ${ids}$`) },
          run: { setup: RUN.setup },
        });

      // prettier-ignore
      table([
        ['is new if no id has any', given(NEW, finding(inHa(OWN), inHa(WARM_A))), AS_RECORDED],
        ['resumes the job in its HA metadata', given(NEW, finding(inHa(OWN), inHa(WARM_A, 'x'))), adopts({ jobId: 'x', restore: UNKNOWN_START, isRunning: undefined, run: { setup: RUN.setup } }, WARM_A)],
        ['takes that metadata as proof of state, though the directories have gone', given(NEW, NO_DIRECTORIES, finding(inHa(OWN, 'x'))), adopts({ run: { setup: { durable: true } } })],
        ['takes it for the HA that its spec implies', given(NEW, IMPLIED_HA, finding(inHa(OWN, 'x'))), adopts({ run: { setup: { impliedHa: true } } })],
        ['prefers the setup that the metadata’s cluster was launched with', given(NEW, finding(leaving(), trace(WARM_A, { haJobs: ['x'], ...launch() }, { jobManager: 'leaving' }))), adopts({ jobId: 'x', run: { setup } }, WARM_A)],
        ['goes on from the job of a cluster that is being deleted', given(NEW, finding(leaving(launch({ jobId: 'x' })))), adopts({ jobId: 'x', restore: UNKNOWN_START, run: { setup } }, OWN)],
        ['has unknown state if that cluster does not name its job', given(NEW, finding(leaving())), adopts({ restore: { from: 'unknown', why: /a cluster of this name was still there/ } })],
        ['ignores the metadata if it is stateless', given(NEW, { spec: aSpec(STATELESS) }, finding(inHa(OWN, 'x'))), AS_RECORDED],
        ['ignores the metadata if told to start as new', given(NEW, NO_RECORDS, finding(inHa(OWN, 'x'))), AS_RECORDED],
        ['does not choose between two jobs in HA metadata', given(NEW, finding(inHa(OWN, 'x'), inHa(WARM_A, 'y'))), doubts('x, y')],
        ['does not choose between its recorded job and another there', given(OUTDATED, finding(inHa(OWN, JOB_ID, 'x'))), doubts(`${JOB_ID}, x`)],
        ['keeps its record if the metadata is its own job’s', given(OUTDATED, finding(inHa(OWN, JOB_ID))), AS_RECORDED],
        ['keeps its record if the recorded job had yet to be launched', given(OUTDATED, { record: { run: { setup } } }, finding(inHa(OWN, 'x', 'y'))), AS_RECORDED],
        ['keeps a record that has no run', given(OUTDATED, { record: { run: undefined } }, finding(inHa(OWN, 'x'))), AS_RECORDED],
        ['keeps a status that is another operator’s, and not outdated', given(OUTDATED, { record: { unverified: 'foreign' } }, finding(inHa(OWN, 'x'))), AS_RECORDED],
        ['expects other jobs under its retired and spare clusters', given(OUTDATED, { record: { retired: { id: WARM_A, at: NOW }, spare } }, finding(inHa(WARM_A, 'x'), inHa(WARM_B, 'y'))), AS_RECORDED],
        ['lets a session cluster recover the jobs in its HA metadata', given(NEW, { spec: aSpec(SESSION_CLUSTER) }, finding(inHa(OWN, 'x', 'y'))), adopts({ restore: { from: 'ha' }, run: { setup: { ha: RUN.setup.ha } }, isSessionCluster: true })],
        ['starts a session cluster anew if it has none', given(LOST, { spec: aSpec(SESSION_CLUSTER) }), AS_RECORDED],
        ['keeps the record of a session cluster that has one', given(OUTDATED, { spec: aSpec(SESSION_CLUSTER) }, finding(inHa(OWN, 'x'))), AS_RECORDED],
      ]);
    });
  });

  describe('on a session cluster', () => {
    const among = (...jobs: JobOverview[]) =>
      given(onSessionCluster(), { seen: { job: { reach: 'unlisted' }, jobs, sessionJobs: [] } });
    const other = (id: string, state?: JobOverview['state']) => aJob(id, state, { name: 'billing' });
    const NOT_LISTED = { seen: { sessionJobs: undefined } };

    describe('that cannot list its jobs', () => {
      const MISSING = given(onSessionCluster({ state: 'missing' }), noCluster);

      // prettier-ignore
      table([
        ['waits to see them before it counts as new', given(NEW, onSessionCluster(), noAnswer), working('WaitingForCluster', /connection refused/)],
        ['waits also if it is suspended', given(NEW, onSessionCluster(), noAnswer, { spec: aSpec(SUSPENDED) }), working('WaitingForCluster', /connection refused/)],
        ['is stalled if the cluster does not exist', given(NEW, MISSING), stalled('ClusterNotFound', /shared/)],
        ['needs no cluster to be suspended', given(NEW, MISSING, { spec: aSpec(SUSPENDED) }), AS_RECORDED],
        ['needs no cluster to be deleted', given(NEW, MISSING, DELETED), AS_RECORDED],
        ['goes by its status if it has one', given(OUTDATED, MISSING), AS_RECORDED],
      ]);
    });

    describe('that lists them', () => {
      const NAMED = { spec: aSpec({ flinkConfiguration: { 'pipeline.name': 'billing' } }) };
      const RECORDED_AS_BILLING = { stored: { job: { jobId: JOB_ID, jobName: 'billing' } } };
      const withRecordedJob = (state: JobOverview['state']) =>
        given(OUTDATED, among(), listedAs(state), { seen: { jobs: [aJob(JOB_ID, state), aJob('x')] } });

      // prettier-ignore
      table([
        ['is new among jobs of other names, and asks nothing more', given(NEW, among(other('y')), NOT_LISTED), AS_RECORDED],
        ['does not wait for a draining cluster to tell that', given(NEW, among(), onSessionCluster({ state: 'draining' })), AS_RECORDED],
        ['asks who manages a job of its name', given(NEW, among(aJob('x')), NOT_LISTED), fetches('session-jobs')],
        ['adopts it if nobody does', given(NEW, among(other('y'), aJob('x')), { cluster: { process: 'pod/0' } }), adopts({ jobId: 'x', job: { id: 'x' }, restore: UNKNOWN_START, run: { setup: RUN.setup, process: 'pod/0' }, isRunning: true, isUncompared: true })],
        ['leaves it to the FlinkSessionJob that does', given(NEW, among(aJob('a-id')), { seen: { sessionJobs: [aSessionJob('b'), aSessionJob('a')] } }), AS_RECORDED],
        ['adopts it beside jobs that others manage', given(NEW, among(aJob('a-id'), aJob('x')), { seen: { sessionJobs: [aSessionJob('a')] } }), adopts({ jobId: 'x' })],
        ['knows its job by pipeline.name', given(NEW, NAMED, among(aJob('x'), other('y'))), adopts({ jobId: 'y' })],
        ['touches neither of two running jobs of its name', given(NEW, among(aJob('x'), aJob('y'))), stalled('JobUnknown', /may be this one: x \(orders\), y \(orders\)\. Stop all but one/, SLOW)],
        ['can be deleted all the same', given(NEW, among(aJob('x'), aJob('y')), DELETED), adopts({ jobId: 'x' })],
        ['is new beside an ended job of its name, as an ordinary deletion leaves', given(NEW, among(aJob('x', 'CANCELED'))), AS_RECORDED],
        ['adopts such a job if it has lost its status', given(LOST, among(aJob('x', 'FINISHED'))), adopts({ jobId: 'x' })],
        ['knows an ended job by the resource’s own name only', given(LOST, NAMED, among(other('y', 'FINISHED'), aJob('x', 'FINISHED'))), adopts({ jobId: 'x' })],
        ['prefers a running job to a newer one that has ended', given(LOST, among(aJob('y', 'FAILED', { startTime: NOW }), aJob('x'))), adopts({ jobId: 'x' })],
        ['suspects a running job of any name if it has lost its status', given(LOST, among(other('y'))), stalled('JobUnknown', /y \(billing\)\. If one is, set pipeline.name.*If none is, delete this resource.*initialSavepointPath/, SLOW)],
        ['suspects no other once it has found one of its own name', given(LOST, among(other('y'), aJob('x'))), adopts({ jobId: 'x' })],
        ['suspects no other name while it has a status', given(OUTDATED, among(other('y'))), AS_RECORDED],
        ['except the name that the status has for its job', given(OUTDATED, RECORDED_AS_BILLING, among(other('y'))), stalled('JobUnknown', /y \(billing\)/)],
        ['adopts a job that is newer than its status, even one that has ended', given(OUTDATED, among(aJob('x', 'FINISHED'))), adopts({ jobId: 'x' })],
        ['does not adopt one that is older', given(OUTDATED, among(aJob('x', 'RUNNING', { startTime: SINCE - 1 }))), AS_RECORDED],
        ['does not adopt the recorded job anew', given(OUTDATED, among(aJob(JOB_ID, 'FINISHED'))), AS_RECORDED],
        ['looks for no other while the recorded job runs', withRecordedJob('RUNNING'), AS_RECORDED],
        ['follows on from a recorded job that has ended', withRecordedJob('FINISHED'), adopts({ jobId: 'x' })],
        ['looks for no other while a submission is pending', given(OUTDATED, among(aJob('x')), { hasRun: false, record: { submitting: { at: NOW } } }), AS_RECORDED],
        ['finds its job by the recorded spec while the new one is invalid', given(OUTDATED, among(aJob('x')), { desired: undefined }), adopts({ jobId: 'x' })],
        ['can be deleted with no valid spec to know a job by', given(NEW, among(aJob('x'), aJob('y', 'FAILED')), DELETED, { desired: undefined, invalid: summaryOf(aSpec()) }), AS_RECORDED],
      ]);
    });

    describe('whose spec has no directories', () => {
      const FOUND = given(NEW, NO_DIRECTORIES, among(aJob('x')));
      const checkpointAt = (path?: string) =>
        given(FOUND, { seen: { checkpoints: { completed: 1, latest: { id: 7, path, at: NOW, isSavepoint: false } } } });
      const NOT_DURABLE = adopts({ run: { setup: { checkpointDir: undefined, durable: false } } });

      // prettier-ignore
      table([
        ['looks at the checkpoints of the job that it finds', FOUND, fetches('checkpoints', { jobId: 'x' })],
        ['learns from them where its state is kept', checkpointAt('s3://lake/old/x/chk-7'), adopts({ run: { setup: { checkpointDir: 's3://lake/old', durable: true } } })],
        ['learns nothing from one inside a pod', checkpointAt('file:///tmp/x/chk-7'), NOT_DURABLE],
        ['learns nothing from one that another job took', checkpointAt(SAVEPOINT), NOT_DURABLE],
        ['learns nothing from one with no path', checkpointAt(undefined), NOT_DURABLE],
        ['learns nothing if there is none', given(FOUND, { seen: { checkpoints: { completed: 0 } } }), NOT_DURABLE],
      ]);
    });
  });
});
