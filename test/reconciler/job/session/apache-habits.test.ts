// What people have come to rely on in the Apache operator's session jobs.
import { expect } from 'chai';
import { flinkSessionJobs } from '../../../../src/flink/kinds.js';
import { SessionRig } from '../../../support/session.js';

describe('a session job, as under the Apache operator', () => {
  it('shows CANCELLING in a last-state upgrade, however soon Flink is done', async () => {
    const rig = await SessionRig.with({ jobs: { orders: { upgradeMode: 'last-state' } }, timings: { cancelMs: 1 } });
    const states = [];
    rig.api.onChange(flinkSessionJobs, () => {
      const { state } = rig.status().jobStatus;
      if (state !== states.at(-1)) states.push(state);
    });
    rig.restart();
    await rig.readyAfterRuns(2);
    rig.expectUnbroken(2);
    expect(states.slice(0, 2)).to.eql(['RUNNING', 'CANCELLING']);
  });

  const claim = { 'execution.savepoint-restore-mode': 'CLAIM' };
  for (const version of ['1.18', '1.20', '2.3']) {
    for (const [whose, config, flinkConfiguration] of [
      ['its own', {}, claim],
      ["its cluster's", claim, {}],
    ]) {
      it(`keeps the savepoint that it restored on Flink ${version}, despite ${whose} CLAIM mode`, async () => {
        const cluster = { flinkVersion: `v${version.replace('.', '_')}`, image: `flink:${version}`, config };
        const rig = await SessionRig.with({ cluster });
        const initialSavepointPath = rig.putSavepoint(500);
        rig.submit('orders', { initialSavepointPath }, { flinkConfiguration });
        await rig.ready();
        await rig.clock.advance(30_000);
        expect(rig.runs()[0].startCount).to.equal(500);
        expect(rig.flink.storage.get(initialSavepointPath)).to.include({ count: 500 });
      });
    }
  }
});
