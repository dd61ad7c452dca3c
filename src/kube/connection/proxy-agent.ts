// Agents that go through a proxy. The usual libraries hand a proxy's refusal of a tunnel on as the server's own answer,
// where a 404 would mean "gone", or cannot open the tunnel to an address that the caller has checked.
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import type { Duplex } from 'node:stream';
import tls from 'node:tls';
import { SocksClient } from 'socks';
import { hostOf, portOf, ProxyError } from './proxy-choice.js';

const TUNNEL_MS = 30_000;

export interface ProxyAgentOptions extends http.AgentOptions {
  /** Asked for each server. With no proxy, it is reached directly. */
  proxyFor: (server: URL) => URL | undefined;
  /** Where the proxy is to connect, in place of whatever it would make of the server's name. */
  address?: string;
}

/** How Node calls an agent. Its types leave the first out. */
interface AgentHooks {
  addRequest: (request: http.ClientRequest, options: http.RequestOptions) => void;
  createConnection: (options: http.RequestOptions, done: (error: unknown, socket?: Duplex) => void) => Duplex | void;
}

const authority = (host: string, port: number) => `${net.isIPv6(host) ? `[${host}]` : host}:${port}`;
const isSocks = (proxy: URL) => proxy.protocol.startsWith('socks');
const accountOf = ({ username, password }: URL) => [username, password].map(decodeURIComponent);

const authorizationFor = (proxy: URL): Record<string, string> =>
  proxy.username
    ? { 'proxy-authorization': `Basic ${Buffer.from(accountOf(proxy).join(':')).toString('base64')}` }
    : {};

/** A request that is aborted while its tunnel is being opened fails only once that has ended, or `destroy` is called. */
export function proxyAgent(protocol: string, { proxyFor, address, ...options }: ProxyAgentOptions): http.Agent {
  const isSecure = protocol === 'https:';
  const agent = new (isSecure ? https : http).Agent(options);
  const hooks = agent as unknown as AgentHooks;
  const [addRequest, connectDirectly] = [hooks.addRequest.bind(agent), hooks.createConnection.bind(agent)];
  const destroy = agent.destroy.bind(agent);
  const opening = new Set<Duplex>();
  const serverOf = ({ host, port }: http.RequestOptions) => new URL(`${protocol}//${authority(host!, Number(port))}`);
  // Proxies commonly allow tunnels only to port 443, and want plain requests handed to them whole.
  const forwards = (proxy: URL) => !isSecure && !address && !isSocks(proxy);

  hooks.addRequest = (request, target) => {
    const server = serverOf(target);
    const proxy = proxyFor(server);
    if (proxy && forwards(proxy)) {
      request.path = server.origin + request.path;
      for (const [name, value] of Object.entries(authorizationFor(proxy))) request.setHeader(name, value);
    }
    addRequest(request, target);
  };
  hooks.createConnection = (target, done) => {
    const server = serverOf(target);
    const proxy = proxyFor(server);
    if (!proxy) return connectDirectly(target, done);
    const socket = connectTo(proxy, target);
    if (forwards(proxy)) return socket;
    opening.add(socket);
    tunnel(socket, proxy, address ?? hostOf(server), portOf(server))
      .finally(() => opening.delete(socket))
      .then(() => (isSecure ? connectDirectly({ ...target, socket } as http.RequestOptions, done)! : socket))
      .then(
        (connection) => done(null, connection),
        (error: unknown) => {
          socket.destroy();
          done(error);
        },
      );
    return undefined;
  };
  agent.destroy = () => {
    for (const socket of opening) socket.destroy(new Error('the connection was closed'));
    destroy();
  };
  return agent;
}

/** As in Go, a proxy that speaks TLS is checked against the same authority as the server. */
function connectTo(proxy: URL, { ca, cert, key, rejectUnauthorized = true }: https.RequestOptions): net.Socket {
  const [host, port] = [hostOf(proxy), portOf(proxy)];
  if (proxy.protocol !== 'https:') return net.connect({ host, port, noDelay: true });
  return tls.connect({ host, port, ca, cert, key, rejectUnauthorized, servername: net.isIP(host) ? undefined : host });
}

async function tunnel(socket: net.Socket, proxy: URL, host: string, port: number): Promise<void> {
  const timer = setTimeout(() => socket.destroy(new Error(`no answer within ${TUNNEL_MS} ms`)), TUNNEL_MS);
  const broken = new Promise<never>((_, reject) => socket.once('error', reject));
  try {
    await Promise.race([broken, (isSocks(proxy) ? askSocks : askHttp)(socket, proxy, host, port)]);
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw new ProxyError(`the proxy ${proxy.host} opened no tunnel to ${authority(host, port)}: ${code ?? message}`);
  } finally {
    clearTimeout(timer);
  }
}

async function askHttp(socket: net.Socket, proxy: URL, host: string, port: number): Promise<void> {
  const path = authority(host, port);
  const headers = { host: path, connection: 'keep-alive', ...authorizationFor(proxy) };
  const request = http.request({ method: 'CONNECT', path, headers, createConnection: () => socket }).end();
  const [{ statusCode }] = (await once(request, 'connect')) as [http.IncomingMessage];
  if (statusCode !== 200) throw new Error(`it answered ${statusCode}`);
}

async function askSocks(socket: net.Socket, proxy: URL, host: string, port: number): Promise<void> {
  await once(socket, 'connect');
  const [userId, password] = accountOf(proxy);
  await SocksClient.createConnection({
    command: 'connect',
    destination: { host, port },
    proxy: { type: 5, host: hostOf(proxy), port: portOf(proxy), userId, password },
    existing_socket: socket,
  });
}
