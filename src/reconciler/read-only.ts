import { readOnly } from '../kube/read-only.js';
import { environmentOf, type Environment, type ReconcilerOptions } from './environment.js';

export type ReadOnlyOptions = Pick<ReconcilerOptions, 'kube' | 'defaults' | 'storage'>;

/** For passes that only look. */
export function readOnlyEnvironment(options: ReadOnlyOptions): Environment {
  const kube = readOnly(options.kube);
  const ignore = () => undefined;
  const logger = { error: ignore, warn: ignore, info: ignore, debug: ignore };
  return environmentOf({ ...options, kube, logger });
}
