import { randomBytes } from 'node:crypto';
import { inspect } from 'node:util';
import { expect } from 'chai';
import { deployments, pods } from '../../../src/kube/kinds.js';
import { handOvers } from '../../lab/journal.js';
import { kube, kubectl } from './cluster.js';
import { deleteCrds, installCrds } from './crds.js';
import { History } from './history.js';
import type { WitnessOptions } from './manifest.js';
import { createNamespace, deleteLeftovers, deleteNamespace } from './namespace.js';
import { OperatorProcess, type Settings } from './operator.js';
import { Witness } from './witness.js';

export interface Scenario {
  namespace: string;
  operator: OperatorProcess;
  job: Witness;
  history: History;
}

export interface ScenarioOptions extends WitnessOptions {
  settings?: Settings;
  /** Gives the path of other CRDs than ours. */
  crds?: () => string;
  /** Lets the Apache operator deploy the job. */
  apache?: boolean;
  /** Gives another operator than a child process, such as a Helm release. */
  operator?: (namespace: string) => Pick<OperatorProcess, 'start' | 'stop' | 'output'>;
  /** Gives another job than the witness. */
  job?: (namespace: string, options: WitnessOptions) => Witness;
  /** For tests that put the job right themselves: a failure does not skip the rest. */
  independent?: boolean;
  /** With false, the jobs' account is left for the operator's installation to create. */
  account?: boolean;
  /** Runs once the namespace exists, before the operator starts. */
  prepare?: (scenario: Scenario) => Promise<unknown>;
  /** Runs once the job does, before the first test. */
  deployed?: (scenario: Scenario) => Promise<unknown>;
}

/**
 * Gives the enclosing `describe` a namespace, an operator and a running witness job. Starting Flink is slow, so its
 * tests share that job, and each but the last leaves it running. After a failure the rest are skipped.
 */
export function scenario({
  settings,
  crds,
  apache = false,
  operator,
  job,
  independent = false,
  account,
  prepare,
  deployed,
  ...options
}: ScenarioOptions = {}): Scenario {
  const namespace = `e2e-${randomBytes(3).toString('hex')}`;
  const state = { namespace, history: new History(namespace) } as Scenario;
  let created = false;
  let passed = false;

  before('deploy the witness', async () => {
    state.operator = operator?.(namespace) ?? OperatorProcess[apache ? 'apache' : 'ours'](namespace, settings);
    state.job = job?.(namespace, options) ?? new Witness(namespace, options);
    state.job.managedByApache = apache;
    const path = crds?.();
    await deleteLeftovers();
    await deleteCrds(namespace);
    created = true;
    await installCrds(path);
    await createNamespace(namespace, { account });
    await prepare?.(state);
    await state.history.start();
    await state.operator.start();
    await state.job.deploy();
    await deployed?.(state);
    passed = true;
  });

  beforeEach(function () {
    if (!passed) this.skip();
  });

  afterEach('no Deployment beside an old pod', async function () {
    if (!passed) return;
    passed = false;
    expect(state.history.overlaps()).to.deep.equal([]);
    if (independent && this.currentTest.state === 'failed') console.log(await report(state));
    passed = independent || this.currentTest.state === 'passed';
  });

  after('clean up', async () => {
    if (!created) return;
    if (!passed) console.log(await report(state));
    state.history.stop();
    await state.operator.stop('SIGKILL');
    await deleteNamespace(namespace);
    await deleteCrds(namespace);
  });

  return state;
}

/** The ids of the Flink clusters that have a Deployment or a pod. */
export async function clustersOf({ namespace }: Scenario) {
  const objects = [...(await kube().list(deployments, { namespace })), ...(await kube().list(pods, { namespace }))];
  return [...new Set(objects.map(({ metadata }) => metadata.labels.app).filter(Boolean))];
}

async function report({ namespace, operator, job }: Scenario) {
  const ask = (...args: string[]) => kubectl('--namespace', namespace, ...args).catch(String);
  const sections = {
    status: inspect((await job.get().catch(() => undefined))?.status, { depth: 5, maxStringLength: 1500 }),
    objects: await ask('get', 'deployments,pods,services,configmaps'),
    'restore record': await ask('get', 'configmap', job.restoreRecord.name, '--output=jsonpath={.data}'),
    events: await ask('events'),
    "Flink's last lines": await ask(
      'logs',
      '--selector',
      'component in (jobmanager,taskmanager)',
      '--tail=25',
      '--prefix',
    ),
    [`journal in ${job.folder}`]: inspect({ runs: job.runs, handOvers: handOvers(job.runs) }),
    "the operator's last lines": operator.output
      .slice(-40)
      .map(({ text }) => text.slice(0, 1000))
      .join('\n'),
  };
  return Object.entries(sections)
    .map(([title, text]) => `\n--- ${title} ---\n${text}`)
    .join('');
}
