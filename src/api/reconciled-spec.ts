import type { DeploymentSpec } from './flink-deployment.js';
import type { Parsed, ParseOptions } from './parse.js';
import { describeProblem } from './problem.js';
import { parseJson } from './text/json.js';

/** What `lastReconciledSpec` and `lastStableSpec` hold. */
export interface ReconciledSpec {
  /** Here `job.state` says whether a run exists, and `job.upgradeMode` how the job was last stopped or restored. */
  spec: DeploymentSpec;
  firstDeployment: boolean;
}

export class UnreadableStatusError extends Error {
  override readonly name = 'UnreadableStatusError';
}

export function parseReconciledSpec(
  text: string,
  parse: (spec: unknown, options: ParseOptions) => Parsed<DeploymentSpec>,
): ReconciledSpec {
  try {
    const stored = parseJson(text) as { spec?: unknown; resource_metadata?: { firstDeployment?: boolean } };
    // Early Apache releases stored the bare spec.
    const parsed = parse(stored.resource_metadata ? stored.spec : stored, { isStored: true });
    if ('problems' in parsed) throw new Error(parsed.problems.map(describeProblem).join('; '));
    return { spec: parsed.spec, firstDeployment: stored.resource_metadata?.firstDeployment ?? false };
  } catch (error) {
    // A syntax error quotes the text around it, which may hold a secret.
    const cause = error instanceof SyntaxError ? 'it is not JSON' : error;
    throw new UnreadableStatusError('The spec recorded in status.reconciliationStatus cannot be read', { cause });
  }
}

/** The Apache operator fails on any other key in `resource_metadata`. */
export function serializeReconciledSpec({ spec, firstDeployment }: ReconciledSpec): string {
  return JSON.stringify({ spec, resource_metadata: { apiVersion: 'flink.apache.org/v1beta1', firstDeployment } });
}
