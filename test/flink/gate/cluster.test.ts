import { expect } from 'chai';
import { buildTrialCluster } from '../../../src/flink/gate/cluster.js';
import { gateOfLaunch, isSessionLaunch, resolveLaunched } from '../../../src/flink/objects/launched.js';
import { buildHeldCluster, warmObstacle } from '../../../src/flink/warm/cluster.js';
import { mainOf, mountPaths, named, podOf, settingsOf } from '../objects/reading.js';
import { HA, modelOf, objectsOf, owner, STATE } from '../specs.js';

const launch = { clusterId: 'orders', owner, generation: 7, runId: 'run-1', jobId: 'a'.repeat(32) };
const heldOf = (fields, more = {}) => buildHeldCluster(modelOf(fields), { ...launch, ...more });
const trialOf = (fields) => buildTrialCluster(modelOf(fields), launch);
const launchedOf = (objects) => resolveLaunched(named(objects, 'flink-config-orders'), modelOf());
const JAR = '/opt/flink/lib/operator-gate.jar';

describe('a held cluster', () => {
  for (const mode of ['native', 'standalone']) {
    it(`differs from a cold ${mode} one only by the gate and its head start`, () => {
      const fields = { mode, config: HA, job: { entryClass: 'Orders', args: ['--limit', '$(ten)'] } };
      expect(settingsOf(heldOf(fields, { savepointPath: 's3://lake/sp' }))).to.eql({
        ...settingsOf(objectsOf(fields, launch)),
        '$internal.application.main': 'flinkoperator.Gate',
        '$internal.operator.gate.main': 'Orders',
        '$internal.operator.gate.role': 'held',
        'execution.submit-failed-job-on-application-error': 'false',
        'slot.request.max-interval': '2 ms',
        'slotmanager.requirement-check.delay': '2 ms',
        ...(mode === 'native' && { 'slotmanager.number-of-slots.min': '2' }),
      });
    });
  }

  it('starts a standalone JobManager at the gate, with the arguments of the job', () => {
    const { args } = mainOf(podOf(heldOf({ mode: 'standalone', job: { args: ['-s'] } })));
    expect(args).to.eql(['standalone-job', '--job-classname', 'flinkoperator.Gate', '--', '-s']);
  });

  it("puts the gate's jar on the class path of the JobManager alone", () => {
    const objects = heldOf({ mode: 'standalone' });
    const { name, subPath } = mainOf(podOf(objects)).volumeMounts.find(({ mountPath }) => mountPath === JAR);
    const { configMap } = podOf(objects).spec.volumes.find((volume) => volume.name === name);
    const { key } = configMap.items.find(({ path }) => path === subPath);
    const jar = Buffer.from(named(objects, configMap.name).binaryData[key], 'base64');
    expect(jar.toString('latin1')).to.include('flinkoperator/Gate.class');
    expect(JSON.stringify(objects.taskManager)).not.to.include(subPath);
    expect(mountPaths(objectsOf())).not.to.include(JAR);
  });

  it("leaves a jar in the image's artifacts folder in sight", () => {
    const job = { jarURI: 'local:///opt/flink/artifacts/job.jar' };
    expect(mountPaths(heldOf({}))).to.include('/opt/flink/artifacts');
    for (const objects of [heldOf({ job }), heldOf({ job, mode: 'standalone' }), trialOf({ job })])
      expect(mountPaths(objects)).not.to.include('/opt/flink/artifacts');
  });

  it('claims its savepoint only where a cold cluster would', () => {
    const config = { 'execution.savepoint-restore-mode': 'CLAIM' };
    const modesOf = (mode) => Object.values(settingsOf(heldOf({ mode, config }))).filter((value) => value === 'CLAIM');
    expect(modesOf('native')).not.to.eql([]);
    expect(modesOf('standalone')).to.eql([]);
  });

  it("keeps the user's batching delay", () => {
    const config = { 'slot.request.max-interval': '1 s' };
    expect(settingsOf(heldOf({ config }))).to.include(config);
  });

  const obstacles = [
    ['a remote jar', { job: { jarURI: 'https://jars.example/job.jar' } }, undefined],
    ['further artifacts', { config: { ...STATE, 'user.artifacts.artifact-list': 's3://lake/udf.jar' } }, undefined],
    ['standalone 1.17', { mode: 'standalone', flinkVersion: 'v1_17' }, undefined],
    ['standalone 1.16', { mode: 'standalone', flinkVersion: 'v1_16' }, 'it needs Flink 1.17 or later'],
    ['native 1.18', { flinkVersion: 'v1_18' }, 'in native mode it needs Flink 1.19 or later'],
    ['2.2', { flinkVersion: 'v2_2' }, undefined],
    ['2.3', { flinkVersion: 'v2_3' }, undefined],
    ['Python', { job: { entryClass: 'org.apache.flink.client.python.PythonDriver' } }, 'it is a Python job'],
    ['a fixed job id', { config: { '$internal.pipeline.job-id': launch.jobId } }, 'its job id is fixed'],
    ['nowhere to save state', { job: { upgradeMode: 'last-state' } }, 'the job has no savepoint directory'],
  ];
  for (const [what, fields, why] of obstacles) {
    it(`is ${why ? 'ruled out' : 'possible'} with ${what}`, () => expect(warmObstacle(modelOf(fields))).to.equal(why));
  }
});

describe('a trial cluster', () => {
  for (const mode of ['native', 'standalone']) {
    it(`is one ${mode} JobManager, with no HA, TaskManager or Ingress`, () => {
      const objects = trialOf({
        mode,
        config: { ...HA, 'slotmanager.number-of-slots.min': '4', 'slotmanager.min-total-resource.cpu': '2' },
        jobManager: { replicas: 2, resource: { cpu: 1, memory: '2048m' } },
        ingress: { template: 'flink.example/{{name}}' },
      });
      expect(objects).not.to.have.any.keys('taskManager', 'ingress');
      expect(objects.jobManager.spec.replicas).to.equal(1);
      const keys = Object.keys(settingsOf(objects));
      expect(keys.filter((key) => /^(high-availability|job-result-store|slotmanager)/.test(key))).to.eql([]);
    });
  }
});

describe('gateOfLaunch', () => {
  const cases = [
    ['a held cluster', heldOf({}), 'held', false],
    ['a trial', trialOf({}), 'trial', false],
    ['a cold cluster, whatever its spec claims', objectsOf({ config: { '$internal.operator.gate.role': 'held' } })],
    ['a session cluster', objectsOf({ job: null }), undefined, true],
  ];
  for (const [what, objects, role, isSession = false] of cases) {
    it(`recognises ${what}`, () => {
      const launched = launchedOf(objects);
      expect([gateOfLaunch(launched), isSessionLaunch(launched)]).to.eql([role, isSession]);
    });
  }
});
