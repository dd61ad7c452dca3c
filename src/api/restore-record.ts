import * as z from 'zod';
import { Nonce } from './fields.js';
import { JobState, ReconciliationStatus } from './job.js';
import { readerOf, recordSchema, setupSchema } from './record.js';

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
