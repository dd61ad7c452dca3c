import { randomBytes } from 'node:crypto';
import { readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { expect } from 'chai';
import { guardedLookup } from '../../../src/flink/jars/addresses.js';
import { checkJarUri, fetchJar, JarError, uploadJar } from '../../../src/flink/jars/jar.js';
import { END_OF_ZIP } from '../../../src/flink/jars/spool.js';
import { FlinkRest } from '../../../src/flink/rest/rest.js';
import { systemClock } from '../../../src/kube/clock.js';
import { sendHttp } from '../../../src/kube/transport.js';
import { VirtualClock } from '../../../src/testing/index.js';
import { failureOf, fixtures, S3_KEYS, tenantOf } from '../storage/support.js';

const JAR = Buffer.concat([randomBytes(200_000), END_OF_ZIP]);
const HEADER = 'user.artifacts.http.header';
const OPEN = {
  'user.artifacts.allowed-schemes': 'https;http;s3;file',
  'user.artifacts.trusted-hosts': 'repo.test,cdn.test',
};

const resolvingTo =
  (...addresses) =>
  (_, { all }, done) => {
    const found = addresses.map((address) => ({ address, family: isIP(address) }));
    setImmediate(() => (all ? done(null, found) : done(null, found[0].address, found[0].family)));
  };

/** Every name leads to this machine, where only the test's own servers are asked. */
const context = { clock: systemClock, lookup: resolvingTo('127.0.0.1') };
const sendJar = (_, response) => response.end(JAR);
const redirectTo = (location) => (_, response) => response.writeHead(302, { location }).end();

async function bytesOf(tenant, uri) {
  const jar = await fetchJar(tenant, uri, context);
  return buffer(jar.open()).finally(() => jar.discard());
}

const expectJar = async (tenant, uri) => expect((await bytesOf(tenant, uri)).equals(JAR)).to.equal(true);

async function expectRefusal(fetching, reason) {
  const error = await failureOf(fetching);
  expect(error).to.be.instanceOf(JarError);
  expect(error.message).to.include(reason).and.not.include('hunter2');
}

describe('restricted addresses', () => {
  const restricted = `0.0.0.0 127.0.0.2 10.1.2.3 172.31.0.1 192.168.0.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255
    :: ::1 fe80::1 fec0::1 fd00::1 ff02::1 ::ffff:10.0.0.1 ::ffff:7f00:1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::`;
  const open = '203.0.113.7 172.32.0.1 2001:db8::1 ::ffff:203.0.113.7 64:ff9b::cb00:7107';
  const lookUp = (addresses, all) =>
    new Promise((resolve) =>
      guardedLookup(new URL('https://a.test'), tenantOf().options, resolvingTo(...addresses))(
        'a.test',
        { all },
        resolve,
      ),
    );

  for (const [addresses, isRefused] of [
    [restricted, true],
    [open, false],
  ]) {
    for (const address of addresses.split(/\s+/)) {
      it(`${isRefused ? 'refuses' : 'allows'} ${address}, written out or looked up`, async () => {
        const host = isIP(address) === 6 ? `[${address}]` : address;
        expect(checkJarUri(tenantOf(), `https://${host}/a.jar`)).to.have.length(Number(isRefused));
        expect((await lookUp([address], false)) instanceof JarError).to.equal(isRefused);
        expect((await lookUp(['203.0.113.1', address], true)) instanceof JarError).to.equal(isRefused);
      });
    }
  }
});

describe('checkJarUri', () => {
  for (const [uri, reason, settings] of [
    ['http://a.test/a.jar', 'scheme http is not in kubernetes.operator.user.artifacts.allowed-schemes'],
    ['local:///opt/a.jar', 'scheme local'],
    ['a.jar', 'no scheme'],
    ['https://u:hunter2@/a.jar', 'well-formed'],
    ['https://0x7f.1/a.jar', 'private address'],
    ['https://2130706433/a.jar', 'private address'],
    ['s3://lake/a.jar', 'storage.allowed-locations', OPEN],
    ['file:///opt/a.jar', 'user.files.allowed-paths', OPEN],
    ['hdfs:///a.jar', 'only by https', { 'user.artifacts.allowed-schemes': 'hdfs' }],
  ]) {
    it(`refuses ${uri}`, () => {
      const [{ field, message }] = checkJarUri(tenantOf(settings), uri);
      expect(field).to.equal('spec.job.jarURI');
      expect(message).to.include(reason).and.not.include('hunter2');
    });
  }

  for (const uri of [undefined, '', ' HTTPS://a.test/a.jar?x=1\n']) {
    it(`allows ${JSON.stringify(uri)}`, () => expect(checkJarUri(tenantOf(), uri)).to.deep.equal([]));
  }
});

describe('fetchJar', () => {
  const { serve, folder } = fixtures();

  it('gives an empty jar for no URI', async () =>
    expect(await bytesOf(tenantOf(), undefined)).to.deep.equal(END_OF_ZIP));

  it('keeps a jar in a file with no name, to be read again and again', async () => {
    const [{ port }, base] = [await serve(sendJar), folder()];
    const tenant = tenantOf({ ...OPEN, 'user.artifacts.base.dir': base });
    const jar = await fetchJar(tenant, `http://repo.test:${port}/my"job?token=1`, context);
    expect(jar).to.include({ size: JAR.length, name: 'my_22job.jar' });
    expect(readdirSync(base)).to.deep.equal([]);
    for (let reads = 0; reads < 2; reads++) expect((await buffer(jar.open())).equals(JAR)).to.equal(true);
    await jar.discard();
  });

  for (const host of ['other.test', '127.0.0.1']) {
    it(`never connects to ${host} when it is restricted, even by a redirect`, async () => {
      const inner = await serve(sendJar);
      const uri = `http://${host}:${inner.port}/a.jar`;
      const outer = await serve(redirectTo(uri));
      await expectRefusal(bytesOf(tenantOf(OPEN), uri), 'private address');
      await expectRefusal(bytesOf(tenantOf(OPEN), `http://repo.test:${outer.port}`), 'private address');
      expect(inner.requests).to.have.length(0);
      await expectJar(tenantOf({ ...OPEN, 'user.artifacts.disallow-restricted-hosts': 'false' }), outer.url);
    });
  }

  for (const [what, handler, reason, settings] of [
    ['an error', (_, response) => response.writeHead(404).end(), 'answered 404'],
    ['a login page', (_, response) => response.end('<html>Please sign in to go on</html>'), 'not a jar'],
    ['part of a jar', (_, response) => response.end(JAR.subarray(0, 99)), 'not a jar'],
    ['a broken connection', (_, response) => response.write(JAR, () => response.destroy()), 'ECONNRESET'],
    ['a jar above the limit', sendJar, 'max-size', { 'user.artifacts.max-size': '100 kb' }],
    ['a redirect loop', redirectTo('/again?hunter2'), 'more than 10'],
    ['a redirect to a file', redirectTo('file:///opt/a.jar'), 'not an HTTP URL'],
    [
      'a redirect to another scheme',
      redirectTo('https://cdn.test:1'),
      'scheme https',
      { 'user.artifacts.allowed-schemes': 'http' },
    ],
    [
      'a malformed header',
      sendJar,
      'ERR_INVALID_CHAR',
      { [`${HEADER}.a`]: 'hunter2\nb', 'user.artifacts.http.header-origins': '*' },
    ],
  ]) {
    it(`refuses ${what}, and shows no secret`, async () => {
      const uri = `http://me:hunter2@repo.test:${(await serve(handler)).port}/a.jar;hunter2?token=hunter2`;
      await expectRefusal(bytesOf(tenantOf({ ...OPEN, ...settings }), uri), reason);
    });
  }

  it('gives up on a server that stalls', async () => {
    const clock = new VirtualClock();
    const { port } = await serve((_, response) => response.write('PK', () => clock.advance(300_000)));
    await expectRefusal(fetchJar(tenantOf(OPEN), `http://repo.test:${port}`, { ...context, clock }), 'fetch.timeout');
  });

  it("passes an abort on as it is, for it is not the jar's fault", async () => {
    const stop = new AbortController();
    const { port } = await serve(() => stop.abort(new Error('stopping')));
    const fetching = fetchJar(tenantOf(OPEN), `http://repo.test:${port}`, { ...context, signal: stop.signal });
    expect(await failureOf(fetching)).to.equal(stop.signal.reason);
  });

  for (const [behaviour, own, origins, expected] of [
    ["a resource's headers to its origin only", true, () => '', ['own', undefined]],
    ["the administrator's nowhere unless told", false, () => '', [undefined, undefined]],
    ["the administrator's to a listed origin only", false, (cdn) => cdn, [undefined, 'admin']],
    ["the administrator's to the named origin under *", false, () => '*', ['admin', undefined]],
  ]) {
    it(`sends ${behaviour}`, async () => {
      const cdn = await serve(sendJar);
      const repo = await serve(redirectTo(`http://cdn.test:${cdn.port}/a.jar`));
      const listed = origins(`http://cdn.test:${cdn.port}/`);
      const settings = { ...OPEN, [HEADER]: 'x-token:admin', 'user.artifacts.http.header-origins': listed };
      const config = own ? { [`kubernetes.operator.${HEADER}`]: 'x-token:own' } : {};
      await expectJar(tenantOf(settings, config), `http://me:pw@repo.test:${repo.port}/a.jar`);
      expect([repo, cdn].map(({ requests }) => requests[0].headers['x-token'])).to.deep.equal(expected);
      expect(cdn.requests[0].headers).not.to.have.property('authorization');
    });
  }

  it("says when it held back the administrator's headers", async () => {
    const { port } = await serve((_, response) => response.writeHead(401).end());
    const tenant = tenantOf({ ...OPEN, [HEADER]: 'x-token:hunter2' });
    await expectRefusal(bytesOf(tenant, `http://repo.test:${port}`), 'header-origins');
  });

  it('reads S3', async () => {
    const { url, requests } = await serve(sendJar);
    const settings = { ...OPEN, 'storage.allowed-locations': 's3://lake/jars', 'storage.s3.allowed-endpoints': url };
    await expectJar(tenantOf(settings, { ...S3_KEYS, 's3.endpoint': url }), 's3://lake/jars/a b.jar');
    expect(requests[0].url).to.match(/^\/lake\/jars\/a%20b\.jar/);
  });

  it('gives up on an S3 server that stalls', async () => {
    const clock = new VirtualClock();
    const { url } = await serve((_, response) =>
      response.write('PK', () => setTimeout(() => clock.advance(300_000), 20)),
    );
    const settings = { ...OPEN, 'storage.allowed-locations': 's3://lake', 'storage.s3.allowed-endpoints': url };
    const tenant = tenantOf(settings, { ...S3_KEYS, 's3.endpoint': url });
    await expectRefusal(fetchJar(tenant, 's3://lake/a.jar', { clock }), 'fetch.timeout');
  });

  it('reads a file under an allowed path, but not through a link out of it', async () => {
    const [inside, outside] = [folder(), folder()];
    for (const at of [inside, outside]) writeFileSync(`${at}/a.jar`, JAR);
    symlinkSync(`${outside}/a.jar`, `${inside}/link.jar`);
    const tenant = tenantOf({ ...OPEN, 'user.files.allowed-paths': inside });
    await expectJar(tenant, `file://${inside}/a.jar`);
    await expectRefusal(bytesOf(tenant, `file://${inside}/link.jar`), 'leads out');
    await expectRefusal(bytesOf(tenant, `file://${inside}/b.jar`), 'no such file');
  });
});

describe('uploadJar', () => {
  const { serve } = fixtures();

  it('sends the jar as a form, and gives its id', async () => {
    let form;
    const flink = await serve(async (request, response) => {
      form = await new Response(await buffer(request), { headers: request.headers }).formData();
      response.end(JSON.stringify({ filename: '/tmp/flink-web-upload/42_a.jar' }));
    });
    const transport = { send: (request) => sendHttp(new URL(flink.url), {}, request) };
    const jar = await fetchJar(tenantOf(OPEN), `http://repo.test:${(await serve(sendJar)).port}/a.jar`, context);
    const rest = new FlinkRest(transport, { clock: systemClock, timeoutMs: 1 });
    expect(await uploadJar(rest, jar, 10_000)).to.equal('42_a.jar');
    await jar.discard();
    expect(form.get('jarfile').name).to.equal('a.jar');
    expect(JAR.equals(await buffer(form.get('jarfile').stream()))).to.equal(true);
  });
});
