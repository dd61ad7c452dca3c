import { expect } from 'chai';
import { parseDeploymentSpec } from '../../../../src/api/flink-deployment.js';
import { parseReconciledSpec, serializeReconciledSpec } from '../../../../src/api/reconciled-spec.js';
import { flinkDeployments } from '../../../../src/flink/kinds.js';
import { manifestOf, Rig } from '../../../support/rig.js';

const withText = (text) => manifestOf({ logConfiguration: { 'log4j-console.properties': text } });

/** The most repetitions of `unit` that a spec may hold. */
function longest(unit) {
  let [fits, tooMany] = [0, 2 ** 20];
  while (tooMany - fits > 1) {
    const middle = (fits + tooMany) >> 1;
    if (parseDeploymentSpec(withText(unit.repeat(middle)).spec).spec) fits = middle;
    else tooMany = middle;
  }
  return unit.repeat(fits);
}

describe('the largest spec that is accepted', () => {
  for (const [what, unit] of [
    ['plain text', 'x'],
    ['JSON', '{"key":"value"},'],
    ['quotes', '"'],
    ['XML', '<a>&amp;</a>'],
    ['Chinese', '流'],
  ]) {
    it(`fits into etcd with its status, and can be upgraded: ${what}`, async () => {
      const rig = await Rig.start();
      const manifest = withText(longest(unit).slice(0, -50));
      const applied = JSON.stringify(manifest);
      if (Buffer.byteLength(applied) < 256 * 1024 - 100)
        manifest.metadata.annotations = { 'kubectl.kubernetes.io/last-applied-configuration': applied };
      rig.api.create(flinkDeployments, manifest);
      await rig.until(() => rig.status()?.lifecycleState === 'STABLE', 30_000);
      rig.restart();
      await rig.until(() => rig.runs().length === 2 && rig.status().lifecycleState === 'STABLE', 30_000);
      expect(rig.logged('error')).to.deep.equal([]);
    });
  }

  it('has nearly 480 KiB of plain text', () => expect(longest('x').length).to.be.within(478 * 1024, 480 * 1024));

  it('is exceeded by 470 KB of JSON, and the message says how it counts', async () => {
    const rig = await Rig.start();
    rig.api.create(flinkDeployments, withText('{"key":"value"},'.repeat(23_500)));
    expect((await rig.stalled('ValidationError')).message).to.match(/480 KiB: it takes \d+ KiB as it is stored/);
  });

  it('does not limit what can be read from a status', () => {
    const { spec } = withText('"'.repeat(130_000));
    expect(parseDeploymentSpec(spec).problems).to.have.length(1);
    const text = serializeReconciledSpec({ spec, firstDeployment: false });
    expect(parseReconciledSpec(text, parseDeploymentSpec).spec).to.deep.equal(spec);
  });
});
