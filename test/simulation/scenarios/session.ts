import { flinkDeployments, flinkSessionJobs } from '../../../src/flink/kinds.js';
import { oneOf, type Dice, type Move } from '../dice.js';
import { jobEdits, jobFaults } from '../job-moves.js';
import { JobOracle } from '../job-oracle.js';
import { JobStory } from '../job-story.js';
import { HA_SETTINGS, jobSpecOf, optionsOf, someDirectories, someJob, stateConfigOf } from '../manifests.js';
import { NO_ROLLBACK, RESTART_FAILED, ROLLBACK, SAVEPOINT_ON_DELETION, type JobWish } from '../manifests.js';
import { recordMoves } from '../record-moves.js';
import { reinstallCrd, Resource, revertTo } from '../resource.js';
import type { Scenario } from '../schedule.js';
import { NAME, SessionCluster } from '../session-cluster.js';
import type { World } from '../world.js';

const jobSpec = (name: string) => (wish: JobWish) => ({
  deploymentName: NAME,
  restartNonce: wish.restartNonce,
  flinkConfiguration: { 'pipeline.name': name, ...stateConfigOf(wish), ...optionsOf(wish) },
  job: { entryClass: 'Count', ...jobSpecOf(wish) },
});

/** A session cluster that one or two FlinkSessionJobs share. */
export function session(world: World): Scenario {
  const cluster = new SessionCluster(world);
  const { resource, parts } = cluster;
  const jobs = ['alpha', 'beta'].slice(0, world.dice.between(1, 2)).map((name) => {
    const wish = someJob(world, [ROLLBACK, NO_ROLLBACK, RESTART_FAILED, SAVEPOINT_ON_DELETION]);
    const job = new JobStory(new Resource(world, flinkSessionJobs, name, wish, jobSpec(name)), {
      hasHa: () => parts.hasHa(),
      wasSubmitted: () => true,
      directories: ({ directories }) => (directories ? [directories] : cluster.directories),
      isInvalid: () => cluster.isInvalid,
      isDown: () => cluster.isDown,
    });
    return job;
  });
  const oracles = jobs.map((job) => new JobOracle(job));
  for (const job of jobs) job.edit();
  parts.jobs.push(...jobs);

  let revision = 1;
  const deleteCluster = () => {
    if (!resource.canBeDeleted && resource.wasForced) return;
    for (const job of jobs) job.befell('disturbed', 1);
    resource.delete();
  };
  const inAnyOrder = (dice: Dice, steps: (() => void)[]) => {
    for (const step of steps) world.lasting(dice.span(1, 2000), step);
  };
  const reinstall = (dice: Dice) => {
    const kinds = dice.pick([[flinkDeployments], [flinkSessionJobs], [flinkDeployments, flinkSessionJobs]]);
    const step = (kind) => () => {
      for (const job of jobs) job.befell('disturbed', 1);
      reinstallCrd(world, kind, dice.span(50, 3000));
    };
    inAnyOrder(dice, kinds.map(step));
  };
  const losses: Move[] = [
    [1, oneOf(recordMoves(resource, [parts], (wish, write) => cluster.edit(wish, write)))],
    [2, oneOf(jobs.flatMap((job) => recordMoves(job.resource, [], (wish, write) => job.edit(wish, write))))],
  ];
  const upgradeCluster = () => cluster.edit({ revision: ++revision, defect: undefined });
  const aftermath = oneOf([
    [2, oneOf(parts.faults)],
    [1, oneOf(losses)],
    [0.5, upgradeCluster],
    [0.3, reinstall],
  ]);

  return {
    subjects: [cluster, ...oracles],
    jobs,
    edits: [
      [14, oneOf(jobs.flatMap((job) => jobEdits(job, ['invalid', 'throws', 'poison'])))],
      [5, upgradeCluster],
      [1, (dice) => cluster.edit({ ha: dice.pick(HA_SETTINGS.filter((ha) => ha !== resource.wish.ha)) })],
      [1.5, (dice) => cluster.edit({ directories: resource.wish.directories ? undefined : someDirectories(dice) })],
      [1, (dice) => cluster.edit(revertTo(dice.pick(resource.past), resource.wish))],
      [1, () => cluster.edit({ version: resource.wish.version === '1.20' ? '2.1' : '1.20' })],
      [1, (dice) => cluster.edit({ defect: dice.pick(['invalid', 'image', 'crashes'] as const) })],
      [0.5, deleteCluster],
      [1.5, (dice) => inAnyOrder(dice, [deleteCluster, ...jobs.map((job) => () => job.delete())])],
      [1.5, reinstall],
    ],
    faults: [...parts.faults, [8, oneOf(jobs.flatMap((job) => jobFaults(job, aftermath)))]],
    losses,
  };
}
