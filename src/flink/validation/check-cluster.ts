import type { DeploymentSpec } from '../../api/flink-deployment.js';
import type { Problem } from '../../api/problem.js';
import { LOG_FILES } from '../config/built-in.js';
import { HA_STORAGE_DIR, SAVEPOINT_PATH } from '../config/keys.js';
import { checkZooKeeper } from '../ha/zookeeper-access.js';
import { resolveCluster, type ResolvedSpec } from '../model/resolved-spec.js';
import { MAIN_CONTAINER, ROLES } from '../names.js';
import { ingressRoute } from '../objects/ingress.js';
import { configFolder } from '../objects/mounts.js';
import { kerberosKeys, OperatorFileError, readOperatorFile, templateOf } from '../objects/operator-files.js';
import { mainContainerOf } from '../objects/pod-template.js';
import { PULL_POLICIES, spelledAs } from '../objects/pods.js';
import { isWithin } from '../paths.js';
import { atLeast } from '../version.js';
import { configField, optionField } from './check-config.js';

export const RESOURCE_NAME = /^[a-z]([-a-z\d]{0,43}[a-z\d])?$/;

/** A deletion gives the job's state up, so the advice says how to carry it over. */
export const RECREATE =
  'Revert this. To make the change, suspend the job with upgradeMode savepoint, note status.jobStatus.upgradeSavepointPath, ' +
  'delete the resource, and create it again with that path as spec.job.initialSavepointPath';

const TURN_ON_HA = `Set high-availability.type and ${HA_STORAGE_DIR}`;

export function* checkCluster(model: ResolvedSpec): Iterable<Problem> {
  const { spec, config, options, ha } = model;
  if (!RESOURCE_NAME.test(model.name)) {
    const message =
      'must be at most 45 lower-case letters, digits and hyphens, start with a letter and not end with a hyphen';
    yield { field: 'metadata.name', message };
  }
  if (!spec.flinkVersion) {
    yield { field: 'spec.flinkVersion', message: 'is required', fix: "Name the image's version, such as v1_20" };
  } else if (!atLeast(model.version, 1, 15)) {
    yield {
      field: 'spec.flinkVersion',
      message: `${spec.flinkVersion} is not supported`,
      fix: 'Use Flink 1.15 or later',
      isUnsupportedVersion: true,
    };
  }
  if (!spec.serviceAccount?.trim()) {
    yield {
      field: 'spec.serviceAccount',
      message: 'is required',
      fix: 'Name the account that the Flink pods run under',
    };
  }
  if (spec.imagePullPolicy?.trim() && !spelledAs(PULL_POLICIES, spec.imagePullPolicy.trim())) {
    yield { field: 'spec.imagePullPolicy', message: `must be one of ${PULL_POLICIES.join(', ')}` };
  }
  if (spec.ingress && !ingressRoute(model)) {
    const message = spec.ingress.template?.trim() ? 'does not expand to a host and a path' : 'is required';
    yield { field: 'spec.ingress.template', message, fix: 'Write it like flink.example.com/{{namespace}}/{{name}}' };
  }
  for (const file of Object.keys(spec.logConfiguration ?? {}).filter((file) => !Object.hasOwn(LOG_FILES, file))) {
    yield { field: `spec.logConfiguration.${file}`, message: `must be ${Object.keys(LOG_FILES).join(' or ')}` };
  }
  for (const role of ROLES) {
    if ((spec[role]?.replicas ?? 1) < 1) yield { field: `spec.${role}.replicas`, message: 'must be at least 1' };
  }
  if (ha.type === 'none') {
    if ((config.number('kubernetes.jobmanager.replicas') ?? 1) > 1) {
      const field = spec.jobManager?.replicas
        ? 'spec.jobManager.replicas'
        : configField(config, 'kubernetes.jobmanager.replicas');
      yield { field, message: 'can be above 1 only with high availability', fix: TURN_ON_HA };
    }
  } else if (ha.type !== 'other' && !ha.storageDir) {
    yield { field: configField(config, HA_STORAGE_DIR), message: 'is required with high availability' };
  }
  if (ha.type === 'zookeeper' && !ha.quorum) {
    yield { field: configField(config, 'high-availability.zookeeper.quorum'), message: 'is required with ZooKeeper' };
  }
  yield* checkZooKeeper(model);
  if (options['cluster.health-check.enabled'] && !options['jm-deployment-recovery.enabled']) {
    yield { field: optionField('cluster.health-check.enabled'), message: 'needs jm-deployment-recovery.enabled' };
  }
  if (model.scheduler === 'reactive' && model.mode === 'native') {
    yield {
      field: configField(config, 'scheduler-mode'),
      message: 'can be reactive only in standalone mode',
      fix: 'Set spec.mode',
    };
  }
}

export function* checkChange(model: ResolvedSpec, previous: DeploymentSpec | undefined): Iterable<Problem> {
  const { spec, config } = model;
  const { job } = spec;
  if (!previous) {
    if (job && config.get(SAVEPOINT_PATH) && !job.initialSavepointPath?.trim()) {
      const message = 'is not used, so the job would start empty';
      yield { field: configField(config, SAVEPOINT_PATH), message, fix: 'Move it to spec.job.initialSavepointPath' };
    }
    return;
  }
  const fix = RECREATE;
  if (!job !== !previous.job) yield { field: 'spec.job', message: 'cannot be added or removed once deployed', fix };
  if (model.mode !== (previous.mode ?? 'native'))
    yield { field: 'spec.mode', message: 'cannot change once deployed', fix };
  if (!job || !previous.job) return;

  const nonce = job.savepointRedeployNonce;
  const redeploys = nonce !== undefined && String(nonce) !== String(previous.job.savepointRedeployNonce);
  if (redeploys && !job.initialSavepointPath?.trim()) {
    yield { field: 'spec.job.initialSavepointPath', message: 'is required when savepointRedeployNonce changes' };
  }
  if (spec.flinkVersion === previous.flinkVersion) return;
  const onlyInHa =
    previous.job.state === 'suspended' &&
    previous.job.upgradeMode === 'last-state' &&
    resolveCluster(model, previous, model.defaults).ha.type !== 'none';
  if (onlyInHa && !redeploys && job.upgradeMode !== 'stateless') {
    yield {
      field: 'spec.flinkVersion',
      message: "cannot change while the job's state is only in HA data, which another version may not read",
      fix: `Resume the job on ${previous.flinkVersion} first, then change the version`,
    };
  }
}

/** The merged templates, and the operator's files that go into the pods. */
export function* checkPods(model: ResolvedSpec): Iterable<Problem> {
  const problems = new Map<string, Problem>();
  const add = (problem: Problem) => problems.set(problem.field + problem.message, problem);
  const attempt = <Result>(read: () => Result) => {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof OperatorFileError)) throw error;
      add(error.problem);
      return undefined;
    }
  };
  for (const key of kerberosKeys(model.config)) attempt(() => readOperatorFile(model, key));
  for (const role of ROLES) {
    const template = attempt(() => templateOf(model, role));
    const field = `spec.${model.spec[role]?.podTemplate ? `${role}.` : ''}podTemplate.spec.containers`;
    if (template?.spec?.containers?.some(({ name }) => !name)) {
      add({ field, message: 'has a container without a name', fix: `Flink's own is called ${MAIN_CONTAINER}` });
    }
    const folder = configFolder(model);
    if (
      mainContainerOf(template).volumeMounts?.some(
        ({ mountPath = '' }) => isWithin(folder, mountPath) && isWithin(mountPath, folder),
      )
    ) {
      add({
        field,
        message: `mounts a volume at ${folder}, where Flink's configuration goes`,
        fix: 'Mount it elsewhere',
      });
    }
  }
  yield* problems.values();
}
