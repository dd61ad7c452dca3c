import type { FlinkDeployment } from '../api/flink-deployment.js';
import { flinkDeployments } from '../flink/kinds.js';
import { sleep, systemClock, withDeadline } from '../kube/clock.js';
import { deployments, events, serviceAccounts } from '../kube/kinds.js';
import { createLogger } from '../operator/logger.js';
import { startOperator } from '../operator/operator.js';
import { MockCluster } from '../testing/index.js';

const ref = { namespace: 'default', name: 'orders' };
const resource = { cpu: 1, memory: '2048m' };
const spec = {
  image: 'orders:1',
  flinkVersion: 'v1_20',
  serviceAccount: 'flink',
  flinkConfiguration: {
    'execution.checkpointing.interval': '500 ms',
    'execution.checkpointing.dir': 's3://lake/checkpoints',
    'execution.checkpointing.savepoint-dir': 's3://lake/savepoints',
    'high-availability.type': 'kubernetes',
    'high-availability.storageDir': 's3://lake/ha',
  },
  jobManager: { resource },
  taskManager: { resource },
  job: { jarURI: 'local:///opt/orders.jar', parallelism: 1, upgradeMode: 'last-state' },
};
const config = {
  'kubernetes.operator.resource.cleanup.timeout': '2 s',
  'kubernetes.operator.retry.initial.interval': '1 s',
};

/** The real operator, over HTTP, on the mock cluster. What it says of the job comes from the simulated Flink. */
export async function runDemo(out: NodeJS.WritableStream): Promise<void> {
  const say = (text: string) => out.write(`\n== ${text}\n`);
  const cluster = new MockCluster();
  const { api, flink, kubelet } = cluster;
  const status = () => api.get(flinkDeployments, ref)?.status;
  const isReady = (generation: number) =>
    status()?.conditions?.some((c) => c.type === 'Ready' && c.status === 'True' && c.observedGeneration === generation);
  const upgrades = () => api.list(events).filter(({ reason }) => reason === 'Upgraded').length;
  const until = (what: string, test: () => unknown) =>
    withDeadline({ clock: systemClock, ms: 30_000, what }, async (signal) => {
      while (!test()) await sleep(systemClock, 20, signal);
    });

  const report = () => {
    const [before, after] = flink.runs(ref.name).slice(-2);
    const downMs = (after?.intervals[0]?.from ?? NaN) - (before?.intervals.at(-1)?.to ?? NaN);
    const violations = flink.violations();
    say(
      `${before?.image} had committed a count of ${before?.committedCount}; ${after?.image} restored ${after?.startCount}.` +
        ` Overlaps or lost state: ${violations.length}. The job was down for ${downMs} ms.`,
    );
    if (violations.length > 0) throw new Error(violations.map(({ message }) => message).join('; '));
  };

  say('The operator is the real one. Kubernetes and Flink are simulated, in this process.');
  const { kubeConfig } = await cluster.listen();
  const operator = await startOperator({ kubeConfig, config, logger: createLogger({ stream: out, format: 'text' }) });
  try {
    say('Deploying a job that counts.');
    api.create(serviceAccounts, { metadata: { ...ref, name: 'flink' } });
    api.create(flinkDeployments, { metadata: ref, spec } as FlinkDeployment);
    await until('the first checkpoint', () => isReady(1) && flink.processing(ref.name)?.committedCount);

    say('Upgrading it to orders:2. The old JobManager refuses to die, and a deletion may take 2 s.');
    const release = kubelet.linger((pod) => pod.metadata.labels?.component === 'jobmanager');
    const old = api.get(deployments, ref)?.metadata.uid;
    api.edit(flinkDeployments, ref, { spec: { image: 'orders:2' } });
    await until('the timeout', () => status()?.error);
    await sleep(systemClock, 1500);
    const created = api.list(deployments).filter(({ metadata }) => metadata.uid !== old);
    say(`The timeout became a requeue. New Deployments so far: ${created.length}. status.error:\n${status()?.error}`);

    say('The old JobManager goes at last.');
    release();
    await until('the upgrade', () => isReady(2));
    report();

    say('Upgrading it to orders:3, warm: the new cluster starts before the job stops.');
    const warm = { 'kubernetes.operator.job.upgrade.strategy': 'warm' };
    api.edit(flinkDeployments, ref, { spec: { image: 'orders:3', flinkConfiguration: warm } });
    await until('the warm upgrade', () => isReady(3) && !api.get(deployments, ref) && upgrades() === 2);
    report();
  } finally {
    await operator.stop();
    await cluster.close();
  }
}
