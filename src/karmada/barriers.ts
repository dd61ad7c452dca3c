import type { CustomResourceDefinition } from '../api/kubernetes.js';
import { hasStatus, type KubeClient } from '../kube/client.js';
import { sleep, withDeadline } from '../kube/clock.js';
import { customResourceDefinitions, pathOf } from '../kube/kinds.js';
import { obstaclesToGone, obstaclesToReady, type CrdTraces, type Obstacle } from './crd-checks.js';
import { formatGoDuration } from './duration.js';
import type { Fleet } from './fleet.js';
import { bindingName, clusterResourceBindings, clusters, FLINK_DEPLOYMENT_CRD } from './objects.js';

export interface BarrierOptions {
  /** The CRD's full name; by default FlinkDeployment's. */
  crd?: string;
  /** With 0 the barrier looks once. */
  timeoutMs: number;
  /** Called whenever what the barrier waits for changes. */
  onProgress?: (obstacles: Obstacle[], elapsedMs: number) => void;
  signal?: AbortSignal;
}

export const describeObstacle = ({ stage, member, message }: Obstacle): string =>
  `stage ${stage}${member ? `, member ${member}` : ''}: ${message}`;

export class BarrierTimeoutError extends Error {
  override readonly name = 'BarrierTimeoutError';

  constructor(
    goal: string,
    timeoutMs: number,
    readonly obstacles: Obstacle[],
  ) {
    const lines = obstacles.map((obstacle) => `\n  ${describeObstacle(obstacle)}`);
    super(`timed out after ${formatGoDuration(timeoutMs)} waiting for ${goal}${lines.join('')}`);
  }
}

/** Resolves once the CRD has left the control plane, every member and every member's `apiEnablements`. */
export const waitForCrdGone = (fleet: Fleet, options: BarrierOptions): Promise<void> =>
  wait(fleet, options, 'gone', obstaclesToGone);

/** Resolves once each member serves the current CRD and Karmada lists it there. */
export const waitForCrdReady = (fleet: Fleet, options: BarrierOptions): Promise<void> =>
  wait(fleet, options, 'ready', obstaclesToReady);

const POLL_MS = 250;
/** A look gets this long even when the timeout is nearer, and no longer, so that a hung request is made again. */
const LOOK_MS = { least: 1000, most: 10_000 };

async function wait(
  fleet: Fleet,
  { crd = FLINK_DEPLOYMENT_CRD, timeoutMs, onProgress, signal }: BarrierOptions,
  goal: string,
  obstaclesIn: (traces: CrdTraces) => Obstacle[],
): Promise<void> {
  if (!(timeoutMs >= 0)) throw new Error('a barrier needs a timeoutMs of 0 or more');
  if (Object.keys(fleet.members).length === 0) throw new Error('a barrier needs at least one member');
  // A misspelt name is gone everywhere, so refuse what cannot be a CRD's name at all.
  if (!/^[a-z0-9-]+(\.[a-z0-9-]+){2,}$/.test(crd)) {
    throw new Error(`"${crd}" is not a CRD's full name, such as ${FLINK_DEPLOYMENT_CRD}`);
  }
  const { clock } = fleet.controlPlane;
  const start = clock.now();
  const left = () => start + timeoutMs - clock.now();
  let known: Obstacle[] = [];
  for (;;) {
    const ms = Math.min(Math.max(left(), LOOK_MS.least), LOOK_MS.most);
    const { obstacles, cut } = await withDeadline({ clock, ms, what: 'the request', signal }, async (deadline) => ({
      obstacles: obstaclesIn(await look(fleet, crd, deadline)),
      cut: deadline.aborted,
    }));
    signal?.throwIfAborted();
    if (obstacles.length === 0) return;
    // A last look that the timeout cut short says less than the one before it.
    if (left() <= 0) {
      throw new BarrierTimeoutError(`${crd} to be ${goal}`, timeoutMs, cut && known.length > 0 ? known : obstacles);
    }
    if (JSON.stringify(obstacles) !== JSON.stringify(known)) onProgress?.(obstacles, clock.now() - start);
    known = obstacles;
    await sleep(clock, Math.min(POLL_MS, left()), signal);
  }
}

async function look(fleet: Fleet, name: string, signal: AbortSignal): Promise<CrdTraces> {
  const until = (client: KubeClient) => client.withSignal(signal);
  const controlPlane = until(fleet.controlPlane);
  const failure = (error: Error) => error;
  const [source, binding, registered, copies] = await Promise.all([
    readCrd(controlPlane, name),
    controlPlane.get(clusterResourceBindings, { name: bindingName('CustomResourceDefinition', name) }).catch(failure),
    controlPlane.list(clusters).catch(failure),
    Promise.all(
      Object.entries(fleet.members).map(
        async ([member, client]) => [member, await readCrd(until(client), name)] as const,
      ),
    ),
  ]);
  return { name, source, binding, clusters: registered, copies: new Map(copies) };
}

function readCrd(client: KubeClient, name: string): Promise<CustomResourceDefinition | undefined | Error> {
  return client
    .request<CustomResourceDefinition>('GET', pathOf(customResourceDefinitions, { name }))
    .catch((error: Error) => (provesAbsent(error, name) ? undefined : error));
}

/** A proxy says 404 too: in a page of its own, or in a `Status` about the cluster that it cannot find. */
function provesAbsent(error: Error, name: string): boolean {
  if (!hasStatus(error, 404) || error.reason !== 'NotFound') return false;
  return (/"([^"]+)"/.exec(error.detail)?.[1] ?? name) === name;
}
