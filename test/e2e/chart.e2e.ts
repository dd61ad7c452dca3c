import { expect } from 'chai';
import {
  configMaps,
  customResourceDefinitions,
  ingresses,
  pods,
  serviceAccounts,
  services,
} from '../../src/kube/kinds.js';
import { kube, kubectl } from './support/cluster.js';
import { deleteCrds, installCrds } from './support/crds.js';
import { OPERATOR, Release } from './support/release.js';
import { scenario } from './support/scenario.js';
import { until } from './support/wait.js';

const FILES = {
  'core-site.xml': '<configuration><!-- core --></configuration>\n',
  'hdfs-site.xml': '<configuration><!-- hdfs --></configuration>\n',
  'krb5.conf': '[libdefaults]\ndefault_realm = EXAMPLE.TEST\n',
  'job.keytab': 'not a real keytab\n',
};

/** A process can signal the first one of its container only if the pod's containers share their processes. */
const FREEZE_OPERATOR = `
  for (const pid of fs.readdirSync('/proc').filter((name) => +name > 1 && +name !== process.pid)) {
    if (fs.readFileSync('/proc/' + pid + '/cmdline', 'utf8').includes('flink-operator.js')) process.kill(+pid, 'SIGSTOP');
  }`;

describe('chart: cluster-wide', () => {
  const values = {
    replicas: 2,
    defaultConfiguration: { 'config.yaml': 'kubernetes:\n  operator:\n    user.files.allowed-paths: /etc/site\n' },
    operatorPod: { env: [{ name: 'HADOOP_CONF_DIR', value: '/etc/site' }] },
    operatorVolumes: { create: true, data: [{ name: 'site', configMap: { name: 'site' } }] },
    operatorVolumeMounts: { create: true, data: [{ name: 'site', mountPath: '/etc/site' }] },
  };
  const test = scenario({
    operator: (namespace) =>
      new Release(namespace, values, (namespace) =>
        kube().create(configMaps, { metadata: { namespace, name: 'site' }, data: FILES }),
      ),
    configuration: {
      'security.kerberos.login.principal': 'job@EXAMPLE.TEST',
      'security.kerberos.login.keytab': '/etc/site/job.keytab',
      'security.kerberos.krb5-conf.path': '/etc/site/krb5.conf',
    },
  });

  it('gives both kinds of pod the Hadoop and Kerberos files', async () => {
    const cat = 'cat $HADOOP_CONF_DIR/{core,hdfs}-site.xml /etc/krb5.conf /opt/kerberos/kerberos-keytab/job.keytab';
    for (const component of ['jobmanager', 'taskmanager']) {
      const [{ metadata }] = await test.job.podsOf(component);
      const found = await kubectl('--namespace', test.namespace, 'exec', metadata.name, '--', 'bash', '-c', cat);
      expect(found, component).to.equal(Object.values(FILES).join(''));
    }
  });

  it('upgrades a job with its state, and gives it an Ingress', async () => {
    const { job, namespace, operator } = test;
    const ingress = { template: 'flink.example.test/{{namespace}}/{{name}}', className: 'nginx' };
    await job.restores(() => job.edit({ ingress }));
    const { spec } = await kube().get(ingresses, job.ref);
    expect(spec).to.nested.include({
      ingressClassName: 'nginx',
      'rules[0].host': 'flink.example.test',
      'rules[0].http.paths[0].path': `/${namespace}/witness`,
      'rules[0].http.paths[0].backend.service.name': 'witness-rest',
    });
    expect(operator.complaints).to.deep.equal([]);
  });

  it('restarts no job on helm upgrade', async () => {
    const { job, operator } = test;
    const before = await operator.pods();
    await job.keepsRunning(async () => {
      await operator.upgrade({ metrics: { port: 9999 } });
      await operator.led();
    });
    expect(await operator.pods()).to.not.include.members(before);
  });

  it('hands over within 20 s when the leader dies in mid-upgrade, and the job restarts once', async () => {
    const { job, operator } = test;
    const sharing = JSON.stringify({ spec: { template: { spec: { shareProcessNamespace: true } } } });
    await operator.kubectl('patch', `deployment/${OPERATOR}`, '--patch', sharing);
    await operator.rolledOut();
    await operator.led();
    const [leader, runs] = [await operator.leader(), job.runs.length];
    const { replayed } = await job.restores(async () => {
      await job.restart('savepoint');
      await until('the upgrade to begin', () => job.holds('Reconciling'));
      // Frozen first, it cannot give the Lease up on its way out.
      await operator.kubectl('exec', leader, '--', 'node', '--eval', FREEZE_OPERATOR);
      const died = Date.now();
      await kube().delete(pods, { namespace: operator.namespace, name: leader }, { gracePeriodSeconds: 0 });
      expect(job.runs, 'runs when the leader died').to.have.length(runs);
      await until('another leader', async () => ![leader, '', undefined].includes(await operator.leader()), 30);
      console.log(`      handed over in ${Date.now() - died} ms`);
      expect(Date.now() - died).to.be.within(5000, 20_000);
    });
    expect(replayed, 'records replayed').to.equal(0);
  });
});

describe('chart: namespaced', () => {
  const test = scenario({
    account: false,
    operator: (namespace) => new Release(namespace, { watchNamespaces: [namespace] }),
  });

  it('has rights in the watched namespace only, and none to CRDs', async () => {
    const { namespace, operator } = test;
    const may = await Promise.all([
      operator.may('get', 'secrets', '--namespace', namespace),
      operator.may('get', 'secrets', '--namespace', 'default'),
      operator.may('get', 'secrets', '--namespace', operator.namespace),
      operator.may('get', 'customresourcedefinitions/flinkdeployments.flink.apache.org', '--all-namespaces'),
    ]);
    expect(may).to.deep.equal([true, false, false, false]);
  });

  it('upgrades a job with its state', async () => {
    await test.job.upgrades('savepoint');
    expect(test.operator.complaints).to.deep.equal([]);
  });

  it('resumes a last-state job after its CRD is deleted and reinstalled', async () => {
    const { namespace, job } = test;
    await job.edit({ job: { upgradeMode: 'last-state' } });
    await job.ready();
    await job.restores(async () => {
      await deleteCrds(namespace);
      await until('the pods to go', async () => (await kube().list(pods, { namespace })).length === 0);
      await job.expectStopped();
      await installCrds();
      await job.create();
    });
  });

  it('leaves the CRDs, the job and its account on helm uninstall', async () => {
    const { namespace, job, operator } = test;
    await job.keepsRunning(async () => {
      await operator.uninstall();
      await until('the operator to go', async () => (await operator.pods()).length === 0);
    });
    expect(await kube().get(customResourceDefinitions, { name: 'flinkdeployments.flink.apache.org' })).to.be.an(
      'object',
    );
    expect(await kube().get(serviceAccounts, { namespace, name: 'flink' })).to.be.an('object');
    // With Kubernetes HA, a checkpoint needs the account's rights.
    const { committed } = job.runs.at(-1);
    await until('another checkpoint', () => job.runs.at(-1).committed > committed, 20);
  });
});

describe("chart: a native job on the host's network", () => {
  const test = scenario({
    account: false,
    configuration: { 'kubernetes.hostnetwork.enabled': 'true' },
    operator: (namespace) =>
      new Release(namespace, { watchNamespaces: [namespace], rbac: { hostNetworkRule: { create: true } } }),
    // Such a pod has its node's name, which Java looks up and the lab's DNS does not know.
    async prepare({ job }) {
      const { items } = JSON.parse(await kubectl('get', 'nodes', '--output=json'));
      job.manifest.spec.podTemplate.spec.hostAliases = items.map(({ metadata, status }) => ({
        ip: status.addresses.find(({ type }) => type === 'InternalIP').address,
        hostnames: [metadata.name],
      }));
    },
  });

  it('turns its REST Service to the port that it took', async () => {
    const { spec } = await kube().get(services, { namespace: test.namespace, name: 'witness-rest' });
    expect(spec.ports[0].targetPort).to.be.a('number').and.not.equal(8081);
  });
});
