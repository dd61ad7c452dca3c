import { isFields, type Fields } from '../server/documents.js';
import type { ApiRequest, Reply } from '../server/requests.js';
import type { Job } from './job.js';
import type { JobManager } from './job-manager.js';
import { isAtLeast } from './launch.js';

/** Flink says no. */
export class RestError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  toReply(): Reply {
    return { status: this.status, body: { errors: [this.message] } };
  }
}

export interface Call {
  jobManager: JobManager;
  request: ApiRequest;
  /** The variable parts of the path. */
  jobId: string;
  id: string;
}

/** By `METHOD /path`, where `:jobId` and `:id` stand for one segment each. */
export type Routes = Record<string, (call: Call) => Reply | Promise<Reply>>;

export const ok = (body: object, status = 200): Reply => ({ status, body });

export const HEX_ID = /^[0-9a-f]{32}$/i;

export const jobNotFound = (jobId: string): string =>
  `org.apache.flink.runtime.messages.FlinkJobNotFoundException: Could not find Flink job (${jobId})`;

export function jobOf({ jobManager, jobId }: Call): Job {
  const job = jobManager.jobs.get(jobId);
  if (!job) throw new RestError(404, jobNotFound(jobId));
  return job;
}

/** The request's JSON. Before 1.19 a field that Flink does not know is an error; later it is ignored. */
export function bodyOf<T = Record<string, string | undefined>>({ request, jobManager }: Call, known: string[]): T {
  const body: unknown = request.body ?? {};
  const strict = !isAtLeast(jobManager.launch.version, '1.19');
  if (!isFields(body) || (strict && Object.keys(body).some((field) => !known.includes(field)))) {
    throw new RestError(400, 'Request did not match expected format.');
  }
  return Object.fromEntries(known.map((field) => [field, body[field] ?? undefined])) as Fields as T;
}

/** Flink's wrapper hides the class that matters, which shows only in the trace. */
export const failureCause = (trace: string): object => ({
  class: 'java.util.concurrent.CompletionException',
  'stack-trace': `java.util.concurrent.CompletionException: ${trace.split('\n')[0]}\n\tat simulated\nCaused by: ${trace}\n`,
  'serialized-throwable': '',
});
