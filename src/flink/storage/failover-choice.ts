import type { StoredSnapshot, Survey } from './snapshots.js';
import { factsOf } from './lineage.js';

/** What a new copy knows besides what is in the store. */
export interface Claim {
  lineage: string;
  /** The run that Karmada named in a label. */
  hint?: string;
  /** Set if the spec has both a redeploy nonce and a path. */
  redeploy?: { nonce: number; path: string };
  /** Whether a job that was stopped takes its checkpoints with it. */
  dropsCheckpoints: boolean;
}

export type Choice =
  | { start: 'from'; snapshot: StoredSnapshot }
  /** From `initialSavepointPath`, or empty without one. */
  | { start: 'as-specified' }
  | { start: 'empty' }
  | { start: 'never'; why: string };

const never = (why: string): Choice => ({ start: 'never', why });

export const mayBeAnothers = ({ kind, jobId }: StoredSnapshot, { lookalikes }: Survey): boolean =>
  kind === 'savepoint' && lookalikes.some((id) => id.startsWith(jobId));

/** Where a new copy starts, given all that the earlier runs left. It refuses where two histories fit the evidence. */
export function chooseEarlierState(found: Survey, claim: Claim): Choice {
  const { lineage, hint, redeploy } = claim;
  const [newest] = found.snapshots;
  const runs = [...found.runs, hint ?? ''].flatMap((id) => factsOf(id, lineage) ?? []);
  if (claim.dropsCheckpoints && newest?.kind !== 'checkpoint') {
    return never('the job does not retain its checkpoints, so its newest state may be gone');
  }
  if (!newest) {
    const stranger = hint && !factsOf(hint, lineage) ? hint : runs.find((run) => run.ancestor)?.ancestor;
    return stranger ? never(`no state of its earlier run ${stranger} was found`) : { start: 'as-specified' };
  }
  if (mayBeAnothers(newest, found)) return never(`${newest.path} may be another job's, whose id starts alike`);

  const resume: Choice = { start: 'from', snapshot: newest };
  if (newest.kind === 'checkpoint') {
    const writer = factsOf(newest.jobId, lineage);
    if (!writer) return resume;
    if (redeploy && redeploy.nonce !== writer.nonce) return { start: 'as-specified' };
    return runs.some((run) => run.stateless && run.generation > writer.generation) ? { start: 'empty' } : resume;
  }

  // A savepoint's name does not say which run took it, so it counts only if no break in the history may lie after it.
  if (!lineage.startsWith(newest.jobId)) return resume;
  const hasCheckpointed = (id: string) => found.snapshots.some(({ jobId }) => jobId === id);
  const settled = found.runs.filter(hasCheckpointed).flatMap((id) => factsOf(id, lineage) ?? []);
  if (redeploy && !isSamePath(redeploy.path, newest.path) && !settled.some((run) => run.nonce === redeploy.nonce)) {
    return never(`${newest.path} may have been taken before or after savepointRedeployNonce last changed`);
  }
  const lastReset = Math.max(-1, ...runs.filter((run) => run.stateless).map((run) => run.generation));
  if (runs.some((run) => run.generation < lastReset) && !settled.some((run) => run.generation >= lastReset)) {
    return never(`${newest.path} may have been taken before or after the job last started stateless`);
  }
  return resume;
}

/** People spell one savepoint in several ways, but its folder's name is unique. */
const isSamePath = (named: string, savepoint: string) => named.split('/').includes(savepoint.split('/').at(-1)!);
