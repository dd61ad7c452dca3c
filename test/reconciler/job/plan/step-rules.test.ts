import { expect } from 'chai';
import type { Purpose, Stop } from '../../../../src/api/record.js';
import type { Action } from '../../../../src/reconciler/job/step.js';
import { needs, ruleOf } from '../../../../src/reconciler/job/step-rules.js';
import type { Draft } from '../../../../src/reconciler/job/state/draft.js';
import { aSituation, type SituationChanges } from '../../../../src/testing/situation.js';
import { jobIs, listedAs, noAnswer, noJobs, onSessionCluster, statusIs } from './situations.js';
import { given } from './table.js';

const step = (action: Action['action'], fields: object = {}) => ({ action, ...fields }) as Action;
const stop = (how: Stop['how'], purpose: Purpose) => step('stop', { stop: { how, purpose } });

describe('the rules of each step', () => {
  // prettier-ignore
  const rules: Record<Exclude<Action['action'], 'stop'>, [liveView: boolean, oldClusterGone: boolean]> = {
    'update-record':   [false, false],
    'load-record':     [false, false],
    adopt:             [false, false],
    accept:            [false, false],
    check:             [false, false],
    'delete-probe':    [false, false],
    'release-spare':   [false, false],
    rehearse:          [false, false],
    'pass-trial':      [false, false],
    'fail-trial':      [false, false],
    'skip-trial':      [false, false],
    'go-cold':         [false, false],
    retire:            [false, false],
    scale:             [true,  false],
    'repeat-stop':     [true,  false],
    stopped:           [true,  false],
    'delete-cluster':  [true,  false],
    confirm:           [true,  false],
    release:           [true,  false],
    prepare:           [false, true],
    'release-job':     [false, true],
    'discard-spare':   [false, true],
    submit:            [true,  true],
    'hand-over':       [true,  true],
    'switch-cluster':  [true,  true],
    finalize:          [true,  true],
  };
  for (const [name, [liveView, oldClusterGone]] of Object.entries(rules)) {
    const view = liveView ? 'needs a live view' : 'may go by the cache';
    it(`${name} ${view}, and ${oldClusterGone ? 'waits' : 'does not wait'} for the old cluster to go`, () => {
      const action = step(name as Action['action']);
      expect(needs('needsLiveView', aSituation(), action)).to.equal(liveView);
      expect(needs('needsOldClusterGone', aSituation(), action)).to.equal(oldClusterGone);
    });
  }

  const rows = (need: Parameters<typeof needs>[0], cases: [string, SituationChanges, Action, boolean][]) => {
    for (const [title, changes, action, expected] of cases)
      it(title, () => expect(needs(need, aSituation(changes), action)).to.equal(expected));
  };

  describe('a live view', () => {
    // prettier-ignore
    rows('needsLiveView', [
      ['is needed to tear a cluster down', {}, stop('teardown', 'upgrade'), true],
      ['is not needed to ask Flink for a stop', {}, stop('savepoint', 'upgrade'), false],
      ['is not needed for that on a session cluster that is up', onSessionCluster(), stop('cancel', 'upgrade'), false],
      ['is needed to leave a session cluster that seems to be draining', onSessionCluster({ state: 'draining' }), stop('savepoint', 'upgrade'), true],
      ['is not needed to record an end that Flink has just reported', listedAs('FINISHED'), step('stopped'), false],
      ['is not needed to hand over after such an end', listedAs('CANCELED'), step('hand-over'), false],
      ['is needed to record an end that only the status knows of', given(statusIs('FINISHED'), noAnswer), step('stopped'), true],
      ['is needed to hand over from a job that is no longer listed', noJobs, step('hand-over'), true],
    ]);
  });

  describe('the old cluster', () => {
    // prettier-ignore
    rows('needsOldClusterGone', [
      ['has to be gone before a running job is stopped for an upgrade', {}, stop('savepoint', 'upgrade'), true],
      ['does not hold up the upgrade of a job that is down', jobIs('RESTARTING'), stop('teardown', 'upgrade'), false],
      ['does not hold up a suspend', {}, stop('savepoint', 'suspend'), false],
    ]);
  });

  describe('what is recorded first', () => {
    const recordAfter = (action: Action) => {
      const situation = aSituation();
      const draft = { record: { ...situation.stored.record } } as Draft;
      ruleOf(action).record?.(draft, action, situation);
      return draft.record;
    };

    it('is the given changes, for update-record', () => {
      expect(recordAfter(step('update-record', { changes: { keepState: true } }))).to.include({ keepState: true });
    });

    it('is that scaling has begun, for scale', () => {
      expect(recordAfter(step('scale'))).to.include({ scaling: true });
    });
  });
});
