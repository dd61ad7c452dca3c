// Which ZooKeeper a spec may send the operator to.
import type { Problem } from '../../api/problem.js';
import type { KubeClient } from '../../kube/client.js';
import { pods, services } from '../../kube/kinds.js';
import { baselineFor } from '../config/defaults.js';
import type { ResolvedSpec, HighAvailability } from '../model/resolved-spec.js';
import type { Server } from '../zookeeper-session.js';

export type ZooKeeperSettings = Extract<HighAvailability, { type: 'zookeeper' }>;

/** The operator will not go where a cluster's HA metadata is said to be. Waiting does not help. */
export class HaRefusedError extends Error {
  override readonly name = 'HaRefusedError';
}

const QUORUM = 'high-availability.zookeeper.quorum';
const MAX_SERVERS = 16;
const FIX =
  "Name a Service of the resource's namespace, or have the servers and the root added to " +
  'kubernetes.operator.zookeeper.allowed-locations';

const nodePath = (path: string) => path.replace(/\/*([^/]*)/g, (_, name: string) => name && `/${name}`);

/** Splits `host:port,host:port/path`. */
function parseQuorum(quorum: string): { servers: Server[]; path: string } {
  const [hosts = '', ...path] = quorum.split('/');
  const servers = hosts.split(',').flatMap((server) => {
    const [, host, port = 2181] = /^(.+?)(?::(\d+))?$/.exec(server.trim().toLowerCase()) ?? [];
    return host ? { host: host.replace(/^\[(.*)\]$/, '$1'), port: Number(port) } : [];
  });
  return { servers, path: nodePath(path.join('/')) };
}

/** The node that holds the clusters' nodes. */
export const rootOf = ({ quorum, root }: ZooKeeperSettings): string => parseQuorum(quorum).path + nodePath(root);

/** Whether the administrator has set or allowed these servers with this very root. A root below it is a cluster's. */
function isAllowed(ha: ZooKeeperSettings, { defaults, namespace, version, options }: ResolvedSpec): boolean {
  const { config } = baselineFor(defaults, namespace, version);
  const locations = [
    `${config.get(QUORUM) ?? ''}/${config.get('high-availability.zookeeper.path.root') ?? 'flink'}`,
    ...options['zookeeper.allowed-locations'].map((location) => location.replaceAll('{{namespace}}', namespace)),
  ];
  const root = rootOf(ha);
  const allowed = locations.map(parseQuorum).flatMap(({ servers, path }) => (path === root ? servers : []));
  return parseQuorum(ha.quorum).servers.every(({ host, port }) =>
    allowed.some((server) => server.host === host && server.port === port),
  );
}

/** Reads a host name as a pod of the namespace would: `[pod.]service[.namespace[.svc[.domain]]]`. */
function localName(host: string, namespace: string): { service: string; pod?: string } | undefined {
  const labels = host.split('.');
  const svc = labels.indexOf('svc', 2);
  const names = svc < 0 ? labels : labels.slice(0, svc);
  if (names.length > 1 && names.at(-1) === namespace) names.pop();
  else if (svc >= 0) return undefined;
  const [service = '', pod, ...more] = names.reverse();
  return more.length === 0 && /^[a-z][a-z\d-]*$/.test(service) ? { service, pod } : undefined;
}

/** What can be told without asking Kubernetes. */
export function* checkZooKeeper(model: ResolvedSpec): Iterable<Problem> {
  const { ha, config, namespace } = model;
  if (ha.type !== 'zookeeper' || !ha.quorum) return;
  const field = `spec.flinkConfiguration.${config.spellingOf(QUORUM)}`;
  const { servers } = parseQuorum(ha.quorum);
  if (servers.length === 0 || servers.length > MAX_SERVERS || servers.some(({ port }) => port < 1 || port > 65535)) {
    yield { field, message: `must be 1 to ${MAX_SERVERS} servers, such as zk-0.zk:2181,zk-1.zk:2181` };
  } else if (!isAllowed(ha, model) && !servers.every(({ host }) => localName(host, namespace))) {
    yield { field, message: 'names a ZooKeeper, or a root in it, that is not allowed', fix: FIX };
  }
}

/** By address and not through DNS, so that a name can lead only to pods of this namespace. */
async function findLocal(kube: KubeClient, namespace: string, { host, port }: Server): Promise<Server[]> {
  const name = localName(host, namespace);
  const { spec } = (name && (await kube.get(services, { namespace, name: name.service }))) ?? {};
  const selector = Object.entries(spec?.selector ?? {}).map((pair) => pair.join('='));
  const address = spec?.clusterIP === 'None' ? undefined : spec?.clusterIP;
  // Only a headless Service gives its pods names.
  if (!name || spec?.type === 'ExternalName' || selector.length === 0 || (name.pod && address)) {
    throw new HaRefusedError(`ZooKeeper ${host} is neither allowed nor a Service for pods of ${namespace}. ${FIX}`);
  }
  if (address) return [{ host: address, port }];
  const members = await kube.list(pods, { namespace, labelSelector: selector.join() });
  return members
    .filter(({ spec, status }) => status?.phase === 'Running' && (!name.pod || spec?.hostname === name.pod))
    .flatMap(({ status }) => (status?.podIP ? { host: status.podIP, port } : []));
}

/** The servers to try. `shared` ones may hold the metadata of other namespaces. */
export async function findServers(
  kube: KubeClient,
  namespace: string,
  ha: ZooKeeperSettings,
  model?: ResolvedSpec,
): Promise<{ servers: Server[]; shared: boolean }> {
  const named = parseQuorum(ha.quorum).servers.slice(0, MAX_SERVERS);
  // The administrator's default may be a short name, which means a different Service in each namespace.
  const local = await Promise.all(named.map((server) => findLocal(kube, namespace, server))).catch((error: unknown) => {
    if (error instanceof HaRefusedError && model && isAllowed(ha, model)) return undefined;
    throw error;
  });
  return { servers: local?.flat().slice(0, MAX_SERVERS) ?? named, shared: !local };
}
