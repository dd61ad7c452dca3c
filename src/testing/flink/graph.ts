// A job's operators, and Flink's rules for whether a snapshot's state fits them.
import { createHash } from 'node:crypto';
import type { Settings } from './settings.js';

/** A stateful operator, as a job's code declares it. */
export interface Operator {
  uid: string;
  /** Without it, `pipeline.max-parallelism` applies; without that, the restored state or the parallelism decides. */
  maxParallelism?: number;
}

/** One operator's part of a snapshot. */
export interface OperatorState {
  uid: string;
  maxParallelism: number;
}

export const USUAL_OPERATORS: Operator[] = [{ uid: 'count' }];

/** Flink knows an operator by a hash of its uid. */
export const operatorId = (uid: string): string => createHash('sha256').update(uid).digest('hex').slice(0, 32);

/** What `main()` builds under these settings. */
export function buildOperators(declared: Operator[] | undefined, settings: Settings): Operator[] {
  const configured = settings.number('pipeline.max-parallelism');
  return (declared ?? USUAL_OPERATORS).map(({ uid, maxParallelism = configured }) => ({ uid, maxParallelism }));
}

/** What a run's snapshots hold. An operator keeps the maximum parallelism of the state that it restored. */
export function stateOf(operators: Operator[], parallelism: number, restored: OperatorState[] = []): OperatorState[] {
  const derived = Math.min(32_768, Math.max(128, 2 ** Math.ceil(Math.log2(Math.floor(parallelism * 1.5)))));
  return operators.map(({ uid, maxParallelism }) => ({
    uid,
    maxParallelism: maxParallelism ?? restored.find((state) => state.uid === uid)?.maxParallelism ?? derived,
  }));
}

export const allowsNonRestoredState = (settings: Settings): boolean =>
  ['state-recovery', 'savepoint'].some((prefix) => settings.is(`execution.${prefix}.ignore-unclaimed-state`, 'true'));

export interface Restore {
  path: string | undefined;
  fromHa: boolean;
  state: OperatorState[];
  operators: Operator[];
  parallelism: number;
  allowNonRestoredState: boolean;
}

/** The message with which Flink refuses the restore, if it does. */
export function refusalOf(restore: Restore): string | undefined {
  const { path, fromHa, state, operators, parallelism, allowNonRestoredState } = restore;
  const failed = `Failed to rollback to checkpoint/savepoint ${path}.`;
  for (const { uid, maxParallelism } of state) {
    const id = operatorId(uid);
    const operator = operators.find((each) => each.uid === uid);
    if (!operator) {
      if (allowNonRestoredState) continue;
      return fromHa
        ? `There is no operator for the state ${id}`
        : `${failed} Cannot map checkpoint/savepoint state for operator ${id} to the new program, because the operator is not ` +
            'available in the new program. If you want to allow to skip this, you can set the --allowNonRestoredState option on the CLI.';
    }
    if ((operator.maxParallelism ?? maxParallelism) !== maxParallelism) {
      return (
        `${failed} Max parallelism mismatch between checkpoint/savepoint state and new program. Cannot map operator ${id} with ` +
        `max parallelism ${maxParallelism} to new program with max parallelism ${operator.maxParallelism}. This indicates that ` +
        'the program has been changed in a non-compatible way after the checkpoint/savepoint.'
      );
    }
    if (parallelism > maxParallelism) {
      return (
        `The state for task ${id} can not be restored. The maximum parallelism (${maxParallelism}) of the restored state is lower than the ` +
        `configured parallelism (${parallelism}). Please reduce the parallelism of the task to be lower or equal to the maximum parallelism.`
      );
    }
  }
  return undefined;
}
