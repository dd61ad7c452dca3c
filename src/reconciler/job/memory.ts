import type { DeploymentStatus } from '../../api/flink-deployment.js';
import type { Crash } from '../../flink/crash-log.js';
import type { Jar } from '../../flink/jars/jar.js';
import type { Verdict } from '../verdict.js';
import type { FailoverMemory } from './restore/failover.js';
import type { StoredRestoreRecord } from './restore/restore-record.js';
import type { CheckResult } from './situation.js';

/** What is remembered of a resource between passes. Losing it costs a request or some caution, never safety. */
export interface Memory {
  /** The generation that the next eight are about. */
  generation: number;
  /** Its warnings and its differences have been reported. */
  announced?: boolean;
  checks?: CheckResult;
  /** They were passed although admission refuses the objects of a cold upgrade. */
  isWarmOnly?: boolean;
  /** Whether pods that the operator may not create in a dry run were admitted from a controller. */
  secondOpinion?: { at: number; isAdmitted: boolean };
  /** When a check first could not be made. */
  uncheckedSince?: number;
  /** When the trial first could not read the job's newest snapshot. */
  unreadSince?: number;
  cannotScale?: boolean;
  /** Why the last pass failed. It stays in status until a pass gets further. */
  failure?: Verdict;
  /** While a retired cluster is being removed beside a job that runs elsewhere: what is to be said of that job. */
  beside?: Verdict;
  /** Images that a node was seen to pull, each with the credentials it took. */
  pulled?: Set<string>;
  /** Set when an older CRD dropped part of a status: what was sent, and the text of what was stored. */
  pruned?: { sent: DeploymentStatus; stored: string };
  /** A session job's next jar, fetched before its running job is stopped. */
  jar?: { uri?: string; file: Jar };
  spare?: Pick<RunMemory, 'crash'>;
  /** The spare cluster's JobManager process that has had its rehearsal. */
  rehearsedOn?: string;
  failover?: FailoverMemory;
  warnedOfJobId?: boolean;
  /** Admission has refused, or removed, the label that names a session job's cluster. */
  cannotLabel?: boolean;
  warnedOfHa?: boolean;
  /** When the cluster's pods were found to have the rights that Kubernetes HA needs. */
  mayUseHaAt?: number;
  restoreRecord?: StoredRestoreRecord;
  /** What the cache lacked when the API server was last asked for the resource's objects, and when to ask again. */
  dependents?: { about: string; dueAt: number; retryMs?: number };
  run?: RunMemory;
}

/** What an edit outdates is forgotten. */
export function memoryFor(generation: number, earlier: Memory | undefined): Memory {
  if (earlier?.generation === generation) return earlier;
  dropJar(earlier);
  const { pulled, pruned, run, failover, restoreRecord } = earlier ?? {};
  return {
    generation,
    pulled,
    pruned,
    run,
    failover,
    restoreRecord: restoreRecord?.refused ? undefined : restoreRecord,
  };
}

export function dropJar(memory: Memory | undefined): void {
  void memory?.jar?.file.discard().catch(() => undefined);
  delete memory?.jar;
}

export interface RunMemory {
  /** The uid of the run's Deployment or, on a session cluster, its job id. */
  id?: string;
  /** The last moment up to which the run is known, with no gap, not to have begun processing. */
  idleUntil?: number;
  /** The job's last change of state when its exceptions were read. */
  exceptionsReadAt?: number;
  /** The newest exception that has an Event. */
  reportedUpTo?: number;
  /** The job's recent failures, newest first, and the cause of the newest. */
  failures?: { times: number[]; cause: string };
  takesCheckpoints?: boolean;
  /** The request that releases its held job got no answer. */
  isReleaseInDoubt?: boolean;
  /** When Flink was last asked for the size of the state or, before that, when the job was first seen to run. */
  stateSize?: { since: number; wasAsked: boolean };
  /** What was read of the JobManager's last exit, and until when that will do. */
  crash?: { id: string; found?: Crash; until: number };
  restarts?: Baseline;
  checkpoints?: Baseline;
}

/** A counter's value, and since when it is being measured from there. */
export interface Baseline {
  value: number;
  since: number;
}
