import type { OperatorRecord } from '../../../api/record.js';
import { readGate, type Gate } from '../../../flink/gate/gate.js';
import { GATE_CLASS } from '../../../flink/gate/gate-jar.js';
import { clusterIdsOf } from '../../../flink/warm/cluster.js';
import { readCluster } from '../../../service/cluster-objects.js';
import { viewCluster, type ClusterView } from '../../../service/cluster-view.js';
import type { Pass } from '../pass.js';
import type { SpareView } from '../situation.js';
import { onClock } from './cluster-times.js';
import { findCrash } from './crash.js';

/** The cluster that an upgrade has started beside the running one. */
export async function observeSpare(pass: Pass): Promise<SpareView> {
  const { kube, ref, environment, memory } = pass;
  const { id: clusterId = '', deploymentUid } = pass.record.spare ?? {};
  const where = { namespace: ref.namespace, clusterId };
  const owner = { name: ref.name, deploymentUid };
  const cached = environment.cache?.read(where);
  let cluster = cached && onClock(kube.clock, viewCluster(cached, owner));
  if (cluster?.jobManager !== 'present' || cached?.jobManager?.metadata.uid !== deploymentUid) {
    cluster = onClock(kube.clock, viewCluster(await readCluster(kube, where), owner));
  }
  const view = { cluster, rehearsed: !!cluster.process && memory.rehearsedOn === cluster.process };
  const model = pass.desired.resolved ?? pass.stored.reconciled;
  if (!cluster.ready || !model) return { ...view, gate: await gateAfterExit(pass, cluster) };
  const rest = pass.restOf(model, clusterId);
  try {
    const jobs = await rest.jobs({ isNew: !view.rehearsed });
    const [slots, gate] = await Promise.all([rest.slots(), readGate(rest)]);
    return { ...view, jobs, slots, gate: withoutSecrets(pass, gate) };
  } catch {
    kube.signal?.throwIfAborted();
    return view;
  }
}

/** In native mode, a JobManager that cannot load its program exits before there is a gate to ask. */
async function gateAfterExit(pass: Pass, cluster: ClusterView): Promise<Gate | undefined> {
  const crash = await findCrash(pass, cluster, (pass.memory.spare ??= {}));
  if (crash?.cause.includes(GATE_CLASS)) return { state: 'unsupported', why: 'its image has no Flink in /opt/flink' };
  return crash?.wasRefused ? { state: 'failed', error: crash.cause } : undefined;
}

function withoutSecrets(pass: Pass, gate: Gate): Gate {
  if (gate.state === 'failed') return { ...gate, error: pass.excerpt(gate.error) };
  return gate.state === 'unsupported' ? { ...gate, why: pass.excerpt(gate.why) } : gate;
}

/** Whether the record names this very Deployment. */
export function isRecordedCluster({ run, spare, retired }: OperatorRecord, id: string, cluster: ClusterView): boolean {
  const uid = cluster.parts.jobManager?.metadata.uid;
  const isRetired = id === retired?.id && cluster.createdAt <= retired.at;
  return isRetired || (!!uid && (uid === run?.deploymentUid || uid === spare?.deploymentUid));
}

/** A cluster of this resource that its record does not know: a deposed operator's, or one from a lost status. */
export async function findStray(pass: Pass): Promise<{ id: string; isReleased: boolean } | undefined> {
  const { kube, ref, environment } = pass;
  const { inherited, spare, retired } = pass.record;
  const known = [pass.cluster.clusterId, spare?.id, retired?.id];
  for (const id of clusterIdsOf(ref.name).filter((id) => !known.includes(id))) {
    const where = { namespace: ref.namespace, clusterId: id };
    const cached = environment.cache?.read(where);
    // An earlier resource may have left pods under each id, and no job starts on the word of a cache.
    const mustKnow = inherited && !pass.stored.hasRun;
    if (!mustKnow && !cached?.jobManager && !cached?.pods.length) continue;
    const { remains, jobManager } = viewCluster(await readCluster(kube, where), ref);
    if (remains && jobManager !== 'foreign') return { id, isReleased: jobManager === 'present' };
  }
  return undefined;
}
