import { RESTORE_RECORD_LABEL, parseRestoreRecord } from '../../../api/restore-record.js';
import { flinkStateSnapshots } from '../../../flink/kinds.js';
import { latestSnapshots } from '../../../flink/rest/snapshots.js';
import { tolerate } from '../../../kube/client.js';
import { configMaps } from '../../../kube/kinds.js';
import type { JobResource } from '../../job/job-kind.js';
import { JOB_KINDS, type JobKindEntry } from '../../job/job-kinds.js';
import { outlastStatsCache } from '../../job/observe/fresh-stats.js';
import { readOwnHa } from '../../job/observe/ha-access.js';
import { RESTORE_RECORD_KEY } from '../../job/restore/restore-record.js';
import { UnreadableStatusError } from '../../../api/reconciled-spec.js';
import { factsOf, openJob, type Access } from '../jobs.js';
import { folderOf, isSameSnapshot, takerOf } from '../../../flink/storage/snapshot-paths.js';
import { disposes } from '../resource.js';
import { needOf } from './needs.js';

// All of this is read from the API server, and without the operator's label selector: a disposal cannot be undone.

/** Says who in the namespace may still have to read a savepoint, and why. */
export async function findDependent(access: Access, namespace: string, path: string): Promise<string | undefined> {
  const asked = new Set<string | undefined>();
  for (const entry of Object.values(JOB_KINDS)) {
    const { kind } = entry;
    for (const job of (await access.kube.list(kind, { namespace }).catch(tolerate(404))) ?? []) {
      const why = mayConcern(job, path) && (await whyNeeded(access, entry, job, path));
      if (why) return `${kind.kind} ${job.metadata.name} ${why}`;
      if (job.status?.reconciliationStatus?.lastReconciledSpec) asked.add(job.metadata.uid);
    }
  }
  // Last, because a job writes its record before it goes: one of the two is sure to be seen.
  const records = await access.kube.list(configMaps, { namespace, labelSelector: RESTORE_RECORD_LABEL });
  const keeper = records.find(({ data }) => {
    const text = data?.[RESTORE_RECORD_KEY];
    const { record, hasRun } = parseRestoreRecord(text) ?? {};
    if (!record) return text?.includes(folderOf(path));
    if (record.uid && asked.has(record.uid)) return false;
    const { restore, origin, jobId } = record;
    if (hasRun && takerOf(path) === jobId?.slice(0, 6)) return true;
    const paths = ['path' in restore && restore.path, (origin?.claimed || restore.from !== 'path') && origin?.path];
    return paths.some((kept) => kept && isSameSnapshot(path, kept));
  });
  return keeper && `ConfigMap ${keeper.metadata.name} keeps it as a job's restore point`;
}

/** Spares nearly every job the cost of being parsed. */
const mayConcern = ({ spec, status }: JobResource, path: string): boolean =>
  status?.jobStatus?.jobId?.startsWith(takerOf(path) ?? '-') || JSON.stringify([spec, status]).includes(folderOf(path));

async function whyNeeded(access: Access, entry: JobKindEntry, resource: JobResource, path: string) {
  const job = await openJob(access, entry, resource).catch((error: unknown) => {
    if (!(error instanceof UnreadableStatusError)) throw error;
  });
  if (!job) return 'may need it, and its status cannot be read';
  const facts = factsOf(job);
  let need = needOf(path, facts);
  if (need.needed === 'ask-flink') {
    await outlastStatsCache(job, job.now);
    facts.latest = await latestSnapshots(job.flink, facts.stored.job.jobId ?? '').catch(() => undefined);
    need = needOf(path, facts);
  }
  if (need.needed === 'ask-ha') {
    const settings = job.jobKind.sessionCluster?.model.ha ?? facts.stored.record.run?.setup.ha ?? { type: 'none' };
    facts.ha = settings.type === 'other' ? 'opaque' : await readOwnHa(job, settings).catch(() => undefined);
    need = needOf(path, facts);
  }
  if (need.needed === 'ask-ha') return 'may need it, and its HA metadata cannot be read';
  if (need.needed === 'ask-flink') return 'may need it, and its JobManager does not answer';
  return need.needed === true ? need.why : undefined;
}

/** The name of a FlinkStateSnapshot that stands for this savepoint and is not about to dispose of it. */
export async function findKeeper({ kube }: Access, namespace: string, path: string): Promise<string | undefined> {
  const snapshots = (await kube.list(flinkStateSnapshots, { namespace }).catch(tolerate(404))) ?? [];
  return snapshots.find(
    (other) =>
      other.status?.path &&
      isSameSnapshot(path, other.status.path) &&
      !(other.metadata.deletionTimestamp && disposes(other)),
  )?.metadata.name;
}
