import { expect } from 'chai';
import { HA, mainContainer, modelOf, STATE } from '../specs.js';

const MIB = 2 ** 20;
const scoped = (scope, key) => `kubernetes.operator.default-configuration.${scope}.${key}`;

describe('describeCluster', () => {
  it('lays general, namespace, version-range, exact-version and spec settings in that order', () => {
    const layers = ['namespace.prod', 'flink-version.v1_18+', 'flink-version.v1_20+', 'flink-version.v1_20'];
    const config = {
      k0: 'general',
      k1: 'general',
      [scoped('namespace.other', 'k0')]: 'no',
      [scoped('flink-version.v2_0+', 'k0')]: 'no',
    };
    // Entered in reverse, so that the order of the file cannot be what decides.
    for (const [index, layer] of [...layers.entries()].reverse()) {
      Object.assign(config, { [scoped(layer, `k${index + 1}`)]: layer, [scoped(layer, `k${index + 2}`)]: layer });
    }
    const model = modelOf({ config: { k5: 'spec' } }, { config });
    expect([0, 1, 2, 3, 4, 5].map((index) => model.config.get(`k${index}`))).to.eql(['general', ...layers, 'spec']);
  });

  it("lets the spec's old name beat a default under the new one", () => {
    const model = modelOf({ config: STATE }, { config: { 'execution.checkpointing.dir': 's3://shared' } });
    expect(model.checkpointDir).to.equal('s3://lake/cp');
  });

  it('takes each option only from the scopes that may set it', () => {
    const [timeout, port, restart] = ['resource.cleanup.timeout', 'health.probe.port', 'job.restart.failed'];
    const config = { [`kubernetes.operator.${timeout}`]: '1 s', [`kubernetes.operator.${restart}`]: true };
    const defaults = {
      [scoped('namespace.prod', `kubernetes.operator.${timeout}`)]: '2 s',
      [scoped('namespace.prod', `kubernetes.operator.${port}`)]: '1',
    };
    expect(modelOf({ config }, { config: defaults }).options).to.include({
      [timeout]: 2000,
      [port]: 8085,
      [restart]: true,
    });
  });

  const onVolume = (source) => ({
    config: { 'state.savepoints.dir': 'file:///data/sp' },
    podTemplate: {
      spec: {
        ...mainContainer({ volumeMounts: [{ name: 'v', mountPath: '/data' }] }).spec,
        volumes: [{ name: 'v', ...source }],
      },
    },
  });
  const modes = [
    ['no directories', {}, 'stateless'],
    ['a remote savepoint directory', { config: STATE }, 'savepoint'],
    ['only a remote checkpoint directory', { config: { 'execution.checkpointing.dir': 'gs://a' } }, 'last-state'],
    ['a directory inside the pod', { config: { 'state.savepoints.dir': 'file:///tmp/sp' } }, 'stateless'],
    ['a claimed volume', onVolume({ persistentVolumeClaim: { claimName: 'c' } }), 'savepoint'],
    ['an emptyDir', onVolume({ emptyDir: {} }), 'stateless'],
    ['a volume with no source', onVolume({}), 'stateless'],
    [
      'a folder beside the volume',
      { ...onVolume({ nfs: {} }), config: { 'state.savepoints.dir': '/database' } },
      'stateless',
    ],
    [
      'a template file that may mount it',
      { config: { 'state.savepoints.dir': '/d', 'kubernetes.pod-template-file': '/t' } },
      'savepoint',
    ],
  ];
  for (const [situation, fields, upgradeMode] of modes) {
    it(`infers ${upgradeMode} from ${situation}`, () =>
      expect(modelOf(fields)).to.include({ upgradeMode, upgradeModeInferred: true }));
  }

  it('turns checkpoints on only for an explicit last-state', () => {
    const config = { 'state.checkpoints.dir': 's3://a' };
    expect(modelOf({ config }).checkpointIntervalMs).to.equal(undefined);
    expect(modelOf({ config, job: { upgradeMode: 'last-state' } })).to.include({
      checkpointIntervalMs: 300_000,
      retainsCheckpoints: true,
    });
  });

  const slots = { 'taskmanager.numberOfTaskSlots': 2 };
  const overrides = { ...slots, 'pipeline.jobvertex-parallelism-overrides': 'a:7,b:1' };
  const sizes = [
    ['rounds TaskManagers up', { config: slots, job: { parallelism: 3 } }, 3, 2],
    ['lets replicas decide', { config: slots, taskManager: { replicas: 4 } }, 8, 4],
    ['fits the widest vertex in standalone mode', { config: overrides, mode: 'standalone' }, 7, 4],
    ['leaves overrides to a native JobManager', { config: overrides }, 2, 1],
    ['gives a standalone session one TaskManager', { job: null, mode: 'standalone' }, 1, 1],
    ['gives a native session none', { job: null }, 1, 0],
  ];
  for (const [behaviour, fields, parallelism, taskManagers] of sizes) {
    it(behaviour, () => expect(modelOf(fields)).to.include({ parallelism, taskManagers }));
  }

  it('recognises HA under either key, by name or by class', () => {
    const factory = 'org.apache.flink.kubernetes.highavailability.KubernetesHaServicesFactory';
    expect(modelOf({ config: HA }).ha).to.eql({ type: 'kubernetes', storageDir: 's3://lake/ha' });
    const typeOf = (type) => modelOf({ config: { 'high-availability': type } }).ha.type;
    expect([factory, 'NONE', 'com.acme.Factory'].map(typeOf)).to.eql(['kubernetes', 'none', 'other']);
  });

  it("knows where each version keeps ZooKeeper's job graphs", () => {
    const config = { 'high-availability.type': 'ZOOKEEPER', 'high-availability.zookeeper.quorum': 'zk:2181' };
    expect(modelOf({ config }).ha).to.deep.include({ root: '/flink', quorum: 'zk:2181', graphPaths: ['/jobgraphs'] });
    expect(modelOf({ config, flinkVersion: 'v2_1' }).ha.graphPaths).to.eql(['/execution-plans']);
  });

  it('keeps requests and limits exact', () => {
    const resources = { requests: { cpu: '300m', memory: '1100Mi' }, limits: { cpu: 1, memory: '1500Mi' } };
    expect(modelOf({ taskManager: { resources } }).resources.taskManager).to.eql({
      cpu: 0.3,
      cpuLimit: 1,
      memory: 1100 * MIB,
      memoryLimit: 1500 * MIB,
    });
  });

  it("derives a pod from Flink's own sizes and slots", () => {
    const model = modelOf({ taskManager: {}, config: { ...slots, 'taskmanager.memory.flink.size': '1280m' } });
    expect(model.resources.taskManager).to.include({ cpu: 2, memory: 1728 * MIB });
  });

  it('describes a spec that would be refused today', () => {
    const config = {
      'kubernetes.operator.job.restart.failed': 'maybe',
      'rest.port': 'x',
      'kubernetes.pod-template-file': '/t',
    };
    const model = modelOf({ config });
    expect([model.options['job.restart.failed'], model.rest.port]).to.eql([false, 8081]);
  });
});
