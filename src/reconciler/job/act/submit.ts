import type { RestorePoint } from '../../../api/record.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { LAST_STATE_MARKER } from '../../../flink/names.js';
import { hasStatus, REJECTIONS } from '../../../kube/client.js';
import { describeError } from '../../../kube/errors.js';
import type { ObservedCluster } from '../../../service/flink-service.js';
import { working } from '../../verdict.js';
import { situationOf } from '../observe/observe.js';
import type { Pass } from '../pass.js';
import { QUICK_MS, recentRestarts } from '../plan/pace.js';
import { fallbackOf } from '../plan/rollback.js';
import { jobIdFor } from '../restore/failover.js';
import type { Situation } from '../situation.js';
import { recordLastCheckpoints, recordSubmitted, recordSubmitting, updateRecord } from '../state/transitions.js';
import { expose } from '../steady-tasks.js';
import type { Next, StepOf } from '../step.js';
import { objectsFor } from './cluster.js';

const STARTING = working('Starting', 'Waiting for the JobManager: its pod is not ready');

export const savepointPathOf = (restore: RestorePoint): string | undefined =>
  restore.from === 'ha' ? LAST_STATE_MARKER : restore.from === 'path' ? restore.path : undefined;

export function newJobId(
  { resource, environment, stored }: Pass,
  { restore, inherited }: Omit<StepOf<'submit'>, 'action'>,
): string {
  const previous = restore.from === 'empty' ? undefined : (inherited?.jobId ?? stored.job.jobId);
  return jobIdFor(resource, environment.newId(), previous);
}

export async function submitCluster(pass: Pass, situation: Situation, step: StepOf<'submit'>): Promise<Next> {
  const { target, restore } = step;
  const model = pass.expand(target.model);
  const ha = pass.seen.haData;
  const resumedId = restore.from === 'ha' ? situation.stored.job.jobId : undefined;
  const jobId = model.spec.job && (model.fixedJobId ?? resumedId ?? newJobId(pass, step));
  pass.apply(recordSubmitting, step, jobId);
  if (!model.spec.job && restore.from !== 'ha') pass.apply(recordLastCheckpoints, situation.seen.ha?.checkpoints);
  await pass.commit(working('Submitting', 'Creating the cluster'));

  await (restore.from === 'ha' ? ha?.handOver({ keepGraphs: !model.spec.job }) : ha?.remove());
  const runId = pass.environment.newId();
  const objects = objectsFor(pass, model, { jobId, runId, savepointPath: savepointPathOf(restore) });
  let held;
  try {
    held = await pass.runtime.service(pass, model.mode).submit(objects);
  } catch (error) {
    if (!hasStatus(error, ...REJECTIONS)) throw error;
    return onRefusal(pass, error);
  }

  const deploymentUid = held.jobManager.metadata.uid;
  pass.apply(recordSubmitted, target, { deploymentUid, runId }, recentRestarts(situation));
  Object.assign(pass.memory, { failure: undefined, run: { id: deploymentUid, idleUntil: pass.now } });
  await pass.commit(STARTING);
  return release(pass, { ...pass.cluster, ...held }, model.mode);
}

/** Records that the spec was refused. With none to fall back to, that is the pass's failure, and is retried. */
export async function onRefusal(pass: Pass, error: Error): Promise<Next> {
  const fallsBack = pass.stored.phase === 'UPGRADING' && fallbackOf(situationOf(pass));
  if (fallsBack) pass.apply(updateRecord, { specFailure: pass.excerpt(describeError(error)) });
  await pass.commit(working('Submitting', 'The spec was refused'));
  if (!fallsBack) throw error;
  return 'observe';
}

/** Until its end the Deployment stays held, so a pass that is cut short here is taken up again. */
export async function release(pass: Pass, cluster: ObservedCluster, mode: ResolvedSpec['mode']): Promise<Next> {
  await expose(pass);
  await pass.runtime.service(pass, mode).release(cluster);
  await pass.save(STARTING);
  // There is nothing to see yet, and the next pass can look at the cache.
  return { requeueAfterMs: QUICK_MS };
}
