import * as z from 'zod';
import { Nonce } from './fields.js';

const restorePointSchema = z.discriminatedUnion('from', [
  z.object({ from: z.literal('empty') }),
  z.object({ from: z.literal('path'), path: z.string() }),
  /** `path` is where the newest checkpoint in the HA metadata lies, should that metadata be lost. */
  z.object({ from: z.literal('ha'), path: z.string().optional() }),
  /** With `search`, the newest state in the job's directories is the right one, for whoever may look there. */
  z.object({ from: z.literal('unknown'), why: z.string(), search: z.boolean().optional() }),
]);

/** Where a job's state comes from when it starts. */
export type RestorePoint = z.infer<typeof restorePointSchema>;

const haSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('none') }),
  z.object({ type: z.literal('other') }),
  z.object({ type: z.literal('kubernetes'), storageDir: z.string().optional() }),
  z.object({
    type: z.literal('zookeeper'),
    storageDir: z.string().optional(),
    quorum: z.string(),
    root: z.string(),
    graphPaths: z.array(z.string()),
  }),
]);

/** How a run was set up. Operator defaults may have changed since, so its spec alone cannot tell. */
export const setupSchema = z.object({
  version: z.string(),
  ha: haSchema,
  checkpointDir: z.string().optional(),
  savepointDir: z.string().optional(),
  checkpointIntervalMs: z.number().optional(),
  retainsCheckpoints: z.boolean(),
  /** Its user has told Flink to delete the HA record of a job that has ended. */
  forgetsEnd: z.boolean().optional(),
  /** Its spec said nothing of HA, and the operator turned it on. */
  impliedHa: z.boolean().optional(),
  /** One of its directories outlives its pods. Absent where an earlier release set the run up. */
  durable: z.boolean().optional(),
  /** Where its cluster's REST API listens. An earlier release did not record that. */
  rest: z.object({ port: z.number(), tls: z.boolean() }).optional(),
  /** It runs in Flink's batch mode, and so has no state. An earlier release did not record that. */
  batch: z.boolean().optional(),
  /** Flink and the kubelet read its arguments first, as they do under the Apache operator. */
  interpretsArguments: z.boolean().optional(),
});
export type RunSetup = z.infer<typeof setupSchema>;

/** One submission of a job. */
const runSchema = z.object({
  setup: setupSchema,
  /** The JobManager Deployment that may run it. Any other of that name is a stray. */
  deploymentUid: z.string().optional(),
  /** Names its result store. Absent where another operator or an earlier release launched the cluster. */
  runId: z.string().optional(),
  /** On a session cluster or a warm one, the JobManager process that the job was submitted to. */
  process: z.string().optional(),
  /** The job has yet to be seen on its warm cluster. */
  unsent: z.boolean().optional(),
  /** When the last run that worked was told to stop for an upgrade, until this one is known to stay. */
  downSince: z.number().optional(),
  /** When it was seen to run, meanwhile. */
  upSince: z.number().optional(),
  /** It is not, or may not be, what the recorded spec asks for: its submission arrived late, or it was adopted. */
  outdated: z.boolean().optional(),
  /** The digest of the spec that it runs, while the recorded spec only stands in for that one. */
  specDigest: z.string().optional(),
  /** Its JobManager has forgotten it, which happens only to a job that has ended. */
  vanished: z.boolean().optional(),
  /** Flink's start time for the job when it was first seen running. A JobManager that recovers it gives a new one. */
  ranSince: z.number().optional(),
  /** The newest checkpoint known when the run was last about to be stopped. */
  lastCheckpoint: z.object({ id: z.number(), path: z.string() }).optional(),
  /** Its cluster was launched with Flink's cache of checkpoint statistics turned off. */
  freshStats: z.boolean().optional(),
  /** A stop was sent at some time, and might yet arrive. */
  stopSent: z.boolean().optional(),
  /** When the job was seen to have gone back to its starting point. */
  rewoundAt: z.number().optional(),
  /** What the job failed with. */
  failure: z.object({ type: z.string(), message: z.string() }).optional(),
});
export type Run = z.infer<typeof runSchema>;

const restServiceKeysSchema = z.object({ labels: z.array(z.string()), annotations: z.array(z.string()) });
export type RestServiceKeys = z.infer<typeof restServiceKeysSchema>;

/** A `held` cluster is to take the job over. A `trial` cluster only shows whether the job could start. */
const spareRoleSchema = z.enum(['held', 'trial']);
export type SpareRole = z.infer<typeof spareRoleSchema>;

const purposeSchema = z.enum(['upgrade', 'suspend', 'redeploy', 'restart', 'rollback', 'delete']);
export type Purpose = z.infer<typeof purposeSchema>;

const intent = {
  purpose: purposeSchema,
  generation: z.number(),
  at: z.number(),
  /** The nonces that this stop acts on. */
  redeployNonce: z.union([z.number(), z.string()]).optional(),
  restartNonce: Nonce.optional(),
};
const stopSchema = z.discriminatedUnion('how', [
  z.object({ ...intent, how: z.literal('savepoint'), triggerId: z.string() }),
  z.object({ ...intent, how: z.literal('cancel'), restore: restorePointSchema.optional() }),
  /** A session cluster asks its jobs to stop. */
  z.object({ ...intent, how: z.literal('drain') }),
  /** `restore` is set when it is decided beforehand. `untouched` says that the run had made no progress. */
  z.object({
    ...intent,
    how: z.literal('teardown'),
    restore: restorePointSchema.optional(),
    untouched: z.boolean().optional(),
  }),
]);

/** The intent to end a run, stored before anything is done about it. */
export type Stop = z.infer<typeof stopSchema>;

/** The savepoint that a job's state descends from, through any number of restarts from checkpoints. */
const originSchema = z.object({ path: z.string(), claimed: z.boolean().optional() });

const dueSnapshotSchema = z.object({
  type: z.enum(['savepoint', 'checkpoint']),
  trigger: z.enum(['MANUAL', 'PERIODIC', 'UPGRADE']),
  at: z.number(),
  nonce: Nonce.optional(),
  /** Set for a savepoint that exists already. */
  path: z.string().optional(),
});
export type DueSnapshot = z.infer<typeof dueSnapshotSchema>;

/** A nonce whose snapshot is tracked in status. */
const requestSchema = z.object({ nonce: Nonce, since: z.number(), retryAt: z.number().optional() });

export const recordSchema = z.object({
  version: z.literal(1),
  /** With `reconciledAt`, ties the record to the status around it, which another operator may have moved on. */
  jobId: z.string().optional(),
  reconciledAt: z.number().optional(),
  /** The resource that the record was written for. One that is restored from a backup has another uid. */
  uid: z.string().optional(),
  /**
   * The record has yet to be compared with what exists. `new`: the resource shows no sign of a past. `lost`: its status
   * is gone, or older than its job. `foreign`: another operator or release wrote the status.
   */
  unverified: z.enum(['new', 'lost', 'foreign']).optional(),
  /** The run is one that an earlier resource of this name began, and has not been seen running under this one. */
  inherited: z.boolean().optional(),
  /** Raised before each irreversible step, so that the write conflicts with any other operator's. */
  fence: z.number(),
  /** The generation that `lastReconciledSpec` stands for. */
  generation: z.number().optional(),
  /** The user's upgrade mode; the one in `lastReconciledSpec` says how the job was last stopped. */
  upgradeMode: z.enum(['stateless', 'savepoint', 'last-state']).optional(),
  /** No job has ever been started for this resource. */
  fresh: z.boolean().optional(),
  /** What the run started from or, once `final`, the state that it left. */
  restore: restorePointSchema,
  final: z.boolean().optional(),
  run: runSchema.optional(),
  /** The id of the resource's cluster, when a warm upgrade has made it differ from the resource's name. */
  cluster: z.string().optional(),
  /** The cluster that an upgrade to this generation has started beside the running one. No job of the user's runs on it. */
  spare: z
    .object({
      id: z.string(),
      /** Absent on a session cluster that an earlier release started. */
      role: spareRoleSchema.optional(),
      /** The job that it holds. */
      jobId: z.string().optional(),
      generation: z.number(),
      ha: haSchema,
      at: z.number(),
      deploymentUid: z.string().optional(),
      runId: z.string().optional(),
    })
    .optional(),
  /** A cluster that is to be removed, with its HA metadata if `ha` is given. `error` is why it is still there. */
  retired: z
    .object({ id: z.string(), ha: haSchema.optional(), at: z.number(), error: z.string().optional() })
    .optional(),
  /** A generation whose upgrade cannot be warm. */
  coldGeneration: z.number().optional(),
  /** A generation whose trial is over. Without `failure`, it was passed or passed over. */
  trial: z.object({ generation: z.number(), failure: z.string().optional() }).optional(),
  /** Kept from the decision to stop a run until the next run is submitted. */
  stop: stopSchema.optional(),
  /** A job was sent to a session cluster, to this JobManager process, and no answer has been recorded. */
  submitting: z.object({ at: z.number(), process: z.string().optional(), cause: z.string().optional() }).optional(),
  savepointFailure: z
    .object({ generation: z.number(), at: z.number(), count: z.number(), cause: z.string() })
    .optional(),
  /** Why the recorded spec was refused, or was rolled back. */
  specFailure: z.string().optional(),
  /** There is no way back to the last stable spec: its job ended by itself, or the user has chosen other state since. */
  noRollback: z.boolean().optional(),
  /** Restarts by the operator in a row, for their back-off. */
  restarts: z.object({ count: z.number(), at: z.number() }).optional(),
  /** A generation that failed the checks before an upgrade. */
  refusal: z.object({ generation: z.number(), reason: z.string(), message: z.string() }).optional(),
  /** A pod made for those checks may exist. */
  probing: z.boolean().optional(),
  /** The Ingress, and the Service in front of a warm cluster, have yet to be applied. */
  ingressDue: z.boolean().optional(),
  /** What the spec before a warm upgrade put on `<name>-rest`, until that has been brought up to date. */
  faceKeys: restServiceKeysSchema.optional(),
  /** Scaling in place has begun and is not yet recorded. */
  scaling: z.boolean().optional(),
  /** The values that `savepointRedeployNonce` had before the one in `lastReconciledSpec`, oldest first. */
  usedNonces: z.array(z.string()).optional(),
  /** A session cluster's: by job id, the newest checkpoint in HA metadata that it had to give up. 0 stands for none. */
  lastCheckpoints: z.record(z.string(), z.number()).optional(),
  /** Set once a deletion has begun: whether the restore point is to outlive the resource. */
  keepState: z.boolean().optional(),
  origin: originSchema.optional(),
  /** What the Apache operator's autoscaler left in the recorded spec. Empty once it is known that nothing is left. */
  autoscaled: z
    .object({
      /** With tuned memory: digests of the spec as its user had written it then, and as it was tuned. */
      specDigest: z.string().optional(),
      tunedDigest: z.string().optional(),
      /** With vertex parallelism: a digest of the overrides, if any, that the user had written then. */
      overridesDigest: z.string().optional(),
      resetNonce: Nonce.optional(),
    })
    .optional(),
  /** The FlinkStateSnapshots that are yet to be created. */
  snapshotsDue: z.array(dueSnapshotSchema).optional(),
  savepointRequest: requestSchema.optional(),
  checkpointRequest: requestSchema.optional(),
  /** The entry of `savepointHistory` that Flink is deleting, and the last one that it could not delete. */
  disposal: z.object({ path: z.string(), triggerId: z.string(), at: z.number() }).optional(),
  undisposed: z.string().optional(),
  /** By type of snapshot, the generation whose unreadable schedule has been reported. */
  scheduleWarnings: z.record(z.string(), z.number()).optional(),
});

/** The operator's own bookkeeping, stored as one string where every CRD keeps it and the Apache operator ignores it. */
export type OperatorRecord = z.infer<typeof recordSchema>;

export const RECORD_KEY = 'flink-lifecycle-operator/record';

/** Gives a reader that answers `undefined` for text that is not a record of a known version. */
export function readerOf<T>(schema: z.ZodType<T>): (text: string | undefined) => T | undefined {
  return (text) => {
    try {
      return text === undefined ? undefined : schema.parse(JSON.parse(text));
    } catch {
      return undefined;
    }
  };
}

export const parseRecord = readerOf(recordSchema);
