import { expect } from 'chai';
import { parseDeploymentSpec } from '../../../src/api/flink-deployment.js';
import { diffSpecs } from '../../../src/flink/model/diff.js';
import { mainContainer, specOf } from '../specs.js';

const config = (config) => ({ config });
const resource = (resource) => ({ taskManager: { resource } });
const OVERRIDES = 'pipeline.jobvertex-parallelism-overrides';
const standalone = { mode: 'standalone' };

describe('diffSpecs', () => {
  const cases = [
    [
      'a state backend in other letters',
      'none',
      { config: { 'state.backend': 'RocksDB' } },
      { config: { 'state.backend': 'rocksdb' } },
    ],
    [
      'the other name of a restart strategy',
      'none',
      { config: { 'restart-strategy': 'fixed-delay' } },
      { config: { 'restart-strategy': 'fixeddelay' } },
    ],
    ['the same memory in other units', 'none', resource({ memory: '2048m' }), resource({ memory: '2Gi' })],
    [
      'the same resources as requests and limits',
      'none',
      resource({ cpu: 0.5, memory: '2g' }),
      { taskManager: { resources: { requests: { cpu: '500m', memory: '2Gi' }, limits: { cpu: 0.5 } } } },
    ],
    [
      'the same memory as a setting',
      'none',
      resource({ memory: '2g' }),
      { taskManager: {}, config: { 'taskmanager.memory.process.size': '2048 mb' } },
    ],
    [
      'defaults that are spelt out',
      'none',
      {},
      {
        mode: 'native',
        job: { state: 'running', args: [] },
        config: {},
        logConfiguration: {},
        podTemplate: { spec: {} },
      },
    ],
    [
      'a setting under its new name',
      'none',
      config({ 'state.checkpoints.dir': 's3://a/' }),
      config({ execution: { checkpointing: { dir: 's3://a' } } }),
    ],
    [
      'the same interval in other units',
      'none',
      config({ 'execution.checkpointing.interval': 60000 }),
      config({ 'execution.checkpointing.interval': '1 min' }),
    ],
    [
      'settings reordered and quoted',
      'none',
      config({ 'rest.port': 80, 'pipeline.object-reuse': true }),
      config({ 'pipeline.object-reuse': 'TRUE', 'rest.port': '80' }),
    ],
    [
      'reordered parallelism overrides',
      'none',
      config({ [OVERRIDES]: 'a:1,b:2' }),
      config({ [OVERRIDES]: 'b:2, a:1' }),
    ],
    [
      'the same labels as a map',
      'none',
      config({ 'kubernetes.jobmanager.labels': 'a:1' }),
      config({ 'kubernetes.jobmanager.labels': { a: 1 } }),
    ],
    [
      'the same quantity in a pod template',
      'none',
      { podTemplate: mainContainer({ resources: { limits: { x: 1 } } }) },
      { podTemplate: { kind: 'Pod', ...mainContainer({ resources: { limits: { x: '1000m' } } }) } },
    ],
    [
      'a change in how to upgrade or restore',
      'ignore',
      {},
      { job: { upgradeMode: 'savepoint', initialSavepointPath: 's3://a', allowNonRestoredState: true } },
    ],
    [
      'options that Flink does not read',
      'ignore',
      {},
      config({
        'kubernetes.operator.job.restart.failed': true,
        'job.autoscaler.enabled': true,
        'parallelism.default': 9,
      }),
    ],
    [
      'a parallelism that replicas override',
      'ignore',
      { taskManager: { replicas: 2 } },
      { taskManager: { replicas: 2 }, job: { parallelism: 9 } },
    ],
    ["a native job's parallelism overrides", 'scale', config({ [OVERRIDES]: 'a:1' }), config({ [OVERRIDES]: 'a:2' })],
    ["a standalone job's parallelism", 'scale', standalone, { ...standalone, job: { parallelism: 3 } }],
    [
      "a standalone job's parallelism overrides",
      'upgrade',
      standalone,
      { ...standalone, config: { [OVERRIDES]: 'a:2' } },
    ],
    ["a native job's parallelism", 'upgrade', {}, { job: { parallelism: 3 } }],
    ['a suspension', 'upgrade', {}, { job: { state: 'suspended' } }],
    ['an empty argument', 'upgrade', {}, { job: { args: [''] } }],
    ['reordered arguments', 'upgrade', { job: { args: ['a', 'b'] } }, { job: { args: ['b', 'a'] } }],
    ['one more MiB of memory', 'upgrade', resource({ memory: '2g' }), resource({ memory: '2049m' })],
    [
      'another spelling of an unknown setting',
      'upgrade',
      config({ 'acme.interval': '60s' }),
      config({ 'acme.interval': '1min' }),
    ],
    [
      'a restartNonce beyond 2^53',
      'upgrade',
      { restartNonce: '1700000000000000001' },
      { restartNonce: '1700000000000000002' },
    ],
    ['a pod annotation', 'upgrade', {}, { podTemplate: { metadata: { annotations: { rev: '7' } } } }],
    [
      'an empty label selector',
      'upgrade',
      {},
      { podTemplate: { spec: { affinity: { term: { labelSelector: {} } } } } },
    ],
    [
      'a savepointRedeployNonce beside a new image',
      'redeploy',
      { job: { savepointRedeployNonce: 1 } },
      { job: { savepointRedeployNonce: 2 }, image: 'other' },
    ],
  ];
  for (const [change, kind, a, b] of cases) {
    it(`gives '${kind}' for ${change}`, () => {
      expect([diffSpecs(specOf(a), specOf(b)).kind, diffSpecs(specOf(b), specOf(a)).kind]).to.eql([kind, kind]);
    });
  }

  it('acts on a nonce that appears, even at zero, but not on one that goes', () => {
    const nonces = specOf({ restartNonce: 0, job: { savepointRedeployNonce: 0 } });
    expect([diffSpecs(specOf(), nonces).kind, diffSpecs(nonces, specOf()).kind]).to.eql(['redeploy', 'none']);
  });

  it('sees no change in the nulls and defaults that the Java operator records', () => {
    const role = { resource: { cpu: 1.0, memory: '2048m', ephemeralStorage: null }, replicas: null, podTemplate: null };
    const job = { entryClass: null, args: [], state: 'running', savepointTriggerNonce: null };
    const recorded = specOf({
      job,
      restartNonce: null,
      mode: null,
      ingress: null,
      jobManager: { ...role, replicas: 1 },
      taskManager: role,
    });
    expect(diffSpecs(parseDeploymentSpec(recorded).spec, specOf()).changes).to.eql([]);
  });

  it('lists each change under the name it was written with', () => {
    expect(diffSpecs(specOf(), specOf({ image: 'new', config: { 'state.backend': 'rocksdb' } })).changes).to.eql([
      { field: 'spec.image', kind: 'upgrade', before: 'flink:1.20', after: 'new' },
      { field: 'spec.flinkConfiguration.state.backend', kind: 'upgrade', before: undefined, after: 'rocksdb' },
    ]);
  });

  it('compares session jobs', () => {
    const jobOf = (jarURI) => ({ deploymentName: 'shared', job: { jarURI } });
    expect([diffSpecs(jobOf('a'), jobOf('a')).kind, diffSpecs(jobOf('a'), jobOf('b')).kind]).to.eql([
      'none',
      'upgrade',
    ]);
  });
});
