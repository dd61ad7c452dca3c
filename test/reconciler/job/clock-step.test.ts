import { expect } from 'chai';
import { flinkStateSnapshots } from '../../../src/flink/kinds.js';
import { pods } from '../../../src/kube/kinds.js';
import { JOB_KINDS, MINUTE, PeopleRig } from '../../support/people.js';
import { optionsOf } from '../../support/rig.js';

const HOUR = 60 * MINUTE;
const SETTINGS = {
  'deployment.rollback.enabled': true,
  'deployment.readiness.timeout': '90 s',
  'job.upgrade.checks.timeout': '60 s',
  'resource.cleanup.timeout': '60 s',
};
const release = (rig) => rig.edit({ job: { args: ['next'] } });

/** Each sets a deadline going, and is still under way 8 s later. */
const STORIES = {
  'a slow start': (rig) => ((rig.cluster.timings.restoreMs = 40_000), release(rig)),
  'a start that is rolled back': (rig) => {
    rig.flink.misbehave({ restartLoop: true }, ({ args }) => args?.includes('next'));
    rig.cluster.timings.restoreMs = 10_000;
    release(rig);
  },
  'a check that keeps failing': (rig) => {
    rig.api.intercept(({ plural }) => (plural === 'resourcequotas' ? { status: 500 } : undefined));
    release(rig);
  },
  'a slow stop': (rig) => ((rig.cluster.timings.snapshotMs = 30_000), release(rig)),
  'a slow deletion': (rig) => {
    Object.assign(rig.cluster.timings, { podStopMs: 25_000, cancelMs: 15_000 });
    rig.delete();
  },
  'the loss of a JobManager': (rig) => {
    rig.cluster.timings.jobManagerStartMs = 20_000;
    for (const { metadata } of rig.pods('jobmanager')) rig.api.delete(pods, metadata);
  },
};

/** What the user sees, second by second. The story begins at second 10, and the cluster's clocks step at `stepAt`. */
async function timeline(kind, story, stepMs = 0, stepAt = 0) {
  const config = optionsOf({ 'periodic.savepoint.interval': '2 min' });
  const rig = await PeopleRig.running(kind, { config, defaults: optionsOf(SETTINGS) });
  const lines = [];
  for (let second = 0, last; second < 150; second++) {
    if (second === 10) story(rig);
    if (second === stepAt) rig.clock.step(stepMs);
    await rig.clock.advance(1000);
    const reasons = rig.status()?.conditions.map(({ type, status, reason }) => `${type}=${status}:${reason}`);
    const line = `${rig.runs().length} runs, ${rig.names(flinkStateSnapshots).length} snapshots, ${reasons}, ${rig.status()?.error}`;
    if (line !== last) lines.push(`${second} s: ${(last = line)}`);
  }
  await rig.clock.settle(rig.operator.stop());
  return lines;
}

for (const kind of JOB_KINDS) {
  describe(`a step of the clock, for a ${kind} job`, () => {
    for (const [name, story] of Object.entries(STORIES)) {
      it(`changes nothing in ${name}`, async () => {
        const expected = await timeline(kind, story);
        expect(expected).to.have.length.above(1);
        // Forward, a step would expire a deadline that runs. Back, it would make later timestamps look old.
        const steps = [
          { ms: HOUR, at: 18 },
          { ms: -HOUR, at: 0 },
        ];
        if (kind === 'cold') steps.push({ ms: -HOUR, at: 18 }, { ms: HOUR, at: 0 });
        for (const { ms, at } of steps)
          expect(await timeline(kind, story, ms, at), `${ms} ms at ${at} s`).to.eql(expected);
      });
    }
  });
}
