import http from 'node:http';
import https from 'node:https';
import type { KubeConfig } from '@kubernetes/client-node';
import { Credentials } from './connection/credentials.js';
import { usesPodAccount } from './connection/load.js';
import { proxyAgent } from './connection/proxy-agent.js';
import { parseProxy, proxyFor } from './connection/proxy-choice.js';
import { sendHttp, unlessAborted, type Transport } from './transport.js';

export { defaultNamespace, loadKubeConfig } from './connection/load.js';

/** Reaches the API server with a kubeconfig's credentials, over connections that are kept open. */
export function kubeConfigTransport(config: KubeConfig): Transport {
  const cluster = config.getCurrentCluster();
  if (!cluster?.server) throw new Error('the kubeconfig has no current context with a cluster');
  const address = cluster.server.includes('://') ? cluster.server : `http://${cluster.server}`;
  const server = URL.canParse(address) ? new URL(address) : undefined;
  if (!server || !/^https?:$/.test(server.protocol))
    throw new Error(`the server of the kubeconfig's cluster ${cluster.name} is not an http or https URL`);
  const credentials = new Credentials(config, { ...cluster, server: address.replace(/^\w+:/, server.protocol) });
  // A pod's proxy variables are meant for the world outside, and seldom list the address of its own API server.
  const proxy = cluster.proxyUrl
    ? parseProxy(cluster.proxyUrl, "the kubeconfig's proxy-url")
    : !usesPodAccount(config) && proxyFor(server);
  const agent = proxy
    ? proxyAgent(server.protocol, { keepAlive: true, proxyFor: () => proxy })
    : new (server.protocol === 'https:' ? https : http).Agent({ keepAlive: true });

  const send: Transport['send'] = async (request) => {
    const options = credentials.get();
    const response = await sendHttp(server, { ...(await options), agent }, request);
    if (response.status === 401) credentials.refused(options);
    return response;
  };
  const hasPlugin = !!config.getCurrentUser()?.exec;
  return {
    send: proxy || hasPlugin ? (request) => unlessAborted(send(request), request.signal) : send,
    ...(hasPlugin && { signIn: () => credentials.get() }),
    close() {
      credentials.close();
      agent.destroy();
    },
  };
}
