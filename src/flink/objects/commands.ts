import type { Container } from '../../api/kubernetes.js';
import { leadingSettings } from '../model/arguments.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { componentOf, type Role } from '../names.js';
import { atLeast } from '../version.js';
import { entryClassOf, type Launch } from './launch.js';

export const POD_IP = '_POD_IP_ADDRESS';

/** The kubelet expands `$(NAME)` in a container's arguments, and turns `$$` back into `$`. */
export const literal = (text: string) => text.split('$').join('$$');

function standaloneJobManagerArgs(model: ResolvedSpec, launch: Launch, template: Container): string[] {
  const { job } = model.spec;
  const isHa = model.ha.type !== 'none';
  // Each JobManager must publish its own address as the leader's, not that of the Service they share.
  const address = isHa ? ['-D', `jobmanager.rpc.address=$(${POD_IP})`] : [];
  if (!job) {
    const takesProperties = atLeast(model.version, 1, 17);
    return [...(template.args ?? []), 'jobmanager', ...(isHa && !takesProperties ? [`$(${POD_IP})`] : address)];
  }
  const entryClass = entryClassOf(model, launch);
  const args = (job.args ?? []).map((arg) => (model.interpretsArguments ? arg : literal(arg)));
  const settings = args.splice(0, model.interpretsArguments ? leadingSettings(args) : 0);
  return [
    'standalone-job',
    ...(entryClass ? ['--job-classname', literal(entryClass)] : []),
    ...(model.config.flag('execution.state-recovery.ignore-unclaimed-state') ? ['--allowNonRestoredState'] : []),
    ...(launch.savepointPath ? ['--fromSavepoint', literal(launch.savepointPath)] : []),
    ...settings,
    ...address,
    // Without the separator, Flink takes a leading `--host` or `-s` as its own.
    ...(args.length > 0 ? ['--', ...args] : []),
  ];
}

/** How the image's entry point starts a role. */
export function commandOf(
  model: ResolvedSpec,
  launch: Launch,
  role: Role,
  template: Container,
): Pick<Container, 'command' | 'args'> {
  const command = [model.config.get('kubernetes.entry.path') ?? '/docker-entrypoint.sh'];
  if (model.mode === 'standalone') {
    return {
      command,
      args: role === 'jobManager' ? standaloneJobManagerArgs(model, launch, template) : ['taskmanager'],
    };
  }
  const script = [
    `kubernetes-${componentOf(role)}.sh`,
    role === 'jobManager' && (model.spec.job ? 'kubernetes-application' : 'kubernetes-session'),
    // Flink defines this setting as a piece of shell command.
    model.config.get(`kubernetes.${componentOf(role)}.entrypoint.args`),
  ];
  return { command, args: ['bash', '-c', script.filter(Boolean).join(' ')] };
}
