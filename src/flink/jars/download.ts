import http from 'node:http';
import https from 'node:https';
import type { LookupFunction } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import { OPTION_PREFIX, type Options } from '../../api/options.js';
import { proxyAgent } from '../../kube/connection/proxy-agent.js';
import { ProxyError, proxyFor } from '../../kube/connection/proxy-choice.js';
import { unlessAborted } from '../../kube/transport.js';
import { administratorOf, type Tenant } from '../storage/access.js';
import { BY_NAME, checkedAddress, checkLiteralHost, guardedLookup } from './addresses.js';
import { JarError } from './jar-error.js';

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const HEADERS = 'user.artifacts.http.header';
const ORIGINS = 'user.artifacts.http.header-origins';

export function checkScheme(scheme: string | undefined, options: Options): void {
  const allowed = options['user.artifacts.allowed-schemes'].map((each) => each.toLowerCase());
  if (scheme && allowed.includes(scheme)) return;
  const what = scheme ? `the scheme ${scheme.slice(0, 32)} is not` : 'it has no scheme that is';
  throw new JarError(`${what} in ${OPTION_PREFIX}user.artifacts.allowed-schemes (${allowed.join(', ')})`);
}

/** Holds for the spec's URL and for every redirect alike. */
export function checkedUrl(text: string, options: Options, base?: URL): URL {
  if (!URL.canParse(text, base?.href)) throw new JarError('it is not a well-formed URL');
  const url = new URL(text, base);
  checkScheme(url.protocol.slice(0, -1), options);
  if (!['http:', 'https:'].includes(url.protocol)) throw new JarError('it is not an HTTP URL');
  checkLiteralHost(url, options);
  return url;
}

/** A resource's own headers are meant for the origin that it names; the administrator's only for those listed. */
function mayGetHeaders(tenant: Tenant, named: URL, url: URL): boolean {
  const { options } = tenant;
  const isNamed = url.origin === named.origin;
  if (!isDeepStrictEqual(options[HEADERS], administratorOf(tenant).options[HEADERS])) return isNamed;
  return options[ORIGINS].some((origin) =>
    origin === '*' ? isNamed : URL.canParse(origin) && new URL(origin).origin === url.origin,
  );
}

const send = (url: URL, options: http.RequestOptions) =>
  new Promise<http.IncomingMessage>((resolve, reject) => {
    (url.protocol === 'https:' ? https : http).get(url, options, resolve).on('error', reject);
  });

/** No agent is shared: a socket that another namespace was allowed to open would skip the check of its address. */
async function get(
  url: URL,
  options: Options,
  { lookup, ...request }: { signal: AbortSignal; lookup: LookupFunction; headers?: http.OutgoingHttpHeaders },
): Promise<http.IncomingMessage> {
  const proxy = proxyFor(url);
  if (!proxy) return send(url, { ...request, agent: false, lookup: guardedLookup(url, options, lookup) });
  const address = await unlessAborted(checkedAddress(url, options, lookup), request.signal);
  const agent = proxyAgent(url.protocol, { proxyFor: () => proxy, address });
  try {
    return await unlessAborted(send(url, { ...request, agent }), request.signal);
  } catch (error) {
    agent.destroy();
    throw address && error instanceof ProxyError ? new JarError(`${error.message}. ${BY_NAME}`) : error;
  }
}

export async function* download(
  tenant: Tenant,
  named: URL,
  { signal, lookup }: { signal: AbortSignal; lookup: LookupFunction },
): AsyncIterable<Uint8Array> {
  const { options } = tenant;
  let url = named;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const headers = mayGetHeaders(tenant, named, url) ? options[HEADERS] : undefined;
    const reply = await get(url, options, { signal, headers, lookup });
    const { statusCode = 0 } = reply;
    if (statusCode === 200) return yield* reply as AsyncIterable<Uint8Array, void>;
    reply.destroy();
    if (!REDIRECTS.includes(statusCode) || !reply.headers.location) {
      const withheld = !headers && url.origin === named.origin && Object.keys(options[HEADERS]).length > 0;
      const hint = `; the operator's headers were not sent, since that origin is not in ${OPTION_PREFIX}${ORIGINS}`;
      throw new JarError(`${url.origin} answered ${statusCode}${withheld ? hint : ''}`);
    }
    try {
      url = checkedUrl(reply.headers.location, options, url);
    } catch (error) {
      throw new JarError(`a redirect was refused: ${(error as JarError).message}`);
    }
  }
  throw new JarError(`it redirects more than ${MAX_REDIRECTS} times`);
}
