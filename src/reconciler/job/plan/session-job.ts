import type { OperatorRecord } from '../../../api/record.js';
import { errorType, stalled, working } from '../../verdict.js';
import { sharedClusterOf } from '../placement.js';
import type { Situation } from '../situation.js';
import { isSuspended, isTerminal } from '../state/stored-state.js';
import { wait, type Step, type Wait } from '../step.js';
import { needsAction, submittedTarget, targetOf } from './target.js';

/** How long a submission that got no answer may still turn into a job. */
const DOUBT_MS = 60_000;
const RESUBMIT_MS = 5000;
const DOUBT_POLL_MS = 1000;

/** With no submission pending, a job that runs is one that was given up long ago, perhaps of an older spec. */
export function confirmLateSubmission({ placement, stored, seen: { job } }: Situation): Step | undefined {
  const runs = placement.on === 'session-cluster' && job.reach === 'listed' && !isTerminal(job.state);
  return runs && stored.reconciled
    ? { action: 'confirm', target: submittedTarget(stored, stored.reconciled), outdated: true }
    : undefined;
}

/** Finds out whether a submission arrived. Gives `undefined` when it is to be sent again. */
export function settleSubmission(
  situation: Situation,
  submitting: NonNullable<OperatorRecord['submitting']>,
): Step | undefined {
  const { now, placement, stored, seen, deletedAt } = situation;
  const { reconciled } = stored;
  const { job, cluster } = seen;
  if (!reconciled) return undefined;
  if (job.reach === 'listed') return { action: 'confirm', target: submittedTarget(stored, reconciled) };

  const settled: Step = { action: 'update-record', changes: { submitting: undefined } };
  const wasReplaced = !!submitting.process && !cluster.firstProcess;
  if (wasReplaced && (job.reach === 'unlisted' || cluster.jobManager === 'absent')) {
    if (seen.untouched || reconciled.upgradeMode === 'stateless') return settled;
    const why = 'the JobManager was replaced after a submission whose outcome was not seen, so the job may have run';
    return {
      action: 'update-record',
      changes: { submitting: undefined, fresh: undefined, restore: { from: 'unknown', why, search: true } },
    };
  }
  const age = now - submitting.at;
  if ((job.reach === 'unlisted' || cluster.jobManager === 'absent') && age >= DOUBT_MS) return settled;
  const target = targetOf(situation);
  const isSameSpec =
    deletedAt === undefined && target && !needsAction(target.change) && !isSuspended(target.model.spec);
  if (job.reach === 'unlisted' && isSameSpec && age >= RESUBMIT_MS && sharedClusterOf(placement)?.state === 'up')
    return undefined;
  const waiting = working(
    'Submitting',
    `Waiting to see whether a submission arrived${submitting.cause ? `: ${submitting.cause}` : ''}`,
  );
  return wait({ ...waiting, errorType: submitting.cause && errorType('Reconciliation') }, DOUBT_POLL_MS);
}

/** Why a job cannot be submitted to its cluster now, if it cannot. The cluster wakes its jobs when it changes. */
export function waitForSessionCluster({ placement, seen, options }: Situation): Wait | undefined {
  if (placement.on !== 'session-cluster') return undefined;
  const { state, name } = placement.cluster;
  const { job, cluster } = seen;
  const slow = options['observer.progress-check.interval'];
  if (state === 'missing') return wait(stalled('ClusterNotFound', `FlinkDeployment ${name} does not exist`), slow);
  if (state === 'up' && job.reach !== 'unreachable') return undefined;
  const why =
    state === 'up' && job.reach === 'unreachable' ? (cluster.trouble?.message ?? job.why) : 'it is being deployed';
  return wait(
    working('WaitingForCluster', `Waiting for session cluster ${name}: ${why}`),
    state === 'up' && cluster.ready ? DOUBT_POLL_MS : slow,
  );
}
