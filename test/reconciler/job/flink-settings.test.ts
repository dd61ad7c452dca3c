import { expect } from 'chai';
import { optionsOf, Rig } from '../../support/rig.js';
import { SessionRig } from '../../support/session.js';

describe("Flink's settings in a running job", () => {
  it("put a session job's checkpoints where it says, under an older name than its cluster's", async () => {
    const rig = await SessionRig.with({ cluster: { config: { 'execution.checkpointing.dir': 's3://lake/theirs' } } });
    rig.submit(
      'orders',
      { upgradeMode: 'last-state' },
      { flinkConfiguration: { 'state.checkpoints.dir': 's3://lake/mine' } },
    );
    await rig.ready();
    await rig.clock.advance(6000);
    rig.restart();
    await rig.readyAfterRuns(2);
    expect(rig.runs()[1].restoredFrom).to.match(/^s3:\/\/lake\/mine\//);
  });

  it('give Flink 1.20 a checkpoint request that it takes, for the type INCREMENTAL', async () => {
    const rig = await Rig.start();
    await rig.deploy({ config: optionsOf({ 'checkpoint.type': 'INCREMENTAL', 'snapshot.resource.enabled': false }) });
    rig.edit({ job: { checkpointTriggerNonce: 1 } });
    await rig.until(() => rig.status().jobStatus.checkpointInfo?.lastCheckpoint);
    expect(rig.events('CheckpointError')).to.eql([]);
  });

  it('cost no downtime when an edit misspells a value', async () => {
    const rig = await Rig.start();
    await rig.deploy();
    rig.edit({ flinkConfiguration: { 'state.backend.type': 'rocksbd' } });
    expect((await rig.stalled('ValidationError')).message).to.include('Did you mean rocksdb?');
    rig.expectUnbroken(1);
  });

  it('leave the REST port of Flink 2 plain under a key that it has dropped, and say so', async () => {
    const rig = await Rig.start();
    await rig.deploy({ image: 'flink:2.1', flinkVersion: 'v2_1', config: { 'security.ssl.enabled': 'true' } });
    expect(rig.events('UnsupportedSetting')[0].message).to.include('security.ssl.rest.enabled');
  });
});
