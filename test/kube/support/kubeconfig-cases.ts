// What a kubeconfig means. The unit tests hold us to these outcomes, and test/e2e/kubectl.e2e.ts holds kubectl to them.
import { stringify } from 'yaml';
import type { Stage } from './stage.js';

export interface Case {
  /** By their paths in the home folder, which is also the working one. */
  files: Record<string, unknown>;
  env?: Record<string, string>;
  flags?: { kubeconfig?: string; context?: string };
  /** The request that arrives, or a part of our error. */
  outcome: object | string;
}

export const V1 = 'client.authentication.k8s.io/v1';
export const exec = (more = {}) => ({
  exec: { apiVersion: V1, command: '../bin/sign-in', interactiveMode: 'IfAvailable', ...more },
});
export const reply = (status, apiVersion = V1) => JSON.stringify({ apiVersion, kind: 'ExecCredential', status });

const anonymous = { server: 'dev', namespace: 'default' };
const at = (server, more = {}) => ({ ...anonymous, server, authorization: `Bearer ${server}`, ...more });
const bearer = (token, more = {}) => at('dev', { authorization: `Bearer ${token}`, ...more });
const ran = (spec = {}, { apiVersion = V1, ...more } = {}) => ({
  plugin: {
    ...{ args: '', REGION: '', ...more },
    info: { kind: 'ExecCredential', apiVersion, spec: { interactive: false, ...spec } },
  },
});

/** One file in the usual place, and others beside it. */
const one = (config, outcome, files = {}, env = {}): Case => ({
  files: { '.kube/config': config, ...files },
  env,
  outcome,
});
const merged = (files, outcome, KUBECONFIG = Object.keys(files).join(':')): Case => ({
  files,
  env: { KUBECONFIG },
  outcome,
});
const both = (s: Stage) => ({ dev: s.config(), prod: s.config({ name: 'prod' }) });
const signingIn = (s: Stage, more, printed, outcome) =>
  one(s.config({ user: exec(more) }), outcome, { reply: printed });
/** Neither client takes 0.0.0.0 for loopback, though that is where it leads. */
const proxied = (s: Stage, env, isProxied) =>
  one(s.config({ host: '0.0.0.0' }), at('dev', isProxied ? { via: 'CONNECT 0.0.0.0' } : {}), {}, env);
const noProxy = (list, isProxied) => (s: Stage) =>
  proxied(s, { HTTPS_PROXY: s.proxy.url, NO_PROXY: list.replace('PORT', s.ports.dev) }, isProxied);

export const CASES: Record<string, (stage: Stage) => Case> = {
  'takes the current context of the first file': (s) => merged(both(s), at('dev')),
  'takes the other when the order is the other': (s) => merged(both(s), at('prod'), 'prod:dev'),
  'takes the current context of the first file that has one': (s) =>
    merged({ ...both(s), dev: { ...s.config(), 'current-context': '' } }, at('prod')),
  'takes a name from the first file that has it, and adds no field to it': (s) =>
    merged(
      { a: s.config(), b: s.config({ at: 'prod', user: { as: 'root' }, context: { namespace: 'b' } }) },
      at('dev'),
    ),
  'joins a context to entries of other files': (s) =>
    merged(
      {
        a: { 'current-context': 'x', contexts: [{ name: 'x', context: { cluster: 'prod', user: 'dev' } }] },
        ...both(s),
      },
      at('prod', { authorization: 'Bearer dev' }),
    ),
  'passes over missing, empty and repeated files': (s) =>
    merged({ empty: '', notes: '# later\n', ...both(s) }, at('dev'), ':missing:empty:notes:dev::dev:prod'),
  'does not fall back on the usual file when KUBECONFIG names a missing one': (s) =>
    one(s.config(), 'there is no kubeconfig', {}, { KUBECONFIG: 'missing' }),
  'takes the usual file when KUBECONFIG is empty': (s) => one(s.config(), at('dev'), {}, { KUBECONFIG: '' }),
  'refuses a broken file among good ones, and does not quote it': (s) =>
    merged({ ...both(s), bad: 'users: [{ token: hunter2' }, 'kubeconfig bad: the YAML breaks at line'),
  'refuses a folder among the files': (s) => merged(both(s), 'kubeconfig bin: EISDIR', 'dev:bin'),
  'refuses a document of another kind': (s) => one({ ...s.config(), kind: 'Pod' }, 'its kind is not Config'),
  'refuses a name that one file has twice': (s) =>
    one({ ...s.config(), users: [...s.config().users, ...s.config().users] }, 'two users named dev'),
  'refuses a number where text belongs': (s) =>
    one(s.config({ context: { namespace: 7 } }), 'contexts[0].context.namespace must be text'),
  'takes the last of a repeated key, and a date as text': (s) =>
    one(
      stringify(s.config({ context: { namespace: 'a' } })).replace(/( +)namespace: a/, '$&\n$1namespace: 2024-01-01'),
      at('dev', { namespace: '2024-01-01' }),
    ),
  'follows merge keys, and reads only the first document': (s) =>
    one(
      `${stringify(s.config()).replace('token: dev', '<<: { token: merged }')}---\ncurrent-context: other\n`,
      bearer('merged'),
    ),
  'reads JSON': (s) => one(JSON.stringify(s.config(), null, '\t'), at('dev')),
  'does not mind incomplete entries that are not used': (s) =>
    merged({ dev: s.config(), b: { clusters: [{ name: 'x' }], contexts: [{ name: 'x' }], users: null } }, at('dev')),
  'reads --kubeconfig alone': (s) => ({ ...merged(both(s), at('prod')), flags: { kubeconfig: 'prod' } }),
  'refuses a missing --kubeconfig': (s) => ({ ...merged(both(s), 'kubeconfig gone'), flags: { kubeconfig: 'gone' } }),
  'prefers --context, with its namespace': (s) => ({
    ...merged(
      { ...both(s), prod: s.config({ name: 'prod', context: { namespace: 'jobs' } }) },
      at('prod', { namespace: 'jobs' }),
    ),
    flags: { context: 'prod' },
  }),
  'refuses an unknown --context': (s) => ({ ...merged(both(s), 'no context named tset'), flags: { context: 'tset' } }),
  'refuses an unknown current context': (s) => one({ ...s.config(), 'current-context': 'x' }, 'no context named x'),
  'picks no context when none is current': (s) => one({ ...s.config(), 'current-context': '' }, 'pass --context'),

  'resolves each path from the file that names it': (s) =>
    merged(
      {
        'a/config': {
          ...s.config({ cluster: { 'certificate-authority': 'pem', 'certificate-authority-data': undefined } }),
          users: [],
        },
        'b/config': s.config({ user: { 'client-certificate': 'pem', 'client-key': '../key', tokenFile: 'token' } }),
        ...{ 'a/pem': s.keys.server.cert, 'b/pem': s.keys.ada.cert, key: s.keys.ada.key, 'b/token': ' filed\n' },
      },
      bearer('filed', { certificate: 'ada' }),
      'a/config:b/config',
    ),
  'prefers tokenFile to token': (s) =>
    one(s.config({ user: { token: 'old', tokenFile: 't' } }), bearer('new'), { '.kube/t': 'new' }),
  'takes the token when tokenFile is missing': (s) =>
    one(s.config({ user: { token: 'old', tokenFile: 't' } }), bearer('old')),
  'refuses a missing tokenFile': (s) => one(s.config({ user: { tokenFile: 't' } }), 'tokenFile: ENOENT'),
  'sends a password': (s) =>
    one(s.config({ user: { username: 'a', password: 'b' } }), at('dev', { authorization: 'Basic YTpi' })),
  'refuses a token beside a password': (s) =>
    one(s.config({ user: { token: 't', username: 'a', password: 'b' } }), 'a token and a username'),
  'refuses a certificate without its key': (s) =>
    one(s.config({ user: { 'client-certificate-data': btoa(s.keys.ada.cert) } }), 'has no key'),
  'sends the token of an OIDC provider': (s) => {
    const token = `e30.${Buffer.from('{"exp":4102444800}').toString('base64url')}.c2ln`;
    const config = { 'id-token': token, 'client-id': 'c', 'idp-issuer-url': `https://127.0.0.1:${s.ports.prod}` };
    return one(s.config({ user: { 'auth-provider': { name: 'oidc', config } } }), bearer(token));
  },
  'impersonates a user with uid, groups and extras': (s) =>
    one(
      s.config({
        user: {
          token: 'dev',
          as: 'Zoë',
          'as-uid': '7',
          'as-groups': ['a,b', 'c'],
          'as-user-extra': { 'x.io/y': ['z'] },
        },
      }),
      at('dev', {
        'impersonate-user': ['Zoë'],
        'impersonate-uid': ['7'],
        'impersonate-group': ['a,b', 'c'],
        'impersonate-extra-x.io%2fy': ['z'],
      }),
    ),
  'refuses groups without a user': (s) => one(s.config({ user: { token: 't', 'as-groups': ['a'] } }), 'need a user'),

  'sends no credentials over plain HTTP': (s) => one(s.config({ at: 'plain' }), { ...anonymous, server: 'plain' }),
  'takes a server without a scheme for plain HTTP': (s) =>
    one(s.config({ at: 'plain', cluster: { server: `127.0.0.1:${s.ports.plain}` } }), {
      ...anonymous,
      server: 'plain',
    }),
  "keeps the server's path": (s) =>
    one(
      s.config({ cluster: { server: `https://127.0.0.1:${s.ports.dev}/k8s/c-1/` } }),
      at('dev', { prefix: '/k8s/c-1' }),
    ),
  'refuses a server of another name': (s) => one(s.config({ name: 'renamed' }), 'does not match'),
  'checks the server against tls-server-name': (s) =>
    one(s.config({ name: 'renamed', cluster: { 'tls-server-name': 'inner.test' } }), at('renamed')),
  'checks the server against an address in tls-server-name': (s) =>
    one(s.config({ name: 'renamed', cluster: { 'tls-server-name': '192.0.2.1' } }), at('renamed')),
  'refuses a server that lacks tls-server-name': (s) =>
    one(s.config({ cluster: { 'tls-server-name': 'inner.test' } }), 'does not match'),
  'refuses a server of an unknown authority': (s) =>
    one(s.config({ cluster: { 'certificate-authority-data': undefined } }), 'self-signed'),
  'skips the check when told yes': (s) =>
    one(stringify(s.config()).replace(/certificate-authority-data: \S+/, 'insecure-skip-tls-verify: yes'), at('dev')),
  'refuses to skip the check beside an authority': (s) =>
    one(s.config({ cluster: { 'insecure-skip-tls-verify': true } }), 'insecure-skip-tls-verify and'),

  'runs a plug-in with its arguments and variables': (s) =>
    signingIn(
      s,
      { args: ['get', 'token'], env: [{ name: 'REGION', value: 'eu' }] },
      reply({ token: 'issued' }),
      bearer('issued', ran({}, { args: 'get token', REGION: 'eu' })),
    ),
  'finds a plug-in on the PATH, and needs no interactiveMode in v1beta1': (s) =>
    signingIn(
      s,
      { command: 'sign-in', apiVersion: `${V1}beta1`, interactiveMode: undefined },
      reply({ token: 'issued' }, `${V1}beta1`),
      bearer('issued', ran({}, { apiVersion: `${V1}beta1` })),
    ),
  'tells a plug-in of the cluster': (s) => {
    const extensions = [{ name: 'client.authentication.k8s.io/exec', extension: { audience: 'a' } }];
    const config = s.config({
      user: exec({ provideClusterInfo: true }),
      cluster: { extensions, 'tls-server-name': 'api.test' },
    });
    const cluster = { ...config.clusters[0].cluster, config: { audience: 'a' } };
    delete cluster.extensions;
    return one(config, bearer('issued', ran({ cluster })), { reply: reply({ token: 'issued' }) });
  },
  "presents a plug-in's certificate": (s) =>
    signingIn(s, {}, reply({ clientCertificateData: s.keys.ada.cert, clientKeyData: s.keys.ada.key }), {
      ...anonymous,
      certificate: 'ada',
      ...ran(),
    }),
  'runs no plug-in beside a token': (s) => one(s.config({ user: { ...exec(), token: 'dev' } }), at('dev')),
  'refuses a plug-in that needs a terminal when there is none': (s) =>
    signingIn(s, { interactiveMode: 'Always' }, reply({ token: 't' }), 'needs a terminal'),
  'refuses a v1 plug-in without interactiveMode': (s) =>
    signingIn(s, { interactiveMode: undefined }, reply({ token: 't' }), 'exec.interactiveMode must be'),
  'refuses a reply of another version': (s) =>
    signingIn(s, {}, reply({ token: 'hunter2' }, `${V1}beta1`), 'no ExecCredential of'),
  'refuses a reply without credentials': (s) => signingIn(s, {}, reply({}), 'neither a token nor'),
  'refuses a reply that is no credential, and does not quote it': (s) => signingIn(s, {}, 'hunter2', 'must be a map'),
  'refuses when a plug-in fails': (s) => one(s.config({ user: exec() }), 'sign-in failed: it exited with 1'),
  'gives the hint of a plug-in that is missing': (s) =>
    signingIn(s, { command: './absent', installHint: 'Ask the platform team' }, '', 'not found. Ask the platform team'),

  'tunnels through proxy-url, with its password, whatever NO_PROXY says': (s) =>
    one(
      s.config({ host: 'api.test', cluster: { 'proxy-url': s.proxy.url.replace('//', '//me:p%40ss@') } }),
      at('dev', { via: 'CONNECT api.test as me:p@ss' }),
      {},
      { NO_PROXY: '*', HTTPS_PROXY: s.socks.url },
    ),
  'tunnels through a SOCKS proxy, which resolves the name': (s) =>
    one(s.config({ host: 'api.test', cluster: { 'proxy-url': s.socks.url } }), at('dev', { via: 'SOCKS api.test' })),
  "tunnels through a proxy that speaks TLS, checked against the cluster's authority": (s) =>
    one(
      s.config({ host: 'api.test', cluster: { 'proxy-url': s.secureProxy.url } }),
      at('dev', { via: 'CONNECT api.test' }),
    ),
  'checks the server behind a proxy': (s) =>
    one(s.config({ name: 'renamed', cluster: { 'proxy-url': s.proxy.url } }), 'does not match'),
  'refuses a proxy-url of another scheme': (s) =>
    one(s.config({ cluster: { 'proxy-url': 'ftp://me:hunter2@127.0.0.1' } }), 'proxy-url is not the URL'),
  'hands plain requests to HTTP_PROXY': (s) =>
    one(
      s.config({ at: 'plain', host: 'api.test' }),
      { ...anonymous, server: 'plain', via: 'GET http://api.test' },
      {},
      { HTTP_PROXY: s.proxy.url },
    ),
  'uses HTTPS_PROXY before https_proxy': (s) =>
    proxied(s, { HTTPS_PROXY: s.proxy.url, https_proxy: s.socks.url }, true),
  'uses https_proxy without a scheme': (s) => proxied(s, { https_proxy: s.proxy.url.replace('http://', '') }, true),
  'uses neither HTTP_PROXY nor ALL_PROXY for TLS': (s) =>
    proxied(s, { HTTP_PROXY: s.proxy.url, ALL_PROXY: s.proxy.url }, false),
  'uses no proxy for loopback': (s) => one(s.config(), at('dev'), {}, { HTTPS_PROXY: s.proxy.url }),
  'obeys NO_PROXY=*': noProxy('*', false),
  'obeys an address in NO_PROXY': noProxy('a.test, 0.0.0.0', false),
  'obeys a range in NO_PROXY': noProxy('0.0.0.0/8', false),
  'obeys a port in NO_PROXY': noProxy('0.0.0.0:PORT', false),
  'passes over other ports and ranges in NO_PROXY': noProxy('0.0.0.0:1,10.0.0.0/8,.0,,0.0.0.0/99', true),
  'passes over names in NO_PROXY that only look alike': (s) =>
    one(
      s.config({ host: 'api.test' }),
      at('dev', { via: 'CONNECT api.test' }),
      {},
      { HTTPS_PROXY: s.proxy.url, NO_PROXY: 'pi.test,.api.test,*.api.test,api,api.test:1' },
    ),
};

/** Nothing of the real environment but the PATH, so that neither client can find a real cluster. */
export const environmentOf = ({ home }: Stage, env = {}) => ({
  HOME: home,
  PATH: `${home}/bin:${process.env.PATH}`,
  ...env,
});
