import type { Problem } from '../../api/problem.js';
import { isSecretField } from '../../flink/redact.js';
import type { YamlPitfall } from './document.js';

const QUOTE = 'Put it in quotes to keep it as it is';
/** Here a number is wanted, and `1.0` or an octal file mode is the usual way to write it. */
const NUMERIC = /\.(cpu|defaultMode|mode)$/;

/** The warning for a place where kubectl reads something other than what was typed, if it matters. */
export function describePitfall(pitfall: YamlPitfall): Problem | undefined {
  const { field } = pitfall;
  if (/^(status|metadata\.managedFields)\b/.test(field)) return undefined;
  switch (pitfall.what) {
    case 'repeated':
      return { field, message: 'is given twice, and only this one counts', fix: 'Remove one of the two' };
    case 'merged-over':
      return { field, message: 'is replaced by the merge key (<<) below it', fix: 'Put the merge key first' };
    case 'key':
      return { field, message: `is how kubectl reads the key ${pitfall.typed}`, fix: QUOTE };
    case 'value': {
      const { typed, read } = pitfall;
      const isSetting = field.startsWith('spec.flinkConfiguration.');
      if (read === null) {
        return isSetting ? { field, message: 'has no value', fix: "Give it one, write '' or remove it" } : undefined;
      }
      if (!isSetting && (NUMERIC.test(field) || /^(true|false)$/i.test(typed))) return undefined;
      const message =
        typeof read !== 'boolean' && isSecretField(field)
          ? 'is read as a number, which changes what was typed'
          : `${typed} is read as ${read as string}`;
      return { field, message, fix: isSetting ? QUOTE : 'Write it that way, or in quotes if it is text' };
    }
  }
}
