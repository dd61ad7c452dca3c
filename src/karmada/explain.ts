import { keyOf, type ObjectRef } from '../api/kubernetes.js';
import { hasStatus, tolerate, type KubeClient } from '../kube/client.js';
import { wallTime } from '../kube/clock.js';
import { lookUpApi, type ApiList, type ApiState } from '../kube/discovery.js';
import { enablementsOf } from './enablements.js';
import { DEFAULT_GRACEFUL_EVICTION_TIMEOUT_MS, evictionVerdict, type EvictionVerdict } from './eviction.js';
import { crdFindings, jobPolicyFindings, mistake, note, type Finding } from './mistakes.js';
import * as karmada from './objects.js';
import { conditionOf, copyOn, isReady, targetsOf, templates } from './objects.js';
import type { Binding, Cluster, CopyStatus, EvictionTask, Health, Template } from './objects.js';
import { placementVerdict, untoleratedTaints, type PlacementVerdict } from './placement.js';

export interface ClusterExplanation {
  name: string;
  placed: boolean;
  ready: boolean;
  api: ApiState;
  completeness: ApiList['completeness'];
  /** Absent while no policy has claimed the resource. */
  verdict?: PlacementVerdict;
  health?: Health;
  details: string[];
}

export interface Explanation {
  resource: string;
  now: number;
  scheduling: string;
  clusters: ClusterExplanation[];
  evictions: { task: EvictionTask; verdict: EvictionVerdict }[];
  gracefulEvictionTimeout: { ms: number; assumed: boolean };
  findings: Finding[];
}

export interface ExplainOptions {
  /** Karmada's `--graceful-eviction-timeout`, which no API shows. */
  gracefulEvictionTimeoutMs?: number;
}

interface Observed {
  template: Template;
  binding: Binding | undefined;
  crdBinding: Binding | undefined;
  clusters: Cluster[];
  /** Absent if we may not read the interpreters. */
  customized: boolean | undefined;
}

/** Says why a FlinkDeployment is or is not on each cluster, and what its evictions wait for. It only reads. */
export async function explain(
  controlPlane: KubeClient,
  ref: Required<ObjectRef>,
  { gracefulEvictionTimeoutMs: timeoutMs }: ExplainOptions = {},
): Promise<Explanation> {
  const observed = await observe(controlPlane, ref);
  const { binding } = observed;
  const now = wallTime(controlPlane.clock);
  const clusters = observed.clusters.map((cluster) => explainCluster(observed, cluster));
  return {
    resource: keyOf(ref),
    now,
    scheduling: describeScheduling(binding),
    clusters,
    evictions: (binding?.spec.gracefulEvictionTasks ?? []).map((task) => ({
      task,
      verdict: evictionVerdict(binding!, task, { now, timeoutMs }),
    })),
    gracefulEvictionTimeout: {
      ms: timeoutMs ?? DEFAULT_GRACEFUL_EVICTION_TIMEOUT_MS,
      assumed: timeoutMs === undefined,
    },
    findings: findingsOf(observed, clusters),
  };
}

async function observe(client: KubeClient, ref: Required<ObjectRef>): Promise<Observed> {
  const crdBindingName = karmada.bindingName('CustomResourceDefinition', karmada.FLINK_DEPLOYMENT_CRD);
  const [clusters, template, binding, crdBinding, interpreters] = await Promise.all([
    client.list(karmada.clusters).catch((error: unknown) => {
      if (!hasStatus(error, 404)) throw error;
      throw new Error('the server has no Cluster API: the kubeconfig must be that of a Karmada control plane');
    }),
    client.get(templates, ref),
    client.get(karmada.resourceBindings, { ...ref, name: karmada.bindingName(templates.kind, ref.name) }),
    client.get(karmada.clusterResourceBindings, { name: crdBindingName }),
    client.list(karmada.interpreterCustomizations).catch(tolerate(403, 404)),
  ]);
  if (!template) throw new Error(`the control plane has no FlinkDeployment ${keyOf(ref)}`);
  const customized = interpreters?.some(({ spec }) => spec.target.kind === templates.kind);
  return { template, binding, crdBinding, clusters, customized };
}

function describeScheduling(binding: Binding | undefined): string {
  if (!binding) return 'has no binding';
  const targets = targetsOf(binding);
  const scheduled = conditionOf(binding, 'Scheduled');
  const where = targets.length > 0 ? `is placed on ${targets.join(', ')}` : 'is not placed';
  if (!scheduled) return `${where}; the scheduler has not seen it yet`;
  return scheduled.status === 'True' ? where : `${where}; the scheduler says ${scheduled.reason}: ${scheduled.message}`;
}

function explainCluster({ binding, crdBinding }: Observed, cluster: Cluster): ClusterExplanation {
  const { name } = cluster.metadata;
  const enablements = enablementsOf(cluster);
  const api = lookUpApi(enablements, templates);
  const placed = targetsOf(binding).includes(name);
  const verdict = binding && placementVerdict(binding, cluster);
  const copy = binding && copyOn(binding, name);
  const details = copy ? describeCopy(copy) : [];
  if (!isReady(cluster)) details.push('the cluster is not Ready, so what Karmada knows of it may be old');
  if (verdict?.fits && !placed && targetsOf(binding).length > 0) details.push('it fits, but another was chosen');
  if (api !== 'enabled') details.push(describeCrd(crdBinding, cluster));
  const taint = untoleratedTaints(binding?.spec.placement, cluster).find(({ effect }) => effect === 'NoExecute');
  if (placed && taint) {
    details.push(
      `its taint ${taint.key}:NoExecute has not evicted the job; that takes the Failover gate, --enable-no-execute-taint-eviction and preservation rules that resolve`,
    );
  }
  const { completeness } = enablements;
  return { name, placed, ready: isReady(cluster), api, completeness, verdict, health: copy?.health, details };
}

function describeCopy(copy: CopyStatus): string[] {
  if (!copy.applied) return [`the copy is not applied${copy.appliedMessage ? `: ${copy.appliedMessage}` : ' yet'}`];
  const { jobStatus, error, conditions = [] } = copy.status ?? {};
  const details = conditions
    .filter(({ type, status }) => ['Reconciling', 'Stalled'].includes(type) && status === 'True')
    .map(({ type, reason, message }) => `${type} (${reason}): ${message}`);
  if (details.length === 0 && error) details.push(`error: ${messageOf(error)}`);
  if (jobStatus?.state) details.unshift(`the job is ${jobStatus.state}`);
  const reported = details.length > 0 || conditions.length > 0 || copy.health === 'Healthy';
  return reported ? details : ['no operator has reported on the copy'];
}

/** `status.error` is JSON with a stack trace, or plain text. */
function messageOf(error: string): string {
  try {
    return (JSON.parse(error) as { message?: string }).message ?? error;
  } catch {
    return error;
  }
}

function describeCrd(crdBinding: Binding | undefined, cluster: Cluster): string {
  const { name } = cluster.metadata;
  if (!crdBinding) return 'Karmada does not propagate the CRD, so it has to be installed on the member';
  if (!targetsOf(crdBinding).includes(name)) {
    const { fits, message } = placementVerdict(crdBinding, cluster);
    return `the CRD is not placed here${fits ? '' : `: ${message}`}`;
  }
  const { applied, appliedMessage } = copyOn(crdBinding, name) ?? {};
  if (applied) return "the CRD was applied here, and Karmada's next look at the member should list it";
  return `the CRD is placed here but not applied${appliedMessage ? `: ${appliedMessage}` : ' yet'}`;
}

function findingsOf({ template, binding, crdBinding, customized }: Observed, clusters: ClusterExplanation[]) {
  const findings = crdBinding ? crdFindings(crdBinding) : [];
  if (customized === false) {
    findings.push(
      mistake(
        'BundledInterpreter',
        "No ResourceInterpreterCustomization covers FlinkDeployment. Karmada's bundled one reads 2048m of memory as 2 bytes, fails on 2g and calls a FAILED job healthy. Apply examples/karmada/interpreter.yaml.",
      ),
    );
  }
  if (!binding) {
    const why =
      'No policy selects the resource, or the interpreter failed on it (see its Events). After the CRD has been reinstalled, Karmada can also take a minute to notice it.';
    return [mistake('NoBinding', why), ...findings];
  }
  // A job that has not run yet lacks fields that it will have by the time it is evicted.
  const running = (binding.status?.aggregatedStatus ?? []).flatMap(({ status }) =>
    status?.jobStatus?.state === 'RUNNING' ? [status] : [],
  );
  findings.push(...jobPolicyFindings(binding.spec, running));
  if (conditionOf(binding, 'Scheduled')?.reason === 'NoClusterFit') {
    const fitting = clusters.find(({ verdict }) => verdict?.fits);
    const wake = "The scheduler does not retry when a member's APIs change; changing a label on the Cluster wakes it.";
    const lacksApi = clusters.some(({ verdict }) => verdict?.reason.startsWith('Api'));
    findings.push(
      fitting
        ? mistake('StuckUnscheduled', `No cluster fitted when the scheduler looked, but ${fitting.name} does. ${wake}`)
        : mistake('NoClusterFit', lacksApi ? `No cluster fits. ${wake}` : 'No cluster fits.'),
    );
  }
  if (template.status?.jobStatus?.state === 'RUNNING' && running.length === 0) {
    findings.push(note('StaleStatus', 'The template says RUNNING, but no member reports a running job.'));
  }
  return findings;
}
