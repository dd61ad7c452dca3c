import { crds as flinkCrds } from '../api/crds.js';
import type { CustomResourceDefinition } from '../api/kubernetes.js';
import type { KubeClient } from '../kube/client.js';
import type { Clock } from '../kube/clock.js';
import type { Transport } from '../kube/transport.js';
import { Journal } from './flink/journal.js';
import { SimulatedFlink } from './flink/simulated-flink.js';
import { StateStore } from './flink/state-store.js';
import type { FlinkTimings } from './flink/world.js';
import { MockApiServer, type ApiTimings, type MockApiServerOptions } from './server/api-server.js';
import { frozen } from './server/documents.js';
import type { Endpoint } from './server/endpoint.js';
import { DeploymentController } from './workloads/deployment-controller.js';
import { Kubelet, type KubeletTimings } from './workloads/kubelet.js';

export interface Timings extends ApiTimings, KubeletTimings, FlinkTimings {
  /** How long the Deployment controller takes to react. */
  controllerMs: number;
}

/** Short enough to watch in real time. */
const DEFAULT_TIMINGS: Omit<Timings, keyof ApiTimings> = {
  controllerMs: 5,
  podStartMs: 30,
  podStopMs: 100,
  retryMs: 1000,
  jobManagerStartMs: 300,
  taskManagerStartMs: 100,
  mainMs: 50,
  restoreMs: 30,
  snapshotMs: 100,
  cancelMs: 50,
  restartDelayMs: 1000,
  haCleanupMs: 20,
};

export interface MockClusterOptions extends Omit<MockApiServerOptions, 'timings'> {
  timings?: Partial<Timings>;
  /** Give several clusters the same of each, and a job can move between them and be judged as one. */
  storage?: StateStore;
  journal?: Journal;
}

/** Shared, because a simulation makes thousands of clusters from the same large schemas. */
let ownCrds: CustomResourceDefinition[] | undefined;

/** A Kubernetes cluster that runs Flink. Unless `crds` says otherwise, this operator's CRDs are installed. */
export class MockCluster {
  readonly api: MockApiServer;
  readonly kubelet: Kubelet;
  readonly flink: SimulatedFlink;
  readonly clock: Clock;
  /** May be changed at any time. */
  readonly timings: Timings;

  constructor({ storage = new StateStore(), journal = new Journal(), ...options }: MockClusterOptions = {}) {
    this.api = new MockApiServer({ ...options, crds: options.crds ?? (ownCrds ??= frozen(flinkCrds())) });
    this.clock = this.api.clock;
    this.timings = Object.assign(this.api.timings, DEFAULT_TIMINGS, options.timings);
    new DeploymentController(this.api.registry, this.timings);
    this.kubelet = new Kubelet(this.api.registry, this.timings);
    this.api.podLog = (pod, previous) => this.kubelet.logOf(pod, previous);
    this.flink = new SimulatedFlink(this.api, this.kubelet, this.timings, storage, journal);
  }

  transport(client?: string): Transport {
    return this.api.transport(client);
  }

  client(name?: string): KubeClient {
    return this.api.client(name);
  }

  listen(client?: string): Promise<Endpoint> {
    return this.api.listen(client);
  }

  close(): Promise<void> {
    return this.api.close();
  }
}
