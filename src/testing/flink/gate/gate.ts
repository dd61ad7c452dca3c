import { buildOperators, type Operator } from '../graph.js';
import type { JobGraph } from '../ha-store.js';
import type { Launch } from '../launch.js';
import { Settings } from '../settings.js';
import { MAIN_FAILURE, type Misbehaviour } from '../world.js';

const ROLE = '$internal.operator.gate.role';
const ENTRY_CLASS = '$internal.application.main';

export const isGated = ({ settings }: Launch): boolean => settings.text(ROLE) !== undefined;

type State =
  | { state: 'starting' | 'released' }
  | { state: 'held'; operators: Operator[] }
  | { state: 'failed'; error: string }
  | { state: 'unsupported'; why: string };

/** The entry class that runs a job's `main()` and holds it inside `execute()`, in one JobManager process. */
export class Gate {
  now: State;
  readonly jobId: string | undefined;
  readonly isTrial: boolean;

  /** `knows` says whether Flink has recovered a job, or its result, through HA. */
  constructor(
    private readonly launch: Launch,
    knows: (jobId: string) => boolean,
  ) {
    this.jobId = launch.settings.text('$internal.pipeline.job-id');
    this.isTrial = launch.settings.is(ROLE, 'trial');
    this.now = { state: this.jobId && knows(this.jobId) ? 'released' : 'starting' };
  }

  /** `main()` has thrown, or has reached `execute()`. */
  endMain({ main, gate, operators }: Misbehaviour): void {
    if (gate) this.now = { state: 'unsupported', why: 'java.lang.NoSuchFieldException: simulated' };
    else if (main) this.now = { state: 'failed', error: MAIN_FAILURE };
    else this.now = { state: 'held', operators: buildOperators(operators, this.launch.settings) };
  }

  /** The settings of the job that it holds, or of a rehearsal. */
  settingsWith(overrides: Record<string, string | undefined>): JobGraph['settings'] {
    const { settings } = this.launch;
    const { [ENTRY_CLASS]: own, ...others } = settings.values;
    return new Settings(others).with({ [ENTRY_CLASS]: settings.text('$internal.operator.gate.main'), ...overrides })
      .values;
  }
}
