import { GENERATION_ANNOTATION } from '../../../../src/flink/names.js';
// prettier-ignore
import {
  both, checkpoint, DAY, edited, EMPTY, FROM_NAMED_PATH, fromHa, fromPath, haHolds, haIsEmpty, invalidEdit, left,
  NAMED_PATH, NEW_IMAGE, NO_HA, OLD_IMAGE, onSessionCluster, onWarmCluster, REDEPLOY, runOf, SAVEPOINT, SESSION_CLUSTER,
  STATELESS, statusIs, stoppingBy, SUSPENDED, unlisted, withSpare,
} from './situations.js';
import { failsUpgrade, fetches, settled, stalled, stoppedAt, submits, working } from './steps.js';
import { exactly, given, MINUTE, SECOND, table } from './table.js';

const stopped = given({ hasRun: false }, left(fromPath(SAVEPOINT)), haIsEmpty);
const isNew = (spec = {}) =>
  given(runOf(spec), haIsEmpty, {
    hasRun: false,
    record: { fresh: true, run: undefined, generation: undefined },
    stored: { reconciled: undefined, deployed: undefined, stable: undefined, job: {} },
  });
const jobManager = (is: string) => ({ cluster: { jobManager: is, remains: true } });
const stoppedFor = (purpose: string) => stoppingBy('teardown', 0, { purpose, generation: 1 });
const LOST = { from: 'unknown', why: 'its metadata was lost' };
const deletesCluster = { action: 'delete-cluster' };
const resumes = submits(fromPath(SAVEPOINT));
const isSuspended = settled('Suspended', /suspended/, MINUTE);

describe('the plan for a resource with no job', () => {
  describe('whose spec is invalid', () => {
    const pending = working('Pending', /valid spec/, MINUTE);
    // prettier-ignore
    table([
      ['waits if it never had a valid one', given(isNew(), invalidEdit), pending],
      ['waits if the recorded one only stands in for what ran', given(stopped, invalidEdit, runOf({}, { specDigest: 'digest' })), pending],
      ['otherwise finishes the upgrade to the recorded one', given(stopped, invalidEdit), resumes],
    ]);
  });

  describe('that has a Deployment', () => {
    const annotated = (annotations?: object) =>
      given(jobManager('present'), {
        cluster: { parts: { pods: [], jobManager: { metadata: { name: 'orders', annotations } } } },
        stored: { unconfirmedGeneration: 4 },
      });
    const byApache = annotated({ [GENERATION_ANNOTATION]: '4' });
    // prettier-ignore
    table([
      ['starts nothing until the old cluster is gone', given(stopped, jobManager('leaving')), deletesCluster],
      ['starts nothing while only its pods remain', given(stopped, jobManager('absent')), deletesCluster],
      ['removes a JobManager that could stay for a suspended job', given(stopped, jobManager('present')), deletesCluster],
      ["neither deletes nor replaces another's Deployment", given(stopped, jobManager('foreign')), stalled('NameTaken', /orders/, 10 * SECOND)],
      ['confirms what the Apache operator submitted and did not record', given(stopped, byApache), { action: 'confirm', target: { model: { spec: OLD_IMAGE } } }],
      ['removes one of another generation', given(stopped, annotated({ [GENERATION_ANNOTATION]: '3' })), deletesCluster],
      ['removes one that names no generation', given(stopped, annotated()), deletesCluster],
      ['does not confirm one that is being deleted', given(stopped, byApache, jobManager('leaving')), deletesCluster],
      ['turns to the spare cluster of a warm upgrade', given(stopped, withSpare, { revision: 2, record: { generation: 2 } }), fetches('spare')],
    ]);
  });

  describe('that is suspended', () => {
    const suspended = (spec = {}) => given(stopped, runOf(both(SUSPENDED, spec)), { stored: { phase: 'DEPLOYED' } });
    const lingering = (spec = {}) => given(suspended(spec), jobManager('present'));
    // prettier-ignore
    table([
      ['reports it as settled', suspended(), isSuspended],
      ["does not mind another's Deployment of its name", given(suspended(), jobManager('foreign')), isSuspended],
      ['records an edit, and keeps the state for later', given(suspended(), edited(NEW_IMAGE, SUSPENDED)), stoppedAt(fromPath(SAVEPOINT), { target: { recorded: { spec: NEW_IMAGE } } })],
      ['does not record an invalid edit', given(suspended(), invalidEdit), isSuspended],
      ['stays suspended through an invalid edit if it has never run', given(suspended(), invalidEdit, { record: { fresh: true, run: undefined } }), isSuspended],
      ['records a suspend that interrupts an upgrade', given(suspended(), { stored: { phase: 'UPGRADING' } }), stoppedAt(fromPath(SAVEPOINT))],
      ['keeps a final restore point in HA metadata as it is', given(suspended(), edited(NEW_IMAGE, SUSPENDED), left(fromHa(7))), stoppedAt(fromHa(7))],
      ['works out a restore point that is not final', given(suspended(), edited(NEW_IMAGE, SUSPENDED), { record: { final: false } }, haHolds(7)), stoppedAt(fromHa(7))],
      ['reads the HA metadata for that', given(suspended(), edited(NEW_IMAGE, SUSPENDED), { record: { final: false }, seen: { ha: undefined } }), fetches('ha')],
      ['records the named path for a job that is created suspended', isNew(both(SUSPENDED, FROM_NAMED_PATH)), stoppedAt(fromPath(NAMED_PATH))],
      ['resumes from the state that it left', given(suspended(), edited({ job: { state: 'running' } }, SUSPENDED)), resumes],

      ['keeps a native JobManager with HA for its web UI', given(lingering(), statusIs('FINISHED', DAY - 1)), isSuspended],
      ['removes it after a day', given(lingering(), statusIs('FINISHED', DAY)), deletesCluster],
      ['removes one without HA, which would run the job again if it restarted', lingering(NO_HA), deletesCluster],
      ['removes a standalone one', lingering({ mode: 'standalone' }), deletesCluster],
      ['removes a warm one', given(lingering(), onWarmCluster), deletesCluster],
      ['removes one whose job did not leave a path', given(lingering(), left(EMPTY)), deletesCluster],
      ['removes one whose job was not seen to end', given(lingering(), { record: { final: false } }), deletesCluster],
      ['removes one that no job of this resource has run on', given(lingering(), { record: { fresh: true } }), deletesCluster],
      ['finishes removing one that is on its way out', given(lingering(), jobManager('leaving')), deletesCluster],
    ]);
  });

  describe('at its first start', () => {
    const prior = (found: string, fields = {}) => ({ seen: { priorState: { found, ...fields } } });
    const elsewhere = prior('state', { restore: fromPath(checkpoint(9)), jobId: 'earlier' });
    const inherited = given(stopped, runOf(FROM_NAMED_PATH), { record: { inherited: true } });
    const required = { options: { 'job.require-state': true } };
    const verdict = { state: 'working', reason: 'Pending', message: 'still running elsewhere' };
    // prettier-ignore
    table([
      ['looks for state from other Kubernetes clusters', isNew(), fetches('prior-state', { model: { name: 'orders' } })],
      ['waits while that cannot be told', given(isNew(), prior('not-yet', { verdict, againInMs: 1234 })), { action: 'wait', verdict, againInMs: 1234 }],
      ['prefers state that is found to the named path', given(isNew(FROM_NAMED_PATH), elsewhere), submits(fromPath(checkpoint(9)), { inherited: { jobId: 'earlier' } })],
      ['reads the HA metadata before it inherits anything', given(isNew(), elsewhere, { seen: { ha: undefined } }), fetches('ha', { inherited: undefined })],
      ['starts from the named path if nothing is found', given(isNew(FROM_NAMED_PATH), prior('nothing')), submits(fromPath(NAMED_PATH), { inherited: undefined })],
      ['starts empty if no path is named either', given(isNew(), prior('nothing')), submits(EMPTY)],
      ['stalls instead if an empty start is forbidden', given(isNew(), prior('nothing'), required), failsUpgrade('StateRequired', /require-state/, MINUTE)],
      ['starts from a path although an empty start is forbidden', given(isNew(FROM_NAMED_PATH), prior('nothing'), required), submits(fromPath(NAMED_PATH))],
      ['starts a stateless job from the named path without looking', isNew(both(STATELESS, FROM_NAMED_PATH)), submits(fromPath(NAMED_PATH))],
      ['starts a session cluster, which has no state to require', given(isNew(SESSION_CLUSTER), required), submits(EMPTY)],
      ['does not let a redeploy nonce skip the search for a job that never ran', given(stopped, edited(REDEPLOY), { record: { fresh: true } }), fetches('prior-state')],
      ['goes on from what an earlier resource of its name left', given(inherited, prior('nothing')), resumes],
      ['lets an inherited session cluster recover its jobs from HA', given(inherited, runOf(SESSION_CLUSTER), left({ from: 'ha' })), submits({ from: 'ha' })],
      ['prefers what the job has left elsewhere since', given(inherited, elsewhere), submits(fromPath(checkpoint(9)))],
      ['starts as a new job when restore records are turned off', given(inherited, prior('nothing'), { options: { 'job.restore-record.enabled': false } }), submits(fromPath(NAMED_PATH))],
      ['says how to start as a new job if the inherited state is unknown', given(inherited, prior('nothing'), left(LOST)), stalled('RestoreFailed', /meant to be a new job/)],
    ]);
  });

  describe('between two runs', () => {
    const stateless = given(stopped, runOf(STATELESS));
    const inHa = given(left(fromHa(7)), haHolds(7));
    // prettier-ignore
    table([
      ['submits the new spec with the state of the old run', given(stopped, edited(NEW_IMAGE)), submits(fromPath(SAVEPOINT), { target: { model: { spec: NEW_IMAGE } } })],
      ['first reads the HA metadata that the start may have to delete', given(stopped, { seen: { ha: undefined } }), fetches('ha', { settings: { type: 'kubernetes' } })],
      ["leaves a session cluster's HA metadata alone", given(stopped, onSessionCluster(), unlisted, { seen: { ha: undefined } }), resumes],
      ['waits for a session cluster that is down', given(stopped, onSessionCluster({ state: 'down' })), working('WaitingForCluster')],
      ['records a redeployment before it starts anything', given(stopped, edited(REDEPLOY)), stoppedAt(fromPath(NAMED_PATH), { purpose: 'redeploy' })],
      ['searches the store when nothing else knows the state', given(stopped, { record: { final: false } }), fetches('storage')],
      ['stays down rather than start empty when the state is unknown', given(stopped, left(LOST)), failsUpgrade('RestoreFailed', /its metadata was lost.*savepointRedeployNonce/, MINUTE)],
      ['starts a stateless job empty', stateless, submits(EMPTY)],
      ['starts it empty after an upgrade', given(stateless, stoppedFor('upgrade')), submits(EMPTY)],
      ['starts it from the path of its redeployment', given(stateless, stoppedFor('redeploy')), resumes],
      ['keeps its checkpoints through a repair', given(stateless, stoppedFor('restart'), inHa), submits(fromHa(7))],
      ['starts it empty if it was edited during the repair', given(stateless, stoppedFor('restart'), inHa, edited(NEW_IMAGE, STATELESS)), submits(EMPTY)],
      ['starts it empty if the repair finds no state', given(stateless, stoppedFor('restart'), left(LOST)), submits(EMPTY)],
      ['lets a session cluster recover its jobs from HA', given(stopped, runOf(SESSION_CLUSTER), left({ from: 'ha' })), submits(exactly({ from: 'ha' }))],
      ['looks for jobs that a session cluster would lose with its HA', given(stopped, edited(NO_HA, SESSION_CLUSTER), left({ from: 'ha' }), haHolds(7)), stalled('JobsUnknown')],
    ]);
  });
});
