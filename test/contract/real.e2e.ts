import { KubeClient } from '../../src/kube/client.js';
import { kubeConfigTransport, loadKubeConfig } from '../../src/kube/kubeconfig.js';
import { apiServerContract } from './api-server-cases.js';

describe('API server contract: a real server', function () {
  this.timeout(90_000);
  let transport;

  apiServerContract(() => {
    const file = process.env.KUBECONFIG;
    if (!file) throw new Error('set KUBECONFIG to the kubeconfig of a throw-away cluster');
    transport = kubeConfigTransport(loadKubeConfig({ file }));
    return new KubeClient(transport);
  });

  after(() => transport?.close());
});
