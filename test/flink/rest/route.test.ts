import dns from 'node:dns';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect } from 'chai';
import { FlinkRest } from '../../../src/flink/rest/rest.js';
import { directRoute } from '../../../src/flink/rest/route.js';
import { MockApiServer, VirtualClock } from '../../../src/testing/index.js';
import { httpProxy } from '../../support/proxy.js';
import { modelOf } from '../specs.js';

describe('the direct route to Flink', () => {
  const { lookup } = dns;
  const server = createServer((_, reply) => reply.end('{"jobs":[]}'));
  before(async () => {
    dns.lookup = (_, ...rest) => lookup('127.0.0.1', ...rest);
    await once(server.listen(0, '127.0.0.1'), 'listening');
  });
  after(() => {
    dns.lookup = lookup;
    server.close().closeAllConnections();
  });

  it('takes no notice of proxy variables', async () => {
    const [clock, proxy, { env }] = [new VirtualClock(), await httpProxy(), process];
    process.env = { HTTP_PROXY: proxy.url, HTTPS_PROXY: proxy.url };
    const route = directRoute(new MockApiServer({ clock }).client());
    const model = modelOf({ config: { 'rest.port': server.address().port } });
    const jobs = await new FlinkRest(route.to(model, 'job'), { clock, timeoutMs: 1000 }).jobs().finally(() => {
      process.env = env;
      route.close();
      proxy.close();
    });
    expect([jobs, proxy.asked]).to.eql([[], []]);
  });

  it('keeps connections to at most 64 clusters', async () => {
    const clock = new VirtualClock();
    const route = directRoute(new MockApiServer({ clock }).client());
    const model = modelOf({ config: { 'rest.port': server.address().port } });
    let connections = 0;
    server.on('connection', () => connections++);
    const ask = (index) => new FlinkRest(route.to(model, `job-${index}`), { clock, timeoutMs: 1000 }).jobs();
    for (let index = 0; index <= 64; index++) await ask(index);
    await ask(64);
    await ask(0);
    route.close();
    expect(connections).to.equal(66);
  });
});
