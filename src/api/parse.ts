import type * as z from 'zod';
import type { Problem } from './problem.js';
import { isRecord } from './text/structured.js';

/** Status holds two more copies of the spec, and etcd refuses an object above 1.5 MiB. */
export const MAX_SPEC_SIZE = 480 * 1024;
/** `kubectl apply` keeps a further copy of a spec up to this size, in an annotation. */
const MAX_APPLIED_SIZE = 256 * 1024;
export const MAX_SPEC_DEPTH = 32;

export interface ParseOptions {
  /** It comes from a status, which has room for it. */
  isStored?: boolean;
}

export type Parsed<Spec> =
  | { spec: Spec }
  | {
      problems: Problem[];
      /** The spec without its faulty fields, so that further problems can be reported in the same go. */
      remainder?: Spec;
    };

class LimitExceeded extends Error {}

/** A copy without nulls, which Java writes for absent fields. It stops at the limits, however large the input. */
function withoutNulls(raw: unknown, maxSize: number): unknown {
  let size = 0;
  // In flinkConfiguration a null is a value, and flattening repeats the keys above each value.
  const copy = (value: unknown, depth: number, configPrefix?: number): unknown => {
    size += 2 + (typeof value === 'string' ? value.length : 0) + (configPrefix ?? 0);
    if (size > maxSize) throw new LimitExceeded(`is larger than ${MAX_SPEC_SIZE / 1024} KiB`);
    if (depth > MAX_SPEC_DEPTH) throw new LimitExceeded(`is nested more than ${MAX_SPEC_DEPTH} levels deep`);
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1, configPrefix && 1));
    if (!isRecord(value)) return value;
    const entries: [string, unknown][] = [];
    for (const [key, item] of Object.entries(value)) {
      if (item === undefined || (item === null && configPrefix === undefined)) continue;
      if (configPrefix === undefined) size += key.length;
      const opensConfig = depth === 0 && key === 'flinkConfiguration';
      entries.push([key, copy(item, depth + 1, opensConfig ? 1 : configPrefix && configPrefix + key.length)]);
    }
    return Object.fromEntries(entries);
  };
  return copy(raw, 0);
}

/** The API server writes each of these as a six-byte escape. */
const ESCAPED_BY_GO = /[<>&\u2028\u2029]/g;
const bytesInEtcd = (json: string) => Buffer.byteLength(json.replace(ESCAPED_BY_GO, '\\u0000'));

/** Each copy of a spec is JSON inside a JSON string, where a quote or a backslash takes twice the room. */
function checkRoom(spec: unknown): void {
  const json = JSON.stringify(spec ?? {});
  // No character grows more than sixfold.
  if (json.length * 6 * 4 <= MAX_SPEC_SIZE * 3) return;
  const [own, copy] = [bytesInEtcd(json), bytesInEtcd(JSON.stringify(json))];
  const isApplied = Buffer.byteLength(json) <= MAX_APPLIED_SIZE;
  const size = isApplied ? copy + own / 3 : copy;
  if (size <= MAX_SPEC_SIZE) return;
  const counted = `${Math.ceil(size / 1024)} KiB as it is stored, with its quotes and special characters escaped`;
  throw new LimitExceeded(`is larger than ${MAX_SPEC_SIZE / 1024} KiB: it takes ${counted}`);
}

const TYPE_NAMES: Record<string, string> = {
  string: 'text',
  int: 'a whole number',
  number: 'a number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map',
  record: 'a map',
};

function toProblem(issue: z.core.$ZodIssue): Problem {
  const field = `spec${issue.path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${String(step)}`)).join('')}`;
  if (issue.code === 'invalid_value') return { field, message: `must be one of ${issue.values.join(', ')}` };
  if (issue.code !== 'invalid_type') return { field, message: issue.message };
  if (issue.input === undefined) return { field, message: 'is required' };
  const message = `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}`;
  const unquoted = issue.expected === 'string' && typeof issue.input !== 'object';
  if (unquoted) return { field, message, fix: 'Put it in quotes' };
  const quoted = typeof issue.input === 'string' && /^(-?[\d.]+|true|false)$/.test(issue.input);
  return quoted ? { field, message, fix: 'Remove the quotes' } : { field, message };
}

/** Removes the field at `path`, or the whole list that it is in. */
function remove(value: unknown, [step, ...rest]: PropertyKey[]): void {
  if (!isRecord(value) || typeof step !== 'string') return;
  if (typeof rest[0] === 'string') remove(value[step], rest);
  else delete value[step];
}

export function parseSpec<Spec>(schema: z.ZodType<Spec>, raw: unknown, { isStored }: ParseOptions = {}): Parsed<Spec> {
  let input: unknown;
  try {
    // The operator adds a few fields to a spec that it stores.
    input = withoutNulls(raw ?? undefined, MAX_SPEC_SIZE * (isStored ? 2 : 1));
    if (!isStored) checkRoom(input);
  } catch (error) {
    if (error instanceof LimitExceeded) return { problems: [{ field: 'spec', message: error.message }] };
    throw error;
  }
  const result = schema.safeParse(input, { reportInput: true });
  if (result.success) return { spec: result.data };
  for (const issue of result.error.issues) remove(input, issue.path);
  return { problems: result.error.issues.map(toProblem), remainder: schema.safeParse(input).data };
}
