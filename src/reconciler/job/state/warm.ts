import type { OperatorRecord, RestServiceKeys } from '../../../api/record.js';
import type { StepOf } from '../step.js';
import type { Draft } from './draft.js';
import { recordSubmitted, recordSubmitting } from './transitions.js';

export function recordCold({ record, moment, notify }: Draft, { why }: { why: string }): void {
  record.coldGeneration = moment.revision;
  notify('Warning', 'ColdUpgrade', `This upgrade is cold, because ${why}`);
}

export type NewSpare = Omit<NonNullable<OperatorRecord['spare']>, 'generation' | 'at'>;

export function recordSpare({ record, moment }: Draft, spare: NewSpare): void {
  record.spare = { ...spare, generation: moment.revision, at: record.spare?.at ?? moment.now };
}

/** The spare is no longer the resource's, and is to be removed. */
export function recordSpareDiscarded({ record, moment }: Draft): void {
  record.retired = record.spare && { id: record.spare.id, ha: record.spare.ha, at: moment.now };
  record.spare = undefined;
}

/** The resource takes its own name as cluster id again. */
export function recordOwnName({ record, moment }: Draft): void {
  if (record.cluster) record.retired = { id: record.cluster, ha: record.run?.setup.ha, at: moment.now };
  record.cluster = undefined;
}

/** One write makes the spare the resource's cluster, and stores the new job's id and where it restores from. */
export function recordHandOver(
  draft: Draft,
  { target, restore }: StepOf<'hand-over'>,
  { process, restServiceKeys }: { process?: string; restServiceKeys: RestServiceKeys },
): void {
  const { record, status, moment } = draft;
  const { spare, run, cluster = target.model.name } = record;
  record.retired = { id: cluster, ha: run?.setup.ha, at: moment.now };
  record.cluster = spare?.id;
  record.spare = undefined;
  record.ingressDue = true;
  record.faceKeys ??= restServiceKeys;
  recordSubmitting(draft, { target, restore }, spare?.jobId);
  recordSubmitted(
    draft,
    target,
    { deploymentUid: spare?.deploymentUid, runId: spare?.runId, process, unsent: true },
    0,
  );
  status.jobManagerDeploymentStatus = 'READY';
}
