import type { ApiRequest, Reply } from '../server/requests.js';
import { gateRoutes } from './gate/routes.js';
import type { JobManager } from './job-manager.js';
import { actions } from './rest-actions.js';
import { HEX_ID, RestError, type Routes } from './rest-call.js';
import { jarRoutes } from './rest-jars.js';
import { reads } from './rest-reads.js';

const compile = (routes: Routes) =>
  Object.entries(routes).map(([route, handle]) => ({
    pattern: new RegExp(`^${route.replace(/:(\w+)/g, '(?<$1>[^/]+)')}/?$`),
    handle,
  }));

const EVERYWHERE = compile({ ...reads, ...actions, ...gateRoutes });
const WITH_JARS = [...EVERYWHERE, ...compile(jarRoutes)];

/** Flink's REST API. */
export function answerRest(jobManager: JobManager, request: ApiRequest): Reply | Promise<Reply> {
  const { role, settings } = jobManager.launch;
  const path = request.proxyPath?.replace(/^\/v1\//, '/');
  try {
    for (const { pattern, handle } of role === 'session' && !settings.is('web.submit.enable', 'false')
      ? WITH_JARS
      : EVERYWHERE) {
      const match = pattern.exec(`${request.method} ${path}`);
      if (!match) continue;
      const { jobId = '', id = '' } = match.groups ?? {};
      if (jobId && !HEX_ID.test(jobId))
        throw new RestError(400, `Cannot resolve path parameter (jobid) from value "${jobId}".`);
      return handle({ jobManager, request, jobId, id: decodeURIComponent(id) });
    }
    throw new RestError(404, `Not found: ${path}`);
  } catch (error) {
    if (error instanceof RestError) return error.toReply();
    throw error;
  }
}
