import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { KubeApiError } from '../../src/kube/client.js';
import * as kinds from '../../src/kube/kinds.js';
import { namespaces } from '../../src/testing/index.js';

const { configMaps, customResourceDefinitions: crds, deployments, pathOf, pods, resourceQuotas, services } = kinds;
const HOLD = 'contract.test/hold';

/** Resolves to the first truthy result. Both servers do their background work in their own time. */
async function eventually(probe) {
  for (const deadline = Date.now() + 60_000; Date.now() < deadline; await sleep(15)) {
    const result = await probe();
    if (result) return result;
  }
  throw new Error(`never true: ${probe}`);
}

async function refusal(request) {
  const outcome = await request.catch((error) => error);
  expect(outcome, 'the request was not refused').to.be.instanceOf(KubeApiError);
  return outcome;
}

const conditionOf = (object, type) => object?.status?.conditions?.find((condition) => condition.type === type);

const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, blockOwnerDeletion: true }],
});

function crdOf({ apiVersion, kind, plural }) {
  const group = apiVersion.split('/')[0];
  const spec = {
    size: { type: 'integer' },
    colour: { type: 'string', enum: ['red', 'blue'] },
    shape: { type: 'string', default: 'round' },
    free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  };
  const properties = {
    spec: { type: 'object', properties: spec },
    status: { type: 'object', properties: { size: { type: 'integer' } } },
  };
  const version = {
    name: 'v1',
    served: true,
    storage: true,
    schema: { openAPIV3Schema: { type: 'object', properties } },
    subresources: { status: {}, scale: { specReplicasPath: '.spec.size', statusReplicasPath: '.status.size' } },
  };
  return {
    metadata: { name: `${plural}.${group}` },
    spec: { group, scope: 'Namespaced', names: { kind, plural }, versions: [version] },
  };
}

/** What the operator relies on from an API server. `connect` gives a client for the mock or for a real one. */
export function apiServerContract(connect) {
  const namespace = `contract-${randomBytes(4).toString('hex')}`;
  const apiVersion = `${namespace}.test/v1`;
  const widgets = kinds.defineKind(apiVersion, 'Widget', 'widgets');
  let client;
  let made = 0;

  const meta = (more = {}) => ({ namespace, name: `item-${++made}`, ...more });
  const widget = (metadata = {}, spec = { size: 1 }) => client.create(widgets, { metadata: meta(metadata), spec });
  const configMap = (metadata = {}) => client.create(configMaps, { metadata: meta(metadata) });
  const current = (kind, { metadata }) => client.get(kind, metadata);
  const gone = (kind, object) => eventually(async () => !(await current(kind, object)));
  const deleting = (kind, object) => eventually(async () => (await current(kind, object))?.metadata.deletionTimestamp);
  const release = (kind, { metadata }) => client.patch(kind, metadata, { metadata: { finalizers: null } });
  const revision = async (kind) => (await client.request('GET', pathOf(kind, { namespace }))).metadata.resourceVersion;

  /** No node has this label, so nothing is ever pulled or run. */
  const podSpec = (more = {}) => ({
    nodeSelector: { 'contract.test/node': 'none' },
    containers: [{ name: 'main', image: 'none', resources: { requests: { cpu: '600m' } } }],
    ...more,
  });

  function deployment(spec = {}, pod = {}) {
    const metadata = meta();
    const labels = { app: metadata.name };
    const template = { metadata: { labels }, spec: podSpec(pod) };
    return client.create(deployments, { metadata, spec: { selector: { matchLabels: labels }, template, ...spec } });
  }
  const podsOf = ({ metadata }) => client.list(pods, { namespace, labelSelector: `app=${metadata.name}` });

  async function install(kind) {
    const crd = await client.create(crds, crdOf(kind));
    await eventually(async () => conditionOf(await current(crds, crd), 'Established')?.status === 'True');
    await eventually(() => client.list(kind, { namespace }).catch(() => undefined));
    return crd;
  }

  async function createNamespace(name) {
    const created = await client.create(namespaces, { metadata: { name } });
    await eventually(() => client.get(kinds.serviceAccounts, { namespace: name, name: 'default' }));
    return created;
  }

  /** The events since a revision, up to the one that satisfies `isLast`. */
  async function eventsSince(kind, selection, resourceVersion, isLast) {
    const events = [];
    const stop = new AbortController();
    await client
      .withSignal(stop.signal)
      .watch(kind, { namespace, ...selection }, resourceVersion, (event) => {
        if (event.type !== 'BOOKMARK' && !stop.signal.aborted) events.push(event);
        if (isLast(event)) stop.abort();
      })
      .catch((error) => stop.signal.aborted || Promise.reject(error));
    return events;
  }

  before(async () => {
    client = await connect();
    await createNamespace(namespace);
    await install(widgets);
  });

  after(async () => {
    await client.delete(crds, crdOf(widgets).metadata);
    await client.delete(namespaces, { name: namespace });
  });

  describe('sizes', () => {
    const holding = (text) => ({ metadata: meta(), spec: { free: { text } } });

    it('stores nothing above 1.5 MiB, with escapes counted, though a dry run passes', async () => {
      await client.create(widgets, holding('x'.repeat(1_560_000)));
      for (const text of ['x'.repeat(1_580_000), '<'.repeat(264_000)]) {
        await client.create(widgets, holding(text), { dryRun: true });
        expect(await refusal(client.create(widgets, holding(text)))).to.include({
          status: 500,
          detail: 'etcdserver: request is too large',
        });
      }
    });

    it('refuses a ConfigMap above 1 MiB', async () => {
      const { status, detail } = await refusal(
        client.create(configMaps, { metadata: meta(), data: { a: 'x'.repeat(2 ** 20 + 1) } }),
      );
      expect([status, /Too long/.test(detail)]).to.deep.equal([422, true]);
    });
  });

  describe('access reviews', () => {
    const resourceAttributes = { namespace, verb: 'create', resource: 'configmaps' };
    const spec = { user: 'someone', groups: ['system:masters'], resourceAttributes };
    const review = (more = {}) =>
      client.create(kinds.localSubjectAccessReviews, { metadata: { namespace, name: '' }, spec, ...more });

    it('echoes the question with its answer, and stores nothing', async () => {
      const answer = await review();
      expect(answer.spec).to.deep.equal(spec);
      expect(answer.status.allowed).to.equal(true);
      expect(answer.metadata).not.to.have.any.keys('uid', 'resourceVersion');
      expect((await refusal(client.list(kinds.localSubjectAccessReviews, { namespace }))).status).to.equal(405);
    });

    for (const [what, more] of Object.entries({
      'has a name': { metadata: { namespace, name: 'named' } },
      'is about nobody': { spec: { resourceAttributes } },
      'is about another namespace': {
        spec: { ...spec, resourceAttributes: { ...resourceAttributes, namespace: 'other' } },
      },
    })) {
      it(`refuses a review that ${what}`, async () => expect((await refusal(review(more))).status).to.equal(422));
    }
  });

  describe('objects', () => {
    it('fills in what the server owns, and generates a name', async () => {
      const { metadata } = await widget({ name: undefined, generateName: 'made-', labels: {}, finalizers: [] });
      expect(metadata.name).to.match(/^made-[a-z\d]{5}$/);
      expect(metadata.creationTimestamp).to.match(/:\d\dZ$/);
      expect(metadata).to.include({ generation: 1 }).and.include.keys('uid', 'resourceVersion');
      expect(metadata).not.to.have.any.keys('labels', 'finalizers');
    });

    it('tells a missing object from a kind that is not served', async () => {
      const missing = await refusal(client.request('GET', pathOf(widgets, meta())));
      expect(missing).to.include({ status: 404, reason: 'NotFound' });
      const unserved = await refusal(client.list(kinds.defineKind('absent.test/v1', 'None', 'nones')));
      expect(unserved).to.include({ status: 404, reason: undefined });
    });

    it('refuses a second object of one name', async () => {
      const { metadata } = await configMap();
      expect(await refusal(configMap({ name: metadata.name }))).to.include({ status: 409, reason: 'AlreadyExists' });
    });

    it('stores nothing in a dry run', async () => {
      const object = await client.create(configMaps, { metadata: meta() }, { dryRun: true });
      expect(await current(configMaps, object)).to.equal(undefined);
    });

    const refused = [
      ['a name in capitals', 422, () => configMap({ name: 'Loud' })],
      ['a path as a label', 422, () => configMap({ labels: { path: 's3://bucket/x' } })],
      ['a label of 64 characters', 422, () => configMap({ labels: { long: 'x'.repeat(64) } })],
      ['a number as an annotation', 400, () => configMap({ annotations: { n: 1 } })],
      ['a value outside the enum', 422, () => widget({}, { colour: 'green' })],
      ['text for an integer', 422, () => widget({}, { size: '1' })],
      ['a selector that misses its template', 422, () => deployment({ selector: { matchLabels: { a: 'b' } } })],
      ['an unknown field selector', 400, () => client.list(widgets, { fieldSelector: 'spec.size=1' })],
    ];
    for (const [what, status, request] of refused) {
      it(`answers ${status} to ${what}`, async () => expect(await refusal(request())).to.include({ status }));
    }

    it('prunes unknown fields and nulls, and fills in defaults', async () => {
      const { spec } = await widget({}, { size: 2, colour: null, unknown: 1, free: { any: [1] } });
      expect(spec).to.deep.equal({ size: 2, shape: 'round', free: { any: [1] } });
    });
  });

  describe('writes', () => {
    it('refuses a stale resourceVersion in every kind of write', async () => {
      const stale = await widget();
      const { resourceVersion } = stale.metadata;
      await client.patch(widgets, stale.metadata, { spec: { size: 2 } });
      for (const write of [
        () => client.replace(widgets, { ...stale, spec: { size: 3 } }),
        () => client.replace(widgets, { ...stale, status: { size: 3 } }, 'status'),
        () => client.patch(widgets, stale.metadata, { metadata: { resourceVersion }, spec: { size: 3 } }),
        () => client.patch(widgets, stale.metadata, { metadata: { resourceVersion }, status: { size: 3 } }, 'status'),
      ]) {
        expect(await refusal(write())).to.include({ status: 409, reason: 'Conflict' });
      }
    });

    it('needs a resourceVersion to replace a custom resource, but not a ConfigMap', async () => {
      const { name } = (await widget()).metadata;
      expect(await refusal(client.replace(widgets, { metadata: { namespace, name } }))).to.include({ status: 422 });
      await configMap({ name });
      const { data } = await client.replace(configMaps, { metadata: { namespace, name }, data: { a: 'b' } });
      expect(data).to.deep.equal({ a: 'b' });
    });

    it('refuses a write that carries the uid of another object', async () => {
      const object = await widget();
      const metadata = { ...object.metadata, uid: 'other' };
      expect(await refusal(client.replace(widgets, { ...object, metadata }, 'status'))).to.include({ status: 409 });
      expect(await refusal(client.patch(widgets, metadata, { metadata }))).to.include({ status: 422 });
    });

    it('keeps the resourceVersion when a write changes nothing', async () => {
      const { metadata } = await widget();
      const after = await client.patch(widgets, metadata, { spec: { size: 1, pruned: true } });
      expect(after.metadata.resourceVersion).to.equal(metadata.resourceVersion);
    });

    it('keeps spec and status apart, and counts only spec as a generation', async () => {
      const created = await client.create(widgets, { metadata: meta(), spec: { size: 1 }, status: { size: 9 } });
      expect(created).not.to.have.property('status');
      const both = (size) => ({ metadata: { labels: { n: `${size}` } }, spec: { size }, status: { size } });
      const summary = ({ metadata, spec, status }) => [metadata.generation, metadata.labels?.n, spec.size, status.size];
      expect(summary(await client.patch(widgets, created.metadata, both(2), 'status'))).to.eql([1, undefined, 1, 2]);
      expect(summary(await client.patch(widgets, created.metadata, both(1)))).to.eql([1, '1', 1, 2]);
      expect(summary(await client.patch(widgets, created.metadata, both(3)))).to.eql([2, '3', 3, 2]);
    });

    it('scales through the subresource', async () => {
      const object = await widget();
      const scale = await client.patch(widgets, object.metadata, { spec: { replicas: 4 } }, 'scale');
      expect(scale).to.deep.include({ kind: 'Scale', spec: { replicas: 4 } });
      expect(await current(widgets, object)).to.nested.include({ 'spec.size': 4, 'metadata.generation': 2 });
    });

    const patches = [
      ['a test that holds', { op: 'test', path: '/data/a', value: '1' }, { a: '1' }],
      ['a test that fails', { op: 'test', path: '/data/a', value: '2' }, 422],
      ['a test of an absent field', { op: 'test', path: '/data/b', value: '1' }, 422],
      ['a test for absence', { op: 'test', path: '/data/b', value: null }, { a: '1' }],
      ['an addition', { op: 'add', path: '/data/b', value: '2' }, { a: '1', b: '2' }],
      ['an addition below an absent field', { op: 'add', path: '/metadata/labels/a', value: 'b' }, 422],
      ['the replacement of an absent field', { op: 'replace', path: '/data/b', value: '2' }, { a: '1', b: '2' }],
      ['the removal of the last entry', { op: 'remove', path: '/data/a' }, undefined],
      ['the removal of an absent field', { op: 'remove', path: '/data/b' }, 422],
    ];
    for (const [what, operation, outcome] of patches) {
      it(`handles a JSON Patch with ${what}`, async () => {
        const { metadata } = await client.create(configMaps, { metadata: meta(), data: { a: '1' } });
        const result = await client.patch(configMaps, metadata, [operation]).catch((error) => ({ data: error.status }));
        expect(result.data).to.deep.equal(outcome);
      });
    }
  });

  describe('lists and watches', () => {
    it('selects by label and by field', async () => {
      for (const [name, tier] of [['a', 'x'], ['b', 'y'], ['c']]) await widget({ name, labels: { set: 'one', tier } });
      const names = async (labels, fieldSelector) => {
        const found = await client.list(widgets, { namespace, labelSelector: `set=one,${labels}`, fieldSelector });
        return found.map(({ metadata }) => metadata.name).join('');
      };
      const selected = { 'tier=x': 'a', 'tier!=x': 'bc', tier: 'ab', '!tier': 'c', 'tier in (x, y)': 'ab' };
      for (const [labels, expected] of Object.entries(selected)) expect(await names(labels), labels).to.equal(expected);
      expect(await names('tier notin (y)', 'metadata.name!=a')).to.equal('c');
    });

    it('serves every page from the moment of the first', async () => {
      for (const name of ['page-a', 'page-b', 'page-c']) await configMap({ name, labels: { paged: 'yes' } });
      const page = (query) =>
        client.request('GET', pathOf(configMaps, { namespace }), { query: { labelSelector: 'paged', ...query } });
      const first = await page({ limit: 2 });
      await client.delete(configMaps, { namespace, name: 'page-c' });
      const second = await page({ limit: 2, continue: first.metadata.continue });
      expect([...first.items, ...second.items].map(({ metadata }) => metadata.name.at(-1))).to.eql(['a', 'b', 'c']);
      expect(second.metadata).to.deep.equal({ resourceVersion: first.metadata.resourceVersion });
      expect(first.items[0]).not.to.have.any.keys('kind', 'apiVersion');
    });

    it('replays changes, with objects entering and leaving the selection', async () => {
      const since = await revision(widgets);
      const { metadata } = await widget({ labels: { seen: 'yes' } });
      await client.patch(widgets, metadata, { spec: { size: 2 } });
      for (const seen of ['no', 'yes']) await client.patch(widgets, metadata, { metadata: { labels: { seen } } });
      await client.patch(widgets, metadata, { spec: { size: 3 } });
      const events = await eventsSince(widgets, { labelSelector: 'seen=yes' }, since, (e) => e.object.spec?.size === 3);
      expect(events.map(({ type }) => type)).to.eql(['ADDED', 'MODIFIED', 'DELETED', 'ADDED', 'MODIFIED']);
      expect(events[2].object.metadata.labels).to.eql({ seen: 'yes' });
    });

    it('lists the kind and its subresources in discovery', async () => {
      const { resources } = await eventually(() => client.request('GET', `/apis/${apiVersion}`).catch(() => undefined));
      expect(resources.map(({ name }) => name)).to.include.members(['widgets', 'widgets/status', 'widgets/scale']);
      const { groups } = await client.request('GET', '/apis');
      expect(groups.map((group) => group.preferredVersion.groupVersion)).to.include.members([apiVersion, 'apps/v1']);
    });
  });

  describe('deletion', () => {
    it('spares a successor when the uid is given', async () => {
      const object = await configMap();
      await client.delete(configMaps, { ...object.metadata, uid: 'predecessor' });
      expect(await current(configMaps, object)).to.deep.equal(object);
    });

    it('waits for finalizers, and takes no new one meanwhile', async () => {
      const object = await widget({ finalizers: [HOLD] });
      await client.delete(widgets, object.metadata);
      const { metadata } = await current(widgets, object);
      expect(metadata).to.include({ generation: 2 }).and.have.property('deletionTimestamp');
      const more = { metadata: { finalizers: [HOLD, `${HOLD}-too`] } };
      expect(await refusal(client.patch(widgets, metadata, more))).to.include({ status: 422 });
      await release(widgets, object);
      const events = await eventsSince(widgets, {}, metadata.resourceVersion, ({ type }) => type === 'DELETED');
      expect(events.map(({ type, object }) => [type, object.metadata.finalizers])).to.eql([['DELETED', [HOLD]]]);
    });

    for (const [propagationPolicy, ownerStays] of Object.entries({ Foreground: true, Background: false })) {
      it(`${propagationPolicy} ${ownerStays ? 'keeps' : 'removes'} the owner while a dependent remains`, async () => {
        const owner = await configMap();
        const dependent = await configMap({ ...ownedBy(owner), finalizers: [HOLD] });
        await client.delete(configMaps, owner.metadata, { propagationPolicy });
        await deleting(configMaps, dependent);
        expect((await current(configMaps, owner)) !== undefined).to.equal(ownerStays);
        await release(configMaps, dependent);
        await gone(configMaps, owner);
      });
    }

    it('collects an object whose only owner was already dead', async () => {
      const [dead, alive] = [await configMap(), await configMap()];
      await client.delete(configMaps, dead.metadata);
      const shared = await configMap({ ownerReferences: [dead, alive].flatMap((one) => ownedBy(one).ownerReferences) });
      await gone(configMaps, await configMap(ownedBy(dead)));
      await eventually(async () => (await current(configMaps, shared)).metadata.ownerReferences.length === 1);
    });

    it('keeps a deleted CRD until its instances have gone, then ends their watches', async () => {
      const gadgets = kinds.defineKind(apiVersion, 'Gadget', 'gadgets');
      const crd = await install(gadgets);
      const held = await client.create(gadgets, { metadata: meta({ finalizers: [HOLD] }) });
      await client.delete(crds, crd.metadata);
      await deleting(gadgets, held);
      expect(conditionOf(await current(crds, crd), 'Terminating')).to.include({ status: 'True' });
      const late = await refusal(client.create(gadgets, { metadata: meta() }));
      expect(late).to.include({ status: 403 });
      expect(late.detail).to.contain('create not allowed while custom resource definition is terminating');

      let opened = false;
      const watching = client.watch(gadgets, { namespace }, '', () => (opened = true));
      await eventually(() => opened);
      await release(gadgets, held);
      await watching;
      await gone(crds, crd);
      expect(await refusal(client.list(gadgets, { namespace }))).to.include({ status: 404 });
    });

    it('empties a deleted namespace and takes nothing new in it', async () => {
      const name = `${namespace}-doomed`;
      const doomed = await createNamespace(name);
      const held = await configMap({ namespace: name, finalizers: [HOLD] });
      await client.delete(namespaces, { name });
      await deleting(configMaps, held);
      const late = await refusal(configMap({ namespace: name }));
      expect(late).to.include({ status: 403 });
      expect(late.detail).to.contain('because it is being terminated');
      await release(configMaps, held);
      await gone(namespaces, doomed);
    });
  });

  describe('workloads', () => {
    it('makes no pod for a paused Deployment until it is released', async () => {
      const paused = await deployment({ paused: true });
      const progress = await eventually(async () => conditionOf(await current(deployments, paused), 'Progressing'));
      expect(progress).to.include({ status: 'Unknown', reason: 'DeploymentPaused' });
      expect(await podsOf(paused)).to.eql([]);
      const unpause = [
        { op: 'test', path: '/metadata/uid', value: paused.metadata.uid },
        { op: 'test', path: '/spec/paused', value: true },
        { op: 'replace', path: '/spec/paused', value: false },
      ];
      const released = await client.patch(deployments, paused.metadata, unpause);
      expect(released.spec).not.to.have.property('paused');
      expect(released.metadata.generation).to.equal(2);
      expect(await refusal(client.patch(deployments, paused.metadata, unpause))).to.include({ status: 422 });
      await eventually(async () => (await podsOf(paused)).length === 1);
    });

    it('replaces a deleted pod, says why it cannot run, and removes it with the Deployment', async () => {
      const object = await deployment();
      const first = await eventually(async () => (await podsOf(object))[0]);
      await client.delete(pods, first.metadata);
      const second = await eventually(async () =>
        (await podsOf(object)).find(
          (pod) => pod.metadata.uid !== first.metadata.uid && conditionOf(pod, 'PodScheduled'),
        ),
      );
      expect(conditionOf(second, 'PodScheduled')).to.include({ status: 'False', reason: 'Unschedulable' });
      const available = await eventually(async () => conditionOf(await current(deployments, object), 'Available'));
      expect(available).to.include({ status: 'False', reason: 'MinimumReplicasUnavailable' });
      await client.delete(deployments, object.metadata, { propagationPolicy: 'Foreground' });
      await gone(deployments, object);
      expect(await podsOf(object)).to.eql([]);
    });

    it('refuses a pod whose service account is missing, but not its Deployment', async () => {
      const pod = { metadata: meta(), spec: podSpec({ serviceAccountName: 'nobody' }) };
      const refused = await refusal(client.create(pods, pod, { dryRun: true }));
      expect(refused).to.include({ status: 403 });
      expect(refused.detail).to.contain('serviceaccount "nobody" not found');
      const object = await deployment({}, { serviceAccountName: 'nobody' });
      const failure = await eventually(async () => conditionOf(await current(deployments, object), 'ReplicaFailure'));
      expect(failure).to.include({ status: 'True', reason: 'FailedCreate' });
      expect(failure.message).to.contain('serviceaccount "nobody" not found');
    });

    it('counts pods against a quota', async () => {
      const name = `${namespace}-quota`;
      await createNamespace(name);
      try {
        const spec = { hard: { 'requests.cpu': '1' } };
        const quota = await client.create(resourceQuotas, { metadata: { namespace: name, name: 'cap' }, spec });
        const uses = (cpu) =>
          eventually(async () => (await current(resourceQuotas, quota)).status.used?.['requests.cpu'] === cpu);
        const create = () => client.create(pods, { metadata: meta({ namespace: name }), spec: podSpec() });
        await uses('0');
        await create();
        await uses('600m');
        expect((await refusal(create())).detail).to.contain(
          'exceeded quota: cap, requested: requests.cpu=600m, used: requests.cpu=600m, limited: requests.cpu=1',
        );
      } finally {
        await client.delete(namespaces, { name });
      }
    });

    it('tells a Service with no endpoints from no Service', async () => {
      const metadata = meta();
      const call = () => refusal(client.request('GET', `${pathOf(services, metadata)}:8081/proxy/config`));
      expect(await call()).to.include({ status: 404, reason: 'NotFound' });
      await client.create(services, { metadata, spec: { selector: { app: 'none' }, ports: [{ port: 8081 }] } });
      await eventually(async () => (await call()).status === 503);
      expect(await call()).to.include({
        reason: 'ServiceUnavailable',
        detail: `no endpoints available for service "${metadata.name}"`,
      });
    });
  });
}
