import { parseDuration, parseFlinkSize, parseMemory } from '../../api/text/quantity.js';
import { parseMapList } from '../../api/text/structured.js';
import { haTypeOf } from '../model/resolved-spec.js';
import { normalise } from './config-file.js';
import { CHECKPOINT_DIR, HA_STORAGE_DIR, isFlinkKey, isMemoryKey, MAP_LIST_KEYS, SAVEPOINT_DIR } from './keys.js';

const DURATION_KEY = /(interval|timeout|delay|pause|duration|ttl|backoff|[.-]age|window|period)(?![a-z])[^.]*$/;
const SIZE_KEY = /(size|threshold)$/;
const NUMBER_KEY = /(fraction|factor|\.amount|\.cores|multiplier)$/;
const ENUM_KEY =
  /^(scheduler-mode|jobmanager\.scheduler|execution\.(runtime-mode|checkpointing\.(mode|externalized-checkpoint-retention)))$/;

/** A form of a setting's value that is the same for all texts that Flink reads alike. `key` is the current name. */
export function meaningOf(key: string, value: string): string {
  if (!isFlinkKey(key)) return value;
  const text = normalise(key, value).trim();
  if (/^(true|false)$/i.test(text) || ENUM_KEY.test(key)) return text.toLowerCase();
  if (key === 'high-availability.type') return haTypeOf(text) === 'other' ? text : haTypeOf(text);
  if ([CHECKPOINT_DIR, SAVEPOINT_DIR, HA_STORAGE_DIR].includes(key)) return text.replace(/(?<=[^/])\/$/, '');
  if (MAP_LIST_KEYS.includes(key))
    return JSON.stringify(parseMapList(text)?.map((map) => Object.entries(map).sort()) ?? text);
  if (isMemoryKey(key)) return String(parseMemory(text) ?? text);
  if (DURATION_KEY.test(key)) return String(parseDuration(text) ?? text);
  if (SIZE_KEY.test(key)) return String(parseFlinkSize(text) ?? text);
  return NUMBER_KEY.test(key) && /^\d+(\.\d+)?$/.test(text) ? String(Number(text)) : text;
}
