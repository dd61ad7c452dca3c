import { expect } from 'chai';
import { flinkDeployments } from '../../../../src/flink/kinds.js';
import { configMaps } from '../../../../src/kube/kinds.js';
import { manifestOf, Rig } from '../../../support/rig.js';

// These texts are in people's clusters. Add to them, but never change them: every later release must read them.
const JOB_ID = '0123456789abcdef0123456789abcdef';
const SETUP =
  '{"checkpointDir":"s3://lake/cp","checkpointIntervalMs":5000,"ha":{"storageDir":"s3://lake/ha","type":"kubernetes"},"retainsCheckpoints":true,"savepointDir":"s3://lake/sp","version":"1.20"}';
const STAMP = `"version":1,"fence":7,"generation":1,"jobId":"${JOB_ID}","reconciledAt":1893455000000,"upgradeMode":"last-state"`;
const RUN = `"run":{"deploymentUid":"5d0c1f0e-0000-4000-8000-000000000001","ranSince":1893454000000,"setup":${SETUP}}`;
const SAVEPOINT = '{"from":"path","path":"s3://lake/earlier/savepoint-42"}';

const IN_STATUS = {
  'a stopped job': ['suspended', `{${STAMP},${RUN},"final":true,"restore":${SAVEPOINT}}`],
  'a job whose HA metadata has gone since it stopped': [
    'suspended',
    `{${STAMP},${RUN},"final":true,"restore":{"from":"ha","path":"s3://lake/earlier/savepoint-42"}}`,
  ],
  'a job whose cluster was being removed': [
    'running',
    `{${STAMP},${RUN},"restore":{"from":"empty"},"stop":{"at":1893455000000,"generation":1,"how":"teardown","purpose":"restart","restore":${SAVEPOINT}}}`,
  ],
};

describe('a version 1 record', () => {
  for (const [what, [state, record]] of Object.entries(IN_STATUS)) {
    it(`restores ${what}`, async () => {
      const rig = await Rig.start();
      rig.putSavepoint(42);
      const { metadata, spec } = manifestOf();
      // Apache's fields name no state here, so only the record can.
      const lastReconciledSpec = JSON.stringify({
        spec: { ...spec, job: { ...spec.job, state } },
        resource_metadata: { apiVersion: 'flink.apache.org/v1beta1', firstDeployment: false },
      });
      const status = {
        clusterInfo: { 'flink-lifecycle-operator/record': record },
        jobStatus: { jobId: JOB_ID, state: 'RECONCILING' },
        observedGeneration: 1,
        reconciliationStatus: {
          state: state === 'running' ? 'DEPLOYED' : 'UPGRADING',
          reconciliationTimestamp: 1893455000000,
          lastReconciledSpec,
        },
      };
      rig.api.create(flinkDeployments, { metadata, spec, status });
      await rig.ready();
      expect(rig.runs()[0].startCount).to.equal(42);
    });
  }

  it('restores a job that went with its CRD', async () => {
    const rig = await Rig.start();
    rig.putSavepoint(42);
    const labels = { 'flink-lifecycle-operator/restore-record': 'FlinkDeployment' };
    rig.api.create(configMaps, {
      metadata: { namespace: 'default', name: 'orders-restore-record', labels },
      data: { 'record.json': `{"version":1,"jobId":"${JOB_ID}","restore":${SAVEPOINT},"setup":${SETUP}}` },
    });
    rig.create();
    await rig.ready();
    expect(rig.runs()[0].startCount).to.equal(42);
  });
});

describe('a record of an unknown version', () => {
  it("is passed over for Apache's fields", async () => {
    const rig = await Rig.start();
    await rig.deploy({ job: { upgradeMode: 'savepoint' } });
    rig.edit({ job: { state: 'suspended' } });
    await rig.suspended();
    rig.editStatus({ clusterInfo: { 'flink-lifecycle-operator/record': '{"version":99}' } });
    rig.edit({ job: { state: 'running' } });
    await rig.ready();
    rig.expectUnbroken(2);
  });
});
