import type { RestorePoint } from '../../../api/record.js';
import type { JobOverview } from '../../../flink/rest/rest.js';
import { stalled, working, type Verdict } from '../../verdict.js';
import type { SessionJobSummary, Situation } from '../situation.js';
import { isTerminal } from '../state/stored-state.js';
import { wait, type Step, type StopRequest, type Target } from '../step.js';
import { canUseHa } from './restore.js';

/** The jobs wake their cluster as they change, so this is only a fallback. */
const DRAIN_POLL_MS = 2000;
/** How long the jobs get to save their state when their cluster is being deleted, or cannot list them. */
export const DRAIN_PATIENCE_MS = 2 * 60_000;
/** Bounded, since no operator may be looking after such a job. */
const UNREAD_MS = 15_000;
const PASSING_STALL_MS = 60_000;
const ESCAPE =
  'or turn kubernetes.operator.session.deletion.block-on-unmanaged-jobs off, which gives up the jobs that no FlinkSessionJob manages';

const list = (names: string[]) =>
  names.slice(0, 10).join(', ') + (names.length > 10 ? ` and ${names.length - 10} more` : '');

function unmanaged(jobs: JobOverview[], sessionJobs: SessionJobSummary[]): string[] {
  const managed = new Set(sessionJobs.map(({ jobId }) => jobId));
  return jobs.filter(({ id, state }) => !isTerminal(state) && !managed.has(id)).map(({ id }) => id);
}

/**
 * How to end a session cluster. Its FlinkSessionJobs first stop by their own upgrade modes, which keeps their state
 * whatever becomes of HA. Other jobs come back only through HA metadata.
 */
export function stopSessionCluster(situation: Situation, { purpose, target, why }: StopRequest): Step {
  const { now, stored, seen, options } = situation;
  const { jobs, sessionJobs, cluster } = seen;
  const { stop } = stored.record;
  const keepsHa = (purpose !== 'delete' || !!stored.record.keepState) && canUseHa(situation, target?.model);
  const restore: RestorePoint = { from: keepsHa ? 'ha' : 'empty' };
  const teardown: Step = { action: 'stop', stop: { how: 'teardown', purpose, restore }, why };

  if (!sessionJobs) return { action: 'fetch', at: 'session-jobs' };
  const bereft = purpose === 'upgrade' ? sessionJobs.filter(({ losesDirectories }) => losesDirectories) : [];
  if (bereft.length > 0) {
    const message =
      'The cluster is left as it is, because its new spec drops the checkpoint or savepoint directory of these ' +
      `FlinkSessionJobs: ${list(bereft.map(({ name }) => name))}. Put it back, or set it in their own flinkConfiguration.`;
    return wait(stalled('StateWouldBeLost', message, 'UpgradeFailure'), options['observer.progress-check.interval']);
  }
  if (!jobs) {
    const mayAnswer = cluster.ready && cluster.jobManager === 'present';
    const held = purpose === 'delete' || (keepsHa && !mayAnswer) ? undefined : waitForListing(situation, 'upgrade');
    if (held) return held;
    // One failed call is no reason to take the cluster from under its FlinkSessionJobs.
    if (!mayAnswer || now - (stop?.at ?? now) >= DRAIN_PATIENCE_MS) return teardown;
  }
  const protects = !keepsHa && purpose !== 'delete' && options['session.deletion.block-on-unmanaged-jobs'];
  const others = protects && jobs ? unmanaged(jobs, sessionJobs) : [];
  if (others.length > 0) {
    const message = `The upgrade would lose jobs that no FlinkSessionJob manages: ${list(others)}. Stop them, ${ESCAPE}.`;
    return wait(stalled('UnmanagedJobs', message, 'UpgradeFailure'), options['observer.progress-check.interval']);
  }
  if (stop?.how !== 'drain') return { action: 'stop', stop: { how: 'drain', purpose } };

  const listed = new Set(jobs?.map(({ id }) => id));
  const busy = sessionJobs.filter(
    ({ jobId = '', running, submitting, isUnread, since }) =>
      submitting ||
      (isUnread && now - stop.at < UNREAD_MS) ||
      (running && (!jobs || listed.has(jobId) || since >= seen.at)),
  );
  // Flink may not get to remove the graphs of the jobs that have just ended, and they would pass for jobs to recover.
  if (busy.length === 0 && jobs?.every(({ state }) => isTerminal(state)))
    return { action: 'stop', stop: { how: 'teardown', purpose, restore: { from: 'empty' } }, why };
  if (busy.length === 0) return teardown;
  const names = busy.map(({ name, stalledBy }) => (stalledBy ? `${name} (${stalledBy})` : name));
  const message = `Waiting for FlinkSessionJobs to stop with their state: ${list(names)}`;
  // The jobs that have stopped stay down meanwhile, so someone has to hear of it.
  return busy.some(({ stalledBy }) => stalledBy) && now - stop.at >= DRAIN_PATIENCE_MS
    ? wait(stalled('WaitingForJobs', message, 'UpgradeFailure'), options['observer.progress-check.interval'])
    : wait(working('WaitingForJobs', message), DRAIN_POLL_MS);
}

/** One failed listing, or a FlinkSessionJob that is gone for a moment, must not cost the stopped jobs a second restart. */
export const keepsDraining = ({ reason }: Verdict, forMs: number): boolean =>
  reason === 'WaitingForJobs' || ((reason === 'JobsUnknown' || reason === 'UnmanagedJobs') && forMs < PASSING_STALL_MS);

/** What holds back the deletion of a session cluster, if anything. */
export function blockDeletion(situation: Situation): Step | undefined {
  const { seen, options } = situation;
  const { jobs, sessionJobs } = seen;
  if (!options['session.deletion.block-on-session-jobs']) return undefined;
  if (!sessionJobs) return { action: 'fetch', at: 'session-jobs' };
  const blocked = (message: string) =>
    wait(stalled('CleanupFailed', message), options['observer.progress-check.interval']);
  if (sessionJobs.length > 0) {
    const message = `The deletion waits for FlinkSessionJobs to be deleted: ${list(sessionJobs.map(({ name }) => name))}`;
    return sessionJobs.every(({ deleting }) => deleting)
      ? wait(working('WaitingForJobs', message), DRAIN_POLL_MS)
      : blocked(message);
  }
  if (!options['session.deletion.block-on-unmanaged-jobs']) return undefined;
  if (!jobs) return waitForListing(situation, 'deletion');
  const others = unmanaged(jobs, sessionJobs);
  return others.length > 0
    ? blocked(`The deletion waits for jobs to end: ${list(others)}. Stop them, ${ESCAPE}.`)
    : undefined;
}

/** A failed listing is not "no jobs". Gives `undefined` only when it is known that there are none to lose. */
function waitForListing(situation: Situation, what: 'upgrade' | 'deletion'): Step | undefined {
  const { stored, seen, options } = situation;
  const { cluster, job, ha } = seen;
  const { run } = stored.record;
  if (!(cluster.started && cluster.jobManager === 'present')) {
    if (!run || !canUseHa(situation, undefined)) return undefined;
    if (!ha) return { action: 'fetch', at: 'ha', settings: run.setup.ha };
    // A deletion never brings a missing JobManager back, so it would wait for ever.
    if (ha.recoverable.length === 0 || (what === 'deletion' && cluster.jobManager !== 'present')) return undefined;
  }
  if (!options['session.deletion.block-on-unmanaged-jobs']) return undefined;
  const cause = job.reach === 'unreachable' ? job.why : '';
  // Without HA, only this JobManager knows the newest checkpoints of its FlinkSessionJobs.
  const isOnlyWitness = !canUseHa(situation, undefined) && seen.sessionJobs?.some(({ running }) => running);
  const advice = isOnlyWitness ? 'Let the operator reach its JobManager' : `Repair it, ${ESCAPE}`;
  const message = `The ${what} waits, because the cluster may have jobs and cannot list them (${cause}). ${advice}.`;
  return wait(stalled('JobsUnknown', message), options['observer.progress-check.interval']);
}

/** What a session cluster starts from once its predecessor has gone. */
export function sessionRestorePoint(situation: Situation, target: Target): RestorePoint | Step {
  const { stored, seen, options } = situation;
  const { restore, run } = stored.record;
  if (restore.from !== 'ha' || !run) return { from: 'empty' };
  if (canUseHa(situation, target.model)) return restore;
  if (!seen.ha) return { action: 'fetch', at: 'ha', settings: run.setup.ha };
  if (seen.ha.recoverable.length === 0 || !options['session.deletion.block-on-unmanaged-jobs'])
    return { from: 'empty' };
  const message = `Jobs wait in HA metadata that this spec cannot use. Go back to the earlier Flink version and HA settings first, ${ESCAPE}.`;
  return wait(stalled('JobsUnknown', message), options['reconcile.interval']);
}
