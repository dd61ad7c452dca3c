import { expect } from 'chai';
import { flinkDeployments } from '../../src/flink/kinds.js';
import { configMaps, events, pods } from '../../src/kube/kinds.js';
import { startOperator } from '../../src/operator/operator.js';
import { MockCluster, VirtualClock } from '../../src/testing/index.js';
import { HA, specOf, STATE } from '../flink/specs.js';

const NO_HA = { 'high-availability.type': 'NONE' };
const CHECKPOINTING = { ...STATE, 'execution.checkpointing.interval': '5 s' };

/** A stateful job with HA. `config` and `job` are merged in; `ha: false` turns HA off, and `ha: null` says nothing of it. */
export function manifestOf({
  name = 'orders',
  ha = true,
  config = {},
  job = {},
  ...fields
}: Record<string, unknown> = {}) {
  const spec = specOf({
    config: { ...CHECKPOINTING, ...(ha ? HA : ha === false && NO_HA), ...config },
    job: job && { upgradeMode: 'last-state', ...job },
    ...fields,
  });
  return { metadata: { namespace: 'default', name }, spec };
}

/** Operator options, given without their prefix, as they go into `flinkConfiguration`. */
export const optionsOf = (settings) =>
  Object.fromEntries(Object.entries(settings).map(([key, value]) => [`kubernetes.operator.${key}`, String(value)]));

/** A logger that keeps its lines. */
export function recordingLogger(lines = []) {
  const at = (level) => (message, fields) => lines.push({ level, message, ...fields });
  return { lines, error: at('error'), warn: at('warn'), info: at('info'), debug: at('debug') };
}

/** The real operator on a mock cluster with a virtual clock. Methods default to the resource `default/orders`. */
export class Rig {
  readonly clock = new VirtualClock();
  readonly cluster: MockCluster;
  readonly logger = recordingLogger();
  operator;
  #nonce = 0;

  constructor(options = {}) {
    this.cluster = new MockCluster({ clock: this.clock, ...options });
    this.api.create(
      { apiVersion: 'v1', kind: 'ServiceAccount', plural: 'serviceaccounts' },
      { metadata: { namespace: 'default', name: 'flink' } },
    );
  }

  /** `settings` are operator options without their prefix. The rest goes to `MockCluster`. */
  static async start({ settings = {}, ...options } = {}) {
    const rig = new Rig(options);
    await rig.startOperator(settings);
    return rig;
  }

  get api() {
    return this.cluster.api;
  }

  get flink() {
    return this.cluster.flink;
  }

  async startOperator(settings = {}, more = {}) {
    const config = Object.fromEntries(
      Object.entries(settings).map(([key, value]) => [`kubernetes.operator.${key}`, value]),
    );
    const { clock, logger } = this;
    return (this.operator = await startOperator({
      transport: this.cluster.transport('operator'),
      clock,
      logger,
      config,
      ...more,
    }));
  }

  create(fields = {}) {
    return this.api.create(flinkDeployments, manifestOf(fields));
  }

  /** Creates a job and lets it run until it has a checkpoint. */
  async deploy(fields = {}) {
    const { name } = this.create(fields).metadata;
    await this.ready(name);
    await this.clock.advance(6000);
  }

  get(name = 'orders') {
    return this.api.get(flinkDeployments, { name });
  }

  status(name = 'orders') {
    return this.get(name)?.status;
  }

  /** Merges `spec` into the resource's. */
  edit(spec, name = 'orders') {
    return this.api.edit(flinkDeployments, { name }, { spec });
  }

  /** Merges `status` into the resource's, as another operator or a person might. */
  editStatus(status, name = 'orders') {
    return this.api.edit(flinkDeployments, { name }, { status });
  }

  /** An edit that calls for a restart. */
  restart(name = 'orders') {
    return this.edit({ restartNonce: ++this.#nonce }, name);
  }

  delete(name = 'orders') {
    this.api.delete(flinkDeployments, { name });
  }

  /** The condition, if it is true of the current generation. */
  holds(type, name = 'orders') {
    const { metadata, status } = this.get(name) ?? {};
    return status?.conditions?.find(
      (c) => c.type === type && c.status === 'True' && c.observedGeneration === metadata.generation,
    );
  }

  /** As `clock.until`, but a failure shows the status and the log. */
  async until(predicate, maxMs = 300_000) {
    try {
      return await this.clock.until(predicate, maxMs);
    } catch (cause) {
      const conditions = this.api.list(flinkDeployments).map(({ status }) => status?.conditions);
      const lines = this.logger.lines.slice(-15).map(({ level, message }) => `${level} ${message}`);
      throw new Error([cause.message, JSON.stringify(conditions), ...lines].join('\n'), { cause });
    }
  }

  ready(name = 'orders') {
    return this.until(() => this.holds('Ready', name));
  }

  stalled(reason, name = 'orders') {
    return this.until(() => this.holds('Stalled', name)?.reason === reason && this.holds('Stalled', name));
  }

  suspended(name = 'orders') {
    return this.until(
      () =>
        this.status(name)?.conditions?.every((c) => c.status === 'False') &&
        this.status(name).lifecycleState === 'SUSPENDED',
    );
  }

  gone(name = 'orders') {
    return this.until(() => !this.get(name));
  }

  /** Stores a savepoint of some earlier job, and gives its path. */
  putSavepoint(count) {
    const path = `s3://lake/earlier/savepoint-${count}`;
    this.flink.storage.put({ id: 1, jobId: 'e'.repeat(32), count, at: this.clock.now(), isSavepoint: true, path });
    return path;
  }

  /** Deletes the ConfigMaps of Kubernetes HA, or those whose names match. */
  deleteHaData(pattern = /-config-map$/) {
    for (const name of this.names(configMaps)) if (pattern.test(name)) this.api.delete(configMaps, { name });
  }

  /** Waits until the given number of runs have processed, and the resource is ready. */
  readyAfterRuns(count, name = 'orders') {
    return this.until(() => this.runs(name).length >= count && this.holds('Ready', name));
  }

  /** The runs that processed records, by the simulated Flink's own account. */
  runs(name = 'orders') {
    return this.flink.runs(name).filter(({ intervals }) => intervals.length > 0);
  }

  /** Expects so many runs, the last one processing, each with all the state of the one before. */
  expectUnbroken(count, name = 'orders') {
    expect(this.flink.violations().map(({ message }) => message)).to.deep.equal([]);
    expect(this.runs(name)).to.have.length(count);
    expect(this.flink.processing(name)).to.equal(this.runs(name).at(-1));
    if (count > 1) expect(this.runs(name).at(-1).startCount).to.be.above(0);
  }

  pods(component?) {
    return this.api.list(pods).filter(({ metadata }) => !component || metadata.labels?.component === component);
  }

  names(kind) {
    return this.api.list(kind).map(({ metadata }) => metadata.name);
  }

  events(reason?) {
    return this.api.list(events).filter((event) => !reason || event.reason === reason);
  }

  logged(level) {
    return this.logger.lines.filter((line) => line.level === level);
  }

  /** The operator's calls to Flink whose method and path match. */
  flinkCalls(pattern) {
    return this.api.requests.filter(({ method, proxyPath }) => proxyPath && pattern.test(`${method} ${proxyPath}`));
  }

  /** What the operator has asked of the API server to change, dry runs aside. */
  writes() {
    const changing = ['create', 'update', 'patch', 'delete'];
    return this.api.requests.filter(
      ({ client, verb, query }) => client === 'operator' && changing.includes(verb) && !query.dryRun,
    );
  }
}
