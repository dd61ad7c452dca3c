import { expect } from 'chai';
import { readGate, readSnapshot, release } from '../../../src/flink/gate/gate.js';
import { FlinkRest } from '../../../src/flink/rest/rest.js';
import { systemClock } from '../../../src/kube/clock.js';

const STANDBY = [503, { errors: ['This JobManager is not the leader'] }];

/** Gives the replies in turn, and the last one from then on. */
function answering(...replies) {
  const send = async () => {
    const [status, body] = replies.length > 1 ? replies.shift() : replies[0];
    return { status, headers: {}, body: [JSON.stringify(body)] };
  };
  return new FlinkRest({ send }, { clock: systemClock, timeoutMs: 1000 });
}
const outcomeOf = (promise) => promise.catch((error) => error);

describe("the gate's client", () => {
  const trace = 'java.lang.reflect.InvocationTargetException\n\tat a\nCaused by: java.lang.Error: ten\n\tat b\n';
  const cases = [
    ['quotes the root exception', [[200, { state: 'failed', error: trace }]], { error: 'java.lang.Error: ten' }],
    ['takes a path that Flink lacks for no gate', [[404, { errors: ['Not found'] }]], { state: 'unsupported' }],
    ['asks past standby JobManagers', [STANDBY, STANDBY, [200, { state: 'released' }]], { state: 'released' }],
    ['takes a cluster without a leader for one that starts', [STANDBY], { state: 'starting' }],
  ];
  for (const [behaviour, replies, expected] of cases) {
    it(behaviour, async () => expect(await readGate(answering(...replies))).to.include(expected));
  }

  it("draws no conclusion from a proxy's 404", async () => {
    expect(await outcomeOf(readGate(answering([404, 'no such Service'])))).to.be.an('error');
  });

  it('releases past a standby, and does not insist against a refusal', async () => {
    const rest = answering(STANDBY, [409, { errors: ['No job of that id can be released'] }], [200, {}]);
    expect(await outcomeOf(release(rest, { jobId: 'a'.repeat(32) }))).to.include({ status: 409 });
  });

  it('cuts the names in a snapshot to a length that fits a status', async () => {
    const operator = { id: 'a'.repeat(32), name: 'x'.repeat(5000), maxParallelism: 128, hasState: true, bytes: 1 };
    const [{ name }] = await readSnapshot(answering([200, { operators: [operator] }]), 's3://lake/sp');
    expect(name).to.have.length(200);
  });
});
