import type { KubeClient } from '../../kube/client.js';
import { withDeadline } from '../../kube/clock.js';
import { type Server, type ZNode, ZooKeeperSession } from '../zookeeper-session.js';
import type { HaAccess, HaData } from './ha.js';
import { findServers, HaRefusedError, rootOf, type ZooKeeperSettings } from './zookeeper-access.js';

/** Time for each reply. A server that gives no session in it is passed over for the next. */
const REPLY_MS = 5000;
const WORK_MS = 30_000;
/** A job has about ten. */
const MAX_NODES = 5000;
const MAX_PATH_LENGTH = 1000;
const JOB_ID = /^[0-9a-f]{32}$/;

type Work<T> = (session: ZooKeeperSession) => Promise<T>;

async function withSession<T>(kube: KubeClient, servers: Server[], access: HaAccess | undefined, work: Work<T>) {
  const { clock, signal } = kube;
  const credentials = access?.model.config.map('high-availability.zookeeper.client.authorization') ?? {};
  let failure: unknown = new Error('none of its pods is running');
  for (const server of servers) {
    let opened = false;
    try {
      return await withDeadline({ clock, signal, ms: WORK_MS, what: server.host }, (signal) =>
        withDeadline({ clock, signal, ms: REPLY_MS, what: server.host }, async (signal, extend) => {
          const session = new ZooKeeperSession(server, signal, extend);
          try {
            await session.open(credentials);
            opened = true;
            return await work(session);
          } finally {
            session.close();
          }
        }),
      );
    } catch (error) {
      if (opened || signal?.aborted) throw error;
      failure = error;
    }
  }
  throw failure;
}

/** Every node comes before its parent. */
async function readTree(session: ZooKeeperSession, top: string): Promise<ZNode[]> {
  const [paths, nodes] = [[top], [] as ZNode[]];
  for (const path of paths) {
    const node = await session.read(path);
    if (!node) continue;
    const tooLong = node.children.some((child) => path.length + child.length > MAX_PATH_LENGTH);
    if (tooLong || paths.length + node.children.length > MAX_NODES) {
      throw new Error(`it has more than ${MAX_NODES} nodes, or a path of more than ${MAX_PATH_LENGTH} characters`);
    }
    nodes.push(node);
    paths.push(...node.children.map((child) => `${path}/${child}`));
  }
  return nodes.reverse();
}

/**
 * Flink names a cluster's node without its namespace, so on shared servers the first namespace to use a name keeps it.
 * The claim lies beside that node, which Flink itself may delete; no resource has a dot in its name.
 */
async function claim(session: ZooKeeperSession, top: string, namespace: string, mayClaim: boolean): Promise<void> {
  const path = `${top}.namespace`;
  if (mayClaim && (await session.text(path)) === undefined) await session.ensure(path, namespace);
  if ((await session.text(path)) === namespace) return;
  throw new HaRefusedError(
    `ZooKeeper node ${top} is not known to belong to namespace ${namespace}. ` +
      `Have the administrator write ${namespace} into the node ${path}, or rename the resource if it has no state yet`,
  );
}

export async function readZooKeeperHa(
  kube: KubeClient,
  namespace: string,
  clusterId: string,
  ha: ZooKeeperSettings,
  access?: HaAccess,
): Promise<HaData> {
  const top = `${rootOf(ha)}/${clusterId}`;
  const { servers, shared } = await findServers(kube, namespace, ha, access?.model);
  const attempt = <T>(verb: string, work: Work<T>) =>
    withSession(kube, servers, access, work).catch((cause: unknown) => {
      kube.signal?.throwIfAborted();
      throw cause instanceof HaRefusedError ? cause : new Error(`cannot ${verb} ${top} in ZooKeeper`, { cause });
    });

  const nodes = await attempt('read', async (session) => {
    const found = await readTree(session, top);
    const inUse = found.some(({ ephemeral, children }) => ephemeral || children.some((name) => JOB_ID.test(name)));
    if (shared) await claim(session, top, namespace, !inUse || access?.ranThere === true);
    return new Map(found.map((node) => [node.path, node]));
  });
  const childrenOf = (path: string, name: RegExp) =>
    nodes.get(top + path)?.children.filter((child) => name.test(child)) ?? [];
  const newestCheckpoint = (jobId: string) => {
    const ids = childrenOf(`/jobs/${jobId}/checkpoints`, /^\d+$/).map(Number);
    return ids.length > 0 ? Math.max(...ids) : undefined;
  };

  // A deletion can name a node's version, but a later run's node has the same one. So all is looked at again first.
  const deleteWhere = async (isDue: (node: ZNode) => boolean) => {
    if (![...nodes.values()].some(isDue)) return;
    await attempt('change', async (session) => {
      const current = await readTree(session, top);
      if (current.some(({ path, written }) => nodes.get(path)?.written !== written)) {
        throw new Error('it has been written since it was read');
      }
      if (current.some(isDue)) await session.delete(current.filter(isDue));
    });
  };
  const isGraph = ({ path }: ZNode) =>
    ha.graphPaths.some(
      (graphs) =>
        path.startsWith(`${top}${graphs}/`) && JOB_ID.test(path.slice(`${top}${graphs}/`.length).split('/')[0]!),
    );

  return {
    jobs: new Map(childrenOf('/jobs', JOB_ID).map((jobId) => [jobId, newestCheckpoint(jobId)])),
    recoverable: new Set(ha.graphPaths.flatMap((path) => childrenOf(path, JOB_ID))),
    remove: () => deleteWhere(() => true),
    dropGraph: (jobId) => deleteWhere((node) => isGraph(node) && node.path.includes(jobId)),
    // A JobManager that was killed leaves its leadership and its locks until its session expires.
    handOver: ({ keepGraphs }) => deleteWhere((node) => node.ephemeral || (!keepGraphs && isGraph(node))),
  };
}
