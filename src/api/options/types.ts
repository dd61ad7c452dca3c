import { parseDuration } from '../text/quantity.js';
import { parseList, parseMap } from '../text/structured.js';

export interface OptionType<Value> {
  /** Completes "must be ...". */
  expects: string;
  /** Undefined if the text is not a value of this type. */
  parse(text: string): Value | undefined;
  /** Why a value that the Apache operator takes is refused here. */
  refusals?: Record<string, string>;
}

export const flag: OptionType<boolean> = {
  expects: 'true or false',
  parse: (text) => (/^(true|false)$/i.test(text) ? /^t/i.test(text) : undefined),
};

export const text: OptionType<string> = { expects: 'text', parse: (text) => text };

export const duration: OptionType<number> = { expects: 'a duration, such as 30 s or 5 min', parse: parseDuration };

export const period: OptionType<number> = {
  expects: 'a duration above zero, such as 30 s or 5 min',
  parse: (text) => parseDuration(text) || undefined,
};

export const schedule: OptionType<string> = {
  expects: 'a duration or a Quartz cron expression',
  parse: (text) =>
    text === '' || parseDuration(text) !== undefined || /^(\S+\s+){5,6}\S+$/.test(text) ? text : undefined,
};

export const integer = (min: number, max = Infinity): OptionType<number> => ({
  expects: `a whole number ${max === Infinity ? `of at least ${min}` : `from ${min} to ${max}`}`,
  parse: (text) => (/^-?\d{1,15}$/.test(text) && +text >= min && +text <= max ? +text : undefined),
});

export const limit: OptionType<number> = {
  expects: 'a whole number above zero, or -1 for no limit',
  parse: (text) => integer(-1).parse(text) || undefined,
};

export const factor: OptionType<number> = {
  expects: 'a number of at least 1',
  parse: (text) => (Number.isFinite(+text) && +text >= 1 ? +text : undefined),
};

export const oneOf = <Value extends string>(...values: Value[]): OptionType<Value> => ({
  expects: `one of ${values.join(', ')}`,
  parse: (text) => values.find((value) => value.toLowerCase() === text.toLowerCase()),
});

export const list: OptionType<string[]> = {
  expects: 'a list, separated by semicolons or commas',
  parse: (text) =>
    parseList(text)
      ?.flatMap((item) => item.split(','))
      .map((item) => item.trim())
      .filter(Boolean),
};

export const namespaces: OptionType<string[]> = {
  expects: list.expects,
  parse: (text) => list.parse(text)?.filter((name) => name !== 'JOSDK_ALL_NAMESPACES'),
};

export const map: OptionType<Record<string, string>> = { expects: 'a map, such as a:1,b:2', parse: parseMap };
