// What the operator would do with a resource: its own plan, followed on the ledger in memory as if each step worked.
import type { RestorePoint, Stop } from '../../api/record.js';
import type { HaData } from '../../flink/ha/ha.js';
import type { ResolvedSpec } from '../../flink/model/resolved-spec.js';
import { viewCluster } from '../../service/cluster-view.js';
import type { Verdict } from '../verdict.js';
import { loadRecord, recordAdoption } from './act/adopt.js';
import { objectsFor } from './act/cluster.js';
import { discardSpare, switchCluster } from './act/retire.js';
import { designSpare } from './act/warm.js';
import { fetchFact, observe, situationOf } from './observe/observe.js';
import type { Pass } from './pass.js';
import { planAdoption } from './plan/adoption.js';
import { plan } from './plan/plan.js';
import { savepointDirOf } from './plan/stop-method.js';
import { needsAction, targetOf } from './plan/target.js';
import { CannotCheckError } from './preflight/cannot-check.js';
import { checkSpec } from './preflight/check-spec.js';
import type { Fetch, Observation, Situation, Step } from './situation.js';
import { updateStatusFrom } from './state/observed.js';
import { recordAccepted, recordStopped, recordSubmitted } from './state/transitions.js';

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
  /** What status would say, where the course ends at rest. */
  verdict?: Verdict;
  /** What the preview had to take on trust. */
  notes: string[];
}

interface Walk {
  pass: Pass;
  seen: Observation;
  prediction: Prediction;
  /** The session cluster is about to be created or replaced. */
  awaitsCluster: boolean;
}

/** Observes the resource, and takes its ledger as far as adoption would. */
export async function previewAdoption(pass: Pass): Promise<Observation> {
  const seen = await observe(pass, { live: false });
  const walk: Walk = { pass, seen, prediction: { action: 'nothing', notes: [] }, awaitsCluster: false };
  for (;;) {
    const situation = situationOf(pass, walk.seen);
    const step = planAdoption(situation);
    if (!step || step.action === 'wait') return walk.seen;
    await follow(walk, situation, step);
  }
}

/** Changes the pass's ledger and nothing else. The pass should have a read-only environment all the same. */
export async function preview(pass: Pass, observed: Observation, { awaitsCluster = false } = {}): Promise<Prediction> {
  const walk: Walk = { pass, seen: { ...observed }, prediction: { action: 'nothing', notes: [] }, awaitsCluster };
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const situation = situationOf(pass, walk.seen);
    const action = await follow(walk, situation, plan(situation));
    if (action) return { ...walk.prediction, action };
  }
  throw new Error(`the plan did not come to rest in ${MAX_STEPS} steps`);
}

/** Gives the outcome, once a step has settled it. */
async function follow(walk: Walk, situation: Situation, step: Step): Promise<Prediction['action'] | void> {
  const { pass, seen, prediction } = walk;
  const { record } = pass.ledger;
  switch (step.action) {
    case 'fetch':
      return lookAt(walk, step);
    case 'wait':
      return comeToRest(walk, situation, step.verdict);
    case 'update-record':
      return void Object.assign(record, step.changes);
    case 'delete-probe':
      return (record.probing = undefined);
    case 'accept':
      return recordAccepted(pass, step.target, step.phase);
    case 'check':
      return check(walk, step.model);
    case 'scale':
      return 'scale';
    case 'stop':
      record.stop = { ...step.stop, at: pass.now, generation: pass.generation, triggerId: '' } as Stop;
      return endRun(walk, situation);
    case 'repeat-stop':
      return endRun(walk, situation);
    case 'stopped':
      prediction.restore = step.restore;
      seen.ha = seen.stored = undefined;
      return recordStopped(pass, step.target, step.restore, step.purpose);
    case 'delete-cluster':
      return removeCluster(walk);
    case 'submit':
      prediction.restore = step.restore;
      prediction.inherits = !!step.inherited;
      return prediction.stop ? 'restart' : 'start';
    case 'confirm': {
      const deploymentUid = seen.cluster.parts.jobManager?.metadata.uid;
      recordSubmitted(pass, step.target, { deploymentUid, outdated: step.outdated }, 0);
      return void (walk.seen = await observe(pass, { live: false }));
    }
    case 'release':
      return void (seen.cluster = { ...seen.cluster, jobManager: 'present' });
    case 'prepare':
      return prepareSpare(walk, step.model);
    case 'release-spare':
    case 'rehearse':
      return readySpare(walk);
    case 'hand-over':
      Object.assign(prediction, { warm: true, restore: step.restore });
      return prediction.stop ? 'restart' : 'start';
    case 'submit-warm-job':
      prediction.restore = record.restore;
      return 'start';
    case 'go-cold':
      return goCold(walk, step.why);
    case 'discard-spare':
      return void discardSpare(pass);
    case 'retire':
      return (record.retired = seen.stray = undefined);
    case 'switch-cluster':
      switchCluster(pass);
      return (seen.stray = undefined);
    case 'load-record':
    case 'adopt': {
      const next = step.action === 'adopt' ? recordAdoption(pass, situation, step) : loadRecord(pass, step);
      return void (next === 'observe' && (walk.seen = await observe(pass, { live: false })));
    }
    case 'finalize':
      return 'refuse';
  }
}

async function comeToRest(walk: Walk, situation: Situation, verdict: Verdict): Promise<Prediction['action'] | void> {
  const { seen, prediction } = walk;
  const { hasRun, record } = situation.history;
  if (hasRun && record.stop && verdict.reason === 'Stopping' && !prediction.stop) return endRun(walk, situation);
  if (walk.awaitsCluster && seen.sessionCluster && !hasRun && verdict.state !== 'settled') {
    walk.awaitsCluster = false;
    return void Object.assign(seen, {
      sessionCluster: { ...seen.sessionCluster, state: 'up' },
      job: { reach: 'unlisted' },
      jobs: [],
    });
  }
  prediction.verdict = verdict;
  if (verdict.reason === 'Suspended') return prediction.stop ? 'suspend' : 'nothing';
  const isHeldBack =
    !hasRun || seen.sessionCluster?.state === 'draining' || needsAction(targetOf(situation)?.change ?? 'none');
  if (!isHeldBack) return 'nothing';
  return verdict.state === 'stalled' ? 'refuse' : 'wait';
}

/** Makes the observation that a successful stop would lead to. */
async function endRun(walk: Walk, situation: Situation): Promise<void> {
  const { pass, seen, prediction } = walk;
  const { stop } = pass.ledger.record;
  if (!stop) return;
  if (prediction.stop !== 'drain') prediction.stop = stop.how;
  switch (stop.how) {
    case 'teardown':
      return removeCluster(walk);
    case 'drain':
      return void (seen.sessionJobs = seen.sessionJobs?.map((tenant) => ({
        ...tenant,
        running: false,
        submitting: false,
      })));
    case 'savepoint': {
      const folder = savepointDirOf(situation)?.replace(/\/+$/, '');
      seen.savepoint = { state: 'completed', path: `${folder}/<new savepoint>` };
      seen.checkpoints = undefined;
      break;
    }
    case 'cancel':
      if (!seen.checkpoints) await fetchFact(pass, seen, { action: 'fetch', at: 'checkpoints' });
  }
  if (seen.job.reach === 'listed') seen.job = { ...seen.job, state: stop.how === 'cancel' ? 'CANCELED' : 'FINISHED' };
  updateStatusFrom(pass, seen);
}

function goCold({ pass, prediction }: Walk, why: string): void {
  pass.ledger.record.coldGeneration = pass.generation;
  prediction.notes.push(`The upgrade is cold, because ${why}`);
}

async function prepareSpare(walk: Walk, model: ResolvedSpec): Promise<void> {
  const { pass } = walk;
  const { cluster, noRoom } = await designSpare(pass, model);
  if (noRoom) return goCold(walk, noRoom);
  pass.ledger.record.spare = {
    id: cluster.clusterId,
    generation: pass.generation,
    ha: model.ha,
    at: pass.now,
    deploymentUid: 'new',
  };
  readySpare(walk);
}

function readySpare({ pass, seen }: Walk): void {
  const cluster = { ...viewCluster({ pods: [] }, pass.ref), jobManager: 'present' } as const;
  seen.spare = { cluster, slots: Infinity, jobs: [], rehearsed: true };
}

function removeCluster({ pass, seen }: Walk): void {
  seen.cluster = viewCluster({ pods: [] }, pass.ref);
  seen.job = { reach: 'unreachable', why: 'it is not running' };
  seen.jobs = undefined;
  updateStatusFrom(pass, seen);
}

// ZooKeeper is never asked: it lies behind no read-only transport, and reading a shared one lays claim to a node.
const withoutZooKeeper = (model: ResolvedSpec): ResolvedSpec =>
  model.ha.type === 'zookeeper' ? { ...model, ha: { type: 'none' } } : model;

async function lookAt({ pass, seen, prediction }: Walk, step: Fetch): Promise<void> {
  if (step.at === 'traces') return fetchFact(pass, seen, { ...step, model: withoutZooKeeper(step.model) });
  if (step.at !== 'ha' || step.settings.type !== 'zookeeper') return fetchFact(pass, seen, step);
  const note = 'ZooKeeper was not asked; it is taken to hold the metadata of the last run, and no other';
  if (!prediction.notes.includes(note)) prediction.notes.push(note);
  const { jobId } = pass.history.job;
  const { latest } = seen.checkpoints ?? {};
  const jobs = new Map(jobId ? [[jobId, seen.checkpoints ? latest?.id : 0]] : []);
  seen.ha = { jobs, recoverable: new Set(jobs.keys()) } as unknown as HaData;
}

async function check({ pass, seen, prediction }: Walk, model: ResolvedSpec): Promise<void> {
  if (pass.jobKind.sessionCluster)
    prediction.notes.push('The jar was not fetched; the operator does that before it stops the job');
  const noProbe = () => Promise.reject(new CannotCheckError('only a pod can tell whether they can be pulled'));
  const failure = pass.jobKind.sessionCluster
    ? undefined
    : await checkSpec(pass, withoutZooKeeper(model), objectsFor(pass, model), noProbe);
  // A refusal is not to be checked again, however long the rest takes.
  seen.checks = { at: Infinity, failure };
}
