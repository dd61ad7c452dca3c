import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import { parse } from 'yaml';
import { Rig } from '../support/rig.js';
import { ask, LISTENING, scrape } from './support.js';

const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), 'utf8');
const kind = 'FlinkDeployment';

describe('health and metrics', () => {
  let rig, operator;
  beforeEach(() => (rig = new Rig()));
  afterEach(() => operator.stop());
  const start = async (settings = {}, more = {}) =>
    (operator = await rig.startOperator(settings, { ...LISTENING, ...more }));
  const statusOf = async (path) => (await ask(operator, path)).status;

  it('is live from the start, and ready once the caches are filled', async () => {
    const mend = rig.api.intercept(({ plural }) => (plural === 'pods' ? { status: 500 } : undefined));
    await start();
    await rig.clock.advance(5000);
    expect(await Promise.all(['/healthz', '/', '/readyz', '/x'].map(statusOf))).to.deep.equal([200, 200, 503, 404]);
    mend();
    await rig.clock.advance(20_000);
    expect(await statusOf('/readyz?verbose')).to.equal(200);
  });

  it('is not live when passes are due and none begins', async () => {
    let frozenForMs = 0;
    const clock = { now: () => rig.clock.now() + frozenForMs, after: (ms, action) => rig.clock.after(ms, action) };
    rig.api.intercept(({ verb }) => (verb === 'list' || verb === 'watch' ? undefined : { hang: 'before' }));
    await start({ 'reconcile.parallelism': '1' }, { clock });
    for (const name of ['a', 'b']) rig.create({ name });
    await rig.clock.advance(100);
    expect((await scrape(operator)).sum('queue_depth', { kind })).to.equal(1);
    expect(await statusOf('/healthz')).to.equal(200);
    frozenForMs = 90_000;
    expect(await ask(operator, '/healthz')).to.deep.equal({
      status: 503,
      body: 'no FlinkDeployment pass has begun for 90 s\n',
    });
  });

  it('counts resources by state, and leaves no series of those that have gone', async () => {
    await start();
    await rig.deploy();
    await rig.deploy({ name: 'refunds' });
    rig.create({ name: 'broken', flinkVersion: 'v1_13' });
    await rig.until(() => rig.holds('Stalled', 'broken'));
    const { sum, series } = await scrape(operator);
    const where = { kind, resource_namespace: 'default' };
    expect(['STABLE', 'FAILED'].map((state) => sum('resources', { ...where, state }))).to.deep.equal([2, 1]);
    expect(sum('jobs', { ...where, state: 'RUNNING' })).to.equal(2);
    expect(series.filter(({ labels }) => labels.name).map(({ labels }) => labels)).to.deep.equal([
      { ...where, name: 'broken', condition: 'Stalled', reason: rig.holds('Stalled', 'broken').reason },
    ]);
    for (const name of ['orders', 'refunds', 'broken']) {
      rig.delete(name);
      await rig.gone(name);
    }
    await rig.clock.advance(1000);
    expect((await scrape(operator)).body).to.not.match(/default|orders|refunds|broken/);
  });

  it('counts requests as the API server saw them', async () => {
    await start();
    await rig.deploy();
    const { sum } = await scrape(operator);
    const seen = rig.api.requests.filter(({ client }) => client === 'operator');
    expect(sum('api_requests_total')).to.equal(seen.length);
    for (const [verb, resource] of [
      ['list', 'pods'],
      ['watch', 'flinkdeployments'],
      ['create', 'deployments'],
    ]) {
      const count = seen.filter((request) => request.verb === verb && request.plural === resource).length;
      expect(sum('api_requests_total', { verb, resource })).to.equal(count).and.be.above(0);
    }
    expect(sum('api_requests_total', { resource: 'flinkdeployments/status', code: '200' })).to.be.above(0);
  });

  it('times upgrades, but not a first start, an edit that restarts nothing, a suspend or a resume', async () => {
    await start();
    await rig.deploy();
    rig.edit({ flinkConfiguration: { 'kubernetes.operator.job.restart.failed': 'true' } });
    await rig.ready();
    rig.edit({ job: { state: 'suspended' } });
    await rig.suspended();
    rig.edit({ job: { state: 'running' } });
    await rig.ready();
    await rig.clock.advance(6000);
    const began = rig.clock.now();
    rig.restart();
    await rig.ready();
    const seconds = (rig.clock.now() - began) / 1000;
    await rig.clock.advance(1000);
    const { sum } = await scrape(operator);
    expect(sum('upgrade_duration_seconds_count')).to.equal(1);
    expect(sum('upgrade_duration_seconds_sum')).to.be.closeTo(seconds, 0.1);
  });

  for (const strategy of ['cold', 'warm']) {
    it(`gives the time for which a ${strategy} upgrade kept the job down`, async () => {
      await start({ 'job.upgrade.strategy': strategy });
      await rig.deploy({ job: { upgradeMode: 'savepoint' } });
      rig.restart();
      await rig.readyAfterRuns(2);
      await rig.clock.advance(70_000);
      const [old, next] = rig.runs();
      const seconds = (next.intervals[0].from - old.intervals.at(-1).to) / 1000;
      const { sum } = await scrape(operator);
      expect([sum('upgrade_gap_seconds_count'), sum('upgrade_gap_seconds_count', { strategy })]).to.deep.equal([1, 1]);
      expect(sum('upgrade_gap_seconds_sum')).to.be.within(seconds, seconds + 1);
    });
  }

  describe('after a deletion timed out in an upgrade', () => {
    let during, after;
    beforeEach(async () => {
      await start({ 'resource.cleanup.timeout': '10 s' });
      await rig.deploy();
      const release = rig.cluster.kubelet.linger(() => true);
      rig.restart();
      await rig.until(() => rig.logged('error').length > 0);
      await rig.clock.advance(100);
      during = await scrape(operator);
      release();
      await rig.ready();
      await rig.clock.advance(1000);
      after = await scrape(operator);
    });

    it('has counted one timeout and one failed pass', () => {
      expect([after.sum('deletion_timeouts_total', { kind }), after.sum('pass_errors_total')]).to.deep.equal([1, 1]);
      expect(after.sum('pass_duration_seconds_sum')).to.be.at.least(10);
    });

    it('has every metric and label that the alerts and the dashboard use, and documents each', () => {
      const series = [...during.series, ...after.series];
      const dashboard = JSON.parse(read('examples/monitoring/dashboard.json'));
      const queries = [
        ...parse(read('examples/monitoring/alerts.yaml')).groups.flatMap(({ rules }) => rules.map(({ expr }) => expr)),
        ...dashboard.panels.flatMap(({ targets }) => targets.map(({ expr }) => expr)),
        ...dashboard.templating.list.filter(({ type }) => type === 'query').map(({ query }) => query),
      ];
      const promql = 'sum max by on and or absent rate increase histogram_quantile label_values'.split(' ');
      const fromPrometheus = ['job', 'instance', 'namespace'];
      for (const query of queries) {
        const words = query.replace(/"[^"]*"|\[[^\]]*\]/g, '').match(/[a-z_]\w*/gi);
        const used = series.filter(({ name }) => words.includes(name));
        expect(used, query).to.not.deep.equal([]);
        const known = used.flatMap(({ name, labels }) => [name, ...Object.keys(labels)]);
        expect([...promql, ...fromPrometheus, ...known], query).to.include.members(words);
      }
      const documented = read('docs/operations.md');
      for (const [, name] of after.body.matchAll(/^# TYPE (?:flink_operator_)?(\w+)/gm))
        expect(documented).to.include(`\`${name}\``);
    });
  });
});
