import { stableJson } from '../../../api/text/json.js';
import { HaRefusedError, readHa, type HaData, type HaSettings } from '../../../flink/ha/ha.js';
import { describeError } from '../../../kube/errors.js';
import type { Job } from '../job.js';

/** The HA metadata of the resource's cluster, in the place that `settings` name. */
export async function readOwnHa(job: Job, settings: HaSettings, clusterId = job.cluster.clusterId): Promise<HaData> {
  const { kube, cluster, desired, stored } = job;
  const { fresh, inherited, run } = stored.record;
  const model = desired.resolved ?? stored.reconciled;
  const ranThere = !fresh && !inherited && !!run && stableJson(run.setup.ha) === stableJson(settings);
  try {
    return await readHa(kube, cluster.namespace, clusterId, settings, model && { model, ranThere });
  } catch (error) {
    // A namespace takes its ZooKeeper along when it goes, and must not be held up by that.
    if (!(error instanceof HaRefusedError) || !job.moment.deleting) throw error;
    job.notify('Warning', 'CleanupFailed', `The HA metadata is left as it is: ${describeError(error)}`);
    return readHa(kube, cluster.namespace, clusterId, { type: 'none' });
  }
}
