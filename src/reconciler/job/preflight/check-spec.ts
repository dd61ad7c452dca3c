import { stableJson } from '../../../api/text/json.js';
import { HaRefusedError } from '../../../flink/ha/ha.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { buildIngress } from '../../../flink/objects/ingress.js';
import type { ClusterObjects } from '../../../flink/objects/objects.js';
import { warmObstacle } from '../../../flink/warm/cluster.js';
import { hasStatus } from '../../../kube/client.js';
import { describeError } from '../../../kube/errors.js';
import { ingresses, pods } from '../../../kube/kinds.js';
import { applyIngress } from '../../../service/ingress.js';
import { objectionTo, writesOf, type Write } from '../../../service/preflight/admission.js';
import { CannotCheckError } from '../../../service/preflight/cannot-check.js';
import { DryRunClient } from '../../../service/preflight/dry-run.js';
import { podGroupsOf } from '../../../service/preflight/pods.js';
import { checkQuota } from '../../../service/preflight/quota.js';
import { checkReferences } from '../../../service/preflight/references.js';
import type { Cause, Refusal } from '../../reasons.js';
import { OutdatedError } from '../../reconciler.js';
import { refused, working } from '../../verdict.js';
import { launchFor, objectsFor } from '../act/cluster.js';
import { readOwnHa } from '../observe/ha-access.js';
import type { Pass } from '../pass.js';
import { updateRecord } from '../state/transitions.js';
import { checkImages } from './images.js';
import { areAdmittedFromController } from './second-opinion.js';
import { draftSpare, objectionToSpare } from './spare.js';

/** The checks before an upgrade of a resource that has its own cluster. */
export function checkCluster(pass: Pass, model: ResolvedSpec): Promise<Cause<Refusal> | undefined> {
  return checkSpec(pass, model, {
    onSkip: (what) => pass.notify('Warning', 'CheckSkipped', `Going on without checking ${what}`),
    async beforeProbe() {
      const { refusal } = pass.record;
      const earlier = refusal?.generation === pass.desired.revision && refused(refusal);
      pass.apply(updateRecord, { probing: true });
      await pass.commit(earlier || working('Checking', 'Checking that the pods of the new spec can start'));
    },
  });
}

/**
 * Finds out whether a spec can start, while the old job still runs. Gives the first reason why not.
 * A check that cannot be made is reported and passed over, at once if it is forbidden, else after the time limit.
 */
export async function checkSpec(
  pass: Pass,
  model: ResolvedSpec,
  { beforeProbe, onSkip }: { beforeProbe: () => Promise<void>; onSkip: (what: string) => void },
): Promise<Cause<Refusal> | undefined> {
  const objects = objectsFor(pass, model, { clusterId: pass.ref.name, generation: pass.generation });
  const { superseded } = pass.signals;
  const kube = superseded ? pass.kube.withSignal(superseded) : pass.kube;
  const groups = podGroupsOf(model, objects);
  const dryRuns = new DryRunClient(kube);

  const attempt = async (
    what: string,
    check: () => Promise<Cause<Refusal> | undefined>,
  ): Promise<Cause<Refusal> | undefined> => {
    try {
      return await check();
    } catch (error) {
      if (superseded?.aborted || error instanceof OutdatedError)
        throw new OutdatedError('The spec being checked has changed');
      pass.kube.signal?.throwIfAborted();
      const isLasting = error instanceof CannotCheckError || hasStatus(error, 403);
      pass.memory.uncheckedSince ??= isLasting ? undefined : pass.now;
      const waited = pass.now - (pass.memory.uncheckedSince ?? pass.now);
      if (!isLasting && waited < pass.options['job.upgrade.checks.timeout']) {
        throw new Error(`The upgrade waits, because ${what} could not be checked`, { cause: error });
      }
      onSkip(`${what}: ${describeError(error)}`);
      return undefined;
    }
  };

  const dryRun = (write: Write) =>
    attempt(`the ${write.kind.kind}`, async () => {
      const message = await objectionTo(write, dryRuns);
      return message ? { reason: 'Rejected', message } : undefined;
    });
  const confirm = async (refusal: Cause<Refusal>) => {
    const doubt = { groups, objection: refusal.message };
    const isAdmitted = await areAdmittedFromController(pass, kube, doubt, beforeProbe).catch((error: unknown) => {
      if (error instanceof CannotCheckError)
        throw new CannotCheckError(
          `a dry run is refused for those that run too, and perhaps only for who asks: ${refusal.message}`,
        );
      // With no second opinion the first one stands: a job must not be stopped for pods that may be refused.
      if (kube.signal?.aborted || error instanceof OutdatedError) throw error;
      return false;
    });
    return isAdmitted ? undefined : refusal;
  };
  const dryRunCluster = async () => {
    const writes = writesOf(objects, groups);
    const refusals = await Promise.all(writes.map(dryRun));
    const other = refusals.find((refusal, at) => refusal && writes[at]?.kind !== pods);
    const ofPods = refusals.find(Boolean);
    const refusal = other ?? (ofPods && (await attempt('the pods', () => confirm(ofPods))));
    pass.memory.isWarmOnly = !!refusal && (await isAdmittedWarm(pass, model));
    return pass.memory.isWarmOnly ? undefined : refusal;
  };

  const found = await Promise.all([
    attempt('ZooKeeper', () => checkZooKeeper(pass, model)),
    attempt('the service account, Secrets and ConfigMaps', () => checkReferences(kube, groups, objects.dependents)),
    dryRunCluster(),
    ...ingressWrites(pass, objects).map(dryRun),
  ]);
  const failure =
    found.find(Boolean) ??
    (await attempt('the quota', () => checkQuota(kube, pass.cluster, groups))) ??
    (await attempt('the images', () => checkImages(pass, kube, groups, beforeProbe)));
  pass.memory.uncheckedSince = undefined;
  return failure;
}

/** The next start has to clear or ready its HA metadata, so it needs to reach it. */
async function checkZooKeeper(pass: Pass, { ha }: ResolvedSpec): Promise<Cause<Refusal> | undefined> {
  if (ha.type !== 'zookeeper') return undefined;
  try {
    await readOwnHa(pass, ha);
    return undefined;
  } catch (error) {
    pass.kube.signal?.throwIfAborted();
    return { reason: error instanceof HaRefusedError ? 'HaRefused' : 'HaUnreachable', message: describeError(error) };
  }
}

/** An Ingress that the edit leaves as it is needs no admission to go on working. */
function ingressWrites(pass: Pass, { ingress }: ClusterObjects): Write[] {
  const { deployed } = pass.stored;
  const before = deployed && buildIngress(deployed, launchFor(pass));
  if (!ingress || (before && stableJson(before) === stableJson(ingress))) return [];
  return [{ kind: ingresses, send: (kube) => applyIngress(kube, pass.ref, ingress) }];
}

/** A warm upgrade creates other objects than a cold one: its cluster has another id, and no Service that is exposed. */
async function isAdmittedWarm(pass: Pass, model: ResolvedSpec): Promise<boolean> {
  const { options, stored, desired } = pass;
  const isWarm =
    options['job.upgrade.strategy'] === 'warm' &&
    stored.record.coldGeneration !== desired.revision &&
    !stored.isSessionCluster &&
    !warmObstacle(model);
  return isWarm && !(await objectionToSpare(pass, draftSpare(pass, model, 'held')).catch(describeError));
}
