import { resolveCluster } from '../../src/flink/model/resolved-spec.js';
import { buildCluster } from '../../src/flink/objects/objects.js';
import { KubeApiError } from '../../src/kube/client.js';
import { configMaps, deployments, pods, services } from '../../src/kube/kinds.js';
import { readBody } from '../../src/kube/transport.js';
import { MockCluster, VirtualClock } from '../../src/testing/index.js';

export const JOB = 'a'.repeat(32);
export const HA = { 'high-availability.type': 'kubernetes', 'high-availability.storageDir': 's3://lake/ha' };

const defaults = { config: {} };

/** A mock cluster on which the test itself plays the operator, with the objects that the operator would build. */
export function flinkBench(options = {}) {
  const clock = options.clock ?? new VirtualClock();
  const cluster = new MockCluster({ crds: [], ...options, clock });
  const { api, flink } = cluster;
  let launches = 0;

  function deploy({ name = 'job', clusterId = name, jobId = JOB, savepointPath, config, job, ...more } = {}) {
    const spec = {
      image: 'registry.example/app:1',
      flinkVersion: 'v1_20',
      flinkConfiguration: {
        'state.checkpoints.dir': 's3://lake/cp',
        'state.savepoints.dir': 's3://lake/sp',
        'execution.checkpointing.interval': '10 s',
        ...config,
      },
      jobManager: { resource: { cpu: 1, memory: '1g' } },
      taskManager: { resource: { cpu: 1, memory: '2g' } },
      job: job === null ? undefined : { jarURI: 'local:///app.jar', parallelism: 1, ...job },
      ...more,
    };
    const { uid } = (api.get(configMaps, { name }) ?? api.create(configMaps, { metadata: { name } })).metadata;
    const owner = { apiVersion: 'v1', kind: 'ConfigMap', name, uid };
    const launch = { clusterId, owner, generation: 1, runId: `run-${++launches}`, jobId, savepointPath };
    const objects = buildCluster(resolveCluster({ namespace: 'default', name }, spec, defaults), launch);
    const { metadata } = api.create(deployments, objects.jobManager);
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'Deployment', name: clusterId, uid: metadata.uid }];
    for (const dependent of objects.dependents) {
      const kind = dependent.kind === 'Service' ? services : configMaps;
      api.create(kind, { ...dependent, metadata: { ...dependent.metadata, ownerReferences } });
    }
    if (objects.taskManager) api.create(deployments, objects.taskManager);
  }

  async function tearDown(name = 'job') {
    for (const each of [name, `${name}-taskmanager`]) api.delete(deployments, { name: each });
    await clock.until(() => api.list(pods, { labelSelector: `app=${name}` }).length === 0);
  }

  async function rest(method, path, json, { service = 'job-rest:8081', headers } = {}) {
    const response = await clock.settle(
      cluster.transport().send({
        method,
        path: `/api/v1/namespaces/default/services/${service}/proxy${path}`,
        headers,
        body: typeof json === 'string' ? json : JSON.stringify(json),
        signal: new AbortController().signal,
      }),
    );
    const text = await readBody(response);
    return { status: response.status, body: text && JSON.parse(text) };
  }

  /** Triggers an operation, and gives its result. */
  async function operate(path, body, pollPath = path) {
    const triggered = await rest('POST', path, body);
    if (triggered.status >= 300) throw new KubeApiError(path, triggered.status, JSON.stringify(triggered.body));
    await clock.advance(1000);
    return (await rest('GET', `${pollPath}/${triggered.body['request-id']}`)).body.operation;
  }

  return {
    cluster,
    clock,
    api,
    flink,
    deploy,
    tearDown,
    rest,
    operate,
    stop: (body = {}) => operate(`/jobs/${JOB}/stop`, body, `/jobs/${JOB}/savepoints`),
    /** Deploys, and lets the job take two checkpoints. */
    async run(spec) {
      deploy(spec);
      await clock.advance(25_000);
      return flink.runs(spec?.name ?? 'job').at(-1);
    },
    dropGraphs() {
      const data = { [`jobGraph-${JOB}`]: null, [`executionPlan-${JOB}`]: null };
      api.edit(configMaps, { name: 'job-cluster-config-map' }, { data });
    },
    violationKinds: () => flink.violations().map(({ kind }) => kind),
  };
}
