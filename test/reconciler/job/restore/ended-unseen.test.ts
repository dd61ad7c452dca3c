import { expect } from 'chai';
import { deployments } from '../../../../src/kube/kinds.js';
import { storageView } from '../../../../src/testing/flink/storage-view.js';
import { JOB_KINDS, MINUTE, PeopleRig } from '../../../support/people.js';

for (const kind of JOB_KINDS) {
  describe(`a ${kind} job with HA that ends just before its JobManager crashes`, () => {
    async function endedUnseen(end) {
      const rig = await PeopleRig.running(kind);
      rig.edit({ job: { savepointTriggerNonce: 1 } });
      await rig.clock.advance(MINUTE);
      await rig.clock.settle(rig.operator.stop());
      rig.flink[end]('orders');
      await rig.clock.advance(1000);
      for (const pod of rig.pods('jobmanager')) rig.cluster.kubelet.crash(pod);
      await rig.clock.advance(5000);
      await rig.startOperator(
        { 'storage.allowed-locations': 's3://lake' },
        { storage: storageView(rig.flink.storage) },
      );
      await rig.clock.advance(5000);
      return rig;
    }

    it('is not restarted from an older savepoint, once it has finished and deleted its checkpoints', async () => {
      const rig = await endedUnseen('finishJob');
      rig.restart();
      await rig.expectStalled('RestoreFailed');
    });

    it('does not run again when its Deployment goes too, until it is restarted', async () => {
      const rig = await endedUnseen('failJob');
      for (const name of rig.names(deployments)) rig.api.delete(deployments, { name });
      await rig.expectStalled('JobNotFound');
      rig.restart();
      await rig.expectAfter(1);
      expect(rig.runs().at(-1).restoredFrom).to.include('chk-');
    });
  });
}
