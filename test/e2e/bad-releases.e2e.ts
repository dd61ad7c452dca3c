import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { handOvers } from '../lab/journal.js';
import { BAD_RELEASES, SMALL_STATE, type BadRelease } from './support/bad-releases.js';
import { kube } from './support/cluster.js';
import { realScenario, type RealJob } from './support/real-job.js';
import { until } from './support/wait.js';

/** How long a fall-back may stop the job, in good cold upgrades. */
const MAX_RATIO = 2.5;
const QUICK_RESTARTS = {
  'restart-strategy.type': 'exponential-delay',
  'restart-strategy.exponential-delay.initial-backoff': '500 ms',
  'restart-strategy.exponential-delay.max-backoff': '1 s',
};

const goodSpec = (job: RealJob) => ({ job: job.manifest.spec.job, flinkConfiguration: SMALL_STATE });

/** Waits for records that are newer than this call, and for a checkpoint of their run. */
function working(job: RealJob) {
  const now = Date.now();
  const works = ({ lastTick, committed, startCount }) => lastTick > now && committed > startCount;
  return until('the job to process records', () => works(job.runs.at(-1)), job.patienceSeconds);
}

/** Applies `spec`, and expects that it is not `Ready` at any moment until `during` ends. */
async function neverReady(job: RealJob, spec: object, during: () => Promise<unknown>) {
  const { metadata } = await job.edit(spec);
  const done = new AbortController();
  const ready = [];
  let revision = metadata.resourceVersion;
  const see = ({ object }) => {
    revision = object.metadata.resourceVersion;
    const current = object.status?.conditions?.filter((each) => each.observedGeneration === metadata.generation);
    ready.push(...(current ?? []).filter(({ type, status }) => type === 'Ready' && status === 'True'));
  };
  const watch = async () => {
    for (;;) await kube().withSignal(done.signal).watch(job.kind, { namespace: metadata.namespace }, revision, see);
  };
  await Promise.race([watch(), during()]).finally(() => done.abort());
  expect(ready, 'Ready, for the bad spec').to.deep.equal([]);
}

/** Resolves to the downtime, once the old version runs again with its state. */
async function fallsBack(job: RealJob, runsBefore: number, coldMs: number) {
  const stoppedForMs = () => Date.now() - job.runs[runsBefore - 1].lastTick;
  const isBack = () => job.runs.length > runsBefore;
  // It waits past the limit, so that a near miss gets its figure.
  await until('a fall-back', () => isBack() || stoppedForMs() > (MAX_RATIO + 1.5) * coldMs, job.patienceSeconds);
  if (!isBack()) throw new Error(`still down after ${stoppedForMs()} ms; a good cold upgrade takes ${coldMs} ms`);
  await working(job);
  const [handOver, ...further] = handOvers(job.runs).slice(runsBefore - 1);
  expect(handOver, JSON.stringify(handOver)).to.include({ stateLost: false, overlapped: false });
  expect(further, 'restarts after the fall-back').to.deep.equal([]);
  return handOver.downtimeMs;
}

async function runsOn(job: RealJob, runsBefore: number) {
  const ended = async () => job.runs.length > runsBefore || (await job.holds('Stalled'));
  await until('the verdict of the trial', ended, job.patienceSeconds);
  expect(await job.holds('Stalled'), 'Stalled').to.include({ reason: 'TrialFailed' });
  await working(job);
  expect(job.runs, 'runs in the journal').to.have.length(runsBefore);
  return 0;
}

/** Pods are not compared, since a spare cluster may go. */
async function revertsWithoutRestart(job: RealJob) {
  const before = job.runs.length;
  await job.edit(goodSpec(job));
  await job.ready();
  await sleep(3000);
  await working(job);
  expect(job.runs, 'runs in the journal after the revert').to.have.length(before);
  expect(await job.holds('Stalled'), 'Stalled after the revert').to.equal(undefined);
}

async function survives(job: RealJob, { spec, cause }: BadRelease, { byTrial, coldMs }) {
  const before = job.runs.length;
  let ratio: number;
  await neverReady(job, spec, async () => {
    const downtimeMs = await (byTrial ? runsOn(job, before) : fallsBack(job, before, coldMs));
    ratio = downtimeMs / coldMs;
    console.log(`      down for ${downtimeMs} ms, ${ratio.toFixed(2)} times a good cold upgrade`);
    await job.kafka.expectExactlyOnce();
    const { message } = await until('the Stalled condition', () => job.holds('Stalled'), 60);
    expect(message).to.match(cause);
  });
  await revertsWithoutRestart(job);
  await job.kafka.expectExactlyOnce();
  expect(ratio, 'the downtime, in good cold upgrades').to.be.at.most(MAX_RATIO);
}

for (const version of ['1.20', '2.1'] as const) {
  for (const group of ['cold', 'warm']) {
    describe(`bad releases: Flink ${version}, ${group}:`, function () {
      this.timeout('20m');
      let coldMs: number;
      const test = realScenario('kafka', {
        version,
        upgradeMode: 'savepoint',
        configuration: { ...SMALL_STATE, ...QUICK_RESTARTS },
        independent: true,
        async deployed({ job }) {
          coldMs = (await job.restores(() => job.restart('savepoint'))).downtimeMs;
          console.log(`      a good cold upgrade is down for ${coldMs} ms`);
          if (group === 'cold') return;
          await job.edit({ flinkConfiguration: { 'kubernetes.operator.job.upgrade.strategy': 'warm' } });
        },
      });

      beforeEach('revert what a failed test left', async () => {
        await test.job.edit(goodSpec(test.job));
        await working(test.job);
        await test.job.ready();
      });

      for (const release of BAD_RELEASES) {
        const byTrial = group === 'warm' && release.failsTrial;
        it(`${release.title} ${byTrial ? 'fails its trial, at no downtime' : 'gives way to the old version'}`, () =>
          survives(test.job, release, { byTrial, coldMs }));
      }
    });
  }
}
