// A warm upgrade as more steps of the one plan: start a spare cluster, stop the job, hand over.
import type { RestorePoint } from '../../../api/record.js';
import { EXIT_OTHER_JARS, JAR_CONTAINER } from '../../../flink/warm/cluster.js';
import { componentLabelOf } from '../../../service/cluster-objects.js';
import { stalled, working } from '../../verdict.js';
import type { Situation, SpareView } from '../situation.js';
import { isSuspended, isTerminal, mayRerun } from '../state/stored-state.js';
import { wait, type Step, type Target } from '../step.js';
import { hasJustEnded } from '../step-rules.js';
import { chooseStop } from './stop-method.js';
import { needsAction } from './target.js';

const POLL_MS = 250;
/** How long a pod may wait for a node before that counts as no room. */
const NO_ROOM_MS = 30_000;

const goCold = (why: string): Step => ({ action: 'go-cold', why });

/** The next step of a warm upgrade, or `undefined` if this upgrade is cold. */
export function planWarmUpgrade(situation: Situation, target: Target, isDown: boolean): Step | undefined {
  const { now, revision, stored, seen, options } = situation;
  const { spare, coldGeneration } = stored.record;
  const { model } = target;
  if (
    options['job.upgrade.strategy'] !== 'warm' ||
    situation.placement.on === 'session-cluster' ||
    stored.isSessionCluster
  )
    return undefined;
  if (coldGeneration === revision || (isDown && !spare)) return undefined;
  if (!spare) {
    return model.warmObstacle ? goCold(model.warmObstacle) : { action: 'prepare', model };
  }

  const view = seen.spare;
  if (!view) return { action: 'fetch', at: 'spare' };
  const { trouble, ready, creating } = view.cluster;
  const fault = trouble?.reason === 'Unschedulable' ? undefined : trouble;
  // A job that is down gains nothing by waiting, but it may yet recover, which it would not under a spec that fails.
  if (isDown && !fault) return undefined;
  if (view.cluster.jobManager === 'held') return { action: 'release-spare' };
  if (view.cluster.jobManager !== 'present') return { action: 'discard-spare' };
  if (view.jobs?.some(({ state }) => !isTerminal(state))) return { action: 'rehearse', model };
  if (isReady(view, target)) {
    if (isDown) return undefined;
    if (!view.rehearsed) return { action: 'rehearse', model };
    // Neither way ends with the old cluster's removal, which is what would cost the time.
    if (model.upgradeMode !== 'stateless')
      return chooseStop(situation, { purpose: 'upgrade', mode: 'savepoint', target });
    const step = chooseStop(situation, { purpose: 'upgrade', mode: 'stateless', target });
    const cancels = step.action === 'stop' && seen.job.reach === 'listed';
    return cancels ? { action: 'stop', stop: { how: 'cancel', purpose: 'upgrade', restore: { from: 'empty' } } } : step;
  }

  const slowMs = options['observer.progress-check.interval'];
  if (needsOtherJars(view)) return goCold('the job has more jars in usrlib, which only an application cluster loads');
  const lacksRoom = fault
    ? fault.message.includes('exceeded quota')
    : trouble && now - (creating?.since ?? spare.at) >= NO_ROOM_MS;
  if (lacksRoom) return goCold(`there is no room for two clusters: ${trouble?.message}`);
  const left = 'The job is left as it is, because its new cluster does not come up';
  if (fault) return wait(stalled(fault.reason, `${left}: ${fault.message}`, 'UpgradeFailure'), slowMs);
  const awaited =
    trouble?.message ??
    (view.slots === undefined ? 'its JobManager' : `its TaskManagers (${view.slots} of ${model.slots} slots)`);
  if (now - spare.at >= options['deployment.readiness.timeout']) {
    return wait(stalled('WarmClusterNotReady', `${left}: still waiting for ${awaited}`, 'UpgradeFailure'), slowMs);
  }
  return wait(
    working('WarmingUp', `The job runs on while its new cluster starts. Waiting for ${awaited}`),
    ready ? POLL_MS : slowMs,
  );
}

const isReady = ({ cluster, slots = 0 }: SpareView, { model }: Target) =>
  cluster.jobManager === 'present' && slots >= model.slots;

const needsOtherJars = ({ cluster }: SpareView) =>
  cluster.parts.pods.some(({ status }) =>
    status?.initContainerStatuses?.some(
      ({ name, state, lastState }) =>
        name === JAR_CONTAINER && (state?.terminated ?? lastState?.terminated)?.exitCode === EXIT_OTHER_JARS,
    ),
  );

/** With the old job stopped: moves to the spare cluster, or gives it up. `undefined` while the old cluster must go first. */
export function planHandOver(situation: Situation, target: Target): Step | undefined {
  const { stored, seen, options } = situation;
  const { spare, final, restore: recorded } = stored.record;
  if (!spare) return undefined;
  const restore: RestorePoint = target.model.upgradeMode === 'stateless' ? { from: 'empty' } : recorded;
  const isUsable = final && (restore.from === 'path' || (restore.from === 'empty' && !options['job.require-state']));
  if (!isUsable || needsAction(target.change) || isSuspended(target.model.spec)) return { action: 'discard-spare' };
  // Only a pass that has itself just seen the job end may leave the old cluster standing.
  if (seen.cluster.remains && (!hasJustEnded(situation) || isAboutToRerun(situation))) return undefined;
  if (!seen.spare) return { action: 'fetch', at: 'spare' };
  const isIdle = seen.spare.jobs?.every(({ state }) => isTerminal(state));
  return isIdle && isReady(seen.spare, target) ? { action: 'hand-over', target, restore } : { action: 'discard-spare' };
}

/** Without HA, a JobManager that is starting in place of the one that ran the job runs it again. */
function isAboutToRerun({
  stored: {
    record: { run },
  },
  seen: { cluster },
}: Situation): boolean {
  const [first, ...others] = cluster.parts.pods.filter((pod) => componentLabelOf(pod) === 'jobmanager');
  return mayRerun(run?.setup) && !run?.process && (others.length > 0 || !!first?.metadata.deletionTimestamp);
}
