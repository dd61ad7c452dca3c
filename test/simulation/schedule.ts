import { Dice, oneOf, type Move } from './dice.js';
import { changeDefaults, operatorFaults, someMoment } from './faults.js';
import type { JobStory } from './job-story.js';
import { layDefects } from './manifests.js';
import { Operators, ROUTINE_MS } from './operators.js';
import type { Subject } from './resource.js';
import { application } from './scenarios/application.js';
import { session } from './scenarios/session.js';
import { withSnapshots } from './scenarios/snapshots.js';
import { World, type Finding } from './world.js';

/** Some resources, already applied, and what may happen to them. */
export interface Scenario {
  subjects: Subject[];
  jobs: JobStory[];
  edits: Move[];
  faults: Move[];
  /** What people do that takes the operator's records from it. */
  losses: Move[];
}

export const SCENARIOS: Record<string, [weight: number, setUp: (world: World) => Scenario]> = {
  application: [5, application],
  'application-warm': [2, (world) => application(world, { warm: true })],
  session: [3, session],
  'application-snapshots': [2, withSnapshots(application)],
  'session-snapshots': [1, withSnapshots(session)],
};

export interface Outcome {
  seed: number;
  scenario: string;
  moves: number;
  /** Where each subject came to rest once the faults had ceased. */
  rests: string[];
  finding?: Finding;
  trace: string[];
}

export interface ScheduleOptions {
  /** The moves to leave out, by number. */
  without?: number[];
  /** Also trace each change that the operator makes, and its whole log. */
  verbose?: boolean;
}

/** Longer than any timeout and back-off, one after the other. */
const PATIENCE_MS = 150_000;
const LOOK_MS = 500;
/** Mending one cause of a stall may uncover another: the cluster's, the spec's, the state's, a deletion's. */
const REMEDIES = 4;

export const scenarioOf = (seed: number): string =>
  new Dice(-seed).weighted(Object.entries(SCENARIOS).map(([name, [weight]]) => [weight, name] as const));

/** Runs the one schedule that a seed stands for. */
export async function runSchedule(seed: number, { without = [], verbose }: ScheduleOptions = {}): Promise<Outcome> {
  const dice = new Dice(seed);
  const scenario = scenarioOf(seed);
  // Each move has dice of its own, so that leaving one out changes the others as little as possible.
  const moves = Array.from({ length: dice.between(2, 10) }, () => new Dice(dice.below(2 ** 31)));
  const beginsAtOnce = dice.chance(0.15);
  const world = new World(dice, verbose);
  layDefects(world);
  const { subjects, edits, faults, losses } = SCENARIOS[scenario][1](world);
  const operators = new Operators(world);
  const anything = oneOf([
    [4, oneOf(edits)],
    [3.5, oneOf(operatorFaults(world, operators))],
    [2.5, oneOf(faults)],
    [1.5, oneOf(losses)],
    [0.4, changeDefaults(world, operators)],
  ]);

  if (!beginsAtOnce) await world.run(dice.between(2500, 5000));
  for (const [index, own] of moves.entries()) {
    // An operator with nothing to do cannot go wrong, so there is an edit among the first two.
    if (!without.includes(index)) await play(world, own, index === 1 ? oneOf(edits) : anything);
  }
  await world.calm();
  const rests = await settle(world, subjects);
  for (let round = 0; !world.finding && subjects.filter((subject) => subject.remedy?.()).length > 0; round++) {
    if (round === REMEDIES) world.fail('no way out', 'doing as the status advises does not help');
    await settle(world, subjects);
  }

  await operators.close();
  await world.cluster.close();
  return { seed, scenario, moves: moves.length, rests, finding: world.finding, trace: world.trace };
}

/** Makes a move after a pause, or at one of the operator's requests, or shortly after one. */
async function play(world: World, dice: Dice, move: (dice: Dice) => unknown): Promise<void> {
  let isMade = false;
  const make = () => {
    if (!isMade && !world.finding) move(dice);
    isMade = true;
  };
  const timing = dice.pick(['pause', 'pause', 'at', 'after']);
  const lagMs = dice.span(1, 300);
  const trip = () => void (timing === 'at' ? make() : world.clock.after(lagMs, make));
  const disarm = timing === 'pause' ? undefined : world.at(someMoment(dice), trip);
  await world.run(disarm ? 1500 : dice.span(20, 8000), () => isMade);
  disarm?.();
  make();
}

/** Waits until every subject rests in a right place, and stays there through a routine pass. */
async function settle(world: World, subjects: Subject[]): Promise<string[]> {
  const deadline = world.now + PATIENCE_MS;
  let [before, since] = ['', world.now];
  while (!world.finding) {
    const verdicts = subjects.map((subject) => ({ name: subject.name, ...subject.judge() }));
    const wrong = verdicts.find((verdict) => 'wrong' in verdict);
    const rests = verdicts.map(({ rest }) => rest);
    const now = `${rests.join()} ${world.flink.runs().filter(({ intervals }) => intervals.length > 0).length}`;
    if (wrong || now !== before) [before, since] = [now, world.now];
    if (world.now - since > ROUTINE_MS) return rests;
    if (world.now > deadline) world.fail('not settled', wrong ? `${wrong.name} ${wrong.wrong}` : 'it keeps changing');
    await world.run(LOOK_MS);
  }
  return [];
}

/** Leaves out every move that a failure does not need. */
export async function shorten(failed: Outcome, verbose = false): Promise<Outcome> {
  let without: number[] = [];
  for (let move = failed.moves - 1; move >= 0; move--) {
    const { finding } = await runSchedule(failed.seed, { without: [...without, move] });
    if (finding?.rule === failed.finding.rule) without = [...without, move];
  }
  return runSchedule(failed.seed, { without, verbose });
}

const TRACE_LINES = 40;

export function describeFailure({ seed, scenario, finding, trace }: Outcome, lines = TRACE_LINES): string {
  // A stuck resource fills the trace with repeats, and the cause is at the beginning.
  const shown = trace.length > lines ? [...trace.slice(0, lines - 8), '     ...', ...trace.slice(-7)] : trace;
  return [
    `Seed ${seed} (${scenario}) breaks "${finding.rule}": ${finding.message}`,
    `Repeat it with: npm run simulate -- --seed ${seed}`,
    ...shown,
  ].join('\n');
}
