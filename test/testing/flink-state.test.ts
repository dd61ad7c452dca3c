import { expect } from 'chai';
import { LAST_STATE_MARKER } from '../../src/flink/names.js';
import { configMaps, deployments, pods } from '../../src/kube/kinds.js';
import { Journal, StateStore } from '../../src/testing/index.js';
import { flinkBench, HA, JOB } from './flink-bench.js';

const NEXT_JOB = 'b'.repeat(32);
const JOB_MAP = { name: `job-${JOB}-config-map` };
const ARGS = ['--host', "it's; here", '', ' $(HOME) $$ '];

describe('simulated Flink: state', () => {
  let bench, api, clock, flink;
  beforeEach(() => ({ api, clock, flink } = bench = flinkBench()));

  for (const mode of ['native', 'standalone']) {
    for (const flinkVersion of ['v1_20', 'v2_1']) {
      const base = { mode, flinkVersion };
      describe(`${mode} ${flinkVersion}`, () => {
        it('runs the job that its objects describe', async () => {
          const run = await bench.run({ ...base, job: { parallelism: 2, entryClass: 'a.Main', args: ARGS } });
          expect(run).to.deep.include({
            resource: 'default/job',
            jobId: JOB,
            parallelism: 2,
            entryClass: 'a.Main',
            args: ARGS,
          });
          expect(run.jar).to.match(/\/app\.jar$/);
          expect(api.list(pods, { labelSelector: 'component=taskmanager' })).to.have.length(2);
          expect(flink.storage.list().map(({ path, count }) => [path, count])).to.eql([
            [`s3://lake/cp/${JOB}/chk-2`, 20_000],
          ]);
          expect((await bench.rest('GET', '/config')).body['flink-version']).to.equal(
            flinkVersion === 'v2_1' ? '2.1.1' : '1.20.1',
          );
        });

        it('carries the count through a savepoint', async () => {
          const first = await bench.run(base);
          const { location } = await bench.stop();
          expect(location).to.match(/^s3:\/\/lake\/sp\/savepoint-aaaaaa-[0-9a-f]{12}$/);
          await bench.tearDown();
          const second = await bench.run({ ...base, jobId: NEXT_JOB, savepointPath: location });
          expect(first.committedCount).to.be.above(20_000);
          expect(second).to.include({
            restoredFrom: location,
            startCount: first.committedCount,
            restartedByFlink: false,
          });
          expect(flink.violations()).to.eql([]);
        });

        for (const [graph, arg] of Object.entries({ kept: 'old', dropped: 'new' })) {
          it(`restores from HA, and runs the ${arg} code when the job graph is ${graph}`, async () => {
            await bench.run({ ...base, config: HA, job: { args: ['old'] } });
            await bench.tearDown();
            if (graph === 'dropped') bench.dropGraphs();
            const run = await bench.run({
              ...base,
              config: HA,
              job: { args: ['new'] },
              savepointPath: LAST_STATE_MARKER,
            });
            expect(run).to.deep.include({ args: [arg], restoredFromHa: true, startCount: 20_000 });
            expect(flink.violations()).to.eql([]);
          });
        }
      });
    }
  }

  for (const savepointPath of [LAST_STATE_MARKER, 's3://lake/sp/gone']) {
    it(`fails rather than start empty from ${savepointPath}`, async () => {
      const run = await bench.run({ config: HA, savepointPath });
      expect(run).to.deep.include({ outcome: 'FAILED', intervals: [] });
      expect(run.failure).to.contain(savepointPath);
    });
  }

  const releases = [
    ['an added operator', { operators: [{ uid: 'count' }, { uid: 'more' }] }],
    ['a renamed uid', { operators: [{ uid: 'count2' }] }, /Cannot map checkpoint\/savepoint state for operator/],
    ['another maximum parallelism', { operators: [{ uid: 'count', maxParallelism: 8 }] }, /Max parallelism mismatch/],
    ['a parallelism above the maximum', { job: { parallelism: 3 } }, /maximum parallelism \(2\) of the restored state/],
  ];
  for (const [change, { operators, job }, failure] of releases) {
    it(`${failure ? 'refuses' : 'restores'} a savepoint after ${change}`, async () => {
      const first = await bench.run({ config: { 'pipeline.max-parallelism': '2' } });
      const { location } = await bench.stop();
      await bench.tearDown();
      flink.misbehave({ operators });
      const run = await bench.run({ jobId: NEXT_JOB, savepointPath: location, job });
      if (!failure) return void expect(run.startCount).to.equal(first.committedCount);
      expect(run).to.deep.include({ outcome: 'FAILED', intervals: [] });
      expect(run.failure).to.match(failure);
    });
  }

  it('drops the state of a renamed operator when that is allowed', async () => {
    await bench.run();
    const { location } = await bench.stop();
    await bench.tearDown();
    flink.misbehave({ operators: [{ uid: 'count2' }] });
    await bench.run({ jobId: NEXT_JOB, savepointPath: location, job: { allowNonRestoredState: true } });
    expect(flink.processing('job')).to.include({ restoredFrom: location, startCount: 0 });
  });

  it('refuses HA metadata after a renamed uid', async () => {
    await bench.run({ config: HA });
    await bench.tearDown();
    bench.dropGraphs();
    flink.misbehave({ operators: [{ uid: 'count2' }] });
    const run = await bench.run({ config: HA, savepointPath: LAST_STATE_MARKER });
    expect(run.failure).to.contain('There is no operator for the state');
  });

  it('prefers HA data that is removed late to the savepoint path, and lists the loss', async () => {
    bench.cluster.timings.haCleanupMs = 60_000;
    await bench.run({ config: HA });
    flink.misbehave({ savepoints: 'fail-after-writing' });
    await bench.stop();
    await bench.tearDown();
    bench.dropGraphs();
    const run = await bench.run({ config: HA, savepointPath: flink.storage.list('s3://lake/sp')[0].path });
    expect(run.restoredFrom).to.equal(`s3://lake/cp/${JOB}/chk-2`);
    expect(bench.violationKinds()).to.eql(['lost-state']);
  });

  const crashes = [
    ['with HA resumes from the newest checkpoint', HA, 20_000, []],
    ['without HA reruns from the start', {}, 0, ['lost-state']],
  ];
  for (const [behaviour, config, startCount, violations] of crashes) {
    it(`a crashed JobManager ${behaviour}`, async () => {
      await bench.run({ config });
      flink.crashJobManager('job');
      await clock.advance(5000);
      expect(flink.processing('job')).to.include({ startCount, restartedByFlink: true });
      expect(bench.violationKinds()).to.eql(violations);
    });
  }

  it('hands a job to the standby JobManager', async () => {
    await bench.run({ config: HA, jobManager: { replicas: 2 } });
    expect(flink.runs()).to.have.length(1);
    bench.cluster.timings.jobManagerStartMs = 60_000;
    flink.crashJobManager('job');
    await clock.advance(1000);
    expect(flink.processing('job')).to.include({ startCount: 20_000, restartedByFlink: true });
  });

  const endings = [
    ['finishJob', 'FINISHED', 0],
    ['cancelJob', 'CANCELED', 1],
    ['failJob', 'FAILED', 1],
  ];
  for (const [control, outcome, kept] of endings) {
    it(`a ${outcome} job keeps ${kept} checkpoints and no HA data, and does not run again`, async () => {
      await bench.run({ config: HA });
      expect(api.get(configMaps, JOB_MAP).data).to.have.keys('counter', 'checkpointID-0000000000000000002');
      flink[control]('job');
      await clock.advance(1000);
      expect(api.get(configMaps, JOB_MAP)).to.equal(undefined);
      expect(flink.storage.list()).to.have.length(kept);
      flink.crashJobManager('job');
      await clock.advance(5000);
      expect(flink.runs().map((run) => run.outcome)).to.eql([outcome]);
    });
  }

  for (const [claimMode, left] of Object.entries({ NO_CLAIM: 1, CLAIM: 0 })) {
    it(`leaves ${left} of the savepoint it restored under ${claimMode}`, async () => {
      await bench.run();
      const { location } = await bench.stop();
      await bench.tearDown();
      await bench.run({ savepointPath: location, config: { 'execution.state-recovery.claim-mode': claimMode } });
      expect(flink.storage.list('s3://lake/sp')).to.have.length(left);
    });
  }

  for (const [what, lingers] of Object.entries({
    'all its pods': () => true,
    'only its TaskManager': (pod) => /taskmanager/.test(pod.metadata.name),
  })) {
    it(`lists two copies when a job starts while the old cluster has ${what} terminating`, async () => {
      await bench.run({ config: { 'execution.checkpointing.interval': '1 h' } });
      const release = bench.cluster.kubelet.linger(lingers);
      api.delete(deployments, { name: 'job' });
      await clock.advance(1000);
      await bench.run({ clusterId: 'next', jobId: NEXT_JOB });
      expect(bench.violationKinds()).to.eql(['two-copies']);
      release();
      expect(flink.runs()[0].intervals[0].to).to.equal(clock.now());
    });
  }

  it('replaces a lost TaskManager and fails over within the same run', async () => {
    const run = await bench.run();
    flink.crashTaskManager('job');
    await clock.advance(5000);
    expect(flink.jobs('job')[0]).to.include({ processing: true, restarts: 1, run });
    expect(flink.checkpoint('job')).to.equal(true);
    expect(run.committedCount).to.equal(20_000 + clock.now() - run.intervals[1].from);
  });

  it('follows the number of TaskManagers in reactive mode', async () => {
    const run = await bench.run({ mode: 'standalone', config: { 'scheduler-mode': 'reactive' } });
    for (const replicas of [3, 2]) {
      api.edit(deployments, { name: 'job-taskmanager' }, { spec: { replicas } });
      await clock.advance(5000);
      expect(flink.processing('job')).to.equal(run).and.include({ parallelism: replicas });
    }
  });

  it('judges a job across clusters that share storage and a journal', async () => {
    const shared = { clock, storage: new StateStore(), journal: new Journal() };
    const [here, there] = [flinkBench({ ...shared, seed: 1 }), flinkBench({ ...shared, seed: 2 })];
    await here.run();
    await here.tearDown();
    await there.run({ jobId: NEXT_JOB, savepointPath: shared.storage.list()[0].path });
    expect(here.violationKinds()).to.eql([]);
    await here.run();
    expect(here.violationKinds()).to.eql(['two-copies', 'lost-state']);
  });

  it('needs no timer for a running job but that of its next checkpoint', async () => {
    const before = clock.pending;
    for (const name of ['a', 'b', 'c']) await bench.run({ name, config: HA });
    expect(clock.pending - before).to.equal(3);
  });
});
