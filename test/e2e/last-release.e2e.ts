import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { installCrds } from './support/crds.js';
import { onlyCluster, scenarioOf, titleOf, type JobKind } from './support/job-kinds.js';
import { lastRelease } from './support/last-release.js';
import { OperatorProcess } from './support/operator.js';
import type { Scenario, ScenarioOptions } from './support/scenario.js';
import { LOCAL_JARS } from './support/session.js';
import { reconciling } from './support/witness.js';

async function startNewBuild(test: Scenario) {
  await installCrds();
  test.operator = OperatorProcess.ours(test.namespace, LOCAL_JARS);
  await test.operator.start();
}

/** The status may already look right, so only an edit that restarts nothing shows that the new build is at work. */
async function takeOver(test: Scenario, settled: () => Promise<unknown>) {
  await startNewBuild(test);
  await settled();
  await test.job.edit({ job: { allowNonRestoredState: false } });
  await settled();
  await sleep(2000);
}

const running = (meanwhile?: (test: Scenario) => Promise<unknown>) => async (test: Scenario) => {
  const { job } = test;
  await job.keepsRunning(async () => {
    await test.operator.stop();
    await meanwhile?.(test);
    await takeOver(test, () => job.ready());
  });
  await job.upgrades('last-state');
};

const wiped = running(({ job }) => job.wipeStatus());

async function givenHaOnlyByItsUpgrade(test: Scenario) {
  expect(await test.job.haType()).to.equal('NONE');
  await running()(test);
  expect(await test.job.haType()).to.equal('kubernetes');
}

const suspended = (upgradeMode: 'savepoint' | 'last-state') => (test: Scenario) =>
  test.job.restores(async () => {
    const { job } = test;
    await job.edit({ job: { state: 'suspended', upgradeMode } });
    await job.suspended();
    await test.operator.stop();
    await job.expectStopped(() => takeOver(test, () => job.suspended()));
    await job.edit({ restartNonce: 100, job: { state: 'running' } });
  });

const killedWhile = (step: string) => async (test: Scenario) => {
  const { job } = test;
  const { replayed } = await job.restores(async () => {
    await job.onceSeen(reconciling(step), () => job.restart('savepoint'));
    await test.operator.stop('SIGKILL');
    expect(await job.holds('Reconciling'), 'an unfinished upgrade').to.be.an('object');
    await startNewBuild(test);
  });
  expect(replayed, 'records replayed').to.equal(0);
  await job.upgrades('last-state');
};

const standalone = { mode: 'standalone', version: '2.1' } as const;

const CASES: [left: string, JobKind, ScenarioOptions, (test: Scenario) => Promise<unknown>][] = [
  ['running', 'cold', { ha: 'unset' }, givenHaOnlyByItsUpgrade],
  ['running', 'warm', {}, running()],
  ['running', 'session', { ha: 'unset' }, running()],
  ['with a wiped status', 'cold', standalone, wiped],
  ['with a wiped status', 'warm', { ha: 'unset' }, wiped],
  ['suspended', 'cold', {}, suspended('last-state')],
  ['suspended', 'warm', { ...standalone, ha: 'unset' }, suspended('savepoint')],
  ['half-upgraded', 'cold', { ha: 'unset' }, killedWhile('Stopping')],
  ['half-upgraded', 'warm', { ...standalone, ha: 'unset' }, killedWhile('Rehearsing')],
  ['half-upgraded', 'warm', {}, killedWhile('Stopping')],
  ['half-upgraded', 'warm', { ...standalone, ha: false }, killedWhile('Starting')],
  ['half-upgraded', 'session', standalone, killedWhile('Stopping')],
];

for (const [left, kind, options, carriesOn] of CASES) {
  describe(`left ${left} by the last release: ${titleOf(kind, options)}`, () => {
    const test = scenarioOf(kind, {
      ...options,
      crds: () => lastRelease().crds,
      operator: (namespace) => OperatorProcess.ours(namespace, LOCAL_JARS, lastRelease().program),
    });

    it('carries on with no restart of its own, and upgrades with its state', async () => {
      await carriesOn(test);
      await onlyCluster(test);
    });
  });
}
