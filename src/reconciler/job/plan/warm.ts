// A warm upgrade from the moment its spare cluster holds the job: rehearse, stop the old job, hand over, release.
import type { RestorePoint } from '../../../api/record.js';
import { hasApplications } from '../../../flink/version.js';
import { componentLabelOf } from '../../../service/cluster-objects.js';
import type { Situation, SpareView } from '../situation.js';
import { isSuspended, isTerminal, mayRerun } from '../state/stored-state.js';
import type { Step, Target } from '../step.js';
import { hasJustEnded } from '../step-rules.js';
import { assess } from './assess.js';
import { chooseStop } from './stop-method.js';
import { needsAction } from './target.js';

const isReady = ({ cluster, gate, slots = 0 }: SpareView, { model }: Target) =>
  cluster.jobManager === 'present' && gate?.state === 'held' && slots >= model.slots;

/** The way to the old job's stop, or `undefined` while the spare cluster lacks slots. */
export function planWarmStop(situation: Situation, view: SpareView, target: Target): Step | undefined {
  const { model } = target;
  if (view.jobs?.some(({ state }) => !isTerminal(state))) return { action: 'rehearse', model };
  if (!isReady(view, target)) return undefined;
  // From Flink 2.3 a cluster takes no job from outside its application, and could not recover with a rehearsal inside it.
  if (!view.rehearsed && !hasApplications(model.version)) return { action: 'rehearse', model };
  // Neither way ends with the old cluster's removal, which is what would cost the time.
  if (model.upgradeMode !== 'stateless')
    return chooseStop(situation, { purpose: 'upgrade', mode: 'savepoint', target });
  const step = chooseStop(situation, { purpose: 'upgrade', mode: 'stateless', target });
  const cancels = step.action === 'stop' && situation.seen.job.reach === 'listed';
  return cancels ? { action: 'stop', stop: { how: 'cancel', purpose: 'upgrade', restore: { from: 'empty' } } } : step;
}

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

/**
 * Finishes a hand-over whose job its warm cluster does not list. Gives `undefined` if that cluster cannot start it.
 * A JobManager that has restarted holds the job again. Only with HA does that show that the job never ran, and since
 * HA metadata can be deleted, it is believed only by the operator that saw the release go unanswered.
 */
export function planRelease(situation: Situation): Step | undefined {
  const { cluster, gate, isReleaseInDoubt } = situation.seen;
  const { run } = situation.stored.record;
  if (!run?.unsent || !(cluster.firstProcess || (isReleaseInDoubt && !mayRerun(run.setup)))) return undefined;
  if (!gate) return { action: 'fetch', at: 'gate' };
  if (gate.state === 'held') return { action: 'release-job' };
  return gate.state === 'released' || gate.state === 'starting' ? assess(situation) : undefined;
}
