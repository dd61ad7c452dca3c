import { summarize, type JobException, type JobOverview } from '../../../flink/rest/rest.js';
import { fromWallTime, wallTime } from '../../../kube/clock.js';
import { events } from '../../../kube/kinds.js';
import type { Baseline, RunMemory } from '../memory.js';
import type { Pass } from '../pass.js';
import { FAILURES_IN_A_LOOP } from '../plan/pace.js';
import type { Observation } from '../situation.js';
import { isTerminal } from '../state/stored-state.js';

/** A job is in a restart loop when it has failed this often in the window, the last time not long ago. */
const LOOP = { failures: FAILURES_IN_A_LOOP, windowMs: 5 * 60_000, quietMs: 2 * 60_000 };
const STATE_SIZE = { firstMs: 60_000, everyMs: 10 * 60_000 };
const OLDEST_REPORTED_MS = 30 * 60_000;
const TIMESTAMP_ANNOTATION = 'exception-timestamp';

export function findRestartLoop({ failures }: RunMemory, now: number): string | undefined {
  if (!failures) return undefined;
  const recent = failures.times.filter((time) => now - time < LOOP.windowMs);
  return recent.length >= LOOP.failures && now - (recent[0] ?? 0) < LOOP.quietMs ? failures.cause : undefined;
}

export const failuresOf = ({ failures }: RunMemory): Observation['failures'] =>
  failures && { count: failures.times.length, at: failures.times[0] ?? 0, cause: failures.cause };

/** Asks whether a spec that is not yet stable has completed a checkpoint, or has none to wait for. */
export async function checkFirstCheckpoint(
  pass: Pass,
  seen: Observation,
  job: JobOverview,
  run: RunMemory,
): Promise<void> {
  const { isStable, phase } = pass.stored;
  if (isStable || phase !== 'DEPLOYED' || isTerminal(job.state)) return;
  if (job.state === 'RUNNING') {
    seen.takesCheckpoints =
      pass.options['deployment.readiness.require-checkpoint'] ||
      (run.takesCheckpoints ??= await pass.flink.takesCheckpoints(job.id));
  }
  if (seen.takesCheckpoints || run.failures) seen.checkpoints = await pass.flink.checkpoints(job.id);
}

/** A FlinkSessionJob has no field for it. */
export async function readStateSize(pass: Pass, job: JobOverview, run: RunMemory): Promise<number | undefined> {
  if (pass.jobKind.sessionCluster || job.state !== 'RUNNING') return undefined;
  const isKnown = pass.state.status.clusterInfo?.['state-size'] !== undefined;
  const { since, wasAsked } = (run.stateSize ??= { since: pass.now, wasAsked: false });
  if (pass.now - since < (isKnown || wasAsked ? STATE_SIZE.everyMs : STATE_SIZE.firstMs)) return undefined;
  run.stateSize = { since: pass.now, wasAsked: true };
  return (await pass.flink.checkpoints(job.id)).stateSize;
}

/** Turns the job's new exceptions into Events. Each one changes the job's state, so a quiet job is not asked. */
export async function reportExceptions(pass: Pass, job: JobOverview, run: RunMemory): Promise<void> {
  if (run.exceptionsReadAt === job.modifiedAt) return;
  const exceptions = await pass.flink.exceptions(job.id);
  run.exceptionsReadAt = job.modifiedAt;
  const [newest] = exceptions;
  if (!newest) return;
  run.failures = {
    times: exceptions.slice(0, LOOP.failures).map(({ timestamp }) => fromWallTime(pass.kube.clock, timestamp)),
    cause: pass.excerpt(summarize(newest.stacktrace)),
  };

  const reportedUpTo = run.reportedUpTo ?? (await lastReported(pass));
  run.reportedUpTo = newest.timestamp;
  const fresh = exceptions.filter(({ timestamp }) => timestamp > reportedUpTo);
  for (const exception of fresh.slice(0, pass.options['events.exceptions.limit-per-reconciliation']).reverse()) {
    const lines = exception.stacktrace.trimEnd().split('\n');
    const shown = lines.splice(0, pass.options['events.exceptions.stacktrace-lines']);
    const message = shown.join('\n') + (lines.length > 0 ? `\n... (${lines.length} more lines)` : '');
    pass.notify('Warning', 'JobException', message, { component: 'Job', annotations: annotationsOf(pass, exception) });
  }
}

async function lastReported({ kube, ref, resource }: Pass): Promise<number> {
  const fieldSelector = `involvedObject.uid=${resource.metadata.uid},reason=JobException`;
  const earlier = await kube.list(events, { namespace: ref.namespace, fieldSelector }).catch(() => []);
  const times = earlier.map(({ metadata }) => Date.parse(metadata.annotations?.[TIMESTAMP_ANNOTATION] ?? '') || 0);
  return Math.max(wallTime(kube.clock) - OLDEST_REPORTED_MS, ...times);
}

function annotationsOf(pass: Pass, exception: JobException): Record<string, string> {
  const labels = Object.entries(exception.failureLabels ?? {}).filter(([key]) => /^[\w.-]{0,40}[a-z\d]$/i.test(key));
  const entries: [string, string | null | undefined][] = [
    [TIMESTAMP_ANNOTATION, new Date(exception.timestamp).toISOString()],
    ['task-name', exception.taskName],
    ['endpoint', exception.endpoint],
    ['tm-id', exception.taskManagerId],
    ...labels.map(([key, value]): [string, string] => [`failure-label-${key}`, value]),
  ];
  return Object.fromEntries(entries.flatMap(([key, value]) => (value ? [[key, pass.redact(value)]] : [])));
}

/** The health checks that a user can turn on. Their baselines live in memory, so a new operator starts them afresh. */
export async function checkHealth(pass: Pass, job: JobOverview, run: RunMemory): Promise<string | undefined> {
  const { options, now } = pass;
  if (!options['cluster.health-check.enabled'] || isTerminal(job.state)) return undefined;
  const metrics = await pass.flink.metrics(job.id, ['numRestarts', 'fullRestarts', 'numberOfCompletedCheckpoints']);
  const measuredFrom = (baseline: Baseline | undefined, value: number) =>
    baseline && baseline.value <= value ? baseline : { value, since: now };

  const restarts = metrics.get('numRestarts') ?? metrics.get('fullRestarts');
  if (restarts !== undefined) {
    const windowMs = options['cluster.health-check.restarts.window'];
    const { value, since } = (run.restarts = measuredFrom(run.restarts, restarts));
    const perWindow = (restarts - value) * Math.min(1, windowMs / Math.max(1, now - since));
    if (perWindow > options['cluster.health-check.restarts.threshold']) {
      return `it restarted ${restarts - value} times in ${Math.round((now - since) / 1000)} s`;
    }
    if (now - since >= windowMs) run.restarts = { value: restarts, since: now };
  }

  const completed = metrics.get('numberOfCompletedCheckpoints');
  const windowMs = checkpointWindow(pass);
  if (completed === undefined || windowMs === undefined) return undefined;
  if (run.checkpoints?.value !== completed) run.checkpoints = { value: completed, since: now };
  return now - run.checkpoints.since > windowMs ? `it completed no checkpoint in ${windowMs / 1000} s` : undefined;
}

/** Never shorter than the time that Flink itself takes to give up on checkpoints. */
function checkpointWindow({ options, stored: { deployed, record } }: Pass): number | undefined {
  if (!options['cluster.health-check.checkpoint-progress.enabled'] || !deployed) return undefined;
  const configured = options['cluster.health-check.checkpoint-progress.window'];
  const interval = record.run?.setup.checkpointIntervalMs;
  if (!interval) return configured;
  const least = Math.max(interval, deployed.checkpointTimeoutMs) * (deployed.tolerableCheckpointFailures + 2);
  return Math.max(configured ?? 0, least);
}
