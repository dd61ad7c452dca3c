import type { Fault } from '../../src/testing/server/faults.js';
import type { ApiRequest } from '../../src/testing/server/requests.js';
import type { Dice, Move } from './dice.js';
import type { Operators } from './operators.js';
import { describeRequest, type Moment, type World } from './world.js';

const changes = ({ method, plural, query }: ApiRequest) => method !== 'GET' && plural !== 'events' && !query.dryRun;

/** Sorts of request, each with how many of them an upgrade makes. The rare ones are those that cannot be undone. */
const SORTS: [weight: number, [name: string, which: Moment['which'], count: number]][] = [
  [3, ['any request', ({ verb }) => verb !== 'watch', 50]],
  [5, ['changes', changes, 16]],
  [3, ['calls that change a job', (request) => request.verb === 'proxy' && changes(request), 2]],
  [1, ['calls to Flink', ({ verb }) => verb === 'proxy', 10]],
  [2, ['status writes', ({ subresource }) => subresource === 'status', 8]],
  [2, ['changes to Deployments', (request) => request.plural === 'deployments' && changes(request), 4]],
  [2, ['lists', ({ verb }) => verb === 'list', 10]],
];

export function someMoment(dice: Dice): Moment {
  const [, which, count] = dice.weighted(SORTS);
  return { which, skip: dice.below(count) };
}

function someFault(dice: Dice, { verb, method }: ApiRequest): Fault {
  // The proxy has no conflicts of its own, and Flink's 409 means something else.
  const conflicts = verb !== 'proxy' && (method === 'PUT' || method === 'PATCH');
  return dice.weighted<Fault>([
    [conflicts ? 2 : 0, { status: 409 }],
    [1, { status: 429 }],
    [3, { status: dice.pick([500, 502, 503, 504]) }],
    [2, { status: dice.pick([500, 504]), afterEffect: true }],
    [1, { drop: 'before' }],
    [3, { drop: 'after' }],
    [0.3, { hang: dice.pick(['before', 'after'] as const) }],
    [2, { delayMs: dice.span(100, 8000), drop: dice.pick([undefined, 'after'] as const) }],
    [1, { replyDelayMs: dice.span(100, 5000) }],
  ]);
}

/** The operator is restarted with other defaults. */
export const changeDefaults = (world: World, operators: Operators) => (dice: Dice) => {
  const { directories, ha } = world.defaults;
  world.defaults = dice.chance(0.7)
    ? { ha, directories: directories ? undefined : 'durable' }
    : { directories, ha: ha ? undefined : true };
  world.note(`the operator's defaults become ${JSON.stringify(world.defaults)}`);
  for (const listener of world.onDefaults) listener();
  if (operators.leader) operators.kill(dice.span(20, 8000));
};

/** What can befall the operator and its requests, whatever it manages. */
export function operatorFaults(world: World, operators: Operators): Move[] {
  const atLeader = (dice: Dice, trip: (request: ApiRequest) => Fault) => {
    const { which, skip } = someMoment(dice);
    world.at({ skip, which: (request) => request.client === operators.leader?.name && which(request) }, trip);
  };

  const kill = (dice: Dice) =>
    atLeader(dice, (request) => {
      const [when, fault] = dice.pick<[string, Fault]>([
        ['before', { hang: 'before' }],
        ['after', { hang: 'after' }],
        ['while sending', { hang: 'after', delayMs: dice.span(100, 8000) }],
      ]);
      world.note(`killed ${when}: ${describeRequest(request)}`);
      operators.kill(dice.span(20, 8000));
      return fault;
    });

  const depose = (dice: Dice) =>
    atLeader(dice, (request) => {
      const frozenMs = dice.span(500, 12_000);
      const isSent = dice.chance(0.3);
      world.note(`frozen and deposed ${isSent ? 'after' : 'before'}: ${describeRequest(request)}`);
      operators.depose({ frozenMs, downMs: dice.span(20, 500), besideMs: dice.span(100, 5000) });
      return isSent ? { replyDelayMs: frozenMs } : { delayMs: frozenMs };
    });

  const spoilOne = (dice: Dice) =>
    world.at(someMoment(dice), (request) => {
      const fault = someFault(dice, request);
      world.note(`${JSON.stringify(fault)}: ${describeRequest(request)}`);
      return fault;
    });

  const spoilMany = (dice: Dice) => {
    const [name, which] = dice.weighted(SORTS);
    const [share, ms] = [dice.pick([0.2, 0.5, 1]), dice.span(300, 8000)];
    world.at(someMoment(dice), () => {
      world.note(`for ${ms} ms, ${share * 100}% of ${name} go wrong`);
      world.spoil(ms, (request) => {
        if (!which(request) || !dice.chance(share)) return undefined;
        const fault = someFault(dice, request);
        if (world.verbose) world.note(`    ${JSON.stringify(fault)}: ${describeRequest(request)}`);
        return fault;
      });
    });
  };

  const disturbWatches = (dice: Dice) => {
    const plural = dice.pick([undefined, ...world.api.watches.map((watch) => watch.plural)]);
    const which = (watch: ApiRequest) => !plural || watch.plural === plural;
    const fault = dice.pick(['expire', 'drop', 'end', 'silence', { lagMs: dice.span(50, 5000) }] as const);
    world.note(`watches of ${plural ?? 'all kinds'}: ${JSON.stringify(fault)}`);
    if (dice.chance(0.3)) world.api.compact();
    world.api.disturbWatches(fault, which);
    if (fault === 'silence' || typeof fault === 'object') {
      world.lasting(dice.span(1000, 10_000), () => world.api.disturbWatches('drop', which));
    }
  };

  return [
    [5, kill],
    [3, depose],
    [4, spoilOne],
    [2, spoilMany],
    [2, disturbWatches],
  ];
}
