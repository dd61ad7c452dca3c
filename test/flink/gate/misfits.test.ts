import { expect } from 'chai';
import { misfits } from '../../../src/flink/gate/misfits.js';

const graphOf = (operator = {}, fields = {}) => ({
  operators: [{ ids: ['a1', 'a2'], name: 'Count', parallelism: 2, ...operator }],
  ...fields,
});
const stateOf = (fields = {}) => ({ id: 'a1', maxParallelism: 128, hasState: true, bytes: 411, ...fields });
const ORPHAN = 'No operator takes the state of the operator with id b1 (411 bytes)';
const TOO_WIDE = '"Count" has a parallelism of 129, but its state has a maximum parallelism of 128';
const changedTo = (maximum) => `"Count" sets a maximum parallelism of ${maximum}, but its state has 128`;

describe('misfits', () => {
  const [wide, orphan, elastic] = [{ parallelism: 129 }, stateOf({ id: 'b1' }), { elastic: true }];
  const cases = [
    ['takes state under either id of an operator', graphOf(), [stateOf(), stateOf({ id: 'a2' })], []],
    ['names orphaned state by id and size', graphOf(), [orphan], [ORPHAN]],
    [
      'names it as Flink 2 recorded it',
      graphOf(),
      [{ ...orphan, name: 'Sum', uid: 'sum' }],
      ['No operator takes the state of the operator "Sum" with uid "sum" (411 bytes)'],
    ],
    ['lets a stateless or finished operator go', graphOf(), [{ ...orphan, hasState: false }], []],
    ['drops state if the spec allows it', graphOf(), [orphan], [], true],
    ["drops state if the job's code allows it", graphOf({}, { allowNonRestoredState: true }), [orphan], []],
    ['believes the job over the spec', graphOf({}, { allowNonRestoredState: false }), [orphan], [ORPHAN], true],
    ['allows a parallelism equal to the maximum', graphOf({ parallelism: 128 }), [stateOf()], []],
    ['refuses a higher one, once for a chain', graphOf(wide), [stateOf(), stateOf({ id: 'a2' })], [TOO_WIDE], true],
    ['lets a stateless operator grow', graphOf(wide), [stateOf({ hasState: false })], []],
    ['leaves the parallelism to a scheduler that may lower it', graphOf(wide, elastic), [stateOf()], []],
    ['allows the same explicit maximum', graphOf({ maxParallelism: 128 }), [stateOf()], []],
    ['refuses a lower one', graphOf({ maxParallelism: 64 }), [stateOf()], [changedTo(64)]],
    ['allows that to a scheduler that may raise it', graphOf({ maxParallelism: 64 }, elastic), [stateOf()], []],
    [
      'refuses a higher one, as Flink does even without state',
      graphOf({ maxParallelism: 256 }, elastic),
      [stateOf({ hasState: false })],
      [changedTo(256)],
    ],
  ];
  for (const [behaviour, graph, snapshot, expected, allowNonRestoredState] of cases) {
    it(behaviour, () => expect(misfits(graph, snapshot, { allowNonRestoredState })).to.eql(expected));
  }
});
