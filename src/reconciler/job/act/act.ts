import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { refused, working } from '../../verdict.js';
import type { Pass } from '../pass.js';
import { hasJustEnded } from '../plan/warm.js';
import { checkSpec } from '../preflight/check-spec.js';
import { removeProbe } from '../preflight/images.js';
import type { Action, Next, Situation, StepOf } from '../situation.js';
import { recordAccepted, recordScaled } from '../state/transitions.js';
import { adopt, loadRecord } from './adopt.js';
import { objectsFor, observed, serviceFor } from './cluster.js';
import { finalize } from './finalize.js';
import { discardSpare, switchCluster, retire } from './retire.js';
import { beginStop, sendStop, stopped, tearDown } from './stop.js';
import { confirm, release, submitCluster } from './submit.js';
import { checkJar, submitJob } from './submit-job.js';
import { goCold, handOver, prepare, rehearseOnSpare, releaseSpare, repeatRun } from './warm.js';

/** Steps that rest on something being absent or ended, which a cache cannot vouch for. */
export function needsLiveView(situation: Situation, step: Action): boolean {
  // A cached cluster may have finished draining long ago.
  if (step.action === 'stop' && situation.seen.sessionCluster?.state === 'draining') return true;
  if (step.action === 'stop') return step.stop.how === 'teardown';
  // Flink's own word that the job has ended is as fresh as can be.
  if (step.action === 'stopped' || step.action === 'hand-over') return !hasJustEnded(situation);
  return [
    'repeat-stop',
    'delete-cluster',
    'scale',
    'submit',
    'confirm',
    'release',
    'switch-cluster',
    'finalize',
  ].includes(step.action);
}

/**
 * Carries out one step. Whatever cannot be undone follows the same order: read, store the intent, then change only
 * what was read. An operator that was deposed meanwhile fails at the write, or finds its objects gone.
 */
export async function act(pass: Pass, situation: Situation, step: Action): Promise<Next> {
  const { record } = pass.ledger;
  switch (step.action) {
    case 'update-record':
      Object.assign(record, step.changes);
      return 'plan';
    case 'load-record':
      return loadRecord(pass, step);
    case 'adopt':
      return adopt(pass, situation, step);
    case 'accept':
      recordAccepted(pass, step.target, step.phase);
      return 'plan';
    case 'check':
      return check(pass, step.model);
    case 'delete-probe':
      await removeProbe(pass);
      record.probing = undefined;
      return 'plan';
    case 'scale':
      return scale(pass, situation, step);
    case 'stop':
      return beginStop(pass, situation, step);
    case 'repeat-stop':
      return record.stop ? sendStop(pass, situation, record.stop) : 'plan';
    case 'stopped':
      return stopped(pass, situation, step);
    case 'delete-cluster':
      return tearDown(pass, situation);
    case 'submit':
      return (pass.jobKind.sessionCluster ? submitJob : submitCluster)(pass, situation, step);
    case 'confirm':
      return confirm(pass, situation, step);
    case 'release':
      return release(pass, observed(pass, situation), situation.seen.cluster.mode);
    case 'prepare':
      return prepare(pass, step);
    case 'release-spare':
      return releaseSpare(pass, situation);
    case 'rehearse':
      return rehearseOnSpare(pass, situation, step);
    case 'hand-over':
      return handOver(pass, situation, step);
    case 'submit-warm-job':
      return repeatRun(pass);
    case 'go-cold':
      return goCold(pass, step.why);
    case 'discard-spare':
      return discardSpare(pass);
    case 'retire':
      return retire(pass, step);
    case 'switch-cluster':
      return switchCluster(pass);
    case 'finalize':
      return finalize(pass, situation, step.keep);
  }
}

async function check(pass: Pass, model: ResolvedSpec): Promise<Next> {
  const { ledger, memory, generation } = pass;
  const { record } = ledger;
  const beforeProbe = async () => {
    record.probing = true;
    const earlier = record.refusal?.generation === generation && refused(record.refusal);
    await pass.commit(earlier || working('Checking', 'Checking that the images of the new spec can be pulled'));
  };
  const failure = await (pass.jobKind.sessionCluster
    ? checkJar(pass, model)
    : checkSpec(pass, model, objectsFor(pass, model), beforeProbe));
  memory.checks = { at: pass.now, failure };
  record.refusal = failure && { generation, reason: failure.reason, message: pass.excerpt(failure.message) };
  // A pull or a download takes long enough for the job to have moved on.
  return record.probing || pass.jobKind.sessionCluster ? 'observe' : 'plan';
}

async function scale(pass: Pass, situation: Situation, { target }: StepOf<'scale'>): Promise<Next> {
  const { record } = pass.ledger;
  const { deployed: from = target.model, job } = situation.history;
  record.scaling = true;
  await pass.commit(working('Scaling', 'Scaling in place'));
  const request = { cluster: observed(pass, situation), from, to: target.model, rest: pass.flink, jobId: job.jobId };
  if (await serviceFor(pass, situation.seen.cluster.mode).scale(request)) {
    recordScaled(pass, target);
    pass.notify('Normal', 'Scaling', 'Scaled in place');
  } else {
    pass.memory.cannotScale = true;
    record.scaling = undefined;
  }
  return 'observe';
}
