import { expect } from 'chai';
import { RECORD_KEY } from '../../../src/api/record.js';
import { configMaps, deployments, ingresses, pods, services } from '../../../src/kube/kinds.js';
import { optionsOf, Rig } from '../../support/rig.js';
import { SessionRig } from '../../support/session.js';

const ingress = { template: 'orders.example.test' };
const WARM = optionsOf({ 'job.upgrade.strategy': 'warm' });

async function running(fields = {}) {
  const rig = await Rig.start();
  await rig.deploy({ ingress, job: { upgradeMode: 'savepoint' }, ...fields });
  return rig;
}

/** It has been upgraded, so that its configuration names a savepoint, or its cluster has another id. */
async function upgraded(fields = {}) {
  const rig = await running(fields);
  rig.restart();
  await rig.readyAfterRuns(2);
  await rig.clock.advance(60_000);
  return rig;
}

/** All that the operator has made but Deployments: what Flink makes for HA has no owner and no record in it. */
const dependentsOf = (rig) =>
  [services, configMaps, ingresses].flatMap((kind) =>
    rig.api
      .list(kind)
      .filter(({ metadata }) => metadata.ownerReferences || metadata.name.endsWith('restore-record'))
      .map((object) => ({ kind, object })),
  );

function essenceOf({ metadata: { name, labels, annotations, ownerReferences }, spec, data, binaryData }) {
  const withoutFence = JSON.stringify(data ?? {}).replace(/fence\\":\d+/, '');
  return { name, labels, annotations, ownerReferences, spec, data: withoutFence, binaryData };
}

const asked = (rig) =>
  rig.api.requests.filter(({ client, verb }) => client === 'operator' && verb !== 'proxy' && verb !== 'watch');
const exists = (rig, kind, name) => !!rig.api.get(kind, { name });

describe('an object of a running cluster that someone deletes', () => {
  const CLUSTERS = {
    'a native job': [() => upgraded(), 5],
    'a native job without HA': [() => upgraded({ ha: false }), 6],
    'a job with the default HA': [() => upgraded({ ha: null }), 5],
    'a standalone job': [() => upgraded({ mode: 'standalone' }), 5],
    'a native job that was upgraded warm': [() => upgraded({ config: WARM }), 6],
    'a standalone job that was upgraded warm': [() => upgraded({ config: WARM, mode: 'standalone' }), 6],
    'a session cluster and its job': [() => SessionRig.with({ cluster: { ingress }, jobs: { orders: {} } }), 6],
  };
  for (const [what, [start, count]] of Object.entries(CLUSTERS)) {
    it(`comes back at once as it was, with no restart, for ${what}`, async () => {
      const rig = await start();
      await rig.clock.advance(60_000);
      const [runs, podNames] = [rig.runs().length, rig.names(pods)];
      expect(dependentsOf(rig)).to.have.length(count);
      for (const { kind, object } of dependentsOf(rig)) {
        rig.api.delete(kind, object.metadata);
        await rig.clock.advance(2000);
        expect(essenceOf(rig.api.get(kind, object.metadata) ?? { metadata: {} })).to.deep.equal(essenceOf(object));
        expect(rig.holds('Ready'), object.metadata.name).to.not.equal(undefined);
      }
      rig.expectUnbroken(runs);
      expect([rig.names(pods), rig.events('NotRecreated')]).to.deep.equal([podNames, []]);
    });

    it(`is not asked for while it exists, for ${what}`, async () => {
      const rig = await start();
      await rig.clock.advance(120_000);
      rig.api.requests.length = 0;
      await rig.clock.advance(20 * 60_000);
      expect(asked(rig).map(({ method, path }) => `${method} ${path}`)).to.deep.equal([]);
    });
  }

  it('comes back if it went while no operator ran, and serves the next JobManager', async () => {
    const rig = await upgraded();
    await rig.operator.stop();
    const before = dependentsOf(rig);
    for (const { kind, object } of before) rig.api.delete(kind, object.metadata);
    await rig.startOperator();
    await rig.until(() => dependentsOf(rig).length === before.length && rig.holds('Ready'), 70_000);
    rig.expectUnbroken(2);

    rig.api.delete(pods, rig.pods('jobmanager')[0].metadata);
    await rig.readyAfterRuns(3);
    rig.expectUnbroken(3);
  });

  it('comes back for a job that is to be deleted with a savepoint', async () => {
    const rig = await running({ config: optionsOf({ 'job.savepoint-on-deletion': true }) });
    rig.api.delete(services, { name: 'orders-rest' });
    rig.delete();
    await rig.until(() => !rig.get(), 30_000);
    expect(rig.events('Suspended')[0].message).to.include('s3://lake/sp/');
    await rig.clock.advance(1000);
    expect(dependentsOf(rig)).to.deep.equal([]);
  });

  it('comes back later where the operator may not watch', async () => {
    const rig = new Rig();
    rig.api.intercept(({ verb, plural }) => (verb === 'list' && plural === 'ingresses' ? { status: 403 } : undefined));
    await rig.startOperator();
    await rig.deploy({ ingress });
    rig.api.delete(ingresses, { name: 'orders' });
    await rig.until(() => exists(rig, ingresses, 'orders'), 6 * 60_000);
  });

  it('comes back later under a Role that lets it list ConfigMaps and not watch them, which is said once', async () => {
    const rig = await running();
    await rig.operator.stop();
    rig.api.intercept(({ verb, plural }) =>
      verb === 'watch' && plural === 'configmaps' ? { status: 403 } : undefined,
    );
    await rig.startOperator();
    await rig.clock.advance(60_000);
    rig.api.delete(configMaps, { name: 'flink-config-orders' });
    await rig.until(() => exists(rig, configMaps, 'flink-config-orders'), 7 * 60_000);
    await rig.clock.advance(20 * 60_000);
    // One for the mounted ConfigMaps, and one for the restore records.
    expect(rig.logger.lines.filter(({ level }) => level === 'warn')).to.have.length(2);
    rig.expectUnbroken(1);
  });

  it('is reported and retried with back-off while admission refuses it', async () => {
    const rig = await running();
    const allow = rig.api.admit(({ plural }) =>
      plural === 'services' ? { status: 422, message: 'frozen' } : undefined,
    );
    rig.api.delete(services, { name: 'orders-rest' });
    rig.api.requests.length = 0;
    await rig.clock.advance(60_000);
    expect(rig.events('NotRecreated')[0].message).to.match(/Service orders-rest.*frozen/);
    expect(asked(rig).length).to.be.below(40);
    allow();
    await rig.ready();
    rig.expectUnbroken(1);
  });

  it("does not come back with other HA settings than the cluster's", async () => {
    const rig = new Rig();
    const defaults = (storageDir) => ({
      config: { 'high-availability.type': 'kubernetes', 'high-availability.storageDir': storageDir },
    });
    await rig.startOperator({}, defaults('s3://lake/ha'));
    await rig.deploy({ ha: null });
    await rig.operator.stop();
    await rig.startOperator({}, defaults('s3://lake/elsewhere'));
    rig.api.delete(configMaps, { name: 'flink-config-orders' });
    await rig.until(() => rig.events('NotRecreated').length > 0);
    expect(exists(rig, configMaps, 'flink-config-orders')).to.equal(false);
    rig.expectUnbroken(1);
  });

  it('comes back when a pod needs it, for a cluster that an earlier release launched', async () => {
    const rig = await running();
    await rig.operator.stop();
    const { run, ...record } = JSON.parse(rig.status().clusterInfo[RECORD_KEY]);
    rig.editStatus({ clusterInfo: { [RECORD_KEY]: JSON.stringify({ ...record, run: { ...run, runId: undefined } }) } });
    rig.api.delete(configMaps, { name: 'flink-config-orders' });
    await rig.startOperator();
    rig.api.delete(pods, rig.pods('jobmanager')[0].metadata);
    await rig.readyAfterRuns(2);
    rig.expectUnbroken(2);

    // It has another result store than the first JobManager may have written to.
    rig.flink.finishJob('orders');
    await rig.until(() => !exists(rig, deployments, 'orders'), 120_000);
  });

  describe('and that a deposed operator puts back late', () => {
    /** Gives the function that lets its request arrive. */
    async function withLateCreate(kind, name) {
      const rig = await running();
      let late;
      rig.api.intercept(({ verb, plural, body }) =>
        verb === 'create' && plural === kind.plural && !late ? ((late = body), { hang: 'before' }) : undefined,
      );
      rig.api.delete(kind, { name });
      await rig.until(() => late);
      await rig.clock.settle(rig.operator.stop());
      await rig.startOperator();
      await rig.until(() => exists(rig, kind, name));
      return [rig, () => rig.api.create(kind, late)];
    }

    it("does not become the next cluster's configuration", async () => {
      const [rig, arrive] = await withLateCreate(configMaps, 'flink-config-orders');
      const mend = rig.api.intercept(({ verb, plural, query }) => {
        if (verb !== 'create' || plural !== 'deployments' || query.dryRun) return;
        mend();
        arrive();
      });
      rig.edit({ flinkConfiguration: { 'pipeline.max-parallelism': '128' } });
      await rig.readyAfterRuns(2);
      expect(JSON.stringify(rig.api.get(configMaps, { name: 'flink-config-orders' }).data)).to.include(
        'max-parallelism',
      );
      rig.expectUnbroken(2);
    });

    it('does not go on exposing a web UI that the spec has since closed', async () => {
      const [rig, arrive] = await withLateCreate(ingresses, 'orders');
      rig.edit({ ingress: null });
      await rig.readyAfterRuns(2);
      arrive();
      await rig.until(() => !exists(rig, ingresses, 'orders'), 70_000);
    });
  });
});
