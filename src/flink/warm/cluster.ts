// The cluster that a warm upgrade starts beside the running one: a session cluster with the job's jar already in place.
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import type { Container, PodSpec } from '../../api/kubernetes.js';
import { flatten } from '../config/config.js';
import { gateObstacle, MIN_SLOTS } from '../gate/cluster.js';
import { withImpliedHa } from '../model/implied-ha.js';
import { resolveCluster, type ResolvedSpec } from '../model/resolved-spec.js';
import { MAIN_CONTAINER } from '../names.js';
import { literal } from '../objects/commands.js';
import { USER_LIB } from '../objects/launch.js';
import { buildCluster, type ClusterObjects, type Launch } from '../objects/objects.js';
import { localPath } from '../paths.js';
import { atLeast } from '../version.js';

/** The id under which such a cluster knows the job's jar. */
export const JOB_JAR = 'job.jar';
export const JAR_CONTAINER = 'place-job-jar';
/** What that container exits with when the job needs jars that a session cluster would not load. */
export const EXIT_OTHER_JARS = 42;

const UPLOADS = '/opt/flink/warm-uploads';
/** Flink does not start with much more: its scheduler stops at 248 days. */
const KEEP_ENDED_JOBS_SECONDS = 240 * 86_400;

/** By default a job's request for slots waits 50 ms in the one and 20 ms in the other, for more requests to join it. */
const BATCHING_DELAYS = ['slotmanager.requirement-check.delay', 'slot.request.max-interval'];

const PLACE_JAR = [
  `if find -L ${USER_LIB} -name '*.jar' ! -path "$1" 2>/dev/null | grep -q .; then exit ${EXIT_OTHER_JARS}; fi`,
  // The image's entry point may drop to another user than this container has.
  `mkdir -p -m 777 ${UPLOADS}/flink-web-upload`,
  `cat "$1" >${UPLOADS}/flink-web-upload/${JOB_JAR}`,
].join(' && ');

/** The two cluster ids that warm upgrades take in turn. They fit Flink's 45 characters, and no other resource has them. */
export function warmClusterIds(name: string): [string, string] {
  const stem = `${name.slice(0, 37)}-${createHash('sha256').update(name).digest('hex').slice(0, 5)}`;
  return [`${stem}-a`, `${stem}-b`];
}

/** Why a spec's job cannot run on such a cluster, if it cannot. */
export function warmObstacle(model: ResolvedSpec): string | undefined {
  if (model.mode === 'native' && !atLeast(model.version, 1, 19)) return 'in native mode it needs Flink 1.19 or later';
  if (model.upgradeMode !== 'stateless' && !model.savepointDir) return 'the job has no savepoint directory';
  if (model.ha.type === 'other') return 'its kind of high availability is unknown here';
  return gateObstacle(model);
}

export const slotsNeeded = ({ parallelism, vertexOverrides }: ResolvedSpec): number =>
  Math.max(parallelism, ...Object.values(vertexOverrides));

/** The job's spec without its job. */
export function warmClusterSpecOf(model: ResolvedSpec): ResolvedSpec {
  const { job, ...spec } = model.spec;
  const flinkConfiguration = {
    ...Object.fromEntries(BATCHING_DELAYS.map((key) => [key, model.config.get(key) ?? '2 ms'])),
    ...Object.fromEntries(flatten(spec.flinkConfiguration)),
    'web.upload.dir': UPLOADS,
    // Otherwise an ended job is forgotten within the hour, and would look like one that never started.
    'jobstore.expiration-time': String(KEEP_ENDED_JOBS_SECONDS),
    // A native cluster starts no TaskManager until a job asks for one.
    ...(model.mode === 'native' && { 'slotmanager.number-of-slots.min': String(slotsNeeded(model)) }),
  };
  const taskManager = { ...spec.taskManager, replicas: model.taskManagers };
  const host = resolveCluster(model, { ...spec, flinkConfiguration, taskManager }, model.defaults);
  return model.impliedHa ? withImpliedHa(host) : host;
}

export function buildWarmCluster(model: ResolvedSpec, launch: Launch): ClusterObjects {
  const objects = buildCluster(warmClusterSpecOf(model), launch);
  const pod = objects.jobManager.spec?.template.spec as PodSpec;
  const main = pod.containers.find(({ name }) => name === MAIN_CONTAINER) as Container;
  // A mount's `subPathExpr` needs the environment.
  const { image, imagePullPolicy, resources, securityContext, env, envFrom } = main;
  const jar = posix.join('/', localPath(model.spec.job?.jarURI ?? '') ?? '');
  const volumeMounts = [...(main.volumeMounts ?? []), { name: 'warm-uploads', mountPath: UPLOADS }];
  main.volumeMounts = volumeMounts;
  pod.volumes = [...(pod.volumes ?? []), { name: 'warm-uploads', emptyDir: {} }];
  // Last, since one of the user's own may be what fetches the jar.
  pod.initContainers = [
    ...(pod.initContainers ?? []),
    {
      ...{ name: JAR_CONTAINER, image, imagePullPolicy, resources, securityContext, env, envFrom, volumeMounts },
      command: ['sh', '-c', PLACE_JAR, 'sh', literal(jar)],
    },
  ];
  return objects;
}

/** `launch.jobId` is the id that the job will have. */
export function buildHeldCluster(model: ResolvedSpec, launch: Launch & { jobId: string }): ClusterObjects {
  const config = model.config.with([
    ...BATCHING_DELAYS.map((key) => [key, model.config.get(key) ?? '2 ms'] as const),
    // A native cluster starts no TaskManager until a job asks for one.
    [MIN_SLOTS, model.mode === 'native' ? slotsNeeded(model) : undefined],
  ]);
  return buildCluster({ ...model, config }, { ...launch, gate: 'held', savepointPath: undefined });
}

/** Every cluster id that a resource can have had. */
export const clusterIdsOf = (name: string): string[] => [name, ...warmClusterIds(name)];
