import type { Situation } from './situation.js';
import { recordAdopted, recordLoaded } from './state/adopted.js';
import type { Draft } from './state/draft.js';
import { recordRollbackOfRefused, recordStopIntent, recordStoppedRun } from './state/stopping.js';
import { isTerminal } from './state/stored-state.js';
import { recordAccepted, recordConfirmed, updateRecord } from './state/transitions.js';
import { recordTrialFailed, recordTrialPassed, recordTrialSkipped } from './state/trial.js';
import { recordCold, recordOwnName, recordSpareDiscarded } from './state/warm.js';
import type { Action, StepOf } from './step.js';

interface StepRule<Step> {
  /** It rests on something being absent or ended, which a cache cannot vouch for. */
  needsLiveView: boolean | ((step: Step, situation: Situation) => boolean);
  /** It has to wait until a cluster that is no longer needed has gone. */
  needsOldClusterGone: boolean | ((step: Step, situation: Situation) => boolean);
  /** What is recorded before anything is done. The operator and `flink-operator plan` both apply it. */
  record?: (draft: Draft, step: Step, situation: Situation) => void;
}

/** Flink's own word that the job has ended is as fresh as can be. */
export const hasJustEnded = ({ seen: { job } }: Situation): boolean => job.reach === 'listed' && isTerminal(job.state);

const unlessJustEnded = (_: unknown, situation: Situation) => !hasJustEnded(situation);

/** A new step does not compile until it has a row here, and a case in `act`. */
// prettier-ignore
const RULES: { [Name in Action['action']]: StepRule<StepOf<Name>> } = {
  'update-record': { needsLiveView: false, needsOldClusterGone: false, record: (draft, { changes }) => updateRecord(draft, changes) },
  'load-record': { needsLiveView: false, needsOldClusterGone: false, record: recordLoaded },
  adopt: { needsLiveView: false, needsOldClusterGone: false, record: recordAdopted },
  accept: { needsLiveView: false, needsOldClusterGone: false, record: recordAccepted },
  check: { needsLiveView: false, needsOldClusterGone: false },
  'delete-probe': { needsLiveView: false, needsOldClusterGone: false },
  scale: { needsLiveView: true, needsOldClusterGone: false, record: (draft) => updateRecord(draft, { scaling: true }) },
  stop: {
    // A cached session cluster may have finished draining long ago.
    needsLiveView: ({ stop }, { placement }) =>
      stop.how === 'teardown' || (placement.on === 'session-cluster' && placement.cluster.state === 'draining'),
    // A job that works is not stopped for a start that would then have to wait.
    needsOldClusterGone: ({ stop }, { stored }) => stop.purpose === 'upgrade' && stored.job.state === 'RUNNING',
    record: recordStopIntent,
  },
  'repeat-stop': { needsLiveView: true, needsOldClusterGone: false },
  stopped: { needsLiveView: unlessJustEnded, needsOldClusterGone: false, record: recordStoppedRun },
  'roll-back': { needsLiveView: false, needsOldClusterGone: false, record: recordRollbackOfRefused },
  'delete-cluster': { needsLiveView: true, needsOldClusterGone: false },
  submit: { needsLiveView: true, needsOldClusterGone: true },
  confirm: { needsLiveView: true, needsOldClusterGone: false, record: recordConfirmed },
  release: { needsLiveView: true, needsOldClusterGone: false },
  prepare: { needsLiveView: false, needsOldClusterGone: true },
  'release-spare': { needsLiveView: false, needsOldClusterGone: false },
  'pass-trial': { needsLiveView: false, needsOldClusterGone: false, record: recordTrialPassed },
  'fail-trial': { needsLiveView: false, needsOldClusterGone: false, record: recordTrialFailed },
  'skip-trial': { needsLiveView: false, needsOldClusterGone: false, record: recordTrialSkipped },
  rehearse: { needsLiveView: false, needsOldClusterGone: false },
  'hand-over': { needsLiveView: unlessJustEnded, needsOldClusterGone: true },
  'release-job': { needsLiveView: false, needsOldClusterGone: true },
  'go-cold': { needsLiveView: false, needsOldClusterGone: false, record: recordCold },
  'discard-spare': { needsLiveView: false, needsOldClusterGone: true, record: recordSpareDiscarded },
  retire: { needsLiveView: false, needsOldClusterGone: false },
  'switch-cluster': { needsLiveView: true, needsOldClusterGone: true, record: recordOwnName },
  finalize: { needsLiveView: true, needsOldClusterGone: true },
};

export const ruleOf = ({ action }: Action) => RULES[action] as StepRule<Action>;

export function needs(need: 'needsLiveView' | 'needsOldClusterGone', situation: Situation, step: Action): boolean {
  const rule = ruleOf(step)[need];
  return typeof rule === 'boolean' ? rule : rule(step, situation);
}
