import type { Container, Pod } from '../../api/kubernetes.js';
import { configMaps } from '../../kube/kinds.js';
import type { Registry } from '../server/registry.js';
import { Settings } from './settings.js';

export interface Command {
  role: 'application' | 'session' | 'taskmanager';
  native: boolean;
  container: Container;
}

/** What a Flink process knows when it has started. */
export interface Launch extends Command {
  pod: Pod;
  namespace: string;
  clusterId: string;
  image: string;
  /** Such as `1.20`. */
  version: string;
  settings: Settings;
}

const STANDALONE_ROLES = new Map<string, Command['role']>([
  ['standalone-job', 'application'],
  ['jobmanager', 'session'],
  ['taskmanager', 'taskmanager'],
]);

/** What the official image would run for this pod, if it is Flink at all. */
export function commandOf(pod: Pod): Command | undefined {
  for (const container of pod.spec?.containers ?? []) {
    const [first = '', , script = ''] = container.args ?? [];
    const standalone = STANDALONE_ROLES.get(first);
    if (standalone) return { role: standalone, native: false, container };
    if (script.startsWith('kubernetes-taskmanager.sh')) return { role: 'taskmanager', native: true, container };
    const [, target] = /^kubernetes-jobmanager\.sh kubernetes-(application|session)/.exec(script) ?? [];
    if (target) return { role: target as Command['role'], native: true, container };
  }
  return undefined;
}

/** The files that a container sees in a directory that is mounted from a ConfigMap. */
export function filesAt(registry: Registry, pod: Pod, container: Container, directory: string): Record<string, string> {
  const mount = container.volumeMounts?.find(({ mountPath }) => mountPath.replace(/\/$/, '') === directory);
  const { name, items } = pod.spec?.volumes?.find((volume) => volume.name === mount?.name)?.configMap ?? {};
  const data = (name && registry.get(configMaps, { namespace: pod.metadata.namespace, name })?.data) || {};
  return items ? Object.fromEntries(items.map(({ key, path }) => [path, data[key] ?? ''])) : data;
}

export const isAtLeast = (version: string, wanted: string): boolean =>
  version.localeCompare(wanted, 'en', { numeric: true }) >= 0;

export const CONF_DIR = '/opt/flink/conf';

/** Every pod of a cluster reads the same YAML, which is slow to parse. */
let lastYaml: { text: string; settings: Settings } | undefined;

function readYaml(text: string): Settings {
  if (lastYaml?.text !== text) lastYaml = { text, settings: Settings.fromYamlFile(text) };
  return lastYaml.settings;
}

/** Throws when Flink could not start. */
export function readLaunch(registry: Registry, pod: Pod, command: Command): Launch {
  const { image = '', env } = command.container;
  const directory = env?.find(({ name }) => name === 'FLINK_CONF_DIR')?.value ?? CONF_DIR;
  const { 'flink-conf.yaml': legacy, 'config.yaml': yaml } = filesAt(registry, pod, command.container, directory);
  const found = legacy === undefined ? yaml && readYaml(yaml) : Settings.fromLegacyFile(legacy);
  if (!found) throw new Error(`The Flink config file in ${directory} does not exist.`);

  const declared = found.text('$internal.flink.version')?.slice(1).replace('_', '.');
  const version = /(?:^|\/)flink:(\d\.\d+)/.exec(image)?.[1] ?? declared ?? (legacy ? '1.20' : '2.1');
  const readable = isAtLeast(version, '2.0') ? yaml && readYaml(yaml) : (legacy || isAtLeast(version, '1.19')) && found;
  if (!readable) throw new Error(`Flink ${version} does not read the config file in ${directory}.`);

  const settings = command.native ? readable : readable.with(commandLineSettings(command));
  const clusterId = settings.text('kubernetes.cluster-id') ?? pod.metadata.labels?.app ?? pod.metadata.name;
  return { ...command, pod, namespace: pod.metadata.namespace!, clusterId, image, version, settings };
}

const OPTIONS: [names: RegExp, key: string][] = [
  [/^(--job-classname|-j)$/, '$internal.application.main'],
  [/^(--fromSavepoint|-s)$/, 'execution.state-recovery.path'],
  [/^(--job-id|-jid)$/, '$internal.pipeline.job-id'],
  [/^(--jars|-jars)$/, 'pipeline.jars'],
  [/^(--host|-h)$/, 'jobmanager.rpc.address'],
  [/^(--webui-port|-r)$/, 'rest.port'],
  [/^(--configDir|-c)$/, '$internal.deployment.config-dir'],
];

/** Flink takes the leading arguments that look like its own options; the rest go to the job. */
function commandLineSettings({ role, container: { args = [], env = [] } }: Command): Record<string, string | string[]> {
  const expand = (whole: string, name?: string) => {
    const variable = env.findLast((one) => one.name === name);
    if (!name) return '$';
    return variable ? (variable.value ?? `<${name}>`) : whole;
  };
  const rest = args.slice(1).map((arg) => arg.replace(/\$\$|\$\(([^)]*)\)/g, expand));
  const settings: Record<string, string | string[]> = {};
  for (let option = rest.shift(); option !== undefined && option !== '--'; option = rest.shift()) {
    const key = OPTIONS.find(([names]) => names.test(option))?.[1];
    if (key) settings[key] = rest.shift() ?? '';
    else if (/^(--allowNonRestoredState|-n)$/.test(option))
      settings['execution.savepoint.ignore-unclaimed-state'] = 'true';
    else if (option.startsWith('-D')) {
      const [name = '', ...value] = (option.slice(2) || (rest.shift() ?? '')).split('=');
      settings[name] = value.join('=');
    } else {
      rest.unshift(option);
      break;
    }
  }
  // It lays the command line's restore settings over the file's, and has no option for the claim mode.
  const claimMode: typeof settings =
    role === 'application' ? { 'execution.state-recovery.claim-mode': 'NO_CLAIM' } : {};
  return { ...settings, ...claimMode, '$internal.application.program-args': rest };
}
