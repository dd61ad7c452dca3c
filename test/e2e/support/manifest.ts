/** Those of the lab. */
export const FLINK_VERSIONS = ['1.18', '1.20', '2.1', '2.2', '2.3'] as const;

export interface WitnessOptions {
  name?: string;
  mode?: 'native' | 'standalone';
  version?: (typeof FLINK_VERSIONS)[number];
  upgradeMode?: 'stateless' | 'savepoint' | 'last-state';
  /** Kubernetes HA, an explicit `NONE`, or no word of HA, which leaves it to the operator. */
  ha?: boolean | 'unset';
  /** The arguments after the journal's path. */
  args?: string[];
  configuration?: Record<string, string>;
  /** Added to the main container of every pod. */
  container?: object;
}

export const JOURNAL = '/data/journal';

/** Nearly all of a Flink start is JVMs warming up, the start scripts' own among them: hence the environment. */
export const QUICK_JVM = [
  '-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:-UsePerfData',
  '-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote',
  // A TaskManager that asks for the JobManager's name too early would remember its absence for ten seconds.
  '-Dsun.net.inetaddr.negative.ttl=0',
].join(' ');

/** `folder` is the nodes' folder for the journal and the state. */
export function podTemplate(folder: string, container = {}) {
  return {
    spec: {
      containers: [
        {
          name: 'flink-main-container',
          env: [
            { name: 'JAVA_TOOL_OPTIONS', value: QUICK_JVM },
            { name: 'LANG', value: 'C.UTF-8' },
          ],
          volumeMounts: [{ name: 'data', mountPath: '/data' }],
          ...container,
        },
      ],
      volumes: [{ name: 'data', hostPath: { path: folder, type: 'Directory' } }],
    },
  };
}

/** A FlinkDeployment of the witness job that either operator accepts. */
export function witnessManifest(namespace: string, folder: string, options: WitnessOptions = {}) {
  const { name = 'witness', mode = 'native', version = '1.20', upgradeMode = 'last-state', ha = true } = options;
  const resource = { cpu: 0.1, memory: '1024m' };
  return {
    apiVersion: 'flink.apache.org/v1beta1',
    kind: 'FlinkDeployment',
    metadata: { namespace, name },
    spec: {
      image: `flink:${version}`,
      flinkVersion: `v${version.replace('.', '_')}`,
      mode,
      serviceAccount: 'flink',
      flinkConfiguration: {
        // Milliseconds. Flink 1.18 takes no unit here.
        'cluster.registration.error-delay': '500',
        'execution.checkpointing.interval': '1 s',
        'execution.checkpointing.min-pause': '500 ms',
        'execution.checkpointing.dir': 'file:///data/checkpoints',
        'execution.checkpointing.savepoint-dir': 'file:///data/savepoints',
        ...(ha === false && { 'high-availability.type': 'NONE' }),
        ...(ha === true && {
          'high-availability.type': 'kubernetes',
          'high-availability.storageDir': 'file:///data/ha',
          // A new JobManager waits until its predecessor's lease has run out.
          'high-availability.kubernetes.leader-election.lease-duration': '8 s',
          'high-availability.kubernetes.leader-election.renew-deadline': '7 s',
          'high-availability.kubernetes.leader-election.retry-period': '1 s',
        }),
        ...options.configuration,
      },
      podTemplate: podTemplate(folder, options.container),
      jobManager: { resource },
      taskManager: { resource },
      job: {
        jarURI: 'local:///opt/flink/examples/witness.jar',
        entryClass: 'Witness',
        args: [JOURNAL, ...(options.args ?? [])],
        parallelism: 1,
        upgradeMode,
      },
    },
  };
}
