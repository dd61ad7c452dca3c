// Fields that the API server would drop or refuse, though the operator's own parser lets them pass.
import * as z from 'zod';
import { Nonce, PodTemplate } from '../../api/fields.js';
import type { Container, ObjectMeta, PodSpec } from '../../api/kubernetes.js';
import type { Problem } from '../../api/problem.js';
import { editDistance, nearest } from '../../api/text/nearest.js';
import { isRecord } from '../../api/text/structured.js';

export type FieldProblem = Problem & { severity: 'error' | 'warning' };

// prettier-ignore
const METADATA = [
  'name', 'namespace', 'labels', 'annotations', 'finalizers', 'ownerReferences', 'generateName', 'uid', 'generation',
  'resourceVersion', 'creationTimestamp', 'deletionTimestamp', 'deletionGracePeriodSeconds', 'managedFields', 'selfLink',
] satisfies (keyof ObjectMeta)[];
// prettier-ignore
const POD = [
  'activeDeadlineSeconds', 'affinity', 'automountServiceAccountToken', 'containers', 'dnsConfig', 'dnsPolicy',
  'enableServiceLinks', 'ephemeralContainers', 'hostAliases', 'hostIPC', 'hostNetwork', 'hostPID', 'hostUsers',
  'hostname', 'hostnameOverride', 'imagePullSecrets', 'initContainers', 'nodeName', 'nodeSelector', 'os', 'overhead',
  'preemptionPolicy', 'priority', 'priorityClassName', 'readinessGates', 'resourceClaims', 'resources', 'restartPolicy',
  'runtimeClassName', 'schedulerName', 'schedulingGates', 'securityContext', 'serviceAccount', 'serviceAccountName',
  'setHostnameAsFQDN', 'shareProcessNamespace', 'subdomain', 'terminationGracePeriodSeconds', 'tolerations',
  'topologySpreadConstraints', 'volumes',
] satisfies (keyof PodSpec)[];
// prettier-ignore
const CONTAINER = [
  'args', 'command', 'env', 'envFrom', 'image', 'imagePullPolicy', 'lifecycle', 'livenessProbe', 'name', 'ports',
  'readinessProbe', 'resizePolicy', 'resources', 'restartPolicy', 'restartPolicyRules', 'securityContext',
  'startupProbe', 'stdin', 'stdinOnce', 'terminationMessagePath', 'terminationMessagePolicy', 'tty', 'volumeDevices',
  'volumeMounts', 'workingDir',
] satisfies (keyof Container)[];
const TOP = ['apiVersion', 'kind', 'metadata', 'spec', 'status'];

/** Suggestions cost time, and past this many the document is something else altogether. */
const MAX_PER_MAP = 50;
const DROPPED = 'is not a known field, and would be dropped';

function lookalike(name: string, known: readonly string[]): string | undefined {
  const lower = known.map((other) => other.toLowerCase());
  const typed = name.slice(0, 100).toLowerCase();
  const best = nearest(typed, lower);
  return best && editDistance(typed, best) <= Math.max(2, best.length / 3) ? known[lower.indexOf(best)] : undefined;
}

/** `homeOf` says where else a field of that name belongs. With `open`, a later Kubernetes may know more fields. */
function* strangers(
  value: unknown,
  parent: string,
  known: readonly string[],
  homeOf: (name: string) => string | undefined,
  open = false,
): Iterable<FieldProblem> {
  const names = isRecord(value) ? Object.keys(value).filter((name) => !known.includes(name)) : [];
  for (const name of names.slice(0, MAX_PER_MAP)) {
    const [home, similar] = [homeOf(name), lookalike(name, known)];
    const fix = similar ? `Did you mean ${similar}?` : home && `Move it under ${home}`;
    // Without a space after the colon, the value becomes part of the name.
    const field = (parent && `${parent}.`) + name.replace(/([:=]).*/s, '$1…').slice(0, 100);
    const severity = open && !fix ? 'warning' : 'error';
    yield { severity, field, message: DROPPED, fix: fix ?? (open ? undefined : `Use one of ${known.join(', ')}`) };
  }
}

function* inPodTemplate(template: unknown, field: string): Iterable<FieldProblem> {
  if (!isRecord(template)) return;
  const homeOf = (name: string) => {
    const among = (names: string[]) => names.includes(name);
    if (among(POD)) return `${field}.spec`;
    if (among(['labels', 'annotations'])) return `${field}.metadata`;
    return among(CONTAINER) ? 'a container' : undefined;
  };
  yield* strangers(template, field, TOP, homeOf);
  yield* strangers(template.metadata, `${field}.metadata`, METADATA, homeOf);
  yield* strangers(template.spec, `${field}.spec`, POD, homeOf, true);
  for (const list of ['containers', 'initContainers']) {
    const containers = isRecord(template.spec) && template.spec[list];
    for (const [index, container] of Array.isArray(containers) ? containers.entries() : []) {
      yield* strangers(container, `${field}.spec.${list}[${index}]`, CONTAINER, homeOf, true);
    }
  }
}

const unwrap = (schema: z.core.$ZodType): z.core.$ZodType =>
  schema instanceof z.ZodOptional ? schema.unwrap() : schema;

/** Describing a field copies its schema, but not the schema's definition. */
const isA = (schema: z.core.$ZodType, other: z.core.$ZodType) => schema._zod.def === other._zod.def;

/** The shallowest map in the schema that has a field of this name. */
function homeIn(spec: z.core.$ZodType, name: string): string | undefined {
  const queue: [string, z.core.$ZodType][] = [['spec', spec]];
  for (const [field, schema] of queue) {
    if (!(schema instanceof z.ZodObject) || isA(schema, PodTemplate)) continue;
    if (Object.hasOwn(schema.shape, name)) return field;
    for (const [key, child] of Object.entries<z.ZodType>(schema.shape)) queue.push([`${field}.${key}`, unwrap(child)]);
  }
  return undefined;
}

export function* checkFields(resource: Record<string, unknown>, spec: z.ZodType): Iterable<FieldProblem> {
  const homeOf = (name: string) =>
    homeIn(spec, name) ?? (METADATA.some((key) => key === name) ? 'metadata' : undefined);
  function* walk(value: unknown, schema: z.core.$ZodType, field: string): Iterable<FieldProblem> {
    if (isA(schema, PodTemplate)) {
      yield* inPodTemplate(value, field);
    } else if (isA(schema, Nonce) && typeof value === 'string' && /^-?\d{1,15}$/.test(value)) {
      yield { severity: 'error', field, message: 'must be a whole number', fix: 'Remove the quotes' };
    } else if (schema instanceof z.ZodArray && Array.isArray(value)) {
      for (const [index, item] of value.entries()) yield* walk(item, schema.element, `${field}[${index}]`);
    } else if (schema instanceof z.ZodObject && isRecord(value)) {
      yield* strangers(value, field, Object.keys(schema.shape), homeOf);
      for (const [name, child] of Object.entries<z.ZodType>(schema.shape)) {
        if (value[name] !== undefined) yield* walk(value[name], unwrap(child), `${field}.${name}`);
      }
    }
  }
  yield* strangers(resource, '', TOP, homeOf);
  yield* strangers(resource.metadata, 'metadata', METADATA, homeOf);
  yield* walk(resource.spec, spec, 'spec');
}
