import type { DeploymentStatus } from './flink-deployment.js';
import { RECORD_KEY } from './record.js';

// A FlinkSessionJob's status has no free field, and an annotation could not be written in one step with it.
// So the record rides in `lastReconciledSpec`, beside `spec`, where the Apache operator ignores a key and later drops it.
const MEMBER = `,${JSON.stringify(RECORD_KEY)}:`;

function split(text: string | undefined): [spec?: string, record?: string] {
  const at = text?.lastIndexOf(`}${MEMBER}{`) ?? -1;
  // Ours comes last, after `resource_metadata`. Anything earlier is the user's text.
  if (!text || at < text.lastIndexOf('"resource_metadata":')) return [text];
  return at < 0 ? [text] : [`${text.slice(0, at + 1)}}`, text.slice(at + 1 + MEMBER.length, -1)];
}

export function unpackJobStatus(status: DeploymentStatus): DeploymentStatus {
  const { lastReconciledSpec: reconciled, lastStableSpec: stable } = status.reconciliationStatus ?? {};
  const [lastReconciledSpec, record] = split(reconciled);
  return {
    ...status,
    // Apache records a session job's end only when it has seen it in Flink.
    jobManagerDeploymentStatus: 'READY',
    clusterInfo: record ? { [RECORD_KEY]: record } : undefined,
    reconciliationStatus: { ...status.reconciliationStatus, lastReconciledSpec, lastStableSpec: split(stable)[0] },
  };
}

export function packJobStatus(full: DeploymentStatus): DeploymentStatus {
  const { clusterInfo, jobManagerDeploymentStatus, taskManager, ...status } = full;
  const { lastReconciledSpec: plain, lastStableSpec } = status.reconciliationStatus ?? {};
  const record = clusterInfo?.[RECORD_KEY];
  if (!plain || !record) return status;
  const lastReconciledSpec = `${plain.slice(0, -1)}${MEMBER}${record}}`;
  // Stable means that the two are the same text.
  const stable = lastStableSpec === plain ? lastReconciledSpec : lastStableSpec;
  return {
    ...status,
    reconciliationStatus: { ...status.reconciliationStatus, lastReconciledSpec, lastStableSpec: stable },
  };
}
