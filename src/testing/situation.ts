import type { DeploymentSpec } from '../api/flink-deployment.js';
import type { OperatorRecord } from '../api/record.js';
import { resolveCluster } from '../flink/model/resolved-spec.js';
import { summarizeSpec, type SpecSummary } from '../flink/model/summary.js';
import { lifecycleOf } from '../reconciler/job/lifecycle.js';
import type { Observation, Situation } from '../reconciler/job/situation.js';
import { viewCluster, type ClusterView } from '../service/cluster-view.js';

const NOW = Date.UTC(2030, 0, 1);
const SINCE = NOW - 3600_000;
const JOB_ID = '0123456789abcdef0123456789abcdef';
const REF = { namespace: 'default', name: 'orders' };

/** A stateful job with Kubernetes HA. `job` and `flinkConfiguration` are merged in; `job: null` gives a session cluster. */
export function aSpec({
  job = {},
  flinkConfiguration,
  ...fields
}: Omit<DeploymentSpec, 'job'> & { job?: DeploymentSpec['job'] | null } = {}): DeploymentSpec {
  const resource = { cpu: 1, memory: '2g' };
  const settings = Object.entries({
    'execution.checkpointing.interval': '10 s',
    'execution.checkpointing.dir': 's3://lake/cp',
    'execution.checkpointing.savepoint-dir': 's3://lake/sp',
    'high-availability.type': 'kubernetes',
    'high-availability.storageDir': 's3://lake/ha',
    ...flinkConfiguration,
  });
  return {
    ...{ image: 'flink:1.20', flinkVersion: 'v1_20', serviceAccount: 'flink' },
    ...{ jobManager: { resource }, taskManager: { resource } },
    flinkConfiguration: Object.fromEntries(settings.filter(([, value]) => value !== undefined)),
    ...(job && { job: { jarURI: 'local:///opt/job.jar', parallelism: 1, upgradeMode: 'savepoint', ...job } }),
    ...fields,
  };
}

const resolve = (spec: DeploymentSpec) => resolveCluster(REF, spec, { config: {} });

export const summaryOf = (spec: DeploymentSpec): SpecSummary => summarizeSpec(resolve(spec));

export interface SituationChanges extends Partial<Omit<Situation, 'stored' | 'seen' | 'options' | 'lifecycle'>> {
  /** The recorded spec, and the one that the user has just applied in its place. */
  spec?: DeploymentSpec;
  edit?: DeploymentSpec;
  /** With `false`, no job runs and its cluster is gone. With `record`, this decides the lifecycle. */
  hasRun?: boolean;
  record?: Partial<OperatorRecord>;
  stored?: Partial<Situation['stored']>;
  cluster?: Partial<ClusterView>;
  seen?: Partial<Observation>;
  options?: Partial<Situation['options']>;
}

/** The planner's input for a job that has run well for an hour, with each of the given parts laid over it. */
export function aSituation(changes: SituationChanges = {}): Situation {
  const { spec = aSpec(), edit, hasRun = true, record: recorded, stored, cluster, seen, options, ...rest } = changes;
  const deployed = summaryOf(spec);
  const run = { setup: deployed.setup, deploymentUid: 'deployment-1', ranSince: SINCE };
  const record: OperatorRecord = { version: 1, fence: 1, generation: 1, restore: { from: 'empty' }, run, ...recorded };
  const job = { id: JOB_ID, name: REF.name, state: 'RUNNING', startTime: SINCE, modifiedAt: SINCE } as const;
  const up = { jobManager: 'present', remains: true, ready: true, started: true, firstProcess: true } as const;
  const times = { createdAt: SINCE, readySince: SINCE, changedAt: SINCE };
  const jobStatus = { jobId: JOB_ID, state: hasRun ? 'RUNNING' : 'FINISHED', updateTime: String(SINCE) } as const;
  return {
    now: NOW,
    lifecycle: lifecycleOf(record, hasRun),
    placement: record.cluster ? { on: 'warm-cluster', id: record.cluster } : { on: 'own-cluster' },
    desired: edit ? summaryOf(edit) : deployed,
    revision: edit ? 2 : 1,
    options: { ...resolve(edit ?? spec).options, ...options },
    stored: {
      ...{ record, job: spec.job ? jobStatus : {}, phase: hasRun ? 'DEPLOYED' : 'UPGRADING', since: SINCE },
      ...{ isStable: hasRun, isSessionCluster: !spec.job, reconciled: deployed, stable: deployed, deployed },
      ...stored,
    },
    seen: {
      ...{ live: true, at: NOW, untouched: false },
      cluster: {
        ...viewCluster({ pods: [] }, REF),
        mode: deployed.mode,
        ...(hasRun && { ...up, ...times }),
        ...cluster,
      },
      ...(!hasRun
        ? { job: { reach: 'unreachable', why: 'it is not running' } }
        : spec.job
          ? { job: { reach: 'listed', ...job }, jobs: [job] }
          : { job: { reach: 'unlisted' }, jobs: [] }),
      ...seen,
    },
    ...rest,
  };
}
