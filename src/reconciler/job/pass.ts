import { isDeepStrictEqual } from 'node:util';
import type { DeploymentSpec, DeploymentStatus } from '../../api/flink-deployment.js';
import { keyOf, type OwnerReference } from '../../api/kubernetes.js';
import type { Options } from '../../api/options.js';
import { describeProblem, type Problem } from '../../api/problem.js';
import type { OperatorRecord } from '../../api/record.js';
import { finalizerOf } from '../../flink/kinds.js';
import { withImpliedHa } from '../../flink/model/implied-ha.js';
import type { ResolvedSpec } from '../../flink/model/resolved-spec.js';
import { redactor } from '../../flink/redact.js';
import { FlinkRest } from '../../flink/rest/rest.js';
import type { Validation } from '../../flink/validation/validate.js';
import { hasStatus, type KubeClient } from '../../kube/client.js';
import type { Notice } from '../../kube/event-recorder.js';
import type { ClusterRef } from '../../service/cluster-objects.js';
import type { Environment } from '../environment.js';
import { OutdatedError, type PassSignals } from '../reconciler.js';
import { blockedDeletion, DELETION_PATIENCE_MS, stalled, type Verdict } from '../verdict.js';
import { keepAutoscaling } from './autoscaler.js';
import { refOf, type JobResource, type JobKind } from './job-kind.js';
import type { Memory } from './memory.js';
import { isNewer, prepareRestoreRecord } from './restore/restore-record.js';
import { directoriesLost, lacksDirectories } from './state/directories.js';
import { viewOf, readStoredState, type StateView, type StoredState } from './state/stored-state.js';
import { recordUsedNonce } from './state/transitions.js';
import { renderStatus, stableJson, stampOf, type Moment } from './status/status.js';

export interface PassContext {
  environment: Environment;
  jobKind: JobKind;
  /** Carries the pass's abort signal. */
  kube: KubeClient;
  memory: Memory;
  signals: PassSignals;
}

/** One pass over one resource: what it has read, the status that it is working on, and the way to store it. */
export class Pass {
  readonly environment: Environment;
  readonly jobKind: JobKind;
  readonly kube: KubeClient;
  readonly memory: Memory;
  readonly signals: PassSignals;
  readonly ref: { namespace: string; name: string };
  readonly generation: number;
  readonly ledger: StoredState;
  validation!: Validation;
  /** The resource's spec, if it is valid. */
  desired: ResolvedSpec | undefined;
  options!: Options;
  /** How new the record was when it was read. */
  stamp!: Pick<OperatorRecord, 'fence' | 'jobId' | 'reconciledAt'>;
  /** The record has been compared with what exists, in this pass. */
  verified = false;
  /** A write has gone through since the last look at the cluster, so no other operator has acted in between. */
  fenced = false;

  readonly #models = [] as { spec: DeploymentSpec; model: ResolvedSpec }[];
  #impliesHa?: boolean;
  #resource: JobResource;
  #stored: string;
  #redact?: (text: string) => string;
  #afterSave: (() => void)[] = [];

  constructor({ environment, jobKind, kube, memory, signals }: PassContext, resource: JobResource) {
    const { generation = 0 } = resource.metadata;
    this.environment = environment;
    this.jobKind = jobKind;
    this.kube = kube;
    this.memory = memory;
    this.signals = signals;
    this.ref = refOf(resource);
    this.generation = generation;
    this.#resource = resource;

    // Going by what was sent keeps a field that the CRD drops from being written again and again.
    const found = stableJson(resource.status ?? {});
    const status = memory.pruned?.stored === found ? memory.pruned.sent : resource.status;
    this.#stored = status === resource.status ? found : stableJson(status);
    this.ledger = readStoredState({ ...resource, status }, jobKind);
    this.#impliesHa = memory.mayUseHaAt === undefined ? undefined : true;
    this.reload();
    if (isNewer(memory.restoreRecord?.content, this.stamp)) this.ledger.record.unverified ??= 'lost';
  }

  /** Sets whether a spec that says nothing of HA gets it. Until then it goes by the newest run. */
  implyHa(isAllowed: boolean): void {
    this.#impliesHa = isAllowed;
    this.reload();
  }

  /** Works out what the spec means, given the ledger. */
  reload(): void {
    const { ledger, jobKind, generation, resource } = this;
    const { record } = ledger;
    this.#models.length = 0;
    this.stamp = { fence: record.fence, ...stampOf(ledger, resource.metadata) };

    const nonce = (resource.spec as DeploymentSpec | undefined)?.job?.savepointRedeployNonce;
    if (recordUsedNonce(ledger, nonce)) {
      const message = `savepointRedeployNonce ${nonce} has been used before, so the job keeps its state`;
      this.notify('Warning', 'NonceAlreadyUsed', `${message}. To redeploy, give it a value that it has never had`);
    }
    this.validation = jobKind.validate(resource.spec, ledger.stored?.spec);
    const { model, warnings } = this.validation;
    if (model && lacksDirectories(model, record, this.#resolve))
      this.validation = { problems: [directoriesLost(model, record)], warnings };
    this.desired =
      this.validation.model && keepAutoscaling(this.#withHa(this.validation.model), ledger, generation, this.#resolve);
    this.options = (this.desired ?? this.history.reconciled ?? this.blank).options;
  }

  /** What an empty spec means. */
  get blank(): ResolvedSpec {
    return this.#resolve({});
  }

  get resource(): JobResource {
    return this.#resource;
  }

  get now(): number {
    return this.kube.clock.now();
  }

  get history(): StateView {
    return viewOf(this.ledger, this.#resolve);
  }

  /** The cluster that the job runs on. */
  get cluster(): ClusterRef {
    return {
      namespace: this.ref.namespace,
      clusterId: this.jobKind.sessionCluster?.model.name ?? this.ledger.record.cluster ?? this.ref.name,
    };
  }

  get owner(): OwnerReference {
    const { apiVersion, kind } = this.jobKind.kind;
    const { name, uid = '' } = this.#resource.metadata;
    return { apiVersion, kind, name, uid, controller: false, blockOwnerDeletion: true };
  }

  /** The REST API of the cluster that runs. */
  get flink(): FlinkRest {
    const model = this.jobKind.sessionCluster?.model ?? this.history.deployed ?? this.blank;
    return this.restOf(model, this.cluster.clusterId);
  }

  restOf(model: ResolvedSpec, clusterId: string, signal = this.kube.signal): FlinkRest {
    const transport = this.environment.route.to(model, clusterId, this.#lifeOf(clusterId));
    return new FlinkRest(transport, {
      clock: this.kube.clock,
      signal,
      timeoutMs: this.options['flink.client.timeout'],
    });
  }

  #lifeOf(clusterId: string): string | undefined {
    const isRunning = clusterId === this.cluster.clusterId && this.history.isStable;
    return isRunning && !this.jobKind.sessionCluster ? this.ledger.record.run?.deploymentUid : undefined;
  }

  /** Hides whatever may be secret in the resource's specs, past and present. */
  redact(text: string): string {
    this.#redact ??= redactor(
      this.#resource.spec,
      this.ledger.stored?.spec,
      this.history.stable()?.spec,
      this.jobKind.sessionCluster?.model.spec,
      { flinkConfiguration: this.environment.defaults().config },
    );
    return this.#redact(text);
  }

  /** The beginning of someone else's text, fit to be stored. */
  excerpt(text: string): string {
    return this.redact(text).slice(0, this.options['exception.field.max.length']);
  }

  /** Queues an Event and a log line. They go out once the status that they speak of is stored. */
  notify(type: Notice['type'], reason: string, message: string, more?: Partial<Notice>): void {
    this.afterSave(() => {
      const notice = { type, reason, message: this.excerpt(message), ...more };
      this.environment.events.record(this.jobKind.kind, this.#resource, notice);
      this.environment.logger.info(notice.message, { resource: keyOf(this.ref), reason });
    });
  }

  afterSave(report: () => void): void {
    this.#afterSave.push(report);
  }

  /** Stores the ledger, in a write that any other operator's pending step will conflict with. */
  async commit(verdict: Verdict): Promise<void> {
    this.ledger.record.fence++;
    await this.save(this.memory.failure ?? verdict);
    this.fenced = true;
  }

  /** Stores the ledger and its restore record, unless that would change nothing. */
  async save(verdict: Verdict, { statusOnly = false } = {}): Promise<void> {
    const { problems } = this.validation;
    const invalid = problems.length > 0 && !this.moment.deleting;
    const isBlocked = verdict.state === 'working' && this.now >= (this.deletedAt ?? Infinity) + DELETION_PATIENCE_MS;
    const told = invalid
      ? describeInvalid(problems, verdict, this.memory)
      : isBlocked
        ? blockedDeletion(verdict)
        : verdict;
    const shown = told.state === 'ready' ? told : { ...told, message: this.redact(told.message) };
    const status = this.jobKind.pack(renderStatus(this.ledger, shown, this.moment));
    const isChanged = stableJson(status) !== this.#stored;
    const isDue = !statusOnly && (isChanged || this.memory.restoreRecord?.inDoubt);
    const writeRestoreRecord = isDue ? await prepareRestoreRecord(this) : undefined;
    if (isChanged) {
      const before = this.ledger.status.conditions?.find(({ type }) => type === 'Stalled');
      const isNews =
        before?.status !== 'True' || before.reason !== shown.reason || before.observedGeneration !== this.generation;
      if (shown.state === 'stalled' && isNews && shown !== this.memory.failure && told !== this.memory.failure) {
        this.notify('Warning', shown.reason, shown.message);
      }
      await this.#write(status);
      Object.assign(this.ledger.status, { conditions: status.conditions, error: status.error });
      this.stamp = { fence: this.ledger.record.fence, ...stampOf(this.ledger, this.moment) };
    }
    this.flushNotices();
    await writeRestoreRecord?.();
  }

  /** When the resource's deletion was asked for. */
  get deletedAt(): number | undefined {
    const { deletionTimestamp } = this.#resource.metadata;
    return deletionTimestamp ? Date.parse(deletionTimestamp) : undefined;
  }

  get moment(): Moment {
    const { now, generation, options } = this;
    return { now, uid: this.#resource.metadata.uid, generation, deleting: this.deletedAt !== undefined, options };
  }

  flushNotices(): void {
    for (const report of this.#afterSave.splice(0)) report();
  }

  async setFinalizer(present: boolean): Promise<void> {
    const { finalizers = [], resourceVersion } = this.#resource.metadata;
    const ours = finalizerOf(this.jobKind.kind);
    if (finalizers.includes(ours) === present) return;
    const changed = present ? [...finalizers, ours] : finalizers.filter((name) => name !== ours);
    await this.#keep(
      this.kube.patch(this.jobKind.kind, this.ref, { metadata: { resourceVersion, finalizers: changed } }),
    );
  }

  async #write(status: DeploymentStatus): Promise<void> {
    const { uid, resourceVersion } = this.#resource.metadata;
    const put = (status: DeploymentStatus) =>
      this.kube.replace(
        this.jobKind.kind,
        { metadata: { ...this.ref, uid, resourceVersion }, status } as JobResource,
        'status',
      );
    await this.#keep(
      put(status).catch((error: unknown) => {
        // CRDs before Apache's 1.11 have no name for a deletion under way.
        if (!hasStatus(error, 422) || status.lifecycleState !== 'DELETING') throw error;
        return put({ ...status, lifecycleState: this.#resource.status?.lifecycleState });
      }),
    );
    this.#stored = stableJson(status);
    const stored = stableJson(this.#resource.status ?? {});
    this.memory.pruned = stored === this.#stored ? undefined : { sent: structuredClone(status), stored };
  }

  async #keep(write: Promise<JobResource>): Promise<void> {
    this.#resource = await write.catch((cause: unknown) => {
      throw hasStatus(cause, 404, 409) ? new OutdatedError('The resource has changed', { cause }) : cause;
    });
    this.environment.onWrite?.(this.jobKind.kind, this.#resource);
  }

  #withHa(model: ResolvedSpec): ResolvedSpec {
    return (this.#impliesHa ?? this.ledger.record.run?.setup.impliedHa) ? withImpliedHa(model) : model;
  }

  readonly #resolve = (spec: DeploymentSpec): ResolvedSpec => {
    // Quick, since the specs of one pass share their large parts.
    let known = this.#models.find((earlier) => isDeepStrictEqual(earlier.spec, spec));
    if (!known) this.#models.push((known = { spec, model: this.#withHa(this.jobKind.resolve(spec)) }));
    return known.model;
  };
}

function describeInvalid(problems: Problem[], verdict: Verdict, { failure }: Memory): Verdict {
  const unsupported = problems.some(({ field }) => field.endsWith('flinkVersion')) && problems.length === 1;
  const besides = verdict === failure || verdict.state === 'stalled' ? `. Besides: ${verdict.message}` : '';
  const message = problems.map(describeProblem).join('; ') + besides;
  return stalled(
    unsupported && /support/.test(message) ? 'UnsupportedFlinkVersion' : 'ValidationError',
    message,
    'Validation',
  );
}
