// Flink packs lists and maps into one string: `a;b` and `k:v,k:v`, with quotes around what holds a separator.
// Since 1.19 it also reads YAML's `[a, b]` and `{k: v}`. The readers here return undefined for what Flink would refuse.
import { parse } from 'yaml';

export const isRecord = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

const quote = (text: string): string => `'${text.replaceAll("'", "''")}'`;

/** Bare text is trimmed when read, and a leading bracket would make it YAML. */
const quoteFor = (separator: string, text: string) =>
  text.includes(separator) || /['"]|^$|^[\s[{]|\s$/.test(text) ? quote(text) : text;

export const packList = (items: string[]): string => items.map((item) => quoteFor(';', item)).join(';');

export const packMap = (entries: [key: string, value: string][]): string =>
  entries.map(([key, value]) => quoteFor(',', `${quoteFor(':', key)}:${quoteFor(':', value)}`)).join(',');

function split(text: string, separator: string): string[] | undefined {
  const item = new RegExp(
    `\\s*(?:'((?:[^']|'')*)'\\s*|"((?:[^"]|"")*)"\\s*|([^\\s'"${separator}][^${separator}]*))?(?:${separator}|$)`,
    'y',
  );
  const items: string[] = [];
  while (item.lastIndex < text.length) {
    const match = item.exec(text);
    if (!match) return undefined;
    const value = match[1]?.replaceAll("''", "'") ?? match[2]?.replaceAll('""', '"') ?? match[3]?.trim();
    if (value !== undefined) items.push(value);
  }
  return items;
}

/** No setting nests deeper than a list of maps, and the YAML parser takes seconds over very deep input. */
const MAX_FLOW_DEPTH = 32;

function parseFlow(text: string): unknown {
  let depth = 0;
  for (const [bracket] of text.matchAll(/[[\]{}]/g)) {
    depth = Math.max(depth + ('[{'.includes(bracket) ? 1 : -1), 0);
    if (depth > MAX_FLOW_DEPTH) return undefined;
  }
  try {
    return parse(text, { schema: 'failsafe', logLevel: 'error' });
  } catch {
    return undefined;
  }
}

const isText = (value: unknown) => typeof value === 'string';
const asMap = (value: unknown) =>
  isRecord(value) && Object.values(value).every(isText) ? (value as Record<string, string>) : undefined;

export function parseList(text: string): string[] | undefined {
  const flow = text.trimStart().startsWith('[') ? parseFlow(text) : undefined;
  return Array.isArray(flow) && flow.every(isText) ? flow : split(text, ';');
}

export function parseMap(text: string): Record<string, string> | undefined {
  if (text.trimStart().startsWith('{')) return asMap(parseFlow(text));
  const pairs = split(text, ',')?.map((pair) => split(pair, ':'));
  if (!pairs?.every((pair) => pair?.length === 2)) return undefined;
  return Object.fromEntries(pairs as [string, string][]);
}

export function parseMapList(text: string): Record<string, string>[] | undefined {
  const flow = text.trimStart().startsWith('[') ? parseFlow(text) : undefined;
  const maps = Array.isArray(flow)
    ? flow.map((item) => (isText(item) ? parseMap(item) : asMap(item)))
    : split(text, ';')?.map(parseMap);
  return maps?.every((map) => map !== undefined) ? maps : undefined;
}
