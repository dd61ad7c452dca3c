// The files that Flink's pods get from the operator, and the objects that hold them.
import { posix } from 'node:path';
import type { ConfigMap, Container, PodSpec, PodTemplate, Secret } from '../../api/kubernetes.js';
import { LOG_FILES } from '../config/built-in.js';
import { configFile } from '../config/config-file.js';
import { GATE_JAR_BASE64 } from '../gate/gate-jar.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { configMapName, labelsOf, podTemplateName } from '../names.js';
import { isWithin } from '../paths.js';
import { configuredClaims } from './claims.js';
import { hasJarIn, KEYTAB_FOLDER, KRB5_FILE, type Launch, launchSettings, USER_LIB } from './launch.js';
import { kerberosKeys, KEYTAB, readOperatorFile } from './operator-files.js';

type Volume = NonNullable<PodSpec['volumes']>[number];

export interface Mount {
  volume: Volume;
  at: { mountPath: string; subPath?: string; readOnly?: boolean };
  env?: Container['env'];
  /** Absent when the volume needs no object, or uses one of the user's. */
  object?: ConfigMap | Secret;
}

const GATE_JAR = 'operator-gate.jar';

export const configFolder = ({ config }: ResolvedSpec): string =>
  config.get('kubernetes.flink.conf.dir') ?? '/opt/flink/conf';

const metadataOf = ({ namespace, mode }: ResolvedSpec, { clusterId }: Launch, name: string) => ({
  name,
  namespace,
  labels: labelsOf(mode, clusterId),
});

function filesMount(
  model: ResolvedSpec,
  launch: Launch,
  volume: string,
  name: string,
  data: Record<string, string>,
  at: Mount['at'],
  binaryData?: Record<string, string>,
): Mount {
  return {
    volume: { name: volume, configMap: { name, items: Object.keys(data).map((key) => ({ key, path: key })) } },
    at,
    object: { apiVersion: 'v1', kind: 'ConfigMap', metadata: metadataOf(model, launch, name), data, binaryData },
  };
}

function hadoopMounts(model: ResolvedSpec, launch: Launch): Mount[] {
  const { config, defaults } = model;
  if (config.flag('kubernetes.decorator.hadoop-conf-mount.enabled') === false) return [];
  const [name, at] = ['hadoop-config-volume', { mountPath: '/opt/hadoop/conf' }];
  const env = [{ name: 'HADOOP_CONF_DIR', value: at.mountPath }];
  const existing = config.get('kubernetes.hadoop.conf.config-map.name');
  if (existing) return [{ volume: { name, configMap: { name: existing } }, at, env }];
  const files = defaults.hadoopFiles ?? {};
  if (Object.keys(files).length === 0) return [];
  return [{ ...filesMount(model, launch, name, `hadoop-config-${launch.clusterId}`, files, at), env }];
}

function kerberosMount(model: ResolvedSpec, launch: Launch, key: string): Mount {
  const content = readOperatorFile(model, key);
  if (key !== KEYTAB) {
    const [name, at] = [`kerberos-krb5conf-${launch.clusterId}`, { mountPath: KRB5_FILE, subPath: 'krb5.conf' }];
    return filesMount(model, launch, 'kerberos-krb5conf-volume', name, { 'krb5.conf': content.toString() }, at);
  }
  const secretName = `kerberos-keytab-${launch.clusterId}`;
  const data = { [posix.basename(model.config.get(KEYTAB)!)]: content.toString('base64') };
  return {
    volume: { name: 'kerberos-keytab-volume', secret: { secretName } },
    at: { mountPath: KEYTAB_FOLDER },
    object: { apiVersion: 'v1', kind: 'Secret', metadata: metadataOf(model, launch, secretName), data },
  };
}

/** What both roles mount. A native JobManager gives its TaskManagers the same, by these very names. */
export function sharedMounts(model: ResolvedSpec, launch: Launch): Mount[] {
  const { name, text } = configFile(launchSettings(model, launch), model.version);
  const files = { ...LOG_FILES, ...model.defaults.logFiles, ...model.spec.logConfiguration, [name]: text };
  const [at, jar] = [{ mountPath: configFolder(model) }, launch.gate && { [GATE_JAR]: GATE_JAR_BASE64 }];
  return [
    ...Object.entries(model.config.map('kubernetes.secrets')).map(([secretName, mountPath]) => ({
      volume: { name: `${secretName}-volume`, secret: { secretName } },
      at: { mountPath },
    })),
    ...configuredClaims(model).map(({ claimName, mountPath, readOnly }) => ({
      volume: { name: `${claimName.replaceAll('.', '-')}-pvc`, persistentVolumeClaim: { claimName } },
      at: { mountPath, readOnly: readOnly || undefined },
    })),
    ...hadoopMounts(model, launch),
    ...kerberosKeys(model.config).map((key) => kerberosMount(model, launch, key)),
    filesMount(model, launch, 'flink-config-volume', configMapName(launch.clusterId), files, at, jar),
  ];
}

/** On Flink's own class path, where its REST server looks for further handlers. */
export function gateMounts({ gate, clusterId }: Launch): Mount[] {
  const configMap = { name: configMapName(clusterId), items: [{ key: GATE_JAR, path: GATE_JAR }] };
  const at = { mountPath: `/opt/flink/lib/${GATE_JAR}`, subPath: GATE_JAR };
  return gate ? [{ volume: { name: 'operator-gate-volume', configMap }, at }] : [];
}

/** The template from which a native JobManager makes its TaskManagers. JSON is YAML that no parser retypes. */
export function podTemplateMount(model: ResolvedSpec, launch: Launch, { metadata, spec }: PodTemplate): Mount {
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { ...metadata, name: 'taskmanager' }, spec };
  const data = { 'taskmanager-pod-template.yaml': `${JSON.stringify(pod, null, 2)}\n` };
  const at = { mountPath: '/opt/flink/pod-template' };
  return filesMount(model, launch, 'pod-template-volume', podTemplateName(launch.clusterId), data, at);
}

/** Empty folders for the JobManager, except where one would hide the job's jar or the user's own volume. */
export function scratchMounts(model: ResolvedSpec, main: Container): Mount[] {
  const { job } = model.spec;
  const folders = [['user-artifacts-volume', model.config.get('user.artifacts.base-dir') ?? '/opt/flink/artifacts']];
  // A standalone JobManager looks for a main class in the job's jar only if this folder exists.
  if (model.mode === 'standalone' && job?.jarURI && !job.entryClass) folders.push(['user-lib-dir', USER_LIB]);
  const own = [...(main.volumeMounts ?? []), ...configuredClaims(model)];
  return (folders as [string, string][])
    .filter(([, folder]) => !hasJarIn(model, folder) && !own.some(({ mountPath }) => isWithin(folder, mountPath ?? '')))
    .map(([name, mountPath]) => ({ volume: { name, emptyDir: {} }, at: { mountPath } }));
}
