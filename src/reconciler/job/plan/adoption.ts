// A resource whose status is missing, outdated or another operator's is unknown, not new. Its restore record is asked
// first, and then what exists. Nothing is started or deleted until the record agrees with both.
import { OPTION_PREFIX } from '../../../api/options.js';
import type { RestorePoint } from '../../../api/record.js';
import { isNewer, restoreRecordName } from '../../../api/restore-record.js';
import { outlivesPods } from '../../../flink/model/durability.js';
import type { SpecSummary } from '../../../flink/model/summary.js';
import { startOf, type JobOverview } from '../../../flink/rest/rest.js';
import { AS_NEW, stalled, SUSPENDED, working } from '../../verdict.js';
import { hasRun } from '../lifecycle.js';
import type { Trace } from '../observe/traces.js';
import type { SharedCluster } from '../placement.js';
import type { Situation } from '../situation.js';
import { finishedOrFailed, isSuspended, isTerminal } from '../state/stored-state.js';
import { wait, type FoundRun, type Step, type StepOf } from '../step.js';
import { waitForSessionCluster } from './session-job.js';
import { waitForValidSpec, wasSubmittedByApache } from './stopped.js';

/** A Deployment's time of creation is cut to the second. */
const CREATION_MS = 1000;
const ASK_AGAIN_MS = 1000;
const PATIENCE_MS = 2 * 60_000;

const isLive = ({ state }: JobOverview) => !isTerminal(state);
const unknownPoint = (why: string): RestorePoint => ({ from: 'unknown', why });
const UNKNOWN_START = unknownPoint('what the job was started from was lost with its status');

/** The next step towards a record that can be trusted. */
export function planAdoption(situation: Situation): Step {
  const { desired, stored, seen, placement, options } = situation;
  const { record, job, since } = stored;
  const model = desired ?? stored.reconciled ?? situation.invalid;
  if (!model) throw new Error('there is no spec to adopt a job under');
  const { saved } = seen;
  if (!saved) return { action: 'fetch', at: 'restore-record' };
  if (typeof saved === 'object') {
    const isDeclined = !options['job.restore-record.enabled'] && saved.record.uid !== situation.uid;
    // The Apache operator knows nothing of the fence, so the time counts first.
    const sawItEnd = saved.record.jobId === job.jobId && finishedOrFailed(saved.jobState) && !isTerminal(job.state);
    const knowsMore =
      (sawItEnd && saved.record.reconciledAt === since) ||
      (record.fresh && !saved.record.fresh) ||
      (saved.record.reconciledAt ?? 0) > since ||
      isNewer(saved, { ...record, jobId: job.jobId, reconciledAt: since });
    if (knowsMore && !isDeclined) return { action: 'load-record', model, saved };
  }
  // Whatever its spec, a resource can be deleted.
  if (model === situation.invalid && situation.deletedAt === undefined) return waitForValidSpec(situation);
  const step =
    placement.on === 'session-cluster'
      ? adoptSessionJob(situation, model, placement.cluster)
      : adoptCluster(situation, model);
  // An invalid spec is not what ran, and must not start the job if the resource comes back.
  if (model !== situation.invalid || step.action !== 'adopt' || !step.found) return step;
  return { ...step, found: { ...step.found, run: { ...step.found.run, specDigest: 'unknown' } } };
}

function unknownJob({ options }: Situation, message: string): Step {
  const verdict = stalled('JobUnknown', `Nothing is started or stopped, because ${message}`);
  return wait(verdict, options['observer.progress-check.interval']);
}

/** Whether something that began at this time can be what the record is too old to know of. */
const isAfterRecord = ({ stored: { record, since } }: Situation, time: number) => !!record.fresh || time >= since;

/** The jobs on a session cluster that may be a run of this job which its record is too old to know of. */
export function namesakesOf(situation: Situation): JobOverview[] {
  const { desired, stored, seen } = situation;
  const { record, job: recorded, reconciled } = stored;
  const model = desired ?? reconciled;
  if (record.submitting || (seen.job.reach === 'listed' && isLive(seen.job))) return [];
  const isLost = record.fresh && hasLostItsPast(situation);
  return (seen.jobs ?? []).filter((job) => {
    if (job.id === recorded.jobId || !isAfterRecord(situation, startOf(job))) return false;
    if (isLive(job)) return isLost || job.name === model?.jobName || job.name === recorded.jobName;
    // Other jobs may share any other name, and an ordinary deletion leaves an ended job of this one.
    return job.name === model?.name && (!record.fresh || isLost);
  });
}

function adoptSessionJob(situation: Situation, model: SpecSummary, cluster: SharedCluster): Step {
  const { lifecycle, seen, deletedAt } = situation;
  const { jobs, sessionJobs } = seen;
  const isNew = lifecycle.is === 'new';
  const mayWait = isNew && deletedAt === undefined && !(cluster.state === 'missing' && isSuspended(model.spec));
  const waiting = !jobs && mayWait && waitForSessionCluster(situation);
  if (waiting) return waiting;

  const suspects = namesakesOf(situation);
  if (suspects.length > 0 && !sessionJobs) return { action: 'fetch', at: 'session-jobs' };
  const unmanaged = suspects.filter(({ id }) => !sessionJobs?.some(({ jobId }) => jobId === id));
  const named = unmanaged.filter((job) => job.name === model.jobName || !isLive(job));
  const [newest] = named.sort(liveThenNewest);
  const live = (newest ? named : unmanaged).filter(isLive);
  if (deletedAt === undefined && live.length > (newest ? 1 : 0)) {
    const listed = live.map((job) => `${job.id} (${job.name})`).join(', ');
    const advice = newest
      ? 'Stop all but one of them'
      : 'If one is, set pipeline.name in spec.flinkConfiguration to its name, and it is adopted. If none is, delete ' +
        'this resource and apply it again without its finalizer, naming its state in spec.job.initialSavepointPath';
    return unknownJob(
      situation,
      `these jobs, which no FlinkSessionJob manages, may be this one: ${listed}. ${advice}.`,
    );
  }
  if (!newest) return isNew ? withoutRun(situation, model, false) : { action: 'adopt', model };

  // Its directories may have gone with the status. Its checkpoints show whether it had any.
  if (!model.setup.durable && !seen.checkpoints) return { action: 'fetch', at: 'checkpoints', jobId: newest.id };
  const [checkpointDir, inside] = seen.checkpoints?.latest?.path?.split(`/${newest.id}/`) ?? [];
  const lasting = inside && checkpointDir && outlivesPods(checkpointDir, cluster) && { checkpointDir, durable: true };
  const run = { setup: { ...model.setup, ...lasting }, process: seen.cluster.process };
  const found = { jobId: newest.id, job: newest, restore: UNKNOWN_START, run, isRunning: true, isUncompared: true };
  return { action: 'adopt', model, found };
}

const liveThenNewest = (a: JobOverview, b: JobOverview) =>
  Number(isLive(b)) - Number(isLive(a)) || startOf(b) - startOf(a);

/** A cluster that is not the record's, and the job that it has or would recover. */
interface Candidate {
  trace: Trace;
  job?: JobOverview;
  jobId?: string;
  /** Higher is likelier to be where the resource's job is. */
  rank: number;
  beganAt: number;
}

const [IDLE, ENDED, MAY_RUN, RUNS] = [0, 1, 2, 3];

function candidateOf(trace: Trace, isWarm: boolean): Candidate {
  const { cluster, launched, jobs, haJobs } = trace;
  const isSessionCluster = !isWarm && launched?.isSession;
  const [job] = isSessionCluster ? [] : [...(jobs ?? [])].sort(liveThenNewest);
  const jobId = isSessionCluster ? undefined : (job?.id ?? launched?.jobId ?? haJobs[0]);
  const rank = job ? (isLive(job) ? RUNS : ENDED) : jobId || isSessionCluster ? MAY_RUN : IDLE;
  return { trace, job, jobId, rank, beganAt: job ? startOf(job) : cluster.createdAt + CREATION_MS };
}

function adoptCluster(situation: Situation, model: SpecSummary): Step {
  const { now, lifecycle, stored, seen, deletedAt } = situation;
  const { record } = stored;
  const { traces } = seen;
  if (!traces) return { action: 'fetch', at: 'traces', model };
  const candidates = traces
    .filter(({ cluster, isRecorded }) => cluster.jobManager === 'present' && !isRecorded)
    .map((trace) => candidateOf(trace, trace.id !== model.name))
    .sort((a, b) => b.rank - a.rank || b.beganAt - a.beganAt);
  const [best] = candidates;
  const runsAsRecorded = hasRun(lifecycle) && seen.job.reach === 'listed' && isLive(seen.job);
  const running = candidates.filter(({ rank }) => rank === RUNS).map(({ trace }) => trace.id);
  if (runsAsRecorded) running.push(record.cluster ?? model.name);

  if (deletedAt === undefined) {
    if (new Set(running).size > 1) {
      const advice = 'Delete the Deployment of the one whose state you do not want';
      return unknownJob(situation, `jobs run on both ${running.join(' and ')}. ${advice}.`);
    }
    const silent = candidates.find(({ trace, rank }) => rank === IDLE && trace.cluster.started && !trace.jobs)?.trace;
    if (silent && running.length === 0) {
      const why = `cluster ${silent.id} may be running the job, and its JobManager does not answer`;
      return now - silent.cluster.changedAt < PATIENCE_MS
        ? wait(working('JobUnknown', `Waiting, because ${why}`), ASK_AGAIN_MS)
        : unknownJob(situation, `${why}. Let the operator reach it.`);
    }
  }

  if (best && best.rank > IDLE && !runsAsRecorded) {
    const isRecordedJob = !!best.jobId && best.jobId === stored.job.jobId && (hasRun(lifecycle) || best.rank !== RUNS);
    if (isRecordedJob || wasSubmittedByApache(situation)) return { action: 'adopt', model, place: best.trace };
    if (isAfterRecord(situation, best.beganAt)) return adoptRun(model, best, candidates);
  }
  return adoptRemains(situation, model, traces);
}

function adoptRun(model: SpecSummary, { trace, job, jobId, rank }: Candidate, all: Candidate[]): Step {
  const { id, cluster, launched } = trace;
  const isWarm = id !== model.name;
  // Without HA, a warm cluster forgets its job when its JobManager restarts.
  const forgetful = all.find((other) => other.rank === IDLE && !other.trace.cluster.firstProcess && rank === ENDED);
  if (forgetful) {
    const restore = unknownPoint(`the job may have gone on to run on cluster ${forgetful.trace.id}`);
    return { action: 'adopt', model, place: trace, found: { restore, run: { setup: model.setup } } };
  }
  const found: FoundRun = {
    job,
    jobId,
    restore: (!isWarm && launched?.restore) || UNKNOWN_START,
    run: { setup: launched?.setup ?? model.setup, outdated: !launched?.isCurrent || undefined },
    isRunning: true,
    isUncompared: isWarm && launched?.isSession && launched.isCurrent,
    isSessionCluster: !jobId,
    mode: cluster.mode,
  };
  return { action: 'adopt', model, place: trace, found };
}

/** No job is left to adopt. What remains is HA metadata, or a cluster that is idle or on its way out. */
function adoptRemains(situation: Situation, model: SpecSummary, traces: Trace[]): Step {
  const { stored, options } = situation;
  const { record, job } = stored;
  const isOurs = ({ cluster }: Trace) => cluster.jobManager !== 'foreign';
  const dying = traces.find((trace) => isOurs(trace) && trace.cluster.remains && !trace.cluster.neverStarted);
  const inHa = traces
    .filter((trace) => isOurs(trace) && trace.id !== record.retired?.id && trace.id !== record.spare?.id)
    .flatMap((trace) => trace.haJobs.map((jobId) => ({ trace, jobId })));
  const others = inHa.filter(({ jobId }) => jobId !== job.jobId);
  const [first] = others;
  const asRecorded: StepOf<'adopt'> = { action: 'adopt', model };
  if (model.spec.job?.upgradeMode === 'stateless' || !options['job.restore-record.enabled']) return asRecorded;

  // HA metadata shows that the job had state, even if its directories have gone since.
  const setup = first?.trace.launched?.setup ??
    dying?.launched?.setup ?? { ...(model.impliedSetup ?? model.setup), durable: true };
  if (!model.spec.job) {
    const found: FoundRun = { restore: { from: 'ha' }, run: { setup }, isSessionCluster: true };
    return record.fresh && first ? { ...asRecorded, found } : asRecorded;
  }
  // Between recording a new job id and starting it, the last run's metadata is still there.
  const contradicts = record.unverified === 'lost' && !!record.run?.deploymentUid && others.length > 0;
  if (contradicts || (record.fresh && others.length > 1)) {
    const ids = [job.jobId ?? [], others.map(({ jobId }) => jobId)].flat().join(', ');
    const restore = unknownPoint(`any of these runs may be the newest: ${ids}`);
    return { ...asRecorded, found: { restore, run: { setup } } };
  }
  if (!record.fresh) return asRecorded;
  const [place, jobId] = first ? [first.trace, first.jobId] : [dying, dying?.launched?.jobId];
  if (!jobId) return withoutRun(situation, model, !!dying);
  // A spec that has lost its directories is not what ran, and must not start the job as a stateless one.
  const specDigest = model.setup.durable ? undefined : 'unknown';
  return { ...asRecorded, place, found: { jobId, restore: UNKNOWN_START, run: { setup, specDigest } } };
}

const hasLostItsPast = ({ stored: { record }, seen: { saved } }: Situation): boolean =>
  saved === 'unreadable' || (record.unverified === 'lost' && saved === 'none');

/** Nothing says where the state is. The job is new only if nothing says that it has had any. */
function withoutRun(situation: Situation, model: SpecSummary, hadCluster: boolean): Step {
  const { stored, seen, options, deletedAt } = situation;
  const hasPast = hadCluster || hasLostItsPast(situation);
  const isDeclined = !options['job.restore-record.enabled'] || deletedAt !== undefined;
  if (!hasPast || !model.spec.job || model.spec.job.upgradeMode === 'stateless' || isDeclined)
    return { action: 'adopt', model };
  if (seen.saved === 'unreadable') {
    const message =
      `ConfigMap ${restoreRecordName(model.name, situation.placement.on === 'session-cluster')} holds this job's restore point, but cannot be read. ` +
      'Repair it, or run the release that wrote it. ' +
      `To go without the state that it names, set ${OPTION_PREFIX}job.restore-record.enabled to false.`;
    return wait(stalled('RestoreFailed', message), options['observer.progress-check.interval']);
  }
  const sign = hadCluster ? 'a cluster of this name was still there' : "it came with the operator's finalizer";
  const why = `the resource has no record of its state, yet it is not new, since ${sign}`;
  if (model.upgradeMode === 'stateless') {
    if (isSuspended(model.spec)) return wait(SUSPENDED, options['reconcile.interval']);
    const advice = 'If it had state, put its directories back. If not, set spec.job.upgradeMode to stateless.';
    const verdict = stalled('RestoreFailed', `The job stays down: ${why}. ${advice} ${AS_NEW}`, 'UpgradeFailure');
    return wait(verdict, options['reconcile.interval']);
  }
  const restore = unknownPoint(why);
  return { action: 'adopt', model, found: { jobId: stored.job.jobId, restore, run: { setup: model.setup } } };
}
