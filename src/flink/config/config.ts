import { parseDuration } from '../../api/text/quantity.js';
import { isRecord, packList, packMap, parseList, parseMap, parseMapList } from '../../api/text/structured.js';
import { currentName, formIn, optionNamed } from '../options/options.js';
import { valueFor } from '../options/values.js';
import type { Version } from '../version.js';

const textOf = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

/** `flinkConfiguration` as Flink's flat keys: nested names joined with dots, lists packed into one string. */
export function flatten(configuration: Record<string, unknown> = {}): Map<string, string> {
  const flat = new Map<string, string>();
  const packItem = (item: unknown) =>
    isRecord(item)
      ? packList([packMap(Object.entries(item).map(([key, value]) => [key, textOf(value)]))])
      : // An item that starts with a quote was packed by its author, as the Apache operator requires.
        /^['"]/.test(textOf(item))
        ? textOf(item)
        : packList([textOf(item)]);
  const add = (key: string, value: unknown): void => {
    if (isRecord(value)) for (const [name, item] of Object.entries(value)) add(`${key}.${name}`, item);
    else if (!Array.isArray(value)) flat.set(key, textOf(value));
    else if (value.length > 0) flat.set(key, value.map(packItem).join(';'));
  };
  for (const [key, value] of Object.entries(configuration)) add(key, value);
  return flat;
}

export type Layer = Iterable<readonly [key: string, value: string | number | boolean | undefined]>;

/**
 * An immutable Flink configuration in which a key's old and new names are one setting.
 * The typed readers give undefined for a malformed value, which validation reports.
 */
export class FlinkConfig {
  /** By current name; `spellings` are the names it was given under, the one that counts first. */
  #settings = new Map<string, { value: string; spellings: string[] }>();

  /** A copy in which the layer wins under any name. Undefined values are passed over. */
  with(layer: Layer): FlinkConfig {
    const given = new Map<string, string>();
    for (const [key, value] of layer) if (value !== undefined) given.set(key, String(value));
    const next = new FlinkConfig();
    next.#settings = new Map(this.#settings);
    for (const key of given.keys()) {
      const spellings = optionNamed(key)?.names.filter((name) => given.has(name)) ?? [key];
      next.#settings.set(currentName(key), { value: given.get(spellings[0]!)!, spellings });
    }
    return next;
  }

  /** A copy without the settings whose current name matches. */
  without(matches: (key: string) => boolean): FlinkConfig {
    const next = new FlinkConfig();
    next.#settings = new Map([...this.#settings].filter(([key]) => !matches(key)));
    return next;
  }

  /** Without outer blanks. An empty value counts as unset. */
  get(key: string): string | undefined {
    return this.#settings.get(currentName(key))?.value.trim() || undefined;
  }

  /** The name under which a setting was given, for messages. */
  spellingOf(key: string): string {
    return this.#settings.get(currentName(key))?.spellings[0] ?? key;
  }

  number(key: string): number | undefined {
    const value = Number(this.get(key));
    return Number.isFinite(value) ? value : undefined;
  }

  flag(key: string): boolean | undefined {
    const text = this.get(key)?.toLowerCase();
    return text === 'true' || text === 'false' ? text === 'true' : undefined;
  }

  duration(key: string): number | undefined {
    return parseDuration(this.get(key) ?? '');
  }

  list(key: string): string[] {
    return parseList(this.get(key) ?? '') ?? [];
  }

  mapList(key: string): Record<string, string>[] {
    return parseMapList(this.get(key) ?? '') ?? [];
  }

  /** A map, packed into the key itself or else given as one key per entry. */
  map(key: string): Record<string, string> {
    const packed = this.get(key);
    return packed === undefined ? this.under(key) : (parseMap(packed) ?? {});
  }

  /** The settings below a prefix, by the rest of their names, sorted. */
  under(prefix: string): Record<string, string> {
    const start = `${prefix}.`;
    const keys = [...this.#settings.keys()].filter((key) => key.startsWith(start)).sort();
    return Object.fromEntries(keys.map((key) => [key.slice(start.length), this.#settings.get(key)!.value]));
  }

  /** Every setting under its current name. */
  entries(): [key: string, value: string][] {
    return [...this.#settings].map(([key, { value }]) => [key, value]);
  }

  /**
   * Every setting as it was spelt, in a form that this version reads. The version's own name for it is added if it knows
   * none of those, or if the settings are to be laid `over` others: Flink tries that name first, in whichever layer.
   */
  entriesFor(version: Version, { over = false } = {}): [key: string, value: string][] {
    return [...this.#settings].flatMap(([key, { value, spellings }]) => {
      const form = formIn(optionNamed(key), version);
      const isRead = !form || (!over && spellings.some((name) => form.names.includes(name)));
      const names = isRead ? spellings : [...new Set([...spellings, form.names[0]!])];
      return names.map((name): [string, string] => [name, form ? valueFor(version, form, value) : value]);
    });
  }
}
