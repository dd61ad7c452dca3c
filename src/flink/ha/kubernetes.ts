import type { ConfigMap } from '../../api/kubernetes.js';
import { tolerate, type KubeClient } from '../../kube/client.js';
import { configMaps } from '../../kube/kinds.js';
import { labelsOf } from '../names.js';
import type { HaData } from './ha.js';

const LEASE = 'control-plane.alpha.kubernetes.io/leader';
const LEADER_ADDRESS = /^org\.apache\.flink\.k8s\.leader\./;
const JOB_GRAPH = /^(jobGraph|executionPlan)-/;
const CHECKPOINT = /^checkpointID-(\d+)$/;

export async function readKubernetesHa(kube: KubeClient, namespace: string, clusterId: string): Promise<HaData> {
  // Flink labels these as native in standalone mode too.
  const labels = Object.entries(labelsOf('native', clusterId)).map(([key, value]) => `${key}=${value}`);
  const labelled = await kube.list(configMaps, { namespace, labelSelector: labels.join() });
  const roleOf = ({ metadata: { name } }: ConfigMap) =>
    name.startsWith(`${clusterId}-`) ? name.slice(clusterId.length + 1) : '';
  const maps = labelled.filter((map) => /^(cluster-config-map|\w{32}-config-map|.*-leader)$/.test(roleOf(map)));

  const jobs = new Map<string, number | undefined>();
  for (const map of maps) {
    const jobId = /^([0-9a-f]{32})-(config-map|jobmanager-leader)$/.exec(roleOf(map))?.[1];
    if (!jobId || map.metadata.deletionTimestamp) continue;
    const ids = Object.keys(map.data ?? {}).flatMap((key) => CHECKPOINT.exec(key)?.[1] ?? []);
    jobs.set(jobId, ids.length > 0 ? Math.max(...ids.map(Number)) : undefined);
  }

  const graphs = maps.flatMap(({ data = {} }) => Object.keys(data).filter((key) => JOB_GRAPH.test(key)));

  return {
    jobs,
    recoverable: new Set(graphs.map((key) => key.replace(JOB_GRAPH, ''))),
    async remove() {
      await Promise.all(maps.map((map) => kube.delete(configMaps, map.metadata)));
    },
    async dropGraph(jobId) {
      for (const { metadata, data = {} } of maps) {
        const key = Object.keys(data).find((key) => JOB_GRAPH.test(key) && key.endsWith(jobId));
        const patch = key && { metadata: { resourceVersion: metadata.resourceVersion }, data: { [key]: null } };
        if (patch) await kube.patch(configMaps, metadata, patch).catch(tolerate(404));
      }
    },
    async handOver({ keepGraphs }) {
      const isStale = (key: string) => LEADER_ADDRESS.test(key) || (!keepGraphs && JOB_GRAPH.test(key));
      for (const { metadata, data = {} } of maps) {
        const stale = Object.keys(data).filter(isStale);
        if (stale.length === 0) continue;
        const lease = metadata.annotations?.[LEASE];
        await kube
          .patch(configMaps, metadata, {
            metadata: { resourceVersion: metadata.resourceVersion, annotations: lease && { [LEASE]: expire(lease) } },
            data: Object.fromEntries(stale.map((key) => [key, null])),
          })
          .catch(tolerate(404));
      }
    },
  };
}

/** The holder is gone, so its successor need not sit out the rest of the lease. */
const expire = (lease: string): string => lease.replace(/("renewTime"\s*:\s*")\d{4}/, (_, key: string) => `${key}2000`);
