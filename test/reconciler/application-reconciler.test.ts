// The reconciler with no controller around it, through the package's public entry points only.
import { expect } from 'chai';
import { ApplicationReconciler, DeletionTimeoutError, flinkDeployments } from '../../src/index.js';
import { aSpec, configMaps, deployments, MockCluster, VirtualClock } from '../../src/testing/index.js';

const ORDERS = { namespace: 'default', name: 'orders' };
const SCALE_DOWN_WARNING = 'Could not scale the JobManager to zero; deleting its Deployment anyway';

/** A job that has run for long enough to have a checkpoint, and whose image has just been edited. */
async function aboutToUpgrade(mode, upgradeMode) {
  const clock = new VirtualClock();
  const cluster = new MockCluster({ clock });
  const { api, flink } = cluster;
  const lines = [];
  const at = (level) => (message, fields) => lines.push({ level, message, ...fields });
  const logger = { error: at('error'), warn: at('warn'), info: at('info'), debug: at('debug') };
  const reconciler = new ApplicationReconciler({ kube: cluster.client('operator'), logger });

  const resource = () => api.get(flinkDeployments, ORDERS);
  const reconcile = () => clock.settle(reconciler.reconcile(resource()));
  const isReady = ({ metadata, status }) =>
    status?.conditions?.some(
      (c) => c.type === 'Ready' && c.status === 'True' && c.observedGeneration === metadata.generation,
    );

  /** Reconciles whenever the reconciler asks to, until the resource is ready. Rejects as soon as a pass does. */
  async function converge() {
    for (let passes = 0; passes < 100; passes++) {
      const { requeueAfterMs = 0 } = await reconcile();
      if (isReady(resource())) return;
      await clock.advance(requeueAfterMs);
    }
    expect.fail('the resource did not become ready');
  }

  api.create(flinkDeployments, {
    metadata: ORDERS,
    spec: aSpec({ mode, serviceAccount: 'default', job: { upgradeMode } }),
  });
  await converge();
  await clock.advance(15_000);
  api.edit(flinkDeployments, ORDERS, { spec: { image: 'orders:2' } });
  lines.length = 0;

  return {
    cluster,
    reconcile,
    converge,
    logged: (level) => lines.filter((line) => line.level === level),
    runs: () => flink.runs('orders'),
    haData: () => api.list(configMaps).filter(({ metadata }) => metadata.name.endsWith('-config-map')),
  };
}

const rejectionOf = (promise) =>
  promise.then(
    () => expect.fail('it did not reject'),
    (error) => error,
  );

describe('ApplicationReconciler', () => {
  for (const mode of ['native', 'standalone']) {
    for (const upgradeMode of ['savepoint', 'last-state']) {
      describe(`in a ${upgradeMode} upgrade of a ${mode} cluster that will not go`, () => {
        let job, release, error, haBefore, requests;

        beforeEach(async () => {
          job = await aboutToUpgrade(mode, upgradeMode);
          const { api, kubelet } = job.cluster;
          haBefore = job.haData().map(({ metadata }) => metadata.name);
          release = kubelet.linger((pod) => pod.metadata.labels.component === 'jobmanager');
          const before = api.requests.length;
          requests = () => api.requests.slice(before).filter(({ query }) => !query.dryRun);
          error = await rejectionOf(job.converge());
        });
        afterEach(() => job.cluster.close());

        it('rejects with DeletionTimeoutError, which names the pod that is left', () => {
          expect(error).to.be.instanceOf(DeletionTimeoutError);
          expect(error.remaining.join()).to.include('Pod orders-');
        });

        it('submits nothing, in that pass or the next', async () => {
          expect(await rejectionOf(job.reconcile())).to.be.instanceOf(DeletionTimeoutError);
          expect(requests().filter(({ verb, plural }) => verb === 'create' && plural === deployments.plural)).to.eql(
            [],
          );
          expect(job.runs()).to.have.length(1);
        });

        it('deletes no HA data', () => {
          expect(requests().filter(({ verb, plural }) => /^delete/.test(verb) && plural === configMaps.plural)).to.eql(
            [],
          );
          // After a savepoint, Flink itself removes the data of the job that has ended.
          const kept = upgradeMode === 'last-state' ? haBefore : [];
          expect(job.haData().map(({ metadata }) => metadata.name))
            .to.include.members(kept)
            .and.include('orders-cluster-config-map');
        });

        it(`logs no error, and ${mode === 'native' ? 'one warning, about the optional scale-down' : 'no warning'}`, () => {
          expect(job.logged('error')).to.eql([]);
          expect(job.logged('warn').map(({ message }) => message)).to.eql(
            mode === 'native' ? [SCALE_DOWN_WARNING] : [],
          );
          expect(JSON.stringify([job.logged('info'), job.logged('debug')])).to.not.include('Timed out');
        });

        it('completes the upgrade with its state once the cluster has gone', async () => {
          release();
          await job.converge();
          const [, next, ...more] = job.runs();
          expect(more).to.eql([]);
          expect(job.cluster.flink.processing('orders')).to.equal(next).and.include({ image: 'orders:2' });
          expect(next.startCount).to.be.above(0);
          expect(next.restoredFrom).to.include(upgradeMode === 'savepoint' ? '/savepoint-' : '/chk-');
          expect(job.cluster.flink.violations()).to.eql([]);
          expect(job.logged('error')).to.eql([]);
        });
      });
    }
  }
});
