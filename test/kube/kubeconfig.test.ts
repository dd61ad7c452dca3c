import { rmSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'chai';
import { connect } from '../../src/cli/connection.js';
import { KubeClient } from '../../src/kube/client.js';
import { usesPodAccount } from '../../src/kube/connection/load.js';
import { proxyFor } from '../../src/kube/connection/proxy-choice.js';
import { describeError } from '../../src/kube/errors.js';
import { pods } from '../../src/kube/kinds.js';
import { defaultNamespace, kubeConfigTransport, loadKubeConfig } from '../../src/kube/kubeconfig.js';
import { readOnly } from '../../src/kube/read-only.js';
import { failureOf } from '../support/failure.js';
import { httpProxy } from '../support/proxy.js';
import { CASES, environmentOf, exec, reply } from './support/kubeconfig-cases.js';
import { Stage } from './support/stage.js';

describe('a kubeconfig', () => {
  const [{ env }, cwd] = [process, process.cwd()];
  let stage: Stage;
  let cleanUps;
  beforeEach(async () => {
    stage = await Stage.start();
    cleanUps = [];
    process.env = environmentOf(stage);
    process.chdir(stage.home);
  });
  afterEach(() => {
    process.env = env;
    process.chdir(cwd);
    for (const cleanUp of cleanUps) cleanUp();
    stage.close();
  });

  /** The plug-in takes no terminal and prints nothing, wherever the tests run. */
  const quietly = () => stage.write({ 'bin/sign-in': stage.plugin.replace(/^echo 'Open.*$/m, 'exec 2>&- <&-') });
  const list = (kube, namespace = 'default') => kube.list(pods, { namespace });
  const tokens = () => stage.requests.map(({ authorization }) => authorization.replace('Bearer ', ''));
  function clientOf(config, files = {}, options = {}) {
    quietly();
    stage.write({ '.kube/config': stage.config(config), ...files });
    const kube = new KubeClient(kubeConfigTransport(loadKubeConfig()), options);
    cleanUps.push(() => kube.transport.close());
    return kube;
  }

  for (const [behaviour, caseOn] of Object.entries(CASES)) {
    it(behaviour, async function () {
      const { files, env, flags = {}, outcome } = caseOn(stage);
      // These outcomes are those of a process with no terminal.
      if (process.stdin.isTTY && (outcome.plugin || outcome === 'needs a terminal')) this.skip();
      quietly();
      stage.write(files);
      Object.assign(process.env, env);
      const listing = (async () => {
        const { kube, namespace } = connect(flags);
        await list(kube, namespace).finally(() => kube.transport.close());
      })();
      if (typeof outcome !== 'string') await listing;
      else
        expect(describeError(await failureOf(listing)))
          .to.include(outcome)
          .and.not.include('hunter2');
      expect(stage.outcome()).to.eql(typeof outcome === 'string' ? 'refused' : outcome);
    });
  }

  it('asks for UTF-8 when a file is in UTF-16', () => {
    const files = { '.kube/config': Buffer.from('\ufeffkind: Config', 'utf16le') };
    expect(() => clientOf({}, files))
      .to.throw()
      .with.nested.property('cause.message')
      .that.includes('not UTF-8 text');
  });

  it('reads a rotated tokenFile within 10 s, and keeps its token while the file is away', async () => {
    const kube = clientOf({ user: { tokenFile: 't' } }, { '.kube/t': 'one' });
    let laterMs = 0;
    const now = performance.now.bind(performance);
    performance.now = () => now() + laterMs;
    cleanUps.push(() => delete performance.now);
    for (const change of [() => {}, () => stage.write({ '.kube/t': 'two' }), () => rmSync('.kube/t')]) {
      change();
      await list(kube);
      laterMs += 10_001;
    }
    expect(tokens()).to.eql(['one', 'two', 'two']);
  });

  it('runs a plug-in once for many requests, and once more when the server refuses them', async () => {
    const kube = clientOf({ user: exec() }, { reply: reply({ token: 'one' }) });
    const three = () => Promise.allSettled([list(kube), list(kube), list(kube)]);
    await three();
    stage.revoked.add('Bearer one');
    stage.write({ reply: reply({ token: 'two' }) });
    await three();
    await three();
    expect(tokens().join()).to.equal('one,one,one,one,one,one,two,two,two');
    expect(stage.runs).to.have.length(2);
  });

  it('runs a plug-in again when its credential expires, and connects anew for a new certificate', async () => {
    const expirationTimestamp = new Date(Date.now() + 3_600_000).toISOString();
    const issued = ({ cert, key }, more) => reply({ clientCertificateData: cert, clientKeyData: key, ...more });
    const kube = clientOf({ user: exec() }, { reply: issued(stage.keys.ada, { expirationTimestamp }) });
    await list(kube);
    stage.write({ reply: issued(stage.keys.server) });
    await list(kube);
    const { now } = Date;
    Date.now = () => now() + 3_600_001;
    cleanUps.push(() => (Date.now = now));
    await list(kube);
    expect(stage.requests.map(({ certificate }) => certificate)).to.eql(['ada', 'ada', 'api']);
  });

  it('runs a plug-in once for a request, even if what it hands out has expired', async () => {
    await list(
      clientOf({ user: exec() }, { reply: reply({ token: 't', expirationTimestamp: '2020-01-01T00:00:00Z' }) }),
    );
    expect(stage.runs).to.have.length(1);
  });

  it("does not count a sign-in against a request's deadline", async () => {
    const files = { reply: reply({ token: 'slow' }), 'bin/sign-in': '#!/bin/sh\nsleep 2.5; cat reply' };
    const kube = clientOf({ user: exec() }, files, { timeoutMs: 2000 });
    await list(kube);
    expect(tokens()).to.eql(['slow']);
    expect(readOnly(kube).transport.signIn).to.be.a('function');
  });

  it('lets go of a plug-in that hangs', async () => {
    const stop = new AbortController();
    const kube = clientOf({ user: exec() }, { 'bin/sign-in': '#!/bin/sh\nexec sleep 60' }, { signal: stop.signal });
    const [listing, signIn] = [failureOf(list(kube)), failureOf(kube.transport.signIn())];
    await delay(50);
    stop.abort(new Error('stopped'));
    expect((await listing).message).to.equal('stopped');
    kube.transport.close();
    expect(describeError(await signIn)).to.include('aborted');
  });

  for (const [status, failure] of [
    [404, 'opened no tunnel to api.test:\\d+: it answered 404'],
    [0, 'no answer within 200 ms'],
  ]) {
    it(`takes a proxy's ${status || 'silence'} for a failure, and not for the server's answer`, async () => {
      const proxy = await httpProxy({ status });
      cleanUps.push(proxy.close);
      const cluster = { 'proxy-url': proxy.url };
      const kube = clientOf({ host: 'api.test', cluster }, {}, status ? {} : { timeoutMs: 200 });
      const error = await failureOf(kube.get(pods, { namespace: 'default', name: 'a' }));
      expect(error.message).to.match(new RegExp(failure));
    });
  }

  it('keeps a tunnel open for the next request', async () => {
    const kube = clientOf({ host: 'api.test', cluster: { 'proxy-url': stage.proxy.url } });
    await list(kube);
    await list(kube);
    expect(stage.proxy.asked).to.have.length(1);
  });

  describe('in a pod', () => {
    const ACCOUNT = 'var/run/secrets/kubernetes.io/serviceaccount';
    const load = (source = {}) => loadKubeConfig({ root: stage.home, ...source });
    beforeEach(() => {
      const files = { token: 'pod', namespace: 'ops', 'ca.crt': stage.keys.server.cert };
      for (const [name, text] of Object.entries(files)) stage.write({ [`${ACCOUNT}/${name}`]: text });
      Object.assign(process.env, {
        KUBERNETES_SERVICE_HOST: '0.0.0.0',
        KUBERNETES_SERVICE_PORT: `${stage.ports.prod}`,
      });
    });

    it("falls back on the pod's account, and reaches its API server without the proxy", async () => {
      Object.assign(process.env, { KUBECONFIG: 'missing', HTTPS_PROXY: stage.proxy.url });
      const config = load();
      const kube = new KubeClient(kubeConfigTransport(config));
      await list(kube, defaultNamespace(config, stage.home)).finally(() => kube.transport.close());
      expect(stage.outcome()).to.eql({ server: 'prod', namespace: 'ops', authorization: 'Bearer pod' });
    });

    it("prefers a kubeconfig, and takes the pod's namespace if that names none", () => {
      stage.write({ '.kube/config': stage.config(), named: stage.config({ context: { namespace: 'default' } }) });
      expect(usesPodAccount(load())).to.equal(false);
      expect([load(), load({ file: 'named' })].map((c) => defaultNamespace(c, stage.home))).to.eql(['ops', 'default']);
    });

    it("never takes the pod's cluster in place of a file that is named", () => {
      stage.write({ member: '' });
      expect(() => load({ file: 'member' })).to.throw('no current context');
    });
  });
});

describe('NO_PROXY', () => {
  for (const [list, direct, proxied] of [
    ['corp.test', 'corp.test a.b.corp.test', 'mycorp.test corp.test.example'],
    ['.CORP.test', 'a.corp.test', 'corp.test'],
    ['*.corp.test:443', 'a.corp.test', 'corp.test a.corp.test:6443'],
    ['fd00::/8, [2001:db8::1]:443', '[fd00::1] [2001:db8:0::1]', '[2001:db8::1]:6443 10.0.0.1'],
    ['', 'localhost 127.0.0.2 [::1]', 'a.svc'],
  ]) {
    it(`"${list}" covers ${direct}, and not ${proxied}`, () => {
      const env = { HTTPS_PROXY: 'proxy.test:3128', no_proxy: list };
      const hosts = `${direct} ${proxied}`.split(' ');
      expect(hosts.filter((host) => proxyFor(new URL(`https://${host}`), env)).join(' ')).to.equal(proxied);
    });
  }
});
