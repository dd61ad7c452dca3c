import { readCrash, type Crash } from '../../../flink/crash-log.js';
import { MAIN_CONTAINER } from '../../../flink/names.js';
import type { ClusterView } from '../../../service/cluster-view.js';
import type { RunMemory } from '../memory.js';
import type { Pass } from '../pass.js';

/** Flink logs its shutdown after the exception, which puts that beyond a termination message's 80 lines. */
const LOG_LINES = 1500;
const LOG_BYTES = 2 ** 20;
const ASK_AGAIN_MS = 2000;

/** Why the JobManager last exited by itself. The trouble of a crash loop is made to quote it. */
export async function findCrash(
  pass: Pass,
  cluster: ClusterView,
  run: Pick<RunMemory, 'crash'>,
): Promise<Crash | undefined> {
  const crash = await readExit(pass, cluster, run);
  if (crash && cluster.trouble?.reason === 'CrashLoopBackOff')
    cluster.trouble.message = `${cluster.trouble.message}. It ended with ${crash.cause}`;
  return crash;
}

/** From the container's log, or else its termination message. */
async function readExit(pass: Pass, { exit }: ClusterView, run: Pick<RunMemory, 'crash'>): Promise<Crash | undefined> {
  if (!exit) return undefined;
  const { id, pod, isPrevious, message = '' } = exit;
  if (run.crash?.id === id && pass.now < run.crash.until) return run.crash.found;
  const query = {
    container: MAIN_CONTAINER,
    previous: String(isPrevious),
    tailLines: LOG_LINES,
    limitBytes: LOG_BYTES,
  };
  const log = await pass.kube.podLog({ namespace: pass.ref.namespace, name: pod }, query).catch(() => undefined);
  const crash = readCrash(log ?? message);
  const found = crash && { ...crash, cause: pass.excerpt(crash.cause) };
  run.crash = { id, found, until: log === undefined ? pass.now + ASK_AGAIN_MS : Infinity };
  return found;
}
