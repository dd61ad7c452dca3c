// What differs between the versions of Flink, beyond the upgrades of the matrix.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { defineKind, pods } from '../../src/kube/kinds.js';
import { kube } from './support/cluster.js';
import { scenarioOf, titleOf } from './support/job-kinds.js';
import { JOURNAL } from './support/manifest.js';
import { scenario, type Scenario } from './support/scenario.js';
import { sessionScenario } from './support/session.js';
import { until } from './support/wait.js';

const volumes = defineKind('v1', 'PersistentVolume', 'persistentvolumes');
const claims = defineKind('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims');

/** The job's folder, as the claim `state`. */
async function createClaim({ namespace, job }: Scenario) {
  const [size, common] = [{ storage: '1Gi' }, { accessModes: ['ReadWriteMany'], storageClassName: '' }];
  await kube().create(volumes, {
    metadata: { name: namespace },
    spec: { ...common, capacity: size, hostPath: { path: job.folder }, claimRef: { namespace, name: 'state' } },
  });
  await kube().create(claims, {
    metadata: { namespace, name: 'state' },
    spec: { ...common, resources: { requests: size }, volumeName: namespace },
  });
}

describe('versions: an application on Flink 2.3', () => {
  const test = scenario({
    version: '2.3',
    args: ['--main-seconds', '3'],
    prepare: createClaim,
    configuration: {
      'kubernetes.persistent-volume-claims': 'state:/state',
      'execution.checkpointing.dir': 'file:///state/checkpoints',
      'execution.submit-failed-job-on-application-error': 'false',
    },
  });
  after('delete the volume', () => kube().delete(volumes, { name: test.namespace }));

  it('is not taken for ended while main() recovers it from a volume claim', async () => {
    const { job } = test;
    const [jobManager] = await job.podsOf('jobmanager');
    const isRecovering = ({ conditions }) => conditions.some(({ message }) => message?.includes('yet to recover it'));
    await job.restores(() =>
      job.onceSeen(isRecovering, () => kube().delete(pods, jobManager.metadata, { gracePeriodSeconds: 0 })),
    );
  });

  it('is rolled back when a failing main() leaves its JobManager without a job', async () => {
    const { job } = test;
    const rolledBack = () => until('the rollback', async () => (await job.holds('Stalled'))?.reason === 'RolledBack');
    await job.restores(() => job.edit({ job: { args: [JOURNAL, '--ballast-mb', 'ten'] } }), rolledBack);
  });
});

for (const version of ['1.18', '2.3'] as const) {
  describe(`versions: a session job on Flink ${version}`, () => {
    const test = sessionScenario({ version, configuration: { 'execution.savepoint-restore-mode': 'CLAIM' } });

    it('keeps the savepoint that it restored, despite the CLAIM mode', async () => {
      const { job, cluster } = test;
      await job.upgrades('savepoint');
      const { committed } = job.runs.at(-1);
      await until('a checkpoint that replaces the savepoint', () => job.runs.at(-1).committed > committed);
      const { upgradeSavepointPath } = (await job.get()).status.jobStatus;
      expect(existsSync(join(cluster.folder, upgradeSavepointPath.replace(/^file:\/+data/, ''), '_metadata'))).to.equal(
        true,
      );
    });

    it('shows CANCELLING in a last-state upgrade', async () => {
      const { job } = test;
      // A job of which Flink reports no checkpoint yet would be stopped with a savepoint.
      await job.status('a stable spec', ({ lifecycleState }) => lifecycleState === 'STABLE');
      const isCancelling = ({ jobStatus }) => jobStatus.state === 'CANCELLING';
      await job.restores(() => job.onceSeen(isCancelling, () => job.restart('last-state')));
    });
  });
}

for (const options of [
  { mode: 'standalone', version: '1.18' },
  { mode: 'native', version: '2.2' },
  { mode: 'native', version: '2.3' },
] as const) {
  describe(`versions: ${titleOf('warm', options)}`, () => {
    const test = scenarioOf('warm', options);

    it('comes back with its newest state after its JobManager dies', async () => {
      const [jobManager] = await test.job.podsOf('jobmanager');
      await test.job.restores(() => kube().delete(pods, jobManager.metadata, { gracePeriodSeconds: 0 }));
    });

    it('leaves nothing behind when deleted', () => test.job.deletesCleanly());
  });
}
