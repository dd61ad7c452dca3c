import { expect } from 'chai';
import { RECORD_KEY } from '../../../../src/api/record.js';
import { configMaps, deployments } from '../../../../src/kube/kinds.js';
import { JOB_KINDS, MINUTE, PeopleRig } from '../../../support/people.js';
import { optionsOf } from '../../../support/rig.js';

const wipe = (rig) => rig.setStatus(undefined);
const wipeAll = (rig) => (wipe(rig), rig.deleteRestoreRecords());

function spoilRecord(rig) {
  const text = JSON.stringify(rig.status()).replace(/(version\\+":)1(?=}|,)/g, '$199');
  expect(text).to.include(RECORD_KEY).and.include('99');
  rig.setStatus(JSON.parse(text));
}

async function suspend(rig) {
  rig.edit({ job: { state: 'suspended' } });
  await rig.suspended();
  await rig.clock.advance(MINUTE);
}

for (const kind of JOB_KINDS) {
  describe(`a running ${kind} job`, () => {
    for (const [what, harm] of Object.entries({
      'loses its status': wipe,
      'loses its status and has no restore record': wipeAll,
      'has a record of a later version': spoilRecord,
      'has a record of a later version and no restore record': (rig) => (spoilRecord(rig), rig.deleteRestoreRecords()),
      'is orphaned and applied again': async (rig) => (await rig.force({ propagationPolicy: 'Orphan' }))(),
    })) {
      for (const ha of [true, false]) {
        it(`${ha ? 'with' : 'without'} HA runs on when it ${what}, and then upgrades with its state`, async () => {
          const rig = await PeopleRig.running(kind, { ha });
          await rig.unseen(() => harm(rig));
          await rig.expectAfter(0);
          await rig.upgrade();
          await rig.expectAfter(1);
          rig.delete();
          await rig.gone();
          await rig.clock.advance(MINUTE);
          expect(
            [...rig.names(configMaps), ...rig.names(deployments)].filter((name) => name.includes('orders')),
          ).to.deep.equal([]);
        });
      }
    }

    it('is upgraded if it was edited while its status was lost', async () => {
      const rig = await PeopleRig.running(kind);
      await rig.unseen(() => (wipe(rig), rig.edit({ job: { args: ['edited'] } })));
      await rig.expectAfter(1);
      expect(rig.runs().at(-1).args).to.deep.equal(['edited']);
    });

    it('runs on when an old status is put back', async () => {
      const rig = await PeopleRig.running(kind);
      await suspend(rig);
      const old = rig.status();
      await rig.upgrade({ state: 'running' });
      rig.setStatus(old);
      await rig.expectAfter(1);
    });

    for (const hasRecord of [true, false]) {
      const having = hasRecord ? '' : ', even with no restore record';
      it(`keeps its state when a backup with an old status is restored${having}`, async () => {
        const rig = await PeopleRig.running(kind);
        await suspend(rig);
        const { metadata, spec, status } = rig.get();
        await rig.upgrade({ state: 'running' });
        await rig.unseen(async () => {
          if (!hasRecord) rig.deleteRestoreRecords();
          (await rig.force({ propagationPolicy: 'Orphan' }))({
            metadata,
            status,
            spec: { ...spec, job: { ...spec.job, state: 'running' } },
          });
        });
        // The backup has older arguments, which only a restore record shows of a session job.
        await rig.expectAfter(kind !== 'session' || hasRecord ? 2 : 1);
      });

      for (const pauseMs of [0, 10 * MINUTE]) {
        it(`beats its first day's savepoint when applied ${pauseMs} ms after a forced deletion${having}`, async () => {
          const job = { initialSavepointPath: 's3://lake/earlier/savepoint-7' };
          const rig = await PeopleRig.running(kind, { job, arrange: (rig) => rig.putSavepoint(7) });
          await rig.unseen(async () => {
            if (!hasRecord) rig.deleteRestoreRecords();
            const apply = await rig.force();
            await rig.clock.advance(pauseMs);
            apply();
          });
          await rig.clock.advance(3 * MINUTE);
          await rig.expectAfter(Math.min(1, rig.runs().length - rig.runsBefore));
        });
      }
    }

    it('is upgraded when a backup is restored with a newer spec under its old generation', async () => {
      const rig = await PeopleRig.running(kind);
      const { metadata, spec, status } = rig.get();
      await rig.unseen(async () => {
        const apply = await rig.force({ propagationPolicy: 'Orphan' });
        apply({ metadata, status, spec: { ...spec, job: { ...spec.job, args: ['edited'] } } });
      });
      await rig.expectAfter(1);
      expect(rig.runs().at(-1).args).to.deep.equal(['edited']);
    });

    it('starts anew after an ordinary deletion', async () => {
      const rig = await PeopleRig.running(kind);
      const [of, { spec }] = [rig.kind, rig.get()];
      rig.delete();
      await rig.gone();
      rig.api.create(of, { metadata: { namespace: 'default', name: 'orders' }, spec });
      await rig.readyAfterRuns(rig.runsBefore + 1);
      expect(rig.runs().at(-1).startCount).to.equal(0);
    });
  });

  describe(`a suspended ${kind} job`, () => {
    for (const [what, harm] of Object.entries({
      'a lost status': wipe,
      'a forced deletion': async (rig) => (await rig.force())(),
    })) {
      it(`resumes with its state after ${what}`, async () => {
        const rig = await PeopleRig.running(kind, { ha: false });
        await suspend(rig);
        const path = rig.status().jobStatus.upgradeSavepointPath;
        await rig.unseen(() => harm(rig));
        await rig.suspended();
        expect(rig.status().jobStatus.upgradeSavepointPath).to.equal(path);
        rig.edit({ job: { state: 'running' } });
        await rig.expectAfter(1);
      });
    }

    it('stays down if nothing says where its state is, until it is told', async () => {
      const rig = await PeopleRig.running(kind, { ha: false });
      await suspend(rig);
      const path = rig.status().jobStatus.upgradeSavepointPath;
      await rig.clock.advance(120 * MINUTE);
      await rig.unseen(() => (wipeAll(rig), rig.edit({ job: { state: 'running' } })));
      await rig.expectStalled('RestoreFailed');
      rig.edit({ job: { initialSavepointPath: path, savepointRedeployNonce: 1 } });
      await rig.expectAfter(1);
    });
  });

  describe(`a ${kind} job without HA that has ended`, () => {
    for (const [end, state] of [
      ['finishJob', 'FINISHED'],
      ['failJob', 'FAILED'],
    ]) {
      for (const [what, harm] of Object.entries({
        'its JobManager crashes': (rig) => rig.pods('jobmanager').forEach((pod) => rig.cluster.kubelet.crash(pod)),
        'it loses its status': (rig) => rig.unseen(() => wipe(rig)),
        'it is deleted by force and applied again': (rig) => rig.unseen(async () => (await rig.force())()),
        'its CRD is reinstalled': (rig) => rig.reinstallCrd(),
      })) {
        it(`stays ${state} when ${what}, until it is restarted`, async () => {
          const rig = await PeopleRig.running(kind, { ha: false, job: { upgradeMode: 'stateless' } });
          rig.flink[end]('orders');
          await rig.clock.advance(70_000);
          await harm(rig);
          await rig.clock.advance(5 * MINUTE);
          expect([rig.runs().length, rig.status().jobStatus.state]).to.deep.equal([rig.runsBefore, state]);
          rig.restart();
          await rig.readyAfterRuns(rig.runsBefore + 1);
        });
      }
    }
  });
}

describe('a cold job without HA that is deleted by force', () => {
  for (const hasRecord of [true, false]) {
    it(`waits for its dying pods, and does not start empty${hasRecord ? '' : ', even with no restore record'}`, async () => {
      const rig = await PeopleRig.running('cold', { ha: false });
      const mend = rig.cluster.kubelet.linger();
      await rig.unseen(async () => {
        if (!hasRecord) rig.deleteRestoreRecords();
        const apply = await rig.force();
        await rig.clock.advance(5000);
        apply();
      });
      await rig.clock.advance(MINUTE);
      mend();
      await rig.expectStalled('RestoreFailed');
    });
  }
});

describe('a job with neither status nor restore record', () => {
  for (const [what, edit, starts] of [
    ['is upgraded if its cluster is not what its spec asks for', { job: { args: ['edited'] } }, 1],
    ['is upgraded if its pod template has changed', { podTemplate: { spec: { nodeSelector: { disk: 'ssd' } } } }, 1],
    ['runs on after an edit that needs no restart', { job: { upgradeMode: 'last-state' } }, 0],
  ]) {
    for (const ha of [true, null]) {
      it(`${what}, with ${ha ? 'its own' : 'implied'} HA`, async () => {
        const rig = await PeopleRig.running('cold', { ha });
        await rig.unseen(() => (wipeAll(rig), rig.edit(edit)));
        await rig.expectAfter(starts);
      });
    }
  }

  it('starts nothing beside a session job of another name, and adopts it when told that name', async () => {
    const rig = await PeopleRig.running('session');
    await rig.unseen(() => (wipeAll(rig), rig.edit({ flinkConfiguration: { 'pipeline.name': 'renamed' } })));
    expect(await rig.expectStalled('JobUnknown'))
      .to.include('(orders)')
      .and.include('pipeline.name');
    rig.edit({ flinkConfiguration: { 'pipeline.name': 'orders' } });
    await rig.expectAfter(0);
  });

  it('waits for a warm cluster that does not answer', async () => {
    const rig = await PeopleRig.running('warm', { ha: false });
    const mend = rig.api.intercept(({ verb }) => (verb === 'proxy' ? { status: 503 } : undefined));
    await rig.unseen(() => wipeAll(rig));
    await rig.expectStalled('JobUnknown');
    mend();
    await rig.expectAfter(0);
  });
});

describe('a session cluster', () => {
  for (const hasRecord of [true, false]) {
    it(`that loses its status disturbs no job${hasRecord ? '' : ', even with no restore record'}`, async () => {
      const rig = await PeopleRig.running('session', { ha: false });
      await rig.unseen(() => {
        rig.setStatus(undefined, 'shared');
        if (!hasRecord) rig.api.delete(configMaps, { name: 'shared-restore-record' });
      });
      await rig.expectAfter(0);
      expect(rig.holds('Ready', 'shared').reason).to.equal('Running');
    });
  }

  it('that has forgotten a finished job does not get it again, even once it is upgraded', async () => {
    const rig = await PeopleRig.running('session', { job: { upgradeMode: 'stateless' } });
    await rig.unseen(() => (rig.flink.finishJob('orders'), rig.clock.advance(90 * MINUTE)));
    await rig.expectStalled('JobNotFound');
    rig.restart('shared');
    await rig.expectStalled('JobNotFound');
    rig.restart();
    await rig.readyAfterRuns(2);
  });
});

describe('the restore record', () => {
  it('holds none of the spec', async () => {
    const rig = await PeopleRig.running('session', { job: { args: ['--password', 'hunter2-canary'] } });
    expect(JSON.stringify(rig.api.get(configMaps, { name: 'orders.job-restore-record' })))
      .to.include(rig.runs()[0].jobId)
      .and.not.include('canary');
  });

  it('keeps no job down if it may not be created', async () => {
    const arrange = (rig) =>
      rig.api.intercept(({ body }) => (body?.metadata?.name === 'orders-restore-record' ? { status: 403 } : undefined));
    const rig = await PeopleRig.running('cold', { arrange });
    await rig.upgrade();
    await rig.expectAfter(1);
    expect(rig.events('NoRestoreRecord')).to.not.have.length(0);
  });
});

describe('a warm job whose old cluster is still there', () => {
  for (const hasRecord of [true, false]) {
    it(`runs on when its record turns unreadable${hasRecord ? '' : ' and it has no restore record'}, and the old cluster goes`, async () => {
      const rig = await PeopleRig.running('warm');
      rig.edit({ job: { args: ['next'] } });
      await rig.until(() => rig.runs().length === 3);
      await rig.unseen(async () => {
        expect(rig.names(deployments)).to.have.length(2);
        await rig.clock.advance(10 * MINUTE);
        spoilRecord(rig);
        if (!hasRecord) rig.deleteRestoreRecords();
      });
      await rig.expectAfter(1);
      expect(rig.names(deployments)).to.have.length(1);
    });
  }
});

describe('a session job whose record is older than its job', () => {
  it('is adopted when both its status and its restore record come from a backup', async () => {
    const rig = await PeopleRig.running('session');
    const ref = { name: 'orders.job-restore-record' };
    const [status, { data }] = [rig.status(), rig.api.get(configMaps, ref)];
    await rig.upgrade();
    await rig.unseen(() => (rig.api.edit(configMaps, ref, { data }), rig.setStatus(status)));
    await rig.expectAfter(1);
  });

  it('stays on its cluster when it is deleted by force and applied on another', async () => {
    const rig = await PeopleRig.running('session', { job: { upgradeMode: 'stateless' } });
    rig.create({ name: 'other', job: null });
    await rig.ready('other');
    await rig.force();
    rig.submit('orders', { upgradeMode: 'stateless' }, { deploymentName: 'other' });
    expect(await rig.expectStalled('ValidationError')).to.include('deploymentName');
    rig.edit({ deploymentName: 'shared' });
    await rig.expectAfter(0);
  });

  it('is not rewound when its JobManager goes after a submission that nobody saw', async () => {
    const rig = await PeopleRig.running('session', { ha: false });
    const mend = rig.api.intercept(({ proxyPath }) => (proxyPath?.endsWith('/run') ? { hang: 'after' } : undefined));
    rig.restart();
    await rig.until(() => rig.runs().length === 2);
    await rig.unseen(async () => {
      await rig.clock.advance(20_000);
      mend();
      rig.cluster.kubelet.crash(rig.pods('jobmanager')[0]);
    });
    rig.runsBefore++;
    await rig.expectStalled('RestoreFailed');
  });
});

describe('a job that has lost its directories, its cluster and both its records', () => {
  it('waits for the directories, and then resumes from its HA metadata', async () => {
    const rig = await PeopleRig.running('cold', { job: { upgradeMode: undefined } });
    const directories = (dir) => ({
      'state.checkpoints.dir': dir && `${dir}/cp`,
      'state.savepoints.dir': dir && `${dir}/sp`,
    });
    rig.edit({ flinkConfiguration: directories(null), job: { state: 'suspended' } });
    await rig.stalled('ValidationError');
    const apply = await rig.force();
    await rig.clock.advance(MINUTE);
    apply();
    await rig.stalled('ValidationError');
    await rig.unseen(() => wipeAll(rig));
    await rig.expectStalled('ValidationError');
    rig.edit({ flinkConfiguration: directories('s3://lake'), job: { state: 'running' } });
    await rig.expectAfter(1);
  });
});

describe('a session job that is applied again', () => {
  it('stays finished when its backup says that it runs', async () => {
    const rig = await PeopleRig.running('session', { job: { upgradeMode: 'stateless' } });
    const backup = rig.get();
    rig.flink.finishJob('orders');
    await rig.clock.advance(2 * MINUTE);
    rig.restart('shared');
    await rig.clock.advance(MINUTE);
    (await rig.force())(backup);
    await rig.clock.advance(3 * MINUTE);
    expect([rig.status().jobStatus.state, rig.runs().length]).to.deep.equal(['FINISHED', 1]);
  });

  it('is stopped by its deletion, though its cluster has made its spec invalid', async () => {
    const rig = await PeopleRig.running('session');
    const apply = await rig.force();
    rig.flink.cancelJob('orders');
    rig.edit({ flinkConfiguration: { 'state.checkpoints.dir': null, 'state.savepoints.dir': null } }, 'shared');
    await rig.clock.advance(MINUTE);
    apply();
    await rig.stalled('ValidationError');
    await rig.clock.advance(MINUTE);
    expect(rig.get().metadata.finalizers).to.have.length(1);
    rig.delete();
    await rig.gone();
    expect(rig.flink.processing('orders')).to.equal(undefined);
  });
});

describe('a status that is lost', () => {
  it('after a forced deletion does not make a refused edit Ready', async () => {
    const rig = await PeopleRig.running('cold');
    rig.cluster.kubelet.unpullable.add('orders:typo');
    rig.edit({ image: 'orders:typo' });
    (await rig.force({ propagationPolicy: 'Orphan' }))();
    await rig.expectStalled('ImagePullFailed');
    await rig.unseen(() => wipeAll(rig));
    await rig.expectStalled('ImagePullFailed');
  });

  it('is back within seconds', async () => {
    const rig = await PeopleRig.running('cold');
    wipe(rig);
    await rig.until(() => rig.holds('Ready'), 2000);
  });

  it('after a rollback does not make the failed spec Ready, and a revert restarts nothing', async () => {
    const rig = await PeopleRig.running('cold', {
      config: optionsOf({ 'deployment.rollback.enabled': true, 'deployment.readiness.timeout': '1 min' }),
    });
    rig.flink.misbehave({ main: 'throw' }, ({ args }) => args?.includes('bad'));
    rig.edit({ job: { args: ['bad'] } });
    await rig.stalled('RolledBack');
    rig.runsBefore++;
    await rig.unseen(() => wipe(rig));
    await rig.expectStalled('RolledBack');
    rig.edit({ job: { args: null } });
    await rig.expectAfter(0);
  });

  for (const kind of JOB_KINDS) {
    it(`beside an invalid spec leaves a ${kind} job managed, and a revert restarts nothing`, async () => {
      const rig = await PeopleRig.running(kind);
      await rig.unseen(() => (wipe(rig), rig.edit({ job: { parallelism: -1 } })));
      await rig.expectStalled('ValidationError');
      expect(rig.status().jobStatus).to.include({ jobId: rig.runs().at(-1).jobId, state: 'RUNNING' });
      rig.edit({ job: { parallelism: kind === 'session' ? 1 : 2 } });
      await rig.expectAfter(0);
    });
  }
});

describe("a manifest that is copied with the operator's finalizer", () => {
  for (const [what, fields] of Object.entries({
    stateful: {},
    'without directories': {
      ha: null,
      job: { upgradeMode: undefined },
      config: { 'state.checkpoints.dir': undefined, 'state.savepoints.dir': undefined },
    },
  })) {
    it(`${what} stays down until it is declared new, as its status advises`, async () => {
      const rig = await PeopleRig.running('cold', fields);
      const { metadata, spec } = rig.get();
      rig.api.create(rig.kind, {
        metadata: { namespace: 'default', name: 'copy', finalizers: metadata.finalizers },
        spec,
      });
      expect(await rig.expectStalled('RestoreFailed', 'copy')).to.include('restore-record.enabled to false');
      rig.edit({ flinkConfiguration: optionsOf({ 'job.restore-record.enabled': false }) }, 'copy');
      await rig.ready('copy');
    });
  }
});
