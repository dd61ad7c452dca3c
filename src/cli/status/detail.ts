import type { FlinkDeployment } from '../../api/flink-deployment.js';
import type { FlinkStateSnapshot } from '../../api/snapshot.js';
import type { KindName } from '../../api/specs.js';
import { redactor } from '../../flink/redact.js';
import type { KubeClient } from '../../kube/client.js';
import { describeError } from '../../kube/errors.js';
import { events } from '../../kube/kinds.js';
import type { Pass } from '../../reconciler/job/pass.js';
import { describeRestorePoint } from '../../reconciler/job/restore/restore-point.js';
import { KINDS } from '../../reconciler/kinds.js';
import { readOnlyEnvironment } from '../../reconciler/read-only.js';
import { whatNext } from './advice.js';
import { summarize, type Resource, type Summary } from './summary.js';

export interface NewestState {
  /** A path, or words for state that has none. */
  location: string;
  at?: string;
  source: 'flink' | 'status';
  note?: string;
}

export interface Detail extends Summary {
  restorePoint?: NewestState;
  events: { at: string; type?: string; reason?: string; message: string; count?: number }[];
  /** What could not be read, and what is amiss besides. */
  notes: string[];
  next: string;
}

const RECENT_EVENTS = 10;

const timestamp = (ms: number) => (ms > 0 ? new Date(ms).toISOString() : undefined);

async function newestState(pass: Pass, notes: string[]): Promise<NewestState | undefined> {
  const { hasRun, job, record, isSessionCluster } = pass.stored;
  if (isSessionCluster || record.fresh) return undefined;
  const location = describeRestorePoint(record.restore);
  if (!hasRun || record.final) {
    const isDated = record.restore.from === 'path' || record.restore.from === 'ha';
    const at = isDated ? timestamp(Number(job.updateTime)) : undefined;
    return { location, at, source: 'status', note: at && 'dated by when the job stopped' };
  }
  try {
    const { latest, completed } = await pass.flink.checkpoints(job.jobId ?? '');
    // Of what it only restored, Flink knows when it did that, and not how old it is.
    if (latest && completed > 0) {
      const location =
        latest.path && !latest.discarded ? latest.path : `checkpoint ${latest.id}, which was not retained`;
      return { location, at: timestamp(latest.at), source: 'flink' };
    }
    const note = 'what this run started from; it has completed no checkpoint';
    return latest?.path ? { location: latest.path, source: 'flink', note } : { location, source: 'status', note };
  } catch (error) {
    notes.push(`Flink did not answer: ${describeError(error)}`);
    return { location, source: 'status', note: 'what this run started from; it may have newer checkpoints' };
  }
}

async function recentEvents(kube: KubeClient, { metadata: { namespace, uid } }: Resource): Promise<Detail['events']> {
  return (await kube.list(events, { namespace, fieldSelector: `involvedObject.uid=${uid}` }))
    .map(({ lastTimestamp, eventTime, metadata, type, reason, message = '', count }) => {
      const at = lastTimestamp ?? eventTime ?? metadata.creationTimestamp ?? '';
      return { event: { at, type, reason, message, count }, version: Number(metadata.resourceVersion) };
    })
    .sort((a, b) => Date.parse(a.event.at) - Date.parse(b.event.at) || a.version - b.version)
    .slice(-RECENT_EVENTS)
    .map(({ event }) => event);
}

export async function detailOf(kube: KubeClient, kind: KindName, resource: Resource): Promise<Detail> {
  const summary = summarize(kind, resource);
  const notes: string[] = [];
  const without = (what: string) => (error: unknown) => void notes.push(`${what}: ${describeError(error)}`);
  const found = (await recentEvents(kube, resource).catch(without('The Events cannot be read'))) ?? [];
  let pass: Pass | undefined;
  let point: NewestState | undefined;
  if (kind === 'FlinkStateSnapshot') {
    const { state, path, resultTimestamp: at } = (resource as FlinkStateSnapshot).status ?? {};
    if (state === 'COMPLETED' && path) point = { location: path, at, source: 'status' };
  } else {
    const job = resource as FlinkDeployment;
    pass = await new KINDS[kind].Reconciler(readOnlyEnvironment({ kube }))
      .begin(job)
      .catch(without('The restore point is not known'));
    point = pass && (await newestState(pass, notes));
    const rewound = job.status?.conditions?.find(({ type, status }) => type === 'StateRewound' && status === 'True');
    if (rewound) notes.push(`State was lost. ${rewound.message}`);
  }
  const redact = pass ? pass.redact.bind(pass) : redactor(resource.spec);
  return {
    ...summary,
    message: redact(summary.message),
    restorePoint: point && { ...point, location: redact(point.location) },
    events: found.map((event) => ({ ...event, message: redact(event.message) })),
    notes: notes.map(redact),
    next: whatNext(summary, pass?.cluster.clusterId ?? summary.name),
  };
}
