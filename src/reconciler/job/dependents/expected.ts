// The objects, Deployments and pods apart, that should exist for a resource.
import { hasInternalService } from '../../../flink/objects/launch.js';
import { restServiceName } from '../../../flink/names.js';
import { configMaps, ingresses, secrets, services, type Kind } from '../../../kube/kinds.js';
import { isMadeFor } from '../../../service/cluster-objects.js';
import type { DependentType } from '../../../service/dependent-cache.js';
import type { Pass } from '../pass.js';
import { restoreRecordRef } from '../restore/restore-record.js';

export interface Dependent {
  kind: Kind;
  name: string;
  /** Absent for an object that is not watched. */
  type?: DependentType;
  /** Whose it is. Nobody owns the restore record. */
  owner?: 'deployment' | 'resource';
}

/** Longer than a watch usually lags. */
const JUST_SEEN_MS = 1000;

/** It is asked at every pass, and so builds no object. */
export function expectedDependents(pass: Pass): Dependent[] {
  return [...restoreRecordOf(pass), ...clusterDependentsOf(pass)];
}

function restoreRecordOf(pass: Pass): Dependent[] {
  const { record, memory, moment, now } = pass;
  const { refused, seenAt = -Infinity } = memory.restoreRecord ?? {};
  if (!record.run || !pass.state.lastReconciled || moment.deleting || refused || now - seenAt < JUST_SEEN_MS) return [];
  return [{ kind: configMaps, name: restoreRecordRef(pass).name, type: 'restore-record' }];
}

function clusterDependentsOf(pass: Pass): Dependent[] {
  const { ref, seen, options, jobKind, moment } = pass;
  const { deployed, hasRun, record } = pass.stored;
  const { run } = record;
  if (jobKind.sessionCluster || !deployed || !hasRun || !run || seen.cluster.jobManager !== 'present') return [];
  const { clusterId } = pass.cluster;
  const own = (kind: Kind, name: string, type?: DependentType): Dependent => ({
    kind,
    name,
    type,
    owner: 'deployment',
  });
  // A deletion needs it too, to stop the job with a savepoint.
  const found = [own(services, restServiceName(clusterId), 'service')];
  if (moment.deleting) return found;

  // The Apache operator gives no cluster with HA an internal Service.
  if (run.setup.ha.type === 'none' || (run.runId && hasInternalService(deployed)))
    found.push(own(services, clusterId, 'service'));
  const volumes = seen.cluster.parts.jobManager?.spec?.template?.spec?.volumes ?? [];
  const namesOf = (names: (string | undefined)[]) =>
    new Set(names.filter((name): name is string => isMadeFor(clusterId, name)));
  // Secrets may not be watched, and ConfigMaps from before `runId` lack the label. They are looked for when a pod needs them.
  const isNeeded = !!seen.cluster.creating;
  for (const name of namesOf(volumes.map(({ configMap }) => configMap?.name)))
    if (run.runId || isNeeded) found.push(own(configMaps, name, run.runId ? 'config' : undefined));
  for (const name of namesOf(volumes.map(({ secret }) => secret?.secretName)))
    if (isNeeded) found.push(own(secrets, name));
  // While they are due, `expose` is at work on these two.
  if (record.ingressDue) return found;
  if (record.cluster)
    found.push({ kind: services, name: restServiceName(ref.name), type: 'service', owner: 'resource' });
  if (deployed.spec.ingress && options['ingress.manage'])
    found.push({ kind: ingresses, name: ref.name, type: 'ingress', owner: 'resource' });
  return found;
}
