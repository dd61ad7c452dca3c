import { expect } from 'chai';
import { crds } from '../../../../src/api/crds.js';
import { flinkDeployments } from '../../../../src/flink/kinds.js';
import { surplusOf } from '../../../../src/reconciler/snapshot/automatic/retention.js';
import { nextDue } from '../../../../src/api/options/schedule.js';
import { manifestOf, optionsOf } from '../../../support/rig.js';
import { isTrigger, snapshotCrd, SnapshotRig } from '../../../support/snapshot.js';

const IN_STATUS = { 'snapshot.resource.enabled': false };
const running = (options = {}, fields = {}) => SnapshotRig.running({ config: optionsOf(options), ...fields });
const isCreation = ({ verb, path, query }) =>
  verb === 'create' && path.includes('flinkstatesnapshots') && !query.dryRun;
const infoOf = (rig) => rig.status().jobStatus.savepointInfo ?? {};
const historyOf = (rig) => infoOf(rig).savepointHistory?.map(({ location }) => location) ?? [];
const pathsOf = (rig) => rig.snapshots().map(({ status }) => status?.path);
const recordedJob = (rig) => JSON.parse(rig.status().reconciliationStatus.lastReconciledSpec).spec.job;

describe('a schedule', () => {
  const wednesday = Date.parse('2025-01-01T10:07:00Z');
  const cases = [
    ['', Infinity],
    ['0', Infinity],
    ['90 min', '2025-01-01T11:37:00Z'],
    ['0 0/15 * * * ?', '2025-01-01T10:15:00Z'],
    ['0 7 10 * * ?', '2025-01-02T10:07:00Z'],
    ['0 0 3 ? * 1', '2025-01-05T03:00:00Z'],
    ['0 0 3 ? * MON-FRI', '2025-01-02T03:00:00Z'],
    ['0 0 0 L * ?', '2025-01-31T00:00:00Z'],
    ['0 0 0 1 1 ? 2020', Infinity],
    ['0 0 25 * * ?', undefined],
  ];
  for (const [schedule, due] of cases) {
    it(`"${schedule}" is next due at ${due}`, () =>
      expect(nextDue(schedule, wednesday)).to.equal(typeof due === 'string' ? Date.parse(due) : due));
  }
});

describe('a history', () => {
  const cases = [
    ['loses its oldest beyond the count', { count: 2, ageMs: 100 }, [1, 2]],
    ['loses what is too old', { count: 9, ageMs: 8 }, [1]],
    ['keeps its newest whatever the limits', { count: 0, ageMs: 0 }, [1, 2, 3]],
  ];
  for (const [behaviour, { count, ageMs }, surplus] of cases) {
    it(behaviour, () => {
      const found = surplusOf([1, 2, 3, 4], (at) => at, { count: { most: count }, ageMs: { most: ageMs } }, 10);
      expect(found.map(({ entry }) => entry)).to.deep.equal(surplus);
    });
  }
});

describe("a job's snapshots", () => {
  it('cost an idle job no request, and a nonce in its first spec takes none', async () => {
    const rig = await running({}, { job: { savepointTriggerNonce: 1 } });
    const before = rig.api.requests.length;
    await rig.clock.advance(180_000);
    const asked = rig.api.requests
      .slice(before)
      .filter(({ client, verb }) => client === 'operator' && verb !== 'watch');
    expect([...new Set(asked.map(({ proxyPath }) => proxyPath))]).to.deep.equal(['/jobs/overview']);
    expect(rig.savepoints()).to.deep.equal([]);
  });

  for (const type of ['savepoint', 'checkpoint']) {
    it(`a new ${type} nonce makes one resource, and leaves the job stable`, async () => {
      const rig = await running();
      rig.edit({ job: { [`${type}TriggerNonce`]: 7 } });
      await rig.clock.advance(130_000);
      expect(rig.snapshots()).to.have.length(1);
      const [{ metadata, status }] = rig.snapshots();
      expect(metadata.name).to.match(new RegExp(`^orders-${type}-manual-\\d+$`));
      expect(status.state).to.equal('COMPLETED');
      expect(recordedJob(rig)[`${type}TriggerNonce`]).to.equal(7);
      expect(rig.status().lifecycleState).to.equal('STABLE');
      rig.expectUnbroken(1);
    });

    it(`a new ${type} nonce is tracked in status when resources are off`, async () => {
      const rig = await running(IN_STATUS);
      await rig.killAt(isTrigger, () => rig.edit({ job: { [`${type}TriggerNonce`]: 7 } }));
      await rig.until(() => recordedJob(rig)[`${type}TriggerNonce`] === 7, 2000);
      await rig.clock.advance(130_000);
      const info = rig.status().jobStatus[`${type}Info`];
      expect(info.lastSavepoint ?? info.lastCheckpoint).to.include({ triggerNonce: 7, triggerType: 'MANUAL' });
      expect(info).not.to.have.property('triggerId');
      expect(rig.api.requests.filter(isTrigger)).to.have.length(1);
      expect(rig.snapshots()).to.deep.equal([]);
    });
  }

  it('are tracked in status when the CRD is missing', async () => {
    const others = crds().filter(({ metadata }) => metadata.name !== snapshotCrd.metadata.name);
    const rig = await SnapshotRig.running({ job: { upgradeMode: 'savepoint' } }, { crds: others });
    rig.edit({ job: { savepointTriggerNonce: 1 } });
    await rig.until(() => historyOf(rig).length === 1);
    rig.restart();
    await rig.until(() => historyOf(rig).length === 2);
    expect(historyOf(rig)).to.deep.equal(rig.savepoints());
    expect(infoOf(rig).lastSavepoint.triggerType).to.equal('UPGRADE');
  });

  const causes = {
    manual: (rig) => rig.edit({ job: { savepointTriggerNonce: 1 } }),
    periodic: (rig) => rig.edit({ flinkConfiguration: optionsOf({ 'periodic.savepoint.interval': '2 min' }) }),
    upgrade: (rig) => rig.restart(),
  };
  for (const [trigger, cause] of Object.entries(causes)) {
    for (const hang of ['before', 'after']) {
      it(`a kill ${hang} the creation of a ${trigger} one leaves exactly one`, async () => {
        const rig = await running({}, { job: { upgradeMode: 'savepoint' } });
        await rig.killAt(isCreation, () => cause(rig), { hang, downMs: 3000 });
        await rig.clock.advance(90_000);
        expect(rig.savepoints()).to.have.length(1);
        expect(pathsOf(rig)).to.deep.equal(rig.savepoints());
        expect(rig.snapshots()[0].metadata.labels['snapshot.trigger-type']).to.equal(trigger.toUpperCase());
      });
    }
  }

  it('an upgrade takes no longer when its savepoint cannot be recorded', async () => {
    const timeTwoUpgrades = async (fault) => {
      const rig = await running({}, { job: { upgradeMode: 'savepoint' } });
      const lift = rig.api.intercept((request) => (isCreation(request) ? fault : undefined));
      const began = rig.clock.now();
      for (const runs of [2, 3]) {
        rig.restart();
        await rig.readyAfterRuns(runs);
      }
      const tookMs = rig.clock.now() - began;
      lift();
      await rig.until(() => pathsOf(rig)[1]);
      expect(pathsOf(rig)).to.deep.equal(rig.savepoints());
      rig.expectUnbroken(3);
      return tookMs;
    };
    expect(await timeTwoUpgrades({ hang: 'before' })).to.be.at.most((await timeTwoUpgrades(undefined)) + 500);
  });

  it('the savepoint of a deletion is recorded', async () => {
    const rig = await running({ 'job.savepoint-on-deletion': true });
    rig.delete();
    await rig.gone();
    await rig.clock.advance(1000);
    expect(pathsOf(rig)).to.have.length(1).and.deep.equal(rig.savepoints());
  });

  it("carry the labels that the operator selects by, and none of the job's others", async () => {
    const rig = new SnapshotRig();
    await rig.startOperator({ 'label.selector': 'shard in (a)' });
    const { metadata, spec } = manifestOf({ config: optionsOf({ 'periodic.savepoint.interval': '1 min' }) });
    rig.api.create(flinkDeployments, { metadata: { ...metadata, labels: { shard: 'a', app: 'shop' } }, spec });
    await rig.until(() => pathsOf(rig)[0]);
    expect(rig.snapshots()[0].metadata.labels).to.include({ shard: 'a' }).and.not.have.property('app');
  });

  it('an unreadable schedule is reported once', async () => {
    const rig = await running({ 'periodic.savepoint.interval': '0 0 25 * * ?' });
    await rig.clock.advance(180_000);
    expect(rig.events('InvalidSchedule').map(({ count }) => count)).to.deep.equal([1]);
  });

  it('failing periodic ones do not pile up', async () => {
    const rig = await running({ 'periodic.savepoint.interval': '20 s' });
    rig.flink.misbehave({ savepoints: 'fail' });
    await rig.clock.advance(180_000);
    expect(rig.snapshots()).to.have.length(1);
  });

  const forms = {
    resources: [{ 'savepoint.dispose-on-delete': true }, pathsOf],
    status: [IN_STATUS, historyOf],
  };
  for (const [form, [options, listed]] of Object.entries(forms)) {
    it(`periodic ones in ${form} are taken on time, and cleaned up by count and by age`, async () => {
      const rig = await running({
        ...options,
        'periodic.savepoint.interval': '0/30 * * * * ?',
        'savepoint.history.max.count': 3,
      });
      await rig.until(() => rig.api.requests.filter(isTrigger).length === 6);
      await rig.clock.advance(5000);
      expect(listed(rig)).to.have.length(3).and.deep.equal(rig.savepoints());
      for (const path of listed(rig)) expect(rig.flink.storage.get(path).at % 30_000).to.be.below(1000);

      const newest = listed(rig).at(-1);
      rig.edit({
        flinkConfiguration: optionsOf({ 'periodic.savepoint.interval': 0, 'savepoint.history.max.age': '1 min' }),
      });
      await rig.clock.advance(180_000);
      expect(listed(rig)).to.deep.equal([newest]).and.deep.equal(rig.savepoints());
    });

    it(`clean-up in ${form} spares the savepoint that the job runs from`, async () => {
      const limits = { ...options, 'periodic.savepoint.interval': '30 s', 'savepoint.history.max.count': 1 };
      const rig = await running(limits, { ha: false, job: { upgradeMode: 'savepoint' } });
      rig.restart();
      await rig.readyAfterRuns(2);
      await rig.clock.advance(130_000);
      expect(rig.savepoints()).to.have.length(2).and.include(rig.status().jobStatus.upgradeSavepointPath);
      expect(listed(rig)).to.have.members(rig.savepoints());
    });
  }

  for (const [form, [options]] of Object.entries(forms)) {
    it(`periodic checkpoints in ${form} are taken on time, until the interval is 0`, async () => {
      const every = (interval) => optionsOf({ ...options, 'periodic.checkpoint.interval': interval });
      const rig = await SnapshotRig.running({
        config: { ...every('30 s'), 'execution.checkpointing.interval': '1 h' },
      });
      await rig.clock.advance(95_000);
      rig.edit({ flinkConfiguration: every(0) });
      await rig.clock.advance(95_000);
      expect(rig.flinkCalls(/^POST .*checkpoints$/)).to.have.length(3);
      expect(rig.flink.storage.list().at(-1)).to.include({ id: 3, isSavepoint: false });
      const recorded =
        form === 'status'
          ? [rig.status().jobStatus.checkpointInfo.lastCheckpoint.triggerType]
          : rig.snapshots().map(({ metadata }) => metadata.labels['snapshot.trigger-type']);
      expect([...new Set(recorded)]).to.deep.equal(['PERIODIC']);
      rig.expectUnbroken(1);
    });
  }

  it('clean-up leaves manual ones, and by default every file', async () => {
    const rig = await running({ 'periodic.savepoint.interval': '30 s', 'savepoint.history.max.count': 1 });
    await rig.take();
    await rig.until(() => rig.savepoints().length === 4);
    await rig.clock.advance(5000);
    expect(pathsOf(rig)).to.have.members([rig.savepoints()[0], rig.savepoints()[3]]);
  });

  it('an entry of the history stays until its files are gone', async () => {
    const rig = await running({
      ...IN_STATUS,
      'periodic.savepoint.interval': '30 s',
      'savepoint.history.max.count': 1,
    });
    const mend = rig.flink.misbehave({ disposal: 'fail' });
    await rig.until(() => historyOf(rig).length === 3);
    expect(rig.events('CleanupFailed')).not.to.deep.equal([]);
    mend();
    await rig.until(() => historyOf(rig).length === 1);
    expect(rig.savepoints()).to.deep.equal(historyOf(rig));
  });

  it('a failing nonce in status is retried for its grace period, and then used up', async () => {
    const rig = await running(IN_STATUS);
    rig.flink.misbehave({ savepoints: 'fail' });
    const began = rig.clock.now();
    rig.edit({ job: { savepointTriggerNonce: 1 } });
    await rig.until(() => recordedJob(rig).savepointTriggerNonce === 1);
    expect(rig.clock.now() - began).to.be.within(60_000, 72_000);
    expect(rig.api.requests.filter(isTrigger)).to.have.length(7);
  });
});

describe('a savepoint that is pending in status', () => {
  async function pending(options = {}) {
    const config = { ...optionsOf({ ...IN_STATUS, ...options }), 'execution.checkpointing.timeout': '2 min' };
    const rig = await SnapshotRig.running({ config });
    rig.api.intercept(({ proxyPath }) => (/\/savepoints\/./.test(proxyPath ?? '') ? { drop: 'before' } : undefined));
    rig.edit({ job: { savepointTriggerNonce: 1 } });
    await rig.until(() => infoOf(rig).triggerId);
    return rig;
  }

  it('holds an upgrade back, for a bounded time', async () => {
    const rig = await pending();
    rig.restart();
    await rig.clock.advance(170_000);
    expect(rig.holds('Reconciling').reason).to.equal('WaitingForSavepoint');
    await rig.readyAfterRuns(2);
    expect(rig.events('SavepointError')).to.have.length(1);
  });

  it('holds none back that is to ignore it', async () => {
    const rig = await pending({ 'job.upgrade.ignore-pending-savepoint': true });
    rig.restart();
    await rig.until(() => rig.runs().length === 2, 60_000);
  });

  it('never holds a deletion back', async () => {
    const rig = await pending();
    rig.delete();
    await rig.until(() => !rig.get(), 30_000);
  });
});
