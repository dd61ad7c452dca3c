import type * as api from '../api/kubernetes.js';

/** Where a kind of object lives in the API. `T` is the type of its objects. */
export interface Kind<T extends api.KubeObject = api.KubeObject> {
  apiVersion: string;
  kind: string;
  plural: string;
  /** Never set: it only carries the type. */
  object?: T;
}

export const defineKind = <T extends api.KubeObject>(apiVersion: string, kind: string, plural: string): Kind<T> => ({
  apiVersion,
  kind,
  plural,
});

export const configMaps = defineKind<api.ConfigMap>('v1', 'ConfigMap', 'configmaps');
export const events = defineKind<api.KubeEvent>('v1', 'Event', 'events');
export const pods = defineKind<api.Pod>('v1', 'Pod', 'pods');
export const resourceQuotas = defineKind<api.ResourceQuota>('v1', 'ResourceQuota', 'resourcequotas');
export const secrets = defineKind<api.Secret>('v1', 'Secret', 'secrets');
export const serviceAccounts = defineKind<api.ServiceAccount>('v1', 'ServiceAccount', 'serviceaccounts');
export const services = defineKind<api.Service>('v1', 'Service', 'services');
export const deployments = defineKind<api.Deployment>('apps/v1', 'Deployment', 'deployments');
export const ingresses = defineKind<api.Ingress>('networking.k8s.io/v1', 'Ingress', 'ingresses');
export const leases = defineKind<api.Lease>('coordination.k8s.io/v1', 'Lease', 'leases');
/** Only ever created, with an empty name: the reply is the answer, and nothing is stored. */
export const localSubjectAccessReviews = defineKind<api.LocalSubjectAccessReview>(
  'authorization.k8s.io/v1',
  'LocalSubjectAccessReview',
  'localsubjectaccessreviews',
);
export const customResourceDefinitions = defineKind<api.CustomResourceDefinition>(
  'apiextensions.k8s.io/v1',
  'CustomResourceDefinition',
  'customresourcedefinitions',
);

/** The path of a collection, or with a name, of one object. */
export function pathOf({ apiVersion, plural }: Kind, { namespace, name }: Partial<api.ObjectRef> = {}): string {
  return (
    (apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`) +
    (namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '') +
    `/${plural}` +
    (name ? `/${encodeURIComponent(name)}` : '')
  );
}
