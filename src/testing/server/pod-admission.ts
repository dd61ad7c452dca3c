import type { Container, Pod, ResourceQuota } from '../../api/kubernetes.js';
import { parseQuantity } from '../../api/text/quantity.js';
import { pods, resourceQuotas, serviceAccounts } from '../../kube/kinds.js';
import type { Registry } from './registry.js';
import { forbidden } from './status.js';

const COMPUTE = /^(?:(requests|limits)\.)?(cpu|memory|ephemeral-storage)$/;
const COUNT = /^(count\/)?pods$/;

/** In thousandths, so that sums of CPU shares stay exact. */
const milli = (quantity: string | number) => Math.round((parseQuantity(quantity) ?? 0) * 1000);

function format(resource: string, thousandths: number): string {
  if (thousandths % 1000 !== 0) return `${thousandths}m`;
  const whole = thousandths / 1000;
  const power = /memory|storage/.test(resource) && whole > 0 && [3, 2, 1].find((n) => whole % 1024 ** n === 0);
  return power ? `${whole / 1024 ** power}${'KMG'[power - 1]}i` : String(whole);
}

function asked({ resources }: Container, resource: string): string | undefined {
  const [, side, name = ''] = COMPUTE.exec(resource) ?? [];
  return (side === 'limits' ? undefined : resources?.requests?.[name]) ?? resources?.limits?.[name];
}

function usageOf({ spec, status }: Pod, resource: string): number {
  if (status?.phase === 'Succeeded' || status?.phase === 'Failed') return 0;
  if (COUNT.test(resource)) return 1000;
  const amounts = (containers: Container[] = []) => containers.map((one) => milli(asked(one, resource) ?? 0));
  return Math.max(sum(amounts(spec?.containers)), ...amounts(spec?.initContainers));
}

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

const limitsOf = (quota: ResourceQuota) =>
  Object.entries(quota.spec?.hard ?? {}).filter(([resource]) => COMPUTE.test(resource) || COUNT.test(resource));

/** Refuses a pod whose service account is missing or that exceeds a quota, and keeps each quota's `status.used`. */
export function admitPods(registry: Registry): void {
  const used = (namespace: string | undefined, resource: string) =>
    sum(registry.list(pods, { namespace }).map((pod) => usageOf(pod, resource)));

  function objectionOf(quota: ResourceQuota, pod: Pod): string | undefined {
    const { name, namespace } = quota.metadata;
    const containers = [...(pod.spec?.initContainers ?? []), ...(pod.spec?.containers ?? [])];
    const unspecified = limitsOf(quota).flatMap(([resource]) => {
      const silent = /cpu|memory/.test(resource) ? containers.filter((one) => asked(one, resource) === undefined) : [];
      return silent.length > 0 ? [`${resource} for: ${silent.map((one) => one.name).join()}`] : [];
    });
    if (unspecified.length > 0) return `failed quota: ${name}: must specify ${unspecified.join('; ')}`;

    const exceeded = limitsOf(quota)
      .map(([resource, hard]) => ({
        resource,
        requested: usageOf(pod, resource),
        used: used(namespace, resource),
        limited: milli(hard),
      }))
      .filter(({ requested, used, limited }) => requested > 0 && requested + used > limited);
    const figures = (['requested', 'used', 'limited'] as const).map(
      (figure) => `${figure}: ${exceeded.map((one) => `${one.resource}=${format(one.resource, one[figure])}`).join()}`,
    );
    return exceeded.length > 0 ? `exceeded quota: ${name}, ${figures.join(', ')}` : undefined;
  }

  registry.admission.push((type, pod: Pod) => {
    if (type.resource !== 'pods') return;
    const { namespace, name, generateName } = pod.metadata;
    const account = pod.spec?.serviceAccountName ?? pod.spec?.serviceAccount ?? 'default';
    if (account !== 'default' && !registry.get(serviceAccounts, { namespace, name: account })) {
      const why = `error looking up service account ${namespace}/${account}: serviceaccount "${account}" not found`;
      throw forbidden(type, generateName ?? name, why);
    }
    for (const quota of registry.list(resourceQuotas, { namespace })) {
      const objection = objectionOf(quota, pod);
      if (objection) throw forbidden(type, name, objection);
    }
  });

  registry.store.subscribe(({ type, object: { metadata } }) => {
    const { namespace } = metadata;
    if (type.resource !== 'pods' && type.resource !== 'resourcequotas') return;
    if (registry.store.isEmpty('resourcequotas', namespace)) return;
    for (const quota of registry.list(resourceQuotas, { namespace })) {
      const usage = limitsOf(quota).map(
        ([resource]) => [resource, format(resource, used(namespace, resource))] as const,
      );
      registry.setStatus(resourceQuotas, quota, { hard: quota.spec?.hard, used: Object.fromEntries(usage) });
    }
  });
}
