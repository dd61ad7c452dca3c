import type { SpareRole } from '../../../api/record.js';
import { buildTrialCluster } from '../../../flink/gate/cluster.js';
import type { ClusterObjects } from '../../../flink/objects/objects.js';
import { buildHeldCluster, warmClusterIds } from '../../../flink/warm/cluster.js';
import { isJobManagerOf, readCluster } from '../../../service/cluster-objects.js';
import { checkQuota, podGroupsOf } from '../../../service/preflight/quota.js';
import { readOwnHa } from '../observe/ha-access.js';
import type { Pass } from '../pass.js';
import { startingSpare } from '../plan/spare.js';
import { jobIdFor } from '../restore/failover.js';
import type { Situation } from '../situation.js';
import { updateRecord } from '../state/transitions.js';
import { recordTrialSkipped } from '../state/trial.js';
import { recordCold, recordSpare, type NewSpare } from '../state/warm.js';
import type { Next, StepOf } from '../step.js';
import { launchFor } from './cluster.js';

function giveUp(pass: Pass, role: SpareRole, why: string): Next {
  pass.apply(role === 'held' ? recordCold : recordTrialSkipped, { why });
  return 'plan';
}

/** The next spare cluster, and why there is no room for it, if a quota leaves none. It changes nothing. */
export async function designSpare(
  pass: Pass,
  { model: summary, role }: StepOf<'prepare'>,
): Promise<{ spare: NewSpare; objects: ClusterObjects; noRoom?: string }> {
  const { kube, ref, generation, resource, environment, stored } = pass;
  const model = pass.expand(summary);
  const [a, b] = warmClusterIds(ref.name);
  const id = pass.cluster.clusterId === a ? b : a;
  const launch = { ...launchFor(pass), clusterId: id, generation };
  const jobId = jobIdFor(
    resource,
    environment.newId(),
    model.upgradeMode === 'stateless' ? undefined : stored.job.jobId,
  );
  const isHeld = role === 'held';
  const spare: NewSpare = isHeld ? { id, role, jobId, ha: model.ha } : { id, role, ha: { type: 'none' } };
  const objects = isHeld ? buildHeldCluster(model, { ...launch, jobId }) : buildTrialCluster(model, launch);
  // Flink creates its own TaskManagers, and tells nobody when a quota refuses them.
  const pods = podGroupsOf(isHeld ? model : { ...model, taskManagers: 0 }, objects);
  const overQuota = await checkQuota(kube, { namespace: ref.namespace, clusterId: id }, pods).catch(() => undefined);
  return { spare, objects, noRoom: overQuota && `there is no room for two clusters: ${overQuota.message}` };
}

/** Starts the spare cluster, in the same guarded way as any other. */
export async function prepare(pass: Pass, step: StepOf<'prepare'>): Promise<Next> {
  const { role, model } = step;
  const { spare, objects, noRoom } = await designSpare(pass, step);
  if (noRoom) return giveUp(pass, role, noRoom);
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
