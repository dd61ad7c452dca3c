import type { KubeObject } from '../../api/kubernetes.js';
import type { KindName } from '../../api/specs.js';
import type { Change } from '../../flink/model/diff.js';
import type { Prediction } from './preview.js';
import type { Finding } from '../manifests/findings.js';
import type { Proposal } from './proposal.js';
import type { StateImpact } from './state-impact.js';

/** What applying the manifests would do to one resource. It holds no secret. */
export interface Forecast extends StateImpact, Pick<Prediction, 'stop' | 'warm' | 'restore' | 'notes'> {
  kind: KindName;
  namespace: string;
  name: string;
  exists: boolean;
  isSessionCluster?: boolean;
  action: Prediction['action'] | 'snapshot';
  changes: Change[];
  /** Why the operator would wait or refuse, or what is amiss with a resource that it leaves alone. */
  message?: string;
  findings: Finding[];
}

/** What a forecast starts as: nothing happens. */
export function refusedForecast(kind: KindName, { resource, live, notes }: Proposal<KubeObject>): Forecast {
  const { namespace = '', name } = resource.metadata;
  const state = live ? 'kept' : 'none';
  return { kind, namespace, name, exists: !!live, action: 'refuse', state, changes: [], notes, findings: [] };
}
