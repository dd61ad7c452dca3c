import type { ClusterObjects } from '../flink/objects/objects.js';
import type { FlinkService, ObservedCluster, ScaleRequest, ServiceContext, TeardownOptions } from './flink-service.js';
import { releaseHeld, setReplicas, submitHeld } from './submission.js';
import { deleteDeployment } from './teardown.js';

/** Clusters whose TaskManagers are a second Deployment. */
export class StandaloneFlinkService implements FlinkService {
  constructor(private readonly context: ServiceContext) {}

  submit(objects: ClusterObjects): ReturnType<FlinkService['submit']> {
    return submitHeld(this.context.kube, objects);
  }

  release(cluster: ObservedCluster): Promise<void> {
    return releaseHeld(this.context.kube, cluster);
  }

  async scale({ cluster, to }: ScaleRequest): Promise<boolean> {
    if (!cluster.taskManager) return false;
    await setReplicas(this.context.kube, cluster.taskManager, to.taskManagers);
    return true;
  }

  async deleteCluster(cluster: ObservedCluster, options: TeardownOptions): Promise<void> {
    // The JobManager first: it would answer the loss of its TaskManagers by failing the job.
    const timeoutMs = await deleteDeployment(
      this.context,
      cluster,
      { what: 'JobManager', deployment: cluster.jobManager, component: 'jobmanager' },
      options,
    );
    const taskManagers = { what: 'the TaskManagers of', deployment: cluster.taskManager };
    await deleteDeployment(this.context, cluster, taskManagers, { ...options, timeoutMs });
  }
}
