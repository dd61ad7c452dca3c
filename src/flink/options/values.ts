// How Flink reads the value of an option of each type.
import * as is from '../../api/options/types.js';
import { parseDuration, parseFlinkSize } from '../../api/text/quantity.js';
import { packList, packMap, parseList, parseMap, parseMapList } from '../../api/text/structured.js';
import { atLeast, type Version } from '../version.js';
import type { OptionForm, ValueType } from './options.js';

const whole = (bits: number): is.OptionType<number> => ({
  expects: bits === 32 ? 'a whole number of at most 2147483647' : 'a whole number',
  parse: (text) => (/^[+-]?\d+$/.test(text) && Math.abs(+text + 0.5) <= 2 ** (bits - 1) ? +text : undefined),
});

const TYPES: Record<ValueType, is.OptionType<unknown>> = {
  flag: is.flag,
  int: whole(32),
  long: whole(64),
  number: {
    expects: 'a number',
    parse: (text) => (/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?[fd]?$/i.test(text) ? parseFloat(text) : undefined),
  },
  duration: is.duration,
  size: { expects: 'a size, such as 64 mb', parse: parseFlinkSize },
  map: is.map,
  text: is.text,
};

export function typeOf({ type, isList }: OptionForm): is.OptionType<unknown> {
  const item = Array.isArray(type) ? is.oneOf(...type) : TYPES[type];
  if (!isList) return item;
  if (type === 'map') return { expects: 'a list of maps, such as a:1,b:2;a:3,b:4', parse: parseMapList };
  return {
    expects: `a list with semicolons between its items${type === 'text' ? '' : `, each ${item.expects}`}`,
    parse(text) {
      const items = parseList(text)?.map((each) => item.parse(each));
      return items?.includes(undefined) ? undefined : items;
    },
  };
}

const readsIsoDurations = (version: Version): boolean => atLeast(version, 2, 1);

function packed({ type, isList }: OptionForm, text: string): string | undefined {
  const pack = (map: Record<string, string>) => packMap(Object.entries(map));
  if (!isList) {
    const map = type === 'map' && text.startsWith('{') ? parseMap(text) : undefined;
    return map && pack(map);
  }
  if (!text.startsWith('[')) return undefined;
  const items = type === 'map' ? parseMapList(text)?.map(pack) : parseList(text);
  // What is not a plain list in YAML is still whole.
  return items && !items[0]?.startsWith('[') ? packList(items) : undefined;
}

/**
 * A value as this version reads it. Flink 1 takes `{a: b}` for a map with the key `{a` unless its file is `config.yaml`,
 * while it reads the packed form from either file. It throws on `PT1M`.
 */
export function valueFor(version: Version, form: OptionForm, value: string): string {
  const text = value.trim();
  if (form.type === 'duration' && !form.isList) {
    const ms = /^p/i.test(text) && !readsIsoDurations(version) ? parseDuration(text) : undefined;
    if (ms === undefined) return value;
    return Number.isInteger(ms) ? `${ms} ms` : `${Math.round(ms * 1e6)} ns`;
  }
  return (version.major < 2 ? packed(form, text) : undefined) ?? value;
}

const FLINK_1_BACKENDS = ['hashmap', 'rocksdb', 'filesystem', 'jobmanager'];
const STRATEGIES = ['fixed-delay', 'exponential-delay', 'none', 'off', 'disable', 'fixeddelay', 'exponentialdelay'];

/**
 * Flink declares these options as text, and only the code that reads them has their values. `key` is the current name.
 * The first three also take the name of a factory class.
 */
export function wordsFor(key: string, version: Version): string[] | undefined {
  switch (key) {
    case 'state.backend.type':
      return version.major < 2 ? FLINK_1_BACKENDS : ['hashmap', 'rocksdb', 'forst'];
    case 'execution.checkpointing.storage':
      return ['filesystem', 'jobmanager'];
    case 'high-availability.type':
      return ['kubernetes', 'zookeeper', 'none', 'standalone'];
    case 'restart-strategy.type':
      return ['failure-rate', ...STRATEGIES, 'failurerate'];
    case 'cleanup-strategy.type':
      return STRATEGIES;
    default:
      return undefined;
  }
}
