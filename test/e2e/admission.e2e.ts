import { expect } from 'chai';
import { configMaps, defineKind, events, ingresses, pods, services } from '../../src/kube/kinds.js';
import { kube } from './support/cluster.js';
import { COMPLIANT, enforcePolicies, refuseDryRuns, TAKEN_HOST, tiedTo } from './support/policies.js';
import { clustersOf, scenario, type Scenario } from './support/scenario.js';
import { until } from './support/wait.js';

const volumes = defineKind('v1', 'PersistentVolume', 'persistentvolumes');
const claims = defineKind('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims');
const HOST = 'witness.example.test';

/** The `restricted` level forbids a hostPath in a pod, so the journal's folder comes through a claim. */
async function comply({ job, namespace }: Scenario) {
  const metadata = await tiedTo(kube(), namespace, 'data');
  const [size, common] = [{ storage: '1Gi' }, { accessModes: ['ReadWriteMany'], storageClassName: '' }];
  await kube().create(volumes, { metadata, spec: { ...common, capacity: size, hostPath: { path: job.folder } } });
  await kube().create(claims, {
    metadata: { namespace, name: 'data' },
    spec: { ...common, volumeName: metadata.name, resources: { requests: size } },
  });
  const { spec } = job.manifest;
  Object.assign(spec, {
    ingress: { template: HOST },
    podTemplate: {
      metadata: { labels: COMPLIANT.labels },
      spec: {
        ...spec.podTemplate.spec,
        ...COMPLIANT.pod,
        volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }],
      },
    },
  });
}

describe('admission policies, and objects that are deleted', () => {
  const test = scenario({
    upgradeMode: 'savepoint',
    container: COMPLIANT.container,
    prepare: async (test) => {
      await enforcePolicies(kube(), test.namespace);
      await comply(test);
    },
  });
  const named = (name: string) => ({ namespace: test.namespace, name });

  async function expectNoDetour() {
    const all = await kube().list(events, { namespace: test.namespace });
    const detours = all.filter(({ reason }) => ['CheckSkipped', 'TrialSkipped', 'ColdUpgrade'].includes(reason));
    expect(detours.map(({ message }) => message)).to.deep.equal([]);
  }

  /** Deletes them all at once, and expects each back as it was. */
  async function comeBack(...objects: [kind: typeof services, name: string][]) {
    const essenceOf = ({ metadata, spec, data }) => ({
      owners: metadata.ownerReferences?.map(({ uid }) => uid),
      routes: spec?.selector ?? spec?.rules,
      files: metadata.ownerReferences ? data : Object.keys(data),
    });
    await test.job.keepsRunning(async () => {
      const before = await Promise.all(objects.map(([kind, name]) => kube().get(kind, named(name))));
      for (const [kind, name] of objects) await kube().delete(kind, named(name));
      for (const [at, [kind, name]] of objects.entries()) {
        const isBack = async () => {
          const found = await kube().get(kind, named(name));
          // The restore record is created empty, and then written.
          return found && found.metadata.uid !== before[at].metadata.uid && (found.spec ?? found.data) && found;
        };
        const back = await until(`${kind.kind} ${name} to come back`, isBack, 30);
        expect(essenceOf(back), name).to.deep.equal(essenceOf(before[at]));
      }
      await until('witness-rest to answer', () => test.job.rest('GET', '/overview').catch(() => undefined), 30);
      await test.job.ready();
    });
  }

  it('runs on through edits that the real objects would be refused for', () =>
    test.job.keepsRunning(async () => {
      const { image, ingress, podTemplate } = test.job.manifest.spec;
      for (const [edit, reason, said] of [
        [{ podTemplate: { metadata: { labels: { team: null } } } }, 'Rejected', 'the labels policy'],
        [{ podTemplate: { spec: { hostPID: true } } }, 'Rejected', 'PodSecurity'],
        [{ ingress: { template: TAKEN_HOST } }, 'Rejected', 'the host policy'],
        [{ image: 'flink:1.2O' }, 'ImagePullFailed', 'flink:1.2O'],
      ]) {
        await test.job.edit(edit);
        const stalled = await until('the Stalled condition', () => test.job.holds('Stalled'), 60);
        expect(stalled.reason, stalled.message).to.equal(reason);
        expect(stalled.message).to.include(said);
        await test.job.edit({ image, ingress, podTemplate: { ...podTemplate, spec: { hostPID: null } } });
        await test.job.ready();
      }
    }));

  // Another pull policy makes the image one that has to be checked.
  it('upgrades cold, with every check made', async () => {
    await test.job.restores(() => test.job.edit({ imagePullPolicy: 'Never', ingress: { labels: { step: 'cold' } } }));
    await expectNoDetour();
    expect((await kube().get(ingresses, named('witness'))).metadata.labels).to.include({ step: 'cold' });
  });

  it('puts back its Service, Ingress, ConfigMaps and restore record, with no restart', () =>
    comeBack(
      [services, 'witness-rest'],
      [ingresses, 'witness'],
      [configMaps, 'flink-config-witness'],
      [configMaps, 'pod-template-witness'],
      [configMaps, test.job.restoreRecord.name],
    ));

  it('upgrades warm, with every check and the trial made, though a policy refuses all dry runs of pods', async () => {
    await refuseDryRuns(kube(), test.namespace);
    await test.job.restores(() =>
      test.job.edit({
        imagePullPolicy: 'IfNotPresent',
        ingress: { labels: { step: 'warm' } },
        flinkConfiguration: { 'kubernetes.operator.job.upgrade.strategy': 'warm' },
      }),
    );
    await until('one cluster to be left', async () => (await clustersOf(test)).length === 1);
    await expectNoDetour();
    expect(await clustersOf(test)).to.not.include('witness');
    expect(test.history.lives.map(({ name }) => name)).to.include('witness-admission-check');
  });

  it('puts back the objects of a warm cluster, from which a new JobManager recovers the job', async () => {
    const [id] = await clustersOf(test);
    await comeBack([services, 'witness-rest'], [services, `${id}-rest`], [configMaps, `flink-config-${id}`]);
    await test.job.restores(async () => {
      const [jobManager] = await test.job.podsOf('jobmanager');
      await kube().delete(pods, jobManager.metadata, { gracePeriodSeconds: 1 });
    });
  });
});
