// The planner's output.
import type { UpgradeMode } from '../../api/job.js';
import type { OperatorRecord, Purpose, RestorePoint, Run, SpareRole, Stop } from '../../api/record.js';
import type { RestoreRecord } from '../../api/restore-record.js';
import type { HaSettings } from '../../flink/ha/ha.js';
import type { SpecSummary } from '../../flink/model/summary.js';
import type { JobOverview } from '../../flink/rest/rest.js';
import type { Cause } from '../reasons.js';
import type { Verdict } from '../verdict.js';
import type { Trace } from './observe/traces.js';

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
  mode?: SpecSummary['mode'];
}

/** What is to run next, and what that does to the record. */
export interface Target {
  model: SpecSummary;
  /** What `lastReconciledSpec` becomes. In a rollback that is the failed spec, not `model`. */
  recorded: SpecSummary;
  /** `recorded` is the spec of the current revision. */
  isCurrent: boolean;
  rollback: boolean;
  /** How `recorded` differs from the spec last acted on. */
  change: 'none' | 'ignore' | 'scale' | 'upgrade' | 'redeploy';
}

export type Fetch =
  | {
      action: 'fetch';
      at: 'savepoint' | 'crd' | 'session-jobs' | 'storage' | 'spare' | 'gate' | 'restore-record';
    }
  | { action: 'fetch'; at: 'checkpoints'; jobId?: string }
  | { action: 'fetch'; at: 'ha'; settings: HaSettings }
  | { action: 'fetch'; at: 'prior-state' | 'traces' | 'ha-rights' | 'fit'; model: SpecSummary };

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
  | { action: 'load-record'; model: SpecSummary; saved: RestoreRecord }
  /** Trust the record from here on, with the run that was `found` and the cluster where it has its `place`. */
  | { action: 'adopt'; model: SpecSummary; found?: FoundRun; place?: Trace }
  /** Record a spec that needs no restart. */
  | { action: 'accept'; target: Target; phase: 'DEPLOYED' | 'ROLLED_BACK' }
  /** Find out whether a spec can start. */
  | { action: 'check'; model: SpecSummary }
  /** Remove the pod of a check that was cut short. */
  | { action: 'delete-probe' }
  | { action: 'scale'; target: Target }
  /** Store the intent to end the run, then act on it. `why` becomes an Event. */
  | { action: 'stop'; stop: NewStop; why?: Cause }
  /** Act again on the stored intent. */
  | { action: 'repeat-stop' }
  /** Record that no job runs, and what the next one restores. */
  | { action: 'stopped'; target?: Target; restore: RestorePoint; purpose?: Purpose; why?: Cause }
  /** Start the last stable spec in place of one that was refused. */
  | { action: 'roll-back'; cause: string }
  /** Remove what is left of a cluster whose job has ended. */
  | { action: 'delete-cluster' }
  | { action: 'submit'; target: Target; restore: RestorePoint; inherited?: { jobId?: string } }
  /** Record a submission that was made but not recorded. */
  | { action: 'confirm'; target: Target; outdated?: true }
  /** Let the recorded Deployment start. */
  | { action: 'release' }
  /** The steps of a warm upgrade: start a spare cluster, judge its trial, warm it up, and move the stopped job to it. */
  | { action: 'prepare'; model: SpecSummary; role: SpareRole }
  | { action: 'release-spare' }
  | { action: 'pass-trial'; proof: string }
  | { action: 'fail-trial'; failure: string }
  | { action: 'skip-trial'; why: string }
  | { action: 'rehearse'; model: SpecSummary }
  | { action: 'hand-over'; target: Target; restore: RestorePoint }
  /** Let the warm cluster submit the job that it holds. */
  | { action: 'release-job' }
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

export const wait = (verdict: Verdict, againInMs: number): Wait => ({ action: 'wait', verdict, againInMs });

export const isStep = (value: object): value is Step => 'action' in value;
