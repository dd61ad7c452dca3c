import { KubeClient } from '../../kube/client.js';

type RequestOptions = Parameters<KubeClient['request']>[2];

/** A client whose writes pass validation and admission and are not stored, so that a check can take the real step. */
export class DryRunClient extends KubeClient {
  constructor(private readonly real: KubeClient) {
    super(real.transport, { clock: real.clock, signal: real.signal });
  }

  override withSignal(signal: AbortSignal): KubeClient {
    return new DryRunClient(this.real.withSignal(signal));
  }

  override request<T>(method: string, path: string, options: RequestOptions = {}): Promise<T> {
    const query = method === 'GET' ? options.query : { ...options.query, dryRun: 'All' };
    return this.real.request(method, path, { ...options, query });
  }

  /** The API server ignores the query of a DELETE that has a body, and would really delete. */
  override delete(): Promise<void> {
    return Promise.resolve();
  }
}
