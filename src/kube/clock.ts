import { SteadyTime } from './steady-time.js';

/** Time, passed in so that a simulation can run hours in milliseconds. */
export interface Clock {
  /** Milliseconds since the epoch. Every deadline is measured on it, so it does not step when the wall clock does. */
  now(): number;
  /** The wall clock, if that can step. */
  wall?(): number;
  /** What `now` was at a time of the wall clock, if that can step. */
  fromWall?(time: number): number;
  /** Runs `action` once after the delay. Returns the function that cancels it. */
  after(ms: number, action: () => void): () => void;
}

/** For a timestamp that others compare with their own clocks. */
export const wallTime = (clock: Clock): number => clock.wall?.() ?? clock.now();

/** For a timestamp of Kubernetes or Flink, before it is compared with `now` or with a time that was taken from it. */
export const fromWallTime = (clock: Clock, time: number): number => clock.fromWall?.(time) ?? time;

/** Node runs a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const { now, wall, fromWall } = new SteadyTime(
  () => Date.now(),
  () => performance.now(),
);

export const systemClock: Clock = {
  now,
  wall,
  fromWall,
  after(ms, action) {
    const timer = setTimeout(action, Math.min(ms, LONGEST_TIMER_MS));
    return () => clearTimeout(timer);
  },
};

/**
 * Resolves after the delay, or as soon as `wakeOn` calls back. Rejects with the signal's reason when it aborts.
 * `wakeOn` returns the function that unsubscribes.
 */
export function sleep(
  clock: Clock,
  ms: number,
  signal?: AbortSignal,
  wakeOn?: (wake: () => void) => () => void,
): Promise<void> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const end = () => {
      cancel();
      unsubscribe?.();
      signal?.removeEventListener('abort', end);
      if (signal?.aborted) reject(signal.reason as Error);
      else resolve();
    };
    const cancel = clock.after(ms, end);
    const unsubscribe = wakeOn?.(end);
    signal?.addEventListener('abort', end);
  });
}

/** Something did not answer in time. Whether it took effect is unknown. */
export class DeadlineError extends Error {
  override readonly name = 'DeadlineError';
}

/** Runs `work` with a signal that aborts at the deadline, with `signal`, or if the work fails. `extend` restarts the wait. */
export async function withDeadline<T>(
  { clock, ms, what, signal: parent }: { clock: Clock; ms: number; what: string; signal?: AbortSignal },
  work: (signal: AbortSignal, extend: () => void) => Promise<T>,
): Promise<T> {
  parent?.throwIfAborted();
  const controller = new AbortController();
  const forward = () => controller.abort(parent?.reason);
  const arm = () => clock.after(ms, () => controller.abort(new DeadlineError(`${what}: no answer within ${ms} ms`)));
  let cancel = arm();
  parent?.addEventListener('abort', forward);
  try {
    return await work(controller.signal, () => {
      cancel();
      cancel = arm();
    });
  } catch (error) {
    const cause: unknown = controller.signal.aborted ? controller.signal.reason : error;
    controller.abort(cause);
    throw cause;
  } finally {
    cancel();
    parent?.removeEventListener('abort', forward);
  }
}
