import { expect } from 'chai';
import { placeOf } from '../../../src/flink/storage/access.js';
import { S3_KEYS, tenantOf } from './support.js';

describe('placeOf', () => {
  const allowed = { 'storage.allowed-locations': 's3://lake/team;s3a://whole;file:///data/team/' };

  for (const [uri, place] of [
    ['s3://lake/team', { bucket: 'lake', key: 'team' }],
    ['s3p://lake//team/./cp/', { bucket: 'lake', key: 'team/cp' }],
    ['s3://whole', { bucket: 'whole', key: '' }],
    ['s3://lake/team/a b%2F?c', { key: 'team/a b%2F?c' }],
    ['file:///data/team/cp', { path: '/data/team/cp', root: '/data/team' }],
    ['file:/data/team', { path: '/data/team' }],
    ['/data/team/cp/', { path: '/data/team/cp' }],
  ]) {
    it(`allows ${uri}`, () => expect(placeOf(tenantOf(allowed), uri)).to.include(place));
  }

  for (const [uri, reason] of [
    ['s3://lake/team-b', 'allowed-locations for namespace prod'],
    ['s3://lake', 'allowed-locations'],
    ['s3://lakes/team', 'allowed-locations'],
    ['s3://other/data/team', 'allowed-locations'],
    ['file:///team', 'allowed-locations'],
    ['file:///data/team-b', 'allowed-locations'],
    ['s3://lake/team/../b', 'reads only'],
    ['s3://lake/team/..\\b', 'reads only'],
    ['file:///data/team/../b', 'reads only'],
    ['file://data/team', 'reads only'],
    ['s3://key:hunter2@lake/team', 'reads only'],
    ['hdfs:///data/team', 'reads only'],
  ]) {
    it(`refuses ${uri}`, () => expect(() => placeOf(tenantOf(allowed), uri)).to.throw(reason));
  }

  it('goes by the namespace, and takes no permission from the resource', () => {
    const grant = (namespace) => ({
      [`default-configuration.namespace.${namespace}.kubernetes.operator.storage.allowed-locations`]: 's3://lake',
    });
    expect(placeOf(tenantOf(grant('prod')), 's3://lake/a')).to.include({ key: 'a' });
    const own = { 'kubernetes.operator.storage.allowed-locations': 's3://lake' };
    expect(() => placeOf(tenantOf(grant('test'), own), 's3://lake/a')).to.throw('allowed-locations');
  });

  for (const [mounts, path, root] of [
    ['/data:/mnt/a', '/mnt/a/team/cp', '/mnt/a/team'],
    ['/data:/mnt/a,/data/team/cp:/mnt/b', '/mnt/b', '/mnt/b'],
    ['/dat:/mnt/a', '/data/team/cp', '/data/team'],
  ]) {
    it(`finds a folder under the mounts ${mounts}`, () => {
      const tenant = tenantOf({ ...allowed, 'storage.mounts': mounts });
      expect(placeOf(tenant, 'file:///data/team/cp')).to.include({ path, root });
    });
  }

  describe('S3 endpoints', () => {
    const settings = { ...allowed, 'storage.s3.allowed-endpoints': 'http://minio.test:9000/, ceph.test' };
    const connect = (config, defaults?) => placeOf(tenantOf(settings, config, defaults), 's3://lake/team').connection;
    const own = { 's3.endpoint': 'https://own.test' };

    for (const [behaviour, config, endpoint, defaults] of [
      ['none means Amazon', {}, undefined],
      ["Amazon's global one for none", {}, undefined, { 's3.endpoint': 's3.amazonaws.com' }],
      ['a listed one', { 's3.endpoint': 'http://minio.test:9000' }, 'http://minio.test:9000'],
      ['another spelling', { 'fs.s3a.endpoint': 'CEPH.test:443' }, 'https://ceph.test'],
      ["the administrator's default", {}, 'https://own.test', own],
    ]) {
      it(`takes ${behaviour}`, () => expect(connect(config, defaults).endpoint).to.equal(endpoint));
    }

    for (const [behaviour, config, defaults] of [
      ['an unlisted one, even with keys', { ...S3_KEYS, 's3.endpoint': 'https://other.test' }],
      ['a listed host without its TLS', { 's3.endpoint': 'ceph.test', 's3.connection.ssl.enabled': 'false' }],
      ['a listed one as a user name', { 's3.endpoint': 'https://ceph.test@other.test' }],
      ['one for the bucket alone', { 'fs.s3a.bucket.lake.endpoint': 'other.test' }],
      ["blanking the administrator's", { 's3.endpoint': '' }, own],
    ]) {
      it(`refuses ${behaviour}`, () => expect(() => connect(config, defaults)).to.throw('allowed-endpoints'));
    }

    for (const [endpoint, region, config] of [
      ['s3.eu-west-1.amazonaws.com', 'eu-west-1'],
      ['https://s3-us-gov-west-1.amazonaws.com', 'us-gov-west-1'],
      ['s3-fips.dualstack.us-east-2.amazonaws.com', 'us-east-2'],
      ['s3.cn-north-1.amazonaws.com.cn', 'cn-north-1'],
      ['bucket.vpce-1a2b-3c4d.s3.eu-central-1.vpce.amazonaws.com', 'eu-central-1'],
      ['s3.example.com', undefined],
      ['s3.eu-west-1.amazonaws.com', 'eu-west-2', { 's3.endpoint.region': 'eu-west-2' }],
    ]) {
      it(`signs for ${region ?? "the operator's region"} at ${endpoint}`, () =>
        expect(connect(config ?? {}, { 's3.endpoint': endpoint }).region).to.equal(region));
    }

    it('refuses a region that would change the host', () =>
      expect(() => connect({ 's3.region': 'other.test/' })).to.throw('region'));
  });
});
