import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import http from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { modelOf } from '../specs.js';

// No test may make the S3 client ask a cloud for credentials.
process.env.AWS_EC2_METADATA_DISABLED = 'true';
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

// Nor may one use the machine's proxy.
for (const name of Object.keys(process.env)) if (/^(https?|no)_proxy$/i.test(name)) delete process.env[name];

export const S3_KEYS = { 's3.access-key': 'tenant-key', 's3.secret-key': 'hunter2', 's3.path.style.access': 'true' };

/** A job in namespace `prod`. `settings` are the operator's options, and `defaults` the rest of its configuration. */
export function tenantOf(settings = {}, config = {}, defaults = {}) {
  const options = Object.entries(settings).map(([key, value]) => [`kubernetes.operator.${key}`, value]);
  return modelOf({ config }, { config: { ...Object.fromEntries(options), ...defaults } });
}

/** Gives the enclosing `describe` loopback servers and folders that go after each test. */
export function fixtures() {
  const cleanUps = [];
  afterEach(() => cleanUps.splice(0).forEach((cleanUp) => cleanUp()));
  return {
    async serve(handler) {
      const requests = [];
      const server = http.createServer((request, response) => (requests.push(request), handler(request, response)));
      await once(server.listen(0, '127.0.0.1'), 'listening');
      cleanUps.push(() => server.close().closeAllConnections());
      const { port } = server.address();
      return { requests, port, url: `http://127.0.0.1:${port}` };
    },
    /** `files` are relative paths, each with its modification time in seconds. */
    folder(files = {}) {
      const folder = mkdtempSync(join(tmpdir(), 'storage-'));
      cleanUps.push(() => rmSync(folder, { recursive: true }));
      for (const [name, seconds] of Object.entries(files)) {
        const path = join(folder, name);
        mkdirSync(dirname(path), { recursive: true });
        writeFileSync(path, '');
        utimesSync(path, seconds, seconds);
      }
      return folder;
    },
  };
}

export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error('it did not fail')),
    (error) => error,
  );
