// Tells the sizing that the Apache operator's autoscaler put into a recorded spec from what its user wrote.
import { isDeepStrictEqual } from 'node:util';
import type { DeploymentSpec } from '../../api/flink-deployment.js';
import type { OperatorRecord } from '../../api/record.js';
import { flatten } from '../config/config.js';
import { VERTEX_OVERRIDES } from '../config/keys.js';
import { diffSpecs, specDigest } from './diff.js';
import type { ResolvedSpec } from './resolved-spec.js';

type Autoscaled = NonNullable<OperatorRecord['autoscaled']>;

const SWITCHES = ['job.autoscaler.enabled', 'kubernetes.operator.job.autoscaler.enabled'];
export const MEMORY = 'taskmanager.memory.';
/** What the Apache operator changes in a spec before it records it. */
const TUNED =
  /jobvertex-parallelism-overrides|taskmanager\.memory\.|taskManager\.resources?\b|job\.(state|upgradeMode)$/;

const settingsOf = (spec: DeploymentSpec, which: (key: string) => boolean) =>
  Object.fromEntries([...flatten(spec.flinkConfiguration)].filter(([key]) => which(key)));

export const overridesOf = (spec: DeploymentSpec): DeploymentSpec => ({
  flinkConfiguration: settingsOf(spec, (key) => key.startsWith(VERTEX_OVERRIDES)),
});

export const memoryOf = (spec: DeploymentSpec): DeploymentSpec => ({
  flinkConfiguration: settingsOf(spec, (key) => key.startsWith(MEMORY)),
  taskManager: { resource: spec.taskManager?.resource, resources: spec.taskManager?.resources },
});

/** Replaces the settings under `prefix`, and any fields of the TaskManager, with those of `part`. */
export const withPart = (spec: DeploymentSpec, prefix: string, part: DeploymentSpec): DeploymentSpec => ({
  ...spec,
  flinkConfiguration: { ...settingsOf(spec, (key) => !key.startsWith(prefix)), ...part.flinkConfiguration },
  ...((spec.taskManager ?? part.taskManager?.resource ?? part.taskManager?.resources) && {
    taskManager: { ...spec.taskManager, ...part.taskManager },
  }),
});

/** The first test spares nearly every pass the cost of the second. */
const differ = (a: DeploymentSpec, b: DeploymentSpec) => !isDeepStrictEqual(a, b) && specDigest(a) !== specDigest(b);

/** Leaves out what can be scaled in place, which a change of memory would turn into a restart. */
export function unscaledDigest(spec: DeploymentSpec): string {
  const rest = withPart(spec, VERTEX_OVERRIDES, {});
  if (spec.mode !== 'standalone') return specDigest(rest);
  const job = rest.job && { ...rest.job, parallelism: undefined };
  return specDigest({ ...rest, job, taskManager: { ...rest.taskManager, replicas: undefined } });
}

/** Only the spec's own word counts: a default of `false` would turn removing the switch into turning it off. */
export function isSwitchedOff(spec: DeploymentSpec): boolean {
  const own = flatten(spec.flinkConfiguration);
  return SWITCHES.map((key) => own.get(key)?.trim().toLowerCase()).find(Boolean) === 'false';
}

export function mayBeAutoscaled(spec: DeploymentSpec, { defaults }: ResolvedSpec): boolean {
  if (isSwitchedOff(spec)) return false;
  const isOnByDefault = SWITCHES.some((key) => defaults.config[key]?.trim().toLowerCase() === 'true');
  return isOnByDefault || [...flatten(spec.flinkConfiguration).keys()].some((key) => key.includes('job.autoscaler.'));
}

/** Whether two specs differ in nothing that needs a restart, apart from what the Apache operator changes. */
export const isOnlyTuned = (stored: DeploymentSpec, desired: DeploymentSpec): boolean =>
  diffSpecs(stored, desired).changes.every(({ field, kind }) => kind === 'ignore' || TUNED.test(field));

/** What in the stored spec is the autoscaler's. With `isSameGeneration`, that is whatever the user's spec lacks. */
export function findSizing(
  stored: DeploymentSpec,
  desired: ResolvedSpec,
  isSameGeneration: boolean,
): Autoscaled | undefined {
  const { spec } = desired;
  let hasOverrides = differ(overridesOf(stored), overridesOf(spec));
  let hasMemory = differ(memoryOf(stored), memoryOf(spec));
  if (!isSameGeneration) {
    // The spec was edited before this operator first saw it, so a difference may also be that edit.
    if (!mayBeAutoscaled(stored, desired)) return undefined;
    hasOverrides &&= !differ(overridesOf(spec), {});
    // Tuning always adds settings of its own.
    const own = flatten(spec.flinkConfiguration);
    hasMemory &&= differ(
      { flinkConfiguration: settingsOf(stored, (key) => key.startsWith(MEMORY) && !own.has(key)) },
      {},
    );
    hasMemory &&= isOnlyTuned(stored, spec);
  }
  if (!hasOverrides && !hasMemory) return undefined;
  return {
    resetNonce: stored.job?.autoscalerResetNonce,
    ...(hasOverrides && { overridesDigest: specDigest(overridesOf(spec)) }),
    ...(hasMemory && { specDigest: unscaledDigest(spec), tunedDigest: unscaledDigest(stored) }),
  };
}
