import { errorType, stalled, working } from '../../verdict.js';
import type { SessionCluster } from '../session/session-cluster.js';
import { wait, type Wait, type Situation, type Step, type Target } from '../situation.js';
import { isSuspended, isTerminal } from '../state/stored-state.js';
import { needsAction, submittedTarget } from './target.js';

/** How long a submission that got no answer may still turn into a job. */
const DOUBT_MS = 60_000;
const RESUBMIT_MS = 5000;
const DOUBT_POLL_MS = 1000;

/** A job with no recorded run may be on its cluster after all. This settles that before anything else is done. */
export function settleSubmission(situation: Situation, target: Target | undefined): Step | undefined {
  const { now, history, seen, deletedAt } = situation;
  const { reconciled, record } = history;
  const { submitting } = record;
  const { job, cluster } = seen;
  if (!reconciled) return undefined;
  if (job.reach === 'listed' && (submitting || !isTerminal(job.state))) {
    // With no attempt pending, it is one that was given up long ago, perhaps of an older spec.
    return { action: 'confirm', target: submittedTarget(history, reconciled), outdated: !submitting || undefined };
  }
  if (!submitting) return undefined;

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
  const isSameSpec =
    deletedAt === undefined && target && !needsAction(target.change) && !isSuspended(target.model.spec);
  if (job.reach === 'unlisted' && isSameSpec && age >= RESUBMIT_MS && seen.sessionCluster?.state === 'up')
    return undefined;
  const waiting = working(
    'Submitting',
    `Waiting to see whether a submission arrived${submitting.cause ? `: ${submitting.cause}` : ''}`,
  );
  return wait({ ...waiting, errorType: submitting.cause && errorType('Reconciliation') }, DOUBT_POLL_MS);
}

/** Why a job cannot be submitted to its cluster now, if it cannot. The cluster wakes its jobs when it changes. */
export function waitForSessionCluster(
  { seen, options }: Situation,
  { state, model }: SessionCluster,
): Wait | undefined {
  const { job, cluster } = seen;
  const slow = options['observer.progress-check.interval'];
  if (state === 'missing')
    return wait(stalled('ClusterNotFound', `FlinkDeployment ${model.name} does not exist`), slow);
  if (state === 'up' && job.reach !== 'unreachable') return undefined;
  const why =
    state === 'up' && job.reach === 'unreachable' ? (cluster.trouble?.message ?? job.why) : 'it is being deployed';
  return wait(
    working('WaitingForCluster', `Waiting for session cluster ${model.name}: ${why}`),
    state === 'up' && cluster.ready ? DOUBT_POLL_MS : slow,
  );
}
