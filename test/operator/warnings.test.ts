import { expect } from 'chai';
import { secrets } from '../../src/kube/kinds.js';
import { mainContainer } from '../flink/specs.js';
import { Rig } from '../support/rig.js';

describe("Node's own warnings", () => {
  it('do not come from the upgrade of a job that refers to many Secrets', async () => {
    const warnings = [];
    const note = ({ name }) => warnings.push(name);
    process.on('warning', note);
    const rig = await Rig.start();
    const names = Array.from({ length: 12 }, (_, index) => `secret-${index}`);
    for (const name of names) rig.api.create(secrets, { metadata: { namespace: 'default', name } });
    await rig.deploy({ podTemplate: mainContainer({ envFrom: names.map((name) => ({ secretRef: { name } })) }) });
    rig.edit({ image: 'orders:2' });
    await rig.readyAfterRuns(2).finally(() => process.off('warning', note));
    expect(warnings).to.eql([]);
  });
});
