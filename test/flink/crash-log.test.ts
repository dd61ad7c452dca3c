import { expect } from 'chai';
import { readCrash } from '../../src/flink/crash-log.js';

const entry = (level, text) => `2030-01-01 00:00:00,000 ${level} org.apache.flink.Some - ${text}\n`;
const trace = (...exceptions) =>
  exceptions.map((line) => `${line}\n\tat some.Place(Place.java:1)`).join('\nCaused by: ');
const NOISE = entry('WARN', `Retrying\n${trace('java.io.IOException: noise')}`);
const SHUTDOWN = entry('INFO', 'Stopped BLOB server') + NOISE;

describe("a dead JobManager's log", () => {
  const refused = trace(
    'org.apache.flink.util.FlinkException: JobMaster for job 1 failed.',
    'org.apache.flink.runtime.client.JobInitializationException: Could not start the JobMaster.',
    'java.lang.IllegalStateException: Cannot map state',
  );
  const noJar = trace(
    'org.apache.flink.util.FlinkException: no program',
    'java.io.IOException: JAR file does not exist',
  );

  for (const [what, log, cause, wasRefused, hasFailedJob] of [
    [
      'a refused restore',
      NOISE + entry('ERROR', `Fatal error occurred\n${refused}`) + SHUTDOWN,
      'java.lang.IllegalStateException: Cannot map state',
      true,
      true,
    ],
    [
      'the same as JSON',
      [refused, 'Stopped'].map((message) => JSON.stringify({ message })).join('\n'),
      'java.lang.IllegalStateException: Cannot map state',
      true,
      true,
    ],
    [
      'a missing jar',
      entry('ERROR', `Could not create application program.\n${noJar}`) + SHUTDOWN,
      'java.io.IOException: JAR file does not exist',
      true,
      false,
    ],
    [
      'another fatal error',
      entry('ERROR', `Fatal error occurred\n${trace('java.lang.OutOfMemoryError: Metaspace')}`) + SHUTDOWN,
      'java.lang.OutOfMemoryError: Metaspace',
      false,
      false,
    ],
    ['a script that failed', 'starting\nsed: read-only file system\n', 'sed: read-only file system', false, false],
  ]) {
    it(`gives the cause of ${what}`, () => expect(readCrash(log)).to.deep.equal({ cause, wasRefused, hasFailedJob }));
  }

  it('gives nothing when it is empty', () => expect(readCrash('')).to.equal(undefined));
});
