import type { Lease } from '../api/kubernetes.js';
import { hasStatus, KubeClient } from './client.js';
import { sleep, wallTime, type Clock } from './clock.js';
import { describeError } from './errors.js';
import { leases } from './kinds.js';
import type { Logger } from './logger.js';
import type { Transport } from './transport.js';

export interface LeaseElectionOptions {
  transport: Transport;
  clock: Clock;
  logger: Logger;
  lease: { namespace: string; name: string };
  /** Must differ between replicas that are alive at the same time. */
  identity: string;
  /** How long others wait for a silent leader. */
  durationMs: number;
  /** How long a leader that cannot renew goes on. Shorter than `durationMs`. */
  renewDeadlineMs: number;
  retryMs: number;
  onWin(): void;
  /** Must stop all work before it returns. */
  onLoss(): void;
}

/** A standby only reads, and how often it does decides how soon it notices a released Lease. */
const READS_PER_RETRY = 4;
const RELEASE_MS = 2000;

/**
 * Campaigns for a Lease until stopped, in the way of client-go's and fabric8's electors. Only timers decide, never
 * the times written in the Lease, so clocks that differ between machines or jump do no harm.
 */
export class LeaseElection {
  readonly #options: LeaseElectionOptions;
  readonly #stopping = new AbortController();
  readonly #kube: KubeClient;
  readonly #campaign: Promise<void>;
  /** Set while this replica leads. */
  #cancelDeadline: (() => void) | undefined;
  /** Another replica's claim, as last seen. */
  #rival: { claim: string; expired: boolean; cancel: () => void } | undefined;
  #hasClaimed = false;
  #isInformed = false;

  constructor(options: LeaseElectionOptions) {
    const { transport, clock, renewDeadlineMs, retryMs } = options;
    this.#options = options;
    // A client of its own, so that no pass's requests are queued ahead, and a hung request leaves time for another.
    const timeoutMs = Math.max(retryMs, Math.round(renewDeadlineMs / 3));
    this.#kube = new KubeClient(transport, { clock, timeoutMs, signal: this.#stopping.signal });
    this.#campaign = this.#run();
  }

  /** Whether it has ever found out who leads. */
  get isInformed(): boolean {
    return this.#isInformed;
  }

  /** Ends the campaign and frees the Lease. The caller's work must have stopped, for a successor starts at once. */
  async stop(): Promise<void> {
    const { transport, clock, lease: ref, identity, logger } = this.#options;
    this.#stopping.abort();
    await this.#campaign;
    this.#cancelDeadline?.();
    this.#rival?.cancel();
    if (!this.#hasClaimed) return;
    const kube = new KubeClient(transport, { clock, timeoutMs: RELEASE_MS });
    try {
      const lease = await kube.get(leases, ref);
      if (lease?.spec?.holderIdentity !== identity) return;
      // fabric8 needs the duration and the times even of a free Lease.
      await kube.replace(leases, { ...lease, spec: { ...lease.spec, holderIdentity: '', leaseDurationSeconds: 1 } });
    } catch (error) {
      logger.warn('Could not release the Lease; it will expire', { error: describeError(error) });
    }
  }

  async #run(): Promise<void> {
    const { clock, logger, retryMs } = this.#options;
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      let waitMs = retryMs;
      try {
        await this.#attempt();
        this.#isInformed = true;
        if (!this.#cancelDeadline) waitMs /= READS_PER_RETRY;
      } catch (error) {
        // A conflict means that another replica was quicker.
        if (!signal.aborted && !hasStatus(error, 409))
          logger.warn('Could not take or renew the Lease; retrying', { error: describeError(error) });
      }
      await sleep(clock, waitMs, signal).catch(() => undefined);
    }
  }

  async #attempt(): Promise<void> {
    const { lease: ref, identity } = this.#options;
    const lease = await this.#kube.get(leases, ref);
    const holder = lease?.spec?.holderIdentity;
    if (holder && holder !== identity) this.#lose(`${holder} holds the Lease`);
    // Deleting the Lease does not stop its holder, so its absence has to last as long as silence would.
    const isClaimed = lease ? holder && holder !== identity : this.#rival;
    if (isClaimed && !this.#hasExpired(lease)) return;
    await this.#claim(lease);
  }

  #hasExpired(lease: Lease | undefined): boolean {
    const { clock, durationMs } = this.#options;
    const claim = JSON.stringify([lease?.spec?.holderIdentity, lease?.spec?.renewTime]);
    if (this.#rival?.claim === claim) return this.#rival.expired;
    this.#rival?.cancel();
    const waitMs = (lease?.spec?.leaseDurationSeconds ?? 0) * 1000 || durationMs;
    const rival = { claim, expired: false, cancel: clock.after(waitMs, () => void (rival.expired = true)) };
    this.#rival = rival;
    return false;
  }

  async #claim(lease: Lease | undefined): Promise<void> {
    const { clock, logger, lease: metadata, identity, durationMs, renewDeadlineMs } = this.#options;
    // The API server takes exactly six decimals.
    const now = new Date(wallTime(clock)).toISOString().replace('Z', '000Z');
    const isRenewal = lease?.spec?.holderIdentity === identity;
    const spec = {
      ...lease?.spec,
      holderIdentity: identity,
      leaseDurationSeconds: Math.ceil(durationMs / 1000),
      renewTime: now,
      ...(!isRenewal && { acquireTime: now, leaseTransitions: lease ? (lease.spec?.leaseTransitions ?? 0) + 1 : 0 }),
    };
    // Counted from before the request: the others may start counting as soon as it has taken effect.
    let isLate = false;
    const cancelDeadline = clock.after(renewDeadlineMs, () => {
      isLate = true;
      this.#lose('the Lease could not be renewed in time');
    });
    this.#hasClaimed = true;
    try {
      await (lease ? this.#kube.replace(leases, { ...lease, spec }) : this.#kube.create(leases, { metadata, spec }));
    } catch (error) {
      cancelDeadline();
      throw error;
    }
    if (isLate) return;
    this.#rival?.cancel();
    this.#rival = undefined;
    const cancelEarlier = this.#cancelDeadline;
    this.#cancelDeadline = cancelDeadline;
    if (cancelEarlier) return cancelEarlier();
    logger.info('Became the leader', { identity });
    this.#options.onWin();
  }

  #lose(why: string): void {
    if (!this.#cancelDeadline) return;
    this.#cancelDeadline();
    this.#cancelDeadline = undefined;
    this.#options.onLoss();
    this.#options.logger.warn(`No longer the leader: ${why}`);
  }
}
