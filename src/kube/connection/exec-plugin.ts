// client-go's protocol for programs that hand out credentials.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { Field, type ExecConfig, type FullCluster } from './kubeconfig-file.js';

const V1 = 'client.authentication.k8s.io/v1';
const V1BETA1 = 'client.authentication.k8s.io/v1beta1';
/** Time for a person to sign in. Without a limit, a plug-in that hangs would stop an operator for good. */
const SIGN_IN_MS = 300_000;

export interface ExecCredential {
  token?: string;
  cert?: string;
  key?: string;
  /** By the wall clock. */
  expiresAt: number;
}

/** What kubectl would refuse the entry for. */
export function execProblem({ command, apiVersion, interactiveMode, env }: ExecConfig): string | undefined {
  if (!command) return 'exec has no command';
  if (apiVersion !== V1 && apiVersion !== V1BETA1) return `exec.apiVersion must be ${V1} or ${V1BETA1}`;
  if (env?.some(({ name }) => !name)) return 'a variable in exec.env has no name';
  const mode = interactiveMode ?? (apiVersion === V1BETA1 ? 'IfAvailable' : '');
  if (['Never', 'IfAvailable', 'Always'].includes(mode)) return undefined;
  return 'exec.interactiveMode must be Never, IfAvailable or Always';
}

export async function runExecPlugin(
  exec: ExecConfig,
  cluster: FullCluster & { ca?: Buffer },
  signal: AbortSignal,
): Promise<ExecCredential> {
  try {
    return credentialIn(await outputOf(exec, cluster, signal), exec);
  } catch (cause) {
    const failure = `the kubeconfig's credential plug-in ${exec.command}`;
    if ((cause as NodeJS.ErrnoException).code !== 'ENOENT') throw new Error(`${failure} failed`, { cause });
    // eslint-disable-next-line preserve-caught-error -- it says no more, and would follow the hint
    throw new Error([`${failure} was not found`, exec.installHint?.trim()].filter(Boolean).join('. '));
  }
}

async function outputOf(exec: ExecConfig, cluster: FullCluster & { ca?: Buffer }, signal: AbortSignal) {
  const { apiVersion, command = '', args, env, interactiveMode, provideClusterInfo } = exec;
  const interactive = interactiveMode !== 'Never' && isatty(0);
  if (interactiveMode === 'Always' && !interactive) throw new Error('it needs a terminal on standard input');
  const clusterInfo = {
    server: cluster.server,
    'tls-server-name': cluster.tlsServerName,
    'insecure-skip-tls-verify': cluster.skipTLSVerify || undefined,
    'certificate-authority-data': cluster.ca?.toString('base64'),
    'proxy-url': cluster.proxyUrl,
    'disable-compression': cluster.disableCompression || undefined,
    config: cluster.execConfig ?? null,
  };
  const spec = { cluster: provideClusterInfo ? clusterInfo : undefined, interactive };
  const child = spawn(command, args ?? [], {
    env: {
      ...process.env,
      ...Object.fromEntries((env ?? []).map(({ name = '', value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
    },
    // A plug-in prompts on standard error.
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    killSignal: 'SIGKILL',
    signal,
  });
  // A child of the plug-in may hold the pipe open after the plug-in has been killed.
  const giveUp = () => {
    child.kill('SIGKILL');
    child.stdout.destroy(new Error(`it did not finish within ${SIGN_IN_MS / 1000} s`));
  };
  const timer = setTimeout(giveUp, SIGN_IN_MS);
  try {
    const [output] = await Promise.all([text(child.stdout), once(child, 'exit')]);
    if (child.exitCode !== 0) throw new Error(`it exited with ${child.exitCode ?? child.signalCode}`);
    return output;
  } finally {
    clearTimeout(timer);
    child.stdout.destroy();
  }
}

function credentialIn(output: string, { apiVersion }: ExecConfig): ExecCredential {
  const reply = Field.parse(output);
  if (
    reply.at('apiVersion').text() !== apiVersion ||
    (reply.at('kind').text() ?? 'ExecCredential') !== 'ExecCredential'
  )
    throw new Error(`it printed no ExecCredential of ${apiVersion}`);
  const [token, cert, key, expiry] = ['token', 'clientCertificateData', 'clientKeyData', 'expirationTimestamp'].map(
    (name) => reply.at('status').at(name).text(),
  );
  if (!cert !== !key) throw new Error('it printed only one of a certificate and its key');
  if (!token && !cert) throw new Error('it printed neither a token nor a certificate');
  const expiresAt = expiry ? Date.parse(expiry) : Infinity;
  if (Number.isNaN(expiresAt)) throw new Error('its expirationTimestamp is not a time');
  return { token, cert, key, expiresAt };
}
