import type { KubeConfig } from '@kubernetes/client-node';
import type { Options } from '../api/options.js';
import { directRoute, proxyRoute, type RestRoute } from '../flink/rest/route.js';
import type { KeyStoreFiles } from '../flink/rest/tls-stores.js';
import type { KubeClient } from '../kube/client.js';
import { usesPodAccount } from '../kube/connection/load.js';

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
