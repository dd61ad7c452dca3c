// A dry run of a pod is the operator's request, and the real pod a controller's. A policy can tell them apart.
import type { Deployment, Pod } from '../../../api/kubernetes.js';
import type { KubeClient } from '../../../kube/client.js';
import { sleep } from '../../../kube/clock.js';
import { deployments, pods } from '../../../kube/kinds.js';
import { isOverQuota, objectionTo } from '../../../service/preflight/admission.js';
import { DryRunClient } from '../../../service/preflight/dry-run.js';
import { podGroupsOf, type PodGroup } from '../../../service/preflight/pods.js';
import { probeDeployment } from '../../../service/preflight/probe-pod.js';
import { objectsFor } from '../act/cluster.js';
import type { Pass } from '../pass.js';
import { probeOwnerOf, removeProbe } from './probe.js';

const POLL_MS = 250;
const PATIENCE_MS = 15_000;
/** It costs real objects, so it is not asked for at every repetition of the checks. */
const VALID_MS = 2 * 60_000;

/**
 * Whether pods that were refused in a dry run are admitted from a ReplicaSet. That is asked only if the pods that run now
 * would be refused in the same way, which means that the policy either is new or goes by who asks.
 */
export async function areAdmittedFromController(
  pass: Pass,
  kube: KubeClient,
  { groups, objection }: { groups: PodGroup[]; objection: string },
  beforeProbe: () => Promise<void>,
): Promise<boolean> {
  const { memory, stored } = pass;
  // Pod Security judges the pod alone.
  if (objection.includes('violates PodSecurity') || !stored.deployed) return false;
  if (memory.secondOpinion && pass.now - memory.secondOpinion.at < VALID_MS) return memory.secondOpinion.isAdmitted;

  const dryRuns = new DryRunClient(kube);
  const running = podGroupsOf(stored.deployed, objectsFor(pass, stored.deployed));
  const objections = await Promise.all(
    running.map(({ pod }) => objectionTo({ kind: pods, send: (client) => client.create(pods, pod) }, dryRuns)),
  );
  if (!objections.some(Boolean)) return false;

  await beforeProbe();
  await removeProbe(pass, { wait: true });
  let isAdmitted = true;
  for (const { pod } of groups) isAdmitted &&= await isAdmittedFromController(pass, kube, pod);
  memory.secondOpinion = { at: pass.now, isAdmitted };
  return isAdmitted;
}

async function isAdmittedFromController(pass: Pass, kube: KubeClient, pod: Pod): Promise<boolean> {
  const { metadata } = await kube.create(deployments, probeDeployment(probeOwnerOf(pass), pod));
  let answer;
  for (const began = pass.now; answer === undefined && pass.now - began < PATIENCE_MS;) {
    await sleep(kube.clock, POLL_MS, kube.signal);
    answer = answerIn(await kube.get(deployments, metadata));
  }
  // Its pod counts against the quota, which is checked next.
  await removeProbe(pass, { wait: true });
  return !!answer;
}

function answerIn(deployment: Deployment | undefined): boolean | undefined {
  const { replicas, conditions } = deployment?.status ?? {};
  const failure = conditions?.find(({ type, status }) => type === 'ReplicaFailure' && status === 'True');
  return replicas ? true : failure && isOverQuota(failure.message ?? '');
}
