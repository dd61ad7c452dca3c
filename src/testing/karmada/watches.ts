import { customResourceDefinitions } from '../../kube/kinds.js';
import type { MockApiServer } from '../server/api-server.js';

const RETRY_MS = { first: 1000, most: 45_000 };

/**
 * Karmada's watch of a kind fails while its CRD is away, and retries ever more slowly. After the CRD has returned,
 * Karmada sees nothing of that kind until the next retry. Returns the function that says how long that still is.
 */
export function trackBlindness(server: MockApiServer): (kind: string) => number {
  const goneAt = new Map<string, number>();
  const blindUntil = new Map<string, number>();
  server.onChange(customResourceDefinitions, ({ event, object }) => {
    const { kind } = object.spec.names;
    const now = server.clock.now();
    if (event === 'DELETED') goneAt.set(kind, now);
    let retryAt = goneAt.get(kind);
    if (event !== 'ADDED' || retryAt === undefined) return;
    for (let ms = RETRY_MS.first; retryAt < now; ms = Math.min(2 * ms, RETRY_MS.most)) retryAt += ms;
    blindUntil.set(kind, retryAt);
  });
  return (kind) => Math.max((blindUntil.get(kind) ?? 0) - server.clock.now(), 0);
}
