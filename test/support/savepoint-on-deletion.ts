import { expect } from 'chai';
import { optionsOf } from './rig.js';

/**
 * Tests for either kind of job, with `job.savepoint-on-deletion` on. `start` gives a rig with no job yet, `create` adds
 * the job `orders` to it, and `running` gives a rig in which that job runs. `unstarted` names the ways in which it
 * can fail to start.
 */
export function savepointOnDeletionTests({ start, create, running, unstarted }) {
  for (const [what, misbehaviour, end] of [
    ...Object.entries(unstarted),
    ['has finished', {}, (rig) => rig.flink.finishJob('orders')],
  ]) {
    it(`savepoint-on-deletion applies to a job that ${what}`, async () => {
      const rig = await start();
      rig.flink.misbehave(misbehaviour);
      create(rig);
      await rig.clock.advance(3000);
      end?.(rig);
      rig.delete();
      await rig.until(() => !rig.get(), 10_000);
    });
  }

  it('savepoint-on-deletion applies to a job that cannot write its savepoint', async () => {
    const rig = await running();
    rig.flink.misbehave({ savepoints: 'fail' });
    rig.delete();
    expect((await rig.stalled('SavepointError')).message).to.match(/IO-problem.*savepoint-on-deletion off/);
    rig.expectUnbroken(1);
    rig.edit({ flinkConfiguration: optionsOf({ 'job.savepoint-on-deletion': false }) });
    await rig.until(() => !rig.get(), 5000);
  });
}
