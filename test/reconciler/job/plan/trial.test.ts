import type { Fit } from '../../../../src/reconciler/job/situation.js';
import { aSpec, type SituationChanges } from '../../../../src/testing/situation.js';
import { gone, haHolds, onSessionCluster, SESSION_CLUSTER, STATELESS } from './situations.js';
import { coming, DOWN, EDITED, editTo, image, spare, startedAgo, TRIED } from './spares.js';
import { does, failsUpgrade, fetches, ROUTINE, SLOW, stops, working } from './steps.js';
import { given, MINUTE, NOW, SECOND, table } from './table.js';

const trialIs = (on: boolean): SituationChanges => ({ options: { 'job.upgrade.trial.enabled': on } });
const fit = (fit: Fit): SituationChanges => ({ seen: { fit } });
const compared = (...misfits: string[]) => fit({ snapshot: 'read', path: 's3://lake/cp/chk-7', misfits });
const unreadFor = (ms: number) => fit({ snapshot: 'unread', why: 'access denied', since: NOW - ms });
const THROWS = spare({ gate: { state: 'failed', error: 'NumberFormatException: ten' } });
const BY_SAVEPOINT = stops('savepoint', 'upgrade');

describe('the trial', () => {
  describe('of a warm upgrade', () => {
    const HELD = given(EDITED, startedAgo(SECOND), spare({ rehearsed: false }));

    // prettier-ignore
    table([
      ['fails if main() throws, quoting it', given(HELD, THROWS), does('fail-trial', { failure: /NumberFormatException: ten\. .*restartNonce/ })],
      ['fails for that also if the old job is down', given(HELD, THROWS, DOWN), does('fail-trial')],
      ['fails for that also in a restarted JobManager, after it was passed', given(HELD, THROWS, TRIED), does('fail-trial')],
      ['compares the graph with the state, before any slot is there', given(HELD, spare({ slots: 0 })), fetches('fit')],
      ['is passed by a graph that fits', given(HELD, compared()), does('pass-trial', { proof: /fits s3:.*chk-7/ })],
      ['is passed if there is no snapshot', given(HELD, fit({ snapshot: 'none' })), does('pass-trial', { proof: /no snapshot/ })],
      ['compares nothing for a job that is to start empty', given(HELD, { spec: aSpec(STATELESS) }, editTo({ upgradeMode: 'stateless' })), does('pass-trial')],
      ['fails with every misfit, and what to do', given(HELD, compared('One', 'Two')), does('fail-trial', { failure: /One\. Two\. .*allowNonRestoredState/ })],
      ['tries again to read a snapshot, for 15 s', given(HELD, unreadFor(15 * SECOND - 1)), working('Trying', /runs on/)],
      ['is passed over after that', given(HELD, unreadFor(15 * SECOND)), does('skip-trial', { why: /cannot be read: access denied/ })],
      ['is passed over if the job cannot be held', given(HELD, spare({ gate: { state: 'unsupported', why: 'no such field' } })), does('skip-trial', { why: /no such field/ })],
      ['is not repeated for the same edit', given(HELD, TRIED), does('rehearse')],
      ['is made again for the next edit', given(HELD, { record: { trial: { generation: 1, failure: 'no' } } }), fetches('fit')],
      ['can be turned off', given(HELD, trialIs(false)), does('rehearse')],
      ['then leaves a main() that throws to a cold start', given(HELD, trialIs(false), THROWS), does('go-cold', { why: /NumberFormatException/ })],
      ['gets a cluster of its own once the upgrade has gone cold', given(EDITED, { record: { coldGeneration: 2 } }), does('prepare', { role: 'trial' })],
    ]);
  });

  describe('of a cold upgrade', () => {
    const COLD = given(EDITED, trialIs(true), { options: { 'job.upgrade.strategy': 'cold' } });
    const STARTED = given(COLD, startedAgo(SECOND, 'trial'));
    const NO_NODE = coming({ trouble: { reason: 'Unschedulable', message: 'no node' } });

    // prettier-ignore
    table([
      ['starts a trial cluster', COLD, does('prepare', { role: 'trial', model: { spec: { image } } })],
      ['waits for it', given(STARTED, coming()), working('Trying', /its trial cluster starts/, SLOW)],
      ['is stalled if it is late', given(COLD, startedAgo(5 * MINUTE, 'trial'), coming()), failsUpgrade('TrialNotReady', /left as it is/, SLOW)],
      ['is passed over if there is no room', given(COLD, startedAgo(MINUTE, 'trial'), NO_NODE), does('skip-trial', { why: /no room/ })],
      ['needs no slots', given(STARTED, spare({ slots: 0 }), compared()), does('pass-trial')],
      ['has its cluster removed before the stop', given(COLD, TRIED, { record: { retired: { id: 'orders-a', at: NOW } } }), does('retire')],
      ['then lets the job be stopped', given(COLD, TRIED), BY_SAVEPOINT],
      ['gives up its cluster if the strategy has become warm', given(STARTED, { options: { 'job.upgrade.strategy': 'warm' } }), does('discard-spare')],
      ['is passed over for a Python job', given(COLD, editTo({ entryClass: 'org.apache.flink.client.python.PythonDriver' })), does('skip-trial', { why: /Python/ })],
      ['is passed over for a session job', given(COLD, onSessionCluster()), does('skip-trial', { why: /session job/ })],
      ['is not made for a session cluster', given(COLD, { spec: aSpec(SESSION_CLUSTER), edit: aSpec({ image, job: null }) }), fetches('session-jobs')],
      ['is not made for a job that is down', given(COLD, DOWN), stops('teardown', 'upgrade')],
    ]);
  });

  describe('once it has failed', () => {
    const FAILED = given(EDITED, { record: { trial: { generation: 2, failure: 'it threw' } } });
    const STALLED = failsUpgrade('TrialFailed', /left as it is: it threw/, ROUTINE);

    // prettier-ignore
    table([
      ['leaves the job running', FAILED, STALLED],
      ['is not checked again by another operator', given(FAILED, { seen: { checks: undefined } }), STALLED],
      ['is not overruled by an old job that is down', given(FAILED, DOWN), failsUpgrade('TrialFailed', /left as it is: it threw/, SLOW)],
      ['lets the old job be repaired', given(FAILED, gone, haHolds(7)), stops('teardown', 'restart')],
    ]);
  });
});
