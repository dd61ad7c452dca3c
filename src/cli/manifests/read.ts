import { API_VERSION, GROUP } from '../../api/fields.js';
import type { ObjectMeta } from '../../api/kubernetes.js';
import type { Problem } from '../../api/problem.js';
import { SPECS, type KindName } from '../../api/specs.js';
import { nearest } from '../../api/text/nearest.js';
import { isRecord } from '../../api/text/structured.js';
import type { Io } from '../terminal.js';
import { readDocument, type Document, type YamlPitfall } from './document.js';
import { readSources } from './files.js';
import type { Finding } from './findings.js';
import { excessOf, lineFinder, OverLimit, parseSection, sectionsOf, Unreadable } from './syntax.js';
import { checkFields, type FieldProblem } from './unknown-fields.js';
import { describePitfall } from './yaml-pitfalls.js';

/** One Flink resource in a file. */
export interface Manifest {
  kind: KindName;
  metadata: ObjectMeta & { namespace: string };
  spec: unknown;
  /** Places a problem with this resource in its file. */
  locate(severity: Finding['severity'], problem: Problem): Finding;
}

export interface Reading {
  manifests: Manifest[];
  /** What is wrong with the files as such. What is wrong with the specs is for `checkManifests` to find. */
  findings: Finding[];
  /** How many objects of other kinds were passed over. */
  others: number;
}

export interface Namespaces {
  /** The one that the user asked for, which no manifest may contradict. */
  given?: string;
  fallback?: string;
}

const KINDS = Object.keys(SPECS);
const NAMESPACE = /^[a-z\d]([-a-z\d]{0,61}[a-z\d])?$/;
const OBJECT_NAME = /^[a-z\d]([-a-z\d.]{0,251}[a-z\d])?$/;
const ITEM = /^(items\[\d+\]\.|\[\d+\]\.)*/;

export async function readManifests(paths: string[], io: Pick<Io, 'stdin'>, namespaces: Namespaces): Promise<Reading> {
  const reading: Reading = { manifests: [], findings: [], others: 0 };
  for await (const source of readSources(paths, io)) {
    const { file } = source;
    if ('failure' in source) reading.findings.push({ severity: 'error', file, field: '', message: source.failure });
    else readFile(file, source.text, namespaces, reading);
  }
  if (reading.manifests.length + reading.findings.length + reading.others === 0) {
    // Most likely the command that was to write the input has failed.
    reading.findings.push({
      severity: 'error',
      file: paths.join(', '),
      field: '',
      message: 'holds no Kubernetes object',
    });
  }
  return reading;
}

function readFile(file: string, text: string, namespaces: Namespaces, reading: Reading): void {
  const refuse = (line: number, message: string, fix?: string) =>
    void reading.findings.push({ severity: 'error', file, line, field: '', message, fix });
  const sections = sectionsOf(text);
  for (const section of sections) {
    const excess = excessOf(section);
    if (excess) return refuse(section.firstLine, excess, 'Split it');
  }

  const first = reading.manifests.length;
  for (const section of sections) {
    const lineOf = lineFinder(section);
    try {
      for (const tree of parseSection(section)) takeIn(readDocument(tree), { file, lineOf, namespaces }, reading);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      refuse(lineOf(error.offset), error.message, error.fix);
      if (error instanceof OverLimit) break;
    }
  }
  const seen = new Set<string>();
  for (const manifest of reading.manifests.slice(first)) {
    const { name, namespace, generateName } = manifest.metadata;
    const key = `${manifest.kind}/${namespace}/${name}`;
    const problem = { field: 'metadata.name', message: 'comes earlier in this file too, and this one replaces it' };
    if (seen.has(key) && name && !generateName) reading.findings.push(manifest.locate('warning', problem));
    seen.add(key);
  }
}

/** The objects in a document, each with the start of its fields' paths. */
function* objectsIn(value: unknown, prefix = ''): Iterable<[Record<string, unknown>, string]> {
  const isList = isRecord(value) && typeof value.kind === 'string' && value.kind.endsWith('List');
  const items = isList && Array.isArray(value.items) ? value.items : value;
  if (Array.isArray(items)) {
    for (const [index, item] of items.entries()) yield* objectsIn(item, `${prefix}${isList ? 'items' : ''}[${index}].`);
  } else if (isRecord(value)) {
    yield [value, prefix];
  }
}

interface Origin {
  file: string;
  lineOf: (offset: number) => number;
  namespaces: Namespaces;
}

function takeIn({ value, offsets, pitfalls }: Document, { file, lineOf, namespaces }: Origin, reading: Reading): void {
  const byObject = new Map<string, YamlPitfall[]>();
  for (const pitfall of pitfalls) {
    const [prefix] = ITEM.exec(pitfall.field)!;
    if (!byObject.has(prefix)) byObject.set(prefix, []);
    byObject.get(prefix)!.push({ ...pitfall, field: pitfall.field.slice(prefix.length) });
  }

  for (const [object, prefix] of objectsIn(value)) {
    const { apiVersion, kind, spec } = object;
    const isKnown = typeof kind === 'string' && KINDS.includes(kind);
    if (!isKnown && !(typeof apiVersion === 'string' && apiVersion.startsWith(GROUP))) {
      if (kind) reading.others++;
      // Anything else, such as a chart's values, is no Kubernetes object.
      if (kind || !(spec && object.metadata)) continue;
    }
    const metadata = isRecord(object.metadata) ? object.metadata : {};
    const text = (field: unknown) => (typeof field === 'string' ? field : '');
    const name = text(metadata.name) || (text(metadata.generateName) && `${text(metadata.generateName)}xxxxx`);
    const resource = isKnown ? `${kind}/${name.slice(0, 253)}` : undefined;
    const locate: Manifest['locate'] = (severity, { field, message, fix }) => {
      // A missing field is shown at the map that lacks it.
      let path = (prefix + field).slice(0, 1000);
      while (!offsets.has(path)) path = path.slice(0, Math.max(0, path.lastIndexOf('.'), path.lastIndexOf('[')));
      return { severity, file, line: lineOf(offsets.get(path)!), resource, field, message, fix };
    };
    if (kind === 'FlinkBlueGreenDeployment') {
      const fix = 'Use a FlinkDeployment with kubernetes.operator.job.upgrade.strategy: warm';
      reading.findings.push(
        locate('error', { field: 'kind', message: 'is one that this operator does not serve', fix }),
      );
      continue;
    }
    if (!isKnown) {
      const fix = typeof kind === 'string' ? `Did you mean ${nearest(kind, KINDS)}?` : undefined;
      const message = kind ? `must be one of ${KINDS.join(', ')}` : 'is required';
      reading.findings.push(locate('error', { field: 'kind', message, fix }));
      continue;
    }

    const problems = [
      ...checkHead(object, metadata, name, namespaces),
      ...checkFields(object, SPECS[kind as KindName]),
    ];
    for (const problem of problems) reading.findings.push(locate(problem.severity, problem));
    for (const pitfall of byObject.get(prefix) ?? []) {
      const problem = describePitfall(pitfall);
      if (problem) reading.findings.push({ ...locate('warning', problem), line: lineOf(pitfall.offset) });
    }
    const namespace = text(metadata.namespace) || (namespaces.given ?? namespaces.fallback ?? 'default');
    reading.manifests.push({ kind: kind as KindName, metadata: { ...metadata, name, namespace }, spec, locate });
  }
}

function* checkHead(
  { apiVersion, kind }: Record<string, unknown>,
  metadata: Record<string, unknown>,
  name: string,
  { given }: Namespaces,
): Iterable<FieldProblem> {
  const error = (field: string, message: string, fix?: string) => ({ severity: 'error' as const, field, message, fix });
  const { namespace = null } = metadata;
  if (apiVersion !== API_VERSION) yield error('apiVersion', `must be ${API_VERSION}`);
  // A FlinkDeployment's name has a stricter rule of its own.
  if (kind !== 'FlinkDeployment' && !OBJECT_NAME.test(name)) {
    yield error(
      'metadata.name',
      name ? 'must be lower-case letters, digits, hyphens and dots' : 'is required, as text',
    );
  }
  if (namespace !== null && namespace !== '') {
    if (typeof namespace !== 'string' || !NAMESPACE.test(namespace)) {
      yield error('metadata.namespace', 'must be text of at most 63 lower-case letters, digits and hyphens');
    } else if (given && given !== namespace) {
      yield error('metadata.namespace', `is ${namespace}, but --namespace is ${given}`, 'Leave one of the two out');
    }
  }
  for (const map of ['labels', 'annotations']) {
    for (const [key, value] of Object.entries(isRecord(metadata[map]) ? metadata[map] : {})) {
      if (typeof value !== 'string' && value !== null)
        yield error(`metadata.${map}.${key}`, 'must be text', 'Put it in quotes');
    }
  }
}
