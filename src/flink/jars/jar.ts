import { randomUUID } from 'node:crypto';
import dns from 'node:dns';
import type { LookupFunction } from 'node:net';
import { posix } from 'node:path';
import * as z from 'zod';
import { OPTION_PREFIX } from '../../api/options.js';
import type { Problem } from '../../api/problem.js';
import { type Clock, DeadlineError, withDeadline } from '../../kube/clock.js';
import { ProxyError } from '../../kube/connection/proxy-choice.js';
import { schemeOf } from '../paths.js';
import type { FlinkRest } from '../rest/rest.js';
import { operatorFileOf, placeOf, S3_SCHEMES, type Tenant } from '../storage/access.js';
import { readFile } from '../storage/file-system.js';
import { readS3 } from '../storage/s3.js';
import { type Place, StorageError } from '../storage/storage.js';
import { checkedUrl, checkScheme, download } from './download.js';
import { JarError } from './jar-error.js';
import { END_OF_ZIP, spool, type Spooled } from './spool.js';

export { JarError };

export interface Jar extends Spooled {
  /** Safe in a header and a path, and ends in `.jar`, as Flink demands. */
  name: string;
}

export interface FetchContext {
  clock: Clock;
  signal?: AbortSignal;
  lookup?: LookupFunction;
}

const jarOfBytes = (name: string, bytes: Uint8Array): Jar => ({
  name,
  size: bytes.length,
  // eslint-disable-next-line @typescript-eslint/require-await -- the interface is asynchronous
  async *open() {
    yield bytes;
  },
  discard: () => Promise.resolve(),
});

/** For a job whose class is already on the cluster: Flink runs nothing without a jar. */
const EMPTY_JAR = jarOfBytes('empty.jar', END_OF_ZIP);

function sourceOf(tenant: Tenant, uri: string): URL | Place {
  const scheme = schemeOf(uri) ?? '';
  // Before the list of allowed schemes, whose message would suggest that adding to it helps.
  if (scheme && !['http', 'https', 'file', ...S3_SCHEMES].includes(scheme)) {
    const way = 'Serve it by https, or put its classes in the image and leave jarURI out';
    throw new JarError(
      `the operator fetches jars only by https, http, s3 and file, not by the scheme ${scheme.slice(0, 32)}. ${way}`,
    );
  }
  checkScheme(scheme, tenant.options);
  if (scheme === 'http' || scheme === 'https') return checkedUrl(uri, tenant.options);
  if (scheme === 'file') return operatorFileOf(tenant, uri);
  return placeOf(tenant, uri);
}

/** What can be told about a `jarURI` without asking anyone. */
export function checkJarUri(tenant: Tenant, uri: string | undefined): Problem[] {
  try {
    if (uri?.trim()) sourceOf(tenant, uri.trim());
    return [];
  } catch (error) {
    return [{ field: 'spec.job.jarURI', message: `cannot be fetched: ${reasonOf(error)}` }];
  }
}

/** Other errors' messages may quote a URL or a header, so only their code is shown. */
function reasonOf(error: unknown): string {
  if (error instanceof JarError || error instanceof StorageError || error instanceof ProxyError) return error.message;
  if (error instanceof DeadlineError) return `it took longer than ${OPTION_PREFIX}user.artifacts.fetch.timeout`;
  const { code, name } = error as NodeJS.ErrnoException;
  return `the transfer failed (${code ?? name})`;
}

/** Without the parts that may hold a password or a token. */
function shown(uri: string): string {
  if (!URL.canParse(uri)) return 'the jar';
  const { protocol, host, pathname } = new URL(uri);
  return `${protocol}//${host}${pathname.replace(/;.*/, '')}`.slice(0, 256);
}

/** Fetches a jar as far as the tenant is allowed to. The caller discards it. */
export async function fetchJar(tenant: Tenant, jarUri: string | undefined, context: FetchContext): Promise<Jar> {
  const uri = jarUri?.trim();
  if (!uri) return EMPTY_JAR;
  const { options } = tenant;
  const { lookup = dns.lookup } = context;
  try {
    const source = sourceOf(tenant, uri);
    const ms = options['user.artifacts.fetch.timeout'];
    const spooled = await withDeadline({ ...context, ms, what: 'Fetching a jar' }, async (signal) => {
      if (source instanceof URL) return spool(download(tenant, source, { signal, lookup }), options);
      if (source.kind === 'file') return spool(readFile(source, signal), options);
      return spool(readS3(source, signal), options);
    });
    const stem = posix.basename(shown(uri), '.jar').replace(/[^\w.-]/g, '_');
    return { ...spooled, name: `${stem.slice(0, 100)}.jar` };
  } catch (error) {
    context.signal?.throwIfAborted();
    throw new JarError(`Cannot fetch ${shown(uri)}: ${reasonOf(error)}`);
  }
}

/** Gives the id under which the cluster knows the jar. */
export async function uploadJar(rest: FlinkRest, jar: Jar, timeoutMs: number): Promise<string> {
  const boundary = randomUUID();
  const head = Buffer.from(
    `--${boundary}\r\nContent-Disposition: form-data; name="jarfile"; filename="${jar.name}"\r\n` +
      'Content-Type: application/x-java-archive\r\n\r\n',
  );
  const tail = Buffer.from(`\r\n--${boundary}--\r\n`);
  async function* body() {
    yield head;
    yield* jar.open();
    yield tail;
  }
  const headers = {
    'content-type': `multipart/form-data; boundary=${boundary}`,
    'content-length': String(head.length + jar.size + tail.length),
  };
  const reply = z.object({ filename: z.string().max(4096) });
  const { filename } = await rest.send(
    { method: 'POST', path: '/jars/upload', headers, body: body() },
    reply,
    timeoutMs,
  );
  return posix.basename(filename);
}
