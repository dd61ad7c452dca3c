import { flinkDeployments } from '../../src/flink/kinds.js';
import { configMaps, deployments, pods } from '../../src/kube/kinds.js';
import { isReady } from '../../src/testing/server/service-proxy.js';
import { FlinkCluster } from './flink-cluster.js';
import { isLive, type JobStory } from './job-story.js';
import {
  areDurable,
  clusterSpecOf,
  imageOf,
  operatorOptions,
  someCluster,
  STALLS_BY_DEFECT,
  type ClusterWish,
} from './manifests.js';
import { Resource, type Subject } from './resource.js';
import type { World } from './world.js';

type SessionWish = ClusterWish & { revision: number; isForced?: boolean };

export const NAME = 'shared';

function clusterSpec(wish: SessionWish) {
  const options = operatorOptions({ 'session.deletion.block-on-unmanaged-jobs': !wish.isForced });
  return clusterSpecOf(wish, { 'test.mark': `revision-${wish.revision}.`, ...options }, null);
}

/** A session cluster, and the judge of where it rests. */
export class SessionCluster implements Subject {
  readonly name = NAME;
  readonly resource: Resource<SessionWish>;
  readonly parts: FlinkCluster;
  /** An edit has changed what HA metadata it can read. */
  #hasLeftHa = false;
  /** At some time, nothing gave it durable directories. */
  #hasLackedDirectories = false;
  /** The operator has lost its status since it was last Ready. */
  #forgot = false;

  constructor(private readonly world: World) {
    const first = { ...someCluster(world), revision: 1 };
    this.resource = new Resource(world, flinkDeployments, NAME, first, clusterSpec);
    this.parts = new FlinkCluster(world, NAME, () => this.#mayLackHa);
    world.onDefaults.push(() => this.#noteSettings(this.resource.wish.ha === undefined));
    this.resource.onRecordsLost.push(() => (this.#forgot = true));
    this.resource.onChange(() => {
      if (this.resource.hasOwnStatus && this.resource.says.state === 'Ready') this.#forgot = false;
    });
    this.resource.apply();
    this.#noteSettings(false);
  }

  /** What its jobs get from each spec that it may run. */
  get directories() {
    return this.resource.recent.map(({ directories }) => directories ?? this.world.defaults.directories);
  }

  /** Its spec is invalid, and the one that runs was lost with its status. */
  get isInvalid(): boolean {
    return this.#forgot && this.resource.wish.defect === 'invalid';
  }

  /** Whether its user's own wishes keep it from running jobs. */
  get isDown(): boolean {
    const { object, wanted, wish } = this.resource;
    // A cluster that its user has deleted is not repaired.
    const lacksTaskManagers =
      wish.mode === 'standalone' && !this.world.api.get(deployments, { name: `${NAME}-taskmanager` });
    if (this.#isHeldUp || (object?.metadata.deletionTimestamp && lacksTaskManagers)) return true;
    return object
      ? !!(wish.defect || object.metadata.deletionTimestamp || this.#strandsJobs) && !this.#jobManager
      : !wanted;
  }

  /** The user changes the spec, by `write` if not by applying it. */
  edit(changes: Partial<SessionWish>, write = () => this.resource.apply(changes)): void {
    const before = this.resource.wish;
    const changed = Object.keys(changes).filter((key) => changes[key] !== before[key]);
    for (const job of changed.length > 0 ? this.parts.jobs : []) {
      // Forcing an upgrade gives up the jobs that wait in HA metadata.
      job.befell(changes.isForced ? 'traceless' : 'disturbed', 1);
      // It restarts the jobs that run, even if one of them ends while it is being stopped.
      if (isLive(job.runs.at(-1))) job.askedAt.push(this.world.now);
    }
    write();
    // HA that nobody asked for lives in the checkpoint directory.
    const movesHa = (key: string) =>
      key === 'ha' || key === 'version' || (key === 'directories' && before.ha === undefined);
    this.#noteSettings(changed.some(movesHa));
  }

  judge() {
    const { object, wanted, wish, says } = this.resource;
    const verdict = (wrong: string | false) => this.resource.verdict(wrong);
    if (!object) return this.resource.verdictOnAbsence(this.parts.leftovers());
    // These pass on to the user what a job, or a JobManager that cannot start, leaves open.
    if (this.#isHeldUp) return verdict(false);
    if (says.reason === 'JobsUnknown' && !this.#jobManager && (this.#hasCrashed || this.#strandsJobs))
      return verdict(false);
    if (object.metadata.deletionTimestamp) {
      const isHeld = this.parts.jobs.some(({ resource }) => resource.object);
      const tellsSo = ['CleanupFailed', 'WaitingForJobs'].includes(says.reason);
      return verdict(!(isHeld && tellsSo) && `and its deletion does not end${wanted ? ', to be applied again' : ''}`);
    }
    if (says.reason === 'StateWouldBeLost' && this.#takesDirectories) return verdict(false);
    if (says.state === 'Ready') {
      const config = JSON.stringify(this.world.api.get(configMaps, { name: `flink-config-${NAME}` })?.data);
      const runsSpec = this.#jobManager?.spec.containers[0].image === imageOf(wish);
      return verdict(!(runsSpec && config.includes(`revision-${wish.revision}.`)) && 'but its spec does not run');
    }
    if (says.reason === 'RolledBack')
      return verdict(!(wish.defect && this.#jobManager) && 'but its spec is sound, or no cluster runs');
    const isJustified = says.state === 'Stalled' && STALLS_BY_DEFECT[wish.defect]?.test(says.reason);
    return verdict(!isJustified && 'which nothing in the schedule justifies');
  }

  remedy(): boolean {
    const { object, wish } = this.resource;
    const tenants = this.parts.jobs.filter(({ resource }) => resource.object && resource.wanted);
    if (this.resource.says.reason === 'JobsUnknown') return (this.edit({ isForced: true }), true);
    if (this.resource.says.reason === 'StateWouldBeLost') return (this.edit({ directories: 'durable' }), true);
    if (object?.metadata.deletionTimestamp) for (const job of tenants) job.delete();
    else if (object ? wish.defect : tenants.length > 0) this.edit({ defect: undefined });
    else return false;
    return !object?.metadata.deletionTimestamp || tenants.length > 0;
  }

  #noteSettings(movesHa: boolean): void {
    this.#hasLeftHa ||= movesHa;
    this.#hasLackedDirectories ||= !this.directories.every(areDurable);
    for (const job of this.parts.jobs) job.noteDirectories();
  }

  get #mayLackHa(): boolean {
    return this.#hasLackedDirectories || this.resource.recent.some(({ ha }) => ha === false);
  }

  /** Whether its spec would leave a job that keeps state with no directories. */
  get #takesDirectories(): boolean {
    const relies = ({ resource: { object, recent } }) =>
      object && recent.some(({ directories, upgradeMode }) => !directories && upgradeMode !== 'stateless');
    return !areDurable(this.directories.at(-1)) && this.parts.jobs.some(relies);
  }

  /** It waits for a job that cannot save its state. */
  get #isHeldUp(): boolean {
    const cannotSave = (job: JobStory) =>
      ['SavepointError', 'StateWouldBeLost'].includes(job.resource.says.reason) ||
      (job.resource.says.reason === 'ValidationError' && job.hasLackedDirectories);
    return this.resource.says.reason === 'WaitingForJobs' && this.parts.jobs.some(cannotSave);
  }

  get #strandsJobs(): boolean {
    return this.#hasLeftHa && this.parts.jobs.some(({ runs }) => runs.at(-1)?.outcome === 'SUSPENDED');
  }

  get #hasCrashed(): boolean {
    const jobManagers = this.world.api.list(pods, { labelSelector: `app=${NAME},component=jobmanager` });
    return jobManagers.some(({ spec }) => spec.containers[0].image.endsWith('crashes'));
  }

  get #jobManager() {
    return this.world.api.list(pods, { labelSelector: `app=${NAME},component=jobmanager` }).find(isReady);
  }
}
