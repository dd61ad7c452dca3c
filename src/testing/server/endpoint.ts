import { KubeConfig } from '@kubernetes/client-node';
import { stringify } from 'yaml';

export interface Endpoint {
  url: string;
  kubeConfig: KubeConfig;
  /** The text of a kubeconfig file. */
  kubeconfig: string;
}

export function endpointFor(url: string, client: string): Endpoint {
  const kubeconfig = stringify({
    apiVersion: 'v1',
    kind: 'Config',
    // The token names the client, and goes over plain HTTP only to a cluster that is marked as insecure.
    clusters: [{ name: 'mock', cluster: { server: url, 'insecure-skip-tls-verify': true } }],
    users: [{ name: client, user: { token: client } }],
    contexts: [{ name: 'mock', context: { cluster: 'mock', user: client } }],
    'current-context': 'mock',
  });
  const kubeConfig = new KubeConfig();
  kubeConfig.loadFromString(kubeconfig);
  return { url, kubeConfig, kubeconfig };
}
