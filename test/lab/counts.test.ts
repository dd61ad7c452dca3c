import { expect } from 'chai';
import { faultsIn, type Faults } from './counts.js';

describe('the output of the Kafka jobs', () => {
  const none: Faults = { holes: [], duplicates: [], wrongCounts: [] };
  const cases: [behaviour: string, lines: string[], expected: Partial<Faults>][] = [
    ['may be out of order, and ahead in one partition', ['1 1', '0 1', '2 1', '10 2'], {}],
    ['has a hole where an order is missing, at its end too', ['1 1'], { holes: [0, 2] }],
    ['has a duplicate where an order comes twice', ['0 1', '1 1', '2 1', '1 1'], { duplicates: [1] }],
    ['has a wrong count where a key started again', ['0 1', '1 1', '2 1', '10 1'], { wrongCounts: [10] }],
  ];
  for (const [behaviour, lines, expected] of cases) {
    it(behaviour, () => expect(faultsIn(lines, 3)).to.deep.equal({ ...none, ...expected }));
  }
});
