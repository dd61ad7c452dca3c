import { OLD_NAMES, OPTIONS, type Option, type Scope, UNSUPPORTED } from './table.js';

const INTRODUCTION = `# Options

<!-- Written by \`npm run generate\` from src/api/options/table.ts. -->

Every name takes the prefix \`kubernetes.operator.\`. Durations use Flink's syntax: \`500 ms\`, \`30 s\`, \`5 min\`, \`2 h\`, \`1 d\`.
A bad value is an error that names its key. An unknown, unsupported or misplaced key gets a warning and has no effect.

Later sources win:

1. The operator's configuration. Its Flink keys are defaults for every cluster.
2. Its \`default-configuration.namespace.NAMESPACE.KEY\` entries, where \`KEY\` is a whole key with its prefix.
3. Its \`default-configuration.flink-version.v1_19+.KEY\` entries up to the resource's version, in ascending order.
4. Its \`default-configuration.flink-version.v1_20.KEY\` entries for that very version.
5. The resource's \`spec.flinkConfiguration\`.
`;

const SECTIONS: [Scope, heading: string, where: string][] = [
  ['resource', 'Per resource', 'Any of the sources above may set these. Changing one restarts nothing.'],
  ['namespace', 'Per namespace', 'Sources 1 to 4 may set these; a resource may not.'],
  ['operator', 'For the whole operator', 'Only source 1 may set these.'],
];

const code = (text: string) => `\`${text}\``;
const table = (...rows: string[][]) =>
  [rows[0]!, rows[0]!.map(() => '---'), ...rows.slice(1)].map((row) => `| ${row.join(' | ')} |\n`).join('');

/** The text of docs/options.md. */
export function optionDocs(): string {
  const options: [string, Option][] = Object.entries(OPTIONS);
  const sections = SECTIONS.map(([scope, heading, where]) => {
    const rows = options
      .filter(([, option]) => option.scope === scope)
      .map(([name, option]) => [
        code(name),
        option.default ? code(option.default) : 'none',
        option.doc,
        option.type.expects,
      ]);
    return `## ${heading}\n\n${where}\n\n${table(['Option', 'Default', 'Meaning', 'Takes'], ...rows)}`;
  });
  const oldNames = Object.entries(OLD_NAMES).map((names) => names.map(code));
  const unsupported = UNSUPPORTED.map(([names, reason]) => [names.map(code).join(', '), reason]);
  return [
    INTRODUCTION,
    ...sections,
    `## Old names\n\n${table(['Still accepted', 'Current name'], ...oldNames)}`,
    `## Options of the Apache operator that have no effect\n\n${table(['Option', 'Why'], ...unsupported)}`,
  ].join('\n');
}
