import type { FlinkDeployment } from '../api/flink-deployment.js';
import { keyOf } from '../api/kubernetes.js';
import type { Options } from '../api/options.js';
import { ownerOfRestoreRecord } from '../api/restore-record.js';
import type { FlinkSessionJob } from '../api/session-job.js';
import type { FlinkStateSnapshot } from '../api/snapshot.js';
import type { KindName } from '../api/specs.js';
import { flinkDeployments, flinkSessionJobs, flinkStateSnapshots } from '../flink/kinds.js';
import { WatchCache } from '../kube/watch-cache.js';
import { environmentOf, type Environment } from '../reconciler/environment.js';
import { clusterKeyOf } from '../reconciler/job/session/session-cluster.js';
import { KINDS } from '../reconciler/kinds.js';
import type { Reconciler } from '../reconciler/reconciler.js';
import { isFinal, jobKey, jobKeyOf, jobReferenceOf } from '../reconciler/snapshot/resource.js';
import { ClusterCache } from '../service/cluster-cache.js';
import { DependentCache } from '../service/dependent-cache.js';
import { Controller, type PassReport, type Resource } from './controller.js';
import type { WorkQueue } from './work-queue.js';

export interface ControllersOptions extends Pick<
  Environment,
  'kube' | 'logger' | 'route' | 'defaults' | 'storage' | 'onGap'
> {
  options: () => Options;
  newId?: () => string;
  onPass?: (report: PassReport) => void;
}

/** The loops of all kinds, with their caches. Aborting the signal of their client ends every pass at once. */
export interface Controllers {
  readonly loops: { kind: string; queue: WorkQueue; cache: Pick<WatchCache<Resource>, 'values' | 'onChange'> }[];
  /** Every watched namespace has been listed. */
  isFilled(): boolean;
  /** Sets the namespaces to work in; `undefined` means all. Nothing happens before the first call. */
  watch(namespaces: readonly string[] | undefined): void;
  /** Ends the watches and starts no more passes. Resolves when the running ones, and their Events, are done. */
  stop(): Promise<void>;
}

export function createControllers({ options, onPass, ...given }: ControllersOptions): Controllers {
  const { kube, logger } = given;
  const labelSelector = options()['label.selector'];
  const clusters = new ClusterCache(kube, logger);
  const dependents = new DependentCache(kube, logger);
  const deployments = new WatchCache({ kube, logger, labelSelector, kind: flinkDeployments, slim });
  const jobs = new WatchCache({ kube, logger, labelSelector, kind: flinkSessionJobs, slim, groupBy: clusterKeyOf });
  const snapshots = new WatchCache({ kube, logger, labelSelector, kind: flinkStateSnapshots, groupBy: jobKeyOf });
  const environment = environmentOf({
    ...given,
    cache: clusters,
    dependents,
    cachedDeployment: (key) => deployments.get(key),
    cachedSnapshots: (job) => snapshots.group(job),
    onWrite: (kind, resource) => loops.find((loop) => loop.kind === kind.kind)?.cache.absorb(resource),
  });
  const loopOf = <T extends Resource>(reconciler: Reconciler<T>, cache: WatchCache<T>) => {
    const controller = new Controller({ reconciler, cache, dependents: clusters, kube, logger, options, onPass });
    const wake = controller.wake.bind(controller);
    const forget = (resource: Resource) => reconciler.forget(resource as T);
    return {
      kind: reconciler.kind.kind,
      queue: controller.queue,
      cache: cache as unknown as WatchCache<Resource>,
      wake,
      forget,
    };
  };
  const deploymentLoop = loopOf(new KINDS.FlinkDeployment.Reconciler(environment), deployments);
  const jobLoop = loopOf(new KINDS.FlinkSessionJob.Reconciler(environment), jobs);
  const snapshotLoop = loopOf<FlinkStateSnapshot & Resource>(
    new KINDS.FlinkStateSnapshot.Reconciler(environment),
    snapshots,
  );
  const byKind: Record<KindName, typeof jobLoop> = {
    FlinkDeployment: deploymentLoop,
    FlinkSessionJob: jobLoop,
    FlinkStateSnapshot: snapshotLoop,
  };
  const loops: (typeof jobLoop)[] = Object.values(byKind);
  const caches = [clusters, ...loops.map(({ cache }) => cache)];

  clusters.onChange(deploymentLoop.wake);
  dependents.onRemoval((type, { metadata: { namespace, name, labels } }) => {
    if (type === 'ingress') return deploymentLoop.wake(keyOf({ namespace, name }));
    if (type !== 'restore-record')
      return deploymentLoop.wake(clusters.resourceKeyOf(keyOf({ namespace, name: labels?.app ?? name })));
    const owner = ownerOfRestoreRecord(name);
    (owner.isSessionJob ? jobLoop : deploymentLoop).wake(keyOf({ namespace, name: owner.name }));
  });
  deployments.onChange((before, after) => {
    if (clusterState(before) === clusterState(after)) return;
    for (const job of jobs.group(keyOf((after ?? before)!.metadata))) jobLoop.wake(keyOf(job.metadata));
  });
  jobs.onChange((before, after) => {
    const key = clusterKeyOf(after ?? (before as FlinkSessionJob));
    const lifecycle = deployments.get(key)?.status?.lifecycleState;
    // Only a cluster on its way out waits for its jobs.
    if (lifecycle !== 'STABLE' && lifecycle !== 'DEPLOYED') deploymentLoop.wake(key);
  });
  snapshots.onChange((before, after) => {
    if (!before || !after || isFinal(before) || !isFinal(after)) return;
    // Its job may have older ones to clean up, or have held its next periodic one back.
    const { kind, name = '' } = jobReferenceOf(after);
    const key = keyOf({ namespace: after.metadata.namespace, name });
    loops.find((loop) => loop.kind === kind)?.wake(key);
  });
  for (const { kind, cache } of [deploymentLoop, jobLoop]) {
    cache.onChange((before, after) => {
      if (!before || (after && jobState(before) === jobState(after))) return;
      for (const snapshot of snapshots.group(jobKey(kind, before.metadata)))
        if (snapshot.metadata.deletionTimestamp || !isFinal(snapshot)) snapshotLoop.wake(keyOf(snapshot.metadata));
    });
  }

  return {
    loops,
    isFilled: () => caches.every((cache) => cache.filled),
    watch: (namespaces) => [...caches, dependents].forEach((cache) => cache.watch(namespaces)),
    async stop() {
      await Promise.all(loops.map(({ queue }) => queue.stop()));
      await Promise.all([...caches.map((cache) => cache.stop()), dependents.stop(), environment.events.flush()]);
      for (const job of jobs.values()) jobLoop.forget(job);
    },
  };
}

/** A resource carries its spec up to four times, and a fleet's memory is mostly that. */
function slim<T extends FlinkDeployment | FlinkSessionJob>(resource: T): T {
  delete resource.metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'];
  const texts = resource.status?.reconciliationStatus;
  // Equal texts are still two copies.
  if (texts?.lastStableSpec && texts.lastStableSpec === texts.lastReconciledSpec)
    texts.lastStableSpec = texts.lastReconciledSpec;
  return resource;
}

/** What a job's snapshots care about. */
const jobState = ({ status }: { status?: Resource['status'] & { jobStatus?: { state?: string } } }) =>
  [status?.observedGeneration, status?.lifecycleState, status?.jobStatus?.state].join();

/** What a session cluster's jobs care about. */
const clusterState = (cluster: FlinkDeployment | undefined) =>
  [
    cluster?.metadata.uid,
    cluster?.metadata.generation,
    cluster?.status?.lifecycleState,
    cluster?.status?.jobManagerDeploymentStatus,
    cluster?.status?.conditions?.at(-1)?.reason,
  ].join();
