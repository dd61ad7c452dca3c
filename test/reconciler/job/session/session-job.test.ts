import { expect } from 'chai';
import { crds } from '../../../../src/api/crds.js';
import { flinkDeployments, flinkSessionJobs } from '../../../../src/flink/kinds.js';
import { customResourceDefinitions } from '../../../../src/kube/kinds.js';
import { SessionRig } from '../../../support/session.js';

const isRun = ({ proxyPath }) => proxyPath?.endsWith('/run');

describe('a FlinkSessionJob', () => {
  for (const [upgradeMode, source] of [
    ['savepoint', /\/savepoint-/],
    ['last-state', /\/chk-/],
  ]) {
    it(`keeps its state through a ${upgradeMode} upgrade, a suspend and a resume, beside another job`, async () => {
      const rig = await SessionRig.with({ jobs: { orders: { upgradeMode }, other: {} } });
      rig.edit({ job: { args: ['--new', 'a b'] } });
      await rig.ready();
      expect(rig.runs()[1].args).to.deep.equal(['--new', 'a b']);
      expect(rig.runs()[1].restoredFrom).to.match(source);
      await rig.clock.advance(6000);
      rig.edit({ job: { state: 'suspended' } });
      await rig.suspended();
      expect(rig.flink.processing('orders')).to.equal(undefined);
      rig.edit({ job: { state: 'running' } });
      await rig.ready();
      rig.expectUnbroken(3);
      rig.expectUnbroken(1, 'other');
      expect(rig.logged('error')).to.deep.equal([]);
    });
  }

  it('starts empty after a stateless upgrade, and from a named path after a redeployment', async () => {
    const rig = await SessionRig.with({ jobs: { orders: {} } });
    rig.restart();
    await rig.ready();
    const path = rig.runs()[1].restoredFrom;
    rig.edit({ restartNonce: 9, job: { upgradeMode: 'stateless' } });
    await rig.ready();
    rig.edit({ job: { savepointRedeployNonce: 1, initialSavepointPath: path } });
    await rig.ready();
    expect(rig.runs().map(({ restoredFrom }) => restoredFrom)).to.deep.equal([undefined, path, undefined, path]);
    expect(rig.flink.violations().map(({ kind }) => kind)).to.not.include('two-copies');
  });

  it('causes no writes while idle, and leaves a status that the Apache operator reads as stable', async () => {
    const rig = await SessionRig.with({ jobs: { orders: {} } });
    const writes = rig.writes().length;
    await rig.clock.advance(180_000);
    await rig.operator.stop();
    await rig.startOperator();
    await rig.clock.advance(120_000);
    expect(rig.writes().slice(writes)).to.deep.equal([]);
    const { lastReconciledSpec, lastStableSpec } = rig.status().reconciliationStatus;
    expect(lastStableSpec).to.equal(lastReconciledSpec);
    const stored = JSON.parse(lastReconciledSpec);
    expect(stored.spec.deploymentName).to.equal('shared');
    expect(stored.resource_metadata).to.have.all.keys('apiVersion', 'firstDeployment');
  });

  for (const [what, fault] of [
    ['its reply is lost', { drop: 'after' }],
    ['it never arrives', { drop: 'before' }],
    ['a proxy answers 502 after passing it on', { status: 502, afterEffect: true }],
  ]) {
    it(`runs once when a submission is in doubt because ${what}`, async () => {
      const rig = await SessionRig.with();
      let first = true;
      rig.api.intercept((request) => (isRun(request) && first ? ((first = false), fault) : undefined));
      rig.submit('orders');
      await rig.ready();
      await rig.clock.advance(70_000);
      rig.expectUnbroken(1);
    });
  }

  it('runs once when a submission arrives after its sender died and its successor has submitted', async () => {
    const rig = await SessionRig.with();
    const undo = rig.api.intercept((request) => (isRun(request) ? { delayMs: 20_000 } : undefined));
    rig.submit('orders');
    await rig.until(() => rig.api.requests.some(isRun));
    undo();
    await rig.operator.stop();
    await rig.startOperator();
    await rig.ready();
    await rig.clock.advance(30_000);
    rig.expectUnbroken(1);
  });

  it('says why its main() failed, and runs from its state once that is fixed, with rollback off', async () => {
    const rig = await SessionRig.with({ jobs: { orders: {} }, settings: { 'deployment.rollback.enabled': 'false' } });
    rig.flink.misbehave({ main: 'throw' }, ({ args }) => args?.includes('bad'));
    rig.edit({ job: { args: ['bad'] } });
    expect((await rig.stalled('SubmissionFailed')).message).to.include('refused the job');
    rig.edit({ job: { args: ['good'] } });
    await rig.ready();
    rig.expectUnbroken(2);
  });

  it('keeps running when its new jar cannot be fetched', async () => {
    const settings = { 'user.artifacts.allowed-schemes': 'file', 'user.files.allowed-paths': '/no-such-folder' };
    const rig = await SessionRig.with({ jobs: { orders: {} }, settings });
    rig.edit({ job: { jarURI: 'file:///no-such-folder/job.jar' } });
    // The file system answers in real time.
    while (!rig.holds('Stalled')) await rig.clock.advance(1);
    expect(rig.holds('Stalled')).to.include({ reason: 'JarUnavailable' });
    rig.expectUnbroken(1);
  });

  it('waits for a cluster that does not exist yet', async () => {
    const rig = new SessionRig();
    await rig.startOperator();
    rig.submit('orders');
    await rig.stalled('ClusterNotFound');
    rig.create({ name: 'shared', job: null });
    await rig.until(() => rig.holds('Ready'), 3000);
  });

  for (const [field, spec] of [
    ['spec.deploymentName', { deploymentName: 'another' }],
    ['spec.job.jarURI', { job: { jarURI: 'ftp://example/job.jar' } }],
  ]) {
    it(`keeps running through an invalid ${field}`, async () => {
      const rig = await SessionRig.with({ jobs: { orders: {} } });
      rig.edit(spec);
      expect((await rig.stalled('ValidationError')).message).to.include(field);
      rig.expectUnbroken(1);
    });
  }

  for (const [what, end] of [
    ['has failed', 'failJob'],
    ['was cancelled from outside', 'cancelJob'],
  ]) {
    it(`restarts from its newest checkpoint when it ${what}`, async () => {
      const rig = await SessionRig.with({ jobs: { orders: {} }, settings: { 'job.restart.failed': 'true' } });
      rig.flink[end]('orders');
      await rig.until(() => rig.runs().length === 2);
      rig.expectUnbroken(2);
    });
  }

  it('comes back through HA when its JobManager crashes', async () => {
    const rig = await SessionRig.with({ jobs: { orders: {} } });
    const { jobId } = rig.status().jobStatus;
    rig.flink.crashJobManager('shared');
    await rig.clock.advance(130_000);
    await rig.ready();
    rig.expectUnbroken(2);
    expect(rig.status().jobStatus.jobId).to.equal(jobId);
  });

  it('without HA stays down after such a crash if it is stateful, and is submitted again if it is not', async () => {
    const rig = await SessionRig.with({
      cluster: { ha: false },
      jobs: { orders: {}, other: { upgradeMode: 'stateless' } },
    });
    rig.flink.crashJobManager('shared');
    expect((await rig.stalled('RestoreFailed')).message).to.include(rig.status().jobStatus.jobId);
    await rig.until(() => rig.runs('other').length === 2);
    expect(rig.runs()).to.have.length(1);
    expect(rig.flink.violations().map(({ kind }) => kind)).to.not.include('two-copies');
  });

  it('is cancelled when it is deleted, or stopped with a savepoint if asked', async () => {
    const rig = await SessionRig.with({ jobs: { orders: {}, other: {} } });
    rig.edit({ flinkConfiguration: { 'kubernetes.operator.job.savepoint-on-deletion': true } }, 'other');
    for (const name of ['orders', 'other']) rig.delete(name);
    await rig.until(() => !rig.get() && !rig.get('other'));
    expect([rig.runs()[0].outcome, rig.runs('other')[0].outcome]).to.deep.equal(['CANCELED', 'FINISHED']);
  });

  it('resumes after its CRD is deleted and reinstalled', async () => {
    const rig = await SessionRig.with({ jobs: { orders: {} } });
    const crd = crds().find(({ spec }) => spec.names.kind === 'FlinkSessionJob');
    rig.api.delete(customResourceDefinitions, crd.metadata);
    await rig.until(() => !rig.api.get(customResourceDefinitions, crd.metadata));
    rig.api.create(customResourceDefinitions, crd);
    rig.submit('orders');
    await rig.ready();
    rig.expectUnbroken(2);
  });

  for (const [phase, state, jobState] of [
    ['DEPLOYED', 'running', 'RUNNING'],
    ['UPGRADING', 'suspended', 'RECONCILING'],
  ]) {
    it(`is taken over from the Apache operator in phase ${phase} with no restart`, async () => {
      const rig = await SessionRig.with({ jobs: { orders: {} } });
      await rig.operator.stop();
      rig.api.edit(flinkSessionJobs, { name: 'orders' }, (job) => {
        const spec = {
          ...job.spec,
          job: { ...job.spec.job, jarURI: null, state, upgradeMode: 'stateless' },
          restartNonce: null,
        };
        const lastReconciledSpec = JSON.stringify({
          spec,
          resource_metadata: { apiVersion: job.apiVersion, firstDeployment: true },
        });
        job.status = {
          observedGeneration: 1,
          jobStatus: { jobId: job.status.jobStatus.jobId, state: jobState },
          reconciliationStatus: { state: phase, reconciliationTimestamp: 1, lastReconciledSpec },
        };
      });
      await rig.startOperator();
      await rig.ready();
      rig.expectUnbroken(1);
      rig.restart();
      await rig.ready();
      rig.expectUnbroken(2);
    });
  }

  it('is not submitted again when Flink leaves it out of its list of jobs', async () => {
    const rig = await SessionRig.with({ jobs: { orders: { upgradeMode: 'stateless' } } });
    const empty = { status: 200, body: { jobs: [] } };
    const undo = rig.api.intercept(({ proxyPath }) => (proxyPath === '/jobs/overview' ? empty : undefined));
    await rig.clock.advance(70_000);
    undo();
    await rig.ready();
    rig.expectUnbroken(1);
  });

  it('does not pass for stateless while the cluster that its directories came from is missing', async () => {
    const rig = await SessionRig.with({ jobs: { orders: { upgradeMode: undefined } } });
    rig.api.edit(flinkDeployments, { name: 'shared' }, { metadata: { finalizers: null } });
    rig.delete('shared');
    await rig.clock.advance(130_000);
    rig.create({ name: 'shared', job: null });
    await rig.clock.advance(130_000);
    expect(
      rig
        .runs()
        .slice(1)
        .map(({ startCount }) => startCount),
    ).to.not.include(0);
    expect(rig.holds('Ready') ?? rig.holds('Stalled')).to.not.equal(undefined);
  });

  it('is not stopped for a drain that only a lagging watch still shows', async () => {
    const rig = await SessionRig.with({ jobs: { orders: {} } });
    rig.api.disturbWatches({ lagMs: 10_000 }, ({ plural }) => plural === 'flinkdeployments');
    const { clusterInfo } = rig.status('shared');
    const [[key, text]] = Object.entries(clusterInfo).filter(([key]) => key.endsWith('/record'));
    const stop = { how: 'drain', purpose: 'upgrade', generation: 1, at: rig.clock.now() };
    // The first time, fetching the jar leads to a fresh look anyway.
    for (let times = 0; times < 2; times++) {
      rig.editStatus(
        { lifecycleState: 'UPGRADING', clusterInfo: { [key]: JSON.stringify({ ...JSON.parse(text), stop }) } },
        'shared',
      );
      await rig.clock.advance(2000);
      rig.editStatus({ lifecycleState: 'STABLE', clusterInfo }, 'shared');
      await rig.clock.advance(30_000);
    }
    rig.expectUnbroken(1);
  });
});
