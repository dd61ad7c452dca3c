import { expect } from 'chai';
import { flinkDeployments } from '../../../../src/flink/kinds.js';
import { Rig } from '../../../support/rig.js';
import { SessionRig } from '../../../support/session.js';

const OMITTED = { upgradeMode: undefined };
const BATCH = { 'execution.runtime-mode': 'BATCH' };
const RECORD = 'flink-lifecycle-operator/record';

async function application(fields = {}, settings = {}) {
  const rig = await Rig.start({ settings });
  await rig.deploy({ job: OMITTED, ...fields });
  return rig;
}

async function finished(rig) {
  rig.flink.finishJob('orders');
  await rig.until(() => rig.status().jobStatus.state === 'FINISHED');
  return rig;
}

describe('a job with state directories and no upgradeMode', () => {
  const kinds = {
    'with HA': () => application(),
    'without HA': () => application({ ha: false }),
    'on a session cluster': () => SessionRig.with({ jobs: { orders: OMITTED } }),
  };
  for (const [kind, start] of Object.entries(kinds)) {
    it(`stays finished until it is edited, and then runs from the start, ${kind}`, async () => {
      const rig = await finished(await start());
      await rig.clock.advance(600_000);
      expect(rig.runs()).to.have.length(1);
      rig.edit({ job: { args: ['tuesday'] } });
      await rig.readyAfterRuns(2);
      expect(rig.runs()[1]).to.include({ startCount: 0 });
      expect(rig.events('CheckpointNotFound')).to.eql([]);
    });
  }

  it('keeps its state after a failure', async () => {
    const rig = await application();
    rig.flink.failJob('orders');
    await rig.until(() => rig.status().jobStatus.state === 'FAILED');
    rig.restart();
    await rig.readyAfterRuns(2);
    rig.expectUnbroken(2);
  });

  it('does not start empty after it has finished under a mode that was written out', async () => {
    const rig = await finished(await application({ job: { upgradeMode: 'last-state' } }));
    rig.edit({ job: { upgradeMode: null, args: ['tuesday'] } });
    await rig.stalled('RestoreFailed');
  });

  it('is replaced without a savepoint in batch mode, also if an earlier release started it', async () => {
    const rig = await application({ config: BATCH });
    await rig.operator.stop();
    rig.api.edit(flinkDeployments, { name: 'orders' }, ({ status: { clusterInfo } }) => {
      const record = JSON.parse(clusterInfo[RECORD]);
      expect(record.run.setup.batch).to.equal(true);
      delete record.run.setup.batch;
      clusterInfo[RECORD] = JSON.stringify(record);
    });
    await rig.startOperator();
    rig.restart();
    await rig.readyAfterRuns(2);
    expect(rig.flinkCalls(/\/(stop|savepoints)$/)).to.eql([]);
    expect(rig.runs()[1]).to.include({ startCount: 0 });
  });

  it('is not put in batch mode at the cost of its state', async () => {
    const rig = await application();
    rig.edit({ flinkConfiguration: BATCH });
    expect((await rig.stalled('ValidationError')).message).to.include('execution.runtime-mode: is BATCH');
    rig.expectUnbroken(1);
    rig.edit({ job: { upgradeMode: 'stateless' } });
    await rig.readyAfterRuns(2);
  });

  it("keeps its state through a repair after the operator's defaults have turned to batch mode", async () => {
    const rig = await application();
    await rig.operator.stop();
    await rig.startOperator({}, { config: BATCH });
    await rig.stalled('ValidationError');
    rig.api.delete({ apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments' }, { name: 'orders' });
    await rig.until(() => rig.runs().length === 2);
    rig.expectUnbroken(2);
  });
});
