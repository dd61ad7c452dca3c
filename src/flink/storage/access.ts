// Decides what a resource may make the operator read. Pure: links on disk are checked when a place is opened.
import { posix } from 'node:path';
import { OPTION_PREFIX } from '../../api/options.js';
import type { FlinkConfig } from '../config/config.js';
import { type Baseline, baselineFor } from '../config/defaults.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { isWithin, schemeOf } from '../paths.js';
import { type FilePlace, type Place, type S3Connection, StorageError } from './storage.js';

/** A resource's settings, with what is needed to tell them from the administrator's. */
export type Tenant = Pick<ResolvedSpec, 'config' | 'options' | 'namespace' | 'defaults' | 'version'>;

export const administratorOf = ({ defaults, namespace, version }: Tenant): Baseline =>
  baselineFor(defaults, namespace, version);

export const S3_SCHEMES = ['s3', 's3a', 's3p'];

/** A bucket and a path in it, or a path alone. Like Flink, it takes the text literally, with no percent-decoding. */
function parse(uri: string): { bucket?: string; path: string } | undefined {
  const isS3 = S3_SCHEMES.includes(schemeOf(uri) ?? '');
  const pattern = isS3 ? /^\w+:\/\/(?<bucket>\w[\w.-]*)(?<path>\/.*)?$/ : /^(?:file:(?:\/\/)?)?(?<path>\/(?!\/).*)$/i;
  const match = pattern.exec(uri);
  const { bucket, path = '/' } = match?.groups ?? {};
  // Servers and proxies differ in what they make of these, so they could lead out of an allowed prefix.
  const isAmbiguous = path.split('/').includes('..') || /[\\\p{Cc}]/u.test(path);
  return match && !isAmbiguous ? { bucket, path: posix.normalize(path).replace(/(?<=.)\/$/, '') } : undefined;
}

/** The outermost of the allowed places that holds this one. */
function rootOf({ bucket, path }: { bucket?: string; path: string }, allowed: string[]): string | undefined {
  return allowed
    .flatMap((uri) => parse(uri) ?? [])
    .filter((root) => root.bucket === bucket && isWithin(root.path, path))
    .sort((a, b) => a.path.length - b.path.length)[0]?.path;
}

/** Where the operator finds what the tenant's pods know as `uri`. Throws a `StorageError` if it may not look there. */
export function placeOf(tenant: Tenant, uri: string): Place {
  const target = parse(uri);
  if (!target) throw new StorageError('the operator reads only S3 and file URIs, with no ".." or credentials in them');
  const root = rootOf(target, tenant.options['storage.allowed-locations']);
  if (root === undefined) {
    throw new StorageError(`it is not in ${OPTION_PREFIX}storage.allowed-locations for namespace ${tenant.namespace}`);
  }
  const { bucket, path } = target;
  if (bucket) return { kind: 's3', uri, bucket, key: path.slice(1), connection: connectionOf(tenant, bucket) };

  const [mount] = Object.entries(tenant.options['storage.mounts'])
    .filter(([inPods]) => isWithin(inPods, path))
    .sort(([a], [b]) => b.length - a.length);
  if (!mount) return { kind: 'file', uri, path, root };
  const [inPods, here] = mount;
  const moved = (from: string) => (isWithin(inPods, from) ? posix.join(here, posix.relative(inPods, from)) : here);
  return { kind: 'file', uri, path: moved(path), root: moved(root) };
}

/** A file on the operator's own disk that a spec names. */
export function operatorFileOf({ options }: Tenant, uri: string): FilePlace {
  const target = parse(uri);
  const root = target && rootOf(target, options['user.files.allowed-paths']);
  if (!target || root === undefined) throw new StorageError(`it is not in ${OPTION_PREFIX}user.files.allowed-paths`);
  return { kind: 'file', uri, path: target.path, root };
}

/** Flink's two S3 plug-ins take each setting under several names. */
function s3Setting(config: FlinkConfig, bucket: string, ...names: string[]): string | undefined {
  const prefixes = [`fs.s3a.bucket.${bucket}`, `s3.bucket.${bucket}`, 's3', 's3a', 'fs.s3a', 'presto.s3'];
  return prefixes.flatMap((prefix) => names.map((name) => config.get(`${prefix}.${name}`))).find(Boolean);
}

function normalEndpoint(endpoint: string, scheme: string): string | undefined {
  const url = endpoint.includes('://') ? endpoint : `${scheme}://${endpoint}`;
  return URL.canParse(url) ? new URL(url).href.replace(/\/$/, '') : undefined;
}

/** Such as `s3.eu-west-1.amazonaws.com`, its dual-stack, FIPS and VPC forms, and other stores that are named alike. */
const REGIONAL_HOST = /(?:^|\.)s3(?:-fips)?(?:\.dualstack)?[.-]([a-z]{2,4}(?:-[a-z]+)+-\d+)\./;
const GLOBAL_HOST = /^s3(-external-1)?\.amazonaws\.com$/;

function connectionOf(tenant: Tenant, bucket: string): S3Connection {
  const setting = (...names: string[]) => s3Setting(tenant.config, bucket, ...names);
  const region = setting('endpoint.region', 'region');
  // The region becomes part of a host name.
  if (region && !/^[\w-]{1,63}$/.test(region)) throw new StorageError('its S3 region is not the name of one');
  const [accessKeyId, secretAccessKey] = [setting('access-key', 'access.key'), setting('secret-key', 'secret.key')];
  const endpoint = allowedEndpoint(tenant, bucket);
  const host = endpoint && URL.canParse(endpoint) ? new URL(endpoint).hostname : '';
  return {
    // Amazon's global endpoint names no region. With no endpoint, the client finds the bucket's.
    endpoint: GLOBAL_HOST.test(host) ? undefined : endpoint,
    region: region ?? REGIONAL_HOST.exec(host)?.[1],
    pathStyle: setting('path.style.access', 'path-style-access')?.toLowerCase() === 'true',
    credentials: accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey } : undefined,
  };
}

function allowedEndpoint(tenant: Tenant, bucket: string): string | undefined {
  const endpointIn = (config: FlinkConfig) => {
    const isPlain = s3Setting(config, bucket, 'connection.ssl.enabled', 'ssl.enabled')?.toLowerCase() === 'false';
    const endpoint = s3Setting(config, bucket, 'endpoint');
    return endpoint && (normalEndpoint(endpoint, isPlain ? 'http' : 'https') ?? 'malformed');
  };
  const endpoint = endpointIn(tenant.config);
  const allowed = tenant.options['storage.s3.allowed-endpoints'].map((each) => normalEndpoint(each, 'https'));
  // No endpoint means Amazon, where a bucket of the allowed name may be a stranger's if the administrator meant another store.
  if (endpoint === endpointIn(administratorOf(tenant).config) || (endpoint && allowed.includes(endpoint))) {
    return endpoint;
  }
  throw new StorageError(
    `its S3 endpoint is not in ${OPTION_PREFIX}storage.s3.allowed-endpoints for namespace ${tenant.namespace}`,
  );
}
