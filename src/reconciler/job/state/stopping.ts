import type { Cause } from '../../reasons.js';
import { recordUpgradeSavepoint } from '../../snapshot/automatic/triggers.js';
import { originAfter } from '../../snapshot/disposal/needs.js';
import { hasRun } from '../lifecycle.js';
import { sharedClusterOf } from '../placement.js';
import { newestSnapshotOf, savepointDirOf } from '../plan/restore.js';
import { describeRestorePoint } from '../restore/restore-point.js';
import type { Situation } from '../situation.js';
import type { StepOf } from '../step.js';
import type { Draft } from './draft.js';
import { recordOutcome } from './stability.js';
import { isTerminal } from './stored-state.js';
import { recordCancelling, recordStopped } from './transitions.js';

function explain({ notify, record }: Draft, why: Cause | undefined): void {
  if (!why) return;
  if (why.reason !== 'Rollback') return notify('Warning', why.reason, why.message);
  record.specFailure = why.message;
  notify('Normal', why.reason, `Rolling back to the last stable spec, because the new one failed: ${why.message}`);
}

export function recordRollbackOfRefused(draft: Draft, { cause }: StepOf<'roll-back'>): void {
  const { now, revision } = draft.moment;
  draft.record.stop = { how: 'teardown', purpose: 'rollback', generation: revision, at: now };
  explain(draft, { reason: 'Rollback', message: cause });
}

/** The intent to end the run, stored before Flink or Kubernetes hears of it. */
export function recordStopIntent(draft: Draft, { stop: intent, why }: StepOf<'stop'>, situation: Situation): void {
  const { record, moment } = draft;
  const { desired, stored, seen } = situation;
  const { run } = record;
  const redeployNonce = intent.purpose === 'redeploy' ? desired?.spec.job?.savepointRedeployNonce : undefined;
  const restartNonce = intent.purpose === 'upgrade' ? desired?.spec.restartNonce : undefined;
  const base = { at: moment.now, generation: moment.revision, redeployNonce, restartNonce };
  record.stop = intent.how === 'savepoint' ? { ...intent, ...base, triggerId: moment.newId() } : { ...intent, ...base };
  // The Apache operator recorded none for a run that it began.
  if (!record.final) record.origin ??= originAfter(undefined, record.restore, stored.deployed?.claims);
  const latest = newestSnapshotOf(situation);
  if (run && latest?.path) run.lastCheckpoint = { id: latest.id, path: latest.path };
  if (run && (intent.how === 'savepoint' || intent.how === 'cancel')) run.stopSent = true;
  // A JobManager that has recovered the job through HA knows all of it, even if it has yet to run.
  const hasHa = (sharedClusterOf(situation.placement) ?? run?.setup)?.ha.type !== 'none';
  if (run && hasHa && intent.how === 'cancel' && seen.job.reach === 'listed' && seen.job.state === 'CREATED')
    run.ranSince ??= seen.job.startTime;
  // If the result is lost, that is where it has to be looked for.
  if (run && intent.how === 'savepoint') run.setup = { ...run.setup, savepointDir: savepointDirOf(situation) };
  if (intent.how === 'cancel' && !intent.restore) recordCancelling(draft);
  explain(draft, why);
}

/** A cluster that is about to be deleted no longer counts as running. Says whether that is news. */
export function recordLeaving({ status }: Draft, hasRun: boolean): boolean {
  const { jobStatus } = status;
  const wasUp = jobStatus.state === 'RUNNING' || (status.jobManagerDeploymentStatus === 'READY' && hasRun);
  if (!wasUp || isTerminal(jobStatus.state)) return false;
  jobStatus.state &&= 'RECONCILING';
  status.jobManagerDeploymentStatus = 'DEPLOYING';
  return true;
}

export function recordStoppedRun(
  draft: Draft,
  { target, restore, purpose, why }: StepOf<'stopped'>,
  situation: Situation,
): void {
  explain(draft, why);
  if (hasRun(situation.lifecycle) && !situation.stored.isSessionCluster) {
    const kept =
      restore.from === 'empty' ? 'its state is not kept' : `its state is in ${describeRestorePoint(restore)}`;
    draft.notify('Normal', 'Suspended', `The job has stopped; ${kept}`);
    recordUpgradeSavepoint(draft, situation, restore);
    recordOutcome(draft, situation);
  }
  recordStopped(draft, target, restore, purpose);
}
