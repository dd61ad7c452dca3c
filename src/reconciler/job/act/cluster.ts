import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { buildCluster, type ClusterObjects, type Launch } from '../../../flink/objects/objects.js';
import type { ObservedCluster } from '../../../service/flink-service.js';
import type { Pass } from '../pass.js';
import type { Situation } from '../situation.js';

/** The resource's own Deployments, as the pass saw them. */
export function observed(pass: Pass, { seen: { cluster } }: Situation): ObservedCluster {
  const { jobManager, taskManager } = cluster.parts;
  return { ...pass.cluster, jobManager: cluster.jobManager === 'foreign' ? undefined : jobManager, taskManager };
}

export function launchFor({ cluster: { clusterId }, owner, state, generation, environment }: Pass): Launch {
  return { clusterId, owner, generation: state.status.observedGeneration ?? generation, runId: environment.newId() };
}

export function objectsFor(pass: Pass, model: ResolvedSpec, launch?: Partial<Launch>): ClusterObjects {
  return buildCluster(model, { ...launchFor(pass), ...launch });
}
