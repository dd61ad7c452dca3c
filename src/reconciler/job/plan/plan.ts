import type { Situation } from '../situation.js';
import type { Step } from '../step.js';
import { planAdoption } from './adoption.js';
import { planDeletion } from './deletion.js';
import { planOtherClusters, withRetirement } from './other-clusters.js';
import { planRunning, planStopping } from './running.js';
import { confirmLateSubmission, settleSubmission } from './session-job.js';
import { startsAnother } from './stop-method.js';
import { planStart } from './stopped.js';
import { targetOf } from './target.js';

/**
 * The next step for a resource. Pure: no I/O, no clock, no logger.
 * A job goes from `new` to `running`, and in each upgrade through `stopping` and `stopped` back to `running`. On a
 * session cluster it is `submitting` until Flink has answered. docs/architecture.md has the diagram.
 */
export function plan(situation: Situation): Step {
  // Nothing is decided from a record that may not be the newest.
  if (situation.stored.record.unverified) return planAdoption(situation);
  const step = planOtherClusters(situation) ?? planJob(situation);
  return withHaRights(situation, withRetirement(situation, step));
}

function planJob(situation: Situation): Step {
  const { lifecycle, stored, deletedAt } = situation;
  if (stored.record.probing) return { action: 'delete-probe' };
  const deletion = () => (deletedAt === undefined ? undefined : planDeletion(situation, deletedAt));
  switch (lifecycle.is) {
    case 'new':
      return confirmLateSubmission(situation) ?? deletion() ?? planStart(situation);
    case 'submitting':
      return settleSubmission(situation, lifecycle.submission) ?? deletion() ?? planStart(situation);
    case 'running':
      return deletion() ?? planRunning(situation);
    case 'stopping':
      return deletion() ?? planStopping(situation, lifecycle.stop);
    case 'stopped':
      return confirmLateSubmission(situation) ?? deletion() ?? planStart(situation);
  }
}

/** Whether the next cluster gets the HA that its spec says nothing of is settled before anything is done towards it. */
function withHaRights(situation: Situation, step: Step): Step {
  const leadsToCluster =
    step.action === 'stop'
      ? startsAnother(step.stop.purpose)
      : step.action === 'check' || step.action === 'prepare' || step.action === 'submit';
  const model = leadsToCluster && situation.seen.mayUseHa === undefined && targetOf(situation)?.model;
  return model && model.impliedSetup ? { action: 'fetch', at: 'ha-rights', model } : step;
}
