import { parseDeploymentSpec } from '../../api/flink-deployment.js';
import { keyOf } from '../../api/kubernetes.js';
import { optionWarnings } from '../../api/options.js';
import type { Problem } from '../../api/problem.js';
import type { KindName } from '../../api/specs.js';
import { isRecord } from '../../api/text/structured.js';
import { resolveCluster, type Defaults, type ResolvedSpec } from '../../flink/model/resolved-spec.js';
import { validateSessionJob } from '../../flink/model/session-job.js';
import { CANARY_LABEL, isCanary } from '../../flink/names.js';
import { redactor } from '../../flink/redact.js';
import { validateDeployment } from '../../flink/validation/validate.js';
import { validateSnapshot } from '../../flink/validation/validate-snapshot.js';
import { loadSettings } from '../../operator/settings.js';
import type { SettingsFlags } from '../settings-flags.js';
import type { Finding } from './findings.js';
import type { Manifest } from './read.js';

export interface Checked {
  manifest: Manifest;
  findings: Finding[];
  /** For a valid FlinkDeployment or FlinkSessionJob. */
  model?: ResolvedSpec;
  /** For a FlinkSessionJob, its cluster. One that is not among the manifests has an empty spec. */
  sessionCluster?: ResolvedSpec;
}

type Verdict = { problems: Problem[]; warnings?: Problem[] };

const CANARY: Verdict = {
  problems: [],
  warnings: [
    { field: `metadata.labels.${CANARY_LABEL}`, message: 'makes this a canary, which the operator passes over' },
  ],
};

/** The environment is left out: on a workstation, FLINK_CONF_DIR belongs to a local Flink and not to the operator. */
export function settingsFrom({ config, set }: SettingsFlags): { defaults: Defaults; findings: Finding[] } {
  const defaults = loadSettings({ file: config, overrides: set });
  const file = config ?? '--set';
  return {
    defaults,
    findings: optionWarnings(defaults.config).map((problem) => ({ severity: 'warning', file, ...problem })),
  };
}

export function findingsOf(manifest: Manifest, { problems, warnings = [] }: Verdict): Finding[] {
  // A spec that is refused as a whole may be too large to search for secrets, and no message quotes it.
  const redact = redactor(problems[0]?.field === 'spec' ? undefined : manifest.spec);
  const place = (severity: Finding['severity']) => (problem: Problem) =>
    manifest.locate(severity, { ...problem, message: redact(problem.message) });
  return [...problems.map(place('error')), ...warnings.map(place('warning'))];
}

/** The operator's own validation of each resource, as for its first deployment. */
export function* checkManifests(manifests: Manifest[], defaults: Defaults): Iterable<Checked> {
  const clusters = new Map(
    manifests.filter(({ kind }) => kind === 'FlinkDeployment').map(({ metadata, spec }) => [keyOf(metadata), spec]),
  );
  const sessionClusters = new Map<string, ResolvedSpec>();
  const sessionClusterOf = ({ metadata: { namespace }, spec }: Manifest) => {
    const ref = {
      namespace,
      name: isRecord(spec) && typeof spec.deploymentName === 'string' ? spec.deploymentName : '',
    };
    const key = keyOf(ref);
    if (!sessionClusters.has(key)) {
      const parsed = parseDeploymentSpec(clusters.get(key));
      sessionClusters.set(key, resolveCluster(ref, 'spec' in parsed ? parsed.spec : {}, defaults));
    }
    return sessionClusters.get(key)!;
  };

  const validators: Record<KindName, (manifest: Manifest) => Verdict & Pick<Checked, 'model' | 'sessionCluster'>> = {
    FlinkDeployment: ({ metadata, spec }) => validateDeployment(metadata, spec, defaults),
    FlinkSessionJob: (manifest) => {
      const sessionCluster = sessionClusterOf(manifest);
      return { ...validateSessionJob(manifest.metadata.name, manifest.spec, sessionCluster), sessionCluster };
    },
    FlinkStateSnapshot: ({ spec }) => validateSnapshot(spec),
  };
  for (const manifest of manifests) {
    if (isCanary(manifest)) {
      yield { manifest, findings: findingsOf(manifest, CANARY) };
      continue;
    }
    const { model, sessionCluster, ...verdict } = validators[manifest.kind](manifest);
    yield { manifest, findings: findingsOf(manifest, verdict), model, sessionCluster };
  }
}
