import type * as k8s from '@kubernetes/client-node';

/** A generated Kubernetes type as it travels in JSON, where a timestamp is text. */
export type Wire<T> = T extends Date
  ? string
  : T extends (infer Item)[]
    ? Wire<Item>[]
    : T extends object
      ? { [Key in keyof T]: Wire<T[Key]> }
      : T;

export type ObjectMeta = Wire<k8s.V1ObjectMeta> & { name: string };

export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: ObjectMeta;
}

type Named<T> = Omit<Wire<T>, 'metadata'> & KubeObject;

export type ConfigMap = Named<k8s.V1ConfigMap>;
export type CustomResourceDefinition = Named<k8s.V1CustomResourceDefinition>;
export type Deployment = Named<k8s.V1Deployment>;
export type Ingress = Named<k8s.V1Ingress>;
export type KubeEvent = Named<k8s.CoreV1Event>;
export type Lease = Named<k8s.V1Lease>;
export type LocalSubjectAccessReview = Named<k8s.V1LocalSubjectAccessReview>;
export type Pod = Named<k8s.V1Pod>;
export type ResourceQuota = Named<k8s.V1ResourceQuota>;
export type Secret = Named<k8s.V1Secret>;
export type Service = Named<k8s.V1Service>;
export type ServiceAccount = Named<k8s.V1ServiceAccount>;

export type Container = Wire<k8s.V1Container>;
export type OwnerReference = Wire<k8s.V1OwnerReference>;
export type PodSpec = Wire<k8s.V1PodSpec>;
export type PodTemplate = Wire<k8s.V1PodTemplateSpec>;

/** Names one object. The namespace is absent for kinds that have none. */
export interface ObjectRef {
  namespace?: string;
  name: string;
}

/** `namespace/name`, as it appears in log lines and queues. */
export const keyOf = ({ namespace, name }: ObjectRef): string => (namespace ? `${namespace}/${name}` : name);
