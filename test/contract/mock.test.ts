import { KubeClient } from '../../src/kube/client.js';
import { kubeConfigTransport } from '../../src/kube/kubeconfig.js';
import { MockCluster } from '../../src/testing/index.js';
import { apiServerContract } from './api-server-cases.js';

describe('API server contract: the mock over HTTP', () => {
  let cluster, transport;

  apiServerContract(async () => {
    cluster = new MockCluster({ crds: [] });
    cluster.kubelet.unschedulable = (pod) => pod.spec.nodeSelector !== undefined;
    transport = kubeConfigTransport((await cluster.listen()).kubeConfig);
    return new KubeClient(transport);
  });

  after(async () => {
    transport.close();
    await cluster.close();
  });
});
