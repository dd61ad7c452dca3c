import { summarize } from './rest/rest.js';

/** What a JobManager that has exited says of its end. */
export interface Crash {
  /** The root exception, or else the last line. */
  cause: string;
  /** It could not load, run or restore the job. */
  wasRefused: boolean;
  /** Flink has recorded the job as failed, so with HA no later JobManager runs it. */
  hasFailedJob: boolean;
}

const FAILED_JOB = /org\.apache\.flink\.runtime\.client\.JobInitializationException: /;
const NO_PROGRAM = /Could not create application program|\.ProgramInvocationException: /;
const FATAL = /Could not start cluster entrypoint|Fatal error occurred|Exception in thread "main"/;
/** A line that begins with a date, a time or a JSON object begins an entry. */
const ENTRY = /\n(?=\[?\d{2,4}[-:]\d\d|\{")/;

export function readCrash(log: string): Crash | undefined {
  // In a JSON log a stack trace is one line.
  const entries = log.split(ENTRY).map((entry) => entry.replaceAll('\\n', '\n').replaceAll('\\t', '\t').trim());
  const last = (pattern: RegExp) => entries.findLast((entry) => pattern.test(entry));
  const [failedJob, noProgram] = [last(FAILED_JOB), last(NO_PROGRAM)];
  const entry = failedJob ?? noProgram ?? last(FATAL) ?? entries.at(-1)?.split('\n').at(-1);
  if (!entry) return undefined;
  // Leave out the log's own line before the exception.
  const trace = entry.slice(Math.max(0, entry.search(/^[\w.$]+(Exception|Error)\b/m)));
  return { cause: summarize(trace), wasRefused: !!(failedJob ?? noProgram), hasFailedJob: !!failedJob };
}
