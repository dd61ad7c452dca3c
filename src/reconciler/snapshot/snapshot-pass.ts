import { keyOf } from '../../api/kubernetes.js';
import type { Options } from '../../api/options.js';
import type { FlinkStateSnapshot, SnapshotStatus } from '../../api/snapshot.js';
import { baselineFor } from '../../flink/config/defaults.js';
import { finalizerOf, flinkStateSnapshots } from '../../flink/kinds.js';
import { redactor } from '../../flink/redact.js';
import { hasStatus, type KubeClient } from '../../kube/client.js';
import type { Notice } from '../../kube/event-recorder.js';
import type { Environment } from '../environment.js';
import { OutdatedError } from '../reconciler.js';
import type { Access } from './jobs.js';
import { disposes, labelsOf } from './resource.js';

export const FINALIZER = finalizerOf(flinkStateSnapshots);

/** One pass over a FlinkStateSnapshot. Every write carries the version that was read, so a stale pass changes nothing. */
export class SnapshotPass implements Access {
  readonly namespace: string;

  constructor(
    readonly environment: Environment,
    readonly kube: KubeClient,
    public resource: FlinkStateSnapshot,
  ) {
    this.namespace = resource.metadata.namespace ?? '';
  }

  get status(): SnapshotStatus {
    return this.resource.status ?? {};
  }

  get now(): number {
    return this.kube.clock.now();
  }

  get options(): Options {
    return baselineFor(this.environment.defaults(), this.namespace).options;
  }

  excerpt(text: string): string {
    const redact = redactor(this.resource.spec, { flinkConfiguration: this.environment.defaults().config });
    return redact(text).slice(0, this.options['exception.field.max.length']);
  }

  notify(type: Notice['type'], reason: string, text: string): void {
    const message = this.excerpt(text);
    this.environment.events.record(flinkStateSnapshots, this.resource, {
      type,
      reason,
      message,
      component: 'Snapshot',
    });
    this.environment.logger.info(message, { resource: keyOf(this.resource.metadata), reason });
  }

  async write(status: SnapshotStatus): Promise<void> {
    const { namespace, name, uid, resourceVersion } = this.resource.metadata;
    const error = status.error && this.excerpt(status.error);
    const update = { metadata: { namespace, name, uid, resourceVersion }, status: { ...status, error } };
    await this.#keep(this.kube.replace(flinkStateSnapshots, update as FlinkStateSnapshot, 'status'));
  }

  /** Puts a problem into status and an Event, unless it is there already. */
  async report(reason: string, error: string): Promise<void> {
    if (this.status.error === this.excerpt(error)) return;
    await this.write({ state: 'TRIGGER_PENDING', ...this.status, error });
    this.notify('Warning', reason, error);
  }

  /** Brings the labels up to date. Only a snapshot with files to dispose of is given a finalizer. */
  async mark(): Promise<void> {
    const { labels: present = {}, finalizers = [], deletionTimestamp } = this.resource.metadata;
    const labels = labelsOf(this.resource);
    const lacksFinalizer = disposes(this.resource) && !finalizers.includes(FINALIZER);
    const isLabelled = Object.entries(labels).every(([key, value]) => present[key] === value);
    if (deletionTimestamp || (isLabelled && !lacksFinalizer)) return;
    await this.#patch({ labels, finalizers: lacksFinalizer ? [...finalizers, FINALIZER] : undefined });
  }

  release(): Promise<void> {
    return this.#patch({ finalizers: this.resource.metadata.finalizers?.filter((name) => name !== FINALIZER) });
  }

  #patch(changes: object): Promise<void> {
    const { metadata } = this.resource;
    const patch = { metadata: { resourceVersion: metadata.resourceVersion, ...changes } };
    return this.#keep(this.kube.patch(flinkStateSnapshots, metadata, patch));
  }

  async #keep(write: Promise<FlinkStateSnapshot>): Promise<void> {
    this.resource = await write.catch((cause: unknown) => {
      throw hasStatus(cause, 404, 409) ? new OutdatedError('The resource has changed', { cause }) : cause;
    });
    this.environment.onWrite?.(flinkStateSnapshots, this.resource);
  }
}
