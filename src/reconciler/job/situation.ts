import type { UpgradeMode } from '../../api/job.js';
import type { Options } from '../../api/options.js';
import type { OperatorRecord, Purpose, RestorePoint, Run, Stop } from '../../api/record.js';
import type { RestoreRecord } from '../../api/restore-record.js';
import type { HaData, HaSettings } from '../../flink/ha/ha.js';
import type { ResolvedSpec } from '../../flink/model/resolved-spec.js';
import type { CheckpointStats, JobOverview, Outcome } from '../../flink/rest/rest.js';
import type { ClusterView } from '../../service/cluster-view.js';
import type { Verdict } from '../verdict.js';
import type { Trace } from './observe/traces.js';
import type { StoredRestoreRecord } from './restore/restore-record.js';
import type { SessionCluster } from './session/session-cluster.js';
import type { StateView } from './state/stored-state.js';

export type JobView =
  | ({ reach: 'listed' } & JobOverview)
  /** The JobManager answers, and does not know the job. */
  | { reach: 'unlisted' }
  | { reach: 'unreachable'; why: string };

/** State that the job's runs on other Kubernetes clusters have left. */
export type PriorState =
  | { found: 'nothing' }
  | { found: 'state'; restore: RestorePoint; jobId?: string }
  | { found: 'not-yet'; verdict: Verdict; againInMs: number };

/** A run that the record did not know of. */
export interface FoundRun {
  jobId?: string;
  job?: JobOverview;
  restore: RestorePoint;
  run: Run;
  /** Its cluster is still there. */
  isRunning?: boolean;
  /** Nothing shows which jar and arguments it has. */
  isUncompared?: boolean;
  isSessionCluster?: boolean;
  mode?: ResolvedSpec['mode'];
}

export interface CheckResult {
  at: number;
  /** Why the spec cannot start; absent when it passed. */
  failure?: Cause;
}

/** A FlinkSessionJob, as its cluster has to see it. */
export interface SessionJobSummary {
  name: string;
  jobId?: string;
  deleting: boolean;
  submitting: boolean;
  /** When its job was submitted. A list of jobs from before then does not show it. */
  since: number;
  /** Its job has not been recorded as ended. */
  running: boolean;
  /** It keeps its state in directories that the cluster's spec is about to drop. */
  losesDirectories: boolean;
  /** The reason of its `Stalled` condition. */
  stalledBy?: string;
}

/** The cluster that a warm upgrade is starting. `slots` and `jobs` are known once its JobManager answers. */
export interface SpareView {
  cluster: ClusterView;
  slots?: number;
  jobs?: JobOverview[];
  rehearsed: boolean;
}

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
  /** For a FlinkSessionJob, its cluster's resource. */
  sessionCluster?: SessionCluster;
  /** The run is known not to have completed a checkpoint. */
  untouched: boolean;
  /** Set while the job keeps failing and restarting: the latest cause. */
  restartLoop?: string;
  /** Set when the job fails the health checks that its user turned on. */
  unhealthy?: string;
  /** The result of the checks before an upgrade, for this generation. */
  checks?: CheckResult;
  /** Scaling in place was tried for this generation and refused. */
  cannotScale?: boolean;
  /** The stack trace of a job that has just failed. */
  failure?: string;
  version?: Record<string, string>;
  checkpoints?: CheckpointStats;
  savepoint?: Outcome;
  ha?: HaData;
  priorState?: PriorState;
  saved?: StoredRestoreRecord['content'];
  traces?: Trace[];
  /** Whether the next cluster's pods may use Kubernetes HA. */
  mayUseHa?: boolean;
  /** The newest state in the job's directories; no `path` if there is none, or they cannot be searched. */
  stored?: { path?: string };
  sessionJobs?: SessionJobSummary[];
  spare?: SpareView;
  /** The id of a cluster of this resource that its record does not know. */
  stray?: string;
  /** Whether the resource goes because its CRD does, or because of something that cannot be told. */
  crdMayBeGoing?: boolean;
}

/** Everything that a plan depends on. */
export interface Situation {
  now: number;
  uid?: string;
  generation: number;
  /** When the resource's deletion was asked for. */
  deletedAt?: number;
  /** The resource's spec; absent when it is invalid. */
  desired?: ResolvedSpec;
  /** What an empty spec means. */
  blank: ResolvedSpec;
  /** Those of the resource's spec, or of the last valid one. */
  options: Options;
  history: StateView;
  seen: Observation;
}

/** What is to run next, and what that does to the record. */
export interface Target {
  model: ResolvedSpec;
  /** What `lastReconciledSpec` becomes. In a rollback that is the failed spec, not `model`. */
  recorded: ResolvedSpec;
  /** `recorded` is the spec of the resource's current generation. */
  isCurrent: boolean;
  rollback: boolean;
  /** How `recorded` differs from the spec last acted on. */
  change: 'none' | 'ignore' | 'scale' | 'upgrade' | 'redeploy';
}

export type Fetch =
  | {
      action: 'fetch';
      at: 'checkpoints' | 'savepoint' | 'crd' | 'session-jobs' | 'storage' | 'spare' | 'restore-record';
    }
  | { action: 'fetch'; at: 'ha'; settings: HaSettings }
  | { action: 'fetch'; at: 'prior-state' | 'traces' | 'ha-rights'; model: ResolvedSpec };

export type Wait = { action: 'wait'; verdict: Verdict; againInMs: number };

type Without<T, Key extends PropertyKey> = T extends unknown ? Omit<T, Key> : never;
export type NewStop = Without<Stop, 'at' | 'generation' | 'triggerId'>;

export type Step =
  | Fetch
  /** Nothing to do for now. */
  | Wait
  /** Change the record only. */
  | { action: 'update-record'; changes: Partial<OperatorRecord> }
  /** Take the restore record in place of the status. `model` stands for the spec that was lost. */
  | { action: 'load-record'; model: ResolvedSpec; saved: RestoreRecord }
  /** Trust the record from here on, with the run that was `found` and the cluster where it has its `place`. */
  | { action: 'adopt'; model: ResolvedSpec; found?: FoundRun; place?: Trace }
  /** Record a spec that needs no restart. */
  | { action: 'accept'; target: Target; phase: 'DEPLOYED' | 'ROLLED_BACK' }
  /** Find out whether a spec can start. */
  | { action: 'check'; model: ResolvedSpec }
  /** Remove the pod of a check that was cut short. */
  | { action: 'delete-probe' }
  | { action: 'scale'; target: Target }
  /** Store the intent to end the run, then act on it. `why` becomes an Event. */
  | { action: 'stop'; stop: NewStop; why?: Cause }
  /** Act again on the stored intent. */
  | { action: 'repeat-stop' }
  /** Record that no job runs, and what the next one restores. */
  | { action: 'stopped'; target?: Target; restore: RestorePoint; purpose?: Purpose; why?: Cause }
  /** Remove what is left of a cluster whose job has ended. */
  | { action: 'delete-cluster' }
  | { action: 'submit'; target: Target; restore: RestorePoint; inherited?: { jobId?: string } }
  /** Record a submission that was made but not recorded. */
  | { action: 'confirm'; target: Target; outdated?: true }
  /** Let the recorded Deployment start. */
  | { action: 'release' }
  /** The steps of a warm upgrade: start a spare cluster, warm it up, and move the stopped job to it. */
  | { action: 'prepare'; model: ResolvedSpec }
  | { action: 'release-spare' }
  | { action: 'rehearse'; model: ResolvedSpec }
  | { action: 'hand-over'; target: Target; restore: RestorePoint }
  | { action: 'submit-warm-job' }
  | { action: 'go-cold'; why: string }
  | { action: 'discard-spare' }
  /** Remove a cluster that is no longer needed. `meanwhile` is what would be done otherwise. */
  | { action: 'retire'; meanwhile?: Wait }
  /** Take the resource's own name as cluster id again. */
  | { action: 'switch-cluster' }
  /** Let the deleted resource go. */
  | { action: 'finalize'; keep: boolean };

export type Action = Exclude<Step, Fetch | Wait>;
export type StepOf<Name extends Step['action']> = Extract<Step, { action: Name }>;

/** What the pass does after an action: plan again on what it has seen, look afresh, or end. */
export type Next = 'plan' | 'observe' | { requeueAfterMs?: number };

export interface StopRequest {
  purpose: Purpose;
  mode: UpgradeMode;
  /** Absent when nothing follows. */
  target?: Target;
  why?: Cause;
}

export interface Cause {
  reason: string;
  message: string;
}

export const wait = (verdict: Verdict, againInMs: number): Wait => ({ action: 'wait', verdict, againInMs });

export const isStep = (value: object): value is Step => 'action' in value;
