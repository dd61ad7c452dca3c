import { expect } from 'chai';
import { flinkDeployments } from '../../../../src/flink/kinds.js';
import { configMaps, deployments } from '../../../../src/kube/kinds.js';
import { VERTEX_ID } from '../../../../src/testing/flink/rest-reads.js';
import { mainContainer } from '../../../flink/specs.js';
import { Rig } from '../../../support/rig.js';

const MARKER = 'KUBERNETES_OPERATOR_LAST_STATE';
const OVERRIDES = 'pipeline.jobvertex-parallelism-overrides';

/** A spec as the Apache operator records it, with its nulls and defaults. */
function recorded(spec, job = {}, firstDeployment = false) {
  const role = ({ resource }) => ({ resource: { ...resource, ephemeralStorage: null }, podTemplate: null });
  const unset = {
    entryClass: null,
    initialSavepointPath: null,
    savepointRedeployNonce: null,
    savepointTriggerNonce: null,
  };
  return JSON.stringify({
    spec: {
      ...{
        restartNonce: null,
        imagePullPolicy: null,
        ingress: null,
        podTemplate: null,
        logConfiguration: null,
        mode: null,
      },
      ...spec,
      job: { ...unset, args: [], ...spec.job, state: 'running', upgradeMode: 'stateless', ...job },
      jobManager: { ...role(spec.jobManager), replicas: 1 },
      taskManager: { ...role(spec.taskManager), replicas: null },
    },
    resource_metadata: { apiVersion: 'flink.apache.org/v1beta1', firstDeployment },
  }).replaceAll('"cpu":1,', '"cpu":1.0,');
}

/** A running job with no operator. `leave` writes the whole status as Apache would, and starts ours. */
async function underApache(fields = {}) {
  const rig = await Rig.start();
  await rig.deploy(fields);
  await rig.operator.stop();
  const { jobId, startTime } = rig.status().jobStatus;
  const first = recorded(rig.get().spec, {}, true);
  async function leave({ job = {}, jobManager = 'READY', state = 'DEPLOYED', spec = first, stable = first } = {}) {
    rig.api.edit(flinkDeployments, { name: 'orders' }, (resource) => {
      resource.status = {
        clusterInfo: {},
        observedGeneration: resource.metadata.generation,
        jobManagerDeploymentStatus: jobManager,
        jobStatus: { jobId, startTime, state: 'RUNNING', savepointInfo: { savepointHistory: [] }, ...job },
        reconciliationStatus: {
          state,
          reconciliationTimestamp: rig.clock.now(),
          lastReconciledSpec: spec,
          lastStableSpec: stable ?? undefined,
        },
      };
    });
    await rig.startOperator();
  }
  const callFlink = (method, path, body?) =>
    rig.cluster
      .client('apache')
      .request(method, `/api/v1/namespaces/default/services/orders-rest:8081/proxy/jobs/${jobId}${path}`, { body });
  async function savepoint() {
    await callFlink('POST', '/stop', { drain: false });
    await rig.clock.advance(500);
    return rig.flink.storage.list('s3://lake/sp')[0].path;
  }
  async function deleteCluster() {
    for (const name of rig.names(deployments)) rig.api.delete(deployments, { name });
    await rig.until(() => rig.pods().length === 0);
  }
  const stopped = (edit, upgradeMode) => recorded(rig.edit(edit).spec, { state: 'suspended', upgradeMode });
  return { rig, leave, savepoint, deleteCluster, stopped };
}

describe('taking over from the Apache operator', () => {
  for (const [mode, upgradeMode] of [
    ['native', 'last-state'],
    ['standalone', 'savepoint'],
  ]) {
    it(`leaves a ${mode} job running, and then upgrades it with its state`, async () => {
      const { rig, leave } = await underApache({ mode, job: { upgradeMode } });
      await leave();
      await rig.ready();
      await rig.clock.advance(10_000);
      rig.expectUnbroken(1);
      rig.restart();
      await rig.ready();
      rig.expectUnbroken(2);
    });
  }

  for (const [what, status] of Object.entries({
    'just submitted': { jobManager: 'DEPLOYING', job: { state: 'RECONCILING' }, stable: null },
    'submitted, but not recorded': {
      jobManager: 'MISSING',
      state: 'UPGRADING',
      job: { state: undefined, startTime: undefined },
      stable: null,
    },
  })) {
    it(`does not restart a job that was ${what}`, async () => {
      const { rig, leave } = await underApache();
      const state = status.state === 'UPGRADING' ? 'suspended' : 'running';
      await leave({ ...status, spec: recorded(rig.get().spec, { state }, true) });
      await rig.ready();
      rig.expectUnbroken(1);
    });
  }

  it('does not restart a job that was rolled back', async () => {
    const { rig, leave } = await underApache();
    await leave({
      state: 'ROLLED_BACK',
      spec: recorded(rig.edit({ image: 'orders:bad' }).spec, { upgradeMode: 'last-state' }),
    });
    await rig.stalled('RolledBack');
    rig.expectUnbroken(1);
  });

  const [UPGRADE, SUSPEND] = [{ image: 'orders:2' }, { job: { state: 'suspended' } }];
  /** Each stops the job as Apache does, and gives the status that it leaves. */
  const STOPS = {
    async 'a savepoint'({ savepoint, stopped }, edit) {
      return { job: { state: 'FINISHED', upgradeSavepointPath: await savepoint() }, spec: stopped(edit, 'savepoint') };
    },
    async 'a savepoint that only the old status field names'({ savepoint, deleteCluster, stopped }, edit) {
      const job = { state: 'FINISHED', savepointInfo: { lastSavepoint: { location: await savepoint() } } };
      await deleteCluster();
      return { job, jobManager: 'MISSING', spec: stopped(edit, 'savepoint') };
    },
    async 'HA data, beside the path of an older savepoint'({ rig, deleteCluster, stopped }, edit) {
      await deleteCluster();
      const job = { state: 'FINISHED', upgradeSavepointPath: rig.putSavepoint(1) };
      return { job, jobManager: 'MISSING', spec: stopped(edit, 'last-state') };
    },
  };
  for (const [how, stop] of Object.entries(STOPS)) {
    it(`finishes an upgrade from ${how}`, async () => {
      const apache = await underApache();
      await apache.leave({ ...(await stop(apache, UPGRADE)), state: 'UPGRADING' });
      await apache.rig.ready();
      apache.rig.expectUnbroken(2);
      expect(apache.rig.runs()[1].image).to.equal('orders:2');
    });

    it(`keeps a job suspended, and resumes it from ${how}`, async () => {
      const apache = await underApache();
      const { rig } = apache;
      const status = await stop(apache, SUSPEND);
      await apache.leave({ ...status, stable: status.spec });
      await rig.suspended();
      rig.edit({ job: { state: 'running' } });
      await rig.ready();
      rig.expectUnbroken(2);
    });
  }

  for (const [what, stop] of Object.entries({
    'a cancel that is under way': async ({ rig }) => {
      const spec = recorded(rig.get().spec, { upgradeMode: 'savepoint' });
      rig.flink.cancelJob('orders');
      return { state: 'UPGRADING', job: { state: 'CANCELLING' }, spec };
    },
    'a savepoint that it did not live to record': async ({ savepoint }) => void (await savepoint()),
    'a deletion that it did not live to record': ({ deleteCluster }) => deleteCluster(),
  })) {
    it(`finishes an upgrade after ${what}`, async () => {
      const apache = await underApache();
      const status = await stop(apache);
      apache.rig.edit(UPGRADE);
      await apache.leave(status);
      await apache.rig.ready();
      apache.rig.expectUnbroken(2);
      expect(apache.rig.runs()[1].image).to.equal('orders:2');
    });
  }

  it('finishes a rollback', async () => {
    const { rig, leave, deleteCluster, stopped } = await underApache();
    await deleteCluster();
    const spec = stopped({ image: 'orders:bad' }, 'last-state');
    await leave({
      state: 'ROLLING_BACK',
      jobManager: 'MISSING',
      job: { state: 'FINISHED', upgradeSavepointPath: MARKER },
      spec,
    });
    await rig.stalled('RolledBack');
    rig.expectUnbroken(2);
    expect(rig.runs()[1].image).to.equal('flink:1.20');
  });

  it("does not restart a job for the autoscaler's changes, and keeps its parallelism in an upgrade", async () => {
    const { rig, leave } = await underApache({ config: { 'job.autoscaler.enabled': 'true' } });
    const { flinkConfiguration, ...rest } = rig.get().spec;
    const tuned = { [OVERRIDES]: `${VERTEX_ID}:7`, 'taskmanager.memory.managed.fraction': '0.1' };
    const taskManager = { resource: { cpu: 1, memory: '1500m' } };
    const spec = recorded({ ...rest, taskManager, flinkConfiguration: { ...flinkConfiguration, ...tuned } });
    await leave({ spec, stable: spec });
    await rig.ready();
    await rig.clock.advance(70_000);
    rig.expectUnbroken(1);
    rig.restart();
    await rig.ready();
    expect(JSON.stringify(rig.api.get(configMaps, { name: 'flink-config-orders' }).data)).to.include(`${VERTEX_ID}:7`);
  });

  it('disregards its own record once Apache has moved the job on', async () => {
    const apache = await underApache();
    const { rig } = apache;
    const { clusterInfo } = rig.status();
    await apache.leave({ ...(await STOPS['a savepoint'](apache, UPGRADE)), state: 'UPGRADING' });
    await rig.operator.stop();
    rig.editStatus({ clusterInfo });
    await rig.startOperator();
    await rig.ready();
    rig.expectUnbroken(2);
  });
});

describe('what we leave for the Apache operator', () => {
  /** What would go wrong if it took over now. */
  function objectionsTo(rig, { jobStatus, reconciliationStatus: { state, lastReconciledSpec } = {} }) {
    if (!lastReconciledSpec) return [];
    const { spec, resource_metadata: metadata } = JSON.parse(lastReconciledSpec);
    const { state: jobState, upgradeMode } = spec.job;
    const committed = rig.runs().at(-1)?.committedCount ?? 0;
    const isStopped = jobState === 'suspended';
    const isCancelled = ['CANCELLING', 'CANCELED'].includes(rig.flink.jobs('orders')[0]?.state);
    const saved = rig.flink.storage.get(jobStatus.upgradeSavepointPath ?? '')?.count ?? 0;
    const hasHaData = rig.names(configMaps).includes(`orders-${jobStatus.jobId}-config-map`);
    return Object.entries({
      'cannot parse resource_metadata': Object.keys(metadata).join() !== 'apiVersion,firstDeployment',
      'takes a job that processes for stopped': isStopped && rig.flink.processing('orders'),
      'is upgrading a job that it takes to run': state === 'UPGRADING' && !isStopped && !isCancelled,
      'deploys as if for the first time': isStopped && metadata.firstDeployment && committed > 0,
      'restores nothing': (isStopped || isCancelled) && upgradeMode === 'stateless' && committed > 0,
      'restores an old path': isStopped && upgradeMode === 'savepoint' && saved < committed,
      'finds no HA data': isStopped && upgradeMode === 'last-state' && !hasHaData,
    }).flatMap(([objection, holds]) => (holds ? objection : []));
  }

  for (const [mode, upgradeMode, ha] of [
    ['native', 'savepoint', true],
    ['native', 'last-state', true],
    ['native', 'last-state', false],
    ['standalone', 'savepoint', false],
  ]) {
    it(`is enough at every moment of a ${mode} ${upgradeMode} job ${ha ? 'with' : 'without'} HA`, async () => {
      const rig = await Rig.start();
      const objections = new Set();
      const judge = () => void (rig.status() && objectionsTo(rig, rig.status()).forEach((one) => objections.add(one)));
      rig.api.onChange(flinkDeployments, judge);
      rig.api.intercept(judge);
      await rig.deploy({ mode, ha, job: { upgradeMode } });
      rig.restart();
      await rig.ready();
      rig.edit({ job: { state: 'suspended' } });
      await rig.suspended();
      rig.edit({ job: { state: 'running' } });
      await rig.ready();
      expect([...objections]).to.deep.equal([]);
      expect(rig.api.get(deployments, { name: 'orders' }).metadata).to.deep.nested.include({
        'labels.component': 'jobmanager',
        'annotations.flinkdeployment\\.flink\\.apache\\.org/generation': '4',
        'ownerReferences[0].uid': rig.get().metadata.uid,
      });
    });
  }
});

describe("a standalone job's arguments", () => {
  const args = ['-D', 'pipeline.name=from-args', '--password', '$(PW)'];
  const interpreted = ['--password', 'sesame'];
  const standalone = (option?) => ({
    mode: 'standalone',
    podTemplate: mainContainer({ env: [{ name: 'PW', value: 'sesame' }] }),
    job: { args },
    config: option === undefined ? {} : { 'kubernetes.operator.job.args.interpreted': option },
  });
  async function argsAfterRestart(rig) {
    const runs = rig.runs().length;
    rig.restart();
    await rig.readyAfterRuns(runs + 1);
    return rig.runs().at(-1).args;
  }

  it('keep the meaning that they had under the Apache operator, until the option says otherwise', async () => {
    const { rig, leave } = await underApache(standalone());
    await leave();
    await rig.ready();
    expect(rig.runs()).to.have.length(1);
    expect(await argsAfterRestart(rig)).to.eql(interpreted);
    expect(rig.status().jobStatus.jobName).to.equal('from-args');
    expect(await argsAfterRestart(rig)).to.eql(interpreted);
    rig.edit({ flinkConfiguration: standalone(false).config });
    expect(await argsAfterRestart(rig)).to.eql(args);
  });

  it('reach any other job as written, until the option says otherwise', async () => {
    const rig = await Rig.start();
    await rig.deploy(standalone());
    expect(await argsAfterRestart(rig)).to.eql(args);
    rig.edit({ flinkConfiguration: standalone(true).config });
    expect(await argsAfterRestart(rig)).to.eql(interpreted);
  });
});
