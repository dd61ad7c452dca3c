import type { RestorePoint } from '../../../api/record.js';
import type { HaData } from '../../../flink/ha/ha.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { LAST_STATE_MARKER } from '../../../flink/names.js';
import type { ObservedCluster } from '../../../service/flink-service.js';
import { working } from '../../verdict.js';
import type { Pass } from '../pass.js';
import { QUICK_MS, recentRestarts } from '../plan/pace.js';
import { jobIdFor } from '../restore/failover.js';
import { describeRestorePoint } from '../restore/restore-point.js';
import type { Next, Situation, StepOf } from '../situation.js';
import { recordSubmitted, recordSubmitting } from '../state/transitions.js';
import { expose } from '../steady-tasks.js';
import { objectsFor, serviceFor } from './cluster.js';

const MAX_EARLIER_JOBS = 200;
const STARTING = working('Starting', 'Waiting for the JobManager: its pod is not ready');

export const savepointPathOf = (restore: RestorePoint): string | undefined =>
  restore.from === 'ha' ? LAST_STATE_MARKER : restore.from === 'path' ? restore.path : undefined;

export function newJobId(
  { resource, environment, history }: Pass,
  { restore, inherited }: Omit<StepOf<'submit'>, 'action'>,
): string {
  const previous = restore.from === 'empty' ? undefined : (inherited?.jobId ?? history.job.jobId);
  return jobIdFor(resource, environment.newId(), previous);
}

/** Puts the next run into the ledger, for the caller to store before it starts anything. */
export function intendRun(pass: Pass, { target, restore, inherited }: StepOf<'submit'>, jobId?: string): void {
  if (inherited) {
    pass.ledger.record.fresh = undefined;
    pass.notify('Normal', 'Resuming', "Found earlier state through the job's earlier runs in shared storage");
  }
  recordSubmitting(pass, target, restore, jobId);
}

export function announceRun(pass: Pass): void {
  const { isSessionCluster, record } = pass.history;
  const message = isSessionCluster
    ? 'Starting the session cluster'
    : `Starting the job from ${describeRestorePoint(record.restore)}`;
  pass.notify('Normal', 'Submit', message, { component: pass.jobKind.sessionCluster ? 'Job' : 'JobManagerDeployment' });
  pass.memory.failure = undefined;
}

/** A session cluster's jobs go on from their checkpoints, even if the HA metadata that points at them cannot be kept. */
function keepLastCheckpoints({ ledger: { record } }: Pass, ha: HaData | undefined): void {
  const found = [...(ha?.jobs ?? [])].map(([jobId, checkpointId = 0]) => [jobId, checkpointId] as const);
  const earlier = Object.entries(record.lastCheckpoints ?? {}).slice(0, MAX_EARLIER_JOBS);
  if (found.length > 0) record.lastCheckpoints = Object.fromEntries([...earlier, ...found]);
}

export async function submitCluster(pass: Pass, situation: Situation, step: StepOf<'submit'>): Promise<Next> {
  const { target, restore } = step;
  const { model } = target;
  const { ha } = situation.seen;
  const resumedId = restore.from === 'ha' ? situation.history.job.jobId : undefined;
  const jobId = model.spec.job && (model.fixedJobId ?? resumedId ?? newJobId(pass, step));
  intendRun(pass, step, jobId);
  if (!model.spec.job && restore.from !== 'ha') keepLastCheckpoints(pass, ha);
  await pass.commit(working('Submitting', 'Creating the cluster'));

  await (restore.from === 'ha' ? ha?.handOver({ keepGraphs: !model.spec.job }) : ha?.remove());
  const objects = objectsFor(pass, model, { jobId, savepointPath: savepointPathOf(restore) });
  const held = await serviceFor(pass, model.mode).submit(objects);

  const deploymentUid = held.jobManager.metadata.uid;
  recordSubmitted(pass, target, { deploymentUid }, recentRestarts(situation));
  announceRun(pass);
  pass.memory.run = { id: deploymentUid, idleUntil: pass.now };
  await pass.commit(STARTING);
  return release(pass, { ...pass.cluster, ...held }, model.mode);
}

/** Records a run that turns out to exist: its submitter never got to say so. */
export async function confirm(
  pass: Pass,
  situation: Situation,
  { target, outdated }: StepOf<'confirm'>,
): Promise<Next> {
  const { record } = pass.ledger;
  const deploymentUid = situation.seen.cluster.parts.jobManager?.metadata.uid;
  recordSubmitted(
    pass,
    target,
    { deploymentUid, process: record.submitting?.process, outdated },
    recentRestarts(situation),
  );
  // The spec may say suspended, and has to be compared with what runs once more.
  if (outdated) record.generation = undefined;
  else announceRun(pass);
  await pass.commit(working('Starting', 'The job has been submitted'));
  return 'observe';
}

/** Until its end the Deployment stays held, so a pass that is cut short here is taken up again. */
export async function release(pass: Pass, cluster: ObservedCluster, mode: ResolvedSpec['mode']): Promise<Next> {
  await expose(pass);
  await serviceFor(pass, mode).release(cluster);
  await pass.save(STARTING);
  // There is nothing to see yet, and the next pass can look at the cache.
  return { requeueAfterMs: QUICK_MS };
}
