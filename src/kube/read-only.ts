import { KubeClient } from './client.js';
import type { Transport } from './transport.js';

/** A client that refuses all but reads and dry runs. Flink, behind the API server's proxy, knows no dry run. */
export function readOnly({ transport, clock, signal }: KubeClient): KubeClient {
  const send: Transport['send'] = (request) => {
    const { method, path } = request;
    const isDryRun = path.endsWith('?dryRun=All') && !/\/services\/[^/]+\/proxy\b/.test(path);
    const isQuestion = /^\/apis\/authorization\.k8s\.io\/[^?]*accessreviews$/.test(path);
    if (method === 'GET' || isDryRun || isQuestion) return transport.send(request);
    return Promise.reject(new Error(`${method} ${path} is refused, since this command changes nothing`));
  };
  return new KubeClient({ ...transport, send, close: () => transport.close() }, { clock, signal });
}
