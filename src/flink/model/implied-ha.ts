// Flink's default is no high availability, and then a JobManager that crashes reruns its job from where that began.
import { HA_STORAGE_DIR, HA_TYPE } from '../config/keys.js';
import { atLeast } from '../version.js';
import { outlivesRoles } from './durability.js';
import type { ResolvedSpec } from './resolved-spec.js';

const FACTORY = 'org.apache.flink.kubernetes.highavailability.KubernetesHaServicesFactory';

/** The model with Kubernetes HA, if it says nothing of HA and has a place for its metadata. Otherwise the model itself. */
export function withImpliedHa(model: ResolvedSpec): ResolvedSpec {
  const { config, checkpointDir, namespace, version } = model;
  if (!checkpointDir || model.ha.type !== 'none' || config.get(HA_TYPE)) return model;
  // Flink files the metadata under the cluster's id, which two namespaces may share.
  const storageDir = config.get(HA_STORAGE_DIR) ?? `${checkpointDir.replace(/\/+$/, '')}/ha/${namespace}`;
  // With HA, the TaskManagers too read from that directory.
  if ([checkpointDir, storageDir].some((uri) => outlivesRoles(uri, model).includes(false))) return model;
  return {
    ...model,
    config: config.with([
      [HA_TYPE, atLeast(version, 1, 17) ? 'kubernetes' : FACTORY],
      [HA_STORAGE_DIR, storageDir],
    ]),
    ha: { type: 'kubernetes', storageDir },
    impliedHa: true,
  };
}
