import type { Deployment, Pod } from '../api/kubernetes.js';
import { labelsOf, MAIN_CONTAINER } from '../flink/names.js';
import { componentLabelOf, isHeld, isJobManagerOf, type ClusterParts } from './cluster-objects.js';

/** Why pods do not come up. `reason` is Kubernetes' own word for it. */
export interface Trouble {
  reason: (typeof FAULTS)[number] | 'FailedCreate' | 'FailedMount' | 'Unschedulable';
  message: string;
}

/** The last time that a JobManager's container ended with an error of its own, and not by a signal. */
export interface JobManagerExit {
  id: string;
  pod: string;
  /** The container has been started again since. */
  isPrevious: boolean;
  /** That was the Deployment's first JobManager process. */
  wasFirst: boolean;
  message?: string;
}

/** What a cluster's Deployments and pods say about it. */
export interface ClusterView {
  parts: ClusterParts;
  /** `held`: created but not released. `foreign`: the name is taken by a Deployment that is not this resource's. */
  jobManager: 'absent' | 'held' | 'present' | 'leaving' | 'foreign';
  /** Whether any Deployment or pod exists. */
  remains: boolean;
  /** The mode of what remains. */
  mode: 'native' | 'standalone';
  /** A JobManager pod is ready, so the REST API should answer. */
  ready: boolean;
  /** A JobManager process has got as far as serving REST, and still runs. */
  started: boolean;
  /** No JobManager of this Deployment has ever got that far. */
  neverStarted: boolean;
  /** The JobManager process is the Deployment's first, so it knows all that the job has done. */
  firstProcess: boolean;
  /** Names the JobManager processes that are ready, and says since when the newest is. */
  process?: string;
  readySince: number;
  taskManagers: number;
  trouble?: Trouble;
  exit?: JobManagerExit;
  /** A pod that has been waiting for its volumes or its sandbox, and since when. Only its Events tell why. */
  creating?: { pod: string; since: number };
  /** When the JobManager's Deployment was created, to the second. */
  createdAt: number;
  /** When a pod was last created or became ready. */
  changedAt: number;
}

const FAULTS = [
  'CrashLoopBackOff',
  'ImagePullBackOff',
  'ErrImagePull',
  'ErrImageNeverPull',
  'InvalidImageName',
  'RunContainerError',
  'CreateContainerError',
  'CreateContainerConfigError',
] as const;

/** Timestamps have whole seconds, and the controllers take a moment. No JVM starts this fast. */
const AT_CREATION_MS = 2000;

const timeOf = (timestamp: string | undefined): number => (timestamp ? Date.parse(timestamp) : 0);
const readiness = (pod: Pod) => pod.status?.conditions?.find(({ type }) => type === 'Ready');
const isReady = (pod: Pod) => readiness(pod)?.status === 'True';
const mainOf = (pod: Pod) => pod.status?.containerStatuses?.find(({ name }) => name === MAIN_CONTAINER);
const conditionOf = (deployment: Deployment | undefined, type: string) =>
  deployment?.status?.conditions?.find((condition) => condition.type === type);

export function viewCluster(parts: ClusterParts, owner: { name: string; deploymentUid?: string }): ClusterView {
  const { jobManager, taskManager } = parts;
  const pods = parts.pods.filter((pod) => !pod.metadata.deletionTimestamp);
  const jobManagers = pods.filter((pod) => componentLabelOf(pod) === 'jobmanager');
  const taskManagers = pods.filter((pod) => !jobManagers.includes(pod));
  const serving = jobManagers.filter(isReady);
  const [first] = jobManagers;
  const soonAfterCreation = (timestamp: string | undefined) =>
    timeOf(timestamp) - timeOf(jobManager?.metadata.creationTimestamp) <= AT_CREATION_MS;
  const started = jobManagers.some((pod) => isReady(pod) || mainOf(pod)?.started);
  const available = conditionOf(jobManager, 'Available');
  const creating = pods.find((pod) => pod.status?.phase === 'Pending');
  const standalone = labelsOf('standalone', '').type;

  return {
    parts,
    jobManager: stateOf(jobManager, owner),
    remains: !!jobManager || !!taskManager || parts.pods.length > 0,
    mode: taskManager || (jobManager ?? parts.pods[0])?.metadata.labels?.type === standalone ? 'standalone' : 'native',
    ready: serving.length > 0,
    process:
      serving
        .map((pod) => `${pod.metadata.uid}/${mainOf(pod)?.restartCount}`)
        .sort()
        .join() || undefined,
    readySince: Math.max(0, ...serving.map((pod) => timeOf(readiness(pod)?.lastTransitionTime))),
    started,
    neverStarted:
      isHeld(jobManager) ||
      (!started &&
        available?.status === 'False' &&
        conditionOf(jobManager, 'Progressing')?.reason !== 'NewReplicaSetAvailable' &&
        soonAfterCreation(available.lastTransitionTime)),
    firstProcess:
      !!first &&
      jobManagers.every((pod) => mainOf(pod)?.restartCount === 0 && soonAfterCreation(pod.metadata.creationTimestamp)),
    taskManagers: taskManagers.filter(isReady).length,
    trouble:
      [jobManager, taskManager].map(deploymentTrouble).find(Boolean) ??
      [...jobManagers, ...taskManagers].map(podTrouble).find(Boolean),
    exit: jobManagers.map((pod) => exitOf(pod, soonAfterCreation(pod.metadata.creationTimestamp))).find(Boolean),
    creating: creating && { pod: creating.metadata.name, since: timeOf(creating.metadata.creationTimestamp) },
    createdAt: timeOf(jobManager?.metadata.creationTimestamp),
    changedAt: pods.reduce(
      (latest, pod) => Math.max(latest, timeOf(readiness(pod)?.lastTransitionTime ?? pod.metadata.creationTimestamp)),
      0,
    ),
  };
}

/** By SIGKILL and by SIGTERM. */
const KILLED = [137, 143];

function exitOf(pod: Pod, isFirstPod: boolean): JobManagerExit | undefined {
  const { state, lastState, restartCount = 0 } = mainOf(pod) ?? {};
  const { exitCode, message } = state?.terminated ?? lastState?.terminated ?? {};
  if (!exitCode || KILLED.includes(exitCode)) return undefined;
  const isPrevious = !!state?.running;
  const attempt = restartCount - Number(isPrevious);
  const { uid, name } = pod.metadata;
  return { id: `${uid}/${attempt}`, pod: name, isPrevious, wasFirst: isFirstPod && attempt === 0, message };
}

function stateOf(
  deployment: Deployment | undefined,
  { name, deploymentUid }: { name: string; deploymentUid?: string },
): ClusterView['jobManager'] {
  if (!deployment) return 'absent';
  const isRecorded = deployment.metadata.uid === deploymentUid;
  if (!isRecorded && !isJobManagerOf(deployment, name)) return 'foreign';
  if (deployment.metadata.deletionTimestamp || deployment.spec?.replicas === 0) return 'leaving';
  if (!isHeld(deployment)) return 'present';
  // One that was never recorded is never released: it only has to be cleared away.
  return isRecorded ? 'held' : 'leaving';
}

function deploymentTrouble(deployment: Deployment | undefined): Trouble | undefined {
  const failure = conditionOf(deployment, 'ReplicaFailure');
  if (failure?.status !== 'True') return undefined;
  return {
    reason: (failure.reason ?? 'FailedCreate') as Trouble['reason'],
    message: failure.message ?? 'Pods cannot be created',
  };
}

export function podTrouble({ metadata, status = {} }: Pod): Trouble | undefined {
  for (const container of [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])]) {
    const { name, state, lastState, image, restartCount } = container;
    const where = `Container ${name} of pod ${metadata.name}`;
    const exit = state?.terminated ?? lastState?.terminated;
    const reason = FAULTS.find((fault) => fault === state?.waiting?.reason);
    // Between two back-offs a crashing container is reported as running, then as terminated.
    if (reason === 'CrashLoopBackOff' || (restartCount > 1 && !container.ready && exit?.exitCode)) {
      const how = exit ? ` (${exit.reason ?? 'Error'}, exit code ${exit.exitCode})` : '';
      return { reason: 'CrashLoopBackOff', message: `CrashLoopBackOff: ${where} keeps ending${how}; see its log` };
    }
    if (reason) {
      const subject = reason.includes('Image') ? `${where}, image ${image}` : where;
      return { reason, message: `${reason}: ${subject}: ${state?.waiting?.message ?? 'it cannot start'}` };
    }
  }
  const unscheduled = status.conditions?.find(({ reason }) => reason === 'Unschedulable');
  return (
    unscheduled && { reason: 'Unschedulable', message: `Pod ${metadata.name} has no node: ${unscheduled.message}` }
  );
}
