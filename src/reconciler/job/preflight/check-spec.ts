import type { KubeObject } from '../../../api/kubernetes.js';
import { HaRefusedError } from '../../../flink/ha/ha.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { hasStatus, REJECTIONS, type KubeClient } from '../../../kube/client.js';
import { describeError } from '../../../kube/errors.js';
import { deployments, ingresses, pods, type Kind } from '../../../kube/kinds.js';
import { kindOfDependent } from '../../../service/submission.js';
import type { Cause, Refusal } from '../../reasons.js';
import { OutdatedError } from '../../reconciler.js';
import { refused, working } from '../../verdict.js';
import { objectsFor } from '../act/cluster.js';
import { readOwnHa } from '../observe/ha-access.js';
import type { Pass } from '../pass.js';
import { updateRecord } from '../state/transitions.js';
import { CannotCheckError } from './cannot-check.js';
import { checkImages } from './images.js';
import { checkQuota, podGroupsOf } from '../../../service/preflight/quota.js';
import { checkReferences } from '../../../service/preflight/references.js';

/** The checks before an upgrade of a resource that has its own cluster. */
export function checkCluster(pass: Pass, model: ResolvedSpec): Promise<Cause<Refusal> | undefined> {
  return checkSpec(pass, model, {
    onSkip: (what) => pass.notify('Warning', 'CheckSkipped', `Going on without checking ${what}`),
    async beforeProbe() {
      const { refusal } = pass.record;
      const earlier = refusal?.generation === pass.desired.revision && refused(refusal);
      pass.apply(updateRecord, { probing: true });
      await pass.commit(earlier || working('Checking', 'Checking that the images of the new spec can be pulled'));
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
  const objects = objectsFor(pass, model);
  const { superseded } = pass.signals;
  const kube = superseded ? pass.kube.withSignal(superseded) : pass.kube;
  const groups = podGroupsOf(model, objects);
  const others = [
    ...[objects.jobManager, objects.taskManager].map((object) => [deployments, object] as const),
    ...objects.dependents.map((object) => [kindOfDependent(object), object] as const),
    [ingresses, pass.options['ingress.manage'] ? objects.ingress : undefined] as const,
  ];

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

  const found = await Promise.all([
    attempt('ZooKeeper', () => checkZooKeeper(pass, model)),
    attempt('the service account, Secrets and ConfigMaps', () => checkReferences(kube, groups, objects.dependents)),
    ...others.map(([kind, object]) =>
      attempt(`the ${kind.kind}`, async () => object && (await dryRun(kube, kind, object)).refusal),
    ),
    ...groups.map((group) =>
      attempt('the pods', async () => {
        const { refusal, admitted } = await dryRun(kube, pods, group.pod);
        // Admission may have added sidecars and default resources, which count against a quota.
        group.pod = admitted ?? group.pod;
        return refusal;
      }),
    ),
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

async function dryRun<T extends KubeObject>(
  kube: KubeClient,
  kind: Kind<T>,
  object: T,
): Promise<{ admitted?: T; refusal?: Cause<Refusal> }> {
  try {
    return { admitted: await kube.create(kind, object, { dryRun: true }) };
  } catch (error) {
    // Both come after validation and admission, and both are due to the cluster that is about to be removed.
    if (hasStatus(error, 409) || (hasStatus(error, 403) && error.detail.includes('exceeded quota'))) return {};
    const notAllowed = hasStatus(error, 403) && /cannot create resource/.test(error.detail);
    if (notAllowed || !hasStatus(error, ...REJECTIONS) || /does not support dry run/.test(error.detail)) {
      throw hasStatus(error, 400) ? new CannotCheckError(error.detail) : error;
    }
    return { refusal: { reason: 'Rejected', message: `the API server refuses its ${kind.kind}: ${error.detail}` } };
  }
}
