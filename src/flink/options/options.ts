// Flink's options, as the classes of each version declare them.
import type { Version } from '../version.js';
import { TABLE } from './table.js';

export type ValueType = 'flag' | 'int' | 'long' | 'number' | 'duration' | 'size' | 'map' | 'text';

/** An option in a range of versions. */
export interface OptionForm {
  from: Version;
  to: Version;
  /** An enum is the list of its values. */
  type: ValueType | string[];
  isList: boolean;
  /** In the order in which Flink tries them. */
  names: string[];
}

export interface FlinkOption {
  /** The newest first. */
  names: string[];
  /** The newest first. */
  forms: OptionForm[];
}

const rank = ({ major, minor }: Version) => major * 1000 + minor;

function readForm(text: string): OptionForm {
  const [range = '', declared = '', ...names] = text.split(' ');
  const [major = 0, minor = 0, lastMajor = 0, lastMinor = 0] = range.split(/[.-]/).map(Number);
  const type = declared.replace('[]', '');
  return {
    from: { major, minor },
    to: { major: lastMajor, minor: lastMinor },
    type: type.startsWith('(') ? type.slice(1, -1).split(',') : (type as ValueType),
    isList: type !== declared,
    names,
  };
}

/**
 * By each name, the option or else its line, which is read when it is first asked for. Most never are. A Map would keep
 * its keys as slices of the table, which are several times slower to compare.
 */
type Index = Record<string, FlinkOption | string | undefined>;
let index: Index | undefined;

function indexed(): Index {
  if (index) return index;
  index = Object.create(null) as Index;
  for (const line of TABLE.split('\n')) {
    for (const form of line.split(' | ')) {
      const words = form.split(' ');
      for (let at = 2; at < words.length; at++) index[words[at]!] = line;
    }
  }
  return index;
}

/** The option that has this name in any version. */
export function optionNamed(name: string): FlinkOption | undefined {
  const found = indexed()[name];
  if (typeof found !== 'string') return found;
  const forms = found.split(' | ').map(readForm);
  const option = { forms, names: [...new Set(forms.flatMap(({ names }) => names))] };
  for (const each of option.names) indexed()[each] = option;
  return option;
}

/** Every name of every version. */
export const allNames = (): string[] => Object.keys(indexed());

export const currentName = (key: string): string => optionNamed(key)?.names[0] ?? key;

export const formIn = (option: FlinkOption | undefined, version: Version): OptionForm | undefined =>
  option?.forms.find(({ from, to }) => rank(from) <= rank(version) && rank(version) <= rank(to));

/** An upper bound, since a key may have hundreds of parts. */
const LONGEST_MAP_NAME = 100;

const isMap = (name: string) => optionNamed(name)?.forms.some(({ type, isList }) => type === 'map' && !isList);

/** The map that a key names, or names one entry of. */
export function mapNameOf(key: string): string | undefined {
  for (let end = key.indexOf('.'); end >= 0 && end < LONGEST_MAP_NAME; end = key.indexOf('.', end + 1)) {
    if (isMap(key.slice(0, end))) return key.slice(0, end);
  }
  return isMap(key) ? key : undefined;
}
