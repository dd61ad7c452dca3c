// What a request carries to say who sends it, and how it tells that the server is the right one.
import { readFileSync } from 'node:fs';
import type { OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { isIP } from 'node:net';
import { checkServerIdentity } from 'node:tls';
import type { KubeConfig } from '@kubernetes/client-node';
import { execProblem, runExecPlugin, type ExecCredential } from './exec-plugin.js';
import type { ExecConfig, FullCluster, FullUser } from './kubeconfig-file.js';

/** Tokens and certificates in files are rotated, so they are read again this often. */
const FILES_MS = 10_000;
/** So that a broken plug-in is not started for every request. */
const AGAIN_MS = 1000;

/** kubectl refuses what is ambiguous, and so picks neither meaning. */
function problemOf(cluster: FullCluster, user: FullUser): string | undefined {
  const { impersonateUser, impersonateUid, impersonateGroups, impersonateExtra } = user;
  const impersonates = impersonateUid || impersonateGroups?.length || Object.keys(impersonateExtra ?? {}).length;
  const problems: [found: unknown, message: string][] = [
    [cluster.caFile && cluster.caData, 'certificate-authority and certificate-authority-data are both set'],
    [user.certFile && user.certData, 'client-certificate and client-certificate-data are both set'],
    [user.keyFile && user.keyData, 'client-key and client-key-data are both set'],
    [(user.certFile || user.certData) && !user.keyFile && !user.keyData, 'the client certificate has no key'],
    [(user.token || user.tokenFile) && user.username, 'a token and a username are both set'],
    [user.exec && user.authProvider, 'exec and auth-provider are both set'],
    [impersonates && !impersonateUser, 'as-uid, as-groups and as-user-extra need a user in "as"'],
    [
      cluster.skipTLSVerify && (cluster.caFile || cluster.caData) && cluster.server.startsWith('https:'),
      'insecure-skip-tls-verify and a certificate authority are both set',
    ],
  ];
  return problems.find(([found]) => found)?.[1] ?? (user.exec ? execProblem(user.exec) : undefined);
}

const bytesOf = (file?: string, base64?: string) =>
  file ? readFileSync(file) : base64 ? Buffer.from(base64, 'base64') : undefined;

function impersonation(user: FullUser): OutgoingHttpHeaders {
  const extra = Object.entries(user.impersonateExtra ?? {}).map(([key, values]) => {
    const escaped = encodeURIComponent(key).replace(/[()]/g, (bracket) => (bracket === '(' ? '%28' : '%29'));
    return [`extra-${escaped}`, values] as const;
  });
  const all = { user: user.impersonateUser, uid: user.impersonateUid, group: user.impersonateGroups };
  const headers: OutgoingHttpHeaders = {};
  for (const [name, value] of [...Object.entries(all), ...extra]) {
    // Node writes a header as Latin-1, and the API server reads UTF-8.
    if (value?.length) headers[`impersonate-${name}`] = [value].flat().map((v) => Buffer.from(v).toString('latin1'));
  }
  return headers;
}

function serverName(name: string | undefined): RequestOptions {
  if (!name) return {};
  // TLS does not allow an address as the name that is sent.
  if (!isIP(name)) return { servername: name };
  return { servername: '', checkServerIdentity: (_, certificate) => checkServerIdentity(name, certificate) };
}

/** The request options of a kubeconfig's current context, kept for as long as they are good. */
export class Credentials {
  readonly #config: KubeConfig;
  readonly #cluster: FullCluster;
  readonly #user: FullUser;
  #closing = new AbortController();
  #current: { options: Promise<RequestOptions>; until: number } | undefined;
  #issued: ExecCredential | undefined;
  #token: string | undefined;

  constructor(config: KubeConfig, cluster: FullCluster) {
    this.#config = config;
    this.#cluster = cluster;
    this.#user = config.getCurrentUser() ?? { name: '' };
    this.#token = this.#user.token;
    const problem = problemOf(cluster, this.#user);
    if (problem) throw new Error(`the kubeconfig's context ${config.getCurrentContext()} cannot be used: ${problem}`);
  }

  get(): Promise<RequestOptions> {
    if (this.#issued && Date.now() > this.#issued.expiresAt) this.#current = this.#issued = undefined;
    if (!this.#current || performance.now() > this.#current.until) {
      const current = (this.#current = { options: this.#load(), until: Infinity });
      current.options.then(
        () => (current.until = performance.now() + FILES_MS),
        () => (current.until = performance.now() + AGAIN_MS),
      );
    }
    return this.#current.options;
  }

  /** Many requests may be refused at once, and only the first must cause a new sign-in. */
  refused(options: Promise<RequestOptions>): void {
    if (this.#current?.options === options) this.#current = this.#issued = undefined;
  }

  /** Ends a plug-in that is running. */
  close(): void {
    this.#closing.abort();
    this.#closing = new AbortController();
  }

  async #load(): Promise<RequestOptions> {
    const [cluster, user] = [this.#cluster, this.#user];
    const headers = impersonation(user);
    // Credentials do not travel in the clear, unless the cluster is marked as insecure, as a mock's is.
    if (!cluster.server.startsWith('https:') && !cluster.skipTLSVerify) return { headers };
    const ca = bytesOf(cluster.caFile, cluster.caData);
    const own = {
      token: this.#readToken(),
      cert: bytesOf(user.certFile, user.certData),
      key: bytesOf(user.keyFile, user.keyData),
    };
    const exec = own.token || own.cert || user.username ? undefined : user.exec;
    const { token, cert, key } = exec ? (this.#issued ??= await this.#signIn(exec, ca)) : own;
    const basic = user.username && Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64');
    const authorization = token ? `Bearer ${token}` : basic ? `Basic ${basic}` : await this.#askLibrary();
    return {
      ca,
      cert,
      key,
      headers: { ...headers, ...(authorization && { authorization }) },
      ...(cluster.skipTLSVerify && { rejectUnauthorized: false }),
      ...serverName(cluster.tlsServerName),
    };
  }

  async #signIn(exec: ExecConfig, ca: Buffer | undefined): Promise<ExecCredential> {
    const issued = await runExecPlugin(exec, { ...this.#cluster, ca }, this.#closing.signal);
    // By a clock that is ahead, it may have expired already. The requests that wait for it try it all the same.
    return { ...issued, expiresAt: Math.max(issued.expiresAt, Date.now() + AGAIN_MS) };
  }

  #readToken(): string | undefined {
    const { tokenFile } = this.#user;
    if (!tokenFile) return this.#token;
    try {
      const token = readFileSync(tokenFile, 'utf8').trim();
      if (!token) throw new Error(`${tokenFile} is empty`);
      this.#token = token;
    } catch (cause) {
      // A file may be missing for a moment while it is replaced.
      if (!this.#token) throw new Error("cannot read the kubeconfig's tokenFile", { cause });
    }
    return this.#token;
  }

  /** The library serves an `auth-provider`, the pod's service account, and authenticators that an embedder has added. */
  async #askLibrary(): Promise<string | undefined> {
    if (this.#user.exec) return undefined;
    const options: { headers: { Authorization?: string } } = { headers: {} };
    await this.#config.applyToHTTPSOptions(options);
    return options.headers.Authorization;
  }
}
