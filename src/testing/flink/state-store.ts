import type { OperatorState } from './graph.js';

/** A job's whole state is a counter, which grows by one for each millisecond of processing. */
export interface Snapshot {
  /** The checkpoint id. */
  id: number;
  jobId: string;
  count: number;
  /** When it was completed. */
  at: number;
  isSavepoint: boolean;
  /** Absent for a checkpoint of a job with no checkpoint directory. */
  path?: string;
  /** Whose state it holds. One that a test has put there without this fits any job. */
  operators?: OperatorState[];
}

/** `file:///a/`, `file:/a` and `file:/a/_metadata` all name one directory. Flink prints the second. */
export const canonicalPath = (path: string): string =>
  path.replace(/^file:\/+/, 'file:/').replace(/\/(_metadata)?$/, '');

/** The durable storage that jobs write to. It outlives every pod, and several clusters may share one. */
export class StateStore {
  /** Flink's job result store: an entry is the path of a job that must not run again. */
  readonly jobResults = new Set<string>();
  /** From Flink 2.3: the paths of ended applications whose clean-up has not finished. */
  readonly applicationResults = new Set<string>();
  readonly #snapshots = new Map<string, Snapshot>();

  get(path: string): Snapshot | undefined {
    return this.#snapshots.get(canonicalPath(path));
  }

  put(snapshot: Snapshot): void {
    if (snapshot.path) this.#snapshots.set(canonicalPath(snapshot.path), snapshot);
  }

  delete(path: string): boolean {
    return this.#snapshots.delete(canonicalPath(path));
  }

  /** The snapshots below a directory, oldest first. */
  list(directory = ''): Snapshot[] {
    const prefix = directory && `${canonicalPath(directory)}/`;
    return [...this.#snapshots].filter(([path]) => path.startsWith(prefix)).map(([, snapshot]) => snapshot);
  }
}
