import { expect } from 'chai';
import { leases } from '../../src/kube/kinds.js';
import { LeaseElection } from '../../src/kube/lease-election.js';
import { MockApiServer, VirtualClock } from '../../src/testing/index.js';
import { Random } from '../../src/testing/random.js';
import { recordingLogger } from '../support/rig.js';

const lease = { namespace: 'default', name: 'operator' };

describe('LeaseElection', () => {
  let clock, api, leaders, mostLeaders, wins;
  beforeEach(() => {
    clock = new VirtualClock();
    api = new MockApiServer({ clock });
    [leaders, mostLeaders, wins] = [new Set(), 0, 0];
  });
  afterEach(() => expect(mostLeaders, 'leaders at once').to.be.at.most(1));

  const campaign = (identity, skewMs = 0) =>
    new LeaseElection({
      ...{ lease, identity, durationMs: 15_000, renewDeadlineMs: 10_000, retryMs: 2000 },
      transport: api.transport(identity),
      clock: {
        now: () => clock.now() + skewMs,
        wall: () => clock.wall() + skewMs,
        after: (ms, action) => clock.after(ms, action),
      },
      logger: recordingLogger(),
      onWin: () => (wins++, (mostLeaders = Math.max(mostLeaders, leaders.add(identity).size))),
      onLoss: () => leaders.delete(identity),
    });
  const spec = () => api.get(leases, lease).spec;
  const afflict = (identity, fault) => api.intercept(({ client }) => (client === identity ? fault : undefined));

  async function timeUntil(predicate) {
    const began = clock.now();
    await clock.until(predicate, 60_000);
    return clock.now() - began;
  }

  async function twoReplicas(skewMs = 0) {
    const first = campaign('a', skewMs);
    await clock.until(() => leaders.has('a'));
    const second = campaign('b');
    await clock.advance(61_000);
    expect([...leaders, wins]).to.deep.equal(['a', 1]);
    return [first, second];
  }

  for (const skewMs of [-3_600_000, 3_600_000]) {
    it(`keeps a leader whose clock is off by ${skewMs} ms, and replaces it when it falls silent`, async () => {
      await twoReplicas(skewMs);
      afflict('a', { hang: 'before' });
      const lostAfter = await timeUntil(() => !leaders.has('a'));
      const gap = await timeUntil(() => leaders.has('b'));
      expect(lostAfter).to.be.at.most(10_000);
      expect(gap).to.be.within(5000, 6100);
    });
  }

  for (const stepMs of [-3_600_000, 3_600_000]) {
    it(`keeps its leader and its timings when the clock steps by ${stepMs} ms`, async () => {
      await twoReplicas();
      clock.step(stepMs);
      await clock.advance(60_000);
      expect([...leaders, wins]).to.deep.equal(['a', 1]);
      // fabric8's elector compares this with its own wall clock.
      expect(Date.parse(spec().renewTime)).to.be.closeTo(clock.wall(), 2000);
      afflict('a', { hang: 'before' });
      clock.step(stepMs);
      expect(await timeUntil(() => leaders.has('b'))).to.be.within(13_000, 16_100);
    });
  }

  it('writes the Lease that other electors expect', async () => {
    const [first] = await twoReplicas();
    expect(spec()).to.include({ holderIdentity: 'a', leaseDurationSeconds: 15, leaseTransitions: 0 });
    expect(spec().acquireTime).to.equal('2030-01-01T00:00:00.000000Z');
    expect(spec().renewTime).to.match(/^2030-01-01T00:01:00\.\d{6}Z$/);
    leaders.delete('a');
    await clock.settle(first.stop());
    expect(spec()).to.include({ holderIdentity: '', leaseDurationSeconds: 1 }).and.include.keys('renewTime');
    expect(await timeUntil(() => leaders.has('b'))).to.be.at.most(600);
    expect(spec()).to.include({ holderIdentity: 'b', leaseDurationSeconds: 15, leaseTransitions: 1 });
  });

  it("leaves the leader's Lease alone when a standby stops", async () => {
    const [, second] = await twoReplicas();
    await clock.settle(second.stop());
    expect(spec().holderIdentity).to.equal('a');
  });

  it('waits as long as the holder asked for', async () => {
    const renewTime = '2020-01-01T00:00:00.000000Z';
    api.create(leases, { metadata: lease, spec: { holderIdentity: 'java', leaseDurationSeconds: 40, renewTime } });
    campaign('a');
    expect(await timeUntil(() => leaders.has('a'))).to.be.within(40_000, 41_000);
  });

  it('takes its own Lease back at once after a restart', async () => {
    api.create(leases, { metadata: lease, spec: { holderIdentity: 'a', leaseDurationSeconds: 15 } });
    campaign('a');
    expect(await timeUntil(() => leaders.has('a'))).to.be.below(100);
  });

  it('rides out a short outage, and campaigns again after a long one', async () => {
    campaign('a');
    for (const [outageMs, expected] of [
      [5000, 1],
      [30_000, 2],
    ]) {
      await clock.advance(5000);
      const mend = afflict('a', { status: 500 });
      await clock.advance(outageMs);
      mend();
      await clock.advance(3000);
      expect([...leaders, wins]).to.deep.equal(['a', expected]);
    }
  });

  it('gives way when someone else holds the Lease', async () => {
    await twoReplicas();
    api.edit(leases, lease, { spec: { holderIdentity: 'java' } });
    expect(await timeUntil(() => !leaders.has('a'))).to.be.at.most(2000);
  });

  it('keeps its leader when the Lease is deleted', async () => {
    await twoReplicas();
    api.delete(leases, lease);
    await clock.advance(60_000);
    expect([...leaders, wins, spec().holderIdentity]).to.deep.equal(['a', 1, 'a']);
  });

  it('never has two leaders while requests are lost, late or unanswered', async () => {
    const random = new Random(5);
    const pick = (items) => items[random.below(items.length)];
    const faults = [{ hang: 'after' }, { drop: 'after' }, { delayMs: 9000 }, { replyDelayMs: 3000 }, { status: 500 }];
    let afflicted;
    api.intercept(({ client }) => (random.next() < (client === afflicted ? 0.8 : 0.1) ? pick(faults) : undefined));
    for (const identity of 'abc') campaign(identity);
    for (let round = 0; round < 40; round++) {
      afflicted = [...leaders][0];
      await clock.advance(30_000);
    }
    expect(wins).to.be.above(10);
  });
});
