// `npm run mutate`: how many small faults in the planner and the restore-point chooser the direct tests notice.
// Narrow it with `-- --mutate FILE,FILE`, and the tests with MUTATE_TESTS=FILE,FILE. Runs may overlap, given
// different MUTATE_REPORT files.
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const DIRECT_TESTS = ['test/reconciler/job/plan/*.test.ts', 'test/reconciler/job/restore/restore-point.test.ts'];

export default {
  mutate: [
    'src/reconciler/job/plan/**/*.ts',
    'src/reconciler/job/step-rules.ts',
    'src/reconciler/job/lifecycle.ts',
    'src/reconciler/job/restore/restore-point.ts',
  ],
  testRunner: 'mocha',
  testRunnerNodeArgs: ['--import', 'tsx'],
  mochaOptions: { 'no-config': true, spec: process.env.MUTATE_TESTS?.split(',') ?? DIRECT_TESTS },
  coverageAnalysis: 'perTest',
  concurrency: 1,
  // A mutant that times out counts as killed, so a busy machine must not cause one.
  timeoutMS: 60_000,
  ignorePatterns: ['/dist', '/coverage'],
  disableTypeChecks: false,
  // Stryker runs from npx's cache, where it cannot load TypeScript to rewrite a tsconfig.json that needs no rewriting.
  tsconfigFile: 'none',
  tempDirName: join(tmpdir(), `stryker-${process.pid}`),
  cleanTempDir: 'always',
  reporters: ['clear-text', 'json'],
  clearTextReporter: { allowColor: false, logTests: false, reportTests: false },
  jsonReporter: { fileName: process.env.MUTATE_REPORT ?? 'coverage/mutation.json' },
};
