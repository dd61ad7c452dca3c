import { expect } from 'chai';
import { plan } from '../../../../src/reconciler/job/plan/plan.js';
import { aSituation, aSpec } from '../../../../src/testing/situation.js';
// prettier-ignore
import {
  both, checked, checkpoint, checkpoints, CHECKPOINTS_IN_POD, crashing, edited, EMPTY, fromPath, haHolds, haIsEmpty,
  HOUR, invalidEdit, jobIs, LAST_STATE, leaving, left, listedAs, NAMED_PATH, NEW_IMAGE, NO_RESTART, noAnswer, notReady,
  OLD_IMAGE, onSessionCluster, REDEPLOY, rolledBack, runOf, SAVEPOINTS_IN_POD, SESSION_CLUSTER, setting, silent, STATELESS,
  stoppingBy, summary, SUSPENDED, unlisted, untouched, upgradeOf, withSpare,
} from './situations.js';
import { failsUpgrade, fetches, forgetsStop, runsOn, settled, stalled, stoppedAt, stops, working } from './steps.js';
import { given, JOB_ID, MINUTE, NOW, SECOND, table } from './table.js';

const newImage = edited(NEW_IMAGE);
const checks = { action: 'check' };
const failure = { reason: 'ErrImagePull', message: 'no such image' };
const failedCheck = (agoMs: number) => ({ seen: { checks: { at: NOW - agoMs, failure } } });
const refusedAt = (generation: number) => ({ record: { refusal: { generation, ...failure } } });
const cancelled = given(jobIs('CANCELED'), left(fromPath(checkpoint(7))));
const knowsState = given(checkpoints(), haHolds(7));
const unhealthy = given(knowsState, { seen: { unhealthy: 'no checkpoints' } });

describe('the plan for a running job', () => {
  for (const [missing, changes] of [
    ['the spec that runs', { stored: { deployed: undefined } }],
    ['any valid spec', given(invalidEdit, { stored: { reconciled: undefined } })],
  ]) {
    it(`fails rather than guess without ${missing}`, () => {
      expect(() => plan(aSituation(changes))).to.throw('recorded without its spec');
    });
  }

  describe('with an edit that needs no restart', () => {
    // prettier-ignore
    table([
      ['records an operator option', edited(NO_RESTART), { action: 'accept', phase: 'DEPLOYED', target: { change: 'ignore' } }],
      ['records a revert to what runs', edited({}), { action: 'accept', phase: 'DEPLOYED', target: { change: 'none' } }],
      ['does not record an invalid spec', invalidEdit, runsOn],
      ['still repairs the job under an invalid spec', given(invalidEdit, cancelled), stoppedAt(fromPath(checkpoint(7)), { purpose: 'restart' })],
      ['restarts nothing from a spec that only stands in for the lost one', given(invalidEdit, runOf({}, { specDigest: 'digest' }), cancelled), { action: 'wait' }],
      ['finishes a rollback first', given(edited({ job: { savepointTriggerNonce: 1 } }), knowsState, { stored: { phase: 'ROLLING_BACK' } }), stops('teardown', 'rollback')],
    ]);
  });

  describe('after a rollback', () => {
    const editedTo = (...parts) => given(rolledBack, { desired: summary(...parts), revision: 2 });
    // prettier-ignore
    table([
      ['does not try the failed spec again', rolledBack, stalled('RolledBack')],
      ['stays rolled back when a savepoint is asked for', editedTo(NEW_IMAGE, { job: { savepointTriggerNonce: 1 } }), { action: 'accept', phase: 'ROLLED_BACK' }],
      ['tries the spec again after any other edit', editedTo(NEW_IMAGE, NO_RESTART), checks],
      ['takes an edit back to what runs with no restart', editedTo(), { action: 'accept', phase: 'DEPLOYED' }],
      ['upgrades all the same if the run may not be of that spec', given(editedTo(), runOf({}, { outdated: true })), checks],
      ['upgrades to a third spec', editedTo({ image: 'orders:3' }), checks],
    ]);
  });

  describe('whose Deployment is held', () => {
    const held = given(notReady, untouched, haIsEmpty, { cluster: { jobManager: 'held' } });
    // prettier-ignore
    table([
      ['lets it start', held, { action: 'release' }],
      ['removes it unstarted if its spec has been replaced', given(held, newImage), stops('teardown')],
      ['lets it start if the edit has to wait', given(held, newImage, refusedAt(2), failedCheck(0)), { action: 'release' }],
    ]);
  });

  describe('checking an edit', () => {
    const checksOff = { options: { 'job.upgrade.checks.enabled': false } };
    // prettier-ignore
    table([
      ['checks the new spec before it stops the job', newImage, { action: 'check', model: { spec: NEW_IMAGE } }],
      ['stops the job once the checks pass', upgradeOf(), stops('savepoint')],
      ['does not repeat checks that have passed', given(newImage, { seen: { checks: { at: NOW - HOUR } } }), stops('savepoint')],
      ['leaves the job running and names the cause if one fails', given(newImage, failedCheck(5 * SECOND)), failsUpgrade('ErrImagePull', /left as it is: no such image/, 15 * SECOND)],
      ['repeats a failed check after 20 s', given(newImage, refusedAt(2), failedCheck(20 * SECOND)), checks],
      ['skips the checks when they are turned off', given(newImage, checksOff), stops('savepoint')],
      ['does not check a suspend', edited(SUSPENDED), stops('savepoint', 'suspend')],
      ['checks a redeployment', edited(REDEPLOY), checks],
      ['does not check again while a spare cluster starts', given(newImage, withSpare, { options: { 'job.upgrade.strategy': 'warm' } }), fetches('spare')],
      ['always checks a session job, whose jar has to be fetched', given(newImage, onSessionCluster(), checksOff), checks],
    ]);
  });

  describe('that may be down', () => {
    const loops = { seen: { restartLoop: 'NullPointerException' } };
    const cluster = edited(NEW_IMAGE, SESSION_CLUSTER);
    // prettier-ignore
    table([
      ['checks for a job that only does not answer', given(newImage, silent), checks],
      ['checks for a job that restarts once', given(newImage, jobIs('RESTARTING')), checks],
      ['checks for a job that runs although a pod is in trouble', given(newImage, crashing, jobIs('RUNNING')), checks],
      ['does not check for a job that runs between two crashes', given(newImage, loops), stops('savepoint')],
      ['does not check for a job that keeps restarting', given(newImage, jobIs('RESTARTING'), loops), fetches('checkpoints')],
      ['does not check while no JobManager is ready', given(newImage, notReady), fetches('ha')],
      ['does not check while its TaskManagers cannot start', given(newImage, crashing, jobIs('CREATED'), { cluster: { ready: true } }), fetches('checkpoints')],
      ['does not check for a job that its JobManager does not list', given(newImage, unlisted), fetches('ha')],
      ['does not check for a job that never began', given(newImage, jobIs('CREATED'), untouched), fetches('checkpoints')],
      ['does not check for a job that has failed', given(newImage, jobIs('FAILED')), fetches('ha')],
      ['checks for a session cluster that is ready', cluster, checks],
      ['does not check for a session cluster that is not', given(cluster, notReady), fetches('session-jobs')],
      ['does not let a refused spec through because the job has since gone down', given(newImage, jobIs('FAILED'), refusedAt(2)), checks],
      ['does not hold an earlier refusal against a new spec', given(newImage, jobIs('FAILED'), refusedAt(1)), fetches('ha')],
    ]);
  });

  describe('that needs a repair while an edit is held back', () => {
    const refused = given(newImage, refusedAt(2), failedCheck(0));
    const withWhatRan = {
      model: { spec: OLD_IMAGE },
      recorded: { spec: OLD_IMAGE },
      isCurrent: false,
      rollback: false,
      change: 'none',
    };
    // prettier-ignore
    table([
      ['restarts it with the spec that ran', given(refused, cancelled), { action: 'stopped', purpose: 'restart', target: withWhatRan }],
      ['restarts it before it checks a refused spec again', given(newImage, refusedAt(2), unhealthy), stops('teardown', 'restart')],
      ['keeps it rolled back', given(rolledBack, refusedAt(2), cancelled, { desired: summary({ image: 'orders:3' }), revision: 2 }), { target: { model: { spec: OLD_IMAGE }, recorded: { spec: NEW_IMAGE }, rollback: true } }],
      ['reports the refusal while the restart backs off', given(refused, cancelled, { record: { restarts: { count: 1, at: NOW } } }), stalled('ErrImagePull')],
      ['checks a spec first that has not been refused', given(newImage, refusedAt(1), unhealthy), checks],
      ['upgrades instead once the refused spec passes', given(upgradeOf(), refusedAt(2), unhealthy), stops('savepoint')],
    ]);
  });

  describe('with the warm strategy', () => {
    const warm = { options: { 'job.upgrade.strategy': 'warm' } };
    // prettier-ignore
    table([
      ['starts a spare cluster for an upgrade', given(upgradeOf(), warm), { action: 'prepare' }],
      ['starts none for a suspend', given(edited(SUSPENDED), warm), stops('savepoint', 'suspend')],
      ['starts none for a redeployment', given(upgradeOf({}, REDEPLOY), warm), stops('teardown', 'redeploy')],
    ]);
  });

  describe('with a savepoint in progress', () => {
    const saving = (state = 'RUNNING', savepointInfo: object = { triggerId: 'trigger' }) => ({
      stored: { job: { jobId: JOB_ID, state, savepointInfo } },
    });
    // prettier-ignore
    table([
      ['holds the upgrade back', given(upgradeOf(), saving()), working('WaitingForSavepoint', /savepoint in progress/, 10 * SECOND)],
      ['goes ahead when told to ignore it', given(upgradeOf(), saving(), { options: { 'job.upgrade.ignore-pending-savepoint': true } }), stops('savepoint')],
      ['goes ahead once it is over', given(upgradeOf(), saving('RUNNING', {})), stops('savepoint')],
      ['goes ahead if the job no longer runs', given(upgradeOf(STATELESS), listedAs('RESTARTING'), saving('RESTARTING')), stops('teardown')],
      ['goes ahead if the job is being stopped already', given(upgradeOf({}, STATELESS), stoppingBy('savepoint'), saving()), stops('teardown')],
      ['gathers its facts meanwhile', given(upgradeOf(LAST_STATE), saving()), fetches('checkpoints')],
      ['reports a lasting obstacle rather than the savepoint', given(upgradeOf(both(SAVEPOINTS_IN_POD, CHECKPOINTS_IN_POD)), saving()), stalled('StateWouldBeLost')],
    ]);
  });

  describe('scaling a native job', () => {
    const ADAPTIVE = setting('jobmanager.scheduler', 'adaptive');
    const overrides = (value: string) => setting('pipeline.jobvertex-parallelism-overrides', value);
    const rescaled = (spec = {}) => edited(overrides('a:2,b:4'), both(ADAPTIVE, overrides('a:2,b:2'), spec));
    const scales = { action: 'scale', target: { isCurrent: true } };
    const begun = { record: { scaling: true } };
    // prettier-ignore
    table([
      ['changes vertex parallelism in place with the adaptive scheduler', rescaled(), scales],
      ['does so on Flink 1.18', rescaled({ flinkVersion: 'v1_18' }), scales],
      ['does so on Flink 2.0', rescaled({ flinkVersion: 'v2_0' }), scales],
      ['upgrades on Flink 1.17', rescaled({ flinkVersion: 'v1_17' }), checks],
      ['upgrades with the default scheduler', rescaled(setting('jobmanager.scheduler')), checks],
      ['upgrades when scaling in place is turned off', given(rescaled(), { options: { 'job.upgrade.inplace-scaling.enabled': false } }), checks],
      ['upgrades once Flink has refused', given(rescaled(), { seen: { cannotScale: true } }), checks],
      ['upgrades a job that does not answer', given(rescaled(), silent), checks],
      ['upgrades a job that has ended', given(rescaled(), jobIs('FAILED')), fetches('ha')],
      ['upgrades when an override is removed', edited(overrides('a:4'), both(ADAPTIVE, overrides('a:2,b:2'))), checks],
      ['upgrades for any other edit', edited(NEW_IMAGE, ADAPTIVE), checks],
      ['scales back when an edit is reverted after its scaling began', given(edited({}, ADAPTIVE), begun), scales],
      ['records the revert if Flink refuses that', given(edited({}, ADAPTIVE), begun, { seen: { cannotScale: true } }), { action: 'accept' }],
      ['does not scale back a job that does not answer', given(edited({}, ADAPTIVE), begun, silent), { action: 'accept' }],
      ['does not scale with no edit', runOf(ADAPTIVE), runsOn],
    ]);
  });

  describe('scaling a standalone cluster', () => {
    const REACTIVE = setting('scheduler-mode', 'reactive');
    const replicas = (count: number) => ({
      mode: 'standalone',
      taskManager: { ...aSpec().taskManager, replicas: count },
    });
    const hasTaskManagers = {
      cluster: { parts: { pods: [], taskManager: { metadata: { name: 'orders-taskmanager' } } } },
    };
    const resized = (count: number, spec = {}) =>
      given(edited(replicas(count), both(replicas(2), spec)), hasTaskManagers);
    // prettier-ignore
    table([
      ['resizes a reactive job in place', resized(1, REACTIVE), { action: 'scale' }],
      ['upgrades any other job', resized(3), checks],
      ['upgrades if there are no TaskManagers to resize', given(resized(3, REACTIVE), { cluster: { parts: { pods: [] } } }), checks],
      ['grows a session cluster in place', resized(3, SESSION_CLUSTER), { action: 'scale' }],
      ['upgrades a session cluster that shrinks', resized(1, SESSION_CLUSTER), checks],
      ['restores its size when the edit is reverted after scaling began', given(resized(2, SESSION_CLUSTER), { record: { scaling: true } }), { action: 'scale' }],
    ]);
  });

  describe('on a session cluster that is being replaced', () => {
    const draining = onSessionCluster({ state: 'draining' });
    // prettier-ignore
    table([
      ['checks that the job can come back', draining, checks],
      ['stops it as for an upgrade of its own', given(draining, checked), stops('savepoint')],
      ['skips the checks if the cluster is not coming back', onSessionCluster({ state: 'draining', deleting: true }), stops('savepoint')],
      ['checks an edit while the deletion of the cluster is blocked', given(newImage, onSessionCluster({ deleting: true })), checks],
      ['keeps a redeployment a redeployment', given(draining, upgradeOf({}, REDEPLOY)), stops('cancel', 'redeploy')],
      ['leaves a finished job finished', given(draining, jobIs('FINISHED')), settled('Finished')],
      ['waits while the job cannot be seen', given(draining, silent), working('WaitingForCluster')],
      ['leaves the job alone while the cluster stays', onSessionCluster(), runsOn],
    ]);
  });

  describe('that is being stopped', () => {
    // prettier-ignore
    table([
      ['does not wait for a savepoint that a redeployment would discard', given(upgradeOf({}, REDEPLOY), stoppingBy('savepoint')), stops('teardown', 'redeploy', { restore: fromPath(NAMED_PATH) })],
      ['does not wait for one once the spec is stateless', given(upgradeOf({}, STATELESS), stoppingBy('savepoint')), stops('teardown', 'upgrade', { restore: EMPTY })],
      ['does not wait for a cancellation that was to keep the state', given(upgradeOf({}, STATELESS), stoppingBy('cancel')), stops('teardown')],
      ['goes on with a cancellation that already discards it', given(upgradeOf({}, STATELESS), stoppingBy('cancel', 0, { restore: EMPTY })), { action: 'repeat-stop' }],
      ['goes on with a teardown', given(upgradeOf({}, REDEPLOY), stoppingBy('teardown'), leaving), { action: 'repeat-stop' }],
      ['goes on with the repair of a stateless job', given(runOf(STATELESS), stoppingBy('cancel', 0, { purpose: 'restart', generation: 1 })), { action: 'repeat-stop' }],
    ]);
  });
});

describe('the plan for a session cluster that drains', () => {
  const draining = given(upgradeOf(SESSION_CLUSTER), stoppingBy('drain'));
  const busy = { seen: { sessionJobs: [{ name: 'clicks', submitting: true }] } };
  const NEW_HA = upgradeOf(SESSION_CLUSTER, setting('high-availability.storageDir', 's3://lake/other-ha'));
  // prettier-ignore
  table([
    ['waits for its jobs', given(draining, busy), working('WaitingForJobs')],
    ['removes it once they have stopped', given(draining, { seen: { sessionJobs: [] } }), stops('teardown')],
    ['lets its jobs start again when the edit has been taken back', given(runOf(SESSION_CLUSTER), stoppingBy('drain')), forgetsStop],
    ['lets its jobs start again when the edit fails a check', given(draining, busy, failedCheck(0)), forgetsStop],
    ['keeps its jobs down through a minute of failed listings', given(draining, busy, noAnswer, stoppingBy('drain', MINUTE - 1), NEW_HA), stalled('JobsUnknown')],
    ['lets them start again after that minute', given(draining, busy, noAnswer, stoppingBy('drain', MINUTE), NEW_HA), forgetsStop],
    ['keeps them down for a minute beside a job that nothing manages', given(draining, busy, NEW_HA, listedAs('RUNNING')), failsUpgrade('UnmanagedJobs')],
  ]);
});
