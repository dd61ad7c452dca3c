import { posix } from 'node:path';

/** Where a snapshot lies, however it is spelt: `s3a://b/x/_metadata` and `s3://b/x/` are one place. */
const placeOf = (path: string): string =>
  posix.join('/', path.trim().replace(/^[a-z][a-z\d+.-]*:/i, ''), '/').replace(/\/(_metadata\/)?$/, '');

export const folderOf = (path: string): string => posix.basename(placeOf(path));

/** The first digits of the id of the job that took a savepoint, if Flink named its folder. */
export const takerOf = (path: string): string | undefined =>
  /^savepoint-([\da-f]{6})-[\da-f]+$/.exec(folderOf(path))?.[1];

export const isCheckpointPath = (path: string): boolean => /^chk-\d+$/.test(folderOf(path));

/** Flink's name for a savepoint is random, so it identifies one even under another name for its store. */
export const isSameSnapshot = (a: string, b: string): boolean =>
  takerOf(a) ? folderOf(a) === folderOf(b) : placeOf(a) === placeOf(b);

export const liesIn = (directory: string, path: string): boolean => posix.dirname(placeOf(path)) === placeOf(directory);
