import { expect } from 'chai';
import { isSecretField, isSecretValue, redactor } from '../../src/flink/redact.js';
import { mainContainer, specOf } from './specs.js';

const env = (name, value) => ({ podTemplate: mainContainer({ env: [{ name, value }] }) });

describe('redactor', () => {
  it("hides a URL's password that has a slash, but no path after a port", () => {
    const shown = redactor()('s3://AKIA:ab/c+d@lake/cp and https://repo:8443/a/b@1.jar');
    expect(shown).to.equal('s3://AKIA:***@lake/cp and https://repo:8443/a/b@1.jar');
  });

  const secret = 'sw0rd+fish';
  const places = {
    'a sensitive key': { config: { 's3.secret-key': secret } },
    'a nested key': { config: { fs: { azure: { account: { key: { lake: secret } } } } } },
    "an application's key": { config: { 'acme.x': secret } },
    'a variable in the configuration': { config: { 'containerized.master.env.X': secret } },
    'job parameters': { config: { 'pipeline.global-job-parameters': `a:1,db:${secret}` } },
    'a URL': { config: { 'state.checkpoints.dir': `s3://user:${secret}@lake/cp` } },
    "a volume's driver": {
      podTemplate: { spec: { volumes: [{ name: 'v', csi: { volumeAttributes: { secretAccessKey: secret } } }] } },
    },
    'a signed URL': { job: { jarURI: `https://store/job.jar?X-Amz-Signature=${secret}&a=1` } },
    'a JAAS line': { config: { 'sasl.jaas.config': `Plain required username="u" password="${secret}";` } },
    'a JVM option': { config: { 'env.java.opts.all': `-Xss1m -Djavax.net.ssl.keyStorePassword=${secret} -Da=b` } },
    'a header': { config: { 'kubernetes.operator.user.artifacts.http.header': `Authorization:Bearer ${secret}` } },
    "a reporter's headers": {
      config: { 'metrics.reporter.otel.exporter.headers': `x-tenant=acme,x-honeycomb-team=${secret}` },
    },
    'a bearer in a list of headers': {
      config: { 'traces.reporter.otel.exporter.headers': `Authorization=Bearer ${secret}` },
    },
    "a URL's code": { job: { jarURI: `https://store/job.jar?code=${encodeURIComponent(secret)}` } },
    'any parameter of a URL': { job: { jarURI: `https://store/job.jar?v=1&t=${secret}` } },
    'a JVM option with a short name': { config: { 'env.java.opts.all': `-Ddb.pw=${secret} -Da=b` } },
    'a JVM option in camel case': { config: { 'env.java.opts.all': `-DdbPwd=${secret}` } },
    'a variable': env('X', secret),
    'an argument': { job: { args: [secret] } },
    'an option of the job': { job: { args: [`--db=${secret}`] } },
    'an SQL script': { job: { args: [`CREATE TABLE t WITH ('password' = '${secret}')`] } },
    'arguments that are no list': { job: { args: secret } },
  };
  for (const [place, fields] of Object.entries(places)) {
    it(`hides a value from ${place}`, () =>
      expect(redactor({}, specOf(fields))(`Bad value "${secret}".`)).to.equal('Bad value "***".'));
  }

  it('hides a short password as a word of its own', () => {
    expect(redactor(specOf({ job: { args: ['--password', 'port'] } }))('port is not supported')).to.equal(
      '*** is not supported',
    );
  });

  it('hides a value that comes back escaped', () => {
    const value = 'a"b\\c\nd-e';
    expect(redactor(specOf(env('X', value)))(JSON.stringify({ value }))).to.equal('{"value":"***"}');
  });

  it('leaves ordinary messages alone', () => {
    const spec = specOf({
      config: { 'acme.on': true, 'acme.n': 404, 'kubernetes.secrets': 'db-secret:/etc/db', 'state.backend': 'rocksdb' },
      job: { args: ['--input', 'a', 'savepoint', '', '8081'] },
      ...env('IMAGE', 'flink:1.20'),
    });
    const message =
      'true: a savepoint of flink:1.20 with rocksdb failed on 8081 (404), secret "db-secret" not found at /etc/db, see --input';
    expect(redactor(spec, undefined, 'junk')(message)).to.equal(message);
  });

  for (const [args, isSecret] of [
    [['--topic', 'orders-v2'], false],
    [['--brokers', 'kafka1:9092,kafka2.prod.svc:9092'], false],
    [['--out=s3://lake/orders/2030-01-01'], false],
    [['--window', '500ms'], false],
    [['com.acme.OrderJob'], false],
    [['--password'], false],
    [['--password', 'swordfish'], true],
    [['--dbPw', 'swordfish'], true],
    [['--dbpass', 'swordfish'], true],
    [['--mysqlpwd=swordfish'], true],
    [['--adminpw', 'swordfish'], true],
    [['--passcode', '20304050'], true],
    [['--bypass', 'validation'], false],
    [['-p', 'swordfish'], true],
    [['db.password', 'swordfish'], true],
    [['-Ddb.pw=swordfish'], true],
    [['--db', 'hunter2'], true],
    [['--db', 'jdbc:mysql://me:swordfish@db/a'], true],
    [['AKIAIOSFODNN7EXAMPLE'], true],
    [['3f2b8c1e-9a4d-4e7b-b1c2-5d6e7f8a9b0c'], true],
  ]) {
    it(`${isSecret ? 'hides' : 'shows'} the last of the arguments ${args.join(' ')}`, () => {
      const [spec, last] = [specOf({ job: { args } }), args.at(-1)];
      expect(isSecretValue(`spec.job.args[${args.length - 1}]`, last, [spec])).to.equal(isSecret);
      expect(redactor(spec)(`Bad: ${last}`).includes(last)).to.equal(!isSecret);
    });
  }

  it('knows which fields of a diff to hide', () => {
    const hidden = [
      'job.args[0]',
      'flinkConfiguration.s3.access-key',
      'flinkConfiguration.acme.x',
      'flinkConfiguration.metrics.reporter.otel.exporter.headers',
      'flinkConfiguration.env.java.opts',
      'podTemplate.spec.containers[0].env[1].value',
    ];
    const shown = [
      'image',
      'job.parallelism',
      'flinkConfiguration.state.backend',
      'podTemplate.spec.containers[0].env[1].name',
    ];
    expect([...hidden, ...shown].filter((field) => isSecretField(`spec.${field}`))).to.eql(hidden);
  });
});
