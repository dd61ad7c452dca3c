// Needs Helm, and no cluster.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'chai';
import { parseAllDocuments } from 'yaml';
import { readOptions } from '../../src/api/options.js';
import { loadSettings } from '../../src/operator/settings.js';
import { excessiveRights } from '../support/rights.js';

const helm = (args: string[], values = {}) =>
  spawnSync('helm', [...args, '--values', '-'], { input: JSON.stringify(values), encoding: 'utf8' });

function render(values = {}) {
  const { status, stdout, stderr, error } = helm(['template', 'release', 'chart', '--namespace', 'ops'], values);
  if (status !== 0) throw error ?? new Error(stderr);
  return parseAllDocuments(stdout).map((document) => document.toJS());
}

const podOf = (objects) => objects.find(({ kind }) => kind === 'Deployment').spec.template.spec;

/** What the operator makes of the rendered files and arguments. */
function settingsOf(values) {
  const objects = render(values);
  const folder = mkdtempSync(join(tmpdir(), 'chart-'));
  try {
    const { data } = objects.find(({ kind }) => kind === 'ConfigMap');
    for (const [name, text] of Object.entries(data)) writeFileSync(join(folder, name), text);
    const overrides = Object.fromEntries(
      podOf(objects)
        .containers[0].args.slice(1)
        .map((arg) => arg.split('=').slice(1)),
    );
    const settings = loadSettings({ file: folder, overrides });
    return { ...settings, options: readOptions(settings.config) };
  } finally {
    rmSync(folder, { recursive: true });
  }
}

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
    const ids = (list) => list.map(({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`);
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
    { rbac: { nodesRule: { create: true } } },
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

  it('append log settings to the built-in ones', () => {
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
    expect(pod.containers[0].volumeMounts.map(({ name }) => name)).to.deep.equal(['configuration', 'scratch', 'jars']);
  });

  for (const [values, message] of [
    [{ watchNamespace: ['a'] }, 'watchNamespace'],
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
