import { expect } from 'chai';
import { crds } from '../../../../src/api/crds.js';
import { configMaps, customResourceDefinitions, deployments, services } from '../../../../src/kube/kinds.js';
import { SessionRig } from '../../../support/session.js';

const jobs = { orders: { upgradeMode: 'savepoint' }, other: { upgradeMode: 'last-state' } };

describe('a session cluster', () => {
  for (const mode of ['native', 'standalone']) {
    for (const ha of [true, false]) {
      it(`carries its jobs' state through an upgrade: ${mode}, ${ha ? 'with' : 'without'} HA`, async () => {
        const rig = await SessionRig.with({
          cluster: { mode, ha, taskManager: { replicas: 2, resource: { cpu: 1, memory: '2g' } } },
          jobs,
        });
        expect(rig.holds('Running', 'shared')).to.include({ reason: 'JobManagerReady' });
        rig.edit({ image: 'flink:next' }, 'shared');
        await rig.until(
          () => Object.keys(jobs).every((name) => rig.runs(name).length === 2 && rig.holds('Ready', name)),
          10_000,
        );
        for (const name of Object.keys(jobs)) {
          rig.expectUnbroken(2, name);
          expect(rig.runs(name)[1].image).to.equal('flink:next');
        }
        expect(rig.status('shared')).to.include({ lifecycleState: 'STABLE' });
        expect(rig.logged('error')).to.deep.equal([]);
      });
    }

    it(`starts nothing while the old ${mode} cluster refuses to go`, async () => {
      const rig = await SessionRig.with({
        cluster: { mode },
        jobs: { orders: {} },
        settings: { 'resource.cleanup.timeout': '4 s' },
      });
      const release = rig.cluster.kubelet.linger();
      const before = rig.pods().map(({ metadata }) => metadata.name);
      rig.restart('shared');
      await rig.until(() => rig.logged('error').length === 2);
      expect(rig.status('shared').error).to.include('Timed out');
      expect(before).to.include.members(rig.pods().map(({ metadata }) => metadata.name));
      release();
      await rig.until(() => rig.runs().length === 2);
      rig.expectUnbroken(2);
    });

    for (const order of [
      ['shared', 'orders'],
      ['orders', 'shared'],
    ]) {
      it(`goes with its jobs when ${order.join(' then ')} are deleted: ${mode}`, async () => {
        const rig = await SessionRig.with({ cluster: { mode }, jobs: { orders: {} } });
        for (const name of order) {
          rig.delete(name);
          await rig.clock.advance(20);
        }
        await rig.until(() => !rig.get('shared') && !rig.get(), 5000);
        expect(
          [rig.pods(), ...[deployments, services, configMaps].map((kind) => rig.names(kind))].flat(),
        ).to.deep.equal([]);
      });
    }
  }

  it('lets its jobs run on while one of them cannot save its state and the edit is then reverted', async () => {
    const rig = await SessionRig.with({ cluster: { ha: false }, jobs });
    rig.flink.misbehave({ savepoints: 'fail' });
    rig.edit({ image: 'flink:next' }, 'shared');
    await rig.stalled('SavepointError');
    await rig.clock.advance(3000);
    expect(rig.holds('Reconciling', 'shared').message).to.match(/: orders \(SavepointError\)$/);
    await rig.stalled('WaitingForJobs', 'shared');
    rig.edit({ image: 'flink:1.20' }, 'shared');
    await rig.until(() => rig.holds('Ready') && rig.runs('other').length === 2);
    rig.expectUnbroken(1);
    rig.expectUnbroken(2, 'other');
  });

  it('moves to another Flink version though Flink did not get to remove the graph of a job that has ended', async () => {
    const rig = await SessionRig.with({ jobs: { orders: { upgradeMode: 'savepoint' } } });
    const haData = { name: 'shared-cluster-config-map' };
    const { data } = rig.api.get(configMaps, haData);
    const release = rig.cluster.kubelet.linger(({ metadata }) => metadata.labels.component === 'taskmanager');
    rig.restart('shared');
    await rig.until(() => rig.api.get(deployments, { name: 'shared' }).metadata.deletionTimestamp);
    rig.api.edit(configMaps, haData, { data });
    rig.edit({ flinkVersion: 'v2_1', image: 'flink:2.1' }, 'shared');
    release();
    await rig.readyAfterRuns(2);
    rig.expectUnbroken(2);
  });

  it('is given no new job once it has begun to go, though the jar was already uploaded', async () => {
    const rig = await SessionRig.with({ cluster: { ha: false } });
    // Its JobManager goes on answering, and would accept the job.
    rig.api.intercept(({ verb, plural, name }) =>
      verb === 'patch' && plural === 'deployments' && name === 'shared' ? { delayMs: 9000 } : undefined,
    );
    const lift = rig.api.intercept(({ proxyPath }) => {
      if (proxyPath !== '/jars/upload') return;
      lift();
      rig.edit({ image: 'flink:next' }, 'shared');
      return { replyDelayMs: 2000 };
    });
    rig.submit('orders');
    await rig.until(() => rig.runs().length > 0);
    expect(rig.flink.runs('orders').map(({ image }) => image)).to.deep.equal(['flink:next']);
    await rig.ready();
    rig.expectUnbroken(1);
  });

  it('stops no job for a spec that cannot start', async () => {
    const rig = await SessionRig.with({ jobs: { orders: {} } });
    rig.edit({ serviceAccount: 'absent' }, 'shared');
    await rig.stalled('ServiceAccountNotFound', 'shared');
    rig.expectUnbroken(1);
  });

  it('brings a job that was submitted by hand back through HA', async () => {
    const rig = await SessionRig.with();
    await rig.submitByHand('manual');
    await rig.clock.advance(6000);
    rig.restart('shared');
    await rig.until(() => rig.runs('manual').length === 2);
    rig.expectUnbroken(2, 'manual');
  });

  it('without HA refuses to upgrade or go while such a job runs', async () => {
    const rig = await SessionRig.with({ cluster: { ha: false } });
    await rig.submitByHand('manual');
    rig.restart('shared');
    await rig.stalled('UnmanagedJobs', 'shared');
    rig.delete('shared');
    await rig.stalled('CleanupFailed', 'shared');
    rig.expectUnbroken(1, 'manual');
    rig.flink.cancelJob('manual');
    await rig.gone('shared');
  });

  it('waits to be deleted while a FlinkSessionJob names it', async () => {
    const rig = await SessionRig.with({ jobs: { orders: {} } });
    rig.delete('shared');
    expect((await rig.stalled('CleanupFailed', 'shared')).message).to.include('orders');
    rig.expectUnbroken(1);
  });

  for (const [what, fails] of [
    ['its jobs', ({ proxyPath }) => proxyPath === '/jobs/overview'],
    ['FlinkSessionJobs', ({ verb, plural }) => verb === 'list' && plural === 'flinksessionjobs'],
  ]) {
    it(`is not deleted while the list of ${what} fails`, async () => {
      const rig = await SessionRig.with();
      const undo = rig.api.intercept((request) => (fails(request) ? { status: 500 } : undefined));
      rig.delete('shared');
      await rig.clock.advance(200_000);
      expect(rig.pods('jobmanager')).to.have.length(1);
      undo();
      await rig.gone('shared');
    });
  }

  it('is made again, with its owner and its jobs, when its Deployment is deleted', async () => {
    const rig = await SessionRig.with({ jobs: { orders: {} } });
    const { ownerReferences } = rig.api.get(deployments, { name: 'shared' }).metadata;
    rig.api.delete(deployments, { name: 'shared' });
    await rig.until(() => rig.runs().length === 2 && rig.holds('Ready', 'shared'));
    rig.expectUnbroken(2);
    expect(rig.api.get(deployments, { name: 'shared' }).metadata.ownerReferences).to.deep.equal(ownerReferences);
  });

  it('adds standalone TaskManagers without a restart', async () => {
    const rig = await SessionRig.with({ cluster: { mode: 'standalone' }, jobs: { orders: {} } });
    rig.edit({ taskManager: { replicas: 3 } }, 'shared');
    await rig.until(() => rig.holds('Ready', 'shared') && rig.pods('taskmanager').length === 3);
    rig.expectUnbroken(1);
  });

  it('runs and goes when the other CRDs are not installed', async () => {
    const rig = await SessionRig.with({ crds: crds().filter(({ spec }) => spec.names.kind === 'FlinkDeployment') });
    rig.restart('shared');
    await rig.ready('shared');
    rig.delete('shared');
    await rig.gone('shared');
    expect(rig.logged('error')).to.deep.equal([]);
  });

  it("keeps its jobs' state when a listing fails, even if it may drop unmanaged jobs", async () => {
    const settings = { 'session.deletion.block-on-unmanaged-jobs': 'false' };
    const rig = await SessionRig.with({ cluster: { ha: false }, jobs: { orders: {} }, settings });
    const undo = rig.api.intercept(({ proxyPath }) => (proxyPath === '/jobs/overview' ? { status: 500 } : undefined));
    rig.restart('shared');
    await rig.clock.advance(3000);
    undo();
    await rig.readyAfterRuns(2);
    rig.expectUnbroken(2);
  });

  for (const [what, downMs] of [
    ['restarts', 0],
    ['stays down', 60_000],
  ]) {
    it(`runs each job once when the CRDs are deleted and reinstalled while its JobManager ${what}`, async () => {
      const rig = await SessionRig.with({ jobs: { orders: {} }, timings: { jobManagerStartMs: 3000 } });
      rig.clock.after(downMs, downMs > 0 ? rig.flink.misbehave({ jobManager: 'crash' }) : () => undefined);
      rig.flink.crashJobManager('shared');
      await rig.clock.advance(downMs / 2 + 500);
      for (const { metadata } of crds()) rig.api.delete(customResourceDefinitions, metadata);
      await rig.until(() => rig.names(customResourceDefinitions).length === 0);
      await rig.clock.advance(downMs);
      for (const crd of crds()) rig.api.create(customResourceDefinitions, crd);
      rig.create({ name: 'shared', job: null });
      rig.submit('orders');
      await rig.clock.advance(90_000);
      expect(rig.flink.violations()).to.deep.equal([]);
      // Either it runs under its resource, or nothing runs and the resource says why.
      const { jobId } = rig.flink.processing('orders') ?? {};
      if (jobId || downMs === 0) expect(rig.holds('Ready') && rig.status().jobStatus.jobId).to.equal(jobId ?? 'a job');
      else expect(rig.holds('Stalled')).to.include({ reason: 'RestoreFailed' });
    });
  }
});
