import { InvalidArgumentError, Option, type Command } from 'commander';
import { formatGoDuration, parseGoDuration } from '../karmada/duration.js';
import { FLINK_DEPLOYMENT_CRD } from '../karmada/objects.js';

interface ControlPlaneFlags {
  kubeconfig?: string;
  context?: string;
}

interface WaitFlags extends ControlPlaneFlags {
  for: 'crd-gone' | 'crd-ready';
  member: Record<string, string>;
  timeout: number;
  crd: string;
}

interface ExplainFlags extends ControlPlaneFlags {
  namespace?: string;
  gracefulEvictionTimeout?: number;
  output: 'text' | 'json';
}

export function addKarmadaCommands(program: Command): void {
  const karmada = program.command('karmada').description('work with a Karmada control plane');
  const command = (name: string, description: string) =>
    karmada
      .command(name)
      .description(description)
      .option('--kubeconfig <file>', "the control plane's kubeconfig")
      .option('--context <name>', 'the context in that kubeconfig');

  command('wait', 'wait until a CRD is gone from, or ready on, the control plane and its members')
    .addOption(
      new Option('--for <barrier>', 'what to wait for').choices(['crd-gone', 'crd-ready']).makeOptionMandatory(),
    )
    .requiredOption('--member <name=kubeconfig...>', "a member's Cluster name and its kubeconfig; repeatable", member)
    .addOption(new Option('--timeout <duration>', 'how long to wait').argParser(duration).default(120_000, '2m'))
    .option('--crd <name>', 'the CRD', FLINK_DEPLOYMENT_CRD)
    .action(wait);

  command('explain', 'say why a FlinkDeployment is or is not on each cluster, and what an eviction waits for')
    .argument('<name>', 'the FlinkDeployment')
    .option('-n, --namespace <name>', "its namespace (default: the context's)")
    .option('--graceful-eviction-timeout <duration>', "the value of Karmada's flag (assumed: 10m)", duration)
    .addOption(new Option('-o, --output <format>', 'how to print').choices(['text', 'json']).default('text'))
    .action(explain);
}

async function wait({ for: barrier, member: members, timeout, crd, ...controlPlane }: WaitFlags): Promise<void> {
  const { connectFleet, describeObstacle, waitForCrdGone, waitForCrdReady } = await import('../karmada/index.js');
  const fleet = connectFleet({ ...controlPlane, members });
  const start = performance.now();
  try {
    await (barrier === 'crd-gone' ? waitForCrdGone : waitForCrdReady)(fleet, {
      crd,
      timeoutMs: timeout,
      onProgress(obstacles, elapsedMs) {
        console.error(`${formatGoDuration(elapsedMs)}: waiting for\n  ${obstacles.map(describeObstacle).join('\n  ')}`);
      },
    });
    console.log(
      `${crd} is ${barrier.replace('crd-', '')} after ${formatGoDuration(Math.round(performance.now() - start))}`,
    );
  } finally {
    fleet.close();
  }
}

async function explain(name: string, flags: ExplainFlags): Promise<void> {
  const karmada = await import('../karmada/index.js');
  const fleet = karmada.connectFleet(flags);
  try {
    const explanation = await karmada.explain(
      fleet.controlPlane,
      { namespace: flags.namespace ?? fleet.namespace, name },
      { gracefulEvictionTimeoutMs: flags.gracefulEvictionTimeout },
    );
    console.log(
      flags.output === 'json' ? JSON.stringify(explanation, null, 2) : karmada.formatExplanation(explanation),
    );
    if (explanation.findings.some(({ severity }) => severity === 'mistake')) process.exitCode = 1;
  } finally {
    fleet.close();
  }
}

function member(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, name, file] = /^([^=]+)=(.+)$/.exec(text) ?? [];
  if (!name || !file) throw new InvalidArgumentError('expected NAME=KUBECONFIG');
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`${name} is given twice`);
  return { ...earlier, [name]: file };
}

function duration(text: string): number {
  try {
    return parseGoDuration(text);
  } catch (error) {
    throw new InvalidArgumentError((error as Error).message);
  }
}
