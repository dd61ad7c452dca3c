// The trial before a stop: the new main() has to reach execute(), with a graph that fits the running job's state.
import { refused, working } from '../../verdict.js';
import type { Situation, SpareView } from '../situation.js';
import { wait, type Step, type Target } from '../step.js';
import { needsAction } from './target.js';

/** Flink deletes a checkpoint when the next completes, and may go on naming it for a few seconds. */
const READ_FOR_MS = 15_000;
const READ_AGAIN_MS = 700;
/** So that the advice after it is not cut off. */
const MAX_CAUSE_LENGTH = 1200;

const AFTER_EXCEPTION = 'Correct the job, or revert the edit. To try the same spec again, change spec.restartNonce.';
const AFTER_MISFIT =
  'Make the job fit its state, or revert the edit. To drop state that no operator takes, set spec.job.allowNonRestoredState.';

export const skipTrial = (why: string): Step => ({ action: 'skip-trial', why });

const fail = (cause: string, advice: string): Step => ({
  action: 'fail-trial',
  failure: `${cause.slice(0, MAX_CAUSE_LENGTH).replace(/\.$/, '')}. ${advice}`,
});

/** The trial of the current revision, once it is over. */
export const trialOf = ({ revision, stored: { record } }: Situation) =>
  record.trial?.generation === revision ? record.trial : undefined;

export const asksForWarm = ({ options, placement, stored }: Situation): boolean =>
  options['job.upgrade.strategy'] === 'warm' && placement.on !== 'session-cluster' && !stored.isSessionCluster;

const isTrialOn = (situation: Situation): boolean =>
  situation.options['job.upgrade.trial.enabled'] ?? asksForWarm(situation);

/** A session job that only makes way for its cluster's upgrade has nothing new to try. */
export const isTrialDue = (situation: Situation, { model, change }: Target): boolean =>
  isTrialOn(situation) && !!model.spec.job && needsAction(change) && !trialOf(situation);

/** A failure stands until the next edit, whatever becomes of the old job. */
export function waitAfterFailedTrial(situation: Situation): Step | undefined {
  const message = trialOf(situation)?.failure;
  return message
    ? wait(refused({ reason: 'TrialFailed', message }), situation.options['reconcile.interval'])
    : undefined;
}

/** Also after a trial that was passed: a JobManager that restarts runs main() again. */
export function judgeFailedMain(situation: Situation, { gate }: SpareView): Step | undefined {
  if (gate?.state !== 'failed' || !isTrialOn(situation)) return undefined;
  return fail(`in its trial, the job did not reach execute(): ${gate.error}`, AFTER_EXCEPTION);
}

/** The verdict on a job that is held. */
export function judgeGraph({ now, seen: { fit } }: Situation, { model }: Target): Step {
  const pass = (proof: string): Step => ({ action: 'pass-trial', proof: `main() has reached execute(), and ${proof}` });
  if (model.upgradeMode === 'stateless') return pass('the job is to start empty');
  if (!fit) return { action: 'fetch', at: 'fit', model };
  switch (fit.snapshot) {
    case 'none':
      return pass('there is no snapshot to compare it with');
    case 'read':
      return fit.misfits.length === 0
        ? pass(`its graph fits ${fit.path}`)
        : fail(`in its trial, the job did not fit its state. ${fit.misfits.join('. ')}`, AFTER_MISFIT);
    case 'unread':
      return now - fit.since < READ_FOR_MS
        ? wait(
            working('Trying', 'The job runs on while its newest snapshot is compared with the new graph'),
            READ_AGAIN_MS,
          )
        : skipTrial(`the job's newest snapshot cannot be read: ${fit.why}`);
  }
}
