import { join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node';
import { expect } from 'chai';
import { optionWarnings } from '../../src/api/options.js';
import { describeError } from '../../src/kube/errors.js';
import { usesPodAccount } from '../../src/kube/connection/load.js';
import { loadSettings } from '../../src/operator/settings.js';
import { scratchFolders } from './support.js';

const OP = 'kubernetes.operator.';

describe("the operator's settings", () => {
  const folderWith = scratchFolders();
  const load = (files, more = {}) => loadSettings({ file: folderWith(files), ...more });
  const failureOf = (files, more = {}) => {
    try {
      load(files, more);
    } catch (error) {
      return describeError(error);
    }
  };

  const readings = [
    ['nested keys', 'config.yaml', 'a:\n  b.c: 1\n  d:\n    e: x\n', { 'a.b.c': '1', 'a.d.e': 'x' }],
    ['scalars as written', 'config.yaml', 'a: 1.20\nb: 007\nc: on\n', { a: '1.20', b: '007', c: 'on' }],
    ['quotes and comments', 'config.yaml', '---\na: "x # y" # why\n', { a: 'x # y' }],
    ['lists', 'config.yaml', 'a:\n  - x\n  - y;z\n', { a: "x;'y;z'" }],
    ['aliases', 'config.yaml', 'a: &x 1\nb: *x\n', { a: '1', b: '1' }],
    ['an appended block', 'config.yaml', 'a:\n  b: 1\n  c: 1\na:\n  c: 2\n', { 'a.b': '1', 'a.c': '2' }],
    ['only comments', 'config.yaml', '# nothing\n', {}],
    ['quotes as text, up to a #', 'flink-conf.yaml', 'a: "x # y"\nb: c: [d\n', { a: '"x', b: 'c: [d' }],
    ['repeated and empty keys', 'flink-conf.yaml', 'a: 1\nb:\na: 2\n', { a: '2' }],
    ['indented lines', 'flink-conf.yaml', '  a: 1\n    b : 2  \n', { a: '1', b: '2' }],
  ];
  for (const [what, name, text, config] of readings) {
    it(`reads ${what} in ${name}, with any line ends`, () => {
      expect(load({ [name]: text }).config).to.deep.equal(config);
      expect(load({ [name]: `\ufeff${text.replaceAll('\n', '\r\n')}` }).config).to.deep.equal(config);
      expect(load({ [name]: `# a comment\n${text}`.replaceAll('\n', '\r') }).config).to.deep.equal(config);
    });
  }

  const elected = `${OP}leader-election.enabled: true\n${OP}leader-election.lease-name: x\n`;
  const refusals = [
    ['config.yaml', `${OP}reconcile.interval: hunter2`, /reconcile\.interval: must be a duration/],
    ['config.yaml', `${OP}watched.namespaces: team a`, /watched\.namespaces: must be a list of namespaces/],
    ['config.yaml', `${OP}leader-election.enabled: true`, /lease-name: is required/],
    ['config.yaml', `${elected}${OP}leader-election.renew-deadline: 15 s`, /renew-deadline: must be shorter/],
    ['config.yaml', `${elected}${OP}leader-election.retry-period: 10 s`, /retry-period: must be shorter/],
    ['config.yaml', 'a: 1\ns3.secret-key: "hunter2\n', /config\.yaml: line \d is not valid YAML/],
    ['config.yaml', 'a: 1\n---\nb: hunter2\n', /line 2 is not valid YAML \(multiple docs\)/],
    ['config.yaml', 'a=hunter2\n', /must be a map/],
    ['config.yaml', Buffer.from('\ufeffa: 1\n', 'utf16le'), /config\.yaml: .*utf-8/],
    ['config.yaml', '#'.repeat(2 ** 20 + 1), /larger than 1 MiB/],
    ['flink-conf.yaml', 'a: 1\ns3.secret-key:hunter2\n', /line 2 is not of the form/],
    ['flink-conf.yaml', 'kubernetes:\n  operator: hunter2\n', /line 2 is nested under kubernetes/],
    ['other.txt', '', /holds neither/],
  ];
  for (const [name, text, message] of refusals) {
    it(`refuses with ${message.source}, quoting no value`, () => {
      expect(failureOf({ [name]: text }))
        .to.match(message)
        .and.not.include('hunter2');
    });
  }

  it('prefers flink-conf.yaml in a folder, and reads a file of any other name as YAML', () => {
    const folder = folderWith({ 'flink-conf.yaml': 'a: "1"', 'config.yaml': 'a: 2', 'mine.yml': 'a: "3"' });
    expect(loadSettings({ file: folder }).config).to.deep.equal({ a: '"1"' });
    expect(loadSettings({ file: join(folder, 'mine.yml') }).config).to.deep.equal({ a: '3' });
    expect(() => loadSettings({ file: join(folder, 'absent.yaml') })).to.throw(/absent\.yaml does not exist/);
  });

  it('lays the override folder, WATCH_NAMESPACES and overrides over the file', () => {
    const watched = `${OP}watched.namespaces`;
    const env = {
      FLINK_CONF_DIR: folderWith({ 'config.yaml': `a: 1\nb: 1\nc: 1\n${watched}: x` }),
      CONF_OVERRIDE_DIR: folderWith({ 'flink-conf.yaml': 'b: 2\nc: 2' }),
      WATCH_NAMESPACES: 'y,z',
    };
    const { config } = loadSettings({ env, overrides: { c: '3' } });
    expect(config).to.deep.equal({ a: '1', b: '2', c: '3', [watched]: 'y,z' });
    expect(loadSettings({ env: { ...env, WATCH_NAMESPACES: ' ' } }).config[watched]).to.equal('x');
    expect(load({ 'config.yaml': 'a: 4' }, { env }).config).to.include({ a: '4', b: '2' });
  });

  it("takes the log files beside it and Hadoop's files, but no empty one", () => {
    const home = folderWith({ 'etc/hadoop/core-site.xml': '<home/>', 'dir/hdfs-site.xml': '<dir/>' });
    const files = { 'config.yaml': '', 'log4j-console.properties': '\ufeffa = b', 'logback-console.xml': '\n' };
    const settings = load(files, { env: { HADOOP_HOME: home } });
    expect(settings.logFiles).to.deep.equal({ 'log4j-console.properties': 'a = b' });
    expect(settings.hadoopFiles).to.deep.equal({ 'core-site.xml': '<home/>' });
    const env = { HADOOP_HOME: home, HADOOP_CONF_DIR: join(home, 'dir') };
    expect(load(files, { env }).hadoopFiles).to.deep.equal({ 'hdfs-site.xml': '<dir/>' });
    expect(String(settings.readFile(join(home, 'dir/hdfs-site.xml')))).to.equal('<dir/>');
    expect(() => settings.readFile(home)).to.throw(/not a regular file/);
  });

  it("refuses an option's bare name as an override, and warns of it in a file", () => {
    expect(() => loadSettings({ overrides: { 'reconcile.interval': '5 s' } })).to.throw(`${OP}reconcile.interval`);
    const { config } = load({ 'config.yaml': 'reconcile.interval: 5 s\nparallelism.default: 2' });
    expect(optionWarnings(config).map(({ fix }) => fix)).to.deep.equal([`The option is ${OP}reconcile.interval`]);
  });

  it('warns of defaults for a version that no resource can have', () => {
    const key = (version) => `${OP}default-configuration.flink-version.${version}.a`;
    const config = { [key('1_20')]: '1', [key('v1_19+')]: '1' };
    expect(optionWarnings(config).map(({ field }) => field)).to.deep.equal([key('1_20')]);
  });

  it("takes itself to be inside the cluster only with the pod's own credentials", () => {
    const [own, lookalike] = [new KubeConfig(), new KubeConfig()];
    own.loadFromCluster();
    lookalike.loadFromOptions({ ...own, users: [{ name: own.users[0].name, token: 'another' }] });
    expect([own, lookalike, undefined].map((config) => usesPodAccount(config))).to.deep.equal([true, false, false]);
  });
});
