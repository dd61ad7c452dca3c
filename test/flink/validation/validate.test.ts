import { readdirSync, readFileSync } from 'node:fs';
import { expect } from 'chai';
import fc from 'fast-check';
import { parseAllDocuments } from 'yaml';
import { buildCluster } from '../../../src/flink/objects/objects.js';
import { validateDeployment } from '../../../src/flink/validation/validate.js';
import { HA, mainContainer, noDefaults, owner, ref, specOf, STATE } from '../specs.js';

const validate = (fields, previous?, defaults = noDefaults) =>
  validateDeployment(ref, specOf(fields), defaults, previous && specOf(previous));
const fieldsOf = (findings) => findings.map(({ field }) => field.replace(/^spec\.(flinkConfiguration\.)?/, ''));
const option = (name, value) => ({ [`kubernetes.operator.${name}`]: value });
const memory = (role, size) => ({ [role]: { resource: { memory: size } } });

describe('validateDeployment', () => {
  const refused = [
    ['no Flink version', { flinkVersion: undefined }, 'flinkVersion'],
    ['a Flink version that is too old', { flinkVersion: 'v1_13' }, 'flinkVersion'],
    ['no service account', { serviceAccount: null }, 'serviceAccount'],
    ['an unknown pull policy', { imagePullPolicy: 'Sometimes' }, 'imagePullPolicy'],
    ['an Ingress with no template', { ingress: {} }, 'ingress.template'],
    ['a misspelt placeholder', { ingress: { template: '{{nmae}}.example' } }, 'ingress.template'],
    ['an unknown log file', { logConfiguration: { 'log4j.xml': '' } }, 'logConfiguration.log4j.xml'],
    ['a cluster id', { config: { 'kubernetes.cluster-id': 'x' } }, 'kubernetes.cluster-id'],
    [
      'a health check without recovery',
      {
        config: { ...option('cluster.health-check.enabled', true), ...option('jm-deployment-recovery.enabled', false) },
      },
      'kubernetes.operator.cluster.health-check.enabled',
    ],
    [
      'an option that is no boolean',
      { config: option('job.restart.failed', 'yes') },
      'kubernetes.operator.job.restart.failed',
    ],
    ['HA without a directory', { config: { 'high-availability': 'kubernetes' } }, 'high-availability.storageDir'],
    ['a range of ports', { config: { 'rest.bind-port': '8081-8090' } }, 'rest.bind-port'],
    ['zero slots', { config: { 'taskmanager.numberOfTaskSlots': 0 } }, 'taskmanager.numberOfTaskSlots'],
    ['a malformed map', { config: { 'kubernetes.secrets': 'a:b:c' } }, 'kubernetes.secrets'],
    [
      'a restore path among the settings',
      { config: { 'execution.savepoint.path': 's3://sp' } },
      'execution.savepoint.path',
    ],
    ['a line break in a key', { config: { 'a\nkubernetes.namespace': 'x' } }, 'a'],
    ['a # in JVM options', { config: { 'env.java.opts.all': '-Dpw=a#b' } }, 'env.java.opts.all'],
    ['a # in a setting of Flink 1.18', { flinkVersion: 'v1_18', config: { 's3.secret-key': 'a#b' } }, 's3.secret-key'],
    ['a # in an argument of Flink 1.18', { flinkVersion: 'v1_18', job: { args: ['ok', 'a#b'] } }, 'job.args[1]'],
    ['a remote jar on Flink 1.18', { flinkVersion: 'v1_18', job: { jarURI: 'https://a/b.jar' } }, 'job.jarURI'],
    ['a NUL in a standalone argument', { mode: 'standalone', job: { args: ['a\0'] } }, 'job.args[0]'],
    [
      'an argument that Flink would take for its own',
      { mode: 'standalone', job: { args: ['x', '-c'] } },
      'job.args[1]',
    ],
    ['a job with no jar', { job: { jarURI: undefined } }, 'job.jarURI'],
    [
      'last-state without a checkpoint directory',
      { job: { upgradeMode: 'last-state' } },
      'execution.checkpointing.dir',
    ],
    [
      'a savepoint trigger without a directory',
      { job: { savepointTriggerNonce: 0 } },
      'execution.checkpointing.savepoint-dir',
    ],
    ['a parallelism of zero', { job: { parallelism: 0 } }, 'job.parallelism'],
    ['no memory', { jobManager: {} }, 'jobManager.resource.memory'],
    ['memory that is no quantity', memory('jobManager', 'lots'), 'jobManager.resource.memory'],
    ['too little JobManager memory', memory('jobManager', '583m'), 'jobManager.resource.memory'],
    ['too little TaskManager memory', memory('taskManager', '981m'), 'taskManager.resource.memory'],
    [
      'more Flink memory than the process has',
      { config: { 'taskmanager.memory.flink.size': '2g' } },
      'taskManager.resource.memory',
    ],
    [
      'a request above its limit',
      { jobManager: { resources: { requests: { memory: '2Gi' }, limits: { memory: '1Gi' } } } },
      'jobManager.resources.requests.memory',
    ],
    ['zero CPUs', { jobManager: { resource: { memory: '1g', cpu: 0 } } }, 'jobManager.resource.cpu'],
    ['two JobManagers without HA', { jobManager: { resource: { memory: '1g' }, replicas: 2 } }, 'jobManager.replicas'],
    ['zero TaskManagers', { taskManager: { resource: { memory: '1g' }, replicas: 0 } }, 'taskManager.replicas'],
    ['containers that are no list', { podTemplate: { spec: { containers: {} } } }, 'podTemplate.spec.containers'],
    [
      'a mount over the configuration',
      { podTemplate: mainContainer({ volumeMounts: [{ name: 'c', mountPath: '/opt/flink/conf/' }] }) },
      'podTemplate.spec.containers',
    ],
  ];
  for (const [what, fields, field] of refused) {
    it(`refuses ${what}, and names ${field}`, () => {
      const { model, problems } = validate(fields);
      expect([model, fieldsOf(problems)]).to.eql([undefined, [field]]);
    });
  }

  const accepted = [
    ['the least memory that will do', { ...memory('jobManager', '584m'), ...memory('taskManager', '982m') }],
    [
      'less memory with no managed memory',
      { ...memory('taskManager', '800m'), config: { 'taskmanager.memory.managed.size': 0 } },
    ],
    ['a savepoint interval of zero', { config: option('periodic.savepoint.interval', '0ms') }],
    ['arguments with a # or a line break', { job: { args: ['a#b', 'two\nlines'] } }],
    [
      'a # in a standalone argument of Flink 1.18',
      { flinkVersion: 'v1_18', mode: 'standalone', job: { args: ['a#b'] } },
    ],
    ['a Python job with no jar', { job: { jarURI: undefined, args: ['-py', '/srv/clicks.py'] } }],
    [
      'a reactive standalone session cluster',
      { job: null, mode: 'standalone', config: { 'scheduler-mode': 'reactive' } },
    ],
    [
      'a stateful job with HA',
      {
        config: { ...HA, ...STATE, 'state.backend': 'hashmap', 'state.backend.incremental': false },
        job: { upgradeMode: 'savepoint' },
      },
    ],
  ];
  for (const [what, fields] of accepted) {
    it(`accepts ${what} without a warning`, () =>
      expect(validate(fields)).to.deep.include({ problems: [], warnings: [] }));
  }

  it('says how much memory would do', () => {
    const { problems } = validate({ ...memory('jobManager', '100m'), ...memory('taskManager', '100m') });
    expect(problems.map(({ fix }) => /\d+m/.exec(fix)[0])).to.eql(['584m', '982m']);
  });

  it('reports every problem at once, and each only once', () => {
    const spec = specOf({ serviceAccount: undefined, job: { parallelism: 'two' }, ...memory('jobManager', 2048) });
    const { problems } = validateDeployment({ ...ref, name: 'Orders' }, spec, noDefaults);
    expect(fieldsOf(problems)).to.have.members([
      'metadata.name',
      'serviceAccount',
      'job.parallelism',
      'jobManager.resource.memory',
    ]);
  });

  const lastState = { config: { ...STATE, ...HA }, job: { upgradeMode: 'last-state', state: 'suspended' } };
  const withoutHa = { ...lastState, config: STATE };
  const changes = [
    ['a new mode', {}, { mode: 'standalone' }, ['mode']],
    ['the default mode written out', {}, { mode: 'native' }, []],
    ['a removed job', {}, { job: null }, ['job']],
    ['a redeploy from nowhere', {}, { job: { savepointRedeployNonce: 1 } }, ['job.initialSavepointPath']],
    ['a new version over HA data alone', lastState, { ...lastState, flinkVersion: 'v2_1' }, ['flinkVersion']],
    ['a new version for a job that has no HA data', withoutHa, { ...withoutHa, flinkVersion: 'v2_1' }, []],
    [
      'a new version that discards that data',
      lastState,
      { job: { upgradeMode: 'stateless' }, flinkVersion: 'v2_1' },
      [],
    ],
  ];
  for (const [change, previous, next, fields] of changes) {
    it(`${fields.length ? 'refuses' : 'accepts'} ${change}`, () =>
      expect(fieldsOf(validate(next, previous).problems)).to.eql(fields));
  }

  const warned = [
    ['a stateful job with no upgradeMode', { config: { ...STATE, ...HA } }, 'UpgradeModeOmitted'],
    [
      'a stateful job with HA turned off',
      { config: { ...STATE, 'high-availability': 'NONE' }, job: { upgradeMode: 'savepoint' } },
      'NoHighAvailability',
    ],
    [
      'checkpoints inside the pod',
      { config: { ...HA, 'state.checkpoints.dir': 'file:///tmp' }, job: { upgradeMode: 'last-state' } },
      'EphemeralState',
    ],
    ['memory given twice', { config: { 'jobmanager.memory.process.size': '1g' } }, 'ConflictingSettings'],
    [
      'a setting under two names',
      { config: { 'state.backend': 'hashmap', 'state.backend.type': 'rocksdb' } },
      'ConflictingSettings',
    ],
    [
      'replicas that differ from the parallelism',
      { taskManager: { replicas: 4, resource: { memory: '2g' } } },
      'ConflictingSettings',
    ],
    [
      "the autoscaler's settings",
      { config: { 'job.autoscaler.enabled': 'true', ...option('job.autoscaler.metrics.window', '1m') } },
      'AutoscalerUnavailable',
    ],
    [
      'an option that only the administrator may set',
      { config: option('resource.cleanup.timeout', '1s') },
      'IgnoredOption',
    ],
    [
      'a variable in a standalone argument',
      { mode: 'standalone', job: { args: ['$(PW)'] }, podTemplate: mainContainer({ env: [{ name: 'PW' }] }) },
      'LiteralArgument',
    ],
  ];
  for (const [what, fields, reason] of warned) {
    it(`warns ${reason} of ${what}`, () => {
      const { problems, warnings } = validate(fields);
      expect([problems, warnings.map((warning) => warning.reason)]).to.eql([[], [reason]]);
    });
  }

  describe("the operator's files", () => {
    const attempt = (key, path, config = option('user.files.allowed-paths', '/allowed')) => {
      const read = [];
      const defaults = { config, readFile: (file) => (read.push(file), Buffer.from('spec: {}')) };
      const { problems } = validate(
        { config: { [key]: path, 'security.kerberos.login.principal': 'a' } },
        undefined,
        defaults,
      );
      return { fields: fieldsOf(problems), read: [...new Set(read)] };
    };
    const keys = [
      'kubernetes.pod-template-file',
      'kubernetes.pod-template-file.taskmanager',
      'security.kerberos.login.keytab',
      'security.kerberos.krb5-conf.path',
    ];
    for (const key of keys) {
      it(`are read for ${key} only where allowed`, () => {
        for (const path of ['/private/a', '/allowed/../private/a', '/allowed-not/a', 'allowed/a']) {
          expect(attempt(key, path), path).to.eql({ fields: [key], read: [] });
        }
        expect(attempt(key, '/allowed/a')).to.eql({ fields: [], read: ['/allowed/a'] });
        expect(attempt(key, '/allowed/a', {})).to.eql({ fields: [key], read: [] });
      });
    }

    it('cannot be allowed by the spec itself', () => {
      const config = { ...option('user.files.allowed-paths', '/'), 'kubernetes.pod-template-file': '/private/a' };
      expect(validate({ config }).problems[0].message).to.include('not allowed');
    });
  });

  it('answers any input with problems or a model that builds, and never repeats a value', () => {
    const junk = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom('hunter2#', null, -1, 1.5, true, ''),
        fc.array(tie('value'), { maxLength: 2 }),
        tie('map'),
      ),
      map: fc.dictionary(
        fc.constantFrom(
          'spec',
          'containers',
          'name',
          'env',
          'args',
          'resource',
          'memory',
          'metadata',
          'labels',
          'rest.port',
          'constructor',
        ),
        tie('value'),
        { maxKeys: 2 },
      ),
    })).value;
    const field = fc.constantFrom('job', 'podTemplate', 'jobManager', 'config', 'ingress', 'mode', 'restartNonce');
    const check = (name, value) => {
      const { model, problems, warnings } = validate({ [name]: value });
      expect(JSON.stringify([problems, warnings])).not.to.include('hunter2');
      if (model) buildCluster(model, { clusterId: 'a', owner, generation: 1, runId: 'r' });
      else expect(problems).not.to.eql([]);
    };
    fc.assert(fc.property(field, junk, check), { seed: 1, numRuns: 400 });
  });

  const examples = new URL('../../../examples/', import.meta.url);
  for (const file of readdirSync(examples).filter((name) => name.endsWith('.yaml'))) {
    const documents = parseAllDocuments(readFileSync(new URL(file, examples), 'utf8')).map((document) =>
      document.toJS(),
    );
    for (const { metadata, spec } of documents.filter(({ kind }) => kind === 'FlinkDeployment')) {
      it(`finds nothing to say about examples/${file}`, () => {
        const { model, problems, warnings } = validateDeployment(
          { namespace: 'default', ...metadata },
          spec,
          noDefaults,
        );
        expect([...problems, ...warnings]).to.eql([]);
        expect(model.spec, 'no field is dropped as unknown').to.eql(spec);
      });
    }
  }
});
