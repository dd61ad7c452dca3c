// Makes an object of a running cluster once more, as its launch made it.
import type { ConfigMap, Deployment, KubeObject, Service } from '../../../api/kubernetes.js';
import type { Run } from '../../../api/record.js';
import { stableJson } from '../../../api/text/json.js';
import { withImpliedHa } from '../../../flink/model/implied-ha.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { withRestEndpointOf } from '../../../flink/model/rest-endpoint.js';
import { setupOf } from '../../../flink/model/summary.js';
import { configMapName, LAST_STATE_MARKER } from '../../../flink/names.js';
import { buildCluster, buildRestService, type ClusterObjects } from '../../../flink/objects/objects.js';
import { buildHeldCluster } from '../../../flink/warm/cluster.js';
import { configMaps, ingresses } from '../../../kube/kinds.js';
import { asDependentOf } from '../../../service/submission.js';
import { launchFor } from '../act/cluster.js';
import type { Pass } from '../pass.js';
import { withDirectories } from '../state/directories.js';
import { updateRecord } from '../state/transitions.js';
import type { Dependent } from './expected.js';

/** `<name>-rest` in front of a warm cluster. It is the resource's, and outlives each cluster. */
export function restServiceFor(pass: Pass, deployed: ResolvedSpec): Service {
  const service = buildRestService(deployed, pass.cluster.clusterId);
  return { ...service, metadata: { ...service.metadata, ownerReferences: [pass.owner] } };
}

/** Throws if it would not be the same in what matters. What it records must be stored before the object is created. */
export function rebuild(pass: Pass, { kind, name, owner }: Dependent, jobManager: Deployment): KubeObject {
  const { deployed, record } = pass.stored;
  const { run } = record;
  if (!deployed || !run) throw new Error('no run is recorded');
  // `deployed` may have the HA that the next run is to get.
  const asWritten = withDirectories(pass.jobKind.resolve(deployed.spec), record, pass.jobKind.resolve);
  const model = withRestEndpointOf(run.setup.impliedHa ? withImpliedHa(asWritten) : asWritten, run.setup);
  if (owner === 'resource' && kind !== ingresses) return restServiceFor(pass, model);

  const { dependents, ingress } = launchAgain(pass, model, run);
  const object = [...dependents, ingress].find((each) => each?.kind === kind.kind && each.metadata.name === name);
  if (!object) throw new Error("the spec and the operator's defaults no longer make it");
  if (owner === 'resource') return object;
  if (kind === configMaps && !hasMountedFiles(object, jobManager))
    throw new Error('the cluster was started with other files than it would have now');
  if (name === configMapName(pass.cluster.clusterId)) {
    if (!keepsStateAlike(model, run))
      throw new Error('the cluster may have been started with other settings for its state than it would have now');
    // A JobManager that reads it would look in another result store, and not learn there that its job has ended.
    if (!run.runId && model.spec.job)
      pass.apply(updateRecord, { run: { ...run, setup: { ...run.setup, forgetsEnd: true } } });
  }
  return asDependentOf(jobManager.metadata, object);
}

function launchAgain(pass: Pass, model: ResolvedSpec, { runId }: Run): ClusterObjects {
  const { restore, final, cluster } = pass.record;
  const launch = { ...launchFor(pass), ...(runId && { runId }), jobId: pass.stored.job.jobId };
  if (cluster) return buildHeldCluster(model, { ...launch, jobId: launch.jobId ?? '' });
  // Where the starting point is no longer known, Flink is to fail rather than start empty.
  const startedFrom = final ? undefined : restore;
  const savepointPath =
    startedFrom?.from === 'empty' ? undefined : startedFrom?.from === 'path' ? startedFrom.path : LAST_STATE_MARKER;
  return buildCluster(model, { ...launch, savepointPath: model.spec.job && savepointPath });
}

/** The gate's jar, its only binary file, must be mounted too: the configuration names a class in it. */
function hasMountedFiles({ metadata, data = {}, binaryData = {} }: ConfigMap, { spec }: Deployment): boolean {
  const mounted = (spec?.template.spec?.volumes ?? []).flatMap(({ configMap }) =>
    configMap?.name === metadata.name ? (configMap.items ?? []).map(({ key }) => key) : [],
  );
  return (
    mounted.every((key) => key in data || key in binaryData) &&
    Object.keys(binaryData).every((key) => mounted.includes(key))
  );
}

/** A JobManager that looked for its HA metadata elsewhere would run the job again from its starting point. */
function keepsStateAlike(model: ResolvedSpec, { setup, outdated, specDigest }: Run): boolean {
  const whereOf = ({ ha, checkpointDir }: Run['setup']) => stableJson({ ha, checkpointDir });
  return !outdated && !specDigest && whereOf(setupOf(model)) === whereOf(setup);
}
