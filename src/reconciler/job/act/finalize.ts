import { configMaps } from '../../../kube/kinds.js';
import { recordLastSavepoints } from '../../snapshot/automatic/snapshot-task.js';
import { working } from '../../verdict.js';
import { hasRun } from '../lifecycle.js';
import { readOwnHa } from '../observe/ha-access.js';
import type { Pass } from '../pass.js';
import { readRestoreRecord, restoreRecordRef } from '../restore/restore-record.js';
import type { Situation } from '../situation.js';
import { hasUsedNonce } from '../state/stored-state.js';
import type { Next } from '../step.js';

/** The last step of a deletion, once nothing runs. With `keep`, the restore record outlives the resource. */
export async function finalize(pass: Pass, { stored, lifecycle }: Situation, keep: boolean): Promise<Next> {
  const { seen } = pass;
  await recordLastSavepoints(pass);
  const { restore, run, fresh } = stored.record;
  const { content } = await readRestoreRecord(pass);
  // A session job that was not seen to end may wait in its cluster's HA metadata, to come back with nobody to own it.
  const { jobId } = stored.job;
  const clusterHa =
    jobId &&
    seen.sessionCluster &&
    seen.job.reach !== 'listed' &&
    (await readOwnHa(pass, seen.sessionCluster.model.ha));
  // A run that is still on record here has ended by itself.
  const keeps = keep && !fresh && (restore.from !== 'empty' || hasRun(lifecycle) || hasUsedNonce(stored));
  const ref = restoreRecordRef(pass);
  pass.notify(
    'Normal',
    'Cleanup',
    `Nothing runs any more${keeps ? `; ConfigMap ${ref.name} keeps the restore point` : ''}`,
  );
  await pass.commit(working('Deleting', 'Removing what is left'));

  if (clusterHa) await clusterHa.dropGraph(jobId);
  if (keeps) {
    await (restore.from === 'ha'
      ? seen.haData?.handOver({ keepGraphs: stored.isSessionCluster })
      : seen.haData?.remove());
  } else if (!keep || run) {
    // A job's metadata under this name belongs to someone else unless this resource ran, or was to resume from it.
    const hasNoJobs = seen.haData?.jobs.size === 0 && seen.haData.recoverable.size === 0;
    if (!fresh || typeof content === 'object' || hasNoJobs) await seen.haData?.remove();
    const { uid } = pass.memory.restoreRecord ?? {};
    if (uid) await pass.kube.delete(configMaps, { ...ref, uid });
    pass.memory.restoreRecord = undefined;
  }
  await pass.writer.setFinalizer(false);
  return {};
}
