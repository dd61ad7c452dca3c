import type { JobOverview } from '../../../../src/flink/rest/rest.js';
import type { SessionJobSummary } from '../../../../src/reconciler/job/situation.js';
import { aSpec, type SituationChanges } from '../../../../src/testing/situation.js';
// prettier-ignore
import {
  aJob, aSessionJob, both, EMPTY, NO_HA, noAnswer, noCluster, notStarted, RUN, SESSION_CLUSTER, stoppingBy,
} from './situations.js';
import { failsUpgrade, fetches, ROUTINE, SLOW, stalled, stops, submits, working } from './steps.js';
import { given, MINUTE, NOW, SECOND, table } from './table.js';

const having = (sessionJobs: SessionJobSummary[], jobs: JobOverview[] = []): SituationChanges => ({
  seen: { sessionJobs, jobs },
});
const inHa = (...recoverable: string[]): SituationChanges => ({ seen: { ha: { checkpoints: {}, recoverable } } });

const IDLE = given({ spec: aSpec(SESSION_CLUSTER), seen: { checks: { at: NOW }, mayUseHa: true } }, having([]));
const WITHOUT_HA = { spec: aSpec(both(SESSION_CLUSTER, NO_HA)) };
const NEW_VERSION = { edit: aSpec({ job: null, image: 'flink:2.0', flinkVersion: 'v2_0' }) };
const UNPROTECTED = { options: { 'session.deletion.block-on-unmanaged-jobs': false } };
const ONE_JOB = having([aSessionJob('a')], [aJob('a-id')]);
const BY_HAND = having([aSessionJob('a')], [aJob('a-id'), aJob('x'), aJob('y'), aJob('z', 'FINISHED')]);
const FROM_HA = { from: 'ha' } as const;

describe('a session cluster', () => {
  /** The new cluster can use the old one's HA metadata, unless `NEW_VERSION` is laid over this. */
  const EDITED = given(IDLE, { edit: aSpec({ job: null, image: 'flink:1.20.1' }) });
  const drainingFor = (ms: number) => given(EDITED, stoppingBy('drain', ms, { generation: 1 }));
  const DRAINS = stops('drain', 'upgrade');
  const tornDown = (restore: object) => stops('teardown', 'upgrade', { restore });

  describe('that is edited', () => {
    const bereft = (count: number) =>
      having([
        aSessionJob('safe'),
        ...Array.from({ length: count }, (_, n) => aSessionJob(`j${n}`, { losesDirectories: true })),
      ]);

    // prettier-ignore
    table([
      ['looks at its FlinkSessionJobs', given(EDITED, { seen: { sessionJobs: undefined } }), fetches('session-jobs')],
      ['asks them to stop', given(EDITED, ONE_JOB), DRAINS],
      ['is left as it is if they would lose their directories', given(EDITED, bereft(2)), failsUpgrade('StateWouldBeLost', /drops the checkpoint or savepoint directory.*: j0, j1\. Put it back/, SLOW)],
      ['names up to ten of them', given(EDITED, bereft(10)), stalled('StateWouldBeLost', /j8, j9\. Put/)],
      ['counts the rest', given(EDITED, bereft(12)), stalled('StateWouldBeLost', /j8, j9 and 2 more\. Put/)],
      ['lets HA bring back jobs that were submitted by hand', given(EDITED, BY_HAND), DRAINS],
      ['refuses to lose such jobs to another Flink version', given(EDITED, NEW_VERSION, BY_HAND), failsUpgrade('UnmanagedJobs', /would lose jobs.*: x, y\. Stop them, or turn .*block-on-unmanaged-jobs off/, SLOW)],
      ['gives them up if told to', given(EDITED, NEW_VERSION, BY_HAND, UNPROTECTED), DRAINS],
      ['changes version if all its jobs are managed', given(EDITED, NEW_VERSION, ONE_JOB), DRAINS],
    ]);
  });

  describe('that is draining', () => {
    const DRAINING = drainingFor(SECOND);
    const [A, B] = [aSessionJob('a'), aSessionJob('b', { stalledBy: 'SavepointError' })];
    const ONE_STALLED = having([A, B], [aJob('a-id'), aJob('b-id')]);
    const AWAITS_A = working('WaitingForJobs', /stop with their state: a$/, 2 * SECOND);

    // prettier-ignore
    table([
      ['waits for the jobs that still run', given(DRAINING, having([A, aSessionJob('c', { running: false })], [aJob('a-id'), aJob('c-id', 'FINISHED')])), AWAITS_A],
      ['waits for an ended job until its end is recorded', given(DRAINING, having([A], [aJob('a-id', 'FINISHED')])), AWAITS_A],
      ['waits for a submission that is under way', given(DRAINING, having([aSessionJob('a', { running: false, submitting: true })])), AWAITS_A],
      ['waits for a job that is too new for the list', given(DRAINING, having([aSessionJob('a', { since: NOW })])), AWAITS_A],
      ['waits for a job whose status has just been lost', given(DRAINING, having([aSessionJob('a', { running: false, isUnread: true })])), AWAITS_A],
      ['does not wait long for it', given(drainingFor(15 * SECOND), having([aSessionJob('a', { running: false, isUnread: true })])), tornDown(EMPTY)],
      ['does not wait for a job that Flink has lost', given(DRAINING, having([A])), tornDown(EMPTY)],
      ['is torn down with no HA metadata once every job has ended', given(DRAINING, having([], [aJob('a-id', 'FINISHED')])), tornDown(EMPTY)],
      ['keeps its HA metadata for a job that was submitted by hand', given(DRAINING, having([], [aJob('a-id', 'FINISHED'), aJob('x')])), tornDown(FROM_HA)],
      ['keeps none that the next version could not use', given(DRAINING, NEW_VERSION, UNPROTECTED, having([], [aJob('x')])), tornDown(EMPTY)],
      ['says what stalls a job', given(drainingFor(2 * MINUTE - 1), ONE_STALLED), working('WaitingForJobs', /: a, b \(SavepointError\)$/, 2 * SECOND)],
      ['is itself stalled after two minutes of that', given(drainingFor(2 * MINUTE), ONE_STALLED), failsUpgrade('WaitingForJobs', /: a, b \(SavepointError\)$/, SLOW)],
      ['is not stalled by a job that is only slow', given(drainingFor(10 * MINUTE), ONE_JOB), AWAITS_A],
      ['waits for its jobs through a failed listing, if it may lose others', given(drainingFor(2 * MINUTE - 1), UNPROTECTED, ONE_JOB, noAnswer), AWAITS_A],
      ['is torn down after two minutes of failed listings', given(drainingFor(2 * MINUTE), UNPROTECTED, ONE_JOB, noAnswer), tornDown(FROM_HA)],
      ['keeps its HA metadata if it cannot list what has ended', given(DRAINING, UNPROTECTED, noAnswer), tornDown(FROM_HA)],
    ]);
  });

  describe('that is edited and cannot list its jobs', () => {
    const NO_HA_EDIT = given(EDITED, WITHOUT_HA);
    const unknown = (advice: RegExp) =>
      stalled(
        'JobsUnknown',
        new RegExp(`^The upgrade waits.*cannot list them \\(connection refused\\)\\. ${advice.source}`),
        SLOW,
      );
    const REPAIR = unknown(/Repair it, or turn .*block-on-unmanaged-jobs off/);
    const SOME_RUN = having([aSessionJob('a'), aSessionJob('b', { running: false })]);

    // prettier-ignore
    table([
      ['waits while its JobManager is ready', given(EDITED, ONE_JOB, noAnswer), REPAIR],
      ['asks its jobs to stop if it may lose others', given(EDITED, UNPROTECTED, ONE_JOB, noAnswer), DRAINS],
      ['is replaced if its JobManager is down and HA has the jobs', given(EDITED, notStarted, inHa('x')), tornDown(FROM_HA)],
      ['is replaced likewise if its Deployment is being deleted', given(EDITED, noAnswer, inHa('x'), { cluster: { jobManager: 'leaving' } }), tornDown(FROM_HA)],
      ['reads HA metadata that the next version could not use', given(EDITED, NEW_VERSION, notStarted), fetches('ha', { settings: RUN.setup.ha })],
      ['waits if there are jobs in it', given(EDITED, NEW_VERSION, notStarted, inHa('x')), REPAIR],
      ['is not replaced with jobs in it even if its Deployment has gone', given(EDITED, NEW_VERSION, noCluster, inHa('x'), { options: { 'jm-deployment-recovery.enabled': false } }), REPAIR],
      ['is replaced if there are none', given(EDITED, NEW_VERSION, notStarted, inHa()), tornDown(EMPTY)],
      ['has nothing to lose without HA if its JobManager is down', given(NO_HA_EDIT, notStarted), tornDown(EMPTY)],
      ['has nothing to lose without HA if its Deployment is being deleted', given(NO_HA_EDIT, noAnswer, { cluster: { jobManager: 'leaving' } }), tornDown(EMPTY)],
      ['waits for the only JobManager that knows its jobs’ checkpoints', given(NO_HA_EDIT, SOME_RUN, noAnswer), unknown(/Let the operator reach its JobManager\.$/)],
      ['offers the way out if none of those jobs runs', given(NO_HA_EDIT, having([aSessionJob('b', { running: false })]), noAnswer), REPAIR],
    ]);
  });

  describe('that is deleted', () => {
    const DELETED = given(IDLE, { deletedAt: NOW, record: { keepState: false } });
    const UNBLOCKED = { options: { 'session.deletion.block-on-session-jobs': false } };
    const going = (name: string) => aSessionJob(name, { deleting: true });
    const GOES_ON = stops('drain', 'delete');
    const TORN_DOWN = stops('teardown', 'delete', { restore: EMPTY });
    const UNKNOWN = stalled('JobsUnknown', /^The deletion waits.*cannot list them/, SLOW);

    // prettier-ignore
    table([
      ['looks at its FlinkSessionJobs', given(DELETED, { seen: { sessionJobs: undefined } }), fetches('session-jobs')],
      ['goes if it has no jobs', DELETED, GOES_ON],
      ['is stalled while one of them is not deleted', given(DELETED, having([going('a'), aSessionJob('b')])), stalled('CleanupFailed', /FlinkSessionJobs to be deleted: a, b/, SLOW)],
      ['only waits if they are all on their way', given(DELETED, having([going('a'), going('b')])), working('WaitingForJobs', /to be deleted: a, b/, 2 * SECOND)],
      ['is stalled while it runs other jobs', given(DELETED, having([], [aJob('x'), aJob('z', 'FAILED')])), stalled('CleanupFailed', /jobs to end: x\. Stop them, or turn/, SLOW)],
      ['gives those up if told to', given(DELETED, UNPROTECTED, having([], [aJob('x')])), GOES_ON],
      ['waits for no job of either kind with block-on-session-jobs off', given(DELETED, UNBLOCKED, BY_HAND), GOES_ON],
      ['does not then wait for a listing either', given(DELETED, UNBLOCKED, notStarted), TORN_DOWN],
      ['is not held by directories that an edit had dropped', given(DELETED, UNBLOCKED, having([aSessionJob('a', { losesDirectories: true })])), GOES_ON],
      ['waits while it cannot list its jobs', given(DELETED, noAnswer), UNKNOWN],
      ['waits for a JobManager that would recover jobs', given(DELETED, notStarted, inHa('x')), UNKNOWN],
      ['goes if it would recover none', given(DELETED, notStarted, inHa()), TORN_DOWN],
      ['does not wait for a JobManager that will never be back', given(DELETED, noCluster, inHa('x')), TORN_DOWN],
    ]);
  });

  describe('whose predecessor has gone', () => {
    const STOPPED = given(IDLE, { hasRun: false, record: { final: true, restore: FROM_HA } });

    // prettier-ignore
    table([
      ['starts from the HA metadata that was kept', given(STOPPED, inHa('x')), submits(FROM_HA)],
      ['starts empty if none was kept', given(STOPPED, NEW_VERSION, inHa('x'), { record: { restore: EMPTY } }), submits(EMPTY)],
      ['starts empty if no run is recorded', given(STOPPED, inHa('x'), { record: { run: undefined } }), submits(EMPTY)],
      ['reads the old HA metadata if the new spec cannot use it', given(STOPPED, { edit: WITHOUT_HA.spec }), fetches('ha', { settings: RUN.setup.ha })],
      ['starts empty if no job waits there', given(STOPPED, NEW_VERSION, inHa()), submits(EMPTY)],
      ['stays down while jobs do', given(STOPPED, NEW_VERSION, inHa('x')), stalled('JobsUnknown', /Go back to the earlier Flink version.*block-on-unmanaged-jobs off/, ROUTINE)],
      ['gives them up if told to', given(STOPPED, NEW_VERSION, inHa('x'), UNPROTECTED), submits(EMPTY)],
    ]);
  });
});
