// Where the stores for Flink's REST API come from. A path in a spec is only ever looked up among its pods' mounts.
import { readFile } from 'node:fs/promises';
import { posix } from 'node:path';
import type { KubeClient } from '../../kube/client.js';
import { secrets } from '../../kube/kinds.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { templateOf } from '../objects/operator-files.js';
import { mainContainerOf } from '../objects/pod-template.js';
import { isWithin } from '../paths.js';
import type { StoreFile } from './tls-formats.js';

/** The operator's own stores: paths of JKS, PKCS12 or PEM files. */
export interface KeyStoreFiles {
  trustStore?: string;
  keyStore?: string;
  /** For a PEM key that is apart from its certificate. */
  key?: string;
  password?: string;
}

export interface StoreSource {
  /** For messages. */
  name: string;
  load(kube: KubeClient): Promise<StoreFile>;
}

type Holds = StoreFile['holds'];

/** The files that the Apache operator's variables name. */
export function keyStoreFiles(env: Record<string, string | undefined>): KeyStoreFiles | undefined {
  const [trustStore, keyStore] = [env.OPERATOR_TRUSTSTORE_PATH, env.OPERATOR_KEYSTORE_PATH];
  if (!trustStore && !keyStore) return undefined;
  return { trustStore, keyStore, key: env.OPERATOR_KEY_PATH, password: env.OPERATOR_KEYSTORE_PASSWORD };
}

export function ownStore(files: KeyStoreFiles, holds: Holds): StoreSource | undefined {
  const [path, key] = holds === 'key' ? [files.keyStore, files.key] : [files.trustStore];
  if (!path) return undefined;
  const load = async () => {
    const parts = await Promise.all([path, ...(key ? [key] : [])].map((each) => readFile(each)));
    return { bytes: Buffer.concat(parts), password: files.password, holds };
  };
  return { name: `the operator's ${holds} store`, load };
}

/** A setting for REST, or else the general one. */
export const tlsSetting = ({ config }: ResolvedSpec, name: string): string | undefined =>
  config.get(`security.ssl.rest.${name}`) ?? config.get(`security.ssl.${name}`);

export const needsClientCertificate = ({ rest, config }: ResolvedSpec): boolean =>
  rest.tls && config.flag('security.ssl.rest.authentication-enabled') === true;

interface SecretSource {
  name?: string;
  items?: { key: string; path: string }[];
}

/** The Secrets, each with a key, that may put a file at `path` in the JobManager. */
function secretsAt(model: ResolvedSpec, path: string): { name: string; key: string }[] {
  const template = templateOf(model, 'jobManager');
  const sourcesOf = (volumeName: string): SecretSource[] => {
    const { secret, projected } = template.spec?.volumes?.find(({ name }) => name === volumeName) ?? {};
    if (secret) return [{ name: secret.secretName, items: secret.items }];
    return projected?.sources?.flatMap(({ secret }) => secret ?? []) ?? [];
  };
  const mounts: { at: string; subPath?: string; sources: SecretSource[] }[] = [
    ...Object.entries(model.config.map('kubernetes.secrets')).map(([name, at]) => ({ at, sources: [{ name }] })),
    ...(mainContainerOf(template).volumeMounts ?? []).map(({ name, mountPath = '', subPath }) => ({
      at: mountPath,
      subPath,
      sources: sourcesOf(name),
    })),
  ];
  const [innermost] = mounts.filter(({ at }) => isWithin(at, path)).sort((a, b) => b.at.length - a.at.length);
  if (!innermost) return [];
  const file = posix.join(innermost.subPath ?? '', posix.relative(posix.join('/', innermost.at), path));
  return innermost.sources.flatMap(({ name, items }) => {
    const key = items?.length ? items.find(({ path }) => posix.normalize(path) === file)?.key : file;
    return name && key ? { name, key } : [];
  });
}

/** The store that the JobManager itself is configured with. */
export function podStore(model: ResolvedSpec, holds: Holds): StoreSource | undefined {
  const path = tlsSetting(model, `${holds}store`);
  if (!path) return undefined;
  const [password, keyPassword] = [tlsSetting(model, `${holds}store-password`), tlsSetting(model, 'key-password')];
  const load = async (kube: KubeClient) => {
    const candidates = secretsAt(model, posix.resolve('/opt/flink', path));
    for (const { name, key } of candidates) {
      const { data = {} } = (await kube.get(secrets, { namespace: model.namespace, name })) ?? {};
      if (Object.hasOwn(data, key)) return { bytes: Buffer.from(data[key]!, 'base64'), password, keyPassword, holds };
    }
    const [first] = candidates;
    throw new Error(first ? `Secret ${first.name} has no key ${first.key}` : 'the pods mount no Secret at its path');
  };
  return { name: `the cluster's ${holds} store`, load };
}
