import { diffSpecs, type Change } from '../../../flink/model/diff.js';
import type { SpecSummary } from '../../../flink/model/summary.js';
import { hasRun } from '../lifecycle.js';
import type { Situation } from '../situation.js';
import type { Target } from '../step.js';

export const needsAction = (change: Target['change']): boolean => change !== 'none' && change !== 'ignore';

/** The spec is invalid, and the recorded one is not known to be any better, since it is not what ran. */
export const hasOnlyStandIn = ({ desired, stored }: Situation): boolean => !desired && !!stored.record.run?.specDigest;

const isGoingBack = ({ phase, record }: Situation['stored']) =>
  phase === 'ROLLING_BACK' || phase === 'ROLLED_BACK' || record.stop?.purpose === 'rollback';

/** What should run, or `undefined` while there has never been a valid spec. */
export function targetOf({ lifecycle, desired, revision, stored }: Situation): Target | undefined {
  const { reconciled, record } = stored;
  if (!reconciled)
    return desired && { model: desired, recorded: desired, isCurrent: true, rollback: false, change: 'upgrade' };

  const edit = !desired || record.generation === revision ? 'none' : editOf(stored, reconciled, desired);
  const change = desired && hasRun(lifecycle) && record.run?.outdated && edit !== 'redeploy' ? 'upgrade' : edit;
  // A repair brings back what ran, even if an edit is waiting: that edit has yet to pass its checks.
  const repairing = record.stop?.purpose === 'restart' && record.stop.generation === revision;
  if (desired && needsAction(change) && !repairing) {
    return { model: desired, recorded: desired, isCurrent: true, rollback: false, change };
  }
  const isCurrent = !!desired && !needsAction(change);
  // For a revision that is already recorded, the record may hold more than the spec: an autoscaler's changes.
  const recorded = isCurrent && record.generation !== revision ? desired : reconciled;
  const stable = isGoingBack(stored) ? stored.stable : undefined;
  return { model: stable ?? recorded, recorded, isCurrent, rollback: !!stable, change: isCurrent ? change : 'none' };
}

/** An edit that would restart nothing is still tried, if it may mend a spec that has failed. */
function editOf(stored: Situation['stored'], reconciled: SpecSummary, desired: SpecSummary) {
  const { job, record } = stored;
  const { kind, changes } = diffSpecs(reconciled.spec, desired.spec, desired.mode);
  const hasNotRestored = job.state === 'FAILED' || record.run?.ranSince === undefined;
  const mayMend = ({ field, after }: Change) =>
    isGoingBack(stored)
      ? !field.endsWith('TriggerNonce')
      : hasNotRestored && field === 'spec.job.allowNonRestoredState' && after === true;
  return kind === 'ignore' && changes.some(mayMend) ? 'upgrade' : kind;
}

/** What a submission that was never recorded has started. */
export function submittedTarget(stored: Situation['stored'], recorded: SpecSummary): Target {
  const rollback = stored.phase === 'ROLLING_BACK';
  return { model: (rollback && stored.stable) || recorded, recorded, isCurrent: false, rollback, change: 'none' };
}
