import { mkdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { flinkDeployments } from '../../src/flink/kinds.js';
import { configMaps, serviceAccounts } from '../../src/kube/kinds.js';
import { loadSettings } from '../../src/operator/settings.js';
import { manifestOf, Rig } from '../support/rig.js';
import { LISTENING, scrape, scratchFolders } from './support.js';

const OP = 'kubernetes.operator.';

describe('reloading the settings', () => {
  const folderWith = scratchFolders();
  let rig, folder, revision;
  afterEach(() => rig.operator.stop());

  /** As the kubelet updates a ConfigMap volume. */
  function publish(text) {
    mkdirSync(join(folder, `..${++revision}`));
    writeFileSync(join(folder, `..${revision}/config.yaml`), text);
    symlinkSync(`..${revision}`, join(folder, '..data_tmp'));
    renameSync(join(folder, '..data_tmp'), join(folder, '..data'));
    rmSync(join(folder, `..${revision - 1}`), { recursive: true, force: true });
  }

  async function start(text, env = {}) {
    [rig, folder, revision] = [new Rig(), folderWith(), 0];
    publish(text);
    symlinkSync('..data/config.yaml', join(folder, 'config.yaml'));
    await rig.startOperator(
      {},
      { config: undefined, settings: () => loadSettings({ file: folder, env }), ...LISTENING },
    );
  }

  async function change(text) {
    publish(text);
    await rig.clock.advance(2000);
  }

  const shipped = () => JSON.stringify(rig.api.get(configMaps, { name: 'flink-config-orders' }).data);
  const messages = (level) => rig.logged(level).map(({ message }) => message);

  function createIn(namespace) {
    const metadata = { namespace, name: 'orders' };
    rig.api.create(serviceAccounts, { metadata: { namespace, name: 'flink' } });
    rig.api.create(flinkDeployments, { ...manifestOf(), metadata });
    return () => rig.api.get(flinkDeployments, metadata).status?.lifecycleState;
  }

  it('restarts no job for new defaults, gives them to the next upgrade, and logs no value', async () => {
    await start('s3.secret-key: first-secret');
    await rig.deploy();
    await change('s3.secret-key: second-secret\ntaskmanager.numberOfTaskSlots: 4');
    await rig.clock.advance(180_000);
    rig.expectUnbroken(1);
    expect(rig.holds('Ready')).to.be.an('object');
    rig.restart();
    await rig.ready();
    expect(shipped()).to.include('second-secret');
    expect(JSON.stringify(rig.logger.lines))
      .to.include('s3.secret-key')
      .and.not.match(/(first|second)-secret/);
  });

  it('takes on a new namespace, and leaves the jobs of a dropped one running', async () => {
    await start(`${OP}watched.namespaces: default`);
    const stateOfOther = createIn('other');
    await rig.deploy();
    expect(stateOfOther()).to.equal(undefined);
    await change(`${OP}watched.namespaces: other`);
    await rig.until(() => stateOfOther() === 'STABLE', 10_000);
    rig.restart();
    await rig.clock.advance(120_000);
    rig.expectUnbroken(1);
    expect((await scrape(rig.operator)).body).to.not.include('resource_namespace="default"');
    await change('');
    await rig.ready();
    rig.expectUnbroken(2);
  });

  it('lets an edit of the namespaces beat DEFAULT_WATCH_NAMESPACES', async () => {
    await start('', { DEFAULT_WATCH_NAMESPACES: 'default' });
    const stateOfOther = createIn('other');
    await rig.deploy();
    expect(stateOfOther()).to.equal(undefined);
    await change(`${OP}watched.namespaces: default,other`);
    await rig.until(() => stateOfOther() === 'STABLE', 10_000);
    expect(messages('warn')).to.deep.equal([]);
  });

  it('says once that WATCH_NAMESPACES beats an edit', async () => {
    await start(`${OP}watched.namespaces: default`, { WATCH_NAMESPACES: 'default' });
    expect(messages('warn')).to.deep.equal([]);
    await change(`${OP}watched.namespaces: other`);
    await rig.clock.advance(10_000);
    expect(messages('warn')).to.deep.equal([`${OP}watched.namespaces: WATCH_NAMESPACES beats the file`]);
  });

  it('keeps the old settings while the file is bad, and says so once', async () => {
    await start('my.key: old');
    await change(`my.key: new\n${OP}reconcile.interval: soon`);
    await rig.deploy();
    expect(shipped()).to.include('my.key: old');
    expect(messages('error')).to.have.length(1);
    expect(messages('error')[0]).to.include(`${OP}reconcile.interval`);
    expect((await scrape(rig.operator)).sum('settings_refused')).to.equal(1);
    await change('my.key: new');
    expect((await scrape(rig.operator)).sum('settings_refused')).to.equal(0);
  });

  it('does not act on a file that is empty only while it is being saved', async () => {
    const text = `${OP}watched.namespaces: default`;
    await start(text);
    publish('');
    await rig.clock.advance(1100);
    await change(text);
    expect(messages('info')).to.not.include('Settings reloaded');
  });

  it('names unknown keys once, and options that need a restart', async () => {
    const typo = `${OP}reconcile.intervall: 1 s\n${OP}dynamic.namespaces.enabled: false\n`;
    await start(`${typo}${OP}watched.namespaces: default`);
    const stateOfOther = createIn('other');
    await change(`${typo}${OP}watched.namespaces: other\n${OP}label.selector: a=b`);
    expect(stateOfOther()).to.equal(undefined);
    expect(messages('warn')).to.deep.equal([
      `${OP}reconcile.intervall: is not a known option. The nearest is ${OP}reconcile.interval`,
      `${OP}watched.namespaces: takes effect when the operator restarts`,
      `${OP}label.selector: takes effect when the operator restarts`,
    ]);
  });

  it('can be turned off', async () => {
    await start(`${OP}dynamic.config.enabled: false`);
    await change('my.key: new');
    expect(messages('info')).to.not.include('Settings reloaded');
  });
});
