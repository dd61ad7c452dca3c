import { expect } from 'chai';
import { crds } from '../../src/api/crds.js';
import { flinkDeployments, flinkSessionJobs } from '../../src/flink/kinds.js';
import { configMaps, customResourceDefinitions } from '../../src/kube/kinds.js';
import { optionsOf } from './rig.js';
import { SessionRig } from './session.js';

export const MINUTE = 60_000;
export const JOB_KINDS = ['cold', 'warm', 'session'];

/** A job named `orders` of one of the three kinds, and what people do to it. */
export class PeopleRig extends SessionRig {
  /** The runs that it took to set the job up. */
  runsBefore = 0;

  /** `config` and `ha` go to whichever resource has the cluster. A warm job has had its first upgrade. */
  static async running(kind, { job = {}, config = {}, ha = true, defaults = {}, arrange = () => {}, ...fields } = {}) {
    const rig = new PeopleRig();
    await rig.startOperator({}, { config: defaults });
    arrange(rig);
    job = { upgradeMode: 'savepoint', ...job };
    if (kind === 'session') {
      rig.create({ name: 'shared', job: null, config, ha, ...fields });
      rig.submit('orders', job);
    } else {
      const strategy = optionsOf({ 'job.upgrade.strategy': kind });
      rig.create({ job, config: { ...strategy, ...config }, ha, ...fields });
    }
    await rig.settle();
    if (kind === 'warm') await rig.upgrade();
    rig.runsBefore = rig.runs().length;
    return rig;
  }

  get kind() {
    return this.api.get(flinkSessionJobs, { name: 'orders' }) ? flinkSessionJobs : flinkDeployments;
  }

  /** Waits until the job is ready and has checkpointed. */
  async settle() {
    await this.ready();
    await this.clock.advance(20_000);
  }

  async upgrade(job = {}) {
    const runs = this.runs().length;
    this.edit({ job: { args: [`release-${runs}`], ...job } });
    await this.readyAfterRuns(runs + 1);
    await this.settle();
  }

  /** Does something while no operator runs. */
  async unseen(action, defaults = {}) {
    await this.clock.settle(this.operator.stop());
    await action();
    await this.startOperator({}, { config: defaults });
  }

  setStatus(status, name = 'orders') {
    this.api.edit(name === 'orders' ? this.kind : flinkDeployments, { name }, (draft) => (draft.status = status));
  }

  /** Leaves the job as one that no release with restore records has seen. */
  /** Deletes the CRD of the job's kind, installs it again, and applies the same manifest. */
  async reinstallCrd() {
    const [of, { spec }] = [this.kind, this.get()];
    const crd = crds().find(({ spec }) => spec.names.kind === of.kind);
    this.api.delete(customResourceDefinitions, crd.metadata);
    await this.until(() => !this.api.get(customResourceDefinitions, crd.metadata));
    this.api.create(customResourceDefinitions, crd);
    this.api.create(of, { metadata: { namespace: 'default', name: 'orders' }, spec });
  }

  deleteRestoreRecords() {
    for (const name of this.names(configMaps))
      if (/^orders.*restore-record$/.test(name)) this.api.delete(configMaps, { name });
  }

  /** Deletes the resource past its finalizer. Gives the function that creates it again, by default from its manifest. */
  async force(options?) {
    const [kind, { spec }] = [this.kind, this.get()];
    this.api.edit(kind, { name: 'orders' }, { metadata: { finalizers: null } });
    this.api.delete(kind, { name: 'orders' }, options);
    await this.gone();
    return ({ metadata, ...rest } = { spec }) =>
      this.api.create(kind, {
        metadata: { namespace: 'default', name: 'orders', finalizers: metadata?.finalizers },
        ...rest,
      });
  }

  /** Expects the job to be ready with all its state, having been started so many more times. */
  async expectAfter(starts) {
    await this.clock.advance(3 * MINUTE);
    expect(this.holds('Ready'), JSON.stringify(this.status().conditions)).to.not.equal(undefined);
    this.expectUnbroken(this.runsBefore + starts);
  }

  /** Expects a stall that lasts, with no run started. Gives its message. */
  async expectStalled(reason, name = 'orders') {
    await this.clock.advance(3 * MINUTE);
    expect(this.holds('Stalled', name)?.reason, JSON.stringify(this.status(name).conditions)).to.equal(reason);
    expect(this.runs()).to.have.length(this.runsBefore);
    return this.holds('Stalled', name).message;
  }
}
