import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { flinkSessionJobs } from '../../../src/flink/kinds.js';
import { kube } from './cluster.js';
import { scenario, type Scenario, type ScenarioOptions } from './scenario.js';
import { until } from './wait.js';
import { Witness } from './witness.js';

/** The jar is served from this process. */
export const LOCAL_JARS = {
  'user.artifacts.allowed-schemes': 'http',
  'user.artifacts.disallow-restricted-hosts': 'false',
};

/** The witness as a FlinkSessionJob. */
export class SessionWitness extends Witness {
  override readonly kind = flinkSessionJobs;

  constructor(
    namespace: string,
    name: string,
    private readonly host: () => Promise<{ deploymentName: string; jarURI: string }>,
  ) {
    super(namespace, { name });
  }

  override async create() {
    const { deploymentName, jarURI } = await this.host();
    const args = [`/${this.ref.name}/journal`];
    const job = { jarURI, entryClass: 'Witness', args, parallelism: 1, upgradeMode: 'savepoint' };
    return kube().create(flinkSessionJobs, { metadata: this.ref, spec: { deploymentName, job } });
  }

  override get restoreRecord() {
    return { namespace: this.ref.namespace, name: `${this.ref.name}.job-restore-record` };
  }
}

export interface SessionScenario extends Scenario {
  /** Its folder holds the checkpoints and savepoints of both jobs. */
  cluster: Witness;
  job: SessionWitness;
  /** Not deployed until a test does so. */
  other: SessionWitness;
}

/** As `scenario`, with the job on a session cluster that has room for one more. */
export function sessionScenario({ settings, configuration, ...options }: ScenarioOptions = {}) {
  let jar: Buffer;
  const server = createServer((_, response) => response.end(jar));
  after('stop serving the jar', () => void server.close());

  async function startCluster(cluster: Witness) {
    await cluster.create();
    await cluster.status('the session cluster', (status) => status.jobManagerDeploymentStatus === 'READY');
    jar = readFileSync(join(cluster.folder, 'witness.jar'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return { deploymentName: cluster.ref.name, jarURI: `http://127.0.0.1:${server.address().port}/witness.jar` };
  }

  async function prepare(test: SessionScenario) {
    const cluster = (test.cluster = test.job);
    let started;
    const jobs = ['first', 'second'].map(
      (name) => new SessionWitness(test.namespace, name, () => (started ??= startCluster(cluster))),
    );
    [test.job, test.other] = jobs;
    const { spec } = cluster.manifest;
    const { containers, volumes } = spec.podTemplate.spec;
    const copyJar = {
      name: 'copy-jar',
      image: spec.image,
      command: ['cp', '/opt/flink/examples/witness.jar', '/data/'],
      volumeMounts: [...containers[0].volumeMounts],
    };
    spec.jobManager = { ...spec.jobManager, podTemplate: { spec: { initContainers: [copyJar] } } };
    delete spec.job;
    for (const job of jobs) {
      const { name } = job.ref;
      job.managedByApache = cluster.managedByApache;
      volumes.push({ name, hostPath: { path: job.folder, type: 'Directory' } });
      containers[0].volumeMounts.push({ name, mountPath: `/${name}` });
    }
  }

  return scenario({
    ...options,
    settings: { ...LOCAL_JARS, ...settings },
    configuration: { 'taskmanager.numberOfTaskSlots': '2', ...configuration },
    prepare,
  }) as SessionScenario;
}

export const allGone = (...resources: Witness[]) =>
  until('the resources to go', async () => !(await Promise.all(resources.map((each) => each.get()))).some(Boolean));
