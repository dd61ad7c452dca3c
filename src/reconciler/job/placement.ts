import type { OperatorRecord, RunSetup } from '../../api/record.js';
import { mountsOf, type Mounts } from '../../flink/model/durability.js';
import type { SessionCluster } from './session/session-cluster.js';

/** The cluster that a job runs on, or last ran on. */
export type Placement =
  /** An application or session cluster under the resource's name, which is made and removed for each run. */
  | { on: 'own-cluster' }
  /** A cluster of the resource's own that a warm upgrade started, and that outlives its job. */
  | { on: 'warm-cluster'; id: string }
  /** Another resource's cluster, which the job shares. */
  | { on: 'session-cluster'; cluster: SharedCluster };

export interface SharedCluster extends Pick<SessionCluster, 'state' | 'deleting' | 'lastCheckpoints'> {
  name: string;
  ha: RunSetup['ha'];
  mounts: Mounts;
}

export function placementOf({ cluster: id }: OperatorRecord, shared: SessionCluster | undefined): Placement {
  if (!shared) return id ? { on: 'warm-cluster', id } : { on: 'own-cluster' };
  const { state, deleting, lastCheckpoints, model } = shared;
  const cluster = { state, deleting, lastCheckpoints, name: model.name, ha: model.ha, mounts: mountsOf(model) };
  return { on: 'session-cluster', cluster };
}

export const sharedClusterOf = (placement: Placement): SharedCluster | undefined =>
  placement.on === 'session-cluster' ? placement.cluster : undefined;
