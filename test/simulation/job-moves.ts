import type { Misbehaviour } from '../../src/testing/flink/world.js';
import type { Dice, Move } from './dice.js';
import type { JobStory } from './job-story.js';
import { someDirectories, someSavepoint, UPGRADE_MODES, type Defect, type JobWish } from './manifests.js';
import { revertTo } from './resource.js';

/** What a user does to a job of either kind. */
export function jobEdits(job: JobStory, defects: Defect[]): Move[] {
  const { resource } = job;
  const { world, past } = resource;
  let unique = 1;
  const edit = (changes: Partial<JobWish>) => job.edit(changes);

  const revert = (dice: Dice) => {
    const earlier = dice.chance(0.5) ? (past.at(-2) ?? past[0]) : dice.pick(past);
    edit({ ...revertTo(earlier, resource.wish), snapshots: resource.wish.snapshots });
  };
  /** Gives a nonce and, after a while each, removes it and puts it back. Other moves may come in between. */
  const withdrawNonce = (dice: Dice) => {
    const redeploy = dice.chance(0.6) && someSavepoint(world);
    const given = redeploy ? { redeploy } : { restartNonce: ++unique };
    const second = redeploy ? { redeploy: someSavepoint(world) } : { restartNonce: ++unique };
    const removed = redeploy
      ? { redeploy: dice.pick([undefined, { path: redeploy.path }]) }
      : { restartNonce: undefined };
    const pauses = [dice.span(500, 8000), dice.span(500, 8000)];
    edit(given);
    world.lasting(pauses[0], () => edit(dice.chance(0.75) ? removed : second));
    world.lasting(pauses[0] + pauses[1], () => edit(given));
  };

  return [
    [8, () => edit({ revision: ++unique, defect: undefined })],
    [1, () => edit({ parallelism: 3 - resource.wish.parallelism })],
    [1, () => edit({ restartNonce: ++unique })],
    [3, () => edit({ suspended: !resource.wish.suspended })],
    [3, (dice) => edit({ defect: dice.pick(defects) })],
    [4, revert],
    [1, () => edit({ redeploy: someSavepoint(world) })],
    [1.5, withdrawNonce],
    [1, (dice) => edit({ upgradeMode: dice.pick(UPGRADE_MODES) })],
    [1, (dice) => edit({ upgradeMode: dice.pick(UPGRADE_MODES), revision: ++unique })],
    [1.5, (dice) => edit({ directories: resource.wish.directories ? undefined : someDirectories(dice) })],
    [1.5, () => job.delete()],
  ];
}

/** What befalls a job inside Flink. `aftermath` may follow a while after it has ended. */
export function jobFaults(job: JobStory, aftermath: (dice: Dice) => unknown): Move[] {
  const { world } = job.resource;
  const { flink } = world;
  const { name } = job;

  const end = (what: string, control: () => boolean) => (dice: Dice) => {
    if (!control()) return;
    world.note(`job ${name} ${what}`);
    const run = job.runs.at(-1);
    job.ended.set(run, world.now);
    if (job.ground.isLeaving?.()) job.lostUnseen.add(run);
    // Flink deletes the checkpoints of a job that has finished. A recovered one that ends with none proves nothing.
    const leavesNothing = what === 'finishes' || (run.restartedByFlink && run.committedCount === 0);
    job.befell(leavesNothing ? 'traceless' : 'disturbed', 1);
    if (dice.chance(0.5)) world.lasting(dice.span(1000, 40_000), () => aftermath(dice));
  };
  const misbehave = (dice: Dice) => {
    const misbehaviour = dice.weighted<Misbehaviour>([
      [3, { savepoints: 'fail' }],
      [2, { savepoints: 'hang' }],
      [2, { savepoints: 'fail-after-writing' }],
      [1, { checkpoints: 'fail' }],
      [1, { cancel: 'hang' }],
      [1, { main: 'hang' }],
    ]);
    const ms = dice.span(1000, 10_000);
    world.note(`for ${ms} ms, ${name} has ${JSON.stringify(misbehaviour)}`);
    world.lasting(ms, flink.misbehave(misbehaviour, { resource: name }));
  };

  return [
    [4, misbehave],
    [2, end('is cancelled from outside', () => flink.cancelJob(name))],
    [2, end('fails', () => flink.failJob(name))],
    [2, end('finishes', () => flink.finishJob(name))],
    [0.7, () => flink.failTask(name) && (world.note(`a task of ${name} fails`), job.befell('disturbed'))],
  ];
}
