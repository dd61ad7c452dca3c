import { expect } from 'chai';
import { configMaps } from '../../../src/kube/kinds.js';
import { mainContainer, STATE } from '../../flink/specs.js';
import { JOB_KINDS, MINUTE, PeopleRig } from '../../support/people.js';
import { optionsOf } from '../../support/rig.js';

const NO_DIRECTORIES = { 'state.checkpoints.dir': null, 'state.savepoints.dir': null };
const IN_POD = { 'state.checkpoints.dir': 'file:///tmp/cp', 'state.savepoints.dir': 'file:///tmp/sp' };
const omitted = { upgradeMode: undefined };
const clusterOf = (kind) => (kind === 'session' ? 'shared' : 'orders');
const crashJobManagers = (rig) => rig.pods('jobmanager').forEach((pod) => rig.cluster.kubelet.crash(pod));

it('starts no invalid spec that stood in for a lost one while its CRD was deleted', async () => {
  const rig = await PeopleRig.running('cold');
  rig.edit({ flinkConfiguration: { 'execution.checkpointing.interval': 'often' } });
  await rig.unseen(async () => (await rig.force())());
  await rig.expectStalled('ValidationError');
  rig.setStatus(undefined);
  rig.deleteRestoreRecords();
  await rig.reinstallCrd();
  await rig.expectStalled('ValidationError');
  expect(rig.pods('jobmanager')).to.eql([]);
});

for (const kind of JOB_KINDS) {
  it(`still reaches a ${kind} job after the defaults have moved the REST port, and upgrades it by savepoint`, async () => {
    const rig = await PeopleRig.running(kind);
    await rig.unseen(() => undefined, { 'rest.port': '9091' });
    await rig.expectAfter(0);
    await rig.upgrade();
    await rig.expectAfter(1);
    expect(rig.runs().at(-1).restoredFrom).to.include('savepoint-');
  });

  describe(`a ${kind} job with no upgradeMode`, () => {
    for (const [what, flinkConfiguration] of Object.entries({ vanish: NO_DIRECTORIES, 'move into the pod': IN_POD })) {
      it(`runs on when its directories ${what}, and the cause is named`, async () => {
        const rig = await PeopleRig.running(kind, { job: omitted });
        rig.edit({ flinkConfiguration }, clusterOf(kind));
        const message = await rig.expectStalled(
          kind === 'session' ? 'StateWouldBeLost' : 'ValidationError',
          clusterOf(kind),
        );
        expect(message).to.match(/dir/);
        rig.edit({ flinkConfiguration: STATE }, clusterOf(kind));
        await rig.expectAfter(0);
      });
    }

    it("is repaired with its state, twice, when the operator's defaults lose the directories", async () => {
      const config = { 'state.checkpoints.dir': undefined, 'state.savepoints.dir': undefined };
      const rig = await PeopleRig.running(kind, { job: omitted, config, defaults: STATE });
      await rig.unseen(() => undefined, {});
      await rig.expectStalled('ValidationError');
      for (const starts of [1, 2]) {
        rig.flink.cancelJob('orders');
        await rig.clock.advance(3 * MINUTE);
        rig.expectUnbroken(rig.runsBefore + starts);
      }
    });

    it('starts empty once stateless is written out', async () => {
      const rig = await PeopleRig.running(kind, { job: omitted });
      rig.edit({ flinkConfiguration: kind === 'session' ? IN_POD : NO_DIRECTORIES, job: { upgradeMode: 'stateless' } });
      await rig.readyAfterRuns(rig.runsBefore + 1);
      expect(rig.runs().at(-1).startCount).to.equal(0);
    });
  });

  describe(`the nonces of a ${kind} job`, () => {
    const first = { initialSavepointPath: 's3://lake/earlier/savepoint-7', savepointRedeployNonce: 1 };
    const running = () => PeopleRig.running(kind, { job: first, arrange: (rig) => rig.putSavepoint(7) });

    it('stay used when they are removed in one upgrade and put back', async () => {
      const rig = await running();
      rig.edit({ restartNonce: 5 });
      await rig.readyAfterRuns(rig.runsBefore + 1);
      rig.edit({
        restartNonce: null,
        job: { args: ['new'], initialSavepointPath: null, savepointRedeployNonce: null },
      });
      await rig.expectAfter(2);
      rig.edit({ restartNonce: 5, job: first });
      await rig.expectAfter(2);
    });

    it('stay used when the job is stateless and its CRD is reinstalled', async () => {
      const job = { ...first, upgradeMode: 'stateless' };
      const rig = await PeopleRig.running(kind, { job, arrange: (rig) => rig.putSavepoint(7) });
      rig.edit({ job: { savepointRedeployNonce: 2 } });
      await rig.readyAfterRuns(rig.runsBefore + 1);
      await rig.reinstallCrd();
      await rig.readyAfterRuns(rig.runsBefore + 2);
      rig.edit({ job: first });
      await rig.clock.advance(3 * MINUTE);
      expect(rig.runs()).to.have.length(rig.runsBefore + 2);
    });

    for (const [what, harm] of Object.entries({
      'a revert': (rig) => rig.edit({ job: first }),
      'a revert while the status is lost': (rig) =>
        rig.unseen(() => (rig.setStatus(undefined), rig.edit({ job: first }))),
    })) {
      it(`stay used after a newer one and ${what}, and a new one still redeploys`, async () => {
        const rig = await running();
        rig.edit({ job: { savepointRedeployNonce: 2 } });
        await rig.readyAfterRuns(rig.runsBefore + 1);
        await harm(rig);
        await rig.clock.advance(3 * MINUTE);
        expect(rig.runs()).to.have.length(rig.runsBefore + 1);
        expect(rig.events('NonceAlreadyUsed')).to.have.length(1);
        rig.edit({ job: { savepointRedeployNonce: 3 } });
        await rig.readyAfterRuns(rig.runsBefore + 2);
        expect(rig.runs().at(-1).startCount).to.equal(7);
      });
    }
  });

  describe(`a ${kind} job with directories inside its pod`, () => {
    for (const upgradeMode of ['savepoint', 'last-state']) {
      for (const key of Object.keys(IN_POD)) {
        it(`upgrades through the other directory in ${upgradeMode} mode, if only ${key} is there`, async () => {
          const rig = await PeopleRig.running(kind, { job: { upgradeMode }, config: { [key]: IN_POD[key] } });
          await rig.upgrade();
          await rig.expectAfter(1);
          expect(rig.runs().at(-1).restoredFrom).to.match(/^s3:/);
        });
      }

      it(`goes on from its checkpoint in ${upgradeMode} mode, if it fails just after a savepoint there`, async () => {
        const config = { 'state.savepoints.dir': IN_POD['state.savepoints.dir'] };
        const rig = await PeopleRig.running(kind, { job: { upgradeMode }, config });
        rig.flink.misbehave({ checkpoints: 'fail' });
        rig.edit({ job: { savepointTriggerNonce: 1 } });
        await rig.until(() => rig.flink.storage.list('file:/tmp/sp').length > 0);
        rig.flink.failJob('orders');
        await rig.stalled('JobFailed');
        rig.restart();
        await rig.readyAfterRuns(rig.runsBefore + 1);
        expect(rig.runs().at(-1).restoredFrom).to.match(/^s3:.*chk-/);
      });

      it(`is not stopped in ${upgradeMode} mode until it is given another`, async () => {
        const strategy = optionsOf({ 'job.upgrade.strategy': kind === 'warm' ? 'warm' : 'cold' });
        const rig = await PeopleRig.running(kind === 'warm' ? 'cold' : kind, {
          job: { upgradeMode },
          config: { ...IN_POD, ...strategy },
        });
        for (const job of [{ state: 'suspended' }, { state: 'running', args: ['new'] }]) {
          rig.edit({ job });
          await rig.expectStalled('StateWouldBeLost');
          expect(rig.flink.processing('orders')).to.equal(rig.runs()[0]);
        }
        rig.edit({ flinkConfiguration: { 'state.savepoints.dir': 's3://lake/sp' } });
        await rig.expectAfter(1);
      });
    }
  });

  describe(`a ${kind} job that says nothing of HA`, () => {
    it('comes back from a JobManager crash with its newest state', async () => {
      const rig = await PeopleRig.running(kind, { ha: null });
      crashJobManagers(rig);
      await rig.expectAfter(1);
      expect([rig.runs().at(-1).restoredFromHa, rig.events('NoHighAvailability')]).to.deep.equal([true, []]);
    });

    it('runs without HA while its account may not use it, and gets it at the first deployment after that', async () => {
      let allow;
      const arrange = (rig) => (allow = rig.api.deny(({ resourceAttributes }) => resourceAttributes.verb === 'watch'));
      const rig = await PeopleRig.running(kind, { ha: null, arrange });
      const hasHa = () => rig.names(configMaps).some((name) => name.endsWith('-cluster-config-map'));
      expect(rig.events('NoHighAvailability')[0].message).to.include('flink may not watch ConfigMaps');
      allow();
      await rig.unseen(() => undefined);
      await rig.expectAfter(0);
      expect(hasHa()).to.equal(false);
      rig.restart(clusterOf(kind));
      await rig.expectAfter(1);
      expect(hasHa()).to.equal(true);
    });
  });

  describe(`the deletion of a ${kind} job that is blocked`, () => {
    it('is Stalled within three minutes, says what to do, and ends by itself', async () => {
      const rig = await PeopleRig.running(kind);
      const mend =
        kind === 'session'
          ? rig.api.intercept(({ verb }) => (verb === 'proxy' ? { status: 503 } : undefined))
          : rig.cluster.kubelet.linger();
      rig.delete();
      await rig.until(() => rig.holds('Stalled'), 3 * MINUTE);
      await rig.clock.advance(10 * MINUTE);
      expect(rig.holds('Stalled').message)
        .to.match(kind === 'session' ? /JobManager/ : /holds the pods/)
        .and.include('Do not remove the finalizer');
      mend();
      await rig.gone();
    });
  });
}

describe('a job that says nothing of HA', () => {
  const volume = (role) => ({
    [role]: {
      resource: { cpu: 1, memory: '2g' },
      podTemplate: {
        spec: {
          ...mainContainer({ volumeMounts: [{ name: 'data', mountPath: '/tmp' }] }).spec,
          volumes: [{ name: 'data', hostPath: { path: '/data' } }],
        },
      },
    },
  });
  const mayNotAsk = (rig) =>
    rig.api.intercept(({ plural }) => (plural === 'localsubjectaccessreviews' ? { status: 403 } : undefined));

  for (const [when, fields] of Object.entries({
    'its pods have no token': { mode: 'standalone', podTemplate: { spec: { automountServiceAccountToken: false } } },
    'only its JobManager has the volume': { config: IN_POD, ...volume('jobManager') },
    'the operator may not ask about its account': { arrange: mayNotAsk },
  })) {
    it(`gets none when ${when}, and a Warning`, async () => {
      const rig = await PeopleRig.running('cold', { ha: null, ...fields });
      expect(rig.names(configMaps).filter((name) => name.endsWith('-config-map'))).to.deep.equal([]);
      expect(rig.events('NoHighAvailability')).to.have.length(1);
    });
  }

  it('gets it from a role that is applied just after it', async () => {
    const arrange = (rig) =>
      rig.clock.after(
        1500,
        rig.api.deny(() => true),
      );
    const rig = await PeopleRig.running('cold', { ha: null, arrange });
    expect(rig.names(configMaps)).to.include('orders-cluster-config-map');
  });

  it('is suspended to a path, which the Apache operator can resume from', async () => {
    const rig = await PeopleRig.running('cold', { ha: null, job: { upgradeMode: 'last-state' } });
    rig.edit({ job: { state: 'suspended' } });
    await rig.suspended();
    expect(rig.status().jobStatus.upgradeSavepointPath).to.match(/^s3:\/\/lake\/cp\/.*chk-\d+/);
    expect(rig.status().reconciliationStatus.lastReconciledSpec).to.not.include('high-availability');
  });
});

describe("following JobsUnknown's advice", () => {
  it('brings the FlinkSessionJobs back with their state', async () => {
    const rig = await PeopleRig.running('session');
    rig.flink.misbehave({ jobManager: 'crash' }, ({ image }) => image === 'flink:1.20');
    crashJobManagers(rig);
    await rig.clock.advance(MINUTE);
    rig.edit({ image: 'flink:2.1', flinkVersion: 'v2_1' }, 'shared');
    expect(await rig.expectStalled('JobsUnknown', 'shared')).to.include('block-on-unmanaged-jobs off');
    rig.edit({ flinkConfiguration: optionsOf({ 'session.deletion.block-on-unmanaged-jobs': false }) }, 'shared');
    await rig.expectAfter(1);
  });

  it("is not to force a cluster whose JobManager alone knows its jobs' state", async () => {
    const rig = await PeopleRig.running('session', { ha: false });
    rig.api.intercept(({ verb }) => (verb === 'proxy' ? { status: 503 } : undefined));
    rig.restart('shared');
    expect(await rig.expectStalled('JobsUnknown', 'shared')).to.not.include('block-on-unmanaged-jobs');
  });
});
