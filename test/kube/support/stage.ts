// Two API servers, proxies and a credential plug-in on loopback, which record what a client does with a kubeconfig.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import forge from 'node-forge';
import { stringify } from 'yaml';
import { httpProxy, socksProxy } from '../../support/proxy.js';

function selfSigned(commonName, hosts = []) {
  const pair = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const key = pair.privateKey.export({ type: 'pkcs1', format: 'pem' });
  const certificate = forge.pki.createCertificate();
  certificate.publicKey = forge.pki.publicKeyFromPem(pair.publicKey.export({ type: 'spki', format: 'pem' }));
  certificate.serialNumber = '01';
  Object.assign(certificate.validity, { notBefore: new Date(0), notAfter: new Date(Date.now() + 1e9) });
  certificate.setSubject([{ name: 'commonName', value: commonName }]);
  certificate.setIssuer(certificate.subject.attributes);
  const altNames = hosts.map((host) => (/^\d/.test(host) ? { type: 7, ip: host } : { type: 2, value: host }));
  certificate.setExtensions([
    { name: 'basicConstraints', cA: true },
    ...(hosts.length > 0 ? [{ name: 'subjectAltName', altNames }] : []),
  ]);
  certificate.sign(forge.pki.privateKeyFromPem(key), forge.md.sha256.create());
  return { key, cert: forge.pki.certificateToPem(certificate) };
}

/** Prints the file `reply`, and notes in `runs` what it was given. */
const PLUGIN = `#!/bin/sh
cd "$HOME"
echo "{\\"args\\": \\"$*\\", \\"REGION\\": \\"$REGION\\", \\"info\\": $KUBERNETES_EXEC_INFO}" | tr -d '\\n' >>runs
echo >>runs
echo 'Open this link to sign in' >&2
if [ -t 0 ]; then read -r typed; sed "s/TYPED/$typed/" reply; else cat reply; fi
`;

const DISCOVERY = {
  '/version': { major: '1', minor: '34', gitVersion: 'v1.34.0' },
  '/api': { kind: 'APIVersions', versions: ['v1'] },
  '/apis': { kind: 'APIGroupList', apiVersion: 'v1', groups: [] },
  '/api/v1': {
    kind: 'APIResourceList',
    groupVersion: 'v1',
    resources: [{ name: 'pods', singularName: 'pod', namespaced: true, kind: 'Pod', verbs: ['list'] }],
  },
};

let identities;

export class Stage {
  readonly home = realpathSync(mkdtempSync(join(tmpdir(), 'kubeconfig-')));
  readonly keys = (identities ??= {
    server: selfSigned('api', ['127.0.0.1', '0.0.0.0', 'api.test']),
    renamed: selfSigned('api', ['inner.test', '192.0.2.1']),
    ada: selfSigned('ada'),
  });
  readonly plugin = PLUGIN;
  readonly ports = {};
  /** The requests for a list in a namespace. */
  readonly requests = [];
  /** Tokens that get a 401. */
  readonly revoked = new Set();
  proxy;
  secureProxy;
  socks;
  #servers = [];

  static async start() {
    const stage = new Stage();
    const { server, renamed } = stage.keys;
    await stage.#serve({ dev: server, prod: server, renamed, plain: undefined });
    [stage.proxy, stage.socks] = await Promise.all([httpProxy(), socksProxy()]);
    stage.secureProxy = await httpProxy({ keys: server });
    stage.write({ 'bin/sign-in': PLUGIN });
    return stage;
  }

  async #serve(servers) {
    for (const [name, keys] of Object.entries(servers)) {
      const handle = (request, response) => this.#answer(name, request, response);
      const options = { ...keys, requestCert: true, rejectUnauthorized: false };
      const server = keys ? https.createServer(options, handle) : http.createServer(handle);
      await once(server.listen(0, '127.0.0.1'), 'listening');
      this.ports[name] = server.address().port;
      this.#servers.push(server);
    }
  }

  #answer(server, { url, headers, headersDistinct, socket }, response) {
    const [, prefix, path] = /^(.*?)(\/(?:api|version)[^?]*)/.exec(url);
    const namespace = /\/namespaces\/([^/]+)\//.exec(path)?.[1];
    const impersonation = Object.entries(headersDistinct)
      .filter(([name]) => name.startsWith('impersonate-'))
      .map(([name, values]) => [name, values.map((value) => Buffer.from(value, 'latin1').toString())]);
    const { authorization } = headers;
    const certificate = socket.getPeerCertificate?.().subject?.CN;
    const seen = { server, prefix, namespace, authorization, certificate, ...Object.fromEntries(impersonation) };
    if (namespace) this.requests.push(Object.fromEntries(Object.entries(seen).filter(([, value]) => value)));
    response.writeHead(this.revoked.has(authorization) ? 401 : 200, { 'content-type': 'application/json' });
    response.end(JSON.stringify(DISCOVERY[path] ?? { kind: 'PodList', apiVersion: 'v1', metadata: {}, items: [] }));
  }

  /** A kubeconfig with one of each, all named `name`. A field that is `undefined` is left out. */
  config({ name = 'dev', at = name, host = '127.0.0.1', cluster = {}, user = { token: name }, context = {} } = {}) {
    const server = `${at === 'plain' ? 'http' : 'https'}://${host}:${this.ports[at]}`;
    const authority = at === 'plain' ? undefined : btoa((this.keys[at] ?? this.keys.server).cert);
    return {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name, cluster: { server, 'certificate-authority-data': authority, ...cluster } }],
      users: [{ name, user }],
      contexts: [{ name, context: { cluster: name, user: name, ...context } }],
      'current-context': name,
    };
  }

  write(files) {
    for (const [name, content] of Object.entries(files)) {
      const path = join(this.home, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, typeof content === 'string' || Buffer.isBuffer(content) ? content : stringify(content), {
        mode: 0o700,
      });
    }
  }

  /** What the plug-in was given, each time that it ran. */
  get runs() {
    const file = join(this.home, 'runs');
    return existsSync(file)
      ? readFileSync(file, 'utf8')
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line))
      : [];
  }

  /** What a client has done since this was last asked. */
  outcome() {
    const [request] = this.requests.splice(0);
    const [proxied] = [this.proxy, this.secureProxy, this.socks].flatMap(({ asked }) => asked.splice(0));
    const [plugin] = this.runs;
    rmSync(join(this.home, 'runs'), { force: true });
    const via = proxied?.replace(/:\d+\S*/, '');
    return request ? { ...request, ...(via && { via }), ...(plugin && { plugin }) } : 'refused';
  }

  close() {
    for (const server of this.#servers) server.close().closeAllConnections();
    for (const proxy of [this.proxy, this.secureProxy, this.socks]) proxy.close();
    rmSync(this.home, { recursive: true });
  }
}
