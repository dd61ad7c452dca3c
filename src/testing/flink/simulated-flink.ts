import { pods } from '../../kube/kinds.js';
import type { MockApiServer } from '../server/api-server.js';
import type { Kubelet } from '../workloads/kubelet.js';
import type { Job } from './job.js';
import type { JobManager } from './job-manager.js';
import type { Journal, Run, Violation } from './journal.js';
import { Processes } from './processes.js';
import type { StateStore } from './state-store.js';
import type { FlinkTimings, Misbehaviour, Subject } from './world.js';

/** A job as its JobManager sees it now. */
export interface JobView {
  id: string;
  state: Job['state'];
  processing: boolean;
  restarts: number;
  run: Run;
}

/** Picks jobs and JobManagers: by a function, or by the fields that must be equal. */
export type Aim = ((subject: Subject) => boolean) | Partial<Omit<Subject, 'args'>>;

const qualified = (resource: string) => (resource.includes('/') ? resource : `default/${resource}`);

/**
 * Flink as far as an operator can tell. It knows only what real Flink would: its pod, its configuration file and
 * the calls it gets. A `resource` is `namespace/name`, or a name in `default`.
 */
export class SimulatedFlink {
  readonly #processes: Processes;
  readonly #misbehaviours = new Set<{ misbehaviour: Misbehaviour; applies: (subject: Subject) => boolean }>();

  constructor(
    private readonly api: MockApiServer,
    private readonly kubelet: Kubelet,
    timings: FlinkTimings,
    readonly storage: StateStore,
    readonly journal: Journal,
  ) {
    const misbehaviourOf = (subject: Subject) => {
      const all: Misbehaviour = {};
      for (const { misbehaviour, applies } of this.#misbehaviours)
        if (applies(subject)) Object.assign(all, misbehaviour);
      return all;
    };
    this.#processes = new Processes({ registry: api.registry, timings, storage, journal, misbehaviourOf });
    kubelet.program = (pod, host) => this.#processes.run(pod, host);
    api.podServer = this.#processes.serve;
  }

  /** Every run so far, oldest first; of all resources if none is named. */
  runs(resource?: string): Run[] {
    return this.journal.runs(resource && qualified(resource));
  }

  /** The run that is processing at this moment; the newer, if there are two. */
  processing(resource: string): Run | undefined {
    return this.runs(resource).findLast(({ intervals }) => intervals.length > 0 && intervals.at(-1)?.to === undefined);
  }

  violations(): Violation[] {
    return this.journal.violations();
  }

  /** The jobs that live JobManagers list for the resource, ended ones included. */
  jobs(resource: string): JobView[] {
    return this.#jobsOf(resource).map(({ id, state, isProcessing, restarts, run }) => {
      return { id, state, processing: isProcessing, restarts, run };
    });
  }

  /** Lasts until the returned function is called. A snapshot that already hangs waits out its timeout. */
  misbehave(misbehaviour: Misbehaviour, aim: Aim = {}): () => void {
    const wanted = Object.entries(aim).map(([key, value]: [string, string]) => {
      return [key as keyof Subject, key === 'resource' ? qualified(value) : value] as const;
    });
    const matches = (subject: Subject) => wanted.every(([key, value]) => subject[key] === value);
    const entry = { misbehaviour, applies: typeof aim === 'function' ? aim : matches };
    const reconsider = () => {
      for (const { jobs } of this.#processes.leaders) {
        for (const job of jobs.values()) if (entry.applies(job.run)) job.reconsider();
      }
    };
    this.#misbehaviours.add(entry);
    reconsider();
    return () => {
      this.#misbehaviours.delete(entry);
      reconsider();
    };
  }

  /** Kills the leading JobManager's container, which the kubelet restarts. Each control returns whether it found a target. */
  crashJobManager(resource: string): boolean {
    const [leader] = this.#leadersOf(resource);
    if (leader) this.kubelet.crash(leader.launch.pod);
    return leader !== undefined;
  }

  crashTaskManager(resource: string): boolean {
    const [leader] = this.#leadersOf(resource);
    const [taskManager] = leader?.pool.taskManagers ?? [];
    const pod = taskManager && this.api.get(pods, { namespace: leader?.launch.namespace, name: taskManager.podName });
    if (pod) this.kubelet.crash(pod);
    return pod !== undefined;
  }

  /** Fails the job for good, whatever its restart strategy. */
  failJob(resource: string, stackTrace = 'java.lang.RuntimeException: simulated failure'): boolean {
    return this.#control(resource, (job) => job.end('FAILED', stackTrace));
  }

  /** Fails one task, and leaves the rest to the job's restart strategy. */
  failTask(resource: string, stackTrace = 'java.lang.RuntimeException: simulated task failure'): boolean {
    return this.#control(resource, (job) => job.failOver(stackTrace));
  }

  finishJob(resource: string): boolean {
    return this.#control(resource, (job) => job.end('FINISHED'));
  }

  /** As someone would from Flink's own interface. */
  cancelJob(resource: string): boolean {
    return this.#control(resource, (job) => job.cancel());
  }

  /** Takes a checkpoint at once. False if none completed. */
  checkpoint(resource: string): boolean {
    let completed = false;
    this.#control(resource, (job) => job.takeSnapshot({}, 0, ({ failure }) => (completed ||= !failure)));
    return completed;
  }

  #control(resource: string, action: (job: Job) => void): boolean {
    const active = this.#jobsOf(resource).filter((job) => !job.hasEnded);
    active.forEach(action);
    return active.length > 0;
  }

  #leadersOf(resource: string): JobManager[] {
    const key = qualified(resource);
    return [...this.#processes.leaders].filter(
      ({ subject, jobs }) => subject.resource === key || [...jobs.values()].some(({ run }) => run.resource === key),
    );
  }

  #jobsOf(resource: string): Job[] {
    const key = qualified(resource);
    return this.#leadersOf(key).flatMap(({ jobs }) => [...jobs.values()].filter(({ run }) => run.resource === key));
  }
}
