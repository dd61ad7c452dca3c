import { expect } from 'chai';
import type { KubeClient } from '../../../src/kube/client.js';
import { defineKind, ingresses, pods } from '../../../src/kube/kinds.js';
import { until } from './wait.js';

const ADMISSION = 'admissionregistration.k8s.io/v1';
const policies = defineKind(ADMISSION, 'ValidatingAdmissionPolicy', 'validatingadmissionpolicies');
const bindings = defineKind(ADMISSION, 'ValidatingAdmissionPolicyBinding', 'validatingadmissionpolicybindings');
const namespaces = defineKind('v1', 'Namespace', 'namespaces');

const onCreate = (...resources: string[]) => ({ apiGroups: [''], operations: ['CREATE'], resources });

const POLICIES = {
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
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await kube.patch(namespaces, { name: namespace }, { metadata: { labels } });
  const ingressNamed = (name: string) => ({ metadata: { namespace, name }, spec: { rules: [{ host: TAKEN_HOST }] } });
  await kube.create(ingresses, ingressNamed('another'));

  for (const [name, { rule, expression, paramKind }] of Object.entries(POLICIES)) {
    const metadata = await tiedTo(kube, namespace, name);
    await kube.create(policies, {
      metadata,
      spec: {
        paramKind,
        matchConstraints: { resourceRules: [{ apiVersions: ['v1'], ...rule }] },
        validations: [{ expression, message: `against the ${name} policy` }],
      },
    });
    await kube.create(bindings, {
      metadata,
      spec: {
        policyName: metadata.name,
        validationActions: ['Deny'],
        paramRef: paramKind && { namespace, selector: {}, parameterNotFoundAction: 'Allow' },
        matchResources: { namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } } },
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
