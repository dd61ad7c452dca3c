import { type DeploymentSpec, parseDeploymentSpec } from '../../api/flink-deployment.js';
import type { Problem } from '../../api/problem.js';
import { withImpliedHa } from '../model/implied-ha.js';
import { type ResolvedSpec, type Defaults, resolveCluster } from '../model/resolved-spec.js';
import { checkChange, checkCluster, checkPods } from './check-cluster.js';
import { checkConfiguration } from './check-config.js';
import { checkJob, checkLaunch } from './check-job.js';
import { checkEditedValues } from './check-options.js';
import { checkResources } from './check-resources.js';
import { type Warning, warningsAbout } from './warnings.js';

export type { Warning };

export interface Validation {
  /** Only when there are no problems. */
  model?: ResolvedSpec;
  problems: Problem[];
  warnings: Warning[];
}

const overlaps = (a: string, b: string) => a.startsWith(b) || b.startsWith(a);

/** Everything that is wrong with a spec, or with changing to it from `previous`, the last reconciled one. */
export function validateDeployment(
  ref: { namespace: string; name: string },
  rawSpec: unknown,
  defaults: Defaults,
  previous?: DeploymentSpec,
): Validation {
  const parsed = parseDeploymentSpec(rawSpec);
  const [spec, malformed] = 'spec' in parsed ? [parsed.spec, []] : [parsed.remainder, parsed.problems];
  if (!spec) return { problems: malformed, warnings: [] };
  const model = resolveCluster(ref, spec, defaults);
  const found = [
    ...checkCluster(model),
    ...checkChange(model, previous),
    ...checkConfiguration(model),
    ...checkEditedValues(model, previous),
    ...checkResources(model),
    ...checkPods(model),
    ...(spec.job ? [...checkJob(model, spec.job), ...checkLaunch(model, spec.job)] : []),
  ];
  // A malformed field was left out of the model, and must not be reported again as missing.
  const leftOut = [...new Set(malformed.map(({ field }) => field.split('[', 1)[0]!.split('.', 4).join('.')))].slice(
    0,
    100,
  );
  const problems = [...malformed, ...found.filter(({ field }) => !leftOut.some((other) => overlaps(field, other)))];
  const warnings = malformed.length > 0 ? [] : [...warningsAbout(withImpliedHa(model))];
  return problems.length > 0 ? { problems, warnings } : { model, problems, warnings };
}
