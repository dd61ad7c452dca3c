import { expect } from 'chai';
import { plan } from '../../../../src/reconciler/job/plan/plan.js';
import { aSituation } from '../../../../src/testing/situation.js';
// prettier-ignore
import {
  checkpoints, edited, fromPath, gone, HA_UNSAID, haHolds, haIsEmpty, jobIs, LAST_STATE, left, listedAs, NEW_IMAGE,
  NO_HA, onSessionCluster, runOf, SAVEPOINT, stoppingBy, storeHolds, SUSPENDED, unlisted, upgradeOf,
} from './situations.js';
import { fetches, ready, runsOn, stops, submits, working } from './steps.js';
import { given, MINUTE, NOW, SECOND, table } from './table.js';

const isNew = { hasRun: false, record: { fresh: true, run: undefined } };
const isStopped = given({ hasRun: false }, left(fromPath(SAVEPOINT)));
const isSubmitting = given(isStopped, onSessionCluster(), { record: { submitting: { at: NOW - 10 * SECOND } } });
const deleted = { deletedAt: NOW };
const beginsDeletion = fetches('crd');

describe('the plan', () => {
  describe('before it looks at the lifecycle', () => {
    // prettier-ignore
    table([
      ['acts on no edit while the record may not be the newest', given(upgradeOf(), { record: { unverified: 'lost' } }), fetches('restore-record')],
      ['records a stray cluster before it acts on an edit', given(upgradeOf(), { seen: { stray: 'orders-b' } }), { action: 'update-record', changes: { retired: { id: 'orders-b' } } }],
      ['removes a retired cluster before it stops a job that works', given(upgradeOf(), { record: { retired: { id: 'orders-b', at: NOW } } }), { action: 'retire' }],
      ['removes the pod of a check that was cut short, even before a deletion', given(deleted, { record: { probing: true } }), { action: 'delete-probe' }],
    ]);
  });

  describe('by lifecycle', () => {
    // prettier-ignore
    table([
      ['looks for earlier state of a new job', isNew, fetches('prior-state')],
      ['confirms a submission that has arrived', given(isSubmitting, listedAs('RUNNING')), { action: 'confirm', outdated: undefined }],
      ['sends a submission again that has not arrived', given(isSubmitting, unlisted), submits(fromPath(SAVEPOINT))],
      ['leaves a running job alone until the next routine look', {}, ready('Running', /running/, MINUTE)],
      ['follows a stored intent to stop', given(upgradeOf(), stoppingBy('savepoint')), fetches('savepoint')],
      ['starts a stopped job from the state that it left', given(isStopped, haIsEmpty), submits(fromPath(SAVEPOINT))],
      ['starts no second copy of a new job whose submission arrived late', given(isNew, onSessionCluster(), listedAs('RUNNING')), { action: 'confirm', outdated: true }],
      ['starts no second copy of a stopped job whose submission arrived late', given(isStopped, onSessionCluster(), listedAs('RUNNING')), { action: 'confirm', outdated: true }],
    ]);
  });

  describe('for a deleted resource', () => {
    // prettier-ignore
    table([
      ['does not start a new job', given(isNew, deleted), beginsDeletion],
      ['does not submit a job again', given(isSubmitting, unlisted, deleted, { stored: { reconciled: undefined } }), beginsDeletion],
      ['does not upgrade a running job', given(upgradeOf(), deleted), beginsDeletion],
      ['does not go on with an upgrade', given(upgradeOf(), stoppingBy('savepoint'), deleted), beginsDeletion],
      ['does not start a stopped job', given(isStopped, deleted), beginsDeletion],
      ['first learns whether a submission arrived, so that no job is left behind', given(isSubmitting, unlisted, deleted), working('Submitting')],
      ['first records a submission that arrived late', given(isStopped, onSessionCluster(), listedAs('RUNNING'), deleted), { action: 'confirm' }],
    ]);
  });

  describe('for a spec that says nothing of HA', () => {
    const asks = fetches('ha-rights', { model: { spec: NEW_IMAGE } });
    // prettier-ignore
    table([
      ['asks whether the pods may use HA before the checks', edited(NEW_IMAGE, HA_UNSAID), asks],
      ['asks before it stops the job', upgradeOf(HA_UNSAID), asks],
      ['asks before it starts a spare cluster', given(upgradeOf(HA_UNSAID), { options: { 'job.upgrade.strategy': 'warm' } }), asks],
      ['asks before it submits', given(upgradeOf(HA_UNSAID), isStopped, haIsEmpty), asks],
      ['goes on once the answer is yes', given(upgradeOf(HA_UNSAID), { seen: { mayUseHa: true } }), stops('savepoint')],
      ['goes on once the answer is no', given(upgradeOf(HA_UNSAID), { seen: { mayUseHa: false } }), stops('savepoint')],
      ['does not ask for a suspend, which starts no cluster', edited(SUSPENDED, HA_UNSAID), stops('savepoint', 'suspend')],
      ['does not ask for a job that runs on', runOf(HA_UNSAID), runsOn],
      ['does not ask once the spec turns HA off', upgradeOf(HA_UNSAID, NO_HA), stops('savepoint')],
    ]);
  });

  it('is the same for a situation that has been logged as JSON and read back', () => {
    const situations = [
      {},
      isNew,
      upgradeOf(),
      given(upgradeOf(LAST_STATE), checkpoints(), haHolds(7)),
      given(upgradeOf(), onSessionCluster(), stoppingBy('cancel'), jobIs('CANCELED'), haHolds(7)),
      given(isStopped, haIsEmpty),
      given(gone, haIsEmpty, storeHolds()),
    ];
    const logged = <T>(value: T): T => JSON.parse(JSON.stringify(value));
    for (const situation of situations.map(aSituation)) {
      expect(logged(plan(logged(situation)))).to.deep.equal(logged(plan(situation)));
    }
  });
});
