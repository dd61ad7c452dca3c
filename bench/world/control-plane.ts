import { spawn, type ChildProcess } from 'node:child_process';
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parse } from 'yaml';
import type { KubeObject } from '../../src/api/kubernetes.js';
import { KubeClient } from '../../src/kube/client.js';
import { customResourceDefinitions, defineKind, pods, serviceAccounts } from '../../src/kube/kinds.js';
import { kubeConfigTransport, loadKubeConfig } from '../../src/kube/kubeconfig.js';
import { until } from '../../test/e2e/support/wait.js';
import { AUDIT_POLICY, AuditLog } from './audit-log.js';
import { ADDRESS, COREFILE } from './network.js';

export const API_PORT = 6443;
const ETCD = 'http://127.0.0.1:2379';
const CRDS = ['flinkdeployments', 'flinksessionjobs', 'flinkstatesnapshots'];
const namespaceKind = defineKind('v1', 'Namespace', 'namespaces');
/** The Apache operator does not start without this kind. No resource of it is ever made. */
export const BLUE_GREEN = {
  metadata: { name: 'flinkbluegreendeployments.flink.apache.org' },
  spec: {
    group: 'flink.apache.org',
    scope: 'Namespaced',
    names: { kind: 'FlinkBlueGreenDeployment', plural: 'flinkbluegreendeployments' },
    versions: [{ name: 'v1beta1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }],
  },
};
const KEYS = {
  Pod: 'pods',
  Service: 'services/specs',
  Deployment: 'deployments',
  FlinkDeployment: 'flink.apache.org/flinkdeployments',
};

/** A real etcd, API server and CoreDNS, which hold nothing from an earlier run. */
export class ControlPlane {
  readonly folder = mkdtempSync(join(tmpdir(), 'flink-bench-'));
  readonly audit = new AuditLog(this.path('audit.log'));
  kube!: KubeClient;
  readonly #tokens = { bench: randomUUID(), operator: randomUUID() };
  readonly #children = new Map<string, ChildProcess>();

  path(name: string): string {
    return join(this.folder, name);
  }

  /** Objects go straight into etcd: through the API server, a large fleet would take a quarter of an hour. */
  async start(namespaces: string[], objects: Iterable<KubeObject>): Promise<void> {
    const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
    const tokens = Object.entries(this.#tokens).map(([user, token]) => `${token},${user},${user},system:masters\n`);
    writeFileSync(this.path('sa.key'), privateKey.export({ type: 'sec1', format: 'pem' }));
    writeFileSync(this.path('tokens.csv'), tokens.join(''));
    writeFileSync(this.path('audit.json'), JSON.stringify(AUDIT_POLICY));
    writeFileSync(this.path('Corefile'), COREFILE);
    this.#run('coredns', ['-conf', 'Corefile']);
    this.#run('etcd', [
      // The disk's speed is not what is being compared.
      ...['--data-dir=etcd', '--unsafe-no-fsync', '--max-request-bytes=33554432'],
      // As kubeadm sets it. Without it, a quiet watch gets no bookmarks.
      '--experimental-watch-progress-notify-interval=5s',
    ]);
    await until('etcd', () => fetch(`${ETCD}/health`).catch(() => undefined));
    await seed(objects);

    this.#runApiServer();
    await until('a certificate', () => existsSync(this.path('pki/apiserver.key')));
    this.kube = new KubeClient(kubeConfigTransport(loadKubeConfig({ file: this.kubeconfig('bench') })));
    await this.#ready();
    for (const name of namespaces) {
      await this.kube.create(namespaceKind, { metadata: { name } });
      await this.kube.create(serviceAccounts, { metadata: { namespace: name, name: 'flink' } });
    }
    // A write stores a pod as Protobuf, as in any cluster. As JSON, every list of pods would cost several times more.
    for await (const { items } of this.kube.pages(pods, {}))
      await Promise.all(items.map(({ metadata }) => this.kube.patch(pods, metadata, {}, 'status')));
    const crds = CRDS.map((plural) => parse(readFileSync(`crds/${plural}.yaml`, 'utf8')));
    for (const crd of [...crds, BLUE_GREEN]) {
      const { plural } = (await this.kube.create(customResourceDefinitions, crd)).spec.names;
      // This answers only once the server's own cache of the kind is full.
      const path = `/apis/flink.apache.org/v1beta1/namespaces/default/${plural}?resourceVersion=0`;
      await until(`the ${plural} CRD`, () => this.kube.request('GET', path).catch(() => undefined), 300);
    }
  }

  /** Writes a kubeconfig, and gives its path. */
  kubeconfig(user: 'bench' | 'operator', port = API_PORT): string {
    const cluster = { server: `https://${ADDRESS}:${port}`, 'certificate-authority': this.path('pki/apiserver.crt') };
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'bench', cluster }],
      users: [{ name: user, user: { token: this.#tokens[user] } }],
      contexts: [{ name: 'bench', context: { cluster: 'bench', user } }],
      'current-context': 'bench',
    };
    writeFileSync(this.path(`${user}.conf`), JSON.stringify(config));
    return this.path(`${user}.conf`);
  }

  async restartApiServer(): Promise<void> {
    await this.#kill('kube-apiserver');
    this.#runApiServer();
    await this.#ready();
  }

  async stop({ keepLogs = false } = {}): Promise<void> {
    this.kube?.transport.close();
    await Promise.all([...this.#children.keys()].map((name) => this.#kill(name)));
    rmSync(keepLogs ? this.path('etcd') : this.folder, { recursive: true, force: true });
    if (keepLogs) console.error(`The logs are in ${this.folder}`);
  }

  #ready() {
    const signal = () => AbortSignal.timeout(5000);
    const probe = async () => {
      const reply = await this.kube.transport.send({ method: 'GET', path: '/readyz', signal: signal() });
      for await (const chunk of reply.body) void chunk;
      return reply.status === 200;
    };
    return until('the API server', () => probe().catch(() => false), 300);
  }

  #runApiServer(): void {
    this.#run('kube-apiserver', [
      ...[`--etcd-servers=${ETCD}`, `--advertise-address=${ADDRESS}`, `--secure-port=${API_PORT}`, '--cert-dir=pki'],
      ...['--service-cluster-ip-range=198.19.0.0/16', '--token-auth-file=tokens.csv', '--authorization-mode=RBAC'],
      ...['--service-account-key-file=sa.key', '--service-account-signing-key-file=sa.key'],
      ...['--service-account-issuer=https://kubernetes.default.svc', '--feature-gates=WatchList=false'],
      ...['--audit-policy-file=audit.json', '--audit-log-path=audit.log', '--audit-log-maxsize=10000'],
    ]);
  }

  #run(program: string, args: string[]): void {
    const log = openSync(this.path(`${program}.log`), 'a');
    this.#children.set(program, spawn(program, args, { cwd: this.folder, stdio: ['ignore', log, log] }));
  }

  async #kill(program: string): Promise<void> {
    const child = this.#children.get(program);
    if (child?.kill('SIGKILL')) await once(child, 'exit');
  }
}

async function seed(objects: Iterable<KubeObject>): Promise<void> {
  const base64 = (text: string) => Buffer.from(text).toString('base64');
  const puts: object[] = [];
  const flush = async () => {
    const reply = await fetch(`${ETCD}/v3/kv/txn`, {
      method: 'POST',
      body: JSON.stringify({ success: puts.splice(0) }),
    });
    const text = await reply.text();
    if (!reply.ok) throw new Error(`etcd refused the fleet: ${text}`);
  };
  for (const object of objects) {
    const { namespace, name } = object.metadata;
    const key = `/registry/${KEYS[object.kind as keyof typeof KEYS]}/${namespace}/${name}`;
    if (puts.push({ requestPut: { key: base64(key), value: base64(JSON.stringify(object)) } }) === 100) await flush();
  }
  await flush();
}
