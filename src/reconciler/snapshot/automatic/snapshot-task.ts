import type { KubeClient } from '../../../kube/client.js';
import { withDeadline } from '../../../kube/clock.js';
import { describeError } from '../../../kube/errors.js';
import type { Pass } from '../../job/pass.js';
import { updateRecord } from '../../job/state/transitions.js';
import { OutdatedError } from '../../reconciler.js';
import type { Verdict } from '../../verdict.js';
import { isRunning } from '../jobs.js';
import { snapshotsOf } from '../resource.js';
import { cleanUpHistory, cleanUpResources } from './clean-up.js';
import { followTracked, infoOf } from './tracked.js';
import { createDue, findDue, recordDue } from './triggers.js';

const TYPES = ['savepoint', 'checkpoint'] as const;
const LAST_RECORD_MS = 5000;

/** Sees to the snapshots of a job whose pass has come to rest. Gives the time until they need another pass. */
export async function runSnapshotTask(pass: Pass, verdict: Verdict): Promise<number> {
  const { stored, moment, signals, options } = pass;
  // A job between two runs is down, and nothing here may prolong that.
  const isQuiet = isRunning(pass) || verdict.state === 'settled' || (stored.hasRun && verdict.state === 'stalled');
  if (!isQuiet || moment.deleting || stored.isSessionCluster || !isConcerned(pass)) return Infinity;

  // Nor may it keep an edit waiting.
  const kube = signals.superseded ? pass.kube.withSignal(signals.superseded) : pass.kube;
  let againInMs = Infinity;
  const tasks = [trigger, ...(isRunning(pass) ? [cleanUp] : [])];
  for (const task of tasks) {
    try {
      againInMs = Math.min(againInMs, await task(pass, kube, verdict));
    } catch (error) {
      pass.kube.signal?.throwIfAborted();
      if (error instanceof OutdatedError) throw error;
      if (kube.signal?.aborted) return 0;
      // The job itself is well, so its status stays as it is.
      const [reason, what] =
        task === trigger ? (['SnapshotError', 'A snapshot'] as const) : (['CleanupFailed', 'A clean-up'] as const);
      pass.notify('Warning', reason, `${what} will be tried again: ${describeError(error)}`);
      const waitedMs = pass.now - (pass.record.snapshotsDue?.[0]?.at ?? -Infinity);
      againInMs = Math.min(againInMs, Math.max(options['observer.progress-check.interval'], waitedMs));
    }
  }
  await pass.save(verdict);
  return againInMs;
}

/** Most jobs have nothing to do with snapshots, and should pay nothing for them. */
function isConcerned(pass: Pass): boolean {
  const { state, desired, options } = pass;
  const involves = (type: (typeof TYPES)[number]) =>
    state.status.jobStatus[`${type}Info`] ||
    options[`periodic.${type}.interval`] ||
    desired.resolved?.spec.job?.[`${type}TriggerNonce`] !== undefined;
  return TYPES.some(involves) || !!state.record.snapshotsDue || snapshotsOf(pass).length > 0;
}

async function trigger(pass: Pass, kube: KubeClient, verdict: Verdict): Promise<number> {
  let againInMs = Infinity;
  for (const type of TYPES) {
    if (infoOf(pass.state, type).triggerId) {
      // The next one waits for another pass, so that an upgrade which this one held back gets its turn.
      againInMs = Math.min(againInMs, await followTracked(pass, type));
    } else if (isRunning(pass)) {
      const due = findDue(pass, type);
      againInMs = Math.min(againInMs, typeof due === 'number' ? due : 0);
      if (typeof due === 'number') continue;
      pass.apply(recordDue, due);
      await pass.commit(verdict);
    }
  }
  if (!pass.record.snapshotsDue) return againInMs;
  await createDue(pass, kube);
  return 0;
}

async function cleanUp(pass: Pass, kube: KubeClient, verdict: Verdict): Promise<number> {
  await cleanUpResources(pass, kube, verdict);
  // Passes follow each other closely while a snapshot is tracked, and each try at a disposal lists the namespace.
  return TYPES.some((type) => infoOf(pass.state, type).triggerId) ? Infinity : cleanUpHistory(pass, kube, verdict);
}

/** Records the savepoints of a job that is about to go, if that can be done at once. Its Events name them too. */
export async function recordLastSavepoints(pass: Pass): Promise<void> {
  const { kube, record } = pass;
  const taken = record.snapshotsDue?.filter(({ path }) => path !== undefined);
  if (!taken?.length) return;
  pass.apply(updateRecord, { snapshotsDue: taken });
  const deadline = { clock: kube.clock, signal: kube.signal, ms: LAST_RECORD_MS, what: 'record a savepoint' };
  await withDeadline(deadline, (signal) => createDue(pass, kube.withSignal(signal))).catch(() => undefined);
}
