import { DEFAULT_OPTIONS } from '../../api/options.js';
import { describeProblem } from '../../api/problem.js';
import { HaRefusedError } from '../../flink/ha/ha.js';
import { JarError } from '../../flink/jars/jar.js';
import { finalizerOf } from '../../flink/kinds.js';
import { diffSpecs } from '../../flink/model/diff.js';
import { redactor } from '../../flink/redact.js';
import { hasStatus, REJECTIONS } from '../../kube/client.js';
import { DeletionTimeoutError } from '../../kube/delete-blocking.js';
import { describeError } from '../../kube/errors.js';
import type { Kind } from '../../kube/kinds.js';
import { NameTakenError } from '../../service/cluster-objects.js';
import { environmentOf, type Environment, type ReconcilerOptions } from '../environment.js';
import type { PassSignals, Reconciler } from '../reconciler.js';
import { ResourceWriter } from '../resource-writer.js';
import { errorType, stalled, working, type Verdict } from '../verdict.js';
import { act } from './act/act.js';
import { SubmissionError } from './act/submit-job.js';
import type { JobKind, JobResource } from './job-kind.js';
import type { JobKindEntry } from './job-kinds.js';
import { dropJar, memoryFor, type Memory } from './memory.js';
import { fetchFact } from './observe/fetch.js';
import { observe, situationOf } from './observe/observe.js';
import { Pass, type JobRuntime } from './pass.js';
import { plan } from './plan/plan.js';
import { needsAction } from './plan/target.js';
import { keepFailoverHint, warnOfForeignJobId } from './restore/failover.js';
import { markNeverStarted } from './restore/restore-record.js';
import { labelWithTarget } from './session/target-label.js';
import { UnreadableStatusError } from '../../api/reconciled-spec.js';
import { updateRecord } from './state/transitions.js';
import { withVerdict } from './status/status.js';
import { runSteadyTasks } from './steady-tasks.js';
import { needs } from './step-rules.js';

/** Far more than the longest upgrade takes. */
const MAX_STEPS = 60;

/** The loop that every kind with a job or a cluster shares: observe, plan, act, until the plan says to wait. */
export class JobReconciler implements Reconciler<JobResource> {
  readonly kind: Kind<JobResource>;
  readonly #environment: Environment;
  readonly #memories = new Map<string | undefined, Memory>();

  constructor(
    options: ReconcilerOptions,
    private readonly entry: JobKindEntry,
    private readonly runtime: JobRuntime,
  ) {
    this.kind = entry.kind;
    this.#environment = environmentOf(options);
  }

  async reconcile(resource: JobResource, signals: PassSignals = {}): Promise<{ requeueAfterMs?: number }> {
    const { deletionTimestamp, finalizers } = resource.metadata;
    const hasFinalizer = !!finalizers?.includes(finalizerOf(this.kind));
    if (deletionTimestamp && !hasFinalizer) return {};
    const pass = await this.begin(resource, signals);
    pass.memory.beside = undefined;
    // A new label counts as an edit, which supersedes this pass.
    if (!deletionTimestamp && (await labelWithTarget(pass, hasFinalizer))) return { requeueAfterMs: 0 };
    if (!deletionTimestamp) await takeCharge(pass, hasFinalizer);

    const { hasRun, phase } = pass.stored;
    await observe(pass, { live: !hasRun && phase !== 'DEPLOYED' && !pass.jobKind.sessionCluster });
    for (let steps = 0; steps < MAX_STEPS; steps++) {
      const situation = situationOf(pass);
      const step = plan(situation);
      if (step.action === 'fetch') {
        await fetchFact(pass, step);
      } else if (step.action === 'wait') {
        pass.memory.failure = undefined;
        await pass.save(step.verdict);
        return { requeueAfterMs: await runSteadyTasks(pass, step) };
      } else {
        // Its restore record can start a job whose spec is invalid, and that job must not outlive the resource.
        if (step.action === 'submit') await pass.writer.setFinalizer(true);
        const next =
          pass.seen.live || !needs('needsLiveView', situation, step) ? await act(pass, situation, step) : 'observe';
        if (typeof next === 'object') return next;
        if (next === 'observe') await observe(pass, { live: true });
      }
    }
    throw new Error(`The resource did not come to rest in ${MAX_STEPS} steps`);
  }

  async recordFailure(resource: JobResource, error: unknown, signals: PassSignals = {}): Promise<string> {
    const { kube } = this.#environment;
    // If this fails, it is most likely the very failure that is being recorded.
    const pass = await this.begin(resource, signals).catch(() => undefined);
    const writer = new ResourceWriter(this.#environment, kube, this.kind, resource);
    const cause = describeError(error);
    const verdict = verdictOn(error, pass ? pass.excerpt(cause) : redactor(resource.spec)(cause));
    const { reason, message } = verdict;
    writer.report({ type: 'Warning', reason: reason === 'Retrying' ? 'Error' : reason, message }, { isLogged: false });
    // If the write fails too, the caller's log line still has the cause.
    const retired = pass?.record.retired;
    if (retired && pass.memory.beside && error instanceof DeletionTimeoutError) {
      pass.apply(updateRecord, { retired: { ...retired, error: message } });
      await pass.save(pass.memory.beside, { statusOnly: true }).catch(() => undefined);
    } else if (pass) {
      pass.memory.failure = verdict;
      await pass.save(verdict, { statusOnly: true }).catch(() => undefined);
    } else {
      const moment = { now: kube.clock.now(), generation: resource.metadata.generation ?? 0, options: DEFAULT_OPTIONS };
      await writer.writeStatus(withVerdict(resource.status ?? {}, verdict, moment)).catch(() => undefined);
    }
    return message;
  }

  forget({ metadata }: JobResource): void {
    dropJar(this.#memories.get(metadata.uid));
    this.#memories.delete(metadata.uid);
  }

  /** Reads a resource's status and spec for one pass. It changes nothing. `jobKind` is for a pass that only pretends. */
  async begin(resource: JobResource, signals: PassSignals = {}, jobKind?: JobKind): Promise<Pass> {
    const environment = this.#environment;
    const { uid, generation = 0, deletionTimestamp } = resource.metadata;
    const memory = memoryFor(generation, this.#memories.get(uid));
    this.#memories.set(uid, memory);
    const kube = signals.signal ? environment.kube.withSignal(signals.signal) : environment.kube;
    jobKind ??= await this.entry.open(environment, kube, resource);
    const context = { environment, kube, jobKind, runtime: this.runtime, memory, signals };
    const open = (from: JobResource) => {
      const pass = new Pass(context, new ResourceWriter(environment, kube, this.kind, from));
      pass.refresh();
      return pass;
    };
    try {
      return open(resource);
    } catch (error) {
      if (!deletionTimestamp) throw error;
      // A status that cannot be read must not make the resource impossible to delete.
      return open({ ...resource, status: undefined });
    }
  }
}

/** What comes before the first step for a resource that is not being deleted. */
async function takeCharge(pass: Pass, hasFinalizer: boolean): Promise<void> {
  const { fresh, inherited, unverified } = pass.record;
  if ((pass.desired.resolved || pass.stored.hasRun) && !hasFinalizer) {
    if (fresh && unverified !== 'lost') await markNeverStarted(pass);
    await pass.writer.setFinalizer(true);
  }
  announce(pass);
  warnOfForeignJobId(pass);
  if (fresh || inherited) await keepFailoverHint(pass);
}

/** Reports a new revision once: what is risky about it, and which fields changed. Values may be secret. */
function announce(pass: Pass): void {
  const { memory, generation } = pass;
  const { resolved, revision, warnings } = pass.desired;
  if (memory.announced || !resolved || pass.record.generation === revision) return;
  // A job's warnings depend on its cluster.
  if (pass.jobKind.sessionCluster?.state === 'missing') return;
  memory.announced = true;
  for (const warning of warnings) pass.notify('Warning', warning.reason, describeProblem(warning));
  const { reconciled } = pass.stored;
  const diff = reconciled && diffSpecs(reconciled.spec, resolved.spec, resolved.mode);
  if (diff && needsAction(diff.kind)) {
    const fields = diff.changes.map(({ field }) => field).join(', ');
    pass.notify('Normal', 'SpecChanged', `${diff.kind.toUpperCase()} change in generation ${generation}: ${fields}`);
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
  if (hasStatus(error, ...REJECTIONS)) return stalled('Rejected', message, 'DeploymentFailed');
  const reason = error instanceof DeletionTimeoutError ? 'DeletionTimeout' : 'Retrying';
  return { ...working(reason, message), errorType: errorType('Reconciliation') };
}
