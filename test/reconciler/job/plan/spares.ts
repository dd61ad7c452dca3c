// The parts of situations with a spare cluster.
import type { SpareRole } from '../../../../src/api/record.js';
import type { SpareView } from '../../../../src/reconciler/job/situation.js';
import type { ClusterView } from '../../../../src/service/cluster-view.js';
import { aSpec, type SituationChanges } from '../../../../src/testing/situation.js';
import { CLUSTER_UP, haHolds, jobIs, notStarted } from './situations.js';
import { given, NOW } from './table.js';

export const image = 'flink:1.20.1';
export const editTo = (job: object): SituationChanges => ({ edit: aSpec({ image, job: { parallelism: 2, ...job } }) });

/** An edit that has passed its checks, of a job whose upgrades are warm. */
export const EDITED = given(editTo({}), {
  options: { 'job.upgrade.strategy': 'warm' },
  seen: { checks: { at: NOW }, mayUseHa: true },
});

export const DOWN = given(jobIs('RECONCILING'), notStarted, haHolds(7));
export const TRIED: SituationChanges = { record: { trial: { generation: 2 } } };

export const startedAgo = (ms: number, role: SpareRole = 'held'): SituationChanges => ({
  record: {
    spare: { id: 'orders-a', role, generation: 2, ha: { type: 'none' }, at: NOW - ms, deploymentUid: 'spare' },
  },
});

/** Unless told otherwise, the spare cluster holds the job, and is rehearsed and idle, with the two slots that the job needs. */
export const spare = (view: Partial<SpareView> = {}, cluster: Partial<ClusterView> = {}): SituationChanges => ({
  seen: {
    spare: {
      ...{ gate: { state: 'held', operators: [] }, slots: 2, jobs: [], rehearsed: true },
      ...view,
      cluster: { ...CLUSTER_UP, ...cluster },
    },
  },
});

export const coming = (cluster: Partial<ClusterView> = {}) =>
  spare({ gate: undefined, slots: undefined, jobs: undefined, rehearsed: false }, { ready: false, ...cluster });
