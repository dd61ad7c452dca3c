// What ../field-failures.test.ts asks of a FlinkDeployment's job, for the other kinds, where their own tests do not.
import { expect } from 'chai';
import { flinkSessionJobs } from '../../../../src/flink/kinds.js';
import { deployments } from '../../../../src/kube/kinds.js';
import { namespaces } from '../../../../src/testing/index.js';
import { HA } from '../../../flink/specs.js';
import { optionsOf } from '../../../support/rig.js';
import { savepointOnDeletionTests } from '../../../support/savepoint-on-deletion.js';
import { SessionRig } from '../../../support/session.js';
import { SnapshotRig } from '../../../support/snapshot.js';

const LAST_STATE = { upgradeMode: 'last-state' };
const NEXT_VERSION = { flinkVersion: 'v2_1', image: 'flink:2.1' };

const running = (job = {}, options = {}) => SessionRig.with({ jobs: { orders: job }, ...options });
async function upgraded(rig, spec = { restartNonce: 1 }, name = 'orders') {
  rig.edit(spec, name);
  await rig.readyAfterRuns(2);
  rig.expectUnbroken(2);
  return rig.runs()[1];
}
const suspend = (rig) => (rig.edit({ job: { state: 'suspended' } }), rig.suspended());

describe('field failures in sessions: no state is lost when', () => {
  it('clean-up of savepoints is on during an upgrade', async () => {
    const settings = {
      'savepoint.dispose-on-delete': 'true',
      'savepoint.history.max.count': '1',
      'periodic.savepoint.interval': '30 s',
      'deployment.rollback.enabled': 'false',
    };
    const rig = await running({}, { settings });
    await rig.clock.advance(40_000);
    rig.flink.misbehave({ main: 'throw' }, ({ args }) => args?.includes('bad'));
    rig.edit({ job: { args: ['bad'] } });
    await rig.clock.advance(120_000);
    await upgraded(rig, { job: { args: ['good'] } });
    await rig.until(() => rig.flinkCalls(/^POST .*disposal$/).length > 0);
  });

  it("the HA data is deleted before the cluster's new JobManager reads it", async () => {
    const rig = await running(LAST_STATE);
    const stop = rig.api.onChange(
      deployments,
      ({ event }) => event === 'ADDED' && rig.clock.after(0, () => (stop(), rig.deleteHaData())),
    );
    await upgraded(rig, { restartNonce: 1 }, 'shared');
  });

  for (const [what, cluster, edit] of [
    ['HA is turned on for', { ha: false }, { flinkConfiguration: HA }],
    ['the Flink version changes on', {}, NEXT_VERSION],
  ]) {
    it(`${what} the cluster of a last-state job`, async () => {
      const run = await upgraded(await running(LAST_STATE, { cluster }), edit, 'shared');
      expect(run).to.include({ restoredFromHa: false });
    });
  }

  it("an older operator left the savepoint only in savepointInfo's lastSavepoint", async () => {
    const rig = await running();
    await suspend(rig);
    await rig.operator.stop();
    const location = rig.status().jobStatus.upgradeSavepointPath;
    rig.api.edit(flinkSessionJobs, { name: 'orders' }, ({ status }) => {
      const { spec, resource_metadata } = JSON.parse(status.reconciliationStatus.lastReconciledSpec);
      status.reconciliationStatus.lastReconciledSpec = JSON.stringify({ spec, resource_metadata });
      status.jobStatus = { state: 'FINISHED', savepointInfo: { lastSavepoint: { location } } };
    });
    await rig.startOperator();
    expect(await upgraded(rig, { job: { state: 'running' } })).to.include({ restoredFrom: location });
  });

  it('a pipeline applies its usual manifest after the resource was deleted', async () => {
    const rig = await SessionRig.with();
    rig.submit('orders', {}, { flinkConfiguration: optionsOf({ 'job.require-state': true }) });
    await rig.stalled('StateRequired');
    await rig.clock.advance(70_000);
    expect(rig.flink.runs()).to.deep.equal([]);
  });

  it('a job is moved again before its first checkpoint', async () => {
    const rig = await SessionRig.with();
    const path = rig.putSavepoint(5);
    rig.submit('orders', { initialSavepointPath: path });
    await rig.ready();
    expect(rig.status().jobStatus.upgradeSavepointPath).to.equal(path);
    const { restoredFrom } = await upgraded(rig);
    expect(rig.status().jobStatus.upgradeSavepointPath).to.equal(restoredFrom);
  });
});

describe('field failures in sessions: an upgrade does not get stuck when', () => {
  it('the job fails while stopping, after its savepoint is written', async () => {
    const rig = await running();
    rig.flink.misbehave({ savepoints: 'fail-after-writing' });
    expect((await upgraded(rig)).restoredFrom).to.include('/savepoint-');
  });

  it('a bounded job finishes and its checkpoints were not kept', async () => {
    const rig = await running(LAST_STATE);
    rig.flink.finishJob('orders');
    await rig.until(() => rig.status().jobStatus.state === 'FINISHED' && rig.events('CheckpointNotFound').length > 0);
    await suspend(rig);
    rig.delete();
    await rig.gone();
  });

  it('the spec is edited while the JobManager is down', async () => {
    const rig = await running();
    const mend = rig.flink.misbehave({ jobManager: 'crash' });
    rig.flink.crashJobManager('shared');
    rig.edit({ job: { args: ['new'] } });
    await rig.clock.advance(15_000);
    expect((rig.holds('Reconciling') ?? rig.holds('Stalled')).message).to.match(/Waiting for/);
    mend();
    await rig.until(() => rig.holds('Ready') && rig.flink.processing('orders')?.args.includes('new'));
    expect(rig.flink.violations()).to.deep.equal([]);
  });

  it('the trigger of a savepoint is lost, and then the resource is deleted', async () => {
    const rig = await running({}, { cluster: { config: { 'execution.checkpointing.timeout': '1 s' } } });
    rig.api.intercept(({ proxyPath }) => (proxyPath?.endsWith('/stop') ? { status: 202, body: {} } : undefined));
    rig.restart();
    await rig.until(() => rig.holds('Stalled')?.reason === 'SavepointError', 90_000);
    rig.expectUnbroken(1);
    rig.delete();
    await rig.until(() => !rig.get(), 5000);
  });

  it("a cluster's upgrade goes to a JobManager that never starts, and is rolled back", async () => {
    const config = optionsOf({ 'deployment.rollback.enabled': true, 'deployment.readiness.timeout': '10 s' });
    const rig = await running({}, { cluster: { config } });
    rig.flink.misbehave({ jobManager: 'crash' }, { image: 'flink:next' });
    expect(await upgraded(rig, { image: 'flink:next' }, 'shared')).to.include({ image: 'flink:1.20' });
    expect(rig.get('shared')).to.nested.include({
      'spec.image': 'flink:next',
      'status.reconciliationStatus.state': 'ROLLED_BACK',
    });
  });
});

describe('field failures in sessions: no job or snapshot runs twice when', () => {
  it('a submission times out although Flink accepted it', async () => {
    const rig = await SessionRig.with({ settings: { 'job.submission.timeout': '20 s' } });
    rig.api.intercept(({ proxyPath }) => (proxyPath?.endsWith('/run') ? { hang: 'after' } : undefined));
    rig.submit('orders');
    await rig.ready();
    await rig.clock.advance(70_000);
    rig.expectUnbroken(1);
  });

  it('the pass after a stop reads an outdated status', async () => {
    const rig = await running();
    rig.api.disturbWatches({ lagMs: 3000 });
    await upgraded(rig);
    await rig.clock.advance(10_000);
    rig.expectUnbroken(2);
    expect(rig.flinkCalls(/stop$/)).to.have.length(1);
  });

  it("the pass after a FlinkStateSnapshot's trigger reads an outdated status", async () => {
    const rig = await SnapshotRig.running();
    rig.api.disturbWatches({ lagMs: 3000 });
    const path = await rig.take();
    await rig.clock.advance(30_000);
    expect(rig.snapshot().status).to.include({ state: 'COMPLETED', path });
    expect(rig.savepoints()).to.deep.equal([path]);
  });

  it('the old job is still cancelling', async () => {
    const rig = await running(LAST_STATE);
    const mend = rig.flink.misbehave({ cancel: 'hang' });
    rig.restart();
    await rig.clock.advance(10_000);
    expect([rig.status().jobStatus.state, rig.flink.runs().length]).to.deep.equal(['CANCELLING', 1]);
    mend();
    await rig.ready();
    rig.expectUnbroken(2);
  });

  for (const [state, end] of Object.entries({ FINISHED: 'finishJob', FAILED: 'failJob' })) {
    it(`the cluster of a ${state} job is made again`, async () => {
      const rig = await running({ upgradeMode: 'stateless' });
      rig.flink[end]('orders');
      await rig.until(() => rig.status().jobStatus.state === state);
      rig.api.delete(deployments, { name: 'shared' });
      await rig.clock.advance(180_000);
      await rig.ready('shared');
      expect([rig.flink.runs().length, rig.status().jobStatus.state]).to.deep.equal([1, state]);
    });
  }
});

describe('field failures in sessions: a deletion does not get stuck when', () => {
  const settings = { 'job.savepoint-on-deletion': 'true' };

  it('the whole namespace is deleted', async () => {
    const rig = await running();
    rig.api.delete(namespaces, { name: 'default' });
    await rig.until(() => !rig.api.get(namespaces, { name: 'default' }), 10_000);
  });

  savepointOnDeletionTests({
    start: () => SessionRig.with({ settings }),
    create: (rig) => rig.submit('orders'),
    running: () => running({}, { settings }),
    unstarted: { 'never started': { main: 'throw' } },
  });
});

describe('field failures in sessions: configuration and status stay true when', () => {
  it('arguments hold quotes, spaces and a #', async () => {
    const args = ['two words', `it's`, 'say "hi"', 'pa#ss', 'a;b', 'a,b', '€'];
    expect((await running({ args })).runs()[0].args).to.deep.equal(args);
  });

  for (const [what, name] of Object.entries({ job: 'orders', cluster: 'shared' })) {
    it(`the entries of a ${what}'s map are reordered, which raises the generation`, async () => {
      const setting = (text) => ({ flinkConfiguration: { 'pipeline.global-job-parameters': text } });
      const rig = await running();
      await upgraded(rig, setting('a:1,b:2'), name);
      rig.edit(setting('b:2,a:1'), name);
      await rig.clock.advance(30_000);
      rig.expectUnbroken(2);
      expect(rig.status(name).observedGeneration).to.equal(3);
    });
  }

  it('a job is created suspended', async () => {
    const rig = await SessionRig.with();
    rig.submit('orders', { state: 'suspended' });
    await rig.suspended();
    expect(rig.status()).to.nested.include({ observedGeneration: 1, 'reconciliationStatus.state': 'DEPLOYED' });
    expect(rig.flink.runs()).to.deep.equal([]);
  });

  it('a new version runs, then crashes over and over', async () => {
    const rig = await running({}, { settings: { 'deployment.rollback.enabled': 'false' } });
    rig.flink.misbehave({ restartLoop: true }, ({ args }) => args?.includes('bad'));
    rig.edit({ job: { args: ['bad'] } });
    expect((await rig.stalled('RestartLoop')).message).to.include('simulated task failure');
    expect(rig.status().reconciliationStatus.lastStableSpec).to.not.include('bad');
  });

  for (const [reason, arrange] of Object.entries({
    Unschedulable: (rig) => (rig.cluster.kubelet.unschedulable = () => true),
    ImagePullBackOff: (rig) => rig.cluster.kubelet.unpullable.add('flink:1.20'),
    CrashLoopBackOff: (rig) => rig.flink.misbehave({ jobManager: 'crash' }),
  })) {
    it(`a cluster's pods do not come up: ${reason}`, async () => {
      const rig = await SessionRig.start();
      arrange(rig);
      rig.create({ job: null });
      await rig.clock.advance(6000);
      expect(rig.status().conditions.find(({ type }) => type === 'Ready')).to.include({ status: 'False', reason });
    });
  }
});
