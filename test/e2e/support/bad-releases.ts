import { JOURNAL } from './manifest.js';

export interface BadRelease {
  title: string;
  /** Merged into the spec of the Kafka job. */
  spec: object;
  /** What a user must be told: the root exception, or for a trial, the operator whose state is at fault. */
  cause: RegExp;
  /** Whether it can be known before a task runs. */
  failsTrial: boolean;
}

const MAX_PARALLELISM = 'pipeline.max-parallelism';

/** State of two key groups, so that a parallelism which is too high for it still fits in one TaskManager. */
export const SMALL_STATE = { [MAX_PARALLELISM]: '2', 'taskmanager.numberOfTaskSlots': '3' };

const withArgs = (...args: string[]) => ({ job: { args: [JOURNAL, ...args] } });

export const BAD_RELEASES: BadRelease[] = [
  {
    title: 'wrong jar path',
    spec: { job: { jarURI: 'local:///data/missing.jar' } },
    cause: /missing\.jar/,
    failsTrial: true,
  },
  {
    title: 'wrong entryClass',
    spec: { job: { entryClass: 'Ordres' } },
    cause: /ClassNotFoundException.*Ordres/,
    failsTrial: true,
  },
  {
    title: 'main throws',
    spec: withArgs('--limit', 'ten'),
    cause: /NumberFormatException.*For input string: "ten"/,
    failsTrial: true,
  },
  {
    title: 'uid renamed',
    spec: withArgs('--uid', 'tally'),
    // Flink 1.20 keeps only the hash of the uid "count-orders" in a snapshot.
    cause: /count-orders|c9969e60e8b2ac14e91d179929fd5306/,
    failsTrial: true,
  },
  {
    title: "parallelism above the state's maximum",
    // With the option left in, the graph would be refused before any state is read.
    spec: { job: { parallelism: 3 }, flinkConfiguration: { [MAX_PARALLELISM]: null } },
    cause: /max(imum)?.parallelism/i,
    failsTrial: true,
  },
  {
    title: 'state type changed',
    spec: withArgs('--state', 'string'),
    cause: /StateMigrationException/,
    failsTrial: false,
  },
  {
    title: 'every record fails',
    spec: withArgs('--poison'),
    cause: /IllegalStateException.*currency table is empty/,
    failsTrial: false,
  },
];
