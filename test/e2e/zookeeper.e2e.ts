import { expect } from 'chai';
import { flinkDeployments, kube } from './support/cluster.js';
import { onlyCluster } from './support/job-kinds.js';
import { scenario } from './support/scenario.js';
import { until } from './support/wait.js';
import { childrenOf, startZooKeeper } from './support/zookeeper.js';

for (const [version, mode, graphs] of [
  ['1.20', 'native', 'jobgraphs'],
  ['2.1', 'standalone', 'execution-plans'],
] as const) {
  describe(`ZooKeeper HA: ${mode}, Flink ${version}`, () => {
    const test = scenario({
      version,
      mode,
      ha: false,
      prepare: ({ namespace }) => startZooKeeper(namespace, { headless: mode === 'standalone' }),
      configuration: {
        'taskmanager.numberOfTaskSlots': '2',
        'high-availability.type': 'zookeeper',
        'high-availability.storageDir': 'file:///data/ha',
        'high-availability.zookeeper.quorum': 'zookeeper:2181',
      },
    });
    const children = (path = '') => childrenOf(test.namespace, `/flink/witness${path}`);

    it('keeps the state through a last-state upgrade, and runs the new job graph', async () => {
      const { job } = test;
      const { jobId } = (await job.get()).status.jobStatus;
      expect(await children(`/${graphs}`)).to.deep.equal([jobId]);

      // Above parallelism 1, the sink is a vertex of its own.
      await job.restores(() => job.edit({ job: { parallelism: 2 } }));
      const { vertices } = await job.rest('GET', `/jobs/${jobId}`);
      expect(vertices, 'the vertices of the new graph, under the same job id').to.have.length(2);
      expect(await children('/jobs')).to.deep.equal([jobId]);
    });

    it("upgrades warm, and removes the old cluster's metadata", async () => {
      await test.job.edit({ flinkConfiguration: { 'kubernetes.operator.job.upgrade.strategy': 'warm' } });
      await test.job.upgrades('savepoint');
      expect(await onlyCluster(test)).to.not.equal('witness');
      await until("the old cluster's metadata to go", async () => !(await children()), 30);
    });

    it('leaves nothing in ZooKeeper when the resource is deleted', async () => {
      await kube().delete(flinkDeployments, test.job.ref);
      await until('the resource to go', async () => !(await test.job.get()));
      expect((await childrenOf(test.namespace, '/flink')) ?? []).to.deep.equal([]);
    });
  });
}
