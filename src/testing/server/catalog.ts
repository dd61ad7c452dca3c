import type { CustomResourceDefinition } from '../../api/kubernetes.js';
import * as kinds from '../../kube/kinds.js';
import type { Schema } from './schema.js';

/** One served version of one kind. */
export interface ResourceType extends kinds.Kind {
  group: string;
  version: string;
  /** Such as `pods` or `deployments.apps`: the same for every version, and for a custom kind the name of its CRD. */
  resource: string;
  namespaced: boolean;
  hasStatus: boolean;
  hasGeneration: boolean;
  shortNames?: string[];
  scale?: { specReplicasPath: string; statusReplicasPath: string };
  custom?: { schema: Schema | undefined; terminating: boolean };
}

export const namespaces = kinds.defineKind('v1', 'Namespace', 'namespaces');

export function resourceOf({ apiVersion, plural }: kinds.Kind): string {
  const slash = apiVersion.indexOf('/');
  return slash < 0 ? plural : `${plural}.${apiVersion.slice(0, slash)}`;
}

export function typeOf(kind: kinds.Kind, traits: Partial<ResourceType> = {}): ResourceType {
  const [version = '', group = ''] = kind.apiVersion.split('/').reverse();
  const usual = { namespaced: true, hasStatus: false, hasGeneration: false };
  return { ...kind, group, version, resource: resourceOf(kind), ...usual, ...traits };
}

const withSpec = { hasStatus: true, hasGeneration: true };

const BUILT_IN = [
  typeOf(namespaces, { namespaced: false, hasStatus: true }),
  typeOf(kinds.configMaps),
  typeOf(kinds.events),
  typeOf(kinds.pods, withSpec),
  typeOf(kinds.resourceQuotas, { hasStatus: true }),
  typeOf(kinds.secrets),
  typeOf(kinds.serviceAccounts),
  typeOf(kinds.services, { hasStatus: true }),
  typeOf(kinds.defineKind('v1', 'PersistentVolumeClaim', 'persistentvolumeclaims'), { hasStatus: true }),
  typeOf(kinds.deployments, {
    ...withSpec,
    scale: { specReplicasPath: '.spec.replicas', statusReplicasPath: '.status.replicas' },
  }),
  typeOf(kinds.ingresses, withSpec),
  typeOf(kinds.leases),
  typeOf(kinds.customResourceDefinitions, { ...withSpec, namespaced: false }),
];

/** The kinds that the server serves at this moment. */
export class Catalog {
  readonly #types = new Map(BUILT_IN.map((type) => [`${type.apiVersion}/${type.plural}`, type]));

  find({ apiVersion, plural }: Pick<kinds.Kind, 'apiVersion' | 'plural'>): ResourceType | undefined {
    return this.#types.get(`${apiVersion}/${plural}`);
  }

  all(): ResourceType[] {
    return [...this.#types.values()];
  }

  serve({ metadata, spec }: CustomResourceDefinition): void {
    this.withdraw(metadata.name);
    const { kind, plural, shortNames } = spec.names;
    for (const { name, schema, subresources } of spec.versions.filter((version) => version.served)) {
      const type = typeOf(kinds.defineKind(`${spec.group}/${name}`, kind, plural), {
        namespaced: spec.scope === 'Namespaced',
        hasStatus: subresources?.status !== undefined,
        hasGeneration: true,
        shortNames,
        scale: subresources?.scale,
        custom: { schema: schema?.openAPIV3Schema, terminating: !!metadata.deletionTimestamp },
      });
      this.#types.set(`${type.apiVersion}/${plural}`, type);
    }
  }

  withdraw(resource: string): void {
    for (const [key, type] of this.#types) if (type.resource === resource) this.#types.delete(key);
  }
}
