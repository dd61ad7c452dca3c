// The statements of docs/security.md that need the whole operator. That page names the tests of the others.
import { existsSync, readFileSync } from 'node:fs';
import { expect } from 'chai';
import { flinkDeployments } from '../src/flink/kinds.js';
import { configMaps, deployments, ingresses, pods, secrets, serviceAccounts, services } from '../src/kube/kinds.js';
import { manifestOf, Rig } from './support/rig.js';

const ALLOWED = 'kubernetes.operator.user.files.allowed-paths';
const KEYTAB = 'security.kerberos.login.keytab';

describe('a tenant', () => {
  describe("cannot make the operator read the operator's files", () => {
    async function start() {
      const [rig, read] = [new Rig(), new Set()];
      const defaults = { config: { [ALLOWED]: '/allowed' }, readFile: (path) => (read.add(path), Buffer.from('{}')) };
      await rig.startOperator({}, { config: undefined, settings: () => defaults });
      return { rig, read };
    }
    const naming = (key, path) => ({ 'security.kerberos.login.principal': 'me', [key]: path, [ALLOWED]: '/' });

    for (const key of [KEYTAB, 'security.kerberos.krb5-conf.path', 'kubernetes.pod-template-file.default']) {
      it(`through ${key}`, async () => {
        const { rig, read } = await start();
        for (const [index, path] of ['/private/token', '/allowed/../private/token', '/allowed-not/token'].entries()) {
          rig.create({ name: `job-${index}`, config: naming(key, path) });
          expect((await rig.stalled('ValidationError', `job-${index}`)).message).to.include(key);
        }
        expect([...read]).to.deep.equal([]);
      });
    }

    it('except those that the administrator has allowed', async () => {
      const { rig, read } = await start();
      await rig.deploy({ config: naming(KEYTAB, '/allowed/job.keytab') });
      expect([...read]).to.deep.equal(['/allowed/job.keytab']);
      expect(rig.names(secrets)).to.deep.equal(['kerberos-keytab-orders']);
    });
  });

  it("cannot set the administrator's options", async () => {
    const rig = await Rig.start();
    await rig.deploy({ config: { 'kubernetes.operator.reconcile.interval': '10 ms' } });
    const before = rig.api.requests.length;
    await rig.clock.advance(10_000);
    expect(rig.api.requests.length - before).to.be.below(20);
  });

  describe('cannot reach into another namespace', () => {
    for (const key of ['kubernetes.namespace', 'kubernetes.cluster-id', 'high-availability.cluster-id']) {
      it(`through ${key}`, async () => {
        const rig = await Rig.start();
        rig.create({ config: { [key]: 'other' } });
        expect((await rig.stalled('ValidationError')).message).to.include(key);
        expect(rig.names(deployments)).to.deep.equal([]);
      });
    }

    it('through a pod template, or a job of the same name', async () => {
      const rig = await Rig.start();
      rig.api.create(serviceAccounts, { metadata: { namespace: 'other', name: 'flink' } });
      rig.api.create(flinkDeployments, { ...manifestOf(), metadata: { namespace: 'other', name: 'orders' } });
      await rig.until(() => rig.flink.processing('other/orders')?.committedCount);
      await rig.clock.advance(60_000);
      const before = rig.writes().length;

      await rig.deploy({ podTemplate: { metadata: { namespace: 'other', name: 'orders' } } });
      rig.edit({ image: 'orders:2', job: { upgradeMode: 'savepoint' } });
      await rig.ready();
      rig.delete();
      await rig.gone();
      const writes = rig.writes().slice(before);
      expect([...new Set(writes.map(({ namespace }) => namespace))]).to.deep.equal(['default']);
      rig.expectUnbroken(1, 'other/orders');
    });
  });

  describe("cannot have the operator adopt or delete another's object", () => {
    const pod = { containers: [{ name: 'web', image: 'web' }] };
    const labels = { app: 'web' };
    const deployment = { spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } } };
    for (const [kind, name, object, mode = 'native'] of [
      [deployments, 'orders', deployment],
      [deployments, 'orders-taskmanager', deployment, 'standalone'],
      [services, 'orders-rest', { spec: { ports: [{ port: 80 }] } }],
      [configMaps, 'flink-config-orders', { data: { a: 'b' } }],
      [configMaps, 'orders-cluster-config-map', { data: { a: 'b' } }, 'no HA'],
      [configMaps, 'orders-restore-record', { data: { a: 'b' } }],
      [ingresses, 'orders', { spec: {} }],
      [pods, 'orders-image-check', { spec: pod }],
    ]) {
      it(`leaves ${kind.kind} ${name} alone`, async () => {
        const rig = await Rig.start();
        const ref = { namespace: 'default', name };
        rig.api.create(kind, { metadata: { ...ref, labels }, ...object });
        await rig.clock.advance(1000);
        const before = rig.api.get(kind, ref);

        const fields = mode === 'no HA' ? { ha: false } : { mode };
        rig.create({ ...fields, ingress: { template: 'flink.example.test' } });
        await rig.clock.advance(20_000);
        rig.edit({ image: 'orders:2' });
        await rig.clock.advance(20_000);
        rig.delete();
        await rig.gone();
        await rig.clock.advance(5000);
        expect(rig.api.get(kind, ref)).to.deep.equal(before);
      });
    }
  });

  describe('cannot hold the operator up through its JobManager', () => {
    for (const [reply, fault, message] of [
      ['too long', { status: 200, body: 'x'.repeat(8 * 2 ** 20 + 1) }, 'longer than'],
      ['never sent', { hang: 'before' }, 'no answer within 7000 ms'],
      ['a redirect', { status: 307, headers: { location: '/api/v1/namespaces/other/secrets' }, body: '' }, '307'],
    ]) {
      it(`whose reply is ${reply}`, async () => {
        const rig = await Rig.start({ settings: { 'flink.client.timeout': '7 s' } });
        await rig.deploy();
        rig.api.intercept(({ verb, name }) => (verb === 'proxy' && name.startsWith('orders') ? fault : undefined));
        await rig.until(() => rig.status().conditions.some((condition) => condition.message?.includes(message)));
        await rig.deploy({ name: 'neighbour' });
        expect(rig.api.requests.filter(({ namespace }) => namespace === 'other')).to.deep.equal([]);
      });
    }
  });

  it('finds no secret value in a log line, an Event, a condition or an error', async () => {
    const rig = await Rig.start();
    await rig.deploy({ config: { 's3.secret-key': 'first-hunter2' } });
    rig.api.intercept(({ verb, plural, body }) =>
      verb === 'create' && plural === 'configmaps'
        ? { status: 422, message: `refused: ${JSON.stringify(body).match(/\w+-hunter2/g)}` }
        : undefined,
    );
    rig.edit({ flinkConfiguration: { 's3.secret-key': 'second-hunter2' } });
    await rig.clock.advance(60_000);
    const { conditions, error } = rig.status();
    expect(JSON.stringify([rig.logger.lines, rig.events(), conditions, error]))
      .to.include('refused')
      .and.not.include('hunter2');
  });
});

describe('the security page', () => {
  it('names a test for each statement', () => {
    const [statements] = readFileSync('docs/security.md', 'utf8').split('\n## ');
    const rows = statements.match(/^\|.*\|$/gm).slice(2);
    const files = rows.map((row) => /`(test\/[^`]+)` *\|$/.exec(row)?.[1] ?? row);
    expect(files.filter((file) => !existsSync(file))).to.deep.equal([]);
  });
});
