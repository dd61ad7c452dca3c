import { expect } from 'chai';
import { crds } from '../../../src/api/crds.js';
import {
  configMaps,
  customResourceDefinitions,
  deployments,
  ingresses,
  resourceQuotas,
  services,
} from '../../../src/kube/kinds.js';
import { VERTEX_ID } from '../../../src/testing/flink/rest-reads.js';
import { optionsOf, Rig } from '../../support/rig.js';

const WARM = { 'kubernetes.operator.job.upgrade.strategy': 'warm' };

async function warmRig({ config = {}, settings = {}, jobManagerStartMs = 3000, ...fields } = {}) {
  const rig = await Rig.start({ settings, timings: { jobManagerStartMs } });
  await rig.deploy({ config: { ...WARM, ...config }, job: { upgradeMode: 'savepoint' }, ...fields });
  return rig;
}

const clusters = (rig) => [
  ...new Set([...rig.api.list(deployments), ...rig.pods()].map(({ metadata }) => metadata.labels.app)),
];
const oneCluster = (rig) =>
  rig.until(
    () =>
      clusters(rig).length === 1 && !rig.status().clusterInfo['flink-lifecycle-operator/record'].includes('retired'),
  );
const gapOf = (rig) => rig.runs().at(-1).intervals[0].from - rig.runs().at(-2).intervals.at(-1).to;
const reaches = (rig, reason) => rig.until(() => rig.holds('Reconciling')?.reason === reason);

const spareJobManager = (rig) => rig.pods('jobmanager').find(({ metadata }) => metadata.labels.app !== 'orders');

async function upgrade(rig) {
  rig.restart();
  await rig.ready();
  await oneCluster(rig);
  await rig.clock.advance(6000);
}

describe('a warm upgrade', () => {
  for (const mode of ['native', 'standalone']) {
    for (const [upgradeMode, ha] of [
      ['savepoint', false],
      ['last-state', true],
    ]) {
      it(`keeps a ${mode} ${upgradeMode} job down for less than a JobManager's start, again and again`, async () => {
        const rig = await warmRig({
          mode,
          ha,
          job: { upgradeMode, args: ['a b'] },
          ingress: { template: 'ui.example' },
        });
        const face = () => rig.api.get(services, { name: 'orders-rest' });
        const { uid } = face().metadata;
        for (const runs of [2, 3, 4]) {
          await upgrade(rig);
          rig.expectUnbroken(runs);
          expect(gapOf(rig)).to.be.below(500);
          expect(rig.runs().at(-1)).to.deep.include({ args: ['a b'], parallelism: 2, clusterId: clusters(rig)[0] });
          expect([face().metadata.uid, face().spec.selector.app]).to.deep.equal([uid, clusters(rig)[0]]);
          expect(rig.status().taskManager.labelSelector).to.include(clusters(rig)[0]);
        }
        expect(rig.api.get(ingresses, { name: 'orders' }).spec.rules[0].http.paths[0].backend.service.name).to.equal(
          'orders-rest',
        );
        expect([...rig.logged('error'), ...rig.logged('warn')]).to.deep.equal([]);

        rig.delete();
        await rig.gone();
        await rig.clock.advance(100);
        expect(
          [rig.pods(), ...[deployments, services, configMaps].map((kind) => rig.names(kind))].flat(),
        ).to.deep.equal([]);
      });
    }
  }

  it('starts a stateless job empty, and only once the old one has ended', async () => {
    const rig = await warmRig({ job: { upgradeMode: 'stateless' } });
    await upgrade(rig);
    expect(rig.runs().map(({ startCount }) => startCount)).to.deep.equal([0, 0]);
    expect(gapOf(rig)).to.be.within(0, 500);
  });

  it("can be the operator's default, which a resource may override", async () => {
    const rig = await Rig.start({ settings: { 'job.upgrade.strategy': 'warm' }, timings: { jobManagerStartMs: 3000 } });
    await rig.deploy({ job: { upgradeMode: 'savepoint' } });
    await upgrade(rig);
    expect(gapOf(rig)).to.be.below(500);
    rig.edit({ flinkConfiguration: optionsOf({ 'job.upgrade.strategy': 'cold' }) });
    await upgrade(rig);
    expect(gapOf(rig)).to.be.above(3000);
    rig.expectUnbroken(3);
  });

  it('restarts nothing when the option changes, and one cold upgrade brings back the usual shape', async () => {
    const rig = await warmRig({ job: { upgradeMode: 'last-state' } });
    await upgrade(rig);
    rig.edit({ flinkConfiguration: { 'kubernetes.operator.job.upgrade.strategy': 'cold' } });
    await rig.ready();
    rig.expectUnbroken(2);
    await upgrade(rig);
    rig.expectUnbroken(3);
    expect(clusters(rig)).to.deep.equal(['orders']);
    expect(rig.names(services)).to.deep.equal(['orders-rest']);
    expect(rig.api.get(services, { name: 'orders-rest' }).metadata.ownerReferences[0].kind).to.equal('Deployment');
    expect(rig.names(configMaps).filter((name) => /-[ab]\b/.test(name))).to.deep.equal([]);
  });

  const quota = (rig) =>
    rig.api.create(resourceQuotas, {
      metadata: { namespace: 'default', name: 'small' },
      spec: { hard: { pods: '4' } },
    });
  const full = (rig) => (rig.cluster.kubelet.unschedulable = ({ metadata }) => metadata.labels.app !== 'orders');
  for (const [why, fields, arrange = () => undefined] of [
    ['no savepoint directory', { job: { upgradeMode: 'last-state' }, config: { 'state.savepoints.dir': '' } }],
    ['cannot be held', {}, (rig) => rig.flink.misbehave({ gate: 'unsupported' })],
    ['ResourceQuota small', {}, quota],
    ['has no node', {}, full],
  ]) {
    it(`is cold, and says so, given: ${why}`, async () => {
      const rig = await warmRig(fields);
      arrange(rig);
      await upgrade(rig);
      rig.expectUnbroken(2);
      expect(clusters(rig)).to.deep.equal(['orders']);
      expect(
        rig
          .events('ColdUpgrade')
          .map(({ message }) => message)
          .join(),
      ).to.include(why);
    });
  }

  for (const [what, misbehaviour, aim, reason] of [
    ['its new cluster does not come up', { jobManager: 'crash' }, { image: 'orders:2' }, 'CrashLoopBackOff'],
    ['its savepoint fails', { savepoints: 'fail' }, {}, 'SavepointError'],
  ]) {
    it(`leaves the job running when ${what}, and leaves no cluster once the edit is reverted`, async () => {
      const rig = await warmRig();
      rig.flink.misbehave(misbehaviour, aim);
      rig.edit({ image: 'orders:2' });
      await rig.stalled(reason);
      rig.edit({ image: 'flink:1.20' });
      await rig.ready();
      await oneCluster(rig);
      rig.expectUnbroken(1);
    });
  }

  it('keeps main() out of the gap, however long it takes', async () => {
    const rig = await warmRig();
    rig.cluster.timings.mainMs = 8 * 60_000;
    rig.restart();
    await rig.until(() => rig.runs().length === 2, 10 * 60_000);
    rig.expectUnbroken(2);
    expect(gapOf(rig)).to.be.below(500);
  });

  it('takes a remote jar, and more artifacts', async () => {
    const rig = await warmRig({
      job: { upgradeMode: 'savepoint', jarURI: 's3://lake/job.jar', entryClass: 'a.Main' },
      config: { 'user.artifacts.artifact-list': 's3://lake/udf.jar' },
    });
    await upgrade(rig);
    expect(gapOf(rig)).to.be.below(500);
    expect(rig.runs()[1]).to.include({ jar: 's3://lake/job.jar', entryClass: 'a.Main' });
  });

  it('releases the job from a JobManager that died at its release, and took long to lead again', async () => {
    const rig = await warmRig({ ha: true });
    let diedAt;
    rig.api.intercept(({ proxyPath }) => {
      if (diedAt === undefined && proxyPath?.endsWith('/release')) {
        diedAt = rig.clock.now();
        rig.cluster.kubelet.crash(spareJobManager(rig));
      }
      if (proxyPath && rig.clock.now() - diedAt < 30_000) return { status: 503 };
    });
    rig.restart();
    await rig.readyAfterRuns(2);
    rig.expectUnbroken(2);
  });

  it('stops no job until a JobManager that has restarted holds the new one again', async () => {
    const rig = await warmRig();
    rig.restart();
    await reaches(rig, 'Rehearsing');
    const mend = rig.flink.misbehave({ main: 'hang' });
    rig.cluster.kubelet.crash(spareJobManager(rig));
    await rig.clock.advance(120_000);
    rig.expectUnbroken(1);
    mend();
    await rig.readyAfterRuns(2);
    expect(gapOf(rig)).to.be.below(500);
  });

  it('repeats a release that did not arrive', async () => {
    const rig = await warmRig();
    const lift = rig.api.intercept(({ proxyPath }) =>
      proxyPath?.endsWith('/release') ? (lift(), { status: 502 }) : undefined,
    );
    await upgrade(rig);
    rig.expectUnbroken(2);
    expect(clusters(rig)).to.not.include('orders');
  });

  it('leaves the job running when its new cluster is not ready in time, and goes on if it comes up later', async () => {
    const rig = await warmRig({ config: optionsOf({ 'deployment.readiness.timeout': '40 s' }) });
    const mend = rig.flink.misbehave({ jobManager: 'hang' }, { image: 'orders:2' });
    const began = rig.clock.now();
    rig.edit({ image: 'orders:2' });
    expect((await rig.stalled('WarmClusterNotReady')).message).to.include('waiting for its JobManager');
    expect(rig.clock.now() - began).to.be.within(40_000, 55_000);
    await rig.clock.advance(60_000);
    rig.expectUnbroken(1);
    mend();
    rig.cluster.kubelet.crash(spareJobManager(rig));
    await rig.readyAfterRuns(2);
    rig.expectUnbroken(2);
  });

  for (const mode of ['native', 'standalone']) {
    it(`runs no second copy when a ${mode} JobManager without HA reruns the job during a slow hand-over`, async () => {
      const rig = await warmRig({ mode, ha: false });
      rig.cluster.timings.podStopMs = 5000;
      const lift = rig.api.intercept(({ verb, name, body }) => {
        if (verb !== 'patch' || name !== 'orders' || !JSON.stringify(body).includes('/spec/replicas')) return;
        lift();
        rig.cluster.kubelet.crash(rig.pods('jobmanager').find(({ metadata }) => metadata.labels.app === 'orders'));
        return { delayMs: 9000 };
      });
      rig.restart();
      await rig.readyAfterRuns(3);
      expect(rig.runs().map(({ restartedByFlink }) => !!restartedByFlink)).to.deep.equal([false, true, false]);
      expect(rig.flink.violations().map(({ kind }) => kind)).to.not.include('two-copies');
      expect(rig.flink.processing('orders').restoredFrom).to.include('/savepoint-');
    });
  }

  it('goes on when the rehearsal fails', async () => {
    const rig = await warmRig();
    rig.api.intercept(({ proxyPath }) => (proxyPath?.endsWith('/rehearse') ? { status: 500 } : undefined));
    await upgrade(rig);
    expect(rig.events('RehearsalFailed')).to.have.length(1);
    rig.expectUnbroken(2);
    expect(gapOf(rig)).to.be.below(500);
  });

  it('rolls back, from its savepoint, when the new job fails to start', async () => {
    const config = {
      'kubernetes.operator.deployment.rollback.enabled': 'true',
      'kubernetes.operator.deployment.readiness.timeout': '20 s',
      'kubernetes.operator.job.upgrade.trial.enabled': 'false',
    };
    const rig = await warmRig({ config });
    rig.flink.misbehave({ main: 'throw' }, ({ args }) => args?.includes('bad'));
    rig.edit({ job: { args: ['bad'] } });
    await rig.stalled('RolledBack');
    rig.expectUnbroken(2);
    expect(rig.runs()[1].restoredFrom).to.include('/savepoint-');
  });

  it('retries a removal that times out, while the new job runs and is Ready', async () => {
    const rig = await warmRig({ settings: { 'resource.cleanup.timeout': '15 s' } });
    const release = rig.cluster.kubelet.linger(({ metadata }) => metadata.labels.app === 'orders');
    rig.restart();
    await rig.until(() => rig.logged('error').length === 2);
    expect(rig.status().error).to.include('Timed out');
    expect(rig.holds('Ready')).to.include({ reason: 'Running' });
    release();
    await oneCluster(rig);
    expect(rig.status().error).to.equal(undefined);
    rig.expectUnbroken(2);
  });

  for (const phase of ['WarmingUp', 'Rehearsing', 'Stopping', 'Starting']) {
    const begin = async (ha = true) => {
      const rig = await warmRig({ ha });
      rig.restart();
      await reaches(rig, phase);
      return rig;
    };

    it(`ends with one cluster and one job when the operator dies while ${phase}`, async () => {
      const rig = await begin(false);
      await rig.operator.stop();
      await rig.clock.advance(3000);
      await rig.startOperator();
      await rig.ready();
      await oneCluster(rig);
      rig.expectUnbroken(2);
    });

    for (const ha of [true, false]) {
      it(`ends with one restored run when the new JobManager dies while ${phase}, ${ha ? 'with' : 'without'} HA`, async () => {
        const rig = await warmRig({ ha });
        const crash = () => rig.cluster.kubelet.crash(spareJobManager(rig));
        // The release follows the write at once, so it is kept from arriving.
        const lift = rig.api.intercept(({ proxyPath }) => {
          if (phase !== 'Starting' || !proxyPath?.endsWith('/release')) return;
          lift();
          crash();
          return { status: 502 };
        });
        rig.restart();
        await reaches(rig, phase);
        if (phase !== 'Starting') {
          await rig.until(() => spareJobManager(rig)?.status.phase === 'Running');
          crash();
        }
        await rig.ready();
        await oneCluster(rig);
        rig.expectUnbroken(2);
      });
    }

    it(`follows a further edit, a suspend and a deletion made while ${phase}`, async () => {
      const edited = await begin();
      edited.edit({ image: 'orders:3' });
      await edited.ready();
      await oneCluster(edited);
      expect(edited.flink.processing('orders').image).to.equal('orders:3');

      const suspended = await begin();
      suspended.edit({ job: { state: 'suspended' } });
      await suspended.suspended();
      expect(clusters(suspended).filter((id) => id !== 'orders')).to.deep.equal([]);
      suspended.edit({ job: { state: 'running' } });
      await suspended.ready();
      expect([...edited.flink.violations(), ...suspended.flink.violations()]).to.deep.equal([]);

      const deleted = await begin();
      deleted.delete();
      await deleted.gone();
      expect([...clusters(deleted), ...deleted.names(configMaps)]).to.deep.equal([]);
    });
  }

  for (const [what, harm] of [
    ['its JobManager crashes', (rig) => rig.flink.crashJobManager('orders')],
    ['its Deployment is deleted', (rig) => rig.api.delete(deployments, { name: clusters(rig)[0] })],
    [
      'its CRD is deleted and reinstalled',
      async (rig) => {
        const [crd] = crds();
        rig.api.delete(customResourceDefinitions, crd.metadata);
        await rig.until(() => !rig.api.get(customResourceDefinitions, crd.metadata));
        rig.api.create(customResourceDefinitions, crd);
        rig.create();
      },
    ],
  ]) {
    it(`leaves a job that comes back with its newest state when ${what}`, async () => {
      const rig = await warmRig();
      await upgrade(rig);
      await harm(rig);
      await rig.until(() => rig.runs().length === 3 && rig.holds('Ready'));
      rig.expectUnbroken(3);
      expect(rig.api.get(services, { name: 'orders-rest' }).spec.selector.app).to.equal(rig.runs()[2].clusterId);
    });
  }

  it('leaves a job that can be scaled in place', async () => {
    const rig = await warmRig({ config: { 'jobmanager.scheduler': 'adaptive' } });
    await upgrade(rig);
    const before = [clusters(rig), rig.status().jobStatus.jobId];
    rig.edit({ flinkConfiguration: { 'pipeline.jobvertex-parallelism-overrides': `${VERTEX_ID}:3` } });
    await rig.ready();
    await rig.until(() => rig.flink.processing('orders')?.parallelism === 3);
    expect([clusters(rig), rig.status().jobStatus.jobId]).to.deep.equal(before);
    expect(rig.flink.violations()).to.deep.equal([]);
  });

  it('leaves a job that the health check restarts, with its state, when its checkpoints stop', async () => {
    const config = optionsOf({
      'cluster.health-check.enabled': true,
      'cluster.health-check.checkpoint-progress.enabled': true,
    });
    const rig = await warmRig({ config: { ...config, 'execution.checkpointing.timeout': '5 s' } });
    await upgrade(rig);
    await rig.clock.advance(120_000);
    rig.expectUnbroken(2);
    rig.flink.misbehave({ checkpoints: 'fail' });
    await rig.readyAfterRuns(3);
    rig.expectUnbroken(3);
    expect(rig.events('RestartUnhealthyJob')).to.have.length(1);
  });

  it('takes off `<name>-rest` the annotations and labels that the spec has dropped, and no others', async () => {
    const setting = (text) => ({
      'kubernetes.rest-service.annotations': text,
      'kubernetes.rest-service.labels': text,
    });
    const rig = await warmRig({ config: setting('exposure:public,team:a') });
    rig.api.edit(services, { name: 'orders-rest' }, { metadata: { annotations: { 'load-balancer': 'internal' } } });
    rig.edit({ flinkConfiguration: setting('team:b') });
    await rig.readyAfterRuns(2);
    await oneCluster(rig);
    const { annotations, labels } = rig.api.get(services, { name: 'orders-rest' }).metadata;
    expect(annotations).to.deep.equal({ team: 'b', 'load-balancer': 'internal' });
    expect(labels).to.include({ team: 'b' }).and.not.have.property('exposure');
  });

  it("shortens Flink's waits for slots, but not one that the user has set", async () => {
    const rig = await warmRig({ config: { 'slot.request.max-interval': '80 ms' } });
    await upgrade(rig);
    const settings = rig.api.get(configMaps, { name: `flink-config-${clusters(rig)[0]}` }).data;
    expect(Object.values(settings).join())
      .to.match(/max-interval: \W?80 ms/)
      .and.match(/check\.delay: \W?2 ms/);
  });

  it('gives the job the parallelism that a cold start would', async () => {
    const rig = await warmRig({ taskManager: { replicas: 3, resource: { cpu: 1, memory: '2g' } } });
    await upgrade(rig);
    expect(rig.runs().map(({ parallelism }) => parallelism)).to.deep.equal([3, 3]);
  });

  it('leaves no cluster when the edit can be made in place after all', async () => {
    const rig = await warmRig({ config: { 'jobmanager.scheduler': 'adaptive' } });
    const undo = rig.api.intercept(({ proxyPath }) => (proxyPath === '/jobs/overview' ? { status: 500 } : undefined));
    rig.edit({ flinkConfiguration: { 'pipeline.jobvertex-parallelism-overrides': `${VERTEX_ID}:3` } });
    await reaches(rig, 'WarmingUp');
    undo();
    await rig.ready();
    await oneCluster(rig);
    expect(rig.status().lifecycleState).to.equal('STABLE');
  });

  it('stops no job for a cold upgrade that would have to wait for a retired cluster', async () => {
    const rig = await warmRig();
    const release = rig.cluster.kubelet.linger(({ metadata }) => metadata.labels.app === 'orders');
    rig.restart();
    await rig.ready();
    rig.edit({ image: 'orders:2', flinkConfiguration: { 'kubernetes.operator.job.upgrade.strategy': 'cold' } });
    await rig.clock.advance(60_000);
    rig.expectUnbroken(2);
    release();
    await rig.ready();
    rig.expectUnbroken(3);
  });

  it('does not turn to a spec whose cluster fails just because the old JobManager restarts', async () => {
    const rig = await warmRig();
    rig.flink.misbehave({ jobManager: 'crash' }, { image: 'orders:2' });
    rig.edit({ image: 'orders:2' });
    await rig.stalled('CrashLoopBackOff');
    rig.flink.crashJobManager('orders');
    await rig.clock.advance(60_000);
    rig.expectUnbroken(2);
    expect(rig.runs()[1].image).to.equal('flink:1.20');
  });

  it('gives a TaskManager its time to find a node, however long the JobManager took', async () => {
    const rig = await warmRig({ jobManagerStartMs: 28_000 });
    const nodeAt = rig.clock.now() + 35_000;
    rig.cluster.kubelet.unschedulable = ({ metadata }) =>
      metadata.labels.component === 'taskmanager' && rig.clock.now() < nodeAt;
    await upgrade(rig);
    expect(rig.events('ColdUpgrade')).to.deep.equal([]);
  });
});
