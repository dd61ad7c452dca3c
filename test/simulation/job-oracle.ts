import type { Run } from '../../src/testing/flink/journal.js';
import { startsAlike } from './asks.js';
import { isLive, type JobStory } from './job-story.js';
import { RESTART_FAILED, ROLLBACK, SAVEPOINT_ON_DELETION, someSavepoint, type JobWish } from './manifests.js';
import { READINESS_TIMEOUT_MS } from './operators.js';
import type { Subject } from './resource.js';
import { watchRuns } from './run-rules.js';
import { advisedVersion, faultOfStall, mustRollBack } from './stalls.js';

/** Judges what the status of one job says, and where the job comes to rest. */
export class JobOracle implements Subject {
  readonly name: string;
  #rolledBack = false;
  /** The wish that was last rolled back. */
  #rejected: JobWish | undefined;
  /** The generation that was last said to be in a restart loop. */
  #loopingAt: number | undefined;

  constructor(private readonly job: JobStory) {
    this.name = job.name;
    watchRuns(job);
    job.resource.onChange(({ event, object, before }) => {
      if (event === 'MODIFIED' && job.resource.hasOwnStatus) this.#onStatus(object, before);
    });
  }

  judge() {
    const { job } = this;
    const { resource, ground } = job;
    const { object, wish, says, world } = resource;
    const { state, reason } = says;
    const run = world.flink.processing(this.name);
    const verdict = (wrong: string | false | undefined) => resource.verdict(wrong);

    if (!object) return resource.verdictOnAbsence(run ? ['a running job'] : (ground.leftovers?.() ?? []));
    if (ground.isDown?.() && !run && state !== 'Ready' && state !== undefined) return verdict(false);
    if (object.metadata.deletionTimestamp) {
      const hasNowhere = job.hasBeenInPod || (job.hasLackedDirectories && !job.hasHadState);
      const isBroken = !isLive(run) || run.args.includes('poison');
      const cannotSave = reason === 'SavepointError' ? isBroken : reason === 'StateWouldBeLost' && hasNowhere;
      const awaitsSavepoint = cannotSave && wish.options.includes(SAVEPOINT_ON_DELETION);
      return verdict(!awaitsSavepoint && 'and its deletion does not end');
    }
    // Restarting a job that cannot start is what its user asked for, and has no end.
    const loops = this.#loopingAt === object.metadata.generation && wish.options.includes(RESTART_FAILED);
    if (loops && ['throws', 'unfit'].includes(wish.defect) && !mustRollBack(job))
      return { rest: `${resource.kind.kind} in a restart loop` };
    if (state === 'Ready') {
      // A JobManager whose HA metadata was deleted under it completes no more checkpoints.
      const isUnproven = object.status.lifecycleState !== 'STABLE' && !job.mishaps.has('traceless');
      const fault = wish.suspended ? 'but should be suspended' : this.#faultOf(run);
      return verdict(fault ?? (isUnproven && 'but its spec never becomes the stable one'));
    }
    if (reason === 'Suspended') return verdict((!wish.suspended && 'but should run') || (run && 'but it runs'));
    if (reason === 'Finished') {
      // Without HA, Flink may have begun it again before its cluster went. That is judged as it happens.
      const last = job.runs.findLast((one) => job.ended.has(one) || !one.restartedByFlink);
      const isItsOwnEnd = !run && last?.outcome === 'FINISHED' && job.ended.has(last);
      const ran = this.#rejected && startsAlike(this.#rejected, wish) ? job.asks.wishes : [wish];
      const isOutdated = isItsOwnEnd && ran.every((one) => job.differenceOf(last, one));
      return verdict(isItsOwnEnd ? isOutdated && job.differenceOf(last) : 'but it did not finish by itself');
    }
    if (state !== 'Stalled') return verdict('and does not come to rest');
    return verdict(faultOfStall(job, reason));
  }

  remedy(): boolean {
    const { job } = this;
    const { object, wish, says, world } = job.resource;
    // A suspended job has yet to show that it can come back with its state.
    if (!object || (says.state !== 'Stalled' && !wish.suspended && !wish.defect)) return false;
    const sound = { defect: undefined, suspended: false, ...(job.lacksDirectories() && { directories: 'durable' }) };
    if (object.metadata.deletionTimestamp) {
      const mended = says.message?.includes('until the spec is valid') && sound;
      job.edit({ ...mended, options: wish.options.filter((name) => name !== SAVEPOINT_ON_DELETION) });
    } else if (advisedVersion(job)) {
      job.edit({ ...sound, version: advisedVersion(job) });
    } else if (says.reason === 'StateWouldBeLost') {
      job.edit({
        ...sound,
        ...(world.flink.processing(this.name) ? { directories: 'durable' } : { upgradeMode: 'stateless' }),
      });
    } else if (says.reason === 'JobNotFound') {
      job.edit({ ...sound, restartNonce: (wish.restartNonce ?? 0) + 100 });
    } else {
      const redeploy = says.reason === 'RestoreFailed' && someSavepoint(world);
      job.edit({ ...sound, revision: wish.revision + 100, ...(redeploy && { redeploy }) });
    }
    return true;
  }

  /** Why a run is not the one that the spec asks for. */
  #faultOf(run: Run | undefined): string | undefined {
    const { job } = this;
    if (!isLive(run)) return 'but no job runs';
    const { restartAt = 0, redeploy } = job.asks.owed;
    const since = (at: number) => job.runs.filter((one) => job.openedAt.get(one) >= at);
    if (since(restartAt).length === 0) return 'but its restartNonce was not acted on';
    if (redeploy && !since(redeploy.at).some(({ restoredFrom }) => restoredFrom === redeploy.path))
      return 'but its savepointRedeployNonce was not acted on';
    return job.differenceOf(run);
  }

  #onStatus({ metadata, status }, before): void {
    const { job } = this;
    const { world, says, generations, wish } = job.resource;
    job.wasFound();
    const isRolledBack = status?.reconciliationStatus?.state === 'ROLLED_BACK';
    if (isRolledBack && !this.#rolledBack) {
      const wasBroken = job.asks.wishes.some(({ defect }) => defect && defect !== 'invalid') || job.mishaps.size > 0;
      const hasTimeLimit = job.asks.wishes.some(({ options }) => options.includes(ROLLBACK));
      const wasHindered = hasTimeLimit && world.faultsEndAt > world.now - READINESS_TIMEOUT_MS;
      if (!wasBroken && !wasHindered && !job.mistaken)
        world.fail('needless rollback', `${this.name} was rolled back from a sound spec`);
      job.causes++;
      this.#rejected = wish;
    }
    this.#rolledBack = isRolledBack;
    if (says.reason === 'RestartLoop') this.#loopingAt = metadata.generation;
    if (says.state !== 'Ready' || metadata.generation !== before.metadata.generation) return;

    const wished = generations.get(metadata.generation) ?? wish;
    if (!job.runs.some((run) => !job.differenceOf(run, wished))) {
      world.fail('false status', `${this.name} says Ready, but its spec has never run`);
    }
    const run = world.flink.processing(this.name);
    // With no spec to fall back to, a job that fails on every record is Ready until it has failed.
    if (!this.#faultOf(run) && !run.restartedByFlink && wish.defect !== 'poison') job.wasHealthy(run);
  }
}
