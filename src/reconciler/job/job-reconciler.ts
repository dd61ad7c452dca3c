import { readOptions } from '../../api/options.js';
import { describeProblem } from '../../api/problem.js';
import { HaRefusedError } from '../../flink/ha/ha.js';
import { JarError } from '../../flink/jars/jar.js';
import { finalizerOf } from '../../flink/kinds.js';
import { diffSpecs } from '../../flink/model/diff.js';
import { redactor } from '../../flink/redact.js';
import { hasStatus, type KubeClient } from '../../kube/client.js';
import { DeletionTimeoutError } from '../../kube/delete-blocking.js';
import { describeError } from '../../kube/errors.js';
import type { Kind } from '../../kube/kinds.js';
import { NameTakenError } from '../../service/cluster-objects.js';
import type { Environment } from '../environment.js';
import type { PassSignals, Reconciler } from '../reconciler.js';
import { recordLastSavepoints } from '../snapshot/automatic/snapshot-task.js';
import { errorType, stalled, working, type Verdict } from '../verdict.js';
import { act, needsLiveView } from './act/act.js';
import { SubmissionError } from './act/submit-job.js';
import type { JobResource, JobKind } from './job-kind.js';
import { dropJar, type Memory } from './memory.js';
import { fetchFact, observe, situationOf } from './observe/observe.js';
import { Pass } from './pass.js';
import { plan } from './plan/plan.js';
import { needsAction } from './plan/target.js';
import { keepFailoverHint, warnOfForeignJobId } from './restore/failover.js';
import { markNeverStarted } from './restore/restore-record.js';
import { UnreadableStatusError } from './state/reconciled-spec.js';
import { withVerdict } from './status/status.js';
import { runSteadyTasks } from './steady-tasks.js';

/** Far more than the longest upgrade takes. */
const MAX_STEPS = 60;

/** The loop that every kind with a job or a cluster shares: observe, plan, act, until the plan says to rest. */
export class JobReconciler implements Reconciler<JobResource> {
  readonly #memories = new Map<string | undefined, Memory>();

  constructor(
    readonly kind: Kind<JobResource>,
    private readonly environment: Environment,
    private readonly jobKindOf: (resource: JobResource, kube: KubeClient) => JobKind | Promise<JobKind>,
  ) {}

  async reconcile(resource: JobResource, signals: PassSignals = {}): Promise<{ requeueAfterMs?: number }> {
    const { deletionTimestamp, finalizers } = resource.metadata;
    if (deletionTimestamp && !finalizers?.includes(finalizerOf(this.kind))) return {};
    const pass = await this.begin(resource, signals);
    pass.memory.beside = undefined;
    if (!deletionTimestamp) {
      const isNew = pass.ledger.record.fresh && !finalizers?.includes(finalizerOf(this.kind));
      if (pass.desired && isNew && pass.ledger.record.unverified !== 'lost') await markNeverStarted(pass);
      if (pass.desired) await pass.setFinalizer(true);
      announce(pass);
      warnOfForeignJobId(pass);
      if (pass.ledger.record.fresh || pass.ledger.record.inherited) await keepFailoverHint(pass);
    }

    const { hasRun, phase } = pass.history;
    let seen = await observe(pass, { live: !hasRun && phase !== 'DEPLOYED' && !pass.jobKind.sessionCluster });
    for (let steps = 0; steps < MAX_STEPS; steps++) {
      const situation = situationOf(pass, seen);
      const step = plan(situation);
      if (step.action === 'fetch') {
        await fetchFact(pass, seen, step);
      } else if (step.action === 'wait') {
        pass.memory.failure = undefined;
        await pass.save(step.verdict);
        return { requeueAfterMs: await runSteadyTasks(pass, step) };
      } else {
        if (step.action === 'finalize' && seen.live) await recordLastSavepoints(pass);
        const next = seen.live || !needsLiveView(situation, step) ? await act(pass, situation, step) : 'observe';
        if (typeof next === 'object') return next;
        if (next === 'observe') seen = await observe(pass, { live: true });
        seen.checks = pass.memory.checks;
      }
    }
    throw new Error(`The resource did not come to rest in ${MAX_STEPS} steps`);
  }

  async recordFailure(resource: JobResource, error: unknown, signals: PassSignals = {}): Promise<string> {
    const { kube, events } = this.environment;
    // If this fails, it is most likely the very failure that is being recorded.
    const pass = await this.begin(resource, signals).catch(() => undefined);
    const cause = describeError(error);
    const verdict = verdictOn(error, pass ? pass.excerpt(cause) : redactor(resource.spec)(cause));
    const { reason, message } = verdict;
    events.record(this.kind, resource, { type: 'Warning', reason: reason === 'Retrying' ? 'Error' : reason, message });
    // If the write fails too, the caller's log line still has the cause.
    const { retired } = pass?.ledger.record ?? {};
    if (pass && retired && pass.memory.beside && error instanceof DeletionTimeoutError) {
      retired.error = message;
      await pass.save(pass.memory.beside, { statusOnly: true }).catch(() => undefined);
    } else if (pass) {
      pass.memory.failure = verdict;
      await pass.save(verdict, { statusOnly: true }).catch(() => undefined);
    } else {
      const { generation = 0 } = resource.metadata;
      const moment = { now: kube.clock.now(), generation, deleting: false, options: readOptions({}) };
      const status = withVerdict(resource.status ?? {}, verdict, moment);
      await kube.replace(this.kind, { ...resource, status }, 'status').catch(() => undefined);
    }
    return message;
  }

  forget({ metadata }: JobResource): void {
    dropJar(this.#memories.get(metadata.uid));
    this.#memories.delete(metadata.uid);
  }

  /** Reads a resource's status and spec for one pass. It changes nothing. */
  async begin(resource: JobResource, signals: PassSignals = {}): Promise<Pass> {
    const { environment } = this;
    const { uid, generation = 0, deletionTimestamp } = resource.metadata;
    let memory = this.#memories.get(uid);
    if (memory?.generation !== generation) {
      dropJar(memory);
      memory = {
        generation,
        pulled: memory?.pulled,
        pruned: memory?.pruned,
        run: memory?.run,
        failover: memory?.failover,
        restoreRecord: memory?.restoreRecord?.refused ? undefined : memory?.restoreRecord,
      };
      this.#memories.set(uid, memory);
    }
    const kube = signals.signal ? environment.kube.withSignal(signals.signal) : environment.kube;
    const context = { environment, kube, memory, signals, jobKind: await this.jobKindOf(resource, kube) };
    try {
      return new Pass(context, resource);
    } catch (error) {
      if (!deletionTimestamp) throw error;
      // A status that cannot be read must not make the resource impossible to delete.
      return new Pass(context, { ...resource, status: undefined });
    }
  }
}

/** Reports a new generation once: what is risky about it, and which fields changed. Values may be secret. */
function announce(pass: Pass): void {
  const { memory, desired, validation } = pass;
  const { record, reconciled } = pass.history;
  if (memory.announced || !desired || record.generation === pass.generation) return;
  // A job's warnings depend on its cluster.
  if (pass.jobKind.sessionCluster?.state === 'missing') return;
  memory.announced = true;
  for (const warning of validation.warnings) pass.notify('Warning', warning.reason, describeProblem(warning));
  const diff = reconciled && diffSpecs(reconciled.spec, desired.spec, desired.mode);
  if (diff && needsAction(diff.kind)) {
    const fields = diff.changes.map(({ field }) => field).join(', ');
    pass.notify(
      'Normal',
      'SpecChanged',
      `${diff.kind.toUpperCase()} change in generation ${pass.generation}: ${fields}`,
    );
  }
  pass.flushNotices();
}

function verdictOn(error: unknown, message: string): Verdict {
  if (error instanceof NameTakenError) return stalled('NameTaken', message);
  if (error instanceof UnreadableStatusError) {
    const advice = 'Remove the whole status, and the operator finds the job and its state again';
    return stalled('UnreadableStatus', `${message}. ${advice}.`);
  }
  if (error instanceof HaRefusedError) return stalled('HaRefused', message);
  if (error instanceof JarError) return stalled('JarUnavailable', message, 'DeploymentFailed');
  if (error instanceof SubmissionError) return stalled('SubmissionFailed', message, 'DeploymentFailed');
  if (hasStatus(error, 400, 403, 413, 422)) return stalled('Rejected', message, 'DeploymentFailed');
  const reason = error instanceof DeletionTimeoutError ? 'DeletionTimeout' : 'Retrying';
  return { ...working(reason, message), errorType: errorType('Reconciliation') };
}
