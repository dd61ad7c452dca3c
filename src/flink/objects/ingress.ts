import type { Ingress } from '../../api/kubernetes.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { restServiceName } from '../names.js';
import type { Launch } from './launch.js';

const HOST = /^(\*\.)?[a-z\d]([a-z\d.-]*[a-z\d])?$/;

/** Split by hand: a URL parser would escape a path that is a regular expression, and insist on a host. */
export function ingressRoute({ spec, name, namespace }: ResolvedSpec): { host?: string; path?: string } | undefined {
  const url = spec.ingress?.template
    ?.trim()
    .replace(/\{\{name\}\}/gi, name)
    .replace(/\{\{namespace\}\}/gi, namespace)
    .replace(/^https?:\/\//i, '');
  const match = url ? /^([^/:]*)(?::\d+)?(\/\S*)?$/.exec(url) : undefined;
  const host = match?.[1]?.toLowerCase() || undefined;
  return match && (!host || HOST.test(host)) ? { host, path: match[2] } : undefined;
}

export function buildIngress(model: ResolvedSpec, launch: Launch): Ingress | undefined {
  const { name, namespace, spec, options, rest } = model;
  const route = ingressRoute(model);
  if (!spec.ingress || !route || !options['ingress.manage']) return undefined;
  const { labels, annotations, className, tls } = spec.ingress;
  const backend = { service: { name: restServiceName(name), port: { number: rest.port } } };
  return {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    metadata: {
      name,
      namespace,
      labels: { ...labels, component: 'ingress' },
      annotations,
      ownerReferences: [{ ...launch.owner, controller: true, blockOwnerDeletion: true }],
    },
    spec: {
      ingressClassName: className,
      tls,
      rules: [
        { host: route.host, http: { paths: [{ path: route.path, pathType: 'ImplementationSpecific', backend }] } },
      ],
    },
  };
}
