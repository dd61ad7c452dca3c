import { expect } from 'chai';
import { deployments, resourceQuotas } from '../../../src/kube/kinds.js';
import { MINUTE, PeopleRig } from '../../support/people.js';
import { optionsOf } from '../../support/rig.js';

const TRIAL = optionsOf({ 'job.upgrade.trial.enabled': true });
const RENAMED = { operators: [{ uid: 'count2' }] };
const isBad = ({ args }) => args?.includes('bad');
const messages = (rig, reason) => rig.events(reason).map(({ message }) => message);

for (const kind of ['warm', 'cold']) {
  describe(`the trial of a ${kind} upgrade`, () => {
    const running = ({ config = {}, ...fields } = {}) =>
      PeopleRig.running(kind, { config: { ...(kind === 'cold' && TRIAL), ...config }, ...fields });

    async function afterBadRelease(misbehaviour, { job = {}, ...fields } = {}) {
      const rig = await running(fields);
      const good = rig.get().spec.job;
      rig.flink.misbehave(misbehaviour, isBad);
      rig.edit({ job: { args: ['bad'], ...job } });
      return { rig, good, message: await rig.expectStalled('TrialFailed') };
    }

    for (const [release, misbehaviour, said, fields] of [
      ['a missing jar', { jobManager: 'no-jar' }, /JAR file does not exist/],
      ['a main() that throws', { main: 'throw' }, /IllegalStateException: simulated failure in main/],
      [
        'a renamed uid',
        RENAMED,
        /No operator takes the state of .*"count".*allowNonRestoredState/,
        { flinkVersion: 'v2_1', image: 'flink:2.1' },
      ],
      [
        'too high a parallelism',
        {},
        /"count" has a parallelism of 200, but its state has a maximum parallelism of 128/,
        { job: { parallelism: 200 } },
      ],
    ]) {
      it(`refuses ${release}, leaves no pod of it, and restarts nothing when it is reverted`, async () => {
        const { rig, good, message } = await afterBadRelease(misbehaviour, fields);
        expect(message).to.match(said);
        expect(new Set(rig.pods().map(({ metadata }) => metadata.labels.app))).to.eql(
          new Set([rig.runs().at(-1).clusterId]),
        );
        expect(rig.flink.runs('orders'), 'submissions').to.have.length(rig.runsBefore);
        rig.edit({ job: { args: null, ...good } });
        await rig.expectAfter(0);
      });
    }

    it('hides a secret that the exception quotes', async () => {
      const { message } = await afterBadRelease({ main: 'throw' }, { config: { 'db.password': 'simulated failure' } });
      expect(message).to.include('IllegalStateException').and.not.include('simulated failure');
    });

    it('tries the next edit, such as allowNonRestoredState', async () => {
      const { rig } = await afterBadRelease(RENAMED);
      rig.edit({ job: { allowNonRestoredState: true } });
      await rig.readyAfterRuns(rig.runsBefore + 1);
      expect(rig.flink.processing('orders').args).to.eql(['bad']);
    });

    it('repairs the old job on the old spec, also under another operator', async () => {
      const { rig } = await afterBadRelease({ main: 'throw' });
      await rig.unseen(() => rig.api.delete(deployments, { name: rig.runs().at(-1).clusterId }));
      await rig.clock.advance(3 * MINUTE);
      rig.expectUnbroken(rig.runsBefore + 1);
      expect(rig.flink.runs('orders').filter(isBad)).to.eql([]);
      expect(rig.holds('Stalled').reason).to.equal('TrialFailed');
    });

    it('lets a sound release through, and says what it was compared with', async () => {
      const rig = await running();
      rig.flink.misbehave({ operators: [{ uid: 'count' }, { uid: 'added' }] });
      await rig.upgrade();
      await rig.expectAfter(1);
      expect(messages(rig, 'TrialPassed').at(-1)).to.match(/fits s3:.*chk-\d+$/);
      expect(rig.names(deployments)).to.have.length(1);
    });

    it('compares with the savepoint that a job without checkpoints has restored', async () => {
      const rig = await running({ config: { 'execution.checkpointing.interval': '0 s' } });
      await rig.upgrade();
      rig.runsBefore++;
      rig.flink.misbehave(RENAMED, isBad);
      rig.edit({ job: { args: ['bad'] } });
      await rig.expectStalled('TrialFailed');
    });

    it('does not hold against a release the state that the running job has dropped', async () => {
      const rig = await running({ config: { 'execution.checkpointing.interval': '0 s' } });
      rig.flink.misbehave(RENAMED);
      await rig.upgrade({ allowNonRestoredState: true });
      await rig.upgrade({ allowNonRestoredState: false });
      expect(rig.runs()).to.have.length(rig.runsBefore + 2);
    });

    it('is passed over, with a Warning, if the image does not load the gate', async () => {
      const rig = await running();
      rig.flink.misbehave({ gate: 'missing' });
      await rig.upgrade();
      await rig.expectAfter(1);
      expect(messages(rig, 'TrialSkipped').join()).to.include('/opt/flink');
    });

    it('is passed over, with a Warning, if the snapshot cannot be read', async () => {
      const rig = await running();
      rig.api.intercept(({ proxyPath }) => (proxyPath?.endsWith('/gate/snapshot') ? { status: 500 } : undefined));
      await rig.upgrade();
      await rig.expectAfter(1);
      expect(messages(rig, 'TrialSkipped').join()).to.include('cannot be read');
    });
  });
}

describe('a trial cluster', () => {
  const limitPods = (rig, pods) =>
    rig.api.create(resourceQuotas, { metadata: { namespace: 'default', name: 'small' }, spec: { hard: { pods } } });

  for (const mode of ['native', 'standalone']) {
    it(`needs room for one ${mode} JobManager, and is gone before the job stops`, async () => {
      const rig = await PeopleRig.running('cold', { config: TRIAL, mode });
      limitPods(rig, String(rig.pods().length + 1));
      rig.restart();
      await rig.until(() => rig.holds('Reconciling')?.reason === 'Stopping');
      expect(rig.pods().filter(({ metadata }) => metadata.labels.app !== 'orders')).to.eql([]);
      await rig.expectAfter(1);
      expect(messages(rig, 'TrialPassed')).to.have.length(1);
    });
  }

  it('is done without if there is no room', async () => {
    const rig = await PeopleRig.running('cold', { config: TRIAL });
    limitPods(rig, String(rig.pods().length));
    await rig.upgrade();
    await rig.expectAfter(1);
    expect(messages(rig, 'TrialSkipped').join()).to.include('ResourceQuota small');
  });

  it('is not started unless it is asked for', async () => {
    const rig = await PeopleRig.running('cold');
    await rig.upgrade();
    expect(rig.flinkCalls(/gate/)).to.eql([]);
  });

  it('is done without for a session job', async () => {
    const rig = await PeopleRig.running('session');
    rig.edit({ flinkConfiguration: TRIAL });
    await rig.upgrade();
    await rig.expectAfter(1);
    expect(messages(rig, 'TrialSkipped').join()).to.include('session job');
  });
});
