import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { configMaps, deployments, events, services } from '../../src/kube/kinds.js';
import { flinkDeployments, kube, kubectl } from './support/cluster.js';
import { scenario } from './support/scenario.js';

describe('lifecycle', () => {
  const test = scenario({ upgradeMode: 'savepoint', settings: { 'reconcile.interval': '1 s' } });

  it('answers kubectl wait', () =>
    kubectl('-n', test.namespace, 'wait', '--for=condition=Ready', '--timeout=5s', 'flinkdep/witness'));

  it('writes nothing while idle', async () => {
    const observe = async () => {
      const { namespace } = test;
      const lists = [flinkDeployments, deployments, services, events].map((kind) => kube().list(kind, { namespace }));
      // A write that changes nothing keeps the object's version, but the API server counts it.
      const writes = (await kubectl('get', '--raw', '/metrics'))
        .split('\n')
        .filter((line) => /^apiserver_request_total.*"flinkdeployments".*verb="(PUT|PATCH|APPLY)"/.test(line));
      const versions = (await Promise.all(lists)).flat().map(({ metadata }) => metadata.resourceVersion);
      const record = await kube().get(configMaps, test.job.restoreRecord);
      return { writes, versions, record: record.metadata.resourceVersion };
    };
    await sleep(5000);
    const before = await observe();
    expect(before.writes, "the API server's count of writes").to.not.have.length(0);
    await sleep(15_000);
    expect(await observe()).to.deep.equal(before);
  });

  it('stops cleanly on SIGTERM, and restarts no job when it returns', () =>
    test.job.keepsRunning(async () => {
      expect(await test.operator.stop('SIGTERM'), 'the exit code').to.equal(0);
      await test.operator.start();
      await sleep(3000);
    }));

  for (const upgradeMode of ['savepoint', 'last-state']) {
    it(`suspends and resumes in ${upgradeMode} mode`, async () => {
      const { job } = test;
      await job.restores(async () => {
        await job.edit({ job: { state: 'suspended', upgradeMode } });
        await job.suspended();
        await job.expectStopped();
        await job.edit({ job: { state: 'running' } });
      });
    });
  }

  it('starts empty after a stateless upgrade', async () => {
    expect(await test.job.restarts(() => test.job.restart('stateless'))).to.include({ start: 'fresh' });
  });

  it('leaves nothing behind when deleted', () => test.job.deletesCleanly());
});
