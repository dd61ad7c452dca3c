import { diffSpecs } from '../../../flink/model/diff.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { refused, working } from '../../verdict.js';
import { wait, type Situation, type Step, type Target } from '../situation.js';
import { isSuspended, isTerminal } from '../state/stored-state.js';
import { assess } from './assess.js';
import { planRepair, planRollback } from './repair.js';
import { WAITING_FOR_JOBS } from './session-cluster.js';
import { chooseStop } from './stop-method.js';
import { continueStop, forget, isAbandoning } from './stopping.js';
import { needsAction, targetOf } from './target.js';
import { planWarmUpgrade } from './warm.js';

const RECHECK_MS = 20_000;

/** The plan for a resource whose job has been submitted. */
export function planRunning(situation: Situation): Step {
  const step = decide(situation);
  // A session cluster that is not going anywhere after all lets its jobs start again.
  const drainsInVain =
    situation.history.record.stop?.how === 'drain' &&
    step.action === 'wait' &&
    step.verdict.reason !== WAITING_FOR_JOBS;
  return drainsInVain ? forget : step;
}

function decide(situation: Situation): Step {
  const { generation, history, seen } = situation;
  const { record, deployed, phase } = history;
  const target = targetOf(situation);
  if (!target || !deployed) throw new Error('a run was recorded without its spec');

  // After a rollback, an edit back to what runs needs no restart.
  const isEdited = needsAction(target.change);
  const edit =
    isEdited && phase === 'ROLLED_BACK' && !record.run?.outdated
      ? diffSpecs(deployed.spec, target.model.spec, deployed.mode).kind
      : target.change;
  // A job leaves a cluster that is being replaced as it would for an upgrade of its own.
  const mustLeave =
    seen.sessionCluster?.state === 'draining' && seen.job.reach === 'listed' && !isTerminal(seen.job.state);
  const change = mustLeave && edit !== 'redeploy' ? 'upgrade' : edit;

  const discardsState = change === 'redeploy' || (isEdited && target.model.upgradeMode === 'stateless');
  if (record.stop && record.stop.how !== 'drain' && (isAbandoning(record.stop) || !discardsState)) {
    return continueStop(situation, record.stop, target);
  }
  if (seen.cluster.jobManager === 'held' && !needsAction(change)) return { action: 'release' };

  if (needsAction(change)) {
    // An edit that has to wait, or that was refused before, must not leave a broken job broken.
    const step = planChange(situation, target, change, deployed);
    const isRecheck = step.action === 'check' && record.refusal?.generation === generation;
    if (step.action !== 'wait' && !isRecheck) return step;
    if (seen.cluster.jobManager === 'held') return { action: 'release' };
    const repair = planRepair(situation, unchanged(situation, deployed));
    return repair && repair.action !== 'wait' ? repair : step;
  }

  if (record.scaling && !seen.cannotScale && canScale(situation, deployed, target.model))
    return { action: 'scale', target };
  if (target.isCurrent && record.generation !== generation && phase !== 'ROLLING_BACK') {
    return { action: 'accept', target, phase: target.rollback ? 'ROLLED_BACK' : 'DEPLOYED' };
  }
  return planRollback(situation, target) ?? planRepair(situation, target) ?? assess(situation);
}

function unchanged({ history }: Situation, deployed: ResolvedSpec): Target {
  const rollback = history.phase === 'ROLLED_BACK';
  return { model: deployed, recorded: history.reconciled ?? deployed, isCurrent: false, rollback, change: 'none' };
}

function planChange(situation: Situation, target: Target, change: Target['change'], deployed: ResolvedSpec): Step {
  const { now, generation, history, seen, options } = situation;
  const { model } = target;
  if (change === 'scale' && !seen.cannotScale && canScale(situation, deployed, model))
    return { action: 'scale', target };

  const suspends = isSuspended(model.spec);
  const wasRefused = history.record.refusal?.generation === generation;
  // A cluster that is being deleted will not run the job again, so there is no jar to fetch for it.
  const checked = seen.sessionCluster
    ? !(seen.sessionCluster.deleting && seen.sessionCluster.state === 'draining')
    : options['job.upgrade.checks.enabled'];
  // A spare cluster is started only after the checks, and would count against the quota in a second round.
  if (!suspends && checked && !history.record.spare && (wasRefused || !isDown(situation))) {
    const { checks } = seen;
    if (!checks || (checks.failure && now - checks.at >= RECHECK_MS)) return { action: 'check', model };
    if (checks.failure) return wait(refused(checks.failure), checks.at + RECHECK_MS - now);
  }
  // Whatever comes of it is known within a bounded time, and the pass that learns it plans again.
  const awaitsSavepoint = history.job.savepointInfo?.triggerId && history.job.state === 'RUNNING';
  if (awaitsSavepoint && !history.record.stop && !options['job.upgrade.ignore-pending-savepoint']) {
    const waiting = working('WaitingForSavepoint', 'Waiting for a savepoint in progress');
    return wait(waiting, options['observer.progress-check.interval']);
  }
  const purpose = change === 'redeploy' ? 'redeploy' : suspends ? 'suspend' : 'upgrade';
  const warm = purpose === 'upgrade' ? planWarmUpgrade(situation, target, isDown(situation)) : undefined;
  return warm ?? chooseStop(situation, { purpose, mode: model.upgradeMode, target });
}

/** A job that is down has nothing to lose by an unchecked spec. One that merely does not answer may be working. */
function isDown({ history, seen: { cluster, job, restartLoop, untouched } }: Situation): boolean {
  if (history.isSessionCluster) return !cluster.ready;
  if (job.reach === 'listed' && job.state === 'RUNNING') return !!restartLoop;
  const broken = !cluster.ready || !!cluster.trouble || !!restartLoop || job.reach === 'unlisted';
  return broken || untouched || isTerminal(history.job.state);
}

function canScale({ seen: { job, cluster }, options }: Situation, from: ResolvedSpec, to: ResolvedSpec): boolean {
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
