import { expect } from 'chai';
import { crds } from '../../../../src/api/crds.js';
import { flinkDeployments } from '../../../../src/flink/kinds.js';
import { mainContainer } from '../../../flink/specs.js';
import { Rig } from '../../../support/rig.js';

describe('status', () => {
  it("has Apache's fields with Apache's meanings", async () => {
    const rig = await Rig.start();
    await rig.deploy({ config: { 'taskmanager.numberOfTaskSlots': 2 }, job: { parallelism: 3 } });
    const { jobStatus, reconciliationStatus, clusterInfo, ...status } = rig.status();
    expect(status).to.deep.include({
      lifecycleState: 'STABLE',
      observedGeneration: 1,
      jobManagerDeploymentStatus: 'READY',
      taskManager: { labelSelector: 'component=taskmanager,app=orders', replicas: 2 },
    });
    expect(jobStatus).to.include({ state: 'RUNNING', jobName: 'orders', jobId: rig.runs()[0].jobId });
    for (const time of [jobStatus.startTime, jobStatus.updateTime])
      expect(time)
        .to.be.a('string')
        .and.match(/^\d{13}$/);
    expect(reconciliationStatus).to.include({
      state: 'DEPLOYED',
      lastStableSpec: reconciliationStatus.lastReconciledSpec,
    });
    expect(clusterInfo).to.include({ 'total-cpu': '3', 'total-memory': String(6 * 2 ** 30) });
    expect(clusterInfo['flink-version']).to.match(/^1\.20/);
    expect(rig.holds('Running')).to.include({ reason: 'Running', message: 'Job status RUNNING' });

    rig.edit({ job: { state: 'suspended' } });
    await rig.suspended();
    expect(rig.status()).to.deep.include({
      observedGeneration: 2,
      jobManagerDeploymentStatus: 'MISSING',
      taskManager: { labelSelector: '', replicas: 0 },
    });
    expect(rig.status().jobStatus.state).to.equal('FINISHED');
  });

  it('goes through the lifecycle states in order', async () => {
    const rig = await Rig.start();
    const states = [];
    rig.api.onChange(flinkDeployments, ({ object: { status } }) => {
      if (status && status.lifecycleState !== states.at(-1)) states.push(status.lifecycleState);
    });
    await rig.deploy();
    rig.restart();
    await rig.ready();
    await rig.clock.advance(10_000);
    rig.delete();
    await rig.gone();
    const start = ['UPGRADING', 'DEPLOYED', 'STABLE'];
    expect(states).to.deep.equal([...start, ...start, 'DELETING']);
  });

  for (const [what, timings] of Object.entries({
    'a quick start': {},
    'a slow JobManager': { jobManagerStartMs: 45_000 },
    'slow TaskManagers': { taskManagerStartMs: 20_000 },
    'a slow restore': { restoreMs: 7300 },
  })) {
    it(`shows a job as running within a second, and no sooner, after ${what}`, async () => {
      const rig = await Rig.start({ timings });
      rig.create();
      await rig.ready();
      expect(rig.clock.now() - rig.runs()[0].intervals[0].from).to.be.within(0, 1000);
    });
  }

  it('shows a job as running within a second though the first call to its new Service goes nowhere', async () => {
    const rig = await Rig.start();
    let calls = 0;
    rig.api.intercept(({ proxyPath }) => (proxyPath && ++calls === 1 ? { hang: 'before' } : undefined));
    rig.create();
    await rig.ready();
    expect(calls).to.be.above(1);
    expect(rig.clock.now() - rig.runs()[0].intervals[0].from).to.be.within(0, 1000);
  });
});

describe('an older CRD that prunes fields', () => {
  function olderCrd() {
    const [crd] = crds();
    const status = crd.spec.versions[0].schema.openAPIV3Schema.properties.status.properties;
    delete status.conditions;
    delete status.observedGeneration;
    delete status.jobStatus.properties.upgradeSavepointPath;
    status.lifecycleState.enum = status.lifecycleState.enum.filter((state) => !state.startsWith('DELET'));
    return crd;
  }

  for (const upgradeMode of ['savepoint', 'last-state']) {
    it(`costs a ${upgradeMode} job neither its restore point nor a write loop`, async () => {
      const rig = await Rig.start({ crds: [olderCrd()] });
      const reach = (state) => rig.until(() => rig.status()?.lifecycleState === state);
      rig.create({ job: { upgradeMode } });
      await reach('STABLE');
      await rig.clock.advance(1000);
      const writes = rig.writes().length;
      await rig.clock.advance(130_000);
      expect(rig.writes().slice(writes)).to.deep.equal([]);

      rig.edit({ job: { state: 'suspended' } });
      await reach('SUSPENDED');
      await rig.operator.stop();
      await rig.startOperator();
      rig.edit({ job: { state: 'running' } });
      await reach('STABLE');
      rig.expectUnbroken(2);
      rig.delete();
      await rig.gone();
      expect(rig.logged('error')).to.deep.equal([]);
    });
  }
});

describe('a secret in flinkConfiguration, env or args', () => {
  const secretsOf = (age) => ['config', 'env', 'args'].map((place) => `hunter2-${place}-${age}`);
  function specWith([config, env, argument]) {
    return {
      flinkConfiguration: { 's3.secret-key': config },
      podTemplate: mainContainer({ env: [{ name: 'DB', value: env }] }),
      job: { args: ['--db', argument] },
    };
  }
  const quote = `saw ${secretsOf('old').join(' and ')}`;
  const refuse = (which, status) => (rig) =>
    rig.api.intercept((request) => (which(request) ? { status, message: quote } : undefined));
  const onDeployments = (verb) => (request) => request.verb === verb && request.plural === 'deployments';

  const cases = {
    'is changed': (rig) => rig.edit(specWith(secretsOf('new'))),
    'is in an invalid spec': (rig) => rig.edit({ job: { args: [`"'#${secretsOf('new')[2]}\0`], parallelism: 0 } }),
    "is in a job's failure": (rig) => rig.flink.failJob('orders', `java.lang.IllegalStateException: ${quote}`),
    'is where a long failure is cut off': (rig) => rig.flink.failJob('orders', `${'x'.repeat(982)} ${quote}`),
    'is quoted by a refused check': (rig) => (refuse(({ query }) => query.dryRun, 422)(rig), rig.restart()),
    'is quoted by a refused scale-down': (rig) => (refuse(onDeployments('patch'), 403)(rig), rig.restart()),
    'is quoted by a failed pass, after it was changed': (rig) => {
      refuse(onDeployments('delete'), 500)(rig);
      rig.edit(specWith(secretsOf('new')));
    },
    'is quoted by a refused savepoint': (rig) => {
      rig.api.intercept(({ proxyPath }) =>
        proxyPath?.endsWith('/stop') ? { status: 400, body: { errors: [quote] } } : undefined,
      );
      rig.edit({ restartNonce: 1, job: { upgradeMode: 'savepoint' } });
    },
  };
  for (const [what, provoke] of Object.entries(cases)) {
    it(`is in no log line, Event, condition or error when it ${what}`, async () => {
      const rig = await Rig.start({ settings: { 'reconcile.interval': '2 s' } });
      const shown = [];
      rig.api.onChange(flinkDeployments, ({ object: { status } }) => shown.push(status?.conditions, status?.error));
      const { flinkConfiguration, ...fields } = specWith(secretsOf('old'));
      rig.create({ ...fields, config: flinkConfiguration });
      await rig.ready();
      await rig.clock.advance(10);
      const said = rig.events().length;
      provoke(rig);
      await rig.clock.advance(3000);
      expect(rig.events().length).to.be.above(said);
      expect(JSON.stringify([rig.logger.lines, rig.events(), shown]).match(/.{0,80}hunter2.{0,20}/g)).to.equal(null);
    });
  }
});
