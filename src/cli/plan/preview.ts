// What the operator would do with a resource: its own plan and its own transitions, with each step taken to work.
import type { RestorePoint, Stop } from '../../api/record.js';
import type { ResolvedSpec } from '../../flink/model/resolved-spec.js';
import { viewCluster } from '../../service/cluster-view.js';
import type { Verdict } from '../../reconciler/verdict.js';
import { recordStep } from '../../reconciler/job/act/act.js';
import { designSpare } from '../../reconciler/job/preflight/spare.js';
import { fetchFact } from '../../reconciler/job/observe/fetch.js';
import { observe, situationOf } from '../../reconciler/job/observe/observe.js';
import { findTraces } from '../../reconciler/job/observe/traces.js';
import type { Pass } from '../../reconciler/job/pass.js';
import { plan } from '../../reconciler/job/plan/plan.js';
import { savepointDirOf } from '../../reconciler/job/plan/restore.js';
import { doWithout } from '../../reconciler/job/plan/spare.js';
import { needsAction, targetOf } from '../../reconciler/job/plan/target.js';
import { CannotCheckError } from '../../service/preflight/cannot-check.js';
import { checkSpec } from '../../reconciler/job/preflight/check-spec.js';
import type { Situation } from '../../reconciler/job/situation.js';
import { updateStatusFrom } from '../../reconciler/job/state/observed.js';
import { updateRecord } from '../../reconciler/job/state/transitions.js';
import { recordSpare } from '../../reconciler/job/state/warm.js';
import type { Action, Fetch, Step, StepOf } from '../../reconciler/job/step.js';

const MAX_STEPS = 60;

export interface Prediction {
  /** `wait`: the operator holds the edit back for now. `refuse`: it does so until something is changed. */
  action: 'nothing' | 'scale' | 'start' | 'restart' | 'suspend' | 'wait' | 'refuse';
  /** How the run would be ended. */
  stop?: Stop['how'];
  /** The new cluster would be started before the job is stopped. */
  warm?: boolean;
  /** What the next run would start from. */
  restore?: RestorePoint;
  /** A first run would take up the state that an earlier resource of its name left. */
  inherits?: boolean;
  /** What status would say, where the plan ends in a wait. */
  verdict?: Verdict;
  /** What the preview had to take on trust. */
  notes: string[];
}

interface Walk {
  pass: Pass;
  prediction: Prediction;
  /** The session cluster is about to be created or replaced. */
  awaitsCluster?: boolean;
}

/** Observes the resource, and takes its state as far as adoption would. */
export async function previewAdoption(pass: Pass): Promise<void> {
  await observe(pass, { live: false });
  const walk: Walk = { pass, prediction: { action: 'nothing', notes: [] } };
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const situation = situationOf(pass);
    const step = pass.record.unverified && plan(situation);
    if (!step || step.action === 'wait') return;
    await follow(walk, situation, step);
  }
  throw new Error(`the adoption did not end in ${MAX_STEPS} steps`);
}

/** Changes the pass's state in memory and nothing else. The pass should have a read-only environment all the same. */
export async function preview(pass: Pass, { awaitsCluster = false } = {}): Promise<Prediction> {
  const walk: Walk = { pass, prediction: { action: 'nothing', notes: [] }, awaitsCluster };
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const situation = situationOf(pass);
    const action = await follow(walk, situation, plan(situation));
    if (action) return { ...walk.prediction, action };
  }
  throw new Error(`the plan did not come to rest in ${MAX_STEPS} steps`);
}

/** Gives the outcome, once a step has settled it. */
async function follow(walk: Walk, situation: Situation, step: Step): Promise<Prediction['action'] | void> {
  if (step.action === 'fetch') return fetchHarmlessly(walk, step);
  if (step.action === 'wait') return comeToRest(walk, situation, step.verdict);
  const { pass, prediction } = walk;
  if (recordStep(pass, situation, step) || step.action === 'confirm') return observe(pass, { live: false });
  if ('restore' in step) prediction.restore = step.restore;
  return assumeDone(walk, situation, step);
}

/** Makes the observation that a step would lead to. One that only records leads to none. */
async function assumeDone(walk: Walk, situation: Situation, step: Action): Promise<Prediction['action'] | void> {
  const { pass, prediction } = walk;
  switch (step.action) {
    case 'check':
      return check(walk, pass.expand(step.model));
    case 'delete-probe':
      return pass.apply(updateRecord, { probing: undefined });
    case 'stop':
    case 'repeat-stop':
      return endRun(walk, situation);
    case 'delete-cluster':
      return removeCluster(pass);
    case 'release':
      return void (pass.seen.cluster = { ...pass.seen.cluster, jobManager: 'present' });
    case 'prepare':
      return prepareSpare(walk, step);
    case 'release-spare':
    case 'rehearse':
      return readySpare(pass);
    case 'pass-trial':
      return void prediction.notes.push(trialNote(situation));
    case 'skip-trial':
      return void prediction.notes.push(`There is no trial, because ${step.why}`);
    case 'go-cold':
      return void prediction.notes.push(`The upgrade is cold, because ${step.why}`);
    case 'retire':
      pass.seen.stray = undefined;
      return pass.apply(updateRecord, { retired: undefined });
    case 'submit':
    case 'hand-over':
      Object.assign(prediction, step.action === 'submit' ? { inherits: !!step.inherited } : { warm: true });
      return prediction.stop ? 'restart' : 'start';
    case 'release-job':
      prediction.restore = pass.record.restore;
      return 'start';
    case 'scale':
      return 'scale';
    case 'finalize':
      return 'refuse';
    case 'update-record':
    case 'load-record':
    case 'adopt':
    case 'accept':
    case 'roll-back':
    case 'stopped':
    case 'confirm':
    case 'fail-trial':
    case 'discard-spare':
    case 'switch-cluster':
  }
}

async function comeToRest(walk: Walk, situation: Situation, verdict: Verdict): Promise<Prediction['action'] | void> {
  const { pass, prediction } = walk;
  const { sessionCluster } = pass.seen;
  const { hasRun } = pass.stored;
  if (situation.lifecycle.is === 'stopping' && verdict.reason === 'Stopping' && !prediction.stop)
    return endRun(walk, situation);
  if (walk.awaitsCluster && sessionCluster && !hasRun && verdict.state !== 'settled') {
    walk.awaitsCluster = false;
    return void Object.assign(pass.seen, {
      sessionCluster: { ...sessionCluster, state: 'up' },
      job: { reach: 'unlisted' },
      jobs: [],
    });
  }
  prediction.verdict = verdict;
  if (verdict.reason === 'Suspended') return prediction.stop ? 'suspend' : 'nothing';
  const isHeldBack =
    !hasRun || sessionCluster?.state === 'draining' || needsAction(targetOf(situation)?.change ?? 'none');
  if (!isHeldBack) return 'nothing';
  return verdict.state === 'stalled' ? 'refuse' : 'wait';
}

async function endRun({ pass, prediction }: Walk, situation: Situation): Promise<void> {
  const { seen } = pass;
  const { stop } = pass.record;
  if (!stop) return;
  if (prediction.stop !== 'drain') prediction.stop = stop.how;
  switch (stop.how) {
    case 'teardown':
      return removeCluster(pass);
    case 'drain':
      return void (seen.sessionJobs = seen.sessionJobs?.map((job) => ({ ...job, running: false, submitting: false })));
    case 'savepoint':
      seen.savepoint = {
        state: 'completed',
        path: `${savepointDirOf(situation)?.replace(/\/+$/, '')}/<new savepoint>`,
      };
      seen.checkpoints = undefined;
      break;
    case 'cancel':
      if (!seen.checkpoints) await fetchFact(pass, { action: 'fetch', at: 'checkpoints' });
  }
  if (seen.job.reach === 'listed') seen.job = { ...seen.job, state: stop.how === 'cancel' ? 'CANCELED' : 'FINISHED' };
  pass.apply(updateStatusFrom, situationOf(pass));
}

async function prepareSpare(walk: Walk, step: StepOf<'prepare'>): Promise<void> {
  const { pass } = walk;
  const { spare, obstacle } = await designSpare(pass, step);
  if (obstacle) return void (await follow(walk, situationOf(pass), doWithout(step.role, obstacle)));
  pass.apply(recordSpare, { ...spare, deploymentUid: 'new' });
  readySpare(pass);
}

function trialNote({ desired }: Situation): string {
  const fits = desired?.upgradeMode === 'stateless' ? '' : ', and whether the state fits the new job';
  return `Only the trial can tell whether main() runs${fits}; if not, the job is not stopped`;
}

function readySpare({ seen, ref }: Pass): void {
  const cluster = { ...viewCluster({ pods: [] }, ref), jobManager: 'present' } as const;
  seen.spare = { cluster, gate: { state: 'held', operators: [] }, slots: Infinity, jobs: [], rehearsed: true };
}

function removeCluster(pass: Pass): void {
  const job = { reach: 'unreachable', why: 'it is not running' };
  Object.assign(pass.seen, { cluster: viewCluster({ pods: [] }, pass.ref), job, jobs: undefined });
  pass.apply(updateStatusFrom, situationOf(pass));
}

// ZooKeeper is never asked: it lies behind no read-only transport, and reading a shared one lays claim to a node.
const withoutZooKeeper = (model: ResolvedSpec): ResolvedSpec =>
  model.ha.type === 'zookeeper' ? { ...model, ha: { type: 'none' } } : model;

async function fetchHarmlessly({ pass, prediction }: Walk, step: Fetch): Promise<void> {
  const { seen, stored } = pass;
  if (step.at === 'traces')
    return void (seen.traces = await findTraces(pass, withoutZooKeeper(pass.expand(step.model))));
  if (step.at === 'fit') return void (seen.fit = { snapshot: 'none' });
  if (step.at !== 'ha' || step.settings.type !== 'zookeeper') return fetchFact(pass, step);
  prediction.notes.push('ZooKeeper was not asked; it is taken to hold the metadata of the last run, and no other');
  const { jobId } = stored.job;
  const checkpoints = jobId ? { [jobId]: seen.checkpoints ? (seen.checkpoints.latest?.id ?? 0) : 1 } : {};
  seen.ha = { checkpoints, recoverable: Object.keys(checkpoints) };
}

async function check({ pass, prediction: { notes } }: Walk, model: ResolvedSpec): Promise<void> {
  const { sessionCluster } = pass.jobKind;
  if (sessionCluster) notes.push('The jar was not fetched; the operator does that before it stops the job');
  const hooks = {
    beforeProbe: () => Promise.reject(new CannotCheckError('only a pod can tell whether they can be pulled')),
    onSkip: (what: string) => void notes.push(`Not checked here: ${what}`),
  };
  const failure = sessionCluster ? undefined : await checkSpec(pass, withoutZooKeeper(model), hooks);
  // A refusal is not to be checked again, however long the rest takes.
  pass.seen.checks = { at: Infinity, failure };
}
