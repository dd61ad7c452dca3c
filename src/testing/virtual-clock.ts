import { setImmediate as drainPromises } from 'node:timers/promises';
import type { Clock } from '../kube/clock.js';
import { SteadyTime } from '../kube/steady-time.js';

interface Timer {
  at: number;
  /** Timers that are due together run in the order they were set. */
  order: number;
  action: (() => void) | undefined;
}

const isEarlier = (a: Timer, b: Timer) => a.at < b.at || (a.at === b.at && a.order < b.order);

/** Timers that keep setting timers of no length would otherwise hang a test without a word. */
const MOST_TIMERS_PER_INSTANT = 1_000_000;

/** A clock that moves only when told to. Every promise that can settle does so before the next timer runs. */
export class VirtualClock implements Clock {
  #now: number;
  #steppedMs = 0;
  readonly #time = new SteadyTime(
    () => this.#now + this.#steppedMs,
    () => this.#now,
  );
  #timersSet = 0;
  /** A binary heap, earliest first. */
  readonly #timers: Timer[] = [];

  constructor(start = Date.UTC(2030, 0, 1)) {
    this.#now = start;
  }

  now(): number {
    return this.#time.now();
  }

  wall(): number {
    return this.#time.wall();
  }

  fromWall(time: number): number {
    return this.#time.fromWall(time);
  }

  /** Sets the wall clock forward, or back if `ms` is negative. No time passes, and no timer runs. */
  step(ms: number): void {
    this.now();
    this.#steppedMs += ms;
    this.now();
  }

  after(ms: number, action: () => void): () => void {
    const timer: Timer = { at: this.#now + (ms > 0 ? Math.ceil(ms) : 0), order: this.#timersSet++, action };
    const heap = this.#timers;
    let index = heap.length;
    for (; index > 0 && isEarlier(timer, heap[(index - 1) >> 1]!); index = (index - 1) >> 1) {
      heap[index] = heap[(index - 1) >> 1]!;
    }
    heap[index] = timer;
    return () => (timer.action = undefined);
  }

  /** How many timers have neither run nor been cancelled. */
  get pending(): number {
    return this.#timers.filter((timer) => timer.action).length;
  }

  async advance(ms: number): Promise<void> {
    await this.#runUntil(() => false, ms);
  }

  /** Advances until the predicate gives a truthy value, and returns that. Rejects if it has not after `maxMs`. */
  async until<T>(predicate: () => T, maxMs = 600_000): Promise<NonNullable<T>> {
    const result = await this.#runUntil(predicate, maxMs);
    if (!result) throw new Error(`still not true after ${maxMs} ms of virtual time: ${String(predicate)}`);
    return result;
  }

  /** Advances until the promise settles, and gives its outcome. */
  async settle<T>(promise: Promise<T>, maxMs = 600_000): Promise<T> {
    let settled = false;
    const done = () => (settled = true);
    promise.then(done, done);
    if (!(await this.#runUntil(() => settled, maxMs))) {
      throw new Error(`the promise is still pending after ${maxMs} ms of virtual time`);
    }
    return promise;
  }

  async #runUntil<T>(predicate: () => T, ms: number): Promise<T> {
    const end = this.#now + ms;
    for (let atThisInstant = 0; atThisInstant < MOST_TIMERS_PER_INSTANT; atThisInstant++) {
      await drainPromises();
      const result = predicate();
      if (result) return result;
      const timer = this.#takeDue(end);
      if (!timer) {
        this.#now = Math.max(this.#now, end);
        return predicate();
      }
      if (timer.at > this.#now) atThisInstant = 0;
      this.#now = timer.at;
      timer.action?.();
    }
    throw new Error(`time stands still: ${MOST_TIMERS_PER_INSTANT} timers ran at one instant`);
  }

  #takeDue(end: number): Timer | undefined {
    const heap = this.#timers;
    while (heap[0] && heap[0].at <= end) {
      const first = heap[0];
      const last = heap.pop()!;
      if (last !== first) {
        let index = 0;
        for (let child = 1; child < heap.length; index = child, child = 2 * child + 1) {
          if (child + 1 < heap.length && isEarlier(heap[child + 1]!, heap[child]!)) child++;
          if (isEarlier(last, heap[child]!)) break;
          heap[index] = heap[child]!;
        }
        heap[index] = last;
      }
      if (first.action) return first;
    }
    return undefined;
  }
}
