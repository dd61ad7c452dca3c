// The client of Gate.java, which holds a job inside its first execute() and answers on Flink's own REST port.
import * as z from 'zod';
import { flinkSaid, summarize, unless, type FlinkRest } from '../rest/rest.js';

export const GATE_PATH = '/operator/gate';

/** Only the leading JobManager runs the gate. Any other answers 503 and hangs up, so the next try may reach another. */
const TRIES = 20;
const name = z.string().transform((value) => value.slice(0, 200));
const operatorId = z.string().regex(/^[0-9a-f]{32}$/);

const graphSchema = z.object({
  operators: z.array(
    z.object({
      /** Every id under which it takes state. */
      ids: z.array(operatorId),
      /** That of its whole chain. */
      name,
      parallelism: z.number(),
      /** Only if the job sets one. */
      maxParallelism: z.number().optional(),
    }),
  ),
  /** The scheduler may run an operator below its parallelism. */
  elastic: z.boolean().optional(),
  /** As the job will be submitted, so also when only its code says so. */
  allowNonRestoredState: z.boolean().optional(),
});
export type HeldGraph = z.infer<typeof graphSchema>;

const gateSchema = z.discriminatedUnion('state', [
  z.object({ state: z.literal('starting') }),
  graphSchema.extend({ state: z.literal('held') }),
  z.object({ state: z.literal('failed'), error: z.string().transform(summarize) }),
  z.object({ state: z.literal('released') }),
  z.object({ state: z.literal('unsupported'), why: z.string().transform(summarize) }),
]);
export type Gate = z.infer<typeof gateSchema>;

const snapshotSchema = z.object({
  operators: z.array(
    z.object({
      id: operatorId,
      /** Flink 2 records these two. */
      name: name.optional(),
      uid: name.optional(),
      maxParallelism: z.number(),
      hasState: z.boolean(),
      bytes: z.number(),
    }),
  ),
});
export type SnapshotOperator = z.infer<typeof snapshotSchema>['operators'][number];

export interface Submission {
  jobId: string;
  /** Without it the job starts empty. */
  savepointPath?: string;
}

async function askLeader<T>(ask: () => Promise<T>): Promise<T> {
  for (let tries = 1; ; tries++) {
    try {
      return await ask();
    } catch (error) {
      if (tries === TRIES || !flinkSaid(error, 503)) throw error;
    }
  }
}

const post = <T>(rest: FlinkRest, action: string, schema: z.ZodType<T>, request: object, ms?: number): Promise<T> =>
  askLeader(() => rest.call('POST', `${GATE_PATH}/${action}`, schema, request, ms));

/** A JobManager that has not loaded the gate is `unsupported`. */
export async function readGate(rest: FlinkRest): Promise<Gate> {
  try {
    const gate = await askLeader(() => rest.call('GET', GATE_PATH, gateSchema)).catch(unless(503));
    return gate ?? { state: 'starting' };
  } catch (error) {
    if (!flinkSaid(error, 404)) throw error;
    return { state: 'unsupported', why: 'its JobManager has not loaded the gate' };
  }
}

/** Throws `FlinkApiError`: 409 unless the job is held, and 500 if the snapshot cannot be read. */
export async function readSnapshot(rest: FlinkRest, path: string): Promise<SnapshotOperator[]> {
  return (await post(rest, 'snapshot', snapshotSchema, { path })).operators;
}

/**
 * Resolves once Flink has accepted the job. Repeating it changes nothing, whatever the path. Throws `FlinkApiError`:
 * 409 if no job of that id is held or released, and 500 if Flink would not take it, after which the gate is `failed`.
 */
export async function release(rest: FlinkRest, submission: Submission): Promise<void> {
  await post(rest, 'release', z.unknown(), submission);
}

/** Submits the throw-away job, which only looks at `directories`. Throws a 409 unless the real job is held. */
export async function runRehearsal(
  rest: FlinkRest,
  request: Submission & { parallelism: number; directories: string[]; configuration: Record<string, string> },
  timeoutMs: number,
): Promise<void> {
  await post(rest, 'rehearse', z.unknown(), request, timeoutMs);
}
