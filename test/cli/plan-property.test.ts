import { expect } from 'chai';
import fc from 'fast-check';
import { flinkDeployments, flinkSessionJobs } from '../../src/flink/kinds.js';
import { manifestOf, optionsOf, Rig } from '../support/rig.js';
import { SessionRig } from '../support/session.js';
import { forecasts, resourceOf } from './support/commands.js';

const SEED = Number(process.env.PLAN_SEED ?? 4);
const RUNS = Number(process.env.PLAN_RUNS ?? 40);
/** What the generated pairs have to cover. */
const EVERY_WAY = ['savepoint', 'cancel', 'kept from path', 'discarded from empty', 'discarded from path'];
const mostly = (usual, ...others) => fc.constantFrom(usual, usual, usual, ...others);

const jobTraits = {
  upgradeMode: fc.constantFrom('stateless', 'savepoint', 'last-state', undefined),
  state: mostly('running', 'suspended'),
  parallelism: fc.constantFrom(1, 2),
  restartNonce: fc.constantFrom(1, 2),
  redeploys: mostly(false, true),
  cancels: mostly(false, true),
  interval: fc.constantFrom('5 s', '5000 ms', '4 s'),
};
const clusterTraits = {
  ...jobTraits,
  ha: mostly(true, false),
  flinkVersion: mostly('v1_20', 'v1_19'),
  serviceAccount: mostly('flink', 'nobody'),
};

/** The second spec differs from the first in a few traits, as edits do, and often in one that calls for action. */
const pairsOf = (traits) =>
  fc
    .tuple(
      fc.record(traits),
      fc.record(traits),
      fc.shuffledSubarray(Object.keys(traits), { maxLength: 3 }),
      fc.constantFrom({}, { restartNonce: 3 }, { restartNonce: 3 }, { parallelism: 3 }),
    )
    .map(([from, other, keys, edit]) => {
      const first = { ...from, redeploys: false, ...(traits.serviceAccount && { serviceAccount: 'flink' }) };
      return [first, { ...first, ...Object.fromEntries(keys.map((key) => [key, other[key]])), ...edit }];
    });

function specOf({ upgradeMode, state, parallelism, redeploys, cancels, interval, strategy, ...fields }, path, mode?) {
  const redeploy = redeploys && { savepointRedeployNonce: 1, initialSavepointPath: path };
  const job = { upgradeMode, state, parallelism, ...redeploy };
  const config = {
    'execution.checkpointing.interval': interval,
    ...optionsOf({ 'job.upgrade.last-state.job-cancel.enabled': cancels }),
    ...(strategy && optionsOf({ 'job.upgrade.strategy': strategy })),
    ...(mode === 'standalone' && { 'scheduler-mode': 'reactive' }),
  };
  const spec = mode
    ? manifestOf({ ...fields, mode, job, config }).spec
    : { ...fields, deploymentName: 'shared', flinkConfiguration: config, job: { ...job, entryClass: 'Count' } };
  return JSON.parse(JSON.stringify(spec));
}

/** Applies the spec, and tells what happened from the simulated Flink's journal and the calls made to it. */
async function outcomeOf(rig, kind, spec) {
  // By its id, since a warm upgrade also stops and cancels a job of its own.
  const { jobId } = rig.status().jobStatus;
  const stops = () => rig.flinkCalls(new RegExp(`^POST /jobs/${jobId}/stop$`)).length;
  const cancels = () => rig.flinkCalls(new RegExp(`^PATCH /jobs/${jobId}`)).length;
  const taskManagers = () => rig.pods('taskmanager').length;
  const before = {
    run: rig.flink.processing('orders'),
    last: rig.runs().at(-1),
    taskManagers: taskManagers(),
    stops: stops(),
    cancels: cancels(),
  };
  await rig.clock.settle(rig.cluster.client('test').replace(kind, { ...rig.get(), spec }));
  await atRest(rig);

  const run = rig.flink.processing('orders');
  const started = run && run !== before.run && run;
  const scaled = taskManagers() !== before.taskManagers && run === before.run && run;
  const moved = started ? (before.run ? 'restart' : 'start') : before.run && !run ? 'suspend' : undefined;
  return {
    action: rig.holds('Stalled') ? 'refuse' : (moved ?? (scaled ? 'scale' : 'nothing')),
    tookSavepoint: stops() > before.stops,
    cancelled: cancels() > before.cancels,
    started,
    warm: !!started && /^orders-\w+-[ab]$/.test(started.clusterId),
    lostState: !!started && started.startCount < (before.last?.committedCount ?? 0),
  };
}

async function atRest(rig) {
  const isSettled = () => {
    const { metadata, status } = rig.get();
    const now = status?.conditions?.find(({ type }) => type === 'Reconciling');
    return now?.observedGeneration === metadata.generation && now.status === 'False';
  };
  await rig.until(isSettled);
  await rig.clock.advance(6000);
}

async function expectForeseen(rig, kind, [from, to], mode?) {
  const path = rig.putSavepoint(1);
  const metadata = { namespace: 'default', name: 'orders' };
  rig.api.create(kind, { metadata, spec: specOf({ ...from, state: 'running' }, path, mode) });
  await atRest(rig);
  if (from.state === 'suspended') await outcomeOf(rig, kind, specOf(from, path, mode));
  const hadState = from.state === 'running' || from.upgradeMode !== 'stateless';

  const spec = specOf(to, path, mode);
  const [forecast] = await forecasts(rig, resourceOf(kind.kind, { metadata, spec }));
  const outcome = await outcomeOf(rig, kind, spec);
  const { action, stop, restore, state, warm = false } = forecast;
  const told = JSON.stringify({ forecast, outcome, conditions: rig.status().conditions });

  // With no running job to protect, the operator does not check a spec first, and the new cluster fails to start.
  if (to.serviceAccount === 'nobody' && action === 'start') return [];
  expect(action, told).to.equal(outcome.action);
  expect(warm, told).to.equal(outcome.warm);
  expect(stop === 'savepoint', told).to.equal(outcome.tookSavepoint);
  if (stop === 'cancel' || state !== 'discarded') expect(stop === 'cancel', told).to.equal(outcome.cancelled);
  if (outcome.started) {
    const { restoredFrom, restoredFromHa } = outcome.started;
    // The job goes on making checkpoints between the plan and the edit.
    const place = (text) => text?.replace(/chk-\d+$|savepoint-\w{6}-.*|<new savepoint>/, '');
    expect([restore.from === 'ha', place(restore.path)], told).to.deep.equal([restoredFromHa, place(restoredFrom)]);
    if (hadState) expect(state === 'discarded', told).to.equal(outcome.lostState);
  }
  return [action, stop, `${warm ? 'warm' : 'cold'} ${stop}`, `${state} from ${restore?.from}`];
}

describe('plan, against what the operator then does', function () {
  this.timeout(RUNS * 5000);

  it('is right for pairs of FlinkDeployments', async () => {
    const seen = [];
    const property = fc.asyncProperty(
      pairsOf(clusterTraits),
      fc.constantFrom('native', 'standalone'),
      async (pair, mode) => {
        seen.push(...(await expectForeseen(await Rig.start(), flinkDeployments, pair, mode)));
      },
    );
    await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: true, unbiased: true });
    expect(seen).to.include.members(['nothing', 'scale', 'restart', 'suspend', 'start', 'refuse']);
    expect(seen).to.include.members([...EVERY_WAY, 'teardown', 'kept from ha']);
  });

  it('is right for pairs with the warm strategy', async () => {
    const seen = [];
    const traits = { ...clusterTraits, strategy: mostly('warm', 'cold') };
    const property = fc.asyncProperty(pairsOf(traits), mostly('native', 'standalone'), async (pair, mode) => {
      seen.push(...(await expectForeseen(await Rig.start(), flinkDeployments, pair, mode)));
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS / 2, endOnFailure: true, unbiased: true });
    expect(seen).to.include.members(['warm savepoint', 'warm cancel', 'cold teardown']);
  });

  it('is right for pairs of FlinkSessionJobs', async () => {
    const seen = [];
    const property = fc.asyncProperty(pairsOf(jobTraits), async (pair) => {
      seen.push(...(await expectForeseen(await SessionRig.with(), flinkSessionJobs, pair)));
    });
    await fc.assert(property, { seed: SEED, numRuns: RUNS / 2, endOnFailure: true, unbiased: true });
    expect(seen).to.include.members(['nothing', 'restart', ...EVERY_WAY]);
  });
});
