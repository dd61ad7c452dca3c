import { expect } from 'chai';
import { deployments } from '../../../src/kube/kinds.js';
import { optionsOf, Rig } from '../../support/rig.js';

async function running({ options = {}, config = {}, ...fields } = {}) {
  const rig = await Rig.start({ settings: { 'reconcile.interval': '5 s' } });
  await rig.deploy({ ...fields, config: { ...config, ...optionsOf(options) } });
  return rig;
}

describe('a rollback', () => {
  const options = { 'deployment.rollback.enabled': true, 'deployment.readiness.timeout': '8 s' };
  const upgradeTo = (rig, misbehaviour) => {
    rig.flink.misbehave(misbehaviour, { image: 'orders:bad' });
    rig.edit({ image: 'orders:bad' });
  };

  for (const upgradeMode of ['last-state', 'savepoint']) {
    for (const [fault, misbehaviour] of [
      ['JobManager crashes', { jobManager: 'crash' }],
      ['JobManager hangs', { jobManager: 'hang' }],
      ['main() throws', { main: 'throw' }],
    ]) {
      it(`restores the state after a ${upgradeMode} upgrade whose ${fault}`, async () => {
        const rig = await running({ options, job: { upgradeMode } });
        upgradeTo(rig, misbehaviour);
        await rig.stalled('RolledBack');
        rig.expectUnbroken(2);
        expect(rig.runs()[1].image).to.equal('flink:1.20');
        expect(rig.status()).to.include({ lifecycleState: 'ROLLED_BACK', observedGeneration: 2 });
        expect(rig.status().reconciliationStatus.lastReconciledSpec).to.include('orders:bad');
        expect(rig.events('Rollback')).to.have.length(1);
      });
    }
  }

  it('stays, through a repair too, until the edit is reverted, which restarts nothing', async () => {
    const rig = await running({ options });
    upgradeTo(rig, { jobManager: 'crash' });
    await rig.stalled('RolledBack');
    rig.api.delete(deployments, { name: 'orders' });
    await rig.clock.advance(20_000);
    expect(rig.flink.processing('orders').image).to.equal('flink:1.20');
    rig.edit({ image: 'flink:1.20' });
    await rig.ready();
    rig.expectUnbroken(3);
    expect(rig.status().lifecycleState).to.equal('STABLE');
  });

  it('is followed by the next edit', async () => {
    const rig = await running({ options });
    upgradeTo(rig, { jobManager: 'crash' });
    await rig.stalled('RolledBack');
    rig.edit({ image: 'orders:3' });
    await rig.ready();
    rig.expectUnbroken(3);
    expect(rig.runs()[2].image).to.equal('orders:3');
  });

  it('does not happen unless it is turned on', async () => {
    const rig = await running({ options: { ...options, 'deployment.rollback.enabled': false } });
    upgradeTo(rig, { jobManager: 'hang' });
    await rig.stalled('NotReadyInTime');
    await rig.clock.advance(20_000);
    expect(rig.runs()).to.have.length(1);
  });

  it('takes a job that runs but never checkpoints, when a checkpoint is required', async () => {
    const rig = await running({ options: { ...options, 'deployment.readiness.require-checkpoint': true } });
    upgradeTo(rig, { checkpoints: 'fail' });
    await rig.until(() => rig.holds('Reconciling')?.reason === 'WaitingForCheckpoint');
    expect(rig.status().lifecycleState).to.equal('DEPLOYED');
    await rig.stalled('RolledBack');
    rig.expectUnbroken(3);
  });
});

describe('a missing Deployment', () => {
  for (const [mode, name, ha] of [
    ['native', 'orders', true],
    ['standalone', 'orders', true],
    ['standalone', 'orders-taskmanager', true],
    ['standalone', 'orders-taskmanager', false],
  ]) {
    it(`is recreated with the job's state: ${mode} ${name}, ${ha ? 'with' : 'without'} HA`, async () => {
      const rig = await running({ mode, ha });
      rig.api.delete(deployments, { name });
      await rig.readyAfterRuns(2);
      rig.expectUnbroken(2);
      expect(rig.events('RecoverDeployment')).to.not.deep.equal([]);
      expect(rig.api.get(deployments, { name }).metadata.ownerReferences[0].uid).to.equal(rig.get().metadata.uid);
    });
  }

  it('is recreated for a stateless job without HA', async () => {
    const rig = await running({ ha: false, job: { upgradeMode: 'stateless' } });
    rig.api.delete(deployments, { name: 'orders' });
    await rig.readyAfterRuns(2);
  });

  it('is only reported when recovery is off', async () => {
    const rig = await running({ options: { 'jm-deployment-recovery.enabled': false } });
    rig.api.delete(deployments, { name: 'orders' });
    await rig.stalled('Missing');
    await rig.clock.advance(10_000);
    expect([rig.names(deployments), rig.status().jobManagerDeploymentStatus]).to.deep.equal([[], 'MISSING']);
  });
});

describe('a stateful job', () => {
  for (const ha of [true, false]) {
    it(`that is cancelled from outside restarts from its newest checkpoint, ${ha ? 'with' : 'without'} HA`, async () => {
      const rig = await running({ ha });
      rig.flink.cancelJob('orders');
      await rig.readyAfterRuns(2);
      rig.expectUnbroken(2);
    });
  }

  const discarding = { 'execution.checkpointing.externalized-checkpoint-retention': 'DELETE_ON_CANCELLATION' };
  const loseJobManager = (rig) => rig.api.delete(deployments, { name: 'orders' });
  for (const [what, fields, lose] of [
    ['cancelling deleted its checkpoint', { config: discarding }, (rig) => rig.flink.cancelJob('orders')],
    ['its JobManager is lost and it has no HA', { ha: false }, loseJobManager],
    ['its JobManager and its HA data are lost', {}, (rig) => (rig.deleteHaData(), loseJobManager(rig))],
  ]) {
    it(`stays down when ${what}, and what the status advises brings it back`, async () => {
      const rig = await running(fields);
      lose(rig);
      expect((await rig.stalled('RestoreFailed')).message).to.match(/Manual restore required.*savepointRedeployNonce/);
      rig.restart();
      await rig.stalled('RestoreFailed');
      expect([rig.runs().length, rig.status().lifecycleState]).to.deep.equal([1, 'FAILED']);
      rig.edit({ job: { savepointRedeployNonce: 1, initialSavepointPath: rig.putSavepoint(99_999) } });
      await rig.ready();
      rig.expectUnbroken(2);
    });
  }

  it('that requires state is not stopped for a stateless upgrade', async () => {
    const rig = await running();
    rig.edit({
      restartNonce: 1,
      job: { upgradeMode: 'stateless' },
      flinkConfiguration: optionsOf({ 'job.require-state': true }),
    });
    await rig.stalled('StateRequired');
    rig.expectUnbroken(1);
  });

  it('without HA gets a Warning, and a report when a crash rewinds it', async () => {
    const rig = await running({ ha: false });
    expect(rig.events('NoHighAvailability').map(({ type }) => type)).to.deep.equal(['Warning']);
    rig.flink.crashJobManager('orders');
    await rig.until(() => rig.holds('StateRewound') && rig.events('StateRewound').length === 1);
    expect(rig.flink.runs('orders')[1]).to.include({ restartedByFlink: true, startCount: 0 });
  });

  it('with HA is left to Flink after a crash, and no rewind is reported', async () => {
    const rig = await running();
    rig.flink.crashJobManager('orders');
    await rig.readyAfterRuns(2);
    rig.expectUnbroken(2);
    expect([rig.runs()[1].restartedByFlink, rig.holds('StateRewound')]).to.deep.equal([true, undefined]);
  });
});

describe('a job that has ended', () => {
  it('shows its failure, and is not restarted by default', async () => {
    const rig = await running();
    rig.flink.failJob('orders', 'java.lang.IllegalStateException: out of cheese');
    await rig.stalled('JobFailed');
    await rig.clock.advance(20_000);
    expect(JSON.parse(rig.status().error).message).to.include('out of cheese');
    expect([rig.status().lifecycleState, rig.runs().length]).to.deep.equal(['FAILED', 1]);
  });

  it('is restarted ever later while it keeps failing, and then called a loop', async () => {
    const rig = await running({ options: { 'job.restart.failed': true, 'job.restart.backoff.initial': '10 s' } });
    const waits = [];
    for (let runs = 2; runs <= 4; runs++) {
      rig.flink.failJob('orders');
      await rig.until(() => rig.status().jobStatus.state === 'FAILED');
      const failedAt = rig.clock.now();
      await rig.readyAfterRuns(runs);
      waits.push(Math.floor((rig.clock.now() - failedAt) / 10_000));
    }
    expect(waits).to.deep.equal([0, 1, 2]);
    rig.expectUnbroken(4);
    rig.flink.failJob('orders');
    await rig.stalled('RestartLoop');
  });

  it('keeps its JobManager for the time to live, and its state beyond', async () => {
    const rig = await running({ options: { 'jm-deployment.shutdown-ttl': '30 s' } });
    rig.flink.failJob('orders');
    await rig.stalled('JobFailed');
    await rig.clock.advance(29_000);
    expect(rig.pods('jobmanager')).to.have.length(1);
    await rig.until(() => rig.status().jobManagerDeploymentStatus === 'MISSING', 3000);
    rig.restart();
    await rig.ready();
    rig.expectUnbroken(2);
  });
});

describe('the health checks', () => {
  const enabled = { 'cluster.health-check.enabled': true };

  it('restart a job that restarts too often, with its state', async () => {
    const rig = await running({ options: { ...enabled, 'cluster.health-check.restarts.threshold': 3 } });
    const mend = rig.flink.misbehave({ restartLoop: true });
    await rig.until(() => rig.events('RestartUnhealthyJob').length > 0, 30_000);
    mend();
    await rig.readyAfterRuns(2);
    rig.expectUnbroken(2);
  });

  for (const ha of [true, false]) {
    it(`restart a job whose checkpoints stop, and no other, ${ha ? 'with' : 'without'} HA`, async () => {
      const rig = await running({ ha, options: enabled, config: { 'execution.checkpointing.timeout': '5 s' } });
      await rig.clock.advance(30_000);
      rig.expectUnbroken(1);
      rig.flink.misbehave({ checkpoints: 'fail' });
      await rig.readyAfterRuns(2);
      rig.expectUnbroken(2);
      expect(rig.events('RestartUnhealthyJob')[0].message).to.include('no checkpoint in 10 s');
    });
  }
});

describe("a job's exceptions", () => {
  it('become one Event each, cut short, and are not repeated by a new operator', async () => {
    const rig = await running();
    const frames = Array.from({ length: 9 }, (_, line) => `\tat Orders.map(Orders.java:${line})`);
    rig.flink.failTask('orders', ['java.lang.ArithmeticException: / by zero', ...frames].join('\n'));
    await rig.clock.advance(10_000);
    await rig.operator.stop();
    await rig.startOperator();
    await rig.clock.advance(5000);
    const [event, ...others] = rig.events('JobException');
    expect([event.type, event.count, others]).to.deep.equal(['Warning', 1, []]);
    expect(event.message).to.match(/^java.lang.ArithmeticException(.*\n){5}\.\.\. \(5 more lines\)$/);
    expect(event.metadata.annotations).to.have.property('exception-timestamp');
  });
});
