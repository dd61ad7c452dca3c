import type { Run } from '../../src/testing/flink/journal.js';
import type { JobStory } from './job-story.js';
import { CHOSEN, isInPod, NO_ROLLBACK, RESTART_FAILED } from './manifests.js';

/** The intent to stop, in a record that is JSON within JSON. */
const STOP = /"stop\\*":\{/;

const hasProcessed = ({ intervals }: Run) => intervals.length > 0;

/** Judges each start and each stop of a job as it happens. */
export function watchRuns(job: JobStory): void {
  const { world } = job.resource;
  const { name } = job;
  // Flink looks for the restore point right after it has opened the run.
  job.onOpen((run) => queueMicrotask(() => judgeRestore(job, run)));
  job.onStart((run) => judgeStart(job, run));

  // What each operator last sent as this job's status.
  const sent = new Map<string, unknown>();
  const stopRequests: string[] = [];
  world.onRequest.push(({ client, method, name: target, subresource, proxyPath, body }) => {
    if (subresource === 'status' && target === name) sent.set(client, body);
    const stops = proxyPath && (method === 'PATCH' || proxyPath.endsWith('/stop'));
    if (!stops || !job.runs.some(({ jobId }) => proxyPath.includes(jobId))) return;
    stopRequests.push(proxyPath);
    if (!STOP.test(JSON.stringify(sent.get(client))))
      world.fail('stop without intent', `${client} stops ${name} before it has stored that it will`);
  });

  world.storage.onPut.push(({ jobId, path, count, isSavepoint }) => {
    // A periodic savepoint can have the count of a checkpoint that completes with it.
    const isStopping = stopRequests.some((request) => request.includes(jobId));
    const run = isSavepoint && isStopping && isInPod(path) && job.runs.findLast((one) => one.jobId === jobId);
    // Only after the write does Flink's record tell whether the job stopped with it.
    queueMicrotask(() => {
      if (run && run.committedCount === count && !job.asks.mayDiscardState)
        world.fail('state in a pod', `${name} was stopped into ${path}`);
    });
  });
}

function judgeRestore(job: JobStory, run: Run): void {
  const { world } = job.resource;
  if (run.restartedByFlink && !job.ground.hasHa()) job.asks.allowRewind(run.restoredFrom);
  // When a fault has stopped the job, a checkpoint in its pods is all that there is to try.
  const hadNoChoice = /chk-\d+$/.test(run.restoredFrom) && (run.restartedByFlink || job.mishaps.size > 0);
  if (isInPod(run.restoredFrom) && !hadNoChoice)
    world.fail('state in a pod', `${job.name} is told to restore ${run.restoredFrom}`);
  const missing = /Cannot find checkpoint or savepoint.*/.exec(run.failure ?? '')?.[0];
  if (!missing) return;
  world.note(`  Flink: ${job.name} fails to start: ${missing}`);
  const { jobId, restoredFrom, startCount, committedCount } = job.runs.findLast((one) => one.restoredFrom) ?? {};
  const { id, isSavepoint } = (restoredFrom && world.storage.get(restoredFrom)) || {};
  const isUsersOwn = isSavepoint && restoredFrom.startsWith(CHOSEN);
  if (isUsersOwn && committedCount === startCount && missing.includes(`${jobId}/chk-${id}'`))
    job.mistaken = restoredFrom;
  else if (!job.mishaps.has('traceless')) world.fail('restore point missing', `${job.name}: ${missing}`);
}

function judgeStart(job: JobStory, run: Run): void {
  const { name, ground, resource } = job;
  const { world } = resource;
  const by = run.restartedByFlink ? ', restarted by Flink,' : '';
  const from = run.restoredFrom ? `${run.restoredFromHa ? 'HA ' : ''}${run.restoredFrom.split('/').at(-1)}` : 'nothing';
  const story = `${name} ${run.args[0]} (job ${run.jobId.slice(0, 6)})${by} starts at ${run.startCount} from ${from}`;
  world.note(`  Flink: ${story}`);

  if (ground.isLeaving?.() && !ground.hasHa()) {
    // Without HA, nothing tells of what a JobManager does after it has been told to go.
    job.asks.allowRewind(run.restoredFrom);
    job.befell('traceless');
  }
  const twice = world.journal.violations().find(({ kind }) => kind === 'two-copies');
  if (twice) world.fail('two copies', twice.message);
  const before = job.runs.findLast((one) => one !== run && hasProcessed(one));
  if (job.ended.has(before) && ['FINISHED', 'FAILED'].includes(before.outcome) && !mayRerun(job, before, run)) {
    world.fail('ran again', `${story}, though it had ${before.outcome.toLowerCase()}`);
  }
  if (run.startCount < run.committedBefore && !mayRewind(job, run)) {
    world.fail('lost state', `${story}, but had committed ${run.committedBefore}`);
  }
  if (!run.restoredFrom) job.hasHadState = false;
  job.hasOnlyBackup = false;
  const started = startsOf(job).length;
  if (started > job.causes)
    world.fail('needless restart', `${name} was started ${started} times, for ${job.causes} causes`);
}

const startsOf = ({ runs }: JobStory) => runs.filter((run) => hasProcessed(run) && !run.restartedByFlink);

/** These are all the excuses for running a job that has finished or failed. */
function mayRerun(job: JobStory, ended: Run, run: Run): boolean {
  const { asks, askedAt, openedAt } = job;
  const isOn = (option: string) => asks.wishes.some(({ options }) => options.includes(option));
  const hadNoCheckpoint = ended.committedCount === ended.startCount;
  const mayRollBack = hadNoCheckpoint && !job.resource.wish.options.includes(NO_ROLLBACK) && !job.wasLeftAlone;
  if (ended.outcome === 'FAILED' && (isOn(RESTART_FAILED) || mayRollBack)) return true;

  // An edit that came while the ended run was being started may have been too late for it.
  const earlier = startsOf(job).filter((one) => one !== run);
  const unanswered = (at: number, index: number) =>
    earlier.filter((one) => openedAt.get(one) >= at).length < askedAt.length - index;
  const isOutdated = asks.wishes.some((wish) => job.differenceOf(ended, wish)) && askedAt.length > 0;
  if (!run.restartedByFlink && (askedAt.some(unanswered) || isOutdated)) return true;
  return job.lostUnseen.has(ended) || (job.hasOnlyBackup && !run.restartedByFlink);
}

/** These are all the excuses for starting from less than was committed. */
function mayRewind(job: JobStory, run: Run): boolean {
  const { asks } = job;
  if (run.startCount === 0 && (asks.saidStateless || job.isStatelessByDefault)) return true;
  // A job that has finished by itself leaves no state, and with no upgradeMode nobody has asked for any.
  const last = job.runs.findLast((one) => one !== run && hasProcessed(one));
  const wasDone = job.ended.has(last) && last.outcome === 'FINISHED';
  if (run.startCount === 0 && wasDone && asks.wishes.some(({ upgradeMode }) => !upgradeMode)) return true;
  if (job.hasOnlyBackup) return true;
  // With its status gone, a stateless job may be taken for new, and start from the path in its manifest.
  const isNamed = !!run.restoredFrom && run.restoredFrom === job.resource.wish.redeploy?.path;
  if (job.forgot && (asks.saidStateless || job.isStatelessByDefault) && isNamed) return true;
  if (asks.spendRewind(run)) return true;

  // Without HA, Flink may rerun a job that had already been stopped. What the stop saved still stands.
  const earlier = job.runs.filter((one) => one !== run && hasProcessed(one));
  const stopped = earlier.findLastIndex(({ outcome }) => outcome !== 'SUSPENDED');
  const reruns = earlier.slice(stopped + 1);
  return (
    stopped >= 0 &&
    reruns.length > 0 &&
    reruns.every(({ restartedByFlink }) => restartedByFlink) &&
    run.startCount === earlier[stopped].committedCount
  );
}
