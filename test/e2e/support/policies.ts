import { expect } from 'chai';
import { tolerate, type KubeClient } from '../../../src/kube/client.js';
import { defineKind, ingresses, pods } from '../../../src/kube/kinds.js';
import { until } from './wait.js';

const ADMISSION = 'admissionregistration.k8s.io/v1';
const policies = defineKind(ADMISSION, 'ValidatingAdmissionPolicy', 'validatingadmissionpolicies');
const bindings = defineKind(ADMISSION, 'ValidatingAdmissionPolicyBinding', 'validatingadmissionpolicybindings');
const namespaces = defineKind('v1', 'Namespace', 'namespaces');

const onCreate = (...resources: string[]) => ({ apiGroups: [''], operations: ['CREATE'], resources });

/** Labels of a namespace. */
const GOVERNED = { 'flink-operator-e2e/policies': 'true' };
const NO_DRY_RUNS = { 'flink-operator-e2e/no-dry-runs': 'true' };

const POLICIES = {
  // Not by user name: the lab's controllers have the same as the operator.
  'dry-runs': {
    rule: onCreate('pods'),
    expression: '!request.dryRun',
  },
  owner: {
    rule: onCreate('pods', 'services'),
    expression: 'has(object.metadata.ownerReferences) && object.metadata.ownerReferences.size() > 0',
  },
  labels: {
    rule: onCreate('pods'),
    expression: "has(object.metadata.labels) && ['team', 'app'].all(key, key in object.metadata.labels)",
  },
  probes: {
    rule: onCreate('pods'),
    expression: 'object.spec.containers.all(c, has(c.livenessProbe) && has(c.readinessProbe))',
  },
  // It is evaluated once for each Ingress that exists. As ingress controllers do, it excuses only an update of itself.
  host: {
    rule: { apiGroups: ['networking.k8s.io'], operations: ['CREATE', 'UPDATE'], resources: ['ingresses'] },
    expression:
      'params == null || params.metadata.uid == object.metadata.uid || ' +
      '!object.spec.rules.exists(rule, params.spec.rules.exists(other, other.host == rule.host))',
    paramKind: { apiVersion: ingresses.apiVersion, kind: ingresses.kind },
  },
};

export const TAKEN_HOST = 'taken.example.test';

const probe = { exec: { command: ['true'] }, timeoutSeconds: 20, failureThreshold: 10 };

/** What a pod template needs to comply. */
export const COMPLIANT = {
  labels: { team: 'shop' },
  pod: { securityContext: { runAsNonRoot: true, runAsUser: 9999, seccompProfile: { type: 'RuntimeDefault' } } },
  container: {
    securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    livenessProbe: { ...probe, periodSeconds: 60 },
    readinessProbe: { ...probe, periodSeconds: 3 },
  },
};

/** For an object that belongs to no namespace, and is to go with this one. */
export async function tiedTo(kube: KubeClient, namespace: string, suffix: string) {
  const { uid } = (await kube.get(namespaces, { name: namespace })).metadata;
  return {
    name: `${namespace}-${suffix}`,
    ownerReferences: [{ apiVersion: 'v1', kind: 'Namespace', name: namespace, uid }],
  };
}

/** Puts a namespace under the `restricted` Pod Security level and the policies, and waits until each is seen to refuse. */
export async function enforcePolicies(kube: KubeClient, namespace: string) {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted', ...GOVERNED };
  await kube.patch(namespaces, { name: namespace }, { metadata: { labels } });
  const ingressNamed = (name: string) => ({ metadata: { namespace, name }, spec: { rules: [{ host: TAKEN_HOST }] } });
  await kube.create(ingresses, ingressNamed('another'));

  // They stay, and apply only under the label: once no policy has Ingresses as parameters, the API server stops
  // following Ingresses, and a later policy sees none.
  const apply = async (kind, object) =>
    (await kube.create(kind, object).catch(tolerate(409))) ?? kube.patch(kind, object.metadata, object);
  for (const [name, { rule, expression, paramKind }] of Object.entries(POLICIES)) {
    const metadata = { name: `flink-operator-e2e-${name}` };
    await apply(policies, {
      metadata,
      spec: {
        paramKind,
        matchConstraints: { resourceRules: [{ apiVersions: ['v1'], ...rule }] },
        validations: [{ expression, message: `against the ${name} policy` }],
      },
    });
    await apply(bindings, {
      metadata,
      spec: {
        policyName: metadata.name,
        validationActions: ['Deny'],
        paramRef: paramKind && { selector: {}, parameterNotFoundAction: 'Allow' },
        matchResources: { namespaceSelector: { matchLabels: name === 'dry-runs' ? NO_DRY_RUNS : GOVERNED } },
      },
    });
  }

  const { ownerReferences } = await tiedTo(kube, namespace, '');
  const pod = (metadata = {}, container = {}) => ({
    metadata: { namespace, name: 'offender', ownerReferences, labels: { ...COMPLIANT.labels, app: 'a' }, ...metadata },
    spec: {
      ...COMPLIANT.pod,
      serviceAccountName: 'flink',
      containers: [{ name: 'a', image: 'a', ...COMPLIANT.container, ...container }],
    },
  });
  for (const [kind, offender, status, said] of [
    [pods, pod({ ownerReferences: [] }), 422, 'the owner policy'],
    [pods, pod({ labels: {} }), 422, 'the labels policy'],
    [pods, pod({}, { livenessProbe: undefined }), 422, 'the probes policy'],
    [pods, pod({}, { securityContext: {} }), 403, 'PodSecurity'],
    [ingresses, ingressNamed('offender'), 422, 'the host policy'],
  ]) {
    const refusal = await until(
      `${said} to refuse`,
      async () => {
        const answer = await kube.create(kind, offender, { dryRun: true }).catch((error) => error);
        return answer.detail?.includes(said) && answer;
      },
      30,
    );
    expect(refusal.status, said).to.equal(status);
  }
}

/** Adds a policy that refuses every dry run of a pod and no real pod, as one that goes by who asks does. */
export async function refuseDryRuns(kube: KubeClient, namespace: string) {
  await kube.patch(namespaces, { name: namespace }, { metadata: { labels: NO_DRY_RUNS } });
}
