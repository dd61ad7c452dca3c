// Writes src/flink/options/table.ts. It needs Java 17, Maven and Maven Central: npx tsx tools/flink-options/generate.ts [CACHE]
import { writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { askFlink } from './ask-flink.js';
import { OVERLAYS, RELEASES } from './releases.js';

interface Declared {
  key: string;
  type: string;
  /** In the order in which Flink tries them. */
  others: string[];
  isDeprecated: boolean;
}

const TYPES: Record<string, string> = {
  ...{ Boolean: 'flag', Integer: 'int', Long: 'long', Float: 'number', Double: 'number' },
  ...{ Duration: 'duration', MemorySize: 'size', Map: 'map', String: 'text' },
};

/** Flink uses the same class for the options of a connector, a hint or a reporter, which are not keys of the configuration. */
const OTHER_OWNERS =
  /(Hint|RuntimeConfig|Factory|Connector|Sink|Source|Table|Format|Lookup|Common\w+)Options$|\.(StreamConfig|FactoryUtil)$/;
const FRAGMENTS =
  /[<>]|^(__|(scope|filter|factory|hidden|partition)\.)|^(?!scheduler-mode|restart-strategy|high-availability|external-resources)[^.]*$/;

function declaredIn(lines: string[]): Declared[] {
  const options = new Map<string, Declared>();
  for (const line of lines) {
    const [owner = '', key = '', type = '', isList, values = '', others = '', deprecated] = line.split('\t');
    if (OTHER_OWNERS.test(owner) || FRAGMENTS.test(key)) continue;
    const item = type === 'Enum' ? `(${values.replaceAll(' ', ',')})` : (TYPES[type] ?? 'text');
    const option = {
      key,
      type: isList === 'true' ? `${item}[]` : item,
      others: others
        .split(' ')
        .map((name) => name.replace('+', ''))
        .filter((name) => name && name !== key),
      isDeprecated: deprecated === 'true',
    };
    // A key that moves to another class stays behind in the old one, deprecated.
    const known = options.get(key);
    const [first, second] = known && (!known.isDeprecated || option.isDeprecated) ? [known, option] : [option, known];
    options.set(key, { ...first, others: [...new Set([...first.others, ...(second?.others ?? [])])] });
  }
  return [...options.values()];
}

/**
 * Flink marks too few of an option's other keys as deprecated to go by that. One is an old name unless it is a setting
 * of its own, or stands in for several: `rest.bind-port` falls back to `rest.port`, which is no name for it.
 */
function oldNamesIn(options: Declared[]): Map<string, string> {
  const current = options.filter(({ isDeprecated }) => !isDeprecated);
  const owners = new Map<string, string>();
  for (const name of new Set(options.flatMap(({ others }) => others))) {
    if (current.some(({ key }) => key === name)) continue;
    const all = options.filter(({ others }) => others.includes(name));
    const users = all.some((user) => !user.isDeprecated) ? all.filter((user) => !user.isDeprecated) : all;
    const owner = users.find((one) => users.every((other) => other === one || other.others.includes(one.key)));
    if (owner) owners.set(name, owner.key);
  }
  return owners;
}

const cache = resolve(process.argv[2] ?? join(tmpdir(), 'flink-options'));
const versions = Object.entries(RELEASES).map(([version, modules]) => {
  const options = declaredIn(askFlink(modules, join(cache, version), OVERLAYS[version]));
  return { version, options, owners: oldNamesIn(options) };
});

// A name belongs to one setting in all versions. The newest version that knows it says which.
const successors = new Map<string, string>();
for (const { options, owners } of versions) {
  for (const name of options.flatMap(({ key, others }) => [key, ...others])) {
    const owner = owners.get(name);
    if (owner) successors.set(name, owner);
    else successors.delete(name);
  }
}
// Two settings that are both current in some version cannot be one, whatever became of them later.
const settingOf = (name: string, seen: string[] = []): string =>
  successors.has(name) && !seen.includes(name) ? settingOf(successors.get(name)!, [...seen, name]) : name;
for (const { options, owners } of versions) {
  const keys = options.filter(({ key, isDeprecated }) => !isDeprecated && !owners.has(key)).map(({ key }) => key);
  for (const key of keys) {
    const rivals = keys.filter((other) => other !== key && settingOf(other) === settingOf(key));
    if (rivals.length > 0) for (const name of [key, ...rivals]) successors.delete(name);
  }
}

/** By setting: each form that it has had, with the versions that have it so. */
const settings = new Map<string, { from: string; to: string; form: string }[]>();
for (const [index, { version, options }] of versions.entries()) {
  const groups = new Map<string, Declared[]>();
  const add = (option: Declared) =>
    groups.set(settingOf(option.key), [...(groups.get(settingOf(option.key)) ?? []), option]);
  for (const option of options) add(option);
  // A key that is only ever a fallback is read all the same.
  for (const { key, type, others } of options) {
    for (const name of others.filter((other) => settingOf(other) !== settingOf(key) && !groups.has(settingOf(other))))
      add({ key: name, type, others: [], isDeprecated: true });
  }
  for (const [setting, group] of groups) {
    const isSuperseded = (option: Declared) => group.some(({ others }) => others.includes(option.key));
    const main = group.find((option) => !isSuperseded(option)) ?? group[0]!;
    const names = [main, ...group]
      .flatMap(({ key, others }) => [key, ...others])
      .filter((name) => settingOf(name) === setting);
    const form = [main.type, ...new Set(names)].join(' ');
    const forms = settings.get(setting) ?? [];
    if (forms[0]?.form === form && forms[0].to === versions[index - 1]?.version) forms[0].to = version;
    else forms.unshift({ from: version, to: version, form });
    settings.set(setting, forms);
  }
}

const lines = [...settings.keys()].sort().map((setting) =>
  settings
    .get(setting)!
    .map(({ from, to, form }) => `${from}-${to} ${form}`)
    .join(' | '),
);
writeFileSync(
  new URL('../../src/flink/options/table.ts', import.meta.url),
  `// Written by tools/flink-options/generate.ts, from Flink's own classes. Do not edit.
// A line is one setting, and lists its forms, newest first: the versions, the type, and the names in the order in which
// those versions try them. It is text so that nothing is built until a setting is looked up.
export const TABLE: string = \`${lines.join('\n')}\`;
`,
);
