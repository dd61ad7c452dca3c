import { promisify } from 'node:util';
import { expect } from 'chai';
import { AddressBook } from '../../../src/flink/rest/address-book.js';
import { VirtualClock } from '../../../src/testing/index.js';

describe('AddressBook', () => {
  let clock, book, answer;
  const find = (key = 'first life') => book.use(key, (lookup) => promisify(lookup)('orders-rest.default.svc', {}));

  beforeEach(async () => {
    clock = new VirtualClock();
    answer = [null, '198.51.100.1', 4];
    book = new AddressBook(clock, (_host, _options, done) => done(...answer));
    await find();
    answer = [null, '198.51.100.2', 4];
  });

  it('asks once for each life of a Service', async () => {
    expect([await find(), await find('second life')]).to.eql(['198.51.100.1', '198.51.100.2']);
  });

  it('asks again after a call has failed', async () => {
    await book.use('first life', () => Promise.reject(new Error('refused'))).catch(() => undefined);
    expect(await find()).to.equal('198.51.100.2');
  });

  it('asks again after ten minutes', async () => {
    await clock.advance(601_000);
    expect(await find()).to.equal('198.51.100.2');
  });
});
