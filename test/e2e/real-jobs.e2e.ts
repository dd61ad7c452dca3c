import { expect } from 'chai';
import { handOvers } from '../lab/journal.js';
import { onlyCluster } from './support/job-kinds.js';
import { realScenario } from './support/real-job.js';

for (const version of ['1.20', '2.1'] as const) {
  for (const workload of ['kafka', 'sql'] as const) {
    describe(`real jobs: Flink ${version}, ${workload}`, function () {
      this.timeout('20m');
      const test = realScenario(workload, { version });

      async function upgrades(upgradeMode: 'savepoint' | 'last-state') {
        await test.job.upgrades(upgradeMode);
        const orders = await test.job.kafka.expectExactlyOnce();
        console.log(`      down for ${handOvers(test.job.runs).at(-1).downtimeMs} ms; ${orders} orders, each once`);
      }

      it('counts each order once through a cold savepoint upgrade', () => upgrades('savepoint'));

      it('counts each order once through a last-state upgrade', () => upgrades('last-state'));

      it('counts each order once through a warm upgrade, which runs main() once', async () => {
        const { job } = test;
        const before = job.mainRuns;
        await job.edit({ flinkConfiguration: { 'kubernetes.operator.job.upgrade.strategy': 'warm' } });
        await upgrades('savepoint');
        expect(await onlyCluster(test), 'the cluster after a warm upgrade').to.not.equal(job.ref.name);
        expect(job.mainRuns - before, 'runs of main()').to.equal(1);
      });
    });
  }
}

describe('real jobs: Flink 1.20, slow-main', function () {
  this.timeout('20m');
  const configuration = { 'kubernetes.operator.job.upgrade.strategy': 'warm' };
  const test = realScenario('slow-main', { configuration });

  it("keeps a main() of 10 s out of a warm upgrade's gap, and runs it once", async () => {
    const { job } = test;
    const before = job.mainRuns;
    const { downtimeMs } = await job.restores(() => job.restart('savepoint'));
    expect(job.mainRuns - before, 'runs of main()').to.equal(1);
    expect(downtimeMs, 'the downtime in ms').to.be.below(10_000);
  });
});
