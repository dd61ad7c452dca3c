// A new spec that fails before its first completed checkpoint gives way to the last stable one, from the same state.
import { diffSpecs } from '../../../flink/model/diff.js';
import type { SpecSummary } from '../../../flink/model/summary.js';
import { working } from '../../verdict.js';
import type { Situation } from '../situation.js';
import { isSuspended } from '../state/stored-state.js';
import { wait, type Step, type Target } from '../step.js';
import { FAILURES_IN_A_LOOP, QUICK_MS, recentRestarts, RESTARTS_IN_A_LOOP } from './pace.js';
import { chooseStop, restartModeOf } from './stop-method.js';
import { needsAction } from './target.js';

const CAUSE_MS = 8000;

/** The spec that the recorded one would give way to, if it failed now. */
export function fallbackOf({ stored, options }: Situation): SpecSummary | undefined {
  const { stable, reconciled, isStable, record } = stored;
  if (options['deployment.rollback.enabled'] === false || !stable || !reconciled || isStable) return undefined;
  if (isSuspended(stable.spec) || record.noRollback) return undefined;
  // One version of Flink may not read the HA metadata that another has written.
  if (stable.spec.flinkVersion !== reconciled.spec.flinkVersion && record.restore.from === 'ha') return undefined;
  const { kind } = diffSpecs(stable.spec, { ...reconciled.spec, restartNonce: undefined }, stable.mode);
  return needsAction(kind) ? stable : undefined;
}

/** Stops a run whose spec has failed, for the last stable spec to follow. */
export function planRollback(situation: Situation, target: Target): Step | undefined {
  const { now, stored, seen } = situation;
  const { phase, stable, record, job } = stored;
  const isGoingBack = phase === 'ROLLING_BACK';
  const model = isGoingBack ? stable : phase === 'DEPLOYED' ? fallbackOf(situation) : undefined;
  const cause = isGoingBack ? (record.specFailure ?? 'it did not become stable') : model && failureOf(situation);
  if (!model || !cause) return undefined;
  // A JobManager that is on its way out no longer tells why its job failed. Its log does, until its pod is removed.
  const failedFor = job.state === 'FAILED' && !record.run?.failure ? now - Number(job.updateTime) : Infinity;
  if (failedFor < CAUSE_MS && seen.cluster.jobManager === 'present')
    return wait(working('Starting', 'The job has failed. Waiting for its exception'), QUICK_MS);
  const back = { ...target, model, rollback: true };
  const why = { reason: 'Rollback', message: cause } as const;
  return chooseStop(situation, { purpose: 'rollback', mode: restartModeOf(target), target: back, why });
}

/** Turns to the last stable spec when the new one was refused before any run of it existed. */
export function planRollbackOfRefused(situation: Situation, target: Target): Step | undefined {
  const { record, phase } = situation.stored;
  const wasRefused = phase === 'UPGRADING' && !needsAction(target.change) && !target.rollback;
  return wasRefused && record.specFailure && fallbackOf(situation)
    ? { action: 'roll-back', cause: record.specFailure }
    : undefined;
}

/** What shows that the run's spec has failed. A job that is only slow has not, unless its user set a limit. */
function failureOf(situation: Situation): string | undefined {
  const { now, placement, stored, seen, options } = situation;
  const { job, record, since } = stored;
  const { failures, checkpoints, crash } = seen;
  if (job.state === 'FINISHED' || record.run?.vanished) return undefined;
  if (job.state === 'FAILED') return record.run?.failure?.message ?? failures?.cause ?? 'the job failed';
  if (failures && failures.count >= FAILURES_IN_A_LOOP && checkpoints?.completed === 0) return failures.cause;
  if (crash?.wasRefused) return crash.cause;
  // The first time, an earlier run's result may be to blame. A replaced JobManager cannot see that.
  if (seen.job.reach === 'unlisted' && seen.job.forGood && seen.untouched && recentRestarts(situation) > 0)
    return 'its main() ended without submitting a job';

  const isLate = now - since >= options['deployment.readiness.timeout'];
  // The pods of a session cluster say nothing of one job's spec.
  const trouble = placement.on === 'session-cluster' || job.state === 'RUNNING' ? undefined : seen.cluster.trouble;
  if (trouble && (trouble.reason === 'CrashLoopBackOff' || isLate)) return trouble.message;
  if (!options['deployment.rollback.enabled']) return undefined;
  const isAwaited = job.state !== 'RUNNING' || options['deployment.readiness.require-checkpoint'];
  // Each restart by the operator starts the timeout afresh, so a loop of them counts too.
  const hasHadItsTime = isLate || recentRestarts(situation) >= RESTARTS_IN_A_LOOP;
  return isAwaited && hasHadItsTime ? 'it did not become stable in time' : undefined;
}
