import { createHash, X509Certificate } from 'node:crypto';
import type { ConnectionOptions } from 'node:tls';
import type { KubeClient } from '../../kube/client.js';
import type { Clock } from '../../kube/clock.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { readStore, type Store } from './tls-formats.js';
import { type KeyStoreFiles, needsClientCertificate, ownStore, podStore, type StoreSource } from './tls-stores.js';

/** A renewed certificate is noticed within this time. */
const REREAD_MS = 30_000;
const KEEP_PARSED_MS = 600_000;

/** Forgets each entry some time after it was last set. */
class Recent<Value> {
  readonly #entries = new Map<string, { value: Value; until: number }>();

  constructor(
    private readonly clock: Clock,
    private readonly lifeMs: number,
  ) {}

  get(key: string): Value | undefined {
    for (const [oldest, { until }] of this.#entries) {
      if (until > this.clock.now()) break;
      this.#entries.delete(oldest);
    }
    return this.#entries.get(key)?.value;
  }

  set(key: string, value: Value): Value {
    this.#entries.delete(key);
    this.#entries.set(key, { value, until: this.clock.now() + this.lifeMs });
    return value;
  }
}

function vouchesFor(trust: Store, { certificates }: Store): boolean {
  const anchors = trust.certificates.map((text) => new X509Certificate(text));
  return certificates
    .map((text) => new X509Certificate(text))
    .some((link) => anchors.some((anchor) => anchor.raw.equals(link.raw) || link.verify(anchor.publicKey)));
}

const isStore = (found: Store | Error | undefined): found is Store => !!found && !(found instanceof Error);
const bare = (fingerprint: string) => fingerprint.replaceAll(':', '').toLowerCase();

/** Whom to trust, and which certificate to show, when calling a cluster's REST API. */
export class RestTls {
  readonly #options: Recent<ConnectionOptions>;
  readonly #parsed: Recent<Promise<Store>>;

  constructor(
    private readonly kube: KubeClient,
    private readonly own: KeyStoreFiles = {},
  ) {
    this.#options = new Recent(kube.clock, REREAD_MS);
    this.#parsed = new Recent(kube.clock, KEEP_PARSED_MS);
  }

  async optionsFor(model: ResolvedSpec, signal: AbortSignal): Promise<ConnectionOptions> {
    const key = digest(JSON.stringify([model.namespace, model.spec, model.config.under('security.ssl')]));
    return this.#options.get(key) ?? this.#options.set(key, await this.#choose(model, this.kube.withSignal(signal)));
  }

  async #choose(model: ResolvedSpec, kube: KubeClient): Promise<ConnectionOptions> {
    const read = (source?: StoreSource) => source && this.#read(source, kube);
    const [ownTrust, podTrust] = [await read(ownStore(this.own, 'trust')), await read(podStore(model, 'trust'))];
    // A JobManager that asks for no client certificate needs no trust store. Its own certificate then identifies it.
    const trusted = [ownTrust, podTrust ?? (await read(podStore(model, 'key')))];
    const ca = trusted.filter(isStore).flatMap(({ certificates }) => certificates);
    if (ca.length === 0) throw lacking('a trust store', trusted);

    const pinned = model.config.list('security.ssl.rest.cert.fingerprint').map(bare);
    const options: ConnectionOptions = {
      ca,
      // As in Java, whatever is in a trust store is trusted, be it a root or not.
      allowPartialTrustChain: true,
      // Flink checks no host name, so working certificates seldom carry the Service's.
      checkServerIdentity: (_, { fingerprint, fingerprint256 }) =>
        pinned.length === 0 || [fingerprint, fingerprint256].some((each) => pinned.includes(bare(each)))
          ? undefined
          : new Error("the JobManager's certificate does not match security.ssl.rest.cert.fingerprint"),
    };
    if (!needsClientCertificate(model)) return options;

    // With a fingerprint, Flink accepts only the one certificate that it also serves with.
    const own = await read(ownStore(this.own, 'key'));
    const isAccepted = isStore(own) && pinned.length === 0 && (!isStore(podTrust) || vouchesFor(podTrust, own));
    const candidates = isAccepted ? [own] : [await read(podStore(model, 'key')), own];
    const identity = candidates.find(isStore);
    if (!identity) throw lacking('a client certificate', candidates);
    return { ...options, key: identity.key, cert: identity.certificates.join('') };
  }

  /** Gives the failure instead of throwing it, since another store may serve. */
  async #read(source: StoreSource, kube: KubeClient): Promise<Store | Error> {
    try {
      const file = await source.load(kube);
      const key = digest(JSON.stringify({ ...file, bytes: digest(file.bytes) }));
      const parsing = this.#parsed.get(key) ?? this.#parsed.set(key, readStore(file));
      await parsing;
      // Only a success is kept for as long as it is in use.
      return await this.#parsed.set(key, parsing);
    } catch (cause) {
      kube.signal?.throwIfAborted();
      return new Error(`cannot read ${source.name}`, { cause });
    }
  }
}

const digest = (data: string | Buffer) => createHash('sha256').update(data).digest('base64');

function lacking(what: string, tried: (Store | Error | undefined)[]): Error {
  const message = `Flink's REST API needs ${what}: mount it from a Secret, or give the operator its own`;
  return new Error(message, { cause: tried.find((each) => each instanceof Error) });
}
