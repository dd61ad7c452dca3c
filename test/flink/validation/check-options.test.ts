import { expect } from 'chai';
import { describeProblem } from '../../../src/api/problem.js';
import { validateSessionJob } from '../../../src/flink/model/session-job.js';
import { resolveCluster } from '../../../src/flink/model/resolved-spec.js';
import { validateDeployment } from '../../../src/flink/validation/validate.js';
import { mainContainer, modelOf, noDefaults, ref, specOf, STATE } from '../specs.js';

const validate = (fields, previous?) =>
  validateDeployment(ref, specOf(fields), noDefaults, previous && specOf(previous));
const said = ({ problems, warnings }) => [...problems, ...warnings].map(describeProblem);
const OP = 'kubernetes.operator.';
const ZOOKEEPER = {
  'high-availability.type': 'zookeeper',
  'high-availability.storageDir': 's3://lake/ha',
  'high-availability.zookeeper.quorum': 'zk:2181',
};

describe("a spec's Flink settings", () => {
  const mistakes = [
    ['v1_20', 'state.backend.type', 'rocksbd', 'Did you mean rocksdb?'],
    ['v1_20', 'restart-strategy', 'fixed_dellay', 'Did you mean fixed-delay?'],
    ['v1_20', 'execution.checkpointing.mode', 'EXACTLY-ONCE', 'Did you mean EXACTLY_ONCE?'],
    ['v1_20', 'execution.checkpointing.intervall', '2 s', 'Did you mean execution.checkpointing.interval?'],
    ['v1_20', 'execution.checkpoint.interval', '2 s', 'Did you mean execution.checkpointing.interval?'],
    ['v1_20', 'taskmanager.numberoftaskslots', '2', 'Did you mean taskmanager.numberOfTaskSlots?'],
    ['v1_20', 'execution.checkpointing.directory', 's3://a', 'Did you mean execution.checkpointing.dir?'],
    ['v1_18', 'state.savepoints.path', 's3://a', 'Did you mean state.savepoints.dir?'],
    ['v1_20', 'kubernetes.operater.job.restart.failed', 'true', 'start with kubernetes.operator.'],
    ['v1_20', 'rest.prot', '80', 'Did you mean rest.port?'],
    ['v1_18', 'state.checkpoint.dir', 's3://a', 'Did you mean state.checkpoints.dir?'],
    ['v2_2', 'table.exec.state.tll', '1 d', 'Did you mean table.exec.state.ttl?'],
    ['v2_2', 'table.exec.state.ttl', '1 week', 'must be a duration'],
    ['v2_0', 'state.backend.forst.memory.managed', 'yes', 'must be true or false'],
    ['v1_20', 'state.backend.rocksdb.block.cache-size', '64Mi', 'must be a size'],
    ['v1_20', 'state.backend.rocksdb.compression.per.level', 'NO_COMPRESSION;GZIP', 'each one of'],
    ['v1_18', 'heartbeat.timeout', '50 s', 'must be a whole number for Flink 1.18'],
    ['v2_1', 'state.backend.type', 'filesystem', 'must be one of hashmap, rocksdb, forst'],
    ['v2_1', 'security.ssl.enabled', 'true', 'security.ssl.internal.enabled and security.ssl.rest.enabled'],
    ['v1_16', 'execution.checkpointing.interval-during-backlog', '1 min', 'It needs Flink 1.19 or later'],
    ['v1_16', 'execution.checkpointing.interval', 'PT1M', 'that Flink 1.16 cannot read'],
    ['v1_16', `${OP}periodic.checkpoint.interval`, '1 min', 'has no effect on Flink 1.16'],
    ['v1_16', `${OP}checkpoint.type`, 'INCREMENTAL', 'has no effect on Flink 1.16'],
    ['v1_20', `${OP}checkpoint.type`, 'INCREMENTAL', 'configured type'],
    ['v1_20', 'job.upgrade.strategy', 'warm', `The option is ${OP}job.upgrade.strategy`],
    ['v1_20', 'pipeline.max-parallelism', '1', "below the job's parallelism of 2"],
    ['v1_20', 'containerized.master.env.FLINK_PROPERTIES', 'a: b', 'cannot apply'],
  ];
  for (const [flinkVersion, key, value, advice] of mistakes) {
    it(`are warned of for ${key}: ${value} on ${flinkVersion}`, () => {
      const result = validate({ flinkVersion, config: { [key]: value } });
      expect(result.problems).to.eql([]);
      expect(said(result)).to.have.length(1);
      expect(said(result)[0]).to.include(`spec.flinkConfiguration.${key}:`).and.include(advice);
    });
  }

  const sound = {
    ...Object.fromEntries(
      `kafka.topic app.timeout job.name env.name rest.url rest.host state.ttl table.name task.id web.url pipeline.id
      topic parallelism.source s3.access-key s3.path.style.access fs.s3a.endpoint fs.azure.account.key.a gs.retry.max-attempt
      presto.s3.max-connections flink.hadoop.dfs.replication metrics.reporter.prom.factory.class metrics.reporters
      traces.reporter.otel.exporter.endpoint containerized.taskmanager.env.TZ external-resource.gpu.amount
      kubernetes.taskmanager.labels.team kubernetes.rest-service.annotations.a/b pipeline.global-job-parameters.x
      table.exec.hive.infer-source-parallelism state.backend.gemini.local.dir high-availability.consul.quorum
      dstl.dfs.base-path env.java.home`
        .split(/\s+/)
        .map((key) => [key, 'x']),
    ),
    'state.backend': 'com.example.BackendFactory',
    'restart-strategy.type': 'FixedDelay',
    'execution.checkpointing.mode': 'at_least_once',
    'execution.checkpointing.num-retained': 3,
    'execution.checkpointing.min-pause': '${PAUSE}',
    'pipeline.max-parallelism': 2,
    'taskmanager.memory.managed.fraction': 0.1,
  };
  for (const flinkVersion of ['v1_15', 'v1_18', 'v1_20', 'v2_1', 'v2_4']) {
    it(`cause no noise on ${flinkVersion} if they are sound, or an application's or a plug-in's`, () =>
      expect(said(validate({ flinkVersion, config: sound }))).to.eql([]));
  }

  it('never have their values quoted', () =>
    expect(said(validate({ config: { 'state.backend': 'hunter2', 'heartbeat.timeout': 'hunter2' } })).join())
      .to.include('heartbeat.timeout')
      .and.not.include('hunter2'));

  describe('with a value that Flink cannot read', () => {
    const bad = { config: { 'execution.checkpointing.mode': 'EXACTLY-ONCE' } };
    const fields = (next, previous) => validate(next, previous).problems.map(({ field }) => field);

    it('are refused in the edit that brings it in', () =>
      expect(fields(bad, {})).to.eql(['spec.flinkConfiguration.execution.checkpointing.mode']));

    it('are refused in a move to a version that has dropped it', () => {
      const config = { 'state.backend': 'filesystem' };
      expect(fields({ config, flinkVersion: 'v2_1' }, { config })).to.eql(['spec.flinkConfiguration.state.backend']);
    });

    it('block no edit of a job that is deployed with it', () =>
      expect(fields({ ...bad, image: 'next' }, bad)).to.eql([]));

    it('are let through with the checks off', () =>
      expect(fields({ config: { ...bad.config, [`${OP}job.upgrade.checks.enabled`]: false } }, {})).to.eql([]));
  });

  it("are checked for a session job by its cluster's version, or by every version while that is not known", () => {
    const flinkConfiguration = {
      'state.backend': 'filesystem',
      'restart-strategy': 'fixed_dellay',
      'pipeline.nmae': 'a',
    };
    const spec = { deploymentName: 'orders', job: { upgradeMode: 'stateless' }, flinkConfiguration };
    const keysOn = (cluster) =>
      validateSessionJob('a', spec, cluster).warnings.map(({ field }) => field.split('.').slice(2).join('.'));
    expect(keysOn(modelOf({ job: null, flinkVersion: 'v2_1' }))).to.eql(Object.keys(flinkConfiguration));
    expect(keysOn(resolveCluster(ref, {}, noDefaults))).to.eql(['restart-strategy', 'pipeline.nmae']);
  });
});

describe('what works otherwise than its author may expect', () => {
  const batch = { ...STATE, 'execution.runtime-mode': 'BATCH' };
  const standalone = (args, more = {}) => ({
    mode: 'standalone',
    podTemplate: mainContainer({ envFrom: [{ secretRef: { name: 'db' } }] }),
    job: { args },
    ...more,
  });
  const cases = [
    ['a batch job with directories and no mode', { config: batch }, []],
    [
      'a batch job that asks for savepoints',
      { config: batch, job: { upgradeMode: 'savepoint' } },
      ['cannot keep state'],
    ],
    [
      'FLINK_PROPERTIES',
      { podTemplate: mainContainer({ env: [{ name: 'FLINK_PROPERTIES', value: 'a: b' }] }) },
      ['containers[0].env[0]: sets FLINK_PROPERTIES'],
    ],
    [
      'a leading -D and a variable',
      standalone(['-Da=b', '--password', '$(PW)', '-Dc=d']),
      ['args[0]: is a setting', 'args[2]: gets'],
    ],
    ["a leading option of Flink's", standalone(['--host', 'db']), ['args[0]: reaches the job']],
    [
      'arguments whose reading is chosen',
      standalone(['-Da=b', '$(PW)'], { config: { [`${OP}job.args.interpreted`]: true } }),
      [],
    ],
    ['the same arguments in native mode', standalone(['-Da=b', '$(PW)'], { mode: 'native' }), []],
    [
      'ZooKeeper with SASL',
      { config: { ...ZOOKEEPER, 'security.kerberos.login.contexts': 'Client,KafkaClient' } },
      ['SASL with ZooKeeper'],
    ],
    [
      'ZooKeeper with TLS',
      { config: { ...ZOOKEEPER, 'env.java.opts': '-Dzookeeper.client.secure=true' } },
      ['TLS with ZooKeeper'],
    ],
    [
      'ZooKeeper beside Kerberos for Kafka',
      { config: { ...ZOOKEEPER, 'security.kerberos.login.contexts': 'KafkaClient' } },
      [],
    ],
  ];
  for (const [what, fields, expected] of cases) {
    it(`is ${expected.length > 0 ? '' : 'not '}named for ${what}`, () => {
      const lines = said(validate(fields));
      expect(lines).to.have.length(expected.length);
      expected.forEach((text, at) => expect(lines[at]).to.include(text));
    });
  }

  const jars = [
    ['hdfs://nn/a.jar', 'not by the scheme hdfs'],
    ['gs://b/a.jar', 'not by the scheme gs'],
    ['abfss://c@a/a.jar', 'not by the scheme abfss'],
    ['https://198.19.0.1/a.jar', '198.18.0.0/15'],
  ];
  for (const [jarURI, text] of jars) {
    it(`is named for a session job's jar at ${jarURI}`, () =>
      expect(
        said(validateSessionJob('a', { deploymentName: 'orders', job: { jarURI } }, modelOf({ job: null })))[0],
      ).to.include(text));
  }
});
