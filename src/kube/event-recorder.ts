import { createHash } from 'node:crypto';
import { keyOf, type KubeObject } from '../api/kubernetes.js';
import { hasStatus, tolerate, type KubeClient } from './client.js';
import { wallTime } from './clock.js';
import { describeError } from './errors.js';
import { events, type Kind } from './kinds.js';
import type { Logger } from './logger.js';

export interface Notice {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  component?: string;
  annotations?: Record<string, string>;
}

const MAX_MESSAGE_LENGTH = 2048;

/** Writes Events in the background. A failed or slow write holds up nothing. */
export class EventRecorder {
  readonly #writing = new Map<string, Promise<void>>();

  constructor(
    private readonly kube: KubeClient,
    private readonly logger: Logger,
  ) {}

  /** A repeat of an earlier notice raises that Event's count. */
  record(kind: Kind, about: KubeObject, notice: Notice): void {
    const { type, reason, message, component = 'Operator' } = notice;
    const hash = createHash('sha256').update([about.metadata.uid, type, reason, message].join('\n'));
    const name = `${component.toLowerCase()}.${hash.digest('hex').slice(0, 20)}`;
    const written = (this.#writing.get(name) ?? Promise.resolve())
      .then(() => this.#write(name, kind, about, { ...notice, component }))
      .catch((error: unknown) => {
        // A namespace that is being deleted takes no Events, and RBAC may leave them out on purpose.
        const level = hasStatus(error, 403) || this.kube.signal?.aborted ? 'debug' : 'warn';
        this.logger[level]('Event not written', { resource: keyOf(about.metadata), error: describeError(error) });
      })
      .finally(() => this.#writing.get(name) === written && this.#writing.delete(name));
    this.#writing.set(name, written);
  }

  /** Resolves when the writes begun so far are over. */
  async flush(): Promise<void> {
    await Promise.all(this.#writing.values());
  }

  async #write(name: string, { apiVersion, kind }: Kind, { metadata }: KubeObject, notice: Notice): Promise<void> {
    const { namespace, uid } = metadata;
    const now = new Date(wallTime(this.kube.clock)).toISOString();
    const created = await this.kube
      .create(events, {
        metadata: { name, namespace, annotations: notice.annotations },
        involvedObject: { apiVersion, kind, namespace, name: metadata.name, uid },
        type: notice.type,
        reason: notice.reason,
        message: notice.message.slice(0, MAX_MESSAGE_LENGTH),
        source: { component: notice.component },
        count: 1,
        firstTimestamp: now,
        lastTimestamp: now,
      })
      .catch(tolerate(409));
    if (created) return;
    const earlier = await this.kube.get(events, { namespace, name });
    await this.kube.patch(
      events,
      { namespace, name },
      { metadata: { annotations: notice.annotations }, count: (earlier?.count ?? 1) + 1, lastTimestamp: now },
    );
  }
}
