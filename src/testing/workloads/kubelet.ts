import type { Pod } from '../../api/kubernetes.js';
import type { Clock } from '../../kube/clock.js';
import { events, pods } from '../../kube/kinds.js';
import type { Registry } from '../server/registry.js';
import { Refusal } from '../server/status.js';
import { TimerScope, timestamp } from '../timer-scope.js';
import { dated } from './conditions.js';
import { findObstacle } from './obstacles.js';
import { podStatus, type PodFacts, type Stage } from './pod-status.js';

export interface KubeletTimings {
  /** From a pod's creation until its containers run; also how long a pod that does not restart runs. */
  podStartMs: number;
  /** From a running pod's deletion until it is gone. */
  podStopMs: number;
  /** The first back-off after a failure. It doubles each time. */
  retryMs: number;
}

/** What a program can do from inside its container. */
export interface Host {
  /** Its timers end with the container. */
  clock: Clock;
  /** The pod is being deleted, though the container still runs. */
  isTerminating(): boolean;
  ready(): void;
  exit(code: number, log?: string): void;
  /** Calls back when the container has stopped, for whatever reason. */
  onStop(action: () => void): void;
}

/** Runs a pod's software and returns true, or returns false if the pod is not its own. */
export type Program = (pod: Pod, host: Host) => boolean;

interface Sandbox extends PodFacts {
  pod: Pod;
  timers: TimerScope;
  attempts: number;
  terminating: boolean;
  /** What the container that last ended had written. */
  lastLog?: string;
  stopContainer?: () => void;
}

const NODE = 'mock-node';
const LONGEST_BACK_OFF_MS = 30_000;

/** A scheduler and one node of unlimited size. */
export class Kubelet {
  /** Images that give `ErrImagePull`. Every other image can be pulled. */
  readonly unpullable = new Set<string>();
  /** Pods for which this is true stay `Unschedulable`. */
  unschedulable: (pod: Pod) => boolean = () => false;
  /** A pod that no program claims is ready at once, or exits with 0 if it does not restart. */
  program: Program = () => false;

  readonly #sandboxes = new Map<string, Sandbox>();
  readonly #holds = new Set<(pod: Pod) => boolean>();
  readonly #lingering = new Set<Sandbox>();
  #podsSeen = 0;

  constructor(
    private readonly registry: Registry,
    private readonly timings: KubeletTimings,
  ) {
    registry.onChange(pods, ({ event, object: pod }) => {
      if (event === 'ADDED') return this.#admit(pod);
      const sandbox = this.#sandboxes.get(pod.metadata.uid!);
      if (!sandbox) return;
      sandbox.pod = pod;
      if (event === 'DELETED' || pod.metadata.deletionTimestamp) this.#terminate(sandbox);
    });
  }

  /** Matching pods keep running after their deletion, past any grace period, until the returned function is called. */
  linger(which: (pod: Pod) => boolean = () => true): () => void {
    const hold = (pod: Pod) => which(pod);
    this.#holds.add(hold);
    return () => {
      this.#holds.delete(hold);
      for (const sandbox of [...this.#lingering]) this.#remove(sandbox);
    };
  }

  /** Kills a pod's containers. They restart as its `restartPolicy` says. */
  crash(pod: Pod, exitCode = 137): void {
    const sandbox = this.#sandboxes.get(pod.metadata.uid!);
    if (sandbox) this.#exit(sandbox, exitCode);
  }

  /** A container that still runs has written nothing. */
  logOf({ metadata }: Pod, previous: boolean): string | undefined {
    const sandbox = this.#sandboxes.get(metadata.uid!);
    return sandbox?.stopContainer && !previous ? '' : sandbox?.lastLog;
  }

  #admit(pod: Pod): void {
    const number = ++this.#podsSeen;
    const sandbox: Sandbox = {
      pod,
      stage: { is: 'creating' },
      podIP: `10.${(number >> 16) & 255}.${(number >> 8) & 255}.${number & 255}`,
      restartCount: 0,
      timers: new TimerScope(this.registry.clock),
      attempts: 0,
      terminating: false,
    };
    this.#sandboxes.set(pod.metadata.uid!, sandbox);
    sandbox.timers.after(0, () => this.#schedule(sandbox));
  }

  #schedule(sandbox: Sandbox): void {
    const { pod } = sandbox;
    const { clock } = this.registry;
    const isGated = !!pod.spec?.schedulingGates?.length;
    if (isGated || this.unschedulable(pod)) {
      const message = '0/1 nodes are available: 1 Insufficient cpu.';
      const refused = {
        type: 'PodScheduled',
        status: 'False',
        reason: isGated ? 'SchedulingGated' : 'Unschedulable',
        message,
      };
      this.registry.setStatus(pods, pod, {
        ...pod.status,
        conditions: dated(clock, [refused], pod.status?.conditions),
      });
      return this.#retry(sandbox, () => this.#schedule(sandbox));
    }
    const spec = { ...pod.spec!, nodeName: pod.spec!.nodeName ?? NODE };
    this.registry.update(pods, { ...pod, spec, status: podStatus(clock, pod, sandbox) });
    sandbox.attempts = 0;
    sandbox.timers.after(this.timings.podStartMs, () => this.#start(sandbox));
  }

  #start(sandbox: Sandbox): void {
    const { pod, stage } = sandbox;
    let obstacle = findObstacle(this.registry, pod, this.unpullable);
    if (!obstacle) return this.#run(sandbox);
    const before = stage.is === 'creating' ? stage.obstacle : undefined;
    if (obstacle.reason === 'FailedMount' && obstacle.message !== before?.message) this.#warn(pod, obstacle);
    if (obstacle.reason === 'ErrImagePull' && before?.reason.includes('ImagePull')) {
      obstacle = { ...obstacle, reason: 'ImagePullBackOff', message: `Back-off pulling image: ${obstacle.message}` };
    }
    this.#enter(sandbox, { is: 'creating', obstacle });
    this.#retry(sandbox, () => this.#start(sandbox));
  }

  #run(sandbox: Sandbox): void {
    const clock = new TimerScope(this.registry.clock);
    const stopActions: (() => void)[] = [];
    const stop = () => {
      sandbox.stopContainer = undefined;
      clock.close();
      for (const action of stopActions) action();
    };
    sandbox.stopContainer = stop;
    if (sandbox.lastExit) sandbox.restartCount++;
    const running = { is: 'running', startedAt: timestamp(clock), ready: false } as const;
    const host: Host = {
      clock,
      isTerminating: () => sandbox.terminating,
      ready: () => sandbox.stopContainer === stop && this.#enter(sandbox, { ...running, ready: true }),
      exit: (code, log) => sandbox.stopContainer === stop && this.#exit(sandbox, code, log),
      onStop: (action) => stopActions.push(action),
    };
    this.#enter(sandbox, running);
    if (this.program(sandbox.pod, host)) return;
    if (sandbox.pod.spec?.restartPolicy === 'Always') host.ready();
    else clock.after(this.timings.podStartMs, () => host.exit(0));
  }

  #exit(sandbox: Sandbox, exitCode: number, log = ''): void {
    if (!sandbox.stopContainer) return;
    if (sandbox.stage.is === 'running' && sandbox.stage.ready) sandbox.attempts = 0;
    sandbox.stopContainer();
    const reason = exitCode === 0 ? 'Completed' : 'Error';
    sandbox.lastLog = log;
    const fallsBack = sandbox.pod.spec?.containers[0]?.terminationMessagePolicy === 'FallbackToLogsOnError';
    const message = fallsBack && exitCode ? log.slice(-2048) : undefined;
    const exit = { exitCode, reason, message, finishedAt: timestamp(this.registry.clock) };
    const policy = sandbox.pod.spec?.restartPolicy;
    if (sandbox.terminating || policy === 'Never' || (policy === 'OnFailure' && exitCode === 0)) {
      return this.#enter(sandbox, { is: 'ended', exit });
    }
    sandbox.lastExit = exit;
    if (sandbox.attempts === 0) {
      // The first restart comes at once. Only a container that fails again is held back.
      sandbox.attempts++;
      this.#enter(sandbox, { is: 'backing-off', exit });
      sandbox.timers.after(this.timings.podStartMs, () => this.#start(sandbox));
    } else {
      this.#enter(sandbox, { is: 'backing-off' });
      this.#retry(sandbox, () => this.#start(sandbox));
    }
  }

  #terminate(sandbox: Sandbox): void {
    if (sandbox.terminating) return;
    sandbox.terminating = true;
    sandbox.timers.clear();
    sandbox.timers.after(sandbox.stopContainer ? this.timings.podStopMs : 0, () => this.#remove(sandbox));
  }

  #remove(sandbox: Sandbox): void {
    const { pod } = sandbox;
    if ([...this.#holds].some((holds) => holds(pod))) return void this.#lingering.add(sandbox);
    this.#lingering.delete(sandbox);
    this.#sandboxes.delete(pod.metadata.uid!);
    sandbox.stopContainer?.();
    if (this.registry.store.withUid(pod.metadata.uid))
      this.registry.delete(pods, pod.metadata, { gracePeriodSeconds: 0 });
  }

  #retry(sandbox: Sandbox, action: () => void): void {
    sandbox.timers.after(Math.min(this.timings.retryMs * 2 ** sandbox.attempts++, LONGEST_BACK_OFF_MS), action);
  }

  #enter(sandbox: Sandbox, stage: Stage): void {
    sandbox.stage = stage;
    this.registry.setStatus(pods, sandbox.pod, podStatus(this.registry.clock, sandbox.pod, sandbox));
  }

  #warn({ metadata: { namespace, name, uid } }: Pod, { reason, message }: { reason: string; message: string }): void {
    const now = timestamp(this.registry.clock);
    try {
      this.registry.create(events, {
        metadata: { namespace, name: `${name}.${this.registry.random.hex(16)}` },
        involvedObject: { apiVersion: 'v1', kind: 'Pod', namespace, name, uid },
        source: { component: 'kubelet' },
        type: 'Warning',
        reason,
        message,
        count: 1,
        firstTimestamp: now,
        lastTimestamp: now,
      });
    } catch (error) {
      // A terminating namespace takes no Events.
      if (!(error instanceof Refusal)) throw error;
    }
  }
}
