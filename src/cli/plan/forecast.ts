import pLimit from 'p-limit';
import type { FlinkDeployment } from '../../api/flink-deployment.js';
import { keyOf } from '../../api/kubernetes.js';
import type { RestorePoint } from '../../api/record.js';
import type { KindName } from '../../api/specs.js';
import { flinkSessionJobs } from '../../flink/kinds.js';
import { diffSpecs } from '../../flink/model/diff.js';
import { isSecretValue, redactor } from '../../flink/redact.js';
import { tolerate } from '../../kube/client.js';
import { describeError } from '../../kube/errors.js';
import { readOnly } from '../../kube/read-only.js';
import type { JOB_KINDS } from '../../reconciler/job/job-kinds.js';
import { situationOf } from '../../reconciler/job/observe/observe.js';
import { readRestoreRecord, restoreRecordRef } from '../../reconciler/job/restore/restore-record.js';
import { clusterKeyOf, sessionJobKind, type SessionCluster } from '../../reconciler/job/session/session-cluster.js';
import { readSessionJobs } from '../../reconciler/job/session/session-jobs.js';
import { KINDS } from '../../reconciler/kinds.js';
import { readOnlyEnvironment, type ReadOnlyOptions } from '../../reconciler/read-only.js';
import { findingsOf } from '../manifests/check.js';
import type { Manifest } from '../manifests/read.js';
import { refusedForecast, type Forecast } from './outcome.js';
import { preview, previewAdoption } from './preview.js';
import { propose, type Proposal } from './proposal.js';
import { forecastSnapshot } from './snapshot.js';
import { stateImpactOf } from './state-impact.js';

const HIDDEN = '(hidden)';
const AT_ONCE = 8;

/** Forecasts for the manifests, and for the FlinkSessionJobs of every session cluster that they would restart. */
export async function forecastAll(manifests: Manifest[], given: ReadOnlyOptions): Promise<Forecast[]> {
  const options = { ...given, kube: readOnly(given.kube) };
  const { kube } = options;
  const limit = pLimit(AT_ONCE);
  // Of two manifests for one resource, the later is the one that stays.
  const ofKind = (name: KindName) =>
    new Map(manifests.filter(({ kind }) => kind === name).map((manifest) => [keyOf(manifest.metadata), manifest]));
  const [clusters, jobs] = [ofKind('FlinkDeployment'), ofKind('FlinkSessionJob')];
  const sessionClusters = new Map<string, SessionCluster>();

  const applied = (kind: keyof typeof JOB_KINDS) => (manifest: Manifest) =>
    propose(kube, KINDS[kind].kind, manifest)
      .then((proposal) => forecast(kind, proposal, manifest, options, sessionClusters))
      .catch(failedFor(manifest));
  const first = await limit.map(clusters.values(), applied('FlinkDeployment'));
  const named = await limit.map(jobs.values(), applied('FlinkSessionJob'));
  const namespaces = new Set([...sessionClusters.values()].map(({ model }) => model.namespace));
  const lists = await limit.map(namespaces, (namespace) =>
    kube.list(flinkSessionJobs, { namespace }).catch(tolerate(404)),
  );
  const bystanders = lists
    .flatMap((list) => list ?? [])
    .filter(
      (job) =>
        sessionClusters.has(clusterKeyOf(job)) && !jobs.has(keyOf(job.metadata)) && !job.metadata.deletionTimestamp,
    );
  const carried = await limit.map(bystanders, (live) =>
    forecast('FlinkSessionJob', { live, resource: live, notes: [] }, undefined, options, sessionClusters).catch(
      failedFor(live),
    ),
  );
  const snapshots = await limit.map(ofKind('FlinkStateSnapshot').values(), (manifest) =>
    forecastSnapshot(manifest, options, [...first, ...named, ...carried]),
  );
  const byKind: Record<KindName, Forecast[]> = {
    FlinkDeployment: first,
    FlinkSessionJob: [...named, ...carried],
    FlinkStateSnapshot: snapshots,
  };
  return Object.values(byKind).flat();
}

/** The cause is not passed on, since the API server's words can quote a spec. */
const failedFor =
  ({ metadata, spec }: Pick<FlinkDeployment, 'metadata' | 'spec'>) =>
  (error: unknown): never => {
    throw new Error(`cannot plan for ${keyOf(metadata)}: ${redactor(spec)(describeError(error))}`);
  };

/** `hosts` has the session clusters that are about to be created or replaced. A cluster's forecast adds to it. */
async function forecast(
  kind: keyof typeof JOB_KINDS,
  proposal: Proposal<FlinkDeployment>,
  manifest: Manifest | undefined,
  options: ReadOnlyOptions,
  sessionClusters: Map<string, SessionCluster>,
): Promise<Forecast> {
  const { resource, live, refusal } = proposal;
  const notes = [...proposal.notes];
  const environment = readOnlyEnvironment(options);
  const nextCluster = kind === 'FlinkSessionJob' ? sessionClusters.get(clusterKeyOf(resource)) : undefined;
  const pass = await new KINDS[kind].Reconciler(environment).begin(
    resource,
    {},
    nextCluster && sessionJobKind(resource, nextCluster),
  );
  // What the resource would be compared with is known only once its record is.
  await previewAdoption(pass);
  const { stored, seen } = pass;
  const desired = pass.desired.resolved;
  const redactLive = redactor(live?.spec);
  const redact = (text: string) => redactLive(pass.redact(text));
  const result = { ...refusedForecast(kind, proposal), findings: manifest ? findingsOf(manifest, pass.desired) : [] };
  if (manifest && !desired) return { ...result, message: 'The spec is not valid' };
  if (refusal) return { ...result, message: `The API server refuses the manifest: ${redact(refusal)}` };
  if (resource.metadata.deletionTimestamp) {
    return { ...result, state: 'unknown', why: 'it goes with the resource', message: 'The resource is being deleted' };
  }

  const isSessionCluster = !(desired ?? stored.reconciled)?.spec.job;
  const { changes = [] } =
    (desired && stored.reconciled && diffSpecs(stored.reconciled.spec, desired.spec, desired.mode)) ?? {};
  if (seen.cluster.ready && seen.job.reach === 'unreachable' && stored.hasRun) {
    notes.push(`Flink did not answer (${seen.job.why}); an operator that reaches it may decide otherwise`);
  }
  const sessionJobs = stored.isSessionCluster ? await readSessionJobs(pass) : undefined;
  const saved = stored.record.fresh ? (await readRestoreRecord(pass)).content : undefined;
  const keptIn = typeof saved === 'object' && !saved.record.fresh ? restoreRecordRef(pass).name : undefined;
  const { trial, specFailure } = stored.record;
  const lastTrial = trial?.generation === live?.metadata.generation ? trial : undefined;
  const lastFailure = stored.phase === 'ROLLED_BACK' ? specFailure : lastTrial?.failure;
  const before = situationOf(pass);
  const prediction = await preview(pass, { awaitsCluster: !!nextCluster });

  const { action, stop, warm, restore, verdict } = prediction;
  if (isSessionCluster && desired && (action === 'start' || action === 'restart')) {
    const model = (action === 'restart' && stored.deployed) || desired;
    sessionClusters.set(keyOf(pass.ref), { state: stop === 'drain' ? 'draining' : 'down', deleting: false, model });
  }
  if (nextCluster?.state === 'draining' && stop)
    notes.unshift(`Its session cluster ${nextCluster.model.name} restarts`);
  if (action === 'restart' && desired?.spec.job?.allowNonRestoredState && restore?.from !== 'empty') {
    notes.push('allowNonRestoredState is on: Flink drops the state of any operator that the new job lacks');
  }
  if (action === 'restart' && lastFailure)
    notes.push(`This tries a spec again whose last version failed: ${lastFailure}`);
  const { state, why } = stateImpactOf(before, prediction, { sessionJobs, keptIn });
  const specs = [stored.reconciled?.spec, desired?.spec];
  const show = (field: string, value: unknown) =>
    value !== undefined && isSecretValue(field, value, specs)
      ? HIDDEN
      : typeof value === 'string'
        ? redact(value)
        : value;
  return {
    ...result,
    ...{ isSessionCluster, action, stop, warm, state, why: why && redact(why) },
    restore: restore && redactPoint(restore, redact),
    changes: changes.map(({ field, kind, before, after }) => ({
      field,
      kind,
      before: show(field, before),
      after: show(field, after),
    })),
    message: verdict?.state === 'stalled' || verdict?.state === 'working' ? redact(verdict.message) : undefined,
    notes: [...new Set([...notes, ...prediction.notes])].map(redact),
  };
}

function redactPoint(point: RestorePoint, redact: (text: string) => string): RestorePoint {
  if (point.from === 'unknown') return { from: 'unknown', why: redact(point.why) };
  return 'path' in point && point.path ? { ...point, path: redact(point.path) } : point;
}
