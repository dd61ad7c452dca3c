import { expect } from 'chai';
import { configMaps, deployments, resourceQuotas, serviceAccounts, services } from '../../../src/kube/kinds.js';
import { mainContainer } from '../../flink/specs.js';
import { optionsOf, Rig } from '../../support/rig.js';

describe('a first deployment', () => {
  for (const mode of ['native', 'standalone']) {
    it(`of a ${mode} job starts empty, or from its initialSavepointPath`, async () => {
      const rig = await Rig.start();
      const path = rig.putSavepoint(777);
      rig.create({ mode });
      rig.create({ mode, name: 'restored', job: { initialSavepointPath: path } });
      await rig.ready();
      await rig.ready('restored');
      expect(rig.runs()[0]).to.include({ startCount: 0, restoredFrom: undefined });
      expect(rig.runs('restored')[0]).to.include({ startCount: 777, restoredFrom: path });
    });
  }

  it('fails, and does not start empty, when its initialSavepointPath does not exist', async () => {
    const rig = await Rig.start({ settings: { 'job.restart.failed': 'true' } });
    rig.create({ job: { initialSavepointPath: 's3://lake/typo' } });
    await rig.clock.advance(120_000);
    expect(rig.holds('Stalled')).to.include({ reason: 'RestoreFailed' });
    expect(rig.status().error).to.include('s3://lake/typo');
    expect(rig.events('RestartFailedJob')).to.deep.equal([]);
    expect(rig.runs()).to.deep.equal([]);
    rig.edit({ job: { initialSavepointPath: rig.putSavepoint(7), savepointRedeployNonce: 1 } });
    await rig.ready();
    expect(rig.runs().map(({ startCount }) => startCount)).to.deep.equal([7]);
  });

  it('created suspended starts from the path that its spec names when it is resumed', async () => {
    const rig = await Rig.start();
    rig.create({ job: { state: 'suspended', initialSavepointPath: rig.putSavepoint(1) } });
    await rig.suspended();
    rig.edit({ job: { state: 'running', initialSavepointPath: rig.putSavepoint(2) } });
    await rig.ready();
    expect(rig.runs().map(({ startCount }) => startCount)).to.deep.equal([2]);
  });

  it('that requires state creates nothing until it is given some', async () => {
    const rig = await Rig.start();
    rig.create({ config: optionsOf({ 'job.require-state': true }) });
    expect((await rig.stalled('StateRequired')).message).to.include('initialSavepointPath');
    expect(rig.names(deployments)).to.deep.equal([]);
    rig.edit({ job: { initialSavepointPath: rig.putSavepoint(5) } });
    await rig.ready();
    expect(rig.runs()[0].startCount).to.equal(5);
  });

  const volume = { volumes: [{ name: 'tls', secret: { secretName: 'no-such-secret' } }] };
  const mounting = mainContainer({ volumeMounts: [{ name: 'tls', mountPath: '/tls' }] });
  const quota = { metadata: { namespace: 'default', name: 'tight' }, spec: { hard: { pods: '0' } } };
  for (const [value, fields, arrange] of [
    ['orders:typo', { image: 'orders:typo' }, (rig) => rig.cluster.kubelet.unpullable.add('orders:typo')],
    ['nobody', { serviceAccount: 'nobody' }],
    ['no-such-secret', { podTemplate: { spec: { ...mounting.spec, ...volume } } }],
    ['tight', {}, (rig) => rig.api.create(resourceQuotas, quota)],
  ]) {
    it(`that cannot start names the offending value: ${value}`, async () => {
      const rig = await Rig.start();
      arrange?.(rig);
      rig.create(fields);
      expect((await rig.until(() => rig.holds('Stalled'), 30_000)).message).to.include(value);
      expect(rig.status().error).to.include(value);
    });
  }

  it('starts by itself once what it lacked is there', async () => {
    const rig = await Rig.start();
    rig.create({ serviceAccount: 'late' });
    await rig.until(() => rig.holds('Stalled'));
    rig.api.create(serviceAccounts, { metadata: { namespace: 'default', name: 'late' } });
    await rig.ready();
    expect(rig.status().error).to.equal(undefined);
  });
});

describe('an object that is not ours', () => {
  const labels = { team: 'shop' };
  const template = { metadata: { labels }, spec: { containers: [{ name: 'web', image: 'nginx' }] } };
  const deployment = { spec: { replicas: 1, selector: { matchLabels: labels }, template } };

  for (const [kind, name, body, mode] of [
    [deployments, 'orders', deployment, 'native'],
    [deployments, 'orders-taskmanager', deployment, 'standalone'],
    [services, 'orders-rest', { spec: { ports: [{ port: 80 }] } }, 'native'],
    [configMaps, 'flink-config-orders', { data: { mine: 'yes' } }, 'native'],
  ]) {
    it(`is named, and outlives the resource, when it is ${kind.kind} ${name}`, async () => {
      const rig = await Rig.start();
      const { metadata } = rig.api.create(kind, { metadata: { namespace: 'default', name }, ...body });
      rig.create({ mode });
      expect((await rig.stalled('NameTaken')).message).to.include(`${kind.kind} ${name} `);
      rig.delete();
      await rig.gone();
      await rig.clock.advance(1000);
      expect(rig.api.get(kind, metadata).metadata).to.include({ uid: metadata.uid });
      expect(rig.writes().filter((write) => write.plural === kind.plural && write.name === name)).to.deep.equal([]);
      expect(rig.runs()).to.deep.equal([]);
    });
  }

  it('is left alone when it only looks like one of ours', async () => {
    const rig = await Rig.start();
    const lookalike = { namespace: 'default', labels: { app: 'orders', type: 'flink-native-kubernetes' } };
    rig.api.create(configMaps, { metadata: { ...lookalike, name: 'autoscaler-orders' } });
    rig.create({ name: 'orders-taskmanager' });
    await rig.deploy();
    rig.delete();
    await rig.gone();
    expect(rig.names(configMaps)).to.include('autoscaler-orders');
    rig.expectUnbroken(1, 'orders-taskmanager');
  });
});
