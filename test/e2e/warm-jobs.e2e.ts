// Ways of packaging and writing a job that must not make its upgrade cold.
import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { pods, services } from '../../src/kube/kinds.js';
import { kube, kubectl, prerequisite } from './support/cluster.js';
import { onlyCluster } from './support/job-kinds.js';
import { realScenario, type RealScenario } from './support/real-job.js';

const WARM = { 'kubernetes.operator.job.upgrade.strategy': 'warm' };
const AT_ONCE = ['--main-seconds', '0'];

async function upgradesWarm(test: RealScenario) {
  const { job } = test;
  const before = job.mainRuns;
  await job.upgrades('savepoint');
  expect(await onlyCluster(test), 'the cluster afterwards').to.not.equal(job.ref.name);
  expect(job.mainRuns - before, 'runs of main()').to.equal(1);
}

/** Serves the job's folder as `http://jars`. */
async function serveJars({ namespace, job }: RealScenario) {
  const metadata = { namespace, name: 'jars', labels: { name: 'jars' } };
  await kube().create(services, {
    metadata,
    spec: { selector: metadata.labels, ports: [{ port: 80, targetPort: 8080 }] },
  });
  const { containers, volumes } = job.manifest.spec.podTemplate.spec;
  const httpd = {
    name: 'httpd',
    image: 'flink:1.20',
    command: ['busybox', 'httpd', '-f', '-p', '8080', '-h', '/data'],
    volumeMounts: containers[0].volumeMounts,
  };
  await kube().create(pods, {
    metadata,
    spec: { serviceAccountName: 'flink', terminationGracePeriodSeconds: 0, containers: [httpd], volumes },
  });
  await kubectl('--namespace', namespace, 'wait', '--for=condition=Ready', 'pod/jars');
}

describe('warm jobs: a remote jar, native, Flink 2.1', () => {
  const test = realScenario('slow-main', {
    version: '2.1',
    configuration: { ...WARM, 'user.artifacts.raw-http-enabled': 'true' },
    async prepare(test: RealScenario) {
      const { job } = test.job.manifest.spec;
      Object.assign(job, { jarURI: 'http://jars/jobs.jar', args: [job.args[0], ...AT_ONCE] });
      await serveJars(test);
    },
  });

  it('upgrades warm', () => upgradesWarm(test));
});

describe('warm jobs: several jars in usrlib and a main() that awaits its result, standalone, Flink 1.20', function () {
  this.timeout('20m');
  const test = realScenario('kafka', {
    mode: 'standalone',
    args: ['--await'],
    configuration: WARM,
    async prepare({ job }) {
      const usrlib = join(job.folder, 'usrlib');
      mkdirSync(usrlib);
      for (const name of ['jobs.jar', 'more.jar'])
        copyFileSync(join(prerequisite('E2E_JOBS'), 'jobs-1.20.jar'), join(usrlib, name));
      const { spec } = job.manifest;
      spec.job.jarURI = 'local:///opt/flink/usrlib/jobs.jar';
      const mount = { name: 'data', mountPath: '/opt/flink/usrlib', subPath: 'usrlib' };
      spec.podTemplate.spec.containers[0].volumeMounts.push(mount);
    },
  });

  it('upgrades warm, and counts each order once', async () => {
    await upgradesWarm(test);
    await test.job.kafka.expectExactlyOnce();
  });
});
