// Flink's division of a process's memory, as far as needed to size a pod and to know that Flink will start in it.
import { parseMemory } from '../../api/text/quantity.js';
import type { FlinkConfig } from '../config/config.js';
import { componentOf, type Role } from '../names.js';

export const MIB = 2 ** 20;

export const processSizeKey = (role: Role): string => `${componentOf(role)}.memory.process.size`;

function settingsOf(config: FlinkConfig, role: Role) {
  const prefix = `${componentOf(role)}.memory`;
  const size = (name: string) => parseMemory(config.get(`${prefix}.${name}`) ?? '');
  /** A part that takes a fraction of the whole, within bounds. */
  const share = (name: string, fraction: number, min: number, max: number) => {
    const [low, high] = [size(`${name}.min`) ?? min, size(`${name}.max`) ?? max];
    const part = config.number(`${prefix}.${name}.fraction`) ?? fraction;
    const clamp = (bytes: number) => Math.min(high, Math.max(low, Math.floor(bytes)));
    return {
      low,
      high,
      of: (whole: number) => clamp(whole * part),
      beside: (rest: number) => clamp((rest * part) / (1 - part)),
    };
  };
  const isJobManager = role === 'jobManager';
  const heap = size(isJobManager ? 'heap.size' : 'task.heap.size');
  const managed = isJobManager ? 0 : size('managed.size');
  const network = isJobManager ? share('network', 0, 0, 0) : share('network', 0.1, 64 * MIB, Infinity);
  const fixed = isJobManager
    ? (size('off-heap.size') ?? 128 * MIB)
    : (size('framework.heap.size') ?? 128 * MIB) +
      (size('framework.off-heap.size') ?? 128 * MIB) +
      (size('task.off-heap.size') ?? 0);
  const parts = heap === undefined || managed === undefined ? undefined : heap + managed + fixed;
  return {
    process: size('process.size'),
    /** Total Flink memory, where the configuration fixes it. */
    flink: size('flink.size') ?? (parts === undefined ? undefined : parts + network.beside(parts)),
    metaspace: size('jvm-metaspace.size') ?? 256 * MIB,
    overhead: share('jvm-overhead', 0.1, 192 * MIB, 1024 * MIB),
    /** What the parts of Flink's memory claim out of a given total. */
    claimed: (flink: number) => {
      const taken = managed ?? Math.floor(flink * (config.number(`${prefix}.managed.fraction`) ?? 0.4));
      if (heap === undefined) return fixed + taken + network.of(flink);
      // Beside a fixed heap, what is left goes to a JobManager's off-heap memory or a TaskManager's network.
      return heap + (isJobManager ? (size('off-heap.size') ?? 0) : fixed + taken + network.low);
    },
  };
}

/** In bytes: as configured, or as Flink derives it from the sizes of its parts. */
export function processSize(config: FlinkConfig, role: Role): number | undefined {
  const { process, flink, metaspace, overhead } = settingsOf(config, role);
  return process ?? (flink === undefined ? undefined : flink + metaspace + overhead.beside(flink + metaspace));
}

/** Why Flink would refuse to start with this memory, if it would. */
export function memoryFault(config: FlinkConfig, role: Role): { message: string; fix: string } | undefined {
  const { process, flink, metaspace, overhead, claimed } = settingsOf(config, role);
  const settings = `${componentOf(role)}.memory.*`;
  const mib = (bytes: number) => `${Math.ceil(bytes / MIB)}m`;
  if (flink !== undefined) {
    if (claimed(flink) > flink) {
      return { message: `has parts that exceed Flink's total of ${mib(flink)}`, fix: `Adjust ${settings}` };
    }
    const [low, high] = [flink + metaspace + overhead.low, flink + metaspace + overhead.high];
    if (process === undefined || (process >= low && process <= high)) return undefined;
    return {
      message: `does not match the sizes in ${settings}`,
      fix: `Give it ${mib(low)} to ${mib(high - MIB + 1)}, or remove those sizes`,
    };
  }
  const fits = (bytes: number) => {
    const rest = bytes - metaspace - overhead.of(bytes);
    // A JobManager with no heap at all passes Flink's check, but not the JVM's.
    return rest - claimed(rest) >= (role === 'jobManager' ? 8 * MIB : 0);
  };
  if (process === undefined || fits(process)) return undefined;
  let [tooSmall, enough] = [0, 2 ** 24];
  while (enough - tooSmall > 1) {
    const middle = (tooSmall + enough) >> 1;
    if (fits(middle * MIB)) enough = middle;
    else tooSmall = middle;
  }
  const fix = fits(enough * MIB)
    ? `Give it at least ${enough}m, or shrink the parts in ${settings}`
    : `Shrink the parts in ${settings}`;
  return { message: 'is too small for Flink to start', fix };
}
