import { keyOf, type KubeObject, type ObjectRef } from '../api/kubernetes.js';
import { RESTORE_RECORD_LABEL } from '../api/restore-record.js';
import type { KubeClient } from '../kube/client.js';
import { configMaps, ingresses, services, type Kind } from '../kube/kinds.js';
import type { Logger } from '../kube/logger.js';
import { WatchCache } from '../kube/watch-cache.js';
import { FLINK_SELECTOR, MOUNTED_LABEL } from './cluster-objects.js';

export type DependentType = 'service' | 'config' | 'restore-record' | 'ingress';

const SELECTIONS: Record<DependentType, { kind: Kind; labelSelector: string }> = {
  service: { kind: services, labelSelector: FLINK_SELECTOR },
  config: { kind: configMaps, labelSelector: MOUNTED_LABEL },
  'restore-record': { kind: configMaps, labelSelector: RESTORE_RECORD_LABEL },
  ingress: { kind: ingresses, labelSelector: 'component=ingress' },
};

/** The names of the Services, ConfigMaps and Ingresses of all Flink clusters, so that a deletion is seen without asking. */
export class DependentCache {
  /** Goes up whenever one of them goes. */
  removals = 0;
  readonly #caches = new Map<DependentType, WatchCache<KubeObject>>();
  readonly #listeners = new Set<(type: DependentType, object: KubeObject) => void>();
  /** Absent until `watch` and after `stop`. */
  #scope?: { namespaces: readonly string[] | undefined };

  constructor(
    private readonly kube: KubeClient,
    private readonly logger: Logger,
  ) {}

  /** Nothing waits for these lists: an operator that may not make them still works. */
  watch(namespaces: readonly string[] | undefined): void {
    this.#scope = { namespaces };
    for (const cache of this.#caches.values()) cache.watch(namespaces);
    for (const type of ['service', 'config', 'restore-record'] as const) this.follow(type);
  }

  /** Ingresses are followed only on request, since those who use none need not grant the right. */
  follow(type: DependentType): void {
    if (!this.#scope || this.#caches.has(type)) return;
    const cache = new WatchCache({ kube: this.kube, logger: this.logger, ...SELECTIONS[type], slim, isOptional: true });
    cache.onChange((before, after) => {
      if (!before || after) return;
      this.removals++;
      for (const listener of this.#listeners) listener(type, before);
    });
    this.#caches.set(type, cache);
    cache.watch(this.#scope.namespaces);
  }

  async stop(): Promise<void> {
    this.#scope = undefined;
    await Promise.all([...this.#caches.values()].map((cache) => cache.stop()));
  }

  /** Gives `undefined` until the namespace has been listed. It may lag, and misses an object that has lost its labels. */
  has(type: DependentType, ref: ObjectRef): boolean | undefined {
    const cache = this.#caches.get(type);
    return cache?.covers(ref.namespace ?? '') ? !!cache.get(keyOf(ref)) : undefined;
  }

  onRemoval(listener: (type: DependentType, object: KubeObject) => void): void {
    this.#listeners.add(listener);
  }
}

function slim({ metadata: { namespace, name, resourceVersion, labels } }: KubeObject): KubeObject {
  return { metadata: { namespace, name, resourceVersion, labels: labels?.app ? { app: labels.app } : undefined } };
}
