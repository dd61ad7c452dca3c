import { BlockList, isIP, type LookupFunction } from 'node:net';
import { promisify } from 'node:util';
import { OPTION_PREFIX, type Options } from '../../api/options.js';
import { hostOf } from '../../kube/connection/proxy-choice.js';
import { JarError } from './jar-error.js';

const RESTRICTED_V4 =
  '0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16 198.18.0.0/15 224.0.0.0/3';
const RESTRICTED_V6 = '::/96 ::ffff:0:0:0/96 64:ff9b:1::/48 2001::/32 2002::/16 fc00::/7 fe80::/9 ff00::/8';

const restricted = new BlockList();
for (const [network = '', bits] of `${RESTRICTED_V4} ${RESTRICTED_V6}`.split(' ').map((range) => range.split('/'))) {
  // Node applies an IPv4 rule to the mapped form too, but not to the form that a NAT64 gateway translates.
  if (isIP(network) === 4) restricted.addSubnet(`64:ff9b::${network}`, 96 + Number(bits), 'ipv6');
  restricted.addSubnet(network, Number(bits), isIP(network) === 4 ? 'ipv4' : 'ipv6');
}

/** Whether an address is loopback, link-local, private or otherwise not on the Internet. */
const isRestricted = (address: string): boolean =>
  restricted.check(address.replace(/%.*/, ''), isIP(address) === 4 ? 'ipv4' : 'ipv6');

const isGuarded = (url: URL, options: Options) =>
  options['user.artifacts.disallow-restricted-hosts'] &&
  !options['user.artifacts.trusted-hosts'].some((host) => [hostOf(url), url.host].includes(host.toLowerCase()));

const refusal = (url: URL) =>
  new JarError(
    `${url.hostname} has a loopback, link-local or private address (198.18.0.0/15 and 100.64.0.0/10 count as private), and is not in ${OPTION_PREFIX}user.artifacts.trusted-hosts`,
  );

/** Node looks up no host that is written as an address, so those are checked here. */
export function checkLiteralHost(url: URL, options: Options): void {
  if (isGuarded(url, options) && isIP(hostOf(url)) && isRestricted(hostOf(url))) throw refusal(url);
}

/** Checks the very answer that the socket then connects to, so a name cannot change its address in between. */
export function guardedLookup(url: URL, options: Options, lookup: LookupFunction): LookupFunction {
  if (!isGuarded(url, options)) return lookup;
  return (hostname, how, done) =>
    lookup(hostname, how, (error, found, family) => {
      if (error) return done(error, found, family);
      const addresses = typeof found === 'string' ? [found] : found.map(({ address }) => address);
      done(addresses.some(isRestricted) ? refusal(url) : null, found, family);
    });
}

/**
 * The address that a proxy must be asked for, unless the host is trusted. Given the name, the proxy would look it up
 * again, and might be led somewhere that was never checked.
 */
export async function checkedAddress(url: URL, options: Options, lookup: LookupFunction): Promise<string | undefined> {
  if (!isGuarded(url, options)) return undefined;
  const found = await promisify(guardedLookup(url, options, lookup))(hostOf(url), { all: true }).catch(
    (error: unknown) => {
      if (error instanceof JarError) throw error;
      throw new JarError(
        `the operator cannot look up ${url.hostname} (${(error as NodeJS.ErrnoException).code}). ${BY_NAME}`,
      );
    },
  );
  if (typeof found === 'string') return found;
  // The proxy may have no route for IPv6, and cannot be given a second choice.
  const first = found.find(({ family }) => family === 4) ?? found[0];
  if (!first) throw new JarError(`${url.hostname} has no address`);
  return first.address;
}

export const BY_NAME = `The proxy is asked for a host by name only if it is in ${OPTION_PREFIX}user.artifacts.trusted-hosts`;
