import { expect } from 'chai';
import { chooseRestorePoint } from '../../src/reconciler/job/restore/restore-point.js';
import { Rig } from '../support/rig.js';

describe('the restore point', () => {
  for (const [checkpointId, path] of [
    [7, 's3://lake/cp/earlier/chk-7'],
    [8, 's3://lake/cp/later/chk-8'],
  ]) {
    it(`is ${path} when HA names checkpoint ${checkpointId} of a run that restored another job's checkpoint 7`, () => {
      const recorded = { from: 'path', path: 's3://lake/cp/earlier/chk-7' };
      const run = { setup: { checkpointDir: 's3://lake/cp', ha: { type: 'kubernetes' } } };
      expect(chooseRestorePoint({ recorded, run, jobId: 'later', ha: { checkpointId } })).to.deep.equal({
        from: 'ha',
        path,
      });
    });
  }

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
