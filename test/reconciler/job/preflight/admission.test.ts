import { expect } from 'chai';
import {
  customResourceDefinitions,
  defineKind,
  deployments,
  ingresses,
  pods,
  secrets,
  services,
} from '../../../../src/kube/kinds.js';
import { forecasts, resourceOf, runPlan } from '../../../cli/support/commands.js';
import { mainContainer } from '../../../flink/specs.js';
import { manifestOf, optionsOf, Rig } from '../../../support/rig.js';

const probe = { tcpSocket: { port: 6123 } };
const FIELDS = {
  job: { upgradeMode: 'savepoint' },
  ingress: { template: 'orders.example.test' },
  podTemplate: {
    metadata: { labels: { team: 'shop' }, annotations: { 'example.test/owner': 'shop' } },
    ...mainContainer({ livenessProbe: probe, readinessProbe: probe }),
  },
};
const WAYS = {
  cold: {},
  tried: optionsOf({ 'job.upgrade.trial.enabled': true }),
  warm: optionsOf({ 'job.upgrade.strategy': 'warm' }),
};

async function running(fields = {}) {
  const rig = await Rig.start();
  await rig.deploy({ ...FIELDS, ...fields });
  return rig;
}

/** As a ValidatingAdmissionPolicy on creations, or with 400 a webhook. It binds the mock's own controllers too. */
const demand = (rig, plural, holds, status = 422) =>
  rig.api.admit((request) =>
    request.plural === plural && request.operation === 'CREATE' && !holds(request.object)
      ? { status, message: 'the policy says no' }
      : undefined,
  );

async function upgradesAtOnce(rig, edit = {}) {
  rig.edit({ image: 'orders:2', ...edit });
  await rig.until(() => rig.runs().length === 2 && rig.holds('Ready'), 40_000);
  rig.expectUnbroken(2);
}

const detours = (rig) =>
  ['CheckSkipped', 'TrialSkipped', 'ColdUpgrade'].filter((reason) => rig.events(reason).length > 0);
const isOwned = ({ metadata }) => metadata.ownerReferences?.some(({ controller }) => controller);

describe('an upgrade under admission policies', () => {
  for (const mode of ['native', 'standalone']) {
    for (const [way, config] of Object.entries(WAYS)) {
      it(`passes every check of a ${way} ${mode} job whose real objects comply`, async () => {
        const rig = await running({ mode, config });
        for (const plural of ['pods', 'services', 'configmaps']) demand(rig, plural, isOwned);
        demand(rig, 'pods', ({ metadata }) => metadata.labels.team && metadata.labels.app, 400);
        demand(rig, 'pods', ({ metadata }) => metadata.annotations?.['example.test/owner'], 403);
        demand(rig, 'pods', ({ spec }) => spec.containers.every((each) => each.livenessProbe && each.readinessProbe));
        demand(rig, 'ingresses', () => false);
        await upgradesAtOnce(rig, { ingress: { annotations: { timeout: '60' } } });
        expect(detours(rig)).to.deep.equal([]);
        await rig.until(() => rig.api.get(ingresses, { name: 'orders' }).metadata.annotations?.timeout);
      });
    }
  }

  for (const status of [400, 403, 422]) {
    it(`does not wait when only the image check's pod is refused, with ${status}`, async () => {
      const rig = await running();
      demand(rig, 'pods', ({ metadata }) => metadata.ownerReferences?.[0].apiVersion === 'apps/v1', status);
      await upgradesAtOnce(rig);
      expect(
        rig
          .events('CheckSkipped')
          .map(({ message }) => message)
          .join(),
      ).to.match(/images.*the policy says no/);
    });

    it(`keeps the job running when its real pods would be refused, with ${status}`, async () => {
      const rig = await running();
      demand(rig, 'pods', ({ metadata }) => metadata.labels.team, status);
      rig.edit({ podTemplate: { metadata: { labels: { team: null } } } });
      expect((await rig.stalled('Rejected')).message).to.include('the policy says no');
      rig.expectUnbroken(1);
    });
  }

  describe('that also refuse a dry run of the pods that run', () => {
    const onlyFromControllers = (rig) =>
      rig.api.intercept(({ verb, plural }) =>
        verb === 'create' && plural === 'pods' ? { status: 422, message: 'only controllers create pods' } : undefined,
      );
    const leftovers = (rig) => [...rig.names(deployments), ...rig.names(pods)].filter((name) => name.includes('check'));

    for (const [way, config] of Object.entries(WAYS)) {
      it(`goes ahead ${way} if that is for who asks, and starts nothing to find out`, async () => {
        const rig = await running({ config });
        const { kubelet } = rig.cluster;
        const [program, started] = [kubelet.program, []];
        kubelet.program = (pod, host) => (started.push(pod.metadata.name), program(pod, host));
        onlyFromControllers(rig);
        await upgradesAtOnce(rig);
        // The images cannot be checked.
        expect([detours(rig), leftovers(rig)]).to.deep.equal([['CheckSkipped'], []]);
        expect(started.join()).to.include('orders').and.not.include('check');
      });
    }

    it('is not forecast as refused by plan, which cannot find out', async () => {
      const rig = await running();
      onlyFromControllers(rig);
      const { out } = await runPlan(rig, [resourceOf('FlinkDeployment', manifestOf({ ...FIELDS, restartNonce: 1 }))]);
      expect(out)
        .to.include('orders: restart')
        .and.match(/Not checked here: the pods.*only controllers/);
    });

    it('is refused if the policy is new, asks seldom, and goes on when the policy is lifted', async () => {
      const rig = await running();
      const lift = demand(rig, 'pods', ({ metadata }) => metadata.labels.department);
      rig.api.requests.length = 0;
      rig.restart();
      await rig.stalled('Rejected');
      await rig.clock.advance(100_000);
      rig.expectUnbroken(1);
      const made = rig.writes().filter(({ verb, plural }) => verb === 'create' && plural === 'deployments');
      expect([made.length, leftovers(rig)]).to.deep.equal([1, []]);
      lift();
      await rig.readyAfterRuns(2);
    });

    it('leaves nothing behind when the operator restarts midway and the edit is reverted', async () => {
      const rig = await running();
      onlyFromControllers(rig);
      rig.edit({ image: 'orders:2' });
      await rig.until(() => leftovers(rig).length > 0);
      await rig.clock.settle(rig.operator.stop());
      rig.edit({ image: 'flink:1.20' });
      await rig.startOperator();
      await rig.clock.advance(5000);
      expect(leftovers(rig)).to.deep.equal([]);
      rig.expectUnbroken(1);
    });
  });

  it('still finds an image that cannot be pulled', async () => {
    const rig = await running();
    demand(rig, 'pods', ({ metadata }) => metadata.labels.team && metadata.annotations?.['example.test/owner']);
    rig.cluster.kubelet.unpullable.add('orders:typo');
    rig.edit({ image: 'orders:typo' });
    await rig.stalled('ImagePullFailed');
    rig.expectUnbroken(1);
  });

  it('is refused for an Ingress that it changes to a taken host, and not for one that it leaves alone', async () => {
    const rig = await running();
    rig.api.admit(({ plural }) => (plural === 'ingresses' ? { status: 422, message: 'the host is taken' } : undefined));
    rig.edit({ ingress: { template: 'taken.example.test' } });
    expect((await rig.stalled('Rejected')).message).to.include('the host is taken');
    rig.expectUnbroken(1);
    await upgradesAtOnce(rig, { ingress: FIELDS.ingress });
  });

  for (const [way, detour] of [
    ['tried', 'TrialSkipped'],
    ['warm', 'ColdUpgrade'],
  ]) {
    it(`does without the second cluster of a ${way} upgrade, when only that is refused`, async () => {
      const rig = await running({ config: WAYS[way] });
      demand(rig, 'services', ({ metadata }) => metadata.name === 'orders-rest');
      const edit = resourceOf('FlinkDeployment', manifestOf({ ...FIELDS, config: WAYS[way], image: 'orders:2' }));
      expect((await runPlan(rig, [edit])).out)
        .to.include('restart')
        .and.include('the policy says no');
      await upgradesAtOnce(rig);
      expect(rig.events(detour)[0].message).to.include('the policy says no');
    });
  }

  describe('that admit only the objects of a warm upgrade', () => {
    async function warmOnly() {
      const rig = await running({ config: { ...WAYS.warm, 'kubernetes.rest-service.exposed.type': 'LoadBalancer' } });
      demand(rig, 'services', ({ spec }) => spec.type !== 'LoadBalancer');
      return rig;
    }

    it('goes ahead warm', async () => {
      const rig = await warmOnly();
      await upgradesAtOnce(rig);
      expect(detours(rig)).to.deep.equal([]);
    });

    it('is refused once it turns out that it would be cold', async () => {
      const rig = await warmOnly();
      rig.cluster.kubelet.unschedulable = ({ metadata }) => metadata.labels.app !== 'orders';
      rig.restart();
      await rig.stalled('Rejected');
      rig.expectUnbroken(1);
    });
  });

  it('keeps the REST Service that it may neither turn to the warm cluster nor make anew', async () => {
    const rig = await running({ config: WAYS.warm });
    rig.api.admit(({ plural, object }) =>
      plural === 'services' && object.metadata.name === 'orders-rest' ? { status: 422, message: 'no' } : undefined,
    );
    await upgradesAtOnce(rig);
    expect(rig.writes().filter(({ verb, plural }) => verb === 'delete' && plural === services.plural)).to.deep.equal(
      [],
    );
  });

  it('is forecast by plan with dry runs that change nothing', async () => {
    const rig = await running();
    demand(rig, 'pods', isOwned);
    demand(rig, 'ingresses', () => false);
    const before = rig.api.get(ingresses, { name: 'orders' });
    const edit = manifestOf({ ...FIELDS, ingress: { template: 'other.example.test' } });
    const [forecast] = await forecasts(rig, [resourceOf('FlinkDeployment', edit)]);
    expect([forecast.action, rig.api.get(ingresses, { name: 'orders' })]).to.deep.equal(['restart', before]);
  });
});

describe('an edit that refers to a Secret that does not exist yet', () => {
  const classes = defineKind('secrets-store.csi.x-k8s.io/v1', 'SecretProviderClass', 'secretproviderclasses');
  const named = (name) => ({ metadata: { namespace: 'default', name } });
  const csi = { driver: 'secrets-store.csi.k8s.io', volumeAttributes: { secretProviderClass: 'vault' } };
  const using = (name) => ({
    podTemplate: {
      spec: {
        volumes: [{ name: 'vault', csi }],
        ...mainContainer({
          volumeMounts: [{ name: 'vault', mountPath: '/vault' }],
          env: [{ name: 'PASSWORD', valueFrom: { secretKeyRef: { name, key: 'password' } } }],
        }).spec,
      },
    },
  });

  async function withDriver() {
    const rig = await running();
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    rig.api.create(customResourceDefinitions, {
      metadata: { name: 'secretproviderclasses.secrets-store.csi.x-k8s.io' },
      spec: {
        group: 'secrets-store.csi.x-k8s.io',
        names: { kind: classes.kind, plural: classes.plural },
        scope: 'Namespaced',
        versions: [{ name: 'v1', served: true, storage: true, schema }],
      },
    });
    rig.api.create(classes, { ...named('vault'), spec: { secretObjects: [{ secretName: 'db' }] } });
    rig.api.onChange(pods, ({ object }) => {
      if (object.spec.volumes?.some((volume) => volume.csi) && !rig.api.get(secrets, { name: 'db' }))
        rig.api.create(secrets, { ...named('db'), stringData: { password: 'x' } });
    });
    return rig;
  }

  it('goes ahead if the Secrets Store CSI driver will make it', async () => {
    const rig = await withDriver();
    await upgradesAtOnce(rig, using('db'));
    expect(detours(rig)).to.deep.equal([]);
  });

  it('goes ahead, and says so, if the SecretProviderClass may not be read', async () => {
    const rig = await withDriver();
    rig.api.intercept(({ plural }) => (plural === classes.plural ? { status: 403 } : undefined));
    await upgradesAtOnce(rig, using('db'));
    expect(detours(rig)).to.deep.equal(['CheckSkipped']);
  });

  it('is refused if the driver makes only others', async () => {
    const rig = await withDriver();
    rig.edit(using('bd'));
    await rig.stalled('SecretNotFound');
    rig.expectUnbroken(1);
  });

  it('goes ahead if no container mounts its volume', async () => {
    const rig = await running();
    await upgradesAtOnce(rig, {
      podTemplate: { spec: { volumes: [{ name: 'old', secret: { secretName: 'gone' } }] } },
    });
  });
});
