import { execFile, spawnSync } from 'node:child_process';
import { promisify } from 'node:util';
import { leases, pods } from '../../../src/kube/kinds.js';
import { kube, kubectl, prerequisite } from './cluster.js';
import { deleteCrds } from './crds.js';
import { operatorImage } from './image.js';
import { createNamespace, deleteNamespace } from './namespace.js';
import { until } from './wait.js';

export const OPERATOR = 'flink-kubernetes-operator';
export const OUR_CHART = { path: 'chart', image: operatorImage };

/** Runs Helm on the cluster under test, with `values` as its standard input. */
export async function helm(args: string[], values: object = {}): Promise<string> {
  const running = promisify(execFile)('helm', ['--kubeconfig', prerequisite('KUBECONFIG'), ...args]);
  running.child.stdin.on('error', () => undefined).end(JSON.stringify(values));
  return (await running).stdout;
}

/** The operator as the chart installs it, in a namespace beside the job's. */
export class Release {
  readonly namespace: string;
  chart = OUR_CHART;
  #installed = false;

  /** `prepare` puts into the release's namespace what `values` refer to. */
  constructor(
    jobNamespace: string,
    readonly values: object = {},
    readonly prepare?: (namespace: string) => Promise<unknown>,
  ) {
    this.namespace = `${jobNamespace}-operator`;
  }

  async start() {
    // The chart brings its own.
    await deleteCrds(this.namespace);
    await createNamespace(this.namespace, { account: false });
    await this.prepare?.(this.namespace);
    await this.upgrade();
  }

  /** Installs or upgrades, with `changes` on top of the release's values. */
  async upgrade(changes: object = {}) {
    // Cluster-wide roles are named after the run, so that those of an interrupted one are not in the way.
    const rbac = { operatorRole: { name: this.namespace }, operatorRoleBinding: { name: this.namespace } };
    const values = { image: this.chart.image(), rbac, ...this.values, ...changes };
    this.#installed = true;
    const flags = ['--namespace', this.namespace, '--values', '-'];
    await helm(['upgrade', '--install', 'operator', this.chart.path, ...flags], values);
    await this.rolledOut();
  }

  rolledOut(deployment = OPERATOR) {
    return this.kubectl('rollout', 'status', `deployment/${deployment}`, '--timeout=120s');
  }

  async uninstall() {
    if (this.#installed) await helm(['uninstall', 'operator', '--namespace', this.namespace, '--ignore-not-found']);
    this.#installed = false;
  }

  async stop() {
    await this.uninstall();
    await deleteNamespace(this.namespace);
    return undefined;
  }

  kubectl(...args: string[]) {
    return kubectl('--namespace', this.namespace, ...args);
  }

  async pods() {
    return (await kube().list(pods, { namespace: this.namespace })).map(({ metadata }) => metadata.name);
  }

  async leader() {
    return (await kube().get(leases, { namespace: this.namespace, name: OPERATOR }))?.spec.holderIdentity;
  }

  led() {
    return until('one of the pods to lead', async () => (await this.pods()).includes(await this.leader()));
  }

  /** Whether the operator's account may do this, given as to `kubectl auth can-i`. */
  may(...what: string[]) {
    const as = `--as=system:serviceaccount:${this.namespace}:flink-operator`;
    return kubectl('auth', 'can-i', as, ...what).then(
      () => true,
      (error) => (error.stdout?.startsWith('no') ? false : Promise.reject(error)),
    );
  }

  get output() {
    const args = ['--kubeconfig', prerequisite('KUBECONFIG'), '--namespace', this.namespace, 'logs', '--tail=1000'];
    const { stdout } = spawnSync('kubectl', [...args, '--selector', 'app.kubernetes.io/name'], { encoding: 'utf8' });
    return stdout.split('\n').map((text) => ({ at: Date.now(), text }));
  }

  /** What the operator was refused, or could not check, for lack of a right. */
  get complaints() {
    return this.output
      .map(({ text }) => text)
      .filter((text) => /is forbidden: (User|cannot set)|CheckSkipped/.test(text));
  }
}
