// What can be checked without Helm. test/e2e/chart-templates.e2e.ts renders the templates.
import { readdirSync, readFileSync } from 'node:fs';
import { expect } from 'chai';
import { parse, parseAllDocuments } from 'yaml';
import { configMaps, customResourceDefinitions, ingresses, services } from '../../src/kube/kinds.js';
import { log4jFaults } from '../support/log4j.js';
import { optionsOf, Rig } from '../support/rig.js';
import { excessiveRights } from '../support/rights.js';
import { SessionRig } from '../support/session.js';

const text = (path: string) => readFileSync(path, 'utf8');
const rules = parse(text('chart/files/operator-rules.yaml'));

function refusedIn(rig) {
  // In a cluster, Flink is called directly; and the operator does without CRDs where it may not read them.
  const refused = rig.api.requests
    .filter(({ client, verb }) => client === 'operator' && !['proxy', 'discover'].includes(verb))
    .filter(({ plural }) => plural !== 'customresourcedefinitions')
    .map(({ verb, plural, subresource }) => [verb, subresource ? `${plural}/${subresource}` : plural])
    .filter(
      ([verb, resource]) => !rules.some((rule) => rule.resources.includes(resource) && rule.verbs.includes(verb)),
    );
  return [...new Set(refused.map(String))];
}

describe('the chart', () => {
  it("has the package's version and CRDs", () => {
    expect(parse(text('chart/Chart.yaml')).appVersion).to.equal(JSON.parse(text('package.json')).version);
    const filesIn = (folder) => readdirSync(folder).map((name) => [name, text(`${folder}/${name}`)]);
    expect(filesIn('chart/crds')).to.deep.equal(filesIn('crds'));
  });

  it('holds no symbolic link, which Flux would drop', () => {
    const entries = readdirSync('chart', { recursive: true, withFileTypes: true });
    expect(entries.filter((entry) => entry.isSymbolicLink())).to.deep.equal([]);
  });

  it("has a log set-up that takes lines written for the Apache chart's", () => {
    const lines = [
      'appender.rolling.strategy.max = 2',
      'rootLogger.appenderRef.console.ref = ConsoleAppender',
      'rootLogger.appenderRef.rolling.ref = RollingFileAppender',
      ...['akka', 'hadoop', 'kafka', 'netty', 'zookeeper'].map((logger) => `logger.${logger}.level = WARN`),
    ];
    expect(log4jFaults([text('chart/files/log4j-console.properties'), ...lines].join('\n'))).to.deep.equal([]);
  });

  it('gives jobs the rights of the example', () => {
    const role = parseAllDocuments(text('examples/rbac.yaml')).find((each) => each.get('kind') === 'Role');
    expect(parse(text('chart/files/job-rules.yaml'))).to.deep.equal(role.toJS().rules);
  });

  for (const who of ['operator', 'job']) {
    it(`lets the ${who} neither list Secrets, enter pods nor grant rights`, () =>
      expect(excessiveRights(parse(text(`chart/files/${who}-rules.yaml`)))).to.deep.equal([]));
  }

  for (const mode of ['native', 'standalone']) {
    it(`grants every request in the life of a ${mode} job`, async () => {
      const rig = await Rig.start();
      await rig.deploy({ mode, ingress: { template: 'a.example.test' }, job: { upgradeMode: 'savepoint' } });
      for (const edit of [
        { image: 'orders:2', ingress: { template: 'b.example.test' } },
        { ingress: null, job: { upgradeMode: 'last-state', parallelism: 3 } },
      ]) {
        rig.edit(edit);
        await rig.ready();
        await rig.clock.advance(6000);
      }
      rig.api.delete(customResourceDefinitions, { name: 'flinkdeployments.flink.apache.org' });
      await rig.until(() => !rig.api.get(customResourceDefinitions, { name: 'flinkdeployments.flink.apache.org' }));

      expect(refusedIn(rig)).to.deep.equal([]);
    });
  }

  it('grants every request of warm upgrades and periodic snapshots', async () => {
    const rig = await Rig.start();
    const config = optionsOf({
      'job.upgrade.strategy': 'warm',
      'periodic.savepoint.interval': '20 s',
      'savepoint.history.max.count': 1,
    });
    await rig.deploy({ config, job: { upgradeMode: 'savepoint' } });
    for (let upgrades = 0; upgrades < 3; upgrades++) {
      rig.restart();
      await rig.ready();
      await rig.clock.advance(60_000);
    }
    expect(rig.writes().map(({ verb, plural }) => `${verb} ${plural}`)).to.include.members([
      'patch services',
      'delete flinkstatesnapshots',
    ]);
    expect(refusedIn(rig)).to.deep.equal([]);
  });

  it('grants every request of putting deleted objects back, and of reading a SecretProviderClass', async () => {
    const rig = await Rig.start();
    await rig.deploy({ ingress: { template: 'a.example.test' } });
    for (const [kind, name] of [
      [services, 'orders-rest'],
      [ingresses, 'orders'],
      [configMaps, 'flink-config-orders'],
    ])
      rig.api.delete(kind, { name });
    await rig.until(() => rig.events('Recreated').length > 0);
    const csi = { driver: 'secrets-store.csi.k8s.io', volumeAttributes: { secretProviderClass: 'vault' } };
    const main = {
      name: 'flink-main-container',
      volumeMounts: [{ name: 'vault', mountPath: '/vault' }],
      envFrom: [{ secretRef: { name: 'db' } }],
    };
    rig.edit({ podTemplate: { spec: { volumes: [{ name: 'vault', csi }], containers: [main] } } });
    await rig.until(() => rig.api.requests.some(({ plural }) => plural === 'secretproviderclasses'));
    expect(refusedIn(rig)).to.deep.equal([]);
  });

  it("grants every request in a session job's life", async () => {
    const rig = await SessionRig.with({ jobs: { orders: {} } });
    rig.restart();
    await rig.ready();
    rig.delete();
    await rig.gone();
    expect(refusedIn(rig)).to.deep.equal([]);
  });
});
