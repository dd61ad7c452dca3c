import { refuse, type Reply } from '../server/requests.js';
import { unreachable } from '../server/service-proxy.js';
import { buildOperators } from './graph.js';
import type { JobGraph } from './ha-store.js';
import type { JobManager } from './job-manager.js';
import { isAtLeast } from './launch.js';
import { bodyOf, HEX_ID, ok, RestError, type Call, type Routes } from './rest-call.js';
import { MAIN_FAILURE } from './world.js';

interface RunRequest {
  entryClass?: string;
  programArgsList?: string[];
  parallelism?: number;
  jobId?: string;
  savepointPath?: string;
  allowNonRestoredState?: boolean;
  restoreMode?: string;
  claimMode?: string;
  flinkConfiguration?: Record<string, string>;
}

const RUN_FIELDS = ['entryClass', 'programArgsList', 'parallelism', 'jobId', 'allowNonRestoredState', 'savepointPath'];

function jarNamed({ jobManager: { jars }, id }: Call): string {
  const name = jars.get(id);
  if (!name) throw new RestError(400, `Jar file ${id} does not exist`);
  return name;
}

function graphOf(call: Call): JobGraph {
  const { launch, world, subject } = call.jobManager;
  const modeField = isAtLeast(launch.version, '1.20') ? 'claimMode' : 'restoreMode';
  const body = bodyOf<RunRequest>(call, [...RUN_FIELDS, 'flinkConfiguration', modeField]);
  const { jobId = world.registry.random.hex(32) } = body;
  if (!HEX_ID.test(jobId)) throw new RestError(400, 'Request did not match expected format.');
  const settings = launch.settings.with(body.flinkConfiguration ?? {}).with({
    '$internal.application.main': body.entryClass,
    '$internal.application.program-args': body.programArgsList,
    'parallelism.default': body.parallelism?.toString(),
    'execution.state-recovery.path': body.savepointPath,
    'execution.state-recovery.ignore-unclaimed-state': body.allowNonRestoredState?.toString(),
    'execution.state-recovery.claim-mode': body[modeField],
  });
  // Nothing else in a submission tells which resource it is for.
  const name = settings.text('pipeline.name');
  const resource = name ? `${launch.namespace}/${name}` : subject.resource;
  const jar = jarNamed(call);
  const { operators } = world.misbehaviourOf({ ...subject, resource, jar, args: body.programArgsList });
  return { jobId, resource, jar, operators: buildOperators(operators, settings), settings: settings.values };
}

/** Gives the exception, if the dispatcher refuses the job or the job fails to start. */
function submit(jobManager: JobManager, graph: JobGraph, fails: boolean): string | undefined {
  const duplicate = (what: string) =>
    `org.apache.flink.runtime.client.Duplicate${what}SubmissionException: ${what} has already been submitted.`;
  if (jobManager.applications?.has(graph.jobId)) return duplicate('Application');
  if (fails && !jobManager.jobs.has(graph.jobId)) {
    jobManager.failSubmission(graph.jobId);
    return 'org.apache.flink.runtime.client.JobSubmissionException: Failed to submit job.';
  }
  const job = jobManager.submit(graph);
  return job ? job.run.failure : duplicate('Job');
}

/** Submits the job whether or not the caller still waits. Gives nothing while `main()` hangs. */
function runMain(jobManager: JobManager, graph: JobGraph): Reply | undefined {
  const { world, subject } = jobManager;
  const args = graph.settings['$internal.application.program-args'] as string[] | undefined;
  const { main, submission } = world.misbehaviourOf({ ...subject, resource: graph.resource, jar: graph.jar, args });
  if (main === 'hang') return undefined;
  const cause = main ? MAIN_FAILURE : submit(jobManager, graph, submission === 'fail');
  if (!cause) return ok({ jobid: graph.jobId });
  return new RestError(400, `Could not execute application.\nCaused by: ${cause}`).toReply();
}

/** Only a session cluster has these. */
export const jarRoutes: Routes = {
  'GET /jars': ({ jobManager: { jars } }) => ok({ files: Array.from(jars, ([id, name]) => ({ id, name })) }),

  'POST /jars/upload': ({ jobManager: { jars, world }, request: { body, contentType } }) => {
    const name = contentType.startsWith('multipart/form-data') && /filename="([^"]*)"/.exec(String(body))?.[1];
    if (!name) throw new RestError(400, 'Exactly 1 file must be sent, received 0.');
    if (!name.endsWith('.jar')) throw new RestError(400, 'Only Jar files are allowed.');
    const id = `${world.registry.random.uuid()}_${name}`;
    jars.set(id, name);
    return ok({ filename: `/tmp/flink-web/flink-web-upload/${id}`, status: 'success' });
  },

  'POST /jars/:id/run': (call) => {
    const { jobManager } = call;
    const graph = graphOf(call);
    return new Promise((resolve) => {
      const attempt = () => {
        const reply = runMain(jobManager, graph);
        if (reply) resolve(reply);
        else jobManager.clock.after(1000, attempt);
      };
      jobManager.clock.after(jobManager.world.timings.mainMs, attempt);
      jobManager.host.onStop(() => resolve(refuse(unreachable('EOF'))));
    });
  },

  'DELETE /jars/:id': (call) => {
    jarNamed(call);
    call.jobManager.jars.delete(call.id);
    return ok({});
  },
};
