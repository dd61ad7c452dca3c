import { expect } from 'chai';
import { flinkDeployments, flinkSessionJobs } from '../../../../src/flink/kinds.js';
import { StorageError } from '../../../../src/flink/storage/storage.js';
import { events, serviceAccounts } from '../../../../src/kube/kinds.js';
import { startOperator } from '../../../../src/operator/operator.js';
import { Journal, MockCluster, StateStore, storageView, VirtualClock } from '../../../../src/testing/index.js';
import { manifestOf, recordingLogger } from '../../../support/rig.js';

const ref = { namespace: 'default', name: 'orders' };
const ENABLED = 'kubernetes.operator.job.failover.enabled';
const LABEL = 'cluster.karmada.io/failover-jobid';
/** Two checkpoint intervals and a minute. */
const WINDOW_MS = 70_000;

/** Three members that share a store and a journal. The test moves copies as Karmada would. */
class Fleet {
  clock = new VirtualClock();
  store = new StateStore();
  journal = new Journal();
  members = [1, 2, 3].map(
    (seed) => new MockCluster({ clock: this.clock, storage: this.store, journal: this.journal, seed }),
  );
  operators = [];
  storage = storageView(this.store);
  allowed = 's3://lake';
  generation = 1;

  constructor(public template = {}) {
    for (const { api } of this.members) api.create(serviceAccounts, { metadata: { ...ref, name: 'flink' } });
  }

  async startOperator(member) {
    await this.operators[member]?.stop();
    this.operators[member] = await startOperator({
      transport: this.members[member].transport('operator'),
      clock: this.clock,
      logger: recordingLogger(),
      storage: (...args) => this.storage(...args),
      config: { 'kubernetes.operator.storage.allowed-locations': this.allowed },
    });
  }

  get annotations() {
    return {
      'resourcetemplate.karmada.io/uid': 'uid-1',
      'resourcetemplate.karmada.io/generation': `${this.generation}`,
    };
  }

  async place(member, metadata = {}) {
    if (!this.operators[member]) await this.startOperator(member);
    const { spec } = manifestOf(this.template);
    this.members[member].api.create(flinkDeployments, {
      metadata: { ...ref, annotations: this.annotations, ...metadata },
      spec,
    });
  }

  /** Changes the template, and with it one copy. */
  edit(member, { job = {}, config = {}, ...fields }) {
    const { template } = this;
    this.template = {
      ...template,
      ...fields,
      job: { ...template.job, ...job },
      config: { ...template.config, ...config },
    };
    this.generation++;
    this.patch(member, { metadata: { annotations: this.annotations }, spec: manifestOf(this.template).spec });
  }

  patch = (member, patch) => this.members[member].api.edit(flinkDeployments, ref, patch);
  remove = (member) => this.members[member].api.delete(flinkDeployments, ref);
  get = (member) => this.members[member].api.get(flinkDeployments, ref);

  move(from, to, metadata?) {
    this.remove(from);
    return this.place(to, metadata);
  }

  holds(member, type) {
    const { metadata, status } = this.get(member);
    return status?.conditions?.find(
      (c) => c.type === type && c.status === 'True' && c.observedGeneration === metadata.generation,
    );
  }

  until(member, type) {
    return this.clock
      .until(() => this.holds(member, type), 300_000)
      .catch((cause) => Promise.reject(new Error(JSON.stringify(this.get(member).status?.conditions), { cause })));
  }

  /** Until the job has made a checkpoint. */
  async run(member) {
    await this.until(member, 'Ready');
    await this.clock.advance(6000);
  }

  get runs() {
    return this.journal.runs().filter(({ intervals }) => intervals.length > 0);
  }

  expectUnbroken(count) {
    expect(this.journal.violations().map(({ message }) => message)).to.deep.equal([]);
    expect(this.runs).to.have.length(count);
    expect(this.runs.at(-1).startCount).to.be.above(0);
  }

  addSavepoint(path = 's3://old/savepoint-1') {
    this.store.put({ id: 1, jobId: 'f'.repeat(32), count: 777, at: 0, isSavepoint: true, path });
    return path;
  }
}

describe('failover with state', () => {
  let fleet: Fleet;
  afterEach(() => Promise.all(fleet.operators.map((operator) => operator.stop())));

  async function running(template = {}, metadata?) {
    fleet = new Fleet(template);
    await fleet.place(0, metadata);
    await fleet.run(0);
  }

  for (const stepMs of [3_600_000, -3_600_000]) {
    it(`waits out the quiet window, and no longer, when the clock steps by ${stepMs} ms`, async () => {
      await running();
      const began = fleet.clock.now();
      await fleet.move(0, 1);
      await fleet.clock.advance(20_000);
      fleet.clock.step(stepMs);
      await fleet.until(1, 'Ready');
      expect(fleet.clock.now() - began).to.be.within(WINDOW_MS, WINDOW_MS + 20_000);
      fleet.expectUnbroken(2);
    });
  }

  it('starts a new job at once', async () => {
    fleet = new Fleet();
    const began = fleet.clock.now();
    await fleet.place(0);
    await fleet.until(0, 'Ready');
    expect(fleet.clock.now() - began).to.be.below(5000);
  });

  for (const [what, template] of [
    ['with HA', {}],
    ['without HA', { ha: false }],
    ['with a fixed job id', { config: { '$internal.pipeline.job-id': 'a'.repeat(32) } }],
    ['that takes a savepoint on deletion', { config: { 'kubernetes.operator.job.savepoint-on-deletion': 'true' } }],
  ]) {
    it(`moves a job ${what} away and back, with no label, and leaves its spec alone`, async () => {
      await running(template);
      for (const [from, to] of [
        [0, 1],
        [1, 0],
      ]) {
        await fleet.move(from, to);
        await fleet.run(to);
        expect(fleet.get(to).spec).to.deep.equal(manifestOf(template).spec);
      }
      fleet.expectUnbroken(3);
    });
  }

  it('survives a second move before the first new checkpoint', async () => {
    await running();
    await fleet.move(0, 1);
    await fleet.until(1, 'Ready');
    await fleet.move(1, 2, { labels: { [LABEL]: fleet.runs[1].jobId } });
    await fleet.run(2);
    fleet.expectUnbroken(3);
    expect(fleet.runs[2].restoredFrom).to.equal(fleet.runs[1].restoredFrom);
  });

  it('uses initialSavepointPath until there is something newer', async () => {
    fleet = new Fleet({ job: { initialSavepointPath: 's3://old/savepoint-1' } });
    const path = fleet.addSavepoint();
    await fleet.place(0);
    await fleet.until(0, 'Ready');
    await fleet.move(0, 1, { labels: { [LABEL]: fleet.runs[0].jobId } });
    await fleet.run(1);
    await fleet.move(1, 2);
    await fleet.run(2);
    fleet.expectUnbroken(3);
    expect(fleet.runs.map(({ restoredFrom }) => restoredFrom === path)).to.deep.equal([true, true, false]);
  });

  it('finds the savepoint of an upgrade that no checkpoint has followed', async () => {
    await running({ job: { upgradeMode: 'savepoint' } });
    fleet.edit(0, { restartNonce: 1 });
    await fleet.until(0, 'Ready');
    await fleet.move(0, 1);
    await fleet.run(1);
    fleet.expectUnbroken(3);
    expect(fleet.runs[2].restoredFrom).to.include('/savepoint-');
  });

  it('keeps to a redeployment that no checkpoint has followed, but does it only once', async () => {
    await running({ ha: false });
    const path = fleet.addSavepoint();
    fleet.edit(0, { job: { initialSavepointPath: path, savepointRedeployNonce: 1 } });
    await fleet.until(0, 'Ready');
    await fleet.move(0, 1);
    await fleet.run(1);
    expect(fleet.runs[2].restoredFrom).to.equal(path);
    await fleet.move(1, 2);
    await fleet.run(2);
    expect(fleet.runs[3].startCount).to.equal(fleet.runs[2].committedCount).and.be.above(777);
  });

  it('does not bring back state that a stateless upgrade gave up', async () => {
    await running();
    fleet.edit(0, { restartNonce: 1, job: { upgradeMode: 'stateless' } });
    await fleet.until(0, 'Ready');
    fleet.edit(0, { job: { upgradeMode: 'last-state' } });
    await fleet.move(0, 1, { labels: { [LABEL]: fleet.runs[1].jobId } });
    await fleet.run(1);
    expect(fleet.runs.map(({ startCount }) => startCount)).to.deep.equal([0, 0, 0]);
  });

  it('warns once, with no edit, of a running job whose id no copy would look for, until a savepoint upgrade', async () => {
    await running({ job: { upgradeMode: 'savepoint' } }, { annotations: {} });
    const warnings = () =>
      fleet.members[0].api
        .list(events)
        .filter(({ reason }) => reason === 'FailoverNeedsLabel')
        .reduce((sum, { count }) => sum + count, 0);
    expect(warnings()).to.equal(0);
    fleet.patch(0, { metadata: { annotations: fleet.annotations } });
    await fleet.clock.advance(2 * WINDOW_MS);
    expect(warnings()).to.equal(1);

    fleet.edit(0, { restartNonce: 1 });
    await fleet.run(0);
    const before = warnings();
    await fleet.startOperator(0);
    await fleet.clock.advance(WINDOW_MS);
    expect(warnings()).to.equal(before);
    await fleet.move(0, 1);
    await fleet.run(1);
    fleet.expectUnbroken(3);
  });

  it('follows the label to a run that another operator began, though the label goes and the job moves again', async () => {
    await running({}, { annotations: {} });
    await fleet.move(0, 1, { labels: { [LABEL]: fleet.runs[0].jobId } });
    await fleet.clock.advance(5000);
    fleet.patch(1, { metadata: { labels: { [LABEL]: null } } });
    await fleet.startOperator(1);
    await fleet.until(1, 'Ready');
    await fleet.move(1, 2, { labels: { [LABEL]: fleet.runs[1].jobId } });
    await fleet.run(2);
    fleet.expectUnbroken(3);
  });

  it('takes newer state from elsewhere over what a deleted CRD left here', async () => {
    await running();
    const { api } = fleet.members[0];
    const crds = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      plural: 'customresourcedefinitions',
    };
    const name = 'flinkdeployments.flink.apache.org';
    const { spec } = api.get(crds, { name });
    api.delete(crds, { name });
    await fleet.place(1);
    await fleet.run(1);
    api.create(crds, { metadata: { name }, spec });
    await fleet.clock.advance(2000);
    await fleet.move(1, 0);
    await fleet.run(0);
    fleet.expectUnbroken(3);
  });

  it('moves a session job', async () => {
    fleet = new Fleet({ name: 'shared', job: null });
    const spec = { deploymentName: 'shared', job: { entryClass: 'Count', parallelism: 1, upgradeMode: 'savepoint' } };
    for (const [member, { api }] of fleet.members.slice(0, 2).entries()) {
      await fleet.place(member, { name: 'shared', annotations: {} });
      const labels = member ? { [LABEL]: fleet.runs[0].jobId } : {};
      api.create(flinkSessionJobs, { metadata: { ...ref, labels, annotations: fleet.annotations }, spec });
      await fleet.clock.until(() => fleet.runs[member]?.committedCount > fleet.runs[member]?.startCount, 2 * WINDOW_MS);
      api.delete(flinkSessionJobs, ref);
    }
    fleet.expectUnbroken(2);
  });

  for (const skewMs of [-3_600_000, 3_600_000]) {
    it(`waits out a predecessor that lingers, as under Gracefully, with the store's clock off by ${skewMs} ms`, async () => {
      await running();
      fleet.storage = storageView(fleet.store, { skewMs });
      await fleet.place(1);
      await fleet.clock.advance(3 * WINDOW_MS);
      const { reason, message } = fleet.holds(1, 'Reconciling');
      expect(reason).to.equal('WaitingForPredecessor');
      expect(message).to.include('70 s').and.include('Gracefully');
      fleet.remove(0);
      await fleet.run(1);
      fleet.expectUnbroken(2);
      const [before, after] = fleet.runs.map(({ intervals }) => intervals[0]);
      expect(after.from - before.to).to.be.within(WINDOW_MS - 5000, WINDOW_MS + 10_000);
    });
  }

  it('runs duplicates that are placed together, and holds a later one until told not to', async () => {
    fleet = new Fleet();
    await Promise.all([fleet.place(0), fleet.place(1)]);
    await fleet.run(0);
    await fleet.place(2);
    await fleet.clock.advance(2 * WINDOW_MS);
    expect(fleet.runs).to.have.length(2);
    fleet.edit(2, { config: { [ENABLED]: 'false' } });
    await fleet.until(2, 'Ready');
    expect(fleet.runs.map(({ startCount }) => startCount)).to.deep.equal([0, 0, 0]);
  });

  it('resumes a job without periodic checkpoints from its savepoint, and cannot tell that it still runs', async () => {
    await running({ job: { upgradeMode: 'savepoint' }, config: { 'execution.checkpointing.interval': '0' } });
    fleet.edit(0, { restartNonce: 1 });
    await fleet.run(0);
    await fleet.place(1);
    await fleet.run(1);
    expect(fleet.runs[2].restoredFrom).to.equal(fleet.runs[1].restoredFrom).and.include('/savepoint-');
    expect(fleet.journal.violations().map(({ kind }) => kind)).to.deep.equal(['two-copies']);
  });

  it('stays down while the store fails, and then resumes', async () => {
    await running();
    fleet.storage = () => Promise.reject(new StorageError('S3 answered 503 SlowDown'));
    await fleet.move(0, 1);
    await fleet.clock.advance(2 * WINDOW_MS);
    expect(fleet.holds(1, 'Stalled').message).to.include('503 SlowDown');
    fleet.storage = storageView(fleet.store);
    await fleet.run(1);
    fleet.expectUnbroken(2);
  });

  it('stays down when it may not search, even with a path, and starts as its status advises', async () => {
    fleet = new Fleet({ job: { initialSavepointPath: 's3://old/savepoint-1' } });
    fleet.addSavepoint();
    fleet.allowed = 's3://lake/cp';
    await fleet.place(0);
    const { reason, message } = await fleet.until(0, 'Stalled');
    expect(reason).to.equal('EarlierStateUnknown');
    for (const part of ['savepoint directory', 'allowed-locations', ENABLED, 'initialSavepointPath'])
      expect(message).to.include(part);
    fleet.edit(0, { config: { [ENABLED]: 'false' } });
    await fleet.run(0);
    expect(fleet.runs.map(({ startCount }) => startCount)).to.deep.equal([777]);
  });
});
