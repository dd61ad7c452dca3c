import type { Registry } from '../server/registry.js';
import type { Operator } from './graph.js';
import type { Journal } from './journal.js';
import type { StateStore } from './state-store.js';

export interface FlinkTimings {
  /** From a JobManager's container running until its REST API answers. */
  jobManagerStartMs: number;
  /** From a TaskManager's container running until it offers its slots. */
  taskManagerStartMs: number;
  /** How long `main()` runs before it submits the job. */
  mainMs: number;
  /** From a job getting its slots until it processes. */
  restoreMs: number;
  /** A savepoint, a triggered checkpoint or a disposal. */
  snapshotMs: number;
  cancelMs: number;
  /** From a task's failure until the job asks for slots again. */
  restartDelayMs: number;
  /** From a job's end until Flink removes its HA data. */
  haCleanupMs: number;
}

/** What a misbehaviour can be aimed by. */
export interface Subject {
  /** `namespace/name`. */
  resource: string;
  clusterId: string;
  image: string;
  jar?: string | undefined;
  args?: string[];
}

export const MAIN_FAILURE =
  'org.apache.flink.client.program.ProgramInvocationException: The main method caused an error: simulated failure\n' +
  'Caused by: java.lang.IllegalStateException: simulated failure in main()';

export interface Misbehaviour {
  /** `crash` exits at start-up, again and again; `no-jar` does so for lack of the job's jar; `hang` runs but never answers. */
  jobManager?: 'crash' | 'no-jar' | 'hang';
  main?: 'throw' | 'hang';
  /** A session cluster's dispatcher cannot store the job, and so never lists it. */
  submission?: 'fail';
  /** The stateful operators that `main()` builds, in place of one with the uid `count`. */
  operators?: Operator[];
  /** A warm or trial cluster cannot hold the job, as on a Flink whose internals have changed, or does not find the gate's class. */
  gate?: 'unsupported' | 'missing';
  /** The job fails over shortly after each time it starts to process. */
  restartLoop?: boolean;
  /** `fail-after-writing` completes the savepoint of a stop, and then fails the job. */
  savepoints?: 'fail' | 'hang' | 'fail-after-writing';
  checkpoints?: 'fail' | 'hang';
  /** The job stays `CANCELLING`, and keeps processing. */
  cancel?: 'hang';
  disposal?: 'fail';
}

/** What all the Flink processes of one Kubernetes cluster share. */
export interface World {
  registry: Registry;
  timings: FlinkTimings;
  storage: StateStore;
  journal: Journal;
  misbehaviourOf(subject: Subject): Misbehaviour;
}
