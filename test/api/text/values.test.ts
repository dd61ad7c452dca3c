import { expect } from 'chai';
import fc from 'fast-check';
import { parseDuration, parseMemory, parseQuantity } from '../../../src/api/text/quantity.js';
import { packList, packMap, parseList, parseMap, parseMapList } from '../../../src/api/text/structured.js';

const GIB = 2 ** 30;

const tables = [
  [parseQuantity, { '500m': 0.5, '2Gi': 2 * GIB, '2G': 2e9, '1e3': 1000, '.5': 0.5, '2g': undefined, '': undefined }],
  [
    parseMemory,
    {
      '2048m': 2 * GIB,
      '2G': 2 * GIB,
      '2 gb': 2 * GIB,
      '2048Mi': 2 * GIB,
      '2GiB': 2 * GIB,
      '1.5Gi': 1.5 * GIB,
      '1.5g': 1.5e9,
      lots: undefined,
    },
  ],
  [
    parseDuration,
    {
      '20000': 20_000,
      '4 min': 240_000,
      '1m': 60_000,
      '0ms': 0,
      '1 D': 86_400_000,
      PT1M30S: 90_000,
      '1.5s': undefined,
      PT: undefined,
    },
  ],
  [
    parseList,
    {
      'a; b': ['a', 'b'],
      "'a;b';'it''s';''": ['a;b', "it's", ''],
      '[a, 007]': ['a', '007'],
      '': [],
      "'open": undefined,
    },
  ],
  [
    parseMap,
    { 'a:1, b:2': { a: '1', b: '2' }, "a:'x:y'": { a: 'x:y' }, '{a: 1}': { a: '1' }, 'a:x:y': undefined, a: undefined },
  ],
  [parseMapList, { 'a:1,b:2;a:3': [{ a: '1', b: '2' }, { a: '3' }], '[{a: 1}]': [{ a: '1' }], 'a:1;b': undefined }],
];

for (const [parse, table] of tables) {
  describe(parse.name, () => {
    for (const [text, value] of Object.entries(table)) {
      it(`reads "${text}" as ${JSON.stringify(value)}`, () => expect(parse(text)).to.eql(value));
    }
  });
}

describe('packed values', () => {
  it('read back as they were written', () => {
    const text = fc.string({ unit: fc.constantFrom(...'a;:,\'" [{'), maxLength: 5 });
    const roundTrip = (items, map) => {
      expect(parseList(packList(items))).to.eql(items);
      expect(parseMap(packMap(Object.entries(map)))).to.eql({ ...map });
    };
    fc.assert(fc.property(fc.array(text), fc.dictionary(text, text), roundTrip), { seed: 1 });
  });
});
