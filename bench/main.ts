// `npm run bench`. docs/performance.md explains it.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, InvalidArgumentError, Option } from 'commander';
import { buildJobs } from '../test/lab/jobs.js';
import { contenderNamed, CONTENDERS, type Contender } from './contenders.js';
import { measureCommands } from './parts/commands.js';
import { measureFleet } from './parts/fleet.js';
import { soak } from './parts/soak.js';
import { measureStart } from './parts/start.js';
import { readResults, recorder, type Measured } from './results.js';
import { Fleet } from './world/fleet.js';
import { ISOLATED, setUpNetwork } from './world/network.js';
import { withWorld, type World } from './world/world.js';

const LAB = 'test/lab/lab';
const WORKLOADS = ['witness', 'kafka', 'sql', 'slow-main'];
const LAB_HOME = process.env.LAB_HOME ?? join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'flink-lab');

function count(text: string): number {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number.');
  return Number(text);
}

const counts = (text: string) => text.split(',').map(count);

const listOf = (allowed: string[]) => (text: string) => {
  const items = text.split(',');
  if (items.every((item) => allowed.includes(item))) return items;
  throw new InvalidArgumentError(`Choose from ${allowed.join(', ')}.`);
};

const program = new Command('npm run bench --')
  .option('--peer <command>', 'execs the Apache operator, given KUBECONFIG, JVM_ARGS and key=value arguments')
  .option('--contenders <names>', `of ${CONTENDERS.join(', ')}; default: all that can run`, listOf(CONTENDERS))
  .option('--ours <file>', 'a flink-operator.js to measure, instead of building one', (file) => resolve(file))
  .option('--tools <folder>', "an etcd, kube-apiserver or coredns to use for simulated fleets, instead of the lab's")
  .option('--seeds <numbers>', 'one fleet, and one run, for each', counts, [101])
  .option('--results <file>', 'where results accumulate', 'bench/results.json')
  .configureHelp({ showGlobalOptions: true })
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2));

const record: ReturnType<typeof recorder> = (result) => recorder(program.opts().results)(result);
const names = (): string[] =>
  program.opts().contenders ?? (program.opts().peer ? ['ours', 'apache', 'apache-tuned'] : ['ours']);

let built: string | undefined;
function ours(): string {
  built ??= program.opts().ours;
  if (!built) execFileSync(process.execPath, ['build.js'], { stdio: 'inherit' });
  return (built ??= resolve('dist/bin/flink-operator.js'));
}

const contender = (name: string, settings?: Record<string, string>, isFleet = false) =>
  contenderNamed(name, { ours: ours(), peer: program.opts().peer, isFleet }, settings);

async function printTable(): Promise<void> {
  const { tables } = await import('./table.js');
  console.log(tables(readResults(program.opts().results)));
}

/** Runs this command again behind `prefix`, where it goes on with `work`. */
async function inside(prefix: string[], work: () => Promise<void>): Promise<void> {
  if (process.env.BENCH_INSIDE) return work();
  if (process.getuid?.() !== 0) throw new Error('this part needs root, for a network of its own');
  for (const name of names()) contender(name);
  const [command = '', ...args] = [...prefix, process.execPath, '--import', 'tsx', ...process.argv.slice(1)];
  const { tools } = program.opts();
  const folders = [...(tools ? [resolve(tools)] : []), join(LAB_HOME, 'tools/bin'), process.env.PATH];
  const env = { ...process.env, BENCH_INSIDE: 'true', PATH: folders.join(':') };
  const child = spawn(command, [...args, '--ours', ours()], { stdio: 'inherit', env });
  // Process 1 of a namespace ignores gentler signals.
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.on(signal, () => child.kill(prefix === ISOLATED ? 'SIGKILL' : 'SIGTERM'));
  const [code] = await once(child, 'exit');
  if (code === 0) await printTable();
  process.exitCode = code ?? 1;
}

/** Contenders take turns, so that a change in the machine's load falls on all of them. */
const simulated = (part: string, jobs: number, measure: (world: World, contender: Contender) => Promise<Measured>) =>
  inside(ISOLATED, async () => {
    setUpNetwork();
    for (const seed of program.opts().seeds) {
      for (const name of names()) {
        const measured = await withWorld(new Fleet(seed, jobs), (world) =>
          measure(world, contender(name, {}, jobs > 0)),
        );
        record({ part, contender: name, variant: String(jobs), seed, ...measured });
      }
    }
  });

program
  .command('fleet', { isDefault: true })
  .description('memory, idle cost, restart and edits, with a simulated fleet')
  .option('--jobs <n>', 'the size of the fleet', count, 1000)
  .option('--warm-up-seconds <n>', "the least time from the operator's start until the idle measurement", count, 75)
  .option('--idle-seconds <n>', 'the length of the idle measurement', count, 75)
  .option('--restarts <n>', 'restarts of the operator', count, 1)
  .option('--stuck <n>', 'jobs that are stuck in deletion during the edits', count, 100)
  .option('--edits <n>', 'jobs that are edited', count, 100)
  .option('--patience-seconds <n>', 'how long to wait after the last edit', count, 30)
  .action((options) => {
    if (options.stuck + options.edits > options.jobs) throw new Error('--stuck and --edits add up to more than --jobs');
    return simulated('fleet', options.jobs, (world, contender) => measureFleet(world, contender, options));
  });

program
  .command('start')
  .description('process start to first action, and how soon status shows a simulated job running')
  .option('--starts <n>', 'starts of the operator', count, 5)
  .action(({ starts }) => simulated('start', 0, (world, contender) => measureStart(world, contender, starts)));

program
  .command('soak')
  .description('steady edits, dropped connections and API server restarts; our operator only')
  .option('--jobs <n>', 'the size of the fleet', count, 100)
  .option('--minutes <n>', 'its length', count, 30)
  .action(({ jobs, minutes }) => {
    program.setOptionValue('contenders', ['ours']);
    return simulated('soak', jobs, (world, contender) => soak(world, contender, minutes));
  });

program
  .command('commands')
  .description('validate, render, plan and status, on a simulated fleet')
  .option('--jobs <n>', 'the size of the fleet', count, 1000)
  .option('--repeats <n>', 'runs of each', count, 3)
  .action(({ jobs, repeats }) => {
    program.setOptionValue('contenders', ['ours']);
    return simulated('commands', jobs, (world) => measureCommands(world, ours(), repeats));
  });

program
  .command('upgrade')
  .description('upgrades of a real Flink job, on the lab that is up')
  .option('--workloads <names>', `of ${WORKLOADS.join(', ')}`, listOf(WORKLOADS), ['witness'])
  .option('--modes <names>', 'of native, standalone', listOf(['native', 'standalone']), ['native', 'standalone'])
  .option('--versions <names>', 'of 1.20, 2.1', listOf(['1.20', '2.1']), ['1.20', '2.1'])
  .addOption(new Option('--upgrade-mode <name>').choices(['savepoint', 'last-state']).default('savepoint'))
  .option('--upgrades <n>', 'for each workload, contender, mode and version', count, 5)
  .option('--ballast-mb <n>', "the size of the witness job's state", count, 0)
  .option('--no-ha', 'without Kubernetes high availability')
  .action((options) => {
    if (options.workloads.some((name: string) => name !== 'witness')) {
      if (options.ballastMb) throw new Error('--ballast-mb goes with the workload witness only');
      // Inside the lab, nothing can be fetched.
      process.env.E2E_JOBS ??= buildJobs();
    }
    return inside([LAB, 'exec'], async () => {
      process.env.E2E_DATA = join(LAB_HOME, 'run/data');
      const { measureUpgrades } = await import('./parts/upgrade.js');
      await measureUpgrades({ ...options, names: names(), contender, record });
    });
  });

program
  .command('features')
  .description('the other commands and the library, on the mock cluster')
  .option('--sizes <numbers>', 'the sizes of the inputs', counts, [1, 30, 300])
  .option('--repeats <n>', 'runs of each', count, 3)
  .action(async (options) => {
    const { measureFeatures } = await import('./parts/features.js');
    await measureFeatures(ours(), options, record);
    await printTable();
  });

program.command('table').description('print the results so far').action(printTable);

await program.parseAsync().catch((error: Error) => {
  console.error(`bench: ${error.message}`);
  process.exitCode = 1;
});
// Idle connections to servers that have been stopped would keep it waiting.
process.exit();
