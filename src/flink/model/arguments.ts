// A standalone job's arguments are on its container's command line, where the Apache operator lets others read them first.
import { mainContainerOf, specTemplate } from '../objects/pod-template.js';
import type { ResolvedSpec } from './resolved-spec.js';

type Model = Pick<ResolvedSpec, 'spec' | 'mode' | 'options' | 'config'>;

/** How many of the leading arguments Flink would take as settings: `-Dkey=value`, or `-D` and `key=value`. */
export function leadingSettings(args: string[]): number {
  let count = 0;
  while (args[count]?.startsWith('-D')) count += args[count] === '-D' ? 2 : 1;
  return Math.min(count, args.length);
}

/** The arguments that the spec shows to be meant for Flink or the kubelet, by index. */
export function activeArguments({ spec, mode, options, config }: Model): [index: number, by: 'flink' | 'kubelet'][] {
  const args = spec.job?.args ?? [];
  if (mode !== 'standalone' || args.length === 0) return [];
  const settings = leadingSettings(args);
  const isVariable = (name = '') => {
    const { env, envFrom } = mainContainerOf(specTemplate(spec, 'jobManager', options));
    return (
      // Which names these supply is known only in the pod.
      !!envFrom?.length ||
      !!env?.some((variable) => variable.name === name) ||
      config.get(`containerized.master.env.${name}`) !== undefined ||
      config.mapList('kubernetes.env.secretKeyRef').some((variable) => variable.env === name)
    );
  };
  return args.flatMap((arg, index): [number, 'flink' | 'kubelet'][] => {
    if (index < settings) return arg === '-D' ? [] : [[index, 'flink']];
    const names = new Set(Array.from(arg.matchAll(/\$\(([\w.-]+)\)/g), ([, name]) => name));
    return [...names].some(isVariable) ? [[index, 'kubelet']] : [];
  });
}

/** Whether a run has its arguments interpreted. Unless the option says, it does as the run before it did. */
export function interpretsArguments({ spec, mode, options }: Model, didBefore = false): boolean {
  const args = spec.job?.args ?? [];
  if (mode !== 'standalone' || !(options['job.args.interpreted'] ?? didBefore)) return false;
  return leadingSettings(args) > 0 || args.some((arg) => /\$[($]/.test(arg));
}

/** `model` as the successor of a run that had its arguments interpreted. */
export const withInterpretedArguments = (model: ResolvedSpec): ResolvedSpec =>
  interpretsArguments(model, true) ? { ...model, interpretsArguments: true } : model;
