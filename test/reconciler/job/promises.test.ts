import { expect } from 'chai';
import { flinkDeployments } from '../../../src/flink/kinds.js';
import { deployments } from '../../../src/kube/kinds.js';
import { Rig } from '../../support/rig.js';

describe('the promise', () => {
  it('never two copies: nothing is created while a TaskManager of the old job still processes', async () => {
    const rig = await Rig.start({ settings: { 'resource.cleanup.timeout': '2 s' } });
    await rig.deploy();
    const release = rig.cluster.kubelet.linger((pod) => pod.metadata.labels.component === 'taskmanager');
    rig.api.delete(deployments, { name: 'orders' }, { propagationPolicy: 'Background' });
    await rig.clock.advance(20_000);
    expect(rig.names(deployments)).to.deep.equal([]);
    rig.expectUnbroken(1);
    release();
    await rig.readyAfterRuns(2);
    rig.expectUnbroken(2);
  });

  it('never an empty start: a job whose restore point is unknown stays down, through a suspend too', async () => {
    const rig = await Rig.start();
    await rig.deploy({ ha: false });
    rig.api.delete(deployments, { name: 'orders' });
    expect((await rig.stalled('RestoreFailed')).message).to.include(`s3://lake/cp/${rig.runs()[0].jobId}`);
    rig.edit({ job: { state: 'suspended' } });
    await rig.suspended();
    rig.edit({ job: { state: 'running' } });
    await rig.stalled('RestoreFailed');
    expect(rig.names(deployments)).to.deep.equal([]);
  });

  for (const fields of [
    { job: { upgradeMode: 'last-state' } },
    { mode: 'standalone', ha: false, job: { upgradeMode: 'savepoint' } },
  ]) {
    it(`killable anywhere: a ${fields.job.upgradeMode} upgrade outlives a kill after each of its irreversible steps`, async () => {
      const rig = await Rig.start();
      await rig.deploy(fields);
      const killedAt = new Set();
      let killed;
      rig.api.intercept(({ method, path, plural, query }) => {
        const step = `${method} ${path}`;
        const isIrreversible = method !== 'GET' && !query.dryRun && !['events', 'flinkdeployments'].includes(plural);
        if (!isIrreversible || killed || killedAt.has(step)) return undefined;
        killedAt.add(step);
        killed = rig.operator.stop();
        return { hang: 'after' };
      });
      rig.restart();
      while ((await rig.until(() => (killed ? 'killed' : rig.holds('Ready')))) === 'killed') {
        await killed;
        killed = undefined;
        await rig.startOperator();
      }
      expect(killedAt.size).to.be.above(4);
      rig.expectUnbroken(2);
    });
  }

  it('killable anywhere: status writes carry a resourceVersion, and deletes a uid', async () => {
    const rig = await Rig.start();
    await rig.deploy({ mode: 'standalone' });
    rig.delete();
    await rig.gone();
    const guards = (which, guardOf) => [
      ...new Set(
        rig
          .writes()
          .filter(which)
          .map(({ body }) => typeof guardOf(body)),
      ),
    ];
    expect(
      guards(
        ({ plural }) => plural === 'flinkdeployments',
        (body) => body.metadata.resourceVersion,
      ),
    ).to.deep.equal(['string']);
    expect(
      guards(
        ({ verb }) => verb === 'delete',
        (body) => body.preconditions.uid,
      ),
    ).to.deep.equal(['string']);
  });

  for (const [what, which] of Object.entries({
    pods: ({ verb, plural }) => verb === 'list' && plural === 'pods',
    Deployments: ({ verb, plural }) => verb === 'get' && plural === 'deployments',
    'HA metadata': ({ verb, plural }) => verb === 'list' && plural === 'configmaps',
    Flink: ({ verb }) => verb === 'proxy',
  })) {
    it(`unknown is not absent: an upgrade waits while ${what} cannot be read`, async () => {
      const rig = await Rig.start();
      await rig.deploy({ ha: what !== 'Flink' });
      const mend = rig.api.intercept((request) =>
        which(request) ? { status: what === 'Flink' ? 404 : 500 } : undefined,
      );
      rig.restart();
      await rig.clock.advance(15_000);
      rig.expectUnbroken(1);
      mend();
      await rig.ready();
      rig.expectUnbroken(2);
    });
  }

  it('one slow resource delays no other, even with a parallelism of one', async () => {
    const rig = await Rig.start({ settings: { 'reconcile.parallelism': '1' } });
    for (const name of ['lingering', 'silent', 'orders']) rig.create({ name });
    await rig.clock.advance(6000);
    rig.cluster.kubelet.linger((pod) => pod.metadata.labels.app === 'lingering');
    rig.api.intercept(({ name }) => (name?.startsWith('silent-rest') ? { hang: 'before' } : undefined));
    for (const name of ['lingering', 'silent', 'orders']) rig.restart(name);
    await rig.until(() => rig.holds('Ready'), 4000);
    expect([rig.holds('Ready', 'lingering'), rig.holds('Ready', 'silent')]).to.deep.equal([undefined, undefined]);
  });

  it('status is true: Ready is written only for the generation that runs, and withdrawn on a crash', async () => {
    const rig = await Rig.start();
    const claims = new Set();
    rig.api.onChange(flinkDeployments, ({ object }) => {
      if (rig.holds('Ready')) claims.add(`${object.spec.image} as ${rig.flink.processing('orders')?.image}`);
    });
    await rig.deploy({ image: 'orders:1' });
    rig.cluster.kubelet.unpullable.add('orders:typo');
    rig.edit({ image: 'orders:typo' });
    await rig.stalled('ImagePullFailed');
    rig.edit({ image: 'orders:2' });
    await rig.ready();
    rig.flink.crashJobManager('orders');
    await rig.until(() => !rig.holds('Ready'), 1000);
    await rig.ready();
    expect([...claims]).to.deep.equal(['orders:1 as orders:1', 'orders:2 as orders:2']);
  });
});
