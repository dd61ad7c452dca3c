import { flinkSessionJobs } from '../../src/flink/kinds.js';
import { configMaps, deployments, pods, secrets, services } from '../../src/kube/kinds.js';
import type { Dice, Move } from './dice.js';
import type { JobStory } from './job-story.js';
import type { World } from './world.js';

/** One Flink cluster as Kubernetes sees it: what can befall it, and what that excuses of the jobs on it. */
export class FlinkCluster {
  readonly jobs: JobStory[] = [];
  /** The Deployment under which the HA metadata was deleted. */
  #robbed: string | undefined;
  /** Jobs that were asked to stop with a savepoint, which HA metadata does not record. */
  readonly #stopping = new WeakSet<object>();

  constructor(
    private readonly world: World,
    readonly name: string,
    /** Whether its user has said anything that lets it go without HA. */
    mayLackHa: () => boolean,
  ) {
    world.api.onChange(deployments, ({ object, before }) => {
      if (object.metadata.name !== name || object.spec.paused || (before && !before.spec.paused)) return;
      const owners = this.#all(deployments).filter(({ metadata }) => !metadata.deletionTimestamp);
      const old = this.#all(pods).find(
        ({ metadata }) => !owners.some((owner) => owner.metadata.uid === metadata.ownerReferences?.[0].uid),
      );
      if (old) world.fail('two copies', `Deployment ${name} starts beside the old pod ${old.metadata.name}`);
    });
    world.api.onChange(deployments, ({ object, before }) => {
      if (object.metadata.name !== name || !before || !this.isLeaving()) return;
      // A session cluster cannot wait for a job whose resource has been forced away.
      const orphans = this.jobs.filter(({ resource }) => resource.kind === flinkSessionJobs && resource.isAway);
      this.#noteLoss(0, orphans);
    });
    world.journal.onStart.push(({ clusterId, restartedByFlink }) => {
      const isOwnStart = clusterId === name && !restartedByFlink && !this.isLeaving();
      if (isOwnStart && !this.#asksForHa && !mayLackHa()) world.fail('no HA', `${name} runs a job without HA`);
    });
    world.api.onChange(pods, ({ event, object: { metadata } }) => {
      if (event !== 'DELETED' || metadata.labels?.app !== name || metadata.labels.component !== 'jobmanager') return;
      // A job may end by itself while its JobManager is on the way out, and take its HA metadata along.
      for (const job of this.jobs) {
        const run = job.runs.at(-1);
        const state = job.resource.object?.status?.jobStatus?.state;
        if (run && job.ended.has(run) && !['CANCELED', 'FAILED'].includes(state)) job.befell('traceless');
      }
    });
    world.onLateRequest.push(({ plural, name: target, method, body }) => {
      // Nobody can take back the removal of a JobManager that was decided on good grounds, and is on its way.
      const removes = method === 'DELETE' || JSON.stringify(body ?? '').includes('/spec/replicas');
      const isCurrent = JSON.stringify(body ?? '').includes(this.#jobManager?.metadata.uid);
      if (plural === 'deployments' && target === name && removes && isCurrent) this.#noteLoss(1);
    });
    world.onRequest.push(({ proxyPath }) => {
      for (const run of this.jobs.map(({ runs }) => runs.at(-1)))
        if (run && proxyPath?.endsWith(`${run.jobId}/stop`)) this.#stopping.add(run);
    });
  }

  hasHa(): boolean {
    const isRobbed = this.#robbed !== undefined && this.#robbed === this.#jobManager?.metadata.uid;
    return !isRobbed && this.#asksForHa;
  }

  /** The resource goes past its finalizer, and the garbage collector takes the cluster with it. */
  loseOwner(): void {
    if (this.exists) this.#loseJobManagerPod(1);
  }

  get exists(): boolean {
    return !!this.#jobManager;
  }

  isLeaving(): boolean {
    const { metadata, spec } = this.#jobManager ?? {};
    return !metadata || !!metadata.deletionTimestamp || spec.replicas === 0;
  }

  leftovers(): string[] {
    return [deployments, pods, services, configMaps, secrets].flatMap((kind) =>
      this.world.api
        .list(kind)
        .filter(({ metadata: { name } }) => name.includes(this.name))
        .map(({ metadata }) => `${kind.kind} ${metadata.name}`),
    );
  }

  get faults(): Move[] {
    const { world, name } = this;
    const { api, flink, cluster } = world;
    const podOf = (component: string) =>
      this.#all(pods).find(({ metadata }) => metadata.labels.component === component && !metadata.deletionTimestamp);

    const loseJobManager = (dice: Dice) => {
      const pod = podOf('jobmanager');
      if (!pod) return;
      const how = dice.pick(['crashes', 'crashes', 'is evicted', 'loses its Deployment']);
      world.note(`the JobManager of ${name} ${how}`);
      if (how === 'crashes') this.#noteLoss(0);
      else this.#loseJobManagerPod(how === 'is evicted' ? 0 : 1);
      if (how === 'crashes') cluster.kubelet.crash(pod);
      else if (how === 'is evicted') api.delete(pods, pod.metadata);
      else api.delete(deployments, { name }, { propagationPolicy: dice.pick(['Foreground', 'Background'] as const) });
    };

    const loseTaskManagers = (dice: Dice) => {
      const deployment = dice.chance(0.5) && api.get(deployments, { name: `${name}-taskmanager` });
      if (deployment) api.delete(deployments, deployment.metadata);
      else if (!flink.crashTaskManager(name)) return;
      world.note(deployment ? `the TaskManager Deployment of ${name} is deleted` : `a TaskManager of ${name} crashes`);
      for (const job of this.jobs) job.befell('disturbed', deployment ? 1 : 0);
    };

    const loseHaData = () => {
      const maps = this.#all(configMaps).filter(({ metadata }) => metadata.name.endsWith('-config-map'));
      if (maps.length === 0) return;
      world.note(`the HA metadata of ${name} is deleted`);
      this.#robbed = this.#jobManager?.metadata.uid;
      for (const { metadata } of maps) api.delete(configMaps, metadata);
      for (const job of this.jobs) job.befell('traceless', 1);
    };

    const linger = (dice: Dice) => {
      const [component, ms] = [dice.pick(['jobmanager', 'taskmanager', undefined]), dice.span(2000, 14_000)];
      world.note(`for ${ms} ms, deleted ${component ?? 'Flink'} pods of ${name} linger`);
      const which = ({ metadata: { labels } }) =>
        labels?.app === name && (component ?? labels.component) === labels.component;
      world.lasting(ms, cluster.kubelet.linger(which));
    };

    return [
      [4, loseJobManager],
      [1, loseTaskManagers],
      [0.7, loseHaData],
      [3, linger],
    ];
  }

  get #jobManager() {
    return this.world.api.get(deployments, { name: this.name });
  }

  get #asksForHa(): boolean {
    const { data = {} } = this.world.api.get(configMaps, { name: `flink-config-${this.name}` }) ?? {};
    return Object.values(data).some((text) => /high-availability\.type\W+kubernetes/i.test(text));
  }

  #loseJobManagerPod(causes: number): void {
    const doomed = this.#all(pods).filter(({ metadata }) => metadata.labels.component === 'jobmanager');
    this.#noteLoss(causes);
    // A pod that is told to go runs on for a while, and may learn more in that time.
    this.world.api.onChange(pods, ({ event, object }) => {
      if (event === 'DELETED' && doomed.some(({ metadata }) => metadata.uid === object.metadata.uid)) this.#noteLoss(0);
    });
  }

  #all(kind) {
    return this.world.api.list(kind, { labelSelector: `app=${this.name}` });
  }

  #noteLoss(causes: number, jobs = this.jobs): void {
    for (const job of jobs) {
      const run = job.runs.at(-1);
      if (run?.clusterId === this.name && !this.hasHa()) job.lostJobManager(run);
      // Flink removes the HA metadata of a job that has ended, and has none of a job that it has yet to begin.
      const isFiled = run && this.#all(configMaps).some(({ metadata }) => metadata.name.includes(run.jobId));
      const isInHa =
        this.hasHa() && isFiled && (run.outcome ?? 'SUSPENDED') === 'SUSPENDED' && !this.#stopping.has(run);
      const isElsewhere = run && run.clusterId !== this.name && !run.outcome;
      const isOnWarmCluster = run?.clusterId === this.name && this.name !== job.name;
      const needsSubmitting = !isInHa && (job.resource.kind === flinkSessionJobs || isOnWarmCluster);
      job.befell(isInHa || isElsewhere ? 'disturbed' : 'traceless', needsSubmitting ? 1 : causes);
    }
  }
}
