import { fetchJar, JarError, uploadJar, type Jar } from '../../../flink/jars/jar.js';
import type { ResolvedSpec } from '../../../flink/model/resolved-spec.js';
import { runRequest } from '../../../flink/model/session-job.js';
import { claimsSavepoint } from '../../../flink/model/summary.js';
import { FlinkApiError } from '../../../flink/rest/rest.js';
import { atLeast, hasApplications, type Version } from '../../../flink/version.js';
import { DeadlineError } from '../../../kube/clock.js';
import { describeError } from '../../../kube/errors.js';
import type { Cause, Refusal } from '../../reasons.js';
import { OutdatedError } from '../../reconciler.js';
import { working } from '../../verdict.js';
import { dropJar } from '../memory.js';
import type { Pass } from '../pass.js';
import { recentRestarts } from '../plan/pace.js';
import { readSessionCluster } from '../session/session-cluster.js';
import type { Situation } from '../situation.js';
import { recordSubmitted, recordSubmitting, updateRecord } from '../state/transitions.js';
import type { Next, StepOf } from '../step.js';
import { newJobId, onRefusal, savepointPathOf } from './submit.js';

/** A session cluster refused to run a job. */
export class SubmissionError extends Error {
  override readonly name = 'SubmissionError';
}

/** The jar stays in memory's keeping from the check before a stop until it has been uploaded. */
async function jarOf({ memory, kube, signals }: Pass, model: ResolvedSpec): Promise<Jar> {
  const uri = model.spec.job?.jarURI;
  if (memory.jar && memory.jar.uri === uri) return memory.jar.file;
  dropJar(memory);
  const file = await fetchJar(model, uri, { clock: kube.clock, signal: signals.superseded ?? kube.signal }).catch(
    (error: unknown) => {
      throw signals.superseded?.aborted ? new OutdatedError('The spec whose jar was being fetched has changed') : error;
    },
  );
  memory.jar = { uri, file };
  return file;
}

export async function checkJar(pass: Pass, model: ResolvedSpec): Promise<Cause<Refusal> | undefined> {
  try {
    await jarOf(pass, model);
    return undefined;
  } catch (error) {
    if (!(error instanceof JarError)) throw error;
    return { reason: 'JarUnavailable', message: describeError(error) };
  }
}

export async function submitJob(pass: Pass, situation: Situation, step: StepOf<'submit'>): Promise<Next> {
  const { flink, memory, options } = pass;
  // The jar is used up here, so the next stop in this generation has to fetch it again first.
  pass.seen.checks = memory.checks = undefined;
  // Uploading comes before the intent is stored: an upload is of no use on a JobManager that has been replaced since.
  const jar = await jarOf(pass, pass.expand(step.target.model));
  const jarId = await uploadJar(flink, jar, options['job.submission.timeout']).finally(() => dropJar(memory));
  try {
    return await runJar(pass, situation, step, jarId);
  } finally {
    await flink.deleteJar(jarId).catch(() => undefined);
  }
}

/**
 * The id of every attempt that might still arrive. Flink accepts an id once, so only one of them can start a job.
 * From 2.3, a submission that fails in the dispatcher uses its id up too, although no job is listed under it.
 */
async function unusedJobId(
  { flink }: Pass,
  { stored, seen }: Situation,
  version: Version,
): Promise<string | undefined> {
  const { state, jobId } = stored.job;
  if (!jobId || state !== 'RECONCILING' || seen.job.reach !== 'unlisted') return undefined;
  const applications = hasApplications(version) ? await flink.applications() : undefined;
  const hasEnded = applications?.some(({ id, hasEnded }) => id === jobId && hasEnded);
  // If it ended with a job after all, using the id again finds that job.
  return hasEnded && !(await flink.knows(jobId)) ? undefined : jobId;
}

/**
 * Overrides the configured claim mode, as the Apache operator does. Its users have run with that option to no effect,
 * and may rely on savepoints that Flink would delete once it had claimed them.
 */
const noClaim = (model: ResolvedSpec) =>
  claimsSavepoint(model) && { [atLeast(model.version, 1, 20) ? 'claimMode' : 'restoreMode']: 'NO_CLAIM' };

async function runJar(pass: Pass, situation: Situation, step: StepOf<'submit'>, jarId: string): Promise<Next> {
  const { flink, options } = pass;
  const model = pass.expand(step.target.model);
  const { process } = situation.seen.cluster;
  const jobId = (await unusedJobId(pass, situation, model.version)) ?? newJobId(pass, step);
  const earlier = pass.record.submitting;
  const setSubmitting = (submitting: typeof earlier) => pass.apply(updateRecord, { submitting });
  pass.apply(recordSubmitting, step, jobId);
  setSubmitting({ at: pass.now, process });
  await pass.commit(working('Submitting', 'Submitting the job'));

  // The cluster stores its intent to drain and then reads this one, so at least one of the two sees the other.
  const sessionCluster = await readSessionCluster(pass.environment, pass.kube, pass.resource, { live: true });
  if (sessionCluster.state !== 'up') {
    setSubmitting(earlier);
    return 'observe';
  }
  try {
    const request = runRequest(model, sessionCluster.model, jobId, savepointPathOf(step.restore));
    await flink.runJar(jarId, { ...request, ...noClaim(model) }, options['job.submission.timeout']);
  } catch (error) {
    pass.kube.signal?.throwIfAborted();
    if (!(error instanceof FlinkApiError) || error.status === 503) {
      // The job may have started all the same. If the connection broke just now, it has had no time to commit anything.
      setSubmitting({ at: pass.now, process, cause: pass.excerpt(describeError(error)) });
      if (!(error instanceof DeadlineError)) pass.memory.run = { id: jobId, idleUntil: pass.now };
      return 'observe';
    }
    // A job that could not restore its state is refused and listed as failed. One that is a duplicate is an earlier attempt's.
    const isListed = (await flink.jobs()).some(({ id }) => id === jobId);
    const isEarlierAttempt = /Duplicate(Job|Application)Submission/.test(error.errors.join());
    if (!isListed || isEarlierAttempt) setSubmitting(earlier);
    if (isListed) return 'observe';
    const refusal = new SubmissionError('The session cluster refused the job', { cause: error });
    // A JobManager that was replaced since the upload has lost the jar, which is no fault of the spec.
    if (!/Jar file .* (does not exist|could not be found)/.test(error.message)) return onRefusal(pass, refusal);
    await pass.commit(working('Submitting', 'Submitting the job'));
    throw refusal;
  }
  pass.apply(recordSubmitted, step.target, { process }, recentRestarts(situation));
  pass.memory.failure = undefined;
  await pass.commit(working('Starting', 'The job has been submitted'));
  return 'observe';
}
