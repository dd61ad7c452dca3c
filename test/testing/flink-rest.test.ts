import { expect } from 'chai';
import { deployments, pods } from '../../src/kube/kinds.js';
import { flinkBench, HA, JOB } from './flink-bench.js';

const OTHER = 'c'.repeat(32);
const TRIGGER = 'd'.repeat(32);

describe('simulated Flink: REST', () => {
  let bench, api, clock, flink, rest;
  beforeEach(() => ({ api, clock, flink, rest } = bench = flinkBench()));
  const overview = async () => (await rest('GET', '/jobs/overview')).body.jobs;
  const traceOf = (operation) => operation['failure-cause']['stack-trace'];

  it('is unreachable, then lists no job, then one that waits for slots, then a running one', async () => {
    Object.assign(bench.cluster.timings, { mainMs: 1000, taskManagerStartMs: 2000 });
    expect(await rest('GET', '/config')).to.nested.include({ status: 404, 'body.kind': 'Status' });
    bench.deploy();
    expect(await rest('GET', '/config')).to.nested.include({ status: 503, 'body.kind': 'Status' });
    await clock.advance(1000);
    expect(await overview()).to.eql([]);
    await clock.advance(1000);
    expect((await overview())[0]).to.nested.include({ jid: JOB, name: 'job', state: 'RUNNING', 'tasks.running': 0 });
    expect(traceOf(await bench.stop())).to.contain('Not all required tasks are currently running');
    await clock.advance(1000);
    expect((await overview())[0].tasks).to.include({ running: 1, total: 1 });
  });

  const statuses = [
    ['a malformed job id', 'GET', '/jobs/not-hex', 400],
    ['a question about an unknown job', 'GET', `/jobs/${OTHER}/checkpoints`, 404],
    ['the cancel of an unknown job', 'PATCH', `/jobs/${OTHER}?mode=cancel`, 404],
    ['a savepoint of an unknown job', 'POST', `/jobs/${OTHER}/savepoints`, 202],
    ['an unknown trigger', 'GET', `/jobs/${JOB}/savepoints/${TRIGGER}`, 404],
    ['an unknown checkpoint', 'GET', `/jobs/${JOB}/checkpoints/details/9`, 404],
    ['a question for the adaptive scheduler', 'GET', `/jobs/${JOB}/resource-requirements`, 500],
    ['an upload to an application cluster', 'POST', '/jars/upload', 404],
    ['a stop with an unknown field', 'POST', `/jobs/${JOB}/stop`, 202, { unknown: 1 }],
    [
      'a stop with an unknown field on Flink 1.18',
      'POST',
      `/jobs/${JOB}/stop`,
      400,
      { unknown: 1 },
      { flinkVersion: 'v1_18' },
    ],
    [
      'a stop with no savepoint directory',
      'POST',
      `/jobs/${JOB}/stop`,
      400,
      {},
      { config: { 'state.savepoints.dir': undefined } },
    ],
    ['plain HTTP under TLS', 'GET', '/config', 301, undefined, { config: { 'security.ssl.rest.enabled': 'true' } }],
  ];
  for (const [what, method, path, status, body, spec] of statuses) {
    it(`answers ${status} to ${what}`, async () => {
      await bench.run(spec);
      expect(await rest(method, path, body)).to.include({ status });
    });
  }

  it('starts one savepoint per trigger id, until the result has expired', async () => {
    await bench.run();
    const take = async () => (await bench.operate(`/jobs/${JOB}/savepoints`, { triggerId: TRIGGER })).location;
    const first = await take();
    expect(await take()).to.equal(first);
    await clock.advance(300_000);
    expect(await rest('GET', `/jobs/${JOB}/savepoints/${TRIGGER}`)).to.include({ status: 404 });
    await take();
    expect(flink.storage.list('s3://lake/sp')).to.have.length(2);
  });

  it('still names the discarded checkpoint after a stop, and refuses to cancel', async () => {
    await bench.run();
    const { location } = await bench.stop();
    const { latest } = (await rest('GET', `/jobs/${JOB}/checkpoints`)).body;
    expect(latest.completed).to.include({ id: 2, discarded: true });
    expect(latest.savepoint).to.include({ id: 3, external_path: location });
    expect(await rest('PATCH', `/jobs/${JOB}?mode=cancel`)).to.include({ status: 409 });
  });

  it('keeps a job running when its savepoint fails or hangs', async () => {
    await bench.run();
    const mend = flink.misbehave({ savepoints: 'fail' }, { resource: 'job' });
    expect(traceOf(await bench.stop())).to.contain('IO-problem');
    mend();
    flink.misbehave({ savepoints: 'hang' });
    expect(await bench.stop({ triggerId: TRIGGER })).to.equal(null);
    await clock.advance(600_000);
    expect(traceOf(await bench.stop({ triggerId: TRIGGER }))).to.contain('expired');
    expect(flink.jobs('job')[0]).to.include({ processing: true });
  });

  it('names the savepoint of a stop that failed afterwards', async () => {
    await bench.run();
    flink.misbehave({ savepoints: 'fail-after-writing' });
    const trace = traceOf(await bench.stop());
    expect(trace).to.contain(
      `A savepoint has been created at: ${flink.storage.list('s3://lake/sp')[0].path}, but the corresponding job`,
    );
    expect((await overview())[0].state).to.equal('FAILED');
  });

  it('takes a checkpoint on request, and disposes of a savepoint once', async () => {
    await bench.run();
    const { checkpointId } = await bench.operate(`/jobs/${JOB}/checkpoints`, {});
    const details = await rest('GET', `/jobs/${JOB}/checkpoints/details/${checkpointId}`);
    expect(details.body.external_path).to.equal(`s3://lake/cp/${JOB}/chk-3`);
    const { location } = await bench.operate(`/jobs/${JOB}/savepoints`, {});
    const dispose = () => bench.operate('/savepoint-disposal', { 'savepoint-path': location });
    expect(await dispose()).to.eql({});
    expect(traceOf(await dispose())).to.contain('FileNotFoundException');
  });

  it('shows failing checkpoints and a restart loop in metrics and exceptions', async () => {
    flink.misbehave({ checkpoints: 'fail' });
    await bench.run();
    const mend = flink.misbehave({ restartLoop: true });
    await clock.advance(3000);
    mend();
    await clock.advance(3000);
    const metrics = await rest('GET', `/jobs/${JOB}/metrics?get=numRestarts,numberOfCompletedCheckpoints,unknown`);
    expect(metrics.body.map(({ value }) => value)).to.eql(['3', '0']);
    expect((await rest('GET', `/jobs/${JOB}/exceptions`)).body.exceptionHistory.entries).to.have.length(3);
    expect(flink.jobs('job')[0]).to.include({ processing: true });
  });

  it('lists a main() that throws as a failed job', async () => {
    flink.misbehave({ main: 'throw' }, { jar: 'local:///app.jar' });
    await bench.run();
    expect((await overview())[0]).to.include({ jid: JOB, name: '(application driver)', state: 'FAILED' });
    const { body } = await rest('GET', `/jobs/${JOB}/execution-result`);
    expect(traceOf(body['job-execution-result'])).to.contain('The main method caused an error');
  });

  it('crash-loops a JobManager of a given image until that is mended', async () => {
    const mend = flink.misbehave({ jobManager: 'crash' }, { image: 'broken' });
    await bench.run({ image: 'broken' });
    expect(api.list(pods)[0].status.containerStatuses[0].state.waiting.reason).to.equal('CrashLoopBackOff');
    expect(api.get(deployments, { name: 'job' }).status).not.to.have.property('readyReplicas');
    mend();
    expect(await clock.until(() => flink.processing('job'))).to.include({ restartedByFlink: false });
  });

  it('rescales in place under the adaptive scheduler', async () => {
    const run = await bench.run({ config: { 'jobmanager.scheduler': 'adaptive' } });
    const path = `/jobs/${JOB}/resource-requirements`;
    const [vertex] = Object.keys((await rest('GET', path)).body);
    expect(await rest('PUT', path, {})).to.include({ status: 400 });
    await rest('PUT', path, { [vertex]: { parallelism: { lowerBound: 1, upperBound: 3 } } });
    await clock.advance(2000);
    expect(flink.processing('job')).to.equal(run).and.include({ parallelism: 3 });
  });

  describe('on a session cluster', () => {
    async function submit(request) {
      const headers = { 'content-type': 'multipart/form-data; boundary=x' };
      const part = '--x\r\nContent-Disposition: form-data; name="jarfile"; filename="app.jar"\r\n\r\nPK\r\n--x--\r\n';
      const jarId = (await rest('POST', '/jars/upload', part, { headers })).body.filename.split('/').at(-1);
      const reply = await rest('POST', `/jars/${jarId}/run`, {
        flinkConfiguration: { 'pipeline.name': 'tenant' },
        ...request,
      });
      expect(
        [await rest('DELETE', `/jars/${jarId}`), await rest('DELETE', `/jars/${jarId}`)].map((r) => r.status),
      ).to.eql([200, 400]);
      return reply;
    }

    for (const mode of ['native', 'standalone']) {
      it(`runs a jar once per job id, and recovers it from HA (${mode})`, async () => {
        await bench.run({ mode, job: null, config: HA });
        expect((await submit({ jobId: OTHER, programArgsList: ['x'] })).body).to.eql({ jobid: OTHER });
        expect((await submit({ jobId: OTHER })).body.errors[0]).to.contain('DuplicateJobSubmissionException');
        await clock.advance(15_000);
        await bench.tearDown();
        await bench.run({ mode, job: null, config: HA });
        expect(flink.processing('tenant')).to.deep.include({ jar: 'app.jar', args: ['x'], startCount: 10_000 });
      });
    }

    it('starts TaskManagers ahead of any job, and forgets an ended job after an hour', async () => {
      await bench.run({ job: null, config: { 'slotmanager.number-of-slots.min': '2' } });
      expect((await rest('GET', '/overview')).body).to.include({ taskmanagers: 2, 'slots-available': 2 });
      expect(await submit({ savepointPath: 's3://lake/none' })).to.include({ status: 400 });
      expect((await overview())[0].state).to.equal('FAILED');
      await clock.advance(3_600_000);
      expect(await overview()).to.eql([]);
    });
  });
});
