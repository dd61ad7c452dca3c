import * as z from 'zod';
import { Nonce } from './fields.js';
import { JobState, ReconciliationStatus } from './job.js';
import { readerOf, recordSchema, setupSchema, type OperatorRecord } from './record.js';

/** Its value is the kind of the resource. */
export const RESTORE_RECORD_LABEL = 'flink-lifecycle-operator/restore-record';

const restoreRecordSchema = z.object({
  version: z.literal(2),
  /** The part of the operator's record that tells where the job and its state are. */
  record: recordSchema,
  isSessionCluster: z.boolean().optional(),
  hasRun: z.boolean(),
  phase: ReconciliationStatus.shape.state,
  jobState: JobState.optional(),
  /** In place of the spec, which may hold secrets. */
  specDigest: z.string().optional(),
  /** The two fields of a spec that say where its job runs. */
  mode: z.enum(['native', 'standalone']).optional(),
  deploymentName: z.string().optional(),
  restartNonce: Nonce.optional(),
  savepointRedeployNonce: Nonce.optional(),
});

/** What is kept of a resource outside its status, to outlive that status and the resource itself. */
export type RestoreRecord = z.infer<typeof restoreRecordSchema>;

/** Written only once a job had stopped because its CRD was deleted. */
const version1 = recordSchema
  .pick({ version: true, jobId: true, restore: true, origin: true, cluster: true })
  .extend({ setup: setupSchema.optional(), savepointRedeployNonce: Nonce.optional() })
  .transform(({ setup, savepointRedeployNonce, ...record }): RestoreRecord => {
    const isSessionCluster = !record.jobId && record.restore.from === 'ha';
    return {
      version: 2,
      record: { ...record, fence: 0, final: true, run: setup && { setup } },
      isSessionCluster,
      hasRun: false,
      jobState: isSessionCluster ? undefined : 'FINISHED',
      savepointRedeployNonce,
    };
  });

export const parseRestoreRecord = readerOf<RestoreRecord>(z.union([restoreRecordSchema, version1]));

/** What a resource's restore record holds, if it has one. */
export type SavedRecord = RestoreRecord | 'none' | 'never-started' | 'unreadable';

/** A FlinkSessionJob may have the same name as a FlinkDeployment, so theirs differ. */
export const restoreRecordName = (name: string, isSessionJob: boolean): string =>
  isSessionJob ? `${name.slice(0, 230)}.job-restore-record` : `${name}-restore-record`;

/** The resource that `restoreRecordName` gave this name for. */
export function ownerOfRestoreRecord(recordName: string): { name: string; isSessionJob: boolean } {
  const name = recordName.replace(/(\.job)?-restore-record$/, '');
  return { name, isSessionJob: recordName === restoreRecordName(name, true) };
}

/** Whether the restore record was written later than a status. */
export function isNewer(
  content: SavedRecord | undefined,
  { fence, jobId, reconciledAt = 0 }: Pick<OperatorRecord, 'fence' | 'jobId' | 'reconciledAt'>,
): content is RestoreRecord {
  if (typeof content !== 'object' || content.record.fence <= fence) return false;
  // The Apache operator moves a status on and knows nothing of the fence.
  const { reconciledAt: savedAt = 0 } = content.record;
  return savedAt > reconciledAt || (savedAt === reconciledAt && content.record.jobId === jobId);
}
