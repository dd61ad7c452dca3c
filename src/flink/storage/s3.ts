import { proxyAgent } from '../../kube/connection/proxy-agent.js';
import { ProxyError, proxyFor } from '../../kube/connection/proxy-choice.js';
import { type Listing, type S3Connection, type S3Place, type Storage, StorageError } from './storage.js';

/** At 1,000 names a page. */
const MAX_PAGES = 100;

async function connect({ endpoint, region, pathStyle, credentials }: S3Connection) {
  const { S3Client, ...commands } = await import('./s3-client.js');
  // The host depends on the bucket and on redirects, and the client's sign-in at STS uses these too.
  const [httpAgent, httpsAgent] = ['http:', 'https:'].map((scheme) =>
    proxyAgent(scheme, { keepAlive: true, proxyFor }),
  );
  const client = new S3Client({
    endpoint,
    credentials,
    requestHandler: { httpAgent, httpsAgent },
    forcePathStyle: pathStyle,
    region: region ?? process.env.AWS_REGION ?? 'us-east-1',
    followRegionRedirects: endpoint === undefined,
  });
  return { client, ...commands };
}

/** A server's own message may quote the request, with its access key or token, so only the code is passed on. */
function refusal(cause: unknown): never {
  if (cause instanceof ProxyError) throw new StorageError(cause.message);
  const { name, code, $metadata } = cause as Error & { code?: string; $metadata?: { httpStatusCode?: number } };
  const what = (code ?? name).slice(0, 64);
  const status = $metadata?.httpStatusCode;
  if (name === 'CredentialsProviderError') throw new StorageError('neither the job nor the operator has keys for S3');
  throw new StorageError(status ? `S3 answered ${status} ${what}` : `S3 was not reached (${what})`);
}

export async function openS3({ bucket, key, connection }: S3Place, abortSignal: AbortSignal): Promise<Storage> {
  const { client, ListObjectsV2Command } = await connect(connection);
  return {
    async list(folder, prefix) {
      const base = [key, ...folder].map((name) => name && `${name}/`).join('');
      const listing: Listing = { folders: [], files: [] };
      let ContinuationToken: string | undefined;
      for (let pages = 0; pages < MAX_PAGES; pages++) {
        const request = { Bucket: bucket, Prefix: base + prefix, Delimiter: '/', ContinuationToken };
        const page = await client.send(new ListObjectsV2Command(request), { abortSignal }).catch(refusal);
        // The client reads any well-formed page, such as a proxy's, as a listing with nothing in it.
        if (page.IsTruncated === undefined) throw new StorageError('the reply is not an S3 listing');
        for (const { Prefix = '' } of page.CommonPrefixes ?? []) listing.folders.push(Prefix.slice(base.length, -1));
        for (const { Key = '', LastModified } of page.Contents ?? []) {
          if (!LastModified) throw new StorageError('the S3 listing has no modification times');
          if (Key !== base) listing.files.push({ name: Key.slice(base.length), modifiedAt: LastModified.getTime() });
        }
        if (!page.IsTruncated) return listing;
        ContinuationToken = page.NextContinuationToken;
      }
      throw new StorageError(`the S3 listing does not end within ${MAX_PAGES} pages`);
    },
    close: () => client.destroy(),
  };
}

export async function* readS3({ bucket, key, connection }: S3Place, abortSignal: AbortSignal) {
  const { client, GetObjectCommand } = await connect(connection);
  try {
    const request = new GetObjectCommand({ Bucket: bucket, Key: key });
    const { Body } = await client.send(request, { abortSignal }).catch(refusal);
    yield* Body as AsyncIterable<Uint8Array>;
  } finally {
    client.destroy();
  }
}
