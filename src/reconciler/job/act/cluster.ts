import { keyOf } from '../../../api/kubernetes.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { buildCluster, type ClusterObjects, type Launch } from '../../../flink/objects/objects.js';
import type { Logger } from '../../../kube/logger.js';
import type { FlinkService, ObservedCluster } from '../../../service/flink-service.js';
import { NativeFlinkService } from '../../../service/native.js';
import { StandaloneFlinkService } from '../../../service/standalone.js';
import type { Pass } from '../pass.js';
import type { Situation } from '../situation.js';

export function serviceFor(pass: Pass, mode: ResolvedSpec['mode'], kube = pass.kube): FlinkService {
  const { logger, cache } = pass.environment;
  // The API server's refusals can quote a pod template.
  const warn: Logger['warn'] = (message, fields) =>
    logger.warn(message, { ...fields, resource: keyOf(pass.ref), error: pass.redact(String(fields?.error)) });
  return new (mode === 'native' ? NativeFlinkService : StandaloneFlinkService)({ kube, logger: { warn }, cache });
}

/** The resource's own Deployments, as the pass saw them. */
export function observed(pass: Pass, { seen: { cluster } }: Situation): ObservedCluster {
  const { jobManager, taskManager } = cluster.parts;
  return { ...pass.cluster, jobManager: cluster.jobManager === 'foreign' ? undefined : jobManager, taskManager };
}

export function launchFor({ cluster: { clusterId }, owner, ledger, generation, environment }: Pass): Launch {
  return { clusterId, owner, generation: ledger.status.observedGeneration ?? generation, runId: environment.newId() };
}

export function objectsFor(pass: Pass, model: ResolvedSpec, launch?: Partial<Launch>): ClusterObjects {
  return buildCluster(model, { ...launchFor(pass), ...launch });
}
