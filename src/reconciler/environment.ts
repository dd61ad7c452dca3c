import { randomBytes } from 'node:crypto';
import type { FlinkDeployment } from '../api/flink-deployment.js';
import type { KubeObject } from '../api/kubernetes.js';
import type { FlinkStateSnapshot } from '../api/snapshot.js';
import type { Defaults } from '../flink/model/resolved-spec.js';
import { proxyRoute, type RestRoute } from '../flink/rest/route.js';
import type { OpenStorage } from '../flink/storage/storage.js';
import type { KubeClient } from '../kube/client.js';
import { EventRecorder } from '../kube/event-recorder.js';
import type { Kind } from '../kube/kinds.js';
import type { Logger } from '../kube/logger.js';
import type { ClusterCache } from '../service/cluster-cache.js';
import type { DependentCache } from '../service/dependent-cache.js';

/** What every reconciler works with. */
export interface Environment {
  kube: KubeClient;
  logger: Logger;
  events: EventRecorder;
  route: RestRoute;
  cache?: ClusterCache;
  dependents?: DependentCache;
  /** A FlinkDeployment from the cache, by its key. It may be outdated or missing. */
  cachedDeployment?: (key: string) => FlinkDeployment | undefined;
  /** A job's FlinkStateSnapshots from the cache, by `kind/namespace/name`. */
  cachedSnapshots?: (job: string) => readonly FlinkStateSnapshot[];
  defaults: () => Defaults;
  /** In place of the real file systems and object stores. */
  storage?: OpenStorage;
  /** Gives 32 random hexadecimal digits. */
  newId: () => string;
  /** Told how long each upgrade kept its job down: from the request to stop until the next run was seen running. */
  onGap?: (strategy: 'cold' | 'warm', ms: number) => void;
  /** Told of a resource as the server returned it after each write. */
  onWrite?: (kind: Kind, resource: KubeObject) => void;
}

export type ReconcilerOptions = Pick<Environment, 'kube' | 'logger'> & Partial<Environment>;

const NO_DEFAULTS = { config: {} };

export function environmentOf(given: ReconcilerOptions): Environment {
  return {
    ...given,
    events: given.events ?? new EventRecorder(given.kube, given.logger),
    route: given.route ?? proxyRoute(given.kube.transport),
    defaults: given.defaults ?? (() => NO_DEFAULTS),
    newId: given.newId ?? (() => randomBytes(16).toString('hex')),
  };
}
