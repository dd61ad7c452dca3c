// The cluster that an upgrade starts while the job still runs: to take the job over, or only for its trial.
import type { SpareRole } from '../../../api/record.js';
import { stalled, working } from '../../verdict.js';
import type { Situation, SpareView } from '../situation.js';
import { wait, type Step, type Target } from '../step.js';
import { asksForWarm, isTrialDue, judgeFailedMain, judgeGraph, skipTrial } from './trial.js';
import { planWarmStop } from './warm.js';

const POLL_MS = 250;
/** How long a pod may wait for a node before that counts as no room. */
const NO_ROOM_MS = 30_000;

const WORDS = {
  held: { cluster: 'its new cluster', working: 'WarmingUp', late: 'WarmClusterNotReady' },
  trial: { cluster: 'its trial cluster', working: 'Trying', late: 'TrialNotReady' },
} as const;

/** The step for a spare cluster that cannot be had. */
export const doWithout = (role: SpareRole, why: string): Step =>
  role === 'held' ? { action: 'go-cold', why } : skipTrial(why);

/** What the status says while a spare cluster starts. */
export const startingSpare = (role: SpareRole, awaited = 'its JobManager') =>
  working(WORDS[role].working, `The job runs on while ${WORDS[role].cluster} starts. Waiting for ${awaited}`);

function roleOf(situation: Situation, target: Target): SpareRole | undefined {
  if (asksForWarm(situation) && situation.stored.record.coldGeneration !== situation.revision) return 'held';
  return isTrialDue(situation, target) ? 'trial' : undefined;
}

/** The next step of an upgrade that needs a spare cluster, or `undefined` if the job is to be stopped without one. */
export function planSpare(situation: Situation, target: Target, isDown: boolean): Step | undefined {
  const { spare } = situation.stored.record;
  const role = roleOf(situation, target);
  if (!role) return undefined;
  if (!spare) return isDown ? undefined : startSpare(situation, target, role);
  if (spare.role !== role) return { action: 'discard-spare' };

  const view = situation.seen.spare;
  if (!view) return { action: 'fetch', at: 'spare' };
  const { cluster, gate } = view;
  const failure = judgeFailedMain(situation, view);
  if (failure) return failure;
  // A job that is down gains nothing by waiting, but it may yet recover, which it would not under a spec that fails.
  if (isDown && (gate?.state === 'held' || !faultOf(view))) return undefined;
  if (cluster.jobManager === 'held') return { action: 'release-spare' };
  if (cluster.jobManager !== 'present') return { action: 'discard-spare' };

  const awaitSpare = (awaited?: string) => waitForSpare(situation, view, role, spare.at, awaited);
  const isDue = isTrialDue(situation, target);
  switch (gate?.state) {
    case undefined:
      return awaitSpare();
    case 'starting':
      return awaitSpare('its main() to reach execute()');
    case 'unsupported':
      return doWithout(isDue ? 'trial' : role, `the job cannot be held: ${gate.why}`);
    case 'failed':
      return doWithout(role, `the job did not reach execute(): ${gate.error}`);
    case 'released':
      return { action: 'discard-spare' };
    case 'held':
      if (isDue) return judgeGraph(situation, target);
      return (
        planWarmStop(situation, view, target) ??
        (cluster.mode === 'standalone' && !cluster.parts.taskManager
          ? { action: 'discard-spare' }
          : awaitSpare(`its TaskManagers (${view.slots} of ${target.model.slots} slots)`))
      );
  }
}

function startSpare({ placement }: Situation, { model }: Target, role: SpareRole): Step {
  if (placement.on === 'session-cluster') return skipTrial('a session job has no cluster of its own');
  const obstacle = role === 'held' ? model.warmObstacle : model.trialObstacle;
  return obstacle ? doWithout(role, obstacle) : { action: 'prepare', model, role };
}

/** A node may be on its way. */
const faultOf = ({ cluster: { trouble } }: SpareView) => (trouble?.reason === 'Unschedulable' ? undefined : trouble);

function waitForSpare(
  { now, options }: Situation,
  view: SpareView,
  role: SpareRole,
  since: number,
  what = 'its JobManager',
): Step {
  const { trouble, ready, creating } = view.cluster;
  const fault = faultOf(view);
  const lacksRoom = fault
    ? fault.message.includes('exceeded quota')
    : trouble && now - (creating?.since ?? since) >= NO_ROOM_MS;
  if (lacksRoom) return doWithout(role, `there is no room for two clusters: ${trouble?.message}`);

  const slowMs = options['observer.progress-check.interval'];
  const left = `The job is left as it is, because ${WORDS[role].cluster} does not come up`;
  if (fault) return wait(stalled(fault.reason, `${left}: ${fault.message}`, 'UpgradeFailure'), slowMs);
  const awaited = trouble?.message ?? what;
  if (now - since >= options['deployment.readiness.timeout'])
    return wait(stalled(WORDS[role].late, `${left}: still waiting for ${awaited}`, 'UpgradeFailure'), slowMs);
  return wait(startingSpare(role, awaited), ready ? POLL_MS : slowMs);
}
