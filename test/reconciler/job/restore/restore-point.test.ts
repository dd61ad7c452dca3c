import { expect } from 'chai';
import type { RunSetup } from '../../../../src/api/record.js';
import {
  chooseRestorePoint,
  describeRestorePoint,
  sharesHa,
  type Evidence,
} from '../../../../src/reconciler/job/restore/restore-point.js';
import { exactly, expectParts } from '../plan/table.js';

const JOB = 'abcdef0123456789';
const SAVEPOINT = 's3://lake/sp/savepoint-1';
const SETUP: RunSetup = {
  version: '1.20',
  ha: { type: 'kubernetes', storageDir: 's3://lake/ha' },
  checkpointDir: 's3://lake/cp',
  savepointDir: 's3://lake/sp',
  retainsCheckpoints: true,
};
const ZOOKEEPER: RunSetup['ha'] = { type: 'zookeeper', quorum: 'zk:2181', root: '/flink', graphPaths: [] };
const EMPTY = { from: 'empty' } as const;

const chk = (id: number) => `s3://lake/cp/${JOB}/chk-${id}`;
const path = (path: string) => ({ from: 'path', path }) as const;
const ha = (path?: string) => ({ from: 'ha', path }) as const;
const unknown = (why = /./) => ({ from: 'unknown', why }) as const;
const setUp = (changes: Partial<RunSetup>) => ({ run: { setup: { ...SETUP, ...changes } } });

type Row = [title: string, changes: Partial<Evidence>, expected: object];

/** Unless a row says otherwise, a run with HA started from a savepoint, and nothing more is known of it. */
function table(rows: Row[]): void {
  const base = {
    recorded: path(SAVEPOINT),
    isFinal: false,
    untouched: false,
    savepointInDoubt: false,
    jobId: JOB,
    ...setUp({}),
  };
  for (const [title, changes, expected] of rows) {
    it(title, () => expectParts(chooseRestorePoint({ ...base, ...changes }), expected));
  }
}

describe('the restore point', () => {
  describe('of a run that was seen to end', () => {
    // prettier-ignore
    table([
      ['is the savepoint that it left', { isFinal: true }, path(SAVEPOINT)],
      ['is that savepoint, whatever HA metadata was left behind', { isFinal: true, ha: { checkpointId: 7 } }, path(SAVEPOINT)],
      ['is that savepoint, whatever the store holds', { isFinal: true, stored: chk(7) }, path(SAVEPOINT)],
      ['is not put in doubt by the stop that took it', { isFinal: true, savepointInDoubt: true }, path(SAVEPOINT)],
      ['is empty if the state was discarded, whatever HA metadata was left behind', { isFinal: true, recorded: EMPTY, ha: { checkpointId: 7 } }, EMPTY],
      ['follows the HA metadata if that is where it was left', { isFinal: true, recorded: ha(chk(7)), ha: { checkpointId: 8 } }, ha(chk(8))],
      ['is the noted checkpoint if that metadata has been lost', { isFinal: true, recorded: ha(chk(7)) }, path(chk(7))],
      ['is unknown if no checkpoint was noted', { isFinal: true, recorded: ha() }, unknown()],
    ]);
  });

  describe('of a run that was not', () => {
    // prettier-ignore
    table([
      ['is the newest checkpoint in its HA metadata', { ha: { checkpointId: 7 } }, ha(chk(7))],
      ["is that checkpoint's path if the metadata has been deleted", { ha: { checkpointId: 7, isGone: true } }, path(chk(7))],
      ['is unknown if that path cannot be told', { ha: { checkpointId: 7, isGone: true }, ...setUp({ checkpointDir: undefined }) }, unknown()],
      ['is where it started if its metadata has no checkpoint', { ha: {} }, path(SAVEPOINT)],
      ['is where it started if it never began', { untouched: true }, path(SAVEPOINT)],
      ['is empty if it started empty and never began', { recorded: EMPTY, untouched: true }, EMPTY],
      ['is never empty for a run that may have begun', { recorded: EMPTY }, unknown()],
      ['is never its starting point for a run that may have begun', {}, unknown()],
      ['is the checkpoint that it was to recover if it never began and the metadata is lost', { recorded: ha(chk(7)), untouched: true }, path(chk(7))],
      ['is not that checkpoint if it may have begun', { recorded: ha(chk(7)) }, unknown()],
      ['is unknown if the metadata that it recovered from has lost its checkpoints', { recorded: ha(chk(7)), ha: {} }, unknown()],
      ['is no checkpoint while a newer savepoint may exist', { savepointInDoubt: true, ha: { checkpointId: 7 } }, unknown()],
    ]);
  });

  describe('in the store', () => {
    const notRetained = setUp({ retainsCheckpoints: false });
    // prettier-ignore
    table([
      ['is to be searched for when Flink cannot tell', {}, { ...unknown(), search: true }],
      ['is used when Flink cannot tell', { stored: chk(9) }, path(chk(9))],
      ['settles a savepoint in doubt', { savepointInDoubt: true, stored: 's3://lake/sp/savepoint-2' }, path('s3://lake/sp/savepoint-2')],
      ['settles a search that was recorded earlier', { isFinal: true, recorded: { from: 'unknown', why: 'lost', search: true }, stored: chk(9) }, path(chk(9))],
      ['does not beat the HA metadata', { ha: { checkpointId: 7 }, stored: chk(9) }, ha(chk(7))],
      ['is not trusted if newer checkpoints may have been deleted', { ...notRetained, stored: SAVEPOINT }, { ...unknown(), search: undefined }],
      ['is not trusted if nothing is known of the run', { run: undefined, stored: SAVEPOINT }, { ...unknown(), search: undefined }],
    ]);
  });

  describe('for a checkpoint that HA names by its id', () => {
    const knowing = (id: number, path: string) => ({
      ha: { checkpointId: 8 },
      run: { setup: SETUP, lastCheckpoint: { id, path } },
    });
    const restored = { recorded: path('s3://lake/cp/earlier/chk-7') };
    // prettier-ignore
    table([
      ["lies under another job's id if it is the one that the run restored", { ...restored, ha: { checkpointId: 7 } }, ha('s3://lake/cp/earlier/chk-7')],
      ["lies under the job's own id if it is a later one", { ...restored, ha: { checkpointId: 8 } }, ha(chk(8))],
      ['lies where Flink said that it does', knowing(8, SAVEPOINT), ha(SAVEPOINT)],
      ["lies beside the job's last known one, wherever its code put that", knowing(12, `s3://other/${JOB}/chk-12`), ha(`s3://other/${JOB}/chk-8`)],
      ["does not lie beside another job's", knowing(7, 's3://other/earlier/chk-7'), ha(chk(8))],
      ['does not lie beside a savepoint', knowing(7, `s3://other/${JOB}/chk-7/savepoint-1`), ha(chk(8))],
      ['has no doubled slash', { ha: { checkpointId: 8 }, ...setUp({ checkpointDir: 's3://lake/cp//' }) }, ha(chk(8))],
      ['has no path without a checkpoint directory', { ha: { checkpointId: 8 }, ...setUp({ checkpointDir: undefined }) }, exactly(ha())],
      ['has no path if nothing is known of the run', { ha: { checkpointId: 8 }, run: undefined }, exactly(ha())],
    ]);
  });

  describe('when it is unknown, tells the user', () => {
    // prettier-ignore
    table([
      ['where to look for a savepoint in doubt', { savepointInDoubt: true }, unknown(/during a stop with a savepoint.* s3:\/\/lake\/sp\/savepoint-abcdef-\*$/)],
      ['its name, if not its directory', { savepointInDoubt: true, run: undefined }, unknown(/the savepoint directory\/savepoint-abcdef-\*$/)],
      ['that Kubernetes HA metadata is missing', {}, unknown(/because HA metadata is not available/)],
      ['that the next run could not use the metadata', { haDiffers: true }, unknown(/not available to a run with .*other HA settings; put the earlier ones back/)],
      ['that ZooKeeper HA metadata is missing', setUp({ ha: ZOOKEEPER }), unknown(/because HA metadata is not available/)],
      ['that only the JobManager knew, without HA', setUp({ ha: { type: 'none' } }), unknown(/because the JobManager that knew it is gone/)],
      ['where to look for checkpoints', { recorded: EMPTY }, unknown(/newest chk-\* in s3:\/\/lake\/cp\/abcdef0123456789$/)],
      ['the checkpoint directory alone if the job id is lost', { recorded: EMPTY, jobId: undefined }, unknown(/in s3:\/\/lake\/cp\/$/)],
      ['what the run started from', {}, unknown(/if there is none, it is still s3:\/\/lake\/sp\/savepoint-1$/)],
      ['no place that is not known', { recorded: EMPTY, run: undefined }, unknown(/is gone$/)],
    ]);
  });
});

describe('HA metadata', () => {
  // prettier-ignore
  const rows: [title: string, before: Partial<RunSetup>, after: Partial<RunSetup>, isShared: boolean][] = [
    ['carries state between runs with the same Kubernetes HA', {}, { checkpointDir: 's3://other/cp' }, true],
    ['carries state between runs with the same ZooKeeper HA', { ha: ZOOKEEPER }, { ha: ZOOKEEPER }, true],
    ['carries state although storing a setup dropped its unset fields', { ha: ZOOKEEPER }, { ha: { ...ZOOKEEPER, storageDir: undefined } }, true],
    ['carries none to another Flink version', {}, { version: '2.0' }, false],
    ['carries none to another directory', {}, { ha: { type: 'kubernetes', storageDir: 's3://other/ha' } }, false],
    ['carries none without HA', { ha: { type: 'none' } }, { ha: { type: 'none' } }, false],
    ['carries none with a kind of HA that the operator cannot read', { ha: { type: 'other' } }, { ha: { type: 'other' } }, false],
  ];
  for (const [title, before, after, isShared] of rows) {
    it(title, () => expect(sharesHa({ ...SETUP, ...before }, { ...SETUP, ...after })).to.equal(isShared));
  }
});

describe('a restore point in a message', () => {
  for (const [point, words] of [
    [EMPTY, 'empty state'],
    [path(SAVEPOINT), SAVEPOINT],
    [ha(), 'the newest checkpoint in its HA metadata'],
    [ha(chk(7)), `the newest checkpoint in its HA metadata (${chk(7)})`],
    [{ from: 'unknown', why: 'it was lost' }, 'an unknown place: it was lost'],
  ] as const) {
    it(`reads "${words}"`, () => expect(describeRestorePoint(point)).to.equal(words));
  }
});
