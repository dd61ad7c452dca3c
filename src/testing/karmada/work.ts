import { isDeepStrictEqual } from 'node:util';
import { TEMPLATE_GENERATION, TEMPLATE_UID } from '../../api/karmada.js';
import type { KubeObject } from '../../api/kubernetes.js';
import type { CopyStatus } from '../../karmada/objects.js';
import type { KubeClient } from '../../kube/client.js';
import type { Clock } from '../../kube/clock.js';
import type { Kind } from '../../kube/kinds.js';

export type Manifest = KubeObject & { status?: object };

const MANAGED = 'karmada.io/managed';
/** Karmada's retry delay doubles between these, and nothing but success resets it. */
const RETRY_MS = { first: 5, most: 1_000_000 };

export interface WorkContext {
  member: string;
  client: KubeClient;
  clock: Clock;
  kind: Kind<Manifest>;
  isHealthy: (copy: Manifest) => boolean;
  /** Called when `status` or `finished` may have changed. */
  report: () => void;
}

/** Keeps one object's copy on one member as its template asks, as Karmada's execution controller does. */
export class Work {
  status: CopyStatus;
  /** True once the member has accepted the copy's deletion. Karmada does not wait for finalizers. */
  finished = false;
  withdrawn = false;

  readonly #context: WorkContext;
  #manifest: Manifest;
  #queue = Promise.resolve();
  #retry: { ms: number; cancel: () => void } | undefined;

  constructor(context: WorkContext, template: Manifest, lagMs: number) {
    this.#context = context;
    this.#manifest = manifestOf(template);
    this.status = { clusterName: context.member, health: 'Unknown' };
    this.syncAfter(lagMs);
  }

  send(template: Manifest, lagMs: number): void {
    const manifest = manifestOf(template);
    if (!this.withdrawn && isDeepStrictEqual(manifest, this.#manifest)) return;
    [this.#manifest, this.withdrawn, this.finished] = [manifest, false, false];
    this.syncAfter(lagMs);
  }

  withdraw(lagMs: number): void {
    if (this.withdrawn) return;
    this.withdrawn = true;
    this.syncAfter(lagMs);
  }

  syncAfter(ms: number): () => void {
    return this.#context.clock.after(ms, () => void (this.#queue = this.#queue.then(() => this.#sync())));
  }

  async #sync(): Promise<void> {
    if (this.finished) return;
    const { client, kind, member: clusterName, isHealthy, report } = this.#context;
    this.#retry?.cancel();
    let copy: Manifest | undefined | null = null;
    try {
      copy = await client.get(kind, this.#manifest.metadata);
      if (this.withdrawn) {
        if (copy?.metadata.labels?.[MANAGED]) await client.delete(kind, copy.metadata);
        this.finished = this.withdrawn;
      } else {
        copy = copy ? await this.#overwrite(copy) : await client.create(kind, this.#manifest);
        const health = isHealthy(copy) ? 'Healthy' : 'Unhealthy';
        this.status = { clusterName, applied: true, health, status: copy.status };
      }
      this.#retry = undefined;
    } catch (error) {
      // A member that does not answer keeps the health that it last had.
      if (copy !== null) this.status = { clusterName, appliedMessage: (error as Error).message, health: 'Unknown' };
      const ms = Math.min(this.#retry ? 2 * this.#retry.ms : RETRY_MS.first, RETRY_MS.most);
      this.#retry = { ms, cancel: this.syncAfter(ms) };
    }
    report();
  }

  /** Undoes edits made on the member, but keeps its status, finalizers, owners, labels and annotations. */
  async #overwrite(copy: Manifest): Promise<Manifest> {
    if (!copy.metadata.labels?.[MANAGED])
      throw new Error('the object exists on the member and is not managed by Karmada');
    const { labels, annotations } = this.#manifest.metadata;
    const metadata = {
      ...copy.metadata,
      labels: { ...copy.metadata.labels, ...labels },
      annotations: { ...copy.metadata.annotations, ...annotations },
    };
    const wanted = { ...this.#manifest, metadata, ...(copy.status && { status: copy.status }) };
    return isDeepStrictEqual(wanted, copy) ? copy : this.#context.client.replace(this.#context.kind, wanted);
  }
}

function manifestOf({ metadata, status, ...body }: Manifest): Manifest {
  const { name, namespace, labels, annotations, uid = '', generation = 0 } = metadata;
  return {
    ...body,
    metadata: {
      name,
      namespace,
      labels: { ...labels, [MANAGED]: 'true' },
      annotations: { ...annotations, [TEMPLATE_UID]: uid, [TEMPLATE_GENERATION]: String(generation) },
    },
  };
}
