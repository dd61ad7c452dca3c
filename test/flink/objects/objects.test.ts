import { expect } from 'chai';
import fc from 'fast-check';
import { parseList } from '../../../src/api/text/structured.js';
import { HA, mainContainer, objectsOf } from '../specs.js';
import { filesOf, mainOf, mountPaths, named, podOf, settingsOf } from './reading.js';

describe('buildCluster', () => {
  const shapes = [
    ['native', {}, ['flink-config-orders', 'pod-template-orders', 'orders', 'orders-rest']],
    ['native', HA, ['flink-config-orders', 'pod-template-orders', 'orders-rest']],
    ['standalone', HA, ['flink-config-orders', 'orders', 'orders-rest']],
  ];
  for (const [mode, config, names] of shapes) {
    it(`makes the objects of a ${mode} cluster ${config === HA ? 'with' : 'without'} HA`, () => {
      const objects = objectsOf({ mode, config });
      expect(objects.dependents.map(({ metadata }) => metadata.name)).to.eql(names);
      expect(objects.taskManager?.spec.replicas).to.equal(mode === 'standalone' ? 2 : undefined);
      expect(objects.jobManager.metadata.ownerReferences[0]).to.include({
        uid: 'uid-1',
        controller: false,
        blockOwnerDeletion: true,
      });
      expect(objects.jobManager.metadata.annotations).to.eql({ 'flinkdeployment.flink.apache.org/generation': '7' });
      expect(objects.jobManager.spec.strategy).to.eql(config === HA ? undefined : { type: 'Recreate' });
    });
  }

  it('names everything but the Ingress after the cluster id', () => {
    const objects = objectsOf(
      { mode: 'standalone', config: HA, ingress: { template: 'ui' }, job: null },
      { clusterId: 'blue' },
    );
    const { ingress, ...cluster } = objects;
    expect(JSON.stringify(cluster, (key, value) => (key === 'ownerReferences' ? undefined : value))).not.to.include(
      'orders',
    );
    expect([ingress.metadata.name, ingress.spec.rules[0].http.paths[0].backend.service.name]).to.eql([
      'orders',
      'orders-rest',
    ]);
  });

  for (const mode of ['native', 'standalone']) {
    it(`keeps the selector's labels over the user's in ${mode} mode`, () => {
      const config = {
        'kubernetes.jobmanager.labels': 'component:x,tier:1',
        'kubernetes.taskmanager.labels.type': 'y',
      };
      const objects = objectsOf({ mode, config, podTemplate: { metadata: { labels: { app: 'mine', team: 'a' } } } });
      const common = { app: 'orders', type: `flink-${mode}-kubernetes`, team: 'a' };
      expect(podOf(objects).metadata.labels).to.eql({ ...common, component: 'jobmanager', tier: '1' });
      expect(objects.taskManagerPod.metadata.labels).to.eql({ ...common, component: 'taskmanager' });
    });
  }

  it('gives the same objects whatever the order of the settings', () => {
    const entries = Object.entries({ ...HA, 'containerized.master.env.B': '1', 'containerized.master.env.A': '2' });
    const [a, b] = [entries, entries.toReversed()].map((order) =>
      JSON.stringify(objectsOf({ config: Object.fromEntries(order) })),
    );
    expect(a).to.equal(b);
  });

  describe('configuration file', () => {
    const files = [
      ['v1_18', 'plain', 'flink-conf.yaml'],
      ['v1_20', 'plain', 'flink-conf.yaml'],
      ['v1_20', 'pass#word', 'config.yaml'],
      ['v1_19', 'two\nlines', 'config.yaml'],
      ['v2_1', '007', 'config.yaml'],
    ];
    for (const [flinkVersion, value, file] of files) {
      it(`carries ${JSON.stringify(value)} to ${flinkVersion} in ${file}`, () => {
        const objects = objectsOf({ flinkVersion, config: { acme: value, 'acme.nested': 1 } });
        expect(filesOf(objects)).to.have.keys(file, 'log4j-console.properties', 'logback-console.xml');
        expect(settingsOf(objects)).to.include({ acme: value, 'acme.nested': '1' });
      });
    }

    it('restores what the operator chose, never what the configuration names', () => {
      const config = { 'execution.state-recovery.path': 's3://stale', 'execution.savepoint.path': 's3://stale' };
      expect(JSON.stringify(objectsOf({ config }))).not.to.include('stale');
      expect(settingsOf(objectsOf({ config }, { savepointPath: 's3://new' }))).to.include({
        'execution.state-recovery.path': 's3://new',
        'execution.savepoint.path': 's3://new',
      });
    });

    it('adds the old name for a version that knows no other', () => {
      const objects = objectsOf({ flinkVersion: 'v1_16', config: { 'execution.checkpointing.dir': 's3://cp' } });
      expect(settingsOf(objects)).to.include({
        'state.checkpoints.dir': 's3://cp',
        'kubernetes.container.image': 'flink:1.20',
      });
    });

    it('sets what a deployment needs and drops what only the operator does', () => {
      const config = {
        ...HA,
        'kubernetes.operator.job.restart.failed': true,
        'taskmanager.memory.managed.size': '0.5Gi',
      };
      const settings = settingsOf(
        objectsOf({ config }, { jobId: 'a'.repeat(32) }, { config: { 'rest.bind-address': 'localhost' } }),
      );
      expect(settings).to.include({
        '$internal.pipeline.job-id': 'a'.repeat(32),
        'job-result-store.storage-path': 's3://lake/ha/job-result-store/orders/run-1',
        'execution.shutdown-on-application-finish': 'false',
        'high-availability.cluster-id': 'orders',
        'taskmanager.memory.managed.size': '512m',
      });
      expect(settings).not.to.have.any.keys('kubernetes.operator.job.restart.failed', 'rest.bind-address');
    });

    it("opens Java's modules without displacing the user's options", () => {
      const config = { 'env.java.opts': '-Da=1\n  -Db=2\n' };
      expect(settingsOf(objectsOf({ config, flinkVersion: 'v1_18' }))['env.java.opts.all']).to.match(
        /^--add-exports.* -Da=1 -Db=2$/,
      );
      expect(settingsOf(objectsOf({ config }))['env.java.default-opts.all']).to.include(
        '--add-opens=java.base/java.util=',
      );
    });
  });

  describe('arguments', () => {
    const pieces = fc.constantFrom(...' \'";#$\n\\:,-[]{}€0\t', '$(HOME)', '--host', '\u2028', '\u0085');
    const anyArgs = fc.array(fc.string({ unit: pieces, maxLength: 4 }), { minLength: 1, maxLength: 3 });
    const holds = (check) => fc.assert(fc.property(anyArgs, check), { seed: 1, numRuns: 150 });

    for (const flinkVersion of ['v1_20', 'v2_1']) {
      it(`pass unchanged through the file of ${flinkVersion}`, () =>
        holds((args) => {
          const written = settingsOf(objectsOf({ flinkVersion, job: { args } }))['$internal.application.program-args'];
          expect(Array.isArray(written) ? written : parseList(written)).to.eql(args);
        }));
    }

    it("pass unchanged through the kubelet's expansion and Flink's options", () =>
      holds((args) => {
        const written = mainOf(podOf(objectsOf({ mode: 'standalone', job: { args } }))).args;
        const expanded = written.map((arg) =>
          arg.replace(/\$\$|\$\(HOME\)/g, (match) => (match === '$$' ? '$' : '/root')),
        );
        expect(expanded).to.eql(['standalone-job', '--', ...args]);
      }));

    it('follow the restore options of a standalone JobManager', () => {
      const job = { entryClass: 'a.B$C', allowNonRestoredState: true, args: ['x'] };
      expect(
        mainOf(podOf(objectsOf({ mode: 'standalone', config: HA, job }, { savepointPath: 's3://sp' }))).args.join(' '),
      ).to.equal(
        'standalone-job --job-classname a.B$$C --allowNonRestoredState --fromSavepoint s3://sp -D jobmanager.rpc.address=$(_POD_IP_ADDRESS) -- x',
      );
    });
  });

  const hostNetwork = { 'kubernetes.hostnetwork.enabled': true };
  const probes = [
    [
      'asks the REST API on the port it binds',
      { config: { 'rest.bind-port': 9000 } },
      { httpGet: { path: '/config', port: 9000 } },
    ],
    ['only connects under TLS', { config: { 'security.ssl.rest.enabled': true } }, { tcpSocket: { port: 8081 } }],
    [
      'uses a port number on the host network',
      { mode: 'standalone', config: hostNetwork },
      { httpGet: { path: '/config', port: 8081 } },
    ],
    ['is left out where Flink picks the port', { config: hostNetwork }, undefined],
    ['can be turned off', { config: { 'kubernetes.operator.jm-deployment.startup.probe.enabled': false } }, undefined],
    ["is the template's if it has one", { podTemplate: mainContainer({ startupProbe: { exec: {} } }) }, { exec: {} }],
  ];
  for (const [behaviour, fields, handler] of probes) {
    it(`startup probe ${behaviour}`, () => {
      const { periodSeconds, failureThreshold, ...rest } = mainOf(podOf(objectsOf(fields))).startupProbe ?? {};
      expect(rest).to.eql(handler ?? {});
    });
  }

  it("does not hide the job's jar under an empty folder", () => {
    expect(mountPaths(objectsOf({ mode: 'standalone' }))).to.include.members([
      '/opt/flink/usrlib',
      '/opt/flink/artifacts',
    ]);
    for (const folder of ['/opt/flink/usrlib', '/opt/flink/artifacts']) {
      expect(
        mountPaths(objectsOf({ mode: 'standalone', job: { jarURI: `local://${folder}/job.jar` } })),
      ).not.to.include(folder);
    }
  });

  it('applies the pod settings of the configuration to both roles', () => {
    const config = {
      'kubernetes.secrets': 'tls:/etc/tls',
      'kubernetes.env.secretKeyRef': [{ env: 'PW', secret: 'db', key: 'pw' }],
      'kubernetes.container.image.pull-secrets': ['a', 'b'],
      'kubernetes.taskmanager.tolerations': 'key:spot,operator:Exists,tolerationSeconds:5',
    };
    const objects = objectsOf({ config });
    for (const pod of [podOf(objects), objects.taskManagerPod]) {
      expect(pod.spec.volumes).to.deep.include({ name: 'tls-volume', secret: { secretName: 'tls' } });
      expect(mainOf(pod).env).to.deep.include({ name: 'PW', valueFrom: { secretKeyRef: { name: 'db', key: 'pw' } } });
      expect(pod.spec.imagePullSecrets).to.eql([{ name: 'a' }, { name: 'b' }]);
    }
    expect(objects.taskManagerPod.spec.tolerations).to.eql([{ key: 'spot', operator: 'Exists', tolerationSeconds: 5 }]);
  });

  it('ships Hadoop and Kerberos files', () => {
    const config = {
      'security.kerberos.login.keytab': '/keys/a.keytab',
      'security.kerberos.login.principal': 'a',
      'security.kerberos.krb5-conf.path': '/keys/realm.conf',
    };
    const objects = objectsOf(
      {},
      {},
      { config, readFile: (path) => Buffer.from(path), hadoopFiles: { 'core-site.xml': '<c/>' } },
    );
    expect(named(objects, 'kerberos-keytab-orders').data).to.eql({ 'a.keytab': btoa('/keys/a.keytab') });
    expect(named(objects, 'kerberos-krb5conf-orders').data).to.eql({ 'krb5.conf': '/keys/realm.conf' });
    expect(named(objects, 'hadoop-config-orders').data).to.eql({ 'core-site.xml': '<c/>' });
    expect(mountPaths(objects)).to.include.members([
      '/opt/hadoop/conf',
      '/opt/kerberos/kerberos-keytab',
      '/etc/krb5.conf',
    ]);
    expect(settingsOf(objects)['security.kerberos.login.keytab']).to.equal('/opt/kerberos/kerberos-keytab/a.keytab');
  });

  const routes = [
    ['{{NAME}}.{{namespace}}.example', 'orders.prod.example', undefined],
    ['/{{namespace}}/{{name}}(/|$)(.*)', undefined, '/prod/orders(/|$)(.*)'],
    ['https://ui.example:8443/{{name}}', 'ui.example', '/orders'],
  ];
  for (const [template, host, path] of routes) {
    it(`routes the Ingress ${template}`, () => {
      const [rule] = objectsOf({ ingress: { template } }).ingress.spec.rules;
      expect([rule.host, rule.http.paths[0].path]).to.eql([host, path]);
    });
  }
});
