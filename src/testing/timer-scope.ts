import { wallTime, type Clock } from '../kube/clock.js';

/** A clock whose timers can all be cancelled at once, so that whatever stops leaves none behind. */
export class TimerScope implements Clock {
  readonly #clock: Clock;
  readonly #cancels = new Set<() => void>();
  #closed = false;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  now(): number {
    return this.#clock.now();
  }

  wall(): number {
    return wallTime(this.#clock);
  }

  after(ms: number, action: () => void): () => void {
    if (this.#closed) return () => undefined;
    const cancel = this.#clock.after(ms, () => {
      this.#cancels.delete(cancel);
      action();
    });
    this.#cancels.add(cancel);
    return () => {
      this.#cancels.delete(cancel);
      cancel();
    };
  }

  /** Cancels the timers that are set. */
  clear(): void {
    for (const cancel of this.#cancels) cancel();
    this.#cancels.clear();
  }

  /** Also ignores those that are set later. */
  close(): void {
    this.#closed = true;
    this.clear();
  }
}

/** The present as Kubernetes writes it: in whole seconds. */
export const timestamp = (clock: Clock, laterMs = 0): string =>
  new Date(wallTime(clock) + laterMs).toISOString().replace(/\.\d+/, '');
