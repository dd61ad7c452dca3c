import { readGate } from '../../../flink/gate/gate.js';
import { withImpliedHa } from '../../../flink/model/implied-ha.js';
import { isCrdTerminating } from '../../../kube/crd-deletion.js';
import type { Pass } from '../pass.js';
import { mayUseHa } from '../preflight/ha-rights.js';
import { findEarlierState, findNewestState } from '../restore/failover.js';
import { readRestoreRecord } from '../restore/restore-record.js';
import { readSessionJobs } from '../session/session-jobs.js';
import type { Fetch } from '../step.js';
import { observeFit } from './fit.js';
import { readOwnHa } from './ha-access.js';
import { askFlink } from './observe.js';
import { observeSpare } from './other-clusters.js';
import { findTraces } from './traces.js';

/** Adds one fact that the plan asked for. */
export async function fetchFact(pass: Pass, step: Fetch): Promise<void> {
  const { seen } = pass;
  const { jobId = '' } = pass.stored.job;
  const { stop, run } = pass.record;
  switch (step.at) {
    case 'checkpoints':
      return askFlink(pass, seen, async () => (seen.checkpoints = await pass.flink.checkpoints(step.jobId ?? jobId)));
    case 'savepoint': {
      const triggerId = stop?.how === 'savepoint' ? stop.triggerId : '';
      return askFlink(pass, seen, async () => {
        const outcome = await pass.flink.savepointOutcome(jobId, triggerId);
        seen.savepoint = outcome.state === 'failed' ? { ...outcome, cause: pass.excerpt(outcome.cause) } : outcome;
      });
    }
    case 'ha': {
      const { jobs, recoverable } = (seen.haData = await readOwnHa(pass, step.settings));
      const checkpoints = Object.fromEntries([...jobs].map(([id, checkpointId = 0]) => [id, checkpointId]));
      seen.ha = { checkpoints, recoverable: [...recoverable] };
      pass.fenced = false;
      return;
    }
    case 'prior-state':
      seen.priorState = (await findEarlierState(pass, pass.expand(step.model))) ?? { found: 'nothing' };
      return;
    case 'restore-record':
      seen.saved = (await readRestoreRecord(pass)).content;
      return;
    case 'traces':
      seen.traces = await findTraces(pass, pass.expand(step.model));
      return;
    case 'ha-rights':
      seen.mayUseHa = pass.impliesHa = await mayUseHa(pass, withImpliedHa(pass.expand(step.model)));
      pass.memory.mayUseHaAt = seen.mayUseHa ? pass.now : undefined;
      return pass.refresh();
    case 'spare':
      seen.spare = await observeSpare(pass);
      return;
    case 'fit':
      seen.fit = await observeFit(pass, pass.expand(step.model));
      return;
    case 'gate':
      return askFlink(pass, seen, async () => (seen.gate = await readGate(pass.flink)));
    case 'session-jobs':
      seen.sessionJobs = await readSessionJobs(pass);
      pass.fenced = false;
      return;
    case 'storage': {
      const model = pass.desired.resolved ?? pass.stored.reconciled;
      // A job that finishes deletes its checkpoints, and an older savepoint would then pass for its newest state.
      const setup = run && { ...run.setup, retainsCheckpoints: run.setup.retainsCheckpoints && !run.vanished };
      const found = model && setup && (await findNewestState(pass, model, jobId, setup));
      // Finding nothing proves nothing: the job's code may have named another directory.
      seen.inStorage = typeof found === 'object' ? found : {};
      return;
    }
    case 'crd':
      seen.crdMayBeGoing = (await isCrdTerminating(pass.kube, pass.jobKind.kind, pass.resource)) ?? true;
      return;
  }
}
