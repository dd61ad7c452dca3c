import type { ClusterView } from '../../../service/cluster-view.js';
import type { Pass } from '../pass.js';
import type { JobView } from '../situation.js';
import type { SessionCluster } from './session-cluster.js';

/** A TaskManager that has lost its JobManager goes on processing until its heartbeats time out. */
const ORPHANED_TASKS_MS = 60_000;

/**
 * A session cluster as one of its jobs has to see it. The job owns none of it, so nothing `remains` to be removed, and
 * its JobManager counts as `absent` exactly when this job is known not to be on it any more.
 */
export function viewForSessionJob(
  pass: Pass,
  sessionCluster: SessionCluster,
  cluster: ClusterView,
  job: JobView,
): ClusterView {
  const { record } = pass;
  const submittedTo = record.submitting?.process ?? record.run?.process;
  const sameProcess = !!cluster.process && cluster.process === submittedTo;
  const { deleting } = pass.moment;
  const gone =
    job.reach === 'unlisted'
      ? deleting || sameProcess || pass.now - cluster.readySince >= ORPHANED_TASKS_MS
      : sessionCluster.state === 'missing'
        ? cluster.parts.pods.length === 0
        : // Nothing will bring it back, and waiting would keep its cluster from going too.
          deleting &&
          !cluster.started &&
          (sessionCluster.model.ha.type === 'none' ||
            (sessionCluster.deleting && (cluster.jobManager !== 'present' || !!cluster.trouble)));
  return {
    ...cluster,
    parts: { pods: [] },
    mode: 'native',
    jobManager: gone ? 'absent' : 'present',
    remains: false,
    neverStarted: false,
    firstProcess: sameProcess,
    // Trouble with other jobs' pods is not this job's.
    trouble: job.reach === 'listed' && job.state !== 'CREATED' ? undefined : cluster.trouble,
  };
}
