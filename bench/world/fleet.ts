import { createHash, randomUUID } from 'node:crypto';
import type { Deployment, KubeObject } from '../../src/api/kubernetes.js';
import { flinkDeployments, finalizerOf } from '../../src/flink/kinds.js';
import { resolveCluster } from '../../src/flink/model/resolved-spec.js';
import { buildCluster } from '../../src/flink/objects/objects.js';
import { asDependentOf } from '../../src/service/submission.js';
import { recordedByApache } from './apache-status.js';
import { podsOf, statusOf, withManagedFields } from './objects.js';

/** A number in [0, 1) that depends only on the arguments. */
export const draw = (...what: unknown[]): number =>
  createHash('sha256').update(what.join()).digest().readUInt32BE() / 2 ** 32;

const below = (limit: number, ...what: unknown[]) => Math.floor(draw(...what) * limit);
const times = <T>(length: number, make: (index: number) => T) => Array.from({ length }, (_, index) => make(index));

/** Finds the job in the name of any of its objects. */
export const jobIn = (name = ''): string | undefined => /job-\d{5}/.exec(name)?.[0];

/** Jobs of both modes and two Flink versions, with pod templates of 0.3 to 3 KB, over 4 to 20 namespaces. */
export class Fleet {
  readonly namespaces: string[];
  readonly startedAt = Date.now() - 3_600_000;

  constructor(
    readonly seed: number,
    readonly size: number,
  ) {
    this.namespaces = times(4 + below(17, seed), (index) => `team-${index}`);
  }

  ref(index: number) {
    const namespace = this.namespaces[below(this.namespaces.length, this.seed, index, 'namespace')]!;
    return { namespace, name: `job-${String(index).padStart(5, '0')}` };
  }

  jobId(index: number): string {
    return createHash('md5').update(`${this.seed}/${index}`).digest('hex');
  }

  /** As a user would write it. An index beyond the fleet's size gives a job that does not exist yet. */
  manifest(index: number) {
    const { namespace, name } = this.ref(index);
    const pick = (limit: number, what: string) => below(limit, this.seed, index, what);
    const version = pick(3, 'version') ? '1.20' : '2.1';
    const store = `s3://state/${namespace}/${name}`;
    const volumes = times(pick(5, 'volumes'), (n) => `scratch-${n}`);
    const resource = { cpu: 1, memory: '2048m' };
    const main = {
      name: 'flink-main-container',
      env: times(2 + pick(30, 'env'), (n) => ({ name: `SETTING_${n}`, value: `value-${n}-for-${namespace}-${name}` })),
      ...(volumes.length > 0 && { volumeMounts: volumes.map((name) => ({ name, mountPath: `/mnt/${name}` })) }),
    };
    const sidecar = { name: 'log-shipper', image: 'log-shipper:3', args: ['--input=/opt/flink/log', `--tag=${name}`] };
    return {
      apiVersion: flinkDeployments.apiVersion,
      kind: flinkDeployments.kind,
      metadata: { namespace, name, labels: { team: namespace } },
      spec: {
        image: `flink:${version}`,
        flinkVersion: `v${version.replace('.', '_')}`,
        mode: pick(3, 'mode') ? 'native' : 'standalone',
        serviceAccount: 'flink',
        flinkConfiguration: {
          'taskmanager.numberOfTaskSlots': '2',
          'execution.checkpointing.interval': '1 min',
          'execution.checkpointing.dir': `${store}/checkpoints`,
          'execution.checkpointing.savepoint-dir': `${store}/savepoints`,
          'high-availability.type': 'kubernetes',
          'high-availability.storageDir': `${store}/ha`,
        },
        podTemplate: {
          spec: {
            containers: pick(4, 'sidecar') ? [main] : [main, sidecar],
            ...(volumes.length > 0 && { volumes: volumes.map((name) => ({ name, emptyDir: {} })) }),
          },
        },
        jobManager: { resource, replicas: 1 },
        taskManager: { resource },
        job: {
          jarURI: 'local:///opt/flink/usrlib/job.jar',
          entryClass: 'com.example.Job',
          args: ['--topic', name],
          parallelism: 2,
          state: 'running',
          upgradeMode: 'savepoint',
        },
      },
    };
  }

  /** The whole fleet, running, with the status that the Apache operator would have left. Either operator adopts it. */
  *objects(): Generator<KubeObject> {
    const creationTimestamp = new Date(this.startedAt).toISOString().replace(/\.\d+/, '');
    const stored = <T extends KubeObject>(object: T): T => ({
      ...object,
      metadata: { ...object.metadata, uid: randomUUID(), generation: 1, creationTimestamp },
    });
    const defaults = { config: {} };
    for (let index = 0; index < this.size; index++) {
      const manifest = this.manifest(index);
      const { metadata, spec, apiVersion, kind } = stored(manifest as KubeObject & typeof manifest);
      const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': JSON.stringify(manifest) };
      const { name, uid = '' } = metadata;
      yield withManagedFields({
        ...manifest,
        metadata: { ...metadata, annotations, finalizers: [finalizerOf(flinkDeployments)] },
        status: this.#status(index, spec),
      });

      const { jobManager, taskManager, dependents } = buildCluster(resolveCluster(metadata, spec as never, defaults), {
        clusterId: name,
        runId: uid,
        generation: 1,
        jobId: this.jobId(index),
        owner: { apiVersion, kind, name, uid },
      });
      for (const built of taskManager ? [jobManager, taskManager] : [jobManager]) {
        const deployment: Deployment = stored(built);
        yield withManagedFields({ ...deployment, status: statusOf(deployment, creationTimestamp) });
        for (const pod of podsOf(deployment, creationTimestamp)) yield withManagedFields(stored(pod));
        // The operator would put a missing REST Service back.
        const restService = built === jobManager && dependents.find(({ metadata }) => metadata.name === `${name}-rest`);
        if (restService) yield withManagedFields(stored(asDependentOf(deployment.metadata, restService)));
      }
    }
  }

  #status(index: number, spec: { image: string }) {
    const { name } = this.ref(index);
    const reconciled = recordedByApache(spec);
    const [time, lastTransitionTime] = [String(this.startedAt), new Date(this.startedAt).toISOString()];
    const totals = { 'state-size': '1024', 'total-cpu': '1.0', 'total-memory': String(2 ** 31) };
    return {
      clusterInfo: { 'flink-version': `${spec.image.split(':')[1]}.0`, 'flink-revision': 'simulated', ...totals },
      conditions: [
        { type: 'Running', status: 'True', reason: 'Running', message: 'Job status RUNNING', lastTransitionTime },
      ],
      jobManagerDeploymentStatus: 'READY',
      jobStatus: { jobId: this.jobId(index), jobName: name, state: 'RUNNING', startTime: time, updateTime: time },
      lifecycleState: 'STABLE',
      observedGeneration: 1,
      reconciliationStatus: {
        lastReconciledSpec: reconciled,
        lastStableSpec: reconciled,
        reconciliationTimestamp: this.startedAt,
        state: 'DEPLOYED',
      },
      taskManager: { labelSelector: `component=taskmanager,app=${name}`, replicas: 1 },
    };
  }
}
