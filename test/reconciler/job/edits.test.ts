import { expect } from 'chai';
import { deployments, ingresses } from '../../../src/kube/kinds.js';
import { VERTEX_ID } from '../../../src/testing/flink/rest-reads.js';
import { optionsOf, Rig } from '../../support/rig.js';

async function running(fields = {}, settings = {}) {
  const rig = await Rig.start({ settings });
  await rig.deploy(fields);
  return rig;
}

describe('an edit', () => {
  it('restarts nothing when it means the same, or concerns only the operator', async () => {
    const rig = await running({ restartNonce: 1, config: { 'taskmanager.numberOfTaskSlots': '2' } });
    for (const spec of [
      { mode: 'native' },
      { jobManager: { resource: { memory: '2Gi' } } },
      { flinkConfiguration: { 'taskmanager.numberOfTaskSlots': null, taskmanager: { numberOfTaskSlots: 2 } } },
      { flinkConfiguration: { 'execution.checkpointing.interval': '5000ms' } },
      { flinkConfiguration: optionsOf({ 'job.restart.failed': true }) },
      { job: { upgradeMode: 'savepoint', initialSavepointPath: 's3://lake/elsewhere' } },
      { restartNonce: null },
      { restartNonce: 1 },
    ]) {
      const { generation } = rig.edit(spec).metadata;
      await rig.ready();
      expect(rig.status()).to.include({ observedGeneration: generation, lifecycleState: 'STABLE' });
      expect(rig.runs(), JSON.stringify(spec)).to.have.length(1);
    }
  });

  it('of restartNonce restarts the job once, with its state and not from its initialSavepointPath', async () => {
    const rig = await Rig.start();
    await rig.deploy({ restartNonce: 0, job: { initialSavepointPath: rig.putSavepoint(7) } });
    rig.restart();
    await rig.ready();
    await rig.clock.advance(70_000);
    rig.expectUnbroken(2);
  });

  for (const [when, arrange] of [
    ['runs', () => undefined],
    ['is suspended', (rig) => (rig.edit({ job: { state: 'suspended' } }), rig.suspended())],
    ['has failed', (rig) => (rig.flink.failJob('orders'), rig.stalled('JobFailed'))],
  ]) {
    it(`of savepointRedeployNonce goes to the named savepoint, once, when the job ${when}`, async () => {
      const rig = await running();
      await arrange(rig);
      rig.edit({ job: { state: 'running', savepointRedeployNonce: 1, initialSavepointPath: rig.putSavepoint(7) } });
      await rig.ready();
      await rig.clock.advance(6000);
      rig.restart();
      await rig.ready();
      const [, redeployed, next] = rig.runs();
      expect([redeployed.startCount, next.startCount]).to.deep.equal([7, redeployed.committedCount]);
      expect(next.startCount).to.be.above(7);
    });
  }

  it('of savepointRedeployNonce while suspended holds until the job is resumed', async () => {
    const rig = await running();
    rig.edit({ job: { state: 'suspended', savepointRedeployNonce: 1, initialSavepointPath: rig.putSavepoint(7) } });
    await rig.suspended();
    rig.edit({ job: { state: 'running' } });
    await rig.ready();
    expect(rig.runs().map(({ startCount }) => startCount)).to.deep.equal([0, 7]);
  });

  it('that arrives during an upgrade costs no second restart', async () => {
    const rig = await running({ job: { upgradeMode: 'savepoint' } });
    rig.edit({ job: { parallelism: 3 } });
    await rig.until(() => rig.flinkCalls(/stop$/).length > 0);
    rig.edit({ job: { parallelism: 4 } });
    await rig.ready();
    rig.expectUnbroken(2);
    expect(rig.runs()[1].parallelism).to.equal(4);
  });

  it('waits, with the job running, while its savepoint fails', async () => {
    const rig = await running({ job: { upgradeMode: 'savepoint' } });
    const mend = rig.flink.misbehave({ savepoints: 'fail' });
    rig.restart();
    expect((await rig.stalled('SavepointError')).message).to.include('IO-problem');
    await rig.clock.advance(30_000);
    rig.expectUnbroken(1);
    expect(rig.flinkCalls(/stop$/).length).to.be.within(2, 4);
    mend();
    await rig.ready();
    rig.expectUnbroken(2);
  });

  it('takes a savepoint in last-state mode when the last checkpoint is too old', async () => {
    const rig = await running({ config: optionsOf({ 'job.upgrade.last-state.max.allowed.checkpoint.age': '10 s' }) });
    rig.flink.misbehave({ checkpoints: 'fail' });
    await rig.clock.advance(15_000);
    rig.restart();
    await rig.ready();
    expect(rig.runs()[1].restoredFrom).to.include('/savepoint-');
  });

  it('that is invalid leaves the job and other resources alone, and names the field', async () => {
    const rig = await running();
    rig.edit({ image: 'orders:2', jobManager: { resource: { memory: '1m' } } });
    rig.create({ name: 'broken', job: { parallelism: 0 } });
    rig.create({ name: 'fine' });
    await rig.ready('fine');
    for (const [name, field] of Object.entries({ orders: 'spec.jobManager', broken: 'spec.job.parallelism' })) {
      expect(rig.holds('Stalled', name).message).to.include(field);
      expect(JSON.parse(rig.status(name).error).type).to.match(/ValidationException$/);
      expect(rig.events('ValidationError').find((e) => e.involvedObject.name === name).message).to.include(field);
    }
    expect(rig.status()).to.include({ observedGeneration: 1, lifecycleState: 'STABLE' });
    expect(rig.status('broken').lifecycleState).to.equal('FAILED');
    rig.expectUnbroken(1);

    rig.api.delete(deployments, { name: 'orders' });
    await rig.until(() => rig.runs().length === 2);
    expect(rig.runs()[1].image).to.equal('flink:1.20');
    for (const name of ['orders', 'broken']) rig.delete(name);
    await rig.until(() => !rig.get() && !rig.get('broken'));
  });
});

describe('a job with no upgradeMode', () => {
  const job = { upgradeMode: undefined };

  it('keeps its state when its directories outlive the pods, and asks for a mode', async () => {
    const rig = await running({ job, ha: false });
    rig.restart();
    await rig.ready();
    rig.expectUnbroken(2);
    expect(rig.events('UpgradeModeOmitted')).to.not.deep.equal([]);
  });

  it('is stateless when they do not', async () => {
    const config = { 'state.checkpoints.dir': 'file:///tmp/cp', 'state.savepoints.dir': 'file:///tmp/sp' };
    const rig = await running({ job, ha: false, config });
    rig.restart();
    await rig.ready();
    expect(rig.runs()[1].startCount).to.equal(0);
  });

  it('honours a stateless stop', async () => {
    const rig = await running();
    rig.edit({ job: { upgradeMode: 'stateless', state: 'suspended' } });
    await rig.suspended();
    rig.edit({ job: { upgradeMode: null, state: 'running' } });
    await rig.ready();
    expect(rig.runs()[1].startCount).to.equal(0);
  });
});

describe('scaling', () => {
  const override = (count) => ({ 'pipeline.jobvertex-parallelism-overrides': `${VERTEX_ID}:${count}` });
  const adaptive = { config: { 'jobmanager.scheduler': 'adaptive' } };
  const reactive = { mode: 'standalone', config: { 'scheduler-mode': 'reactive' } };

  for (const [what, fields, spec] of [
    ['a native job under the adaptive scheduler', adaptive, { flinkConfiguration: override(3) }],
    ['a standalone job in reactive mode', reactive, { taskManager: { replicas: 3 } }],
  ]) {
    it(`happens in place for ${what}`, async () => {
      const rig = await running(fields);
      rig.edit(spec);
      await rig.until(() => rig.holds('Ready') && rig.flink.processing('orders')?.parallelism === 3);
      rig.expectUnbroken(1);
      expect(rig.status()).to.include({ observedGeneration: 2, lifecycleState: 'STABLE' });
      expect(rig.events('Scaling')).to.have.length(1);
    });
  }

  for (const [what, fields, spec] of [
    ['under the default scheduler', {}, { flinkConfiguration: override(3) }],
    ['when Flink refuses it', adaptive, { flinkConfiguration: override(100_000) }],
    ['of a standalone job that is not reactive', { mode: 'standalone' }, { job: { parallelism: 3 } }],
  ]) {
    it(`becomes an upgrade ${what}`, async () => {
      const rig = await running(fields);
      rig.edit(spec);
      await rig.ready();
      rig.expectUnbroken(2);
    });
  }
});

describe('spec.ingress', () => {
  const ingress = { template: '{{name}}.example.com' };
  const hosts = (rig) => rig.api.list(ingresses).map(({ spec }) => spec.rules[0].host);

  it('is created, changed and removed with the spec', async () => {
    const rig = await running({ ingress });
    expect(hosts(rig)).to.deep.equal(['orders.example.com']);
    rig.edit({ ingress: { template: 'ui.example.com/{{name}}' } });
    await rig.ready();
    expect(hosts(rig)).to.deep.equal(['ui.example.com']);
    rig.edit({ ingress: null });
    await rig.ready();
    expect(hosts(rig)).to.deep.equal([]);
  });

  it("does not replace or remove someone else's Ingress", async () => {
    const rig = await Rig.start();
    const rules = [{ host: 'shop.example.com' }];
    rig.api.create(ingresses, { metadata: { namespace: 'default', name: 'orders' }, spec: { rules } });
    await rig.deploy({ ingress });
    expect(rig.events('IngressManagement')[0].message).to.include('does not belong');
    rig.edit({ ingress: null });
    await rig.ready();
    expect(hosts(rig)).to.deep.equal(['shop.example.com']);
  });

  it('does not keep the job down while Ingresses cannot be written', async () => {
    const rig = await running({ ingress });
    rig.api.intercept(({ verb, plural }) =>
      verb === 'update' && plural === 'ingresses' ? { status: 500, message: 'failed calling webhook' } : undefined,
    );
    rig.restart();
    await rig.until(() => rig.runs().length === 2, 10_000);
  });
});
