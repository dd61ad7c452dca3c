import { createHash } from 'node:crypto';
import { expect } from 'chai';
import { flinkDeployments } from '../../../src/flink/kinds.js';
import { configMaps } from '../../../src/kube/kinds.js';
import { optionsOf, Rig } from '../../support/rig.js';
import { SessionRig } from '../../support/session.js';

const V2_3 = { flinkVersion: 'v2_3', image: 'flink:2.3' };

async function running(fields = {}, options = {}) {
  const rig = await Rig.start(options);
  await rig.deploy({ ...V2_3, ...fields });
  return rig;
}

describe('an application on Flink 2.3', () => {
  for (const mode of ['native', 'standalone']) {
    for (const upgradeMode of ['savepoint', 'last-state']) {
      it(`is upgraded in ${mode} mode by ${upgradeMode}, before the old JobManager has cleaned up`, async () => {
        const rig = await running({ mode, job: { upgradeMode } }, { timings: { haCleanupMs: 600_000 } });
        rig.restart();
        await rig.readyAfterRuns(2);
        rig.expectUnbroken(2);
        expect(rig.events('Missing')).to.eql([]);
      });
    }
  }

  it('is upgraded warm, with no rehearsal, which its cluster would refuse', async () => {
    const rig = await running({
      job: { upgradeMode: 'savepoint' },
      config: optionsOf({ 'job.upgrade.strategy': 'warm' }),
    });
    rig.restart();
    await rig.readyAfterRuns(2);
    rig.expectUnbroken(2);
    expect([...rig.events('ColdUpgrade'), ...rig.events('RehearsalFailed')]).to.eql([]);
    expect(rig.events('TrialPassed')).to.have.length(1);
    expect(rig.pods('jobmanager')[0].metadata.labels.app).to.not.equal('orders');
  });

  it("gets a new JobManager when an earlier run's result keeps Flink from starting it", async () => {
    const rig = await running({ job: { upgradeMode: 'savepoint' } });
    const id = createHash('sha256').update('orders').digest('hex').slice(0, 32);
    const stop = rig.api.onChange(configMaps, ({ event, object }) => {
      const path = /s3:\S+application-result-store\/orders\/\w+/.exec(object.data?.['config.yaml'])?.[0];
      if (event !== 'ADDED' || !path || /gate/.test(object.data['config.yaml'])) return;
      rig.flink.storage.applicationResults.add(`${path}/${id}.json`);
      stop();
    });
    rig.restart();
    await rig.readyAfterRuns(2);
    rig.expectUnbroken(2);
    expect(rig.events('Missing').map(({ message }) => message)).to.eql([
      'The JobManager has ended its application without starting the job',
    ]);
    expect(rig.events('Rollback')).to.eql([]);
  });

  it('keeps its JobManager while a slow main() runs', async () => {
    const rig = await Rig.start();
    const mend = rig.flink.misbehave({ main: 'hang' });
    rig.create(V2_3);
    await rig.clock.advance(60_000);
    await rig.stalled('NotReadyInTime');
    const [{ metadata }] = rig.pods('jobmanager');
    mend();
    await rig.ready();
    expect(rig.pods('jobmanager')[0].metadata.uid).to.equal(metadata.uid);
    expect(rig.events('Missing')).to.eql([]);
  });

  it('is rolled back when main() fails and leaves a JobManager with no job', async () => {
    const config = { 'execution.submit-failed-job-on-application-error': 'false' };
    const rig = await running({ config }, { settings: { 'job.upgrade.trial.enabled': 'false' } });
    rig.flink.misbehave({ main: 'throw' }, ({ args }) => args?.includes('bad'));
    rig.edit({ job: { args: ['bad'] } });
    expect((await rig.stalled('RolledBack')).message).to.include('main() ended without submitting a job');
    rig.expectUnbroken(2);
  });

  it('is not taken for ended while main() has yet to recover it after a crash', async () => {
    const rig = await running();
    const mend = rig.flink.misbehave({ main: 'hang' });
    const reasons = new Set();
    rig.api.onChange(flinkDeployments, () => void reasons.add(rig.holds('Stalled')?.reason));
    rig.flink.crashJobManager('orders');
    await rig.clock.advance(120_000);
    expect(rig.holds('Reconciling').message).to.include('has yet to recover it');
    mend();
    await rig.readyAfterRuns(2);
    rig.expectUnbroken(2);
    expect([...reasons]).to.eql([undefined]);
  });

  it('keeps its state through an edit while main() has yet to recover it', async () => {
    const rig = await running();
    rig.flink.misbehave({ main: 'hang' }, ({ args }) => !args?.includes('fixed'));
    rig.flink.crashJobManager('orders');
    await rig.clock.advance(60_000);
    rig.edit({ job: { args: ['fixed'] } });
    await rig.readyAfterRuns(2);
    rig.expectUnbroken(2);
  });

  it('never starts from older state after main() failed to recover it', async () => {
    const rig = await running();
    const mend = rig.flink.misbehave({ main: 'throw' });
    rig.flink.crashJobManager('orders');
    await rig.stalled('JobFailed');
    mend();
    rig.restart();
    await rig.until(() => rig.holds('Ready') || rig.holds('Stalled')?.reason === 'RestoreFailed');
    expect(rig.flink.violations()).to.eql([]);
  });
});

for (const version of ['2.2', '2.3']) {
  describe(`a session job on Flink ${version}`, () => {
    const cluster = { flinkVersion: `v${version.replace('.', '_')}`, image: `flink:${version}` };

    it('starts soon after a submission that failed in the dispatcher', async () => {
      const rig = await SessionRig.with({ cluster });
      const mend = rig.flink.misbehave({ submission: 'fail' });
      rig.submit('orders');
      await rig.until(() => rig.status()?.error?.includes('Failed to submit job'));
      mend();
      await rig.ready();
      rig.expectUnbroken(1);
    });

    it('runs once when a repeated submission meets the first', async () => {
      const settings = { 'job.submission.timeout': '2 s' };
      const rig = await SessionRig.with({ cluster, settings });
      const mend = rig.flink.misbehave({ main: 'hang' });
      rig.submit('orders');
      await rig.until(() => rig.flinkCalls(/^POST .*\/run$/).length > 1);
      mend();
      await rig.ready();
      await rig.clock.advance(60_000);
      rig.expectUnbroken(1);
      expect(rig.status().error ?? '').to.equal('');
    });
  });
}
