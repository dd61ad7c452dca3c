import type { RunSetup } from '../../api/record.js';
import { skipsStatsCache } from '../config/stats-cache.js';
import { gateObstacle } from '../gate/cluster.js';
import { slotsNeeded, warmObstacle } from '../warm/cluster.js';
import { mountsOf, type Mounts } from './durability.js';
import { withImpliedHa } from './implied-ha.js';
import type { ResolvedSpec } from './resolved-spec.js';

/** All that a decision needs to know of a resolved spec, as plain data. */
export interface SpecSummary extends Pick<
  ResolvedSpec,
  | 'name'
  | 'spec'
  | 'mode'
  | 'version'
  | 'upgradeMode'
  | 'fixedJobId'
  | 'scheduler'
  | 'vertexOverrides'
  | 'taskManagers'
  | 'resources'
  | 'checkpointTimeoutMs'
> {
  setup: RunSetup;
  /** Its setup with the HA that it says nothing of, if it can have that. */
  impliedSetup?: RunSetup;
  mounts: Mounts;
  /** The job's name in Flink, unless its code gives another. */
  jobName?: string;
  slots: number;
  /** Why its job cannot run on a warm cluster. */
  warmObstacle?: string;
  /** Why its job cannot have a trial. */
  trialObstacle?: string;
  /** Its cluster is launched with Flink's cache of checkpoint statistics off. */
  freshStats: boolean;
  /** Its checkpoints may refer to the files of the savepoint that it restores. */
  claims: boolean;
}

export function setupOf(model: ResolvedSpec): RunSetup {
  const { ha, impliedHa, checkpointDir, savepointDir, durable, checkpointIntervalMs, retainsCheckpoints } = model;
  const version = `${model.version.major}.${model.version.minor}`;
  const forgetsEnd = model.config.flag('job-result-store.delete-on-commit') || undefined;
  const directories = { checkpointDir, savepointDir, durable };
  const kind = { ...(model.batch && { batch: true }), ...(model.interpretsArguments && { interpretsArguments: true }) };
  const checkpointing = { checkpointIntervalMs, retainsCheckpoints };
  return { version, ha, impliedHa, ...directories, ...checkpointing, forgetsEnd, rest: model.rest, ...kind };
}

export const claimsSavepoint = ({ config }: ResolvedSpec): boolean =>
  (config.get('execution.state-recovery.claim-mode')?.toUpperCase() ?? 'NO_CLAIM') !== 'NO_CLAIM';

const summaries = new WeakMap<ResolvedSpec, SpecSummary>();

export function summarizeSpec(model: ResolvedSpec): SpecSummary {
  const known = summaries.get(model);
  if (known) return known;
  const { name, spec, mode, version, upgradeMode, fixedJobId, scheduler, vertexOverrides, taskManagers } = model;
  const implied = withImpliedHa(model);
  const summary = {
    ...{ name, spec, mode, version, upgradeMode, fixedJobId, scheduler, vertexOverrides, taskManagers },
    resources: model.resources,
    checkpointTimeoutMs: model.checkpointTimeoutMs,
    setup: setupOf(model),
    impliedSetup: implied.impliedHa ? setupOf(implied) : undefined,
    mounts: mountsOf(model),
    jobName: model.config.get('pipeline.name'),
    slots: slotsNeeded(model),
    warmObstacle: warmObstacle(model),
    trialObstacle: gateObstacle(model),
    freshStats: skipsStatsCache(model),
    claims: claimsSavepoint(model),
  };
  summaries.set(model, summary);
  return summary;
}
