// A status can be wiped, restored from a backup, or deleted with its resource. The restore record is a ConfigMap with no
// owner that says where the job and its state are all the same. It is written after the status and before the step.
import type { ConfigMap } from '../../../api/kubernetes.js';
import {
  isNewer,
  parseRestoreRecord,
  RESTORE_RECORD_LABEL,
  restoreRecordName,
  type RestoreRecord,
  type SavedRecord,
} from '../../../api/restore-record.js';
import type { SessionJobSpec } from '../../../api/session-job.js';
import { stableJson } from '../../../api/text/json.js';
import { specDigest } from '../../../flink/model/diff.js';
import { hasStatus, tolerate } from '../../../kube/client.js';
import { isNamespaceTerminating } from '../../../kube/crd-deletion.js';
import { describeError } from '../../../kube/errors.js';
import { configMaps } from '../../../kube/kinds.js';
import { NameTakenError } from '../../../service/cluster-objects.js';
import { OutdatedError } from '../../reconciler.js';
import { asOutdated } from '../../resource-writer.js';
import type { Job } from '../job.js';
import type { Pass } from '../pass.js';
import { isTerminal } from '../state/stored-state.js';
import { stampOf } from '../status/status.js';

export const RESTORE_RECORD_KEY = 'record.json';
/** Tells a resource that has just been given its finalizer from one that has lost its status. */
const NEVER_STARTED = { about: 'No job has been started for this resource.' };

/** The ConfigMap as it was last read or written. */
export interface StoredRestoreRecord {
  uid?: string;
  resourceVersion?: string;
  content: SavedRecord;
  /** When it was last seen to exist. */
  seenAt?: number;
  /** The last attempt to write it may not have arrived. */
  inDoubt?: boolean;
  /** The API server does not let it be created. */
  refused?: boolean;
}

export const restoreRecordRef = ({ ref: { namespace, name }, jobKind }: Job) => ({
  namespace,
  name: restoreRecordName(name, !!jobKind.sessionCluster),
});

function remember({ memory, now }: Pass, found: ConfigMap | undefined): StoredRestoreRecord {
  const { uid, resourceVersion } = found?.metadata ?? {};
  const text = found?.data?.[RESTORE_RECORD_KEY];
  const blank = found?.data?.about === NEVER_STARTED.about ? 'never-started' : 'none';
  const content = text === undefined ? blank : (parseRestoreRecord(text) ?? 'unreadable');
  return (memory.restoreRecord = { uid, resourceVersion, content, seenAt: found && now });
}

export async function readRestoreRecord(pass: Pass): Promise<StoredRestoreRecord> {
  const found = await pass.kube.get(configMaps, restoreRecordRef(pass));
  return remember(pass, found?.metadata.labels?.[RESTORE_RECORD_LABEL] === pass.jobKind.kind.kind ? found : undefined);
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
    if (!isRefusal || (pass.record.keepState && !isNamespaceTerminating(error))) throw error;
    if (!pass.moment.deleting)
      pass.notify('Warning', 'NoRestoreRecord', `Only the status knows where the state is: ${describeError(error)}`);
    return (pass.memory.restoreRecord = { content: 'none', refused: true });
  }
}

/** To be called before a resource that shows no sign of a past gets its finalizer, which would pass for one. */
export async function markNeverStarted(pass: Pass): Promise<void> {
  await reserve(pass, NEVER_STARTED);
}

function restoreRecordOf(pass: Pass): RestoreRecord | undefined {
  const { stored, moment } = pass;
  const { record, lastReconciled, status } = pass.state;
  if (!lastReconciled || !record.run || record.unverified) return undefined;
  const { upgradeMode, fresh, inherited, restore, final, cluster, spare, retired, stop, submitting } = record;
  const { origin, usedNonces, lastCheckpoints, autoscaled, keepState } = record;
  const { state } = status.jobStatus;
  const rolledBackTo = stored.phase === 'ROLLED_BACK' ? stored.stable && specDigest(stored.stable.spec) : undefined;
  return {
    version: 2,
    record: {
      ...{ version: 1, ...stampOf(pass.state, moment), upgradeMode, fresh, inherited, restore, final, cluster },
      ...{ spare, retired, stop, submitting, origin, usedNonces, lastCheckpoints, autoscaled, keepState },
      run: {
        ...record.run,
        downSince: undefined,
        upSince: undefined,
        specDigest: record.run.specDigest ?? rolledBackTo,
      },
    },
    isSessionCluster: stored.isSessionCluster,
    hasRun: stored.hasRun,
    phase: stored.phase,
    jobState: isTerminal(state) ? state : state && 'RECONCILING',
    specDigest: specDigest(lastReconciled.spec),
    mode: lastReconciled.spec.mode,
    deploymentName: (lastReconciled.spec as SessionJobSpec).deploymentName,
    restartNonce: lastReconciled.spec.restartNonce,
    savepointRedeployNonce: lastReconciled.spec.job?.savepointRedeployNonce,
  };
}

/** The fence moves with every step, and is by itself no reason to write. */
const meaningOf = (saved: RestoreRecord) => stableJson({ ...saved, record: { ...saved.record, fence: 0 } });

/**
 * Reads what it must before the status is written, and gives the write that is to follow, if any is due. That write
 * carries the version read here, so a deposed operator's comes to nothing.
 */
export async function prepareRestoreRecord(pass: Pass): Promise<(() => Promise<void>) | undefined> {
  const { kube, memory, jobKind, ref, record, moment } = pass;
  const next = restoreRecordOf(pass);
  if (!next) return undefined;
  const known = memory.restoreRecord;
  if (known?.refused && !record.keepState) return undefined;
  let stored = known && !known.inDoubt ? known : await readRestoreRecord(pass);
  if (!stored.uid && (!moment.deleting || record.keepState)) stored = await reserve(pass);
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
    remember(pass, await kube.replace(configMaps, { metadata, data }).catch(asOutdated));
  };
}
