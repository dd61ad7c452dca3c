import { expect } from 'chai';
import { configMaps, deployments, services } from '../../../src/kube/kinds.js';
import { Rig } from '../../support/rig.js';

for (const mode of ['native', 'standalone']) {
  describe(`the life of a ${mode} application`, () => {
    for (const [upgradeMode, ha, source] of [
      ['savepoint', true, /\/savepoint-/],
      ['savepoint', false, /\/savepoint-/],
      ['last-state', true, /\/chk-/],
      ['last-state', false, /\/chk-/],
    ]) {
      it(`keeps its state through a ${upgradeMode} upgrade, a suspend and a resume, ${ha ? 'with' : 'without'} HA`, async () => {
        const rig = await Rig.start();
        await rig.deploy({ mode, ha, job: { upgradeMode } });
        rig.edit({ image: 'orders:2', job: { parallelism: 3 } });
        await rig.ready();
        rig.expectUnbroken(2);
        expect(rig.runs()[1]).to.include({
          image: 'orders:2',
          parallelism: 3,
          restoredFromHa: ha && upgradeMode === 'last-state',
        });
        expect(rig.runs()[1].restoredFrom).to.match(source);

        await rig.clock.advance(6000);
        rig.edit({ job: { state: 'suspended' } });
        await rig.suspended();
        expect(rig.flink.processing('orders')).to.equal(undefined);
        rig.edit({ job: { state: 'running' } });
        await rig.ready();
        rig.expectUnbroken(3);
        expect([...rig.logged('error'), ...rig.logged('warn')]).to.deep.equal([]);
      });
    }

    it('starts empty after a stateless upgrade', async () => {
      const rig = await Rig.start();
      await rig.deploy({ mode, job: { upgradeMode: 'stateless' } });
      rig.restart();
      await rig.ready();
      expect(rig.runs().map(({ startCount }) => startCount)).to.deep.equal([0, 0]);
      expect(rig.flink.violations().map(({ kind }) => kind)).to.not.include('two-copies');
    });

    it('leaves nothing behind when it is deleted', async () => {
      const rig = await Rig.start();
      await rig.deploy({ mode });
      rig.delete();
      await rig.gone();
      expect([rig.pods(), ...[deployments, services, configMaps].map((kind) => rig.names(kind))].flat()).to.deep.equal(
        [],
      );
    });

    it('causes no writes while it is idle', async () => {
      const rig = await Rig.start();
      await rig.deploy({ mode });
      const writes = rig.writes().length;
      await rig.clock.advance(20 * 60_000);
      await rig.operator.stop();
      await rig.startOperator();
      await rig.clock.advance(5 * 60_000);
      expect(rig.writes().slice(writes)).to.deep.equal([]);
    });
  });
}

describe('the JobManager of a suspended job', () => {
  for (const [when, fields, stays] of [
    ['with HA', {}, true],
    ['without HA', { ha: false }, false],
    ['with HA that forgets ended jobs', { config: { 'job-result-store.delete-on-commit': 'true' } }, false],
  ]) {
    it(`${stays ? 'stays' : 'goes, since it would run the job again'} ${when}`, async () => {
      const rig = await Rig.start();
      await rig.deploy({ ...fields, job: { upgradeMode: 'savepoint' } });
      rig.edit({ job: { state: 'suspended' } });
      await rig.suspended();
      expect(rig.pods('jobmanager')).to.have.length(stays ? 1 : 0);
    });
  }
});
