import { resolveCluster } from '../../src/flink/model/resolved-spec.js';
import { buildCluster } from '../../src/flink/objects/objects.js';

export const ref = { namespace: 'prod', name: 'orders' };
export const noDefaults = { config: {} };
export const owner = { apiVersion: 'flink.apache.org/v1beta1', kind: 'FlinkDeployment', name: 'orders', uid: 'uid-1' };
export const HA = { 'high-availability.type': 'kubernetes', 'high-availability.storageDir': 's3://lake/ha' };
export const STATE = { 'state.checkpoints.dir': 's3://lake/cp', 'state.savepoints.dir': 's3://lake/sp' };

/** A valid spec with some fields replaced. `job` is merged, or removed by null; `config` is short for flinkConfiguration. */
export function specOf({ job = {}, config, ...fields }: Record<string, unknown> = {}) {
  return {
    image: 'flink:1.20',
    flinkVersion: 'v1_20',
    serviceAccount: 'flink',
    jobManager: { resource: { cpu: 1, memory: '2048m' } },
    taskManager: { resource: { cpu: 1, memory: '2048m' } },
    ...(config && { flinkConfiguration: config }),
    ...(job && { job: { jarURI: 'local:///opt/job.jar', parallelism: 2, ...job } }),
    ...fields,
  };
}

export const modelOf = (fields = {}, defaults = noDefaults) => resolveCluster(ref, specOf(fields), defaults);

export const objectsOf = (fields = {}, launch = {}, defaults = noDefaults) =>
  buildCluster(modelOf(fields, defaults), { clusterId: 'orders', owner, generation: 7, runId: 'run-1', ...launch });

export const mainContainer = (fields) => ({ spec: { containers: [{ name: 'flink-main-container', ...fields }] } });
