import { KubeClient } from '../kube/client.js';
import { defaultNamespace, kubeConfigTransport, loadKubeConfig } from '../kube/kubeconfig.js';

/** A Karmada control plane, and its members by the names of their Cluster objects. */
export interface Fleet {
  controlPlane: KubeClient;
  members: Record<string, KubeClient>;
}

export interface FleetFiles {
  /** The control plane's kubeconfig; by default, what kubectl would use. */
  kubeconfig?: string;
  context?: string;
  /** Each member's kubeconfig. */
  members?: Record<string, string>;
}

export interface ConnectedFleet extends Fleet {
  /** The namespace of the control plane's context. */
  namespace: string;
  close(): void;
}

export function connectFleet({ kubeconfig, context, members = {} }: FleetFiles): ConnectedFleet {
  const config = loadKubeConfig({ file: kubeconfig, context });
  const controlPlane = new KubeClient(kubeConfigTransport(config));
  const clients = Object.entries(members).map(
    ([name, file]) => [name, new KubeClient(kubeConfigTransport(loadKubeConfig({ file })))] as const,
  );
  return {
    controlPlane,
    members: Object.fromEntries(clients),
    namespace: defaultNamespace(config),
    close() {
      controlPlane.transport.close();
      for (const [, client] of clients) client.transport.close();
    },
  };
}
