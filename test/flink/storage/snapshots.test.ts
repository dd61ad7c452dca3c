import { symlinkSync } from 'node:fs';
import { expect } from 'chai';
import { openStorage } from '../../../src/flink/storage/open.js';
import { survey } from '../../../src/flink/storage/snapshots.js';
import { StorageError } from '../../../src/flink/storage/storage.js';
import { systemClock } from '../../../src/kube/clock.js';
import { VirtualClock } from '../../../src/testing/index.js';
import { failureOf, fixtures, S3_KEYS, tenantOf } from './support.js';

const [JOB, LOOKALIKE, OTHER] = ['abcdef1', 'abcdef2', '1'].map((start) => start.padEnd(32, '0'));
const FILES = {
  [`cp/${JOB}/chk-9/_metadata`]: 20,
  [`cp/${JOB}/chk-10/_metadata`]: 20,
  [`cp/${JOB}/chk-11/_metadata.inprogress`]: 40,
  [`cp/${JOB}/shared/data`]: 40,
  [`cp/${LOOKALIKE}/chk-1/_metadata`]: 50,
  [`cp/${OTHER}/chk-1/_metadata`]: 50,
  'sp/savepoint-abcdef-0001/_metadata': 10,
  'sp/savepoint-abcdef-0002/_metadata': 30,
  'sp/savepoint-abcdef-0003/data': 60,
  'sp/savepoint-100000-0001/_metadata': 60,
};
const NEWEST_FIRST = ['sp/savepoint-abcdef-0002', `cp/${JOB}/chk-10`, `cp/${JOB}/chk-9`, 'sp/savepoint-abcdef-0001'];

const search = (tenant, base, more = {}) =>
  survey(
    {
      tenant,
      checkpointDir: `${base}/cp/`,
      savepointDir: `${base}/sp`,
      open: openStorage,
      clock: systemClock,
      ...more,
    },
    [JOB],
  );

async function expectUnknown(searching, reason) {
  const error = await failureOf(searching);
  expect(error).to.be.instanceOf(StorageError);
  expect(error.message).to.include(reason).and.not.include('tenant-key');
}

describe('survey', () => {
  const { folder, serve } = fixtures();

  describe('of a folder', () => {
    const mounted = (at, config?) =>
      tenantOf({ 'storage.allowed-locations': '/data', 'storage.mounts': `/data:${at}` }, config);

    it("gives one job's complete snapshots, newest first, as its pods name them", async () => {
      const { snapshots, runs, lookalikes } = await search(mounted(folder(FILES)), 'file:///data');
      expect(snapshots.map(({ path }) => path)).to.deep.equal(NEWEST_FIRST.map((path) => `file:///data/${path}`));
      expect({ runs, lookalikes }).to.deep.equal({ runs: [JOB], lookalikes: [LOOKALIKE] });
    });

    for (const key of ['execution.checkpointing.create-subdir', 'state.checkpoints.create-subdir']) {
      it(`finds checkpoints that ${key} does not file by job`, async () => {
        const tenant = mounted(folder({ 'cp/chk-3/_metadata': 1 }), { [key]: 'false' });
        expect((await search(tenant, 'file:///data')).snapshots[0]).to.include({ path: 'file:///data/cp/chk-3' });
      });
    }

    it('takes a directory that Flink has not made yet for empty', async () =>
      expect((await search(mounted(folder()), 'file:///data/new')).folders).to.deep.equal([]));

    it('does not take a missing volume for empty', () =>
      expectUnknown(search(mounted(`${folder()}/absent`), 'file:///data'), 'nothing mounted'));

    it('does not take an unreadable directory for empty', () =>
      expectUnknown(
        search(mounted(folder({ sp: 1 })), 'file:///data'),
        'savepoint directory: the file system answered',
      ));

    for (const [link, target] of [
      ['cp', 'cp'],
      [`cp/${JOB}`, `cp/${JOB}`],
      [`cp/${JOB}`, 'nowhere'],
    ]) {
      it(`follows no link from ${link} to ${target} outside`, () => {
        const root = folder(link === 'cp' ? {} : { 'cp/file': 1 });
        symlinkSync(`${folder(FILES)}/${target}`, `${root}/${link}`);
        return expectUnknown(search(mounted(root), 'file:///data'), 'leads out');
      });
    }

    it('follows a link that stays inside', async () => {
      const root = folder(FILES);
      symlinkSync('.', `${root}/alias`);
      expect((await search(mounted(root), 'file:///data/alias')).snapshots).to.have.length(4);
    });

    it('gives up on a store that hangs', async () => {
      const clock = new VirtualClock();
      const open = async () => ({ list: () => new Promise(() => undefined), close: () => undefined });
      const outcome = expectUnknown(search(mounted('/none'), 'file:///data', { clock, open }), 'storage.timeout');
      await clock.advance(60_000);
      await outcome;
    });
  });

  describe('of S3', () => {
    async function tenantAt(handler, config = {}) {
      const { url, requests } = await serve(handler);
      const settings = { 'storage.allowed-locations': 's3://lake/team', 'storage.s3.allowed-endpoints': url };
      return { requests, tenant: tenantOf(settings, { ...S3_KEYS, 's3.endpoint': url, ...config }) };
    }

    /** One name to a page. */
    function listObjects(request, response) {
      const query = new URL(request.url, 'http://s3').searchParams;
      const [prefix, index] = [query.get('prefix'), Number(query.get('continuation-token'))];
      const entries = Object.entries(FILES).flatMap(([name, seconds]) => {
        const key = `team/${name}`;
        const end = key.indexOf('/', prefix.length) + 1;
        if (!key.startsWith(prefix)) return [];
        if (end) return `<CommonPrefixes><Prefix>${key.slice(0, end)}</Prefix></CommonPrefixes>`;
        return `<Contents><Key>${key}</Key><LastModified>${new Date(seconds * 1000).toISOString()}</LastModified></Contents>`;
      });
      const [entry = '', next] = [...new Set(entries)].slice(index);
      const more = `<IsTruncated>${!!next}</IsTruncated><NextContinuationToken>${index + 1}</NextContinuationToken>`;
      response.end(`<ListBucketResult>${more}${entry}</ListBucketResult>`);
    }

    it("reads every page with the job's keys, and leaves the entropy marker out", async () => {
      const { tenant, requests } = await tenantAt(listObjects, { 's3.entropy.key': '_e_' });
      const { snapshots } = await search(tenant, 's3p://lake/_e_/team');
      expect(snapshots.map(({ path }) => path)).to.deep.equal(NEWEST_FIRST.map((path) => `s3p://lake/team/${path}`));
      expect(requests[0].headers.authorization).to.include('tenant-key');
    });

    for (const [status, body, reason] of [
      [403, '<Error><Code>AccessDenied</Code><Message>tenant-key</Message></Error>', '403 AccessDenied'],
      [404, '<Error><Code>NoSuchBucket</Code></Error>', '404 NoSuchBucket'],
      [200, '<html><body>Sign in</body></html>', 'not an S3 listing'],
      [200, '', 'not an S3 listing'],
    ]) {
      it(`does not take ${status} ${body.slice(0, 26)} for empty`, async () => {
        const { tenant } = await tenantAt((_, response) => response.writeHead(status).end(body));
        await expectUnknown(search(tenant, 's3://lake/team'), reason);
      });
    }
  });
});
