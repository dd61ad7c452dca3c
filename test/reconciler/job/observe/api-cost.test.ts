import { expect } from 'chai';
import { deployments } from '../../../../src/kube/kinds.js';
import { Rig } from '../../../support/rig.js';
import { SessionRig } from '../../../support/session.js';

describe('lists of pods, each of which can cost the API server a whole namespace', () => {
  const listsOf = (rig) =>
    rig.api.requests.filter(
      ({ client, verb, plural }) => client === 'operator' && verb === 'list' && plural === 'pods',
    );

  for (const mode of ['native', 'standalone']) {
    const running = async () => {
      const rig = await Rig.start();
      await rig.deploy({ mode, job: { upgradeMode: 'savepoint' } });
      rig.api.requests.length = 0;
      return rig;
    };

    it(`are few in a ${mode} upgrade`, async () => {
      const rig = await running();
      rig.restart();
      await rig.readyAfterRuns(2);
      expect(listsOf(rig).length).to.be.within(1, 4);
    });

    it(`are not made while a ${mode} cluster's pod refuses to go`, async () => {
      const rig = await running();
      rig.cluster.kubelet.linger(() => true);
      rig.restart();
      await rig.clock.advance(10_000);
      rig.api.requests.length = 0;
      await rig.clock.advance(120_000);
      expect(rig.holds('Reconciling').reason).to.equal('RemovingCluster');
      expect(listsOf(rig)).to.deep.equal([]);
    });

    it(`find a ${mode} pod that a silent watch never showed`, async () => {
      const rig = await Rig.start({ settings: { 'resource.cleanup.timeout': '2 s' } });
      await rig.clock.advance(100);
      rig.api.disturbWatches('silence', ({ plural }) => plural === 'pods');
      rig.create({ mode });
      await rig.until(() => rig.runs().length === 1, 10_000);
      rig.cluster.kubelet.linger();
      rig.api.delete(deployments, { name: 'orders' }, { propagationPolicy: 'Background' });
      await rig.clock.advance(100);
      rig.delete();
      await rig.until(() => rig.holds('Reconciling')?.reason === 'DeletionTimeout', 10_000);
      expect(rig.status().error).to.include('Pod orders-');
    });

    it(`stand in for a watch that is silent during a ${mode} upgrade`, async () => {
      const rig = await running();
      rig.api.disturbWatches('silence', ({ plural }) => plural === 'pods');
      rig.restart();
      await rig.until(() => rig.runs().length === 2, 80_000);
      rig.expectUnbroken(2);
    });
  }
});

describe("lists of a session cluster's jobs", () => {
  const names = Array.from({ length: 100 }, (_, index) => `job-${index}`);
  const crowded = () =>
    SessionRig.with({
      cluster: { config: { 'taskmanager.numberOfTaskSlots': '50' } },
      jobs: Object.fromEntries(names.map((name) => [name, {}])),
      settings: { 'reconcile.interval': '15 s' },
    });

  it('are shared by the jobs at rest, and still show a failure within one check', async () => {
    const rig = await crowded();
    await rig.clock.advance(30_000);
    rig.api.requests.length = 0;
    await rig.clock.advance(60_000);
    expect(rig.flinkCalls(/jobs\/overview/).length).to.be.within(4, 65);

    for (const name of names) rig.flink.failJob(name);
    await rig.until(() => names.every((name) => rig.status(name).jobStatus.state === 'FAILED'), 18_000);
  });

  it('do not make an edit of a job that has just failed look ready', async () => {
    const rig = await SessionRig.with({ jobs: { orders: {}, other: {} } });
    const edit = (name) => rig.edit({ job: { upgradeMode: 'stateless' } }, name);
    edit('other');
    await rig.clock.advance(50);
    rig.flink.failJob('orders');
    await rig.clock.advance(500);
    edit('orders');
    await rig.clock.advance(100);
    expect([rig.holds('Ready'), rig.holds('Stalled')?.reason]).to.deep.equal([undefined, 'JobFailed']);
  });
});
