import type { Options } from '../../api/options.js';
import type { FlinkStateSnapshot, SnapshotStatus } from '../../api/snapshot.js';
import { baselineFor } from '../../flink/config/defaults.js';
import { finalizerOf, flinkStateSnapshots } from '../../flink/kinds.js';
import { redactor } from '../../flink/redact.js';
import type { KubeClient } from '../../kube/client.js';
import type { Notice } from '../../kube/event-recorder.js';
import type { Environment } from '../environment.js';
import type { EventReason } from '../reasons.js';
import { ResourceWriter } from '../resource-writer.js';
import type { Access } from './jobs.js';
import { disposes, labelsOf } from './resource.js';

export const FINALIZER = finalizerOf(flinkStateSnapshots);

/** One pass over a FlinkStateSnapshot. */
export class SnapshotPass implements Access {
  readonly namespace: string;
  readonly #writer: ResourceWriter<FlinkStateSnapshot>;

  constructor(
    readonly environment: Environment,
    readonly kube: KubeClient,
    resource: FlinkStateSnapshot,
  ) {
    this.namespace = resource.metadata.namespace ?? '';
    this.#writer = new ResourceWriter(environment, kube, flinkStateSnapshots, resource);
  }

  get resource(): FlinkStateSnapshot {
    return this.#writer.resource;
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

  notify(type: Notice['type'], reason: EventReason, text: string): void {
    this.#writer.report({ type, reason, message: this.excerpt(text), component: 'Snapshot' });
  }

  write(status: SnapshotStatus): Promise<void> {
    return this.#writer.writeStatus({ ...status, error: status.error && this.excerpt(status.error) });
  }

  /** Puts a problem into status and an Event, unless it is there already. */
  async report(reason: EventReason, error: string): Promise<void> {
    if (this.status.error === this.excerpt(error)) return;
    await this.write({ state: 'TRIGGER_PENDING', ...this.status, error });
    this.notify('Warning', reason, error);
  }

  /** Brings the labels up to date. Only a snapshot with files to dispose of is given a finalizer. */
  async mark(): Promise<void> {
    const { labels: present = {}, finalizers = [], deletionTimestamp } = this.resource.metadata;
    const labels = labelsOf(this.resource);
    const isLabelled = Object.entries(labels).every(([key, value]) => present[key] === value);
    const needsFinalizer = disposes(this.resource) || finalizers.includes(FINALIZER);
    if (!deletionTimestamp) await this.#writer.setFinalizer(needsFinalizer, isLabelled ? undefined : labels);
  }

  release(): Promise<void> {
    return this.#writer.setFinalizer(false);
  }
}
