import type { DeploymentStatus } from '../../api/flink-deployment.js';
import { isNewer } from '../../api/restore-record.js';
import { stableJson } from '../../api/text/json.js';
import type { ResolvedSpec } from '../../flink/model/resolved-spec.js';
import { hasStatus, type KubeClient } from '../../kube/client.js';
import type { FlinkService } from '../../service/flink-service.js';
import type { Environment } from '../environment.js';
import type { Cause, Refusal } from '../reasons.js';
import type { PassSignals } from '../reconciler.js';
import type { ResourceWriter } from '../resource-writer.js';
import type { Verdict } from '../verdict.js';
import type { JobKind, JobResource } from './job-kind.js';
import { Job } from './job.js';
import type { Memory } from './memory.js';
import type { Observed } from './observe/observe.js';
import { prepareRestoreRecord } from './restore/restore-record.js';
import type { Situation } from './situation.js';
import { raiseFence, recordConditions, updateRecord } from './state/transitions.js';
import { renderStatus, shownVerdict, stampOf } from './status/status.js';
import type { Next, StepOf } from './step.js';

/** What differs between a job that has a cluster of its own and one that shares a session cluster. */
export interface JobRuntime {
  /** Finds out whether a spec can start, while the old job still runs. */
  preflight(pass: Pass, next: ResolvedSpec): Promise<Cause<Refusal> | undefined>;
  submit(pass: Pass, situation: Situation, step: StepOf<'submit'>): Promise<Next>;
  service(pass: Pass, mode: ResolvedSpec['mode'], kube?: KubeClient): FlinkService;
}

export interface PassContext {
  environment: Environment;
  /** Carries the pass's abort signal. */
  kube: KubeClient;
  jobKind: JobKind;
  runtime: JobRuntime;
  memory: Memory;
  signals: PassSignals;
}

/** One reconcile of a job: what it has seen, and the way to store the state that it has come to. */
export class Pass extends Job {
  readonly runtime: JobRuntime;
  readonly memory: Memory;
  readonly signals: PassSignals;
  /** Set by `observe`. */
  seen!: Observed;
  /** The record has been compared with what exists, in this pass. */
  verified = false;
  /** A write has gone through since the last look at the cluster, so no other operator has acted in between. */
  fenced = false;
  /** How new the state was when it was last read, adopted or written. */
  stamp = stampOf(this.state, this.resource.metadata);
  #written: string;

  constructor(
    { environment, kube, jobKind, runtime, memory, signals }: PassContext,
    readonly writer: ResourceWriter<JobResource>,
  ) {
    // Going by what was sent keeps a field that the CRD drops from being written again and again.
    const found = stableJson(writer.resource.status ?? {});
    const sent = memory.pruned?.stored === found ? memory.pruned.sent : undefined;
    super(environment, kube, jobKind, writer, sent);
    [this.runtime, this.memory, this.signals] = [runtime, memory, signals];
    this.#written = sent ? stableJson(sent) : found;
    if (memory.mayUseHaAt !== undefined) this.impliesHa = true;
    if (isNewer(memory.restoreRecord?.content, this.stamp))
      this.apply(updateRecord, { unverified: this.record.unverified ?? 'lost' });
  }

  /** Stores the state, in a write that any other operator's pending step will conflict with. */
  async commit(verdict: Verdict): Promise<void> {
    this.apply(raiseFence);
    await this.save(this.memory.failure ?? verdict);
    this.fenced = true;
  }

  /** Stores the state and its restore record, unless that would change nothing. */
  async save(verdict: Verdict, { statusOnly = false } = {}): Promise<void> {
    const { failure, restoreRecord } = this.memory;
    const told = shownVerdict(verdict, this, verdict === failure);
    const shown = told.state === 'ready' ? told : { ...told, message: this.redact(told.message) };
    const status = this.jobKind.pack(renderStatus(this.state, shown, this.moment));
    const isChanged = stableJson(status) !== this.#written;
    const isDue = !statusOnly && (isChanged || restoreRecord?.inDoubt);
    const writeRestoreRecord = isDue ? await prepareRestoreRecord(this) : undefined;
    if (isChanged) {
      await this.#write(status);
      // A failure has had its Event already.
      this.apply(
        recordConditions,
        status,
        verdict === failure && (told === failure || this.moment.deleting) ? undefined : shown,
      );
      this.stamp = stampOf(this.state, this.moment);
    }
    this.flushNotices();
    await writeRestoreRecord?.();
  }

  flushNotices(): void {
    for (const { gap, ...notice } of this.notices.splice(0)) {
      if (gap) this.environment.onGap?.(gap.strategy, gap.ms);
      this.writer.report({ ...notice, message: this.excerpt(notice.message) });
    }
  }

  async #write(status: DeploymentStatus): Promise<void> {
    await this.writer.writeStatus(status).catch((error: unknown) => {
      // CRDs before Apache's 1.11 have no name for a deletion under way.
      if (!hasStatus(error, 422) || status.lifecycleState !== 'DELETING') throw error;
      return this.writer.writeStatus({ ...status, lifecycleState: this.resource.status?.lifecycleState });
    });
    this.#written = stableJson(status);
    const stored = stableJson(this.resource.status ?? {});
    this.memory.pruned = stored === this.#written ? undefined : { sent: status, stored };
  }
}
