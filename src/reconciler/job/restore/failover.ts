// Finds a job's state in shared storage: that of its runs on other clusters, or of a run whose pointer to it was lost.
import { createHash } from 'node:crypto';
import type { KubeObject } from '../../../api/kubernetes.js';
import { OPTION_PREFIX } from '../../../api/options.js';
import type { RestorePoint, RunSetup } from '../../../api/record.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import type { Tenant } from '../../../flink/storage/access.js';
import { openStorage } from '../../../flink/storage/open.js';
import { restorePathOf, type Search, survey, type Survey } from '../../../flink/storage/snapshots.js';
import { type OpenStorage, StorageError } from '../../../flink/storage/storage.js';
import type { KubeClient } from '../../../kube/client.js';
import type { Kind } from '../../../kube/kinds.js';
import { stalled, working } from '../../verdict.js';
import type { Pass } from '../pass.js';
import type { PriorState } from '../situation.js';
import { chooseEarlierState, mayBeAnothers } from '../../../flink/storage/failover-choice.js';
import { factsOf, lineageOf, nonceCode } from '../../../flink/storage/lineage.js';

export { jobIdFor } from '../../../flink/storage/lineage.js';

export interface FailoverMemory {
  /** A digest of what the earlier runs had written, and since when, by our own clock, that has stayed the same. */
  written: string;
  since: number;
}

export interface StorageContext {
  resource: KubeObject;
  kube: KubeClient;
  environment: { storage?: OpenStorage };
  signals?: { signal?: AbortSignal };
}

export interface FailoverContext extends StorageContext {
  memory: { failover?: FailoverMemory };
}

const KEPT_HINT = 'flink-lifecycle-operator/failover-jobid';
const WINDOW = 'job.failover.quiet-window';
/** Time for a predecessor to start or restart, on top of its checkpoint intervals. */
const MARGIN_MS = 60_000;
const LOOKS_PER_WINDOW = 10;

const searchOf = (
  { kube, environment, signals }: StorageContext,
  tenant: Tenant,
  { checkpointDir, savepointDir }: Pick<RunSetup, 'checkpointDir' | 'savepointDir'>,
): Search => {
  const open = environment.storage ?? openStorage;
  return { tenant, checkpointDir, savepointDir, open, clock: kube.clock, signal: signals?.signal };
};

function hintOf({ metadata: { labels = {}, annotations = {} } }: KubeObject): string | undefined {
  const labelled = Object.keys(labels).filter((name) => name.endsWith('/failover-jobid'));
  const values = [...labelled.map((name) => labels[name]), annotations[KEPT_HINT]];
  return values.map((value) => /^[\da-f]{32}(?=$|\.)/.exec(value ?? '')?.[0]).find(Boolean);
}

/**
 * Only a label could lead to the state of a job that Karmada placed and that runs under an id from elsewhere.
 * Such a job comes by adoption or promotion, with no new generation to announce.
 */
export function warnOfForeignJobId(pass: Pass): void {
  const { resource, memory } = pass;
  const desired = pass.desired.resolved;
  const { jobId } = pass.stored.job;
  const lineage = lineageOf(resource);
  if (!lineage || !desired || !jobId || memory.warnedOfJobId || factsOf(jobId, lineage)) return;
  if (desired.upgradeMode === 'stateless' || desired.fixedJobId || !desired.options['job.failover.enabled']) return;
  memory.warnedOfJobId = true;
  pass.notify(
    'Warning',
    'FailoverNeedsLabel',
    'This job id is not one that a copy on another cluster would look for. One upgrade by savepoint gives it one that is.',
  );
}

/** Karmada takes its label away when the eviction ends, which may be before the job has started. */
export async function keepFailoverHint({
  resource,
  kube,
  jobKind,
}: StorageContext & { jobKind: { kind: Kind } }): Promise<void> {
  const hint = lineageOf(resource) && hintOf(resource);
  const { namespace, name, uid, annotations } = resource.metadata;
  if (!hint || annotations?.[KEPT_HINT] === hint) return;
  await kube.patch(jobKind.kind, { namespace, name }, { metadata: { uid, annotations: { [KEPT_HINT]: hint } } });
}

/** What the earlier runs of a job that Karmada placed have left. `undefined` if that is not to be asked. */
export async function findEarlierState(context: FailoverContext, model: ResolvedSpec): Promise<PriorState | undefined> {
  const { resource, kube, memory } = context;
  const { options, spec } = model;
  const lineage = lineageOf(resource);
  if (!lineage || !options['job.failover.enabled']) return undefined;

  const hint = hintOf(resource);
  const lookedAt = kube.clock.now();
  const found = await surveyLineage(searchOf(context, model, model), lineage, hint, model.fixedJobId).catch(asValue);
  if (found instanceof StorageError) return unknown(model, `the operator cannot search ${found.message}`);
  if (found.folders.length === 0 && !hint) return { found: 'nothing' };

  // The store's times are only ever compared with each other, so its clock may be off by any amount.
  const written = createHash('sha256')
    .update(JSON.stringify([found.folders, found.snapshots]))
    .digest('hex');
  if (memory.failover?.written !== written) memory.failover = { written, since: kube.clock.now() };
  const windowMs = quietWindowOf(model);
  const leftMs = memory.failover.since + windowMs - lookedAt;
  if (windowMs > 0 && leftMs > 0) return waiting(windowMs, leftMs);

  const [nonce, path] = [nonceCode(spec.job?.savepointRedeployNonce), spec.job?.initialSavepointPath?.trim()];
  const choice = chooseEarlierState(found, {
    lineage,
    hint,
    redeploy: nonce && path ? { nonce, path } : undefined,
    dropsCheckpoints: !model.retainsCheckpoints,
  });
  switch (choice.start) {
    case 'from':
      return inherited({ from: 'path', path: restorePathOf(choice.snapshot) }, choice.snapshot.jobId);
    case 'empty':
      return inherited({ from: 'empty' });
    case 'as-specified':
      return { found: 'nothing' };
    case 'never':
      return unknown(model, choice.why);
  }
}

async function surveyLineage(search: Search, lineage: string, hint?: string, fixedJobId?: string): Promise<Survey> {
  const ids = [lineage, hint, fixedJobId].filter((id) => id !== undefined);
  const found = await survey(search, ids);
  if (found.snapshots.length > 0) return found;
  // Runs that have saved nothing stand where they started, which may be the state of a run that Apache's operator began.
  const ancestors = [...found.runs, hint ?? ''].flatMap((id) => factsOf(id, lineage)?.ancestor ?? []);
  if (ancestors.length === 0) return found;
  const wider = await survey(search, [...ids, ...ancestors]);
  const isAmbiguous = ancestors.some((start) => wider.runs.filter((id) => id.startsWith(start)).length > 1);
  return isAmbiguous ? found : wider;
}

function asValue(error: unknown): StorageError {
  if (error instanceof StorageError) return error;
  throw error;
}

function quietWindowOf({ options, config, checkpointIntervalMs = 0 }: ResolvedSpec): number {
  const gaps = ['min-pause', 'interval-during-backlog'].map((name) =>
    config.duration(`execution.checkpointing.${name}`),
  );
  return options[WINDOW] ?? 2 * Math.max(checkpointIntervalMs, ...gaps.map((ms) => ms ?? 0)) + MARGIN_MS;
}

const inherited = (restore: RestorePoint, jobId?: string): PriorState => ({ found: 'state', restore, jobId });

const waiting = (windowMs: number, leftMs: number): PriorState => ({
  found: 'not-yet',
  verdict: working(
    'WaitingForPredecessor',
    `An earlier copy of this job may still run. This one starts once that has made no checkpoint for ${windowMs / 1000} s ` +
      `(${OPTION_PREFIX}${WINDOW}). With purgeMode Gracefully, Karmada keeps that copy until the grace period has run out. ` +
      `If the copies are meant to run side by side, set ${OPTION_PREFIX}job.failover.enabled to false.`,
  ),
  againInMs: Math.min(leftMs, Math.max(windowMs / LOOKS_PER_WINDOW, 1000)),
});

const unknown = ({ options }: ResolvedSpec, why: string): PriorState => ({
  found: 'not-yet',
  verdict: stalled(
    'EarlierStateUnknown',
    `The job stays down, since it may have run on another cluster and ${why}. To start it all the same, set ` +
      `${OPTION_PREFIX}job.failover.enabled to false in its flinkConfiguration: it then starts from ` +
      'spec.job.initialSavepointPath, or empty if that is not set.',
    'UpgradeFailure',
  ),
  againInMs: options['observer.progress-check.interval'],
});

/** The newest state of a run that has ended; `none` if it saved nothing, `undefined` if the store cannot tell. */
export async function findNewestState(
  context: StorageContext,
  model: Tenant,
  jobId: string,
  setup: RunSetup,
): Promise<{ path: string } | 'none' | undefined> {
  const lineage = lineageOf(context.resource);
  const facts = factsOf(jobId, lineage);
  const found = await survey(searchOf(context, model, setup), [facts ? lineage! : jobId]).catch(asValue);
  if (found instanceof StorageError) return undefined;

  const checkpoint = found.snapshots.find((each) => each.kind === 'checkpoint' && jobId.startsWith(each.jobId));
  if (!checkpoint && !setup.retainsCheckpoints) return undefined;
  const [newest] = found.snapshots;
  if (newest?.kind !== 'savepoint') {
    if (checkpoint) return { path: checkpoint.path };
    // Another run's checkpoint is newest, so any savepoint is from before this run, unless that run is a duplicate.
    return 'none';
  }
  // All runs of a template name their savepoints alike, and this run may have begun by breaking with the others.
  const mayBeOlder = !checkpoint && !!facts && (facts.stateless || facts.nonce > 0);
  return mayBeOlder || mayBeAnothers(newest, found) ? undefined : { path: newest.path };
}
