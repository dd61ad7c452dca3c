import type { Pod } from '../../../../src/api/kubernetes.js';
import type { Run } from '../../../../src/api/record.js';
import type { ClusterView, Trouble } from '../../../../src/service/cluster-view.js';
import { aSpec } from '../../../../src/testing/situation.js';
// prettier-ignore
import {
  aJob, EMPTY, FROM_SAVEPOINT, listedAs, noAnswer, noJobs, onSessionCluster, RUN, SESSION_CLUSTER, STATELESS, SUSPENDED,
} from './situations.js';
import { coming, DOWN, EDITED, editTo, image, spare, startedAgo, TRIED } from './spares.js';
import { does, failsUpgrade, fetches, SLOW, stalled, stops, working } from './steps.js';
import { given, MINUTE, NOW, SECOND, table } from './table.js';

describe('a warm upgrade', () => {
  const WARMING = given(EDITED, startedAgo(SECOND), TRIED);
  const BY_SAVEPOINT = stops('savepoint', 'upgrade');
  const TORN_DOWN = stops('teardown', 'upgrade');

  describe('before there is a spare cluster', () => {
    // prettier-ignore
    table([
      ['starts one from the new spec', EDITED, does('prepare', { role: 'held', model: { spec: { image } } })],
      ['goes cold, saying why, for a job that cannot run on one', given(EDITED, editTo({ entryClass: 'org.apache.flink.client.python.PythonDriver' })), does('go-cold', { why: /Python/ })],
      ['stays cold for an edit that has gone cold', given(EDITED, TRIED, { record: { coldGeneration: 2 } }), BY_SAVEPOINT],
      ['is tried again for the next edit', given(EDITED, { record: { coldGeneration: 1 } }), does('prepare')],
      ['is not tried unless it is asked for', given(EDITED, { options: { 'job.upgrade.strategy': 'cold' } }), BY_SAVEPOINT],
      ['is not tried for a job that is down', given(EDITED, DOWN), TORN_DOWN],
      ['is not tried for a job on a session cluster', given(EDITED, onSessionCluster()), BY_SAVEPOINT],
      ['is not tried for a session cluster', given(EDITED, { spec: aSpec(SESSION_CLUSTER), edit: aSpec({ image, job: null }) }), fetches('session-jobs')],
    ]);
  });

  describe('while the spare cluster starts', () => {
    const starting = (cluster?: Partial<ClusterView>) => given(WARMING, coming(cluster));
    const troubled = (reason: Trouble['reason'], message: string, cluster: Partial<ClusterView> = {}) =>
      starting({ trouble: { reason, message }, ...cluster });
    const noNodeFor = (ms: number) =>
      given(troubled('Unschedulable', 'no node', { creating: { pod: 'a', since: NOW - ms } }), startedAgo(MINUTE));
    const IN_MAIN = given(WARMING, spare({ gate: { state: 'starting' } }));
    const WARMING_UP = working('WarmingUp', /The job runs on.*Waiting for its JobManager/, SLOW);

    // prettier-ignore
    table([
      ['looks at it', WARMING, fetches('spare')],
      ['releases its recorded Deployment', starting({ jobManager: 'held' }), does('release-spare')],
      ['discards it if its Deployment has gone', starting({ jobManager: 'absent' }), does('discard-spare')],
      ['lets the job run on until its JobManager answers', starting(), WARMING_UP],
      ['starts another if its TaskManager Deployment has been deleted', given(WARMING, spare({ slots: 0 }, { mode: 'standalone' })), does('discard-spare')],
      ['watches closely for its missing slots', given(WARMING, spare({ slots: 1 })), working('WarmingUp', /its TaskManagers \(1 of 2 slots\)/, 250)],
      ['waits until the readiness timeout', given(starting(), startedAgo(5 * MINUTE - 1)), WARMING_UP],
      ['is stalled from then on, and leaves the job alone', given(starting(), startedAgo(5 * MINUTE)), failsUpgrade('WarmClusterNotReady', /left as it is.*still waiting for its JobManager/, SLOW)],
      ['is stalled at once by a pod that cannot start', given(troubled('ErrImagePull', 'no such image'), startedAgo(MINUTE)), failsUpgrade('ErrImagePull', /left as it is.*: no such image/, SLOW)],
      ['goes cold if a quota leaves no room', troubled('FailedCreate', 'exceeded quota: cpu'), does('go-cold', { why: /no room for two clusters: exceeded quota: cpu/ })],
      ['gives a pod 30 s to get a node', noNodeFor(30 * SECOND - 1), working('WarmingUp', /Waiting for no node/, SLOW)],
      ['goes cold after those 30 s', noNodeFor(30 * SECOND), does('go-cold', { why: /no room for two clusters: no node/ })],
      ['counts them from the cluster’s start if no pod is pending', given(troubled('Unschedulable', 'no node'), startedAgo(30 * SECOND)), does('go-cold')],
      ['stops no job while main() runs, also again after a restart', IN_MAIN, working('WarmingUp', /Waiting for its main\(\) to reach execute\(\)/, 250)],
      ['only reports a main() that outlasts the readiness timeout', given(IN_MAIN, startedAgo(5 * MINUTE)), failsUpgrade('WarmClusterNotReady', /still waiting for its main/, SLOW)],
      ['goes cold if the job cannot be held', given(WARMING, spare({ gate: { state: 'unsupported', why: 'no such field' } })), does('go-cold', { why: /cannot be held: no such field/ })],
      ['discards it if something has released its job', given(WARMING, spare({ gate: { state: 'released' } })), does('discard-spare')],
      ['stops waiting for it when the job goes down', given(starting(), DOWN), TORN_DOWN],
      ['does not put a spec that fails in place of a job that may recover', given(troubled('ErrImagePull', 'no such image'), DOWN), stalled('ErrImagePull', /left as it is/)],
    ]);
  });

  describe('once the spare cluster is up', () => {
    const UP = given(WARMING, spare());
    const UP_STATELESS = given(UP, { spec: aSpec(STATELESS) }, editTo({ upgradeMode: 'stateless' }));
    const ONE_POD_CRASHES = { trouble: { reason: 'CrashLoopBackOff', message: 'it crashes' } } as const;

    // prettier-ignore
    table([
      ['rehearses there first', given(WARMING, spare({ rehearsed: false })), does('rehearse', { model: { spec: { image } } })],
      ['sees a rehearsal that still runs to its end', given(WARMING, spare({ jobs: [aJob('a', 'FINISHED'), aJob('b')] })), does('rehearse', { model: { spec: { image } } })],
      ['then stops the job with a savepoint', given(WARMING, spare({ jobs: [aJob('a', 'CANCELED')] })), BY_SAVEPOINT],
      ['takes a savepoint of a last-state job too', given(UP, editTo({ upgradeMode: 'last-state' })), BY_SAVEPOINT],
      ['cancels a stateless job, and leaves its cluster standing', UP_STATELESS, stops('cancel', 'upgrade', { restore: EMPTY })],
      ['tears down a stateless job that cannot be reached', given(UP_STATELESS, noAnswer), stops('teardown', 'upgrade', { restore: EMPTY })],
      ['does not cancel a job that is forbidden to start empty', given(UP_STATELESS, { options: { 'job.require-state': true } }), stalled('StateRequired', /require-state/)],
      ['does not rehearse for a job that is down', given(WARMING, spare({ rehearsed: false }, ONE_POD_CRASHES), DOWN), TORN_DOWN],
    ]);
  });

  describe('once the job has stopped', () => {
    const spec = aSpec({ image, job: { parallelism: 2 } });
    /** The edit is recorded, and the old cluster has gone. */
    const STOPPED = given(startedAgo(MINUTE), spare(), {
      ...{ spec, revision: 2, hasRun: false },
      record: { generation: 2, final: true, restore: FROM_SAVEPOINT },
    });
    const OLD_STANDS = given(STOPPED, { cluster: { jobManager: 'present', remains: true } });
    const JUST_ENDED = given(OLD_STANDS, listedAs('FINISHED'));
    const REQUIRES_STATE = { options: { 'job.require-state': true } };
    const HANDS_OVER = does('hand-over', { restore: FROM_SAVEPOINT, target: { model: { spec: { image } } } });
    const DISCARDS = does('discard-spare');
    const REMOVES_OLD = does('delete-cluster');

    // prettier-ignore
    table([
      ['looks at the spare cluster again', given(STOPPED, { seen: { spare: undefined } }), fetches('spare')],
      ['hands the savepoint over to it', STOPPED, HANDS_OVER],
      ['does so where state is required', given(STOPPED, REQUIRES_STATE), HANDS_OVER],
      ['starts a stateless job empty, whatever is recorded', given(STOPPED, { spec: aSpec(STATELESS) }), does('hand-over', { restore: EMPTY })],
      ['discards the spare if the restore point is not final', given(STOPPED, { record: { final: false } }), DISCARDS],
      ['discards the spare if the state is in the old cluster’s HA metadata', given(STOPPED, { record: { restore: { from: 'ha' } } }), DISCARDS],
      ['discards the spare if the restore point is unknown', given(STOPPED, { record: { restore: { from: 'unknown', why: 'lost' } } }), DISCARDS],
      ['discards the spare rather than make a forbidden empty start', given(STOPPED, REQUIRES_STATE, { record: { restore: EMPTY } }), DISCARDS],
      ['discards the spare for an edit that is not the recorded one', given(STOPPED, { edit: aSpec({ image: 'flink:1.20.2' }), record: { generation: 1 } }), DISCARDS],
      ['discards the spare for a suspend', given(STOPPED, { spec: aSpec(SUSPENDED) }), DISCARDS],
      ['hands over to a spare whose rehearsals have ended', given(STOPPED, spare({ jobs: [aJob('a', 'CANCELED')] })), HANDS_OVER],
      ['discards a spare on which a job runs', given(STOPPED, spare({ jobs: [aJob('a', 'CANCELED'), aJob('b')] })), DISCARDS],
      ['discards a spare that cannot list its jobs', given(STOPPED, spare({ jobs: undefined })), DISCARDS],
      ['discards a spare that does not hold the job', given(STOPPED, spare({ gate: { state: 'starting' } })), DISCARDS],
      ['discards a spare that lacks a slot', given(STOPPED, spare({ slots: 1 })), DISCARDS],
      ['discards a spare that is being deleted', given(STOPPED, spare({}, { jobManager: 'leaving' })), DISCARDS],
      ['leaves the old cluster standing if this pass has seen the job end', JUST_ENDED, HANDS_OVER],
      ['removes the old cluster first if it does not answer', given(OLD_STANDS, noAnswer), REMOVES_OLD],
      ['removes the old cluster first if it no longer lists the job', given(OLD_STANDS, noJobs), REMOVES_OLD],
      ['removes the old cluster first if the job runs there again', given(OLD_STANDS, listedAs('RUNNING')), REMOVES_OLD],
    ]);

    describe('and its JobManager might be replaced', () => {
      const pod = (component: string, deletionTimestamp?: string): Pod => ({
        metadata: { name: component, labels: { component }, deletionTimestamp },
      });
      const [JOB_MANAGER, LEAVING] = [pod('jobmanager'), pod('jobmanager', '2030-01-01T00:00:00Z')];
      const WITHOUT_HA: Run = { setup: { ...RUN.setup, ha: { type: 'none' } } };
      const ended = (run: Run | undefined, ...pods: Pod[]) =>
        given(JUST_ENDED, { record: { run }, cluster: { parts: { pods } } });

      // prettier-ignore
      table([
        ['removes the old cluster first if a second JobManager would rerun the job', ended(WITHOUT_HA, JOB_MANAGER, JOB_MANAGER), REMOVES_OLD],
        ['removes the old cluster first if its JobManager is about to get such a successor', ended(WITHOUT_HA, LEAVING), REMOVES_OLD],
        ['hands over beside the one JobManager that ran the job', ended(WITHOUT_HA, JOB_MANAGER, pod('taskmanager')), HANDS_OVER],
        ['hands over if no JobManager is left', ended(WITHOUT_HA), HANDS_OVER],
        ['hands over if HA tells a successor that the job has ended', ended(RUN, LEAVING, JOB_MANAGER), HANDS_OVER],
        ['hands over from a warm cluster, which reruns nothing', ended({ ...WITHOUT_HA, process: 'pod/0' }, LEAVING, JOB_MANAGER), HANDS_OVER],
        ['hands over if no run is recorded', ended(undefined, JOB_MANAGER), HANDS_OVER],
      ]);
    });
  });
});
