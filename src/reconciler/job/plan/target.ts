import { diffSpecs } from '../../../flink/model/diff.js';
import type { SpecSummary } from '../../../flink/model/summary.js';
import { hasRun } from '../lifecycle.js';
import type { Situation } from '../situation.js';
import type { Target } from '../step.js';

export const needsAction = (change: Target['change']): boolean => change !== 'none' && change !== 'ignore';

/** The spec is invalid, and the recorded one is not known to be any better, since it is not what ran. */
export const hasOnlyStandIn = ({ desired, stored }: Situation): boolean => !desired && !!stored.record.run?.specDigest;

/** What should run, or `undefined` while there has never been a valid spec. */
export function targetOf({ lifecycle, desired, revision, stored }: Situation): Target | undefined {
  const { reconciled, record, phase } = stored;
  if (!reconciled)
    return desired && { model: desired, recorded: desired, isCurrent: true, rollback: false, change: 'upgrade' };

  const edit =
    !desired || record.generation === revision ? 'none' : diffSpecs(reconciled.spec, desired.spec, desired.mode).kind;
  const change = desired && hasRun(lifecycle) && record.run?.outdated && edit !== 'redeploy' ? 'upgrade' : edit;
  // A repair brings back what ran, even if an edit is waiting: that edit has yet to pass its checks.
  const repairing = record.stop?.purpose === 'restart' && record.stop.generation === revision;
  if (desired && needsAction(change) && !repairing) {
    return { model: desired, recorded: desired, isCurrent: true, rollback: false, change };
  }
  const isCurrent = !!desired && !needsAction(change);
  // For a revision that is already recorded, the record may hold more than the spec: an autoscaler's changes.
  const recorded = isCurrent && record.generation !== revision ? desired : reconciled;
  const goingBack = phase === 'ROLLING_BACK' || phase === 'ROLLED_BACK' || record.stop?.purpose === 'rollback';
  const stable = goingBack ? stored.stable : undefined;
  return { model: stable ?? recorded, recorded, isCurrent, rollback: !!stable, change: isCurrent ? change : 'none' };
}

/** What a submission that was never recorded has started. */
export function submittedTarget(stored: Situation['stored'], recorded: SpecSummary): Target {
  const rollback = stored.phase === 'ROLLING_BACK';
  return { model: (rollback && stored.stable) || recorded, recorded, isCurrent: false, rollback, change: 'none' };
}
