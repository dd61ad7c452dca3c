import { OPTION_PREFIX, type Options } from '../../../api/options.js';

interface Limit {
  most: number;
  /** The option that someone set it with. A limit without one may shorten a list, but never deletes files. */
  setBy?: string;
}

export interface Limits {
  count?: Limit;
  ageMs?: Limit;
}

const BUILT_IN: Limits = { count: { most: 10 }, ageMs: { most: 24 * 3600_000 } };

/** Once either limit is set, the other has no default: whoever asks to keep 50 does not expect to lose them in a day. */
export function savepointLimits(options: Options): Limits {
  const limitOf = (name: 'savepoint.history.max.count' | 'savepoint.history.max.age'): Limit | undefined => {
    const cap = `${name}.threshold` as const;
    const lower = (options[cap] ?? Infinity) < (options[name] ?? Infinity) ? cap : name;
    const most = options[lower];
    return most === undefined ? undefined : { most, setBy: OPTION_PREFIX + lower };
  };
  const [count, ageMs] = [limitOf('savepoint.history.max.count'), limitOf('savepoint.history.max.age')];
  return count || ageMs ? { count, ageMs } : BUILT_IN;
}

/** Those of a history, given oldest first, that are beyond its limits, each with the limit's option. The newest never is. */
export const surplusOf = <T>(
  history: T[],
  timeOf: (entry: T) => number,
  { count, ageMs }: Limits,
  now: number,
): { entry: T; setBy?: string }[] =>
  history.slice(0, -1).flatMap((entry, index) => {
    if (count && history.length - index > count.most) return [{ entry, setBy: count.setBy }];
    return ageMs && now - timeOf(entry) > ageMs.most ? [{ entry, setBy: ageMs.setBy }] : [];
  });
