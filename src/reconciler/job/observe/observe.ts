import type { HaData } from '../../../flink/ha/ha.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { summarizeSpec } from '../../../flink/model/summary.js';
import { summarize } from '../../../flink/rest/rest.js';
import { RESOURCE_NAME } from '../../../flink/validation/check-cluster.js';
import { describeError } from '../../../kube/errors.js';
import { events } from '../../../kube/kinds.js';
import { readCluster, type ClusterParts } from '../../../service/cluster-objects.js';
import { viewCluster, type ClusterView, type Trouble } from '../../../service/cluster-view.js';
import { lifecycleOf } from '../lifecycle.js';
import type { RunMemory } from '../memory.js';
import type { Pass } from '../pass.js';
import { placementOf } from '../placement.js';
import { namesakesOf } from '../plan/adoption.js';
import { viewForSessionJob } from '../session/job-view.js';
import { listSharedJobs } from '../session/listing.js';
import { readSessionCluster, type SessionCluster } from '../session/session-cluster.js';
import type { JobView, Observation, Situation } from '../situation.js';
import { updateStatusFrom } from '../state/observed.js';
import { isTerminal } from '../state/stored-state.js';
import { updateRecord } from '../state/transitions.js';
import { onClock } from './cluster-times.js';
import { findCrash } from './crash.js';
import { finalCheckpoints } from './fresh-stats.js';
import {
  checkFirstCheckpoint,
  checkHealth,
  failuresOf,
  findRestartLoop,
  readStateSize,
  reportExceptions,
} from './health.js';
import { findStray, isRecordedCluster } from './other-clusters.js';
import { viewUnlistedJob } from './unlisted.js';

/** No job can start, commit state and vanish between two looks this close together. */
const NO_GAP_MS = 5000;
/** For this long, an account that may use HA is not asked about again. */
const RIGHTS_MS = 60_000;
/** Setting a pod up usually takes less. */
const SLOW_CREATION_MS = 5000;

/** An observation, with the two things in it that are not plain data and that the planner gets in another form. */
export type Observed = Observation & { sessionCluster?: SessionCluster; haData?: HaData };

/** Looks at the cluster and the job, and brings the stored state up to date with what they show. */
export async function observe(pass: Pass, { live }: { live: boolean }): Promise<void> {
  const { memory, jobKind } = pass;
  const { hasRun, job, record } = pass.stored;
  const sessionCluster =
    jobKind.sessionCluster && live
      ? await readSessionCluster(pass.environment, pass.kube, pass.resource, { live })
      : jobKind.sessionCluster;
  const { cluster, isLive } = await observeCluster(pass, live);
  pass.fenced = false;
  const seen: Observed = {
    live: isLive && (live || !sessionCluster),
    at: pass.now,
    cluster,
    sessionCluster,
    job: { reach: 'unreachable', why: cluster.jobManager === 'present' ? 'its pod is not ready' : 'it is not running' },
    untouched: false,
    checks: memory.checks,
    cannotScale: memory.cannotScale,
  };
  if (pass.now - (memory.mayUseHaAt ?? -Infinity) < RIGHTS_MS) seen.mayUseHa = true;

  // A session cluster outlives a run, and may be running the job when nothing says so.
  if (hasRun || sessionCluster) {
    const id = sessionCluster ? job.jobId : record.run?.deploymentUid;
    const run = (memory.run = memory.run && memory.run.id === id ? memory.run : { id });
    if (cluster.jobManager === 'present' && cluster.ready)
      await askFlink(pass, seen, () => observeJob(pass, seen, run));
    if (seen.job.reach !== 'listed' || seen.job.state !== 'RUNNING')
      cluster.trouble ??= await findMountTrouble(pass, cluster);
    if (sessionCluster) seen.cluster = viewForSessionJob(pass, sessionCluster, cluster, seen.job);
    else await explainExit(pass, seen, run);
    seen.untouched = isUntouched(pass, seen, run);
    seen.wasIdle = pass.now - (run.idleUntil ?? -Infinity) <= 1000;
    seen.isReleaseInDoubt = run.isReleaseInDoubt;
    seen.restartLoop = findRestartLoop(run, pass.now);
    seen.failures = failuresOf(run);
  }
  const stray = sessionCluster ? undefined : await findStray(pass);
  seen.stray = stray?.id;
  pass.seen = seen;
  const situation = situationOf(pass);
  pass.apply(updateStatusFrom, situation);
  // A Deployment is released only once the record has its uid, and a job is submitted only once it has its id.
  const isUnrecorded = sessionCluster
    ? namesakesOf(situation).length > 0
    : stray?.isReleased ||
      (cluster.jobManager === 'present' && !isRecordedCluster(pass.record, pass.cluster.clusterId, cluster));
  if (isUnrecorded && !pass.verified)
    pass.apply(updateRecord, { unverified: record.unverified ?? (sessionCluster ? 'lost' : 'foreign') });
}

/** The planner's input. */
export function situationOf(pass: Pass): Situation {
  const { now, options, deletedAt, desired, resource } = pass;
  const { sessionCluster, haData, ...seen } = pass.seen;
  const { hasRun, reconciled, stable, deployed, ...stored } = pass.stored;
  const summary = (resolved?: ResolvedSpec) => resolved && summarizeSpec(resolved);
  return {
    ...{ now, options, deletedAt, seen, uid: resource.metadata.uid, revision: desired.revision },
    lifecycle: lifecycleOf(stored.record, hasRun),
    placement: placementOf(stored.record, sessionCluster),
    desired: summary(desired.resolved),
    invalid: desired.resolved || reconciled ? undefined : summary(readable(pass)),
    stored: { ...stored, reconciled: summary(reconciled), stable: summary(stable), deployed: summary(deployed) },
  };
}

function readable({ jobKind, resource, resolve }: Pass): ResolvedSpec {
  const parsed = jobKind.parse(resource.spec);
  return resolve(('spec' in parsed ? parsed.spec : parsed.remainder) ?? {});
}

async function observeCluster(pass: Pass, live: boolean): Promise<{ cluster: ClusterView; isLive: boolean }> {
  const { status, record } = pass.state;
  const { sessionCluster } = pass.jobKind;
  const deploymentUid = record.run?.deploymentUid;
  const view = (parts: ClusterParts) => {
    const owner = { name: sessionCluster?.model.name ?? pass.ref.name, deploymentUid };
    const cluster = onClock(pass.kube.clock, viewCluster(parts, owner));
    // A warm cluster knows the job only since it was submitted, however long it had been up by then.
    const process = record.run?.process;
    return process ? { ...cluster, firstProcess: cluster.process === process, neverStarted: false } : cluster;
  };
  if (sessionCluster && !RESOURCE_NAME.test(sessionCluster.model.name))
    return { cluster: view({ pods: [] }), isLive: true };
  const cached = live ? undefined : pass.environment.cache?.read(pass.cluster);
  if (cached) {
    const cluster = view(cached);
    const isRecorded =
      cluster.jobManager === 'present' && (!deploymentUid || cached.jobManager?.metadata.uid === deploymentUid);
    // The cache may lag, so it is believed only where it agrees with what is recorded.
    const isMissing = sessionCluster ? sessionCluster.state !== 'up' : status.jobManagerDeploymentStatus === 'MISSING';
    if (isMissing ? !cluster.remains : isRecorded) return { cluster, isLive: false };
  }
  return { cluster: view(await readCluster(pass.kube, pass.cluster)), isLive: true };
}

/** A call that fails says nothing about the job, which then counts as unreachable. */
export async function askFlink(pass: Pass, seen: Observation, ask: () => Promise<unknown>): Promise<void> {
  try {
    await ask();
  } catch (error) {
    pass.kube.signal?.throwIfAborted();
    seen.job = { reach: 'unreachable', why: describeError(error) };
    seen.jobs = undefined;
  }
}

async function observeJob(pass: Pass, seen: Observation, run: RunMemory): Promise<void> {
  const { flink, stored } = pass;
  const { status, record } = pass.state;
  const { jobId } = stored.job;
  const jobs = pass.jobKind.sessionCluster
    ? await listSharedJobs(pass, seen.cluster)
    : await flink.jobs({ isNew: status.jobManagerDeploymentStatus !== 'READY' });
  const found = jobs.find(({ id }) => id === jobId);
  // On a cluster that outlives its jobs, one that is missing is started again at once.
  const wasAccepted = pass.jobKind.sessionCluster || (record.run?.process && !record.run.unsent);
  const isMissed = !found && wasAccepted && stored.hasRun && !isTerminal(stored.job.state);
  if (isMissed && jobId && (await flink.knows(jobId))) throw new Error('it has the job, but does not report on it');
  const job: JobView = found ? { reach: 'listed', ...found } : await viewUnlistedJob(pass, jobs);
  seen.job = job;
  seen.jobs = jobs;
  if (stored.hasRun && !pass.jobKind.sessionCluster && !status.clusterInfo?.['flink-version']) {
    seen.version = await flink.version().catch(() => undefined);
  }
  if (job.reach !== 'listed' || !stored.hasRun) return;

  if (isTerminal(job.state) && !record.final) seen.checkpoints = await finalCheckpoints(pass, job.id);
  if (record.stop) return;
  // The rest only adds detail, so its failure changes nothing.
  await Promise.allSettled([
    reportExceptions(pass, job, run).then(() => checkFirstCheckpoint(pass, seen, job, run)),
    checkHealth(pass, job, run).then((symptom) => (seen.unhealthy = symptom)),
    readStateSize(pass, job, run).then((size) => (seen.stateSize = size)),
    job.state === 'FAILED' &&
      !record.run?.failure &&
      flink.failureOf(job.id).then((trace) => (seen.failure = trace ? failureOf(pass, trace) : undefined)),
  ]);
}

const failureOf = (pass: Pass, trace: string) => ({
  type: /^[\w.$]{1,200}/.exec(trace)?.[0] ?? 'java.lang.Exception',
  message: pass.excerpt(summarize(trace)),
});

/** A JobManager that has died with the job's exception can no longer be asked for it. */
async function explainExit(pass: Pass, seen: Observation, run: RunMemory): Promise<void> {
  const { cluster, job } = seen;
  const { isSessionCluster } = pass.stored;
  if (cluster.ready && (job.reach !== 'unlisted' || isSessionCluster)) return;
  const crash = await findCrash(pass, cluster, run);
  // The jobs that fail in a session cluster's log are not its own failure.
  if (!isSessionCluster) seen.crash = crash;
}

/** Whether the run is known not to have begun processing, in which case its starting point is still its newest state. */
function isUntouched(
  { record, now }: Pass,
  { cluster, job, sessionCluster, crash }: Observed,
  run: RunMemory,
): boolean {
  // A session cluster forgets a job some time after its end, so not listing one that it accepted proves nothing.
  if (record.run?.ranSince !== undefined || (sessionCluster && !record.submitting && job.reach === 'unlisted'))
    return false;
  const notBegun = job.reach === 'unlisted' || (job.reach === 'listed' && job.state === 'INITIALIZING');
  const isOurs = cluster.parts.jobManager?.metadata.uid === record.run?.deploymentUid;
  const wasRefused = !!crash?.wasRefused && !!cluster.exit?.wasFirst && (notBegun || !cluster.started);
  const proven = isOurs && (cluster.neverStarted || (cluster.firstProcess && notBegun) || wasRefused);
  const watched = run.idleUntil !== undefined && now - run.idleUntil <= NO_GAP_MS;
  const idleNow = notBegun || !cluster.started || (job.reach === 'listed' && job.state === 'CREATED');
  if (proven || (watched && idleNow)) run.idleUntil = now;
  return proven || (watched && idleNow);
}

/** A volume that cannot be mounted shows only in the pod's Events. */
async function findMountTrouble({ kube, ref, now }: Pass, { creating }: ClusterView): Promise<Trouble | undefined> {
  if (!creating || now - creating.since < SLOW_CREATION_MS) return undefined;
  const fieldSelector = `involvedObject.name=${creating.pod},reason=FailedMount`;
  const found = await kube.list(events, { namespace: ref.namespace, fieldSelector }).catch(() => []);
  const message = found.at(-1)?.message;
  return message ? { reason: 'FailedMount', message: `FailedMount: pod ${creating.pod}: ${message}` } : undefined;
}
