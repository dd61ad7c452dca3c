import { diffSpecs } from '../../../flink/model/diff.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import type { Situation, Target } from '../situation.js';
import type { StateView } from '../state/stored-state.js';

export const needsAction = (change: Target['change']): boolean => change !== 'none' && change !== 'ignore';

/** What should run, or `undefined` while there has never been a valid spec. */
export function targetOf({ desired, generation, history }: Situation): Target | undefined {
  const { reconciled, record, phase } = history;
  if (!reconciled)
    return desired && { model: desired, recorded: desired, isCurrent: true, rollback: false, change: 'upgrade' };

  const edit =
    !desired || record.generation === generation ? 'none' : diffSpecs(reconciled.spec, desired.spec, desired.mode).kind;
  const change = desired && history.hasRun && record.run?.outdated && edit !== 'redeploy' ? 'upgrade' : edit;
  // A repair brings back what ran, even if an edit is waiting: that edit has yet to pass its checks.
  const repairing = record.stop?.purpose === 'restart' && record.stop.generation === generation;
  if (desired && needsAction(change) && !repairing) {
    return { model: desired, recorded: desired, isCurrent: true, rollback: false, change };
  }
  const isCurrent = !!desired && !needsAction(change);
  // For a generation that is already recorded, the record may hold more than the spec: an autoscaler's changes.
  const recorded = isCurrent && record.generation !== generation ? desired : reconciled;
  const goingBack = phase === 'ROLLING_BACK' || phase === 'ROLLED_BACK' || record.stop?.purpose === 'rollback';
  const stable = goingBack ? history.stable() : undefined;
  return { model: stable ?? recorded, recorded, isCurrent, rollback: !!stable, change: isCurrent ? change : 'none' };
}

/** What a submission that was never recorded has started. */
export function submittedTarget(history: StateView, recorded: ResolvedSpec): Target {
  const rollback = history.phase === 'ROLLING_BACK';
  return { model: (rollback && history.stable()) || recorded, recorded, isCurrent: false, rollback, change: 'none' };
}
