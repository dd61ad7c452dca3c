import { expect } from 'chai';
import { flinkDeployments, flinkSessionJobs } from '../../../src/flink/kinds.js';
import { VERTEX_ID } from '../../../src/testing/flink/rest-reads.js';
import { SessionRig } from '../../support/session.js';

const SWITCH = 'job.autoscaler.enabled';
const OVERRIDES = 'pipeline.jobvertex-parallelism-overrides';
const FRACTION = 'taskmanager.memory.managed.fraction';
const ON = { [SWITCH]: 'true', 'job.autoscaler.metrics.window': '5 min' };
const REMOVED = { flinkConfiguration: { [SWITCH]: null, 'job.autoscaler.metrics.window': null } };
const width = (parallelism) => `${VERTEX_ID}:${parallelism}`;

const recordedSpec = (rig) => JSON.parse(rig.status().reconciliationStatus.lastReconciledSpec).spec;
const recorded = (rig, key) => recordedSpec(rig).flinkConfiguration?.[key];

async function apply(rig, spec) {
  rig.edit(spec);
  await rig.ready();
  await rig.clock.advance(70_000);
}

/** Strikes the autoscaler's part from the operator's record, wherever in a status that is. */
const withoutAutoscaled = (status) =>
  JSON.parse(JSON.stringify(status).replace(/\\*"autoscaled\\*":\{\},|,\\*"autoscaled\\*":\{\}/g, ''));

for (const [name, kind] of Object.entries({ application: flinkDeployments, session: flinkSessionJobs })) {
  const isApplication = kind === flinkDeployments;

  async function running(config) {
    const rig = await SessionRig.with();
    if (isApplication) rig.create({ config });
    else rig.submit('orders', {}, { flinkConfiguration: config });
    await rig.ready();
    await rig.clock.advance(6000);
    return rig;
  }

  /** A job that the autoscaler has sized, with no operator. The record is the Apache operator's or the last release's. */
  async function sized({ config = ON, by = 'Apache' } = {}) {
    const rig = await running(config);
    await rig.operator.stop();
    rig.api.edit(kind, { name: 'orders' }, (resource) => {
      resource.status = withoutAutoscaled(resource.status);
      const { reconciliationStatus: status } = resource.status;
      const stored = JSON.parse(status.lastReconciledSpec);
      stored.spec.flinkConfiguration = { ...stored.spec.flinkConfiguration, [OVERRIDES]: width(7) };
      if (isApplication) {
        stored.spec.flinkConfiguration[FRACTION] = '0.1';
        stored.spec.taskManager.resource.memory = '1500m';
      }
      status.lastStableSpec = status.lastReconciledSpec = JSON.stringify(stored);
      // A record is void once the Apache operator has reconciled.
      if (by === 'Apache') status.reconciliationTimestamp++;
    });
    return rig;
  }

  async function adopted(options?) {
    const rig = await sized(options);
    await rig.startOperator();
    await rig.clock.advance(70_000);
    return rig;
  }

  function expectUntouched(rig) {
    rig.expectUnbroken(1);
    expect(recorded(rig, OVERRIDES)).to.equal(width(7));
    if (!isApplication) return;
    expect(recorded(rig, FRACTION)).to.equal('0.1');
    expect(recordedSpec(rig).taskManager.resource.memory).to.equal('1500m');
  }

  describe(`the autoscaler's sizing of an adopted ${name} job`, () => {
    for (const by of ['Apache', 'the last release']) {
      it(`outlasts the switch, and then an upgrade, when recorded by ${by}`, async () => {
        const rig = await adopted({ by });
        await apply(rig, REMOVED);
        await apply(rig, { job: { allowNonRestoredState: true } });
        expectUntouched(rig);
        await apply(rig, { job: { args: ['--new'] } });
        rig.expectUnbroken(2);
        expect([recorded(rig, OVERRIDES), recorded(rig, FRACTION)]).to.deep.equal([width(7), undefined]);
      });

      it(`outlasts a switch that was removed while no operator ran, when recorded by ${by}`, async () => {
        const rig = await sized({ by });
        rig.edit(REMOVED);
        await rig.startOperator();
        await rig.clock.advance(70_000);
        expectUntouched(rig);
      });
    }

    for (const [when, config] of Object.entries({
      'only the defaults of the Apache operator had the switch': {},
      'it replaced overrides that are still in the spec': { ...ON, [OVERRIDES]: width(2) },
    })) {
      it(`outlasts an edit that needs no restart when ${when}`, async () => {
        const rig = await adopted({ config });
        await apply(rig, { ...REMOVED, job: { allowNonRestoredState: true } });
        expectUntouched(rig);
      });
    }

    for (const [how, edit] of Object.entries({
      'a reset nonce': { job: { autoscalerResetNonce: 1 } },
      'the switch written out as false': { flinkConfiguration: { [SWITCH]: 'false' } },
    })) {
      it(`ends with ${how}`, async () => {
        const rig = await adopted();
        await apply(rig, edit);
        rig.expectUnbroken(2);
        expect([recorded(rig, OVERRIDES), recorded(rig, FRACTION)]).to.deep.equal([undefined, undefined]);
      });
    }

    for (const [what, start] of Object.entries({
      'gives way to': adopted,
      'is not confused with': () => running(ON),
    })) {
      it(`${what} overrides of the user's, which go when they are removed`, async () => {
        const rig = await start();
        await apply(rig, { flinkConfiguration: { [OVERRIDES]: width(3) } });
        expect(recorded(rig, OVERRIDES)).to.equal(width(3));
        await apply(rig, { flinkConfiguration: { [OVERRIDES]: null } });
        expect(recorded(rig, OVERRIDES)).to.equal(undefined);
      });
    }

    if (!isApplication) return;
    it("gives way to the user's memory, also when that is then reverted", async () => {
      const rig = await adopted();
      for (const memory of ['3g', rig.get().spec.taskManager.resource.memory]) {
        await apply(rig, { taskManager: { resource: { memory } } });
        expect(recordedSpec(rig).taskManager.resource.memory).to.equal(memory);
      }
      rig.expectUnbroken(3);
    });
  });
}
