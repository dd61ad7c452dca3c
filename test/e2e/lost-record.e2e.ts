import { expect } from 'chai';
import { configMaps } from '../../src/kube/kinds.js';
import { kube } from './support/cluster.js';
import { onlyCluster, scenarioOf, titleOf, type JobKind } from './support/job-kinds.js';
import type { Scenario, ScenarioOptions } from './support/scenario.js';

/** Expects the job to run on through `loss`, and the operator to know it well enough afterwards to upgrade it. */
async function isAdopted(test: Scenario, loss: () => Promise<unknown>) {
  const { job } = test;
  const jobId = async () => (await job.get()).status.jobStatus.jobId;
  const before = await jobId();
  await job.keepsRunning(async () => {
    await loss();
    await job.ready();
  });
  expect(await jobId(), "the status's job id").to.equal(before);
  await job.upgrades('savepoint');
  await onlyCluster(test);
}

/** The manifest comes back at once, while whatever the deletion takes with it is still dying. */
async function forceDeleteAndApply({ job, operator }: Scenario, cascade: 'background' | 'orphan') {
  let manifest;
  await operator.frozenDuring(async () => (manifest = await job.forceDelete(cascade)));
  await kube().create(job.kind, manifest);
}

const CASES = {
  wiped: [
    'a wiped status restarts nothing, and the job then upgrades with its state',
    (test) => isAdopted(test, () => test.job.wipeStatus()),
  ],
  wipedWithRecord: [
    'so it is when the restore record is deleted too',
    (test) =>
      isAdopted(test, () =>
        test.operator.frozenDuring(async () => {
          expect(await kube().get(configMaps, test.job.restoreRecord), 'the restore record').to.be.an('object');
          await kube().delete(configMaps, test.job.restoreRecord);
          await test.job.wipeStatus();
        }),
      ),
  ],
  wipedWhileSuspended: [
    'a suspended job whose status is wiped stays down, and resumes from its savepoint',
    async ({ job }) => {
      const { replayed } = await job.restores(async () => {
        await job.edit({ job: { state: 'suspended', upgradeMode: 'savepoint' } });
        await job.suspended();
        await job.expectStopped(async () => {
          await job.wipeStatus();
          await job.suspended();
        });
        await job.edit({ job: { state: 'running' } });
      });
      expect(replayed, 'records replayed').to.equal(0);
    },
  ],
  forced: [
    'after a forced deletion, the same manifest resumes with the newest state',
    async (test) => {
      await test.job.restores(() => forceDeleteAndApply(test, 'background'));
      await onlyCluster(test);
    },
  ],
  // A session job belongs to no object, so no deletion takes it along.
  forcedAndRunningOn: [
    'after a forced deletion, the same manifest adopts the job, which ran on',
    (test) => isAdopted(test, () => forceDeleteAndApply(test, 'background')),
  ],
  orphaned: [
    'after a forced deletion with --cascade=orphan, the same manifest adopts the cluster',
    (test) => isAdopted(test, () => forceDeleteAndApply(test, 'orphan')),
  ],
  deleted: ['an ordinary deletion then leaves nothing behind', (test) => test.job.deletesCleanly()],
} satisfies Record<string, [string, (test: Scenario) => Promise<unknown>]>;

const SUITES: [JobKind, ScenarioOptions, (keyof typeof CASES)[]][] = [
  ['cold', { ha: 'unset' }, ['wiped', 'wipedWithRecord', 'forced', 'wipedWhileSuspended', 'orphaned', 'deleted']],
  ['warm', { mode: 'standalone', version: '2.1' }, ['wiped', 'forced', 'deleted']],
  ['session', { ha: false }, ['wiped', 'forcedAndRunningOn']],
];

for (const [kind, options, cases] of SUITES) {
  describe(`lost record: ${titleOf(kind, options)}`, () => {
    const test = scenarioOf(kind, options);
    for (const [title, run] of cases.map((name) => CASES[name])) it(title, () => run(test));
  });
}
