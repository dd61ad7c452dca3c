import * as z from 'zod';
import { jobPath, summarize, unless, type FlinkRest, type Outcome } from './rest.js';

export type SnapshotType = 'savepoint' | 'checkpoint';

export interface Trigger {
  type: SnapshotType;
  /** Sending the same id again starts nothing new, for as long as Flink remembers its result. */
  triggerId: string;
  /** A savepoint's format, or a checkpoint's type. */
  format: string;
  directory?: string;
}

const text = z.string().max(4096);
const failure = z.object({ 'stack-trace': z.string() }).nullish();
const operationReply = z.object({
  status: z.object({ id: z.string() }),
  operation: z
    .object({ checkpointId: z.number().nullish(), failureCause: failure, 'failure-cause': failure })
    .nullish(),
});
const entry = z.object({ id: z.number(), external_path: text.nullish(), trigger_timestamp: z.number() });
const latestReply = z.object({ latest: z.object({ completed: entry.nullish(), savepoint: entry.nullish() }) });

export async function sendTrigger(flink: FlinkRest, jobId: string, trigger: Trigger): Promise<void> {
  const { type, triggerId, format, directory } = trigger;
  const request =
    type === 'savepoint'
      ? { triggerId, formatType: format, 'target-directory': directory, 'cancel-job': false }
      : // From 1.19 Flink refuses INCREMENTAL (FLINK-33723). Before that, it meant the configured type too.
        { triggerId, checkpointType: format === 'INCREMENTAL' ? 'CONFIGURED' : format };
  await flink.call('POST', `${jobPath(jobId)}/${type}s`, z.unknown(), request);
}

/** A checkpoint that Flink names no path for completes with an empty one. */
export async function triggerOutcome(flink: FlinkRest, jobId: string, { type, triggerId }: Trigger): Promise<Outcome> {
  if (type === 'savepoint') return flink.savepointOutcome(jobId, triggerId);
  const base = `${jobPath(jobId)}/checkpoints`;
  const reply = await flink.call('GET', `${base}/${encodeURIComponent(triggerId)}`, operationReply).catch(unless(404));
  if (!reply) return { state: 'unknown' };
  if (reply.status.id !== 'COMPLETED') return { state: 'pending' };
  const { checkpointId, failureCause } = reply.operation ?? {};
  if (typeof checkpointId !== 'number')
    return { state: 'failed', cause: summarize(failureCause?.['stack-trace'] ?? '') };
  const details = await flink.call('GET', `${base}/details/${checkpointId}`, entry).catch(unless(404));
  // Flink's statistics are cached, and may not have heard of it yet.
  if (!details && ((await latestSnapshots(flink, jobId)).checkpointId ?? 0) <= checkpointId)
    return { state: 'pending' };
  const path = details?.external_path ?? '';
  return { state: 'completed', path: path.startsWith('<') ? '' : path };
}

export interface LatestSnapshots {
  /** The newest that the job has completed itself, savepoints aside. */
  checkpointId?: number;
  savepoint?: { id: number; path: string; triggeredAt: number };
}

export async function latestSnapshots(flink: FlinkRest, jobId: string): Promise<LatestSnapshots> {
  const reply = await flink.call('GET', `${jobPath(jobId)}/checkpoints`, latestReply).catch(unless(404));
  const { completed, savepoint } = reply?.latest ?? {};
  return {
    checkpointId: completed?.id,
    savepoint: savepoint?.external_path
      ? { id: savepoint.id, path: savepoint.external_path, triggeredAt: savepoint.trigger_timestamp }
      : undefined,
  };
}

/** Gives the id to follow the disposal by. Flink lets no caller choose it, but a disposal can safely be repeated. */
export async function sendDisposal(flink: FlinkRest, path: string): Promise<string> {
  const reply = z.object({ 'request-id': z.string().max(64) });
  return (await flink.call('POST', '/savepoint-disposal', reply, { 'savepoint-path': path }))['request-id'];
}

export type DisposalOutcome = { state: 'pending' | 'unknown' | 'gone' } | { state: 'failed'; cause: string };

export async function disposalOutcome(flink: FlinkRest, triggerId: string): Promise<DisposalOutcome> {
  const path = `/savepoint-disposal/${encodeURIComponent(triggerId)}`;
  const reply = await flink.call('GET', path, operationReply).catch(unless(404));
  if (!reply) return { state: 'unknown' };
  if (reply.status.id !== 'COMPLETED') return { state: 'pending' };
  const trace = reply.operation?.['failure-cause']?.['stack-trace'];
  const isGone =
    trace === undefined || /FileNotFoundException: Cannot find (checkpoint or savepoint|meta data) file/.test(trace);
  return isGone ? { state: 'gone' } : { state: 'failed', cause: summarize(trace) };
}
