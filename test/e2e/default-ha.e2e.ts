import { expect } from 'chai';
import { events, pods, serviceAccounts } from '../../src/kube/kinds.js';
import { kube } from './support/cluster.js';
import { scenarioOf, titleOf } from './support/job-kinds.js';
import { scenario, type Scenario } from './support/scenario.js';
import { until } from './support/wait.js';

const warnings = async ({ namespace }: Scenario) =>
  (await kube().list(events, { namespace })).filter(
    ({ type, reason }) => type === 'Warning' && reason === 'NoHighAvailability',
  );

for (const [kind, mode, version] of [
  ['cold', 'native', '1.20'],
  ['cold', 'standalone', '2.1'],
  ['session', 'native', '2.1'],
] as const) {
  const options = { mode, version, ha: 'unset' } as const;
  describe(`default HA: ${titleOf(kind, options)}`, () => {
    const test = scenarioOf(kind, options);

    it('comes back with its newest state after its JobManager is killed', async () => {
      const { namespace, job } = test;
      await job.restores(async () => {
        const [jobManager] = await kube().list(pods, { namespace, labelSelector: 'component=jobmanager' });
        await kube().delete(pods, jobManager.metadata, { gracePeriodSeconds: 0 });
      });
      expect(await warnings(test)).to.deep.equal([]);
    });
  });
}

describe('default HA: an account that may not use ConfigMaps', () => {
  const test = scenario({
    mode: 'standalone',
    ha: 'unset',
    account: false,
    prepare: ({ namespace }) => kube().create(serviceAccounts, { metadata: { namespace, name: 'flink' } }),
  });

  it('runs without HA, and is warned', async () => {
    expect(await test.job.haType()).to.equal('NONE');
    const namesTheCause = async () => (await warnings(test)).some(({ message }) => /ConfigMaps/.test(message));
    await until('a Warning that names the cause', namesTheCause, 10);
  });
});
