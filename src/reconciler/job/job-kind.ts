import {
  parseDeploymentSpec,
  type DeploymentSpec,
  type DeploymentStatus,
  type FlinkDeployment,
} from '../../api/flink-deployment.js';
import type { Parsed, ParseOptions } from '../../api/parse.js';
import { flinkDeployments } from '../../flink/kinds.js';
import { resolveCluster, type ResolvedSpec, type Defaults } from '../../flink/model/resolved-spec.js';
import { validateDeployment, type Validation } from '../../flink/validation/validate.js';
import type { Kind } from '../../kube/kinds.js';
import type { SessionCluster } from './session/session-cluster.js';

/** A FlinkSessionJob's spec and status have the shape of a FlinkDeployment's, with fewer fields. */
export type JobResource = FlinkDeployment;

/** All that a pass needs to know of a resource's kind. */
export interface JobKind {
  kind: Kind<JobResource>;
  /** The session cluster that the job runs on. Absent for a resource that has its own cluster. */
  sessionCluster?: SessionCluster;
  parse: (spec: unknown, options?: ParseOptions) => Parsed<DeploymentSpec>;
  resolve: (spec: DeploymentSpec) => ResolvedSpec;
  validate: (spec: unknown, previous?: DeploymentSpec) => Validation;
  /** Turn the status as stored into the form that a pass works on, and back. */
  unpack: (status: DeploymentStatus) => DeploymentStatus;
  pack: (status: DeploymentStatus) => DeploymentStatus;
}

export const refOf = ({ metadata: { namespace = '', name } }: JobResource) => ({ namespace, name });

export function deploymentKind(resource: FlinkDeployment, defaults: Defaults): JobKind {
  const ref = refOf(resource);
  return {
    kind: flinkDeployments,
    parse: parseDeploymentSpec,
    resolve: (spec) => resolveCluster(ref, spec, defaults),
    validate: (spec, previous) => validateDeployment(ref, spec, defaults, previous),
    unpack: (status) => status,
    pack: (status) => status,
  };
}
