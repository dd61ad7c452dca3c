// When a spec counts as stable, and how long its upgrade kept the job down.
import type { Run } from '../../../api/record.js';
import type { JobOverview } from '../../../flink/rest/rest.js';
import { SETTLED_MS } from '../plan/pace.js';
import { fallbackOf } from '../plan/rollback.js';
import type { Situation } from '../situation.js';
import type { Draft } from './draft.js';
import { finishedOrFailed, isTerminal } from './stored-state.js';
import { markStable } from './transitions.js';

export function markWorking(draft: Draft): void {
  if (draft.status.reconciliationStatus.state === 'DEPLOYED' && !draft.record.run?.outdated) markStable(draft);
}

/** A spec has proved itself once its job has completed a checkpoint or, if it takes none, has run. */
export function updateStability(draft: Draft, situation: Situation, job: JobOverview, run: Run): void {
  const { now, seen, stored } = situation;
  const isRunning = job.state === 'RUNNING';
  if (isRunning && run.downSince !== undefined) run.upSince ??= now;
  else if (!isTerminal(job.state) && job.state !== 'CANCELLING') run.upSince = undefined;

  const hasProof =
    !!seen.checkpoints?.completed || (isRunning && seen.takesCheckpoints === false && hasSettled(draft, situation));
  const works = hasProof || (job.state === 'FINISHED' && !draft.record.stop);
  if (works && !stored.isStable && draft.record.stop?.purpose !== 'rollback') markWorking(draft);
  if (works || (isRunning && (stored.isStable || stored.phase === 'ROLLED_BACK'))) reportDowntime(draft, situation);
}

/** A job may fail on its first record, so one that could be rolled back has to run for a while. */
function hasSettled({ status }: Draft, situation: Situation): boolean {
  const runsSince = fallbackOf(situation) ? Number(status.jobStatus.updateTime) : 0;
  return situation.now - Math.max(runsSince, situation.seen.failures?.at ?? 0) >= SETTLED_MS;
}

/** What the end of a run says of its spec. */
export function recordOutcome(draft: Draft, situation: Situation): void {
  const { stored, seen } = situation;
  const { stop, run } = stored.record;
  if (seen.savepoint?.state === 'completed' && stop?.purpose !== 'rollback') {
    markWorking(draft);
    reportDowntime(draft, situation);
  }
  const endedByItself = !stop && (finishedOrFailed(stored.job.state) || run?.vanished);
  if (endedByItself && (stored.isStable || stored.phase === 'ROLLED_BACK')) draft.record.noRollback = true;
}

function reportDowntime({ record: { run }, notify }: Draft, { now, placement, stored }: Situation): void {
  if (run?.downSince === undefined) return;
  const strategy = placement.on === 'warm-cluster' && run.process ? 'warm' : 'cold';
  const ms = (run.upSince ?? now) - run.downSince;
  const what = stored.phase === 'ROLLED_BACK' ? 'upgrade that was rolled back' : `${strategy} upgrade`;
  const message = `The ${what} kept the job down for at most ${(ms / 1000).toFixed(1)} s`;
  notify('Normal', 'Upgraded', message, { gap: { strategy, ms } });
  run.downSince = run.upSince = undefined;
}
