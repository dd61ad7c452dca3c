import type { Stop } from '../../../api/record.js';
import { diffSpecs } from '../../../flink/model/diff.js';
import type { SpecSummary } from '../../../flink/model/summary.js';
import { refused, working } from '../../verdict.js';
import { sharedClusterOf } from '../placement.js';
import type { Situation } from '../situation.js';
import { finishedOrFailed, isSuspended, isTerminal } from '../state/stored-state.js';
import { wait, type Step, type Target, type Wait } from '../step.js';
import { assess } from './assess.js';
import { planRepair } from './repair.js';
import { planRollback } from './rollback.js';
import { keepsDraining } from './session-cluster.js';
import { planSpare } from './spare.js';
import { chooseStop } from './stop-method.js';
import { continueStop, forget, isAbandoning } from './stopping.js';
import { hasOnlyStandIn, needsAction, targetOf } from './target.js';
import { waitAfterFailedTrial } from './trial.js';

const RECHECK_MS = 20_000;

/** The plan for a run whose intent to stop is stored. */
export function planStopping(situation: Situation, stop: Stop): Step {
  if (stop.how === 'drain') {
    // A session cluster decides afresh at each pass, and if it is not going anywhere after all, lets its jobs start again.
    const step = planRunning(situation);
    return step.action === 'wait' && !keepsDraining(step.verdict, situation.now - stop.at) ? forget : step;
  }
  const { target, change } = changeOf(situation);
  // It was only to make way, for its cluster's upgrade or an edit since reverted, and has ended by itself instead.
  const endedFirst = stop.how === 'cancel' && finishedOrFailed(situation.stored.job.state);
  if (endedFirst && stop.purpose === 'upgrade' && !needsAction(change)) return forget;
  // An edit that discards the state need not wait for it to be saved.
  const discardsState =
    change === 'redeploy' || (needsAction(target.change) && target.model.upgradeMode === 'stateless');
  return discardsState && !isAbandoning(stop) ? planRunning(situation) : continueStop(situation, stop, target);
}

/** What should run, what does, and what it takes to get from the one to the other. */
function changeOf(situation: Situation): { target: Target; deployed: SpecSummary; change: Target['change'] } {
  const { placement, stored, seen } = situation;
  const { record, deployed, phase } = stored;
  const target = targetOf(situation);
  if (!target || !deployed) throw new Error('a run was recorded without its spec');
  // After a rollback, an edit back to what runs needs no restart, unless that has failed too.
  const edit =
    needsAction(target.change) && phase === 'ROLLED_BACK' && !record.run?.outdated && stored.job.state !== 'FAILED'
      ? diffSpecs(deployed.spec, target.model.spec, deployed.mode).kind
      : target.change;
  // A job leaves a cluster that is being replaced as it would for an upgrade of its own.
  const mustLeave =
    sharedClusterOf(placement)?.state === 'draining' && seen.job.reach === 'listed' && !isTerminal(seen.job.state);
  return { target, deployed, change: mustLeave && edit !== 'redeploy' ? 'upgrade' : edit };
}

/** The plan for a run that has been started: carry out an edit, or else roll back, repair, or say how it is doing. */
export function planRunning(situation: Situation): Step {
  const { revision, stored, seen } = situation;
  const { record, phase } = stored;
  const { target, deployed, change } = changeOf(situation);
  if (hasOnlyStandIn(situation)) return assess(situation);
  if (seen.cluster.jobManager === 'held' && !needsAction(change)) return { action: 'release' };

  if (needsAction(change)) {
    // An edit that has to wait, or that was refused before, must not leave a broken job broken.
    const step = planChange(situation, target, change, deployed);
    const isRecheck = step.action === 'check' && record.refusal?.generation === revision;
    if (step.action !== 'wait' && !isRecheck) return step;
    if (seen.cluster.jobManager === 'held') return { action: 'release' };
    const repair = planRepair(situation, unchanged(situation, deployed));
    if (repair && repair.action !== 'wait') return repair;
    return step.action === 'wait' ? withOwnFault(step, assess(situation)) : step;
  }

  if (record.scaling && !seen.cannotScale && canScale(situation, deployed, target.model))
    return { action: 'scale', target };
  if (target.isCurrent && record.generation !== revision && phase !== 'ROLLING_BACK') {
    return {
      action: 'accept',
      target,
      phase: phase === 'ROLLED_BACK' && !needsAction(target.change) ? phase : 'DEPLOYED',
    };
  }
  return planRollback(situation, target) ?? planRepair(situation, target) ?? assess(situation);
}

/** An edit that is held back must not hide what has become of the job that it was to replace. */
function withOwnFault(held: Wait, { verdict: { reason, message }, againInMs }: Wait): Wait {
  if (held.verdict.reason !== 'TrialFailed') return held;
  const fault =
    reason === 'JobFailed' || reason === 'RestartLoop' ? `The deployed job has failed too: ${message}. ` : '';
  return wait({ ...held.verdict, message: fault + held.verdict.message }, Math.min(held.againInMs, againInMs));
}

function unchanged({ stored }: Situation, deployed: SpecSummary): Target {
  const rollback = stored.phase === 'ROLLED_BACK';
  return { model: deployed, recorded: stored.reconciled ?? deployed, isCurrent: false, rollback, change: 'none' };
}

function planChange(situation: Situation, target: Target, change: Target['change'], deployed: SpecSummary): Step {
  const { now, revision, stored, seen, options } = situation;
  const { model } = target;
  if (change === 'scale' && !seen.cannotScale && canScale(situation, deployed, model))
    return { action: 'scale', target };

  const failedTrial = waitAfterFailedTrial(situation);
  if (failedTrial) return failedTrial;
  const suspends = isSuspended(model.spec);
  const wasRefused = stored.record.refusal?.generation === revision;
  // A cluster that is being deleted will not run the job again, so there is no jar to fetch for it.
  const shared = sharedClusterOf(situation.placement);
  const checked = shared ? !(shared.deleting && shared.state === 'draining') : options['job.upgrade.checks.enabled'];
  // A spare cluster is started only after the checks, and would count against the quota in a second round.
  if (!suspends && checked && !stored.record.spare && (wasRefused || !isDown(situation))) {
    const { checks } = seen;
    if (!checks || (checks.failure && now - checks.at >= RECHECK_MS)) return { action: 'check', model };
    if (checks.failure) return wait(refused(checks.failure), checks.at + RECHECK_MS - now);
  }
  const purpose = change === 'redeploy' ? 'redeploy' : suspends ? 'suspend' : 'upgrade';
  const withSpare = purpose === 'upgrade' ? planSpare(situation, target, isDown(situation)) : undefined;
  const step = withSpare ?? chooseStop(situation, { purpose, mode: model.upgradeMode, target });
  // Whatever comes of it is known within a bounded time, and the pass that learns it plans again.
  const awaitsSavepoint =
    stored.job.savepointInfo?.triggerId && stored.job.state === 'RUNNING' && situation.lifecycle.is === 'running';
  const goesAhead = step.action !== 'fetch' && step.action !== 'wait';
  return goesAhead && awaitsSavepoint && !options['job.upgrade.ignore-pending-savepoint']
    ? wait(
        working('WaitingForSavepoint', 'Waiting for a savepoint in progress'),
        options['observer.progress-check.interval'],
      )
    : step;
}

/** A job that is down has nothing to lose by an unchecked spec. One that merely does not answer may be working. */
function isDown({ stored, seen: { cluster, job, restartLoop, untouched } }: Situation): boolean {
  if (stored.isSessionCluster) return !cluster.ready;
  if (job.reach === 'listed' && job.state === 'RUNNING') return !!restartLoop;
  const broken = !cluster.ready || !!cluster.trouble || !!restartLoop || job.reach === 'unlisted';
  return broken || untouched || isTerminal(stored.job.state);
}

function canScale({ seen: { job, cluster }, options }: Situation, from: SpecSummary, to: SpecSummary): boolean {
  if (from.mode === 'standalone') {
    // More TaskManagers disturb none of a session cluster's jobs.
    const grows = !to.spec.job && to.taskManagers >= from.taskManagers;
    return (from.scheduler === 'reactive' || grows) && !!cluster.parts.taskManager;
  }
  const { major, minor } = from.version;
  return (
    options['job.upgrade.inplace-scaling.enabled'] &&
    from.scheduler === 'adaptive' &&
    (major > 1 || minor >= 18) &&
    job.reach === 'listed' &&
    !isTerminal(job.state) &&
    // Flink does not remember what a vertex's parallelism was before its override.
    Object.keys(from.vertexOverrides).every((vertex) => vertex in to.vertexOverrides)
  );
}
