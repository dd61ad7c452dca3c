import { enablementsCondition } from '../../karmada/enablements.js';
import { clusters, type Cluster } from '../../karmada/objects.js';
import type { KubeClient } from '../../kube/client.js';
import type { Clock } from '../../kube/clock.js';
import { discoverApis } from '../../kube/discovery.js';
import type { MockApiServer } from '../server/api-server.js';

/** How far Karmada is behind. Each may be changed at any time. */
export interface KarmadaLag {
  /** From a change on the control plane until the member gets it. */
  dispatchMs: number;
  /** From a change to a copy until Karmada sees it. */
  reflectMs: number;
  /** Between two collections of `apiEnablements`: `--cluster-status-update-frequency`. */
  statusPeriodMs: number;
}

/** `--cluster-failure-threshold` */
const FAILURE_THRESHOLD_MS = 30_000;
const NOT_READY = { key: 'cluster.karmada.io/not-ready', effect: 'NoSchedule' };

/** One member of a `MockKarmada`, and the controller that keeps its Cluster's status. */
export class MockMember {
  /** While false, neither Karmada nor `fleet` gets an answer. What runs inside the member goes on. */
  reachable = true;
  readonly client: KubeClient;
  #lastAnswer: number;

  constructor(
    readonly name: string,
    readonly server: MockApiServer,
    readonly lag: KarmadaLag,
    private readonly controlPlane: MockApiServer,
    private readonly clock: Clock,
  ) {
    this.client = server.client('karmada');
    this.#lastAnswer = clock.now();
    server.intercept(({ client }) => (client === 'karmada' && !this.reachable ? { drop: 'before' } : undefined));
    controlPlane.create(clusters, { metadata: { name }, spec: {} });
    void this.#collect();
  }

  async #collect(): Promise<void> {
    if (this.reachable) {
      const found = await discoverApis(this.client);
      this.#lastAnswer = this.clock.now();
      this.#publish(true, { apiEnablements: found.apis, conditions: [enablementsCondition(found)] });
    } else if (this.clock.now() - this.#lastAnswer >= FAILURE_THRESHOLD_MS) {
      this.#publish(false);
    }
    this.clock.after(this.lag.statusPeriodMs, () => void this.#collect());
  }

  /** Without a new status the old list stays, and still calls itself complete. */
  #publish(ready: boolean, status?: Cluster['status']): void {
    if (!this.controlPlane.get(clusters, { name: this.name })) return;
    this.controlPlane.edit(clusters, { name: this.name }, (cluster: Cluster) => {
      const { apiEnablements, conditions = [] } = status ?? cluster.status ?? {};
      const others = conditions.filter(({ type }) => type !== 'Ready');
      cluster.status = { apiEnablements, conditions: [...others, { type: 'Ready', status: ready ? 'True' : 'False' }] };
      const taints = (cluster.spec?.taints ?? []).filter(({ key }) => key !== NOT_READY.key);
      if (!ready) taints.push(NOT_READY);
      cluster.spec = { ...cluster.spec, taints: taints.length > 0 ? taints : undefined };
    });
  }
}
