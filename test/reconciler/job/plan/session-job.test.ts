import { expect } from 'chai';
import type { OperatorRecord } from '../../../../src/api/record.js';
import { plan } from '../../../../src/reconciler/job/plan/plan.js';
import { aSituation, aSpec } from '../../../../src/testing/situation.js';
// prettier-ignore
import {
  FROM_SAVEPOINT, listedAs, noAnswer, noCluster, noJobs, onSessionCluster, STATELESS, SUSPENDED, untouched,
} from './situations.js';
import { does, fetches, SLOW, stalled, submits, working } from './steps.js';
import { given, MINUTE, NOW, SECOND, table } from './table.js';

/** A job that is to start from its savepoint, on a session cluster that is up. */
const STOPPED = given(onSessionCluster(), noJobs, {
  hasRun: false,
  record: { final: true, restore: FROM_SAVEPOINT },
  cluster: { jobManager: 'present', ready: true, firstProcess: true },
  seen: { mayUseHa: true },
});
const SUBMITS = submits(FROM_SAVEPOINT);

describe('a job on a session cluster', () => {
  describe('that is to start', () => {
    const CRASHING = {
      cluster: { ready: false, trouble: { reason: 'CrashLoopBackOff', message: 'it crashes' } },
    } as const;

    // prettier-ignore
    table([
      ['is submitted to a cluster that is up', STOPPED, SUBMITS],
      ['is stalled while its cluster does not exist', given(STOPPED, onSessionCluster({ state: 'missing' }), noCluster), stalled('ClusterNotFound', /FlinkDeployment shared does not exist/, SLOW)],
      ['waits for a cluster that is being deployed', given(STOPPED, onSessionCluster({ state: 'down' }), noCluster), working('WaitingForCluster', /cluster shared: it is being deployed/, SLOW)],
      ['is not submitted to a draining cluster, though it answers', given(STOPPED, onSessionCluster({ state: 'draining' })), working('WaitingForCluster', /being deployed/, SLOW)],
      ['asks a ready JobManager again soon after a failed call', given(STOPPED, noAnswer), working('WaitingForCluster', /shared: connection refused/, SECOND)],
      ['tells why the cluster’s pods do not come up', given(STOPPED, noAnswer, CRASHING), working('WaitingForCluster', /shared: it crashes/, SLOW)],
    ]);
  });

  describe('whose submission was given up', () => {
    // prettier-ignore
    table([
      ['is recorded as outdated if it runs after all', given(STOPPED, listedAs('RUNNING')), does('confirm', { outdated: true, target: { isCurrent: false } })],
      ['is not taken for running by its ended predecessor', given(STOPPED, listedAs('FINISHED')), SUBMITS],
      ['is not confirmed with no recorded spec', given(STOPPED, listedAs('RUNNING'), { stored: { reconciled: undefined } }), SUBMITS],
      ['is not what a job on a cluster of its own is taken for', given(STOPPED, listedAs('RUNNING'), { placement: { on: 'own-cluster' } }), fetches('ha')],
    ]);
  });

  describe('whose submission got no answer', () => {
    const sentAgo = (ms: number, fields: Partial<OperatorRecord['submitting']> = {}) =>
      given(STOPPED, { record: { submitting: { at: NOW - ms, process: 'pod/0', ...fields } } });
    const REPLACED = { cluster: { firstProcess: false } };
    const WAITS = working('Submitting', /whether a submission arrived$/, SECOND);
    const GIVES_UP = does('update-record', { changes: { restore: undefined } });
    const DOUBTS = does('update-record', {
      changes: { restore: { from: 'unknown', why: /JobManager was replaced.*may have run/, search: true } },
    });

    // prettier-ignore
    table([
      ['is confirmed once Flink lists it', given(sentAgo(SECOND), listedAs('RUNNING')), does('confirm', { outdated: undefined, target: { change: 'none' } })],
      ['is confirmed even if it has ended since', given(sentAgo(SECOND), listedAs('FAILED')), does('confirm')],
      ['is waited for at first, with no error', sentAgo(5 * SECOND - 1), { ...WAITS, verdict: { ...WAITS.verdict, errorType: undefined } }],
      ['shows why the request failed meanwhile', sentAgo(SECOND, { cause: 'socket hang up' }), working('Submitting', /arrived: socket hang up/, SECOND, 'Reconciliation')],
      ['is sent again after five seconds', sentAgo(5 * SECOND), SUBMITS],
      ['is sent again after an edit that needs no restart', given(sentAgo(5 * SECOND), { edit: aSpec({ job: { upgradeMode: 'last-state' } }) }), SUBMITS],
      ['is sent again at once if no spec is recorded', given(sentAgo(SECOND), { stored: { reconciled: undefined } }), SUBMITS],
      ['is not sent again under a new spec, since the old one may yet start', given(sentAgo(5 * SECOND), { edit: aSpec({ job: { parallelism: 2 } }) }), WAITS],
      ['is not sent again once suspended', given(sentAgo(5 * SECOND), { spec: aSpec(SUSPENDED) }), WAITS],
      ['is not sent again once deleted', given(sentAgo(5 * SECOND), { deletedAt: NOW }), WAITS],
      ['is not sent again to a draining cluster', given(sentAgo(5 * SECOND), onSessionCluster({ state: 'draining' })), WAITS],
      ['is not sent again to a cluster that does not answer', given(sentAgo(5 * SECOND), noAnswer), WAITS],
      ['is given up when it has not been listed for a minute', sentAgo(MINUTE), GIVES_UP],
      ['is given up after a minute if the cluster has gone', given(sentAgo(MINUTE), noCluster), GIVES_UP],
      ['is never given up while the cluster does not answer', given(sentAgo(10 * MINUTE), noAnswer), WAITS],
      ['may have run if the JobManager was replaced', given(sentAgo(SECOND), REPLACED), DOUBTS],
      ['may have run if the JobManager has gone', given(sentAgo(SECOND), REPLACED, noCluster), DOUBTS],
      ['is waited for until the new JobManager answers', given(sentAgo(SECOND), REPLACED, noAnswer), WAITS],
      ['keeps its restore point if it is known to have made no progress', given(sentAgo(SECOND), REPLACED, untouched), GIVES_UP],
      ['has no state to doubt if it is stateless', given(sentAgo(SECOND), REPLACED, { spec: aSpec(STATELESS) }), GIVES_UP],
      ['is not doubted if the JobManager that it went to was not recorded', given(sentAgo(SECOND, { process: undefined }), REPLACED), WAITS],
    ]);

    it('is cleared from the record when it is given up', () => {
      expect(plan(aSituation(sentAgo(MINUTE)))).to.have.deep.property('changes', { submitting: undefined });
    });

    it('no longer counts as new when it may have run', () => {
      const step = plan(aSituation(given(sentAgo(SECOND), REPLACED, { record: { fresh: true } })));
      expect(step).to.have.property('changes').that.includes({ submitting: undefined, fresh: undefined });
    });
  });
});
