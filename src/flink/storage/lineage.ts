// Nothing passes from one member cluster to the next but the template and the names of folders in shared storage.
// Flink names those after the job id, so the id carries what a later copy needs to know about a run.
import { createHash } from 'node:crypto';
import type { DeploymentSpec } from '../../api/flink-deployment.js';
import { TEMPLATE_GENERATION, TEMPLATE_UID } from '../../api/karmada.js';
import type { KubeObject } from '../../api/kubernetes.js';
import { SAVEPOINT_ID_DIGITS } from './snapshots.js';

/** The parts of an id, in order; eight random digits follow. Changing them would hide the state of running jobs. */
const ID = /^(?<lineage>.{10})(?<generation>.{4})(?<nonce>.{3})(?<stateless>[01])(?<ancestor>.{6}).{8}$/;
const NO_ANCESTOR = '000000';

export interface RunFacts {
  /** The template's, when the run was submitted. */
  generation: number;
  /** Stands for its `savepointRedeployNonce`; 0 for none. */
  nonce: number;
  /** It was submitted in `stateless` mode, so earlier state had been given up. */
  stateless: boolean;
  /** The start of the id of the last run before it that had an id of another kind. */
  ancestor?: string;
}

/** What the ids of all runs of one template start with. Absent unless Karmada placed the resource. */
export function lineageOf({ metadata }: KubeObject): string | undefined {
  const uid = metadata.annotations?.[TEMPLATE_UID];
  return uid ? createHash('sha256').update(uid).digest('hex').slice(0, 10) : undefined;
}

/** Nonces that are counted up, or set to the time, differ in their last digits. */
export const nonceCode = (nonce: number | string | null | undefined): number =>
  nonce === undefined || nonce === null ? 0 : ((Math.abs(Number(String(nonce).slice(-9))) || 0) % 0xfff) + 1;

export function factsOf(jobId: string, lineage: string | undefined): RunFacts | undefined {
  const parts = ID.exec(jobId)?.groups;
  if (!parts || parts.lineage !== lineage) return undefined;
  return {
    generation: parseInt(parts.generation!, 16),
    nonce: parseInt(parts.nonce!, 16),
    stateless: parts.stateless === '1',
    ancestor: parts.ancestor === NO_ANCESTOR ? undefined : parts.ancestor,
  };
}

/** The id for a new run. `previous` is the id of the run whose state it takes over. */
export function jobIdFor(resource: KubeObject, random: string, previous = ''): string {
  const lineage = lineageOf(resource);
  if (!lineage) return random;
  const { job } = (resource as { spec?: DeploymentSpec }).spec ?? {};
  const generation = Math.abs(parseInt(resource.metadata.annotations?.[TEMPLATE_GENERATION] ?? '')) || 0;
  const start = previous.slice(0, SAVEPOINT_ID_DIGITS);
  const ancestor = lineage.startsWith(start) ? factsOf(previous, lineage)?.ancestor : start;
  const hex = (value: number, digits: number) => value.toString(16).padStart(digits, '0');
  return [
    lineage,
    hex(Math.min(generation, 0xffff), 4),
    hex(nonceCode(job?.savepointRedeployNonce), 3),
    job?.upgradeMode === 'stateless' ? '1' : '0',
    ancestor ?? NO_ANCESTOR,
    random.slice(-8),
  ].join('');
}
