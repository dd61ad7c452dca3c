import { expect } from 'chai';
import { crds } from '../../../../src/api/crds.js';
import { optionsOf } from '../../../support/rig.js';
import { snapshotCrd, SnapshotRig } from '../../../support/snapshot.js';

const [COUNT, AGE] = ['savepoint.history.max.count', 'savepoint.history.max.age'];
const DISPOSE = 'savepoint.dispose-on-delete';
const HOUR = 3600_000;
const SLOW = { 'reconcile.interval': '1 h' };
const HOURLY = { 'execution.checkpointing.interval': '1 h' };
const IN_STATUS = { 'snapshot.resource.enabled': false };
const WITHOUT_CRD = { crds: crds().filter(({ metadata }) => metadata.name !== snapshotCrd.metadata.name) };

const historyOf = (rig) => rig.status().jobStatus.savepointInfo.savepointHistory.map(({ location }) => location);
const announced = (rig) => rig.events('DisposingSavepoint').map(({ message }) => message);

/** Takes twelve savepoints, an hour apart, and lets two days pass. Gives their paths. */
async function takeTwelve(rig, trigger) {
  const taken = new Set();
  for (let nonce = 1; nonce <= 12; nonce++) {
    if (trigger === 'manual') rig.edit({ job: { savepointTriggerNonce: nonce } });
    else rig.restart();
    await rig.until(() => rig.savepoints().some((path) => !taken.has(path)));
    taken.add(rig.savepoints().at(-1));
    await rig.clock.advance(HOUR);
  }
  await rig.clock.advance(48 * HOUR);
  return [...taken];
}

function expectKept(rig, taken, kept, limit) {
  expect(rig.savepoints()).to.deep.equal(taken.slice(-kept));
  const lost = taken.slice(0, -kept);
  expect(announced(rig)).to.have.length(lost.length);
  for (const path of lost) expect(announced(rig).find((text) => text.includes(path))).to.include(limit);
}

describe("savepoints' files", () => {
  const start = (options, { settings = {}, ...more } = {}) =>
    SnapshotRig.running(
      { config: { ...HOURLY, ...optionsOf(options) }, job: { upgradeMode: 'savepoint' } },
      { settings: { ...SLOW, ...settings }, ...more },
    );

  const inStatus = [
    ['nothing', {}, 12, 1],
    ['only disposal', { [DISPOSE]: true }, 12, 1],
    ['only a count', { [COUNT]: 11 }, 11, 11, COUNT],
    ['the count that is otherwise only listed', { [COUNT]: 10 }, 10, 10, COUNT],
    ['only a long age', { [AGE]: '7 d' }, 12, 12],
    ['only a short age', { [AGE]: '1 d' }, 1, 1, AGE],
    ['a count, and disposal off', { [COUNT]: 2, [DISPOSE]: false }, 12, 2],
    ['a count, and clean-up off', { [COUNT]: 2, 'savepoint.cleanup.enabled': false }, 12, 2],
  ];
  for (const [what, options, kept, listed, limit] of inStatus) {
    it(`in status, ${kept} of 12 stay when ${what} is set`, async () => {
      const rig = await start({ ...IN_STATUS, ...options });
      const taken = await takeTwelve(rig, 'manual');
      expectKept(rig, taken, kept, limit);
      expect(historyOf(rig)).to.deep.equal(taken.slice(-listed));
      expect(rig.events('SavepointKept')).to.have.length(kept - listed);
    });
  }

  const asResources = [
    ['nothing', {}, 12, 1],
    ['only disposal', { [DISPOSE]: true }, 12, 12],
    ['only a count', { [COUNT]: 3 }, 12, 3],
    ['disposal with a count', { [DISPOSE]: true, [COUNT]: 11 }, 11, 11, COUNT],
    ['disposal with a long age', { [DISPOSE]: true, [AGE]: '7 d' }, 12, 12],
  ];
  for (const [what, options, kept, listed, limit] of asResources) {
    it(`as resources, ${kept} of 12 stay when ${what} is set`, async () => {
      const rig = await start(options);
      expectKept(rig, await takeTwelve(rig, 'upgrade'), kept, limit);
      expect(rig.snapshots()).to.have.length(listed);
    });
  }

  it("go without the CRD under the operator's threshold, which the Event names", async () => {
    const rig = await start({ [COUNT]: 11 }, { ...WITHOUT_CRD, settings: { [`${COUNT}.threshold`]: '4' } });
    expectKept(rig, await takeTwelve(rig, 'manual'), 4, `${COUNT}.threshold`);
  });

  for (const [options, kept] of [
    [{}, 12],
    [{ [COUNT]: 3 }, 3],
  ]) {
    it(`of a session job: ${kept} stay when its cluster sets ${options[COUNT] ? 'that limit' : 'no limit'}`, async () => {
      const rig = new SnapshotRig();
      await rig.startOperator(SLOW);
      rig.create({ name: 'shared', job: null, config: { ...HOURLY, ...optionsOf({ ...IN_STATUS, ...options }) } });
      rig.submit('orders');
      await rig.ready();
      expectKept(rig, await takeTwelve(rig, 'manual'), kept, COUNT);
    });
  }

  for (const [options, listed] of [
    [{}, 10],
    [{ [AGE]: '1 d' }, 500],
  ]) {
    it(`stay when an inherited history of unknown age is cut to ${listed} entries`, async () => {
      const rig = await start(options);
      const paths = Array.from({ length: 503 }, (_, index) => rig.putSavepoint(index));
      rig.editStatus({ jobStatus: { savepointInfo: { savepointHistory: paths.map((location) => ({ location })) } } });
      await rig.clock.advance(2 * HOUR);
      expect(historyOf(rig)).to.deep.equal(paths.slice(-listed));
      expect(rig.savepoints()).to.deep.equal(paths);
    });
  }
});
