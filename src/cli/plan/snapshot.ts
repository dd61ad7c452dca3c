import { flinkStateSnapshots } from '../../flink/kinds.js';
import { redactor } from '../../flink/redact.js';
import { readOnlyEnvironment, type ReadOnlyOptions } from '../../reconciler/read-only.js';
import { describeIdle } from '../../reconciler/snapshot/attempt.js';
import { isRunning, readJob } from '../../reconciler/snapshot/jobs.js';
import { planSnapshot } from '../../reconciler/snapshot/plan.js';
import { validateSnapshot } from '../../flink/validation/validate-snapshot.js';
import { findingsOf } from '../manifests/check.js';
import type { Manifest } from '../manifests/read.js';
import { refusedForecast, type Forecast } from './outcome.js';
import { propose } from './proposal.js';

/** `jobs` are the forecasts for the rest of the same apply. */
export async function forecastSnapshot(
  manifest: Manifest,
  options: ReadOnlyOptions,
  jobs: Forecast[],
): Promise<Forecast> {
  const environment = readOnlyEnvironment(options);
  const { kube } = environment;
  const proposal = await propose(kube, flinkStateSnapshots, manifest);
  const { spec, problems } = validateSnapshot(proposal.resource.spec);
  const findings = findingsOf(manifest, { problems });
  const result = (action: Forecast['action'], message: string): Forecast => ({
    ...refusedForecast(manifest.kind, proposal),
    ...{ action, state: 'none', message: redactor(spec)(message), findings },
  });
  if (!spec) return result('refuse', 'The spec is not valid');
  if (proposal.refusal) return result('refuse', `The API server refuses the manifest: ${proposal.refusal}`);

  const step = planSnapshot({ now: kube.clock.now(), spec, status: proposal.live?.status ?? {} });
  if (step.action === 'record') return result('nothing', `${step.path} is only recorded`);
  if (proposal.live && step.action !== 'trigger')
    return result('nothing', 'A snapshot is taken once; give another a new name');

  const { namespace } = manifest.metadata;
  const { kind, name } = spec.jobReference ?? {};
  const job = await readJob({ environment, kube }, namespace, spec.jobReference);
  const abandoned = (cause: string) => result('refuse', `It would be abandoned: ${cause}`);
  const edit = jobs.find((other) => other.kind === kind && other.name === name && other.namespace === namespace);
  if (edit?.stop || edit?.action === 'start') return abandoned(`the same apply stops or starts ${kind} ${name}`);
  if (!job) return abandoned(`${kind} ${name} does not exist`);
  if (!isRunning(job)) return abandoned(describeIdle(job));
  return result(
    'snapshot',
    `A ${spec.checkpoint ? 'checkpoint' : 'savepoint'} of ${kind} ${name}, which goes on running`,
  );
}
