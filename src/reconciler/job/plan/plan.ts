import { withImpliedHa } from '../../../flink/model/implied-ha.js';
import type { Situation, Step } from '../situation.js';
import { planAdoption } from './adoption.js';
import { planDeletion } from './deletion.js';
import { planClusters, withRetirement } from './other-clusters.js';
import { planRunning } from './running.js';
import { settleSubmission } from './session-job.js';
import { startsAnother } from './stop-method.js';
import { planStopped } from './stopped.js';
import { targetOf } from './target.js';

/** The next step for a resource. Pure: no I/O, no clock, no logger. */
export function plan(situation: Situation): Step {
  return (
    planAdoption(situation) ??
    withHaRights(situation, withRetirement(situation, planClusters(situation) ?? planJob(situation)))
  );
}

/** Whether the next cluster gets the HA that its spec says nothing of is settled before anything is done towards it. */
function withHaRights(situation: Situation, step: Step): Step {
  const leadsToCluster =
    step.action === 'stop'
      ? startsAnother(step.stop.purpose)
      : step.action === 'check' || step.action === 'prepare' || step.action === 'submit';
  const next = leadsToCluster && situation.seen.mayUseHa === undefined && targetOf(situation)?.model;
  const model = next && withImpliedHa(next);
  return model && model.impliedHa && !situation.seen.sessionCluster
    ? { action: 'fetch', at: 'ha-rights', model }
    : step;
}

function planJob(situation: Situation): Step {
  const { record, hasRun } = situation.history;
  if (record.probing) return { action: 'delete-probe' };
  const pending = situation.seen.sessionCluster && !hasRun && settleSubmission(situation, targetOf(situation));
  if (pending) return pending;
  if (situation.deletedAt !== undefined) return planDeletion(situation, situation.deletedAt);
  return hasRun ? planRunning(situation) : planStopped(situation);
}
