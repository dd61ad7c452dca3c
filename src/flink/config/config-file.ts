import { packList } from '../../api/text/structured.js';
import { atLeast, type Version } from '../version.js';

export type Setting = [key: string, value: string | string[]];

export const readsYaml = (version: Version): boolean => atLeast(version, 1, 19);

/** `flink-conf.yaml` is not YAML: it is read by line, and cut at the first `#` even between quotes. */
export const fitsLegacyFile = (text: string): boolean => !/[#\r\n]/.test(text);

/** Flink refuses this option unless its file is `config.yaml`. */
const YAML_ONLY = 'pipeline.serialization-config';

export const isJvmOptions = (key: string): boolean => /^env\.java\.(default-)?opts/.test(key);

/** A shell splits JVM options into words anyway, and Flink's scripts read only one line of them. */
export const normalise = (key: string, value: string): string =>
  isJvmOptions(key) ? value.trim().replace(/\s+/g, ' ') : value;

/** JSON's escapes are YAML's too. YAML refuses or folds some characters that JSON leaves bare. */
const yamlText = (text: string) =>
  JSON.stringify(text).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

/** Every scalar is quoted, or `007` would become 7. Keys stay flat, since `a.b` may stand beside `a.b.c`. */
function yamlLine([key, value]: Setting): string {
  const text = Array.isArray(value) ? `[${value.map(yamlText).join(', ')}]` : yamlText(value);
  return `${/^[a-z$][\w$-]*\.[\w$.-]*$/i.test(key) ? key : yamlText(key)}: ${text}\n`;
}

function legacyLine([key, value]: Setting): string {
  const text = Array.isArray(value) ? packList(value) : value.trim();
  return text && `${key}: ${text}\n`;
}

/**
 * The configuration file for a Flink version. 1.19 and 1.20 read both formats. They get the older one, in which
 * their users' values have always been read, unless it would lose something; it is also read in the image's locale.
 */
export function configFile(settings: Setting[], version: Version): { name: string; text: string } {
  const sorted = settings
    .map(([key, value]): Setting => [key, Array.isArray(value) ? value : normalise(key, value)])
    .sort(([a], [b]) => (a < b ? -1 : 1));
  const isPlain = (text: string) => fitsLegacyFile(text) && !/[\u0080-\uffff]/.test(text);
  const fits = sorted.every(
    ([key, value]) => key !== YAML_ONLY && (Array.isArray(value) ? value.every(isPlain) : isPlain(value.trim())),
  );
  return version.major >= 2 || (readsYaml(version) && !fits)
    ? { name: 'config.yaml', text: sorted.map(yamlLine).join('') }
    : { name: 'flink-conf.yaml', text: sorted.map(legacyLine).join('') };
}
