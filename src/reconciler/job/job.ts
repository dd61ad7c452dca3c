import { isDeepStrictEqual } from 'node:util';
import type { DeploymentSpec } from '../../api/flink-deployment.js';
import type { OwnerReference } from '../../api/kubernetes.js';
import { DEFAULT_OPTIONS, type Options } from '../../api/options.js';
import { withInterpretedArguments } from '../../flink/model/arguments.js';
import { withImpliedHa } from '../../flink/model/implied-ha.js';
import type { ResolvedSpec } from '../../flink/model/resolved-spec.js';
import { withRestEndpointOf } from '../../flink/model/rest-endpoint.js';
import { redactor } from '../../flink/redact.js';
import { FlinkRest } from '../../flink/rest/rest.js';
import type { KubeClient } from '../../kube/client.js';
import { fromWallTime } from '../../kube/clock.js';
import type { ClusterRef } from '../../service/cluster-objects.js';
import type { Environment } from '../environment.js';
import { desiredStateOf, type DesiredState } from './desired.js';
import { refOf, type JobKind, type JobResource } from './job-kind.js';
import { withDirectories } from './state/directories.js';
import { applyTransition, type Draft, type JobNotice, type Moment, type Notify } from './state/draft.js';
import { readStoredState, viewOf, type FullView, type StoredState } from './state/stored-state.js';

/** One FlinkDeployment or FlinkSessionJob: what is stored of it, what is desired, and the way to its Flink. It writes nothing. */
export class Job {
  readonly ref: { namespace: string; name: string };
  readonly generation: number;
  /** Set by `refresh`, as is `options`: those of the resource's spec, or of the last valid one. */
  desired: DesiredState;
  options: Options = DEFAULT_OPTIONS;
  /** Whether a spec that says nothing of HA gets it. While this is unset, it goes by the newest run. */
  impliesHa?: boolean;
  /** Events that wait for the status they speak of to be stored. */
  protected readonly notices: JobNotice[] = [];

  readonly #resolved: { spec: DeploymentSpec; resolved: ResolvedSpec }[] = [];
  #state: StoredState;
  #view?: FullView;
  #redact?: (text: string) => string;

  constructor(
    readonly environment: Environment,
    readonly kube: KubeClient,
    readonly jobKind: JobKind,
    private readonly source: { resource: JobResource },
    status = source.resource.status,
  ) {
    this.ref = refOf(this.resource);
    this.generation = this.resource.metadata.generation ?? 0;
    this.desired = { revision: this.generation, problems: [], warnings: [] };
    this.#state = readStoredState({ ...this.resource, status }, jobKind);
  }

  /** Works out the desired state, which depends on what is stored. */
  refresh(): void {
    this.#resolved.length = 0;
    this.#view = undefined;
    this.desired = desiredStateOf(this);
    this.options = (this.desired.resolved ?? this.stored.reconciled ?? this.blank).options;
  }

  /** The only way to change the stored state. */
  apply<Args extends unknown[], Result>(transition: (draft: Draft, ...args: Args) => Result, ...args: Args): Result {
    const { state, notices, result } = applyTransition(this.#state, this.moment, transition, ...args);
    [this.#state, this.#view] = [state, undefined];
    this.notices.push(...notices);
    return result;
  }

  readonly notify: Notify = (type, reason, message, more) => void this.notices.push({ type, reason, message, ...more });

  get resource(): JobResource {
    return this.source.resource;
  }

  get state(): StoredState {
    return this.#state;
  }

  get record(): StoredState['record'] {
    return this.#state.record;
  }

  /** What the stored state means. */
  get stored(): FullView {
    return (this.#view ??= viewOf(this.#state, this.jobKind.parse, this.resolve));
  }

  get now(): number {
    return this.kube.clock.now();
  }

  /** When the resource's deletion was asked for. */
  get deletedAt(): number | undefined {
    const { deletionTimestamp } = this.resource.metadata;
    return deletionTimestamp ? fromWallTime(this.kube.clock, Date.parse(deletionTimestamp)) : undefined;
  }

  get moment(): Moment {
    const { now, generation, options, desired, resource, environment } = this;
    const [deleting, isSessionJob] = [this.deletedAt !== undefined, !!this.jobKind.sessionCluster];
    const { uid } = resource.metadata;
    return {
      now,
      uid,
      generation,
      revision: desired.revision,
      deleting,
      isSessionJob,
      options,
      newId: environment.newId,
    };
  }

  /** What an empty spec means. */
  get blank(): ResolvedSpec {
    return this.resolve({});
  }

  readonly resolve = (spec: DeploymentSpec): ResolvedSpec => {
    // Quick, since the specs of one pass share their large parts.
    let known = this.#resolved.find((earlier) => isDeepStrictEqual(earlier.spec, spec));
    if (!known) this.#resolved.push((known = { spec, resolved: this.asDeployed(this.jobKind.resolve(spec)) }));
    return known.resolved;
  };

  /** What the planner's summary of a spec stands for. */
  expand({ spec }: { spec: DeploymentSpec }): ResolvedSpec {
    return withDirectories(this.resolve(spec), this.record, this.resolve);
  }

  /** With what a spec does not say, and a run takes over from the one before. */
  asDeployed(resolved: ResolvedSpec): ResolvedSpec {
    const setup = this.record.run?.setup;
    const model = setup?.interpretsArguments ? withInterpretedArguments(resolved) : resolved;
    return (this.impliesHa ?? setup?.impliedHa) ? withImpliedHa(model) : model;
  }

  /** The cluster that the job runs on. */
  get cluster(): ClusterRef {
    const clusterId = this.jobKind.sessionCluster?.model.name ?? this.record.cluster ?? this.ref.name;
    return { namespace: this.ref.namespace, clusterId };
  }

  get owner(): OwnerReference {
    const { apiVersion, kind } = this.jobKind.kind;
    const { name, uid = '' } = this.resource.metadata;
    return { apiVersion, kind, name, uid, controller: false, blockOwnerDeletion: true };
  }

  /** The REST API of the cluster that runs. */
  get flink(): FlinkRest {
    return this.restOf(
      this.jobKind.sessionCluster?.model ?? this.stored.deployed ?? this.blank,
      this.cluster.clusterId,
    );
  }

  restOf(model: ResolvedSpec, clusterId: string, signal = this.kube.signal): FlinkRest {
    const run = clusterId === this.cluster.clusterId && !this.jobKind.sessionCluster ? this.record.run : undefined;
    const transport = this.environment.route.to(
      withRestEndpointOf(model, run?.setup),
      clusterId,
      this.stored.isStable ? run?.deploymentUid : undefined,
    );
    return new FlinkRest(transport, {
      clock: this.kube.clock,
      signal,
      timeoutMs: this.options['flink.client.timeout'],
    });
  }

  /** Hides whatever may be secret in the resource's specs, past and present. */
  redact(text: string): string {
    this.#redact ??= redactor(
      this.resource.spec,
      this.#state.lastReconciled?.spec,
      this.stored.stable?.spec,
      this.jobKind.sessionCluster?.model.spec,
      { flinkConfiguration: this.environment.defaults().config },
    );
    return this.#redact(text);
  }

  /** The beginning of someone else's text, fit to be stored. */
  excerpt(text: string): string {
    return this.redact(text).slice(0, this.options['exception.field.max.length']);
  }
}
