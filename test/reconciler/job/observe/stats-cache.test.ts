import { expect } from 'chai';
import { SnapshotRig } from '../../../support/snapshot.js';

const clusters = {
  'turned off': {},
  'kept on by its user': { config: { 'rest.cache.checkpoint-statistics.timeout': '5 s' } },
  'beyond reach': { flinkVersion: 'v1_17', image: 'flink:1.17' },
};

for (const [cache, fields] of Object.entries(clusters)) {
  describe(`with Flink's cache of checkpoint statistics ${cache}`, () => {
    for (const kind of ['an application', 'a session job']) {
      it(`${kind} restores a checkpoint that completed just before its cancel`, async () => {
        const isApplication = kind === 'an application';
        const rig = await SnapshotRig.running({
          ...fields,
          ha: false,
          ...(!isApplication && { name: 'shared', job: null }),
        });
        if (!isApplication) rig.submit('orders', { upgradeMode: 'last-state' });
        await rig.ready();
        await rig.until(() => rig.status().lifecycleState === 'STABLE');
        rig.api.intercept(({ method, proxyPath }) => {
          if (method !== 'PATCH' || !proxyPath) return undefined;
          rig.flink.checkpoint('orders');
          return { delayMs: 500 };
        });
        rig.restart();
        await rig.readyAfterRuns(2);
        expect(rig.flinkCalls(/^PATCH/)).to.have.length(1);
        rig.expectUnbroken(2);
      });
    }

    it('checkpoints in quick succession show their paths', async () => {
      const rig = await SnapshotRig.running(fields);
      for (const name of ['one', 'two']) expect(await rig.take({ name, checkpoint: {} })).to.match(/\/chk-\d+$/);
    });
  });
}
