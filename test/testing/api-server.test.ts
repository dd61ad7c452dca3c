import { expect } from 'chai';
import { KubeClient } from '../../src/kube/client.js';
import { configMaps, localSubjectAccessReviews } from '../../src/kube/kinds.js';
import { kubeConfigTransport } from '../../src/kube/kubeconfig.js';
import { MockApiServer, VirtualClock } from '../../src/testing/index.js';

const named = (name) => ({ metadata: { namespace: 'default', name } });
const outcomeOf = (promise) =>
  promise.then(
    () => 'ok',
    (error) => error.status ?? error.code ?? error.name,
  );

describe('MockApiServer', () => {
  let clock, api;
  beforeEach(() => (api = new MockApiServer({ clock: (clock = new VirtualClock()) })));

  function watch(client = 'client', since = String(api.registry.store.revision)) {
    const seen = { events: [], outcome: 'open' };
    const watching = api
      .client(client)
      .watch(configMaps, {}, since, (event) => seen.events.push(event.object.metadata.name ?? event.type));
    void outcomeOf(watching).then((outcome) => (seen.outcome = outcome));
    return seen;
  }

  it('denies the access reviews that match, until that is undone', async () => {
    const isAllowed = async (user) => {
      const spec = { user, resourceAttributes: { namespace: 'default', verb: 'get', resource: 'configmaps' } };
      return (await api.client().create(localSubjectAccessReviews, { ...named(''), spec })).status.allowed;
    };
    const undo = api.deny(({ user }) => user === 'guest');
    expect([await isAllowed('guest'), await isAllowed('flink')]).to.deep.equal([false, true]);
    undo();
    expect(await isAllowed('guest')).to.equal(true);
  });

  const faults = [
    ['an error', { status: 500 }, 500, false],
    ['an error after the effect', { status: 500, afterEffect: true }, 500, true],
    ['a drop before the effect', { drop: 'before' }, 'ECONNRESET', false],
    ['a drop after the effect', { drop: 'after' }, 'ECONNRESET', true],
    ['a hang before the effect', { hang: 'before' }, 'DeadlineError', false],
    ['a hang after the effect', { hang: 'after' }, 'DeadlineError', true],
    ['a short delay', { delayMs: 1000 }, 'ok', true],
    ['a delay past the deadline', { delayMs: 40_000 }, 'DeadlineError', true],
    ['a reply past the deadline', { replyDelayMs: 40_000 }, 'DeadlineError', true],
  ];
  for (const [what, fault, outcome, takesEffect] of faults) {
    it(`${what} gives ${outcome} and ${takesEffect ? 'takes' : 'has no'} effect`, async () => {
      api.intercept(({ client }) => (client === 'unlucky' ? fault : undefined));
      const unlucky = outcomeOf(api.client('unlucky').create(configMaps, named('a')));
      await api.client('other').create(configMaps, named('b'));
      await clock.advance(60_000);
      expect([await unlucky, api.get(configMaps, { name: 'a' }) !== undefined]).to.eql([outcome, takesEffect]);
    });
  }

  const watchFaults = [
    ['expire', 410],
    ['drop', 'ECONNRESET'],
    ['end', 'ok'],
    ['silence', 'DeadlineError'],
  ];
  for (const [fault, outcome] of watchFaults) {
    it(`${fault} ends only the chosen client's watch, with ${outcome}`, async () => {
      const [unlucky, other] = [watch('unlucky'), watch('other')];
      await clock.advance(0);
      api.disturbWatches(fault, ({ client }) => client === 'unlucky');
      api.create(configMaps, named('a'));
      await clock.advance(70_000);
      expect(other).to.eql({ events: ['a', 'BOOKMARK'], outcome: 'open' });
      await clock.advance(30_000);
      expect(unlucky).to.eql({ events: [], outcome });
      expect(api.watches).to.eql([]);
    });
  }

  it('keeps the order of events when a lag ends, and ends a watch at its timeout', async () => {
    api.intercept(() => ({ watch: { lagMs: 5000 } }));
    const seen = watch();
    await clock.advance(0);
    api.create(configMaps, named('a'));
    await clock.advance(4999);
    expect(seen.events).to.eql([]);
    api.disturbWatches({ lagMs: 0 });
    api.create(configMaps, named('b'));
    await clock.advance(1);
    expect(seen.events).to.eql(['a', 'b']);
    await clock.advance(235_000);
    expect(seen.outcome).to.equal('ok');
  });

  it('answers 410 to a watch or a page from before a compaction', async () => {
    const { resourceVersion } = api.create(configMaps, named('a')).metadata;
    api.create(configMaps, named('b'));
    const page = (query) => api.client().request('GET', '/api/v1/configmaps', { query });
    const first = await page({ limit: 1 });
    api.compact();
    const seen = watch('client', resourceVersion);
    await clock.advance(0);
    expect([seen.outcome, await outcomeOf(page({ continue: first.metadata.continue }))]).to.eql([410, 410]);
  });

  it('lists a broken group but does not describe it', async () => {
    const mend = api.breakGroup('metrics.k8s.io/v1beta1');
    const get = (path) => api.client().request('GET', path);
    expect((await get('/apis')).groups.map(({ name }) => name)).to.include('metrics.k8s.io');
    expect(await outcomeOf(get('/apis/metrics.k8s.io/v1beta1'))).to.equal(503);
    mend();
    expect(await outcomeOf(get('/apis/metrics.k8s.io/v1beta1'))).to.equal(404);
  });

  it('logs requests until told not to', async () => {
    await api.client('me').create(configMaps, named('a'));
    api.logRequests = false;
    await api.client('me').list(configMaps);
    expect(api.requests).to.have.length(1);
    expect(api.requests[0]).to.nested.include({
      client: 'me',
      time: clock.now(),
      verb: 'create',
      status: 201,
      'body.metadata.name': 'a',
    });
  });

  it('gives the same uids for the same seed', () => {
    const uid = (seed) => new MockApiServer({ clock, seed }).create(configMaps, named('a')).metadata.uid;
    expect(uid(1)).to.equal(uid(1)).and.not.equal(uid(2));
  });

  it('names HTTP clients, and leaves no timer or connection when it closes', async () => {
    const transport = kubeConfigTransport((await api.listen('remote')).kubeConfig);
    const client = new KubeClient(transport);
    const hung = new Promise((resolve) =>
      api.intercept(({ verb }) => (verb === 'list' ? (resolve(), { hang: 'before' }) : undefined)),
    );
    await client.create(configMaps, named('a'));
    let watching;
    await new Promise((resolve) => (watching = outcomeOf(client.watch(configMaps, {}, '', resolve))));
    const listing = outcomeOf(client.list(configMaps));
    await hung;
    await api.close();
    expect([await watching, await listing, clock.pending]).to.eql(['ECONNRESET', 'ECONNRESET', 0]);
    expect(api.requests.map((request) => request.client)).to.eql(['remote', 'remote', 'remote']);
    transport.close();
  });
});
