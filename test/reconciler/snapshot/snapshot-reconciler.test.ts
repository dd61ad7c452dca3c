import { expect } from 'chai';
import { finalizerOf, flinkStateSnapshots } from '../../../src/flink/kinds.js';
import { validateSnapshot } from '../../../src/index.js';
import { isTrigger, SnapshotRig } from '../../support/snapshot.js';

const jobReference = { kind: 'FlinkDeployment', name: 'orders' };

describe('validateSnapshot', () => {
  const cases = [
    ['a savepoint', { jobReference, savepoint: {} }, []],
    ['a checkpoint, as Java writes it', { jobReference, checkpoint: {}, savepoint: null }, []],
    ['a record with no job', { savepoint: { alreadyExists: true, path: 's3://a/b' } }, []],
    ['no spec', undefined, ['spec']],
    ['neither type', { jobReference }, ['spec']],
    ['both types', { jobReference, savepoint: {}, checkpoint: {} }, ['spec']],
    ['no job', { savepoint: {} }, ['spec.jobReference']],
    [
      'half a reference',
      { jobReference: { name: '..' }, savepoint: {} },
      ['spec.jobReference.kind', 'spec.jobReference.name'],
    ],
    ['a record with no path', { savepoint: { alreadyExists: true } }, ['spec.savepoint.path']],
    [
      'a format that Flink lacks',
      { jobReference, savepoint: { formatType: 'UNKNOWN' } },
      ['spec.savepoint.formatType'],
    ],
  ];
  for (const [what, spec, fields] of cases) {
    it(`${fields.length ? 'refuses' : 'accepts'} ${what}`, () =>
      expect(validateSnapshot(spec).problems.map(({ field }) => field)).to.deep.equal(fields));
  }
});

describe('a FlinkStateSnapshot', () => {
  it('shows the path of its savepoint within a second, and is then left alone', async () => {
    const rig = await SnapshotRig.running();
    rig.ask({ savepoint: { path: 's3://lake/backups', formatType: 'NATIVE' } });
    const { path } = await rig.reaches('COMPLETED', 'snap', 1000);
    expect(rig.savepoints()).to.deep.equal([path]);
    expect(path).to.match(/^s3:\/\/lake\/backups\/savepoint-/);
    expect(rig.flinkCalls(/^POST .*savepoints$/).map(({ body }) => body.formatType)).to.deep.equal(['NATIVE']);
    await rig.clock.advance(1000);
    expect(rig.snapshot().metadata.labels).to.deep.equal({
      'snapshot.type': 'SAVEPOINT',
      'snapshot.trigger-type': 'MANUAL',
      'snapshot.state': 'COMPLETED',
      'job-reference.kind': 'FlinkDeployment',
      'job-reference.name': 'orders',
    });
    const writes = rig.writes().length;
    await rig.clock.advance(180_000);
    expect(rig.writes()).to.have.length(writes);
    rig.expectUnbroken(1);
  });

  it('takes a checkpoint, whose files it never deletes', async () => {
    const rig = await SnapshotRig.running({ config: { 'execution.checkpointing.interval': '1 h' } });
    const path = await rig.take({ checkpoint: {} });
    expect(path).to.match(/\/chk-\d+$/);
    rig.discard();
    await rig.discarded('snap', 1000);
    expect(rig.flink.storage.get(path)).to.include({ isSavepoint: false });
  });

  it('takes and disposes of the savepoint of a session job', async () => {
    const rig = await SnapshotRig.running({ name: 'shared', job: null });
    rig.submit('orders');
    await rig.ready();
    const path = await rig.take({ kind: 'FlinkSessionJob' });
    expect(rig.flink.storage.get(path).jobId).to.equal(rig.status().jobStatus.jobId);
    rig.discard();
    await rig.discarded();
    expect(rig.savepoints()).to.deep.equal([]);
  });

  it('is abandoned when its job is missing, suspended or no job at all', async () => {
    const rig = await SnapshotRig.running({ name: 'shared', job: null });
    rig.create({ job: { state: 'suspended' } });
    await rig.suspended();
    const causes = { nobody: /does not exist/, orders: /is not running/, shared: /is a session cluster/ };
    for (const [job, cause] of Object.entries(causes)) {
      rig.ask({ name: job, job });
      expect((await rig.reaches('ABANDONED', job)).error).to.match(cause);
    }
    await rig.until(() => rig.events('SnapshotAbandoned').length === 3);
  });

  it('says what is wrong with its spec, and goes on once that is mended', async () => {
    const rig = await SnapshotRig.running();
    rig.ask({ savepoint: {}, checkpoint: {} });
    expect((await rig.reaches('TRIGGER_PENDING')).error).to.include('exactly one');
    rig.api.edit(flinkStateSnapshots, { name: 'snap' }, { spec: { checkpoint: null } });
    expect(await rig.reaches('COMPLETED')).not.to.have.property('error');
  });

  it('is retried with a growing wait, up to its backoffLimit', async () => {
    const rig = await SnapshotRig.running();
    rig.flink.misbehave({ savepoints: 'fail' });
    const began = rig.clock.now();
    rig.ask({ backoffLimit: 2 });
    expect(await rig.reaches('FAILED')).to.include({ failures: 3 });
    expect(rig.clock.now() - began).to.be.within(30_000, 33_000);
    expect(new Set(rig.flinkCalls(/^POST .*savepoints$/).map(({ body }) => body.triggerId)).size).to.equal(3);
  });

  it('is retried without limit by default', async () => {
    const rig = await SnapshotRig.running();
    const mend = rig.flink.misbehave({ savepoints: 'fail' });
    rig.ask();
    await rig.until(() => rig.snapshot().status?.failures === 2);
    mend();
    expect(await rig.reaches('COMPLETED')).not.to.have.property('error');
  });

  const once = (fault) => (rig) => {
    const lift = rig.api.intercept((request) => (isTrigger(request) ? (lift(), fault) : undefined));
    rig.ask();
  };
  const mishaps = {
    'a lost request': once({ drop: 'before' }),
    'a lost reply': once({ drop: 'after' }),
    'an error for a request that Flink acted on': once({
      status: 500,
      afterEffect: true,
      body: { errors: ['Timeout'] },
    }),
    'a kill before the request': (rig) => rig.killAt(isTrigger, () => rig.ask(), { hang: 'before' }),
    'a kill after the request': (rig) => rig.killAt(isTrigger, () => rig.ask()),
    'an outage that outlasts the result': (rig) => rig.killAt(isTrigger, () => rig.ask(), { downMs: 400_000 }),
    'an outage before the request': (rig) =>
      rig.killAt(isTrigger, () => rig.ask(), { downMs: 400_000, hang: 'before' }),
  };
  for (const [mishap, suffer] of Object.entries(mishaps)) {
    it(`takes one savepoint despite ${mishap}`, async () => {
      const rig = await SnapshotRig.running();
      await suffer(rig);
      const { path } = await rig.reaches('COMPLETED');
      await rig.clock.advance(5000);
      expect(rig.savepoints()).to.deep.equal([path]);
    });
  }

  for (const [what, fault] of Object.entries({
    'is never found': { status: 404, body: { errors: ['There is no savepoint operation'] } },
    'cannot be asked for': { drop: 'before' },
  })) {
    it(`gives up in time on a result that ${what}, and can be deleted meanwhile`, async () => {
      const rig = await SnapshotRig.running({ config: { 'execution.checkpointing.timeout': '30 s' } });
      rig.api.intercept(({ proxyPath }) => (/\/savepoints\/./.test(proxyPath ?? '') ? fault : undefined));
      rig.ask({ backoffLimit: 0 });
      rig.ask({ name: 'deleted' });
      await rig.reaches('IN_PROGRESS', 'deleted');
      rig.discard('deleted');
      await rig.discarded('deleted', 110_000);
      expect((await rig.reaches('FAILED', 'snap', 110_000)).error).to.include('in time');
    });
  }

  it("hides its job's secrets in what Flink says", async () => {
    const rig = await SnapshotRig.running({ config: { 's3.secret-key': 'hunter2hunter2' } });
    const refusal = { status: 400, body: { errors: ['Key hunter2hunter2 may not write s3://me:swordfish@lake'] } };
    rig.api.intercept((request) => (isTrigger(request) ? refusal : undefined));
    rig.ask({ backoffLimit: 0 });
    expect((await rig.reaches('FAILED')).error).to.include('may not write');
    await rig.until(() => rig.events('SavepointError').length > 0);
    expect(JSON.stringify([rig.snapshot(), rig.events(), rig.logger.lines])).not.to.match(/hunter2|swordfish/);
  });

  it('that the Apache operator completed is adopted with no write', async () => {
    const rig = await SnapshotRig.running();
    await rig.clock.settle(rig.operator.stop());
    const labels = {
      'snapshot.type': 'SAVEPOINT',
      'snapshot.trigger-type': 'PERIODIC',
      'snapshot.state': 'COMPLETED',
      'job-reference.kind': 'FlinkDeployment',
      'job-reference.name': 'orders',
    };
    rig.ask({ backoffLimit: -1, savepoint: { alreadyExists: false, disposeOnDelete: true, formatType: 'CANONICAL' } });
    const status = { state: 'COMPLETED', failures: 0, path: rig.putSavepoint(7), triggerId: 'a'.repeat(32) };
    rig.api.edit(
      flinkStateSnapshots,
      { name: 'snap' },
      { metadata: { labels, finalizers: [finalizerOf(flinkStateSnapshots)] } },
    );
    rig.api.edit(flinkStateSnapshots, { name: 'snap' }, { status });
    const writes = rig.writes().length;
    await rig.startOperator();
    await rig.clock.advance(70_000);
    expect(rig.writes()).to.have.length(writes);
    rig.discard();
    await rig.discarded();
    expect(rig.savepoints()).to.deep.equal([]);
  });
});
