import { formatGoDuration } from './duration.js';
import type { ClusterExplanation, Explanation } from './explain.js';
import { purgeModeOf } from './objects.js';

/** An explanation as text for a terminal. */
export function formatExplanation(explanation: Explanation): string {
  const { resource, scheduling, clusters, evictions, findings } = explanation;
  const sections = [
    [`FlinkDeployment ${resource} ${scheduling}`],
    clusters.flatMap(clusterLines),
    ...evictions.map((eviction) => evictionLines(eviction, explanation)),
    findings.map(({ severity, code, message }) => `${severity === 'note' ? 'Note' : 'Mistake'} ${code}: ${message}`),
  ];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.map(printable).join('\n'))
    .join('\n\n');
}

/** Messages come from members and their users, and must not steer the terminal or pass for lines of ours. */
const printable = (line: string) => line.replace(/\p{Cc}+/gu, ' ');

function clusterLines({ name, placed, api, completeness, verdict, health, details }: ClusterExplanation): string[] {
  const state = [placed ? 'placed' : 'not placed', health, `API ${api} (list ${completeness})`].filter(Boolean);
  const lines = verdict ? [`${verdict.reason}: ${verdict.message}`, ...details] : details;
  return [`${name}: ${state.join(', ')}`, ...lines.map((line) => `  ${line}`)];
}

const PURGE_MODES = {
  Directly: 'The old copy is deleted at once, but nothing confirms that it stopped.',
  Gracefully:
    "The old copy runs until the eviction ends. A stateful job's new copy waits for it to stop, so it waits out the grace period.",
  Never: "The old copy runs until the eviction ends. A stateful job's new copy waits for it to stop.",
};

function evictionLines(
  { task, verdict }: Explanation['evictions'][number],
  { now, gracefulEvictionTimeout: timeout }: Explanation,
): string[] {
  const mode = purgeModeOf(task);
  const lines = [`It ${verdict.message}.`];
  if (verdict.deadline !== undefined) {
    const left = verdict.deadline - now;
    const when = left > 0 ? `in ${formatGoDuration(left)}` : `${formatGoDuration(-left)} ago`;
    const flag = `--graceful-eviction-timeout=${formatGoDuration(timeout.ms)}`;
    const source =
      task.gracePeriodSeconds !== undefined
        ? `the task's gracePeriodSeconds of ${task.gracePeriodSeconds}`
        : timeout.assumed
          ? `Karmada's default ${flag}, assumed because no API shows it; pass your own value (it is not --failover-eviction-timeout)`
          : flag;
    lines.push(`Deadline: ${new Date(verdict.deadline).toISOString()} (${when}), from ${source}.`);
  }
  lines.push(PURGE_MODES[mode]);
  return [
    `Eviction from ${task.fromCluster} (${task.reason ?? 'no reason given'}, ${mode})`,
    ...lines.filter(Boolean).map((line) => `  ${line}`),
  ];
}
