import { expect } from 'chai';
import { crds } from '../../../src/api/crds.js';
import { flinkStateSnapshots } from '../../../src/flink/kinds.js';
import { customResourceDefinitions } from '../../../src/kube/kinds.js';
import { namespaces } from '../../../src/testing/index.js';
import { optionsOf } from '../../support/rig.js';
import { snapshotCrd, SnapshotRig } from '../../support/snapshot.js';

const RARELY = { 'execution.checkpointing.interval': '1 h' };
const isDisposal = ({ method, proxyPath }) => method === 'POST' && proxyPath === '/savepoint-disposal';

/** A running job, with a savepoint that a checkpoint has since superseded. */
async function withSavepoint(fields = {}) {
  const rig = await SnapshotRig.running();
  const path = await rig.take(fields);
  await rig.clock.advance(6000);
  return { rig, path };
}

/** Deletes the snapshot, and expects it to stay, with its files, for this reason. */
async function expectHeld(rig, path, why) {
  rig.discard();
  await rig.clock.advance(90_000);
  expect(rig.snapshot()?.status.error).to.match(why);
  expect(rig.savepoints()).to.include(path);
}

async function expectDisposed(rig, path) {
  await rig.discarded();
  expect(rig.savepoints()).not.to.include(path);
}

/** Starts a second job from the savepoint, and then takes the path out of its spec. */
async function startCopy(rig, path, fields = {}) {
  await rig.deploy({ name: 'copy', ...fields, job: { initialSavepointPath: path } });
  rig.edit({ job: { initialSavepointPath: null } }, 'copy');
  await rig.ready('copy');
}

describe('deleting a FlinkStateSnapshot', () => {
  it('deletes its files before it goes', async () => {
    const { rig, path } = await withSavepoint();
    rig.discard();
    await rig.discarded('snap', 1000);
    expect(rig.savepoints()).not.to.include(path);
  });

  it('waits for a savepoint that is being written', async () => {
    const rig = await SnapshotRig.running();
    rig.ask();
    await rig.until(() => rig.flinkCalls(/^POST .*savepoints$/).length > 0);
    rig.discard();
    await rig.discarded();
    expect(rig.flinkCalls(/^POST .*disposal$/)).to.have.length(1);
    expect(rig.savepoints()).to.deep.equal([]);
  });

  it('outlives a kill during the disposal', async () => {
    const { rig, path } = await withSavepoint();
    await rig.killAt(isDisposal, () => rig.discard(), { downMs: 1000 });
    await expectDisposed(rig, path);
  });

  it('stays while Flink cannot delete the files', async () => {
    const { rig, path } = await withSavepoint();
    const mend = rig.flink.misbehave({ disposal: 'fail' });
    await expectHeld(rig, path, /Could not delete/);
    mend();
    await expectDisposed(rig, path);
  });

  it('disposes of nothing if its user changes their mind while it is being checked', async () => {
    const { rig, path } = await withSavepoint();
    const lift = rig.api.intercept(({ verb, path }) => {
      if (verb !== 'list' || !path.includes('configmaps')) return;
      lift();
      rig.api.edit(flinkStateSnapshots, { name: 'snap' }, { spec: { savepoint: { disposeOnDelete: false } } });
    });
    rig.discard();
    await rig.discarded();
    await rig.clock.advance(1000);
    expect(rig.savepoints()).to.include(path);
  });

  const kept = {
    'disposeOnDelete is off': (rig) =>
      rig.api.edit(flinkStateSnapshots, { name: 'snap' }, { spec: { savepoint: { disposeOnDelete: false } } }),
    'another snapshot stands for them': (rig, path) =>
      rig.take({ name: 'twin', savepoint: { alreadyExists: true, path } }),
    'its job is gone': (rig) => (rig.delete(), rig.gone()),
  };
  for (const [when, prepare] of Object.entries(kept)) {
    it(`leaves the files when ${when}`, async () => {
      const { rig, path } = await withSavepoint();
      await prepare(rig, path);
      rig.discard();
      await rig.discarded('snap', 1000);
      await rig.clock.advance(1000);
      expect(rig.savepoints()).to.include(path);
    });
  }

  for (const [what, kind, metadata] of [
    ['its CRD', customResourceDefinitions, snapshotCrd.metadata],
    ['its namespace', namespaces, { name: 'default' }],
  ]) {
    it(`with ${what} is prompt and disposes of nothing, even of one that was waiting`, async () => {
      const { rig, path } = await withSavepoint();
      const other = await rig.take({ name: 'other' });
      rig.create({ name: 'copy', job: { state: 'suspended', initialSavepointPath: path } });
      await expectHeld(rig, path, /copy/);
      rig.api.delete(kind, metadata);
      await rig.until(() => !rig.api.get(kind, metadata), 61_000);
      expect(rig.savepoints()).to.include.members([path, other]);
    });
  }
});

describe('a savepoint is not disposed of', () => {
  it('while a spec names it, however it is spelt', async () => {
    const { rig, path } = await withSavepoint();
    const initialSavepointPath = `${path.replace('s3:', 's3a:')}/_metadata`;
    rig.submit('later', { initialSavepointPath });
    await expectHeld(rig, path, /FlinkSessionJob later names it/);
    rig.delete('later');
    await expectDisposed(rig, path);
  });

  it("while it is its job's newest state, which a cancel would restore", async () => {
    const rig = await SnapshotRig.running({ config: RARELY });
    const path = await rig.take();
    await expectHeld(rig, path, /no newer checkpoint/);
    rig.flink.checkpoint('orders');
    await expectDisposed(rig, path);
  });

  it('until a job that started from it has a checkpoint, through a restart', async () => {
    const { rig, path } = await withSavepoint();
    await startCopy(rig, path, { config: RARELY });
    rig.restart('copy');
    await rig.readyAfterRuns(2, 'copy');
    await expectHeld(rig, path, /copy started from it/);
    rig.flink.checkpoint('copy');
    await expectDisposed(rig, path);
  });

  it('while an upgrade that started from it may be rolled back', async () => {
    const config = optionsOf({
      'deployment.rollback.enabled': true,
      'deployment.readiness.require-checkpoint': true,
      'deployment.readiness.timeout': '3 min',
    });
    const rig = await SnapshotRig.running({ config, job: { upgradeMode: 'savepoint' } });
    rig.flink.misbehave({ checkpoints: 'fail' }, { image: 'orders:2' });
    rig.edit({ image: 'orders:2' });
    await rig.until(() => rig.runs().length === 2 && rig.snapshots().length === 1);
    rig.discard(rig.snapshots()[0].metadata.name);
    const [path] = rig.savepoints();
    await rig.take({ savepoint: { alreadyExists: true, path } });
    await expectHeld(rig, path, /orders started from it, and may have to go back to it/);
    await rig.stalled('RolledBack');
    expect(rig.flink.processing('orders')).to.include({ image: 'flink:1.20' });
    expect(rig.flink.violations()).to.deep.equal([]);
  });

  it('while a job that started from it is being stopped, though it has a checkpoint', async () => {
    const { rig, path } = await withSavepoint();
    await startCopy(rig, path);
    rig.flink.misbehave({ savepoints: 'hang' });
    rig.edit({ image: 'orders:2', job: { upgradeMode: 'savepoint' } }, 'copy');
    await rig.until(() => rig.flinkCalls(/stop$/).length > 0);
    await expectHeld(rig, path, /copy started from it, and may have to go back to it/);
  });

  it('while a job is being stopped to go back to it, though its spec no longer names it', async () => {
    const { rig, path } = await withSavepoint();
    await rig.deploy({ name: 'copy' });
    const release = rig.cluster.kubelet.linger(({ metadata }) => metadata.labels.app === 'copy');
    rig.edit({ job: { initialSavepointPath: path, savepointRedeployNonce: 1 } }, 'copy');
    await rig.clock.advance(1000);
    rig.edit({ job: { initialSavepointPath: null, savepointRedeployNonce: null } }, 'copy');
    await expectHeld(rig, path, /copy is to be restored from it/);
    release();
    await rig.readyAfterRuns(2, 'copy');
    expect(rig.flink.processing('copy').restoredFrom).to.equal(path);
  });

  it('while a job without HA runs from it', async () => {
    const { rig, path } = await withSavepoint();
    await startCopy(rig, path, { ha: false });
    await expectHeld(rig, path, /no high availability/);
    rig.restart('copy');
    await expectDisposed(rig, path);
  });

  it('while a job runs from it whose HA metadata has been deleted', async () => {
    const { rig, path } = await withSavepoint();
    await startCopy(rig, path, { config: RARELY });
    rig.flink.checkpoint('copy');
    await rig.clock.advance(1000);
    rig.deleteHaData(/^copy-.*config-map$/);
    await expectHeld(rig, path, /copy started from it and, with no checkpoint in its HA metadata/);
    rig.edit({ restartNonce: 1, job: { upgradeMode: 'savepoint' } }, 'copy');
    await expectDisposed(rig, path);
  });

  it('while the HA metadata of a job that runs from it cannot be read', async () => {
    const { rig, path } = await withSavepoint();
    await startCopy(rig, path);
    const lift = rig.api.intercept(({ plural, query }) =>
      plural === 'configmaps' && query.labelSelector?.includes('app=copy') ? { status: 500 } : undefined,
    );
    await expectHeld(rig, path, /HA metadata cannot be read/);
    lift();
    await expectDisposed(rig, path);
  });

  it('while checkpoints descend from a claim on it', async () => {
    const { rig, path } = await withSavepoint();
    await startCopy(rig, path, { config: { 'execution.savepoint-restore-mode': 'LEGACY' } });
    rig.restart('copy');
    await rig.readyAfterRuns(2, 'copy');
    await expectHeld(rig, path, /claimed/);
    rig.edit({ restartNonce: 99, job: { upgradeMode: 'savepoint' } }, 'copy');
    await expectDisposed(rig, path);
  });

  it('while a suspended job is to resume from it, or its restore record is kept', async () => {
    const rig = await SnapshotRig.running({ job: { upgradeMode: 'savepoint' } });
    await rig.deploy({ name: 'shared', job: null });
    rig.submit('bystander');
    rig.edit({ job: { state: 'suspended' } });
    await rig.suspended();
    await rig.until(() => rig.snapshots().length === 1);
    rig.discard(rig.snapshots()[0].metadata.name);
    const [path] = rig.savepoints();
    await rig.take({ kind: 'FlinkSessionJob', job: 'bystander', savepoint: { alreadyExists: true, path } });
    await expectHeld(rig, path, /orders is to be restored from it/);

    rig.api.delete(customResourceDefinitions, crds()[0].metadata);
    await rig.clock.advance(180_000);
    expect(rig.snapshot().status.error).to.include('ConfigMap orders-restore-record');
    expect(rig.savepoints()).to.include(path);
  });

  it('while the jobs cannot be listed', async () => {
    const { rig, path } = await withSavepoint();
    const lift = rig.api.intercept(({ verb, path }) =>
      verb === 'list' && path.includes('flinksessionjobs') ? { status: 500 } : undefined,
    );
    await expectHeld(rig, path, /500/);
    lift();
    await expectDisposed(rig, path);
  });
});
