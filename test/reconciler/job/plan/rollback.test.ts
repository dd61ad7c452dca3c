// prettier-ignore
import {
  both, checkpoints, crashing, EMPTY, FROM_SAVEPOINT, fromHa, haHolds, HOUR, jobIs, left, NEW_IMAGE, NO_HA, notReady,
  OLD_IMAGE, onSessionCluster, RUN, runOf, SAVEPOINT, startedFrom, STATELESS, summary, SUSPENDED, unlisted, untouched,
} from './situations.js';
import { stalled, stoppedAt, stops, working } from './steps.js';
import { given, MINUTE, NOW, SECOND, table } from './table.js';

const knowsState = given(checkpoints(), haHolds(7));
const restarted = (count: number, agoMs: number) => ({ record: { restarts: { count, at: NOW - agoMs } } });

describe('a rollback under default settings', () => {
  const released = (ms = SECOND, spec = {}, run = {}) =>
    given(runOf(both(NEW_IMAGE, spec), run), startedFrom(FROM_SAVEPOINT), {
      stored: { isStable: false, since: NOW - ms, stable: summary(spec) },
    });
  const because = (message: string) => ({ why: { reason: 'Rollback', message } });
  const failed = given(
    released(SECOND, {}, { failure: { message: 'no such table' } }),
    jobIs('FAILED'),
    left(FROM_SAVEPOINT),
  );
  const noCheckpoint = checkpoints({ completed: 0, latest: { id: 7, path: SAVEPOINT } });
  const hasFailed = (count: number) =>
    given(noCheckpoint, { seen: { failures: { count, at: NOW, cause: 'bad record' } } });
  const looping = given(released(), jobIs('RESTARTING'), haHolds(7), hasFailed(3));
  const notBegun = (ms: number) => given(released(ms), notReady, untouched, { seen: { ha: { checkpoints: {} } } });
  const crashed = (wasRefused: boolean) =>
    given(notBegun(SECOND), { seen: { crash: { cause: 'no jar', wasRefused } } });
  const noNode = { cluster: { trouble: { reason: 'Unschedulable', message: 'no node' } } };
  const tornDown = stops('teardown', 'rollback');
  // prettier-ignore
  table([
    ['follows a failed job at once, from the same state', failed, stoppedAt(FROM_SAVEPOINT, { purpose: 'rollback', ...because('no such table') })],
    ['waits a moment for the exception', given(failed, { record: { run: RUN } }, jobIs('FAILED', 8 * SECOND - 1)), working('Starting', /Waiting for its exception/, 250)],
    ['goes on without it', given(failed, { record: { run: RUN } }, jobIs('FAILED', 8 * SECOND)), because('the job failed')],
    ['follows three failures', looping, { ...tornDown, ...because('bad record') }],
    ['does not follow two', given(looping, hasFailed(2)), working('Recovering')],
    ['does not follow three while it is not known that no checkpoint completed', given(looping, { seen: { checkpoints: undefined } }), working('Recovering')],
    ['takes no savepoint of what the failing job made of the state', given(looping, released(SECOND, NO_HA), jobIs('RUNNING')), stops('cancel', 'rollback')],
    ['follows the first exit of a JobManager that could not load the job', crashed(true), { ...tornDown, ...because('no jar') }],
    ['does not follow one exit for another cause', crashed(false), { action: 'wait' }],
    ['follows a crash loop', given(notBegun(SECOND), crashing), { ...tornDown, ...because('exit code 1') }],
    ['does not follow slowness, however long', notBegun(HOUR), stalled('NotReadyInTime')],
    ['gives a pod until the readiness timeout to find a node', given(notBegun(5 * MINUTE - 1), noNode), working('Unschedulable')],
    ['follows once it has not', given(notBegun(5 * MINUTE), noNode), { ...tornDown, ...because('no node') }],
    ["does not blame a session job for its cluster's pods", given(released(), onSessionCluster(), crashing), { action: 'wait' }],
    ['does not follow a job that may have finished', given(released(HOUR, {}, { vanished: true }), unlisted, crashing), stalled('JobNotFound')],
    ['never runs a job again that had ended by itself', given(failed, { record: { noRollback: true } }), stalled('JobFailed')],
    ['goes back to another Flink version from the same savepoint', given(failed, { stored: { stable: summary({ flinkVersion: 'v1_19' }) } }), because('no such table')],
    ['does not go back to the same spec', given(failed, { stored: { stable: summary(NEW_IMAGE, { restartNonce: 1 }) } }), stalled('JobFailed')],
    ['can be turned off', given(failed, { options: { 'deployment.rollback.enabled': false } }), stalled('JobFailed')],
  ]);
});

describe('a rollback that its user has turned on', () => {
  const unstableFor = (ms: number, spec = {}) =>
    given(runOf(both(NEW_IMAGE, spec)), jobIs('RESTARTING'), knowsState, {
      stored: { isStable: false, since: NOW - ms, stable: summary(spec) },
      options: { 'deployment.rollback.enabled': true },
    });
  const overdue = unstableFor(5 * MINUTE);
  const rollsBack = {
    ...stops('teardown', 'rollback', { restore: undefined }),
    why: { reason: 'Rollback', message: /did not become stable/ },
  };
  const staysLate = stalled('NotReadyInTime');
  // prettier-ignore
  table([
    ['begins at the readiness timeout, keeping the newest state', overdue, rollsBack],
    ['does not begin before', unstableFor(5 * MINUTE - 1), working('Recovering')],
    ['begins sooner after three restarts in a row', given(unstableFor(0), restarted(3, 0)), rollsBack],
    ['does not begin after two', given(unstableFor(0), restarted(2, 0)), working('Recovering')],
    ['does not depend on a savepoint of the failing job', given(overdue, jobIs('RUNNING'), { options: { 'deployment.readiness.require-checkpoint': true } }), rollsBack],
    ['does not wait for a checkpoint that nobody demanded', given(overdue, jobIs('RUNNING')), { verdict: { state: 'ready' } }],
    ['runs the stable spec and leaves the failed one recorded', given(overdue, jobIs('FAILED')), stoppedAt(fromHa(7), { purpose: 'rollback', target: { model: { spec: OLD_IMAGE }, recorded: { spec: NEW_IMAGE }, rollback: true } })],
    ['starts a stateless job empty', unstableFor(HOUR, STATELESS), stops('teardown', 'rollback', { restore: EMPTY })],
    ['is finished once it has begun, whatever the option says', given(unstableFor(0), { stored: { phase: 'ROLLING_BACK' }, options: { 'deployment.rollback.enabled': false } }), rollsBack],
    ['can be turned off', given(overdue, { options: { 'deployment.rollback.enabled': false } }), staysLate],
    ['leaves a spec alone that has been stable', given(overdue, { stored: { isStable: true } }), working('Recovering')],
    ['is not repeated', given(overdue, { stored: { phase: 'ROLLED_BACK' } }), working('Recovering')],
    ['needs a stable spec', given(overdue, { stored: { stable: undefined } }), staysLate],
    ['does not go to a suspended spec', given(overdue, { stored: { stable: summary(SUSPENDED) } }), staysLate],
    ['does not take HA metadata to another Flink version', given(overdue, startedFrom(fromHa(7)), { stored: { stable: summary({ flinkVersion: 'v1_19' }) } }), staysLate],
  ]);
});
