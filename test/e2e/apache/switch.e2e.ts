// From a release of the Apache chart, with its operator in a pod, to this chart. The commands are read from the docs.
import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { RECORD_KEY } from '../../../src/api/record.js';
import { kubectl, prerequisite } from '../support/cluster.js';
import { apacheImage, operatorImage } from '../support/image.js';
import { QUICK_JVM } from '../support/manifest.js';
import { helm, OPERATOR, OUR_CHART, Release } from '../support/release.js';
import { scenario, type Scenario } from '../support/scenario.js';
import { until } from '../support/wait.js';

/** The Deployment, and the roles, of values-beside-apache.yaml. */
const BESIDE = 'flink-lifecycle-operator';
const QUICK = ['reconcile.interval: 2 s', 'observer.progress-check.interval: 1 s', 'observer.rest-ready.delay: 1 s'];

/** Values as a user of the Apache chart has them. Its webhook would need cert-manager. */
const valuesWith = (options: string[], files = {}) => ({
  webhook: { create: false },
  jvmArgs: { operator: QUICK_JVM },
  operatorHealth: { startupProbe: { periodSeconds: 2, failureThreshold: 90 } },
  defaultConfiguration: {
    'flink-conf.yaml': [...QUICK, ...options].map((line) => `kubernetes.operator.${line}\n`).join(''),
    ...files,
  },
});

function apacheRelease(namespace: string, values: object, prepare?: () => Promise<unknown>) {
  const release = new Release(namespace, values, prepare);
  release.chart = { path: prerequisite('APACHE_CHART'), image: apacheImage };
  return release;
}

/** Runs the shell block that holds `words` in a page of the docs, with `values` as the file `$VALUES`. */
async function follow({ operator, job }: Scenario, page: string, words: string, values: object = operator.values) {
  const blocks = [...readFileSync(`docs/${page}`, 'utf8').matchAll(/```sh\n([^]*?)```/g)].map(([, block]) => block);
  const matching = blocks.filter((block) => block.includes(words));
  expect(matching, `blocks of ${page} with "${words}"`).to.have.length(1);
  const VALUES = join(job.folder, 'values.yaml');
  writeFileSync(VALUES, JSON.stringify({ image: apacheImage(), ...values }));
  const { repository, tag } = operatorImage();
  const env = {
    ...process.env,
    KUBECONFIG: prerequisite('KUBECONFIG'),
    RELEASE: 'operator',
    NAMESPACE: operator.namespace,
    VALUES,
    VALUES_WITH_SELECTOR: VALUES,
    IMAGE: repository,
    TAG: tag,
    JOB: job.ref.name,
    JOB_NAMESPACE: job.ref.namespace,
  };
  await promisify(execFile)('sh', ['-euc', matching[0]], { env, timeout: 300_000 });
}

/** The status already looks right, so only an edit that restarts nothing shows who is at work. */
async function expectManagedBy(which: 'ours' | 'apache', { job }: Scenario) {
  job.managedByApache = which === 'apache';
  const { spec } = await job.get();
  await job.edit({ job: { allowNonRestoredState: !spec.job.allowNonRestoredState } });
  await job.ready();
}

const hasOurRecord = async ({ job }: Scenario) => RECORD_KEY in (await job.get()).status.clusterInfo;

describe('the switch from the Apache chart: in place', () => {
  const LOG_LINES = [
    'appender.rolling.strategy.max = 2',
    'logger.kafka.level = WARN',
    'rootLogger.appenderRef.console.ref = ConsoleAppender',
    'appender.console.layout.pattern = appended %p %m%n',
  ];
  const test = scenario({
    apache: true,
    account: false,
    operator: (namespace) =>
      apacheRelease(namespace, {
        ...valuesWith(['leader-election.enabled: true', `leader-election.lease-name: ${OPERATOR}`], {
          'log4j-console.properties': LOG_LINES.join('\n'),
        }),
        rbac: {},
        watchNamespaces: [namespace],
        operatorPod: { labels: { team: 'streams' }, resources: { requests: { memory: '1100Mi' } } },
      }),
  });

  const leads = (deployment: string) =>
    until(`${deployment} to lead`, async () => (await test.operator.leader())?.startsWith(deployment), 60);

  async function scaleApache(replicas: number) {
    await test.operator.kubectl('scale', `deployment/${OPERATOR}`, `--replicas=${replicas}`);
    await test.operator.rolledOut();
  }

  /** For longer than a Lease lasts. */
  async function keepsLeading(deployment: string) {
    for (const end = Date.now() + 20_000; Date.now() < end; await sleep(500)) {
      expect(await test.operator.leader()).to.match(new RegExp(`^${deployment}`));
    }
  }

  it('stands by while the Apache operator holds the Lease', () =>
    test.job.keepsRunning(async () => {
      const { namespace, values } = test.operator;
      const flags = ['--skip-crds', '--values=-', '--values=chart/values-beside-apache.yaml'];
      flags.push(`--set=labelSelector=,leaseName=${OPERATOR}`, '--namespace', namespace);
      await helm(['install', 'standby', 'chart', ...flags], { ...values, image: operatorImage() });
      await test.operator.rolledOut(BESIDE);
      await Promise.all([keepsLeading(OPERATOR), expectManagedBy('apache', test)]);
      expect(await hasOurRecord(test)).to.equal(false);
    }));

  it('takes the Lease over, and keeps it when the Apache operator returns', () =>
    test.job.keepsRunning(async () => {
      await scaleApache(0);
      await leads(BESIDE);
      await scaleApache(1);
      await Promise.all([keepsLeading(BESIDE), expectManagedBy('ours', test)]);
      expect(await hasOurRecord(test)).to.equal(true);
    }));

  it('gives the Lease back', () =>
    test.job.keepsRunning(async () => {
      await helm(['uninstall', 'standby', '--namespace', test.operator.namespace]);
      await leads(OPERATOR);
      await expectManagedBy('apache', test);
    }));

  it('restarts no job on helm upgrade, with the same values', () =>
    test.job.keepsRunning(async () => {
      const { operator } = test;
      await follow(test, 'install.md', 'helm upgrade "$RELEASE"');
      operator.chart = OUR_CHART;
      await operator.rolledOut();
      await operator.led();
      await expectManagedBy('ours', test);
      const images = await operator.kubectl('get', 'pods', '--output=jsonpath={.items[*].spec.containers[*].image}');
      expect(images).to.equal(Object.values(operatorImage()).join(':'));
      await sleep(5000);
    }));

  it('upgrades the job with its state, and it logs by the appended lines', async () => {
    const { job, namespace, operator } = test;
    await job.upgrades('savepoint');
    for (const component of ['jobmanager', 'taskmanager'] as const) {
      const [{ metadata }] = await job.podsOf(component);
      expect(await kubectl('--namespace', namespace, 'logs', metadata.name)).to.match(/^appended INFO /m);
    }
    expect(operator.complaints).to.deep.equal([]);
  });
});

describe('the switch from the Apache chart: one job at a time', () => {
  // The names are the charts' own, so an interrupted run leaves them in the way.
  const deleteClusterRoles = () =>
    kubectl(
      ...['delete', 'clusterroles,clusterrolebindings', '--selector'],
      `app.kubernetes.io/managed-by=Helm,app.kubernetes.io/name in (${OPERATOR},${BESIDE})`,
    );
  const test = scenario({
    apache: true,
    operator: (namespace) => apacheRelease(namespace, { ...valuesWith([]), rbac: {} }, deleteClusterRoles),
  });
  after(deleteClusterRoles);

  it('installs beside it, and leaves a job without the label to the Apache operator', () =>
    test.job.keepsRunning(async () => {
      const selecting = valuesWith(['label.selector: operator!=lifecycle']);
      await follow(test, 'migration.md', '$VALUES_WITH_SELECTOR', selecting);
      await follow(test, 'migration.md', 'helm install');
      await expectManagedBy('apache', test);
      await sleep(5000);
      expect(await hasOurRecord(test)).to.equal(false);
    }));

  it('takes the job over with no restart once it is labelled', () =>
    test.job.keepsRunning(async () => {
      await follow(test, 'migration.md', 'kubectl label');
      await expectManagedBy('ours', test);
      await sleep(5000);
    }));

  it('upgrades it once, with its state, while both operators run', () => test.job.upgrades('savepoint'));

  it('manages every job, with no restart, once the Apache release is gone', () =>
    test.job.keepsRunning(async () => {
      const { job, namespace, operator } = test;
      await follow(test, 'migration.md', 'helm uninstall');
      await kubectl('--namespace', namespace, 'label', 'flinkdeployment', job.ref.name, 'operator-');
      await expectManagedBy('ours', test);
      expect(await operator.pods()).to.have.length(1);
    }));
});
