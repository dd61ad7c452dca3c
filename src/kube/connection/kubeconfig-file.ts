// One kubeconfig file, as kubectl reads it. The client library drops fields, and refuses entries that kubectl accepts.
import { isUtf8 } from 'node:buffer';
import { readFileSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import type { Cluster, Context, User } from '@kubernetes/client-node';
// Not `yaml`, whose first use would add 10 ms to every start. The client library loads this one anyway.
import yaml from 'js-yaml';

export interface ExecConfig {
  apiVersion?: string;
  command?: string;
  args?: string[];
  env?: { name?: string; value?: string }[];
  installHint?: string;
  interactiveMode?: string;
  provideClusterInfo?: boolean;
}

export interface FullCluster extends Cluster {
  disableCompression?: boolean;
  /** What the cluster's entry has to tell an exec plug-in. */
  execConfig?: unknown;
}

export interface FullUser extends User {
  exec?: ExecConfig;
  tokenFile?: string;
  impersonateUid?: string;
  impersonateGroups?: string[];
  impersonateExtra?: Record<string, string[] | undefined>;
}

export interface KubeconfigFile {
  clusters: FullCluster[];
  users: FullUser[];
  contexts: Context[];
  currentContext?: string;
}

const TRUE = /^(y|Y|yes|Yes|YES|true|True|TRUE|on|On|ON)$/;
const FALSE = /^(n|N|no|No|NO|false|False|FALSE|off|Off|OFF)$/;

/** kubectl knows the merge keys and the booleans of YAML 1.1, but takes a date for text. */
const KUBECTL_YAML = yaml.CORE_SCHEMA.extend({
  implicit: [
    new yaml.Type('tag:yaml.org,2002:merge', { kind: 'scalar', resolve: (text) => text === '<<' }),
    new yaml.Type('tag:yaml.org,2002:bool', {
      kind: 'scalar',
      resolve: (text: string) => TRUE.test(text) || FALSE.test(text),
      construct: (text: string) => TRUE.test(text),
    }),
  ],
});

/** A place in a document. Its errors name the field and never the value, which may be a token. */
export class Field {
  constructor(
    readonly value: unknown,
    readonly path = '',
  ) {}

  static parse(text: string): Field {
    try {
      // With `json`, the last of a repeated key counts.
      return new Field(yaml.loadAll(text, null, { schema: KUBECTL_YAML, json: true })[0]);
    } catch (error) {
      // eslint-disable-next-line preserve-caught-error -- it quotes the text
      throw new Error(`the YAML breaks at line ${(error as yaml.YAMLException).mark.line + 1}`);
    }
  }

  at(key: string): Field {
    return new Field(this.map()?.[key], this.path ? `${this.path}.${key}` : key);
  }

  map = () => this.#as<Record<string, unknown>>('a map', (value) => typeof value === 'object' && !Array.isArray(value));
  /** As in Go, empty text is the same as none. */
  text = () => this.#as<string>('text', (value) => typeof value === 'string') || undefined;
  flag = () => this.#as<boolean>('true or false', (value) => typeof value === 'boolean');
  items = () => this.#as<unknown[]>('a list', Array.isArray)?.map((item, i) => new Field(item, `${this.path}[${i}]`));
  texts = () => this.items()?.map((item) => item.text() ?? '');

  #as<T>(what: string, fits: (value: unknown) => boolean): T | undefined {
    if (this.value === undefined || this.value === null) return undefined;
    if (!fits(this.value)) throw new Error(`${this.path || 'the document'} must be ${what}`);
    return this.value as T;
  }
}

export function readKubeconfigFile(file: string): KubeconfigFile {
  const bytes = readFileSync(file);
  if (!isUtf8(bytes)) throw new Error('it is not UTF-8 text. Save it as UTF-8');
  const root = Field.parse(bytes.toString());
  for (const [key, expected] of Object.entries({ apiVersion: 'v1', kind: 'Config' })) {
    if ((root.at(key).text() ?? expected) !== expected) throw new Error(`its ${key} is not ${expected}`);
  }
  const folder = dirname(file);
  return {
    clusters: named(root, 'cluster', (entry) => clusterOf(entry, folder)),
    users: named(root, 'user', (entry) => userOf(entry, folder)),
    contexts: named(root, 'context', (entry) => ({
      cluster: entry.at('cluster').text() ?? '',
      user: entry.at('user').text() ?? '',
      namespace: entry.at('namespace').text(),
    })),
    currentContext: root.at('current-context').text(),
  };
}

function named<T>(root: Field, what: string, read: (entry: Field) => T): (T & { name: string })[] {
  const names = new Set<string>();
  return (root.at(`${what}s`).items() ?? []).map((item) => {
    const name = item.at('name').text() ?? '';
    if (names.has(name)) throw new Error(`it has two ${what}s named ${name}`);
    names.add(name);
    return { name, ...read(item.at(what)) };
  });
}

function pathOf(field: Field, folder: string): string | undefined {
  const path = field.text();
  return path && resolve(folder, path);
}

function clusterOf(cluster: Field, folder: string): Omit<FullCluster, 'name'> {
  const extensions = cluster.at('extensions').items();
  const forPlugin = extensions?.find((each) => each.at('name').text() === 'client.authentication.k8s.io/exec');
  return {
    server: cluster.at('server').text()?.replace(/\/$/, '') ?? '',
    caFile: pathOf(cluster.at('certificate-authority'), folder),
    caData: cluster.at('certificate-authority-data').text(),
    skipTLSVerify: cluster.at('insecure-skip-tls-verify').flag() ?? false,
    tlsServerName: cluster.at('tls-server-name').text(),
    proxyUrl: cluster.at('proxy-url').text(),
    disableCompression: cluster.at('disable-compression').flag(),
    execConfig: forPlugin?.at('extension').value,
  };
}

function userOf(user: Field, folder: string): Omit<FullUser, 'name'> {
  const extra = user.at('as-user-extra');
  return {
    certFile: pathOf(user.at('client-certificate'), folder),
    certData: user.at('client-certificate-data').text(),
    keyFile: pathOf(user.at('client-key'), folder),
    keyData: user.at('client-key-data').text(),
    token: user.at('token').text(),
    tokenFile: pathOf(user.at('tokenFile'), folder),
    username: user.at('username').text(),
    password: user.at('password').text(),
    impersonateUser: user.at('as').text(),
    impersonateUid: user.at('as-uid').text(),
    impersonateGroups: user.at('as-groups').texts(),
    impersonateExtra: Object.fromEntries(Object.keys(extra.map() ?? {}).map((key) => [key, extra.at(key).texts()])),
    authProvider: user.at('auth-provider').map(),
    exec: user.at('exec').map() && execOf(user.at('exec'), folder),
  };
}

function execOf(exec: Field, folder: string): ExecConfig {
  const command = exec.at('command').text();
  const variables = exec.at('env').items();
  return {
    apiVersion: exec.at('apiVersion').text(),
    // A bare name is looked for on the PATH.
    command: command && command !== basename(command) ? resolve(folder, command) : command,
    args: exec.at('args').texts(),
    env: variables?.map((each) => ({ name: each.at('name').text(), value: each.at('value').text() ?? '' })),
    installHint: exec.at('installHint').text(),
    interactiveMode: exec.at('interactiveMode').text(),
    provideClusterInfo: exec.at('provideClusterInfo').flag(),
  };
}
