import { OPTION_PREFIX, overlayOptions } from '../../api/options.js';
import type { OptionName } from '../../api/options/table.js';
import * as is from '../../api/options/types.js';
import type { Problem } from '../../api/problem.js';
import { parseMemory } from '../../api/text/quantity.js';
import { type FlinkConfig, flatten } from '../config/config.js';
import { fitsLegacyFile, isJvmOptions, normalise, readsYaml } from '../config/config-file.js';
import { isMemoryKey, JOB_ID, SLOTS, VERTEX_OVERRIDES } from '../config/keys.js';
import { type ResolvedSpec, specSettings } from '../model/resolved-spec.js';
import { optionNamed } from '../options/options.js';
import { typeOf } from '../options/values.js';

export const configField = (config: FlinkConfig, key: string): string =>
  `spec.flinkConfiguration.${config.spellingOf(key)}`;
export const optionField = (name: OptionName): string => `spec.flinkConfiguration.${OPTION_PREFIX}${name}`;

const OWNED = ['kubernetes.namespace', 'kubernetes.cluster-id', 'high-availability.cluster-id'];

const satisfying = (expects: string, test: (text: string) => boolean): is.OptionType<true> => ({
  expects,
  parse: (text) => test(text) || undefined,
});
const size = satisfying('a size, such as 512m or 2Gi', (text) => (parseMemory(text) ?? -1) >= 0);
const perRole = (...names: string[]) =>
  names.flatMap((name) => [`kubernetes.jobmanager.${name}`, `kubernetes.taskmanager.${name}`]);

/** The settings that the operator acts on, and so has to understand, where it takes what Flink's type allows. */
const ACTED_ON =
  /^(execution\.(checkpointing\.(interval|timeout)|state-recovery\.ignore-unclaimed-state)|security\.ssl\.rest\.enabled|pipeline\.(global-job-parameters|jobvertex-parallelism-overrides)|kubernetes\.(hostnetwork\.enabled|secrets|env\.secretKeyRef|rest-service\.exposed\.type|container\.image\.pull-policy|[\w-]+\.(labels|annotations|node-selector|tolerations)))$/;

/** The settings of which it takes less. */
const NARROWED = new Map(
  (
    [
      [is.integer(0), ['execution.checkpointing.tolerable-failed-checkpoints']],
      [is.integer(1), [SLOTS, 'kubernetes.jobmanager.replicas', 'kubernetes.internal.taskmanager.replicas']],
      [
        { ...is.integer(0, 65535), expects: 'a single port' },
        [
          'rest.port',
          'rest.bind-port',
          'jobmanager.rpc.port',
          'blob.server.port',
          'taskmanager.rpc.port',
          'high-availability.jobmanager.port',
        ],
      ],
      [is.factor, perRole('cpu.limit-factor', 'memory.limit-factor')],
      [satisfying('a number', (text) => Number.isFinite(+text)), [...perRole('cpu.amount'), 'taskmanager.cpu.cores']],
      [satisfying('32 hexadecimal digits, in quotes', (text) => /^[\da-f]{32}$/i.test(text)), [JOB_ID]],
    ] satisfies [is.OptionType<unknown>, string[]][]
  ).flatMap(([type, keys]) => keys.map((key): [string, is.OptionType<unknown>] => [key, type])),
);

/** The type of a setting that the operator reads itself, by its current name. Any other value makes a spec invalid. */
export function strictTypeOf(key: string): is.OptionType<unknown> | undefined {
  const form = ACTED_ON.test(key) ? optionNamed(key)?.forms[0] : undefined;
  return form ? typeOf(form) : (NARROWED.get(key) ?? (isMemoryKey(key) ? size : undefined));
}

export function* checkConfiguration({
  spec,
  config,
  options,
  version,
  vertexOverrides,
}: ResolvedSpec): Iterable<Problem> {
  for (const problem of overlayOptions(options, flatten(spec.flinkConfiguration), 'resource').problems) {
    yield { ...problem, field: `spec.flinkConfiguration.${problem.field}` };
  }
  // What was copied from a field of the spec is checked there, under the name that its author knows.
  const copied = new Set([...specSettings(spec)].flatMap(([key, value]) => (value === undefined ? [] : [key])));
  for (const [key, value] of config.entries()) {
    const field = configField(config, key);
    const type = strictTypeOf(key);
    // Under an old name, such a setting gives way to the operator's.
    if (OWNED.includes(config.spellingOf(key))) {
      yield { field, message: 'is set by the operator', fix: 'Remove it' };
    } else if (!/^[^#\r\n]{1,1000}$/.test(key) || key.includes(': ') || key !== key.trim()) {
      // The likely cause is a whole `key: value` line in quotes, so the rest may be secret.
      yield {
        field: `spec.flinkConfiguration.${key
          .trim()
          .split(/[\s:#]/, 1)[0]!
          .slice(0, 100)}`,
        message: 'is not a valid key',
      };
    } else if (type && !copied.has(key) && value.trim() && type.parse(value.trim()) === undefined) {
      yield { field, message: `must be ${type.expects}` };
    } else if (isJvmOptions(key) && value.includes('#')) {
      yield {
        field,
        message: "contains a #, where Flink's start script cuts it short",
        fix: 'Pass that option in the variable JAVA_TOOL_OPTIONS',
      };
    } else if (!readsYaml(version) && !fitsLegacyFile(normalise(key, value).trim())) {
      yield {
        field,
        message: 'contains a # or a line break, where Flink before 1.19 cuts it short',
        fix: 'Remove it, or use Flink 1.19 or later',
      };
    }
  }
  if (Object.values(vertexOverrides).some((parallelism) => !Number.isInteger(parallelism) || parallelism < 1)) {
    yield {
      field: configField(config, VERTEX_OVERRIDES),
      message: 'must give each vertex a whole number of at least 1',
    };
  }
  if (config.mapList('kubernetes.env.secretKeyRef').some(({ env, secret, key }) => !env || !secret || !key)) {
    yield {
      field: configField(config, 'kubernetes.env.secretKeyRef'),
      message: 'must name env, secret and key in each entry',
    };
  }
}
