import { expect } from 'chai';
import { flinkDeployments } from '../../../src/flink/kinds.js';
import { configMaps, deployments } from '../../../src/kube/kinds.js';
import { namespaces } from '../../../src/testing/index.js';
import { HA, mainContainer } from '../../flink/specs.js';
import { optionsOf, Rig } from '../../support/rig.js';
import { savepointOnDeletionTests } from '../../support/savepoint-on-deletion.js';

const SAVEPOINT = { job: { upgradeMode: 'savepoint' } };
const VERSIONS = [
  { flinkVersion: 'v1_20', image: 'flink:1.20' },
  { flinkVersion: 'v2_1', image: 'flink:2.1' },
];

async function running(fields = {}, timings = {}) {
  const rig = await Rig.start({ timings, settings: { 'reconcile.interval': '5 s' } });
  await rig.deploy(fields);
  return rig;
}
async function upgraded(rig, spec = { restartNonce: 1 }) {
  rig.edit(spec);
  await rig.ready();
  rig.expectUnbroken(2);
  return rig.runs()[1];
}
const suspend = (rig) => (rig.edit({ job: { state: 'suspended' } }), rig.suspended());
const loseJobManager = (rig) => rig.api.delete(deployments, { name: 'orders' });
const once = (rig, which, fault) => {
  const mend = rig.api.intercept((request) => (which(request) ? (mend(), fault) : undefined));
};
const createsDeployment = ({ verb, plural, query }) => verb === 'create' && plural === 'deployments' && !query.dryRun;

describe('field failures: no state is lost when', () => {
  it('a starved JobManager leaves its HA data behind after the savepoint', async () => {
    const run = await upgraded(await running(SAVEPOINT, { haCleanupMs: 3_600_000 }));
    expect(run.restoredFrom).to.include('/savepoint-');
  });

  it('the HA data is deleted before the new JobManager reads it', async () => {
    const rig = await Rig.start();
    await rig.deploy({ job: { initialSavepointPath: rig.putSavepoint(1) } });
    const stop = rig.api.onChange(
      deployments,
      ({ event }) => event === 'ADDED' && rig.clock.after(0, () => (stop(), rig.deleteHaData())),
    );
    expect(await upgraded(rig)).to.include({ restoredFromHa: false });
  });

  it('a last-state deployment has to clear an earlier attempt away', async () => {
    const rig = await running();
    once(rig, ({ verb, plural, query }) => verb === 'create' && plural === 'services' && !query.dryRun, {
      status: 500,
    });
    expect(await upgraded(rig)).to.include({ restoredFromHa: true });
    expect(rig.writes().filter(createsDeployment)).to.have.length(3);
  });

  for (const [what, finalizers] of [
    ['gone', []],
    ['being deleted', ['example.com/hold']],
  ]) {
    it(`the job's own HA ConfigMap is ${what}, and only the cluster's is left`, async () => {
      const rig = await running();
      const name = `orders-${rig.runs()[0].jobId}-config-map`;
      rig.api.edit(configMaps, { name }, { metadata: { finalizers } });
      rig.api.delete(configMaps, { name });
      loseJobManager(rig);
      await rig.stalled('RestoreFailed');
      expect(rig.writes().filter(createsDeployment)).to.have.length(1);
    });
  }

  it('a failed job is restarted automatically', async () => {
    const rig = await Rig.start();
    await rig.deploy({
      config: optionsOf({ 'job.restart.failed': true }),
      job: { initialSavepointPath: rig.putSavepoint(1) },
    });
    rig.flink.failJob('orders');
    await rig.readyAfterRuns(2);
    rig.expectUnbroken(2);
  });

  it('one edit turns on HA and last-state', async () => {
    const rig = await running({ ...SAVEPOINT, ha: false });
    const run = await upgraded(rig, { flinkConfiguration: HA, job: { upgradeMode: 'last-state' } });
    expect(run.restoredFrom).to.include('/savepoint-');
  });

  it('the Flink version of a running last-state job changes', async () => {
    expect(await upgraded(await running(), VERSIONS[1])).to.include({ restoredFromHa: false, image: 'flink:2.1' });
  });

  it('the Flink version changes while a job is suspended with only HA data', async () => {
    const rig = await running();
    await suspend(rig);
    const before = rig.api.list(configMaps);
    rig.edit({ ...VERSIONS[1], job: { state: 'running' } });
    expect((await rig.until(() => rig.holds('Stalled'))).message).to.include('spec.flinkVersion');
    expect([rig.api.list(configMaps), rig.names(deployments)]).to.deep.equal([before, []]);
    await upgraded(rig, VERSIONS[0]);
  });

  it("an older operator left the savepoint only in savepointInfo's lastSavepoint", async () => {
    const rig = await running(SAVEPOINT);
    await suspend(rig);
    const savepointInfo = { lastSavepoint: { location: rig.status().jobStatus.upgradeSavepointPath } };
    rig.editStatus({ clusterInfo: null, jobStatus: { upgradeSavepointPath: null, savepointInfo } });
    const run = await upgraded(rig, { job: { state: 'running' } });
    expect(run.restoredFrom).to.equal(savepointInfo.lastSavepoint.location);
  });

  it('a pipeline applies its usual manifest after the resource was deleted', async () => {
    const rig = await Rig.start();
    rig.create({ config: optionsOf({ 'job.require-state': true }) });
    await rig.stalled('StateRequired');
    await rig.clock.advance(70_000);
    expect([rig.pods(), rig.status().lifecycleState]).to.deep.equal([[], 'FAILED']);
  });

  it('a job is moved again before its first checkpoint', async () => {
    const rig = await Rig.start();
    const path = rig.putSavepoint(5);
    rig.create({ job: { initialSavepointPath: path } });
    await rig.ready();
    expect(rig.status().jobStatus.upgradeSavepointPath).to.equal(path);
    expect(await upgraded(rig)).to.include({ restoredFrom: path });
  });
});

describe('field failures: an upgrade does not get stuck when', () => {
  it('the job fails while stopping, after its savepoint is written', async () => {
    const rig = await running(SAVEPOINT);
    rig.flink.misbehave({ savepoints: 'fail-after-writing' });
    expect((await upgraded(rig)).restoredFrom).to.include('/savepoint-');
  });

  it('a bounded job finishes and its checkpoints were not kept', async () => {
    const rig = await running();
    rig.flink.finishJob('orders');
    await rig.until(() => rig.status().jobStatus.state === 'FINISHED' && rig.events('CheckpointNotFound').length > 0);
    await suspend(rig);
    rig.delete();
    await rig.gone();
  });

  for (const ha of [true, false]) {
    it(`the spec is edited while the JobManager is down, ${ha ? 'with' : 'without'} HA`, async () => {
      const rig = await running({ ha });
      rig.flink.misbehave({ jobManager: 'hang' }, { image: 'flink:1.20' });
      rig.flink.crashJobManager('orders');
      if (ha) return void (await upgraded(rig, { image: 'orders:2' }));
      rig.edit({ image: 'orders:2' });
      await rig.clock.advance(15_000);
      expect(rig.holds('Reconciling').message).to.include('Waiting for the JobManager');
    });
  }

  describe('the trigger of a savepoint is lost', () => {
    async function triggered() {
      const rig = await running({ ...SAVEPOINT, config: { 'execution.checkpointing.timeout': '1 s' } });
      rig.api.intercept(({ proxyPath }) => (proxyPath?.endsWith('/stop') ? { status: 202, body: {} } : undefined));
      rig.restart();
      return rig;
    }

    it('and is given up on, without a storm of writes', async () => {
      const rig = await triggered();
      await rig.until(() => rig.holds('Stalled')?.reason === 'SavepointError', 90_000);
      rig.expectUnbroken(1);
      expect(rig.writes().length).to.be.below(200);
    });

    it('and the resource is deleted', async () => {
      const rig = await triggered();
      await rig.clock.advance(1000);
      rig.delete();
      await rig.until(() => !rig.get(), 5000);
    });
  });

  for (const version of VERSIONS) {
    it(`the HA data of ${version.image} still holds the old job graph`, async () => {
      const run = await upgraded(await running(version), { job: { jarURI: 'local:///opt/new.jar', parallelism: 5 } });
      expect(run).to.include({ restoredFromHa: true, parallelism: 5 });
      expect(run.jar).to.include('new.jar');
    });
  }
});

describe('field failures: no job runs twice when', () => {
  it('a submission takes effect but its reply is lost', async () => {
    const rig = await Rig.start();
    once(rig, createsDeployment, { drop: 'after' });
    await rig.deploy();
    expect(rig.flink.runs()).to.have.length(1);
  });

  it('the pass after a stop reads an outdated status', async () => {
    const rig = await running(SAVEPOINT);
    rig.api.disturbWatches({ lagMs: 3000 });
    await upgraded(rig);
    await rig.clock.advance(10_000);
    rig.expectUnbroken(2);
    expect(rig.flinkCalls(/stop$/)).to.have.length(1);
  });

  it('the old job is still cancelling, and then its pods are still up', async () => {
    const rig = await running({ ha: false }, { podStopMs: 3000 });
    const mend = rig.flink.misbehave({ cancel: 'hang' });
    const podsAtCreation = [];
    rig.api.onChange(deployments, ({ event }) => event === 'ADDED' && podsAtCreation.push(rig.pods().length));
    rig.restart();
    await rig.clock.advance(3000);
    expect([rig.status().jobStatus.state, podsAtCreation]).to.deep.equal(['CANCELLING', []]);
    mend();
    await rig.ready();
    rig.expectUnbroken(2);
    expect(podsAtCreation).to.deep.equal([0]);
  });

  for (const [state, end] of Object.entries({ FINISHED: 'finishJob', FAILED: 'failJob' })) {
    it(`the Deployment of a ${state} job is removed`, async () => {
      const rig = await running();
      rig.flink[end]('orders');
      await rig.until(() => rig.status().jobStatus.state === state);
      loseJobManager(rig);
      await rig.clock.advance(20_000);
      expect([rig.names(deployments), rig.status().jobStatus.state]).to.deep.equal([[], state]);
    });
  }
});

describe('field failures: the previous version comes back when', () => {
  it('a savepoint upgrade goes to a JobManager that never starts', async () => {
    const config = optionsOf({ 'deployment.rollback.enabled': true, 'deployment.readiness.timeout': '10 s' });
    const rig = await running({ ...SAVEPOINT, config });
    rig.cluster.kubelet.unschedulable = (pod) => pod.spec.nodeSelector?.pool === 'none';
    const { spec } = rig.edit({ podTemplate: { spec: { nodeSelector: { pool: 'none' } } } });
    await rig.stalled('RolledBack');
    rig.expectUnbroken(2);
    expect(rig.runs()[1].restoredFrom).to.include('/savepoint-');
    expect([rig.get().spec, rig.status().reconciliationStatus.state]).to.deep.equal([spec, 'ROLLED_BACK']);
  });

  it('a new version runs, crashes over and over, and is mended, with rollback off', async () => {
    const rig = await running({ config: optionsOf({ 'deployment.rollback.enabled': false }) });
    const mend = rig.flink.misbehave({ restartLoop: true }, { image: 'orders:2' });
    rig.edit({ image: 'orders:2' });
    expect((await rig.stalled('RestartLoop')).message).to.include('simulated task failure');
    expect(rig.status().reconciliationStatus.lastStableSpec).to.not.include('orders:2');
    mend();
    await rig.ready();
  });
});

describe('field failures: a deletion does not get stuck when', () => {
  const config = optionsOf({ 'job.savepoint-on-deletion': true });

  it('the whole namespace is deleted', async () => {
    const rig = await running();
    rig.api.delete(namespaces, { name: 'default' });
    await rig.until(() => !rig.api.get(namespaces, { name: 'default' }), 10_000);
  });

  savepointOnDeletionTests({
    start: () => Rig.start(),
    create: (rig) => rig.create({ config }),
    running: () => running({ config }),
    unstarted: { 'never started': { jobManager: 'crash' }, 'never left main': { main: 'hang' } },
  });
});

describe('field failures: configuration keeps its meaning when', () => {
  const args = ['two words', `it's`, 'say "hi"', 'a;b', '€', '--db=jdbc:x://db/shop?a=1&b=2', '$HOME'];

  for (const version of VERSIONS) {
    for (const mode of ['native', 'standalone']) {
      it(`lists and awkward arguments are written for ${mode} ${version.image}`, async () => {
        const rig = await Rig.start();
        rig.create({ ...version, mode, job: { args } });
        rig.create({ ...version, mode, name: 'hash', job: { args: ['pa#ss'] } });
        await rig.ready();
        expect(rig.runs()[0].args).to.deep.equal(args);
        await rig.until(() => rig.holds('Ready', 'hash') ?? rig.holds('Stalled', 'hash'));
        if (rig.holds('Ready', 'hash')) expect(rig.runs('hash')[0].args).to.deep.equal(['pa#ss']);
        else expect(rig.holds('Stalled', 'hash').message).to.include('spec.job.args[0]');
      });
    }
  }

  it('memory is written in Kubernetes units', async () => {
    const rig = await Rig.start();
    for (const memory of ['2048m', '2g', '2048Mi', '2Gi']) {
      rig.create({ name: `m${memory.toLowerCase()}`, jobManager: { resource: { cpu: 1, memory } } });
    }
    await rig.until(() => rig.pods('jobmanager').length === 4);
    const sizes = rig.pods('jobmanager').map(({ spec }) => spec.containers[0].resources.limits.memory);
    expect([...new Set(sizes)]).to.have.length(1);
    expect(sizes[0]).to.be.oneOf(['2Gi', '2048Mi']);
  });

  it('the entries of a map are reordered, which raises the generation', async () => {
    const rig = await running({ config: { 'pipeline.global-job-parameters': 'a:1,b:2' } });
    rig.edit({ flinkConfiguration: { 'pipeline.global-job-parameters': 'b:2,a:1' } });
    await rig.ready();
    rig.expectUnbroken(1);
    expect(rig.status().observedGeneration).to.equal(2);
  });
});

describe('field failures: status is prompt and true when', () => {
  it('a resource is created suspended', async () => {
    const rig = await Rig.start();
    rig.create({ job: { state: 'suspended' } });
    await rig.suspended();
    expect(rig.status()).to.nested.include({ observedGeneration: 1, 'reconciliationStatus.state': 'DEPLOYED' });
    rig.edit({ image: 'orders:2' });
    await rig.until(() => rig.status().observedGeneration === 2, 1000);
    expect([rig.status().lifecycleState, rig.names(deployments)]).to.deep.equal(['SUSPENDED', []]);
  });

  it('pods do not come up, each for another reason', async () => {
    const rig = await Rig.start();
    rig.cluster.kubelet.unschedulable = (pod) => pod.metadata.labels.app === 'no-node';
    rig.cluster.kubelet.unpullable.add('orders:typo');
    rig.flink.misbehave({ jobManager: 'crash' }, { resource: 'crashing' });
    rig.create({ name: 'no-node' });
    rig.create({ name: 'no-image', image: 'orders:typo' });
    rig.create({ name: 'no-secret', podTemplate: mainContainer({ envFrom: [{ secretRef: { name: 'absent' } }] }) });
    rig.create({ name: 'crashing' });
    await rig.clock.advance(6000);
    const reasonOf = ({ metadata, status }) => [
      metadata.name,
      status.conditions.find(({ type }) => type === 'Ready').reason,
    ];
    expect(Object.fromEntries(rig.api.list(flinkDeployments).map(reasonOf))).to.deep.equal({
      'no-node': 'Unschedulable',
      'no-image': 'ImagePullBackOff',
      'no-secret': 'CreateContainerConfigError',
      crashing: 'CrashLoopBackOff',
    });
  });

  it('routine checks of many resources are queued when a user creates one', async () => {
    const rig = await Rig.start({ settings: { 'reconcile.parallelism': '2' } });
    for (let index = 0; index < 12; index++) rig.create({ name: `idle-${index}`, job: { parallelism: 1 } });
    await rig.clock.advance(3000);
    rig.api.intercept(({ verb, name }) =>
      verb === 'proxy' && name.startsWith('idle') ? { replyDelayMs: 400 } : undefined,
    );
    const calls = rig.flinkCalls(/overview/).length;
    await rig.until(() => rig.flinkCalls(/overview/).length > calls);
    rig.create();
    await rig.until(() => rig.api.get(deployments, { name: 'orders' }), 100);
    expect(rig.flinkCalls(/overview/).length - calls).to.be.below(12);
  });
});
