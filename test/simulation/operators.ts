import type { Clock } from '../../src/kube/clock.js';
import type { Transport } from '../../src/kube/transport.js';
import { startOperator } from '../../src/operator/operator.js';
import { storageView } from '../../src/testing/flink/storage-view.js';
import { Dice } from './dice.js';
import { operatorOptions, stateConfigOf } from './manifests.js';
import type { World } from './world.js';

export const CLEANUP_TIMEOUT_MS = 4000;
export const ROUTINE_MS = 6000;
export const READINESS_TIMEOUT_MS = 12_000;
const BESIDE_LATENCY_MS = 5;

/** Timeouts are short, so that faults of a few seconds outlast them. */
const SETTINGS = {
  'reconcile.interval': `${ROUTINE_MS} ms`,
  'observer.progress-check.interval': '3 s',
  'deployment.readiness.timeout': `${READINESS_TIMEOUT_MS} ms`,
  'resource.cleanup.timeout': `${CLEANUP_TIMEOUT_MS} ms`,
  'flink.client.timeout': '2 s',
  'flink.client.cancel.timeout': '3 s',
  'job.submission.timeout': '4 s',
  'job.restart.backoff.initial': '1 s',
  'job.restart.backoff.max': '4 s',
  'retry.initial.interval': '500 ms',
  'retry.max.interval': '3 s',
};

/** One operator process. While it is frozen, its timers, its requests and their replies all wait. */
class Process {
  thawsAt = 0;
  readonly #operator;

  constructor(
    private readonly world: World,
    readonly name: string,
    config: Record<string, string>,
  ) {
    const ids = new Dice(world.dice.below(2 ** 31));
    const log = (level: string) => (message: string) => {
      if (level === 'error' || world.verbose) world.note(`  ${name} ${level}: ${message.slice(0, 200)}`);
    };
    this.#operator = startOperator({
      transport: this.#transport(),
      clock: this.#clock(),
      logger: { error: log('error'), warn: log('warn'), info: log('info'), debug: () => undefined },
      newId: () => ids.hex(32),
      storage: storageView(world.flink.storage),
      config,
    });
  }

  async kill(): Promise<void> {
    await (await this.#operator).stop();
  }

  #clock(): Clock {
    const { clock } = this.world;
    return {
      now: () => clock.now(),
      after: (ms, action) => {
        // A little after the thaw, so that the process gets to act before it notices its deadlines.
        const run = () => (this.#frozenMs > 0 ? (cancel = clock.after(this.#frozenMs + 1, run)) : action());
        let cancel = clock.after(ms, run);
        return () => cancel();
      },
    };
  }

  #transport(): Transport {
    const inner = this.world.cluster.transport(this.name);
    const wait = (ms: number) => new Promise<void>((resolve) => this.world.clock.after(ms, resolve));
    const thaw = () => wait(this.#frozenMs);
    const wasFrozen = () => this.thawsAt > 0;
    const isFrozen = () => this.#frozenMs > 0;
    async function* held(body: AsyncIterable<string>) {
      for await (const chunk of body) {
        if (isFrozen()) await thaw();
        yield chunk;
      }
    }
    return {
      close: () => inner.close(),
      async send(request) {
        if (isFrozen()) await thaw();
        // Two operators may undo each other's work for as long as both live, and time has to pass meanwhile.
        else if (wasFrozen()) await wait(BESIDE_LATENCY_MS);
        const response = await inner.send(request);
        if (isFrozen()) await thaw();
        return request.path.includes('watch=true') ? { ...response, body: held(response.body) } : response;
      },
    };
  }

  get #frozenMs(): number {
    return this.thawsAt - this.world.now;
  }
}

/** The operator that leads, and those that it has replaced. */
export class Operators {
  leader: Process | undefined;
  readonly #config: Record<string, string>;
  readonly #ending: Promise<void>[] = [];
  readonly #alive = new Set<Process>();
  #started = 0;

  constructor(private readonly world: World) {
    const propagation = world.dice.chance(0.3) ? 'Background' : 'Foreground';
    const searchable = world.dice.chance(0.5) && { 'storage.allowed-locations': 's3://lake' };
    this.#config = operatorOptions({ ...SETTINGS, 'resource.deletion.propagation': propagation, ...searchable });
    this.#start();
  }

  kill(downMs: number): void {
    this.#end(this.leader);
    this.#replace(downMs);
  }

  /** The leader freezes and is replaced. Later it carries on, unaware, beside its successor. */
  depose({ frozenMs, downMs, besideMs }: Record<string, number>): void {
    const deposed = this.leader;
    deposed.thawsAt = this.world.now + frozenMs;
    this.world.upset(frozenMs + besideMs);
    this.world.clock.after(frozenMs, () => this.world.note(`${deposed.name} thaws`));
    this.world.lasting(frozenMs + besideMs, () => this.#end(deposed));
    this.#replace(downMs);
  }

  async close(): Promise<void> {
    for (const process of this.#alive) this.#end(process);
    await this.world.clock.settle(Promise.all(this.#ending));
  }

  #replace(downMs: number): void {
    this.leader = undefined;
    this.world.upset(downMs);
    this.world.lasting(downMs, () => this.world.finding ?? this.#start());
  }

  #start(): void {
    const config = { ...this.#config, ...stateConfigOf(this.world.defaults) };
    this.leader = new Process(this.world, `op${++this.#started}`, config);
    this.#alive.add(this.leader);
    if (this.#started > 1) this.world.note(`${this.leader.name} starts`);
  }

  #end(process: Process): void {
    if (this.#alive.delete(process)) this.#ending.push(process.kill());
  }
}
