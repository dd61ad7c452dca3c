import { readFileSync, writeFileSync } from 'node:fs';
import https from 'node:https';
import { join } from 'node:path';
import { expect } from 'chai';
import { secrets } from '../../src/kube/kinds.js';
import { readBody, sendHttp } from '../../src/kube/transport.js';
import { kube } from './support/cluster.js';
import { onlyCluster } from './support/job-kinds.js';
import { Release } from './support/release.js';
import { scenario } from './support/scenario.js';

const store = (name: string) => readFileSync(`test/flink/stores/${name}`);

function createSecret(namespace: string, name: string, files: string[]) {
  const data = Object.fromEntries(files.map((file) => [file, store(file).toString('base64')]));
  return kube().create(secrets, { metadata: { namespace, name }, data });
}

describe('mutual TLS', () => {
  const tls = {
    create: true,
    secretName: 'own',
    truststore: 'root.crt',
    keystore: 'operator.crt',
    key: 'operator.key',
  };
  const test = scenario({
    operator: (namespace) =>
      new Release(namespace, { tls }, (namespace) =>
        createSecret(namespace, 'own', [tls.truststore, tls.keystore, tls.key]),
      ),
    // At first the cluster's stores are on a volume, where the operator cannot get at them.
    async prepare({ job }) {
      for (const file of ['flink.jks', 'trust.jks']) writeFileSync(join(job.folder, file), store(file));
      // Recent Java versions disable Flink's default cipher.
      writeFileSync(join(job.folder, 'java.security'), 'jdk.tls.disabledAlgorithms=SSLv3');
    },
    configuration: {
      'env.java.opts.jobmanager': '-Djava.security.properties=/data/java.security',
      'security.ssl.rest.enabled': 'true',
      'security.ssl.rest.authentication-enabled': 'true',
      'security.ssl.rest.keystore': '/data/flink.jks',
      'security.ssl.rest.keystore-password': 'store-secret',
      'security.ssl.rest.key-password': 'key-secret',
      'security.ssl.rest.truststore': '/data/trust.jks',
      'security.ssl.rest.truststore-password': 'store-secret',
    },
  });

  it('has a JobManager that answers only those with a client certificate', async () => {
    const server = new URL(`https://witness-rest.${test.namespace}.svc:8081`);
    const ask = (identity: https.RequestOptions) =>
      sendHttp(
        server,
        { ca: store('root.crt'), checkServerIdentity: () => undefined, agent: false, ...identity },
        { method: 'GET', path: '/config', signal: AbortSignal.timeout(20_000) },
      ).then(readBody, () => 'refused');
    expect(await ask({})).to.equal('refused');
    expect(await ask({ cert: store('operator.crt'), key: store('operator.key') })).to.include('flink-version');
  });

  it("upgrades with a savepoint, under the operator's own certificate", async () => {
    const { job, namespace } = test;
    await createSecret(namespace, 'stores', ['flink.jks', 'trust.p12']);
    const flinkConfiguration = {
      'security.ssl.algorithms': 'TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256',
      'kubernetes.secrets': 'stores:/opt/flink/tls',
      'security.ssl.rest.keystore': '/opt/flink/tls/flink.jks',
      'security.ssl.rest.truststore': '/opt/flink/tls/trust.p12',
    };
    const { replayed } = await job.restores(() => job.edit({ flinkConfiguration, job: { upgradeMode: 'savepoint' } }));
    expect(replayed, 'records replayed').to.equal(0);
  });

  it('upgrades with a savepoint, under the stores that the pods mount', async () => {
    await test.operator.upgrade({ tls: { create: false } });
    await test.job.upgrades('savepoint');
  });

  it('upgrades warm', async () => {
    await test.job.edit({ flinkConfiguration: { 'kubernetes.operator.job.upgrade.strategy': 'warm' } });
    await test.job.upgrades('savepoint');
    expect(await onlyCluster(test)).to.not.equal('witness');
  });
});
