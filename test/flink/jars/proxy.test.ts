import { isIP } from 'node:net';
import { expect } from 'chai';
import { fetchJar } from '../../../src/flink/jars/jar.js';
import { END_OF_ZIP } from '../../../src/flink/jars/spool.js';
import { systemClock } from '../../../src/kube/clock.js';
import { httpProxy } from '../../support/proxy.js';
import { failureOf, fixtures, S3_KEYS, tenantOf } from '../storage/support.js';

const PUBLIC = '203.0.113.7';
/** Only the proxy is ever given these addresses, and it takes each for this machine. */
const ADDRESSES = {
  'public.test': ['2001:db8::1', PUBLIC],
  'inner.test': [PUBLIC, '10.0.0.1'],
  'near.test': ['127.0.0.1'],
};

function lookup(name, _, done) {
  const found = ADDRESSES[name]?.map((address) => ({ address, family: isIP(address) }));
  done(found ? null : Object.assign(new Error(name), { code: 'ENOTFOUND' }), found);
}

describe('behind a proxy', () => {
  const { serve } = fixtures();
  let proxy, server;
  async function useProxy(options?) {
    proxy?.close();
    proxy = await httpProxy(options);
    process.env.HTTP_PROXY = process.env.HTTPS_PROXY = proxy.url;
  }
  beforeEach(async () => {
    await useProxy();
    server = await serve(({ url }, response) => {
      const location = new URL(url, 'http://a.test').searchParams.get('to');
      response.writeHead(location ? 302 : 200, location ? { location } : {}).end(END_OF_ZIP);
    });
  });
  afterEach(() => {
    proxy.close();
    for (const name of ['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY']) delete process.env[name];
  });

  const at = (host, scheme = 'http') => `${scheme}://${host}:${server.port}/a.jar`;
  async function fetch(uri, settings = {}, defaults = {}) {
    const allowed = { 'user.artifacts.allowed-schemes': 'https;http;s3', 'storage.allowed-locations': 's3://lake' };
    const tenant = tenantOf(
      { ...allowed, 'user.artifacts.trusted-hosts': 'repo.test', ...settings },
      S3_KEYS,
      defaults,
    );
    await (await fetchJar(tenant, uri, { clock: systemClock, lookup })).discard();
  }
  const refusalOf = async (...args) => (await failureOf(fetch(...args))).message;

  it('asks for a trusted host by name, which only the proxy need know', async () => {
    await fetch(at('repo.test'));
    expect(proxy.asked).to.eql([`GET ${at('repo.test')}`]);
  });

  it('asks for any other by the address that was checked, and tells the server its name', async () => {
    await fetch(at('public.test'));
    expect(proxy.asked).to.eql([`CONNECT ${PUBLIC}:${server.port}`]);
    expect(server.requests[0].headers.host).to.equal(`public.test:${server.port}`);
  });

  it('asks for no restricted host, nor for one that it cannot check, even after a redirect', async () => {
    expect(await refusalOf(at('inner.test', 'https'))).to.include('private address');
    expect(await refusalOf(at('unknown.test'))).to.match(/cannot look up unknown.test.*trusted-hosts/);
    expect(await refusalOf(`${at('repo.test')}?to=${at('inner.test')}`)).to.include('private address');
    expect(proxy.asked).to.eql([`GET ${at('repo.test')}`]);
  });

  it('goes direct to a host in NO_PROXY, under the same guard', async () => {
    process.env.NO_PROXY = 'near.test';
    expect(await refusalOf(at('near.test'))).to.include('private address');
    await fetch(at('near.test'), { 'user.artifacts.trusted-hosts': 'near.test' });
    expect(proxy.asked).to.eql([]);
  });

  it('says what to do when the proxy refuses an address', async () => {
    await useProxy({ status: 403 });
    expect(await refusalOf(at('public.test', 'https'))).to.match(/answered 403.*trusted-hosts/);
  });

  it('keeps its deadline when the proxy is silent', async () => {
    await useProxy({ status: 0 });
    const refusal = await refusalOf(at('repo.test', 'https'), { 'user.artifacts.fetch.timeout': '100 ms' });
    expect(refusal).to.include('took longer');
  });

  it('reaches S3 through it', async () => {
    await fetch('s3://lake/a.jar', {}, { 's3.endpoint': `http://minio.test:${server.port}` });
    expect(proxy.asked).to.eql([`GET http://minio.test:${server.port}/lake/a.jar`]);
    await useProxy({ status: 407 });
    const refusal = await refusalOf('s3://lake/a.jar', {}, { 's3.endpoint': `minio.test:${server.port}` });
    expect(refusal).to.match(/no tunnel to minio.test:\d+: it answered 407/);
  });
});
