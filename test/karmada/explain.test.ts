import { expect } from 'chai';
import * as api from '../../src/karmada/index.js';
import { example, job, running } from './support/examples.js';
import { bareCrd, crds, failureOf, JOB, OUTAGE, simulate } from './support/fleet.js';

const explain = (world, options) => world.clock.settle(api.explain(world.fleet.controlPlane, JOB, options));
const text = async (world, options) => api.formatExplanation(await explain(world, options));
const codes = (findings) => findings.map(({ code }) => code);

describe('explain', () => {
  it('says where a job is and why, and finds nothing wrong with the example policies', async () => {
    expect((await text(await simulate().start())).split('\n')).to.eql([
      'FlinkDeployment default/orders is placed on member1',
      '',
      'member1: placed, Healthy, API enabled (list Complete)',
      '  AlreadyPlaced: it holds the resource',
      '  the job is RUNNING',
      'member2: not placed, API enabled (list Complete)',
      '  ApiEnabled: it serves FlinkDeployment',
      '  it fits, but another was chosen',
    ]);
  });

  it('says what an eviction waits for, until when, and when it assumed the timeout', async () => {
    const world = await simulate({ policy: { failover: undefined } }).start();
    world.karmada.setTaints('member1', OUTAGE);
    await world.clock.until(() => world.copyOn('member2'));
    const waiting = {
      type: 'Reconciling',
      status: 'True',
      reason: 'WaitingForPredecessor',
      message: 'still\n\x1b[2Jrunning',
    };
    world.report('member2', { conditions: [waiting] });
    await world.clock.advance(1000);
    const start = Date.parse(world.binding().spec.gracefulEvictionTasks[0].creationTimestamp);

    expect(await text(world))
      .to.include('It waits for a healthy copy on member2 (Unhealthy).')
      .and.include('Reconciling (WaitingForPredecessor): still [2Jrunning')
      .and.include(`Deadline: ${new Date(start + 600_000).toISOString()}`)
      .and.include('--graceful-eviction-timeout=10m, assumed')
      .and.include('waits out the grace period');
    expect(await text(world, { gracefulEvictionTimeoutMs: 45_000 }))
      .to.include(`Deadline: ${new Date(start + 45_000).toISOString()}`)
      .and.not.include('assumed');
  });

  it('explains a missing API, and a job that stays unscheduled after the API has come', async () => {
    const world = simulate({ propagateCrd: false });
    world.controlPlane.create(crds, bareCrd());
    world.controlPlane.create(api.templates, job());
    await world.clock.advance(1000);
    expect(await text(world))
      .to.include('ApiDisabled')
      .and.include('Karmada does not propagate the CRD');
    world.member2.create(crds, bareCrd());
    await world.clock.advance(20_000);
    expect(await text(world)).to.include(
      'StuckUnscheduled: No cluster fitted when the scheduler looked, but member2 does',
    );
    world.controlPlane.edit(api.clusters, { name: 'member2' }, { metadata: { labels: { wake: 'up' } } });
    await world.clock.until(() => world.copyOn('member2'), 1000);
  });

  it("reads the CRD's binding and the interpreters", async () => {
    const world = await simulate().start();
    const placement = { clusterTolerations: null, clusterAffinity: { clusterNames: ['member1'] } };
    world.controlPlane.edit(api.clusterPropagationPolicies, { name: 'flink-crd' }, { spec: { placement } });
    world.controlPlane.delete(api.interpreterCustomizations, { name: 'flinkdeployment' });
    await world.clock.advance(20_000);
    const { findings, clusters } = await explain(world);
    expect(codes(findings)).to.eql(['CrdEvictable', 'BundledInterpreter']);
    expect(clusters[1].details).to.eql(["the CRD is not placed here: the policy's cluster affinity leaves it out"]);
  });

  it('says so when no policy selects the job, or there is no such job', async () => {
    const world = simulate({ policy: { resourceSelectors: [] } });
    await world.install();
    expect((await failureOf(explain(world))).message).to.equal(
      'the control plane has no FlinkDeployment default/orders',
    );
    world.controlPlane.create(api.templates, job());
    expect(codes((await explain(world)).findings)).to.eql(['NoBinding']);
  });
});

describe('jobPolicyFindings', () => {
  const { spec } = example('job-policy');
  const preserving = (jsonPath, purgeMode = 'Directly') => ({
    failover: {
      cluster: { purgeMode, statePreservation: { rules: [{ aliasLabelName: 'a/failover-jobid', jsonPath }] } },
    },
  });
  const weighted = { replicaSchedulingType: 'Divided', replicaDivisionPreference: 'Weighted' };
  const status = { ...running, clusterInfo: { 'a.b': 's3://bucket/state' } };

  for (const [policy, change, expected] of [
    ['a preserved job id', preserving('{ .jobStatus.jobId }'), []],
    ['jobID', preserving('{ .jobStatus.jobID }'), ['MissingStatusField']],
    ['a path that starts above status', preserving('{.status.jobStatus.jobId}'), ['MissingStatusField']],
    ['a field that is not reflected', preserving('{.checkpoint}'), ['MissingStatusField']],
    ['a savepoint path', preserving('{.jobStatus.upgradeSavepointPath}'), ['IllegalLabelValue']],
    ['a value that is a URI', preserving('{.clusterInfo.a\\.b}'), ['IllegalLabelValue']],
    ['state under Gracefully', preserving('{.jobStatus.jobId}', 'Gracefully'), ['OldCopyKept', 'StateNotDelivered']],
    ['state under Immediately', preserving('{.jobStatus.jobId}', 'Immediately'), []],
    ['state under Graciously', preserving('{.jobStatus.jobId}', 'Graciously'), ['OldCopyKept', 'StateNotDelivered']],
    ['no purge mode', { failover: undefined }, ['OldCopyKept']],
    ['application failover left at its default', { failover: { ...spec.failover, application: {} } }, ['OldCopyKept']],
    ['a divided job', { placement: { replicaScheduling: spec.placement.replicaScheduling } }, ['SplitJob']],
    [
      'static weights, which void the spread constraint',
      { placement: { ...spec.placement, replicaScheduling: weighted } },
      ['SplitJob'],
    ],
    ['no constraint', { placement: {} }, ['DuplicatedJob']],
    ['one named cluster', { placement: { clusterAffinity: { clusterNames: ['a'] } } }, []],
    ['no dependencies', { propagateDeps: false }, ['NoDependencies']],
  ]) {
    it(`finds ${expected.join(' and ') || 'nothing'} in ${policy}`, () => {
      expect(codes(api.jobPolicyFindings({ ...spec, ...change }, [status]))).to.eql(expected);
    });
  }
});
