import type { Problem } from '../../api/problem.js';
import { parseSnapshotSpec, type SnapshotSpec } from '../../api/snapshot.js';

export interface SnapshotValidation {
  /** Absent when there are problems. */
  spec?: SnapshotSpec;
  problems: Problem[];
}

const OBJECT_NAME = /^[a-z\d]([-a-z\d.]{0,251}[a-z\d])?$/;

/** Checks the spec of a FlinkStateSnapshot. Pure: whether its job exists is found out later. */
export function validateSnapshot(raw: unknown): SnapshotValidation {
  const parsed = parseSnapshotSpec(raw);
  if (!('spec' in parsed)) return { problems: parsed.problems };
  const problems = [...problemsOf(parsed.spec)];
  return problems.length > 0 ? { problems } : { spec: parsed.spec, problems };
}

function* problemsOf({ savepoint, checkpoint, jobReference }: SnapshotSpec): Iterable<Problem> {
  if (!savepoint === !checkpoint) {
    yield {
      field: 'spec',
      message: 'must have exactly one of savepoint and checkpoint',
      fix: 'Write savepoint: {} for the defaults',
    };
  }
  if (savepoint?.formatType === 'UNKNOWN' && !savepoint.alreadyExists)
    yield { field: 'spec.savepoint.formatType', message: 'must be CANONICAL or NATIVE' };
  if (savepoint?.alreadyExists && !savepoint.path?.trim())
    yield { field: 'spec.savepoint.path', message: 'is required with alreadyExists' };
  if (!jobReference) {
    if (!savepoint?.alreadyExists) yield { field: 'spec.jobReference', message: 'is required' };
    return;
  }
  if (!jobReference.kind) yield { field: 'spec.jobReference.kind', message: 'is required' };
  if (!OBJECT_NAME.test(jobReference.name ?? ''))
    yield { field: 'spec.jobReference.name', message: 'must be the name of a resource in the same namespace' };
}
