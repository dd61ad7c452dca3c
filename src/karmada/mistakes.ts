import { purgeModeOf, targetsOf, type Binding, type FailoverBehavior, type Propagation } from './objects.js';
import { mostCopies } from './placement.js';

export interface Finding {
  /** A mistake can lose state, run the job twice or leave it stuck. */
  severity: 'mistake' | 'note';
  code: string;
  message: string;
}

export const mistake = (code: string, message: string): Finding => ({ severity: 'mistake', code, message });
export const note = (code: string, message: string): Finding => ({ severity: 'note', code, message });

/** What is wrong with the policy of a FlinkDeployment. `statuses` are its copies', as Karmada has reflected them. */
export function jobPolicyFindings({ placement, failover, propagateDeps }: Propagation, statuses: object[] = []) {
  const findings: Finding[] = [];
  if (mostCopies(placement) > 1) {
    const divided = placement?.replicaScheduling?.replicaSchedulingType === 'Divided';
    const remedy = 'Add the spread constraint {spreadByField: cluster, minGroups: 1, maxGroups: 1}';
    findings.push(
      divided
        ? mistake(
            'SplitJob',
            `The policy can divide the job among clusters, and each would run all of it. ${remedy}, and divide by Aggregated: static weights switch that constraint off.`,
          )
        : mistake('DuplicatedJob', `Every cluster that fits runs its own copy of the job. ${remedy}.`),
    );
  }
  // A taint evicts whether or not the policy mentions failover.
  findings.push(...failoverFindings('cluster', failover?.cluster ?? {}, statuses));
  if (failover?.application) findings.push(...failoverFindings('application', failover.application, statuses));
  if (!propagateDeps) {
    findings.push(
      note(
        'NoDependencies',
        "Without propagateDeps, the job's Secrets and ConfigMaps must already be on every member.",
      ),
    );
  }
  return findings;
}

function failoverFindings(kind: string, { purgeMode, statePreservation }: FailoverBehavior, statuses: object[]) {
  const field = `failover.${kind}`;
  const rules = statePreservation?.rules ?? [];
  const findings = rules.flatMap(({ jsonPath }) => ruleFindings(`${field} preserves ${jsonPath}`, jsonPath, statuses));
  if (purgeModeOf({ purgeMode }) === 'Directly') return findings;
  const mode = `${field}.purgeMode is ${purgeMode ?? 'unset, which by default means Gracefully'}`;
  const wait = purgeMode === 'Never' ? 'waits until someone deletes it' : 'waits out the whole grace period';
  findings.push(
    mistake(
      'OldCopyKept',
      `${mode}: the old copy keeps running, so a stateful job's new copy ${wait}, and any other job runs twice. Use Directly.`,
    ),
  );
  if (rules.length > 0) {
    findings.push(mistake('StateNotDelivered', `${mode}, and Karmada delivers preserved labels only under Directly.`));
  }
  return findings;
}

const LABEL_VALUE = /^([A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?)?$/;

function ruleFindings(rule: string, jsonPath: string, statuses: object[]): Finding[] {
  const blocked = (why: string) => [
    mistake(
      'MissingStatusField',
      `${rule}, but ${why}. A missing field blocks the eviction, and only Karmada logs it.`,
    ),
  ];
  // Filters, indexes and literal text are beyond this check.
  const path = /^\{\s*\$?((?:\.(?:[\w/-]|\\\.)+)+)\s*\}$/.exec(jsonPath.trim())?.[1];
  const keys = (path?.split(/(?<!\\)\./).slice(1) ?? []).map((key) => key.replaceAll('\\.', '.'));
  const last = keys.at(-1);
  if (!last) return [];
  if (keys[0] === 'status') return blocked('the path must start inside status');
  if (/^jobid$/i.test(last) && last !== 'jobId' && keys[0] === 'jobStatus') return blocked('the field is jobId');
  const values = statuses.map((status) =>
    keys.reduce<unknown>((value, key) => (value as Record<string, unknown> | undefined)?.[key], status),
  );
  const illegal = (value: unknown) =>
    typeof value === 'object' || (typeof value === 'string' && !LABEL_VALUE.test(value));
  if (/(path|location)$/i.test(last) || values.some(illegal)) {
    return [
      mistake(
        'IllegalLabelValue',
        `${rule}, but a label cannot hold a path or other long text. The target would refuse the new copy until the eviction times out. Remove the rule: the operator finds the state itself.`,
      ),
    ];
  }
  return values.includes(undefined) ? blocked('the status that Karmada reflects has no such field') : [];
}

/** What is wrong with the way that the CRD is propagated. */
export function crdFindings(binding: Binding): Finding[] {
  const loss = 'deletes every FlinkDeployment there at once, whatever their grace period';
  const findings = (binding.spec.gracefulEvictionTasks ?? []).map(({ fromCluster }) =>
    mistake('CrdEvicted', `The CRD is being evicted from ${fromCluster}, which ${loss}.`),
  );
  const toleratesAll = binding.spec.placement?.clusterTolerations?.some(
    ({ key, operator, effect, tolerationSeconds }) =>
      !key && operator === 'Exists' && (!effect || effect === 'NoExecute') && tolerationSeconds === undefined,
  );
  if (toleratesAll) return findings;
  return [
    ...findings,
    mistake(
      'CrdEvictable',
      `A NoExecute taint can evict the CRD from a member (it is on ${targetsOf(binding).join(', ') || 'none'}), which ${loss}. Give the CRD's policy clusterTolerations: [{operator: Exists}].`,
    ),
  ];
}
