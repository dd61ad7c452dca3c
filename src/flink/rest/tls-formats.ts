import { createPrivateKey, X509Certificate } from 'node:crypto';
import { runInNewContext } from 'node:vm';

/** What a key store or trust store holds, as PEM. With a key, the certificates are its chain. */
export interface Store {
  key?: string;
  certificates: string[];
}

export interface StoreFile {
  bytes: Buffer;
  password?: string;
  keyPassword?: string;
  /** A trust store's keys are left alone. */
  holds: 'key' | 'trust';
}

/** A store names its own number of hashing rounds, and reading it holds up every other resource. */
const LONGEST_READ_MS = 3000;
const JKS_MAGIC = Buffer.from('feedfeed', 'hex');

type Reader = (file: StoreFile) => Store;

const readPem: Reader = ({ bytes }) => {
  const blocks = bytes.toString().match(/-----BEGIN [A-Z ]+-----[^-]+-----END [A-Z ]+-----/g) ?? [];
  return {
    key: blocks.find((block) => /^-----BEGIN (RSA |EC )?PRIVATE KEY/.test(block)),
    certificates: blocks.filter((block) => block.startsWith('-----BEGIN CERTIFICATE-')),
  };
};

async function jksReader(): Promise<Reader> {
  const { default: jks } = await import('jks-js');
  return ({ bytes, password = '', keyPassword = password, holds }) => {
    const entries = jks.parseJks(bytes, password);
    const owner = entries.find((entry) => 'chain' in entry);
    return {
      key: owner && holds === 'key' ? jks.decrypt(owner.protectedPrivateKey, keyPassword) : undefined,
      certificates: entries
        .flatMap((entry) => ('chain' in entry ? entry.chain : entry.cert))
        .map(({ value }) => new X509Certificate(value).toString()),
    };
  };
}

/** Node's own reader takes neither a trust store nor the encryption that older Java versions write. */
async function pkcs12Reader(): Promise<Reader> {
  const { asn1, pem, pkcs12, pki } = (await import('node-forge')).default;
  return ({ bytes, password = '' }) => {
    const { safeContents } = pkcs12.pkcs12FromAsn1(asn1.fromDer(bytes.toString('binary')), password);
    const bags = safeContents.flatMap(({ safeBags }) => safeBags);
    // The library decodes only what is RSA, and leaves the rest as it was.
    const raw = (type: string, bag: (typeof bags)[number]) =>
      pem.encode({ type, body: asn1.toDer(bag.asn1).getBytes() });
    const owner = bags.find(({ type }) => type === pki.oids.pkcs8ShroudedKeyBag || type === pki.oids.keyBag);
    return {
      key: owner && (owner.key ? pki.privateKeyToPem(owner.key) : raw('PRIVATE KEY', owner)),
      certificates: bags
        .filter(({ type }) => type === pki.oids.certBag)
        .map((bag) => (bag.cert ? pki.certificateToPem(bag.cert) : raw('CERTIFICATE', bag))),
    };
  };
}

/** The certificate of `key`, then its issuers. A store may hold others, in any order. */
function chainOf(key: string, certificates: X509Certificate[]): X509Certificate[] {
  const privateKey = createPrivateKey(key);
  const chain = new Set(certificates.filter((each) => each.checkPrivateKey(privateKey)).slice(0, 1));
  for (const link of chain) chain.add(certificates.find((each) => link.checkIssued(each)) ?? link);
  return [...chain];
}

/** Reads JKS, PKCS12 or PEM, by content: Java too opens a `.jks` that is PKCS12. Errors quote nothing of the file. */
export async function readStore(file: StoreFile, longestMs = LONGEST_READ_MS): Promise<Store> {
  const { bytes, holds } = file;
  const isJks = bytes.subarray(0, 4).equals(JKS_MAGIC);
  const reader = isJks ? await jksReader() : bytes.includes('-----BEGIN ') ? readPem : await pkcs12Reader();
  const read = (): Store => {
    const { key, certificates } = reader(file);
    const parsed = certificates.map((text) => new X509Certificate(text));
    if (holds === 'trust') return { certificates: parsed.map(String) };
    return { key, certificates: key ? chainOf(key, parsed).map(String) : [] };
  };
  let store: Store | Error;
  try {
    store = runInNewContext('read()', { read }, { timeout: longestMs }) as Store;
  } catch (error) {
    const isSlow = (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT';
    store = new Error(
      isSlow ? `it takes more than ${longestMs} ms` : 'the password is wrong, or it is not JKS, PKCS12 or PEM',
    );
  }
  if (store instanceof Error) throw store;
  if (store.certificates.length > 0) return store;
  throw new Error(
    holds === 'key' ? 'it has no key with a certificate (a PEM key must not be encrypted)' : 'it has no certificate',
  );
}
