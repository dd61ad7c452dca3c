import { expect } from 'chai';
import { withImpliedHa } from '../../../src/flink/model/implied-ha.js';
import { validateSessionJob } from '../../../src/flink/model/session-job.js';
import { modelOf } from '../specs.js';

const config = {
  'kubernetes.persistent-volume-claims': 'state:/flink-data',
  'execution.checkpointing.interval': '10 s',
  'execution.checkpointing.dir': 'file:///flink-data/checkpoints',
};
const warningsOf = (cluster, flinkConfiguration = {}) => {
  const spec = { deploymentName: 'shared', job: { parallelism: 1, upgradeMode: 'last-state' }, flinkConfiguration };
  return validateSessionJob('orders', spec, modelOf({ job: null, ...cluster })).warnings;
};

describe('a directory on a claim that the configuration names', () => {
  it('is durable from Flink 2.3, so the job keeps its state and gets HA', () => {
    const model = modelOf({ flinkVersion: 'v2_3', config });
    expect(model).to.include({ durable: true, upgradeMode: 'last-state' });
    expect(withImpliedHa(model).ha.type).to.equal('kubernetes');
    expect(warningsOf({ flinkVersion: 'v2_3', config })).to.eql([]);
  });

  it('is inside the pod for an older Flink, which mounts nothing', () => {
    expect(modelOf({ flinkVersion: 'v2_2', config })).to.include({ durable: false, upgradeMode: 'stateless' });
  });
});

describe("a session job's claim mode", () => {
  it('is said to have no effect', () => {
    const [warning] = warningsOf({ flinkVersion: 'v2_3', config }, { 'execution.state-recovery.claim-mode': 'CLAIM' });
    expect(warning).to.include({ reason: 'IgnoredSetting', message: 'is overridden with NO_CLAIM for a session job' });
  });
});
