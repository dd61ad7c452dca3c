import { KubeClient } from '../kube/client.js';
import type { Transport } from '../kube/transport.js';
import { environmentOf, type Environment, type ReconcilerOptions } from './environment.js';

export type ReadOnlyOptions = Pick<ReconcilerOptions, 'kube' | 'defaults' | 'storage'>;

/** A client that refuses all but reads and dry runs. Flink, behind the API server's proxy, knows no dry run. */
export function readOnly({ transport, clock, signal }: KubeClient): KubeClient {
  const send: Transport['send'] = (request) => {
    const { method, path } = request;
    const isDryRun = path.endsWith('?dryRun=All') && !/\/services\/[^/]+\/proxy\b/.test(path);
    const isQuestion = /^\/apis\/authorization\.k8s\.io\/[^?]*accessreviews$/.test(path);
    if (method === 'GET' || isDryRun || isQuestion) return transport.send(request);
    return Promise.reject(new Error(`${method} ${path} is refused, since this command changes nothing`));
  };
  return new KubeClient({ send, close: () => transport.close() }, { clock, signal });
}

/** For passes that only look. */
export function readOnlyEnvironment(options: ReadOnlyOptions): Environment {
  const kube = readOnly(options.kube);
  const ignore = () => undefined;
  const logger = { error: ignore, warn: ignore, info: ignore, debug: ignore };
  return environmentOf({ ...options, kube, logger });
}
