import type { ConfigMap } from '../../api/kubernetes.js';
import { configMaps } from '../../kube/kinds.js';
import { mergePatch } from '../server/documents.js';
import type { Registry } from '../server/registry.js';
import { Refusal } from '../server/status.js';
import type { Operator } from './graph.js';
import { isAtLeast, type Launch } from './launch.js';
import type { Snapshot } from './state-store.js';

/** A job as `main()` built it. */
export interface JobGraph {
  jobId: string;
  resource: string;
  jar: string | undefined;
  operators: Operator[];
  /** The configuration that it was built with: class, arguments, parallelism, savepoint path and the rest. */
  settings: Record<string, string | string[]>;
}

/** A snapshot that the job can fail over to. It deletes only those that it owns. */
export type Retained = Snapshot & { owned: boolean };

const encode = (handle: object) => Buffer.from(JSON.stringify(handle)).toString('base64');
const LEADER = 'org.apache.flink.k8s.leader.';

export const usesKubernetesHa = ({ settings }: Launch): boolean =>
  /^kubernetes$|\.KubernetesHaServicesFactory$/i.test(
    settings.text('high-availability.type', 'recovery.mode', 'high-availability') ?? '',
  );

/** One cluster's Kubernetes HA ConfigMaps. The handles in them are JSON, where Flink's are serialised Java. */
export class HaStore {
  readonly #graphPrefix: string;
  /** The pointers as last written, so that a checkpoint encodes only its own. */
  readonly #encoded = new WeakMap<Retained, string>();

  constructor(
    private readonly registry: Registry,
    private readonly launch: Launch,
  ) {
    this.#graphPrefix = isAtLeast(launch.version, '2.0') ? 'executionPlan-' : 'jobGraph-';
  }

  takeLeadership(): void {
    const { random, clock } = this.registry;
    const holderIdentity = random.uuid();
    const now = new Date(clock.now()).toISOString();
    const lease = JSON.stringify({ holderIdentity, leaseDuration: 'PT15S', acquireTime: now, renewTime: now });
    const address = `${holderIdentity},pekko.tcp://flink@${this.launch.pod.status?.podIP}:6123`;
    this.#ensure('cluster');
    this.#patch('cluster', {
      metadata: { annotations: { 'control-plane.alpha.kubernetes.io/leader': lease } },
      data: Object.fromEntries(['dispatcher', 'resourcemanager', 'restserver'].map((part) => [LEADER + part, address])),
    });
  }

  graphs(): JobGraph[] {
    return this.#handles('cluster', this.#graphPrefix);
  }

  register(graph: JobGraph): void {
    this.#patch('cluster', { data: { [this.#graphPrefix + graph.jobId]: encode(graph) } });
    this.#ensure(graph.jobId);
  }

  /** Oldest first. */
  checkpoints(jobId: string): Retained[] {
    return this.#handles<Retained>(jobId, 'checkpointID-').sort((a, b) => a.id - b.id);
  }

  nextCheckpointId(jobId: string): number {
    return Number(this.#read(jobId)?.data?.counter ?? 1);
  }

  /** False when the job's ConfigMap has been deleted under it. */
  point(jobId: string, retained: Retained[], nextId: number): boolean {
    const current = this.#read(jobId);
    if (!current) return false;
    const data: Record<string, string> = { counter: String(nextId) };
    for (const snapshot of retained) {
      if (!this.#encoded.has(snapshot)) this.#encoded.set(snapshot, encode(snapshot));
      data[`checkpointID-${String(snapshot.id).padStart(19, '0')}`] = this.#encoded.get(snapshot)!;
    }
    this.registry.update(configMaps, { ...current, data });
    return true;
  }

  forget(jobId: string): void {
    this.#patch('cluster', { data: { [this.#graphPrefix + jobId]: null } });
    if (this.#read(jobId)) this.registry.delete(configMaps, this.#ref(jobId));
  }

  #ref(part: string) {
    return { namespace: this.launch.namespace, name: `${this.launch.clusterId}-${part}-config-map` };
  }

  #read(part: string): ConfigMap | undefined {
    return this.registry.get(configMaps, this.#ref(part));
  }

  #handles<T>(part: string, prefix: string): T[] {
    return Object.entries(this.#read(part)?.data ?? {})
      .filter(([key]) => key.startsWith(prefix))
      .map(([, handle]) => JSON.parse(Buffer.from(handle, 'base64').toString()) as T);
  }

  #ensure(part: string): void {
    if (this.#read(part)) return;
    const { clusterId, version } = this.launch;
    const marker = isAtLeast(version, '2.0') ? undefined : { 'configmap-type': 'high-availability' };
    const labels = { app: clusterId, type: 'flink-native-kubernetes', ...marker };
    try {
      this.registry.create(configMaps, { metadata: { ...this.#ref(part), labels } });
    } catch (error) {
      // The namespace is being deleted, and this JobManager with it.
      if (!(error instanceof Refusal)) throw error;
    }
  }

  #patch(part: string, patch: object): void {
    const current = this.#read(part);
    if (current) this.registry.update(configMaps, mergePatch(current, patch) as ConfigMap);
  }
}
