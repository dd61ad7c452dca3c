import type { FlinkDeployment } from '../../../api/flink-deployment.js';
import { keyOf } from '../../../api/kubernetes.js';
import type { OperatorRecord } from '../../../api/record.js';
import { parseSessionJobSpec, type FlinkSessionJob, type SessionJobSpec } from '../../../api/session-job.js';
import { flinkDeployments, flinkSessionJobs } from '../../../flink/kinds.js';
import { resolveCluster, type ResolvedSpec, type Defaults } from '../../../flink/model/resolved-spec.js';
import { withRestEndpointOf } from '../../../flink/model/rest-endpoint.js';
import { resolveSessionJob, validateSessionJob } from '../../../flink/model/session-job.js';
import { RESOURCE_NAME } from '../../../flink/validation/check-cluster.js';
import type { KubeClient } from '../../../kube/client.js';
import type { Environment } from '../../environment.js';
import { deploymentKind, refOf, type JobKind } from '../job-kind.js';
import { viewOf, readStoredState } from '../state/stored-state.js';
import { packJobStatus, unpackJobStatus } from '../../../api/session-job-status.js';

/** A session cluster, as its FlinkDeployment tells of it. */
export interface SessionCluster {
  /** `draining`: it is about to be replaced or removed, and wants its jobs stopped first. */
  state: 'missing' | 'down' | 'up' | 'draining';
  deleting: boolean;
  /** What is deployed, or else what is asked for. */
  model: ResolvedSpec;
  /** Flink's cache of checkpoint statistics is known to be off. */
  freshStats?: boolean;
  lastCheckpoints?: OperatorRecord['lastCheckpoints'];
}

/** The cluster that a job is on. An edit of that name is refused, so the recorded one counts. */
export function clusterNameOf({ spec, status }: FlinkSessionJob): string {
  const recorded = status?.reconciliationStatus?.lastReconciledSpec;
  const named = (from: unknown) => (from as SessionJobSpec | null | undefined)?.deploymentName;
  try {
    return (recorded && named((JSON.parse(recorded) as { spec?: unknown }).spec)) || (named(spec) ?? '');
  } catch {
    return named(spec) ?? '';
  }
}

export function sessionClusterOf(
  ref: { namespace: string; name: string },
  resource: FlinkDeployment | undefined,
  defaults: Defaults,
): SessionCluster {
  if (!resource) return { state: 'missing', deleting: false, model: resolveCluster(ref, {}, defaults) };
  const jobKind = deploymentKind(resource, defaults);
  const { deployed, hasRun, record } = viewOf(readStoredState(resource, jobKind), jobKind.parse, jobKind.resolve);
  const desired = deployed ? undefined : jobKind.parse(resource.spec);
  return {
    state: !hasRun ? 'down' : record.stop ? 'draining' : 'up',
    deleting: resource.metadata.deletionTimestamp !== undefined,
    freshStats: record.run?.freshStats,
    lastCheckpoints: record.lastCheckpoints,
    // Its spec may say nothing of the HA that it was given.
    model: deployed
      ? { ...withRestEndpointOf(deployed, record.run?.setup), ha: record.run?.setup.ha ?? deployed.ha }
      : jobKind.resolve(desired && 'spec' in desired ? desired.spec : {}),
  };
}

export async function readSessionCluster(
  environment: Environment,
  kube: KubeClient,
  job: FlinkSessionJob,
  { live = false } = {},
): Promise<SessionCluster> {
  const ref = { namespace: refOf(job).namespace, name: clusterNameOf(job) };
  const cached = live ? undefined : environment.cachedDeployment?.(keyOf(ref));
  const resource = cached ?? (RESOURCE_NAME.test(ref.name) ? await kube.get(flinkDeployments, ref) : undefined);
  return sessionClusterOf(ref, resource, environment.defaults());
}

export function sessionJobKind({ metadata: { name } }: FlinkSessionJob, sessionCluster: SessionCluster): JobKind {
  return {
    kind: flinkSessionJobs,
    sessionCluster,
    parse: parseSessionJobSpec,
    resolve: (spec) => resolveSessionJob(name, spec, sessionCluster.model),
    validate: (spec, previous) => validateSessionJob(name, spec, sessionCluster.model, previous),
    unpack: unpackJobStatus,
    pack: packJobStatus,
  };
}

export const clusterKeyOf = (job: FlinkSessionJob): string =>
  keyOf({ namespace: job.metadata.namespace, name: clusterNameOf(job) });
