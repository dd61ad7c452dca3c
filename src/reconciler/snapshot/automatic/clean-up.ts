import type { FlinkStateSnapshot } from '../../../api/snapshot.js';
import { flinkStateSnapshots } from '../../../flink/kinds.js';
import { sendDisposal, type SnapshotType } from '../../../flink/rest/snapshots.js';
import type { KubeClient } from '../../../kube/client.js';
import { fromWallTime } from '../../../kube/clock.js';
import type { Pass } from '../../job/pass.js';
import { updateRecord } from '../../job/state/transitions.js';
import type { Verdict } from '../../verdict.js';
import { pollAfter } from '../attempt.js';
import { findDependent, findKeeper } from '../disposal/dependents.js';
import { followDisposal } from '../disposal/disposal.js';
import { needOf } from '../disposal/needs.js';
import { factsOf } from '../jobs.js';
import { isCheckpointPath } from '../../../flink/storage/snapshot-paths.js';
import { createdAt, disposes, isFinal, snapshotsOf, triggerOf, typeOf } from '../resource.js';
import { savepointLimits, surplusOf } from './retention.js';
import { changeInfo } from './tracked.js';

/** Keeps the status small when the limits that are set do not, or when Flink cannot delete the files. */
const MAX_HISTORY = 500;

const isCompleted = ({ status }: FlinkStateSnapshot) => status?.state === 'COMPLETED';

/** The finished snapshots that the operator made unasked, oldest first. Creation times are in seconds; names are finer. */
const automatic = (pass: Pass, type: SnapshotType): FlinkStateSnapshot[] =>
  snapshotsOf(pass)
    .filter((each) => typeOf(each) === type && isFinal(each) && !each.metadata.deletionTimestamp)
    .filter((each) => ['PERIODIC', 'UPGRADE'].includes(triggerOf(each)))
    .sort((a, b) => createdAt(a) - createdAt(b) || a.metadata.name.localeCompare(b.metadata.name));

/** What the job is known to need without asking anyone. The check before a disposal has the last word. */
const isNeeded = (pass: Pass, path: string | undefined): boolean =>
  !!path && needOf(path, factsOf(pass)).needed === true;

/** Comes before the deletion, so that neither a crash nor a lost reply leaves one without its Event. */
const announceDisposal = (pass: Pass, path: string, why: string): void =>
  pass.notify('Normal', 'DisposingSavepoint', `The savepoint at ${path} is being deleted: ${why}`);

/** Deletes the FlinkStateSnapshots beyond the job's limits. Their own finalizers see to the files. */
export async function cleanUpResources(pass: Pass, kube: KubeClient, verdict: Verdict): Promise<void> {
  const { options, stored, now } = pass;
  const timeOf: typeof createdAt = (snapshot) => fromWallTime(pass.kube.clock, createdAt(snapshot));
  if (!options['savepoint.cleanup.enabled']) return;
  const retained = stored.deployed?.config.number('execution.checkpointing.num-retained') ?? 1;
  const limits = { savepoint: savepointLimits(options), checkpoint: { count: { most: retained } } };
  for (const type of ['savepoint', 'checkpoint'] as const) {
    const all = automatic(pass, type);
    // Counted apart, so that a run of failures pushes out nothing that can be restored.
    for (const group of [all.filter(isCompleted), all.filter((each) => !isCompleted(each))]) {
      for (const { entry, setBy } of surplusOf(group, timeOf, limits[type], now)) {
        const { metadata, status: { path } = {} } = entry;
        if (isNeeded(pass, path)) continue;
        if (path && disposes(entry)) {
          if (!setBy) continue;
          announceDisposal(
            pass,
            path,
            `FlinkStateSnapshot ${metadata.name} is beyond ${setBy} and has disposeOnDelete`,
          );
          await pass.save(verdict);
        }
        await kube.delete(flinkStateSnapshots, metadata);
      }
    }
  }
}

/** Shortens `savepointHistory`, one disposal at a time. Gives the time until the next pass. */
export async function cleanUpHistory(pass: Pass, kube: KubeClient, verdict: Verdict): Promise<number> {
  const { options, environment, ref } = pass;
  const { disposal, undisposed } = pass.record;
  const entries = () => pass.state.status.jobStatus.savepointInfo?.savepointHistory ?? [];
  const drop = (path: string) =>
    pass.apply(changeInfo, 'savepoint', {
      savepointHistory: entries().filter(({ location = '' }) => location !== path),
    });
  const unlist = (path: string) => {
    drop(path);
    if (path) pass.notify('Normal', 'SavepointKept', `The files at ${path} stay, but the history no longer lists them`);
  };

  for (const { location = '' } of entries().slice(0, -MAX_HISTORY)) {
    if (location !== disposal?.path) unlist(location);
  }

  if (disposal) {
    const { path, at } = disposal;
    const outcome = await followDisposal(pass, disposal);
    if (outcome.state === 'pending') return pollAfter(pass.now - at, options['observer.progress-check.interval']);
    pass.apply(updateRecord, { disposal: undefined });
    if (outcome.state === 'failed') {
      pass.notify('Warning', 'CleanupFailed', `The savepoint at ${path} was not disposed of: ${outcome.cause}`);
      // The others get their turn first, so that one which cannot be deleted does not keep them all.
      pass.apply(updateRecord, { undisposed: path });
      return Infinity;
    }
    drop(path);
  }

  const { count, ageMs } = savepointLimits(options);
  const left = count && { ...count, most: count.most - automatic(pass, 'savepoint').filter(isCompleted).length };
  // An entry that does not say when it was taken is not known to be old.
  const surplus = surplusOf(entries(), ({ timeStamp }) => timeStamp || pass.now, { count: left, ageMs }, pass.now);
  const resumeAt = surplus.findIndex(({ entry }) => !!entry.location && entry.location === undisposed) + 1;
  if (resumeAt === 0) pass.apply(updateRecord, { undisposed: undefined });
  const mayDispose = options['savepoint.cleanup.enabled'] && options['savepoint.dispose-on-delete'] !== false;
  const access = { environment, kube };
  for (const { entry, setBy } of [...surplus.slice(resumeAt), ...surplus.slice(0, resumeAt)]) {
    const { location: path = '' } = entry;
    const isDisposable = mayDispose && !!setBy && !!path && !isCheckpointPath(path);
    if (isDisposable && isNeeded(pass, path)) continue;
    if (!isDisposable || (await findKeeper(access, ref.namespace, path))) {
      unlist(path);
    } else if (!(await findDependent(access, ref.namespace, path))) {
      announceDisposal(pass, path, `it is beyond ${setBy}`);
      await pass.commit(verdict);
      pass.apply(updateRecord, { disposal: { path, at: pass.now, triggerId: await sendDisposal(pass.flink, path) } });
      return pollAfter(0, Infinity);
    }
  }
  return Infinity;
}
