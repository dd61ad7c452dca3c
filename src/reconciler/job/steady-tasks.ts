import { buildIngress } from '../../flink/objects/ingress.js';
import { describeError } from '../../kube/errors.js';
import { applyIngress } from '../../service/ingress.js';
import { applyRestService } from '../../service/rest-service.js';
import { runSnapshotTask } from '../snapshot/automatic/snapshot-task.js';
import { launchFor } from './act/cluster.js';
import { restServiceFor } from './dependents/rebuild.js';
import { recreateDependents } from './dependents/recreate.js';
import type { Pass } from './pass.js';
import { TASK_MANAGERS_SETTLE_MS } from './plan/pace.js';
import { updateRecord } from './state/transitions.js';
import type { Wait } from './step.js';

/** What is done beside a resource's life cycle, when that has come to rest. Gives the time until the next pass. */
export async function runSteadyTasks(pass: Pass, rest: Wait): Promise<number> {
  if (pass.record.ingressDue && !pass.moment.deleting) {
    await expose(pass);
    await pass.save(rest.verdict);
  }
  const recreateInMs = await recreateDependents(pass, rest.verdict);
  return Math.min(
    rest.againInMs,
    recreateInMs,
    untilTaskManagersSettle(pass),
    await runSnapshotTask(pass, rest.verdict),
  );
}

function untilTaskManagersSettle({ seen: { cluster }, state, jobKind, now }: Pass): number {
  const leftMs = cluster.changedAt + TASK_MANAGERS_SETTLE_MS - now;
  const isUncounted = !jobKind.sessionCluster && state.status.taskManager?.replicas !== cluster.taskManagers;
  return isUncounted && leftMs > 0 ? leftMs : Infinity;
}

/** Points the Ingress and `<name>-rest` at the cluster. A job should not stay down for its web UI, so a failure is only retried. */
export async function expose(pass: Pass): Promise<void> {
  const { kube, ref, options } = pass;
  const { deployed } = pass.stored;
  const { ingressDue: hadFailed, cluster, faceKeys } = pass.record;
  pass.apply(updateRecord, { ingressDue: undefined });
  if (!deployed) return;
  try {
    if (cluster) await applyRestService(kube, ref.name, restServiceFor(pass, deployed), faceKeys);
    pass.apply(updateRecord, { faceKeys: undefined });
    if (options['ingress.manage']) await applyIngress(kube, ref, buildIngress(deployed, launchFor(pass)));
  } catch (error) {
    kube.signal?.throwIfAborted();
    pass.apply(updateRecord, { ingressDue: true });
    if (!hadFailed)
      pass.notify('Warning', 'IngressManagement', `The way in to the web UI was not set up: ${describeError(error)}`);
  }
}
