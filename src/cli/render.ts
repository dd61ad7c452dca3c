import { stringify } from 'yaml';
import { API_VERSION } from '../api/fields.js';
import type { KubeObject, Secret } from '../api/kubernetes.js';
import { withImpliedHa } from '../flink/model/implied-ha.js';
import type { ResolvedSpec } from '../flink/model/resolved-spec.js';
import { runRequest } from '../flink/model/session-job.js';
import { isCanary } from '../flink/names.js';
import { buildCluster } from '../flink/objects/objects.js';
import { redactor } from '../flink/redact.js';
import { asLabelled } from '../service/cluster-objects.js';
import type { ManifestFlags } from './inspect-commands.js';
import { checkManifests, settingsFrom, type Checked } from './manifests/check.js';
import { findingLines, isError } from './manifests/findings.js';
import { readManifests } from './manifests/read.js';
import { escapeQuoted, print, printJson, type Io } from './terminal.js';

const JOB_ID = '<job-id>';
const HIDDEN = Buffer.from('<hidden>').toString('base64');

const savepointOf = ({ spec }: ResolvedSpec) => spec.job?.initialSavepointPath?.trim() || undefined;

/** As for a first deployment. */
function objectsOf(model: ResolvedSpec): KubeObject[] {
  const { jobManager, taskManager, dependents, ingress } = buildCluster(model, {
    clusterId: model.name,
    owner: { apiVersion: API_VERSION, kind: 'FlinkDeployment', name: model.name, uid: '<uid>' },
    generation: 1,
    runId: '<run-id>',
    jobId: model.spec.job && (model.fixedJobId ?? JOB_ID),
    savepointPath: savepointOf(model),
  });
  for (const { data = {} } of dependents.filter(({ kind }) => kind === 'Secret') as Secret[]) {
    for (const key of Object.keys(data)) data[key] = HIDDEN;
  }
  return [jobManager, taskManager, ...dependents.map(asLabelled), ingress].filter((object) => !!object);
}

function noteOn({ manifest, model, sessionCluster }: Checked): string | undefined {
  if (isCanary(manifest)) return 'creates no objects; it is a canary';
  if (!model) return 'creates no objects; it is a request to a running job';
  if (sessionCluster) {
    const request = JSON.stringify(runRequest(model, sessionCluster, JOB_ID, savepointOf(model)));
    return `creates no objects; its jar is run on ${sessionCluster.name} with ${redactor(manifest.spec, sessionCluster.spec)(request)}`;
  }
  if (model.spec.job?.state === 'suspended') return 'is suspended, so these objects are created only once it runs';
  return model.mode === 'native' ? 'Flink itself creates the TaskManager pods, from the pod template' : undefined;
}

export async function render(paths: string[], flags: ManifestFlags, io: Io): Promise<number> {
  const settings = settingsFrom(flags);
  const reading = await readManifests(paths, io, { given: flags.namespace });
  const checked = [...checkManifests(reading.manifests, settings.defaults)];
  const findings = [settings, reading, ...checked].flatMap(({ findings }) => findings);
  print(io.stderr, io, findingLines(findings));
  if (findings.some(isError)) return 1;
  if (checked.length === 0) throw new Error('there is no Flink resource to render');

  for (const resource of checked) {
    const [{ kind, metadata }, note] = [resource.manifest, noteOn(resource)];
    if (note) print(io.stderr, io, [[`note: ${kind}/${metadata.name}: ${note}`]]);
  }
  const items = checked.flatMap(({ model, sessionCluster }) =>
    model && !sessionCluster ? objectsOf(withImpliedHa(model)) : [],
  );
  if (flags.output === 'json') printJson(io, { apiVersion: 'v1', kind: 'List', items });
  else io.stdout.write(items.map(toYaml).join('---\n'));
  return 0;
}

/** Quotes whatever either version of YAML would retype, and sorts keys, so that a diff shows only what has changed. */
const toYaml = (object: KubeObject) =>
  escapeQuoted(stringify(object, { version: '1.1', compat: 'core', lineWidth: 0, sortMapEntries: true }));
