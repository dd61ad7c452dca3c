// The two grammars of Flink's configuration file. No error quotes the file, which may hold secrets.
import { isMap, isNode, LineCounter, parseDocument } from 'yaml';
import { flatten } from './config.js';

export type Entry = [key: string, value: string];

/** `flink-conf.yaml` is not YAML: each line is cut at its first `#` and split at its first `: `, and quotes are text. */
export function parseLegacySettings(text: string): Entry[] {
  const entries: Entry[] = [];
  let heading: { key: string; indent: number } | undefined;
  for (const [index, written] of text.split(/\r\n?|\n/).entries()) {
    const line = written.split('#', 1)[0]!.trimEnd();
    if (['', '---', '...'].includes(line.trim())) continue;
    const [, key, value] = /^(\S+?)\s*:(?:\s+(.*))?$/s.exec(line.trimStart()) ?? [];
    const indent = line.search(/\S/);
    // Flink would pass over these lines or take them for other keys, and the setting would be lost unnoticed.
    if (heading && indent > heading.indent)
      throw new Error(
        `line ${index + 1} is nested under ${heading.key}. Write whole keys, or name the file config.yaml`,
      );
    if (key === undefined) throw new Error(`line ${index + 1} is not of the form "key: value"`);
    heading = value === undefined ? { key, indent } : undefined;
    if (value !== undefined) entries.push([key, value]);
  }
  return entries;
}

/** `config.yaml`, with nested or dotted keys. Scalars stay as written, so `1.20` and `007` are not retyped. */
export function parseYamlSettings(text: string): Entry[] {
  const lineCounter = new LineCounter();
  // Helm values are appended to a chart's defaults, so a key may come twice.
  // A lone CR ends a line in YAML, but not for this parser, to which a leading comment would then be the whole file.
  const document = parseDocument(text.replace(/\r\n?/g, '\n'), {
    schema: 'failsafe',
    uniqueKeys: false,
    lineCounter,
    prettyErrors: false,
  });
  const [error] = document.errors;
  if (error) {
    const fault = error.code.toLowerCase().replaceAll('_', ' ');
    throw new Error(`line ${lineCounter.linePos(error.pos[0]).line} is not valid YAML (${fault})`);
  }
  const entriesOf = (node: unknown, path: string[]): Entry[] => {
    if (isMap(node)) return node.items.flatMap(({ key, value }) => entriesOf(value, [...path, String(key)]));
    const value: unknown = isNode(node) ? node.toJS(document) : '';
    if (path.length > 0) return [...flatten({ [path.join('.')]: value })];
    if (value) throw new Error('it must be a map of "key: value" lines');
    return [];
  };
  return entriesOf(document.contents, []);
}
