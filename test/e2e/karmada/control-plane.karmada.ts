import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { crds as definitions } from '../../../src/api/crds.js';
import { loadKubeConfig, startOperator } from '../../../src/index.js';
import * as api from '../../../src/karmada/index.js';
import { configMaps, defineKind, serviceAccounts } from '../../../src/kube/kinds.js';
import { karmadaCommand } from '../../karmada/support/command.js';
import { example, job, running, tooSmall } from '../../karmada/support/examples.js';
import { recordingLogger } from '../../support/rig.js';
import { connect, eventually } from './environment.js';

const crds = api.customResourceDefinitions;
const namespaces = defineKind('v1', 'Namespace', 'namespaces');
const apiServices = defineKind('apiregistration.k8s.io/v1', 'APIService', 'apiservices');
const CRD = { name: api.FLINK_DEPLOYMENT_CRD };
const flinkCrd = () => definitions().find(({ metadata }) => metadata.name === CRD.name);
const namespace = `flink-e2e-${Date.now().toString(36)}`;
const TAINT = { key: 'flink.apache.org/e2e', effect: 'NoExecute' };

describe('a real Karmada', () => {
  let fleet, controlPlane;
  /** What to undo after each test, and after all of them. */
  const undo = { test: [], suite: [] };

  async function create(kind, object, scope = 'test', client = controlPlane) {
    const created = await client.create(kind, object);
    undo[scope].push(() => client.delete(kind, created.metadata));
    return created;
  }
  const unwind = (scope) => async () => {
    while (undo[scope].length > 0) await undo[scope].pop()();
  };
  const wait = (barrier, timeout = '2m') =>
    karmadaCommand('wait', `--for=${barrier}`, `--timeout=${timeout}`, ...fleet.waitFlags);
  const pass = async (barrier) => {
    const { code, stderr } = await wait(barrier);
    expect(code, stderr).to.equal(0);
  };
  const cluster = (name) => controlPlane.get(api.clusters, { name });
  const listed = async (name) => api.lookUpApi(api.enablementsOf(await cluster(name)), api.templates);

  async function taint(name) {
    const { taints = [] } = (await cluster(name)).spec;
    await controlPlane.patch(api.clusters, { name }, { spec: { taints: [...taints, TAINT] } });
    undo.test.push(() => controlPlane.patch(api.clusters, { name }, { spec: { taints } }));
  }

  /** Creates a job under the example policy, with `policy` replacing fields of it, and waits for its copy. */
  async function place(name, { policy = {}, spec = {} } = {}) {
    const ref = { namespace, name };
    const base = example('job-policy').spec;
    const resourceSelectors = [{ ...base.resourceSelectors[0], name }];
    await create(api.propagationPolicies, { metadata: ref, spec: { ...base, resourceSelectors, ...policy } });
    undo.test.push(async () => {
      for (const member of fleet.names) await eventually('the clean-up', async () => !(await copyOn(member)));
    });
    await create(api.templates, job(name, spec, namespace));
    const binding = () => controlPlane.get(api.resourceBindings, { namespace, name: `${name}-flinkdeployment` });
    const copyOn = (member) => fleet.members[member].get(api.templates, ref);
    const from = await eventually('a target', async () => (await binding()).spec.clusters[0].name);
    await eventually('the copy', () => copyOn(from));
    return {
      ref,
      from,
      to: fleet.names.find((member) => member !== from),
      binding,
      copyOn,
      template: () => controlPlane.get(api.templates, ref),
      report: (member, status = running) => fleet.members[member].patch(api.templates, ref, { status }, 'status'),
      health: (member, health) =>
        eventually(`${health} on ${member}`, async () =>
          (await binding()).status.aggregatedStatus.some(
            (each) => each.clusterName === member && each.health === health,
          ),
        ),
      task: () =>
        eventually('an eviction task, which needs the Failover gate and --enable-no-execute-taint-eviction', async () =>
          (await binding()).spec.gracefulEvictionTasks.find((task) => task.creationTimestamp),
        ),
      explain: () => karmadaCommand('explain', name, '-n', namespace, ...fleet.explainFlags),
    };
  }

  before(async () => {
    fleet = connect();
    controlPlane = fleet.controlPlane;
    for (const client of [controlPlane, ...Object.values(fleet.members)]) {
      if (await client.get(crds, CRD)) {
        throw new Error('missing prerequisite: a Karmada without the FlinkDeployment CRD, which this suite deletes');
      }
    }
    await create(namespaces, { metadata: { name: namespace } }, 'suite');
    await create(api.interpreterCustomizations, example('interpreter'), 'suite');
    await create(api.clusterPropagationPolicies, example('crd-policy'), 'suite');
    undo.suite.push(() => controlPlane.delete(crds, CRD).then(() => pass('crd-gone')));
  });
  afterEach(unwind('test'));
  after(async () => {
    await unwind('suite')();
    fleet?.close();
  });

  describe('the barriers', () => {
    it('time out naming the stage and the member', async () => {
      const { code, stderr } = await wait('crd-ready', '1s');
      expect(code).to.equal(1);
      expect(stderr).to.include(`stage member, member ${fleet.names[0]}: the CRD does not exist`);
    });

    it('leave nothing stale between cycles', async () => {
      for (let cycle = 0; cycle < 2; cycle++) {
        const { uid } = (await controlPlane.create(crds, flinkCrd())).metadata;
        await pass('crd-ready');
        for (const name of fleet.names) {
          const { annotations } = (await fleet.members[name].get(crds, CRD)).metadata;
          expect([annotations['resourcetemplate.karmada.io/uid'], await listed(name)]).to.eql([uid, 'enabled']);
        }
        await controlPlane.delete(crds, CRD);
        const { code, stderr } = await wait('crd-gone');
        expect([code, stderr.includes('Karmada still lists the API')], stderr).to.eql([0, true]);
        for (const name of fleet.names) {
          expect([await fleet.members[name].get(crds, CRD), await listed(name)]).to.eql([undefined, 'disabled']);
        }
      }
    });
  });

  describe('with the CRD', () => {
    before(async () => {
      await controlPlane.create(crds, flinkCrd());
      await pass('crd-ready');
      // Karmada's watches have been backing off while the CRD was away, and the timed cases need them up.
      const { health } = await place('warm-up', { policy: { placement: {} } });
      for (const name of fleet.names) await health(name, 'Unhealthy');
    });

    it('collects the APIs that we do, and unschedules nothing while they are Partial', async () => {
      const { from, binding, explain, health } = await place('partial');
      await health(from, 'Unhealthy');
      const member = fleet.members[from];
      const agree = (completeness) =>
        eventually(`${completeness} enablements`, async () => {
          const { failures, ...ours } = await api.discoverApis(member);
          expect(ours).to.eql(api.enablementsOf(await cluster(from)));
          return ours.completeness === completeness;
        });
      await agree('Complete');
      const spec = { group: 'broken.example.com', version: 'v1', groupPriorityMinimum: 100, versionPriority: 1 };
      const broken = {
        metadata: { name: 'v1.broken.example.com' },
        spec: { ...spec, service: { namespace, name: 'absent' } },
      };
      await create(apiServices, broken, 'test', member);
      await agree('Partial');
      expect((await binding()).spec.clusters.map(({ name }) => name)).to.eql([from]);
      expect((await explain()).stdout).to.include(`${from}: placed, Unhealthy, API enabled (list Partial)`);
    });

    it('sizes a job by our interpreter, and carries its dependencies', async () => {
      await create(serviceAccounts, { metadata: { namespace, name: 'flink' } });
      await create(configMaps, { metadata: { namespace, name: 'rules' } });
      const podTemplate = {
        spec: {
          volumes: [
            { name: 'rules', configMap: { name: 'rules' } },
            { name: 'tmp', emptyDir: {} },
          ],
        },
      };
      const { from, binding } = await place('sized', { spec: { podTemplate } });
      const { components, replicas, replicaRequirements } = (await binding()).spec;
      // Which of the two forms Karmada asks for depends on its MultiplePodTemplatesScheduling gate.
      const sizes = (components ?? [{ replicas, replicaRequirements }]).map((each) => [
        each.replicas,
        each.replicaRequirements.resourceRequest,
      ]);
      const taskManager = { cpu: '2', memory: '4Gi' };
      expect(sizes).to.eql(
        components
          ? [
              [1, { cpu: '1', memory: '2Gi' }],
              [2, taskManager],
            ]
          : [[3, taskManager]],
      );
      await eventually('the ConfigMap', () => fleet.members[from].get(configMaps, { namespace, name: 'rules' }));
      await eventually('the ServiceAccount', () =>
        fleet.members[from].get(serviceAccounts, { namespace, name: 'flink' }),
      );
    });

    it("shows the copy's conditions on the template, and forgets them with the copy", async () => {
      const { ref, from, report, health, template, explain } = await place('status');
      await report(from);
      await health(from, 'Healthy');
      await eventually('the status', async () => (await template()).status.jobStatus);
      expect((await template()).status).to.eql(running);
      expect(await explain()).to.include({ code: 0 });
      await fleet.members[from].delete(api.templates, ref);
      await eventually('an empty status', async () => !(await template()).status.jobStatus);
      expect((await template()).status).to.eql({ observedGeneration: -1 });
    });

    it('keeps the same copy through a suspension', async () => {
      const { ref, from, to, copyOn, binding, report, template } = await place('suspended');
      const { uid } = (await copyOn(from)).metadata;
      await report(from);
      await eventually('the status', async () => (await template()).status.jobStatus);
      for (const [state, generation] of [
        ['suspended', 2],
        ['running', 3],
      ]) {
        await controlPlane.patch(api.templates, ref, { spec: { job: { state } } });
        await eventually(`the ${state} spec`, async () => (await copyOn(from)).spec.job.state === state);
        await eventually('the scheduler', async () => {
          const { metadata, status } = await binding();
          return status.schedulerObservedGeneration === metadata.generation;
        });
        expect((await binding()).spec.clusters.map(({ name }) => name)).to.eql([from]);
        expect((await template()).status.observedGeneration).to.be.below(generation);
      }
      expect([(await copyOn(from)).metadata.uid, await copyOn(to)]).to.eql([uid, undefined]);
    });

    it("shows an operator's refusal of a job that is too small, and lets it be deleted", async () => {
      for (const file of Object.values(fleet.files)) {
        const operator = await startOperator({ kubeConfig: loadKubeConfig({ file }), logger: recordingLogger() });
        undo.test.push(() => operator.stop());
      }
      const { ref, from, copyOn, template, explain } = await place('small', { spec: tooSmall });
      await eventually('the refusal', async () => (await template()).status.error.includes('too small'));
      expect((await explain()).stdout)
        .to.include(`${from}: placed, Unhealthy`)
        .and.include('Stalled (ValidationError)');
      await controlPlane.delete(api.templates, ref);
      await eventually('the copy to go', async () => !(await copyOn(from)));
    });

    const gracefully = { policy: { failover: { cluster: { purgeMode: 'Gracefully' } } } };

    it('ends an eviction on health, which a FAILED job does not have', async () => {
      const { from, to, copyOn, report, task, explain, binding, template } = await place('healthy', gracefully);
      await report(from);
      await taint(from);
      const deadline = Date.parse((await task()).creationTimestamp) + fleet.timeoutMs;
      await eventually('the new copy', () => copyOn(to));
      await report(to, { ...running, conditions: [], jobStatus: { state: 'FAILED' } });
      await eventually('the failure', async () => JSON.stringify((await binding()).status).includes('FAILED'));
      await sleep(1000);
      const { code, stdout } = await explain();
      expect(stdout)
        .to.include(`It waits for a healthy copy on ${to} (Unhealthy).`)
        .and.include(`Deadline: ${new Date(deadline).toISOString()}`)
        .and.include('Mistake OldCopyKept');
      expect([code, (await template()).status.jobStatus.state]).to.eql([1, 'RUNNING']);
      await report(to);
      await eventually('the old copy to go', async () => !(await copyOn(from)));
      expect(Date.now()).to.be.below(deadline);
      expect(await fleet.members[from].get(crds, CRD), 'the tolerant CRD').to.be.an('object');
    });

    it('ends an eviction at the deadline that our verdict gives', async () => {
      const { from, copyOn, task, binding } = await place('timeout', gracefully);
      await taint(from);
      const open = await task();
      const { deadline } = api.evictionVerdict(await binding(), open, { now: Date.now(), timeoutMs: fleet.timeoutMs });
      await eventually('the old copy to go', async () => !(await copyOn(from)), fleet.timeoutMs + 30_000);
      expect(Date.now() - deadline).to.be.within(0, 5000);
    });

    it('moves a job under the example policy without waiting for health', async () => {
      const { from, to, copyOn, task, template } = await place('direct');
      await taint(from);
      expect(await task()).to.include({ purgeMode: 'Directly', fromCluster: from });
      const { annotations } = (await eventually('the new copy', () => copyOn(to))).metadata;
      expect([annotations['resourcetemplate.karmada.io/uid'], await copyOn(from)]).to.eql([
        (await template()).metadata.uid,
        undefined,
      ]);
    });

    it('keeps the old copy until the timeout when there is nowhere to go', async () => {
      const { from, to, copyOn, explain, task } = await place('stranded', gracefully);
      await taint(to);
      await taint(from);
      const deadline = Date.parse((await task()).creationTimestamp) + fleet.timeoutMs;
      const explanation = async () => (await explain()).stdout;
      await eventually('NoClusterFit', async () => (await explanation()).includes('NoClusterFit'));
      expect(await explanation())
        .to.include('UntoleratedTaint')
        .and.include('It waits for the scheduler');
      await eventually('the old copy to go', async () => !(await copyOn(from)), fleet.timeoutMs + 30_000);
      expect(Date.now()).to.be.at.least(deadline);
    });

    it('names the rule that blocks an eviction', async () => {
      const rules = [{ aliasLabelName: 'failover.karmada.io/failover-jobid', jsonPath: '{ .jobStatus.jobID }' }];
      const policy = { failover: { cluster: { purgeMode: 'Directly', statePreservation: { rules } } } };
      const { explain } = await place('misspelt', { policy });
      expect((await explain()).stdout).to.include('the field is jobId');
    });
  });
});
