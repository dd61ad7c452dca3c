import { submittedTarget, targetOf } from '../../../../src/reconciler/job/plan/target.js';
// prettier-ignore
import {
  edited, invalidEdit, NEW_IMAGE, NO_RESTART, OLD_IMAGE, REDEPLOY, rolledBack, runOf, stoppingBy, summary,
} from './situations.js';
import { given, table } from './table.js';

const runs = (model: object, recorded = model) => ({ model: { spec: model }, recorded: { spec: recorded } });
const current = (change: string, spec: object = NEW_IMAGE) => ({
  ...runs(spec),
  isCurrent: true,
  rollback: false,
  change,
});
const asRecorded = { ...runs(OLD_IMAGE), isCurrent: false, rollback: false, change: 'none' };
const goesBack = { ...runs(OLD_IMAGE, NEW_IMAGE), rollback: true };
const unstable = given(runOf(NEW_IMAGE), { stored: { stable: summary() } });
const rollingBack = given(unstable, { stored: { phase: 'ROLLING_BACK' } });

describe('what should run', () => {
  const nothingRecorded = { stored: { reconciled: undefined } };
  const outdated = runOf({}, { outdated: true });
  const repairAt = (generation: number) => stoppingBy('teardown', 0, { purpose: 'restart', generation });
  const withOption = { flinkConfiguration: NO_RESTART.flinkConfiguration };
  // prettier-ignore
  table([
    ['is the first valid spec', given(edited(NEW_IMAGE), nothingRecorded), current('upgrade')],
    ['is nothing until there is one', given(invalidEdit, nothingRecorded), undefined],
    ['is what runs while there is no edit', {}, current('none', OLD_IMAGE)],
    ['is an edited spec', edited(NEW_IMAGE), current('upgrade')],
    ['takes in an edit that needs no restart', edited(NO_RESTART), current('ignore', withOption)],
    ['is the recorded spec while the edit is invalid', invalidEdit, asRecorded],
    ["keeps an autoscaler's changes to a revision that is recorded", { stored: { reconciled: summary({ job: { parallelism: 8 } }) } }, current('none', { job: { parallelism: 8 } })],

    ['needs an upgrade when the run may be of an older spec', outdated, current('upgrade', OLD_IMAGE)],
    ['stays a redeployment for such a run', given(outdated, edited(REDEPLOY)), { change: 'redeploy' }],
    ['needs no upgrade once that run has stopped', given(outdated, { hasRun: false }), { change: 'none' }],
    ['needs no upgrade of that run while the spec is invalid', given(outdated, invalidEdit), asRecorded],

    ['is what ran during a repair, not the edit that has yet to pass its checks', given(edited(NEW_IMAGE), repairAt(2)), asRecorded],
    ['is an edit that was made since the repair began', given(edited(NEW_IMAGE), repairAt(1)), current('upgrade')],
    ['is the edit that the job is being stopped for', given(edited(NEW_IMAGE), stoppingBy('savepoint')), current('upgrade')],

    ['is a spec that has yet to become stable', unstable, current('none')],
    ['is the stable spec from the moment that the job is stopped for a rollback', given(unstable, stoppingBy('teardown', 0, { purpose: 'rollback' })), goesBack],
    ['is the stable spec during a rollback', rollingBack, goesBack],
    ['is the stable spec after it', rolledBack, goesBack],
    ['is the recorded spec if the stable one is lost', given(rollingBack, { stored: { stable: undefined } }), current('none')],
    ['is an edit that is made during a rollback', given(rollingBack, edited({ image: 'orders:3' }, NEW_IMAGE)), current('upgrade', { image: 'orders:3' })],
  ], targetOf);
});

describe('what an unrecorded submission has started', () => {
  // prettier-ignore
  table([
    ['is the recorded spec, which need not be the current one', unstable, { ...asRecorded, ...runs(NEW_IMAGE) }],
    ['is the stable spec during a rollback', rollingBack, goesBack],
    ['is the recorded spec if the stable one is lost', given(rollingBack, { stored: { stable: undefined } }), runs(NEW_IMAGE)],
  ], ({ stored }) => submittedTarget(stored, stored.reconciled!));
});
