import * as z from 'zod';
import { type CustomResource, FlinkConfiguration, Nonce } from './fields.js';
import { CommonStatus, JobSpec } from './job.js';
import { type Parsed, type ParseOptions, parseSpec } from './parse.js';

export const SessionJobSpec = z
  .object({
    job: JobSpec,
    restartNonce: Nonce.describe('A new value restarts the job.'),
    flinkConfiguration: FlinkConfiguration,
    deploymentName: z.string().describe('The session cluster to run on: a FlinkDeployment in the same namespace.'),
  })
  .partial();
export type SessionJobSpec = z.infer<typeof SessionJobSpec>;

export const SessionJobStatus = CommonStatus;
export type SessionJobStatus = CommonStatus;

export type FlinkSessionJob = CustomResource<SessionJobStatus>;

export const parseSessionJobSpec = (raw: unknown, options?: ParseOptions): Parsed<SessionJobSpec> =>
  parseSpec(SessionJobSpec, raw, options);
