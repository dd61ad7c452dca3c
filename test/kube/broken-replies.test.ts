import { KubeConfig } from '@kubernetes/client-node';
import { expect } from 'chai';
import nock from 'nock';
import { FlinkApiError, FlinkRest } from '../../src/flink/rest/rest.js';
import { proxyRoute } from '../../src/flink/rest/route.js';
import { KubeApiError, KubeClient, kubeConfigTransport, systemClock } from '../../src/index.js';
import { DeadlineError } from '../../src/kube/clock.js';
import { pods } from '../../src/kube/kinds.js';
import { MockApiServer } from '../../src/testing/index.js';
import { modelOf } from '../flink/specs.js';
import { failureOf } from '../support/failure.js';

const PODS = '/api/v1/namespaces/prod/pods';
const FLINK = '/api/v1/namespaces/prod/services/orders-rest:8081/proxy';
const JOB = 'a'.repeat(32);
const ref = { namespace: 'prod', name: 'a' };
const page = (name, next?) => ({ items: [{ metadata: { name } }], metadata: { resourceVersion: '1', continue: next } });

// nock patches `http` for the whole process as soon as it is imported.
nock.restore();

describe('a single broken reply', () => {
  // A request that nock does not expect can reach only this server of our own.
  const fallback = new MockApiServer();
  let url, transport;
  const server = () => nock(url);
  const kube = (timeoutMs = 10_000) => new KubeClient(transport, { timeoutMs });
  const flink = (timeoutMs = 10_000) =>
    new FlinkRest(proxyRoute(transport).to(modelOf(), 'orders'), { clock: systemClock, timeoutMs });

  before(async () => {
    ({ url } = await fallback.listen());
    const config = new KubeConfig();
    config.loadFromClusterAndUser({ name: 'c', server: url, skipTLSVerify: true }, { name: 'u', token: 't0ken' });
    transport = kubeConfigTransport(config);
    if (!nock.isActive()) nock.activate();
  });
  afterEach(() => {
    const unused = nock.pendingMocks();
    nock.abortPendingRequests();
    nock.cleanAll();
    expect(unused).to.deep.equal([]);
  });
  after(async () => {
    nock.restore();
    transport.close();
    await fallback.close();
  });

  describe('from the API server', () => {
    it('is absence only when it is a 404', async () => {
      server().get(`${PODS}/a`).matchHeader('authorization', 'Bearer t0ken').reply(404, { reason: 'NotFound' });
      expect(await kube().get(pods, ref)).to.equal(undefined);
    });

    for (const [what, reply, expected] of [
      ['a refusal', (call) => call.reply(403, { reason: 'Forbidden', message: 'not for you' }), /403 not for you/],
      ["a gateway's page", (call) => call.reply(502, `<html>${'x'.repeat(9000)}`), /502 <html>x{1,200}$/],
      ['a success that is not JSON', (call) => call.reply(200, '<html>Sign in</html>'), /GET .*pods\/a.* not JSON/],
      ['a body that is cut short', (call) => call.reply(200, '{"metadata":{"na'), /GET .*pods\/a.* not JSON/],
      ['a broken connection', (call) => call.replyWithError(new Error('socket hang up')), /socket hang up/],
    ]) {
      it(`is an error when it is ${what}`, async () => {
        reply(server().get(`${PODS}/a`));
        expect((await failureOf(kube().get(pods, ref))).message).to.match(expected);
      });
    }

    it('is given up on when it is slow', async () => {
      server().get(`${PODS}/a`).delay(60_000).reply(200, {});
      expect(await failureOf(kube(100).get(pods, ref))).to.be.instanceOf(DeadlineError);
    });

    it('fails the whole list when it is a later page', async () => {
      server().get(PODS).query({ limit: 100 }).reply(200, page('a', 'more'));
      server().get(PODS).query({ limit: 100, continue: 'more' }).reply(410, { reason: 'Expired' });
      expect(await failureOf(kube().list(pods, { namespace: 'prod' }))).to.include({ status: 410, reason: 'Expired' });
    });

    it('is not an empty list when it has no items', async () => {
      server().get(PODS).query(true).reply(200, { kind: 'Status' });
      expect((await failureOf(kube().list(pods, { namespace: 'prod' }))).message).to.include('not a list');
    });

    it('is tried again when it is a 429, but not for ever', async () => {
      const throttled = (times) => server().get(`${PODS}/a`).times(times).reply(429, {}, { 'retry-after': '0.001' });
      throttled(2).get(`${PODS}/a`).reply(200, { metadata: ref });
      expect(await kube().get(pods, ref)).to.deep.equal({ metadata: ref });
      throttled(3);
      expect(await failureOf(kube().get(pods, ref))).to.include({ status: 429 });
    });

    it('counts as deleted only when the object is gone or replaced', async () => {
      const reply = (status, message) =>
        server()
          .delete(`${PODS}/a`, ({ preconditions }) => preconditions.uid === 'u1')
          .reply(status, { message });
      const remove = () => kube().delete(pods, { ...ref, uid: 'u1' });
      reply(404, 'not found');
      await remove();
      reply(409, 'Precondition failed: UID in precondition: u1, UID in object meta: u2');
      await remove();
      reply(409, 'the object has been modified');
      expect(await failureOf(remove())).to.be.instanceOf(KubeApiError);
    });
  });

  describe('from Flink', () => {
    for (const [what, status, body, expected] of [
      ['oversized', 200, () => `{"jobs":[],"x":"${'x'.repeat(8 * 2 ** 20)}"}`, /longer than/],
      ['not JSON', 200, () => '<html>', /not what Flink sends/],
      ['JSON of another shape', 200, () => ({ jobs: [{ jid: '../../x' }] }), /not what Flink sends/],
      ["the proxy's 503", 503, () => ({ message: 'no endpoints available' }), /was not reached \(503\)/],
    ]) {
      it(`is an error, not an empty list of jobs, when it is ${what}`, async () => {
        server().get(`${FLINK}/jobs/overview`).reply(status, body());
        const error = await failureOf(flink().jobs());
        expect(error.message).to.match(expected);
        expect(error).to.not.be.instanceOf(FlinkApiError);
      });
    }

    it('is given up on when it is slow', async () => {
      server().get(`${FLINK}/jobs/overview`).delay(60_000).reply(200, { jobs: [] });
      expect(await failureOf(flink(100).jobs())).to.be.instanceOf(DeadlineError);
    });

    for (const [what, intercept, call, expected] of [
      ['a cancel', () => server().patch(`${FLINK}/jobs/${JOB}?mode=cancel`), () => flink().cancel(JOB), undefined],
      [
        "a savepoint's outcome",
        () => server().get(`${FLINK}/jobs/${JOB}/savepoints/t`),
        () => flink().savepointOutcome(JOB, 't'),
        { state: 'unknown' },
      ],
      [
        'the checkpoints',
        () => server().get(`${FLINK}/jobs/${JOB}/checkpoints`),
        () => flink().checkpoints(JOB),
        { completed: 0 },
      ],
    ]) {
      it(`tells Flink's 404 from the proxy's for ${what}`, async () => {
        intercept().reply(404, { errors: ['Checkpointing has not been enabled.'] });
        expect(await call()).to.deep.equal(expected);
        intercept().reply(404, { kind: 'Status', message: 'services "orders-rest" not found' });
        expect((await failureOf(call())).message).to.include('was not reached (404)');
      });
    }
  });
});
