// Needs Helm, and no cluster.
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { parse, parseAllDocuments, stringify } from 'yaml';
import { readOptions } from '../../src/api/options.js';
import { loadSettings } from '../../src/operator/settings.js';
import { log4jFaults } from '../support/log4j.js';
import { excessiveRights } from '../support/rights.js';

const helm = (args: string[], values = {}) =>
  spawnSync('helm', [...args, '--values', '-'], { input: JSON.stringify(values), encoding: 'utf8' });

function render(values = {}, chart = 'chart', ...flags: string[]) {
  const { status, stdout, stderr, error } = helm(
    ['template', 'release', chart, '--namespace', 'ops', ...flags],
    values,
  );
  if (status !== 0) throw error ?? new Error(stderr);
  return parseAllDocuments(stdout).map((document) => document.toJS());
}

function inFolder<T>(use: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), 'chart-'));
  try {
    return use(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const find = (objects, wanted: string) => objects.find(({ kind }) => kind === wanted);
const ids = (objects) => objects.map(({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`);
const podOf = (objects) => find(objects, 'Deployment').spec.template.spec;
const operatorOf = (values) => podOf(render(values)).containers[0];
const envOf = (objects) => Object.fromEntries(podOf(objects).containers[0].env.map(({ name, value }) => [name, value]));

/** What the operator makes of the rendered files, variables and arguments. `files` replace the rendered ones. */
const settingsIn = (objects, files = find(objects, 'ConfigMap').data) =>
  inFolder((folder) => {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
    const overrides = Object.fromEntries(
      podOf(objects)
        .containers[0].args.slice(1)
        .map((arg) => /^--set=([^=]+)=(.*)/.exec(arg).slice(1)),
    );
    const settings = loadSettings({ file: folder, overrides, env: envOf(objects) });
    return { ...settings, options: readOptions(settings.config) };
  });

const settingsOf = (values) => settingsIn(render(values));

describe("the chart's templates", () => {
  it('pass helm lint --strict', () => {
    const { status, stdout } = spawnSync('helm', ['lint', '--strict', 'chart'], { encoding: 'utf8' });
    expect(status, stdout).to.equal(0);
  });

  it('run the operator without root, privileges or a writable root', () => {
    expect(podOf(render())).to.nested.include({
      'securityContext.runAsNonRoot': true,
      'containers[0].securityContext.readOnlyRootFilesystem': true,
      'containers[0].securityContext.allowPrivilegeEscalation': false,
      'containers[0].securityContext.capabilities.drop[0]': 'ALL',
    });
  });

  it('grant nothing cluster-wide with watchNamespaces, and keep what jobs need', () => {
    const objects = render({ watchNamespaces: ['a', '123'] });
    expect(ids(objects.filter(({ kind }) => kind.startsWith('Cluster')))).to.deep.equal([]);
    const kept = objects.filter(({ metadata }) => metadata.annotations?.['helm.sh/resource-policy'] === 'keep');
    expect(ids(kept)).to.have.members(
      ['a', '123'].flatMap((at) => [
        `ServiceAccount ${at}/flink`,
        `Role ${at}/flink`,
        `RoleBinding ${at}/flink-role-binding`,
      ]),
    );
  });

  for (const values of [
    {},
    { watchNamespaces: ['a', 'b'] },
    { rbac: { nodesRule: { create: true }, hostNetworkRule: { create: true } } },
    { defaultConfiguration: { 'config.yaml': 'kubernetes.operator.flink.client.route: proxy' } },
  ]) {
    it(`let nobody list Secrets, enter pods or grant rights with ${JSON.stringify(values)}`, () => {
      const objects = render(values);
      const roles = objects.filter(({ kind }) => kind.endsWith('Role'));
      expect(excessiveRights(roles.flatMap(({ rules }) => rules))).to.deep.equal([]);
      // A binding to a role from elsewhere would grant what the rules above do not show.
      const bound = objects.flatMap(({ roleRef }) => (roleRef ? `${roleRef.kind} ${roleRef.name}` : []));
      expect(bound).to.not.deep.equal([]);
      expect(roles.map(({ kind, metadata }) => `${kind} ${metadata.name}`)).to.include.members(bound);
    });
  }

  it('grant the proxy only to an operator that is set to use it', () => {
    const defaultConfiguration = { 'config.yaml': 'kubernetes.operator:\n  flink.client.route: proxy' };
    expect(JSON.stringify(render({ defaultConfiguration }))).to.include('services/proxy');
    expect(JSON.stringify(render())).to.not.include('services/proxy');
  });

  for (const [given, defaultConfiguration, interval, lease] of [
    ['nothing', {}, 15_000, 'flink-kubernetes-operator'],
    ['append: false', { append: false }, 60_000, 'flink-kubernetes-operator'],
    [
      'nested keys',
      {
        'config.yaml':
          '---\nkubernetes:\n  operator:\n    reconcile: {interval: 7 s}\n    leader-election: {lease-name: mine}',
      },
      7000,
      'mine',
    ],
    [
      'an old name in the old file',
      { 'flink-conf.yaml': 'kubernetes.operator.reconciler.reschedule.interval: 7 s' },
      7000,
      'flink-kubernetes-operator',
    ],
  ]) {
    it(`give the operator its settings from ${given}`, () =>
      expect(settingsOf({ defaultConfiguration }).options).to.include({
        'reconcile.interval': interval,
        'leader-election.enabled': true,
        'leader-election.lease-name': lease,
      }));
  }

  it("append log settings to the chart's", () => {
    const { logFiles } = settingsOf({
      defaultConfiguration: { 'log4j-console.properties': 'rootLogger.level = DEBUG' },
    });
    expect(logFiles['log4j-console.properties']).to.match(/appender\.console[^]*rootLogger.level = DEBUG$/);
  });

  it("take the Apache chart's values, those without effect included", () => {
    const pod = podOf(
      render({
        webhook: { create: true },
        jvmArgs: { operator: '-Xmx1g' },
        image: { repository: 'mine', digest: 'sha256:0' },
        metrics: { port: 9999 },
        operatorPod: { env: null, priorityClassName: 'high', tolerations: [{ key: 'a' }], webhook: { resources: {} } },
        operatorVolumes: { create: true, data: [{ name: 'jars', emptyDir: {} }] },
        operatorVolumeMounts: { create: true, data: [{ name: 'jars', mountPath: '/opt/flink/artifacts/' }] },
      }),
    );
    expect(pod).to.nested.include({
      priorityClassName: 'high',
      'tolerations[0].key': 'a',
      'containers[0].image': 'mine@sha256:0',
      'containers[0].ports[0].containerPort': 9999,
    });
    expect(pod.containers[0].volumeMounts.map(({ name }) => name)).to.deep.equal([
      'flink-operator-config-volume',
      'flink-operator-tmp',
      'jars',
    ]);
  });

  it('come with the CRDs from a package', () =>
    inFolder((folder) => {
      const { stdout } = spawnSync('helm', ['package', 'chart', '--destination', folder], { encoding: 'utf8' });
      const objects = render({}, /\S+\.tgz/.exec(stdout)[0], '--include-crds');
      expect(objects.filter(({ kind }) => kind === 'CustomResourceDefinition')).to.have.length(3);
    }));

  it('let jobs update Services only for the host network', () => {
    const verbs = (values) =>
      render(values)
        .find(({ kind, metadata }) => kind === 'Role' && metadata.name === 'flink')
        .rules.find(({ resources }) => resources.includes('services'))?.verbs;
    const configured = (text) => ({ defaultConfiguration: { 'flink-conf.yaml': text } });
    expect(verbs({ rbac: { hostNetworkRule: { create: true } } })).to.deep.equal(['get', 'update']);
    expect(verbs(configured('kubernetes.hostnetwork.enabled: true'))).to.deep.equal(['get', 'update']);
    expect(verbs(configured('# kubernetes.hostnetwork.enabled: true'))).to.equal(undefined);
  });

  for (const file of ['config.yaml', 'flink-conf.yaml']) {
    it(`put watchNamespaces in ${file}, where an edit applies`, () => {
      const defaultConfiguration = { [file]: 'kubernetes.operator.watched.namespaces: c' };
      const objects = render({ watchNamespaces: ['a', 'b'], defaultConfiguration });
      expect([...settingsIn(objects).options['watched.namespaces']]).to.deep.equal(['a', 'b']);
      const edited = { [file]: find(objects, 'ConfigMap').data[file].replace('a,b', 'b') };
      expect([...settingsIn(objects, edited).options['watched.namespaces']]).to.deep.equal(['b']);
    });
  }

  it("watch watchNamespaces when the user's volume takes the place of the chart's ConfigMap", () => {
    const objects = render({
      watchNamespaces: ['a', 'b'],
      operatorVolumes: { create: true, data: [{ name: 'own', configMap: { name: 'own' } }] },
      operatorVolumeMounts: { create: true, data: [{ name: 'own', mountPath: '/opt/flink/conf' }] },
    });
    expect(settingsIn(objects, { 'config.yaml': '' }).options['watched.namespaces']).to.have.members(['a', 'b']);
  });

  it("watch watchNamespaces unless the user's own ConfigMap names others", () => {
    const objects = render({ watchNamespaces: ['a', 'b'], defaultConfiguration: { create: false } });
    const watched = (text) => [...settingsIn(objects, { 'config.yaml': text }).options['watched.namespaces']];
    expect(watched('')).to.deep.equal(['a', 'b']);
    expect(watched('kubernetes.operator.watched.namespaces: b')).to.deep.equal(['b']);
  });

  for (const watchNamespaces of [[], ['a']]) {
    it(`share no name, resource or Lease with the other release, watching ${JSON.stringify(watchNamespaces)}`, () => {
      const text =
        'kubernetes.operator.label.selector: operator!=lifecycle\nkubernetes.operator.leader-election.lease-name: theirs';
      const values = { watchNamespaces, defaultConfiguration: { 'flink-conf.yaml': text } };
      const beside = parse(readFileSync('chart/values-beside-apache.yaml', 'utf8'));
      const objects = render({
        ...values,
        ...beside,
        defaultConfiguration: { ...values.defaultConfiguration, ...beside.defaultConfiguration },
      });
      // By default this chart has the Apache chart's names.
      const taken = ids(render(values));
      expect(ids(objects).filter((id) => taken.includes(id))).to.deep.equal([]);
      expect(podOf(objects).volumes[0].configMap.name).to.equal(find(objects, 'ConfigMap').metadata.name);
      expect(settingsIn(objects).options).to.include({
        'label.selector': 'operator=lifecycle',
        'leader-election.lease-name': 'flink-lifecycle-operator',
      });
    });
  }

  for (const [values, message] of [
    [{ watchNamespace: ['a'] }, 'watchNamespace'],
    [{ operatorPod: { resources: { requests: { memory: '3G' }, limits: { memory: '2Gi' } } } }, 'above its limit'],
    [{ operatorPod: { env: { A: 'b' } } }, 'env'],
    [{ watchNamespaces: [''] }, 'watchNamespaces'],
    [{ image: { repository: 'apache/flink-kubernetes-operator' } }, "Apache operator's image"],
    [{ defaultConfiguration: { 'config.yaml': 'a: b', 'flink-conf.yaml': 'a: c' } }, 'keep one'],
    [
      { replicas: 2, defaultConfiguration: { 'config.yaml': 'kubernetes.operator.leader-election.enabled: false' } },
      'more than one replica',
    ],
  ]) {
    it(`refuse ${JSON.stringify(values)}`, () => expect(() => render(values)).to.throw(message));
  }
});

describe('values written for the Apache chart', () => {
  const own = ['appender.file.name = Mine', 'appender.file.type = File', 'rootLogger.appenderRef.file.ref = Mine'];
  for (const [whose, lines, kept] of [
    [
      "the Apache chart's names",
      [
        'appender.rolling.strategy.max = 2',
        'logger.kafka.level = WARN',
        'rootLogger.appenderRef.console.ref = ConsoleAppender',
      ],
    ],
    ['the built-in key', ['appender.file.strategy.max = 2']],
    ['the built-in reference', ['rootLogger.appenderRef.file.level = WARN']],
    [
      'the built-in names',
      ['logger.a.name = a', 'logger.a.appenderRef.x.ref = Console', 'logger.a.appenderRef.y.ref = File'],
    ],
    ['an appender of their own', own, 'rootLogger.appenderRef.rolling.ref = RollingFileAppender'],
    [
      'a console of their own',
      ['appender.out.name = Console', 'appender.out.type = Console', 'rootLogger.appenderRef.out.ref = Console'],
      'appender.console.name = ConsoleAppender',
    ],
  ]) {
    it(`give log4j a sound file from lines with ${whose}`, () => {
      const { logFiles } = settingsOf({ defaultConfiguration: { 'log4j-console.properties': lines.join('\n') } });
      expect(log4jFaults(logFiles['log4j-console.properties'])).to.deep.equal([]);
      expect(logFiles['log4j-console.properties']).to.include(kept ?? lines[0]);
    });
  }

  for (const [resources, requests, limits] of [
    [{ requests: { memory: '2Gi' } }, { cpu: '100m', memory: '2Gi' }, {}],
    [{ requests: { memory: 2e9 } }, { cpu: '100m', memory: 2e9 }, {}],
    [{ requests: { memory: '1024Mi' } }, { cpu: '100m', memory: '1024Mi' }, { memory: '1Gi' }],
    [{ limits: { cpu: 0.05, memory: '100M' } }, {}, { cpu: 0.05, memory: '100M' }],
  ]) {
    it(`get no request above its limit from ${JSON.stringify(resources)}`, () =>
      expect(operatorOf({ operatorPod: { resources } }).resources).to.deep.equal({ requests, limits }));
  }

  it('label the Deployment and its pods', () => {
    const { metadata, spec } = find(render({ operatorPod: { labels: { team: 'a' } } }), 'Deployment');
    for (const { labels } of [metadata, spec.template.metadata]) expect(labels).to.include({ team: 'a' });
  });

  it('leave out the probes that are null', () => {
    expect(operatorOf({ operatorHealth: null })).to.not.have.any.keys(
      'startupProbe',
      'livenessProbe',
      'readinessProbe',
    );
    expect(operatorOf({ operatorHealth: { livenessProbe: null } }))
      .to.include.keys('startupProbe')
      .and.not.have.any.keys('livenessProbe');
  });

  it('work in a subchart that is switched on by a condition', () =>
    inFolder((folder) => {
      const dependencies = [{ name: 'flink-lifecycle-operator', version: '*', alias: 'op', condition: 'op.enabled' }];
      writeFileSync(
        join(folder, 'Chart.yaml'),
        stringify({ apiVersion: 'v2', name: 'all', version: '1.0.0', dependencies }),
      );
      cpSync('chart', join(folder, 'charts/flink-lifecycle-operator'), { recursive: true });
      const objects = render({ global: { a: 'b' }, op: { enabled: true, replicas: 2 } }, folder);
      expect(find(objects, 'Deployment').spec.replicas).to.equal(2);
    }));

  it('name both stores when they replace the defaults, as with --reuse-values', () =>
    inFolder((folder) => {
      cpSync('chart', folder, { recursive: true });
      const values = parse(readFileSync('chart/values.yaml', 'utf8'));
      values.tls = { create: true, secretName: 'mine' };
      delete values.rbac.hostNetworkRule;
      delete values.defaultConfiguration.name;
      writeFileSync(join(folder, 'values.yaml'), stringify(values));
      expect(envOf(render({}, folder))).to.include({
        OPERATOR_TRUSTSTORE_PATH: '/opt/flink/tls-cert/truststore.jks',
        OPERATOR_KEYSTORE_PATH: '/opt/flink/tls-cert/keystore.jks',
      });
    }));

  it('leave out a store that is null', () =>
    expect(envOf(render({ tls: { create: true, keystore: null } }))).to.not.have.property('OPERATOR_KEYSTORE_PATH'));

  it("may refer to the pod's addresses, and may replace a variable", () => {
    const own = [
      { name: 'AGENT', value: '$(HOST_IP):8125' },
      { name: 'POD_IP', value: 'mine' },
    ];
    const { env } = operatorOf({ operatorPod: { env: own } });
    expect(env.slice(-2)).to.deep.equal(own);
    expect(env.slice(0, -2).map(({ name }) => name))
      .to.include('HOST_IP')
      .and.not.include('POD_IP');
  });

  const mounting = (...names) => ({
    tls: { create: true },
    operatorPod: {
      initContainers: [{ name: 'init', volumeMounts: names.map((name) => ({ name, mountPath: `/${name}` })) }],
    },
  });
  const withVolume = (name) => ({ operatorVolumes: { create: true, data: [{ name, nfs: {} }] } });
  for (const [how, values, source] of [
    [
      "the Apache chart's names",
      mounting('flink-artifacts-volume', 'flink-operator-config-volume', 'flink-operator-cert-secret'),
      'emptyDir',
    ],
    ['the short names', mounting('scratch', 'scratch-artifacts', 'configuration', 'tls-cert'), 'emptyDir'],
    ['a short name of their own', { ...mounting('scratch-artifacts'), ...withVolume('scratch-artifacts') }, 'emptyDir'],
    ["a volume in place of the chart's", withVolume('flink-artifacts-volume'), 'nfs'],
    ['the default mount', { ...withVolume('flink-artifacts'), operatorVolumeMounts: { create: true } }, 'nfs'],
    ['both defaults', { operatorVolumes: { create: true }, operatorVolumeMounts: { create: true } }, 'hostPath'],
  ]) {
    it(`have one volume for each mount with ${how}`, () => {
      const { volumes, containers, initContainers = [] } = podOf(render(values));
      const mounts = [...containers, ...initContainers].flatMap(({ volumeMounts }) => volumeMounts);
      expect(volumes.map(({ name }) => name)).to.have.members([...new Set(mounts.map(({ name }) => name))]);
      const artifacts = mounts.find(({ mountPath }) => mountPath === '/opt/flink/artifacts');
      expect(volumes.find(({ name }) => name === artifacts.name)).to.have.property(source);
    });
  }

  it('may run a container as root', () => {
    const initContainers = [{ name: 'chown', securityContext: { runAsUser: 0 } }];
    expect(podOf(render({ operatorPod: { initContainers } })).securityContext).to.not.have.property('runAsNonRoot');
  });

  it('may leave names empty', () => {
    const objects = render({
      fullnameOverride: 'full',
      operatorServiceAccount: { name: '' },
      jobServiceAccount: { create: false, name: null },
    });
    expect(podOf(objects).serviceAccountName).to.equal('full');
    const subjects = objects.flatMap(({ subjects = [] }) => subjects.map(({ name }) => name));
    expect(subjects).to.have.members(['full', 'full', 'default']);
  });

  it("bind roles of the user's own, beside the Lease too", () => {
    const rbac = { operatorRole: { create: false, name: 'ours:flink' }, jobRole: { create: false, name: 'jobs' } };
    const bindings = render({ watchNamespaces: ['a'], rbac }).filter(({ roleRef }) => roleRef);
    expect(
      bindings.map(({ metadata, roleRef }) => `${metadata.namespace} ${roleRef.kind} ${roleRef.name}`),
    ).to.have.members(['a ClusterRole ours:flink', 'ops Role ours:flink', 'a Role jobs']);
  });

  it('may give a number as text, and anything empty for nothing', () => {
    const values = {
      replicas: '2',
      metrics: { port: '9999' },
      image: { tag: 1234567 },
      operatorPod: { env: {}, tolerations: '' },
    };
    expect(find(render(values), 'Deployment').spec).to.nested.include({
      replicas: 2,
      'template.spec.containers[0].image': 'flink-lifecycle-operator:1234567',
      'template.spec.containers[0].ports[0].containerPort': 9999,
    });
  });
});
