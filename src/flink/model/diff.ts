import { createHash } from 'node:crypto';
import type { DeploymentSpec } from '../../api/flink-deployment.js';
import type { SessionJobSpec } from '../../api/session-job.js';
import { parseQuantity } from '../../api/text/quantity.js';
import { isRecord, parseMap } from '../../api/text/structured.js';
import { flatten } from '../config/config.js';
import { isOperatorKey, VERTEX_OVERRIDES } from '../config/keys.js';
import { FLINK_RULES, type Rules } from '../config/meaning.js';
import { type Mode, type Role, ROLES } from '../names.js';
import { DIGEST_RULES } from './digest-rules.js';
import { processSizeKey } from './memory.js';
import { flinkSize, requestedBy } from './resources.js';

/** From weakest to strongest. */
const KINDS = ['none', 'ignore', 'scale', 'upgrade', 'redeploy'] as const;

export type ChangeKind = (typeof KINDS)[number];

/** The values may be secret; see `isSecretField`. */
export interface Change {
  field: string;
  kind: Exclude<ChangeKind, 'none'>;
  before: unknown;
  after: unknown;
}

export interface SpecDiff {
  /** The strongest kind among the changes. */
  kind: ChangeKind;
  changes: Change[];
}

type Spec = DeploymentSpec & SessionJobSpec;

/** One thing that a spec says. Two specs that mean the same have the same ids with the same meanings. */
interface Fact {
  id: string;
  field: string;
  value: unknown;
  meaning: string;
}

const fact = (field: string, value: unknown, meaning = String(value), id = field): Fact => ({
  id,
  field,
  value,
  meaning,
});

function* leaves(field: string, value: unknown): Iterable<Fact> {
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* leaves(`${field}[${index}]`, item);
  } else if (isRecord(value)) {
    // An empty block says nothing, except that an empty selector selects everything.
    if (/\.(label|namespace)Selector$/.test(field)) yield fact(field, 'present');
    for (const [key, item] of Object.entries(value)) yield* leaves(`${field}.${key}`, item);
  } else if (value !== undefined) {
    const isQuantity = /\.resources\.(requests|limits)\.|\.sizeLimit$/.test(field);
    yield fact(field, value, isQuantity ? String(parseQuantity(value as string) ?? (value as string)) : undefined);
  }
}

function* templateFacts(field: string, { metadata, spec }: NonNullable<Spec['podTemplate']> = {}): Iterable<Fact> {
  const { labels, annotations, finalizers } = metadata ?? {};
  yield* leaves(field, { metadata: { labels, annotations, finalizers }, spec });
}

function* configFacts(settings: Map<string, string>, rules: Rules): Iterable<Fact> {
  const prefix = 'spec.flinkConfiguration.';
  for (const [spelling, value] of settings) {
    const names = rules.namesOf(spelling);
    if (names.find((name) => settings.has(name)) !== spelling) continue;
    const key = names[0]!;
    const map = rules.mapNameOf(key);
    const entries = key === map ? parseMap(value) : undefined;
    if (entries) {
      for (const [name, entry] of Object.entries(entries)) yield fact(`${prefix}${key}.${name}`, entry);
    } else if (map && key !== map) {
      // Flink reads the single entries only when the packed form is absent.
      if (!settings.get(map)?.trim()) yield fact(prefix + key, value);
    } else {
      yield fact(prefix + spelling, value, rules.meaningOf(key, value), prefix + key);
    }
  }
}

/** These share their ids with the settings they override, and so must come after them. */
function* roleFacts(spec: Spec, role: Role): Iterable<Fact> {
  const { cpu, memory, others } = requestedBy(spec[role]);
  const [field, setting] = [`spec.${role}.resources`, `spec.flinkConfiguration.kubernetes.${role.toLowerCase()}`];
  if (memory.amount !== undefined) {
    yield fact(
      `${field}.memory`,
      flinkSize(memory.amount),
      String(memory.amount),
      `spec.flinkConfiguration.${processSizeKey(role)}`,
    );
  }
  if (cpu.amount !== undefined) yield fact(`${field}.cpu`, cpu.amount, undefined, `${setting}.cpu.amount`);
  for (const [name, { limitFactor }] of Object.entries({ cpu, memory })) {
    if (limitFactor)
      yield fact(`${field}.${name}.limitFactor`, limitFactor, undefined, `${setting}.${name}.limit-factor`);
  }
  yield* leaves(field, others);
  yield* templateFacts(`spec.${role}.podTemplate`, spec[role]?.podTemplate);
}

function factsOf(spec: Spec, rules: Rules): Map<string, Fact> {
  const { job, flinkConfiguration, podTemplate, jobManager, taskManager, ...plain } = spec;
  const facts = [
    ...leaves('spec', {
      ...plain,
      image: plain.image?.trim() || undefined,
      mode: plain.mode ?? 'native',
      // The Java operator records these defaults as if the user had written them.
      job: job && {
        ...job,
        state: job.state ?? 'running',
        parallelism: job.parallelism || undefined,
        entryClass: job.entryClass || undefined,
      },
      jobManager: { replicas: jobManager?.replicas === 1 ? undefined : jobManager?.replicas },
      taskManager: { replicas: taskManager?.replicas },
    }),
    ...templateFacts('spec.podTemplate', podTemplate),
    ...configFacts(flatten(flinkConfiguration), rules),
    ...ROLES.flatMap((role) => [...roleFacts(spec, role)]),
  ];
  const byId = new Map(facts.map((entry) => [entry.id, entry]));
  for (const { id, meaning } of byId.values()) if (id.endsWith('.limit-factor') && meaning === '1') byId.delete(id);
  return byId;
}

const NO_RESTART =
  /^spec\.job\.(upgradeMode|initialSavepointPath|allowNonRestoredState|(savepointTrigger|checkpointTrigger|autoscalerReset)Nonce)$/;

function kindOf(id: string, mode: Mode, after: Spec): Change['kind'] {
  const key = /^spec\.flinkConfiguration\.(.*)/s.exec(id)?.[1];
  if (key !== undefined) {
    if (isOperatorKey(key) || key === 'parallelism.default') return 'ignore';
    return key.startsWith(VERTEX_OVERRIDES) && mode === 'native' ? 'scale' : 'upgrade';
  }
  if (NO_RESTART.test(id)) return 'ignore';
  if (id === 'spec.job.savepointRedeployNonce') return 'redeploy';
  if (id === 'spec.job.parallelism' && after.taskManager?.replicas) return 'ignore';
  if (id === 'spec.job.parallelism' || id === 'spec.taskManager.replicas')
    return mode === 'standalone' ? 'scale' : 'upgrade';
  return 'upgrade';
}

/** What differs in meaning between two specs of one kind. For FlinkSessionJobs, pass their cluster's `mode`. */
export function diffSpecs<Kind extends DeploymentSpec | SessionJobSpec>(
  before: Kind,
  after: Kind,
  mode?: Mode,
): SpecDiff {
  const [old, current] = [factsOf(before, FLINK_RULES), factsOf(after, FLINK_RULES)];
  const changes: Change[] = [];
  for (const id of new Set([...current.keys(), ...old.keys()])) {
    const [was, is] = [old.get(id), current.get(id)];
    if (was?.meaning === is?.meaning || (!is && /^spec\.(job\.)?\w+Nonce$/.test(id))) continue;
    const kind = kindOf(id, mode ?? (after as Spec).mode ?? 'native', after);
    changes.push({ field: (is ?? was)!.field, kind, before: was?.value, after: is?.value });
  }
  return { kind: KINDS.findLast((kind) => changes.some((change) => change.kind === kind)) ?? 'none', changes };
}

/**
 * Stands for all that a cluster or a job is started with, and gives none of it away. Two specs have the same digest
 * when they differ only in nonces, in `job.state` and in what needs no restart.
 */
export function specDigest(spec: DeploymentSpec | SessionJobSpec): string {
  const counts = ({ id }: Fact) =>
    kindOf(id, 'native', spec) !== 'ignore' && !/^spec\.(job\.state|(job\.)?\w+Nonce)$/.test(id);
  const facts = [...factsOf(spec, DIGEST_RULES).values()]
    .filter(counts)
    .map(({ id, meaning }) => JSON.stringify([id, meaning]));
  return createHash('sha256').update(facts.sort().join()).digest('hex').slice(0, 32);
}
