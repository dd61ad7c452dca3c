import { setMaxListeners } from 'node:events';
import type { RestRoute } from '../flink/rest/route.js';
import { KubeClient } from '../kube/client.js';
import { sleep, type Clock } from '../kube/clock.js';
import type { Transport } from '../kube/transport.js';
import { createControllers, type Controllers, type ControllersOptions } from './controllers.js';

export interface TermOptions extends Omit<ControllersOptions, 'kube' | 'route'> {
  transport: Transport;
  clock: Clock;
  routeFor: (kube: KubeClient) => RestRoute;
}

/** Far longer than a busy queue makes its next pass wait. */
const STUCK_MS = 60_000;

/** One spell of acting. Each has new caches and queues, since another replica may have acted in between. */
export class LeaderSession {
  readonly controllers: Controllers;
  readonly #clock: Clock;
  readonly #route: RestRoute;
  readonly #ending = new AbortController();
  #ended: Promise<void> | undefined;

  constructor({ transport, clock, routeFor, ...options }: TermOptions) {
    setMaxListeners(0, this.#ending.signal);
    this.#clock = clock;
    const kube = new KubeClient(transport, { clock, signal: this.#ending.signal });
    this.#route = routeFor(kube);
    this.controllers = createControllers({ ...options, kube, route: this.#route });
  }

  get whyStuck(): string | undefined {
    const stuck = this.controllers.loops.find(({ queue }) => queue.stuckForMs > STUCK_MS);
    return stuck && `no ${stuck.kind} pass has begun for ${Math.round(stuck.queue.stuckForMs / 1000)} s`;
  }

  /** With no grace, every pass is aborted before this returns, even during an earlier call's grace. */
  async end(graceMs = 0): Promise<void> {
    const ended = (this.#ended ??= this.controllers.stop());
    if (graceMs > 0) await sleep(this.#clock, graceMs, undefined, (wake) => (void ended.then(wake), () => undefined));
    this.#ending.abort();
    await ended;
    this.#route.close();
  }
}
