import { flinkStateSnapshots } from '../../../src/flink/kinds.js';
import { oneOf, type Dice, type Move } from '../dice.js';
import { acceptsNew, reinstallCrd } from '../resource.js';
import type { Scenario } from '../schedule.js';
import { BY_HAND, SnapshotOracle } from '../snapshot-oracle.js';
import type { World } from '../world.js';

/** Another scenario, in which the first job also has snapshots taken, cleaned up and disposed of. */
export const withSnapshots =
  (base: (world: World) => Scenario) =>
  (world: World): Scenario => {
    const scenario = base(world);
    const [job] = scenario.jobs;
    const { kind, name } = job.resource;
    const oracle = new SnapshotOracle(job);
    job.edit({ snapshots: { periodic: world.dice.chance(0.4), asResources: world.dice.chance(0.75) } });
    let [asked, nonces] = [0, 0];

    const remove = ({ name }) => {
      if (!oracle.resources.some(({ metadata }) => metadata.name === name)) return;
      world.note(`user deletes ${name}`);
      world.api.delete(flinkStateSnapshots, { name });
    };
    const ask = (dice: Dice) => {
      if (!acceptsNew(world, flinkStateSnapshots)) return;
      const metadata = { namespace: 'default', name: `${name}-by-hand-${++asked}` };
      const type = dice.chance(0.8) ? { savepoint: { path: `${BY_HAND}/${asked}` } } : { checkpoint: {} };
      world.note(`user creates ${metadata.name}, a ${Object.keys(type)[0]}`);
      world.api.create(flinkStateSnapshots, { metadata, spec: { jobReference: { kind: kind.kind, name }, ...type } });
      if (dice.chance(0.5)) world.lasting(dice.span(20, 8000), () => remove(metadata));
    };
    const discard = (dice: Dice) => {
      // Also those that the operator made: a user may delete the very savepoint that an upgrade is about to restore.
      for (const { metadata } of oracle.resources.filter(() => dice.chance(0.7))) remove(metadata);
    };
    const failDisposals = (dice: Dice) => {
      const ms = dice.span(1000, 8000);
      world.note(`for ${ms} ms, disposals fail`);
      world.lasting(ms, world.flink.misbehave({ disposal: 'fail' }));
    };
    const edits: Move[] = [
      [4, ask],
      [4, discard],
      [2, () => job.edit({ savepointNonce: ++nonces })],
      [0.7, () => job.edit({ savepointNonce: job.resource.wish.savepointNonce ? undefined : nonces || undefined })],
      [0.4, (dice) => reinstallCrd(world, flinkStateSnapshots, dice.span(50, 3000))],
    ];

    return {
      ...scenario,
      subjects: [...scenario.subjects, oracle],
      edits: [
        [2, oneOf(scenario.edits)],
        [3, oneOf(edits)],
      ],
      faults: [...scenario.faults, [1, failDisposals]],
    };
  };
