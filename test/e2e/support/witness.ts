import { chmodSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'chai';
import { configMaps, deployments, pods, services, type Kind } from '../../../src/kube/kinds.js';
import { handOvers, parseJournal, type HandOver } from '../../lab/journal.js';
import { flinkDeployments, kube, kubectl, prerequisite } from './cluster.js';
import { witnessManifest, type WitnessOptions } from './manifest.js';
import { until } from './wait.js';

/** Tests a status for the step that the operator is at. */
export const reconciling = (reason: string) => (status) =>
  status.conditions.some((each) => each.type === 'Reconciling' && each.reason === reason);

/** One FlinkDeployment of the witness job. The status says when to look; the journal gives the verdict. */
export class Witness {
  readonly kind: Kind = flinkDeployments;
  readonly folder: string;
  readonly manifest: ReturnType<typeof witnessManifest>;
  readonly ref: { namespace: string; name: string };
  /** The Apache operator has no `Ready` condition. */
  managedByApache = false;
  /** How long a start may take. */
  readonly patienceSeconds: number = 150;
  #nonce = 0;

  constructor(namespace: string, options: WitnessOptions = {}) {
    this.folder = join(prerequisite('E2E_DATA'), `${namespace}-${options.name ?? 'witness'}`);
    this.manifest = witnessManifest(namespace, this.folder, options);
    this.ref = this.manifest.metadata;
    mkdirSync(this.folder);
    chmodSync(this.folder, 0o777);
    writeFileSync(join(this.folder, 'journal'), '');
    chmodSync(join(this.folder, 'journal'), 0o666);
  }

  get runs() {
    return parseJournal(readFileSync(join(this.folder, 'journal'), 'utf8'));
  }

  /** What `main` last received after the journal's path. */
  get args() {
    return readFileSync(join(this.folder, 'journal.args'), 'utf8').split('\0').slice(0, -1);
  }

  /** Where the operator keeps what must outlive the resource's status. */
  get restoreRecord() {
    return { namespace: this.ref.namespace, name: `${this.ref.name}-restore-record` };
  }

  create() {
    return kube().create(flinkDeployments, this.manifest);
  }

  async deploy() {
    await this.create();
    await this.#running(1);
  }

  get() {
    return kube().get(this.kind, this.ref);
  }

  /** Merges `spec` into the resource's. */
  edit(spec: object) {
    return kube().patch(this.kind, this.ref, { spec });
  }

  delete() {
    return kube().delete(this.kind, this.ref);
  }

  async wipeStatus() {
    const patch = JSON.stringify([{ op: 'remove', path: '/status' }]);
    const patched = await this.#kubectl('patch', '--subresource=status', '--type=json', '--patch', patch, '-o=json');
    expect(JSON.parse(patched).status, "the CRD's default status").to.deep.equal({ observedGeneration: -1 });
  }

  /** Deletes the resource past its finalizer, which a live operator would put back. Returns its manifest. */
  async forceDelete(cascade: 'background' | 'orphan') {
    const { spec } = await this.get();
    await kube().patch(this.kind, this.ref, { metadata: { finalizers: null } });
    await this.#kubectl('delete', `--cascade=${cascade}`, '--timeout=60s');
    return { metadata: this.ref, spec };
  }

  /** An edit that calls for a restart in the given mode. */
  restart(upgradeMode: WitnessOptions['upgradeMode']) {
    return this.edit({ restartNonce: ++this.#nonce, job: { upgradeMode } });
  }

  async status(what: string, test: (status) => unknown) {
    return until(what, async () => {
      const { status } = await this.get();
      return status && test(status) && status;
    });
  }

  /** Resolves as soon as a status written after `action` began passes the test. Polling would miss a short phase. */
  async onceSeen(test: (status) => unknown, action: () => Promise<unknown>) {
    const { resourceVersion } = (await this.get()).metadata;
    const seen = new AbortController();
    const watching = kube()
      .withSignal(seen.signal)
      .watch(this.kind, { namespace: this.ref.namespace }, resourceVersion, ({ type, object }) => {
        if (type === 'MODIFIED' && object.metadata.name === this.ref.name && test(object.status)) seen.abort();
      });
    await Promise.all([action(), watching.catch(() => undefined)]);
    expect(seen.signal.aborted, 'the status was seen').to.equal(true);
  }

  /** The condition, if it is true of the current generation. */
  async holds(type: 'Ready' | 'Reconciling' | 'Stalled' | 'Running') {
    const { metadata, status } = await this.get();
    return status?.conditions?.find(
      (each) => each.type === type && each.status === 'True' && each.observedGeneration === metadata.generation,
    );
  }

  ready() {
    if (!this.managedByApache) return until('the Ready condition', () => this.holds('Ready'));
    return until('a stable, running job', async () => {
      const { metadata, status } = await this.get();
      const current = status?.observedGeneration === metadata.generation;
      return current && status.lifecycleState === 'STABLE' && status.jobStatus.state === 'RUNNING';
    });
  }

  suspended() {
    return until('the suspension', async () => {
      const { metadata, status } = await this.get();
      return status?.observedGeneration === metadata.generation && status.lifecycleState === 'SUSPENDED';
    });
  }

  /** Expects `action` to lead to exactly one new run, which does not overlap the old one. */
  async restarts(action: () => Promise<unknown>, settled?: () => Promise<unknown>): Promise<HandOver> {
    const before = this.runs.length;
    await action();
    await this.#running(before + 1, settled);
    const handOver = handOvers(this.runs).at(-1);
    expect(handOver, JSON.stringify(handOver)).to.include({ overlapped: false });
    return handOver;
  }

  /** As `restarts`, and the new run has all the committed state. */
  async restores(action: () => Promise<unknown>, settled?: () => Promise<unknown>): Promise<HandOver> {
    const handOver = await this.restarts(action, settled);
    expect(handOver, JSON.stringify(handOver)).to.include({ stateLost: false });
    return handOver;
  }

  /** An upgrade with state. After a savepoint, no record is processed twice either. */
  async upgrades(upgradeMode: 'savepoint' | 'last-state') {
    const { replayed } = await this.restores(() => this.restart(upgradeMode));
    if (upgradeMode === 'savepoint') expect(replayed, 'records replayed').to.equal(0);
  }

  /** Expects the same run to be counting, in the same pods, some seconds after `action`. */
  async keepsRunning(action: () => Promise<unknown>) {
    const flinkPods = async () =>
      (await this.#pods('component in (jobmanager,taskmanager)')).map(({ metadata }) => [
        metadata.uid,
        metadata.deletionTimestamp,
      ]);
    const before = { runs: this.runs.length, pods: await flinkPods() };
    await action();
    await sleep(3000);
    const now = Date.now();
    await until('the job to go on counting', () => this.runs.at(-1).lastTick > now, 10);
    expect({ runs: this.runs.length, pods: await flinkPods() }).to.deep.equal(before);
  }

  /** Expects the journal to stand still, during `action` and for a moment afterwards. */
  async expectStopped(action?: () => Promise<unknown>) {
    const before = this.runs;
    await action?.();
    await sleep(1500);
    expect(this.runs, 'the journal of a stopped job').to.deep.equal(before);
  }

  /** Deletes the resource, and expects nothing to stay in its namespace. */
  async deletesCleanly() {
    const { namespace } = this.ref;
    await this.delete();
    await until('the resource to go', async () => !(await this.get()));
    expect(await this.#pods(), 'pods that outlived the resource').to.have.length(0);
    for (const kind of [deployments, pods, services, configMaps]) {
      const gone = async () =>
        (await kube().list(kind, { namespace })).every(({ metadata }) => metadata.name === 'kube-root-ca.crt');
      await until(`every ${kind.kind} to go`, gone, 30);
    }
    await this.expectStopped();
  }

  /** Calls Flink's REST API, past the operator. */
  rest(method: string, path: string) {
    const { namespace, name } = this.ref;
    return kube().request(method, `/api/v1/namespaces/${namespace}/services/${name}-rest:8081/proxy${path}`);
  }

  /** What the running JobManager has as `high-availability.type`. */
  async haType() {
    const options = await this.rest('GET', '/jobmanager/config');
    return options.find(({ key }) => key === 'high-availability.type')?.value ?? 'NONE';
  }

  /** The pods of one role that are not being deleted. */
  async podsOf(component: 'jobmanager' | 'taskmanager') {
    return (await this.#pods(`component=${component}`)).filter(({ metadata }) => !metadata.deletionTimestamp);
  }

  /** After a warm upgrade, the cluster's id is the resource's name with a suffix. */
  async #pods(labelSelector?: string) {
    const { namespace, name } = this.ref;
    const clusterId = new RegExp(`^${name}(-\\w+-[ab])?$`);
    const all = await kube().list(pods, { namespace, labelSelector });
    return all.filter(({ metadata }) => clusterId.test(metadata.labels?.app ?? ''));
  }

  #kubectl(verb: string, ...args: string[]) {
    return kubectl('--namespace', this.ref.namespace, verb, this.kind.kind, this.ref.name, ...args);
  }

  /** Waits for a checkpoint of something too, or the next restart would have no state to lose. */
  async #running(count: number, settled: () => Promise<unknown> = () => this.ready()) {
    const committed = () => this.runs.slice(count - 1).some((run) => run.committed > run.startCount);
    await until(`run ${count} to commit a checkpoint`, committed, this.patienceSeconds);
    await settled();
    expect(this.runs, 'runs in the journal').to.have.length(count);
  }
}
