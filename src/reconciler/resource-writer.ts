import { keyOf, type KubeObject, type ObjectMeta } from '../api/kubernetes.js';
import { finalizerOf } from '../flink/kinds.js';
import { hasStatus, type KubeClient } from '../kube/client.js';
import type { Notice } from '../kube/event-recorder.js';
import type { Kind } from '../kube/kinds.js';
import type { Environment } from './environment.js';
import type { EventReason } from './reasons.js';
import { OutdatedError } from './reconciler.js';

export type Report = Notice & { reason: EventReason };

/** For `.catch`, on a write that carries the version that was read. */
export const asOutdated = (cause: unknown): never => {
  throw hasStatus(cause, 404, 409) ? new OutdatedError('The resource has changed', { cause }) : cause;
};

/**
 * The one writer of a resource's status, finalizer and Events, whatever its kind. Every write carries the version that
 * was read, so a stale or deposed operator changes nothing.
 */
export class ResourceWriter<T extends KubeObject & { status?: unknown }> {
  constructor(
    private readonly environment: Environment,
    private readonly kube: KubeClient,
    private readonly kind: Kind<T>,
    /** As the server last returned it. */
    public resource: T,
  ) {}

  writeStatus(status: T['status']): Promise<void> {
    const { namespace, name, uid, resourceVersion } = this.resource.metadata;
    const update = { metadata: { namespace, name, uid, resourceVersion }, status } as T;
    return this.#keep(this.kube.replace(this.kind, update, 'status'));
  }

  /** `labels` go along in the same request. */
  async setFinalizer(present: boolean, labels?: ObjectMeta['labels']): Promise<void> {
    const { metadata } = this.resource;
    const [ours, { finalizers = [], resourceVersion }] = [finalizerOf(this.kind), metadata];
    const isSet = finalizers.includes(ours) === present;
    const changed = isSet ? undefined : present ? [...finalizers, ours] : finalizers.filter((name) => name !== ours);
    if (!changed && !labels) return;
    await this.#keep(
      this.kube.patch(this.kind, metadata, { metadata: { resourceVersion, finalizers: changed, labels } }),
    );
  }

  /** An Event and, unless someone else logs it, a log line. */
  report(notice: Report, { isLogged = true } = {}): void {
    const { events, logger } = this.environment;
    events.record(this.kind, this.resource, notice);
    if (isLogged) logger.info(notice.message, { resource: keyOf(this.resource.metadata), reason: notice.reason });
  }

  async #keep(write: Promise<T>): Promise<void> {
    this.resource = await write.catch(asOutdated);
    this.environment.onWrite?.(this.kind, this.resource);
  }
}
