import { expect } from 'chai';
import { configMaps, deployments, resourceQuotas, secrets, serviceAccounts } from '../../../../src/kube/kinds.js';
import { mainContainer } from '../../../flink/specs.js';
import { optionsOf, Rig } from '../../../support/rig.js';

const named = (name) => ({ metadata: { namespace: 'default', name } });
const quotaOf = (cpus) => ({ ...named('team'), spec: { hard: { 'requests.cpu': String(cpus) } } });
const probes = (rig) => rig.pods().filter(({ metadata }) => !metadata.labels?.component);
const probesMade = (rig) => rig.writes().filter(({ verb, plural }) => verb === 'create' && plural === 'pods').length;
const failReads = (rig, kind, fault) => rig.api.intercept(({ plural }) => (plural === kind.plural ? fault : undefined));
const NO_ACCOUNT = { serviceAccount: 'nobody' };

async function running(fields = {}) {
  const rig = await Rig.start();
  rig.create(fields);
  await rig.ready();
  rig.flink.checkpoint('orders');
  return rig;
}

/** Each `arrange` returns the function that removes the cause. */
const CAUSES = {
  'a mistyped image': {
    spec: { image: 'orders:typo' },
    arrange: ({ cluster: { kubelet } }) => (kubelet.unpullable.add('orders:typo'), () => kubelet.unpullable.clear()),
    expected: ['ImagePullFailed', 'orders:typo'],
  },
  "a mistyped image of a TaskManager's sidecar": {
    spec: { taskManager: { podTemplate: { spec: { containers: [{ name: 'side', image: 'side:typo' }] } } } },
    arrange: ({ cluster: { kubelet } }) => (kubelet.unpullable.add('side:typo'), () => kubelet.unpullable.clear()),
    expected: ['ImagePullFailed', 'side:typo'],
  },
  'a missing service account': {
    spec: NO_ACCOUNT,
    arrange: (rig) => () => rig.api.create(serviceAccounts, named('nobody')),
    expected: ['ServiceAccountNotFound', 'nobody'],
  },
  'a missing Secret': {
    spec: { flinkConfiguration: { 'kubernetes.secrets': 'tls:/etc/tls' } },
    arrange: (rig) => () => rig.api.create(secrets, named('tls')),
    expected: ['SecretNotFound', 'tls'],
  },
  'a missing key of a ConfigMap': {
    spec: {
      podTemplate: mainContainer({
        env: [{ name: 'A', valueFrom: { configMapKeyRef: { name: 'env', key: 'region' } } }],
      }),
    },
    arrange: ({ api }) => (
      api.create(configMaps, named('env')),
      () => api.edit(configMaps, { name: 'env' }, { data: { region: 'n' } })
    ),
    expected: ['ConfigMapNotFound', 'region'],
  },
  'too small a quota': {
    spec: { job: { parallelism: 5 } },
    arrange: ({ api }) => (
      api.create(resourceQuotas, quotaOf(4)),
      () => api.edit(resourceQuotas, { name: 'team' }, quotaOf(6))
    ),
    expected: ['QuotaExceeded', 'team'],
  },
  'a pod that admission refuses': {
    spec: { podTemplate: { spec: { hostPID: true } } },
    arrange: ({ api }) =>
      api.intercept(({ plural, body }) =>
        plural === 'pods' && body?.spec?.hostPID
          ? { status: 403, message: 'violates PodSecurity: hostPID' }
          : undefined,
      ),
    expected: ['Rejected', 'hostPID'],
  },
};

describe('the checks before a job is stopped', () => {
  for (const [cause, { spec, arrange, expected }] of Object.entries(CAUSES)) {
    it(`keep it running for ${cause}, and go on within a minute of the fix`, async () => {
      const rig = await running();
      const [reason, value] = expected;
      const fix = arrange(rig);
      rig.edit(spec);
      expect((await rig.stalled(reason)).message).to.include(value);
      await rig.clock.advance(5000);
      expect(rig.status().error).to.include(value);
      expect(rig.status().observedGeneration).to.equal(1);
      expect(probes(rig)).to.deep.equal([]);
      rig.expectUnbroken(1);

      fix();
      await rig.until(() => rig.holds('Ready'), 60_000);
      rig.expectUnbroken(2);
      expect([rig.status().error, probes(rig)]).to.deep.equal([undefined, []]);
    });
  }

  it('pass a spec that fits the quota only once the old cluster has gone', async () => {
    const rig = await running();
    rig.api.create(resourceQuotas, quotaOf(3));
    rig.restart();
    await rig.ready();
    expect([rig.runs().length, rig.events('CheckSkipped')]).to.deep.equal([2, []]);
  });

  it('restart nothing when the edit is reverted', async () => {
    const rig = await running();
    rig.edit(NO_ACCOUNT);
    await rig.stalled('ServiceAccountNotFound');
    rig.edit({ serviceAccount: 'flink' });
    await rig.ready();
    rig.expectUnbroken(1);
    expect(rig.status()).to.include({ observedGeneration: 3, lifecycleState: 'STABLE' }).and.not.have.property('error');
  });

  it('run nothing from the image', async () => {
    const rig = await running();
    const { kubelet } = rig.cluster;
    const [program, started] = [kubelet.program, new Set()];
    kubelet.program = (pod, host) => (started.add(pod.metadata.labels.component), program(pod, host));
    rig.edit({ image: 'orders:2' });
    await rig.ready();
    expect([probesMade(rig), [...started]]).to.deep.equal([1, ['jobmanager', 'taskmanager']]);
  });

  it('do not pull an image again that runs, or that has passed', async () => {
    const rig = await running({ job: { upgradeMode: 'savepoint' } });
    rig.restart();
    await rig.ready();
    expect(probesMade(rig)).to.equal(0);
    rig.flink.misbehave({ savepoints: 'fail' });
    for (const parallelism of [3, 4]) {
      rig.edit({ image: 'orders:2', job: { parallelism } });
      await rig.stalled('SavepointError');
      await rig.clock.advance(20_000);
    }
    expect(probesMade(rig)).to.equal(1);
  });

  it('leave no pod behind when the operator restarts midway and the edit is reverted', async () => {
    const rig = await running();
    rig.edit({ image: 'orders:2' });
    await rig.until(() => probes(rig).length > 0);
    await rig.operator.stop();
    rig.edit({ image: 'flink:1.20' });
    await rig.startOperator();
    await rig.ready();
    expect(probes(rig)).to.deep.equal([]);
    rig.expectUnbroken(1);
  });

  const STATES = {
    'a refused edit': (rig) => (rig.edit(NO_ACCOUNT), rig.stalled('ServiceAccountNotFound')),
    'a slow pull': async (rig) => {
      rig.cluster.timings.podStartMs = 100_000;
      rig.edit({ image: 'orders:2' });
      await rig.clock.advance(2000);
      rig.cluster.timings.podStartMs = 30;
    },
    'a refused edit that cannot be checked again': async (rig) => {
      await STATES['a refused edit'](rig);
      failReads(rig, serviceAccounts, { status: 500 });
      await rig.clock.advance(21_000);
    },
  };
  const NEEDS = {
    'a suspend': [
      (rig) => rig.edit({ job: { state: 'suspended' } }),
      (rig) => rig.status().lifecycleState === 'SUSPENDED',
    ],
    'a deletion': [(rig) => rig.delete(), (rig) => !rig.get()],
    'a repair': [(rig) => rig.api.delete(deployments, { name: 'orders' }), (rig) => rig.runs().length === 2],
  };
  for (const [state, arrange] of Object.entries(STATES)) {
    for (const [need, [ask, isDone]] of Object.entries(NEEDS)) {
      it(`do not hold up ${need} during ${state}`, async () => {
        const rig = await running();
        await arrange(rig);
        ask(rig);
        await rig.until(() => isDone(rig), 10_000);
        await rig.clock.advance(500);
        expect([probes(rig), rig.flink.violations()]).to.deep.equal([[], []]);
      });
    }
  }

  it('do not hold up an edit to a job that is already down', async () => {
    const rig = await running();
    rig.flink.failJob('orders');
    rig.edit({ image: 'orders:2' });
    await rig.ready();
    expect([probesMade(rig), rig.runs().length]).to.deep.equal([0, 2]);
  });

  for (const [what, arrange, [least, most]] of [
    ['is forbidden', (rig) => failReads(rig, resourceQuotas, { status: 403 }), [0, 5000]],
    ['keeps failing', (rig) => failReads(rig, resourceQuotas, { status: 500 }), [10_000, 30_000]],
    [
      'finds no node',
      ({ cluster }) => (cluster.kubelet.unschedulable = (pod) => !pod.metadata.labels.component),
      [0, 5000],
    ],
  ]) {
    it(`say so and go on when one ${what}`, async () => {
      const rig = await running({ config: optionsOf({ 'job.upgrade.checks.timeout': '10 s' }) });
      const began = rig.clock.now();
      arrange(rig);
      rig.edit({ image: 'orders:2' });
      await rig.until(() => rig.runs().length === 2);
      expect(rig.clock.now() - began).to.be.within(least, most);
      expect([rig.events('CheckSkipped').length, probes(rig)]).to.deep.equal([1, []]);
    });
  }

  it('do not take two brief failures, far apart, for one that lasts', async () => {
    const rig = await running({ config: optionsOf({ 'job.upgrade.checks.timeout': '30 s' }) });
    rig.cluster.kubelet.unpullable.add('orders:typo');
    rig.edit({ image: 'orders:typo' });
    await rig.stalled('ImagePullFailed');
    for (let failure = 0; failure < 2; failure++) {
      const mend = rig.api.intercept(({ verb, plural }) =>
        verb === 'list' && plural === 'pods' ? (mend(), { status: 500 }) : undefined,
      );
      await rig.clock.advance(50_000);
    }
    rig.expectUnbroken(1);
  });

  it('can be turned off', async () => {
    const rig = await running({ config: optionsOf({ 'job.upgrade.checks.enabled': false }) });
    rig.edit({ image: 'orders:2' });
    await rig.ready();
    expect([probesMade(rig), rig.api.requests.filter(({ query }) => query.dryRun)]).to.deep.equal([0, []]);
  });
});
