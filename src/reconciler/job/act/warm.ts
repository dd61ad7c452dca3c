import { release } from '../../../flink/gate/gate.js';
import { withImpliedHa } from '../../../flink/model/implied-ha.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { summarizeSpec } from '../../../flink/model/summary.js';
import { buildRestService } from '../../../flink/objects/objects.js';
import { FlinkApiError, flinkSaid } from '../../../flink/rest/rest.js';
import { rehearse } from '../../../flink/warm/rehearsal.js';
import { describeError } from '../../../kube/errors.js';
import { setReplicas } from '../../../service/submission.js';
import { OutdatedError } from '../../reconciler.js';
import { working } from '../../verdict.js';
import type { Pass } from '../pass.js';
import { QUICK_MS } from '../plan/pace.js';
import type { Situation } from '../situation.js';
import { isTerminal, mayRerun } from '../state/stored-state.js';
import { recordHandOver } from '../state/warm.js';
import type { Next, StepOf } from '../step.js';
import { savepointPathOf } from './submit.js';

const STARTING = working('Starting', 'Starting the job on its new cluster');
/** No JobManager restarts and runs its job again within this time. */
const FRESH_MS = 2000;
/** After the rehearsal, for the new JVMs to finish compiling. */
const SETTLE_MS = 1000;

/** Rehearses once, then cancels whatever of that is left. A failure costs only the time it took. */
export async function rehearseOnSpare(pass: Pass, { seen }: Situation, model: ResolvedSpec): Promise<Next> {
  const { memory, kube, signals, environment } = pass;
  const { id = '' } = pass.record.spare ?? {};
  await pass.commit(working('Rehearsing', 'The job runs on while its new cluster is warmed up with a throw-away job'));
  const running = seen.spare?.jobs?.filter(({ state }) => !isTerminal(state)) ?? [];
  if (running.length > 0) {
    for (const job of running) await pass.restOf(model, id).cancel(job.id);
    return {
      requeueAfterMs:
        SETTLE_MS + (pass.now - Math.max(...running.map(({ modifiedAt }) => modifiedAt)) > 10_000 ? 5000 : 0),
    };
  }
  memory.rehearsedOn = seen.spare?.cluster.process;
  const { job, record, deployed = model } = pass.stored;
  const old = pass.restOf(deployed, pass.cluster.clusterId, signals.superseded);
  // The old JobManager is slow to answer a question for the first time, too. One that caches its answer is not asked.
  if (job.jobId && record.run?.freshStats) await old.checkpoints(job.jobId).catch(() => undefined);
  const context = { clock: kube.clock, signal: signals.superseded ?? kube.signal, newId: environment.newId };
  await rehearse(model, { ...context, restWith: (signal) => pass.restOf(model, id, signal) }).catch(
    (error: unknown) => {
      if (context.signal?.aborted) throw new OutdatedError('The spec being rehearsed has changed');
      pass.notify('Normal', 'RehearsalFailed', `Going on without a rehearsal: ${describeError(error)}`);
    },
  );
  return 'observe';
}

export async function handOver(pass: Pass, { seen }: Situation, step: StepOf<'hand-over'>): Promise<Next> {
  const { spare, run: old } = pass.record;
  const { stable } = pass.stored;
  if (!spare) return 'plan';
  const { labels = {}, annotations = {} } = stable ? buildRestService(stable, spare.id).metadata : {};
  const restServiceKeys = { labels: Object.keys(labels), annotations: Object.keys(annotations) };
  // Whether it has the HA that its spec says nothing of was settled when it was started.
  const asWritten = pass.jobKind.resolve(step.target.model.spec);
  const model = summarizeSpec(spare.ha.type === 'none' ? asWritten : withImpliedHa(asWritten));
  const facts = { process: seen.spare?.cluster.process, restServiceKeys };
  pass.apply(recordHandOver, { ...step, target: { ...step.target, model } }, facts);
  pass.memory.failure = undefined;
  pass.memory.run = { id: spare.deploymentUid, idleUntil: pass.now };
  await pass.commit(STARTING);

  // An application cluster without HA keeps no record that its job has ended, and would run it again after a crash.
  const { jobManager } = seen.cluster.parts;
  if (seen.cluster.remains && mayRerun(old?.setup) && !old?.process) {
    if (jobManager) await setReplicas(pass.kube, jobManager, 0);
    if (pass.now - seen.at > FRESH_MS) return 'observe';
  }
  return sendRelease(pass);
}

export async function releaseJob(pass: Pass): Promise<Next> {
  await pass.commit(STARTING);
  return sendRelease(pass);
}

/** Safe to repeat: a gate is released once, and only for the job id that it holds. */
async function sendRelease({ flink, kube, memory, stored: { job, record } }: Pass): Promise<Next> {
  try {
    await release(flink, { jobId: job.jobId ?? '', savepointPath: savepointPathOf(record.restore) });
  } catch (error) {
    // The gate no longer holds the job, which the next look shows.
    if (flinkSaid(error, 409, 500)) return 'observe';
    if (error instanceof FlinkApiError || kube.signal?.aborted) throw error;
    // No back-off: the job is down, and only a close watch can vouch that it stays so.
    if (memory.run) memory.run.isReleaseInDoubt = true;
    return { requeueAfterMs: QUICK_MS };
  }
  return 'observe';
}
