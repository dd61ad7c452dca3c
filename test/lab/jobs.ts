import { execFileSync } from 'node:child_process';

/** Builds the real jobs unless they are up to date, and gives their folder. It may need Maven Central. */
export const buildJobs = () =>
  execFileSync('test/lab/lab', ['jobs'], { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] }).trim();
