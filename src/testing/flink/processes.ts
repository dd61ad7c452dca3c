import { keyOf, type Pod } from '../../api/kubernetes.js';
import { deployments, pods } from '../../kube/kinds.js';
import { unreachable, type PodServer } from '../server/service-proxy.js';
import type { Host } from '../workloads/kubelet.js';
import { isGated } from './gate/gate.js';
import type { Job } from './job.js';
import { JobManager } from './job-manager.js';
import { commandOf, isAtLeast, readLaunch, type Command, type Launch } from './launch.js';
import { answerRest } from './rest.js';
import { SlotPool } from './slot-pool.js';
import { slotsPerTaskManager } from './task-manager-pods.js';
import type { Subject, World } from './world.js';

/** The JobManager processes of one Deployment. One leads; any other waits for it to go. */
interface Election {
  leader?: JobManager;
  candidates: Set<() => void>;
  hadJobs: boolean;
  /** Jobs whose tasks outlive their JobManager. */
  orphans: Job[];
}

const ownerOf = ({ metadata }: Pod) => metadata.ownerReferences?.[0]?.uid ?? metadata.uid!;

/** Runs Flink in the pods whose command asks for it. */
export class Processes {
  readonly leaders = new Set<JobManager>();
  readonly #elections = new Map<string, Election>();
  readonly #pools = new Map<string, SlotPool>();
  /** By pod uid. */
  readonly #listening = new Map<string, { launch: Launch; election: Election }>();

  constructor(private readonly world: World) {
    world.registry.onChange(deployments, ({ event, object }) => {
      if (event === 'DELETED') this.#forgetIfGone(object.metadata.uid!);
    });
    world.registry.onChange(pods, ({ event, object }) => {
      if (event !== 'DELETED') return;
      this.#forgetIfGone(ownerOf(object));
      // A TaskManager that is deleted before it has registered must be replaced too.
      if (world.registry.store.withUid(ownerOf(object))) this.#elections.get(ownerOf(object))?.leader?.rebalance();
    });
  }

  run(pod: Pod, host: Host): boolean {
    const command = commandOf(pod);
    if (!command) return false;
    const { jobManagerStartMs, taskManagerStartMs } = this.world.timings;
    const isTaskManager = command.role === 'taskmanager';
    if (isTaskManager) host.ready();
    const launch = this.#read(pod, command);
    host.clock.after(isTaskManager ? taskManagerStartMs : jobManagerStartMs, () => {
      if (launch instanceof Error) host.exit(1, launch.message);
      else if (isTaskManager) host.onStop(this.#poolOf(launch).join(pod.metadata.name, slotsPerTaskManager(launch)));
      else this.#startJobManager(launch, host);
    });
    if (!isTaskManager && !command.container.startupProbe && !command.container.readinessProbe) host.ready();
    return true;
  }

  readonly serve: PodServer = (pod, { port, secure }, request) => {
    const { launch, election } = this.#listening.get(pod.metadata.uid!) ?? {};
    if (!launch || port !== (launch.settings.number('rest.bind-port', 'rest.port') ?? 8081)) return undefined;
    const tlsKeys = [
      'security.ssl.rest.enabled',
      ...(isAtLeast(launch.version, '2.0') ? [] : ['security.ssl.enabled']),
    ];
    const usesTls = /^true$/i.test(launch.settings.text(...tlsKeys) ?? '');
    if (secure && !usesTls) throw unreachable('tls: first record does not look like a TLS handshake');
    if (usesTls && !secure) return { status: 301, body: '' };
    if (election?.leader) return answerRest(election.leader, request);
    return { status: 503, body: { errors: ['Service temporarily unavailable due to an ongoing leader election.'] } };
  };

  /** A pod may outlive its Deployment, and its JobManager may start only then. */
  #forgetIfGone(uid: string): void {
    const { store } = this.world.registry;
    const dependents = store.dependentsOf({ metadata: { name: '', uid } });
    if (store.withUid(uid) || dependents.some(({ type }) => type.resource === 'pods')) return;
    this.#elections.delete(uid);
    this.#pools.delete(uid);
  }

  #read(pod: Pod, command: Command): Launch | Error {
    try {
      return readLaunch(this.world.registry, pod, command);
    } catch (error) {
      return error as Error;
    }
  }

  /** Native TaskManagers belong to one Deployment; standalone ones serve whichever JobManager has their cluster's name. */
  #poolOf({ native, pod, namespace, clusterId }: Launch): SlotPool {
    const key = native ? ownerOf(pod) : `${namespace}/${clusterId}`;
    if (!this.#pools.has(key)) this.#pools.set(key, new SlotPool());
    return this.#pools.get(key)!;
  }

  #subjectOf({ pod, namespace, clusterId, image, settings }: Launch): Subject {
    const deployment = this.world.registry.store.withUid(ownerOf(pod))?.object;
    return {
      resource: keyOf({ namespace, name: deployment?.metadata.ownerReferences?.[0]?.name ?? clusterId }),
      clusterId,
      image,
      jar: settings.list('pipeline.jars')[0] ?? settings.list('pipeline.classpaths')[0],
      args: settings.list('$internal.application.program-args'),
    };
  }

  #startJobManager(launch: Launch, host: Host): void {
    const subject = this.#subjectOf(launch);
    const { jobManager: trouble, gate } = this.world.misbehaviourOf(subject);
    const noProgram = (cause: string) => host.exit(1, `Could not create application program.\nCaused by: ${cause}`);
    if (trouble === 'no-jar') return noProgram(`java.io.IOException: JAR file does not exist '${subject.jar}'`);
    if (gate === 'missing' && isGated(launch))
      return noProgram(`java.lang.ClassNotFoundException: ${launch.settings.text('$internal.application.main')}`);
    if (trouble === 'crash') return host.exit(1, 'Could not start cluster entrypoint.');
    if (trouble === 'hang') return void host.clock.after(1000, () => this.#startJobManager(launch, host));

    const { pod } = launch;
    const election: Election = this.#elections.get(ownerOf(pod)) ?? {
      candidates: new Set(),
      hadJobs: false,
      orphans: [],
    };
    this.#elections.set(ownerOf(pod), election);
    const pool = this.#poolOf(launch);
    const stand = () => {
      if (election.leader) return;
      // The TaskManagers drop what they ran when they register with the new leader.
      for (const orphan of election.orphans.splice(0)) orphan.stopTasks();
      const leader = new JobManager(this.world, launch, host, pool, subject, election.hadJobs);
      election.leader = leader;
      this.leaders.add(leader);
      host.onStop(() => this.#resign(election, leader));
      leader.start();
    };
    const standSoon = () => host.clock.after(0, stand);
    election.candidates.add(standSoon);
    this.#listening.set(pod.metadata.uid!, { launch, election });
    host.onStop(() => {
      election.candidates.delete(standSoon);
      this.#listening.delete(pod.metadata.uid!);
    });
    stand();
    host.ready();
  }

  #resign(election: Election, leader: JobManager): void {
    this.leaders.delete(leader);
    election.leader = undefined;
    election.hadJobs ||= leader.jobs.size > 0;
    for (const job of leader.jobs.values()) {
      job.suspend();
      if (!job.isProcessing) continue;
      election.orphans.push(job);
      const heartbeatMs = leader.launch.settings.milliseconds('heartbeat.timeout') ?? 50_000;
      this.world.registry.clock.after(heartbeatMs, () => job.stopTasks());
    }
    for (const standSoon of election.candidates) standSoon();
  }
}
