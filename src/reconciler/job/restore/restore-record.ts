// A status can be wiped, restored from a backup, or deleted with its resource. The restore record is a ConfigMap with no
// owner that says where the job and its state are all the same. It is written after the status and before the step.
import type { ConfigMap } from '../../../api/kubernetes.js';
import type { OperatorRecord } from '../../../api/record.js';
import { parseRestoreRecord, type RestoreRecord } from '../../../api/restore-record.js';
import { specDigest } from '../../../flink/model/diff.js';
import { hasStatus, tolerate } from '../../../kube/client.js';
import { isNamespaceTerminating } from '../../../kube/crd-deletion.js';
import { describeError } from '../../../kube/errors.js';
import { configMaps } from '../../../kube/kinds.js';
import { NameTakenError } from '../../../service/cluster-objects.js';
import { OutdatedError } from '../../reconciler.js';
import type { Pass } from '../pass.js';
import { isTerminal } from '../state/stored-state.js';
import { stableJson, stampOf } from '../status/status.js';

export const RESTORE_RECORD_LABEL = 'flink-lifecycle-operator/restore-record';
export const RESTORE_RECORD_KEY = 'record.json';
/** Tells a resource that has just been given its finalizer from one that has lost its status. */
const NEVER_STARTED = { about: 'No job has been started for this resource.' };

/** The ConfigMap as it was last read or written. */
export interface StoredRestoreRecord {
  uid?: string;
  resourceVersion?: string;
  content: RestoreRecord | 'none' | 'never-started' | 'unreadable';
  /** The last attempt to write it may not have arrived. */
  inDoubt?: boolean;
  /** The API server does not let it be created. */
  refused?: boolean;
}

/** A FlinkSessionJob may have the same name as a FlinkDeployment, so theirs differ. */
export const restoreRecordName = (name: string, isSessionJob: boolean): string =>
  isSessionJob ? `${name.slice(0, 230)}.job-restore-record` : `${name}-restore-record`;

export const restoreRecordRef = ({ ref: { namespace, name }, jobKind }: Pass) => ({
  namespace,
  name: restoreRecordName(name, !!jobKind.sessionCluster),
});

function remember({ memory }: Pass, found: ConfigMap | undefined): StoredRestoreRecord {
  const { uid, resourceVersion } = found?.metadata ?? {};
  const text = found?.data?.[RESTORE_RECORD_KEY];
  const blank = found?.data?.about === NEVER_STARTED.about ? 'never-started' : 'none';
  const content = text === undefined ? blank : (parseRestoreRecord(text) ?? 'unreadable');
  return (memory.restoreRecord = { uid, resourceVersion, content });
}

export async function readRestoreRecord(pass: Pass): Promise<StoredRestoreRecord> {
  const found = await pass.kube.get(configMaps, restoreRecordRef(pass));
  return remember(pass, found?.metadata.labels?.[RESTORE_RECORD_LABEL] === pass.jobKind.kind.kind ? found : undefined);
}

/** Whether the restore record was written later than a status. */
export function isNewer(
  content: StoredRestoreRecord['content'] | undefined,
  { fence, jobId, reconciledAt = 0 }: Pick<OperatorRecord, 'fence' | 'jobId' | 'reconciledAt'>,
): content is RestoreRecord {
  if (typeof content !== 'object' || content.record.fence <= fence) return false;
  // The Apache operator moves a status on and knows nothing of the fence.
  const { reconciledAt: savedAt = 0 } = content.record;
  return savedAt > reconciledAt || (savedAt === reconciledAt && content.record.jobId === jobId);
}

const metadataOf = (pass: Pass) => ({
  ...restoreRecordRef(pass),
  labels: { [RESTORE_RECORD_LABEL]: pass.jobKind.kind.kind },
});

/**
 * A create has no precondition, so a deposed operator could make one after the resource has gone. Owned by the
 * resource and with no record in it, such a ConfigMap is harmless and is collected.
 */
async function reserve(pass: Pass, data?: ConfigMap['data']): Promise<StoredRestoreRecord> {
  const metadata = { ...metadataOf(pass), ownerReferences: [{ ...pass.owner, blockOwnerDeletion: false }] };
  try {
    const created = await pass.kube.create(configMaps, { metadata, data }).catch(tolerate(409));
    const stored = created ? remember(pass, created) : await readRestoreRecord(pass);
    if (!stored.uid) throw new NameTakenError('ConfigMap', metadata.name);
    return stored;
  } catch (error) {
    const isRefusal = error instanceof NameTakenError || hasStatus(error, 400, 403, 422);
    // A job does not stay down for this, unless the record is all that will be left of it.
    if (!isRefusal || (pass.ledger.record.keepState && !isNamespaceTerminating(error))) throw error;
    if (!pass.moment.deleting)
      pass.notify('Warning', 'NoRestoreRecord', `Only the status knows where the state is: ${describeError(error)}`);
    return (pass.memory.restoreRecord = { content: 'none', refused: true });
  }
}

/** To be called before a resource that shows no sign of a past gets its finalizer, which would pass for one. */
export async function markNeverStarted(pass: Pass): Promise<void> {
  await reserve(pass, NEVER_STARTED);
}

function restoreRecordOf({ ledger, history, moment }: Pass): RestoreRecord | undefined {
  const { record, stored, status } = ledger;
  if (!stored || !record.run || record.unverified) return undefined;
  const { fence, upgradeMode, fresh, inherited, restore, final, cluster, spare, retired, stop, submitting } = record;
  const { origin, usedNonces, lastCheckpoints, autoscaled, keepState } = record;
  const { state } = status.jobStatus;
  return {
    version: 2,
    record: {
      ...{ version: 1, ...stampOf(ledger, moment), fence, upgradeMode, fresh, inherited, restore, final, cluster },
      ...{ spare, retired, stop, submitting, origin, usedNonces, lastCheckpoints, autoscaled, keepState },
      run: { ...record.run, downSince: undefined },
    },
    isSessionCluster: history.isSessionCluster,
    hasRun: history.hasRun,
    phase: history.phase,
    jobState: isTerminal(state) ? state : state && 'RECONCILING',
    specDigest: specDigest(stored.spec),
    restartNonce: stored.spec.restartNonce,
    savepointRedeployNonce: stored.spec.job?.savepointRedeployNonce,
  };
}

/** The fence moves with every step, and is by itself no reason to write. */
const meaningOf = (saved: RestoreRecord) => stableJson({ ...saved, record: { ...saved.record, fence: 0 } });

/**
 * Reads what it must before the status is written, and gives the write that is to follow, if any is due. That write
 * carries the version read here, so a deposed operator's comes to nothing.
 */
export async function prepareRestoreRecord(pass: Pass): Promise<(() => Promise<void>) | undefined> {
  const { kube, memory, jobKind, ref, ledger, moment } = pass;
  const next = restoreRecordOf(pass);
  if (!next) return undefined;
  const known = memory.restoreRecord;
  if (known?.refused && !ledger.record.keepState) return undefined;
  let stored = known && !known.inDoubt ? known : await readRestoreRecord(pass);
  if (!stored.uid && (!moment.deleting || ledger.record.keepState)) stored = await reserve(pass);
  const { uid, resourceVersion, content } = stored;
  if (isNewer(content, pass.stamp)) throw new OutdatedError('The restore record is newer than the status');
  if (!uid || (typeof content === 'object' && meaningOf(content) === meaningOf(next))) return undefined;

  const about =
    `${jobKind.kind.kind} ${ref.name} resumes from this record if it loses its status, or is applied again after ` +
    'its CRD or its finalizer was removed. An ordinary deletion removes it.';
  const data = { [RESTORE_RECORD_KEY]: stableJson(next), about };
  stored.inDoubt = true;
  return async () => {
    const metadata = { ...metadataOf(pass), resourceVersion };
    const written = await kube.replace(configMaps, { metadata, data }).catch((cause: unknown) => {
      throw hasStatus(cause, 404, 409) ? new OutdatedError('The restore record has changed', { cause }) : cause;
    });
    remember(pass, written);
  };
}
