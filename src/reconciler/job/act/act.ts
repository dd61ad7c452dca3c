import type { KubeObject } from '../../../api/kubernetes.js';
import { tolerate } from '../../../kube/client.js';
import { deployments, services } from '../../../kube/kinds.js';
import { readRestService } from '../../../service/rest-service.js';
import { setOwner } from '../../../service/submission.js';
import { working } from '../../verdict.js';
import type { Pass } from '../pass.js';
import { removeProbe } from '../preflight/probe.js';
import type { Situation } from '../situation.js';
import { recordScaled, updateRecord } from '../state/transitions.js';
import { stampOf } from '../status/status.js';
import type { Action, Next, StepOf } from '../step.js';
import { ruleOf } from '../step-rules.js';
import { observed } from './cluster.js';
import { finalize } from './finalize.js';
import { retire } from './retire.js';
import { forgetChecks, prepare, releaseSpare } from './spare.js';
import { sendStop, storeStopped, tearDown } from './stop.js';
import { release } from './submit.js';
import { handOver, rehearseOnSpare, releaseJob } from './warm.js';

/** Applies what a step records before anything is done. Says whether the record now speaks of another run or cluster. */
export function recordStep(pass: Pass, situation: Situation, step: Action): boolean {
  const [{ record }, { clusterId }] = [ruleOf(step), pass.cluster];
  if (record) pass.apply(record, step, situation);
  // The next run may keep its HA metadata elsewhere, and the store may have gained a checkpoint.
  if (step.action === 'stopped') pass.seen.ha = pass.seen.haData = pass.seen.inStorage = undefined;
  if (step.action !== 'adopt' && step.action !== 'load-record') return false;
  pass.verified ||= step.action === 'adopt';
  pass.stamp = stampOf(pass.state, pass.moment);
  pass.refresh();
  return step.action === 'load-record' || !!step.found || pass.cluster.clusterId !== clusterId;
}

/**
 * Carries out one step. Whatever cannot be undone follows the same order: read, store the intent, then change only
 * what was read. An operator that was deposed meanwhile fails at the write, or finds its objects gone.
 */
export async function act(pass: Pass, situation: Situation, step: Action): Promise<Next> {
  const isAnotherRun = recordStep(pass, situation, step);
  switch (step.action) {
    case 'update-record':
    case 'accept':
    case 'roll-back':
    case 'pass-trial':
    case 'fail-trial':
    case 'skip-trial':
    case 'discard-spare':
      return 'plan';
    case 'go-cold':
      if (pass.memory.isWarmOnly) forgetChecks(pass);
      return 'plan';
    case 'load-record': {
      // This pass was set up for the session cluster that the spec names.
      const isElsewhere = (step.saved.deploymentName ?? pass.cluster.clusterId) !== pass.cluster.clusterId;
      if (!isElsewhere) return 'observe';
      await pass.save(working('Pending', 'Looking for the job on its session cluster'));
      return { requeueAfterMs: 0 };
    }
    case 'switch-cluster':
      return 'observe';
    case 'adopt':
      await takeOwnership(pass, situation);
      return isAnotherRun ? 'observe' : 'plan';
    case 'check':
      return check(pass, step);
    case 'delete-probe':
      await removeProbe(pass);
      pass.apply(updateRecord, { probing: undefined });
      return 'plan';
    case 'scale':
      return scale(pass, situation, step);
    case 'stop':
      pass.fenced = false;
      return sendStop(pass, situation);
    case 'repeat-stop':
      return sendStop(pass, situation);
    case 'stopped':
      return storeStopped(pass, situation, step);
    case 'delete-cluster':
      return tearDown(pass, situation);
    case 'submit':
      return pass.runtime.submit(pass, situation, step);
    case 'confirm':
      if (!step.outdated) pass.memory.failure = undefined;
      await pass.commit(working('Starting', 'The job has been submitted'));
      return 'observe';
    case 'release':
      return release(pass, observed(pass, situation), situation.seen.cluster.mode);
    case 'prepare':
      return prepare(pass, step);
    case 'release-spare':
      return releaseSpare(pass, situation);
    case 'rehearse':
      return rehearseOnSpare(pass, situation, pass.expand(step.model));
    case 'hand-over':
      return handOver(pass, situation, step);
    case 'release-job':
      return releaseJob(pass);
    case 'retire':
      return retire(pass, step);
    case 'finalize':
      return finalize(pass, situation, step.keep);
  }
}

/** The garbage collector would take the cluster of a resource that has gone, and may have done so already. */
async function takeOwnership(pass: Pass, { seen }: Situation): Promise<void> {
  const { kube, owner, ref } = pass;
  const own = seen.traces?.find(({ id }) => id === pass.cluster.clusterId)?.cluster;
  if (own?.jobManager !== 'present') return;
  const isAnothers = ({ metadata }: KubeObject) => !metadata.ownerReferences?.some(({ uid }) => uid === owner.uid);
  const disowned = [own.parts.jobManager, own.parts.taskManager].filter((each) => !!each).filter(isAnothers);
  if (disowned.length === 0) return;
  const restService = pass.record.cluster && (await readRestService(kube, ref));
  pass.apply(updateRecord, { ingressDue: true });
  // A deposed operator would give the cluster to a resource that has gone.
  await pass.commit(working('Recovering', 'Adopting the cluster'));
  for (const deployment of disowned) await setOwner(kube, deployments, deployment, owner).catch(tolerate(404, 422));
  if (restService) await setOwner(kube, services, restService, owner).catch(tolerate(404, 422));
}

async function check(pass: Pass, { model }: StepOf<'check'>): Promise<Next> {
  const failure = await pass.runtime.preflight(pass, pass.expand(model));
  pass.seen.checks = pass.memory.checks = { at: pass.now, failure };
  const generation = pass.desired.revision;
  pass.apply(updateRecord, { refusal: failure && { ...failure, generation, message: pass.excerpt(failure.message) } });
  // A pull or a download takes long enough for the job to have moved on.
  return pass.record.probing || pass.jobKind.sessionCluster ? 'observe' : 'plan';
}

async function scale(pass: Pass, situation: Situation, { target }: StepOf<'scale'>): Promise<Next> {
  await pass.commit(working('Scaling', 'Scaling in place'));
  const to = pass.expand(target.model);
  const { deployed: from = to, job } = pass.stored;
  const request = { cluster: observed(pass, situation), from, to, rest: pass.flink, jobId: job.jobId };
  if (await pass.runtime.service(pass, situation.seen.cluster.mode).scale(request)) {
    pass.apply(recordScaled, target);
    pass.notify('Normal', 'Scaling', 'Scaled in place');
  } else {
    pass.memory.cannotScale = true;
    pass.apply(updateRecord, { scaling: undefined });
  }
  return 'observe';
}
