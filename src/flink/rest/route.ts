import http from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import type { KubeClient } from '../../kube/client.js';
import { pathOf, services } from '../../kube/kinds.js';
import { readBody, sendHttp, type Transport } from '../../kube/transport.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { restServiceName } from '../names.js';
import { AddressBook } from './address-book.js';
import { RestTls } from './tls.js';
import { type KeyStoreFiles, needsClientCertificate } from './tls-stores.js';

/** A way of reaching the REST API of any cluster. */
export interface RestRoute {
  /** `deploymentUid` names the owner of the cluster's Service, if that is known to exist. */
  to(model: ResolvedSpec, clusterId: string, deploymentUid?: string): Pick<Transport, 'send'>;
  close(): void;
}

const MAX_REFUSAL_LENGTH = 2 ** 20;
const GO_DIRECT = 'Run the operator in the cluster, or set kubernetes.operator.flink.client.route to direct';

/** Through the API server, for an operator outside the cluster. With TLS, the API server checks no certificate. */
export function proxyRoute(apiServer: Transport): RestRoute {
  return {
    to(model, clusterId) {
      const { namespace, rest } = model;
      const service = `${rest.tls ? 'https:' : ''}${restServiceName(clusterId)}:${rest.port}`;
      const prefix = `${pathOf(services, { namespace })}/${service}/proxy`;
      return {
        async send(request) {
          if (needsClientCertificate(model)) {
            throw new Error(
              `Flink demands a client certificate, which the API server's proxy cannot pass on. ${GO_DIRECT}`,
            );
          }
          const response = await apiServer.send({ ...request, path: prefix + request.path });
          if (!rest.tls || response.status !== 503) return response;
          const text = await readBody(response, MAX_REFUSAL_LENGTH);
          if (!text.includes('tls: handshake failure')) return { ...response, body: Readable.from([text]) };
          throw new Error(`the API server's proxy offers none of the ciphers in security.ssl.algorithms. ${GO_DIRECT}`);
        },
      };
    },
    close: () => undefined,
  };
}

/** Long enough to serve quick polling, short enough that an idle fleet holds no sockets. */
const IDLE_SOCKET_MS = 2000;
/** Node goes through the whole pool for each socket that expires, which would cost a fleet the square of its size. */
const MAX_IDLE_HOSTS = 64;

function withSmallPool<T extends http.Agent>(agent: T): T {
  const keep = agent.keepSocketAlive.bind(agent);
  agent.keepSocketAlive = (socket) => Object.keys(agent.freeSockets).length < MAX_IDLE_HOSTS && keep(socket);
  return agent;
}

/** At the Service's address, for an operator inside the cluster. `kube` reads the Secrets that hold a cluster's stores. */
export function directRoute(kube: KubeClient, ownStores?: KeyStoreFiles): RestRoute {
  const pooling = { keepAlive: true, timeout: IDLE_SOCKET_MS };
  // A resumed session would skip the check of the certificate.
  const secure = withSmallPool(new https.Agent({ ...pooling, maxCachedSessions: 0 }));
  const plain = withSmallPool(new http.Agent(pooling));
  const tls = new RestTls(kube, ownStores);
  const addresses = new AddressBook(kube.clock);
  return {
    to(model, clusterId, deploymentUid) {
      const { namespace, rest, config } = model;
      // A headless Service has its pod's address, which may be another cluster's a moment later.
      const isFixed = !/headless/i.test(config.get('kubernetes.rest-service.exposed.type') ?? '');
      // Without `.svc`, a namespace named like a top-level domain could resolve outside the cluster.
      const address = `${restServiceName(clusterId)}.${namespace}.svc:${rest.port}`;
      const server = new URL(`${rest.tls ? 'https' : 'http'}://${address}`);
      return {
        async send(request) {
          const options = rest.tls
            ? { ...(await tls.optionsFor(model, request.signal)), agent: secure }
            : { agent: plain };
          if (!deploymentUid || !isFixed) return sendHttp(server, options, request);
          return addresses.use(deploymentUid, (lookup) => sendHttp(server, { ...options, lookup }, request));
        },
      };
    },
    close() {
      plain.destroy();
      secure.destroy();
    },
  };
}
