import { expect } from 'chai';
import { crds } from '../../../src/api/crds.js';
import { configMaps, customResourceDefinitions, deployments } from '../../../src/kube/kinds.js';
import { namespaces } from '../../../src/testing/index.js';
import { optionsOf, Rig } from '../../support/rig.js';

const IN_POD = { 'state.checkpoints.dir': 'file:///tmp/cp', 'state.savepoints.dir': 'file:///tmp/sp' };
const RECORD = 'orders-restore-record';
const [crd] = crds();

async function running(fields = {}) {
  const rig = await Rig.start();
  await rig.deploy(fields);
  return rig;
}

describe('savepoint-on-deletion', () => {
  for (const drain of [false, true]) {
    it(`says where the savepoint is and ${drain ? 'drains, but never in an upgrade' : 'does not drain'}`, async () => {
      const config = optionsOf({ 'job.savepoint-on-deletion': true, 'job.drain-on-savepoint-deletion': drain });
      const rig = await running({ config, job: { upgradeMode: 'savepoint' } });
      rig.restart();
      await rig.ready();
      rig.delete();
      await rig.gone();
      expect(rig.flinkCalls(/stop$/).map(({ body }) => body.drain)).to.deep.equal([false, drain]);
      const { path, count } = rig.flink.storage.list('s3://lake/sp')[1];
      expect(count).to.equal(rig.runs()[1].committedCount);
      expect(JSON.stringify(rig.logger.lines)).to.include(path);
      expect(JSON.stringify(rig.events())).to.include(path);
      expect([rig.pods(), rig.names(configMaps)]).to.deep.equal([[], []]);
    });
  }

  it('lets a blocked deletion go on when it is turned off, even by a spec that could not keep the state', async () => {
    const config = { ...IN_POD, ...optionsOf({ 'job.savepoint-on-deletion': true }) };
    const rig = await running({ config, job: { upgradeMode: 'last-state' } });
    rig.delete();
    await rig.stalled('StateWouldBeLost');
    rig.edit({ job: { upgradeMode: null }, flinkConfiguration: optionsOf({ 'job.savepoint-on-deletion': false }) });
    await rig.gone();
    expect(rig.pods()).to.deep.equal([]);
  });

  it('says that turning it off has no effect while the spec is invalid', async () => {
    const config = { ...IN_POD, ...optionsOf({ 'job.savepoint-on-deletion': true }) };
    const rig = await running({ config, job: { upgradeMode: 'last-state' } });
    rig.delete();
    rig.edit({ job: { parallelism: -1 }, flinkConfiguration: optionsOf({ 'job.savepoint-on-deletion': false }) });
    await rig.until(() => /until the spec is valid: spec.job.parallelism/.test(rig.status().error));
    expect(rig.flink.processing('orders')).to.equal(rig.runs()[0]);
    rig.edit({ job: { parallelism: 1 } });
    await rig.gone();
  });
});

describe('when the CRD is deleted', () => {
  const crdGone = (rig, withinMs) => rig.until(() => !rig.api.get(customResourceDefinitions, crd.metadata), withinMs);
  async function reinstall(rig, withinMs = 5000) {
    rig.api.delete(customResourceDefinitions, crd.metadata);
    await crdGone(rig, withinMs);
    expect(rig.pods()).to.deep.equal([]);
    await rig.clock.advance(1000);
    rig.api.create(customResourceDefinitions, crd);
  }
  const hideCrds = (rig) =>
    rig.api.intercept(({ plural }) => (plural === 'customresourcedefinitions' ? { status: 403 } : undefined));

  for (const [what, fields, arrange] of [
    ['a last-state job', {}],
    ['a standalone savepoint job without HA', { mode: 'standalone', ha: false, job: { upgradeMode: 'savepoint' } }],
    ['a suspended job', {}, (rig) => (rig.edit({ job: { state: 'suspended' } }), rig.suspended())],
    ['a job whose operator may not read CRDs', {}, hideCrds],
    [
      'a job whose JobManager does not answer',
      {},
      (rig) =>
        rig.api.intercept(({ verb }) =>
          verb === 'proxy' && rig.get()?.metadata.deletionTimestamp ? { status: 503 } : undefined,
        ),
    ],
  ]) {
    it(`${what} resumes`, async () => {
      const rig = await running(fields);
      await arrange?.(rig);
      await reinstall(rig, 30_000);
      expect(rig.api.get(configMaps, { name: RECORD }).metadata).to.not.have.property('ownerReferences');
      rig.create({ ...fields, job: { ...fields.job, initialSavepointPath: rig.putSavepoint(1) } });
      await rig.ready();
      rig.expectUnbroken(2);
      expect(rig.events('Resuming')[0].message).to.include(RECORD);
    });
  }

  it('the state outlasts a second deletion before the job has run again', async () => {
    const rig = await running();
    await reinstall(rig);
    rig.create({ job: { state: 'suspended' } });
    await rig.suspended();
    await reinstall(rig);
    const mend = rig.flink.misbehave({ jobManager: 'hang' });
    rig.create();
    await rig.until(() => rig.pods().length > 0);
    await reinstall(rig, 30_000);
    mend();
    rig.create();
    await rig.ready();
    rig.expectUnbroken(2);
  });

  for (const [how, decline] of Object.entries({
    'deleting the record': (rig) => (rig.api.delete(configMaps, { name: RECORD }), rig.create()),
    'an option': (rig) => rig.create({ config: optionsOf({ 'job.restore-record.enabled': false }) }),
    'a stateless spec': (rig) => rig.create({ job: { upgradeMode: 'stateless' } }),
  })) {
    it(`the state can be declined by ${how}`, async () => {
      const rig = await running();
      await reinstall(rig);
      decline(rig);
      await rig.ready();
      expect(rig.runs()[1].startCount).to.equal(0);
      expect(rig.api.get(configMaps, { name: RECORD }).data['record.json']).to.include(rig.runs()[1].jobId);
    });
  }

  it('together with the namespace, both go', async () => {
    const rig = await running();
    rig.api.delete(customResourceDefinitions, crd.metadata);
    rig.api.delete(namespaces, { name: 'default' });
    await crdGone(rig, 30_000);
    expect(rig.api.get(namespaces, { name: 'default' })).to.equal(undefined);
  });

  it('a stateless job leaves no record', async () => {
    const rig = await running({ job: { upgradeMode: 'stateless' } });
    await reinstall(rig);
    expect(rig.names(configMaps)).to.deep.equal([]);
  });

  it('an ordinary deletion is told from that without reading CRDs, and leaves nothing', async () => {
    const rig = await running();
    hideCrds(rig);
    rig.delete();
    await rig.gone();
    expect(rig.names(configMaps)).to.deep.equal([]);
    await rig.deploy();
    expect(rig.runs()[1].startCount).to.equal(0);
  });

  it('a deletion that cannot be told from that keeps the restore point', async () => {
    const rig = await running();
    hideCrds(rig);
    rig.api.intercept(({ query }) => (query.dryRun ? { status: 403 } : undefined));
    rig.delete();
    await rig.gone();
    await rig.deploy();
    rig.expectUnbroken(2);
  });

  it('a record that cannot be read keeps the job down', async () => {
    const rig = await running();
    await reinstall(rig);
    rig.api.edit(configMaps, { name: RECORD }, { data: { 'record.json': '{"version":99}' } });
    rig.create();
    expect((await rig.stalled('RestoreFailed')).message).to.include(RECORD);
    expect(rig.names(deployments)).to.deep.equal([]);
  });
});
