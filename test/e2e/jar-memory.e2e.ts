import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect } from 'chai';
import { memoryOf } from './support/memory.js';
import { sessionScenario } from './support/session.js';
import { until } from './support/wait.js';

const PORT = 18333;
const STORE = `http://127.0.0.1:${PORT}`;

describe('a 200 MiB jar', () => {
  const test = sessionScenario({
    settings: {
      'user.artifacts.allowed-schemes': 'http;s3',
      'storage.allowed-locations': 's3://jars',
      'storage.s3.allowed-endpoints': STORE,
    },
    configuration: {
      'rest.server.max-content-length': String(300 * 2 ** 20),
      's3.endpoint': STORE,
      's3.path.style.access': 'true',
      's3.access-key': 'any',
      's3.secret-key': 'any',
    },
  });
  let jar: Buffer;
  // To read an object, S3 is plain HTTP.
  const server = createServer((_, response) => response.end(jar));

  before('serve it', async () => {
    // A zip file is read from its end, and may begin with anything.
    jar = Buffer.concat([Buffer.alloc(200 * 2 ** 20), readFileSync(join(test.cluster.folder, 'witness.jar'))]);
    await once(server.listen(PORT, '127.0.0.1'), 'listening');
  });
  after('stop serving it', () => void server.close());

  for (const jarURI of [`${STORE}/jars/large.jar`, 's3://jars/large.jar']) {
    it(`adds under 50 MB to an operator that has just started, from ${jarURI}`, async () => {
      const { operator, job } = test;
      await operator.stop();
      const began = Date.now();
      await operator.start();
      const { text } = await until('its start', () => operator.lines('info').find(({ at }) => at > began));
      await until('its caches', async () => (await fetch(`http://127.0.0.1:${JSON.parse(text).port}/readyz`)).ok);

      const before = memoryOf(operator.pid, 'VmRSS');
      await job.restores(() => job.edit({ job: { jarURI } }));
      const added = memoryOf(operator.pid, 'VmHWM') - before;
      console.log(`      ${added.toFixed(1)} MB on top of ${before.toFixed(1)} MB`);
      expect(added).to.be.below(50);
    });
  }
});
