import type { SessionJobSpec } from '../../../api/session-job.js';
import { hasStatus, KubeApiError, REJECTIONS } from '../../../kube/client.js';
import type { Pass } from '../pass.js';

/** The Apache operator's webhook sets it. People's selectors read it, and no operator does. */
const TARGET_LABEL = 'target.session';

/** Labels a FlinkSessionJob with its cluster's name. Says whether that changed the resource. */
export async function labelWithTarget(
  { jobKind, desired, writer, memory }: Pass,
  hasFinalizer: boolean,
): Promise<boolean> {
  const { deploymentName } = (writer.resource.spec ?? {}) as SessionJobSpec;
  const isLabelled = () => writer.resource.metadata.labels?.[TARGET_LABEL] === deploymentName;
  if (!jobKind.sessionCluster || !desired.resolved || !deploymentName || isLabelled() || memory.cannotLabel)
    return false;
  try {
    await writer.setFinalizer(hasFinalizer, { [TARGET_LABEL]: deploymentName });
  } catch (error) {
    // No job stays down for a label. A webhook that is down answers 500, and lets writes of the status pass.
    if (!(error instanceof KubeApiError)) throw error;
    if (!hasStatus(error, ...REJECTIONS)) return false;
  }
  memory.cannotLabel = !isLabelled();
  return isLabelled();
}
