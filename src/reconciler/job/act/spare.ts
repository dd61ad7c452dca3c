import type { SpareRole } from '../../../api/record.js';
import { isJobManagerOf, readCluster } from '../../../service/cluster-objects.js';
import { readOwnHa } from '../observe/ha-access.js';
import type { Pass } from '../pass.js';
import { startingSpare } from '../plan/spare.js';
import { designSpare } from '../preflight/spare.js';
import type { Situation } from '../situation.js';
import { updateRecord } from '../state/transitions.js';
import { recordTrialSkipped } from '../state/trial.js';
import { recordCold, recordSpare } from '../state/warm.js';
import type { Next, StepOf } from '../step.js';

/** Has the checks made again, for an upgrade that now takes another way than they were passed for. */
export function forgetChecks({ seen, memory }: Pass): void {
  seen.checks = memory.checks = undefined;
}

function giveUp(pass: Pass, role: SpareRole, why: string): Next {
  // What refuses the spare may be newer than the checks, and refuse any cluster.
  forgetChecks(pass);
  pass.apply(role === 'held' ? recordCold : recordTrialSkipped, { why });
  return 'plan';
}

/** Starts the spare cluster, in the same guarded way as any other. */
export async function prepare(pass: Pass, step: StepOf<'prepare'>): Promise<Next> {
  const { role, model } = step;
  const { spare, objects, obstacle } = await designSpare(pass, step);
  if (obstacle) return giveUp(pass, role, obstacle);
  const cluster = { namespace: pass.ref.namespace, clusterId: spare.id };
  const { jobManager, taskManager, pods } = await readCluster(pass.kube, cluster);
  if (jobManager || taskManager || pods.length > 0) {
    if (jobManager && !isJobManagerOf(jobManager, pass.ref.name))
      return giveUp(pass, role, `Deployment ${spare.id} is not this resource's`);
    pass.apply(updateRecord, { retired: { id: spare.id, at: pass.now } });
    return 'plan';
  }

  const verdict = startingSpare(role);
  const leftovers = await readOwnHa(pass, spare.ha, spare.id);
  pass.apply(recordSpare, spare);
  await pass.commit(verdict);
  await leftovers.remove();
  const service = pass.runtime.service(pass, model.mode);
  const held = await service.submit(objects);
  pass.apply(recordSpare, { ...spare, deploymentUid: held.jobManager.metadata.uid });
  pass.notify('Normal', verdict.reason, `Starting cluster ${spare.id} beside the running one`);
  await pass.commit(verdict);
  await service.release({ ...cluster, ...held });
  return 'observe';
}

export async function releaseSpare(pass: Pass, { seen: { spare } }: Situation): Promise<Next> {
  const clusterId = pass.record.spare?.id;
  if (spare && clusterId)
    await pass.runtime
      .service(pass, spare.cluster.mode)
      .release({ ...pass.cluster, clusterId, ...spare.cluster.parts });
  return 'observe';
}
