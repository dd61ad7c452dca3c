// What is legal but probably not what its author meant.
import type { JobSpec } from '../../api/job.js';
import { explainIgnored, OPTION_PREFIX, overlayOptions } from '../../api/options.js';
import type { Problem } from '../../api/problem.js';
import { flatten, FlinkConfig } from '../config/config.js';
import { CHECKPOINT_DIR, HA_STORAGE_DIR, RUNTIME_MODE, SAVEPOINT_DIR, SAVEPOINT_PATH } from '../config/keys.js';
import { meaningOf } from '../config/meaning.js';
import { activeArguments, leadingSettings } from '../model/arguments.js';
import { outlivesPods } from '../model/durability.js';
import { type ResolvedSpec, specSettings } from '../model/resolved-spec.js';
import { usesResources } from '../model/resources.js';
import { claimsSavepoint } from '../model/summary.js';
import { MAIN_CONTAINER, ROLES } from '../names.js';
import { mainContainerOf } from '../objects/pod-template.js';
import { currentName } from '../options/options.js';
import { configField, optionField } from './check-config.js';
import { featureWarnings, optionWarnings } from './check-options.js';

/** `reason` is that of the Event which reports it. */
export type Warning = Problem & {
  reason:
    | 'ConflictingSettings'
    | 'NoSavepointDirectory'
    | 'UpgradeModeOmitted'
    | 'NoHighAvailability'
    | 'EphemeralState'
    | 'IgnoredSetting'
    | 'UnknownSetting'
    | 'InvalidSetting'
    | 'UnsupportedSetting'
    | 'LiteralArgument'
    | 'IgnoredOption'
    | 'AutoscalerUnavailable'
    | 'IngressManagement';
};

const disagreement = (field: string, winner: string): Warning => ({
  reason: 'ConflictingSettings',
  field,
  message: `is overridden by ${winner}`,
  fix: 'Remove one of the two',
});

function* aboutState(model: ResolvedSpec, job: JobSpec): Iterable<Warning> {
  const { config, upgradeMode, ha, options } = model;
  if (options['job.savepoint-on-deletion'] && !model.savepointDir) {
    yield {
      reason: 'NoSavepointDirectory',
      field: optionField('job.savepoint-on-deletion'),
      message: `needs ${SAVEPOINT_DIR}`,
    };
  }
  if (model.upgradeModeInferred && upgradeMode !== 'stateless') {
    yield {
      reason: 'UpgradeModeOmitted',
      field: 'spec.job.upgradeMode',
      message: `is omitted, but the job's state outlives its pods, so upgrades keep it as in ${upgradeMode} mode`,
      fix: `Set it to ${upgradeMode}, or to stateless to discard state`,
    };
  }
  if (model.batch) {
    if (upgradeMode === 'stateless') return;
    yield {
      reason: 'ConflictingSettings',
      field: 'spec.job.upgradeMode',
      message: `cannot keep state, since Flink takes no snapshot of a job whose ${RUNTIME_MODE} is BATCH`,
      fix: 'Set it to stateless',
    };
  }
  if (upgradeMode !== 'stateless' && ha.type === 'none') {
    yield {
      reason: 'NoHighAvailability',
      field: configField(config, 'high-availability.type'),
      message: 'is off, so after a JobManager crash the job reruns from where it was last started',
      fix: `Set it to kubernetes, and set ${HA_STORAGE_DIR}`,
    };
  }
  if (job.upgradeMode === 'stateless') return;
  for (const key of [CHECKPOINT_DIR, SAVEPOINT_DIR, ...(ha.type === 'none' ? [] : [HA_STORAGE_DIR])]) {
    const uri = config.get(key);
    if (!uri || outlivesPods(uri, model)) continue;
    yield {
      reason: 'EphemeralState',
      field: configField(config, key),
      message: 'is inside the pod, so what is written there is lost with it',
      fix: 'Use an object store, or mount a persistent volume there',
    };
  }
}

function* aboutJob(model: ResolvedSpec, job: JobSpec): Iterable<Warning> {
  const { spec, config, mode } = model;
  const reason = 'IgnoredSetting';
  if (spec.taskManager?.replicas && job.parallelism && job.parallelism !== model.parallelism) {
    yield disagreement(
      'spec.job.parallelism',
      `spec.taskManager.replicas, which gives a parallelism of ${model.parallelism}`,
    );
  }
  if (config.get(SAVEPOINT_PATH)) {
    const message = 'is ignored, since the operator chooses what to restore';
    yield { reason, field: configField(config, SAVEPOINT_PATH), message, fix: 'Use spec.job.initialSavepointPath' };
  }
  if (mode !== 'standalone') return;
  const claimMode = 'execution.state-recovery.claim-mode';
  if (claimsSavepoint(model)) {
    yield { reason, field: configField(config, claimMode), message: 'is reset to NO_CLAIM by a standalone JobManager' };
  }
  yield* aboutArguments(model, job);
}

/** The options of Flink's standalone entry point, other than `-D`. */
const ENTRY_POINT_OPTION =
  /^(-(h|r|s|n|j|jid|c)|--?(host|webui-port|fromSavepoint|allowNonRestoredState|job-classname|job-id|jars|configDir)|--)(=|$)/;

/** Where a standalone job's arguments mean something else under the Apache operator. */
function* aboutArguments(model: ResolvedSpec, { args = [] }: JobSpec): Iterable<Warning> {
  const [reason, option] = ['LiteralArgument', 'job.args.interpreted'] as const;
  for (const [index, by] of model.options[option] === undefined ? activeArguments(model) : []) {
    const effect = by === 'flink' ? 'is a setting of the JobManager' : "gets an environment variable's value";
    yield {
      reason,
      field: `spec.job.args[${index}]`,
      message: `${effect} in a job taken over from the Apache operator, but reaches any other job as written`,
      fix: `Set ${OPTION_PREFIX}${option} to true for the former, or to false for the latter`,
    };
  }
  const first = leadingSettings(args);
  if (model.options[option] !== false && ENTRY_POINT_OPTION.test(args[first] ?? '')) {
    yield {
      reason,
      field: `spec.job.args[${first}]`,
      message: 'reaches the job, while under the Apache operator Flink takes it as an option of its own',
      fix: `Use the spec's field for it, or set ${OPTION_PREFIX}${option} to false if it is the job's`,
    };
  }
}

function* aboutConfiguration({ spec, options }: ResolvedSpec, own: Map<string, string>): Iterable<Warning> {
  const fieldOf = (key: string) => `spec.flinkConfiguration.${key}`;
  const isAutoscaler = (key: string) => /^(kubernetes\.operator\.)?job\.autoscaler\./.test(key);
  const { ignored } = overlayOptions(options, own, 'resource');
  for (const warning of explainIgnored(ignored.filter((key) => !isAutoscaler(key)))) {
    yield { ...warning, reason: 'IgnoredOption', field: fieldOf(warning.field) };
  }
  const [given, typed] = [new FlinkConfig().with(own), new FlinkConfig().with(specSettings(spec))];
  for (const [key, value] of own) {
    const differs = (other?: string) =>
      other !== undefined && meaningOf(currentName(key), other) !== meaningOf(currentName(key), value);
    if (differs(typed.get(key))) yield disagreement(fieldOf(key), 'a field of the spec');
    else if (given.spellingOf(key) !== key && differs(given.get(key)))
      yield disagreement(fieldOf(key), given.spellingOf(key));
    if (isAutoscaler(key) && key.endsWith('job.autoscaler.enabled') && given.flag(key)) {
      const message = 'scales nothing: this operator has no autoscaler';
      const fix = `Remove it, which keeps an adopted job's sizing; "false" returns the job to the sizing in its spec`;
      yield { reason: 'AutoscalerUnavailable', field: fieldOf(key), message, fix };
    }
  }
}

const flinkProperties = (field: string): Warning => ({
  reason: 'IgnoredSetting',
  field,
  message:
    "sets FLINK_PROPERTIES, which the image's entry point cannot apply, since the configuration file is read-only",
  fix: 'Move the settings to spec.flinkConfiguration',
});

/** The operator reads a cluster's HA metadata with a client of its own. */
function* aboutZooKeeper({ ha, config }: ResolvedSpec): Iterable<Warning> {
  if (ha.type !== 'zookeeper') return;
  const jvmKeys = ['env.java.opts.all', 'env.java.opts.jobmanager'];
  const contexts = config.get('security.kerberos.login.contexts')?.split(/\s*,\s*/) ?? [];
  const usesSasl = !config.flag('zookeeper.sasl.disable');
  // A digest among the client's credentials is one that the operator sends too.
  const hasDigest = !!config.get('high-availability.zookeeper.client.authorization');
  const acl = 'high-availability.zookeeper.client.acl';
  const signs = {
    SASL: [
      contexts.includes(config.get('zookeeper.sasl.login-context-name') ?? 'Client') &&
        'security.kerberos.login.contexts',
      config.get(acl)?.toLowerCase() === 'creator' && !hasDigest && acl,
      ...jvmKeys.filter((key) => /-Dzookeeper\.sasl\.client(config=|=true)/.test(config.get(key) ?? '')),
    ].find((key) => usesSasl && key),
    TLS: jvmKeys.find((key) => config.get(key)?.includes('-Dzookeeper.client.secure=true')),
  };
  for (const [protocol, key] of Object.entries(signs)) {
    if (!key) continue;
    yield {
      reason: 'UnsupportedSetting',
      field: configField(config, key),
      message: `has Flink use ${protocol} with ZooKeeper, which the operator cannot, so it may fail to read or remove the HA metadata`,
      fix: 'Use Kubernetes HA, or let the operator in on a plain port with high-availability.zookeeper.client.authorization',
    };
  }
}

function* aboutPods({ spec, options, config, mode }: ResolvedSpec): Iterable<Warning> {
  for (const role of ROLES) {
    if (usesResources(spec[role]) && Object.keys(spec[role]?.resource ?? {}).length > 0) {
      yield disagreement(`spec.${role}.resource`, `spec.${role}.resources`);
    }
  }
  const templates = { spec, 'spec.jobManager': spec.jobManager, 'spec.taskManager': spec.taskManager };
  for (const [owner, holder] of Object.entries(templates)) {
    const [pod, field] = [holder?.podTemplate?.spec, `${owner}.podTemplate.spec`];
    if (pod?.serviceAccountName && pod.serviceAccountName !== spec.serviceAccount) {
      yield disagreement(`${field}.serviceAccountName`, 'spec.serviceAccount');
    }
    const variable =
      mainContainerOf(holder?.podTemplate).env?.findIndex(({ name }) => name === 'FLINK_PROPERTIES') ?? -1;
    if (variable >= 0) {
      const container = pod?.containers?.findIndex(({ name }) => name === MAIN_CONTAINER);
      yield flinkProperties(`${field}.containers[${container}].env[${variable}]`);
    }
    if (pod?.hostNetwork && mode === 'native' && !config.flag('kubernetes.hostnetwork.enabled')) {
      const fix = 'Set kubernetes.hostnetwork.enabled';
      yield { reason: 'IgnoredSetting', field: `${field}.hostNetwork`, message: 'is ignored in native mode', fix };
    }
  }
  for (const owner of ['master', 'taskmanager']) {
    const key = `containerized.${owner}.env.FLINK_PROPERTIES`;
    if (config.get(key)) yield flinkProperties(configField(config, key));
  }
  if (spec.ingress && !options['ingress.manage']) {
    yield {
      reason: 'IngressManagement',
      field: 'spec.ingress',
      message: "is ignored, since the operator's ingress.manage is off",
    };
  }
}

export function* warningsAbout(model: ResolvedSpec): Iterable<Warning> {
  const { job } = model.spec;
  if (job) yield* [...aboutState(model, job), ...aboutJob(model, job)];
  const own = flatten(model.spec.flinkConfiguration);
  yield* aboutConfiguration(model, own);
  yield* optionWarnings(own, model.version);
  yield* featureWarnings(model, own);
  yield* aboutZooKeeper(model);
  yield* aboutPods(model);
}
