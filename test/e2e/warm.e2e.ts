import { expect } from 'chai';
import { deployments, pods } from '../../src/kube/kinds.js';
import { handOvers } from '../lab/journal.js';
import { kube, kubectl } from './support/cluster.js';
import { JOURNAL } from './support/manifest.js';
import { clustersOf, scenario, type Scenario } from './support/scenario.js';
import { until } from './support/wait.js';
import { reconciling } from './support/witness.js';

const STRATEGY = 'kubernetes.operator.job.upgrade.strategy';
const TRIAL = 'kubernetes.operator.job.upgrade.trial.enabled';
const MAX_PARALLELISM = 'pipeline.max-parallelism';
const UNFIT = { flinkConfiguration: { [MAX_PARALLELISM]: '64' } };
const NO_JAR = { job: { jarURI: 'local:///opt/flink/examples/nothing.jar' } };
const MISFIT = /sets a maximum parallelism of 64, but its state has 128/;
const args = ['two words', "it's; $HOME", '007'];

/** Expects a new run on the only cluster left, which `witness-rest` then reaches. */
async function endsOnOneCluster(test: Scenario, action: () => Promise<unknown>) {
  const handOver = await test.job.restores(action);
  await until('one cluster to be left', async () => (await clustersOf(test)).length === 1);
  const { jobs } = await test.job.rest('GET', '/jobs/overview');
  const { jobId } = (await test.job.get()).status.jobStatus;
  expect(jobs.filter(({ state }) => state === 'RUNNING').map(({ jid }) => jid)).to.deep.equal([jobId]);
  console.log(`      down for ${handOver.downtimeMs} ms, now on ${await clustersOf(test)}`);
  return handOver;
}

/** Expects the old job to run on through an edit that fails its trial, and through the revert. */
async function failsItsTrial(test: Scenario, edit: object, said: RegExp) {
  const { job } = (await test.job.get()).spec;
  await test.job.keepsRunning(async () => {
    await test.job.edit(edit);
    const { reason, message } = await until('the Stalled condition', () => test.job.holds('Stalled'));
    expect(reason, message).to.equal('TrialFailed');
    expect(message).to.match(said);
    await until('the failed cluster to go', async () => (await clustersOf(test)).length === 1);
    await test.job.edit({ job, flinkConfiguration: { [MAX_PARALLELISM]: null } });
    await test.job.ready();
  });
}

/** Spares the JVMs that Flink's scripts start first, and fails if there is no other. */
const KILL_FLINK =
  'for p in $(busybox pidof java); do grep -qi entrypoint /proc/$p/cmdline && kill -9 $p && exit; done; false';

/** Lets a command in the pod kill its JVM, which would otherwise be process 1. */
async function makeKillable({ job }: Scenario) {
  Object.assign(job.manifest.spec.podTemplate.spec, { shareProcessNamespace: true });
}

/** Starts an upgrade, and holds the operator still at this step until the new JobManager has had its kill -9. */
async function killNewJobManager(test: Scenario, reason: string) {
  const { job, namespace, operator } = test;
  const [running] = await clustersOf(test);
  const kill = async () => {
    const pod = (await job.podsOf('jobmanager')).find(({ metadata }) => metadata.labels.app !== running);
    const command = ['exec', pod?.metadata.name, '--', 'sh', '-c', KILL_FLINK];
    return (
      pod &&
      kubectl('--namespace', namespace, ...command).then(
        () => true,
        () => false,
      )
    );
  };
  await job.onceSeen(reconciling(reason), () => job.restart('savepoint'));
  // The operator has yet to release the Deployment when it first says this.
  if (reason === 'WarmingUp') return until('a JobManager to kill', kill);
  await operator.frozenDuring(() => until('a JobManager to kill', kill));
}

function survivesKills(test: Scenario) {
  for (const reason of ['WarmingUp', 'Rehearsing', 'Stopping']) {
    it(`ends with one cluster and one job after kill -9 of the new JobManager while ${reason}`, () =>
      endsOnOneCluster(test, () => killNewJobManager(test, reason)));
  }
}

describe('warm upgrades: native, Flink 1.20, with HA', () => {
  const test = scenario({ args, configuration: { [STRATEGY]: 'warm' }, prepare: makeKillable });

  it('moves to a new cluster with its state and its arguments', async () => {
    const { replayed } = await endsOnOneCluster(test, () => test.job.restart('last-state'));
    expect({ replayed, args: test.job.args }).to.deep.equal({ replayed: 0, args });
    expect(await clustersOf(test)).to.not.include('witness');
  });

  for (const [release, edit, said] of [
    ['a jar that does not exist', NO_JAR, /nothing\.jar/],
    ['a class that does not exist', { job: { entryClass: 'Nothing' } }, /Nothing/],
    ['a main() that throws', { job: { args: [JOURNAL, '--ballast-mb', 'ten'] } }, /NumberFormatException/],
    ['a graph that does not fit the state', UNFIT, MISFIT],
  ]) {
    it(`runs on through ${release}`, () => failsItsTrial(test, edit, said));
  }

  survivesKills(test);

  it('loses and repeats nothing after kill -9 of the new JobManager while Starting', async () => {
    const { job } = test;
    const before = job.runs.length;
    await killNewJobManager(test, 'Starting');
    const killedAt = Date.now();
    const works = ({ firstTick, committed, startCount }) => firstTick > killedAt + 2000 && committed > startCount;
    await until('the job to come back', () => works(job.runs.at(-1)));
    await job.ready();
    await until('one cluster to be left', async () => (await clustersOf(test)).length === 1);
    // The kill races the release, so it may end a run that had just begun.
    expect(job.runs.length - before, 'new runs').to.be.oneOf([1, 2]);
    for (const handOver of handOvers(job.runs).slice(before - 1))
      expect(handOver).to.include({ stateLost: false, overlapped: false });
  });

  it('comes back with its newest state after its JobManager dies', () =>
    test.job.restores(async () => {
      const [jobManager] = await kube().list(pods, {
        namespace: test.namespace,
        labelSelector: 'component=jobmanager',
      });
      await kube().delete(pods, jobManager.metadata);
    }));

  it('comes back with its newest state after its Deployment is deleted', () =>
    endsOnOneCluster(test, async () => {
      const [name] = await clustersOf(test);
      await kube().delete(deployments, { namespace: test.namespace, name });
    }));

  it('takes its own name again with one cold upgrade', async () => {
    await test.job.keepsRunning(() => test.job.edit({ flinkConfiguration: { [STRATEGY]: 'cold' } }));
    await endsOnOneCluster(test, () => test.job.restart('last-state'));
    expect(await clustersOf(test)).to.deep.equal(['witness']);
  });

  it('gives a cold upgrade a trial when asked to', async () => {
    await test.job.edit({ flinkConfiguration: { [TRIAL]: 'true' } });
    await failsItsTrial(test, UNFIT, MISFIT);
    await endsOnOneCluster(test, () => test.job.restart('last-state'));
  });
});

describe('warm upgrades: standalone, Flink 2.1, without HA', () => {
  const test = scenario({
    mode: 'standalone',
    version: '2.1',
    ha: false,
    upgradeMode: 'savepoint',
    configuration: { [STRATEGY]: 'warm' },
    prepare: makeKillable,
  });
  const retiring = (status) =>
    status.jobStatus.state === 'RUNNING' && JSON.stringify(status.clusterInfo).includes('retired');

  for (const [phase, isIn] of [
    ['the job is stopped', reconciling('Stopping')],
    ['its cluster starts', reconciling('WarmingUp')],
    ['it rehearses', reconciling('Rehearsing')],
    ['the job is started', reconciling('Starting')],
    ['the old cluster is removed', retiring],
  ]) {
    it(`ends with one cluster and one job after kill -9 while ${phase}`, () =>
      endsOnOneCluster(test, async () => {
        await test.job.onceSeen(isIn, () => test.job.restart('savepoint'));
        await test.operator.stop('SIGKILL');
        await test.operator.start();
      }));
  }

  survivesKills(test);

  it('runs on through a graph that does not fit the state', () => failsItsTrial(test, UNFIT, MISFIT));
  it('runs on through a jar that does not exist', () => failsItsTrial(test, NO_JAR, /nothing\.jar|Witness/));

  it('leaves nothing behind when deleted', () => test.job.deletesCleanly());
});
