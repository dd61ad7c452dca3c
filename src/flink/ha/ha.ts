import type { KubeClient } from '../../kube/client.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { readKubernetesHa } from './kubernetes.js';
import { readZooKeeperHa } from './zookeeper.js';

export { HaRefusedError } from './zookeeper-access.js';

export type HaSettings = ResolvedSpec['ha'];

/**
 * A cluster's HA metadata at one moment. Its changes touch only what was read, so an operator that has been
 * deposed since cannot harm the metadata of a later run.
 */
export interface HaData {
  /** The jobs that have metadata of their own, each with the id of its newest checkpoint, if it has one. */
  jobs: ReadonlyMap<string, number | undefined>;
  /** The jobs that a JobManager would recover: nobody has readied their metadata for another run. */
  recoverable: ReadonlySet<string>;
  /** Deletes all of it. */
  remove(): Promise<void>;
  /**
   * Readies it for the next JobManager, once the last one is gone. Checkpoint pointers stay. A stored job graph would
   * be recovered in place of new code, so it stays only with `keepGraphs`.
   */
  handOver(options: { keepGraphs: boolean }): Promise<void>;
  /** Keeps a later JobManager from recovering one job. */
  dropGraph(jobId: string): Promise<void>;
}

/** What lets the operator reach a ZooKeeper outside the resource's namespace. */
export interface HaAccess {
  /** Any model of the resource: it has the administrator's settings and the credentials. */
  model: ResolvedSpec;
  /** The status records a run with these HA settings, so metadata that nobody has claimed is this resource's. */
  ranThere: boolean;
}

export async function readHa(
  kube: KubeClient,
  namespace: string,
  clusterId: string,
  ha: HaSettings,
  access?: HaAccess,
): Promise<HaData> {
  // Whatever the type: an earlier run may have left ConfigMaps that a later one would recover.
  const configMaps = await readKubernetesHa(kube, namespace, clusterId);
  if (ha.type !== 'zookeeper') return configMaps;
  const zooKeeper = await readZooKeeperHa(kube, namespace, clusterId, ha, access);
  return { ...zooKeeper, remove: () => zooKeeper.remove().then(() => configMaps.remove()) };
}
