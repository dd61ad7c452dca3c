// Tells a misspelt key from one that belongs to the application or to a plug-in.
import { editDistance } from '../../api/text/nearest.js';
import { allNames } from './options.js';

/** Below these, Flink passes keys on to a plug-in, to Hadoop or to the environment, or its scripts read them. */
const OPEN =
  /^((metrics|traces|events)\.reporter|external-resource|containerized|s3a?|presto|hive|fs\.(s3a?|gs|azure|oss|hdfs)|gs|flink\.hadoop|yarn|dstl|security\.delegation\.token\.provider|table\.(catalog-store|exec\.(hive|iceberg))|env\.(log|pid|ssh|java\.home$)|\$internal|kubernetes\.internal)(\.|$)/;

export const isOpenKey = (key: string): boolean => OPEN.test(key);

/** No application would choose these for keys of its own. */
const FLINKS_OWN = /^(execution|high-availability|jobmanager|taskmanager|kubernetes|restart-strategy|state|table)\./;

const MAX_REMEMBERED = 1000;

const plainOf = (text: string) => text.toLowerCase().replace(/[_-]/g, '.');
const lettersOf = (text: string) => [...text].sort().join('');

/** Every name on a line of its own, as it is and as it is compared. */
let lines: { written: string; plain: string } | undefined;

/** So many edits leave at least one piece of the key whole, and searching for those spares comparing with every name. */
function candidatesFor(typed: string, edits: number): Map<string, string> {
  if (!lines) {
    const written = `\n${allNames().join('\n')}\n`;
    lines = { written, plain: plainOf(written) };
  }
  const { written, plain } = lines;
  const found = new Map<string, string>();
  for (let part = 0, size = typed.length / (edits + 1); part <= edits && size >= 1; part++) {
    const piece = typed.slice(part * size, (part + 1) * size);
    for (let at = plain.indexOf(piece); at >= 0; at = plain.indexOf(piece, at + 1)) {
      const [start, end] = [plain.lastIndexOf('\n', at) + 1, plain.indexOf('\n', at)];
      if (Math.abs(end - start - typed.length) <= edits) found.set(written.slice(start, end), plain.slice(start, end));
    }
  }
  return found;
}

/** A short key has to be very near. */
function search(key: string): string[] {
  const typed = plainOf(key);
  const limit = FLINKS_OWN.test(key) ? Math.min(key.length / 6, 4) : Math.min(key.length / 9, 2);
  // Two letters that have changed places are two edits, but one slip.
  const near = Array.from(candidatesFor(typed, Math.max(Math.floor(limit), 2)), ([name, plain]) => {
    const distance = editDistance(typed, plain);
    return { name, slips: distance === 2 && lettersOf(typed) === lettersOf(plain) ? 1 : distance };
  });
  return near
    .filter(({ slips }) => slips <= limit)
    .sort((a, b) => a.slips - b.slips)
    .map(({ name }) => name);
}

/** The jobs of a fleet share most of their keys. */
const remembered = new Map<string, string[]>();

/** The names of any version that `key` may be a slip for, the nearest first. */
export function intendedNames(key: string): string[] {
  if (key.length > 200) return [];
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  if (!remembered.has(key)) remembered.set(key, search(key));
  return remembered.get(key)!;
}
