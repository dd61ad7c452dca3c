import type { Container, Pod, PodSpec } from '../../../api/kubernetes.js';
import { hasStatus, REJECTIONS, type KubeClient } from '../../../kube/client.js';
import { sleep } from '../../../kube/clock.js';
import { pods } from '../../../kube/kinds.js';
import { componentLabelOf, listPods } from '../../../service/cluster-objects.js';
import { viewCluster } from '../../../service/cluster-view.js';
import { CannotCheckError } from '../../../service/preflight/cannot-check.js';
import { probePods, probeRef } from '../../../service/preflight/probe-pod.js';
import type { PodGroup } from '../../../service/preflight/pods.js';
import type { Cause, Refusal } from '../../reasons.js';
import { OutdatedError } from '../../reconciler.js';
import type { Pass } from '../pass.js';
import { probeOwnerOf, removeProbe } from './probe.js';

const POLL_MS = 250;
const PULL_FAILURES = /^(ErrImagePull|ImagePullBackOff|ErrImageNeverPull|InvalidImageName)$/;

const containersOf = (spec: PodSpec | undefined) => [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])];

/** Names a pull by all that decides whether it works. */
const pullOf = (spec: PodSpec | undefined, { image, imagePullPolicy }: Container) =>
  JSON.stringify([
    image,
    imagePullPolicy === 'Never',
    spec?.serviceAccountName,
    spec?.imagePullSecrets?.map(({ name }) => name) ?? [],
  ]);

/** Has a node pull the images that are not running already. Only the kubelet has the credentials and the mirrors. */
export async function checkImages(
  pass: Pass,
  kube: KubeClient,
  groups: PodGroup[],
  beforeProbe: () => Promise<void>,
): Promise<Cause<Refusal> | undefined> {
  const running = await runningPods(pass, kube);
  const known = new Set([
    ...running.flatMap(({ spec }) => containersOf(spec).map((container) => pullOf(spec, container))),
    ...(pass.memory.pulled ?? []),
  ]);
  const pulled = (pass.memory.pulled = new Set<string>());
  for (const { pod } of groups) {
    const { spec } = pod;
    const pulls = new Map(containersOf(spec).map((container) => [pullOf(spec, container), container]));
    const unknown = [...pulls]
      .filter(([pull]) => !known.has(pull) && !pulled.has(pull))
      .map(([, container]) => container);
    if (unknown.length > 0) {
      await beforeProbe();
      const failure = await probe(pass, kube, pod, unknown);
      if (failure) return failure;
    }
    for (const pull of pulls.keys()) pulled.add(pull);
  }
  return undefined;
}

/** At least one of each component that has any. The cache has their names, but not their specs. */
async function runningPods({ environment, cluster }: Pass, kube: KubeClient): Promise<Pod[]> {
  const isRunning = (pod: Pod | undefined): pod is Pod => pod?.status?.phase === 'Running';
  const cached = environment.cache?.read(cluster)?.pods.filter(isRunning) ?? [];
  const samples = new Map(cached.map((pod) => [componentLabelOf(pod), pod.metadata]));
  const found = await Promise.all([...samples.values()].map((ref) => kube.get(pods, ref)));
  return found.length > 0 && found.every(isRunning) ? found : (await listPods(kube, cluster)).filter(isRunning);
}

function isUp({ environment, cluster, ref }: Pass): boolean {
  const parts = environment.cache?.read(cluster);
  return !parts || viewCluster(parts, ref).ready;
}

/** A refusal of these pods says nothing of the real ones, which have had their own dry runs. */
async function createFirstAdmitted(kube: KubeClient, candidates: Pod[]): Promise<void> {
  let refusal;
  for (const candidate of candidates) {
    try {
      return void (await kube.create(pods, candidate));
    } catch (error) {
      if (!hasStatus(error, ...REJECTIONS)) throw error;
      refusal ??= error.detail;
    }
  }
  throw new CannotCheckError(`the pod that checks them is not admitted: ${refusal}`);
}

async function probe(
  pass: Pass,
  kube: KubeClient,
  real: Pod,
  containers: Container[],
): Promise<Cause<Refusal> | undefined> {
  await removeProbe(pass, { wait: true });
  await createFirstAdmitted(kube, probePods(probeOwnerOf(pass), real, containers));

  const timeoutMs = pass.options['job.upgrade.checks.timeout'];
  const wasUp = isUp(pass);
  for (const began = pass.now; pass.now - began < timeoutMs;) {
    await sleep(kube.clock, POLL_MS * (pass.now - began < 5000 ? 1 : 4), kube.signal);
    if (wasUp && !isUp(pass)) throw new OutdatedError('The job went down, and its repair comes first');
    const pod = await kube.get(pods, probeRef(pass.ref));
    if (!pod) throw new Error('the pod that checks them was deleted');
    const unscheduled = pod.status?.conditions?.find(
      ({ reason }) => reason === 'Unschedulable' || reason === 'SchedulingGated',
    );
    if (unscheduled) throw new CannotCheckError(`no node takes the pod that checks them: ${unscheduled.message}`);

    const states = containers.map(({ name, image }) => {
      const { waiting } = pod.status?.containerStatuses?.find((status) => status.name === name)?.state ?? {};
      return { image, reason: waiting?.reason ?? '', message: waiting?.message };
    });
    const failed = states.find(({ reason }) => PULL_FAILURES.test(reason));
    // Not Kubernetes' own reason, which Karmada reads as a job that moving would not help.
    if (failed)
      return { reason: 'ImagePullFailed', message: `image ${failed.image} cannot be pulled: ${failed.message}` };
    if (states.every(({ reason }) => reason === 'CreateContainerConfigError')) return undefined;
  }
  throw new CannotCheckError(`the pull did not end within ${timeoutMs / 1000} s`);
}
