import { expect } from 'chai';
import { parseGoDuration } from '../../src/karmada/duration.js';
import { evictionVerdict, placementVerdict, templates } from '../../src/karmada/index.js';

describe('placementVerdict', () => {
  const flink = { groupVersion: templates.apiVersion, resources: [{ name: templates.plural, kind: templates.kind }] };
  const core = { groupVersion: 'v1', resources: [{ name: 'pods', kind: 'Pod' }] };
  const cluster = (apiEnablements, complete, spec = {}) => ({
    metadata: { name: 'a', labels: { tier: 'gold' } },
    spec,
    status: { apiEnablements, conditions: complete ? [{ type: 'CompleteAPIEnablements', status: complete }] : [] },
  });
  const serving = cluster([flink], 'True', { region: 'north' });
  const tainted = cluster([flink], 'True', { taints: [{ key: 'down', effect: 'NoSchedule' }] });
  const holding = { clusters: [{ name: 'a' }] };
  const affinity = (clusterAffinity) => ({ placement: { clusterAffinity } });
  const tolerating = (toleration) => ({ placement: { clusterTolerations: [toleration] } });
  const inRegion = (region) =>
    affinity({ fieldSelector: { matchExpressions: [{ key: 'region', operator: 'In', values: [region] }] } });

  for (const [behaviour, spec, member, fits, reason] of [
    ['takes a cluster that lists the API', {}, serving, true, 'ApiEnabled'],
    ['trusts a partial list that has it', {}, cluster([flink], 'False'), true, 'ApiEnabled'],
    ['refuses a complete list without it', {}, cluster([core], 'True'), false, 'ApiDisabled'],
    ['refuses a partial list without it', {}, cluster([core], 'False'), false, 'ApiUnknown'],
    ['refuses an empty list', {}, cluster([], 'False'), false, 'ApiUnknown'],
    ['does not take a list without a condition as complete', {}, cluster([core]), false, 'ApiUnknown'],
    [
      'tells versions apart',
      {},
      cluster([{ ...flink, groupVersion: 'flink.apache.org/v1' }], 'True'),
      false,
      'ApiDisabled',
    ],
    ['keeps a holder whose API is disabled', holding, cluster([core], 'True'), true, 'AlreadyPlaced'],
    ['keeps a holder whose API is unknown', holding, cluster([], 'False'), true, 'AlreadyPlaced'],
    ['keeps a tainted holder', holding, tainted, true, 'AlreadyPlaced'],
    ['refuses a taint', tolerating({ key: 'other', operator: 'Exists' }), tainted, false, 'UntoleratedTaint'],
    ['honours a toleration', tolerating({ key: 'down' }), tainted, true, 'ApiEnabled'],
    [
      'refuses a cluster under eviction',
      { gracefulEvictionTasks: [{ fromCluster: 'a' }] },
      serving,
      false,
      'BeingEvicted',
    ],
    [
      'drops a holder that the policy excludes',
      { ...holding, ...affinity({ exclude: ['a'] }) },
      serving,
      false,
      'OutsideAffinity',
    ],
    ['reads cluster names', affinity({ clusterNames: ['b'] }), serving, false, 'OutsideAffinity'],
    ['reads labels', affinity({ labelSelector: { matchLabels: { tier: 'tin' } } }), serving, false, 'OutsideAffinity'],
    ['takes the right region', inRegion('north'), serving, true, 'ApiEnabled'],
    ['refuses another region', inRegion('south'), serving, false, 'OutsideAffinity'],
  ]) {
    it(behaviour, () => {
      expect(placementVerdict({ spec: { resource: templates, ...spec } }, member)).to.include({ fits, reason });
    });
  }
});

describe('evictionVerdict', () => {
  const created = Date.UTC(2030, 0, 1);
  function verdict({ task = {}, health = ['Unhealthy'], age = 0, scheduled = 2, timeoutMs }) {
    const binding = {
      metadata: { generation: 2 },
      spec: { clusters: health.map((_, index) => ({ name: `c${index}` })) },
      status: {
        schedulerObservedGeneration: scheduled,
        aggregatedStatus: health.flatMap((each, index) => (each ? [{ clusterName: `c${index}`, health: each }] : [])),
      },
    };
    const full = { fromCluster: 'old', creationTimestamp: new Date(created).toISOString(), ...task };
    return evictionVerdict(binding, full, { now: created + age, timeoutMs });
  }

  for (const [behaviour, situation, expected] of [
    ['ends when every target is healthy', { health: ['Healthy', 'Healthy'] }, { ends: true, reason: 'TargetsHealthy' }],
    ['waits for the last target', { health: ['Healthy', 'Unhealthy'] }, { ends: false, keepsOldCopy: true }],
    ['waits on unknown health', { health: ['Unknown'], age: 599_999 }, { ends: false, deadline: created + 600_000 }],
    ['waits on a target that has not reported', { health: [undefined] }, { reason: 'WaitingForHealth' }],
    ['ends at the default timeout', { health: ['Unknown'], age: 600_000 }, { ends: true, reason: 'TimedOut' }],
    ['takes the timeout that it is given', { timeoutMs: 45_000, age: 45_000 }, { ends: true }],
    [
      "prefers the task's grace period",
      { task: { gracePeriodSeconds: 60 }, timeoutMs: 1, age: 59_999 },
      { ends: false },
    ],
    [
      'ignores health before the scheduler has run',
      { health: ['Healthy'], scheduled: 1 },
      { reason: 'WaitingForScheduler' },
    ],
    ['ends with no target', { health: [] }, { ends: true, reason: 'NoTargets' }],
    [
      'never ends while deletion is suppressed',
      { task: { purgeMode: 'Never', suppressDeletion: true }, health: ['Healthy'], age: 1e9 },
      { ends: false, deadline: undefined, keepsOldCopy: true },
    ],
    ['ends once deletion is confirmed', { task: { suppressDeletion: false } }, { ends: true, keepsOldCopy: false }],
    ['keeps no old copy under Immediately', { task: { purgeMode: 'Immediately' } }, { keepsOldCopy: false }],
    ['keeps no old copy under Directly', { task: { purgeMode: 'Directly' } }, { ends: false, keepsOldCopy: false }],
    [
      'waits for its time stamp',
      { task: { creationTimestamp: undefined }, health: ['Healthy'] },
      { reason: 'NotStarted' },
    ],
  ]) {
    it(behaviour, () => expect(verdict(situation)).to.include(expected));
  }
});

describe('parseGoDuration', () => {
  it('reads what kubectl reads', () => {
    expect(['0', '250ms', '1.5s', '10m0s', '1h30m'].map(parseGoDuration)).to.eql([0, 250, 1500, 600_000, 5_400_000]);
  });
  it('refuses the rest', () => {
    for (const text of ['', '10', '-1s', '5 min', 's']) expect(() => parseGoDuration(text), text).to.throw('duration');
  });
});
