// From a syntax tree to the JSON that kubectl would send, keeping where each field was written.
import { isAlias, isScalar, isSeq, type Alias, type ParsedNode, type Scalar } from 'yaml';
import { isRecord } from '../../api/text/structured.js';
import { readPlain } from './scalars.js';
import { MAX_DEPTH, OverLimit, TEMPLATE_FIX, tooDeep, Unreadable } from './syntax.js';

/** What aliases may add to a document, counting each value as its text and `NODE_SIZE`. */
const MAX_ALIASED_SIZE = 2 ** 20;
const NODE_SIZE = 10;
const MAX_FIELD_LENGTH = 500;
const TYPE_TAG = /^tag:yaml.org,2002:(int|float|bool|null)$/;

/** A place where kubectl reads something other than what was typed. */
export type YamlPitfall = { field: string; offset: number } & (
  { what: 'value' | 'key'; typed: string; read: unknown } | { what: 'repeated' | 'merged-over' }
);

export interface Document {
  value: unknown;
  /** By field, written as in a `Problem`. */
  offsets: Map<string, number>;
  pitfalls: YamlPitfall[];
}

const isPlain = ({ tag, type }: Scalar) => (tag ? TYPE_TAG.test(tag) : type === 'PLAIN');

/** Throws `Unreadable`. */
export function readDocument(root: ParsedNode): Document {
  const offsets = new Map([['', root.range[0]]]);
  const pitfalls: YamlPitfall[] = [];
  const anchors = new Map<string, ParsedNode>();
  const targets = new Map<Alias, ParsedNode>();
  const expanding = new Set<ParsedNode>();
  let aliasedSize = 0;

  function expand(alias: Alias.Parsed, field: string, depth: number): unknown {
    // An anchor's name can be used again, and an alias goes on meaning the one before it.
    const target = targets.get(alias) ?? anchors.get(alias.source);
    const [offset] = alias.range;
    if (!target) {
      const fix = 'Define the anchor earlier in the same document, or put a value that starts with * in quotes';
      throw new Unreadable(offset, 'has an alias without an anchor', fix);
    }
    if (expanding.has(target)) throw new Unreadable(offset, 'has an alias that contains itself');
    targets.set(alias, target);
    expanding.add(target);
    const value = read(target, field, depth);
    expanding.delete(target);
    return value;
  }

  function read(node: ParsedNode | null, field: string, depth: number): unknown {
    if (!node) return null;
    if (isAlias(node)) return expand(node, field, depth);
    const [offset] = node.range;
    if (depth > MAX_DEPTH) throw tooDeep(offset);
    if (expanding.size === 0 && node.anchor) anchors.set(node.anchor, node);
    if (expanding.size > 0) aliasedSize += NODE_SIZE + (isScalar(node) ? node.source.length : 0);
    if (aliasedSize > MAX_ALIASED_SIZE) throw new OverLimit(offset, 'has aliases that expand to more than 1 MiB');

    if (isScalar(node)) {
      const typed = node.source;
      const value = isPlain(node) ? readPlain(typed) : typed;
      if (Number.isNaN(value)) throw new Unreadable(offset, 'has a number that JSON cannot hold', 'Put it in quotes');
      if (value === null || String(value) !== typed)
        pitfalls.push({ what: 'value', field, offset, typed, read: value });
      return value;
    }
    if (isSeq(node)) {
      return node.items.map((item, index) => {
        offsets.set(`${field}[${index}]`, item.range[0]);
        return read(item, `${field}[${index}]`, depth + 1);
      });
    }

    const entries = new Map<string, unknown>();
    const own = new Map<string, number>();
    const fieldOf = (name: string) => (field ? `${field}.${name}` : name).slice(0, MAX_FIELD_LENGTH);
    for (const { key, value } of node.items) {
      const [at] = key.range;
      if (isScalar(key) && key.source === '<<' && isPlain(key)) {
        // The first of several maps wins. Unlike the standard, kubectl lets them replace the keys above.
        for (const source of isSeq(value) ? value.items.toReversed() : [value]) {
          const merged = read(source, field, depth + 1);
          if (!isRecord(merged)) throw new Unreadable(at, 'has a merge key (<<) whose value is not a map');
          for (const [name, item] of Object.entries(merged)) {
            const written = own.get(name);
            if (written !== undefined) pitfalls.push({ what: 'merged-over', field: fieldOf(name), offset: written });
            own.delete(name);
            entries.set(name, item);
          }
        }
        continue;
      }
      const before = pitfalls.length;
      const keyValue = read(key, field, depth + 1) as string | number | boolean | object | null;
      if (typeof keyValue === 'object') throw new Unreadable(at, 'has a key that is not text', TEMPLATE_FIX);
      const name = String(keyValue);
      const path = fieldOf(name);
      if (pitfalls.length > before) Object.assign(pitfalls[before]!, { what: 'key', field: path });
      if (own.has(name)) pitfalls.push({ what: 'repeated', field: path, offset: at });
      own.set(name, at);
      offsets.set(path, at);
      entries.set(name, read(value, path, depth + 1));
    }
    // The API server sorts keys too, so the order in which they were typed must not show in any result.
    return Object.fromEntries([...entries].sort(([a], [b]) => (a < b ? -1 : 1)));
  }

  return { value: read(root, '', 0), offsets, pitfalls };
}
