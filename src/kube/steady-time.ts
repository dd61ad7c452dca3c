/** A smaller difference between two clocks is jitter, or the rounding of a timestamp to seconds. */
const SLACK_MS = 2000;
/** The deadlines that were running at a step get this long to end at the true rate. */
const LONGEST_HOLD_MS = 3_600_000;
const CATCH_UP_RATE = 0.1;
const STEPS_KEPT = 100;

interface Step {
  /** Negative if the wall clock went back. */
  byMs: number;
  /** It came between two readings. These are the wall clock's times for them, as it counts since. */
  earliest: number;
  latest: number;
  /** How far the steady time then was behind. */
  lagMs: number;
}

function lagAt(step: Step | undefined, wall: number): number {
  if (!step) return 0;
  const { byMs, latest, lagMs } = step;
  const catchingUpMs = Math.max(0, wall - latest - Math.min(Math.abs(byMs), LONGEST_HOLD_MS));
  return Math.sign(lagMs) * Math.max(0, Math.abs(lagMs) - Math.floor(catchingUpMs * CATCH_UP_RATE));
}

/**
 * The wall clock without its steps. Deadlines are stored in status, so they need the epoch, and cannot be on a monotonic
 * clock alone. This time passes over a step and later makes it up slowly, as NTP does with a small error.
 */
export class SteadyTime {
  readonly #steps: Step[] = [];
  #last: { wall: number; monotonic: number } | undefined;

  constructor(
    readonly wall: () => number,
    private readonly monotonic: () => number,
  ) {}

  readonly now = (): number => {
    const wall = this.#read();
    return wall - lagAt(this.#steps.at(-1), wall);
  };

  /** What `now` was when a wall clock showed this time. That clock, another machine's, may or may not have stepped too. */
  readonly fromWall = (time: number): number => {
    let wall = this.#read();
    for (const step of this.#steps.toReversed()) {
      const unstepped = wall - step.byMs;
      const fitsSince = time >= step.earliest - SLACK_MS && time <= wall + SLACK_MS;
      // Nothing that has happened lies in the future, so a time that would is on the other side of the step.
      if (fitsSince || (step.byMs > 0 && time > unstepped + SLACK_MS)) return time - lagAt(step, time);
      wall = unstepped;
    }
    return time;
  };

  #read(): number {
    const [wall, monotonic] = [this.wall(), this.monotonic()];
    const last = (this.#last ??= { wall, monotonic });
    const byMs = Math.round(wall - last.wall - (monotonic - last.monotonic));
    if (Math.abs(byMs) > SLACK_MS) {
      const lagMs = lagAt(this.#steps.at(-1), wall - byMs) + byMs;
      this.#steps.push({ byMs, earliest: last.wall + byMs, latest: wall, lagMs });
      if (this.#steps.length > STEPS_KEPT) this.#steps.shift();
    }
    last.wall = wall;
    last.monotonic = monotonic;
    return wall;
  }
}
