import { fromWallTime, type Clock } from '../../../kube/clock.js';
import type { ClusterView } from '../../../service/cluster-view.js';

/** The view with Kubernetes' timestamps on our own clock, which is what deadlines and the record are on. */
export function onClock(clock: Clock, view: ClusterView): ClusterView {
  const { readySince, createdAt, changedAt, creating } = view;
  return {
    ...view,
    readySince: fromWallTime(clock, readySince),
    createdAt: fromWallTime(clock, createdAt),
    changedAt: fromWallTime(clock, changedAt),
    creating: creating && { ...creating, since: fromWallTime(clock, creating.since) },
  };
}
