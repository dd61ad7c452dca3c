import { flinkDeployments } from '../../../src/flink/kinds.js';
import { warmClusterIds } from '../../../src/flink/warm/cluster.js';
import { oneOf, type Dice } from '../dice.js';
import { FlinkCluster } from '../flink-cluster.js';
import { jobEdits, jobFaults } from '../job-moves.js';
import { JobOracle } from '../job-oracle.js';
import { JobStory } from '../job-story.js';
import { clusterSpecOf, HA_SETTINGS, imageOf, jobSpecOf, optionsOf, someCluster, someJob } from '../manifests.js';
import { NO_ROLLBACK, RESTART_FAILED, ROLLBACK, SAVEPOINT_ON_DELETION, TRIAL, type Defect } from '../manifests.js';
import { recordMoves } from '../record-moves.js';
import { reinstallCrd, Resource } from '../resource.js';
import type { Scenario } from '../schedule.js';
import type { World } from '../world.js';

const NAME = 'orders';
const OPTIONS = [
  ROLLBACK,
  NO_ROLLBACK,
  RESTART_FAILED,
  SAVEPOINT_ON_DELETION,
  'job.upgrade.last-state.job-cancel.enabled',
];
const DEFECTS: Defect[] = ['invalid', 'image', 'image', 'account', 'throws', 'throws', 'poison', 'poison', 'crashes'];

const specOf = (wish) => clusterSpecOf(wish, optionsOf(wish), jobSpecOf(wish));

/** One FlinkDeployment with a job. With `warm`, its upgrades take turns between two more clusters. */
export function application(world: World, { warm = false } = {}): Scenario {
  const first = {
    ...someCluster(world),
    ...someJob(world, warm ? [...OPTIONS, TRIAL] : OPTIONS),
    ...(warm && { warm }),
  };
  const resource = new Resource(world, flinkDeployments, NAME, first, specOf);
  const mayLackHa = () =>
    job.hasLackedDirectories || job.asks.saidStateless || job.asks.wishes.some(({ ha }) => ha === false);
  const clusters = [NAME, ...(warm ? warmClusterIds(NAME) : [])].map((id) => new FlinkCluster(world, id, mayLackHa));
  const [own] = clusters;
  const current = () => clusters.find(({ name }) => name === job.runs.at(-1)?.clusterId) ?? own;
  const job = new JobStory(resource, {
    hasHa: () => current().hasHa(),
    isLeaving: () => current().isLeaving() || resource.says.reason === 'RemovingCluster',
    reruns: () => current() === own && !own.isLeaving() && !own.hasHa(),
    wasSubmitted: () => false,
    directories: (wish) => [wish.directories ?? world.defaults.directories],
    image: imageOf,
    leftovers: () => own.leftovers(),
  });
  for (const cluster of clusters) cluster.jobs.push(job);
  const oracle = new JobOracle(job);
  job.edit();

  const befallCluster = (dice: Dice) => oneOf((dice.pick(clusters.filter(({ exists }) => exists)) ?? own).faults)(dice);
  const reinstall = (dice: Dice) => {
    job.befell('disturbed');
    reinstallCrd(world, flinkDeployments, dice.span(50, 3000));
  };
  const losses = recordMoves(resource, clusters, (wish, write) => job.edit(wish, write));
  const aftermath = oneOf([
    [2, befallCluster],
    [1, oneOf(losses)],
    [0.3, reinstall],
  ]);

  return {
    subjects: [oracle],
    jobs: [job],
    edits: [
      [26, oneOf(jobEdits(job, warm ? [...DEFECTS, 'unfit', 'unfit', 'unfit'] : DEFECTS))],
      [1.5, (dice) => job.edit({ ha: dice.pick(HA_SETTINGS.filter((ha) => ha !== resource.wish.ha)) })],
      [1, () => job.edit({ version: resource.wish.version === '1.20' ? '2.1' : '1.20' })],
      [warm ? 1 : 0, () => job.edit({ warm: !resource.wish.warm })],
      [1.5, reinstall],
    ],
    faults: [[9, befallCluster], ...jobFaults(job, aftermath)],
    losses,
  };
}
