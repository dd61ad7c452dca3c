import { HaRefusedError, readHa, type HaData, type HaSettings } from '../../../flink/ha/ha.js';
import { describeError } from '../../../kube/errors.js';
import type { Pass } from '../pass.js';
import { stableJson } from '../status/status.js';

/** The HA metadata of the resource's cluster, in the place that `settings` name. */
export async function readOwnHa(pass: Pass, settings: HaSettings, clusterId = pass.cluster.clusterId): Promise<HaData> {
  const { kube, cluster, desired, history } = pass;
  const { fresh, inherited, run } = history.record;
  const model = desired ?? history.reconciled;
  const ranThere = !fresh && !inherited && !!run && stableJson(run.setup.ha) === stableJson(settings);
  try {
    return await readHa(kube, cluster.namespace, clusterId, settings, model && { model, ranThere });
  } catch (error) {
    // A namespace takes its ZooKeeper along when it goes, and must not be held up by that.
    if (!(error instanceof HaRefusedError) || !pass.moment.deleting) throw error;
    pass.notify('Warning', 'CleanupFailed', `The HA metadata is left as it is: ${describeError(error)}`);
    return readHa(kube, cluster.namespace, clusterId, { type: 'none' });
  }
}
