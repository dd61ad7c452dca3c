import { API_VERSION } from '../../api/fields.js';
import type { DueSnapshot } from '../../api/record.js';
import type { FlinkStateSnapshot, SnapshotSpec } from '../../api/snapshot.js';
import { flinkStateSnapshots } from '../../flink/kinds.js';
import type { SnapshotType } from '../../flink/rest/snapshots.js';
import type { Job } from '../job/job.js';

// The labels are the Apache operator's, so that either operator cleans up what the other made.
const TRIGGER_LABEL = 'snapshot.trigger-type';
const MAX_LABEL_LENGTH = 63;

/** The spec as it was written, for the few questions that have to be answered even of an invalid one. */
const specOf = ({ spec }: FlinkStateSnapshot): SnapshotSpec => (spec as SnapshotSpec | undefined) ?? {};

export const typeOf = (snapshot: FlinkStateSnapshot): SnapshotType =>
  specOf(snapshot).savepoint ? 'savepoint' : 'checkpoint';

export const triggerOf = ({ metadata }: FlinkStateSnapshot): string => metadata.labels?.[TRIGGER_LABEL] ?? 'MANUAL';

export const createdAt = ({ metadata }: FlinkStateSnapshot): number => Date.parse(metadata.creationTimestamp ?? '');

export const isFinal = ({ status }: FlinkStateSnapshot): boolean =>
  status?.state === 'COMPLETED' || status?.state === 'FAILED' || status?.state === 'ABANDONED';

/** Whether its files are to go with it. */
export function disposes(snapshot: FlinkStateSnapshot): boolean {
  const { savepoint, jobReference } = specOf(snapshot);
  return !!savepoint && !!jobReference && savepoint.disposeOnDelete !== false;
}

export const jobKey = (kind: string, { namespace, name }: { namespace?: string; name?: string }): string =>
  `${kind}/${namespace}/${name}`;

export const jobReferenceOf = (snapshot: FlinkStateSnapshot) => specOf(snapshot).jobReference ?? {};

export function jobKeyOf(snapshot: FlinkStateSnapshot): string | undefined {
  const { kind, name } = jobReferenceOf(snapshot);
  return kind && jobKey(kind, { namespace: snapshot.metadata.namespace, name });
}

/** The cached snapshots of a job. */
export const snapshotsOf = ({ environment, jobKind, ref }: Job): readonly FlinkStateSnapshot[] =>
  environment.cachedSnapshots?.(jobKey(jobKind.kind.kind, ref)) ?? [];

export function labelsOf(snapshot: FlinkStateSnapshot): Record<string, string> {
  const { kind, name = '' } = jobReferenceOf(snapshot);
  return {
    'snapshot.type': typeOf(snapshot).toUpperCase(),
    [TRIGGER_LABEL]: triggerOf(snapshot),
    'snapshot.state': snapshot.status?.state ?? 'TRIGGER_PENDING',
    ...(kind && { 'job-reference.kind': kind }),
    ...(kind && name.length <= MAX_LABEL_LENGTH && { 'job-reference.name': name }),
  };
}

/** The resource for a snapshot that is due. The same `due` always gives the same name, so it is created only once. */
export function snapshotFor({ resource, ref, jobKind, options }: Job, due: DueSnapshot): FlinkStateSnapshot {
  const { type, trigger, at, path } = due;
  const savepoint = {
    path,
    formatType: options['savepoint.format.type'],
    disposeOnDelete: options['savepoint.dispose-on-delete'] ?? false,
    alreadyExists: path !== undefined,
  };
  // Only those that put it in this operator's care: a GitOps tool would prune what carries its tracking label.
  const selected = new Set(options['label.selector']?.split(/[\s,=!()]+/));
  const inherited = Object.entries(resource.metadata.labels ?? {}).filter(([key]) => selected.has(key));
  const snapshot = {
    apiVersion: API_VERSION,
    kind: flinkStateSnapshots.kind,
    metadata: {
      namespace: ref.namespace,
      name: `${ref.name.slice(0, 200).replace(/\.$/, '')}-${type}-${trigger.toLowerCase()}-${at}`,
      labels: { ...Object.fromEntries(inherited), [TRIGGER_LABEL]: trigger },
    },
    spec: {
      jobReference: { kind: jobKind.kind.kind, name: ref.name },
      ...(type === 'savepoint' ? { savepoint } : { checkpoint: {} }),
    },
  };
  Object.assign(snapshot.metadata.labels, labelsOf(snapshot));
  return snapshot;
}
