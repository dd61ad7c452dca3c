import type { FlinkDeployment } from '../../../api/flink-deployment.js';
import { keyOf } from '../../../api/kubernetes.js';
import type { OperatorRecord } from '../../../api/record.js';
import { parseSessionJobSpec, type FlinkSessionJob, type SessionJobSpec } from '../../../api/session-job.js';
import { flinkDeployments, flinkSessionJobs } from '../../../flink/kinds.js';
import { describeCluster, type ClusterModel, type Defaults } from '../../../flink/model/resolved-spec.js';
import { describeSessionJob, validateSessionJob } from '../../../flink/model/session-job.js';
import { RESOURCE_NAME } from '../../../flink/validation/check-cluster.js';
import type { KubeClient } from '../../../kube/client.js';
import type { Environment } from '../../environment.js';
import { deploymentSubject, refOf, type Subject } from '../job-kind.js';
import { historyOf, openLedger } from '../state/stored-state.js';
import { packJobStatus, unpackJobStatus } from './job-status.js';

/** A session cluster, as its FlinkDeployment tells of it. */
export interface Host {
  /** `draining`: it is about to be replaced or removed, and wants its jobs stopped first. */
  state: 'missing' | 'down' | 'up' | 'draining';
  deleting: boolean;
  /** What is deployed, or else what is asked for. */
  model: ClusterModel;
  /** Flink's cache of checkpoint statistics is known to be off. */
  freshStats?: boolean;
  lastCheckpoints?: OperatorRecord['lastCheckpoints'];
}

/** The cluster that a job is on. An edit of that name is refused, so the recorded one counts. */
export function hostNameOf({ spec, status }: FlinkSessionJob): string {
  const recorded = status?.reconciliationStatus?.lastReconciledSpec;
  const named = (from: unknown) => (from as SessionJobSpec | null | undefined)?.deploymentName;
  try {
    return (recorded && named((JSON.parse(recorded) as { spec?: unknown }).spec)) || (named(spec) ?? '');
  } catch {
    return named(spec) ?? '';
  }
}

export function hostOf(
  ref: { namespace: string; name: string },
  resource: FlinkDeployment | undefined,
  defaults: Defaults,
): Host {
  if (!resource) return { state: 'missing', deleting: false, model: describeCluster(ref, {}, defaults) };
  const subject = deploymentSubject(resource, defaults);
  const { deployed, hasRun, record } = historyOf(openLedger(resource, subject), subject.describe);
  const wanted = deployed ? undefined : subject.parse(resource.spec);
  return {
    state: !hasRun ? 'down' : record.stop ? 'draining' : 'up',
    deleting: resource.metadata.deletionTimestamp !== undefined,
    freshStats: record.run?.freshStats,
    lastCheckpoints: record.lastCheckpoints,
    // Its spec may say nothing of the HA that it was given.
    model: deployed
      ? { ...deployed, ha: record.run?.setup.ha ?? deployed.ha }
      : subject.describe(wanted && 'spec' in wanted ? wanted.spec : {}),
  };
}

export async function readHost(
  environment: Environment,
  kube: KubeClient,
  job: FlinkSessionJob,
  { live = false } = {},
): Promise<Host> {
  const ref = { namespace: refOf(job).namespace, name: hostNameOf(job) };
  const cached = live ? undefined : environment.cachedDeployment?.(keyOf(ref));
  const resource = cached ?? (RESOURCE_NAME.test(ref.name) ? await kube.get(flinkDeployments, ref) : undefined);
  return hostOf(ref, resource, environment.defaults());
}

export function sessionJobSubject({ metadata: { name } }: FlinkSessionJob, host: Host): Subject {
  return {
    kind: flinkSessionJobs,
    host,
    parse: parseSessionJobSpec,
    describe: (spec) => describeSessionJob(name, spec, host.model),
    validate: (spec, previous) => validateSessionJob(name, spec, host.model, previous),
    unpack: unpackJobStatus,
    pack: packJobStatus,
  };
}
