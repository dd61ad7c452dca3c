import { expect } from 'chai';
import { FlinkVersion } from '../../../src/api/flink-deployment.js';
import { diffSpecs, specDigest } from '../../../src/flink/model/diff.js';
import { resolveSessionJob, runRequest } from '../../../src/flink/model/session-job.js';
import { formIn, optionNamed } from '../../../src/flink/options/options.js';
import { atLeast, parseVersion } from '../../../src/flink/version.js';
import { filesOf, settingsOf } from '../objects/reading.js';
import { HA, modelOf, objectsOf, specOf } from '../specs.js';

const written = (flinkVersion, config, defaults = {}) =>
  settingsOf(objectsOf({ flinkVersion, config }, {}, { config: defaults }));

describe("the table of Flink's options", () => {
  it('has core, Kubernetes, SQL, RocksDB and Python options for every version that is accepted', () => {
    const keys = [
      'rest.port',
      'kubernetes.namespace',
      'table.exec.state.ttl',
      'state.backend.rocksdb.localdir',
      'python.files',
    ];
    for (const version of FlinkVersion.options.map(parseVersion).filter((each) => atLeast(each, 1, 15))) {
      for (const key of keys)
        expect(formIn(optionNamed(key), version), `${key} in ${JSON.stringify(version)}`).to.not.equal(undefined);
    }
  });

  const oldNames = [
    ['state.checkpoints.create-subdir', 'execution.checkpointing.create-subdir', 'false', 'true'],
    ['security.principal', 'security.kerberos.login.principal', 'a', 'b'],
    ['security.keytab', 'security.kerberos.login.keytab', '/a', '/b'],
    ['web.port', 'rest.port', '9000', '9001'],
    ['jobmanager.web.submit.enable', 'web.submit.enable', 'false', 'true'],
    ['recovery.jobmanager.port', 'high-availability.jobmanager.port', '7000', '7001'],
    ['akka.ask.timeout', 'pekko.ask.timeout', '1 min', '2 min'],
  ];
  for (const [old, current, value, byDefault] of oldNames) {
    it(`makes ${old} and ${current} one setting`, () => {
      expect(modelOf({ config: { [old]: value } }, { config: { [current]: byDefault } }).config.get(current)).to.equal(
        value,
      );
      expect(diffSpecs(specOf({ config: { [old]: value } }), specOf({ config: { [current]: value } })).kind).to.equal(
        'none',
      );
    });
  }

  it('serves and binds the ports that were given under old names', () => {
    const objects = objectsOf({ config: { ...HA, 'web.port': 9000, 'recovery.jobmanager.port': 7000 } });
    expect(settingsOf(objects)).to.include({ 'rest.bind-port': '9000', 'high-availability.jobmanager.port': '7000' });
    expect(objects.dependents.find(({ metadata }) => metadata.name === 'orders-rest').spec.ports[0].port).to.equal(
      9000,
    );
  });

  it('keeps a setting apart from the one that it falls back to', () => {
    const { config } = modelOf({
      config: { 'rest.port': 1, 'rest.bind-port': 2, 'kubernetes.taskmanager.service-account': 'tm' },
    });
    expect(['rest.port', 'rest.bind-port', 'kubernetes.service-account'].map((key) => config.get(key))).to.eql([
      '1',
      '2',
      'flink',
    ]);
  });

  it('adds the name that a version knows, and only if it knows none that was given', () => {
    expect(written('v1_17', { 'pekko.ask.timeout': '1 min' })).to.include({ 'akka.ask.timeout': '1 min' });
    expect(written('v1_20', { 'akka.ask.timeout': '1 min' })).to.not.have.property('pekko.ask.timeout');
  });

  it("sends a session job's setting under the name that beats its cluster's", () => {
    const cluster = modelOf({
      job: null,
      config: { 'execution.checkpointing.dir': 's3://theirs', 'state.backend.type': 'hashmap' },
    });
    const flinkConfiguration = {
      'state.checkpoints.dir': 's3://mine',
      'state.backend': 'rocksdb',
      'execution.checkpointing.interval': 'PT1M',
    };
    const request = runRequest(resolveSessionJob('orders', { job: {}, flinkConfiguration }, cluster), cluster, 'id');
    expect(request.flinkConfiguration).to.include({
      'execution.checkpointing.dir': 's3://mine',
      'state.backend.type': 'rocksdb',
      'execution.checkpointing.interval': '60000 ms',
    });
  });

  const forms = [
    ['kubernetes.taskmanager.node-selector', '{disk: ssd, zone: "a:b"}', `disk:ssd,'zone:''a:b'''`],
    ['kubernetes.container.image.pull-secrets', '[one, two]', 'one;two'],
    ['kubernetes.taskmanager.tolerations', '[{key: a, operator: Exists}, {key: b}]', 'key:a,operator:Exists;key:b'],
    ['table.exec.state.ttl', 'P1D', '86400000 ms'],
  ];
  for (const [key, given, read] of forms) {
    it(`writes ${given} as Flink 1 reads it, and leaves it for Flink 2.1`, () => {
      for (const version of ['v1_16', 'v1_20']) expect(written(version, { [key]: given })[key]).to.equal(read);
      expect(written('v2_1', { [key]: given })[key]).to.equal(given);
    });
  }

  it('rewrites an ISO duration for Flink 2.0, also among the defaults', () =>
    expect(written('v2_0', {}, { 'heartbeat.timeout': 'PT1M' })['heartbeat.timeout']).to.equal('60000 ms'));

  it('leaves text and the keys of an application as they are', () => {
    const config = { 'pipeline.name': '[a, b]', 'app.window': 'PT1M', 'app.tags': '{a: b}' };
    expect(written('v1_20', config)).to.include(config);
  });

  it('gives Flink 1.20 a config.yaml for the option that needs one', () => {
    const config = { 'pipeline.serialization-config': '[a.B: {type: pojo}]' };
    expect(filesOf(objectsOf({ config }))['config.yaml']).to.include('"[a.B: {type: pojo}]"');
  });

  const comparisons = [
    ['state.backend.rocksdb.compaction.style', 'level', 'LEVEL', 'none'],
    ['table.exec.mini-batch.allow-latency', '60s', '1 min', 'none'],
    ['state.backend.rocksdb.write-batch-size', '2048 kb', '2m', 'none'],
    ['pipeline.classpaths', '[a, b]', 'a;b', 'none'],
    ['pipeline.classpaths', 'a;b', 'b;a', 'upgrade'],
    ['metrics.reporter.any.interval', '60s', '1 min', 'none'],
    ['jobstore.cache-size', '9007199254740993', '9007199254740992', 'upgrade'],
  ];
  for (const [key, before, after, kind] of comparisons) {
    it(`finds ${kind} between ${before} and ${after} for ${key}`, () =>
      expect(diffSpecs(specOf({ config: { [key]: before } }), specOf({ config: { [key]: after } })).kind).to.equal(
        kind,
      ));
  }

  it('has no bearing on the digest that is stored for a spec', () => {
    const config = {
      'akka.ask.timeout': '60s',
      'state.checkpoints.dir': 's3://cp/',
      'state.checkpoints.create-subdir': 'FALSE',
      'state.backend.rocksdb.compaction.style': 'LEVEL',
      'high-availability': 'kubernetes',
      'recovery.mode': 'zookeeper',
      'kubernetes.taskmanager.labels': 'b:2,a:1',
    };
    // Restore records hold digests like this one, so it may never change.
    expect(specDigest(specOf({ config }))).to.equal('a29ca18e59b8b0faf462217a1ecef331');
  });
});
