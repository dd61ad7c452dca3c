import type { JobState } from '../../../api/job.js';
import type { RestorePoint, Run } from '../../../api/record.js';
import { summarize, type Checkpoint, type JobOverview } from '../../../flink/rest/rest.js';
import type { Pass } from '../pass.js';
import type { Observation } from '../situation.js';
import { REWOUND } from '../status/status.js';
import { isTerminal, mayRerun, setRestorePoint, type StoredState } from './stored-state.js';

/** Brings the ledger up to date with an observation. It decides nothing. */
export function updateStatusFrom(pass: Pass, seen: Observation): void {
  const { status, record } = pass.ledger;
  const { cluster, job } = seen;
  const { run } = record;
  const gone = cluster.jobManager === 'absent' || cluster.jobManager === 'foreign';
  if (gone) status.jobManagerDeploymentStatus = 'MISSING';
  if (!pass.history.hasRun || !run) return;

  if (!gone) status.jobManagerDeploymentStatus = jobManagerStatus(status.jobManagerDeploymentStatus, seen);
  if (cluster.jobManager === 'present') run.deploymentUid ??= cluster.parts.jobManager?.metadata.uid;
  if (seen.version) status.clusterInfo = { ...status.clusterInfo, ...seen.version };
  if (job.reach === 'listed') {
    // What Flink runs again after a crash is not the job that ended, whose end and state stand.
    const isRerun = record.final && isTerminal(status.jobStatus.state) && mayRerun(run.setup) && !isTerminal(job.state);
    if (!isRerun) updateJob(pass, seen, job, run);
  } else if (!pass.history.isSessionCluster) {
    if (!isTerminal(status.jobStatus.state)) setJobState(pass.ledger, 'RECONCILING', pass.now);
  } else if (seen.jobs) {
    run.ranSince ??= pass.now;
    record.inherited = undefined;
    resolveCluster(pass, seen);
    markWorking(pass.ledger);
  }
}

function markWorking({ status: { reconciliationStatus: reconciliation }, record }: StoredState): void {
  if (reconciliation.state === 'DEPLOYED' && !record.run?.outdated)
    reconciliation.lastStableSpec = reconciliation.lastReconciledSpec;
}

function jobManagerStatus(before: string | undefined, { cluster, job }: Observation) {
  if (job.reach !== 'unreachable' || (cluster.ready && before === 'READY')) return 'READY';
  if (cluster.ready) return 'DEPLOYED_NOT_READY';
  return cluster.trouble && cluster.trouble.reason !== 'Unschedulable' ? 'ERROR' : 'DEPLOYING';
}

export function setJobState({ status: { jobStatus }, stored }: StoredState, state: JobState, now: number): void {
  if (stored?.spec.job && jobStatus.state !== state) Object.assign(jobStatus, { state, updateTime: String(now) });
}

function updateJob(pass: Pass, seen: Observation, job: JobOverview, run: Run): void {
  const { ledger, now } = pass;
  const { status, record } = ledger;
  const before = status.jobStatus.state;
  if (before !== job.state) {
    pass.notify('Normal', 'JobStatusChanged', `Job status changed from ${before} to ${job.state}`, {
      component: 'Job',
    });
    setJobState(ledger, job.state, now);
    resolveCluster(pass, seen);
  }
  Object.assign(status.jobStatus, { jobName: job.name, startTime: String(job.startTime) });
  run.unsent = run.refusal = undefined;
  if (job.state === 'RUNNING' && run.downSince !== undefined) {
    const [strategy, gapMs] = [
      run.process && !pass.jobKind.sessionCluster ? 'warm' : 'cold',
      now - run.downSince,
    ] as const;
    pass.afterSave(() => pass.environment.onGap?.(strategy, gapMs));
    pass.notify(
      'Normal',
      'Upgraded',
      `The ${strategy} upgrade kept the job down for at most ${(gapMs / 1000).toFixed(1)} s`,
    );
    run.downSince = undefined;
  }

  // A JobManager that took over from another may know nothing of the checkpoints that the other completed.
  const knowsAll =
    run.ranSince === undefined ? seen.cluster.firstProcess || wasIdle(pass) : run.ranSince === job.startTime;
  if (run.ranSince && !knowsAll && run.setup.ha.type === 'none' && !isTerminal(job.state)) {
    run.ranSince = job.startTime;
    run.lastCheckpoint = undefined;
    if (pass.history.reconciled?.upgradeMode !== 'stateless') {
      run.rewoundAt = now;
      pass.notify('Warning', 'StateRewound', `State was lost: ${REWOUND}`, { component: 'Job' });
    }
  }
  // A JobManager that recovered the job through HA reports what it restored, so it knows all from here on.
  if (run.ranSince && job.state === 'RUNNING') run.ranSince = job.startTime;
  if (job.state !== 'INITIALIZING' && job.state !== 'CREATED')
    run.ranSince ??= knowsAll || !isTerminal(job.state) ? job.startTime : 0;

  if (!isTerminal(job.state)) {
    record.final = record.inherited = run.failure = run.vanished = undefined;
  } else if (!record.final && seen.checkpoints) {
    updateEnd(pass, job, seen.checkpoints.latest, knowsAll);
  }
  if (seen.failure) {
    const type = /^[\w.$]{1,200}/.exec(seen.failure)?.[0] ?? 'java.lang.Exception';
    run.failure = { type, message: pass.excerpt(summarize(seen.failure)) };
    pass.notify('Warning', 'Error', run.failure.message, { component: 'Job' });
  }

  const proven = !pass.options['deployment.readiness.require-checkpoint'] || !!seen.checkpoints?.completed;
  const works = job.state === 'RUNNING' ? proven : job.state === 'FINISHED' && !record.stop;
  if (works) markWorking(ledger);
}

/** Whether the run was known, a moment ago, not to have begun. */
const wasIdle = ({ memory, now }: Pass): boolean => now - (memory.run?.idleUntil ?? -Infinity) <= 1000;

function updateEnd(pass: Pass, job: JobOverview, latest: Checkpoint | undefined, knowsAll: boolean): void {
  const { ledger, generation, now } = pass;
  const { record } = ledger;
  if (!latest) {
    if (knowsAll) setRestorePoint(ledger, record.restore, true);
    return;
  }
  // A job that finishes deletes its own checkpoints, but Flink does not say so of one that it recovered through HA.
  const wentWithIt = job.state === 'FINISHED' && !latest.isSavepoint && !!latest.path?.includes(job.id);
  const restore = restorePointAt({ ...latest, discarded: latest.discarded || wentWithIt });
  if (record.run && latest.path) record.run.lastCheckpoint = { id: latest.id, path: latest.path };
  setRestorePoint(ledger, restore, true);
  if (record.stop) return;
  if (restore.from === 'unknown' && pass.history.reconciled?.upgradeMode !== 'stateless') {
    pass.notify('Warning', 'CheckpointNotFound', `The job cannot be restored: ${restore.why}`, { component: 'Job' });
  }
  // Not the job's own end, but a stop that was given up for lost and then arrived.
  if (job.state === 'FINISHED' && latest.isSavepoint && record.run?.stopSent) {
    record.stop = { how: 'cancel', purpose: 'restart', generation, at: now };
  }
}

function restorePointAt({ id, path, discarded }: Checkpoint): RestorePoint {
  if (!path) return { from: 'unknown', why: `its last checkpoint (${id}) was not written to a checkpoint directory` };
  if (discarded) return { from: 'unknown', why: `Flink deleted its last checkpoint (${path}) when the job ended` };
  return { from: 'path', path };
}

/** These figures drift, so they are refreshed only when the status is written anyway. */
function resolveCluster(
  { ledger: { status }, history: { deployed } }: Pass,
  { cluster, checkpoints }: Observation,
): void {
  if (!deployed) return;
  const { jobManager, taskManager } = deployed.resources;
  const jobManagers = cluster.parts.jobManager?.spec?.replicas ?? 1;
  const total = (figure: 'cpuLimit' | 'memoryLimit') =>
    jobManagers * jobManager[figure] + cluster.taskManagers * taskManager[figure];
  status.clusterInfo = {
    ...status.clusterInfo,
    'total-cpu': String(Number(total('cpuLimit').toFixed(3))),
    'total-memory': String(total('memoryLimit')),
    ...(checkpoints?.stateSize !== undefined && { 'state-size': String(checkpoints.stateSize) }),
  };
}
