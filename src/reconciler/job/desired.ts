import type { DeploymentSpec } from '../../api/flink-deployment.js';
import type { ResolvedSpec } from '../../flink/model/resolved-spec.js';
import type { Validation } from '../../flink/validation/validate.js';
import { keepAutoscaling } from './autoscaler.js';
import type { Job } from './job.js';
import { recordRecognized } from './state/adopted.js';
import { directoriesLost, lacksDirectories } from './state/directories.js';
import { recordUsedNonce } from './state/transitions.js';

/** What should run: the spec under the operator's defaults, with all that overrides it. */
export interface DesiredState extends Pick<Validation, 'problems' | 'warnings'> {
  /**
   * Moves whenever the desired state does. The planner compares specs only when this differs from the recorded one, so
   * an override that can change by itself has to move it. None can yet, so it is the resource's generation.
   */
  revision: number;
  /** Absent while there are problems. */
  resolved?: ResolvedSpec;
}

export function desiredStateOf(job: Job): DesiredState {
  const { spec } = job.resource;
  const revision = job.generation;
  job.apply(recordUsedNonce, (spec as DeploymentSpec | undefined)?.job?.savepointRedeployNonce);
  const { model, problems, warnings } = job.jobKind.validate(spec, job.state.lastReconciled?.spec);
  if (!model) return { revision, problems, warnings };
  job.apply(recordRecognized, model.spec);
  // A session job's directories may be its cluster's, so while that is missing nothing can be said of them.
  // A resource that is being deleted starts no other run, and its options must stay open to edits.
  const mayRunAgain = job.jobKind.sessionCluster?.state !== 'missing' && job.deletedAt === undefined;
  if (mayRunAgain && lacksDirectories(model, job.record, job.resolve, job.state.lastReconciled?.spec))
    return { revision, problems: [directoriesLost(model, job.record)], warnings };
  return { revision, problems, warnings, resolved: job.apply(keepAutoscaling, job.asDeployed(model), job.resolve) };
}
