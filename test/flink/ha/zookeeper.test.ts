import { setImmediate as turn } from 'node:timers/promises';
import { expect } from 'chai';
import { HaRefusedError, readHa } from '../../../src/flink/ha/ha.js';
import { resolveCluster } from '../../../src/flink/model/resolved-spec.js';
import { validateDeployment } from '../../../src/flink/validation/validate.js';
import { describeError } from '../../../src/kube/errors.js';
import { configMaps, pods, services } from '../../../src/kube/kinds.js';
import { MockApiServer, VirtualClock } from '../../../src/testing/index.js';
import { failureOf } from '../../support/failure.js';
import { FakeZooKeeper, int, sized } from '../../support/fake-zookeeper.js';
import { specOf, STATE } from '../specs.js';

const [JOB, OTHER_JOB] = ['a'.repeat(32), 'b'.repeat(32)];
const KEY = 'high-availability.zookeeper.';
const ALLOWED = 'kubernetes.operator.zookeeper.allowed-locations';
const TOP = '/flink/orders';

const specWith = (quorum, config = {}, flinkVersion = 'v1_20') =>
  specOf({
    flinkVersion,
    config: {
      ...STATE,
      'high-availability.type': 'zookeeper',
      'high-availability.storageDir': 's3://lake/ha',
      ...(quorum && { [`${KEY}quorum`]: quorum }),
      ...config,
    },
  });

describe('ZooKeeper HA', () => {
  let zk: FakeZooKeeper, clock: VirtualClock, api: MockApiServer;

  const addService = (name, spec) =>
    api.create(services, { metadata: { namespace: 'prod', name }, spec: { ports: [{ port: zk.port }], ...spec } });

  beforeEach(async () => {
    zk = await FakeZooKeeper.start();
    clock = new VirtualClock();
    api = new MockApiServer({ clock });
    addService('zk', { clusterIP: '127.0.0.1', selector: { app: 'zk' } });
  });

  afterEach('no connection is left', async () => {
    for (let turns = 0; zk.sockets.size > 0 && turns < 10_000; turns++) await turn();
    const left = zk.sockets.size;
    zk.close();
    expect(left).to.equal(0);
  });

  function read({ quorum = `zk:${zk.port}`, namespace = 'prod', name = 'orders', ranThere = false, ...more } = {}) {
    const { config, flinkVersion, settings = {}, signal = new AbortController().signal } = more;
    const model = resolveCluster({ namespace, name }, specWith(quorum, config, flinkVersion), { config: settings });
    return readHa(api.client().withSignal(signal), namespace, name, model.ha, { model, ranThere });
  }

  function putRun(graphs = 'jobgraphs', top = TOP) {
    for (const id of ['0000000000000000009', '0000000000000000010'])
      zk.put(`${top}/jobs/${JOB}/checkpoints/${id}/locks`);
    zk.put(`${top}/jobs/${OTHER_JOB}/checkpoint_id_counter`);
    zk.put(`${top}/${graphs}/${JOB}/locks`);
    zk.put(`${top}/leader/latch/holder`, { ephemeral: true });
  }

  for (const [flinkVersion, graphs] of [
    ['v1_20', 'jobgraphs'],
    ['v2_1', 'execution-plans'],
  ]) {
    it(`reads the jobs of ${flinkVersion}, and hands their checkpoints over without graph or leader`, async () => {
      putRun(graphs);
      const checkpoints = zk.paths(`${TOP}/jobs`);
      const ha = await read({ flinkVersion });
      expect(Object.fromEntries(ha.jobs)).to.deep.equal({ [JOB]: 10, [OTHER_JOB]: undefined });
      expect([...ha.recoverable]).to.deep.equal([JOB]);

      await ha.handOver({ keepGraphs: true });
      expect(zk.paths(`${TOP}/leader/latch/holder`)).to.deep.equal([]);
      expect([...(await read({ flinkVersion })).recoverable]).to.deep.equal([JOB]);
      await ha.handOver({ keepGraphs: false });
      expect([...(await read({ flinkVersion })).recoverable]).to.deep.equal([]);
      expect(zk.paths(`${TOP}/jobs`)).to.deep.equal(checkpoints);
    });
  }

  it("removes its own node and Kubernetes' leftovers, and no neighbour's", async () => {
    putRun();
    putRun('jobgraphs', `${TOP}-2`);
    const neighbour = zk.paths(`${TOP}-2`);
    const labels = { app: 'orders', type: 'flink-native-kubernetes' };
    api.create(configMaps, { metadata: { namespace: 'prod', name: 'orders-cluster-config-map', labels } });
    await (await read()).remove();
    expect([...zk.nodes.keys()]).to.deep.equal(['/flink', ...neighbour]);
    expect(api.list(configMaps)).to.deep.equal([]);
  });

  for (const [change, path] of [
    ['made again', `${TOP}/jobgraphs/${JOB}`],
    ['added', `${TOP}/jobs/${JOB}/checkpoints/0000000000000000011`],
  ]) {
    it(`changes nothing once a later run has ${change} a node`, async () => {
      putRun();
      const ha = await read();
      zk.put(path);
      const before = [...zk.nodes.keys()];
      for (const act of [() => ha.remove(), () => ha.handOver({ keepGraphs: false })]) {
        expect(describeError(await failureOf(act()))).to.include('written since it was read');
      }
      expect([...zk.nodes.keys()]).to.deep.equal(before);
    });
  }

  it("follows a quorum's own path, and sends the configured credentials", async () => {
    putRun('jobgraphs', '/team/ha/orders');
    const config = { [`${KEY}path.root`]: 'ha/', [`${KEY}client.authorization`]: "digest:'me:secret'" };
    expect((await read({ quorum: `zk.prod.svc.cluster.local:${zk.port}/team`, config })).jobs.get(JOB)).to.equal(10);
    expect(zk.credentials).to.deep.equal(['digest:me:secret']);
  });

  it('tries the next server when one gives no session', async () => {
    putRun();
    zk.fault = (_, socket) => (zk.connections === 1 ? (socket.destroy(), 'handled') : undefined);
    expect((await read({ quorum: `zk:${zk.port}, zk.prod:${zk.port}` })).jobs.get(JOB)).to.equal(10);
  });

  it("finds a headless Service's pods", async () => {
    putRun();
    addService('members', { clusterIP: 'None', selector: { app: 'zk' } });
    const metadata = { namespace: 'prod', name: 'zk-0', labels: { app: 'zk' } };
    api.create(pods, { metadata, spec: { hostname: 'zk-0', containers: [{ name: 'zk', image: 'zk' }] } });
    const status = { phase: 'Running', podIP: '127.0.0.1' };
    await api.client().patch(pods, metadata, { status }, 'status');
    expect((await read({ quorum: `zk-0.members.prod.svc:${zk.port}` })).jobs.get(JOB)).to.equal(10);
    expect(describeError(await failureOf(read({ quorum: `zk-1.members:${zk.port}` })))).to.include('none of its pods');
  });

  describe('never takes a failure for no metadata', () => {
    const send = (bytes) => (socket) => (socket.write(bytes), 'handled');
    for (const [fault, answer, message] of [
      ['denied access', () => -102, 'access is denied'],
      ['a closed connection', (socket) => (socket.end(), 'handled'), 'closed the connection'],
      ['a reply cut short', send(sized(int(2))), 'not what ZooKeeper sends'],
      ['a reply of 2 GiB', send(int(2 ** 31 - 1)), 'longer than'],
      ['another protocol', send('HTTP/1.1 400 Bad Request\r\n\r\n'), 'longer than'],
      ['silence', () => (void clock.advance(5000), 'handled'), 'no answer within 5000 ms'],
    ]) {
      it(`rejects on ${fault}`, async () => {
        zk.fault = (op, socket) => (op === 12 ? answer(socket) : undefined);
        expect(describeError(await failureOf(read())))
          .to.include(`cannot read ${TOP}`)
          .and.include(message);
      });
    }

    it('rejects on too many nodes', async () => {
      for (let index = 0; index < 5000; index++) zk.put(`${TOP}/${index}`);
      expect(describeError(await failureOf(read()))).to.include('more than 5000 nodes');
    });

    it('rejects on an abort', async () => {
      const abort = new AbortController();
      zk.fault = () => (abort.abort(new Error('stopping')), 'handled');
      expect((await failureOf(read({ signal: abort.signal }))).message).to.equal('stopping');
    });
  });

  describe('goes only where the tenant may send it', () => {
    const shared = (more = {}) => ({
      quorum: `127.0.0.1:${zk.port}`,
      settings: { [ALLOWED]: `127.0.0.1:${zk.port}/flink` },
      ...more,
    });

    for (const [what, options] of [
      ['an address', () => shared({ settings: {} })],
      ['an address that the spec itself allows', () => shared({ settings: {}, config: shared().settings })],
      ["a root inside another cluster's node", () => shared({ name: 'jobs', config: { [`${KEY}path.root`]: TOP } })],
      [
        'the same through the quorum',
        () => shared({ name: 'jobs', quorum: `127.0.0.1:${zk.port}${TOP}`, config: { [`${KEY}path.root`]: '/' } }),
      ],
      ["another namespace's Service", () => ({ namespace: 'guest', quorum: `zk.prod.svc:${zk.port}` })],
      ['a name that only ends like a Service', () => ({ quorum: `elsewhere.zk:${zk.port}` })],
      [
        'an ExternalName',
        () => (
          addService('alias', { type: 'ExternalName', externalName: 'localhost', selector: { a: 'b' } }),
          { quorum: `alias:${zk.port}` }
        ),
      ],
      [
        'a Service with endpoints set by hand',
        () => (addService('manual', { clusterIP: '127.0.0.1' }), { quorum: `manual:${zk.port}` }),
      ],
    ]) {
      it(`refuses ${what}, without connecting`, async () => {
        expect(await failureOf(read(options()))).to.be.instanceOf(HaRefusedError);
        expect(zk.connections).to.equal(0);
      });
    }

    it('keeps a name on shared servers for the first namespace that uses it', async () => {
      await read(shared());
      putRun();
      for (const ranThere of [false, true]) {
        const error = await failureOf(read(shared({ namespace: 'guest', ranThere })));
        expect(error).to.be.instanceOf(HaRefusedError).with.property('message').that.includes(`${TOP}.namespace`);
      }
      expect((await read(shared())).jobs.get(JOB)).to.equal(10);
    });

    it('lets only the resource that ran there claim metadata from before the operator', async () => {
      putRun();
      const byDefault = { quorum: '', settings: { [`${KEY}quorum`]: `127.0.0.1:${zk.port}` } };
      expect(await failureOf(read({ ...byDefault, namespace: 'guest' }))).to.be.instanceOf(HaRefusedError);
      expect((await read({ ...byDefault, ranThere: true })).jobs.get(JOB)).to.equal(10);
      expect(zk.nodes.get(`${TOP}.namespace`).text).to.equal('prod');
    });

    const settings = { [ALLOWED]: 'a.example.test:2181/flink/{{namespace}}, b.example.test/flink/{{namespace}}' };
    for (const [quorum, root, problem] of [
      ['zk-0.zk,zk-1.zk.prod.svc.cluster.local:2181', '/any', undefined],
      ['A.example.test,b.example.test:2181', '/flink/prod/', undefined],
      ['a.example.test', '/flink/guest', 'not allowed'],
      ['a.example.test:22', '/flink/prod', 'not allowed'],
      ['a.example.test,c.example.test', '/flink/prod', 'not allowed'],
      ['zk.guest.svc', '/flink', 'not allowed'],
      ['zk:99999', '/flink', 'must be 1 to 16 servers'],
    ]) {
      it(`${problem ? 'refuses' : 'accepts'} ${quorum} with root ${root} in validation`, () => {
        const spec = specWith(quorum, { [`${KEY}path.root`]: root });
        const { problems } = validateDeployment({ namespace: 'prod', name: 'orders' }, spec, { config: settings });
        expect(problems.map(({ message }) => message.includes(problem))).to.deep.equal(problem ? [true] : []);
      });
    }
  });
});
