import { keyOf, type Deployment } from '../api/kubernetes.js';
import type { ClusterObjects } from '../flink/objects/objects.js';
import { FlinkApiError } from '../flink/rest/rest.js';
import { deleteBlocking } from '../kube/delete-blocking.js';
import { describeError } from '../kube/errors.js';
import { isHeld } from './cluster-objects.js';
import type { FlinkService, ObservedCluster, ScaleRequest, ServiceContext, TeardownOptions } from './flink-service.js';
import { releaseHeld, setReplicas, submitHeld } from './submission.js';
import { deleteDeployment, partsOf } from './teardown.js';

const LONGEST_SCALE_DOWN_MS = 60_000;

/** Clusters whose JobManager creates its own TaskManager pods. */
export class NativeFlinkService implements FlinkService {
  constructor(private readonly context: ServiceContext) {}

  submit(objects: ClusterObjects): ReturnType<FlinkService['submit']> {
    return submitHeld(this.context.kube, objects);
  }

  release(cluster: ObservedCluster): Promise<void> {
    return releaseHeld(this.context.kube, cluster);
  }

  async scale({ to, rest, jobId = '' }: ScaleRequest): Promise<boolean> {
    try {
      const requirements = await rest.resourceRequirements(jobId);
      for (const [vertex, { parallelism }] of Object.entries(requirements)) {
        parallelism.upperBound = to.vertexOverrides[vertex] ?? parallelism.upperBound;
        parallelism.lowerBound = Math.min(parallelism.lowerBound, parallelism.upperBound);
      }
      await rest.setResourceRequirements(jobId, requirements);
      return true;
    } catch (error) {
      if (error instanceof FlinkApiError) return false;
      throw error;
    }
  }

  async deleteCluster(cluster: ObservedCluster, options: TeardownOptions): Promise<void> {
    const { jobManager } = cluster;
    let { timeoutMs } = options;
    if (jobManager && !jobManager.metadata.deletionTimestamp && !isHeld(jobManager)) {
      const budget = Math.min(LONGEST_SCALE_DOWN_MS, timeoutMs / 2);
      timeoutMs -= await this.#stopJobManager(cluster, jobManager, budget);
    }
    await deleteDeployment(
      this.context,
      cluster,
      { what: 'cluster', deployment: jobManager },
      { ...options, timeoutMs },
    );
  }

  /**
   * A live JobManager replaces its dying TaskManagers, and a pod stopped that early sits out its whole grace period.
   * This step only saves time, so its failure must not keep the deletion from being tried. Returns the time it took.
   */
  async #stopJobManager(cluster: ObservedCluster, jobManager: Deployment, budgetMs: number): Promise<number> {
    const { kube, logger } = this.context;
    const began = kube.clock.now();
    const scaleToZero = async () => {
      await setReplicas(kube, jobManager, 0);
      return partsOf(this.context, cluster, { component: 'jobmanager' });
    };
    try {
      await deleteBlocking(`the shutdown of JobManager ${cluster.clusterId}`, scaleToZero, budgetMs, kube);
    } catch (error) {
      kube.signal?.throwIfAborted();
      logger.warn('Could not scale the JobManager to zero; deleting its Deployment anyway', {
        resource: keyOf({ namespace: cluster.namespace, name: cluster.clusterId }),
        error: describeError(error),
      });
    }
    return Math.min(budgetMs, kube.clock.now() - began);
  }
}
