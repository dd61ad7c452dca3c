import { expect } from 'chai';
import { flinkDeployments, flinkSessionJobs } from '../../src/flink/kinds.js';
import { configMaps, deployments } from '../../src/kube/kinds.js';
import { RESTORE_RECORD_LABEL } from '../../src/api/restore-record.js';
import { RESTORE_RECORD_KEY } from '../../src/reconciler/job/restore/restore-record.js';
import { readOnly } from '../../src/kube/read-only.js';
import { failureOf } from '../support/failure.js';
import { manifestOf, optionsOf, Rig } from '../support/rig.js';
import { SessionRig } from '../support/session.js';
import { forecasts, resourceOf, runPlan } from './support/commands.js';

const deployment = (fields = {}) => resourceOf('FlinkDeployment', manifestOf(fields));
const savepoint = { upgradeMode: 'savepoint' };

async function running(fields = {}) {
  const rig = await Rig.start();
  await rig.deploy(fields);
  return rig;
}

describe('plan', () => {
  it('shows harmless arguments, and hides the others', async () => {
    const rig = await running({ job: { args: ['--topic', 'orders', '--pw', 'abc'] } });
    const { out } = await runPlan(rig, [deployment({ job: { args: ['--topic', 'refunds', '--pw', 'xyz'] } })]);
    expect(out).to.include('args[1]: orders -> refunds').and.include('args[3]: (hidden) -> (hidden)');
  });

  it('tells of an upgrade, hides secrets and changes nothing', async () => {
    const rig = await running({ job: savepoint, config: { 's3.secret-key': 'first-secret' } });
    const before = rig.get();
    const edit = deployment({ image: 'flink:1.20.2', job: savepoint, config: { 's3.secret-key': 'second-secret' } });
    const { code, out } = await runPlan(rig, [edit], { failOnStateLoss: true });
    expect(out.split('\n')).to.deep.equal([
      'FlinkDeployment default/orders: restart',
      '  ~ spec.image: flink:1.20 -> flink:1.20.2',
      '  ~ spec.flinkConfiguration.s3.secret-key: (hidden) -> (hidden)',
      '  Stop:    with a savepoint',
      '  Restore: from s3://lake/sp/<new savepoint>',
      '  State:   kept',
      '  Note:    Not checked here: the images: only a pod can tell whether they can be pulled',
      '',
      '1 resource (restart: 1). No state would be lost.',
      '',
    ]);
    expect(code).to.equal(0);
    expect((await runPlan(rig, [edit], { output: 'json' })).out).to.not.match(/(first|second)-secret/);
    const writes = rig.api.requests.filter(
      ({ client, method, query }) => client === 'person' && method !== 'GET' && !query.dryRun,
    );
    expect([writes, rig.get()]).to.deep.equal([[], before]);
  });

  it('tells whether an upgrade would be warm, and if not, why', async () => {
    const config = optionsOf({ 'job.upgrade.strategy': 'warm' });
    const rig = await running({ job: savepoint, config });
    const edit = (more = {}) => deployment({ restartNonce: 1, job: savepoint, config: { ...config, ...more } });
    expect((await runPlan(rig, [edit()])).out).to.include(
      '  Warm:    the new cluster starts while the job still runs\n  Stop:    with a savepoint\n',
    );
    expect((await forecasts(rig, edit()))[0]).to.include({ action: 'restart', warm: true, state: 'kept' });
    const { out } = await runPlan(rig, [edit({ 'kubernetes.hostnetwork.enabled': 'true' })]);
    expect(out)
      .to.match(/Note: +The upgrade is cold, because .*host's ports/)
      .and.match(/There is no trial, because .*host's ports/)
      .and.not.include('Warm:');
    expect(rig.api.list(deployments)).to.have.length(1);
  });

  it('says what only the trial can know, and refuses a spec that has failed it', async () => {
    const config = optionsOf({ 'job.upgrade.trial.enabled': true });
    const rig = await running({ job: savepoint, config });
    const edit = deployment({ restartNonce: 1, job: savepoint, config });
    expect((await runPlan(rig, [edit])).out).to.match(
      /Only the trial can tell whether main\(\) runs, and whether the state fits/,
    );
    rig.flink.misbehave({ main: 'throw' });
    rig.restart();
    const { message } = await rig.stalled('TrialFailed');
    expect((await forecasts(rig, edit))[0]).to.include({ action: 'refuse', message });
    const [again] = await forecasts(rig, deployment({ restartNonce: 2, job: savepoint, config }));
    expect(again.notes.join()).to.match(/tries a spec again whose last version failed: in its trial/);
  });

  it('says that an edit of a spec that was rolled back tries it again, and that a revert restarts nothing', async () => {
    const rig = await running({ job: savepoint });
    rig.flink.misbehave({ main: 'throw' }, ({ args }) => args?.includes('bad'));
    rig.edit({ job: { args: ['bad'] } });
    await rig.stalled('RolledBack');
    const [again] = await forecasts(rig, deployment({ job: { ...savepoint, args: ['bad'], parallelism: 3 } }));
    expect(again.action).to.equal('restart');
    expect(again.notes.join()).to.include('tries a spec again whose last version failed');
    expect((await forecasts(rig, deployment({ job: savepoint })))[0]).to.deep.include({ action: 'nothing', notes: [] });
  });

  const inPod = { job: savepoint, config: { 'state.savepoints.dir': 'file:///tmp/sp' } };
  const redeploy = { savepointRedeployNonce: 1, initialSavepointPath: 's3://lake/old' };
  const stateless = { restartNonce: 1, job: { upgradeMode: 'stateless' } };
  // prettier-ignore
  for (const [what, from, to, expected, codes] of [
    ['the same meaning in other words', {}, { config: { 'execution.checkpointing.interval': '5000ms' } }, { action: 'nothing', changes: [] }, [0, 0]],
    ['a change of mode alone', {}, { job: { upgradeMode: 'stateless' } }, { action: 'nothing', state: 'kept' }, [0, 0]],
    ['a stateless restart', {}, stateless, { action: 'restart', state: 'discarded', restore: { from: 'empty' } }, [0, 1]],
    ['a redeployment', {}, { job: redeploy }, { state: 'discarded', restore: { from: 'path', path: 's3://lake/old' } }, [0, 1]],
    ['a savepoint that dies with its pod', inPod, { ...inPod, restartNonce: 1 }, { state: 'kept' }, [0, 0]],
    ['a suspension', {}, { job: { state: 'suspended' } }, { action: 'suspend', state: 'kept' }, [0, 0]],
    ['a missing account', {}, { serviceAccount: 'nobody' }, { action: 'refuse', state: 'kept' }, [1, 1]],
    ['an empty start that is forbidden', {}, { ...stateless, config: optionsOf({ 'job.require-state': true }) }, { action: 'refuse' }, [1, 1]],
    ['a field that cannot change', {}, { mode: 'standalone' }, { action: 'refuse', message: 'The spec is not valid' }, [1, 1]],
    ['a first deployment', {}, { name: 'new' }, { action: 'start', exists: false, state: 'none', restore: { from: 'empty' } }, [0, 0]],
    ['a first deployment with state', {}, { name: 'new', job: redeploy }, { action: 'start', state: 'kept' }, [0, 0]],
  ]) {
    it(`foresees ${what}`, async () => {
      const rig = await running(from);
      const codeWith = async (flags) => (await runPlan(rig, [deployment(to)], flags)).code;
      expect((await forecasts(rig, deployment(to)))[0]).to.deep.include(expected);
      expect([await codeWith({}), await codeWith({ failOnStateLoss: true })]).to.deep.equal(codes);
    });
  }

  it('stops at a misspelt field, before it asks the cluster', async () => {
    const rig = await running();
    const { code, out, err } = await runPlan(rig, [deployment({ imag: 'x' })]);
    expect([code, out]).to.deep.equal([1, '']);
    expect(err).to.include('Did you mean image?');
  });

  it('keeps the fields that kubectl apply would keep', async () => {
    const rig = await running();
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(deployment()) };
    rig.api.edit(
      flinkDeployments,
      { name: 'orders' },
      { metadata: { annotations }, spec: { job: { state: 'suspended' } } },
    );
    await rig.suspended();
    const edit = deployment();
    delete edit.spec.flinkConfiguration['execution.checkpointing.interval'];
    const [{ action, changes }] = await forecasts(rig, edit);
    expect([action, changes.map(({ field }) => field)]).to.deep.equal([
      'nothing',
      ['spec.flinkConfiguration.execution.checkpointing.interval'],
    ]);
  });

  it('tells whether a first deployment would use the state that an earlier resource left', async () => {
    const rig = await Rig.start();
    const restore = { from: 'path', path: rig.putSavepoint(9) };
    const labels = { [RESTORE_RECORD_LABEL]: 'FlinkDeployment' };
    const data = { [RESTORE_RECORD_KEY]: JSON.stringify({ version: 1, restore }) };
    rig.api.create(configMaps, { metadata: { namespace: 'default', name: 'orders-restore-record', labels }, data });
    expect((await forecasts(rig, deployment()))[0]).to.deep.include({ action: 'start', state: 'kept', restore });
    expect((await forecasts(rig, deployment(stateless)))[0]).to.include({ action: 'start', state: 'discarded' });
  });

  it('follows a stop that is already under way', async () => {
    const rig = await running({ job: savepoint });
    rig.cluster.timings.snapshotMs = 30_000;
    rig.restart();
    await rig.until(() => rig.holds('Reconciling')?.reason === 'Stopping');
    await rig.clock.advance(1000);
    const [forecast] = await forecasts(rig, deployment({ job: savepoint, restartNonce: 2 }));
    expect(forecast).to.include({ action: 'restart', stop: 'savepoint', state: 'kept' });
  });

  it('foresees that a job whose HA metadata is gone with its cluster stays down', async () => {
    const rig = await running();
    await rig.clock.settle(rig.operator.stop());
    rig.api.delete(deployments, { name: 'orders' });
    await rig.until(() => rig.pods().length === 0);
    rig.deleteHaData();
    const edit = deployment({ restartNonce: 1 });
    const { code, out } = await runPlan(rig, [edit]);
    expect(out).to.match(/: refused\n[^]*Manual restore required[^]*NOT KNOWN TO BE KEPT/);
    expect(code).to.equal(1);
  });

  it('tells long nonces apart', async () => {
    const rig = await running({ restartNonce: 1 });
    const [{ action }] = await forecasts(rig, deployment({ restartNonce: '1234567890123456789' }));
    expect(action).to.equal('restart');
  });

  it('has a client that refuses to write', async () => {
    const rig = await running();
    const kube = readOnly(rig.cluster.client('person'));
    const flink = '/api/v1/namespaces/default/services/orders-rest:8081/proxy/jobs/x/stop';
    for (const write of [
      () => kube.delete(flinkDeployments, rig.get().metadata),
      () => kube.replace(flinkDeployments, rig.get(), 'status'),
      () => kube.request('POST', flink, { query: { dryRun: 'All' } }),
    ]) {
      expect((await failureOf(write())).message).to.include('changes nothing');
    }
  });

  it('foresees a snapshot', async () => {
    const rig = await running();
    const of = (name) =>
      resourceOf('FlinkStateSnapshot', {
        metadata: { name },
        spec: { jobReference: { kind: 'FlinkDeployment', name }, savepoint: {} },
      });
    expect((await forecasts(rig, of('orders'), of('nobody'))).map(({ action }) => action)).to.eql([
      'snapshot',
      'refuse',
    ]);
  });

  describe('with a session cluster', () => {
    const cluster = (fields = {}) => deployment({ name: 'shared', job: null, ...fields });
    const brief = (all) => all.map(({ name, action, stop, state }) => [name, action, stop, state]);
    const jobs = { clicks: {}, views: { upgradeMode: 'last-state' }, scratch: { upgradeMode: 'stateless' } };

    it('foresees what its restart does to each of its jobs', async () => {
      const rig = await SessionRig.with({ jobs });
      expect(brief(await forecasts(rig, cluster({ restartNonce: 1 })))).to.have.deep.members([
        ['shared', 'restart', 'drain', 'kept'],
        ['clicks', 'restart', 'savepoint', 'kept'],
        ['views', 'restart', 'cancel', 'kept'],
        ['scratch', 'restart', 'cancel', 'discarded'],
      ]);
      rig.edit({ restartNonce: 1 }, 'shared');
      for (const name of Object.keys(jobs)) await rig.readyAfterRuns(2, name);
      const restored = Object.keys(jobs).map(
        (name) => /savepoint-|chk-|$/.exec(rig.runs(name)[1].restoredFrom ?? '')[0],
      );
      expect(restored).to.deep.equal(['savepoint-', 'chk-', '']);
    });

    it('leaves the other jobs out of an edit to one', async () => {
      const rig = await SessionRig.with({ jobs });
      const { spec } = rig.api.get(flinkSessionJobs, { name: 'clicks' });
      const edit = resourceOf('FlinkSessionJob', { metadata: { name: 'clicks' }, spec: { ...spec, restartNonce: 1 } });
      expect(brief(await forecasts(rig, edit, cluster()))).to.deep.equal([
        ['shared', 'nothing', undefined, 'kept'],
        ['clicks', 'restart', 'savepoint', 'kept'],
      ]);
    });

    it('starts a job on a cluster that comes with it, and on no other', async () => {
      const rig = await Rig.start();
      const job = resourceOf('FlinkSessionJob', {
        metadata: { name: 'clicks' },
        spec: { deploymentName: 'shared', job: savepoint },
      });
      expect((await forecasts(rig, job, cluster())).map(({ action }) => action)).to.deep.equal(['start', 'start']);
      expect((await forecasts(rig, job))[0]).to.include({
        action: 'refuse',
        message: 'FlinkDeployment shared does not exist',
      });
    });

    it('tells of jobs that nothing manages', async () => {
      const rig = await SessionRig.with({ cluster: { ha: false } });
      await rig.submitByHand('by-hand');
      const edit = (config) => cluster({ ha: false, restartNonce: 1, config });
      expect((await forecasts(rig, edit({})))[0]).to.include({ action: 'refuse', state: 'kept' });
      const [forced] = await forecasts(rig, edit(optionsOf({ 'session.deletion.block-on-unmanaged-jobs': false })));
      expect(forced).to.include({ action: 'restart', state: 'discarded' });
      expect(forced.why).to.include('by-hand');
    });
  });
});
