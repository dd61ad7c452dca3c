import { stringify } from 'yaml';
import * as z from 'zod';
import { GROUP, VERSION } from './fields.js';
import { DeploymentSpec, DeploymentStatus } from './flink-deployment.js';
import type { CustomResourceDefinition } from './kubernetes.js';
import { SessionJobSpec, SessionJobStatus } from './session-job.js';
import { SnapshotSpec, SnapshotStatus } from './snapshot.js';
import { SHORT_NAMES, type KindName } from './specs.js';

const PRESERVE = 'x-kubernetes-preserve-unknown-fields';

interface Schema {
  description?: string;
  type?: string;
  format?: string;
  default?: unknown;
  enum?: string[];
  items?: Schema;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema;
  [PRESERVE]?: boolean;
}

/** Reduces JSON Schema to the structural subset that a CRD allows. */
function structural(schema: Schema): Schema {
  const { description, type, items, properties, additionalProperties } = schema;
  const fields = Object.entries(properties ?? {});
  if (schema[PRESERVE]) return { description, type, [PRESERVE]: true };
  if (schema.format === 'int64') return { description, type: 'integer', format: 'int64' };
  return {
    description,
    type,
    enum: schema.enum,
    items: items && structural(items),
    // The API server drops an empty map, and the same file would then look changed.
    properties:
      fields.length > 0 ? Object.fromEntries(fields.map(([key, value]) => [key, structural(value)])) : undefined,
    additionalProperties: additionalProperties && structural(additionalProperties),
  };
}

interface Definition {
  kind: string;
  shortName: string;
  schema: z.ZodType;
  columns: Record<string, string>;
  scale?: Record<string, string>;
}

function define({ kind, shortName, schema, columns, scale }: Definition): CustomResourceDefinition {
  const singular = kind.toLowerCase();
  const root = structural(z.toJSONSchema(schema, { target: 'openapi-3.0', io: 'input' }) as Schema);
  const status = root.properties?.status;
  // Flux takes a resource with no status for healthy, even one that no operator has seen.
  if (status?.properties?.observedGeneration) status.default = { observedGeneration: -1 };
  const version = {
    name: VERSION,
    served: true,
    storage: true,
    additionalPrinterColumns: Object.entries(columns).map(([name, jsonPath]) => ({ name, type: 'string', jsonPath })),
    subresources: { status: {}, scale },
    schema: { openAPIV3Schema: root },
  };
  const definition = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${singular}s.${GROUP}` },
    spec: {
      group: GROUP,
      names: { kind, plural: `${singular}s`, singular, shortNames: [shortName] },
      scope: 'Namespaced',
      versions: [version],
    },
  };
  // The round trip drops the fields left undefined.
  return JSON.parse(JSON.stringify(definition)) as CustomResourceDefinition;
}

export function crds(): CustomResourceDefinition[] {
  const jobColumns = { 'Job Status': '.status.jobStatus.state', 'Lifecycle State': '.status.lifecycleState' };
  const kinds: Record<KindName, Omit<Parameters<typeof define>[0], 'kind' | 'shortName'>> = {
    FlinkDeployment: {
      schema: z
        .object({ spec: DeploymentSpec, status: DeploymentStatus })
        .describe('A Flink cluster, with or without a job.'),
      columns: jobColumns,
      scale: {
        specReplicasPath: '.spec.taskManager.replicas',
        statusReplicasPath: '.status.taskManager.replicas',
        labelSelectorPath: '.status.taskManager.labelSelector',
      },
    },
    FlinkSessionJob: {
      schema: z
        .object({ spec: SessionJobSpec, status: SessionJobStatus })
        .describe('A job on a Flink session cluster.'),
      columns: jobColumns,
    },
    FlinkStateSnapshot: {
      schema: z.object({ spec: SnapshotSpec, status: SnapshotStatus }).describe('A savepoint or checkpoint of a job.'),
      columns: {
        Path: '.status.path',
        'Result Timestamp': '.status.resultTimestamp',
        'Snapshot State': '.status.state',
      },
    },
  };
  return (Object.keys(kinds) as KindName[]).map((kind) =>
    define({ kind, shortName: SHORT_NAMES[kind], ...kinds[kind] }),
  );
}

/** The definitions as one YAML stream, in the YAML 1.1 that kubectl reads. */
export const crdYaml = (definitions = crds()): string =>
  definitions.map((definition) => stringify(definition, { version: '1.1', lineWidth: 0 })).join('---\n');
