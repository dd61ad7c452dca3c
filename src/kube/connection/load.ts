// Which cluster, user and namespace kubectl would take.
import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { readKubeconfigFile, type KubeconfigFile } from './kubeconfig-file.js';

const POD_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

export interface KubeConfigSource {
  file?: string;
  context?: string;
  /** What stands for `/` in the paths of the pod's service account. */
  root?: string;
}

/** Loads a file, or else what kubectl would use, or else the pod's service account. */
export function loadKubeConfig({ file, context, root = '' }: KubeConfigSource = {}): KubeConfig {
  const files = (file ? [file] : defaultFiles()).flatMap((path) => read(path, { mayBeMissing: !file }));
  const currentContext = context || files.find((each) => each.currentContext)?.currentContext;
  const config = new KubeConfig();
  if (currentContext) {
    config.loadFromOptions({
      clusters: firstOfEachName(files.flatMap(({ clusters }) => clusters)),
      users: firstOfEachName(files.flatMap(({ users }) => users)),
      contexts: firstOfEachName(files.flatMap(({ contexts }) => contexts)),
      currentContext,
    });
    if (!config.getContextObject(currentContext))
      throw new Error(`the kubeconfig has no context named ${currentContext}`);
  } else if (!file && isInPod(root)) config.loadFromCluster(root);
  else if (files.length > 0) throw new Error('the kubeconfig has no current context: pass --context');
  else throw new Error('there is no kubeconfig: pass --kubeconfig or set KUBECONFIG');
  return config;
}

function defaultFiles(): string[] {
  const { KUBECONFIG, HOME } = process.env;
  if (KUBECONFIG) return KUBECONFIG.split(delimiter).filter(Boolean);
  // A container's user often may not enter the folder that HOME names.
  return [join(HOME ?? homeOnWindows(), '.kube', 'config')].filter(existsSync);
}

/** Elsewhere `homedir` throws for a user that the system does not list, as in many containers. */
const homeOnWindows = () => (process.platform === 'win32' ? homedir() : '');

function read(path: string, { mayBeMissing }: { mayBeMissing: boolean }): KubeconfigFile[] {
  try {
    return [readKubeconfigFile(path)];
  } catch (cause) {
    if (mayBeMissing && (cause as NodeJS.ErrnoException).code === 'ENOENT') return [];
    throw new Error(`cannot read the kubeconfig ${path}`, { cause });
  }
}

/** An entry is taken whole: a later file adds no field to it. */
const firstOfEachName = <T extends { name: string }>(entries: T[]): T[] =>
  entries.filter(({ name }, index) => entries.findIndex((other) => other.name === name) === index);

const isInPod = (root: string): boolean =>
  !!process.env.KUBERNETES_SERVICE_HOST &&
  !!process.env.KUBERNETES_SERVICE_PORT &&
  existsSync(`${root}${POD_ACCOUNT}/token`);

/**
 * Only then is the process known to be inside the cluster that it talks to. Being in some pod is not enough: with a
 * kubeconfig for another cluster, a Service's name would lead to a stranger's job.
 */
export function usesPodAccount(config: KubeConfig | undefined): boolean {
  const provider = config?.getCurrentUser()?.authProvider as { config?: { tokenFile?: string } } | undefined;
  return !!provider?.config?.tokenFile?.endsWith(`${POD_ACCOUNT}/token`);
}

/** The namespace of a command that is given none: the context's, or else the pod's. */
export function defaultNamespace(config: KubeConfig, root = ''): string {
  const named = !usesPodAccount(config) && config.getContextObject(config.getCurrentContext())?.namespace;
  if (named || !isInPod(root)) return named || 'default';
  const file = `${root}${POD_ACCOUNT}/namespace`;
  return process.env.POD_NAMESPACE || (existsSync(file) && readFileSync(file, 'utf8').trim()) || 'default';
}
