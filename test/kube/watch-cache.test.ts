import { expect } from 'chai';
import { crds } from '../../src/api/crds.js';
import { flinkDeployments } from '../../src/flink/kinds.js';
import { configMaps, customResourceDefinitions } from '../../src/kube/kinds.js';
import { WatchCache } from '../../src/kube/watch-cache.js';
import { MockApiServer, VirtualClock } from '../../src/testing/index.js';
import { recordingLogger } from '../support/rig.js';

describe('WatchCache', () => {
  let clock, api, logger, cache, changes;
  beforeEach(() => {
    clock = new VirtualClock();
    api = new MockApiServer({ clock });
    logger = recordingLogger();
    changes = [];
  });
  afterEach(async () => {
    await cache.stop();
    expect(api.watches).to.deep.equal([]);
    await api.close();
    expect(clock.pending, 'timers left').to.equal(0);
  });

  async function start({ namespaces, ...options } = {}) {
    cache = new WatchCache({ kube: api.client(), kind: configMaps, logger, ...options });
    cache.onChange((before, after) => changes.push(`${after ? (before ? '~' : '+') : '-'}${nameOf(after ?? before)}`));
    cache.watch(namespaces);
    await clock.advance(10);
  }
  const nameOf = ({ metadata }) => metadata.name;
  const names = () => [...cache.values()].map(nameOf).sort();
  const create = (name, more = {}) => api.create(configMaps, { metadata: { namespace: 'default', name, ...more } });
  const createMany = (count) => Array.from({ length: count }, (_, index) => create(`m${1000 + index}`));
  const lists = () => api.requests.filter(({ verb }) => verb === 'list');

  it('lists in pages, then follows changes', async () => {
    createMany(201);
    await start();
    expect([names().length, lists().length, cache.filled]).to.deep.equal([201, 3, true]);
    changes.length = 0;
    create('a');
    api.edit(configMaps, { name: 'a' }, { data: { k: 'v' } });
    api.delete(configMaps, { name: 'a' });
    await clock.advance(10);
    expect(changes).to.deep.equal(['+a', '~a', '-a']);
  });

  it('lists again after a 410, and reports only what it missed', async () => {
    for (const name of ['kept', 'changed', 'deleted']) create(name);
    await start();
    changes.length = 0;
    api.disturbWatches('drop');
    api.edit(configMaps, { name: 'changed' }, { data: { k: 'v' } });
    api.delete(configMaps, { name: 'deleted' });
    create('new');
    api.compact();
    await clock.advance(2000);
    expect(changes).to.have.members(['~changed', '-deleted', '+new']);
    expect(lists()).to.have.length(2);
  });

  for (const [fault, withinMs] of [
    ['drop', 1000],
    ['end', 1000],
    ['silence', 95_000],
  ]) {
    it(`resumes without a new list after a watch's ${fault}`, async () => {
      await start();
      api.disturbWatches(fault);
      create('a');
      await clock.until(() => cache.get('default/a'), withinMs);
      expect(lists()).to.have.length(1);
    });
  }

  it('makes no request while a quiet watch carries bookmarks', async () => {
    await start();
    await clock.advance(20 * 60_000);
    expect([logger.lines, api.requests.map(({ verb }) => verb)]).to.deep.equal([[], ['list', 'watch']]);
  });

  it('follows a silent watch with one that the server must end, and warns only if that is silent too', async () => {
    api.intercept(({ verb }) => (verb === 'watch' ? { watch: 'silence' } : undefined));
    await start();
    await clock.advance(179_000);
    const timeouts = api.requests.filter(({ verb }) => verb === 'watch').map(({ query }) => query.timeoutSeconds);
    expect([timeouts, logger.lines]).to.deep.equal([[undefined, '75'], []]);
    await clock.advance(2000);
    expect([logger.lines.map(({ level }) => level), lists().length]).to.deep.equal([['warn'], 1]);
  });

  it('leaves no gap when the server ends a watch on time', async () => {
    await start();
    await clock.advance(30 * 60_000);
    create('a');
    await clock.advance(10);
    expect(changes).to.deep.equal(['+a']);
    expect(api.requests.filter(({ verb }) => verb === 'watch')).to.have.length(2);
  });

  it('removes nothing when a later page of a list fails', async () => {
    createMany(300);
    await start();
    const mend = api.intercept(({ query }) => (query.continue ? { status: 500 } : undefined));
    api.disturbWatches('expire');
    api.delete(configMaps, { name: 'm1299' });
    await clock.advance(1000);
    expect(names()).to.have.length(300);
    expect(logger.lines[0]).to.include({ level: 'warn' });
    mend();
    await clock.until(() => names().length === 299, 20_000);
  });

  it('is not filled while the server fails, and backs off', async () => {
    const mend = api.intercept(() => ({ status: 503 }));
    await start();
    await clock.advance(120_000);
    expect([cache.filled, cache.covers('default')]).to.deep.equal([false, false]);
    expect(api.requests.length).to.be.within(8, 16);
    mend();
    await clock.until(() => cache.filled, 16_000);
  });

  it('waits for a CRD that is absent, goes and comes back', async () => {
    await start({ kind: flinkDeployments });
    await clock.advance(60_000);
    expect(cache.filled).to.equal(true);
    expect(logger.lines.map(({ level }) => level)).to.deep.equal(['info']);
    for (const name of ['first', 'second']) {
      const crd = api.create(customResourceDefinitions, crds()[0]);
      api.create(flinkDeployments, { metadata: { namespace: 'default', name } });
      await clock.until(() => names().includes(name), 3000);
      api.delete(customResourceDefinitions, crd.metadata);
      await clock.advance(5000);
    }
    expect(changes).to.deep.equal(['+first', '-first', '+second', '-second']);
  });

  it('carries on when a listener throws', async () => {
    await start();
    const told = [];
    cache.onChange(() => expect.fail('broken listener'));
    cache.onChange((_, after) => told.push(nameOf(after)));
    create('a');
    create('b');
    await clock.advance(10);
    expect(told).to.deep.equal(['a', 'b']);
    expect(logger.lines.map(({ level, resource }) => `${level} ${resource}`)).to.deep.equal([
      'error default/a',
      'error default/b',
    ]);
  });

  it('follows the namespaces that it is given', async () => {
    for (const name of ['a', 'b', 'c']) create(name, { namespace: name });
    await start({ namespaces: ['a', 'b'] });
    expect(names()).to.deep.equal(['a', 'b']);
    cache.watch(['b', 'c']);
    await clock.advance(10);
    expect(names()).to.deep.equal(['b', 'c']);
    expect([cache.covers('a'), cache.covers('c')]).to.deep.equal([false, true]);
  });

  it('does not go back from a reply to an older event', async () => {
    create('a');
    await start();
    api.disturbWatches({ lagMs: 1000 });
    api.edit(configMaps, { name: 'a' }, { data: { k: '1' } });
    cache.absorb(structuredClone(api.edit(configMaps, { name: 'a' }, { data: { k: '2' } })));
    const seen = new Set([cache.get('default/a').data.k]);
    cache.onChange((_, after) => seen.add(after.data.k));
    await clock.advance(2000);
    expect([...seen]).to.deep.equal(['2']);
  });

  it('lets go of an object that left the selector, even when a newer reply came first', async () => {
    create('a', { labels: { operator: 'ours' } });
    await start({ labelSelector: 'operator=ours' });
    api.disturbWatches({ lagMs: 1000 });
    api.edit(configMaps, { name: 'a' }, { metadata: { labels: { operator: 'theirs' } } });
    cache.absorb(structuredClone(api.edit(configMaps, { name: 'a' }, { data: { k: 'v' } })));
    await clock.advance(2000);
    expect(changes).to.deep.equal(['+a', '-a']);
  });
});
