import { expect } from 'chai';
import { Rig } from '../support/rig.js';

const NAMES = Array.from({ length: 20 }, (_, index) => `job-${index}`);

describe('a running fleet, after a restart of the operator', () => {
  let rig;
  const asked = () => rig.api.requests.filter(({ client, proxyPath }) => client === 'operator' && !proxyPath);
  const checks = () => rig.flinkCalls(/overview/).length;

  /** The operator starts anew, and its list of all pods meets this fault. */
  async function restart(fault) {
    await rig.clock.settle(rig.operator.stop());
    rig.api.requests.length = 0;
    const lift = rig.api.intercept(({ verb, path }) =>
      verb === 'list' && path === '/api/v1/pods' ? fault : undefined,
    );
    await rig.startOperator();
    return lift;
  }

  before(async () => {
    rig = await Rig.start();
    for (const name of NAMES) rig.create({ name, ha: false, job: { upgradeMode: 'stateless' } });
    await rig.until(() => NAMES.every((name) => rig.status(name)?.lifecycleState === 'STABLE'));
  });

  it('is checked from the cache, even when pods are slow to list', async () => {
    const lift = await restart({ delayMs: 3000 });
    await rig.clock.advance(4000);
    lift();
    expect(new Set(rig.flinkCalls(/overview/).map(({ path }) => path))).to.have.length(NAMES.length);
    expect(asked().filter(({ path }) => path.includes('/namespaces/'))).to.have.length(0);
  });

  it('is not checked all at once again', async () => {
    const perStep = [];
    for (let step = 0; step < 12; step++) {
      const before = checks();
      await rig.clock.advance(5000);
      perStep.push(checks() - before);
    }
    expect(Math.max(...perStep)).to.be.below(NAMES.length * 0.75);
    expect(checks()).to.be.at.least(2 * NAMES.length);
  });

  it('is still checked when pods cannot be listed at all', async () => {
    await restart({ status: 403 });
    await rig.clock.advance(125_000);
    expect(checks()).to.be.at.least(NAMES.length);
  });
});
