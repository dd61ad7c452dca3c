// Flink answers questions about checkpoints from a cache, so just after a job's end it may name an earlier one as the last.
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { atLeast } from '../version.js';
import type { Layer } from './config.js';

const TIMEOUT = 'rest.cache.checkpoint-statistics.timeout';
const DEFAULT_REFRESH_MS = 3000;

/** Whether a cluster that this operator launches from `model` has that cache turned off. */
export const skipsStatsCache = ({ version, config }: ResolvedSpec): boolean =>
  atLeast(version, 1, 20) && !config.get(TIMEOUT);

export const statsCacheSettings = (model: ResolvedSpec): Layer => (skipsStatsCache(model) ? [[TIMEOUT, '1 ms']] : []);

/** How old an answer can be with the cache on. Which of the two settings counts depends on the version. */
export const statsCacheMs = ({ config }: ResolvedSpec): number =>
  Math.max(config.duration(TIMEOUT) ?? 0, config.duration('web.refresh-interval') ?? DEFAULT_REFRESH_MS);
