import { KubeClient } from '../kube/client.js';
import { defaultNamespace, kubeConfigTransport, loadKubeConfig } from '../kube/kubeconfig.js';

export interface ConnectionFlags {
  kubeconfig?: string;
  context?: string;
}

export interface Connection {
  kube: KubeClient;
  /** That of the context, or else of the pod. */
  namespace: string;
}

export function connect({ kubeconfig, context }: ConnectionFlags): Connection {
  const config = loadKubeConfig({ file: kubeconfig, context });
  return { kube: new KubeClient(kubeConfigTransport(config)), namespace: defaultNamespace(config) };
}
