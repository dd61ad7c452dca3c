import type { OperatorRecord } from '../../../../src/api/record.js';
import { aSpec, type SituationChanges } from '../../../../src/testing/situation.js';
import { FROM_SAVEPOINT, jobIs, notStarted, SINCE, stoppingBy, SUSPENDED } from './situations.js';
import { does, fetches, ready, stops, working } from './steps.js';
import { given, NOW, SECOND, table } from './table.js';

const EDITED = { edit: aSpec({ image: 'flink:1.20.1' }), seen: { checks: { at: NOW }, mayUseHa: true } };
const STOPPED = { hasRun: false, record: { final: true, restore: FROM_SAVEPOINT } };
const RETIRED = { record: { retired: { id: 'orders-a', at: NOW } } };

const withSpare = (fields: Partial<OperatorRecord['spare']> = {}): SituationChanges => ({
  options: { 'job.upgrade.strategy': 'warm' },
  record: {
    spare: {
      id: 'orders-b',
      role: 'held',
      generation: 2,
      ha: { type: 'none' },
      at: NOW,
      deploymentUid: 'spare',
      ...fields,
    },
  },
});

describe('a resource’s other clusters', () => {
  describe('a stray cluster', () => {
    // prettier-ignore
    table([
      ['is recorded for removal', { seen: { stray: 'orders-b', at: NOW - 5 } }, does('update-record', { changes: { retired: { id: 'orders-b', at: NOW - 5 } } })],
      ['waits its turn behind one that is being removed', given(RETIRED, { seen: { stray: 'orders-b' } }), does('retire')],
    ]);
  });

  describe('a spare cluster', () => {
    const WARMING = given(EDITED, withSpare());

    // prettier-ignore
    table([
      ['is kept while its edit is the newest', WARMING, fetches('spare')],
      ['is kept while the job stops for the upgrade', given(WARMING, stoppingBy('savepoint', SECOND, { generation: 1, triggerId: 'trigger' })), fetches('savepoint')],
      ['is kept once the job has stopped and the edit is recorded', given(STOPPED, withSpare(), { revision: 2, record: { generation: 2 } }), fetches('spare')],
      ['is discarded after a further edit', given(WARMING, { revision: 3 }), does('discard-spare')],
      ['is discarded if its Deployment was never recorded', given(EDITED, withSpare({ deploymentUid: undefined })), does('discard-spare')],
      ['is discarded once the upgrade has gone cold', given(WARMING, { record: { coldGeneration: 2 } }), does('discard-spare')],
      ['is discarded if it is a session cluster of an earlier release', given(EDITED, withSpare({ role: undefined })), does('discard-spare')],
      ['is discarded for that also once the job has stopped', given(STOPPED, withSpare({ role: undefined }), { revision: 2, record: { generation: 2 } }), does('discard-spare')],
      ['is kept once its trial is passed', given(WARMING, { record: { trial: { generation: 2 } } }), fetches('spare')],
      ['is discarded once its trial has failed', given(WARMING, { record: { trial: { generation: 2, failure: 'no' } } }), does('discard-spare')],
      ['is discarded if it was only for a trial that is passed', given(EDITED, withSpare({ role: 'trial' }), { record: { trial: { generation: 2 } } }), does('discard-spare')],
      ['is discarded if it was only for a trial and the job has stopped', given(STOPPED, withSpare({ role: 'trial' }), { revision: 2, record: { generation: 2 } }), does('discard-spare')],
      ['is discarded if the edit was carried out in place', given(WARMING, { record: { generation: 2 } }), does('discard-spare')],
      ['is discarded when the resource is deleted', given(WARMING, { deletedAt: NOW }), does('discard-spare')],
      ['is discarded when the job stops for anything but the upgrade', given(WARMING, stoppingBy('savepoint', SECOND, { purpose: 'restart', generation: 1, triggerId: 'trigger' })), does('discard-spare')],
    ]);
  });

  describe('the id of a warm cluster', () => {
    const LEFT = given(STOPPED, { record: { cluster: 'orders-a' } });

    // prettier-ignore
    table([
      ['gives way to the resource’s name once the job has stopped and its cluster gone', LEFT, does('switch-cluster')],
      ['stays until that cluster has gone', given(LEFT, { cluster: { remains: true } }), does('delete-cluster')],
      ['stays while the job’s last state may be in its HA metadata', given(LEFT, { record: { final: false } }), fetches('ha')],
      ['stays for a run that is to restore that metadata', given(LEFT, { record: { restore: { from: 'ha' } } }), fetches('ha')],
      ['stays while a spare cluster is to take over', given(LEFT, withSpare({ generation: 1 })), fetches('spare')],
      ['stays with a job that has finished by itself', given(LEFT, { hasRun: true, cluster: { remains: false } }, jobIs('FINISHED')), { verdict: { reason: 'Finished' } }],
      ['is no concern of a job that never had one', STOPPED, fetches('ha')],
    ]);
  });

  describe('a retired cluster', () => {
    const startedAgo = (ms: number) => given(RETIRED, jobIs('CREATED'), { stored: { since: NOW - ms } });

    // prettier-ignore
    table([
      ['is removed once the new job runs, which is ready meanwhile', given(startedAgo(SECOND), jobIs('RUNNING')), does('retire', { meanwhile: ready('Running', /running/) })],
      ['is left while the new job starts', startedAgo(10 * SECOND - 1), working('Recovering', /CREATED/)],
      ['is removed after ten seconds of that', startedAgo(10 * SECOND), does('retire', { meanwhile: working('Recovering', /CREATED/) })],
      ['is removed at once if the new cluster is not ready', given(startedAgo(SECOND), notStarted), does('retire')],
      ['is left while the job stops', given(RETIRED, stoppingBy('savepoint', SECOND, { purpose: 'suspend', generation: 1, triggerId: 'trigger' }), { seen: { savepoint: { state: 'pending' } } }), working('Stopping', /savepoint/)],
      ['is removed before a job counts as suspended', given(RETIRED, STOPPED, { spec: aSpec(SUSPENDED), stored: { phase: 'DEPLOYED', since: SINCE } }), does('retire', { meanwhile: undefined })],
      ['is removed before the job is stopped for the next upgrade', given(RETIRED, EDITED), does('retire', { meanwhile: undefined })],
      ['does not hold up a suspend', given(RETIRED, { edit: aSpec(SUSPENDED) }), stops('savepoint', 'suspend')],
      ['does not hold up a look at something', given(RETIRED, STOPPED), fetches('ha')],
    ]);
  });
});
