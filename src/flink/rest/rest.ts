import * as z from 'zod';
import { JobState } from '../../api/job.js';
import { DeadlineError, fromWallTime, withDeadline, type Clock } from '../../kube/clock.js';
import { readBody, type HttpRequest, type Transport } from '../../kube/transport.js';

/** Flink itself answered, with an error. Any other failure leaves open whether the call took effect. */
export class FlinkApiError extends Error {
  override readonly name = 'FlinkApiError';

  constructor(
    operation: string,
    readonly status: number,
    readonly errors: string[],
  ) {
    super(`${operation}: ${status} ${summarize(errors.join('\n'))}`);
  }
}

export const flinkSaid = (error: unknown, ...statuses: number[]): error is FlinkApiError =>
  error instanceof FlinkApiError && statuses.includes(error.status);

/** The root cause in a Java stack trace, which says more than the wrappers around it. */
export function summarize(stackTrace: string): string {
  const lines = stackTrace.split('\n').filter((line) => /^\S/.test(line) && !line.includes('Exception on server side'));
  const cause = lines.findLast((line) => line.startsWith('Caused by: ')) ?? lines.slice(0, 2).join(' ');
  // Far longer than is ever shown, so that a secret is still whole when it is looked for.
  return cause.replace(/^Caused by: /, '').slice(0, 16_384);
}

export interface JobOverview {
  id: string;
  name: string;
  state: JobState;
  /** As Flink gives it, since it also tells one start from another. The other times are on our own clock. */
  startTime: number;
  /** Set where a step of the wall clock puts the start elsewhere on ours. */
  steadyStartTime?: number;
  /** When the job last changed state. */
  modifiedAt: number;
}

/** When a job started, for a comparison with `now` or with the record. */
export const startOf = (job: JobOverview): number => job.steadyStartTime ?? job.startTime;

function startTimes(clock: Clock, startTime: number): Pick<JobOverview, 'startTime' | 'steadyStartTime'> {
  const steadyStartTime = fromWallTime(clock, startTime);
  return steadyStartTime === startTime ? { startTime } : { startTime, steadyStartTime };
}

export interface ApplicationOverview {
  /** On a session cluster, that of its one job. */
  id: string;
  hasEnded: boolean;
}

export interface Checkpoint {
  id: number;
  /** Absent when the checkpoint was not written where it can be restored from. */
  path?: string;
  at: number;
  isSavepoint: boolean;
  discarded: boolean;
}

export interface CheckpointStats {
  /** The newest that the job completed or was restored from. */
  latest?: Checkpoint;
  /** The newest that it completed, savepoints aside. */
  latestCheckpoint?: Checkpoint;
  completed: number;
  /** When the newest checkpoint that is still being taken was triggered. */
  inProgressSince?: number;
  stateSize?: number;
}

export type Outcome =
  | { state: 'pending' }
  /** Never received, expired, or lost with the JobManager that held it. */
  | { state: 'unknown' }
  | { state: 'completed'; path: string }
  | { state: 'failed'; cause: string };

const FIRST_TRY_MS = 400;
const MAX_REPLY_LENGTH = 8 * 2 ** 20;
const text = z.string().transform((value) => value.slice(0, 4096));
const failure = z.object({ 'stack-trace': z.string() });
const JSON_BODY = { 'content-type': 'application/json' };
const anything = z.unknown();

const overviewReply = z.object({
  jobs: z.array(
    z.object({
      jid: z.string().regex(/^[0-9a-f]{32}$/),
      name: text,
      state: JobState,
      'start-time': z.number(),
      'last-modification': z.number().default(0),
      tasks: z.object({ total: z.number(), running: z.number(), finished: z.number().default(0) }).optional(),
    }),
  ),
});

const applicationsReply = z.object({ applications: z.array(z.object({ id: text, status: text })) });

const checkpointReply = z
  .object({
    id: z.number(),
    external_path: text.nullish(),
    trigger_timestamp: z.number().optional(),
    restore_timestamp: z.number().optional(),
    discarded: z.boolean().default(false),
    state_size: z.number().optional(),
  })
  .nullish();

const checkpointsReply = z.object({
  counts: z.object({ completed: z.number() }).optional(),
  latest: z.object({ completed: checkpointReply, savepoint: checkpointReply, restored: checkpointReply }),
  history: z.array(z.object({ status: z.string(), trigger_timestamp: z.number() })).default([]),
});

const operationReply = z.object({
  status: z.object({ id: z.string() }),
  operation: z.object({ location: text.nullish(), 'failure-cause': failure.nullish() }).nullish(),
});

const exceptionSchema = z.object({
  stacktrace: z.string(),
  timestamp: z.number(),
  taskName: text.nullish(),
  endpoint: text.nullish(),
  taskManagerId: text.nullish(),
  failureLabels: z.record(z.string(), text).nullish(),
});
export type JobException = z.infer<typeof exceptionSchema>;

const requirementsSchema = z.record(
  z.string(),
  z.object({ parallelism: z.object({ lowerBound: z.number(), upperBound: z.number() }) }),
);
export type ResourceRequirements = z.infer<typeof requirementsSchema>;

export interface FlinkRestOptions {
  clock: Clock;
  timeoutMs: number;
  signal?: AbortSignal;
}

/** One cluster's REST API. A JobManager runs its tenant's code, so replies are checked and limited in size and time. */
export class FlinkRest {
  constructor(
    private readonly transport: Pick<Transport, 'send'>,
    private readonly options: FlinkRestOptions,
  ) {}

  /**
   * A connection made just as a Service gets its first endpoint can go nowhere, so a cluster that `isNew` is soon asked
   * again. So is any whose kept connection has been closed since.
   */
  async jobs({ isNew = false } = {}): Promise<JobOverview[]> {
    const ask = (ms?: number) => this.send({ method: 'GET', path: '/jobs/overview' }, overviewReply, ms);
    const { jobs } = await ask(isNew ? FIRST_TRY_MS : undefined).catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ECONNRESET' || (isNew && error instanceof DeadlineError)) return ask();
      throw error;
    });
    return jobs.map(({ jid, name, state, tasks, ...times }) => ({
      id: jid,
      name,
      // Flink calls a job running while its tasks still wait for slots.
      state: state === 'RUNNING' && tasks && tasks.running + tasks.finished < tasks.total ? 'CREATED' : state,
      ...startTimes(this.options.clock, times['start-time']),
      modifiedAt: fromWallTime(this.options.clock, times['last-modification']),
    }));
  }

  /** `jobs` leaves out a job whose JobMaster fails to answer. Only this tells such a job from one that is gone. */
  async knows(jobId: string): Promise<boolean> {
    const reply = await this.call('GET', `${jobPath(jobId)}/execution-result`, z.object({})).catch(unless(404));
    return !!reply;
  }

  /** Absent before Flink 2.3. */
  async applications(): Promise<ApplicationOverview[] | undefined> {
    const reply = await this.call('GET', '/applications/overview', applicationsReply).catch(unless(404));
    return reply?.applications.map(({ id, status }) => ({ id, hasEnded: /^(FINISHED|FAILED|CANCELED)$/.test(status) }));
  }

  version(): Promise<{ 'flink-version': string; 'flink-revision': string }> {
    return this.call('GET', '/config', z.object({ 'flink-version': text, 'flink-revision': text.default('') }));
  }

  /** How many slots the registered TaskManagers have. */
  async slots(): Promise<number> {
    return (await this.call('GET', '/overview', z.object({ 'slots-total': z.number() })))['slots-total'];
  }

  async checkpoints(jobId: string): Promise<CheckpointStats> {
    const reply = await this.call('GET', `${jobPath(jobId)}/checkpoints`, checkpointsReply).catch(
      unlessNoCheckpointing,
    );
    if (!reply) return { completed: 0 };
    const { completed, savepoint, restored } = reply.latest;
    const [newest] = [savepoint, completed, restored].filter((entry) => !!entry).sort((a, b) => b.id - a.id);
    const checkpointOf = (entry: typeof completed): Checkpoint | undefined =>
      entry
        ? {
            id: entry.id,
            path: entry.external_path?.startsWith('<') ? undefined : (entry.external_path ?? undefined),
            at: fromWallTime(this.options.clock, entry.trigger_timestamp ?? entry.restore_timestamp ?? 0),
            isSavepoint: entry === savepoint,
            discarded: entry.discarded,
          }
        : undefined;
    const inProgress = reply.history.find(({ status }) => status === 'IN_PROGRESS');
    return {
      completed: reply.counts?.completed ?? 0,
      inProgressSince: inProgress && fromWallTime(this.options.clock, inProgress.trigger_timestamp),
      stateSize: completed?.state_size,
      latest: checkpointOf(newest),
      latestCheckpoint: checkpointOf(completed),
    };
  }

  /** Whether the job takes checkpoints by itself, which its code may have turned on. */
  async takesCheckpoints(jobId: string): Promise<boolean> {
    const path = `${jobPath(jobId)}/checkpoints/config`;
    const reply = await this.call('GET', path, z.object({ interval: z.coerce.number() })).catch(unlessNoCheckpointing);
    // Flink gives the largest Java long for "never".
    return !!reply && reply.interval < Number.MAX_SAFE_INTEGER;
  }

  /** Sending the same `triggerId` again starts nothing new. */
  async stopWithSavepoint(
    jobId: string,
    request: { triggerId: string; targetDirectory?: string; drain: boolean; formatType: string },
  ): Promise<void> {
    await this.call('POST', `${jobPath(jobId)}/stop`, anything, request);
  }

  async savepointOutcome(jobId: string, triggerId: string): Promise<Outcome> {
    const path = `${jobPath(jobId)}/savepoints/${encodeURIComponent(triggerId)}`;
    const reply = await this.call('GET', path, operationReply).catch(unless(404));
    if (!reply) return { state: 'unknown' };
    if (reply.status.id !== 'COMPLETED') return { state: 'pending' };
    const trace = reply.operation?.['failure-cause']?.['stack-trace'] ?? '';
    // The savepoint is good even if the job then failed while stopping.
    const written = /A savepoint has been created at: (.{1,4096}?), but the corresponding job/.exec(trace)?.[1];
    const location = reply.operation?.location ?? written;
    return location ? { state: 'completed', path: location } : { state: 'failed', cause: summarize(trace) };
  }

  /** A job that has ended or is unknown needs no cancelling. */
  async cancel(jobId: string): Promise<void> {
    await this.call('PATCH', `${jobPath(jobId)}?mode=cancel`, anything).catch(unless(404, 409));
  }

  /** The stack trace that a failed job ended with. */
  async failureOf(jobId: string): Promise<string | undefined> {
    const result = z.object({ 'job-execution-result': z.object({ 'failure-cause': failure.nullish() }).nullish() });
    const reply = await this.call('GET', `${jobPath(jobId)}/execution-result`, result);
    return reply['job-execution-result']?.['failure-cause']?.['stack-trace'];
  }

  /** Newest first. */
  async exceptions(jobId: string): Promise<JobException[]> {
    const history = z.object({ exceptionHistory: z.object({ entries: z.array(exceptionSchema) }) });
    const reply = await this.call('GET', `${jobPath(jobId)}/exceptions`, history);
    return reply.exceptionHistory.entries.sort((a, b) => b.timestamp - a.timestamp);
  }

  async metrics(jobId: string, names: string[]): Promise<Map<string, number>> {
    const values = z.array(z.object({ id: z.string(), value: z.coerce.number() }));
    const reply = await this.call('GET', `${jobPath(jobId)}/metrics?get=${names.join()}`, values);
    return new Map(reply.map(({ id, value }) => [id, value]));
  }

  resourceRequirements(jobId: string): Promise<ResourceRequirements> {
    return this.call('GET', `${jobPath(jobId)}/resource-requirements`, requirementsSchema);
  }

  async setResourceRequirements(jobId: string, requirements: ResourceRequirements): Promise<void> {
    await this.call('PUT', `${jobPath(jobId)}/resource-requirements`, anything, requirements);
  }

  /** Resolves when the job's `main` has submitted it. */
  async runJar(jarId: string, request: object, timeoutMs: number): Promise<void> {
    const path = `/jars/${encodeURIComponent(jarId)}/run`;
    await this.call('POST', path, anything, request, timeoutMs);
  }

  async deleteJar(jarId: string): Promise<void> {
    await this.call('DELETE', `/jars/${encodeURIComponent(jarId)}`, anything);
  }

  call<T>(method: string, path: string, schema: z.ZodType<T>, json?: unknown, timeoutMs?: number): Promise<T> {
    return this.send({ method, path, headers: JSON_BODY, body: JSON.stringify(json) }, schema, timeoutMs);
  }

  send<T>(request: Omit<HttpRequest, 'signal'>, schema: z.ZodType<T>, timeoutMs = this.options.timeoutMs): Promise<T> {
    const what = `Flink ${request.method} ${request.path}`;
    return withDeadline({ ...this.options, ms: timeoutMs, what }, async (signal) => {
      const response = await this.transport.send({ ...request, signal });
      const body = parseOrUndefined(await readBody(response, MAX_REPLY_LENGTH));
      if (response.status >= 300) {
        // A 404 from a proxy on the way says nothing about the job.
        const refusal = z.object({ errors: z.array(z.string()) }).safeParse(body);
        if (refusal.success) throw new FlinkApiError(what, response.status, refusal.data.errors);
        throw new Error(`${what}: the JobManager was not reached (${response.status})`);
      }
      const reply = schema.safeParse(body);
      if (!reply.success) throw new Error(`${what}: the reply is not what Flink sends`);
      return reply.data;
    });
  }
}

export const jobPath = (jobId: string): string => `/jobs/${encodeURIComponent(jobId)}`;

/** For `.catch`: turns these answers from Flink into `undefined`. */
export const unless =
  (...statuses: number[]) =>
  (error: unknown): undefined => {
    if (!flinkSaid(error, ...statuses)) throw error;
    return undefined;
  };

function unlessNoCheckpointing(error: unknown): undefined {
  if (!flinkSaid(error, 404) || !/Checkpointing (has not been|is not) enabled/.test(error.errors.join())) throw error;
  return undefined;
}

function parseOrUndefined(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
