import * as z from 'zod';
import { type CustomResource, FlinkConfiguration, Nonce, PodTemplate, Quantities, TextMap } from './fields.js';
import { CommonStatus, JobSpec } from './job.js';
import { type Parsed, type ParseOptions, parseSpec } from './parse.js';

export type { PodTemplate };

export const FlinkVersion = z.enum([
  ...(['v1_13', 'v1_14', 'v1_15', 'v1_16', 'v1_17', 'v1_18', 'v1_19', 'v1_20'] as const),
  ...(['v2_0', 'v2_1', 'v2_2', 'v2_3', 'v2_4'] as const),
]);
export type FlinkVersion = z.infer<typeof FlinkVersion>;

export const RoleSpec = z
  .object({
    resource: z
      .object({ cpu: z.number(), memory: z.string(), ephemeralStorage: z.string() })
      .partial()
      .describe("CPU and memory of each pod. Memory takes Flink's or Kubernetes' units."),
    resources: z
      .object({
        requests: Quantities,
        limits: Quantities,
        claims: z
          .array(z.object({ name: z.string(), request: z.string() }).partial())
          .describe("Has no effect, as under the Apache operator. Put claims in the pod template's container."),
      })
      .partial()
      .describe('Requests and limits of each pod. Replaces resource.'),
    replicas: z.int(),
    podTemplate: PodTemplate.describe('Merged over spec.podTemplate.'),
  })
  .partial();
export type RoleSpec = z.infer<typeof RoleSpec>;

const IngressSpec = z
  .object({
    template: z.string().describe('Host and path, in which {{name}} and {{namespace}} are replaced.'),
    className: z.string(),
    annotations: TextMap,
    labels: TextMap,
    tls: z.array(z.object({ hosts: z.array(z.string()), secretName: z.string() }).partial()),
  })
  .partial();

export const DeploymentSpec = z
  .object({
    job: JobSpec.describe('The job of an application cluster. Without it, this is a session cluster.'),
    restartNonce: Nonce.describe('A new value restarts the cluster.'),
    flinkConfiguration: FlinkConfiguration,
    image: z.string().describe('Image of the Flink containers.'),
    imagePullPolicy: z.string().describe('Always, IfNotPresent or Never.'),
    serviceAccount: z.string().describe('Service account of the Flink pods.'),
    flinkVersion: FlinkVersion.describe('The Flink version in the image.'),
    ingress: IngressSpec.describe("An Ingress for Flink's web interface."),
    podTemplate: PodTemplate.describe('Base of all Flink pods. Flink runs in the container flink-main-container.'),
    jobManager: RoleSpec,
    taskManager: RoleSpec,
    logConfiguration: TextMap.describe('Contents of log4j-console.properties or logback-console.xml.'),
    mode: z.enum(['native', 'standalone']).describe('Who creates TaskManagers: Flink (native) or the operator.'),
  })
  .partial();
export type DeploymentSpec = z.infer<typeof DeploymentSpec>;

export const JobManagerDeploymentStatus = z.enum(['READY', 'DEPLOYED_NOT_READY', 'DEPLOYING', 'MISSING', 'ERROR']);
export type JobManagerDeploymentStatus = z.infer<typeof JobManagerDeploymentStatus>;

export const DeploymentStatus = z
  .object({
    ...CommonStatus.shape,
    clusterInfo: TextMap,
    jobManagerDeploymentStatus: JobManagerDeploymentStatus,
    taskManager: z.object({ labelSelector: z.string(), replicas: z.int() }).partial(),
  })
  .partial();
export type DeploymentStatus = z.infer<typeof DeploymentStatus>;

export type FlinkDeployment = CustomResource<DeploymentStatus>;

export const parseDeploymentSpec = (raw: unknown, options?: ParseOptions): Parsed<DeploymentSpec> =>
  parseSpec(DeploymentSpec, raw, options);
