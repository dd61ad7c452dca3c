import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { openSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { memoryOf } from '../test/e2e/support/memory.js';

/** An operator as a black box: a command that reads `KUBECONFIG`. */
export interface Contender {
  name: string;
  command: string[];
  env?: Record<string, string>;
  /** Goes into each resource's `flinkConfiguration`. */
  configuration?: Record<string, string>;
}

export const CONTENDERS = ['ours', 'ours-warm', 'apache', 'apache-tuned'];

const pairs = (settings: Record<string, string>) =>
  Object.entries(settings).map(([key, value]) => `kubernetes.operator.${key}=${value}`);

/** What our chart sets, and the route that it takes in a pod. */
const OUR_CHART = {
  'reconcile.interval': '15 s',
  'observer.progress-check.interval': '5 s',
  'flink.client.route': 'direct',
};

const TUNED = {
  'observer.progress-check.interval': '1 s',
  'observer.rest-ready.delay': '1 s',
  'reconcile.parallelism': '200',
  'rate-limiter.limit': '1000',
  'config.cache.size': '5000',
};
/** It notices a starting job at this interval. In a fleet, that would multiply its idle cost. */
const TUNED_FOR_FEW = { 'reconcile.interval': '1 s' };
const SMALL_HEAP = '-Xmx384m';
/** The JVM would call a replaced Service at its old address for up to 30 s. In a fleet, this would add look-ups. */
const FRESH_ADDRESSES = '-Dsun.net.inetaddr.ttl=0 -Dsun.net.inetaddr.negative.ttl=0';

export function contenderNamed(
  name: string,
  { ours, peer, isFleet }: { ours: string; peer?: string; isFleet: boolean },
  settings: Record<string, string> = {},
): Contender {
  if (name.startsWith('ours')) {
    const flags = pairs({ ...OUR_CHART, ...settings }).flatMap((pair) => ['--set', pair]);
    const configuration = name === 'ours-warm' ? { 'kubernetes.operator.job.upgrade.strategy': 'warm' } : undefined;
    return { name, command: [process.execPath, ours, 'run', ...flags], configuration };
  }
  if (!peer) throw new Error(`${name} needs --peer`);
  const isTuned = name === 'apache-tuned';
  const tuning = isTuned && { ...TUNED, ...(!isFleet && TUNED_FOR_FEW) };
  const command = [...peer.split(' '), ...pairs({ ...tuning, ...settings })];
  const JVM_ARGS = isFleet ? SMALL_HEAP : `${SMALL_HEAP} ${FRESH_ADDRESSES}`;
  return { name, command, env: isTuned ? { JVM_ARGS } : {} };
}

/** The unit of the CPU times in /proc. */
const TICK_MS = 10;

/** A contender's process, measured from outside. */
export class Running {
  readonly startedAt = Date.now();
  readonly #child: ChildProcess;

  constructor({ command: [program = '', ...args], env }: Contender, kubeconfig: string, logFile: string) {
    const log = openSync(logFile, 'a');
    this.#child = spawn(program, args, {
      // As in a pod, the shell's variables do not reach it: some, such as NODE_EXTRA_CA_CERTS, slow a runtime's start.
      env: { PATH: process.env.PATH, HOME: process.env.HOME, ...env, KUBECONFIG: kubeconfig },
      stdio: ['ignore', log, log],
    });
  }

  /** User and system time, of all threads. */
  get cpuMs(): number {
    const [user, system] = this.#read('stat').split(') ')[1]!.split(' ').slice(11, 13);
    return (Number(user) + Number(system)) * TICK_MS;
  }

  get peakMb(): number {
    return this.#memory('VmHWM');
  }

  get residentMb(): number {
    return this.#memory('VmRSS');
  }

  get sockets(): number {
    const folder = `/proc/${this.#child.pid}/fd`;
    return readdirSync(folder).filter((descriptor) => {
      try {
        return readlinkSync(`${folder}/${descriptor}`).startsWith('socket:');
      } catch {
        return false;
      }
    }).length;
  }

  assertAlive(): void {
    const end = this.#child.exitCode ?? this.#child.signalCode;
    if (end !== null) throw new Error(`the operator ended with ${end}`);
  }

  async stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    if (this.#child.kill(signal)) await once(this.#child, 'exit');
  }

  #memory(field: 'VmRSS' | 'VmHWM'): number {
    this.assertAlive();
    return memoryOf(this.#child.pid, field);
  }

  #read(file: string): string {
    this.assertAlive();
    return readFileSync(`/proc/${this.#child.pid}/${file}`, 'utf8');
  }
}
