import { parseDuration, parseFlinkSize, parseMemory } from '../../api/text/quantity.js';
import { parseMapList } from '../../api/text/structured.js';
import { haTypeOf } from '../model/resolved-spec.js';
import { mapNameOf, optionNamed } from '../options/options.js';
import { typeOf } from '../options/values.js';
import { normalise } from './config-file.js';
import { CHECKPOINT_DIR, HA_STORAGE_DIR, isFlinkKey, isMemoryKey, SAVEPOINT_DIR } from './keys.js';

/** How settings are compared. */
export interface Rules {
  /** All names of a setting, in their order of precedence. */
  namesOf(key: string): string[];
  /** The map that a key names, or names one entry of. */
  mapNameOf(key: string): string | undefined;
  /** Given the first of a setting's names. */
  meaningOf(key: string, value: string): string;
}

const MAP_LIST_KEY = /^kubernetes\.(env\.secretKeyRef|(job|task)manager\.tolerations)$/;
const DURATION_KEY = /(interval|timeout|delay|pause|duration|ttl|backoff|[.-]age|window|period)(?![a-z])[^.]*$/;
const SIZE_KEY = /(size|threshold)$/;
const NUMBER_KEY = /(fraction|factor|\.amount|\.cores|multiplier)$/;
/** Flink declares them as text, and then reads `RocksDB` as `rocksdb` and `fixeddelay` as `fixed-delay`. */
const SHORT_NAME_KEY = /^(state\.backend|restart-strategy)\.type$/;
const ENUM_KEY =
  /^(scheduler-mode|jobmanager\.scheduler|execution\.(runtime-mode|checkpointing\.(mode|externalized-checkpoint-retention)))$/;

/** A guess from the key's name, for what Flink declares as text and for the keys of plug-ins. Stored digests rest on it. */
export function meaningByName(key: string, value: string): string {
  if (!isFlinkKey(key)) return value;
  const text = normalise(key, value).trim();
  if (/^(true|false)$/i.test(text) || ENUM_KEY.test(key)) return text.toLowerCase();
  if (key === 'high-availability.type') return haTypeOf(text) === 'other' ? text : haTypeOf(text);
  if ([CHECKPOINT_DIR, SAVEPOINT_DIR, HA_STORAGE_DIR].includes(key)) return text.replace(/(?<=[^/])\/$/, '');
  if (MAP_LIST_KEY.test(key))
    return JSON.stringify(parseMapList(text)?.map((map) => Object.entries(map).sort()) ?? text);
  if (isMemoryKey(key)) return String(parseMemory(text) ?? text);
  if (DURATION_KEY.test(key)) return String(parseDuration(text) ?? text);
  if (SIZE_KEY.test(key)) return String(parseFlinkSize(text) ?? text);
  return NUMBER_KEY.test(key) && /^\d+(\.\d+)?$/.test(text) ? String(Number(text)) : text;
}

/** A form of a setting's value that is the same for all texts that Flink reads alike. `key` is the current name. */
export function meaningOf(key: string, value: string): string {
  // Anything with a dot names a class.
  if (SHORT_NAME_KEY.test(key) && !value.includes('.')) return value.trim().toLowerCase().replaceAll('-', '');
  const form = optionNamed(key)?.forms[0];
  const isTyped = form && form.type !== 'map' && (form.type !== 'text' || form.isList) && !isMemoryKey(key);
  const parsed = isTyped ? typeOf(form).parse(value.trim()) : undefined;
  // Two numbers that large may round to the same.
  if (typeof parsed === 'number' && Math.abs(parsed) > Number.MAX_SAFE_INTEGER) return value.trim();
  if (parsed === undefined) return meaningByName(key, value);
  return typeof parsed === 'string' ? parsed.toLowerCase() : JSON.stringify(parsed);
}

export const FLINK_RULES: Rules = { namesOf: (key) => optionNamed(key)?.names ?? [key], mapNameOf, meaningOf };
