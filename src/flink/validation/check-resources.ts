import type { RoleSpec } from '../../api/flink-deployment.js';
import type { Problem } from '../../api/problem.js';
import { parseMemory, parseQuantity } from '../../api/text/quantity.js';
import { memoryFault, processSize, processSizeKey } from '../model/memory.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import { requestedBy, usesResources } from '../model/resources.js';
import { type Role, ROLES } from '../names.js';
import { configField } from './check-config.js';

const parserFor = (name: string) => (name === 'memory' ? parseMemory : parseQuantity);

function* checkQuantity(field: string, name: string, quantity: string | number): Iterable<Problem> {
  const amount = parserFor(name)(quantity);
  if (amount === undefined)
    yield { field, message: `must be a quantity, such as ${name === 'cpu' ? '0.5 or 500m' : '2Gi'}` };
  else if (amount <= 0 && (name === 'cpu' || name === 'memory')) yield { field, message: 'must be above zero' };
  else if (amount < 0) yield { field, message: 'must not be negative' };
}

function* checkQuantities(role: Role, spec: RoleSpec = {}): Iterable<Problem> {
  if (!usesResources(spec)) {
    for (const [name, quantity] of Object.entries(spec.resource ?? {})) {
      if (String(quantity).trim()) yield* checkQuantity(`spec.${role}.resource.${name}`, name, quantity);
    }
    return;
  }
  const { requests = {}, limits = {} } = spec.resources!;
  for (const [name, limit] of Object.entries(limits))
    yield* checkQuantity(`spec.${role}.resources.limits.${name}`, name, limit);
  for (const [name, request] of Object.entries(requests)) {
    const [field, parse] = [`spec.${role}.resources.requests.${name}`, parserFor(name)];
    yield* checkQuantity(field, name, request);
    if ((parse(request) ?? 0) > (parse(limits[name] ?? '') ?? Infinity)) yield { field, message: 'exceeds its limit' };
  }
}

export function* checkResources({ spec, config }: ResolvedSpec): Iterable<Problem> {
  for (const role of ROLES) {
    const problems = [...checkQuantities(role, spec[role])];
    yield* problems;
    if (problems.some(({ field }) => field.endsWith('.memory'))) continue;

    const { requests, limits } = spec[role]?.resources ?? {};
    const side = requests?.memory === undefined && limits?.memory !== undefined ? 'limits' : 'requests';
    const field = `spec.${role}.${usesResources(spec[role]) ? `resources.${side}` : 'resource'}.memory`;
    const inConfig =
      requestedBy(spec[role]).memory.amount === undefined && config.get(processSizeKey(role)) !== undefined;
    const fault = memoryFault(config, role);
    if (fault) yield { field: inConfig ? configField(config, processSizeKey(role)) : field, ...fault };
    if (!inConfig && processSize(config, role) === undefined) yield { field, message: 'is required', fix: 'Try 2048m' };
  }
}
