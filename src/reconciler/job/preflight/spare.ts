// The cluster that an upgrade would start beside the running one, and whether it could.
import type { SpareRole } from '../../../api/record.js';
import { buildTrialCluster } from '../../../flink/gate/cluster.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import type { ClusterObjects } from '../../../flink/objects/objects.js';
import { buildHeldCluster, warmClusterIds } from '../../../flink/warm/cluster.js';
import { objectionTo, writesOf } from '../../../service/preflight/admission.js';
import { DryRunClient } from '../../../service/preflight/dry-run.js';
import { podGroupsOf, type PodGroup } from '../../../service/preflight/pods.js';
import { checkQuota } from '../../../service/preflight/quota.js';
import { launchFor } from '../act/cluster.js';
import type { Pass } from '../pass.js';
import { jobIdFor } from '../restore/failover.js';
import type { NewSpare } from '../state/warm.js';
import type { StepOf } from '../step.js';

interface SpareDraft {
  spare: NewSpare;
  objects: ClusterObjects;
  groups: PodGroup[];
}

export function draftSpare(pass: Pass, model: ResolvedSpec, role: SpareRole): SpareDraft {
  const { ref, generation, resource, environment, stored } = pass;
  const [a, b] = warmClusterIds(ref.name);
  const id = pass.cluster.clusterId === a ? b : a;
  const launch = { ...launchFor(pass), clusterId: id, generation };
  const jobId = jobIdFor(
    resource,
    environment.newId(),
    model.upgradeMode === 'stateless' ? undefined : stored.job.jobId,
  );
  if (role === 'trial') {
    const objects = buildTrialCluster(model, launch);
    // It has no TaskManagers.
    return { spare: { id, role, ha: { type: 'none' } }, objects, groups: podGroupsOf(model, objects).slice(0, 1) };
  }
  const objects = buildHeldCluster(model, { ...launch, jobId });
  return {
    spare: { id, role, jobId, runId: launch.runId, ha: model.ha },
    objects,
    groups: podGroupsOf(model, objects),
  };
}

export async function objectionToSpare(
  { kube, memory }: Pass,
  { objects, groups }: SpareDraft,
): Promise<string | undefined> {
  const dryRuns = new DryRunClient(kube);
  const writes = writesOf(objects, memory.secondOpinion?.isAdmitted ? [] : groups);
  return (await Promise.all(writes.map((write) => objectionTo(write, dryRuns)))).find(Boolean);
}

/** The next spare cluster, and why it cannot be had, if admission or a quota says so. It changes nothing. */
export async function designSpare(
  pass: Pass,
  { model, role }: StepOf<'prepare'>,
): Promise<SpareDraft & { obstacle?: string }> {
  const draft = draftSpare(pass, pass.expand(model), role);
  const cluster = { namespace: pass.ref.namespace, clusterId: draft.spare.id };
  // Without the checks, nothing says that the upgrade would fare better with no spare.
  const isChecked = pass.options['job.upgrade.checks.enabled'];
  const objection = isChecked && (await objectionToSpare(pass, draft).catch(() => undefined));
  if (objection) return { ...draft, obstacle: `a second cluster is not admitted: ${objection}` };
  // Flink creates its own TaskManagers, and tells nobody when a quota refuses them.
  const overQuota = await checkQuota(pass.kube, cluster, draft.groups).catch(() => undefined);
  return { ...draft, obstacle: overQuota && `there is no room for two clusters: ${overQuota.message}` };
}
