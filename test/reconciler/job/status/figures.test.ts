import { expect } from 'chai';
import { flinkDeployments, flinkSessionJobs } from '../../../../src/flink/kinds.js';
import { deployments } from '../../../../src/kube/kinds.js';
import { Rig } from '../../../support/rig.js';
import { SessionRig } from '../../../support/session.js';

const MINUTE = 60_000;
const statusWrites = (rig) => rig.writes().filter(({ plural }) => plural === flinkDeployments.plural).length;

describe("clusterInfo's state-size", () => {
  async function withStateOf(sizeNow) {
    const rig = await Rig.start();
    await rig.deploy();
    await rig.clock.advance(MINUTE);
    rig.api.intercept(({ proxyPath }) => {
      const completed = { id: 1, state_size: sizeNow() };
      return proxyPath?.endsWith('/checkpoints') && { status: 200, body: { latest: { completed }, history: [] } };
    });
    rig.api.requests.length = 0;
    return rig;
  }

  it('is there once the job has a checkpoint', async () => {
    const rig = await Rig.start();
    await rig.deploy();
    await rig.until(() => rig.status().clusterInfo['state-size'] === '1024', 10_000);
  });

  it('is filled in for a stable job that an earlier release left without it', async () => {
    const rig = await Rig.start();
    await rig.deploy();
    await rig.clock.advance(MINUTE);
    await rig.operator.stop();
    rig.editStatus({ clusterInfo: { 'state-size': null } });
    await rig.startOperator();
    await rig.until(() => rig.status().clusterInfo['state-size'] === '1024', 3 * MINUTE);
  });

  it('follows a state that has grown, with one write', async () => {
    const rig = await withStateOf(() => 5000);
    await rig.clock.advance(60 * MINUTE);
    expect([rig.status().clusterInfo['state-size'], statusWrites(rig)]).to.deep.equal(['5000', 1]);
    expect(rig.flinkCalls(/checkpoints$/).length).to.be.at.most(7);
  });

  it('costs no write while the state only wavers', async () => {
    let turn = 0;
    const rig = await withStateOf(() => 1024 + (turn++ % 2 ? 50 : -50));
    await rig.clock.advance(60 * MINUTE);
    expect([turn > 1, statusWrites(rig)]).to.deep.equal([true, 0]);
  });
});

describe('taskManager.replicas', () => {
  it("follows a native session cluster's TaskManagers, with one write for many", async () => {
    const rig = await SessionRig.with();
    expect(rig.status('shared').taskManager.replicas).to.equal(0);
    rig.api.requests.length = 0;
    rig.submit('orders', { parallelism: 12 });
    await rig.clock.advance(10_000);
    const { taskManager, clusterInfo } = rig.status('shared');
    expect(taskManager).to.deep.equal({ labelSelector: 'component=taskmanager,app=shared', replicas: 12 });
    expect([clusterInfo['total-cpu'], statusWrites(rig)]).to.deep.equal(['13', 1]);

    rig.delete();
    await rig.until(() => rig.status('shared').taskManager.replicas === 0, 2 * MINUTE);
  });

  it('follows a reactive cluster whose Deployment someone else scales', async () => {
    const rig = await Rig.start();
    await rig.deploy({ mode: 'standalone', config: { 'scheduler-mode': 'reactive' } });
    rig.api.edit(deployments, { name: 'orders-taskmanager' }, { spec: { replicas: 5 } });
    await rig.until(() => rig.status().taskManager.replicas === 5, 10_000);
    expect(rig.status().clusterInfo['total-cpu']).to.equal('6');
  });
});

describe('the label target.session', () => {
  it("names a session job's cluster, and comes back with no restart", async () => {
    const rig = await SessionRig.with({ jobs: { orders: {} } });
    expect(rig.get().metadata.labels).to.deep.equal({ 'target.session': 'shared' });
    rig.api.edit(flinkSessionJobs, { name: 'orders' }, { metadata: { labels: { 'target.session': null, team: 'a' } } });
    await rig.clock.advance(1000);
    expect(rig.get().metadata.labels).to.deep.equal({ 'target.session': 'shared', team: 'a' });
    rig.expectUnbroken(1);
  });

  it('keeps no job down when admission refuses it', async () => {
    const rig = await SessionRig.with();
    rig.api.admit(({ object }) => object.metadata.labels?.['target.session'] && { status: 422, message: 'no' });
    rig.submit('orders');
    await rig.ready();
    await rig.clock.advance(10 * MINUTE);
    expect(rig.writes().filter(({ status }) => status === 422)).to.have.length(1);
  });

  it('holds up no upgrade while a webhook for the resource is down', async () => {
    const rig = await SessionRig.with({ jobs: { orders: {} } });
    await rig.operator.stop();
    rig.api.edit(flinkSessionJobs, { name: 'orders' }, { metadata: { labels: { 'target.session': null } } });
    rig.restart();
    const mend = rig.api.intercept(({ verb, plural }) =>
      verb === 'patch' && plural === flinkSessionJobs.plural ? { status: 500 } : undefined,
    );
    await rig.startOperator();
    await rig.readyAfterRuns(2);
    mend();
    await rig.until(() => rig.get().metadata.labels?.['target.session'], 2 * MINUTE);
    rig.expectUnbroken(2);
  });
});

describe('resources.claims', () => {
  it('is kept, and restarts nothing', async () => {
    const rig = await Rig.start();
    const resources = { requests: { cpu: 1, memory: '2Gi' } };
    await rig.deploy({ taskManager: { resources } });
    const claims = [{ name: 'gpu', request: 'one' }];
    rig.edit({ taskManager: { resources: { claims } } });
    await rig.ready();
    expect(rig.get().spec.taskManager.resources.claims).to.deep.equal(claims);
    rig.expectUnbroken(1);
  });
});
