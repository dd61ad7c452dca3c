import { InvalidArgumentError, Option, type Command } from 'commander';
import { keepHeapSmall } from './heap.js';
import { addSettingsFlags, type SettingsFlags } from './settings-flags.js';

interface RunFlags extends SettingsFlags {
  kubeconfig?: string;
  context?: string;
  namespace?: string[];
  logFormat?: 'json' | 'text';
  logLevel: string;
}

function addNamespace(name: string, names: string[] = []): string[] {
  // An unset shell variable must not turn into every namespace.
  if (!/[a-z\d]/i.test(name)) throw new InvalidArgumentError('Name a namespace.');
  return [...names, name];
}

export function addRunCommand(program: Command): void {
  const command = program
    .command('run')
    .description('run the operator until it is told to stop')
    .option('--kubeconfig <file>', 'the kubeconfig to use')
    .option('--context <name>', 'its context to use')
    .option('-n, --namespace <name>', 'a namespace to watch (repeatable; default: all)', addNamespace);
  addSettingsFlags(command)
    .addOption(new Option('--log-format <format>', 'default: text on a terminal').choices(['json', 'text']))
    .addOption(
      new Option('--log-level <level>', 'the least severe level to print')
        .choices(['error', 'warn', 'info', 'debug'])
        .default('info'),
    )
    .action(run);
}

async function run({ kubeconfig, context, namespace, config, set, logFormat, logLevel }: RunFlags): Promise<void> {
  const stopRequested = new Promise((resolve) => process.once('SIGTERM', resolve).once('SIGINT', resolve));
  keepHeapSmall();
  const { createLogger, loadKubeConfig, loadSettings, startOperator } = await import('../index.js');
  const { OPTION_PREFIX, readOptions } = await import('../api/options.js');
  const { keyStoreFiles } = await import('../flink/rest/tls-stores.js');
  const { env } = process;
  // On Node 20 the S3 client would put several lines of plain text among the log's, about versions that we do not ship.
  env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const overrides = { ...set, ...(namespace && { [`${OPTION_PREFIX}watched.namespaces`]: namespace.join(',') }) };
  const settings = () => loadSettings({ file: config, overrides, env });
  const options = readOptions(settings().config);
  const logger = createLogger({ format: logFormat, level: logLevel });
  const operator = await startOperator({
    kubeConfig: loadKubeConfig({ file: kubeconfig, context }),
    settings,
    port: options['health.probe.enabled'] ? options['health.probe.port'] : undefined,
    identity: env.POD_NAME,
    leaseNamespace: env.OPERATOR_NAMESPACE,
    keyStores: keyStoreFiles(env),
    logger,
  });
  await stopRequested;
  await operator.stop('configured');
  logger.info('Operator stopped');
}
