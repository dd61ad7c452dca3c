// Settings that name a file on the operator's own disk, whose content then goes into the cluster.
import { posix } from 'node:path';
import { parse } from 'yaml';
import { parseDeploymentSpec } from '../../api/flink-deployment.js';
import type { PodTemplate } from '../../api/kubernetes.js';
import { describeProblem, type Problem } from '../../api/problem.js';
import type { FlinkConfig } from '../config/config.js';
import { baselineFor } from '../config/defaults.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { componentOf, type Role } from '../names.js';
import { isWithin } from '../paths.js';
import { specTemplate } from './pod-template.js';

export const KEYTAB = 'security.kerberos.login.keytab';
export const KRB5_CONF = 'security.kerberos.krb5-conf.path';

export class OperatorFileError extends Error {
  override name = 'OperatorFileError';
  readonly problem: Problem;

  constructor(problem: Problem, options?: ErrorOptions) {
    super(describeProblem(problem), options);
    this.problem = problem;
  }
}

export const templateFileKey = (config: FlinkConfig, role: Role): string | undefined =>
  [componentOf(role), 'default'].map((name) => `kubernetes.pod-template-file.${name}`).find((key) => config.get(key));

/** The Kerberos settings whose files the operator has to ship. */
export function kerberosKeys(config: FlinkConfig): string[] {
  if (config.flag('kubernetes.decorator.kerberos-mount.enabled') === false) return [];
  const keys = config.get('security.kerberos.login.principal') ? [KEYTAB, KRB5_CONF] : [KRB5_CONF];
  return keys.filter((key) => config.get(key));
}

const fieldOf = (model: ResolvedSpec, key: string) => `spec.flinkConfiguration.${model.config.spellingOf(key)}`;

/** The only way to a file of the operator's: it must be the administrator's own setting, or allowed. */
export function readOperatorFile(model: ResolvedSpec, key: string): Buffer {
  const { defaults, namespace, version, config, options } = model;
  const [path, field] = [config.get(key) ?? '', fieldOf(model, key)];
  const allowed =
    path === baselineFor(defaults, namespace, version).config.get(key) ||
    (posix.isAbsolute(path) &&
      !path.split('/').includes('..') &&
      options['user.files.allowed-paths'].some((folder) => posix.isAbsolute(folder) && isWithin(folder, path)));
  if (!allowed) {
    const instead = key.startsWith('security.')
      ? 'mount the file yourself and set kubernetes.decorator.kerberos-mount.enabled to false'
      : 'use spec.podTemplate';
    throw new OperatorFileError({
      field,
      message: "names a file on the operator's disk that is not allowed",
      fix: `Have it added to kubernetes.operator.user.files.allowed-paths, or ${instead}`,
    });
  }
  try {
    if (!defaults.readFile) throw new Error('no files are available');
    return defaults.readFile(path);
  } catch (cause) {
    throw new OperatorFileError({ field, message: 'names a file that the operator cannot read' }, { cause });
  }
}

/** The template that a role's pods start from: the spec's, or else a file's. */
export function templateOf(model: ResolvedSpec, role: Role): PodTemplate {
  const template = specTemplate(model.spec, role, model.options);
  const key = templateFileKey(model.config, role);
  if (template || !key) return template ?? {};
  const text = readOperatorFile(model, key).toString();
  // The parser's own message would quote the file.
  const malformed = new OperatorFileError({
    field: fieldOf(model, key),
    message: 'names a file that is not a pod template',
  });
  let podTemplate: unknown;
  try {
    podTemplate = parse(text, { version: '1.1', logLevel: 'error' });
  } catch {
    throw malformed;
  }
  const parsed = parseDeploymentSpec({ podTemplate });
  if ('problems' in parsed) throw malformed;
  return parsed.spec.podTemplate ?? {};
}
