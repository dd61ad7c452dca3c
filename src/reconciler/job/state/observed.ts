import type { RestorePoint, Run } from '../../../api/record.js';
import type { Checkpoint, JobOverview } from '../../../flink/rest/rest.js';
import { hasRun } from '../lifecycle.js';
import { TASK_MANAGERS_SETTLE_MS } from '../plan/pace.js';
import { newestSnapshotOf, outlivesRun } from '../plan/restore.js';
import type { Observation, Situation } from '../situation.js';
import { REWOUND } from '../status/status.js';
import type { Draft } from './draft.js';
import { markWorking, updateStability } from './stability.js';
import { isTerminal, mayRerun } from './stored-state.js';
import { setJobState, setRestorePoint } from './transitions.js';

/** Brings the stored state up to date with an observation. It decides nothing. */
export function updateStatusFrom(draft: Draft, situation: Situation): void {
  const { seen, stored, lifecycle, now } = situation;
  const { status, record } = draft;
  const { cluster, job } = seen;
  const { run } = record;
  const gone = cluster.jobManager === 'absent' || cluster.jobManager === 'foreign';
  if (gone) status.jobManagerDeploymentStatus = 'MISSING';
  if (!hasRun(lifecycle) || !run) return;

  if (!gone) status.jobManagerDeploymentStatus = jobManagerStatus(status.jobManagerDeploymentStatus, seen);
  if (cluster.jobManager === 'present') run.deploymentUid ??= cluster.parts.jobManager?.metadata.uid;
  if (seen.version) status.clusterInfo = { ...status.clusterInfo, ...seen.version };
  const isRunning = job.reach === 'listed' && job.state === 'RUNNING';
  const stateSize = seen.checkpoints?.stateSize ?? seen.stateSize;
  if (stateSize !== undefined) recordStateSize(draft, stateSize);
  if (now >= cluster.changedAt + TASK_MANAGERS_SETTLE_MS && (stored.isSessionCluster ? seen.jobs : isRunning))
    recordTaskManagers(draft, situation);
  if (job.reach === 'listed') {
    // What Flink runs again after a crash is not the job that ended, whose end and state stand.
    const isRerun = record.final && isTerminal(status.jobStatus.state) && mayRerun(run.setup) && !isTerminal(job.state);
    // A cancelled job is to run again anyway, and state inside its pod went with the crash.
    const isAllThereIs =
      status.jobStatus.state === 'CANCELED' &&
      record.restore.from === 'path' &&
      !outlivesRun(situation, record.restore.path);
    if (!isRerun || isAllThereIs) updateJob(draft, situation, job, run);
  } else if (!stored.isSessionCluster) {
    updateUnseenJob(draft, seen, run);
  } else if (seen.jobs) {
    run.ranSince ??= now;
    record.inherited = undefined;
    if (!status.clusterInfo?.['total-cpu']) recordTotals(draft, situation);
    markWorking(draft);
  }
}

function jobManagerStatus(before: string | undefined, { cluster, job }: Observation) {
  if (job.reach !== 'unreachable' || (cluster.ready && before === 'READY')) return 'READY';
  if (cluster.ready) return 'DEPLOYED_NOT_READY';
  return cluster.trouble && cluster.trouble.reason !== 'Unschedulable' ? 'ERROR' : 'DEPLOYING';
}

/** With HA, a JobManager's successor neither runs nor lists a job that failed to start. Only the log tells of it. */
function updateUnseenJob(draft: Draft, { crash, untouched }: Observation, run: Run): void {
  const { state } = draft.status.jobStatus;
  const hasFailed =
    crash?.hasFailedJob && (state === 'FAILED' ? !run.failure : !isTerminal(state) && !mayRerun(run.setup));
  if (!hasFailed) return isTerminal(state) ? undefined : setJobState(draft, 'RECONCILING');
  setJobState(draft, 'FAILED');
  run.failure = { type: 'org.apache.flink.runtime.client.JobInitializationException', message: crash.cause };
  draft.notify('Warning', 'Error', crash.cause, { component: 'Job' });
  if (untouched) setRestorePoint(draft, draft.record.restore, true);
}

function updateJob(draft: Draft, situation: Situation, job: JobOverview, run: Run): void {
  const { now, seen, stored } = situation;
  const { status, record } = draft;
  const before = status.jobStatus.state;
  if (before !== job.state) {
    draft.notify('Normal', 'JobStatusChanged', `Job status changed from ${before} to ${job.state}`, {
      component: 'Job',
    });
    setJobState(draft, job.state);
    recordTotals(draft, situation);
  }
  Object.assign(status.jobStatus, { jobName: job.name, startTime: String(job.startTime) });
  run.unsent = undefined;

  // A JobManager that took over from another may know nothing of the checkpoints that the other completed.
  const knowsAll =
    run.ranSince === undefined ? seen.cluster.firstProcess || !!seen.wasIdle : run.ranSince === job.startTime;
  if (run.ranSince && !knowsAll && run.setup.ha.type === 'none' && !isTerminal(job.state)) {
    run.ranSince = job.startTime;
    run.lastCheckpoint = undefined;
    if (stored.reconciled?.upgradeMode !== 'stateless') {
      run.rewoundAt = now;
      draft.notify('Warning', 'StateRewound', `State was lost: ${REWOUND}`, { component: 'Job' });
    }
  }
  // A JobManager that recovered the job through HA reports what it restored, so it knows all from here on.
  if (run.ranSince && job.state === 'RUNNING') run.ranSince = job.startTime;
  if (job.state !== 'INITIALIZING' && job.state !== 'CREATED')
    run.ranSince ??= knowsAll || !isTerminal(job.state) ? job.startTime : 0;

  if (!isTerminal(job.state)) {
    record.final = record.inherited = run.failure = run.vanished = undefined;
  } else if (!record.final && seen.checkpoints) {
    updateEnd(draft, situation, job, newestSnapshotOf(situation), knowsAll);
  }
  if (seen.failure) {
    run.failure = seen.failure;
    draft.notify('Warning', 'Error', run.failure.message, { component: 'Job' });
  }
  updateStability(draft, situation, job, run);
}

function updateEnd(
  draft: Draft,
  situation: Situation,
  job: JobOverview,
  latest: Checkpoint | undefined,
  knowsAll: boolean,
): void {
  const { now, revision, stored } = situation;
  const { record } = draft;
  if (!latest) {
    if (knowsAll) setRestorePoint(draft, record.restore, true);
    return;
  }
  // A job that finishes deletes its own checkpoints, but Flink does not say so of one that it recovered through HA.
  const wentWithIt = job.state === 'FINISHED' && !latest.isSavepoint && !!latest.path?.includes(job.id);
  const left = restorePointAt({ ...latest, discarded: latest.discarded || wentWithIt });
  // Only its directories made it count as stateful. It has read all its input, and Flink has kept nothing to go on from.
  const isDone =
    job.state === 'FINISHED' && !latest.isSavepoint && !record.upgradeMode && !record.stop && !record.run?.stopSent;
  const restore: RestorePoint = isDone && knowsAll && left.from === 'unknown' ? { from: 'empty' } : left;
  if (record.run && latest.path) record.run.lastCheckpoint = { id: latest.id, path: latest.path };
  setRestorePoint(draft, restore, true);
  if (record.stop) return;
  if (restore.from === 'unknown' && stored.reconciled?.upgradeMode !== 'stateless') {
    draft.notify('Warning', 'CheckpointNotFound', `The job cannot be restored: ${restore.why}`, { component: 'Job' });
  }
  // Not the job's own end, but a stop that was given up for lost and then arrived.
  // One that was under way when the job was adopted counts too: the intent to stop went with the record.
  const wasSent = record.run?.stopSent || latest.at <= stored.since;
  if (job.state === 'FINISHED' && latest.isSavepoint && wasSent) {
    record.stop = { how: 'cancel', purpose: 'restart', generation: revision, at: now };
  }
}

function restorePointAt({ id, path, discarded }: Checkpoint): RestorePoint {
  if (!path) return { from: 'unknown', why: `its last checkpoint (${id}) was not written to a checkpoint directory` };
  if (discarded) return { from: 'unknown', why: `Flink deleted its last checkpoint (${path}) when the job ended` };
  return { from: 'path', path };
}

/** A state's size changes with every checkpoint, and only so large a change is worth a write. */
const NOTABLE_CHANGE = 0.1;

function recordStateSize({ status }: Draft, size: number): void {
  const known = Number(status.clusterInfo?.['state-size']);
  if (!(Math.abs(size - known) <= known * NOTABLE_CHANGE))
    status.clusterInfo = { ...status.clusterInfo, 'state-size': String(size) };
}

/** A session cluster, a reactive one and an adaptive job can have any number of them, whatever the spec says. */
function recordTaskManagers(draft: Draft, situation: Situation): void {
  const { status, record } = draft;
  const { app } = situation.seen.cluster.parts.jobManager?.metadata.labels ?? {};
  const replicas = situation.seen.cluster.taskManagers;
  if (!app || record.stop || status.taskManager?.replicas === replicas) return;
  status.taskManager = { labelSelector: `component=taskmanager,app=${app}`, replicas };
  recordTotals(draft, situation);
}

function recordTotals({ status }: Draft, { stored: { deployed }, seen: { cluster } }: Situation): void {
  if (!deployed) return;
  const { jobManager, taskManager } = deployed.resources;
  const jobManagers = cluster.parts.jobManager?.spec?.replicas ?? 1;
  const total = (figure: 'cpuLimit' | 'memoryLimit') =>
    jobManagers * jobManager[figure] + cluster.taskManagers * taskManager[figure];
  status.clusterInfo = {
    ...status.clusterInfo,
    'total-cpu': String(Number(total('cpuLimit').toFixed(3))),
    'total-memory': String(total('memoryLimit')),
  };
}
