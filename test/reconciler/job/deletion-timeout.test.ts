import { expect } from 'chai';
import { configMaps, deployments } from '../../../src/kube/kinds.js';
import { optionsOf, Rig } from '../../support/rig.js';

const SETTINGS = { 'resource.cleanup.timeout': '2 s', 'retry.initial.interval': '20 s' };
const ROLLBACK = { 'deployment.rollback.enabled': true, 'deployment.readiness.timeout': '3 s' };
const restart = (rig) => rig.restart();
const resumed = async (rig) => (await rig.ready(), rig.expectUnbroken(2));

/** Everything that deletes a cluster: how its job is set up, what sets it off, and how it ends. */
const CALLERS = {
  'a last-state upgrade': { begin: restart, end: resumed },
  'a savepoint upgrade': { job: { upgradeMode: 'savepoint' }, begin: restart, end: resumed },
  'a stateless upgrade': {
    job: { upgradeMode: 'stateless' },
    begin: restart,
    end: async (rig) => (await rig.ready(), expect(rig.runs()).to.have.length(2)),
  },
  'a suspend': { begin: (rig) => rig.edit({ job: { state: 'suspended' } }), end: (rig) => rig.suspended() },
  'a deletion': {
    begin: (rig) => rig.delete(),
    end: async (rig) => (await rig.gone(), expect(rig.names(configMaps)).to.deep.equal([])),
  },
  'the restart of a failed job': {
    options: { 'job.restart.failed': true },
    begin: (rig) => rig.flink.failJob('orders'),
    end: async (rig) => (await rig.until(() => rig.runs().length === 2), rig.expectUnbroken(2)),
  },
  'a rollback': {
    options: ROLLBACK,
    async prepare(rig) {
      rig.flink.misbehave({ main: 'hang' }, { image: 'orders:bad' });
      rig.edit({ image: 'orders:bad' });
      await rig.until(() => rig.status().lifecycleState === 'DEPLOYED' && rig.pods('jobmanager').length > 0);
    },
    begin: () => undefined,
    end: async (rig) => (await rig.stalled('RolledBack'), rig.expectUnbroken(2)),
  },
};

const linger = (component) => (rig) => rig.cluster.kubelet.linger((pod) => pod.metadata.labels.component === component);
const answer = (verb, plural, fault) => (rig) =>
  rig.api.intercept((request) => (request.verb === verb && request.plural === plural ? fault : undefined));

/** `warnings` is how many the native service logs about its optional step. */
const OBSTACLES = {
  'the JobManager never goes': { arrange: linger('jobmanager'), warnings: 1, cause: /Timed out .*Pod orders-/ },
  'the delete is refused': { arrange: answer('delete', 'deployments', { status: 500 }), cause: /DELETE .* 500/ },
  'a TaskManager outlasts its Deployment': {
    settings: { 'resource.deletion.propagation': 'Background' },
    arrange: linger('taskmanager'),
    cause: /Timed out .*still there: Pod orders-taskmanager/,
  },
  'the budget is spent': {
    settings: { 'resource.cleanup.timeout': '0 s' },
    only: ['a last-state upgrade', 'a deletion'],
    arrange: linger('jobmanager'),
    warnings: 1,
    cause: /Timed out .*Pod orders-/,
  },
};

async function setUp(mode, { job, options = {}, prepare }, settings = {}) {
  const rig = await Rig.start({ settings: { ...SETTINGS, 'reconcile.interval': '5 s', ...settings } });
  await rig.deploy({ mode, job, config: optionsOf(options) });
  await prepare?.(rig);
  return rig;
}

/** Notes each JobManager Deployment that is created while a pod exists. */
function watchForOverlap(rig) {
  const overlaps = [];
  rig.api.onChange(deployments, ({ event, object }) => {
    if (event === 'ADDED' && object.metadata.name === 'orders') overlaps.push(...rig.pods());
  });
  return overlaps;
}

for (const mode of ['native', 'standalone']) {
  describe(`a ${mode} cluster that will not go`, () => {
    for (const [name, caller] of Object.entries(CALLERS)) {
      for (const [obstacle, { settings, only, arrange, warnings = 0, cause }] of Object.entries(OBSTACLES)) {
        // A native JobManager that has no job has no TaskManagers.
        const hasNoTaskManager = mode === 'native' && name === 'a rollback' && obstacle.includes('TaskManager');
        if (hasNoTaskManager || (only && !only.includes(name))) continue;

        it(`holds up ${name} while ${obstacle}`, async () => {
          const rig = await setUp(mode, caller, settings);
          const overlaps = watchForOverlap(rig);
          const before = rig.writes().length;
          const mend = arrange(rig);
          caller.begin(rig);
          await rig.until(() => rig.logged('error').length > 0, 15_000);
          await rig.clock.advance(5);

          const [failure, ...repeats] = rig.logger.lines.filter(
            (line) => line.level !== 'warn' && cause.test(JSON.stringify(line)),
          );
          expect(repeats).to.deep.equal([]);
          expect(rig.logged('error')).to.deep.equal([failure]);
          expect(failure).to.include({ resource: 'default/orders', retryInMs: 20_000 });
          expect(failure.message).to.match(/^Reconcile failed/);
          expect(rig.logged('warn')).to.have.length(mode === 'native' ? warnings : 0);
          expect(JSON.parse(rig.status().error).message).to.match(cause);
          expect(rig.events().filter(({ type, message }) => type === 'Warning' && cause.test(message))).to.have.length(
            1,
          );
          expect(rig.holds('Ready')).to.equal(undefined);

          const changes = rig.writes().slice(before);
          expect(changes.filter(({ verb, plural }) => verb === 'create' && plural !== 'events')).to.deep.equal([]);
          expect(
            changes.filter(({ plural, name }) => plural === 'configmaps' && name !== 'orders-restore-record'),
          ).to.deep.equal([]);
          expect(rig.get().metadata.finalizers).to.have.length(1);

          mend();
          await caller.end(rig);
          expect(overlaps).to.deep.equal([]);
          expect(rig.flink.violations().map(({ kind }) => kind)).to.not.include('two-copies');
        });
      }

      it(`does not hold up ${name} for a 404${mode === 'native' ? ' or a failed scale-down' : ''}`, async () => {
        const rig = await setUp(mode, caller);
        answer('delete', 'deployments', { status: 404, afterEffect: true })(rig);
        rig.api.intercept(({ verb, body }) =>
          verb === 'patch' && JSON.stringify(body).includes('/spec/replicas') ? { status: 500 } : undefined,
        );
        caller.begin(rig);
        await caller.end(rig);
        expect(rig.logged('error')).to.deep.equal([]);
        expect(rig.logged('warn')).to.have.length(mode === 'native' ? 1 : 0);
      });
    }

    it('is tried again with one error line a pass, and at once when it goes', async () => {
      const rig = await setUp(mode, {});
      const release = rig.cluster.kubelet.linger();
      rig.restart();
      await rig.until(() => rig.logged('error').length === 3);
      expect(rig.logged('error').map(({ retryInMs }) => retryInMs)).to.deep.equal([20_000, 30_000, 45_000]);
      expect(rig.holds('Reconciling').reason).to.equal('DeletionTimeout');
      release();
      await rig.until(() => rig.holds('Ready'), 3000);
      rig.expectUnbroken(2);
      expect(rig.status().error).to.equal(undefined);
    });
  });
}
