// A job that has had state stays stateful, even if its directories vanish from its spec, its defaults or its cluster,
// or one of those puts it in batch mode.
import type { DeploymentSpec } from '../../../api/flink-deployment.js';
import type { Problem } from '../../../api/problem.js';
import type { OperatorRecord } from '../../../api/record.js';
import { flatten } from '../../../flink/config/config.js';
import { CHECKPOINT_DIR, CHECKPOINT_INTERVAL, RUNTIME_MODE, SAVEPOINT_DIR } from '../../../flink/config/keys.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { configField } from '../../../flink/validation/check-config.js';
import type { Resolve } from './stored-state.js';

/** `spec` with the directories of the newest run. */
function asItRan(spec: DeploymentSpec, { run }: OperatorRecord): DeploymentSpec {
  const { checkpointDir, savepointDir, checkpointIntervalMs } = run?.setup ?? {};
  const settings = [
    [CHECKPOINT_DIR, checkpointDir],
    [SAVEPOINT_DIR, savepointDir],
    [CHECKPOINT_INTERVAL, checkpointIntervalMs && `${checkpointIntervalMs} ms`],
  ].filter(([, value]) => value) as [string, string][];
  return { ...spec, flinkConfiguration: Object.fromEntries([...flatten(spec.flinkConfiguration), ...settings]) };
}

/** Whether a run of `model` would drop, or could not keep, the state that the record has. */
export function lacksDirectories(
  model: ResolvedSpec,
  record: OperatorRecord,
  resolve: Resolve,
  recorded = model.spec,
): boolean {
  const { fresh, final, restore, upgradeMode, run } = record;
  const { job } = model.spec;
  if (!job || job.upgradeMode === 'stateless' || fresh || !run) return false;
  if (job.upgradeMode) return !model.checkpointDir || (job.upgradeMode === 'savepoint' && !model.savepointDir);
  if ((model.durable && !model.batch) || upgradeMode === 'stateless' || (final && restore.from === 'empty'))
    return false;
  if (run.setup.batch || flatten(recorded.flinkConfiguration).get(RUNTIME_MODE)?.trim().toUpperCase() === 'BATCH')
    return false;
  return !!upgradeMode || (run.setup.durable ?? resolve(asItRan(model.spec, record)).durable);
}

/** A recorded spec was valid once. If its directories have gone since, it keeps those that it ran with. */
export function withDirectories(model: ResolvedSpec, record: OperatorRecord, resolve: Resolve): ResolvedSpec {
  if (!lacksDirectories(model, record, resolve)) return model;
  const { flinkConfiguration, ...rest } = asItRan(model.spec, record);
  const streaming = model.batch && model.upgradeModeInferred && { [RUNTIME_MODE]: 'STREAMING' };
  const mended = resolve({ ...rest, flinkConfiguration: { ...flinkConfiguration, ...streaming } });
  const upgradeMode = mended.upgradeMode === 'stateless' ? 'last-state' : mended.upgradeMode;
  return { ...mended, spec: model.spec, upgradeMode };
}

const BECOMES_BATCH: Problem = {
  field: `spec.flinkConfiguration.${RUNTIME_MODE}`,
  message: 'is BATCH, so with no upgradeMode the job would lose the state that it has had',
  fix: 'Set spec.job.upgradeMode to stateless to discard the state',
};

export const directoriesLost = ({ config, batch }: ResolvedSpec, { run }: OperatorRecord): Problem =>
  batch
    ? BECOMES_BATCH
    : {
        field: configField(config, CHECKPOINT_DIR),
        message:
          'is missing or inside the pod, so with no upgradeMode the job would lose its state ' +
          `(it ran with ${run?.setup.checkpointDir ?? run?.setup.savepointDir ?? 'one'})`,
        fix:
          "Set it in the spec, the session cluster or the operator's defaults, or set spec.job.upgradeMode to stateless to " +
          'discard the state',
      };
