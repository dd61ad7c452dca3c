// Reads a running cluster's own objects, for when no status says what it was started with.
import type { ConfigMap, Deployment } from '../../api/kubernetes.js';
import { isRecord } from '../../api/text/structured.js';
import { parseLegacySettings, parseYamlSettings, type Entry } from '../config/settings-file.js';
import { resolveCluster, type ResolvedSpec } from '../model/resolved-spec.js';
import { GATE_ROLE, type GateRole } from './launch.js';
import type { ClusterObjects } from './objects.js';

const NO_DEFAULTS = { config: {} };
/** These differ between any two launches of one spec. */
const PER_LAUNCH =
  /^((job|application)-result-store\.storage-path|\$internal\.pipeline\.job-id|execution\.(savepoint|state-recovery)\.path)$/;

function settingsIn({ data = {} }: ConfigMap): Entry[] {
  const { 'flink-conf.yaml': legacy, 'config.yaml': yaml = '' } = data;
  return legacy === undefined ? parseYamlSettings(yaml) : parseLegacySettings(legacy);
}

/** What a cluster's configuration file means. `like` supplies the fields of a spec that the file does not show. */
export function resolveLaunched(configMap: ConfigMap, like: ResolvedSpec): ResolvedSpec {
  const flinkConfiguration = Object.fromEntries(settingsIn(configMap));
  const flinkVersion = (flinkConfiguration['$internal.flink.version'] ?? like.spec.flinkVersion) as never;
  return resolveCluster(like, { ...like.spec, flinkVersion, flinkConfiguration, job: {} }, NO_DEFAULTS);
}

export const isSessionLaunch = ({ config }: ResolvedSpec): boolean =>
  config.get('execution.target') === 'kubernetes-session' ||
  config.get('kubernetes.internal.cluster-mode') === 'SESSION';

/** Absent for a cluster that has no gate. */
export function gateOfLaunch({ config }: ResolvedSpec): GateRole | undefined {
  const role = config.get(GATE_ROLE);
  return role === 'held' || role === 'trial' ? role : undefined;
}

/** The API server fills in defaults, and writes quantities in its own way. The configuration file has those too. */
function contains(whole: unknown, part: unknown): boolean {
  if (Array.isArray(part))
    return Array.isArray(whole) && whole.length === part.length && part.every((item, at) => contains(whole[at], item));
  if (!isRecord(part)) return whole === part || (whole === undefined && !part);
  const isQuantity = (key: string) => key === 'resources' || key === 'sizeLimit';
  return Object.entries(part).every(
    ([key, value]) => isQuantity(key) || contains(isRecord(whole) ? whole[key] : undefined, value),
  );
}

/** Whether a cluster has the configuration and the JobManager pod of `objects`. */
export function wasLaunchedAs(configMap: ConfigMap, jobManager: Deployment, objects: ClusterObjects): boolean {
  const textOf = (from: ConfigMap) =>
    JSON.stringify(
      settingsIn(from)
        .filter(([key]) => !PER_LAUNCH.test(key))
        .sort(),
    );
  const built = objects.dependents.find(({ metadata }) => metadata.name === configMap.metadata.name) as ConfigMap;
  return (
    textOf(configMap) === textOf(built) &&
    contains(jobManager.spec?.template.spec, objects.jobManager.spec?.template.spec)
  );
}
