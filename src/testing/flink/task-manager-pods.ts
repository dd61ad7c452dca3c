import { parse } from 'yaml';
import type { Container, Pod, PodTemplate } from '../../api/kubernetes.js';
import type { Clock } from '../../kube/clock.js';
import { deployments, pods } from '../../kube/kinds.js';
import type { Registry } from '../server/registry.js';
import { selectorOf } from '../server/selectors.js';
import { Refusal } from '../server/status.js';
import { CONF_DIR, filesAt, isAtLeast, type Launch } from './launch.js';
import { freeSlotsOf, type SlotPool } from './slot-pool.js';

const MAIN_CONTAINER = 'flink-main-container';
const RETRY_MS = 3000;

export const slotsPerTaskManager = ({ settings }: Launch): number =>
  settings.number('taskmanager.numberOfTaskSlots') ?? 1;

/** How a native JobManager gets TaskManagers: it creates their pods itself, owned by its Deployment. */
export class TaskManagerPods {
  readonly #selector: Record<string, string>;
  readonly #template: PodTemplate;
  readonly #attempt: number;
  #created = 0;
  #wanted = 0;
  #cancelTimer: (() => void) | undefined;

  constructor(
    private readonly registry: Registry,
    private readonly clock: Clock,
    private readonly launch: Launch,
    private readonly pool: SlotPool,
  ) {
    this.#selector = { type: 'flink-native-kubernetes', app: launch.clusterId, component: 'taskmanager' };
    const files = filesAt(registry, launch.pod, launch.container, '/opt/flink/pod-template');
    const template = files['taskmanager-pod-template.yaml'];
    this.#template = template ? (parse(template) as PodTemplate) : {};
    this.#attempt = 1 + Math.max(0, ...this.#list().map(({ metadata }) => Number(metadata.name.split('-').at(-2))));
  }

  /** Starts pods until there are this many slots, and lets idle ones go after a while. */
  provide(slots: number): void {
    const { settings } = this.launch;
    const least = settings.number('slotmanager.number-of-slots.min') ?? 0;
    this.#wanted = Math.ceil(Math.max(slots, least) / slotsPerTaskManager(this.launch));
    this.#cancelTimer?.();
    const existing = this.#list();
    const usable = existing.filter(({ metadata, status }) => !metadata.deletionTimestamp && status?.phase !== 'Failed');
    for (const pod of existing) if (pod.status?.phase === 'Failed') this.registry.delete(pods, pod.metadata);
    if (usable.length > this.#wanted) {
      const idleMs = settings.milliseconds('resourcemanager.taskmanager-timeout') ?? 30_000;
      this.#cancelTimer = this.clock.after(idleMs, () => this.#releaseIdle());
    }
    try {
      for (let count = usable.length; count < this.#wanted; count++) this.registry.create(pods, this.#build());
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#cancelTimer = this.clock.after(RETRY_MS, () => this.provide(slots));
    }
  }

  #list(): Pod[] {
    return this.registry.list(pods, { namespace: this.launch.namespace, labelSelector: selectorOf(this.#selector) });
  }

  #releaseIdle(): void {
    const busy = [...this.pool.taskManagers]
      .filter((one) => freeSlotsOf(one) < one.slots)
      .map(({ podName }) => podName);
    const idle = this.#list().filter(({ metadata }) => !metadata.deletionTimestamp && !busy.includes(metadata.name));
    for (const { metadata } of idle.slice(Math.max(0, this.#wanted - busy.length)))
      this.registry.delete(pods, metadata);
  }

  #build(): Pod {
    const { clusterId, namespace, settings } = this.launch;
    const { uid = '' } = this.registry.require(deployments, { namespace, name: clusterId }).metadata;
    const { metadata, spec } = this.#template;
    const base = spec?.containers?.find(({ name }) => name === MAIN_CONTAINER);
    const claims = Object.entries(
      isAtLeast(this.launch.version, '2.3') ? (settings.map('kubernetes.persistent-volume-claims') ?? {}) : {},
    ).map(([claimName, mountPath]) => ({ name: `${claimName.replaceAll('.', '-')}-pvc`, claimName, mountPath }));
    const main: Container = {
      ...base,
      name: MAIN_CONTAINER,
      image:
        settings.text('kubernetes.container.image.ref', 'kubernetes.container.image') ??
        base?.image ??
        this.launch.image,
      args: ['bash', '-c', 'kubernetes-taskmanager.sh'],
      resources: this.#resources(),
      volumeMounts: [
        ...(base?.volumeMounts ?? []),
        ...claims.map(({ name, mountPath }) => ({ name, mountPath })),
        { name: 'flink-config-volume', mountPath: CONF_DIR },
      ],
    };
    const account = settings.text('kubernetes.taskmanager.service-account', 'kubernetes.service-account');
    const owner = { apiVersion: 'apps/v1', kind: 'Deployment', name: clusterId, uid };
    return {
      metadata: {
        namespace,
        name: `${clusterId}-taskmanager-${this.#attempt}-${++this.#created}`,
        labels: { ...metadata?.labels, ...settings.map('kubernetes.taskmanager.labels'), ...this.#selector },
        annotations: { ...metadata?.annotations, ...settings.map('kubernetes.taskmanager.annotations') },
        ownerReferences: [{ ...owner, controller: true, blockOwnerDeletion: true }],
      },
      spec: {
        ...spec,
        restartPolicy: 'Never',
        serviceAccountName: account ?? spec?.serviceAccountName,
        containers: [...(spec?.containers ?? []).filter((container) => container !== base), main],
        volumes: [
          ...(spec?.volumes ?? []),
          ...claims.map(({ name, claimName }) => ({ name, persistentVolumeClaim: { claimName } })),
          { name: 'flink-config-volume', configMap: { name: `flink-config-${clusterId}` } },
        ],
      },
    };
  }

  #resources(): Container['resources'] {
    const { settings } = this.launch;
    const amount = settings.number(
      'taskmanager.cpu.cores',
      'kubernetes.taskmanager.cpu.amount',
      'kubernetes.taskmanager.cpu',
    );
    const cpu = amount && amount > 0 ? amount : slotsPerTaskManager(this.launch);
    const memory = settings.mebibytes('taskmanager.memory.process.size') ?? 1728;
    const factor = (resource: string) => settings.number(`kubernetes.taskmanager.${resource}.limit-factor`) ?? 1;
    return {
      requests: { cpu: `${cpu}`, memory: `${memory}Mi` },
      limits: { cpu: `${cpu * factor('cpu')}`, memory: `${Math.trunc(memory * factor('memory'))}Mi` },
    };
  }
}
