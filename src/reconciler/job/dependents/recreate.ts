// What the operator made and someone has deleted comes back. Nothing is asked of the API server while the cache has it all.
import type { KubeObject } from '../../../api/kubernetes.js';
import { tolerate } from '../../../kube/client.js';
import { isNamespaceTerminating } from '../../../kube/crd-deletion.js';
import { describeError } from '../../../kube/errors.js';
import { deployments, ingresses } from '../../../kube/kinds.js';
import { isOwnedBy } from '../../../service/cluster-objects.js';
import { OutdatedError } from '../../reconciler.js';
import type { Verdict } from '../../verdict.js';
import type { Pass } from '../pass.js';
import { QUICK_MS } from '../plan/pace.js';
import { readRestoreRecord } from '../restore/restore-record.js';
import { expectedDependents, type Dependent } from './expected.js';
import { rebuild } from './rebuild.js';

/** How often to ask for an object that the cache cannot vouch for. */
const RECHECK_MS = 5 * 60_000;
const FIRST_RETRY_MS = 2000;

/** Gives the time until it needs another pass. */
export async function recreateDependents(pass: Pass, verdict: Verdict): Promise<number> {
  const { memory, now, ref } = pass;
  const { dependents: cache } = pass.environment;
  if (pass.record.unverified) return Infinity;
  const expected = expectedDependents(pass);
  const wantsIngress = expected.some(({ kind }) => kind === ingresses);
  if (wantsIngress) cache?.follow('ingress');
  const isCached = ({ type, name }: Dependent) => !!type && cache?.has(type, { ...ref, name });
  const doubtful = expected.filter((dependent) => !isCached(dependent));
  const hasSurplus = mayHaveSurplusIngress(pass);
  if (doubtful.length === 0 && !hasSurplus) {
    memory.dependents = undefined;
    return Infinity;
  }

  const absent = doubtful.filter((dependent) => isCached(dependent) === false).map(({ name }) => name);
  const about = absent.length > 0 || hasSurplus ? [cache?.removals, hasSurplus, ...absent].join() : '';
  const last = (memory.dependents ??= { about: '', dueAt: now + RECHECK_MS });
  if (last.about === about && now < last.dueAt) return last.retryMs ? last.dueAt - now : Infinity;

  const failures: string[] = [];
  const attempt: Attempt = async (what, action) => {
    try {
      return await action();
    } catch (error) {
      pass.kube.signal?.throwIfAborted();
      if (error instanceof OutdatedError) throw error;
      if (!isNamespaceTerminating(error)) failures.push(`${what}: ${describeError(error)}`);
      return undefined;
    }
  };
  const hasRecreated = await recreate(pass, doubtful, verdict, attempt);
  if (hasSurplus) await attempt(`Ingress ${ref.name}`, () => removeSurplusIngress(pass, verdict));
  const retryMs = failures.length > 0 ? Math.min(RECHECK_MS, 2 * (last.retryMs ?? FIRST_RETRY_MS / 2)) : undefined;
  memory.dependents = { about, dueAt: pass.now + (retryMs ?? RECHECK_MS), retryMs };
  if (retryMs && (!last.retryMs || retryMs === RECHECK_MS))
    pass.notify('Warning', 'NotRecreated', `Could not put back ${failures.join('; ')}`);
  pass.flushNotices();
  return hasRecreated ? QUICK_MS : (retryMs ?? Infinity);
}

type Attempt = <T>(what: string, action: () => Promise<T> | T) => Promise<T | undefined>;

const labelOf = ({ kind, name }: Dependent) => `${kind.kind} ${name}`;

/**
 * Reads, stores, and then only creates. A deposed operator fails at the write. If its create comes later still, it finds
 * the name taken, or makes an object whose Deployment has gone and which is collected.
 */
async function recreate(pass: Pass, doubtful: Dependent[], verdict: Verdict, attempt: Attempt): Promise<boolean> {
  const { kube, ref } = pass;
  const isGone = async ({ kind, name, owner }: Dependent) =>
    owner ? !(await kube.get(kind, { ...ref, name })) : !(await readRestoreRecord(pass)).uid;
  const answers = await Promise.all(doubtful.map((each) => attempt(labelOf(each), () => isGone(each))));
  const gone = doubtful.filter((_, at) => answers[at]);
  const lostRecord = gone.find(({ owner }) => !owner);
  const owned = gone.filter(({ owner }) => owner);

  const jobManager = owned[0] && (await attempt(labelOf(owned[0]), () => readRunningJobManager(pass)));
  const rebuilt = new Map<Dependent, KubeObject>();
  for (const each of owned) {
    const object = jobManager && (await attempt(labelOf(each), () => rebuild(pass, each, jobManager)));
    if (object) rebuilt.set(each, object);
  }
  if (!lostRecord && rebuilt.size === 0) return false;

  // This also writes the restore record.
  await pass.commit(verdict);
  const done = lostRecord && pass.memory.restoreRecord?.uid ? [lostRecord] : [];
  for (const [each, object] of rebuilt)
    if (await attempt(labelOf(each), () => kube.create(each.kind, object).catch(tolerate(409)))) done.push(each);
  if (done.length > 0) pass.notify('Normal', 'Recreated', `Put back ${done.map(labelOf).join(', ')}`);
  return done.length > 0;
}

/** The cache may not show yet that it is being deleted, and its objects with it. */
async function readRunningJobManager({ kube, cluster, record }: Pass) {
  const found = await kube.get(deployments, { namespace: cluster.namespace, name: cluster.clusterId });
  const { uid, deletionTimestamp } = found?.metadata ?? {};
  return uid === record.run?.deploymentUid && !deletionTimestamp ? found : undefined;
}

/** Only a deposed operator's late create leaves one that the spec no longer asks for. It would expose the web UI. */
function mayHaveSurplusIngress({ environment, stored, options, jobKind, ref, moment }: Pass): boolean {
  const { deployed, hasRun, record } = stored;
  if (!deployed || deployed.spec.ingress || !hasRun || record.ingressDue || moment.deleting) return false;
  return !jobKind.sessionCluster && options['ingress.manage'] && !!environment.dependents?.has('ingress', ref);
}

async function removeSurplusIngress(pass: Pass, verdict: Verdict): Promise<void> {
  const found = await pass.kube.get(ingresses, pass.ref);
  if (!found || found.metadata.deletionTimestamp || !isOwnedBy(found, 'FlinkDeployment', pass.ref.name)) return;
  await pass.commit(verdict);
  await pass.kube.delete(ingresses, found.metadata);
}
