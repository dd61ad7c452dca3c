// What exists under every cluster id that a resource can have had.
import type { RestorePoint, RunSetup } from '../../../api/record.js';
import { SAVEPOINT_PATH } from '../../../flink/config/keys.js';
import { withImpliedHa } from '../../../flink/model/implied-ha.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { setupOf } from '../../../flink/model/summary.js';
import { configMapName, GENERATION_ANNOTATION, LAST_STATE_MARKER } from '../../../flink/names.js';
import { gateOfLaunch, isSessionLaunch, resolveLaunched, wasLaunchedAs } from '../../../flink/objects/launched.js';
import { buildCluster } from '../../../flink/objects/objects.js';
import type { JobOverview } from '../../../flink/rest/rest.js';
import { buildHeldCluster, clusterIdsOf } from '../../../flink/warm/cluster.js';
import { REHEARSAL_NAME } from '../../../flink/warm/rehearsal.js';
import { configMaps } from '../../../kube/kinds.js';
import { readCluster } from '../../../service/cluster-objects.js';
import { viewCluster, type ClusterView } from '../../../service/cluster-view.js';
import { launchFor } from '../act/cluster.js';
import type { Pass } from '../pass.js';
import { onClock } from './cluster-times.js';
import { readOwnHa } from './ha-access.js';
import { isRecordedCluster } from './other-clusters.js';

/** What a cluster was started with. */
export interface Launched {
  setup: RunSetup;
  /** Set for a cluster that starts its job by itself, as is `restore` if it was given a path. */
  jobId?: string;
  restore?: RestorePoint;
  isSession: boolean;
  /** It is what the spec asks for. */
  isCurrent: boolean;
}

export interface Trace {
  id: string;
  cluster: ClusterView;
  /** The record names this very Deployment. Nothing more is then asked of it. */
  isRecorded: boolean;
  launched?: Launched;
  /** Absent unless the JobManager answers. */
  jobs?: JobOverview[];
  /** The ids of the jobs in its HA metadata. */
  haJobs: string[];
}

export function findTraces(pass: Pass, model: ResolvedSpec): Promise<Trace[]> {
  const { kube, ref, environment, stored, seen } = pass;
  const { record } = stored;
  // Taking a running fleet over should cost no request for each cluster that it does not have.
  const isAtWork = stored.hasRun && seen.cluster.jobManager === 'present';
  const needsHa = !isAtWork && (record.fresh || record.unverified === 'lost');
  return Promise.all(
    clusterIdsOf(ref.name).map(async (id): Promise<Trace> => {
      const where = { namespace: ref.namespace, clusterId: id };
      const cached = isAtWork ? environment.cache?.read(where) : undefined;
      const known = id === pass.cluster.clusterId && (seen.live || isAtWork) ? seen.cluster.parts : undefined;
      const parts = known ?? (cached && !cached.jobManager ? cached : await readCluster(kube, where));
      const cluster = onClock(kube.clock, viewCluster(parts, ref));
      const isRecorded = isRecordedCluster(record, id, cluster);
      const isUnknown = cluster.remains && cluster.jobManager !== 'foreign' && !isRecorded;
      const [launched, jobs, haJobs] = await Promise.all([
        isUnknown ? readLaunch(pass, id, cluster, model) : undefined,
        isUnknown && cluster.ready ? listJobs(pass, id, model) : undefined,
        isUnknown || needsHa ? listHaJobs(pass, id, model) : [],
      ]);
      return { id, cluster, isRecorded, launched, jobs, haJobs };
    }),
  );
}

async function readLaunch(pass: Pass, id: string, { parts }: ClusterView, model: ResolvedSpec) {
  const { kube, ref, generation, owner, desired } = pass;
  const [configMap, { jobManager }] = [await kube.get(configMaps, { ...ref, name: configMapName(id) }), parts];
  if (!configMap) return undefined;
  const found = resolveLaunched(configMap, model);
  const [path, implied] = [found.config.get(SAVEPOINT_PATH), withImpliedHa(model)];
  const impliedHa = implied.impliedHa && found.ha.type === 'kubernetes';
  const { annotations, ownerReferences } = jobManager?.metadata ?? {};
  const isThisGeneration =
    annotations?.[GENERATION_ANNOTATION] === String(generation) && ownerReferences?.[0]?.uid === owner.uid;
  const gate = gateOfLaunch(found);
  const isSameLaunch = () => {
    // The implied HA may have been added since, and restarts nothing.
    const spec = impliedHa ? implied : pass.jobKind.resolve(model.spec);
    const launch = { ...launchFor(pass), clusterId: id, jobId: found.fixedJobId, savepointPath: path };
    const objects = gate
      ? buildHeldCluster(spec, { ...launch, jobId: launch.jobId ?? '' })
      : buildCluster(spec, launch);
    return !!jobManager && wasLaunchedAs(configMap, jobManager, objects);
  };
  return {
    setup: { ...setupOf(found), impliedHa },
    jobId: gate ? undefined : found.fixedJobId,
    restore: path === LAST_STATE_MARKER ? { from: 'ha' } : path ? { from: 'path', path } : { from: 'empty' },
    isSession: isSessionLaunch(found),
    isCurrent: !!desired.resolved && (isThisGeneration || isSameLaunch()),
  } satisfies Launched;
}

async function listJobs(pass: Pass, id: string, model: ResolvedSpec): Promise<JobOverview[] | undefined> {
  try {
    return (await pass.restOf(model, id).jobs()).filter(({ name }) => !name.startsWith(REHEARSAL_NAME));
  } catch {
    pass.kube.signal?.throwIfAborted();
    return undefined;
  }
}

/** An ordinary deletion leaves none that a JobManager would recover; nor does one that was declined with its record. */
async function listHaJobs(pass: Pass, id: string, { ha, options }: ResolvedSpec): Promise<string[]> {
  // Reading a shared ZooKeeper lays claim to a node.
  const mayBeUsed = id === pass.ref.name || options['job.upgrade.strategy'] === 'warm';
  const { jobs, recoverable } = await readOwnHa(pass, mayBeUsed ? ha : { type: 'none' }, id);
  return [...recoverable, ...(recoverable.size === 0 && pass.record.unverified === 'lost' ? jobs.keys() : [])];
}
