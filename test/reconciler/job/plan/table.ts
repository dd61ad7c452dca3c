import { expect } from 'chai';
import { plan } from '../../../../src/reconciler/job/plan/plan.js';
import type { Situation } from '../../../../src/reconciler/job/situation.js';
import { aSituation, type SituationChanges } from '../../../../src/testing/situation.js';

export const { now: NOW } = aSituation();
export const JOB_ID = aSituation().stored.job.jobId!;
export const SECOND = 1000;
export const MINUTE = 60 * SECOND;

export type Row = [title: string, changes: SituationChanges, expected: unknown];

/** One test for each row: the step that is planned in its situation has the `expected` parts. */
export function table(rows: Row[], decide: (situation: Situation) => unknown = plan): void {
  for (const [title, changes, expected] of rows) {
    it(title, () => expectParts(decide(aSituation(changes)), expected));
  }
}

/**
 * Compares only the fields that `expected` names, at any depth. A field given as `undefined` must be absent,
 * a regular expression must match, and an array must have the same length.
 */
export function expectParts(actual: unknown, expected: unknown): void {
  expect(partsOf(actual, expected), JSON.stringify(actual)?.slice(0, 400)).to.deep.equal(expected);
}

const wholes = new WeakSet<object>();

/** Marks an expected object to be compared whole, so that a field set to `undefined` differs from one left out. */
export function exactly<T extends object>(expected: T): T {
  wholes.add(expected);
  return expected;
}

function partsOf(actual: unknown, expected: unknown): unknown {
  if (expected instanceof RegExp) return typeof actual === 'string' && expected.test(actual) ? expected : actual;
  if (!isObject(actual) || !isObject(expected) || wholes.has(expected)) return actual;
  if (Array.isArray(actual)) return actual.map((item, index) => partsOf(item, expected[index]));
  return Object.fromEntries(Object.entries(expected).map(([key, part]) => [key, partsOf(actual[key], part)]));
}

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === 'object' && value !== null;

/** Lays each set of changes over those before it, merging `record`, `stored`, `cluster`, `seen` and `options`. */
export function given(...layers: SituationChanges[]): SituationChanges {
  const parts = ['record', 'stored', 'cluster', 'seen', 'options'] as const;
  const merged = parts.map((part) => [part, Object.assign({}, ...layers.map((layer) => layer[part]))]);
  return Object.assign({}, ...layers, Object.fromEntries(merged));
}
