import { expect } from 'chai';
import { configMaps, pods } from '../../src/kube/kinds.js';
import { kube, kubectl } from './support/cluster.js';
import { scenario, type Scenario } from './support/scenario.js';
import { until } from './support/wait.js';
import type { Witness } from './support/witness.js';

async function vertices(job: Witness) {
  const { status } = await job.get();
  return (await job.rest('GET', `/jobs/${status.jobStatus.jobId}`)).vertices;
}

async function keepsJobManagers(job: Witness, action: () => Promise<unknown>) {
  const processes = async () =>
    (await job.podsOf('jobmanager')).map(({ metadata, status }) => [
      metadata.uid,
      status.containerStatuses[0].restartCount,
    ]);
  const before = await processes();
  await action();
  await job.ready();
  expect(await processes()).to.deep.equal(before);
}

/** The last test of a suite adds the standby, which the tests before it have no use for. */
function itHasStandby(test: Scenario) {
  it('lets a standby JobManager take over with the state', async () => {
    const { job, namespace } = test;
    await job.restores(() => job.edit({ jobManager: { replicas: 2 } }));
    const { data } = await kube().get(configMaps, { namespace, name: 'witness-cluster-config-map' });
    const leads = ({ status }) => data['org.apache.flink.k8s.leader.dispatcher'].includes(`@${status.podIP}:`);
    const jobManagers = await job.podsOf('jobmanager');
    expect(jobManagers.map(leads)).to.have.members([true, false]);

    await job.restores(() => kube().delete(pods, jobManagers.find(leads).metadata));
    const standby = jobManagers.find((pod) => !leads(pod));
    const after = await kube().get(configMaps, { namespace, name: 'witness-cluster-config-map' });
    expect(after.data['org.apache.flink.k8s.leader.dispatcher']).to.include(`@${standby.status.podIP}:`);
  });
}

describe('scaling: native, with the adaptive scheduler', () => {
  const test = scenario({
    configuration: {
      'jobmanager.scheduler': 'adaptive',
      'taskmanager.numberOfTaskSlots': '3',
      // Flink would answer with the job's details from before the change for 3 s.
      'web.refresh-interval': '100',
      'jobmanager.adaptive-scheduler.scaling-interval.min': '0 s',
    },
    // Above 1, the sink is a vertex of its own.
    prepare: async ({ job }) => (job.manifest.spec.job.parallelism = 2),
  });

  it("changes a vertex's parallelism under the same JobManager", async () => {
    const { job } = test;
    const sink = async () => (await vertices(job)).find(({ name }) => name.startsWith('Sink'));
    const { id, parallelism } = await sink();
    expect(parallelism).to.equal(2);
    const flinkConfiguration = { 'pipeline.jobvertex-parallelism-overrides': `${id}:3` };
    await keepsJobManagers(job, () => job.restores(() => job.edit({ flinkConfiguration })));
    expect(await sink()).to.include({ parallelism: 3 });
  });

  itHasStandby(test);
});

describe('scaling: standalone, in reactive mode', () => {
  const test = scenario({
    mode: 'standalone',
    version: '2.1',
    configuration: {
      'scheduler-mode': 'reactive',
      'jobmanager.adaptive-scheduler.executing.cooldown-after-rescaling': '0 s',
      'jobmanager.adaptive-scheduler.executing.resource-stabilization-timeout': '1 s',
    },
    prepare: async ({ job }) => (job.manifest.spec.taskManager.replicas = 1),
  });

  // Reactive mode widens the witness too, so for a while two of its subtasks write to the journal.
  it('follows the scale subresource up and down under the same JobManager', async () => {
    const { job, namespace } = test;
    const scale = `/apis/flink.apache.org/v1beta1/namespaces/${namespace}/flinkdeployments/witness/scale`;
    for (const replicas of [2, 1]) {
      const before = job.runs;
      await keepsJobManagers(job, async () => {
        await kubectl('--namespace', namespace, 'scale', 'flinkdeployment/witness', `--replicas=${replicas}`);
        await until(`parallelism ${replicas}`, async () =>
          (await vertices(job)).every(({ parallelism, status }) => parallelism === replicas && status === 'RUNNING'),
        );
        await until('a checkpoint', () => job.runs.slice(before.length).some((run) => run.committed > run.startCount));
      });
      const most = (runs, field) => Math.max(...runs.map((run) => run[field]));
      expect(most(job.runs.slice(before.length), 'startCount')).to.be.at.least(most(before, 'committed'));

      const { status } = await until('the count of replicas', async () => {
        const found = await kube().request('GET', scale);
        return found.status.replicas === replicas && found;
      });
      const selected = await kube().list(pods, { namespace, labelSelector: status.selector });
      expect(selected.filter(({ metadata }) => !metadata.deletionTimestamp)).to.have.length(replicas);
    }
  });

  itHasStandby(test);
});
