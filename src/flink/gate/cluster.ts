// Application clusters whose entry class is the gate.
import { HA_STORAGE_DIR, HA_TYPE } from '../config/keys.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { buildCluster, type ClusterObjects, type Launch } from '../objects/objects.js';
import { isPythonJob } from '../validation/check-job.js';
import { atLeast } from '../version.js';

export const MIN_SLOTS = 'slotmanager.number-of-slots.min';

/** Nothing runs under it. */
const TRIAL_JOB_ID = '0'.repeat(32);

const startsTaskManagers = (key: string) => key === MIN_SLOTS || key.startsWith('slotmanager.min-total-resource.');

/** Why a spec's job can be neither held nor tried beside the running one, if it cannot. */
export function gateObstacle({ spec, version, config }: ResolvedSpec): string | undefined {
  if (!atLeast(version, 1, 17)) return 'it needs Flink 1.17 or later';
  if (spec.job && isPythonJob(spec.job)) return 'it is a Python job';
  if (config.flag('kubernetes.hostnetwork.enabled')) return "two clusters cannot share the host's ports";
  return undefined;
}

/** A JobManager that runs the job's main() up to execute(), and can never release it. It needs no `launch.jobId`. */
export function buildTrialCluster(model: ResolvedSpec, launch: Launch): ClusterObjects {
  const config = model.config
    .without((key) => key === HA_TYPE || key === HA_STORAGE_DIR || startsTaskManagers(key))
    .with([['kubernetes.jobmanager.replicas', 1]]);
  const { jobManager, dependents, taskManagerPod } = buildCluster(
    { ...model, config, ha: { type: 'none' }, taskManagers: 0 },
    { ...launch, gate: 'trial', jobId: TRIAL_JOB_ID, savepointPath: undefined },
  );
  return { jobManager, dependents, taskManagerPod };
}
