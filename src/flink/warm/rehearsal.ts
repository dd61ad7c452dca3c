import { sleep, withDeadline, type Clock } from '../../kube/clock.js';
import { CHECKPOINT_DIR, SAVEPOINT_DIR } from '../config/keys.js';
import { runRehearsal } from '../gate/gate.js';
import type { ResolvedSpec } from '../model/resolved-spec.js';
import type { FlinkRest } from '../rest/rest.js';
import { slotsNeeded } from './cluster.js';

/** What the name of every throw-away job starts with. */
export const REHEARSAL_NAME = 'flink-operator-rehearsal-';

const LIMIT_MS = 30_000;
const POLL_MS = 100;
const ROUNDS = 5;
/** No further round begins after this time. */
const ENOUGH_MS = 10_000;
/** Inside the pods, so nothing of a rehearsal lands among the user's state. */
const SCRATCH = 'file:///tmp/flink-operator-rehearsal';

export interface RehearsalContext {
  clock: Clock;
  signal?: AbortSignal;
  restWith: (signal: AbortSignal) => FlinkRest;
  newId: () => string;
}

/**
 * Runs a throw-away job, and stops and restores it a few times, so that the JVMs have loaded and compiled that code
 * before the real job is down. It leaves the last run for the caller to cancel.
 */
export function rehearse(model: ResolvedSpec, { clock, signal, restWith, newId }: RehearsalContext): Promise<void> {
  return withDeadline({ clock, signal, ms: LIMIT_MS, what: 'the rehearsal' }, async (signal) => {
    const rest = restWith(signal);
    const poll = async <T>(read: () => Promise<T | undefined>): Promise<T> => {
      for (;;) {
        const result = await read();
        if (result !== undefined) return result;
        await sleep(clock, POLL_MS, signal);
      }
    };
    const directories = [model.savepointDir, model.checkpointDir].filter((directory) => directory !== undefined);
    const configuration = {
      'pipeline.name': `${REHEARSAL_NAME}${newId().slice(0, 8)}`,
      [CHECKPOINT_DIR]: SCRATCH,
      [SAVEPOINT_DIR]: SCRATCH,
      // These name classes of the user's.
      'execution.job-listeners': '',
      'execution.job-status-changed-listeners': '',
    };
    const run = async (savepointPath?: string): Promise<string> => {
      const jobId = newId();
      const request = { jobId, savepointPath, parallelism: slotsNeeded(model), directories, configuration };
      await runRehearsal(rest, request, LIMIT_MS);
      const state = await poll(async () => {
        const state = (await rest.jobs()).find(({ id }) => id === jobId)?.state;
        return state === 'INITIALIZING' || state === 'CREATED' ? undefined : state;
      });
      if (state !== 'RUNNING') throw new Error(`the rehearsal job is ${state}`);
      return jobId;
    };

    const stop = async (jobId: string) => {
      const triggerId = newId();
      await rest.stopWithSavepoint(jobId, {
        triggerId,
        targetDirectory: SCRATCH,
        drain: false,
        formatType: model.options['savepoint.format.type'],
      });
      return poll(async () => {
        const outcome = await rest.savepointOutcome(jobId, triggerId);
        return outcome.state === 'pending' ? undefined : outcome;
      });
    };

    const enoughAt = clock.now() + ENOUGH_MS;
    let jobId = await run();
    for (let round = 1; round <= ROUNDS && (round === 1 || clock.now() < enoughAt); round++) {
      const outcome = await stop(jobId);
      if (outcome.state !== 'completed') return;
      jobId = await run(outcome.path);
    }
  });
}
