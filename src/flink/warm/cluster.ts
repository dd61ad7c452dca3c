// The cluster that a warm upgrade starts beside the running one: an application cluster whose job the gate holds.
import { createHash } from 'node:crypto';
import { gateObstacle, MIN_SLOTS } from '../gate/cluster.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { buildCluster, type ClusterObjects, type Launch } from '../objects/objects.js';
import { atLeast } from '../version.js';

/** By default a job's request for slots waits 50 ms in the one and 20 ms in the other, for more requests to join it. */
const BATCHING_DELAYS = ['slotmanager.requirement-check.delay', 'slot.request.max-interval'];
const CLAIM_MODE = 'execution.state-recovery.claim-mode';

/** The two cluster ids that warm upgrades take in turn. They fit Flink's 45 characters, and no other resource has them. */
export function warmClusterIds(name: string): [string, string] {
  const stem = `${name.slice(0, 37)}-${createHash('sha256').update(name).digest('hex').slice(0, 5)}`;
  return [`${stem}-a`, `${stem}-b`];
}

/** Why a spec's job cannot run on such a cluster, if it cannot. */
export function warmObstacle(model: ResolvedSpec): string | undefined {
  if (model.mode === 'native' && !atLeast(model.version, 1, 19)) return 'in native mode it needs Flink 1.19 or later';
  if (model.upgradeMode !== 'stateless' && !model.savepointDir) return 'the job has no savepoint directory';
  if (model.fixedJobId) return 'its job id is fixed';
  if (model.ha.type === 'other') return 'its kind of high availability is unknown here';
  return gateObstacle(model);
}

export const slotsNeeded = ({ parallelism, vertexOverrides }: ResolvedSpec): number =>
  Math.max(parallelism, ...Object.values(vertexOverrides));

/** `launch.jobId` is the id that the job will have. */
export function buildHeldCluster(model: ResolvedSpec, launch: Launch & { jobId: string }): ClusterObjects {
  // A cold standalone JobManager never claims its savepoint, whatever is configured. The gate would obey the option.
  const asCold = model.config.without((key) => key === CLAIM_MODE && model.mode === 'standalone');
  const config = asCold.with([
    ...BATCHING_DELAYS.map((key) => [key, model.config.get(key) ?? '2 ms'] as const),
    // A native cluster starts no TaskManager until a job asks for one.
    [MIN_SLOTS, model.mode === 'native' ? slotsNeeded(model) : undefined],
  ]);
  return buildCluster({ ...model, config }, { ...launch, gate: 'held', savepointPath: undefined });
}

/** Every cluster id that a resource can have had. */
export const clusterIdsOf = (name: string): string[] => [name, ...warmClusterIds(name)];
