import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { KubeConfig } from '@kubernetes/client-node';
import { OPTION_PREFIX } from '../api/options.js';
import type { Defaults } from '../flink/config/defaults.js';
import type { KeyStoreFiles } from '../flink/rest/tls-stores.js';
import type { OpenStorage } from '../flink/storage/storage.js';
import { systemClock, type Clock } from '../kube/clock.js';
import { kubeConfigTransport, loadKubeConfig } from '../kube/kubeconfig.js';
import { LeaseElection } from '../kube/lease-election.js';
import type { Logger } from '../kube/logger.js';
import type { Transport } from '../kube/transport.js';
import { serveEndpoints, type Endpoints } from './endpoints.js';
import { LeaderSession } from './leader-session.js';
import { LiveSettings } from './live-settings.js';
import { createLogger } from './logger.js';
import type { Metrics } from './metrics.js';
import { chooseRoute } from './route.js';
import { loadSettings } from './settings.js';

export interface OperatorOptions {
  /** By default, what kubectl would use, or the pod's service account. */
  kubeConfig?: KubeConfig;
  /** In place of a kubeconfig, such as the mock's in-process transport. */
  transport?: Transport;
  /** The namespaces to watch. By default, those of the option `watched.namespaces`, or else all. */
  namespaces?: readonly string[];
  /** `kubernetes.operator.*` options, and Flink settings that are the default for every cluster. */
  config?: Readonly<Record<string, string>>;
  /** In place of `config`, such as `() => loadSettings({ file })`. It is called again for each reload. */
  settings?: () => Defaults;
  /** For `/healthz`, `/readyz` and `/metrics`; 0 picks a free one. With none here or in the settings, none is opened. */
  port?: number;
  /** The address for that port. By default, all. */
  host?: string;
  /** This replica's name in the Lease. By default, the host's name with a random ending. */
  identity?: string;
  /** By default, the kubeconfig's namespace. */
  leaseNamespace?: string;
  /** The operator's own certificates for Flink's REST API. */
  keyStores?: KeyStoreFiles;
  /** In place of the real stores of checkpoints, such as the mock's `storageView`. */
  storage?: OpenStorage;
  logger?: Logger;
  clock?: Clock;
  /** Gives 32 random hexadecimal digits. A simulation passes a seeded one. */
  newId?: () => string;
}

export interface Operator {
  /** The port that it listens on, if any. */
  readonly port: number | undefined;
  /** Whether this replica acts. Without leader election it does until it is stopped. */
  readonly isLeader: boolean;
  /** What `/readyz` says. */
  readonly isReady: boolean;
  /**
   * Ends every watch and pass, frees the Lease and closes every connection and the port.
   * Passes under way get `graceMs` to end by themselves: by default none, or with `'configured'`, `termination.timeout`.
   */
  stop(graceMs?: number | 'configured'): Promise<void>;
}

/** Starts an operator in this process. It needs neither the CRD nor a reachable API server to start. */
export async function startOperator(given: OperatorOptions = {}): Promise<Operator> {
  if (given.config && given.settings) throw new Error('give startOperator either config or settings, not both');
  const operator = new Replica(given);
  await operator.start();
  return operator;
}

class Replica implements Operator {
  readonly #given: OperatorOptions;
  readonly #clock: Clock;
  readonly #logger: Logger;
  readonly #settings: LiveSettings;
  #term: LeaderSession | undefined;
  #earlierTerms: Promise<unknown> = Promise.resolve();
  #election: LeaseElection | undefined;
  #endpoints: Endpoints | undefined;
  #metrics: Metrics | undefined;
  #ownConnection: Transport | undefined;
  #stopped: Promise<void> | undefined;

  constructor(given: OperatorOptions) {
    this.#given = given;
    this.#clock = given.clock ?? systemClock;
    this.#logger = given.logger ?? createLogger();
    this.#settings = new LiveSettings(
      given.settings ?? (() => loadSettings({ overrides: given.config })),
      this.#logger,
    );
  }

  get port(): number | undefined {
    return this.#endpoints?.port;
  }

  get isLeader(): boolean {
    return !!this.#term;
  }

  get isReady(): boolean {
    return !this.#whyUnready();
  }

  async start(): Promise<void> {
    const [given, clock, logger, settings] = [this.#given, this.#clock, this.#logger, this.#settings];
    const kubeConfig = given.transport ? undefined : (given.kubeConfig ?? loadKubeConfig());
    // Requests are tried again, so here none outstays its deadline for a sign-in.
    const connection = given.transport ?? { ...kubeConfigTransport(kubeConfig as KubeConfig), signIn: undefined };
    // The last step that can fail. Nothing before it holds a socket or a timer.
    await this.#listen();
    const transport = this.#metrics?.measure(connection) ?? connection;
    if (!given.transport) this.#ownConnection = connection;
    const lead = () => this.#lead(transport, kubeConfig);

    logger.info('Operator started', { namespaces: this.#namespaces() ?? 'all', port: this.port });
    if (given.settings) settings.follow(clock, () => this.#watch());
    if (settings.options['leader-election.enabled']) this.#campaign(transport, kubeConfig, lead);
    else lead();
  }

  // Bound, so that it can be handed to a test's hook as it is.
  readonly stop = (graceMs: number | 'configured' = 0): Promise<void> =>
    (this.#stopped ??= this.#stop(graceMs === 'configured' ? this.#settings.options['termination.timeout'] : graceMs));

  async #stop(graceMs: number): Promise<void> {
    this.#settings.stop();
    // The Lease is renewed, and can be lost, for as long as a pass may act.
    await Promise.all([this.#term?.end(graceMs), this.#earlierTerms]);
    this.#term = undefined;
    await Promise.all([this.#election?.stop(), this.#endpoints?.close()]);
    this.#ownConnection?.close();
  }

  async #listen(): Promise<void> {
    const { options, defaults } = this.#settings;
    const isAsked = options['health.probe.enabled'] && `${OPTION_PREFIX}health.probe.port` in defaults.config;
    const port = this.#given.port ?? (isAsked ? options['health.probe.port'] : undefined);
    if (port === undefined) return;
    const { Metrics } = await import('./metrics.js');
    this.#metrics = new Metrics({
      clock: this.#clock,
      controllers: () => this.#term?.controllers,
      areSettingsRefused: () => this.#settings.failure !== undefined,
    });
    this.#endpoints = await serveEndpoints({
      port,
      host: this.#given.host,
      metrics: this.#metrics.registry,
      whyUnhealthy: () => this.#term?.whyStuck,
      whyUnready: () => this.#whyUnready(),
    });
  }

  #lead(transport: Transport, kubeConfig: KubeConfig | undefined): void {
    if (this.#stopped) return;
    const { keyStores, newId, storage } = this.#given;
    const settings = this.#settings;
    this.#term = new LeaderSession({
      ...{ transport, newId, storage, clock: this.#clock, logger: this.#logger },
      routeFor: (kube) => chooseRoute(settings.options, kube, { kubeConfig, keyStores }),
      defaults: () => settings.defaults,
      options: () => settings.options,
      onPass: (report) => this.#metrics?.recordPass(report),
      onGap: (strategy, ms) => this.#metrics?.recordGap(strategy, ms),
    });
    this.#metrics?.follow(this.#term.controllers);
    this.#watch();
  }

  #campaign(transport: Transport, kubeConfig: KubeConfig | undefined, onWin: () => void): void {
    const { options } = this.#settings;
    const { identity, leaseNamespace } = this.#given;
    const context = kubeConfig?.getContextObject(kubeConfig.getCurrentContext());
    this.#election = new LeaseElection({
      transport,
      clock: this.#clock,
      logger: this.#logger,
      lease: {
        namespace: leaseNamespace || context?.namespace || 'default',
        name: options['leader-election.lease-name'] as string,
      },
      identity: identity || `${hostname()}_${randomUUID()}`,
      durationMs: options['leader-election.lease-duration'],
      renewDeadlineMs: options['leader-election.renew-deadline'],
      retryMs: options['leader-election.retry-period'],
      onWin,
      onLoss: () => {
        this.#earlierTerms = Promise.all([this.#earlierTerms, this.#term?.end()]).then(() => undefined);
        this.#term = undefined;
      },
    });
  }

  #namespaces(): readonly string[] | undefined {
    return [this.#given.namespaces, this.#settings.options['watched.namespaces']].find((names) => names?.length);
  }

  #watch(): void {
    this.#term?.controllers.watch(this.#namespaces());
  }

  #whyUnready(): string | undefined {
    if (this.#stopped) return 'the operator is stopping';
    if (this.#term) return this.#term.controllers.isFilled() ? undefined : 'not every namespace has been listed yet';
    // A standby that stayed unready would hold up every rolling update.
    return this.#election?.isInformed ? undefined : 'the Lease has not been read yet';
  }
}
