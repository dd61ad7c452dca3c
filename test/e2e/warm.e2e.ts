import { expect } from 'chai';
import { deployments, pods } from '../../src/kube/kinds.js';
import { kube } from './support/cluster.js';
import { clustersOf, scenario, type Scenario } from './support/scenario.js';
import { until } from './support/wait.js';
import { reconciling } from './support/witness.js';

const STRATEGY = 'kubernetes.operator.job.upgrade.strategy';
const args = ['two words', "it's; $HOME", '007'];

/** Expects a new run on the only cluster left, which `witness-rest` then reaches. */
async function endsOnOneCluster(test: Scenario, action: () => Promise<unknown>) {
  const handOver = await test.job.restores(action);
  await until('one cluster to be left', async () => (await clustersOf(test)).length === 1);
  const { jobs } = await test.job.rest('GET', '/jobs/overview');
  const { jobId } = (await test.job.get()).status.jobStatus;
  expect(jobs.filter(({ state }) => state === 'RUNNING').map(({ jid }) => jid)).to.deep.equal([jobId]);
  console.log(`      down for ${handOver.downtimeMs} ms, now on ${await clustersOf(test)}`);
  return handOver;
}

describe('warm upgrades: native, Flink 1.20, with HA', () => {
  const test = scenario({ args, configuration: { [STRATEGY]: 'warm' } });

  it('moves to a new cluster with its state and its arguments', async () => {
    const { replayed } = await endsOnOneCluster(test, () => test.job.restart('last-state'));
    expect({ replayed, args: test.job.args }).to.deep.equal({ replayed: 0, args });
    expect(await clustersOf(test)).to.not.include('witness');
  });

  it('comes back with its newest state after its JobManager dies', () =>
    test.job.restores(async () => {
      const [jobManager] = await kube().list(pods, {
        namespace: test.namespace,
        labelSelector: 'component=jobmanager',
      });
      await kube().delete(pods, jobManager.metadata);
    }));

  it('comes back with its newest state after its Deployment is deleted', () =>
    endsOnOneCluster(test, async () => {
      const [name] = await clustersOf(test);
      await kube().delete(deployments, { namespace: test.namespace, name });
    }));

  it('takes its own name again with one cold upgrade', async () => {
    await test.job.keepsRunning(() => test.job.edit({ flinkConfiguration: { [STRATEGY]: 'cold' } }));
    await endsOnOneCluster(test, () => test.job.restart('last-state'));
    expect(await clustersOf(test)).to.deep.equal(['witness']);
  });
});

describe('warm upgrades: standalone, Flink 2.1, without HA', () => {
  const test = scenario({
    mode: 'standalone',
    version: '2.1',
    ha: false,
    upgradeMode: 'savepoint',
    configuration: { [STRATEGY]: 'warm' },
  });
  const retiring = (status) =>
    status.jobStatus.state === 'RUNNING' && JSON.stringify(status.clusterInfo).includes('retired');

  for (const [phase, isIn] of [
    ['the job is stopped', reconciling('Stopping')],
    ['its cluster starts', reconciling('WarmingUp')],
    ['it rehearses', reconciling('Rehearsing')],
    ['the job is started', reconciling('Starting')],
    ['the old cluster is removed', retiring],
  ]) {
    it(`ends with one cluster and one job after kill -9 while ${phase}`, () =>
      endsOnOneCluster(test, async () => {
        await test.job.onceSeen(isIn, () => test.job.restart('savepoint'));
        await test.operator.stop('SIGKILL');
        await test.operator.start();
      }));
  }

  it('leaves nothing behind when deleted', () => test.job.deletesCleanly());
});
