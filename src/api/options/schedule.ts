import { Cron } from 'croner';
import { parseDuration } from '../text/quantity.js';

/** As Quartz reads them: Sunday is 1, and `0/15` is a step. */
const QUARTZ = { alternativeWeekdays: true, sloppyRanges: true, utcOffset: 0 };

/**
 * When a duration or a Quartz cron expression, in UTC, is next due after `lastAt`. `Infinity` means never, and
 * `undefined` that the text cannot be read.
 */
export function nextDue(schedule: string, lastAt: number): number | undefined {
  const interval = schedule === '' ? 0 : parseDuration(schedule);
  if (interval !== undefined) return interval > 0 ? lastAt + interval : Infinity;
  try {
    return new Cron(schedule, QUARTZ).nextRun(new Date(lastAt))?.getTime() ?? Infinity;
  } catch {
    return undefined;
  }
}
