import { DeletionTimeoutError } from '../../../kube/delete-blocking.js';
import { services } from '../../../kube/kinds.js';
import { readCluster } from '../../../service/cluster-objects.js';
import { viewCluster } from '../../../service/cluster-view.js';
import { readRestService } from '../../../service/rest-service.js';
import { OutdatedError } from '../../reconciler.js';
import { working } from '../../verdict.js';
import { readOwnHa } from '../observe/ha-access.js';
import type { Pass } from '../pass.js';
import { updateRecord } from '../state/transitions.js';
import { runSteadyTasks } from '../steady-tasks.js';
import type { Next, StepOf } from '../step.js';

const REMOVING = working('RemovingCluster', 'Waiting for a cluster that is no longer needed, and its pods, to go');

/**
 * Removes a cluster that runs no job. With `meanwhile`, a job runs elsewhere: its status stays as that says, and the
 * wait is cut into turns so that the job is still looked after.
 */
export async function retire(pass: Pass, { meanwhile }: StepOf<'retire'>): Promise<Next> {
  const { kube, ref, options, signals } = pass;
  const { retired, cluster: warmCluster } = pass.record;
  if (!retired) return 'plan';
  const verdict = meanwhile?.verdict ?? REMOVING;
  pass.memory.beside = meanwhile?.verdict;
  if (meanwhile) {
    pass.memory.failure = undefined;
    await pass.save(verdict);
    // Among them is moving `<name>-rest`, which the first cluster would otherwise take along.
    await runSteadyTasks(pass, meanwhile);
  }

  const cluster = { namespace: ref.namespace, clusterId: retired.id };
  const { parts, remains, mode, jobManager } = viewCluster(await readCluster(kube, cluster), ref);
  if (remains && jobManager !== 'foreign') {
    await pass.commit(verdict);
    const timeoutMs = options['resource.cleanup.timeout'];
    const turnMs = meanwhile ? Math.min(timeoutMs, options['observer.progress-check.interval']) : timeoutMs;
    const client = meanwhile && signals.superseded ? kube.withSignal(signals.superseded) : kube;
    try {
      await pass.runtime
        .service(pass, mode, client)
        .deleteCluster(
          { ...cluster, ...parts },
          { timeoutMs: turnMs, propagation: options['resource.deletion.propagation'] },
        );
    } catch (error) {
      if (client !== kube && client.signal?.aborted) throw new OutdatedError('An edit comes first');
      // The end of a turn is not yet a timeout. Either way the cluster stays on record, and nothing counts it as gone.
      if (meanwhile && error instanceof DeletionTimeoutError && pass.now - retired.at < timeoutMs)
        return { requeueAfterMs: 0 };
      throw error;
    }
  }

  const ha = retired.ha && jobManager !== 'foreign' ? await readOwnHa(pass, retired.ha, retired.id) : undefined;
  const restService = warmCluster ? undefined : await readRestService(kube, ref);
  await pass.commit(verdict);
  await ha?.remove();
  if (restService) await kube.delete(services, restService.metadata);
  pass.apply(updateRecord, { retired: undefined });
  return 'observe';
}
