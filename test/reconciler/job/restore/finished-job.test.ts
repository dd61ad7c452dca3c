import { expect } from 'chai';
import { Rig } from '../../../support/rig.js';

describe('the restore point of a finished job', () => {
  it('is not a checkpoint that a job recovered through HA and deleted by finishing', async () => {
    const rig = await Rig.start();
    await rig.deploy();
    rig.flink.crashJobManager('orders');
    await rig.readyAfterRuns(2);
    rig.flink.finishJob('orders');
    await rig.until(() => rig.status().jobStatus.state === 'FINISHED');
    rig.restart();
    expect((await rig.stalled('RestoreFailed')).message).to.include('Flink deleted its last checkpoint');
  });
});
