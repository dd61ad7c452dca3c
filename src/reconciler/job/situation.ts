// The planner's whole input. It is plain data, so it can be logged, or written as a literal in a test.
import type { Options } from '../../api/options.js';
import type { RestorePoint, Run } from '../../api/record.js';
import type { SavedRecord } from '../../api/restore-record.js';
import type { Crash } from '../../flink/crash-log.js';
import type { Gate } from '../../flink/gate/gate.js';
import type { SpecSummary } from '../../flink/model/summary.js';
import type { CheckpointStats, JobOverview, Outcome } from '../../flink/rest/rest.js';
import type { ClusterView } from '../../service/cluster-view.js';
import type { Cause, Refusal } from '../reasons.js';
import type { Verdict } from '../verdict.js';
import type { Lifecycle } from './lifecycle.js';
import type { Trace } from './observe/traces.js';
import type { Placement } from './placement.js';
import type { StateView } from './state/stored-state.js';

export type JobView =
  | ({ reach: 'listed' } & JobOverview)
  /** The JobManager answers, and does not know the job. With `forGood`, it runs nothing that could still submit it. */
  | { reach: 'unlisted'; forGood?: boolean }
  | { reach: 'unreachable'; why: string };

/** State that the job's runs on other Kubernetes clusters have left. */
export type PriorState =
  | { found: 'nothing' }
  | { found: 'state'; restore: RestorePoint; jobId?: string }
  | { found: 'not-yet'; verdict: Verdict; againInMs: number };

export interface CheckResult {
  at: number;
  /** Why the spec cannot start; absent when it passed. */
  failure?: Cause<Refusal>;
}

/** A FlinkSessionJob, as its cluster has to see it. */
export interface SessionJobSummary {
  name: string;
  jobId?: string;
  deleting: boolean;
  submitting: boolean;
  /** Its status is missing, and its own pass has yet to find out whether it has a job. */
  isUnread?: boolean;
  /** When its job was submitted. A list of jobs from before then does not show it. */
  since: number;
  /** Its job has not been recorded as ended. */
  running: boolean;
  /** It keeps its state in directories that the cluster's spec is about to drop. */
  losesDirectories: boolean;
  /** The reason of its `Stalled` condition. */
  stalledBy?: string;
}

/** The cluster that an upgrade has started beside the running one. The optional parts are known once its JobManager answers. */
export interface SpareView {
  cluster: ClusterView;
  gate?: Gate;
  slots?: number;
  jobs?: JobOverview[];
  rehearsed: boolean;
}

/** How the graph that a spare cluster holds fits the running job's newest snapshot. */
export type Fit =
  | { snapshot: 'none' }
  | { snapshot: 'read'; path: string; misfits: string[] }
  | { snapshot: 'unread'; why: string; since: number };

/** What one pass has seen. The optional facts cost a request each, so the plan asks for those it needs. */
export interface Observation {
  /** The cluster was read from the API server, not from the cache. */
  live: boolean;
  /** When the look began. */
  at: number;
  cluster: ClusterView;
  job: JobView;
  /** Every job that the JobManager lists, if it answers. */
  jobs?: JobOverview[];
  /** The run is known not to have completed a checkpoint. */
  untouched: boolean;
  /** It was known a moment ago not to have begun. */
  wasIdle?: boolean;
  /** Set while the job keeps failing and restarting: the latest cause. */
  restartLoop?: string;
  /** The run's failures that Flink remembers: how many, up to a loop's worth, and the newest. */
  failures?: { count: number; at: number; cause: string };
  /** Known while a spec is not yet stable, once its job runs. */
  takesCheckpoints?: boolean;
  /** Why the JobManager last exited, while none lists the job. */
  crash?: Crash;
  /** Set when the job fails the health checks that its user turned on. */
  unhealthy?: string;
  /** The result of the checks before an upgrade, for this generation. */
  checks?: CheckResult;
  /** Scaling in place was tried for this generation and refused. */
  cannotScale?: boolean;
  /** What a job that has just failed failed with. */
  failure?: Run['failure'];
  version?: Record<string, string>;
  /** This operator's request to release the held job got no answer. */
  isReleaseInDoubt?: boolean;
  checkpoints?: CheckpointStats;
  /** Of the latest checkpoint. It is asked for now and then, for the status alone. */
  stateSize?: number;
  savepoint?: Outcome;
  /** By job id, the newest checkpoint in the HA metadata, or 0; and the jobs that a JobManager would recover. */
  ha?: { checkpoints: Record<string, number>; recoverable: string[] };
  priorState?: PriorState;
  saved?: SavedRecord;
  traces?: Trace[];
  /** Whether the next cluster's pods may use Kubernetes HA. */
  mayUseHa?: boolean;
  /** The newest state in the job's directories; no `path` if there is none, or they cannot be searched. */
  inStorage?: { path?: string };
  sessionJobs?: SessionJobSummary[];
  spare?: SpareView;
  fit?: Fit;
  /** The gate of the warm cluster that the job was handed over to. */
  gate?: Gate;
  /** The id of a cluster of this resource that its record does not know. */
  stray?: string;
  /** Whether the resource goes because its CRD does, or because of something that cannot be told. */
  crdMayBeGoing?: boolean;
}

export interface Situation {
  now: number;
  lifecycle: Lifecycle;
  placement: Placement;
  /** What should run; absent while the spec is invalid. */
  desired?: SpecSummary;
  revision: number;
  /** Those of the resource's spec, or of the last valid one. */
  options: Options;
  uid?: string;
  /** When the resource's deletion was asked for. */
  deletedAt?: number;
  /** What can be made of an invalid spec, while no other is recorded. */
  invalid?: SpecSummary;
  stored: StateView<SpecSummary>;
  seen: Observation;
}
