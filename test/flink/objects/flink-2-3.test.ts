import { expect } from 'chai';
import { wasLaunchedAs } from '../../../src/flink/objects/launched.js';
import { HA, objectsOf } from '../specs.js';
import { mainOf, mountPaths, named, podOf, settingsOf } from './reading.js';

const RESULTS = 'application-result-store.storage-path';
const CLAIMS = 'kubernetes.persistent-volume-claims';
const on23 = (config, fields = {}, launch = {}) => objectsOf({ flinkVersion: 'v2_3', config, ...fields }, launch);

describe("Flink 2.3's application result store", () => {
  it('has a path for each run', () => {
    const paths = ['run-1', 'run-2'].map((runId) => settingsOf(on23(HA, {}, { runId }))[RESULTS]);
    expect(paths).to.eql([1, 2].map((run) => `s3://lake/ha/application-result-store/orders/run-${run}`));
  });

  it('does not make two launches of one spec differ', () => {
    const [first, second] = ['run-1', 'run-2'].map((runId) => on23(HA, {}, { runId }));
    expect(wasLaunchedAs(named(first, 'flink-config-orders'), first.jobManager, second)).to.equal(true);
  });

  it('is not set for an older Flink, or without HA', () => {
    expect(settingsOf(on23(HA, { flinkVersion: 'v2_2' }))).not.to.have.property(RESULTS);
    expect(settingsOf(on23({}))).not.to.have.property(RESULTS);
  });
});

describe(CLAIMS, () => {
  const claimsOf = (pod) =>
    pod.spec.volumes
      .filter(({ persistentVolumeClaim }) => persistentVolumeClaim)
      .map(({ name, persistentVolumeClaim: { claimName } }) => ({
        claimName,
        ...mainOf(pod).volumeMounts.find((mount) => mount.name === name),
      }));

  for (const mode of ['native', 'standalone']) {
    it(`reach both roles of a ${mode} cluster`, () => {
      const objects = on23({ [CLAIMS]: 'state:/flink-data,shop.models:/models' }, { mode });
      for (const pod of [podOf(objects), objects.taskManagerPod]) {
        expect(claimsOf(pod)).to.eql([
          { claimName: 'state', name: 'state-pvc', mountPath: '/flink-data' },
          { claimName: 'shop.models', name: 'shop-models-pvc', mountPath: '/models' },
        ]);
      }
    });
  }

  it("stay out of the TaskManagers' template, where Flink would refuse a second volume of that name", () => {
    const template = named(on23({ [CLAIMS]: 'state:/flink-data' }), 'pod-template-orders');
    expect(JSON.stringify(template.data)).not.to.include('state-pvc');
  });

  it('are read-only when Flink is told so', () => {
    const objects = on23({ [CLAIMS]: 'state:/flink-data', 'kubernetes.persistent-volume-claim-read-only': 'true' });
    expect(claimsOf(podOf(objects))[0]).to.include({ readOnly: true });
  });

  it('take the place of the empty artifacts folder', () => {
    const paths = mountPaths(on23({ [CLAIMS]: 'jars:/opt/flink/artifacts' }));
    expect(paths.filter((path) => path === '/opt/flink/artifacts')).to.have.length(1);
  });

  it('mean nothing to an older Flink', () => {
    expect(claimsOf(podOf(on23({ [CLAIMS]: 'state:/flink-data' }, { flinkVersion: 'v2_2' })))).to.eql([]);
  });
});
