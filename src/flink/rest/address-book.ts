import dns from 'node:dns';
import type { LookupFunction } from 'node:net';
import type { Clock } from '../../kube/clock.js';

type Answer = Parameters<Parameters<LookupFunction>[2]>;

/** Then everything is forgotten, which also drops the clusters that have gone. */
const LIFE_MS = 10 * 60_000;

/**
 * Remembers where Services are. A look-up in a pod takes six DNS queries and one of two threads, so a fleet's routine
 * checks would otherwise load the cluster's DNS, and stand in line whenever it is slow.
 */
export class AddressBook {
  readonly #answers = new Map<string, Answer>();
  #clearedAt = -Infinity;

  constructor(
    private readonly clock: Clock,
    private readonly resolve: LookupFunction = (host, options, done) => dns.lookup(host, options, done),
  ) {}

  /** `key` names one life of one Service, for which its address is fixed. A call that fails forgets the address. */
  async use<T>(key: string, call: (lookup: LookupFunction) => Promise<T>): Promise<T> {
    if (this.clock.now() - this.#clearedAt > LIFE_MS) {
      this.#answers.clear();
      this.#clearedAt = this.clock.now();
    }
    try {
      return await call((host, options, done) => {
        const known = this.#answers.get(key);
        if (known) return process.nextTick(done, ...known);
        this.resolve(host, options, (...answer) => {
          if (!answer[0]) this.#answers.set(key, answer);
          done(...answer);
        });
      });
    } catch (error) {
      this.#answers.delete(key);
      throw error;
    }
  }
}
