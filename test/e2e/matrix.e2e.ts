import { expect } from 'chai';
import { FLINK_VERSIONS, JOURNAL } from './support/manifest.js';
import { scenario } from './support/scenario.js';

/** Each means something to a shell, to Kubernetes, to YAML or to Flink's list syntax. */
const AWKWARD = [
  'two words',
  ' padded ',
  "CREATE TABLE t (`p` STRING) WITH ('connector'='datagen'); SELECT '€' FROM t;",
  '{"key": "value"}',
  '$HOME $(FLINK_LOG_DIR) $$ *',
  'back\\slash',
  '007',
  '--db=jdbc:postgresql://db/shop?a=1&b=2,3',
  '',
];
/** Only a config.yaml or a command line can carry these. */
const DELICATE = ['pass#word', 'two\nlines'];

for (const mode of ['native', 'standalone'] as const) {
  for (const version of FLINK_VERSIONS) {
    describe(`matrix: ${mode}, Flink ${version}`, () => {
      const test = scenario({ mode, version, args: AWKWARD });
      const editArgs = (args: string[]) =>
        test.job.edit({ job: { args: [JOURNAL, ...args], upgradeMode: 'savepoint' } });
      const refusesDelicate = mode === 'native' && version === '1.18';

      it('gives main its arguments unchanged', () => expect(test.job.args).to.deep.equal(AWKWARD));
      it('upgrades from its last state', () => test.job.upgrades('last-state'));

      if (refusesDelicate) {
        it('refuses a # and a line break, and leaves the job alone', () =>
          test.job.keepsRunning(async () => {
            await editArgs(DELICATE);
            await test.job.status('a refusal', ({ error }) => /job\.args/.test(error ?? ''));
          }));
      }

      // One restart for both, since starting Flink is what takes the time.
      it(`upgrades from a savepoint, to arguments ${refusesDelicate ? 'it can carry' : 'with a # and a line break'}`, async () => {
        const args = refusesDelicate ? ['plain'] : DELICATE;
        const { replayed } = await test.job.restores(() => editArgs(args));
        expect({ replayed, args: test.job.args }).to.deep.equal({ replayed: 0, args });
      });

      it('leaves nothing behind when deleted', () => test.job.deletesCleanly());
    });
  }
}
