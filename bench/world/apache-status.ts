import { stableJson } from '../../src/api/text/json.js';

/** These fields in this order, with null for an absent one. */
const fields = (given: Record<string, unknown>, names: string) =>
  Object.fromEntries(names.split(' ').map((name) => [name, given[name] ?? null]));

/**
 * A spec as the Apache operator writes it into status, to the letter. It would take any other text for a new
 * deployment, and write each status several times over before it came to rest.
 */
export function recordedByApache(given: object): string {
  const spec = JSON.parse(stableJson(given));
  const role = ({ resource, replicas }: { resource: Record<string, unknown>; replicas?: number }) =>
    fields({ resource: fields(resource, 'cpu memory ephemeralStorage'), replicas }, 'resource replicas podTemplate');
  const job = fields(
    spec.job,
    'jarURI parallelism entryClass args state savepointTriggerNonce initialSavepointPath checkpointTriggerNonce ' +
      'upgradeMode allowNonRestoredState savepointRedeployNonce autoscalerResetNonce',
  );
  const text = JSON.stringify({
    spec: fields(
      { ...spec, job, jobManager: role(spec.jobManager), taskManager: role(spec.taskManager) },
      'job restartNonce flinkConfiguration image imagePullPolicy serviceAccount flinkVersion ingress podTemplate ' +
        'jobManager taskManager logConfiguration mode',
    ),
    resource_metadata: { apiVersion: 'flink.apache.org/v1beta1', firstDeployment: false },
  });
  return text.replaceAll('"cpu":1,', '"cpu":1.0,');
}
