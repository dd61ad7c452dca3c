import { posix } from 'node:path';
import type { OwnerReference } from '../../api/kubernetes.js';
import { parseFlinkSize, parseMemory } from '../../api/text/quantity.js';
import { javaModuleSettings } from '../config/built-in.js';
import type { FlinkConfig, Layer } from '../config/config.js';
import type { Setting } from '../config/config-file.js';
import { HA_STORAGE_DIR, isMemoryKey, JOB_ID, SAVEPOINT_PATH } from '../config/keys.js';
import { statsCacheSettings } from '../config/stats-cache.js';
import { GATE_CLASS } from '../gate/gate-jar.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { flinkSize } from '../model/resources.js';
import { isWithin, localPath } from '../paths.js';
import { hasApplications } from '../version.js';
import { kerberosKeys, KEYTAB, KRB5_CONF } from './operator-files.js';

export type GateRole = 'held' | 'trial';
export const GATE_ROLE = '$internal.operator.gate.role';
const GATE_MAIN = '$internal.operator.gate.main';
const SUBMIT_FAILED_JOB = 'execution.submit-failed-job-on-application-error';

/** What is known only when a cluster is deployed. */
export interface Launch {
  clusterId: string;
  /** The FlinkDeployment. */
  owner: OwnerReference;
  generation: number;
  /** Random for each deployment. An earlier run's result store would tell Flink that the job has already ended. */
  runId: string;
  jobId?: string;
  /** A path or `LAST_STATE_MARKER`. Without it the job starts empty or from HA data, whatever its configuration names. */
  savepointPath?: string;
  /** The gate is the entry class, and is told the restore point only when it releases the job. */
  gate?: GateRole;
}

export const USER_LIB = '/opt/flink/usrlib';
export const KEYTAB_FOLDER = '/opt/kerberos/kerberos-keytab';
export const KRB5_FILE = '/etc/krb5.conf';

/** Flink picks a free port for 0, which no Service could find. */
export function portsOf({ config, rest }: ResolvedSpec) {
  return {
    rest: config.number('rest.bind-port') || rest.port,
    rpc: config.number('jobmanager.rpc.port') || 6123,
    blob: config.number('blob.server.port') || 6124,
    taskManagerRpc: config.number('taskmanager.rpc.port') || 6122,
  };
}

/** With HA, a native cluster finds its JobManager through the leader record. */
export const hasInternalService = ({ mode, ha }: ResolvedSpec): boolean => mode === 'standalone' || ha.type === 'none';

/** Whether the job's jar is in the image or on a volume, below `folder`. */
export function hasJarIn({ spec }: ResolvedSpec, folder: string): boolean {
  const path = spec.job?.jarURI && localPath(spec.job.jarURI);
  return !!path && isWithin(folder, path);
}

/** Settings that describe the operator's surroundings, or would bind a pod to an address that is not its own. */
const DROPPED = new Set([
  SAVEPOINT_PATH,
  GATE_ROLE,
  GATE_MAIN,
  'kubernetes.config.file',
  '$internal.deployment.config-dir',
  '$internal.application.program-args',
  'rest.bind-address',
  'jobmanager.bind-host',
  'taskmanager.bind-host',
  'taskmanager.host',
]);

export const entryClassOf = ({ spec }: ResolvedSpec, { gate }: Launch): string | undefined =>
  gate ? GATE_CLASS : spec.job?.entryClass || undefined;

function jobSettings(model: ResolvedSpec, launch: Launch): Layer {
  const { config } = model;
  const { job } = model.spec;
  if (!job) return [];
  const storage = config.get(HA_STORAGE_DIR)?.replace(/\/$/, '');
  const unless = (key: string, value: string | undefined) => [key, config.get(key) ?? value] as const;
  const resultStore = (name: string) =>
    [`${name}.storage-path`, storage && `${storage}/${name}/${launch.clusterId}/${launch.runId}`] as const;
  return [
    // Otherwise the cluster vanishes with its job, and the job's last checkpoint with it.
    ['execution.shutdown-on-application-finish', false],
    // The gate reports a failure itself. A failed job in its place would use up the held job's id.
    launch.gate ? [SUBMIT_FAILED_JOB, false] : unless(SUBMIT_FAILED_JOB, 'true'),
    ['$internal.application.main', entryClassOf(model, launch)],
    [GATE_ROLE, launch.gate],
    [GATE_MAIN, (launch.gate && job.entryClass) || undefined],
    [JOB_ID, launch.jobId],
    [SAVEPOINT_PATH, launch.savepointPath],
    ['execution.savepoint.path', launch.savepointPath],
    resultStore('job-result-store'),
    unless('job-result-store.delete-on-commit', storage && 'false'),
    // Every run of a cluster has the same application id.
    ...(hasApplications(model.version) ? [resultStore('application-result-store')] : []),
  ];
}

function modeSettings({ mode, spec: { job }, taskManagers }: ResolvedSpec): Layer {
  if (mode === 'standalone') {
    return [
      ['execution.target', 'remote'],
      ['kubernetes.internal.cluster-mode', job ? 'APPLICATION' : 'SESSION'],
      ['kubernetes.internal.taskmanager.replicas', taskManagers],
    ];
  }
  const entrypoint = `org.apache.flink.kubernetes.entrypoint.Kubernetes${job ? 'Application' : 'Session'}ClusterEntrypoint`;
  return [
    ['execution.target', job ? 'kubernetes-application' : 'kubernetes-session'],
    ['internal.cluster.execution-mode', 'NORMAL'],
    ['kubernetes.internal.jobmanager.entrypoint.class', entrypoint],
  ];
}

/** Flink itself reads neither `2Gi` nor `1.5g`. */
const sizesInFlinkUnits = (config: FlinkConfig): Layer =>
  config.entries().flatMap(([key, value]) => {
    const bytes = isMemoryKey(key) && parseFlinkSize(value) === undefined ? parseMemory(value) : undefined;
    return bytes === undefined ? [] : [[key, flinkSize(bytes)] as const];
  });

function listSettings(model: ResolvedSpec): Setting[] {
  const { jarURI, args = [], entryClass } = model.spec.job ?? {};
  if (model.mode === 'native') {
    const lists: Setting[] = [
      ['pipeline.jars', jarURI ? [jarURI] : []],
      ['$internal.application.program-args', args],
    ];
    return lists.filter(([, items]) => items.length > 0);
  }
  // Flink loads usrlib by itself, and cannot choose a main class when it sees the same jar twice.
  if (!jarURI || (!entryClass && hasJarIn(model, USER_LIB))) return [];
  const path = localPath(jarURI);
  const jar = path === undefined ? jarURI : `file://${posix.join('/', path)}`;
  return [['pipeline.classpaths', [...new Set([jar, ...model.config.list('pipeline.classpaths')])]]];
}

/** Everything that goes into the cluster's configuration file. */
export function launchSettings(model: ResolvedSpec, launch: Launch): Setting[] {
  const { config, namespace, version } = model;
  const { clusterId } = launch;
  const [ports, kerberos, isHa] = [portsOf(model), kerberosKeys(config), model.ha.type !== 'none'];
  const lists = listSettings(model);
  const scalars = config
    .without(
      (key) =>
        DROPPED.has(key) || key.startsWith('kubernetes.pod-template-file') || lists.some(([name]) => name === key),
    )
    .with([
      ['kubernetes.namespace', namespace],
      ['kubernetes.cluster-id', clusterId],
      ['high-availability.cluster-id', isHa ? clusterId : undefined],
      ['$internal.flink.version', model.spec.flinkVersion],
      ['kubernetes.rest-service.exposed.type', config.get('kubernetes.rest-service.exposed.type') ?? 'ClusterIP'],
      ['web.cancel.enable', config.get('web.cancel.enable') ?? false],
      ['jobmanager.rpc.address', hasInternalService(model) ? `${clusterId}.${namespace}` : undefined],
      ['jobmanager.rpc.port', ports.rpc],
      ['rest.bind-port', ports.rest],
      ['blob.server.port', ports.blob],
      ['taskmanager.rpc.port', ports.taskManagerRpc],
      [
        'high-availability.jobmanager.port',
        isHa ? config.number('high-availability.jobmanager.port') || ports.rpc : undefined,
      ],
      [KEYTAB, kerberos.includes(KEYTAB) ? `${KEYTAB_FOLDER}/${posix.basename(config.get(KEYTAB)!)}` : undefined],
      [KRB5_CONF, kerberos.includes(KRB5_CONF) ? KRB5_FILE : undefined],
      ...javaModuleSettings(config, version),
      ...sizesInFlinkUnits(config),
      ...statsCacheSettings(model),
      ...modeSettings(model),
      ...jobSettings(model, launch),
    ]);
  return [...scalars.entriesFor(version), ...lists];
}
