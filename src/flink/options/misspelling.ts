// Tells a misspelt key from one that belongs to the application or to a plug-in.
import { editDistance } from '../../api/text/nearest.js';
import { allNames } from './options.js';

/** Below these, Flink passes keys on to a plug-in, to Hadoop or to the environment, or its scripts read them. */
const OPEN =
  /^((metrics|traces|events)\.reporter|external-resource|containerized|s3a?|presto|hive|fs\.(s3a?|gs|azure|oss|hdfs)|gs|flink\.hadoop|yarn|dstl|security\.delegation\.token\.provider|table\.(catalog-store|exec\.(hive|iceberg))|env\.(log|pid|ssh|java\.home$)|\$internal|kubernetes\.internal)(\.|$)/;

export const isOpenKey = (key: string): boolean => OPEN.test(key);

/** No application would choose these for keys of its own. */
const FLINKS_OWN = /^(execution|high-availability|jobmanager|taskmanager|kubernetes|restart-strategy|state|table)\./;

let names: [name: string, plain: string][] | undefined;

const plainOf = (key: string) => key.toLowerCase().replace(/[_-]/g, '.');
const lettersOf = (text: string) => [...text].sort().join('');

/** The name that `key` is a slip for, among those that `isWanted`. A short key has to be very near. */
export function intendedName(key: string, isWanted: (name: string) => boolean): string | undefined {
  const typed = plainOf(key);
  const limit = FLINKS_OWN.test(key) ? Math.min(key.length / 6, 4) : Math.min(key.length / 9, 2);
  // Two letters that have changed places are two edits, but one slip.
  const edits = Math.max(Math.floor(limit), 2);
  // So many edits leave at least one of these pieces whole, which spares nearly every name the costly comparison.
  const size = typed.length / (edits + 1);
  const pieces = Array.from({ length: edits + 1 }, (_, at) => typed.slice(at * size, (at + 1) * size));
  let best: { name: string; slips: number } | undefined;
  for (const [name, plain] of (names ??= allNames().map((each) => [each, plainOf(each)]))) {
    if (Math.abs(plain.length - typed.length) > edits || !pieces.some((piece) => plain.includes(piece))) continue;
    const distance = editDistance(typed, plain);
    const slips = distance === 2 && lettersOf(typed) === lettersOf(plain) ? 1 : distance;
    if (slips <= limit && slips < (best?.slips ?? Infinity) && isWanted(name)) best = { name, slips };
  }
  return best?.name;
}
