import type { FlinkDeployment } from '../../api/flink-deployment.js';
import type { FlinkStateSnapshot } from '../../api/snapshot.js';
import type { KindName } from '../../api/specs.js';
import { redactor } from '../../flink/redact.js';

export type Resource = FlinkDeployment | FlinkStateSnapshot;

/** What a resource's status says, in short. */
export interface Summary {
  kind: KindName;
  namespace: string;
  name: string;
  /** `Settled`: as its spec asks, with nothing running. `Pending`: no operator has acted on this generation. */
  health: 'Ready' | 'Settled' | 'Working' | 'Stalled' | 'Pending';
  reason: string;
  message: string;
  since?: string;
  lifecycle?: string;
  jobState?: string;
  jobId?: string;
  created?: string;
}

type Standing = Pick<Summary, 'health' | 'reason' | 'message' | 'since'>;

const HEALTHS = { Stalled: 'Stalled', Reconciling: 'Working', Ready: 'Ready' } as const;

function errorText(error: string): string {
  try {
    return (JSON.parse(error) as { message?: string }).message?.toString() ?? error;
  } catch {
    return error;
  }
}

function jobStanding({ metadata: { generation }, status = {} }: FlinkDeployment): Standing {
  const { conditions = [], error, lifecycleState, observedGeneration } = status;
  const current = conditions.filter((condition) => condition.observedGeneration === generation);
  for (const [type, health] of Object.entries(HEALTHS)) {
    const holding = current.find((condition) => condition.type === type && condition.status === 'True');
    if (holding)
      return {
        health,
        reason: holding.reason ?? '',
        message: holding.message ?? '',
        since: holding.lastTransitionTime,
      };
  }
  const { reason } = current.find(({ type }) => type === 'Stalled') ?? {};
  if (reason) return { health: 'Settled', reason, message: `The job is ${reason.toLowerCase()}` };

  // The Apache operator sets none of these conditions.
  const isApaches = !conditions.some(({ type }) => type === 'Stalled');
  if (isApaches && error) return { health: 'Stalled', reason: 'Error', message: errorText(error) };
  if (!isApaches || !lifecycleState || (observedGeneration ?? generation) !== generation) {
    return { health: 'Pending', reason: 'NotSeen', message: `No operator has acted on generation ${generation} yet` };
  }
  const message = 'This status was written by another operator';
  if (lifecycleState === 'SUSPENDED') return { health: 'Settled', reason: 'Suspended', message };
  const runs = lifecycleState === 'STABLE' && (status.jobStatus?.state ?? 'RUNNING') === 'RUNNING';
  return { health: runs ? 'Ready' : 'Working', reason: runs ? 'Running' : 'OtherOperator', message };
}

function snapshotStanding({ status = {} }: FlinkStateSnapshot): Standing {
  const { state, path = '', error, resultTimestamp: since } = status;
  const message = error ? errorText(error) : '';
  switch (state) {
    case undefined:
      return { health: 'Pending', reason: 'NotSeen', message: 'No operator has acted on it yet' };
    case 'TRIGGER_PENDING':
    case 'IN_PROGRESS':
      return { health: 'Working', reason: 'Snapshotting', message: message || 'Waiting for the snapshot' };
    case 'COMPLETED':
      return { health: 'Ready', reason: 'Completed', message: path, since };
    case 'FAILED':
    case 'ABANDONED':
      return { health: 'Stalled', reason: 'SnapshotFailed', message, since };
  }
}

export function summarize(kind: KindName, resource: Resource): Summary {
  const { namespace = '', name, creationTimestamp: created } = resource.metadata;
  const shown = (standing: Standing) => ({
    kind,
    namespace,
    name,
    ...standing,
    message: redactor(resource.spec)(standing.message),
  });
  switch (kind) {
    case 'FlinkStateSnapshot': {
      const snapshot = resource as FlinkStateSnapshot;
      return { ...shown(snapshotStanding(snapshot)), lifecycle: snapshot.status?.state, created };
    }
    case 'FlinkDeployment':
    case 'FlinkSessionJob': {
      const { lifecycleState: lifecycle, jobStatus } = (resource as FlinkDeployment).status ?? {};
      const standing = jobStanding(resource);
      const head = standing.health === 'Ready' ? { kind, namespace, name, ...standing } : shown(standing);
      return { ...head, lifecycle, jobState: jobStatus?.state, jobId: jobStatus?.jobId, created };
    }
  }
}
