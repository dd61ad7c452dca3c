import type { Gate } from './gate.js';
import { allowsNonRestoredState, operatorId, USUAL_OPERATORS, type Operator } from '../graph.js';
import { isAtLeast } from '../launch.js';
import { ok, RestError, type Call, type Routes } from '../rest-call.js';

interface Submission {
  jobId: string;
  savepointPath?: string;
}

const RESTORE_PATH = 'execution.state-recovery.path';

function gateOf({ jobManager: { gate } }: Call): Gate {
  if (!gate) throw new RestError(404, 'Not found: /operator/gate');
  return gate;
}

function heldOperators({ now }: Gate): Operator[] {
  if (now.state !== 'held') throw new RestError(409, `The gate is ${now.state}`);
  return now.operators;
}

/** What a JobManager whose entry class is the gate adds to Flink's API. */
export const gateRoutes: Routes = {
  'GET /operator/gate': (call) => {
    const { now } = gateOf(call);
    if (now.state !== 'held') return ok(now);
    const { settings } = call.jobManager.launch;
    const parallelism = settings.number('parallelism.default') ?? 1;
    const operators = now.operators.map(({ uid, maxParallelism }) => {
      return { ids: [operatorId(uid)], name: uid, parallelism, maxParallelism };
    });
    return ok({ state: 'held', operators, allowNonRestoredState: allowsNonRestoredState(settings) });
  },

  'POST /operator/gate/snapshot': (call) => {
    heldOperators(gateOf(call));
    const { world, launch } = call.jobManager;
    const { path } = call.request.body as { path: string };
    const snapshot = world.storage.get(path);
    if (!snapshot) throw new RestError(500, `java.io.FileNotFoundException: ${path}`);
    const operators = (snapshot.operators ?? []).map(({ uid, maxParallelism }) => {
      const names = isAtLeast(launch.version, '2.0') && { name: uid, uid };
      return { id: operatorId(uid), ...names, maxParallelism, hasState: true, bytes: 8 };
    });
    return ok({ operators });
  },

  'POST /operator/gate/release': (call) => {
    const gate = gateOf(call);
    const { jobId, savepointPath } = call.request.body as Submission;
    if (gate.isTrial || jobId !== gate.jobId) throw new RestError(409, `The gate does not hold job ${jobId}`);
    if (gate.now.state === 'released') return ok({});
    const operators = heldOperators(gate);
    const { resource, jar } = call.jobManager.subject;
    gate.now = { state: 'released' };
    call.jobManager.submit({
      jobId,
      resource,
      jar,
      operators,
      settings: gate.settingsWith({ [RESTORE_PATH]: savepointPath }),
    });
    return ok({});
  },

  'POST /operator/gate/rehearse': (call) => {
    const gate = gateOf(call);
    heldOperators(gate);
    const { jobManager, request } = call;
    const { jobId, savepointPath, parallelism, configuration } = request.body as Submission & {
      parallelism: number;
      configuration: Record<string, string>;
    };
    jobManager.submit({
      jobId,
      resource: `${jobManager.launch.namespace}/${configuration['pipeline.name']}`,
      jar: undefined,
      operators: USUAL_OPERATORS,
      settings: gate.settingsWith({
        ...configuration,
        '$internal.application.program-args': '',
        'parallelism.default': String(parallelism),
        [RESTORE_PATH]: savepointPath,
      }),
    });
    return ok({});
  },
};
