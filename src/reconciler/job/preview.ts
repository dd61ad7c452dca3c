// What the operator would do with a resource: its own plan, followed on the ledger in memory as if each step worked.
import type { RestorePoint, Stop } from '../../api/record.js';
import type { HaData } from '../../flink/ha/ha.js';
import type { ClusterModel } from '../../flink/model/resolved-spec.js';
import { viewCluster } from '../../service/cluster-view.js';
import type { Verdict } from '../verdict.js';
import { loadRecord, recordAdoption } from './act/adopt.js';
import { objectsFor } from './act/cluster.js';
import { discardSpare, move } from './act/retire.js';
import { designSpare } from './act/warm.js';
import { look, observe, situationOf } from './observe/observe.js';
import type { Pass } from './pass.js';
import { planAdoption } from './plan/adoption.js';
import { plan } from './plan/plan.js';
import { savepointDirOf } from './plan/stop-method.js';
import { needsAction, targetOf } from './plan/target.js';
import { CannotCheckError } from './preflight/cannot-check.js';
import { checkSpec } from './preflight/check-spec.js';
import type { Look, Observation, Situation, Step } from './situation.js';
import { takeIn } from './state/observed.js';
import { recordAccepted, recordStopped, recordSubmitted } from './state/transitions.js';

const MAX_STEPS = 60;

export interface Course {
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
  course: Course;
  /** The session cluster is about to be created or replaced. */
  awaitsHost: boolean;
}

/** Observes the resource, and takes its ledger as far as adoption would. */
export async function previewAdoption(pass: Pass): Promise<Observation> {
  const seen = await observe(pass, { live: false });
  const walk: Walk = { pass, seen, course: { action: 'nothing', notes: [] }, awaitsHost: false };
  for (;;) {
    const situation = situationOf(pass, walk.seen);
    const step = planAdoption(situation);
    if (!step || step.action === 'rest') return walk.seen;
    await follow(walk, situation, step);
  }
}

/** Changes the pass's ledger and nothing else. The pass should have a read-only environment all the same. */
export async function preview(pass: Pass, observed: Observation, { awaitsHost = false } = {}): Promise<Course> {
  const walk: Walk = { pass, seen: { ...observed }, course: { action: 'nothing', notes: [] }, awaitsHost };
  for (let steps = 0; steps < MAX_STEPS; steps++) {
    const situation = situationOf(pass, walk.seen);
    const action = await follow(walk, situation, plan(situation));
    if (action) return { ...walk.course, action };
  }
  throw new Error(`the plan did not come to rest in ${MAX_STEPS} steps`);
}

/** Gives the outcome, once a step has settled it. */
async function follow(walk: Walk, situation: Situation, step: Step): Promise<Course['action'] | void> {
  const { pass, seen, course } = walk;
  const { record } = pass.ledger;
  switch (step.action) {
    case 'look':
      return lookAt(walk, step);
    case 'rest':
      return comeToRest(walk, situation, step.verdict);
    case 'note':
      return void Object.assign(record, step.changes);
    case 'tidy':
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
      course.restore = step.restore;
      seen.ha = seen.stored = undefined;
      return recordStopped(pass, step.target, step.restore, step.purpose);
    case 'clear':
      return removeCluster(walk);
    case 'submit':
      course.restore = step.restore;
      course.inherits = !!step.inherited;
      return course.stop ? 'restart' : 'start';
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
      Object.assign(course, { warm: true, restore: step.restore });
      return course.stop ? 'restart' : 'start';
    case 'run':
      course.restore = record.restore;
      return 'start';
    case 'go-cold':
      return goCold(walk, step.why);
    case 'discard-spare':
      return void discardSpare(pass);
    case 'retire':
      return (record.retired = seen.stray = undefined);
    case 'move':
      move(pass);
      return (seen.stray = undefined);
    case 'load-record':
    case 'adopt': {
      const next = step.action === 'adopt' ? recordAdoption(pass, situation, step) : loadRecord(pass, step);
      return void (next === 'observe' && (walk.seen = await observe(pass, { live: false })));
    }
    case 'finish':
      return 'refuse';
  }
}

async function comeToRest(walk: Walk, situation: Situation, verdict: Verdict): Promise<Course['action'] | void> {
  const { seen, course } = walk;
  const { hasRun, record } = situation.history;
  if (hasRun && record.stop && verdict.reason === 'Stopping' && !course.stop) return endRun(walk, situation);
  if (walk.awaitsHost && seen.host && !hasRun && verdict.state !== 'settled') {
    walk.awaitsHost = false;
    return void Object.assign(seen, { host: { ...seen.host, state: 'up' }, job: { reach: 'unlisted' }, jobs: [] });
  }
  course.verdict = verdict;
  if (verdict.reason === 'Suspended') return course.stop ? 'suspend' : 'nothing';
  const isHeldBack = !hasRun || seen.host?.state === 'draining' || needsAction(targetOf(situation)?.change ?? 'none');
  if (!isHeldBack) return 'nothing';
  return verdict.state === 'stalled' ? 'refuse' : 'wait';
}

/** Makes the observation that a successful stop would lead to. */
async function endRun(walk: Walk, situation: Situation): Promise<void> {
  const { pass, seen, course } = walk;
  const { stop } = pass.ledger.record;
  if (!stop) return;
  if (course.stop !== 'drain') course.stop = stop.how;
  switch (stop.how) {
    case 'teardown':
      return removeCluster(walk);
    case 'drain':
      return void (seen.tenants = seen.tenants?.map((tenant) => ({ ...tenant, running: false, submitting: false })));
    case 'savepoint': {
      const folder = savepointDirOf(situation)?.replace(/\/+$/, '');
      seen.savepoint = { state: 'completed', path: `${folder}/<new savepoint>` };
      seen.checkpoints = undefined;
      break;
    }
    case 'cancel':
      if (!seen.checkpoints) await look(pass, seen, { action: 'look', at: 'checkpoints' });
  }
  if (seen.job.reach === 'listed') seen.job = { ...seen.job, state: stop.how === 'cancel' ? 'CANCELED' : 'FINISHED' };
  takeIn(pass, seen);
}

function goCold({ pass, course }: Walk, why: string): void {
  pass.ledger.record.coldGeneration = pass.generation;
  course.notes.push(`The upgrade is cold, because ${why}`);
}

async function prepareSpare(walk: Walk, model: ClusterModel): Promise<void> {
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
  takeIn(pass, seen);
}

// ZooKeeper is never asked: it lies behind no read-only transport, and reading a shared one lays claim to a node.
const withoutZooKeeper = (model: ClusterModel): ClusterModel =>
  model.ha.type === 'zookeeper' ? { ...model, ha: { type: 'none' } } : model;

async function lookAt({ pass, seen, course }: Walk, step: Look): Promise<void> {
  if (step.at === 'traces') return look(pass, seen, { ...step, model: withoutZooKeeper(step.model) });
  if (step.at !== 'ha' || step.settings.type !== 'zookeeper') return look(pass, seen, step);
  const note = 'ZooKeeper was not asked; it is taken to hold the metadata of the last run, and no other';
  if (!course.notes.includes(note)) course.notes.push(note);
  const { jobId } = pass.history.job;
  const { latest } = seen.checkpoints ?? {};
  const jobs = new Map(jobId ? [[jobId, seen.checkpoints ? latest?.id : 0]] : []);
  seen.ha = { jobs, recoverable: new Set(jobs.keys()) } as unknown as HaData;
}

async function check({ pass, seen, course }: Walk, model: ClusterModel): Promise<void> {
  if (pass.subject.host) course.notes.push('The jar was not fetched; the operator does that before it stops the job');
  const noProbe = () => Promise.reject(new CannotCheckError('only a pod can tell whether they can be pulled'));
  const failure = pass.subject.host
    ? undefined
    : await checkSpec(pass, withoutZooKeeper(model), objectsFor(pass, model), noProbe);
  // A refusal is not to be checked again, however long the rest takes.
  seen.checks = { at: Infinity, failure };
}
