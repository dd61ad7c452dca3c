import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';

async function listening(server, asked, scheme) {
  const sockets = new Set();
  server.on('connection', (socket) => sockets.add(socket.on('error', () => undefined)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const close = () => (server.close(), sockets.forEach((socket) => socket.destroy()));
  return { asked, close, url: `${scheme}://127.0.0.1:${server.address().port}` };
}

function join(client, port, opened) {
  const upstream = net.connect(port, '127.0.0.1', () => (client.write(opened), client.pipe(upstream).pipe(client)));
  upstream.on('error', () => client.destroy());
  client.on('close', () => upstream.destroy());
}

/**
 * A proxy that takes every host for this machine. `asked` has a line for each request.
 * It answers a request for a tunnel with `status`, or never if that is 0. With `keys`, it speaks TLS.
 */
export function httpProxy({ status = 200, keys = undefined } = {}) {
  const asked = [];
  const note = ({ method, url, headers }) => {
    const account = headers['proxy-authorization']?.replace(/^Basic (.*)/, (_, base64) => ` as ${atob(base64)}`);
    asked.push(`${method} ${url.replace(/\?.*/, '')}${account ?? ''}`);
  };
  const server = keys ? https.createServer(keys) : http.createServer();
  server.on('request', (request, response) => {
    note(request);
    const { port, pathname, search } = new URL(request.url);
    const target = { host: '127.0.0.1', port, path: pathname + search, headers: request.headers, agent: false };
    http.get(target, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)));
  });
  server.on('connect', (request, client) => {
    note(request);
    if (status === 200) join(client, Number(request.url.split(':').at(-1)), 'HTTP/1.1 200 OK\r\n\r\n');
    else if (status) client.end(`HTTP/1.1 ${status} No\r\n\r\n`);
  });
  return listening(server, asked, keys ? 'https' : 'http');
}

/** The same by SOCKS 5, for hosts that are given by name. */
export function socksProxy() {
  const asked = [];
  const server = net.createServer((client) =>
    client.once('data', () => {
      client.write(Buffer.from([5, 0]));
      client.once('data', (request) => {
        const port = request.readUInt16BE(request.length - 2);
        asked.push(`SOCKS ${request.subarray(5, -2)}:${port}`);
        join(client, port, Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
      });
    }),
  );
  return listening(server, asked, 'socks5');
}
