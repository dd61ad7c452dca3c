import { RESOURCE_NAME } from '../../../flink/validation/check-cluster.js';
import { isCrdTerminating } from '../../../kube/crd-deletion.js';
import { describeError } from '../../../kube/errors.js';
import { events } from '../../../kube/kinds.js';
import { readCluster, type ClusterParts } from '../../../service/cluster-objects.js';
import { viewCluster, type ClusterView, type Trouble } from '../../../service/cluster-view.js';
import type { RunMemory } from '../memory.js';
import type { Pass } from '../pass.js';
import { mayUseHa } from '../preflight/ha-rights.js';
import { findEarlierState, findNewestState } from '../restore/failover.js';
import { readRestoreRecord } from '../restore/restore-record.js';
import { viewForSessionJob } from '../session/job-view.js';
import { listSharedJobs } from '../session/listing.js';
import { readSessionCluster } from '../session/session-cluster.js';
import { readSessionJobs } from '../session/session-jobs.js';
import type { JobView, Fetch, Observation, Situation } from '../situation.js';
import { updateStatusFrom } from '../state/observed.js';
import { isTerminal } from '../state/stored-state.js';
import { finalCheckpoints } from './fresh-stats.js';
import { readOwnHa } from './ha-access.js';
import { checkHealth, findRestartLoop, reportExceptions } from './health.js';
import { findStray, isRecordedCluster, observeSpare } from './other-clusters.js';
import { findTraces } from './traces.js';

/** No job can start, commit state and vanish between two looks this close together. */
const NO_GAP_MS = 5000;
/** For this long, an account that may use HA is not asked about again. */
const RIGHTS_MS = 60_000;
/** Setting a pod up usually takes less. */
const SLOW_CREATION_MS = 5000;

/** Looks at the cluster and the job, and brings the ledger up to date with what they show. */
export async function observe(pass: Pass, { live }: { live: boolean }): Promise<Observation> {
  const { ledger, memory, jobKind } = pass;
  const { hasRun, job } = pass.history;
  const sessionCluster =
    jobKind.sessionCluster && live
      ? await readSessionCluster(pass.environment, pass.kube, pass.resource, { live })
      : jobKind.sessionCluster;
  const { cluster, isLive } = await observeCluster(pass, live);
  pass.fenced = false;
  const seen: Observation = {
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
    const id = sessionCluster ? job.jobId : ledger.record.run?.deploymentUid;
    const run = (memory.run = memory.run && memory.run.id === id ? memory.run : { id });
    if (cluster.jobManager === 'present' && cluster.ready)
      await askFlink(pass, seen, () => observeJob(pass, seen, run));
    if (seen.job.reach !== 'listed' || seen.job.state !== 'RUNNING')
      cluster.trouble ??= await findMountTrouble(pass, cluster);
    if (sessionCluster) seen.cluster = viewForSessionJob(pass, sessionCluster, cluster, seen.job);
    seen.untouched = isUntouched(pass, seen, run);
    seen.restartLoop = findRestartLoop(run, pass.now);
  }
  const stray = sessionCluster ? undefined : await findStray(pass);
  seen.stray = stray?.id;
  updateStatusFrom(pass, seen);
  // A Deployment is released only once the record has its uid, so with any other the record is not the newest.
  const isUnrecorded =
    cluster.jobManager === 'present' && !isRecordedCluster(ledger.record, pass.cluster.clusterId, cluster);
  if (!sessionCluster && !pass.verified && (isUnrecorded || stray?.isReleased)) ledger.record.unverified ??= 'foreign';
  return seen;
}

export function situationOf(pass: Pass, seen: Observation): Situation {
  const { now, generation, desired, blank, options, history, resource, deletedAt } = pass;
  return { now, uid: resource.metadata.uid, generation, desired, blank, options, history, seen, deletedAt };
}

async function observeCluster(pass: Pass, live: boolean): Promise<{ cluster: ClusterView; isLive: boolean }> {
  const { status, record } = pass.ledger;
  const { sessionCluster } = pass.jobKind;
  const deploymentUid = record.run?.deploymentUid;
  const view = (parts: ClusterParts) => {
    const cluster = viewCluster(parts, { name: sessionCluster?.model.name ?? pass.ref.name, deploymentUid });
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
async function askFlink(pass: Pass, seen: Observation, ask: () => Promise<unknown>): Promise<void> {
  try {
    await ask();
  } catch (error) {
    pass.kube.signal?.throwIfAborted();
    seen.job = { reach: 'unreachable', why: describeError(error) };
    seen.jobs = undefined;
  }
}

async function observeJob(pass: Pass, seen: Observation, run: RunMemory): Promise<void> {
  const { flink, ledger, options, history } = pass;
  const { jobId } = history.job;
  const jobs = pass.jobKind.sessionCluster
    ? await listSharedJobs(pass, seen.cluster)
    : await flink.jobs({ isNew: ledger.status.jobManagerDeploymentStatus !== 'READY' });
  const found = jobs.find(({ id }) => id === jobId);
  // On a cluster that outlives its jobs, one that is missing is started again at once.
  const wasAccepted = pass.jobKind.sessionCluster || (ledger.record.run?.process && !ledger.record.run.unsent);
  const isMissed = !found && wasAccepted && history.hasRun && !isTerminal(history.job.state);
  if (isMissed && jobId && (await flink.knows(jobId))) throw new Error('it has the job, but does not report on it');
  const job: JobView = found ? { reach: 'listed', ...found } : { reach: 'unlisted' };
  seen.job = job;
  seen.jobs = jobs;
  if (history.hasRun && !pass.jobKind.sessionCluster && !ledger.status.clusterInfo?.['flink-version']) {
    seen.version = await flink.version().catch(() => undefined);
  }
  if (job.reach !== 'listed' || !history.hasRun) return;

  const awaitsCheckpoint = options['deployment.readiness.require-checkpoint'] && !history.isStable;
  if (isTerminal(job.state) && !ledger.record.final) seen.checkpoints = await finalCheckpoints(pass, job.id);
  if (awaitsCheckpoint && job.state === 'RUNNING') seen.checkpoints = await flink.checkpoints(job.id);
  if (ledger.record.stop) return;
  // The rest only adds detail, so its failure changes nothing.
  await Promise.allSettled([
    reportExceptions(pass, job, run),
    checkHealth(pass, job, run).then((symptom) => (seen.unhealthy = symptom)),
    job.state === 'FAILED' &&
      !ledger.record.run?.failure &&
      flink.failureOf(job.id).then((trace) => (seen.failure = trace)),
  ]);
}

/** Whether the run is known not to have begun processing, in which case its starting point is still its newest state. */
function isUntouched(
  { ledger: { record }, now }: Pass,
  { cluster, job, sessionCluster }: Observation,
  run: RunMemory,
): boolean {
  // A session cluster forgets a job some time after its end, so not listing one that it accepted proves nothing.
  if (record.run?.ranSince !== undefined || (sessionCluster && !record.submitting && job.reach === 'unlisted'))
    return false;
  const notBegun = job.reach === 'unlisted' || (job.reach === 'listed' && job.state === 'INITIALIZING');
  const isOurs = cluster.parts.jobManager?.metadata.uid === record.run?.deploymentUid;
  const proven = isOurs && (cluster.neverStarted || (cluster.firstProcess && notBegun));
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

/** Adds one fact that the plan asked for. */
export async function fetchFact(pass: Pass, seen: Observation, step: Fetch): Promise<void> {
  const { jobId = '' } = pass.ledger.status.jobStatus;
  const { stop, run } = pass.ledger.record;
  switch (step.at) {
    case 'checkpoints':
      return askFlink(pass, seen, async () => (seen.checkpoints = await pass.flink.checkpoints(jobId)));
    case 'savepoint': {
      const triggerId = stop?.how === 'savepoint' ? stop.triggerId : '';
      return askFlink(pass, seen, async () => {
        const outcome = await pass.flink.savepointOutcome(jobId, triggerId);
        seen.savepoint = outcome.state === 'failed' ? { ...outcome, cause: pass.excerpt(outcome.cause) } : outcome;
      });
    }
    case 'ha':
      seen.ha = await readOwnHa(pass, step.settings);
      pass.fenced = false;
      return;
    case 'prior-state':
      seen.priorState = (await findEarlierState(pass, step.model)) ?? { found: 'nothing' };
      return;
    case 'restore-record':
      seen.saved = (await readRestoreRecord(pass)).content;
      return;
    case 'traces':
      seen.traces = await findTraces(pass, seen, step.model);
      return;
    case 'ha-rights':
      seen.mayUseHa = await mayUseHa(pass, step.model);
      pass.memory.mayUseHaAt = seen.mayUseHa ? pass.now : undefined;
      return pass.implyHa(seen.mayUseHa);
    case 'spare':
      seen.spare = await observeSpare(pass);
      return;
    case 'session-jobs':
      seen.sessionJobs = await readSessionJobs(pass);
      pass.fenced = false;
      return;
    case 'storage': {
      const model = pass.desired ?? pass.history.reconciled;
      const found = model && run && (await findNewestState(pass, model, jobId, run.setup));
      // Finding nothing proves nothing: the job's code may have named another directory.
      seen.stored = typeof found === 'object' ? found : {};
      return;
    }
    case 'crd':
      seen.crdMayBeGoing = (await isCrdTerminating(pass.kube, pass.jobKind.kind, pass.resource)) ?? true;
      return;
  }
}
