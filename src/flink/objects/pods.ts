import type { Container, PodSpec, PodTemplate } from '../../api/kubernetes.js';
import { MIB } from '../model/memory.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { requestedBy } from '../model/resources.js';
import { componentOf, GENERATION_ANNOTATION, MAIN_CONTAINER, type Role, selectorOf } from '../names.js';
import { commandOf, POD_IP } from './commands.js';
import { type Launch, portsOf } from './launch.js';
import type { Mount } from './mounts.js';
import { templateOf } from './operator-files.js';
import { mainContainerOf } from './pod-template.js';

export const PULL_POLICIES = ['Always', 'IfNotPresent', 'Never'];

/** Flink reads its enumerations in any case; Kubernetes does not. */
export const spelledAs = (names: string[], text: string | undefined): string | undefined =>
  names.find((name) => name.toLowerCase() === text?.toLowerCase());

/** The main container comes last, as in Flink's own pods, so that sidecars start before it. */
const withMain = (spec: PodSpec | undefined, main: Container): PodSpec => ({
  ...spec,
  containers: [...(spec?.containers ?? []).filter(({ name }) => name !== MAIN_CONTAINER), main],
});

/** A role's template, plus the two things that Flink's configuration cannot express. */
export function basePod(model: ResolvedSpec, role: Role): PodTemplate {
  const template = templateOf(model, role);
  const main = mainContainerOf(template);
  const { requests, limits } = requestedBy(model.spec[role]).others;
  const { labels, annotations, finalizers } = template.metadata ?? {};
  const { major, minor } = model.version;
  return {
    metadata: { labels, annotations, finalizers },
    spec: withMain(template.spec, {
      ...main,
      image: model.config.get('kubernetes.container.image.ref') ?? main.image ?? `flink:${major}.${minor}`,
      resources: {
        ...main.resources,
        requests: { ...main.resources?.requests, ...requests },
        limits: { ...main.resources?.limits, ...limits },
      },
    }),
  };
}

/** The labels and annotations of a role's pods and Deployment. A user's label never displaces the selector's. */
export function roleMetadata({ config, mode }: ResolvedSpec, launch: Launch, role: Role) {
  const prefix = `kubernetes.${componentOf(role)}`;
  const generation =
    role === 'jobManager' || mode === 'standalone' ? { [GENERATION_ANNOTATION]: String(launch.generation) } : {};
  return {
    labels: { ...config.map(`${prefix}.labels`), ...selectorOf(mode, launch.clusterId, role) },
    annotations: { ...config.map(`${prefix}.annotations`), ...(generation as Record<string, string>) },
  };
}

function environment({ config, mode }: ResolvedSpec, role: Role): NonNullable<Container['env']> {
  const fromField = (name: string, fieldPath: string) => ({
    name,
    valueFrom: { fieldRef: { apiVersion: 'v1', fieldPath } },
  });
  const logFolder = config.get('kubernetes.flink.log.dir');
  const configured = config.under(`containerized.${role === 'jobManager' ? 'master' : 'taskmanager'}.env`);
  return [
    ...Object.entries(configured).map(([name, value]) => ({ name, value })),
    ...(role === 'jobManager' ? [fromField(POD_IP, 'status.podIP')] : []),
    ...(role === 'taskManager' && mode === 'native' ? [fromField('_POD_NODE_ID', 'spec.nodeName')] : []),
    ...(logFolder ? [{ name: 'FLINK_LOG_DIR', value: logFolder }] : []),
    ...config.mapList('kubernetes.env.secretKeyRef').map(({ env = '', secret = '', key = '' }) => ({
      name: env,
      valueFrom: { secretKeyRef: { name: secret, key } },
    })),
  ];
}

function containerPorts(model: ResolvedSpec, role: Role, own: Container['ports'] = []): Container['ports'] {
  const { rest, rpc, blob, taskManagerRpc } = portsOf(model);
  const named =
    role === 'jobManager' ? { rest, 'jobmanager-rpc': rpc, blobserver: blob } : { 'taskmanager-rpc': taskManagerRpc };
  const missing = Object.entries(named).filter(([name]) => !own.some((port) => port.name === name));
  return [...own, ...missing.map(([name, containerPort]) => ({ name, containerPort: containerPort as number }))];
}

/** Keeps the JobManager out of its Service, and its Deployment unavailable, until the REST API is up. */
function startupProbe(model: ResolvedSpec, hostNetwork: boolean): Container['startupProbe'] {
  // On the host's network, a native JobManager binds a port of its own choosing.
  if (!model.options['jm-deployment.startup.probe.enabled'] || (hostNetwork && model.mode === 'native'))
    return undefined;
  const port = portsOf(model).rest;
  // The kubelet has no client certificate, and recent ones do not offer Flink's default cipher.
  const handler = model.rest.tls ? { tcpSocket: { port } } : { httpGet: { path: '/config', port } };
  return { ...handler, periodSeconds: 1, failureThreshold: 2 ** 31 - 1 };
}

function tolerations({ config }: ResolvedSpec, role: Role): NonNullable<PodSpec['tolerations']> {
  return config.mapList(`kubernetes.${componentOf(role)}.tolerations`).map((entry) => {
    const fields = new Map(Object.entries(entry).map(([name, value]) => [name.toLowerCase(), value]));
    const [key, operator, value, effect, seconds] = ['key', 'operator', 'value', 'effect', 'tolerationseconds'].map(
      (name) => fields.get(name),
    );
    return { key, operator, value, effect, tolerationSeconds: seconds === undefined ? undefined : Number(seconds) };
  });
}

const orNothing = <Value extends object>(value: Value) => (Object.keys(value).length > 0 ? value : undefined);

/** A role's whole pod. For native TaskManagers this is what Flink will make of `base`, short of its JVM arguments. */
export function buildPod(
  model: ResolvedSpec,
  launch: Launch,
  role: Role,
  base: PodTemplate,
  mounts: Mount[],
): PodTemplate {
  const { config, mode } = model;
  const [template, prefix] = [mainContainerOf(base), `kubernetes.${componentOf(role)}`];
  const { cpu, cpuLimit, memory, memoryLimit } = model.resources[role];
  const hostNetwork =
    config.flag('kubernetes.hostnetwork.enabled') ?? (mode === 'standalone' && base.spec?.hostNetwork === true);
  const main: Container = {
    ...template,
    ...commandOf(model, launch, role, template),
    imagePullPolicy:
      spelledAs(PULL_POLICIES, config.get('kubernetes.container.image.pull-policy')) ??
      template.imagePullPolicy ??
      'IfNotPresent',
    env: orNothing([...(template.env ?? []), ...environment(model, role), ...mounts.flatMap(({ env = [] }) => env)]),
    ports: hostNetwork ? template.ports : containerPorts(model, role, template.ports),
    resources: {
      ...template.resources,
      requests: { ...template.resources?.requests, cpu: String(cpu), memory: `${memory / MIB}Mi` },
      limits: { ...template.resources?.limits, cpu: String(cpuLimit), memory: `${memoryLimit / MIB}Mi` },
    },
    volumeMounts: [...(template.volumeMounts ?? []), ...mounts.map(({ volume, at }) => ({ name: volume.name, ...at }))],
    startupProbe: template.startupProbe ?? (role === 'jobManager' ? startupProbe(model, hostNetwork) : undefined),
  };
  const { labels, annotations } = roleMetadata(model, launch, role);
  const { serviceAccount, ...spec } = withMain(base.spec, main);
  const pullSecrets = config.list('kubernetes.container.image.pull-secrets').map((name) => ({ name }));
  return {
    metadata: {
      ...base.metadata,
      labels: { ...base.metadata?.labels, ...labels },
      annotations: orNothing({ ...base.metadata?.annotations, ...annotations }),
    },
    spec: {
      ...spec,
      serviceAccountName:
        config.get(`${prefix}.service-account`) ??
        config.get('kubernetes.service-account') ??
        spec.serviceAccountName ??
        serviceAccount,
      restartPolicy: role === 'taskManager' && mode === 'native' ? 'Never' : undefined,
      hostNetwork: hostNetwork || undefined,
      dnsPolicy: hostNetwork ? 'ClusterFirstWithHostNet' : spec.dnsPolicy,
      nodeSelector: orNothing({ ...spec.nodeSelector, ...config.map(`${prefix}.node-selector`) }),
      tolerations: orNothing([...(spec.tolerations ?? []), ...tolerations(model, role)]),
      imagePullSecrets: orNothing([...(spec.imagePullSecrets ?? []), ...pullSecrets]),
      volumes: [...(spec.volumes ?? []), ...mounts.map(({ volume }) => volume)],
    },
  };
}
