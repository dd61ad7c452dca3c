import type { Run } from '../../src/testing/flink/journal.js';
import { canonicalPath } from '../../src/testing/flink/state-store.js';
import type { JobWish } from './manifests.js';

/** The fields of a wish that a job is started with, apart from its nonces. */
const STARTED_WITH = ['revision', 'parallelism', 'defect', 'suspended', 'ha', 'version', 'directories'];

export const startsAlike = (a: JobWish, b: JobWish) =>
  STARTED_WITH.every((field) => a[field] === b[field] || (field === 'suspended' && !a[field] && !b[field]));

/** What the user has asked of one job, and so what the operator may do to it and what it owes. */
export class Asks {
  /** The wishes since the job was last seen to run as its user wished, beginning with that one. */
  wishes: JobWish[] = [];
  /** What the newest nonces asked for, and when. */
  owed: { restartAt?: number; redeploy?: { path?: string; at: number } } = {};

  /** Where the job may start from, whatever it has committed since. Each is good once. */
  #rewinds: (string | undefined)[] = [];
  /** Nothing has started since the resource was first applied or its state was given up. */
  #isNew = true;
  /** Each of these may be the last `restartNonce` that was acted on. */
  #restartNonces = new Set<number | undefined>();
  readonly #redeployNonces = new Map<number, 'given' | 'used'>();

  get mayDiscardState(): boolean {
    return this.#rewinds.length > 0 || this.saidStateless;
  }

  get saidStateless(): boolean {
    return this.wishes.some(({ upgradeMode }) => upgradeMode === 'stateless');
  }

  /** Takes in a wish that replaces another. Returns whether it calls for a new run. */
  add(before: JobWish, wish: JobWish, now: number): boolean {
    this.wishes.push(wish);
    if (this.#isNew) this.allowRewind(wish.redeploy?.path);
    // Each later start of a stateless job is an empty one.
    const isStateless = [before, wish].some(({ upgradeMode }) => upgradeMode === 'stateless');
    if (isStateless || wish.redeploy !== before.redeploy) this.owed.redeploy = undefined;
    const restarts = wish.restartNonce !== before.restartNonce && this.#addRestartNonce(wish.restartNonce, now);
    const redeploys = wish.redeploy !== before.redeploy && this.#addRedeployNonce(wish.redeploy, now);
    return restarts || redeploys || !startsAlike(before, wish);
  }

  allowRewind(path: string | undefined): void {
    this.#rewinds.push(path);
  }

  /** Whether the user asked for a start from where this run starts. */
  spendRewind({ restoredFrom }: Run): boolean {
    const index = this.#rewinds.findIndex((path) => (path && canonicalPath(path)) === restoredFrom);
    return index >= 0 && this.#rewinds.splice(index, 1).length > 0;
  }

  /** The next resource of this name is a new one, for which no nonce has been used. */
  beginAnew({ redeploy }: JobWish): void {
    this.#isNew = true;
    this.allowRewind(redeploy?.path);
    this.owed = {};
    this.forgetNonces();
  }

  /** Nothing tells any longer which nonces were acted on. */
  forgetNonces(): void {
    this.#restartNonces.add(undefined);
    for (const nonce of this.#redeployNonces.keys()) this.#redeployNonces.set(nonce, 'given');
  }

  /** The job runs as this wish says, so nothing from before excuses anything from now on. */
  fulfilled(wish: JobWish): void {
    this.wishes = [wish];
    this.#rewinds = [];
    this.#isNew = false;
    if (wish.restartNonce) this.#restartNonces = new Set([wish.restartNonce]);
    if (wish.redeploy?.nonce) this.#redeployNonces.set(wish.redeploy.nonce, 'used');
  }

  #addRestartNonce(nonce: number | undefined, now: number): boolean {
    this.owed.restartAt = nonce && !this.#restartNonces.has(nonce) ? now : undefined;
    if (!nonce) return false;
    const mayRestart = this.#restartNonces.size !== 1 || !this.#restartNonces.has(nonce);
    this.#restartNonces.add(nonce);
    return mayRestart;
  }

  #addRedeployNonce({ nonce, path }: Partial<JobWish['redeploy']> = {}, now: number): boolean {
    const known = this.#redeployNonces.get(nonce);
    if (!nonce || known === 'used') return false;
    // One that was taken back before the job was seen to run may have been acted on or not.
    if (!known) this.owed.redeploy = { path, at: now };
    this.#redeployNonces.set(nonce, 'given');
    this.allowRewind(path);
    return true;
  }
}
