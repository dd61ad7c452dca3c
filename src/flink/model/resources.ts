import type { RoleSpec } from '../../api/flink-deployment.js';
import { parseMemory, parseQuantity } from '../../api/text/quantity.js';
import type { FlinkConfig, Layer } from '../config/config.js';
import { SLOTS } from '../config/keys.js';
import { componentOf, type Role } from '../names.js';
import { MIB, processSize, processSizeKey } from './memory.js';

/** Of one pod's main container: cores and bytes. */
export interface PodResources {
  cpu: number;
  cpuLimit: number;
  memory: number;
  memoryLimit: number;
}

type Quantities = Record<string, string | number>;

export const usesResources = ({ resources }: RoleSpec = {}): boolean =>
  Object.keys({ ...resources?.requests, ...resources?.limits }).length > 0;

/** What a role asks for, whether through `resources` or through `resource`. */
export function requestedBy(spec: RoleSpec = {}) {
  const { cpu, memory, ephemeralStorage } = spec.resource ?? {};
  const storage: Quantities = ephemeralStorage?.trim() ? { 'ephemeral-storage': ephemeralStorage.trim() } : {};
  const { requests = {}, limits = {} } = usesResources(spec)
    ? spec.resources!
    : {
        requests: { ...storage, ...(cpu !== undefined && { cpu }), ...(memory?.trim() && { memory }) } as Quantities,
        limits: storage,
      };
  const read = (name: string, parse: typeof parseQuantity) => {
    const [request, limit] = [parse(requests[name] ?? ''), parse(limits[name] ?? '')];
    return { amount: request ?? limit, limitFactor: request && limit ? limit / request : undefined };
  };
  const others = ({ cpu, memory, ...rest }: Quantities) =>
    Object.fromEntries(Object.entries(rest).map(([name, quantity]) => [name, String(quantity)]));
  return {
    cpu: read('cpu', parseQuantity),
    memory: read('memory', parseMemory),
    others: { requests: others(requests), limits: others(limits) },
  };
}

export const flinkSize = (bytes: number): string => (bytes % MIB === 0 ? `${bytes / MIB}m` : `${bytes}b`);

/** The configuration that carries a role's CPU and memory to Flink. */
export function resourceSettings(spec: RoleSpec | undefined, role: Role): Layer {
  const { cpu, memory } = requestedBy(spec);
  const prefix = `kubernetes.${componentOf(role)}`;
  return [
    [processSizeKey(role), memory.amount === undefined ? undefined : flinkSize(memory.amount)],
    [`${prefix}.memory.limit-factor`, memory.limitFactor],
    [`${prefix}.cpu.amount`, cpu.amount],
    [`${prefix}.cpu.limit-factor`, cpu.limitFactor],
  ];
}

export function podResources(config: FlinkConfig, role: Role): PodResources {
  const prefix = `kubernetes.${componentOf(role)}`;
  const positive = (key: string) => Math.max(config.number(key) ?? 0, 0) || undefined;
  const amount = positive(`${prefix}.cpu.amount`);
  const cpu = (role === 'jobManager' ? amount : (positive('taskmanager.cpu.cores') ?? amount ?? positive(SLOTS))) ?? 1;
  const mebibytes = Math.floor((processSize(config, role) ?? 0) / MIB);
  const millicores = (cores: number) => Math.max(Math.round(cores * 1000), 1) / 1000;
  return {
    cpu: millicores(cpu),
    cpuLimit: millicores(cpu * (positive(`${prefix}.cpu.limit-factor`) ?? 1)),
    memory: mebibytes * MIB,
    // A factor that came from a division may fall just short of the limit it stands for.
    memoryLimit: Math.floor(mebibytes * (positive(`${prefix}.memory.limit-factor`) ?? 1) + 1e-6) * MIB,
  };
}
