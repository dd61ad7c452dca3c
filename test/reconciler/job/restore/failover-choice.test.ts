import { expect } from 'chai';
import { findEarlierState, findNewestState, jobIdFor } from '../../../../src/reconciler/job/restore/failover.js';
import { StateStore, storageView, VirtualClock } from '../../../../src/testing/index.js';
import { modelOf, STATE } from '../../../flink/specs.js';

const RANDOM = '0123456789abcdef'.repeat(2);
const APACHE = 'a'.repeat(32);
const RETENTION = 'execution.checkpointing.externalized-checkpoint-retention';
const defaults = {
  config: {
    'kubernetes.operator.storage.allowed-locations': 's3://lake',
    'kubernetes.operator.job.failover.quiet-window': '0',
  },
};

const copy = (generation = 1, job = {}, more = {}) => ({
  metadata: {
    name: 'orders',
    annotations: {
      'resourcetemplate.karmada.io/uid': 'uid-1',
      'resourcetemplate.karmada.io/generation': `${generation}`,
      ...more,
    },
  },
  spec: { job },
});
const FIRST = jobIdFor(copy(1), RANDOM);
const SECOND = jobIdFor(copy(2), RANDOM);
const REDEPLOYED = jobIdFor(copy(2, { savepointRedeployNonce: 5 }), RANDOM);
const RESET = jobIdFor(copy(2, { upgradeMode: 'stateless' }), RANDOM);
const AFTER_APACHE = jobIdFor(copy(3), RANDOM, jobIdFor(copy(2), RANDOM, APACHE));
const LOOKALIKE = FIRST.slice(0, 6).padEnd(32, '0');

const chk = (jobId) => `s3://lake/cp/${jobId}/chk-1`;
/** A run that has made its folders and nothing else. */
const begun = (jobId) => `s3://lake/cp/${jobId}/shared`;
const saved = (jobId = FIRST) => `s3://lake/sp/savepoint-${jobId.slice(0, 6)}-1`;

/** `paths` were written in this order. */
function contextOf(paths, resource) {
  const store = new StateStore();
  paths.forEach((path, at) => store.put({ path, at }));
  return { resource, kube: { clock: new VirtualClock() }, environment: { storage: storageView(store) }, memory: {} };
}

describe('jobIdFor', () => {
  it('leaves the id of a job alone unless Karmada placed it', () =>
    expect(jobIdFor({ metadata: { name: 'orders' } }, RANDOM)).to.equal(RANDOM));

  it('keeps the layout that running jobs are filed under', () => {
    const resource = copy(17, { savepointRedeployNonce: '9223372036854775807', upgradeMode: 'stateless' });
    expect(jobIdFor(resource, RANDOM, APACHE)).to.equal('4a49acf8a600117601aaaaaa89abcdef');
  });

  for (const generation of ['', 'x', '-1', '1e99', '99999999999']) {
    it(`gives a valid id for generation "${generation}"`, () =>
      expect(jobIdFor(copy(generation), RANDOM)).to.match(/^[\da-f]{32}$/));
  }
});

describe('findEarlierState', () => {
  const job = { savepointRedeployNonce: 5, initialSavepointPath: 's3://old/x' };

  // prettier-ignore
  for (const [behaviour, paths, expected, { hint, ...fields } = {}] of [
    ["ignores other jobs' state", [chk(APACHE), saved(APACHE), chk(LOOKALIKE)], 'nothing'],
    ['takes the newest, whichever run wrote it', [chk(SECOND), saved(), chk(FIRST)], chk(FIRST)],
    ['looks past a run that has saved nothing', [chk(FIRST), begun(SECOND)], chk(FIRST)],
    ["refuses a savepoint that may be another job's", [chk(LOOKALIKE), chk(FIRST), saved()], /another job's/],
    ['lets a new nonce redeploy', [chk(FIRST)], 'nothing', { job }],
    ['does not take a removed nonce for a new one', [chk(REDEPLOYED)], chk(REDEPLOYED)],
    ['takes a savepoint from after the redeployment', [chk(REDEPLOYED), saved()], saved(), { job }],
    ['takes the savepoint that the redeployment names', [saved()], saved(), { job: { ...job, initialSavepointPath: `${saved()}/` } }],
    ['refuses a savepoint that may be from before it', [saved(), begun(REDEPLOYED)], /savepointRedeployNonce/, { job }],
    ['starts empty after a stateless start', [chk(FIRST), begun(RESET)], 'empty'],
    ['takes what a stateless run saved', [chk(FIRST), chk(RESET)], chk(RESET)],
    ['refuses a savepoint that may be from before a stateless start', [begun(FIRST), saved(), begun(RESET)], /stateless/],
    ['follows a hint', [chk(APACHE)], chk(APACHE), { hint: APACHE }],
    ['prefers newer state to a hint', [chk(APACHE), chk(FIRST)], chk(FIRST), { hint: APACHE }],
    ['refuses to start empty when a hint leads nowhere', [], /earlier run a{32}/, { hint: APACHE }],
    ['follows an id to the run that it started from', [saved(APACHE), begun(AFTER_APACHE)], saved(APACHE)],
    ['refuses when that may be one of two', [chk(APACHE), chk(APACHE.replace(/a$/, 'b')), begun(AFTER_APACHE)], /earlier run/],
    ['refuses an old savepoint when checkpoints are not retained', [saved()], /retain/, { config: { ...STATE, [RETENTION]: 'DELETE_ON_CANCELLATION' } }],
  ]) {
    it(behaviour, async () => {
      const context = contextOf(paths, copy(9, {}, { 'flink-lifecycle-operator/failover-jobid': hint }));
      const { found, restore, verdict } = await findEarlierState(context, modelOf({ config: STATE, ...fields }, defaults));
      if (expected instanceof RegExp) expect(verdict?.message).to.match(expected);
      else expect(restore?.path ?? restore?.from ?? found).to.equal(expected.replace(/chk-1$/, '$&/_metadata'));
    });
  }
});

describe('findNewestState', () => {
  const setup = { checkpointDir: 's3://lake/cp', savepointDir: 's3://lake/sp', retainsCheckpoints: true };

  // prettier-ignore
  for (const [behaviour, jobId, paths, expected, changes] of [
    ['finds a checkpoint', APACHE, [saved(APACHE), chk(APACHE), chk(FIRST)], { path: chk(APACHE) }],
    ['finds the savepoint that a job stopped with', APACHE, [saved(APACHE)], { path: saved(APACHE) }],
    ['says that a run saved nothing', APACHE, [begun(APACHE), chk(FIRST)], 'none'],
    ["does not take an earlier run's savepoint for this one's", SECOND, [saved(), chk(FIRST)], 'none'],
    ['cannot tell whose savepoint it is after a redeployment', REDEPLOYED, [saved()], undefined],
    ['cannot tell when checkpoints are not retained', APACHE, [saved(APACHE)], undefined, { retainsCheckpoints: false }],
    ['cannot tell where it may not search', APACHE, [chk(APACHE)], undefined, { savepointDir: 's3://other' }],
  ]) {
    it(behaviour, async () => {
      const found = await findNewestState(contextOf(paths, copy()), modelOf({}, defaults), jobId, { ...setup, ...changes });
      expect(found).to.deep.equal(expected);
    });
  }
});
