import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { prerequisite } from './cluster.js';

export type Settings = Record<string, string>;

const pairs = (settings: Settings) => Object.entries(settings).map(([key, v]) => `kubernetes.operator.${key}=${v}`);

/** An operator as a child process. Its output is kept across restarts. */
export class OperatorProcess {
  readonly output: { at: number; text: string }[] = [];
  #child: ChildProcess | undefined;

  constructor(readonly command: string[]) {}

  /** Keys of `settings` leave out the prefix `kubernetes.operator.`. */
  static ours(namespace: string, settings: Settings = {}, program = prerequisite('E2E_OPERATOR')) {
    return new OperatorProcess([
      ...[process.execPath, program, 'run', '--kubeconfig', prerequisite('KUBECONFIG')],
      ...['--namespace', namespace, '--log-format', 'json'],
      ...pairs({ 'health.probe.port': '0', ...settings }).flatMap((pair) => ['--set', pair]),
    ]);
  }

  static apache(namespace: string, settings: Settings = {}) {
    const all = { 'watched.namespaces': namespace, 'health.probe.enabled': 'false', ...settings };
    return new OperatorProcess([prerequisite('APACHE_OPERATOR'), ...pairs(all)]);
  }

  async start() {
    const [program, ...args] = this.command;
    const child = spawn(program, args, { stdio: ['ignore', 'pipe', 'pipe'] });
    const record = (text: string) => this.output.push({ at: Date.now(), text });
    for (const input of [child.stdout, child.stderr]) createInterface({ input }).on('line', record);
    child.on('exit', (code, signal) => record(`(the operator ended with ${signal ?? code})`));
    await once(child, 'spawn');
    process.once('exit', this.#killNow);
    this.#child = child;
  }

  get pid() {
    return this.#child.pid;
  }

  get running() {
    return this.#child?.exitCode === null && this.#child.signalCode === null;
  }

  /** Resolves to the exit code, which is null if the signal ended it. */
  async stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<number | null | undefined> {
    process.off('exit', this.#killNow);
    if (this.running) {
      this.#child.kill(signal);
      await once(this.#child, 'exit');
    }
    return this.#child?.exitCode;
  }

  /** Keeps the operator from reacting until all of `action` is done. */
  async frozenDuring(action: () => Promise<unknown>) {
    this.#child.kill('SIGSTOP');
    try {
      await action();
    } finally {
      this.#child.kill('SIGCONT');
    }
  }

  /** The JSON log lines of one level, each with the time at which it arrived. */
  lines(level: string) {
    return this.output.filter(({ text }) => text.startsWith('{') && JSON.parse(text).level === level);
  }

  readonly #killNow = () => this.#child?.kill('SIGKILL');
}
