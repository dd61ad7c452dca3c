import { expect } from 'chai';
import fc from 'fast-check';
import { resolveCluster } from '../../../src/flink/model/resolved-spec.js';
import { job, running } from './examples.js';
import { interpreterOn } from './lua.js';

const { conditions, ...apacheRunning } = running;
const [ready] = conditions;
const jobWith = (fields) => ({ job: { ...job().spec.job, ...fields } });
const suspended = jobWith({ state: 'suspended' });
const copy = (spec, status, metadata = {}) => ({
  ...job('orders', spec),
  metadata: { generation: 1, ...metadata },
  status,
});

const some = (fields) => fc.record(fields, { requiredKeys: [], noNullPrototype: true });
const count = fc.integer({ min: 1, max: 9 });
const size = fc.constantFrom('1024m', '1728 mb', '2g', '2G', '3 gibibytes', '4294967296');
const memory = fc.oneof(size, fc.constantFrom('2Gi', '1.5Gi', '1536Mi', '1.5g', '2GiB', '2e9'));
const quantities = some({ cpu: fc.constantFrom(1, '2', '250m', '0.5'), memory });
const role = some({
  replicas: count,
  resource: some({ cpu: fc.constantFrom(0.05, 0.5, 2), memory }),
  resources: some({ requests: quantities, limits: quantities }),
});
const specs = some({
  mode: fc.constantFrom('native', 'standalone'),
  job: some({ parallelism: count }),
  jobManager: role,
  taskManager: role,
  flinkConfiguration: some({
    taskmanager: some({ numberOfTaskSlots: count, memory: some({ 'task.heap.size': size, 'managed.size': size }) }),
    'parallelism.default': count.map(String),
    'pipeline.jobvertex-parallelism-overrides': fc.constant('a:3, b:12'),
    'kubernetes.internal.taskmanager.replicas': count,
    'kubernetes.jobmanager.cpu': fc.constant('1.5'),
    'kubernetes.taskmanager.cpu.amount': fc.constant('3'),
    'taskmanager.cpu.cores': fc.constant(2.5),
    'jobmanager.memory.heap.size': size,
    'jobmanager.memory.process.size': size,
    'taskmanager.memory.flink.size': size,
  }),
});

/** The interpreter's behaviour, for any Lua. */
export function interpreterCases(run: (chunk: string) => string): void {
  const call = interpreterOn(run);
  const components = (spec) => call('GetComponents', job('orders', spec))[0];
  const requests = (spec) => components(spec).map((each) => each.replicaRequirements.resourceRequest);

  describe('sizing', () => {
    for (const [memory, expected] of [
      ['2048m', '2048Mi'],
      ['2g', '2048Mi'],
      ['2G', '2048Mi'],
      ['2 gb', '2048Mi'],
      ['2Gi', '2048Mi'],
      ['1.5Gi', '1536Mi'],
      ['1.5g', '1430Mi'],
      ['1073741824', '1024Mi'],
      ['lots', undefined],
    ]) {
      it(`reads memory ${memory} as ${expected}`, () => {
        expect(requests({ taskManager: { resource: { memory } } })[1].memory).to.equal(expected);
      });
    }

    const counts = [
      ['assumes one slot', jobWith({ parallelism: 8 }), [1, 8]],
      [
        'rounds up',
        { ...jobWith({ parallelism: 5 }), flinkConfiguration: { 'taskmanager.numberOfTaskSlots': '2' } },
        [1, 3],
      ],
      [
        'reads nested keys',
        { ...jobWith({ parallelism: 8 }), flinkConfiguration: { taskmanager: { numberOfTaskSlots: 4 } } },
        [1, 2],
      ],
      ['prefers replicas', { jobManager: { replicas: 2 }, taskManager: { replicas: 7 } }, [2, 7]],
      ['counts nothing for a suspended job', suspended, [0, 0]],
      ['counts no TaskManager in a native session', { job: undefined }, [1, 0]],
      [
        'counts those of a standalone session',
        { job: undefined, mode: 'standalone', taskManager: { replicas: 3 } },
        [1, 3],
      ],
    ];
    for (const [behaviour, spec, expected] of counts) {
      it(behaviour, () => expect(components(spec).map(({ replicas }) => replicas)).to.eql(expected));
    }

    it("agrees with the operator's on 300 seeded specs", () => {
      const agrees = fc.property(specs, (spec) => {
        const { taskManagers, resources } = resolveCluster({ namespace: 'a', name: 'b' }, spec, { config: {} });
        const [[jobManager, taskManager]] = call('GetComponents', { spec });
        const requestOf = ({ cpu, memory }) => ({
          cpu: `${cpu * 1000}m`,
          ...(memory && { memory: `${memory / 2 ** 20}Mi` }),
        });
        expect(taskManager.replicas).to.equal(taskManagers);
        expect(jobManager.replicaRequirements.resourceRequest).to.eql(requestOf(resources.jobManager));
        expect(taskManager.replicaRequirements.resourceRequest).to.eql(requestOf(resources.taskManager));
      });
      fc.assert(agrees, { seed: 4, numRuns: 300 });
    });

    it('prefers resources, requests before limits, and adds sidecars', () => {
      const resources = { requests: { cpu: '500m' }, limits: { cpu: 4, memory: '1Gi', 'example.com/gpu': 1 } };
      const sidecar = { name: 'logs', resources: { requests: { cpu: '100m', memory: '64Mi' } } };
      const spec = {
        taskManager: { resources, resource: { cpu: 9 }, podTemplate: { spec: { containers: [sidecar] } } },
      };
      expect(requests(spec)).to.eql([
        { cpu: '1000m', memory: '2048Mi' },
        { cpu: '600m', memory: '1088Mi', 'example.com/gpu': 1 },
      ]);
    });

    it("lays the role's pod template over the shared one", () => {
      const required = { nodeSelectorTerms: [{ matchExpressions: [{ key: 'disk', operator: 'Exists' }] }] };
      const affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: required } };
      const [jobManager, taskManager] = components({
        podTemplate: { spec: { nodeSelector: { pool: 'all', os: 'linux' }, priorityClassName: 'high' } },
        taskManager: { podTemplate: { spec: { nodeSelector: { pool: 'big' }, affinity } } },
      }).map((each) => each.replicaRequirements);
      expect(jobManager.nodeClaim).to.eql({ nodeSelector: { pool: 'all', os: 'linux' } });
      expect(taskManager.nodeClaim).to.eql({ nodeSelector: { pool: 'big', os: 'linux' }, hardNodeAffinity: required });
      expect(taskManager.priorityClassName).to.equal('high');
    });

    it('gives one count with the larger request, and no request for a suspended job', () => {
      const spec = { jobManager: { resource: { cpu: 3, memory: '1g' } } };
      expect(call('GetReplicas', job('orders', spec))).to.eql([
        3,
        { namespace: 'default', resourceRequest: { cpu: '3000m', memory: '4096Mi' } },
      ]);
      expect(call('GetReplicas', job('orders', suspended))).to.eql([0]);
    });
  });

  describe('health', () => {
    const apache = (fields) => ({ ...apacheRunning, ...fields });
    const settled = (stalled) => [
      { ...ready, type: 'Reconciling', status: 'False' },
      { ...ready, type: 'Stalled', status: stalled },
    ];
    const cases = [
      ['a ready job', true, copy({}, running)],
      ['a settled job, which has no Ready condition', true, copy(suspended, { conditions: settled('False') })],
      ['a stalled one', false, copy(suspended, { lifecycleState: 'SUSPENDED', conditions: settled('True') })],
      ['no status', false, copy({}, undefined)],
      ['Ready=False, whatever else it says', false, copy({}, apache({ conditions: [{ ...ready, status: 'False' }] }))],
      ['an earlier generation', false, copy({}, running, { generation: 2 })],
      ['a copy being deleted', false, copy({}, running, { deletionTimestamp: '2030-01-01T00:00:00Z' })],
      ['a running job without conditions', true, copy({}, apacheRunning)],
      [
        'a finished job',
        true,
        copy({}, apache({ jobStatus: { state: 'FINISHED' }, jobManagerDeploymentStatus: 'MISSING' })),
      ],
      [
        'a job stopped for an upgrade',
        false,
        copy({}, apache({ jobStatus: { state: 'FINISHED' }, lifecycleState: 'UPGRADING' })),
      ],
      ...['FAILED', 'FAILING', 'RESTARTING', 'CANCELED', 'RECONCILING'].map((state) => [
        `a ${state} job`,
        false,
        copy({}, apache({ jobStatus: { state } })),
      ]),
      ['RUNNING without a JobManager', false, copy({}, apache({ jobManagerDeploymentStatus: 'MISSING' }))],
      ['a rolled back job', false, copy({}, apache({ lifecycleState: 'ROLLED_BACK' }))],
      ['a refused spec', false, copy({}, { lifecycleState: 'FAILED', error: 'too little memory' })],
      ['a suspended job', true, copy(suspended, { lifecycleState: 'SUSPENDED', jobStatus: { state: 'FINISHED' } })],
      ['a job created suspended', true, copy(suspended, { lifecycleState: 'CREATED' })],
      ['a job that should be suspended but runs', false, copy(suspended, apacheRunning)],
      ['a ready session cluster', true, copy({ job: undefined }, apache({ jobStatus: undefined }))],
    ];
    for (const [situation, healthy, object] of cases) {
      it(`${healthy ? 'accepts' : 'refuses'} ${situation}`, () =>
        expect(call('InterpretHealth', object)).to.eql([healthy]));
    }
  });

  describe('status', () => {
    const item = (clusterName, status, generation = 1) => {
      const object = copy({}, status, { generation, annotations: { 'resourcetemplate.karmada.io/generation': '7' } });
      const health = call('InterpretHealth', object)[0] ? 'Healthy' : 'Unhealthy';
      return { clusterName, health, status: call('ReflectStatus', object)[0] };
    };
    const aggregate = (items) => call('AggregateStatus', copy({}, running, { generation: 7 }), items)[0].status;

    it("reflects conditions, with the template's generations", () => {
      expect(aggregate([item('a', running)])).to.eql({
        ...running,
        observedGeneration: 7,
        conditions: [{ ...ready, observedGeneration: 7 }],
      });
    });

    it('stays behind while the copy has not seen its spec', () => {
      const status = aggregate([item('a', running, 2)]);
      expect([status.observedGeneration, status.conditions[0].observedGeneration]).to.eql([6, 6]);
    });

    it('shows the copy that runs, and is not Ready while another is not', () => {
      const starting = { lifecycleState: 'DEPLOYED', jobStatus: { state: 'RECONCILING' } };
      const status = aggregate([item('a', starting), item('b', running), item('c', undefined)]);
      expect(status.jobStatus).to.eql(running.jobStatus);
      expect(status.conditions[0]).to.include({ status: 'False', reason: 'CopyNotReady' });
    });

    it('says nothing when no member does', () => {
      for (const items of [undefined, [], [{ clusterName: 'a' }], [item('a', undefined)]]) {
        expect(aggregate(items)).to.equal(undefined);
      }
    });
  });

  it('finds each dependency once', () => {
    const spec = {
      flinkConfiguration: {
        'kubernetes.secrets': 'keys:/mnt/keys',
        'kubernetes.persistent-volume-claims': 'state:/state',
        kubernetes: { 'env.secretKeyRef': 'env:A,secret:s3,key:id;env:B,secret:s3,key:key' },
        'kubernetes.container.image.pull-secrets': ['pull-a', 'pull-b'],
        'kubernetes.hadoop.conf.config-map.name': 'hadoop',
      },
      podTemplate: {
        spec: {
          imagePullSecrets: [{ name: 'pull-a' }],
          volumes: [{ secret: { secretName: 'tls' } }, { projected: { sources: [{ configMap: { name: 'rules' } }] } }],
        },
      },
      taskManager: { podTemplate: { spec: { containers: [{ envFrom: [{ secretRef: { name: 'kafka' } }] }] } } },
    };
    const [found] = call('GetDependencies', job('orders', spec, 'jobs'));
    expect(found.map(({ kind, namespace, name }) => `${kind} ${namespace}/${name}`)).to.eql([
      ...['hadoop', 'rules'].map((name) => `ConfigMap jobs/${name}`),
      'PersistentVolumeClaim jobs/state',
      ...['kafka', 'keys', 'pull-a', 'pull-b', 's3', 'tls'].map((name) => `Secret jobs/${name}`),
      'ServiceAccount jobs/flink',
    ]);
  });
}
