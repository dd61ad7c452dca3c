// What is legal but probably not what its author meant.
import type { JobSpec } from '../../api/job.js';
import { explainIgnored, overlayOptions } from '../../api/options.js';
import type { Problem } from '../../api/problem.js';
import { flatten, FlinkConfig } from '../config/config.js';
import { CHECKPOINT_DIR, currentName, HA_STORAGE_DIR, SAVEPOINT_DIR, SAVEPOINT_PATH } from '../config/keys.js';
import { meaningOf } from '../config/meaning.js';
import { outlivesPods } from '../model/durability.js';
import { type ResolvedSpec, specSettings } from '../model/resolved-spec.js';
import { usesResources } from '../model/resources.js';
import { claimsSavepoint } from '../model/summary.js';
import { ROLES } from '../names.js';
import { mainContainerOf, specTemplate } from '../objects/pod-template.js';
import { configField, optionField } from './check-config.js';

/** `reason` is that of the Event which reports it. */
export type Warning = Problem & {
  reason:
    | 'ConflictingSettings'
    | 'NoSavepointDirectory'
    | 'UpgradeModeOmitted'
    | 'NoHighAvailability'
    | 'EphemeralState'
    | 'IgnoredSetting'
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
  const variables = new Set(
    mainContainerOf(specTemplate(spec, 'jobManager', model.options)).env?.map(({ name }) => name),
  );
  for (const [index, arg] of (job.args ?? []).entries()) {
    if (![...arg.matchAll(/\$\(([\w.-]+)\)/g)].some(([, name]) => variables.has(name!))) continue;
    const message = 'refers to an environment variable, but reaches the job as written';
    yield { reason: 'LiteralArgument', field: `spec.job.args[${index}]`, message, fix: 'Read the variable in the job' };
  }
}

function* aboutConfiguration({ spec, options }: ResolvedSpec): Iterable<Warning> {
  const own = flatten(spec.flinkConfiguration);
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
    if (pod?.hostNetwork && mode === 'native' && !config.flag('kubernetes.hostnetwork.enabled')) {
      const fix = 'Set kubernetes.hostnetwork.enabled';
      yield { reason: 'IgnoredSetting', field: `${field}.hostNetwork`, message: 'is ignored in native mode', fix };
    }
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
  yield* aboutConfiguration(model);
  yield* aboutPods(model);
}
