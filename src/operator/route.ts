import type { KubeConfig } from '@kubernetes/client-node';
import type { Options } from '../api/options.js';
import { directRoute, proxyRoute, type RestRoute } from '../flink/rest/route.js';
import type { KeyStoreFiles } from '../flink/rest/tls-stores.js';
import type { KubeClient } from '../kube/client.js';

const TOKEN_FILE = '/var/run/secrets/kubernetes.io/serviceaccount/token';

/**
 * Only then is the operator known to be inside the cluster that it manages. Being in some pod is not enough: with a
 * kubeconfig for another cluster, a Service's name would lead to a stranger's job.
 */
export function usesPodAccount(kubeConfig: KubeConfig | undefined): boolean {
  const provider = kubeConfig?.getCurrentUser()?.authProvider as { config?: { tokenFile?: string } } | undefined;
  return provider?.config?.tokenFile === TOKEN_FILE;
}

/** How to reach Flink's REST API. */
export function chooseRoute(
  options: Options,
  kube: KubeClient,
  { kubeConfig, keyStores }: { kubeConfig?: KubeConfig; keyStores?: KeyStoreFiles },
): RestRoute {
  const name = options['flink.client.route'];
  const isDirect = name === 'direct' || (name === 'auto' && usesPodAccount(kubeConfig));
  return isDirect ? directRoute(kube, keyStores) : proxyRoute(kube.transport);
}
