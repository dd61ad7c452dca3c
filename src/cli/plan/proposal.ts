import type { CustomResource } from '../../api/fields.js';
import { parseJson, stableJson } from '../../api/text/json.js';
import { isRecord } from '../../api/text/structured.js';
import { hasStatus, KubeClient } from '../../kube/client.js';
import { pathOf, type Kind } from '../../kube/kinds.js';
import type { Manifest } from '../manifests/read.js';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

export interface Proposal<T> {
  live?: T;
  /** The resource as the API server would hold it after the manifest is applied. */
  resource: T;
  /** Why the API server would not take it. */
  refusal?: string;
  notes: string[];
}

/** As `kubectl apply` merges: a field goes only if it was applied before, so what others have set stays. */
function merge(applied: unknown, live: unknown, desired: unknown): unknown {
  if (!isRecord(desired) || !isRecord(live)) return desired;
  const before = isRecord(applied) ? applied : {};
  const entries = new Map(Object.entries(live).filter(([key]) => !Object.hasOwn(before, key)));
  for (const [key, value] of Object.entries(desired)) {
    if (value === null) entries.delete(key);
    else entries.set(key, merge(before[key], live[key], value));
  }
  return Object.fromEntries(entries);
}

function specAfter({ spec }: Manifest, live: CustomResource<unknown> | undefined): unknown {
  try {
    const applied = parseJson(live?.metadata.annotations?.[LAST_APPLIED] ?? '') as { spec?: unknown };
    return merge(applied.spec, live?.spec, spec);
  } catch {
    // Some other tool manages the resource, and is taken to make its spec that of the manifest.
    return spec;
  }
}

/** A nonce too long for a double is held as text, and has to be sent as the number that it is. */
function withLongNonces({ transport, clock }: KubeClient): KubeClient {
  const unquote = (body: string) => body.replace(/(?<=Nonce":)"(-?\d{16,19})"/g, '$1');
  return new KubeClient(
    {
      send: (request) => transport.send({ ...request, body: unquote(request.body as string) }),
      close: () => undefined,
    },
    { clock },
  );
}

/** A dry run shows what admission and the installed CRD make of the spec. */
export async function propose<T extends CustomResource<unknown>>(
  kube: KubeClient,
  kind: Kind<T>,
  manifest: Manifest,
): Promise<Proposal<T>> {
  const { name, namespace, labels, annotations } = manifest.metadata;
  const live = await kube.get(kind, { namespace, name });
  const metadata = {
    ...live?.metadata,
    ...{ name, namespace },
    labels: { ...live?.metadata.labels, ...labels },
    annotations: { ...live?.metadata.annotations, ...annotations },
  };
  const body = {
    ...live,
    apiVersion: kind.apiVersion,
    kind: kind.kind,
    metadata,
    spec: specAfter(manifest, live),
  } as T;
  const proposal: Proposal<T> = { live, resource: body, notes: [] };
  const [method, path] = live ? ['PUT', pathOf(kind, metadata)] : ['POST', pathOf(kind, { namespace })];
  try {
    body.spec = (await withLongNonces(kube).request<T>(method, path, { body, query: { dryRun: 'All' } })).spec;
  } catch (error) {
    if (!hasStatus(error, 400, 403, 404, 409, 413, 422)) throw error;
    // The namespace or the CRD may come with the same apply, and a pipeline may have no right to write.
    const isUntried =
      [404, 409].includes(error.status) || /cannot (create|update) resource|support dry run/.test(error.detail);
    if (isUntried) proposal.notes.push(`The API server has not tried the manifest: ${error.detail}`);
    else proposal.refusal = error.detail;
  }
  const isEdit = !live || stableJson(body.spec) !== stableJson(live.spec);
  body.metadata.generation = (live?.metadata.generation ?? 0) + Number(isEdit);
  return proposal;
}
