// `npm run e2e`: finds a cluster, builds the operator, and runs the *.e2e.ts suites. docs/e2e.md explains it.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, Option } from 'commander';
import { buildJobs } from '../lab/jobs.js';

const LAB = 'test/lab/lab';
const SMOKE = 'test/e2e/smoke.e2e.ts';
/** The smoke suite repeats a part of the matrix, and the others need software that the lab lacks. */
const ONLY_WHEN_NAMED = [SMOKE, 'test/e2e/failover-s3.e2e.ts', 'test/e2e/apache/**', 'test/e2e/karmada/**'];
const WITH_REAL_JOBS = ['real-jobs', 'warm-jobs', 'bad-releases'].map((name) => `test/e2e/${name}.e2e.ts`);
/** The lab gets each version that the title of a selected test in these names, as "Flink 2.3". */
const WITH_MORE_VERSIONS = ['test/e2e/matrix.e2e.ts', 'test/e2e/versions.e2e.ts'];
const MOCHA = [process.execPath, '--import', 'tsx', 'node_modules/mocha/bin/mocha.js', '--no-config'];

const command = new Command('npm run e2e --')
  .argument('[paths...]', 'suites, or folders of suites')
  .option('--lab', 'use the lab that is already up, and leave it up')
  .addOption(new Option('--kubeconfig <file>', "use this file's current context").conflicts('lab'))
  .option('--data <folder>', 'with --kubeconfig: a folder that this machine and every node share, at the same path')
  .option('--smoke', 'the contract suite and two upgrades')
  .option('--grep <pattern>', 'only the tests whose full title matches')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse();
const options = command.opts();
if (options.data && !options.kubeconfig) command.error('error: --data goes with --kubeconfig');

let group: number | undefined;
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => group && process.kill(-group));

/** Runs a program in a process group of its own, so that an interruption also ends the operators that it started. */
async function run(what: string, [program, ...args]: string[], env = {}) {
  const child = spawn(program, args, {
    stdio: ['ignore', 'inherit', 'inherit'],
    env: { ...process.env, ...env },
    detached: true,
  });
  group = child.pid;
  const [code, signal] = await once(child, 'exit');
  group = undefined;
  if (code !== 0) throw new Error(`${what} ${signal ? 'was interrupted' : 'failed'}`);
}

function existing(path: string, what: string) {
  if (!existsSync(path)) throw new Error(`${what} ${path} does not exist`);
  return resolve(path);
}

function selection() {
  const named = [...(options.smoke ? ['test/contract/real.e2e.ts', SMOKE] : []), ...command.args]
    .map((path) => existing(path, 'the suite'))
    .map((path) => (statSync(path).isDirectory() ? join(path, '**/*.e2e.ts') : path));
  const all = ['test/**/*.e2e.ts', ...ONLY_WHEN_NAMED.flatMap((pattern) => ['--ignore', pattern])];
  return [...(named.length > 0 ? named : all), ...(options.grep ? ['--grep', options.grep] : [])];
}

async function operator() {
  if (process.env.E2E_OPERATOR) return existing(process.env.E2E_OPERATOR, 'E2E_OPERATOR');
  await run('the build', [process.execPath, 'build.js']);
  return resolve('dist/bin/flink-operator.js');
}

function isSelected(suite: string) {
  const paths = command.args.length > 0 || options.smoke ? command.args : ['test'];
  return paths.some((path) => resolve(suite).startsWith(resolve(path)));
}

/** The folder of the real jobs, if a selected suite needs them. Inside the lab, they could not be fetched. */
const realJobs = () => (WITH_REAL_JOBS.some(isSelected) ? buildJobs() : undefined);

function flinkVersions() {
  const suites = WITH_MORE_VERSIONS.filter(isSelected);
  if (suites.length === 0) return [];
  const [program, ...args] = [...MOCHA, '--dry-run', '--reporter', 'json', '--grep', options.grep ?? '.', ...suites];
  const { tests } = JSON.parse(execFileSync(program, args, { encoding: 'utf8' }));
  return [...new Set<string>(tests.flatMap(({ fullTitle }) => /Flink (\d\.\d+)/.exec(fullTitle)?.[1] ?? []))];
}

async function main() {
  const mocha = [...MOCHA, '--timeout', '10m', '--slow', '0', '--fail-zero', '--exit', ...selection()];

  if (options.kubeconfig) {
    const KUBECONFIG = existing(options.kubeconfig, 'the kubeconfig');
    const E2E_DATA = options.data && existing(options.data, 'the data folder');
    if (spawnSync('kubectl', ['version', '--client']).error) throw new Error('kubectl is not on the PATH');
    return run('the test run', mocha, { KUBECONFIG, E2E_DATA, E2E_JOBS: realJobs(), E2E_OPERATOR: await operator() });
  }

  const E2E_OPERATOR = await operator();
  const runInLab = async () => {
    const { status, stdout, stderr } = spawnSync(LAB, ['status'], { encoding: 'utf8' });
    if (status !== 0) throw new Error(stderr.trim());
    const versions = flinkVersions();
    if (versions.length > 0) await run('building the images', [LAB, 'flink', ...versions]);
    const E2E_DATA = join(stdout.trim(), 'data');
    return run('the test run', [LAB, 'exec', ...mocha], { E2E_OPERATOR, E2E_DATA, E2E_JOBS: realJobs() });
  };
  if (options.lab) return runInLab();

  // A home for each checkout, so that this never takes down a lab that someone else is using.
  const checkout = createHash('sha256').update(process.cwd()).digest('hex').slice(0, 8);
  process.env.LAB_HOME = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), `flink-lab-e2e-${checkout}`);
  if (spawnSync(LAB, ['status']).status === 0) {
    throw new Error(`a run is using ${process.env.LAB_HOME}; if none is, run "${LAB} down" with that as LAB_HOME`);
  }
  try {
    await run('starting the lab', [LAB, 'up']);
    await runInLab();
  } finally {
    spawnSync(LAB, ['down'], { stdio: 'inherit' });
  }
}

await main().catch((error) => {
  console.error(`e2e: ${error.message}`);
  process.exitCode = 1;
});
