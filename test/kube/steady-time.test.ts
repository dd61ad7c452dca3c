import { expect } from 'chai';
import { systemClock } from '../../src/kube/clock.js';
import { VirtualClock } from '../../src/testing/index.js';

const HOUR = 3_600_000;

for (const stepMs of [HOUR, -HOUR]) {
  describe(`a step of the wall clock by ${stepMs / HOUR} h`, () => {
    let clock: VirtualClock;
    beforeEach(() => (clock = new VirtualClock()));

    it('leaves the time going at its true rate for an hour, and is then made up without a jump', async () => {
      const began = clock.now();
      clock.step(stepMs);
      await clock.advance(HOUR);
      expect(clock.now() - began).to.equal(HOUR);
      for (let minutes = 0; minutes < 600; minutes++) {
        const before = clock.now();
        await clock.advance(60_000);
        expect(clock.now() - before).to.equal(stepMs > 0 ? 66_000 : 54_000);
      }
      await clock.advance(HOUR);
      expect(clock.now()).to.equal(clock.wall());
    });

    it('places the timestamps of a machine that stepped too, from before and since', async () => {
      const stamps = [];
      for (const change of [() => {}, () => clock.step(stepMs), () => clock.advance(2 * HOUR)]) {
        await change();
        await clock.advance(30_000);
        stamps.push([clock.wall(), clock.now()]);
        await clock.advance(30_000);
        for (const [wall, steady] of stamps.slice(-2)) expect(clock.fromWall(wall)).to.equal(steady);
      }
      expect(clock.fromWall(0)).to.equal(0);
    });

    it('places the timestamps of a machine that did not step', async () => {
      clock.step(stepMs);
      await clock.advance(60_000);
      expect(clock.fromWall(clock.now() - 5000)).to.equal(clock.now() - 5000);
    });

    it('is forgotten when it is taken back', async () => {
      clock.step(stepMs);
      await clock.advance(60_000);
      clock.step(-stepMs);
      expect([clock.now(), clock.fromWall(clock.wall())]).to.eql([clock.wall(), clock.wall()]);
    });

    it('is noticed by the system clock', () => {
      const [{ now }, before] = [Date, systemClock.now()];
      Date.now = () => now() + stepMs;
      const [steady, wall] = [systemClock.now(), systemClock.wall()];
      Date.now = now;
      expect(steady).to.be.closeTo(before, 5000);
      expect(wall).to.be.closeTo(before + stepMs, 5000);
      expect(systemClock.now()).to.be.closeTo(Date.now(), 5000);
    });
  });
}
