import { X509Certificate } from 'node:crypto';
import dns from 'node:dns';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import https from 'node:https';
import { syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import vm from 'node:vm';
import { expect } from 'chai';
import forge from 'node-forge';
import { FlinkRest } from '../../../src/flink/rest/rest.js';
import { directRoute, proxyRoute } from '../../../src/flink/rest/route.js';
import { readStore } from '../../../src/flink/rest/tls-formats.js';
import { keyStoreFiles } from '../../../src/flink/rest/tls-stores.js';
import { describeError } from '../../../src/kube/errors.js';
import { secrets } from '../../../src/kube/kinds.js';
import { MockApiServer, VirtualClock } from '../../../src/testing/index.js';
import { failureOf } from '../../support/failure.js';
import { modelOf } from '../specs.js';

const pathOf = (name: string) => join(import.meta.dirname, '../stores', name);
const file = (name: string) => readFileSync(pathOf(name));
const MUTUAL = { 'security.ssl.rest.enabled': true, 'security.ssl.rest.authentication-enabled': true };

describe("Flink's REST API over TLS", () => {
  const { lookup } = dns;
  let server, api: MockApiServer, clock: VirtualClock, route;

  /** Like a JobManager with Flink's default cipher. It answers with the name in the client's certificate. */
  async function serve({ identity = 'flink.pem', ca = 'root.crt', requestCert = true } = {}) {
    const options = { key: file(identity), cert: file(identity), ca: file(ca), ciphers: 'AES128-SHA' };
    server = https.createServer({ ...options, requestCert, maxVersion: 'TLSv1.2' }, ({ socket }, reply) =>
      reply.end(JSON.stringify({ 'flink-version': socket.getPeerCertificate().subject?.CN ?? 'nobody' })),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
  }

  const putSecret = (files: Record<string, string>, { namespace = 'prod', name = 'stores' } = {}) => {
    const data = Object.entries(files).map(([key, source]) => [key, file(source).toString('base64')]);
    api.create(secrets, { metadata: { namespace, name }, data: Object.fromEntries(data) });
  };

  async function ask({ config = {}, own = undefined, ...fields } = {}) {
    const model = modelOf({
      config: {
        ...MUTUAL,
        'rest.port': server.address().port,
        'kubernetes.secrets': 'stores:/tls',
        'security.ssl.rest.keystore': '/tls/keys',
        'security.ssl.rest.truststore': '/tls/trust',
        'security.ssl.rest.keystore-password': 'store-secret',
        'security.ssl.rest.truststore-password': 'store-secret',
        'security.ssl.rest.key-password': 'key-secret',
        ...config,
      },
      ...fields,
    });
    route ??= directRoute(api.client(), own);
    return (await new FlinkRest(route.to(model, 'orders'), { clock, timeoutMs: 1000 }).version())['flink-version'];
  }
  const refusal = async (options?) => describeError(await failureOf(ask(options)));

  beforeEach(() => {
    clock = new VirtualClock();
    api = new MockApiServer({ clock });
    dns.lookup = (host, ...rest) => {
      expect(host).to.be.oneOf(['orders-rest.prod.svc', '127.0.0.1']);
      lookup('127.0.0.1', ...rest);
    };
  });

  afterEach(() => {
    dns.lookup = lookup;
    route?.close();
    server?.close().closeAllConnections();
    route = server = undefined;
  });

  for (const [keys, trust, name] of [
    ['flink.jks', 'trust.jks', 'flink'],
    ['flink.p12', 'trust.p12', 'flink'],
    ['flink-legacy.p12', 'flink.jks', 'flink'],
    ['operator.p12', 'middle.crt', 'operator'],
    ['flink.pem', 'root.crt', 'flink'],
  ]) {
    it(`shows ${keys} and trusts ${trust}, from the Secret that the pods mount`, async () => {
      await serve();
      putSecret({ keys, trust });
      expect(await ask()).to.equal(name);
    });
  }

  it("follows a pod template's items, projections and sub-paths", async () => {
    await serve();
    putSecret({ a: 'flink.pem' }, { name: 'one' });
    putSecret({ b: 'root.crt' }, { name: 'two' });
    const volumeMounts = [
      { name: 'keys', mountPath: '/etc/tls/' },
      { name: 'trust', mountPath: '/etc/tls/trust', subPath: 'b' },
    ];
    const volumes = [
      { name: 'keys', secret: { secretName: 'one', items: [{ key: 'a', path: 'own/keys' }] } },
      { name: 'trust', projected: { sources: [{ secret: { name: 'one' } }, { secret: { name: 'two' } }] } },
    ];
    const podTemplate = { spec: { containers: [{ name: 'flink-main-container', volumeMounts }], volumes } };
    const config = {
      'security.ssl.rest.keystore': '',
      'security.ssl.keystore': '/etc/tls/own/keys',
      'security.ssl.rest.truststore': '/etc/tls/trust',
    };
    expect(await ask({ config, jobManager: { podTemplate } })).to.equal('flink');
  });

  const own = keyStoreFiles({
    OPERATOR_TRUSTSTORE_PATH: pathOf('trust.jks'),
    OPERATOR_KEYSTORE_PATH: pathOf('operator.crt'),
    OPERATOR_KEY_PATH: pathOf('operator.key'),
    OPERATOR_KEYSTORE_PASSWORD: 'store-secret',
  });

  for (const [when, files, options, name] of [
    ['its own when the pods have no Secret', undefined, {}, 'operator'],
    ['its own when the cluster trusts it', { keys: 'flink.pem', trust: 'root.crt' }, {}, 'operator'],
    [
      "the cluster's when that trusts another authority",
      { keys: 'stranger.pem', trust: 'stranger.pem' },
      { identity: 'stranger.pem', ca: 'stranger.pem' },
      'stranger',
    ],
  ]) {
    it(`shows as its certificate ${when}`, async () => {
      await serve(options);
      if (files) putSecret(files);
      expect(await ask({ own })).to.equal(name);
    });
  }

  it("needs only the JobManager's key store when no client certificate is asked for", async () => {
    await serve({ requestCert: false });
    putSecret({ keys: 'flink.jks' });
    const config = { 'security.ssl.rest.authentication-enabled': false, 'security.ssl.rest.truststore': '' };
    expect(await ask({ config })).to.equal('nobody');
  });

  it('refuses a JobManager whose chain it does not trust', async () => {
    await serve({ identity: 'stranger.pem' });
    expect(await refusal({ own })).to.match(/self.signed certificate/);
  });

  it('keeps to a fingerprint, and then shows the certificate that has it', async () => {
    await serve();
    putSecret({ keys: 'flink.pem', trust: 'root.crt' });
    const pin = (name) => ({ 'security.ssl.rest.cert.fingerprint': new X509Certificate(file(name)).fingerprint });
    expect(await refusal({ own, config: pin('root.crt') })).to.include('does not match');
    expect(await ask({ own, config: pin('flink.pem') })).to.equal('flink');
  });

  it('reads a Secret once in a while, and so notices a renewal', async () => {
    await serve();
    putSecret({ keys: 'flink.pem', trust: 'root.crt' });
    await ask();
    api.edit(
      secrets,
      { namespace: 'prod', name: 'stores' },
      { data: { keys: file('operator.p12').toString('base64') } },
    );
    expect(await ask()).to.equal('flink');
    await clock.advance(30_000);
    expect(await ask()).to.equal('operator');
  });

  for (const [fault, files, config, message] of [
    [
      'a wrong password',
      { keys: 'flink.p12', trust: 'root.crt' },
      { 'security.ssl.rest.keystore-password': 'a-wrong-secret' },
      "the cluster's key store: the password is wrong",
    ],
    ['a file that is no store', { trust: 'make.sh' }, {}, 'not JKS, PKCS12 or PEM'],
    ['a key store without a key', { keys: 'trust.jks', trust: 'root.crt' }, {}, 'it has no key'],
    ['a missing entry', { keys: 'flink.pem' }, {}, 'Secret stores has no key trust'],
  ]) {
    it(`names ${fault}, and no password`, async () => {
      await serve();
      putSecret(files);
      expect(await refusal({ config }))
        .to.include(message)
        .and.not.include('-secret');
    });
  }

  it('gives up on a store that asks for a million rounds of hashing', async () => {
    const store = forge.asn1.fromDer(file('trust.p12').toString('binary'));
    store.value[2].value[2].value = forge.asn1.integerToDer(1_000_000).getBytes();
    const bytes = Buffer.from(forge.asn1.toDer(store).getBytes(), 'binary');
    expect((await failureOf(readStore({ bytes, holds: 'trust' }, 50))).message).to.include('more than 50 ms');
  });

  it('gives each store 3 seconds', async () => {
    await serve();
    putSecret({ keys: 'flink.p12', trust: 'trust.jks' });
    // Letting the time run out would keep a core busy for as long.
    const { runInNewContext } = vm;
    const limits = [];
    vm.runInNewContext = (code, context, options) => {
      limits.push(options.timeout);
      return runInNewContext(code, context, options);
    };
    syncBuiltinESMExports();
    try {
      await ask();
    } finally {
      vm.runInNewContext = runInNewContext;
      syncBuiltinESMExports();
    }
    expect(limits).to.deep.equal([3000, 3000]);
  });

  it("never opens a spec's paths on its own disk", async () => {
    await serve();
    const config = {
      'security.ssl.rest.keystore': pathOf('flink.pem'),
      'security.ssl.rest.truststore': pathOf('root.crt'),
    };
    expect(await refusal({ config })).to.include('the pods mount no Secret at its path');
  });

  it("never reads another namespace's Secret", async () => {
    await serve();
    putSecret({ keys: 'flink.pem', trust: 'root.crt' }, { namespace: 'other' });
    for (const name of ['stores', '../../other/secrets/stores']) {
      expect(await refusal({ config: { 'kubernetes.secrets': `${name}:/tls` } })).to.include('needs a trust store');
    }
    expect([...new Set(api.requests.map(({ namespace }) => namespace))]).to.deep.equal(['prod']);
  });

  for (const [config, message] of [
    [MUTUAL, "a client certificate, which the API server's proxy cannot pass on"],
    [{ 'security.ssl.rest.enabled': true }, 'offers none of the ciphers'],
  ]) {
    it(`says when the proxy cannot serve: ${message}`, async () => {
      const send = async () => ({
        status: 503,
        headers: {},
        body: Readable.from(['remote error: tls: handshake failure']),
      });
      const rest = new FlinkRest(proxyRoute({ send }).to(modelOf({ config }), 'orders'), { clock, timeoutMs: 1000 });
      expect((await failureOf(rest.jobs())).message)
        .to.include(message)
        .and.include('route to direct');
    });
  }
});
