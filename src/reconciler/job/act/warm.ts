import { withImpliedHa } from '../../../flink/model/implied-ha.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { runRequest } from '../../../flink/model/session-job.js';
import { summarizeSpec } from '../../../flink/model/summary.js';
import { buildRestService, type ClusterObjects } from '../../../flink/objects/objects.js';
import { FlinkApiError } from '../../../flink/rest/rest.js';
import { buildWarmCluster, JOB_JAR, warmClusterIds, warmClusterSpecOf } from '../../../flink/warm/cluster.js';
import { rehearse } from '../../../flink/warm/rehearsal.js';
import { describeError } from '../../../kube/errors.js';
import { isJobManagerOf, readCluster, type ClusterRef } from '../../../service/cluster-objects.js';
import { setReplicas } from '../../../service/submission.js';
import { OutdatedError } from '../../reconciler.js';
import { working } from '../../verdict.js';
import { readOwnHa } from '../observe/ha-access.js';
import type { Pass } from '../pass.js';
import { checkQuota, podGroupsOf } from '../../../service/preflight/quota.js';
import type { Situation } from '../situation.js';
import { isTerminal, mayRerun } from '../state/stored-state.js';
import { updateRecord } from '../state/transitions.js';
import { recordCold, recordHandOver, recordSpare } from '../state/warm.js';
import type { Next, StepOf } from '../step.js';
import { launchFor } from './cluster.js';
import { newJobId, savepointPathOf } from './submit.js';

const WARMING_UP = working('WarmingUp', 'The job runs on while its new cluster starts. Waiting for its JobManager');
const STARTING = working('Starting', 'Starting the job on its new cluster');
/** No JobManager restarts and runs its job again within this time. */
const FRESH_MS = 2000;
/** After the rehearsal, for the new JVMs to finish compiling. */
const SETTLE_MS = 1000;

function goCold(pass: Pass, why: string): Next {
  pass.apply(recordCold, { why });
  return 'plan';
}

/** The next spare cluster, and why there is no room for it, if a quota leaves none. It changes nothing. */
export async function designSpare(
  pass: Pass,
  model: ResolvedSpec,
): Promise<{ cluster: ClusterRef; objects: ClusterObjects; noRoom?: string }> {
  const { kube, ref, generation } = pass;
  const [a, b] = warmClusterIds(ref.name);
  const cluster = { namespace: ref.namespace, clusterId: pass.cluster.clusterId === a ? b : a };
  const objects = buildWarmCluster(model, { ...launchFor(pass), ...cluster, generation });
  // Flink creates its own TaskManagers, and tells nobody when a quota refuses them.
  const overQuota = await checkQuota(kube, cluster, podGroupsOf(model, objects)).catch(() => undefined);
  return { cluster, objects, noRoom: overQuota && `there is no room for two clusters: ${overQuota.message}` };
}

/** Starts the spare cluster, in the same guarded way as any other. */
export async function prepare(pass: Pass, model: ResolvedSpec): Promise<Next> {
  const { kube } = pass;
  const { cluster, objects, noRoom } = await designSpare(pass, model);
  if (noRoom) return goCold(pass, noRoom);
  const { jobManager, taskManager, pods } = await readCluster(kube, cluster);
  if (jobManager || taskManager || pods.length > 0) {
    if (jobManager && !isJobManagerOf(jobManager, pass.ref.name))
      return goCold(pass, `Deployment ${cluster.clusterId} is not this resource's`);
    pass.apply(updateRecord, { retired: { id: cluster.clusterId, at: pass.now } });
    return 'plan';
  }

  const leftovers = await readOwnHa(pass, model.ha, cluster.clusterId);
  pass.apply(recordSpare, cluster.clusterId, model.ha);
  await pass.commit(WARMING_UP);
  await leftovers.remove();
  const service = pass.runtime.service(pass, model.mode);
  const held = await service.submit(objects);
  pass.apply(recordSpare, cluster.clusterId, model.ha, held.jobManager.metadata.uid);
  pass.notify('Normal', 'WarmingUp', `Starting cluster ${cluster.clusterId} beside the running one`);
  await pass.commit(WARMING_UP);
  await service.release({ ...cluster, ...held });
  return 'observe';
}

export async function releaseSpare(pass: Pass, { seen: { spare } }: Situation): Promise<Next> {
  const clusterId = pass.record.spare?.id;
  if (spare && clusterId)
    await pass.runtime
      .service(pass, spare.cluster.mode)
      .release({ ...pass.cluster, clusterId, ...spare.cluster.parts });
  return 'observe';
}

/** Rehearses once, then cancels whatever of that is left. A failure costs only the time it took. */
export async function rehearseOnSpare(pass: Pass, { seen }: Situation, model: ResolvedSpec): Promise<Next> {
  const { memory, kube, signals, environment } = pass;
  const { id = '', deploymentUid } = pass.record.spare ?? {};
  await pass.commit(working('Rehearsing', 'The job runs on while its new cluster is warmed up with a throw-away job'));
  const running = seen.spare?.jobs?.filter(({ state }) => !isTerminal(state)) ?? [];
  if (running.length > 0) {
    for (const job of running) await pass.restOf(model, id).cancel(job.id);
    return {
      requeueAfterMs:
        SETTLE_MS + (pass.now - Math.max(...running.map(({ modifiedAt }) => modifiedAt)) > 10_000 ? 5000 : 0),
    };
  }
  memory.rehearsedOn = deploymentUid;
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
  const facts = { jobId: newJobId(pass, step), process: seen.spare?.cluster.process, restServiceKeys };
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
  return sendRun(pass);
}

export async function repeatRun(pass: Pass): Promise<Next> {
  await pass.commit(STARTING);
  return sendRun(pass);
}

/** Safe to repeat: Flink accepts a job id once. */
async function sendRun(pass: Pass): Promise<Next> {
  const { options, signals, cluster } = pass;
  const { deployed, job, record } = pass.stored;
  if (!deployed || !record.run) return 'observe';
  const request = runRequest(deployed, warmClusterSpecOf(deployed), job.jobId ?? '', savepointPathOf(record.restore));
  // A main() that hangs must hold up neither an edit nor a rollback.
  const timeoutMs = Math.min(options['job.submission.timeout'], options['deployment.readiness.timeout']);
  try {
    await pass.restOf(deployed, cluster.clusterId, signals.superseded).runJar(JOB_JAR, request, timeoutMs);
  } catch (error) {
    if (signals.superseded?.aborted) throw new OutdatedError('The spec being started has changed');
    if (!(error instanceof FlinkApiError) || error.status === 503) throw error;
    // If Flink lists the job all the same, the next look undoes this.
    pass.apply(updateRecord, { run: { ...record.run, refusal: pass.excerpt(error.message) } });
  }
  return 'observe';
}
