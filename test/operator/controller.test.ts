import { expect } from 'chai';
import { crds } from '../../src/api/crds.js';
import { readOptions } from '../../src/api/options.js';
import { flinkDeployments } from '../../src/flink/kinds.js';
import { DeletionTimeoutError } from '../../src/index.js';
import { customResourceDefinitions } from '../../src/kube/kinds.js';
import { WatchCache } from '../../src/kube/watch-cache.js';
import { Controller } from '../../src/operator/controller.js';
import { OutdatedError } from '../../src/reconciler/reconciler.js';
import { Rig } from '../support/rig.js';

const KEY = 'default/orders';

/** A controller over one resource. `passes` are the seconds at which its reconciler was called. */
async function controlling(outcome) {
  const rig = new Rig();
  const { clock, logger } = rig;
  const [kube, began, passes] = [rig.cluster.client(), clock.now(), []];
  const reconciler = {
    kind: flinkDeployments,
    reconcile: async () => outcome(passes.push((clock.now() - began) / 1000)),
    recordFailure: async (_, error) => error.message,
    forget: () => undefined,
  };
  const options = readOptions({
    'kubernetes.operator.retry.interval.multiplier': '2',
    'kubernetes.operator.retry.max.interval': '30 s',
  });
  const cache = new WatchCache({ kube, logger, kind: flinkDeployments });
  const controller = new Controller({ reconciler, cache, kube, logger, options: () => options });
  rig.create();
  cache.watch(undefined);
  await clock.advance(1000);
  return { rig, clock, passes, controller };
}
const failing = (error) => () => Promise.reject(error);

describe('the controller loop', () => {
  it('retries with a back-off that grows to its cap, logging each failure once', async () => {
    const { rig, clock, passes } = await controlling(failing(new Error('boom')));
    await clock.advance(100_000);
    expect(passes).to.deep.equal([0, 5, 15, 35, 65, 95]);
    expect(rig.logger.lines).to.have.length(6);
    expect(rig.logger.lines[0]).to.include({ level: 'error', message: 'Reconcile failed: boom', resource: KEY });
  });

  it('starts the back-off afresh after a success', async () => {
    const { clock, passes } = await controlling((pass) =>
      pass === 3 ? { requeueAfterMs: 1000 } : Promise.reject(new Error('boom')),
    );
    await clock.advance(25_000);
    expect(passes).to.deep.equal([0, 5, 15, 16, 21]);
  });

  for (const [what, error, event, woken] of [
    ['an edit', new Error('boom'), ({ rig }) => rig.restart(), true],
    ['a change of status', new Error('boom'), ({ rig }) => rig.editStatus({ error: 'x' }), false],
    ['a removal', new Error('boom'), ({ controller }) => controller.wake(KEY, true), false],
    ['the removal it waited for', new DeletionTimeoutError('x', []), (it) => it.controller.wake(KEY, true), true],
    ['a change to what lingers', new DeletionTimeoutError('x', []), (it) => it.controller.wake(KEY), false],
  ]) {
    it(`${woken ? 'cuts' : 'does not cut'} a back-off short for ${what}`, async () => {
      const running = await controlling(failing(error));
      event(running);
      await running.clock.advance(1000);
      expect(running.passes).to.deep.equal(woken ? [0, 1] : [0]);
    });
  }

  it('repeats a pass that read an outdated resource, without calling it a failure', async () => {
    const { rig, clock, passes } = await controlling((pass) => (pass > 1 ? {} : Promise.reject(new OutdatedError())));
    await clock.advance(3000);
    expect([passes.length, rig.logger.lines]).to.deep.equal([2, []]);
  });

  it('forgets a resource that has gone', async () => {
    const { rig, clock, passes } = await controlling(failing(new Error('boom')));
    rig.delete();
    await clock.advance(60_000);
    expect(passes).to.deep.equal([0]);
  });
});

describe('a running operator', () => {
  for (const [when, arrange] of [
    ['at rest', () => undefined],
    ['waiting for a deletion', (rig) => (rig.cluster.kubelet.linger(), rig.restart())],
    ['waiting for the API server', (rig) => (rig.api.intercept(() => ({ hang: 'before' })), rig.restart())],
    ['checking an image', (rig) => ((rig.cluster.timings.podStartMs = 60_000), rig.edit({ image: 'orders:2' }))],
  ]) {
    it(`stops at once and in silence when ${when}, leaving no timer, watch or request`, async () => {
      const rig = await Rig.start();
      await rig.deploy();
      arrange(rig);
      await rig.clock.advance(2000);
      await rig.clock.settle(rig.operator.stop(), 0);
      expect([rig.api.watches, rig.logged('error'), rig.logged('warn')]).to.deep.equal([[], [], []]);
      await rig.cluster.close();
      expect(rig.clock.pending).to.equal(0);
    });
  }

  it('starts before its CRD is installed', async () => {
    const rig = await Rig.start({ crds: [] });
    await rig.clock.advance(30_000);
    rig.api.create(customResourceDefinitions, crds()[0]);
    await rig.deploy();
    expect(rig.logged('error')).to.deep.equal([]);
  });

  it('manages only what its label selector matches, and lets go of a job without stopping it', async () => {
    const rig = await Rig.start({ settings: { 'label.selector': 'operator=ours' } });
    const label = (operator) =>
      rig.api.edit(flinkDeployments, { name: 'orders' }, { metadata: { labels: { operator } } });
    rig.create();
    await rig.clock.advance(2000);
    expect(rig.writes()).to.deep.equal([]);
    label('ours');
    await rig.ready();
    label('theirs');
    rig.restart();
    await rig.clock.advance(70_000);
    rig.expectUnbroken(1);
  });

  for (const field of ['lastReconciledSpec', 'lastStableSpec']) {
    it(`outlives a resource whose ${field} cannot be read, and can delete it`, async () => {
      const rig = await Rig.start();
      await rig.deploy();
      rig.editStatus({ reconciliationStatus: { [field]: '{"spec":' } });
      rig.restart();
      await rig.until(() => rig.holds('Stalled') ?? rig.holds('Ready'), 10_000);
      rig.create({ name: 'other' });
      await rig.ready('other');
      rig.expectUnbroken(rig.holds('Ready') ? 2 : 1);
      rig.delete();
      await rig.gone();
      expect(rig.flink.processing('orders')).to.equal(undefined);
    });
  }
});
