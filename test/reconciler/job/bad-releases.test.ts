import { expect } from 'chai';
import { JOB_KINDS, MINUTE, PeopleRig } from '../../support/people.js';
import { optionsOf } from '../../support/rig.js';

const BAD = { job: { args: ['bad'] } };
const RENAMED = { operators: [{ uid: 'count2' }] };
const NO_TRIAL = optionsOf({ 'job.upgrade.trial.enabled': false });
const NO_ROLLBACK = optionsOf({ 'deployment.rollback.enabled': false });
const RELEASES = [
  ['main() throws', { main: 'throw' }, 'simulated failure in main()'],
  ['a uid is renamed', RENAMED, /Cannot map checkpoint|no operator for the state/],
  ['every record fails', { restartLoop: true }, 'simulated task failure'],
];

const spoil = (rig, misbehaviour) => rig.flink.misbehave(misbehaviour, ({ args }) => args?.includes('bad'));
const secondsIn = ({ message }) => Number(/([\d.]+) s$/.exec(message)[1]);

for (const kind of JOB_KINDS) {
  describe(`a bad release of a ${kind} job`, () => {
    for (const [what, misbehaviour, cause] of RELEASES) {
      for (const [setup, ha, upgradeMode] of [
        ['savepoints and HA', true, 'savepoint'],
        ['last-state and HA', true, 'last-state'],
        ['no HA', false, 'savepoint'],
      ]) {
        it(`gives way to the last one when ${what}, with ${setup}, and a revert restarts nothing`, async () => {
          const rig = await PeopleRig.running(kind, { ha, job: { upgradeMode }, config: NO_TRIAL });
          const [good, { args = null }] = [rig.runs().at(-1), rig.get().spec.job];
          let wasReady = false;
          rig.api.onChange(rig.kind, () => (wasReady ||= !!rig.holds('Ready')));
          spoil(rig, misbehaviour);
          rig.edit(BAD);

          const { message } = await rig.stalled('RolledBack');
          expect(message).to[typeof cause === 'string' ? 'include' : 'match'](cause);
          const back = rig.flink.processing('orders');
          expect([back.args, back.startCount, wasReady]).to.deep.equal([good.args, good.committedCount, false]);
          const downSeconds = (back.intervals[0].from - good.intervals.at(-1).to) / 1000;
          expect(downSeconds).to.be.below(15);
          await rig.clock.advance(1000);
          const event = rig.events('Upgraded').find(({ message }) => message.includes('rolled back'));
          expect(secondsIn(event)).to.be.within(downSeconds - 0.1, downSeconds + 3);

          rig.edit({ job: { args } });
          await rig.settle();
          expect([rig.flink.processing('orders'), rig.flink.violations()]).to.deep.equal([back, []]);
        });
      }
    }

    it('is tried again when allowNonRestoredState is added', async () => {
      const rig = await PeopleRig.running(kind, { config: NO_TRIAL });
      spoil(rig, RENAMED);
      rig.edit(BAD);
      await rig.stalled('RolledBack');
      rig.edit({ job: { allowNonRestoredState: true } });
      await rig.ready();
      expect(rig.flink.processing('orders').args).to.deep.equal(['bad']);
    });

    it('stays down with rollback off, and starts when allowNonRestoredState is added', async () => {
      const rig = await PeopleRig.running(kind, { config: { ...NO_TRIAL, ...NO_ROLLBACK } });
      spoil(rig, RENAMED);
      rig.edit(BAD);
      expect(await rig.expectStalled('JobFailed')).to.include('Cannot map checkpoint');
      rig.edit({ job: { allowNonRestoredState: true } });
      await rig.ready();
      expect(rig.flink.processing('orders').args).to.deep.equal(['bad']);
    });

    it('is not rolled back from state that its user chose, and does not stay Ready', async () => {
      const rig = await PeopleRig.running(kind);
      spoil(rig, { restartLoop: true });
      rig.edit({ job: { args: ['bad'], initialSavepointPath: rig.putSavepoint(7), savepointRedeployNonce: 1 } });
      await rig.until(() => rig.runs().at(-1).intervals.length > 1);
      expect(rig.holds('Ready')).to.equal(undefined);
      rig.runsBefore++;
      await rig.expectStalled('RestartLoop');
    });

    it('gives way when it takes no checkpoints and fails after a few seconds', async () => {
      const config = { 'execution.checkpointing.interval': undefined };
      const rig = await PeopleRig.running(kind, { config, job: { upgradeMode: 'stateless' } });
      rig.edit(BAD);
      await rig.until(() => rig.flink.processing('orders')?.args.includes('bad'));
      await rig.clock.advance(5000);
      rig.flink.failJob('orders');
      await rig.stalled('RolledBack');
      expect(rig.flink.processing('orders').args).to.not.include('bad');
    });

    it('does not bring back a job that had finished', async () => {
      const rig = await PeopleRig.running(kind, { job: { upgradeMode: 'stateless' }, config: NO_TRIAL });
      rig.flink.finishJob('orders');
      await rig.clock.advance(2 * MINUTE);
      spoil(rig, { main: 'throw' });
      rig.edit(BAD);
      await rig.expectStalled(kind === 'session' ? 'SubmissionFailed' : 'JobFailed');
    });

    it('is not rolled back once it has completed a checkpoint', async () => {
      const rig = await PeopleRig.running(kind);
      await rig.upgrade({ args: ['bad'] });
      spoil(rig, { restartLoop: true });
      rig.runsBefore++;
      await rig.expectStalled('RestartLoop');
    });

    it('gives way to a spec whose only checkpoint was the savepoint that stopped it', async () => {
      const rig = await PeopleRig.running(kind, { config: { ...NO_TRIAL, 'execution.checkpointing.interval': '1 h' } });
      await rig.upgrade({ args: ['second'] });
      expect(rig.status().lifecycleState).to.equal('DEPLOYED');
      spoil(rig, { restartLoop: true });
      rig.edit(BAD);
      await rig.stalled('RolledBack');
      expect(rig.flink.processing('orders').args).to.deep.equal(['second']);
    });
  });
}

describe('a rollback that fails too', () => {
  it('says so, and a revert starts the job with its state', async () => {
    const rig = await PeopleRig.running('cold');
    const mend = rig.flink.misbehave({ main: 'throw' });
    rig.edit(BAD);
    expect(await rig.expectStalled('JobFailed')).to.include('was rolled back, and the last stable one has failed too');
    mend();
    rig.edit({ job: { args: null } });
    await rig.expectAfter(1);
  });
});

describe('a failed trial', () => {
  it('does not hide that the old job has failed since', async () => {
    const rig = await PeopleRig.running('warm');
    spoil(rig, { main: 'throw' });
    rig.edit(BAD);
    await rig.stalled('TrialFailed');
    rig.flink.failJob('orders');
    expect(await rig.expectStalled('TrialFailed')).to.match(
      /^The deployed job has failed too: .*simulated failure.*in its trial/,
    );
  });
});

describe('a release that is only slow', () => {
  it('is waited for', async () => {
    const rig = await PeopleRig.running('cold');
    const mend = spoil(rig, { main: 'hang' });
    rig.edit(BAD);
    await rig.clock.advance(20 * MINUTE);
    mend();
    await rig.expectAfter(1);
    expect(rig.flink.processing('orders').args).to.deep.equal(['bad']);
  });
});

describe('a restore that is refused while no operator runs', () => {
  async function refusedUnseen(config) {
    const rig = await PeopleRig.running('cold', { config });
    spoil(rig, RENAMED);
    rig.edit(BAD);
    await rig.until(() => rig.holds('Reconciling')?.reason === 'Starting' && rig.pods('jobmanager').length > 0);
    await rig.unseen(() => rig.clock.advance(MINUTE));
    return rig;
  }

  it('is read from the log of the JobManager that died with it, and rolled back', async () => {
    const rig = await refusedUnseen();
    expect((await rig.stalled('RolledBack')).message).to.include('Cannot map checkpoint');
    rig.expectUnbroken(2);
  });

  it('is reported with rollback off, and a revert restores the state', async () => {
    const rig = await refusedUnseen(NO_ROLLBACK);
    expect(await rig.expectStalled('JobFailed')).to.include('Cannot map checkpoint');
    rig.edit({ job: { args: null } });
    await rig.expectAfter(1);
  });
});

describe('a cluster that the API server refuses after the old one has gone', () => {
  it('gives way to the last one', async () => {
    const rig = await PeopleRig.running('cold');
    rig.api.intercept(({ verb, plural, query, body }) => {
      const isNew = verb === 'create' && plural === 'deployments' && JSON.stringify(body).includes('orders:2');
      return isNew && !query.dryRun ? { status: 400, message: 'the image is not signed' } : undefined;
    });
    rig.edit({ image: 'orders:2' });
    expect((await rig.stalled('RolledBack')).message).to.include('the image is not signed');
    rig.expectUnbroken(2);
  });
});
