import type { ResolvedSpec } from '../model/resolved-spec.js';
import { atLeast, parseVersion } from '../version.js';

export interface ConfiguredClaim {
  claimName: string;
  mountPath: string;
  readOnly: boolean;
}

/** The PersistentVolumeClaims that the configuration has every pod mount. Flink before 2.3 has no such option. */
export function configuredClaims({ spec, config }: Pick<ResolvedSpec, 'spec' | 'config'>): ConfiguredClaim[] {
  const version = parseVersion(spec.flinkVersion ?? '');
  if (!version || !atLeast(version, 2, 3)) return [];
  const readOnly = config.flag('kubernetes.persistent-volume-claim-read-only') ?? false;
  return Object.entries(config.map('kubernetes.persistent-volume-claims')).map(([claimName, mountPath]) => ({
    claimName,
    mountPath,
    readOnly,
  }));
}
