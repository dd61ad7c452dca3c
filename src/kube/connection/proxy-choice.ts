// HTTPS_PROXY, HTTP_PROXY and NO_PROXY, by the rules of Go's standard library, which are kubectl's.
import { BlockList, isIP } from 'node:net';

const SCHEMES = ['http:', 'https:', 'socks5:', 'socks5h:'];

export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');
export const portOf = ({ port, protocol }: URL): number =>
  Number(port) || (protocol === 'https:' ? 443 : protocol === 'http:' ? 80 : 1080);

/** A proxy could not be used. The message holds no password. */
export class ProxyError extends Error {
  override readonly name = 'ProxyError';
}

/** `source` is where the text comes from. */
export function parseProxy(text: string, source: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.hostname && SCHEMES.includes(url.protocol)) return url;
  throw new ProxyError(`${source} is not the URL of an http, https or socks5 proxy`);
}

/** The proxy that the environment names for a server, if any. */
export function proxyFor(target: URL, env = process.env): URL | undefined {
  const variable = (name: string) => env[name] || env[name.toLowerCase()];
  const name = target.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const proxy = variable(name);
  if (!proxy) return undefined;
  const host = hostOf(target);
  const isLocal = host === 'localhost' || isInRange(host, '127.0.0.0', 8) || isInRange(host, '::1');
  const exceptions = (variable('NO_PROXY') ?? '').toLowerCase().split(',');
  if (isLocal || exceptions.some((entry) => covers(entry.trim(), host, portOf(target)))) return undefined;
  return parseProxy(proxy.includes('://') ? proxy : `http://${proxy}`, name);
}

function covers(entry: string, host: string, port: number): boolean {
  if (entry === '*') return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return isInRange(host, network, Number(bits));
  const [, name = entry, onlyPort] = /^\[(.+)\]:(\d*)$/.exec(entry) ?? /^([^:]*):(\d*)$/.exec(entry) ?? [];
  if (!name || (onlyPort && Number(onlyPort) !== port)) return false;
  if (isIP(name) || isIP(host)) return isInRange(host, name);
  const domain = name.replace(/^\*\./, '.');
  return domain.startsWith('.') ? host.endsWith(domain) : host === domain || host.endsWith(`.${domain}`);
}

function isInRange(address: string, network: string, bits?: number): boolean {
  const familyOf = (ip: string) => (isIP(ip) === 4 ? 'ipv4' : 'ipv6');
  const width = isIP(network) === 4 ? 32 : 128;
  if (!isIP(address) || !isIP(network) || (bits ?? 0) > width) return false;
  const range = new BlockList();
  range.addSubnet(network, bits ?? width, familyOf(network));
  return range.check(address, familyOf(address));
}
